#include "sim/tcpip/devices/ipoib_device.hpp"

#include "core/wire/frame_codec.hpp"
#include "sim/tcpip/kernels.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

/// A real interface has joined long before TCP asks for its MTU. This one may not have, and goes
/// by the managers' settings until it has.
Mtu planned_group_mtu(const fabric::Fabric& fabric, PKey pkey) {
    for (const fabric::ManagerSettings& manager : fabric.managers) {
        for (const fabric::Partition& partition : manager.partitions) {
            if (partition.ipoib && as_full_member(partition.pkey) == pkey) {
                return static_cast<Mtu>(partition.flags.mtu);
            }
        }
    }
    return static_cast<Mtu>(fabric::GroupFlags{}.mtu);
}

} // namespace

IpoibDevice::IpoibDevice(Kernel& host_kernel, Setup setup, Adapter& adapter, Port& own_port,
                         Kernels& kernels)
    : Netdev(host_kernel, std::move(setup)), adapter_(adapter), port_(own_port), kernels_(kernels) {
    take_mtu(planned_group_mtu(host_kernel.world().fabric(), partition()));
    adapter.listen(*this);
}

void IpoibDevice::take_mtu(Mtu of_group) {
    set_mtu(bytes_in(std::min(of_group, port_.settings().neighbor_mtu)) - wire::ipoib_header_size);
}

wire::LinkAddress IpoibDevice::broadcast_address() const {
    return wire::IpoibAddress{multicast_qpn, broadcast_group()};
}

std::optional<FindingId> IpoibDevice::last_loss() const {
    return own_loss_ || !qp_ ? own_loss_
                             : adapter_.world().last_loss_of({adapter_.id(), qp_->number()});
}

void IpoibDevice::forget_loss() {
    own_loss_.reset();
    if (qp_) {
        adapter_.world().last_loss.erase({adapter_.id(), qp_->number()});
    }
}

void IpoibDevice::lose(const Skb& skb, Problem problem) {
    own_loss_ = discard(skb, std::move(problem));
}

void IpoibDevice::kick() {
    const auto may_go = [&](const Skb& skb) { return !must_wait(skb); };
    while (!qp_ || qp_->has_slot()) {
        if (!released_.empty() && !must_wait(released_.front())) {
            Skb skb = std::move(released_.front());
            released_.pop_front();
            transmit(std::move(skb));
        } else if (next_queued(may_go) != nullptr) {
            transmit(dequeue());
        } else {
            return;
        }
    }
}

/// Starts the joins that the packet needs: this interface's, and that of a peer which ARP asks for.
bool IpoibDevice::must_wait(const Skb& skb) {
    join(skb.packet->cause);
    auto* peer = skb.frame().is<wire::Arp>()
                     ? dynamic_cast<IpoibDevice*>(kernels_.device_with(skb.next_hop))
                     : nullptr;
    if (peer != nullptr && membership_ != Membership::None) {
        peer->join({});
        if (peer->membership_ == Membership::Joining) {
            if (std::ranges::count(peer->askers_, this) == 0) {
                peer->askers_.push_back(this);
            }
            return true;
        }
    }
    return membership_ == Membership::Joining;
}

void IpoibDevice::transmit(Skb skb) {
    if (membership_ != Membership::Joined) {
        lose(skb, join_failure_.value_or(
                      Problem{.id = "ipoib-port-not-active",
                              .details = {{"interface", name()}, {"state", port_.state()}},
                              .severity = Severity::Warning}));
        return;
    }
    const Gid gid = std::get<wire::IpoibAddress>(skb.to).gid;
    if (gid.is_multicast()) {
        post(std::move(skb), broadcast_path_);
        return;
    }
    const auto [entry, is_new] = peers_.try_emplace(gid);
    Peer& peer = entry->second;
    if (is_new) {
        find_path(gid, skb.packet->cause);
    }
    if (peer.path) {
        post(std::move(skb), *peer.path);
    } else if (peer.waiting.size() < most_waiting_for_path) {
        peer.waiting.push_back(std::move(skb));
    } else {
        lose(skb, {.id = "ipoib-path-pending",
                   .details = {{"address", skb.next_hop}, {"packets", most_waiting_for_path}},
                   .severity = Severity::Note});
    }
}

void IpoibDevice::post(Skb skb, const AddressVector& path) {
    if (const std::uint32_t size = datagram_size(*skb.packet); size > mtu()) {
        lose(skb, {.id = "ipoib-too-long",
                   .details = {{"size", size}, {"interface", name()}, {"mtu", mtu()}},
                   .severity = Severity::Warning});
        return;
    }
    if (auto* arp = skb.frame().as<wire::Arp>()) {
        arp->sender = link_address();
    }
    const std::uint32_t slot =
        qp_->send(wire::emit_ipoib(skb.frame(), skb.packet->payload), path,
                  std::get<wire::IpoibAddress>(skb.to).qp, skb.packet->cause);
    in_flight_[slot] = {outgoing_flow(*skb.packet), skb.receipt};
}

void IpoibDevice::on_slot_free(std::uint32_t slot, Cause cause) {
    complete(in_flight_[slot].flow, in_flight_[slot].receipt, cause);
    kick();
}

void IpoibDevice::on_datagram(ByteView datagram, Cause cause) {
    const auto decoded = wire::parse_ipoib(datagram);
    const auto* arp = decoded ? decoded->frame.as<wire::Arp>() : nullptr;
    // Any program may send to this QP.
    if (!decoded || !decoded->intact ||
        (arp != nullptr && !std::holds_alternative<wire::IpoibAddress>(arp->sender))) {
        kernel().report({.id = "ipoib-not-ip",
                         .details = {{"interface", name()}, {"qp", qp_->number()}},
                         .severity = Severity::Warning},
                        cause, address().value);
        return;
    }
    PacketPtr packet = kernel().world().packets.make();
    packet->frame = decoded->frame;
    packet->payload = decoded->payload;
    packet->cause = cause;
    receive(std::move(packet));
}

} // namespace rdmalab::sim
