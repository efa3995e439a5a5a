#include "sim/link/partition_table.hpp"

#include "core/base/text.hpp"

#include <algorithm>

namespace rdmalab::sim {

bool PartitionTable::set(std::size_t index, PKey key) {
    if (at(index) == key) {
        return false;
    }
    if (written_.empty()) {
        written_.push_back(default_pkey);
    }
    written_.resize(std::max(written_.size(), index + 1));
    written_[index] = key;
    return true;
}

std::optional<std::uint16_t> PartitionTable::find(PKey partition) const {
    std::optional<std::uint16_t> found;
    const auto all = entries();
    for (std::size_t i = 0; i < all.size(); ++i) {
        if (partition_of(all[i]) == partition_of(partition) &&
            (!found || (is_full_member(all[i]) && !is_full_member(all[*found])))) {
            found = static_cast<std::uint16_t>(i);
        }
    }
    return found;
}

std::optional<std::size_t> PartitionTable::match(PKey key) const {
    const auto all = entries();
    const auto found = std::ranges::find_if(all, [&](PKey own) { return pkeys_match(own, key); });
    return found == all.end() ? std::nullopt : std::optional<std::size_t>(found - all.begin());
}

bool PartitionTable::entitles_to(PKey key) const {
    return partition_of(key) != 0 && std::ranges::any_of(entries(), [&](PKey own) {
               return partition_of(own) == partition_of(key) &&
                      (is_full_member(own) || !is_full_member(key));
           });
}

std::string PartitionTable::listed() const {
    std::vector<std::string> keys;
    for (const PKey key : entries()) {
        if (partition_of(key) != 0) {
            keys.push_back(to_text(key));
        }
    }
    return keys.empty() ? "-" : join(keys, ", ");
}

} // namespace rdmalab::sim
