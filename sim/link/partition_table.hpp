#pragma once

#include "core/fabric/partition.hpp"

#include <span>
#include <vector>

namespace rdmalab::sim {

/// A P_Key's top bit says that its holder is a full member. The rest names the partition.
constexpr bool is_full_member(PKey key) {
    return (key.value & fabric::full_member_bit) != 0;
}
constexpr PKey as_full_member(PKey key) {
    return {static_cast<std::uint16_t>(key.value | fabric::full_member_bit)};
}

constexpr std::uint16_t partition_of(PKey key) {
    return key.value & 0x7fffU;
}

/// Whether the holders of two P_Keys may talk: they are in one partition, and not both limited
/// members of it. Partition 0 marks an empty entry, and matches nothing.
constexpr bool pkeys_match(PKey a, PKey b) {
    return partition_of(a) != 0 && partition_of(a) == partition_of(b) &&
           (is_full_member(a) || is_full_member(b));
}

/// A port's P_Keys. At power-on it holds only the default one, at index 0. Its capacity is for
/// the node's agent to keep to.
class PartitionTable {
public:
    /// As mlx5 adapters have it.
    static constexpr std::uint16_t adapter_capacity = 128;

    /// Those that have been written. All after them are empty.
    std::span<const PKey> entries() const {
        return written_.empty() ? std::span(&default_pkey, 1) : std::span(written_);
    }
    PKey at(std::size_t index) const {
        return index < entries().size() ? entries()[index] : PKey{};
    }
    /// Returns whether that changed it.
    bool set(std::size_t index, PKey key);

    /// Where it holds a key of this partition, the full one for choice: ib_find_cached_pkey.
    std::optional<std::uint16_t> find(PKey partition) const;
    /// What its holder sends with in that partition, or else its first key.
    PKey key_for(PKey partition) const { return at(find(partition).value_or(0)); }
    /// The first entry that a packet with this P_Key may be delivered to.
    std::optional<std::size_t> match(PKey key) const;
    /// Whether the table's holder may send with this P_Key: a limited member must not pass for a
    /// full one.
    bool entitles_to(PKey key) const;

    /// "0xffff, 0x0001", without the empty entries; "-" if all are.
    friend std::string to_text(const PartitionTable& table) { return table.listed(); }

private:
    std::string listed() const;

    std::vector<PKey> written_;
};

} // namespace rdmalab::sim
