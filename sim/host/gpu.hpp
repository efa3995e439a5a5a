#pragma once

#include "core/fabric/peripherals.hpp"
#include "sim/adapter/datapath/stage.hpp"
#include "verbs_api/driver.hpp"

#include <list>

namespace rdmalab::sim {

class Process;

/// A GPU's memory and its PCIe link, which its own copies and the adapters' DMA share. It computes
/// nothing.
class Gpu final : public driver::Gpu {
public:
    Gpu(Process& process, const fabric::Peripherals& settings)
        : process_(process), settings_(settings), link_(settings.gpu_pcie.transaction_rate()) {}

    driver::Outcome<std::span<std::byte>> allocate(std::size_t bytes) override;
    void release(std::byte* buffer) override;
    Errno copy_in(std::span<std::byte> buffer, std::size_t offset, ByteView from) override;
    Errno copy_out(ByteView buffer, std::size_t offset, std::span<std::byte> into) override;

    /// What DMA to `memory` must cross: null if it is the host's own, and an error if no adapter
    /// may reach it.
    driver::Outcome<PeerLink*> link_to(ByteView memory);

    /// Sets the trace's counters.
    void record_usage(const std::string& host) const;

private:
    Errno copy(trace::Store from, std::size_t buffer_size, std::size_t offset, std::size_t bytes);

    Process& process_;
    fabric::Peripherals settings_;
    PeerLink link_;
    std::list<Bytes> buffers_;
    std::uint64_t allocated_ = 0;
    std::uint64_t copies_ = 0;
    std::uint64_t copied_bytes_ = 0;
    Duration copying_{};
};

} // namespace rdmalab::sim
