#include "sim/adapter/datapath/datapath.hpp"

#include "sim/adapter/transport/operations.hpp"

namespace rdmalab::sim {
namespace {

using fabric::PcieSlot;

constexpr std::uint32_t bare_doorbell_size = 8;

std::uint64_t bytes_under_way(const Profile& profile, const PcieDirection& bus) {
    // Besides the round trip: a packet being read, one being sent, and one that waits for it.
    constexpr std::uint64_t spare_packets = 3;
    constexpr std::uint64_t packet = bytes_in(Mtu::Bytes4096);
    const Duration round_trip = profile.dma_read + profile.transmit_pipeline;
    return packet * (round_trip / bus.time_for(packet) + 1 + spare_packets);
}

} // namespace

Datapath::Datapath(const Site& site, const Profile& profile, std::optional<PcieSlot> slot)
    : site_(site), profile_(profile), to_adapter_(profile_.trained_in(slot).transaction_rate()),
      to_host_(to_adapter_), bytes_ahead_(bytes_under_way(profile_, to_adapter_)),
      contexts_(profile_.qp_cache) {}

Time Datapath::ring(std::uint32_t request_bytes) {
    // The CPU writes a request out a cache line at a time.
    const std::uint64_t bytes = request_bytes == 0
                                    ? PcieSlot::write_bytes(bare_doorbell_size)
                                    : lines_in(request_bytes) * PcieSlot::write_bytes(cache_line);
    return to_adapter_.slip_in(site_.now(), bytes) + profile_.doorbell;
}

Time Datapath::fetch(std::uint64_t bytes) {
    to_host_.slip_in(site_.now(), PcieSlot::read_request_bytes(bytes));
    return to_adapter_.slip_in(site_.now(), PcieSlot::read_completion_bytes(bytes)) +
           profile_.dma_read;
}

Time Datapath::read_payload(std::uint64_t bytes, PeerLink* source) {
    to_host_.slip_in(site_.now(), PcieSlot::read_request_bytes(bytes));
    // Every read has the same latency, so it may as well follow its turn on the link as precede it.
    Time crossed = to_adapter_.queue(site_.now(), PcieSlot::read_completion_bytes(bytes));
    if (source != nullptr) {
        crossed = std::max(
            crossed, source->outwards.queue(site_.now(), PcieSlot::read_completion_bytes(bytes)));
        to_adapter_.hold_until(crossed);
    }
    last_payload_read_ = crossed + profile_.dma_read;
    return last_payload_read_;
}

Datapath::Turn Datapath::process(Stage& engine, ContextCache::Entry* context) {
    Duration wait{};
    Duration stall{};
    if (context != nullptr && !contexts_.use(*context)) {
        wait = fetch(profile_.qp_context) - site_.now();
        stall = wait / profile_.context_reads;
        ++context_misses_;
        lost_to_misses_ += stall;
    }
    const Time free = engine.occupy(site_.now(), stall + profile_.packet_gap);
    return {free, free + wait - stall};
}

Datapath::Turn Datapath::process_outgoing(ContextCache::Entry* context) {
    return process(sending_, context);
}

Time Datapath::process_incoming(ContextCache::Entry* context, std::uint64_t bytes) {
    return to_host_.queue(process(receiving_, context).done, PcieSlot::write_bytes(bytes));
}

Time Datapath::write_onwards(std::uint64_t bytes, PeerLink& target) {
    const std::uint64_t size = PcieSlot::write_bytes(bytes);
    // The bytes cross both links at once, and have had their time on the adapter's.
    const Time crossed = target.inwards.queue(site_.now() - to_host_.time_for(size), size);
    to_host_.hold_until(crossed);
    return std::max(crossed, site_.now());
}

Duration Datapath::time_to_write(std::uint64_t bytes) const {
    return to_host_.time_for(PcieSlot::write_bytes(bytes));
}

Time Datapath::write_completion() {
    return to_host_.slip_in(site_.now(), PcieSlot::write_bytes(profile_.cqe_size)) +
           profile_.dma_write;
}

Time Datapath::modify_atomically(Address address) {
    locks_.resize(profile_.atomic_locks);
    Time& free = locks_[address.value / atomic_size % locks_.size()];
    for_locks_.add(site_.now(), free);
    to_host_.slip_in(site_.now(), PcieSlot::write_bytes(atomic_size));
    free = std::max(free + profile_.dma_read, last_payload_read_);
    return free;
}

void Datapath::record_usage(const std::string& node) const {
    trace::Recorder& recorder = site_.world().recorder;
    const std::initializer_list<std::pair<std::string_view, Duration>> times{
        {"cpu", usage_.cpu},
        {"adapter-send", sending_.busy()},
        {"adapter-receive", receiving_.busy()},
        {"pcie-to-adapter", to_adapter_.busy()},
        {"pcie-to-host", to_host_.busy()},
        {"qp-cache", lost_to_misses_},
        {"one-qp", usage_.for_own_qp.total()},
        {"read-limit", usage_.for_read_limit.total()},
        {"atomics", for_locks_.total()}};
    for (const auto& [resource, time] : times) {
        if (time > Duration{}) {
            recorder.set_counter(fmt::format("busy_ps.{}.{}", resource, node), time.count());
        }
    }
    if (context_misses_ > 0) {
        recorder.set_counter("qp_cache_misses." + node, context_misses_);
    }
}

} // namespace rdmalab::sim
