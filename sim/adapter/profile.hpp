#pragma once

#include "core/fabric/link_rate.hpp"

namespace rdmalab::sim {

/// What an adapter and its host can do, and how fast. The times are estimates. The limits are
/// typical of ConnectX-5 class adapters.
struct Profile {
    /// Payload over PCIe, in each direction.
    DataRate pcie;

    Duration doorbell = 150ns;  ///< The CPU's write crossing PCIe.
    Duration dma_read = 300ns;  ///< There and back, for a request or for payload.
    Duration dma_write = 100ns; ///< Until the CPU can see a completion.
    Duration transmit_pipeline = 50ns;
    Duration receive_pipeline = 150ns;
    Duration packet_gap = 5ns; ///< The least time for each packet, in each direction.

    // The CPU's time in calls.
    Duration post = 60ns;
    Duration poll = 20ns;
    Duration control = 20us; ///< A system call and a command to the firmware.
    Duration pin_page = 100ns;
    Duration interrupt = 3us; ///< The handler, the wake-up and the read of the event.

    std::uint32_t max_qp = 1U << 18U;
    std::uint32_t max_qp_wr = 1U << 15U;
    std::uint32_t max_sge = 30;
    std::uint32_t max_inline = 828;
    std::uint32_t max_cq = 1U << 24U;
    std::uint32_t max_cqe = (1U << 22U) - 1;
    std::uint32_t max_mr = 1U << 24U;
    std::uint32_t max_pd = 1U << 23U;
    std::uint32_t max_srq = 1U << 23U;
    std::uint32_t max_srq_wr = (1U << 15U) - 1;
    std::uint32_t max_srq_sge = 31;
    std::uint32_t max_rd_atomic = 16;
    std::uint32_t max_message = 1U << 30U;
    std::uint32_t pkey_table = 128;

    /// An adapter in the PCIe slot that is usual for its link's generation.
    static constexpr Profile for_link(fabric::Generation generation) {
        // Gb/s at the transaction layer, from Neugebauer et al. (SIGCOMM 2018).
        constexpr double gen2_x8 = 28.68;
        constexpr double gen3_x8 = 57.88;
        constexpr double gen3_x16 = 113.7;
        constexpr double payload_share = 256.0 / (256 + 24);
        double slot = gen2_x8;
        switch (generation) {
        case fabric::Generation::Fdr10:
        case fabric::Generation::Fdr: slot = gen3_x8; break;
        case fabric::Generation::Edr: slot = gen3_x16; break;
        case fabric::Generation::Hdr: slot = 2 * gen3_x16; break;
        case fabric::Generation::Ndr: slot = 4 * gen3_x16; break;
        default: break;
        }
        return {.pcie = DataRate::from_gbps(slot * payload_share)};
    }
};

} // namespace rdmalab::sim
