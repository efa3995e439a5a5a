#pragma once

#include "sim/engine/token_bucket.hpp"
#include "sim/ethernet/router_neighbours.hpp"

namespace rdmalab::sim {

/// The part of a switch that forwards IPv4: between its segments, and to other routers by
/// equal-cost paths. It answers echo requests, and tells senders by ICMP what it had to drop.
class alignas(host_cache_line) IpRouter {
public:
    using SegmentNumber = EthernetSwitch::SegmentNumber;

    /// A router without an address of its own sends its errors from this one (RFC 7600).
    static constexpr IpAddress dummy_address{0xc000'0008};

    /// How it reaches a subnet. With neither, it does not.
    struct Way {
        std::optional<SegmentNumber> segment{};
        /// Those to routers that are one hop nearer.
        std::span<const PortNumber> ports{};
    };

    IpRouter(EthernetSwitch& owner, Topology& topology);

    RouterNeighbours& neighbours() { return neighbours_; }
    IpAddress address_in(SegmentNumber segment) const { return interfaces_[segment].address; }
    /// The address itself, or the host that forwards to its network.
    IpAddress target_for(IpAddress destination) const;
    /// It lasts until the next call.
    Way way_to(IpAddress target);
    /// See `EthernetSwitch::exit_for`.
    const Port* exit_for(wire::Frame& frame);
    void forget_routes();

    // Ahead of a frame: see Engine::at.
    static constexpr std::size_t prefetched_lines = 3;
    void prefetch_for(const wire::Frame& frame) const;
    /// By what it knows already.
    std::optional<PortNumber> likely_port(const wire::Frame& frame) const;

    /// A frame for the switch's MAC address.
    void receive(Port& ingress, PacketPtr packet);
    /// A frame of its own, once its processor has made it.
    void emit_later(PacketPtr packet);
    /// The same, when it leaves.
    void send(PacketPtr packet);
    /// Drops a frame, and tells its sender.
    void refuse(Packet& packet, wire::Icmp::Kind kind, Problem problem);

private:
    /// A subnet's way, which is looked for when it is first needed.
    struct Route {
        /// Its stretch of `next_hops_`, which many subnets share.
        std::uint32_t first = 0;
        std::uint8_t count = 0;
        std::optional<SegmentNumber> segment{};
        bool is_known = false;
    };

    void forward(PacketPtr packet, bool is_own);
    PortNumber choose_port(const Way& way, const wire::Frame& frame) const;
    /// Addresses the frame to the next router, and returns the port that leads there.
    Port& aim_at_router(const Way& way, wire::Frame& frame) const;
    Route find_route(std::size_t subnet);
    Way way_of(const Route& route) const {
        return {route.segment, std::span(next_hops_).subspan(route.first, route.count)};
    }
    Problem explain_no_route(IpAddress destination) const;
    void take_in(PacketPtr packet);
    void answer(Packet& request);

    PacketPtr make_icmp(const Packet& about, IpAddress from, wire::Icmp icmp) const;

    EthernetSwitch& switch_;
    Topology& topology_;
    std::span<const fabric::RouterInterface> interfaces_;
    std::vector<fabric::IpRoute> exits_;
    MacAddress own_address_;
    /// Differs between routers, so that flows which one has sent the same way part again at the
    /// next.
    std::uint64_t salt_;
    /// By subnet.
    std::vector<Route> routes_;
    std::vector<PortNumber> next_hops_;
    RouterNeighbours neighbours_;
    /// Linux's icmp_msgs_burst and icmp_msgs_per_sec.
    TokenBucket errors_{50, 1ms};
};

} // namespace rdmalab::sim
