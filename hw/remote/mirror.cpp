#include "hw/remote/mirror.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace rdmalab::hw::remote {

void Mirror::add(MemoryKey region, std::span<std::byte> memory) {
    regions_.insert_or_assign(region, Copy{memory, Bytes(memory.size())});
}

std::vector<Patch> Mirror::collect() {
    std::vector<Patch> patches;
    for (auto& [region, copy] : regions_) {
        auto& [memory, agreed] = copy;
        if (agreed.empty() || std::memcmp(memory.data(), agreed.data(), agreed.size()) == 0) {
            continue;
        }
        for (std::size_t at = 0; at < agreed.size(); ++at) {
            Patch patch{.region = region, .offset = at};
            for (; at < agreed.size() && memory[at] != agreed[at]; ++at) {
                agreed[at] = patch.bytes.emplace_back(memory[at]);
            }
            if (!patch.bytes.empty()) {
                patches.push_back(std::move(patch));
            }
        }
    }
    return patches;
}

void Mirror::apply(const std::vector<Patch>& patches) {
    for (const auto& [region, offset, bytes] : patches) {
        const auto copy = regions_.find(region);
        if (copy == regions_.end()) {
            continue;
        }
        auto& [memory, agreed] = copy->second;
        if (offset > agreed.size() || bytes.size() > agreed.size() - offset) {
            throw std::runtime_error("the other machine wrote past the end of a region");
        }
        std::ranges::copy(bytes, memory.subspan(offset).begin());
        std::ranges::copy(bytes, std::span(agreed).subspan(offset).begin());
    }
}

} // namespace rdmalab::hw::remote
