#pragma once

#include "sim/engine/parking.hpp"
#include "sim/tcpip/devices/napi.hpp"
#include "sim/tcpip/ip/neighbours.hpp"
#include "sim/tcpip/kernel.hpp"

#include <deque>

namespace rdmalab::sim {

/// A network interface: what all drivers have in common. It has a transmit queue and a receive ring
/// for each core, and a flow keeps to one pair of them.
class Netdev {
public:
    struct Setup {
        std::string name{};
        IpAddress address{};
        std::uint32_t mtu = 0;
    };

    /// Without headers. What the adapter will cut into segments counts as one.
    struct Traffic {
        std::uint64_t packets = 0;
        std::uint64_t bytes = 0;
    };

    Netdev(Kernel& kernel, Setup setup);
    Netdev(const Netdev&) = delete;
    Netdev& operator=(const Netdev&) = delete;
    virtual ~Netdev() = default;

    Kernel& kernel() const { return kernel_; }
    const std::string& name() const { return setup_.name; }
    IpAddress address() const { return setup_.address; }
    std::uint32_t mtu() const { return setup_.mtu; }
    Neighbours& neighbours() { return neighbours_; }
    Traffic sent() const { return sent_; }
    Traffic received() const { return received_; }

    /// Null for the management port and for loopback.
    virtual Port* port() const { return nullptr; }
    virtual bool is_loopback() const { return false; }
    virtual bool offloads_checksums() const { return kernel_.settings().checksum_offload; }
    virtual wire::LinkAddress broadcast_address() const { return broadcast_mac; }
    /// Why one of its ARP messages was last lost, since `forget_loss`.
    virtual std::optional<FindingId> last_loss() const { return std::nullopt; }
    virtual void forget_loss() {}

    /// Charges the driver's work, and queues the packet for the hardware once that is done.
    void send(Skb skb);
    /// Drops a packet that was on its way out, and tells its sender.
    FindingId discard(const Skb& skb, Problem problem);
    /// A frame has reached memory.
    void receive(PacketPtr frame);

protected:
    virtual bool offloads_segmentation() const { return false; }
    /// Puts on the headers of its link.
    virtual void encapsulate(const Skb& /*skb*/) const {}
    /// When the hardware will know of a packet that is queued now.
    virtual Time ring_doorbell() { return kernel_.now(); }
    /// There is something to send.
    virtual void kick() = 0;

    /// The queues take turns. Null if none has a packet that `can_go`.
    template <class Predicate>
    Skb* next_queued(Predicate can_go);
    /// Takes the packet that `next_queued` gave.
    Skb dequeue();
    /// The hardware is done with the packet.
    void complete(std::uint32_t flow, const Receipt& receipt, Cause cause);
    static std::uint32_t outgoing_flow(const Packet& packet);
    /// Gives a frame its MAC addresses.
    static void address_frame(const Skb& skb, MacAddress own);
    void set_mtu(std::uint32_t bytes) { setup_.mtu = bytes; }

private:
    struct Queues {
        Napi napi;
        std::deque<Skb> outgoing{};
        /// Datagrams, whatever pieces they are in, with those that the driver still works on.
        std::uint32_t waiting = 0;
        /// Two cores may send for one flow. Its packets stay in order, as the socket's lock sees
        /// to.
        Time last_handed_over{};
    };

    Queues& queues_of(std::uint32_t flow);
    void hand_over(Queues& queues, Skb skb);
    void enqueue(std::uint32_t place);

    Kernel& kernel_;
    Setup setup_;
    Neighbours neighbours_{*this};
    /// By core. Each is made when it is first used.
    std::vector<std::unique_ptr<Queues>> queues_;
    /// Those with packets for the hardware, in the order of their turns.
    std::vector<Queues*> round_;
    std::size_t turn_ = 0;
    Parking<Skb> parked_;
    Traffic sent_;
    Traffic received_;
};

template <class Predicate>
Skb* Netdev::next_queued(Predicate can_go) {
    for (std::size_t tried = 0; tried < round_.size(); ++tried) {
        turn_ = (turn_ + 1) % round_.size();
        if (Skb& first = round_[turn_]->outgoing.front(); can_go(first)) {
            return &first;
        }
    }
    return nullptr;
}

} // namespace rdmalab::sim
