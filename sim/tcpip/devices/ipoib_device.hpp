#pragma once

#include "core/wire/sa.hpp"
#include "sim/tcpip/devices/ipoib_qp.hpp"
#include "sim/tcpip/devices/netdev.hpp"

#include <deque>

namespace rdmalab::sim {

/// IP over InfiniBand in datagram mode (RFC 4391). It joins the broadcast group of the partition
/// at P_Key index 0 for ARP, and asks subnet administration for the path to each peer.
///
/// A real interface joins when its host boots. This one makes its QP and joins when it first
/// sends, or just before a peer first asks for its address, so that a run without IP has none of
/// it.
class IpoibDevice final : public Netdev, private IpoibQp::Listener, private MadListener {
public:
    /// How many packets wait for a path: IPOIB_MAX_PATH_REC_QUEUE.
    static constexpr std::size_t most_waiting_for_path = 3;
    static constexpr Duration query_timeout = 1s;

    IpoibDevice(Kernel& host_kernel, Setup setup, Adapter& adapter, Port& own_port,
                Kernels& kernels);

    Port* port() const override { return &port_; }
    /// Its QP is 0 until it has made one.
    wire::IpoibAddress link_address() const { return {qp_ ? qp_->number() : Qpn{}, port_.gid()}; }
    wire::LinkAddress broadcast_address() const override;
    std::optional<FindingId> last_loss() const override;
    void forget_loss() override;
    /// Joins now if its port is active, unless it has tried before.
    void join_early() {
        if (!qp_) {
            join({});
        }
    }

private:
    enum class Membership : std::uint8_t { None, Joining, Joined };
    /// Gets the answer, or null if none came.
    using Answered = std::function<void(const wire::SaMad*, Cause)>;

    struct Peer {
        std::optional<AddressVector> path{};
        std::vector<Skb> waiting{};
    };
    struct InFlight {
        std::uint32_t flow = 0;
        Receipt receipt{};
    };

    void kick() override;
    bool must_wait(const Skb& skb);
    void transmit(Skb skb);
    void post(Skb skb, const AddressVector& path);
    void lose(const Skb& skb, Problem problem);
    void on_datagram(ByteView datagram, Cause cause) override;
    void on_slot_free(std::uint32_t slot, Cause cause) override;

    // Subnet administration: ipoib_queries.cpp.
    PKey partition() const;
    Gid broadcast_group() const;
    void join(Cause cause);
    void on_join(const wire::SaMad* answer);
    void find_path(const Gid& gid, Cause cause);
    void on_path(const Gid& gid, const wire::SaMad* answer, Cause cause);
    std::uint64_t mad_client() const;
    void ask(wire::SaMad mad, Cause cause, Answered answered);
    Problem explain_failure(const wire::SaMad* answer, std::string_view refusal) const;
    bool on_mad(Port& at, Packet& packet) override;
    void on_port_event(const Port& at, AsyncEventType type) override;
    void take_mtu(Mtu of_group);

    Adapter& adapter_;
    Port& port_;
    Kernels& kernels_;
    std::optional<IpoibQp> qp_;
    std::array<InFlight, IpoibQp::send_slots> in_flight_{};

    Membership membership_ = Membership::None;
    AddressVector broadcast_path_{};
    /// Set from a failed join until the packets that waited for it have been dropped.
    std::optional<Problem> join_failure_;
    /// Interfaces whose ARP request waits for this one to join.
    std::vector<IpoibDevice*> askers_;
    std::map<Gid, Peer> peers_;
    /// Packets that have their path now, and go before those in the queues.
    std::deque<Skb> released_;
    std::map<std::uint64_t, Answered> queries_;
    std::uint32_t transactions_ = 0;
    std::optional<FindingId> own_loss_;
};

} // namespace rdmalab::sim
