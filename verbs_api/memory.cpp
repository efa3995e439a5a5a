#include "verbs_api/memory.hpp"

#include "verbs_api/resource.hpp"

namespace rdmalab {

MemoryRegion::MemoryRegion(std::shared_ptr<detail::Resource> resource, Region region,
                           std::span<std::byte> memory)
    : Handle(std::move(resource)), region_(region), memory_(memory) {
    observe();
}

void MemoryRegion::observe() const {
    if (auto& recorder = context().recorder(); recorder.listening()) {
        context().record(trace::MemorySeen{region_.address, recorder.keep(memory_)});
    }
}

WindowBinding MemoryWindow::next_binding(Sge range, Flags<Access> access) {
    constexpr std::uint32_t tag = 0xff;
    rkey_.value = (rkey_.value & ~tag) | ((rkey_.value + 1) & tag);
    return {.window = MwId{number()}, .rkey = rkey_, .range = range, .access = access};
}

} // namespace rdmalab
