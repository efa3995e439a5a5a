#pragma once

#include "core/fabric/profile.hpp"
#include "core/verbs/ids.hpp"
#include "sim/adapter/datapath/context_cache.hpp"
#include "sim/adapter/datapath/stage.hpp"
#include "sim/link/world.hpp"

namespace rdmalab::sim {

using fabric::Profile;

/// How long an adapter takes: its PCIe link, an engine for each direction, and its cache of QP
/// contexts. All its ports and QPs share these. It moves no bytes and sets no events: each call
/// takes its turn now, and returns when it will be done.
class alignas(host_cache_line) Datapath {
public:
    /// How many of its first cache lines every packet reads.
    static constexpr std::size_t prefetched_lines = 3;

    /// An engine's work on one packet.
    struct Turn {
        /// When the engine can take the next.
        Time free;
        /// Later than that, if the packet waits for its QP's context.
        Time done;
    };

    /// `profile` must outlast it. Adapters of a kind share one, which so stays in the CPU's cache.
    Datapath(const Site& site, const Profile& profile, std::optional<fabric::PcieSlot> slot);

    const Profile& profile() const { return profile_; }
    ContextCache& contexts() { return contexts_; }
    const ContextCache& contexts() const { return contexts_; }
    /// Enough payload under way to keep PCIe busy for all of its round trip.
    std::uint64_t bytes_ahead() const { return bytes_ahead_; }

    // From the host.
    /// A doorbell, with a request of this many bytes or with none.
    Time ring(std::uint32_t request_bytes);
    /// Reads requests or a context.
    Time fetch(std::uint64_t bytes);
    /// From the host's memory, or over `source` from another device's.
    Time read_payload(std::uint64_t bytes, PeerLink* source = nullptr);
    Time last_payload_read() const { return last_payload_read_; }
    /// The engine's work on a packet of this QP, or on one that needs no context looked up.
    Turn process_outgoing(ContextCache::Entry* context);

    // To the host.
    /// The engine's work on a packet, and then its bytes leaving over PCIe.
    Time process_incoming(ContextCache::Entry* context, std::uint64_t bytes);
    /// What has left the adapter goes on to another device. If that is the slower, the adapter's
    /// further writes wait for it.
    Time write_onwards(std::uint64_t bytes, PeerLink& target);
    Duration time_to_write(std::uint64_t bytes) const;
    /// Done when the CPU can see it.
    Time write_completion();
    /// Holds the address from reading its value until the new one is on its way.
    Time modify_atomically(Address address);

    /// What takes time elsewhere, and is reported with the rest.
    struct Usage {
        Duration cpu{};
        Waiting for_own_qp{};
        Waiting for_read_limit{};
    };
    Usage& usage() { return usage_; }

    /// Sets the trace's counters for all that has been used.
    void record_usage(const std::string& node) const;

private:
    Turn process(Stage& engine, ContextCache::Entry* context);

    const Site& site_;
    const Profile& profile_;
    PcieDirection to_adapter_;
    PcieDirection to_host_;
    std::uint64_t bytes_ahead_;
    Time last_payload_read_{};
    Stage sending_;
    Stage receiving_;
    ContextCache contexts_;
    std::uint64_t context_misses_ = 0;
    Duration lost_to_misses_{};
    /// When each is free. Empty until the first atomic.
    std::vector<Time> locks_;
    Waiting for_locks_;
    Usage usage_;
};

} // namespace rdmalab::sim
