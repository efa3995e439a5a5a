#pragma once

#include "sim/adapter/memory/address_space.hpp"
#include "sim/link/world.hpp"

namespace rdmalab::sim {

/// An adapter's regions and windows. A key is an index into this table, then 8 bits of tag.
class KeyTable {
public:
    struct Entry {
        MemoryKey key{};
        PdId pd{};
        Address address{};
        std::uint64_t length = 0;
        Flags<Access> access{};
        /// The pages that were pinned for it, if they are not simply its process's memory.
        AddressSpace* pages = nullptr;
        bool is_window = false;
        /// Such a window serves every QP of its PD, and only another bind changes or closes it.
        bool is_type_1 = false;
        /// A region is valid until it is deregistered; a window, while it is bound.
        bool valid = false;
        bool freed = false;
        /// When it last ceased to be valid.
        std::optional<Time> ended{};
        // Of a bound window:
        Qpn qp{};
        MemoryKey region{};
        /// Of a region: how many windows are bound to it.
        std::uint32_t windows = 0;
    };

    /// What a request wants to do with a key.
    struct Use {
        MemoryKey key{};
        bool remote = false;
        PdId pd{};
        Qpn qp{};
        Address address{};
        std::uint64_t length = 0;
        Flags<Access> access{};
    };

    KeyTable(const Site& site, Random random)
        : random_(random), first_index_(0x100 + random_.below(0x4000)), site_(site) {}

    MemoryKey add_region(PdId pd, Address address, std::uint64_t length, Flags<Access> access,
                         AddressSpace* pages = nullptr);
    MemoryKey add_window(PdId pd, bool is_type_1 = false);
    /// By index alone, whatever the tag.
    Entry* find(MemoryKey key);
    const Entry* find(MemoryKey key) const;
    void free(Entry& entry);
    std::size_t size() const { return live_; }

    // Each gives the first check that fails, if any does.
    std::optional<Problem> check(const Use& use) const;
    std::optional<Problem> bind(const WindowBinding& binding, PdId pd, Qpn qp);
    std::optional<Problem> invalidate(MemoryKey key, PdId pd, Qpn through);

    static MwId window_id(MemoryKey key) { return {key.value >> tag_bits}; }
    static MemoryKey key_of(MwId window) { return {window.value << tag_bits}; }

private:
    static constexpr unsigned tag_bits = 8;

    MemoryKey add(Entry entry);
    void end(Entry& entry);
    Problem explain_unknown(const Use& use) const;

    Random random_;
    std::uint32_t first_index_;
    std::vector<Entry> entries_;
    const Site& site_;
    std::size_t live_ = 0;
};

} // namespace rdmalab::sim
