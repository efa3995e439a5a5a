#include "sim/tcpip/devices/ipoib_qp.hpp"

#include <algorithm>
#include <utility>

namespace rdmalab::sim {

std::span<std::byte> IpoibQp::Buffers::reach(Address address, std::size_t length) {
    Bytes& slot = slots_.at((address.value - base) / stride);
    const std::size_t offset = address.value % stride;
    slot.resize(std::max(slot.size(), offset + length));
    return std::span(slot).subspan(offset, length);
}

bool IpoibQp::Buffers::read(Address address, std::span<std::byte> into) {
    std::ranges::copy(reach(address, into.size()), into.begin());
    return true;
}

bool IpoibQp::Buffers::write(Address address, ByteView from) {
    std::ranges::copy(from, reach(address, from.size()).begin());
    return true;
}

IpoibQp::IpoibQp(Adapter& adapter, Port& port, Listener& listener)
    : port_(port), listener_(listener), verbs_(adapter, owner_) {
    const PdId pd = verbs_.allocate_pd().value();
    lkey_ = verbs_
                .register_memory(pd, Buffers::address_of(0), Buffers::count * Buffers::stride,
                                 Access::LocalWrite)
                .value()
                .lkey;
    cq_ = verbs_.create_cq(Buffers::count, std::nullopt).value().id;
    verbs_.cq(cq_).on_completion = [this] { poll(); };
    number_ =
        verbs_
            .create_qp({.pd = pd,
                        .type = QpType::Ud,
                        .send_cq = cq_,
                        .recv_cq = cq_,
                        .capacity = {.max_send_wr = send_slots, .max_recv_wr = receive_slots}})
            .value()
            .number;
    QueuePair& qp = verbs_.qp(number_);
    qp.modify({.state = QpState::Init, .pkey_index = 0, .port = port.number(), .qkey = qkey_}, {});
    qp.modify({.state = QpState::Rtr}, {});
    qp.modify({.state = QpState::Rts, .sq_psn = Psn{}}, {});
    for (std::uint32_t slot = send_slots; slot < Buffers::count; ++slot) {
        post_receive(slot);
    }
    for (std::uint32_t slot = send_slots; slot-- > 0;) {
        free_slots_.push_back(slot);
    }
}

void IpoibQp::attach(const Gid& group, Lid lid, QKey qkey) {
    if (group_) {
        verbs_.detach_multicast(number_, *group_);
    }
    group_ = group;
    qkey_ = qkey;
    verbs_.qp(number_).modify({.qkey = qkey}, {});
    verbs_.attach_multicast(number_, group, lid);
}

void IpoibQp::post_receive(std::uint32_t slot) {
    const Sge buffer{Buffers::address_of(slot), Buffers::stride, lkey_};
    verbs_.qp(number_).post_receive({.id = slot, .local = {buffer}}, {});
}

std::uint32_t IpoibQp::send(Bytes datagram, const AddressVector& path, Qpn to, Cause cause) {
    const std::uint32_t slot = free_slots_.back();
    free_slots_.pop_back();
    const Sge buffer{Buffers::address_of(slot), static_cast<std::uint32_t>(datagram.size()), lkey_};
    buffers_[slot] = std::move(datagram);
    // A request takes a copy of its address, so one handle need not outlive the post.
    QueuePair& qp = verbs_.qp(number_);
    const AhId handle = verbs_.create_ah(qp.setup().pd, path).value();
    const SendRequest request{
        .id = slot, .local = {buffer}, .destination = Destination{handle, to, qkey_}};
    require(verbs_.post_send(qp, request, cause) == Errno::Ok);
    verbs_.destroy(ObjectKind::Ah, handle.value);
    qp.requester().ring_doorbell(1);
    return slot;
}

void IpoibQp::poll() {
    while (const auto polled = verbs_.poll(cq_)) {
        const Completion& completion = polled->completion;
        const auto slot = static_cast<std::uint32_t>(completion.id);
        const Bytes bytes = std::exchange(buffers_[slot], {});
        if (slot < send_slots) {
            if (QueuePair& qp = verbs_.qp(number_); qp.state() == QpState::Sqe) {
                qp.modify({.state = QpState::Rts}, {});
            }
            free_slots_.push_back(slot);
            listener_.on_slot_free(slot, polled->cause);
            continue;
        }
        // The adapter loops a broadcast back to its sender too.
        const bool is_own = completion.source_qp == number_ && port_.owns(completion.source_lid);
        if (completion.status == Status::Success) {
            post_receive(slot);
            if (!is_own && bytes.size() > wire::Grh::size) {
                listener_.on_datagram(ByteView(bytes).subspan(wire::Grh::size), polled->cause);
            }
        }
    }
}

} // namespace rdmalab::sim
