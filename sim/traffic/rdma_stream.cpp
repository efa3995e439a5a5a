#include "sim/traffic/rdma_stream.hpp"

#include "core/wire/frame_codec.hpp"
#include "core/wire/packet.hpp"
#include "sim/adapter/addressing/gid_table.hpp"

#include <algorithm>
#include <utility>

namespace rdmalab::sim {
namespace {

constexpr Address first_buffer{0x7f00'0000'0000};
/// Buffers lie this many bits apart, so that an address tells whose it is.
constexpr unsigned buffer_bits = 32;

/// Both ends must use one version of RoCE, and an adapter that prefers v2 has v1 too.
std::uint8_t gid_index_towards(const Port& port, const Port& peer) {
    const GidEntry usual = usual_gid(port);
    return usual_gid(peer).type == GidType::RoceV1
               ? find_gid(port, usual.gid, GidType::RoceV1).value_or(usual.index)
               : usual.index;
}

AddressVector vector_between(const Port& port, const Port& peer,
                             std::optional<std::uint8_t> priority) {
    AddressVector vector{
        .dlid = peer.lid(), .service_level = priority.value_or(0), .port = port.number()};
    if (port.is_ethernet()) {
        vector.global = {.dgid = usual_gid(peer).gid,
                         .sgid_index = gid_index_towards(port, peer),
                         .traffic_class = priority
                                              ? traffic_class_for(*priority, wire::Ecn::Capable)
                                              : std::uint8_t{0}};
    }
    return vector;
}

std::uint32_t overhead_on(const QueuePair& qp) {
    const PacketPtr packet = qp.make_packet(std::nullopt);
    wire::Transport& transport = packet->headers.transport;
    transport.bth.opcode =
        wire::opcode_for(QpType::Rc, wire::Message::Write, wire::Position::Middle);
    const std::uint32_t whole =
        packet->frame ? wire::frame_size(*packet->frame, transport, qp.mtu()) + wire::frame_spacing
                      : wire::wire_size(packet->headers, qp.mtu()) + Port::framing_bytes;
    return whole - qp.mtu();
}

} // namespace

RdmaEndpoint::RdmaEndpoint(Adapter& adapter, const Port& port)
    : adapter_(adapter), verbs_(adapter, owner_), pd_(verbs_.allocate_pd().value()) {
    adapter.emit({}, trace::DeviceOpened{adapter.description().device, local_port_of(port)});
    adapter.emit({}, trace::PdAllocated{pd_});
}

driver::Outcome<Region> RdmaEndpoint::make_buffer(std::uint32_t length, Stream::Watcher* watcher) {
    const Flags<Access> access =
        watcher != nullptr ? Access::LocalWrite | Access::RemoteWrite : Flags<Access>{};
    const Address address = first_buffer + (std::uint64_t{watchers_.size()} << buffer_bits);
    watchers_.push_back(watcher);
    const auto region = verbs_.register_memory(pd_, address, length, access);
    if (region) {
        verbs_.adapter().emit({}, trace::MrRegistered{pd_, *region, access});
    }
    return region;
}

driver::Outcome<QueuePair*> RdmaEndpoint::make_qp(std::uint32_t depth) {
    const auto cq = verbs_.create_cq(depth, std::nullopt);
    if (!cq) {
        return tl::make_unexpected(cq.error());
    }
    verbs_.adapter().emit({}, trace::CqCreated{cq->id, depth, cq->capacity});
    const QpSetup setup{.pd = pd_,
                        .send_cq = cq->id,
                        .recv_cq = cq->id,
                        .capacity = {.max_send_wr = depth, .max_recv_wr = 0}};
    return verbs_.create_qp(setup).map([&](const driver::CreatedQp& created) {
        verbs_.adapter().emit({}, trace::QpCreated{created.number, setup});
        return &verbs_.qp(created.number);
    });
}

bool RdmaEndpoint::write(Address address, ByteView from) {
    if (const std::uint64_t number = (address.value - first_buffer.value) >> buffer_bits;
        number != last_.number) {
        last_ = {number, watchers_[number]};
    }
    last_.watcher->on_delivered(from.size(), adapter_.now() + adapter_.profile().dma_write);
    return true;
}

RdmaStream::RdmaStream(Watcher& watcher, const traffic::Flow& flow,
                       const traffic::QpSettings& settings)
    : watcher_(watcher), flow_(flow), settings_(settings) {}

bool RdmaStream::connect(RdmaEndpoint& sender, RdmaEndpoint& receiver, const PortPair& ports) {
    const auto source = sender.make_buffer(flow_.message_size, nullptr);
    const auto target = receiver.make_buffer(flow_.message_size, &watcher_);
    const auto near = sender.make_qp(settings_.depth);
    const auto far = receiver.make_qp(1);
    const Mtu mtu = std::min({ports.passage.mtu, active_mtu(*ports.from), active_mtu(*ports.to)});
    if (!source || !target || !near || !far ||
        !bring_up(**near, *ports.from, **far, *ports.to, mtu) ||
        !bring_up(**far, *ports.to, **near, *ports.from, mtu)) {
        return false;
    }
    verbs_ = &sender.verbs();
    qp_ = *near;
    qp_->requester().spread_timeouts(settings_.timeout_spread);
    source_ = *source;
    target_ = *target;
    framing_ = {qp_->mtu(), overhead_on(*qp_)};
    verbs_->cq(qp_->setup().send_cq).on_completion = [this] { poll(); };
    return true;
}

bool RdmaStream::bring_up(QueuePair& qp, const Port& port, const QueuePair& peer,
                          const Port& peer_port, Mtu mtu) const {
    const std::array<QpAttributes, 3> steps{
        {{.state = QpState::Init,
          .pkey_index = 0,
          .port = port.number(),
          .access = Access::RemoteWrite},
         {.state = QpState::Rtr,
          .path = vector_between(port, peer_port, flow_.priority),
          .path_mtu = mtu,
          .dest_qpn = peer.number(),
          .rq_psn = Psn{},
          .max_dest_rd_atomic = 0,
          .min_rnr_timer = 0},
         {.state = QpState::Rts,
          .sq_psn = Psn{},
          .timeout = settings_.timeout,
          .retry_count = settings_.retry_count,
          .rnr_retry = 0,
          .max_rd_atomic = 0}}};
    return std::ranges::all_of(steps, [&](const QpAttributes& step) {
        return qp.modify(step, qp.adapter().emit({}, trace::QpModified{qp.number(), step})) ==
               Errno::Ok;
    });
}

void RdmaStream::send(std::uint64_t bytes) {
    unposted_.add(bytes);
    post_later();
}

traffic::Effort RdmaStream::effort() const {
    return is_connected() ? traffic::Effort{qp_->requester().retransmitted_packets(),
                                            qp_->requester().ack_timeouts(),
                                            qp_->congestion().cnps_received(), cpu_}
                          : traffic::Effort{};
}

void RdmaStream::spend(Duration duration) {
    Adapter& adapter = qp_->adapter();
    core_free_ = std::max(core_free_, adapter.now()) + duration;
    cpu_ += duration;
    adapter.datapath().usage().cpu += duration;
}

void RdmaStream::post_later() {
    if (!is_posting_ && !has_failed_ && !unposted_.empty() && in_flight_ < settings_.depth) {
        is_posting_ = true;
        spend(qp_->adapter().profile().post + qp_->adapter().profile().ring);
        qp_->adapter().engine().at(core_free_, [this] { post(); });
    }
}

SendRequest RdmaStream::write_of(std::uint32_t length) const {
    // The completion gives the id back, and with it how much has arrived.
    return {.id = length,
            .operation = Operation::Write,
            .local = {{source_.address, length, source_.lkey}},
            .remote = {target_.address, target_.rkey}};
}

void RdmaStream::post() {
    const SendRequest request = write_of(unposted_.take(flow_.message_size));
    const Cause call = qp_->adapter().emit({}, trace::SendPosted{qp_->number(), request});
    require(verbs_->post_send(*qp_, request, call) == Errno::Ok);
    qp_->requester().ring_doorbell(1);
    ++in_flight_;
    is_posting_ = false;
    post_later();
}

void RdmaStream::poll() {
    const CqId cq = qp_->setup().send_cq;
    while (const auto polled = verbs_->poll(cq)) {
        qp_->adapter().emit(polled->cause, trace::CompletionPolled{cq, polled->completion});
        spend(qp_->adapter().profile().poll);
        --in_flight_;
        if (polled->completion.status == Status::Success) {
            watcher_.on_acknowledged(polled->completion.id);
        } else if (!std::exchange(has_failed_, true)) {
            watcher_.on_failed(qp_->failure());
        }
    }
    post_later();
}

} // namespace rdmalab::sim
