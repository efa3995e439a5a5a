#include "hw/ibverbs/connection_manager.hpp"

#include "hw/explain/calls.hpp"
#include "hw/explain/connections.hpp"
#include "hw/ibverbs/survey.hpp"
#include "hw/system_address.hpp"

namespace rdmalab::hw::ibverbs {
namespace {

static_assert(number_of(CmEventType::TimewaitExit) == RDMA_CM_EVENT_TIMEWAIT_EXIT);

constexpr int resolve_timeout_ms = 2000;
/// The kernel gives up on a peer well within this: 16 tries, some 4 s apart.
constexpr Duration longest_exchange = 5min;
/// As many requests as the kernel allows.
constexpr int default_backlog = 0;
/// librdmacm counts private data in one byte, so more would be cut short unseen.
constexpr std::size_t most_private_data = 255;

rdma_event_channel* open_channel() {
    rdma_event_channel* const channel = rdma_create_event_channel();
    if (channel != nullptr) {
        never_block(channel->fd);
    }
    return channel;
}

int destroy_with_channel(rdma_cm_id* id) {
    rdma_event_channel* const channel = id->channel;
    rdma_destroy_id(id);
    rdma_destroy_event_channel(channel);
    return 0;
}

/// Makes the call of rdma_connect or rdma_accept.
Errno offer(int (*call)(rdma_cm_id*, rdma_conn_param*), rdma_cm_id* id, Qpn qp,
            const ConnectionParameters& parameters) {
    if (parameters.private_data.size() > most_private_data) {
        return Errno::Invalid;
    }
    rdma_conn_param raw{};
    raw.private_data = parameters.private_data.data();
    raw.private_data_len = static_cast<std::uint8_t>(parameters.private_data.size());
    raw.responder_resources = parameters.responder_resources;
    raw.initiator_depth = parameters.initiator_depth;
    raw.retry_count = parameters.retry_count;
    raw.rnr_retry_count = parameters.rnr_retry_count;
    raw.qp_num = qp.value;
    return error_from(call(id, &raw));
}

CmEvent translate(const rdma_cm_event& raw) {
    CmEvent event{.type = static_cast<CmEventType>(raw.event)};
    if (raw.status < 0) {
        event.error = static_cast<Errno>(-raw.status);
    } else {
        event.reject_reason = static_cast<std::uint16_t>(raw.status);
    }
    if (event.type == CmEventType::MulticastJoin) {
        event.group = MulticastGroup{from_ibv(raw.param.ud.ah_attr), {raw.param.ud.qkey}};
    } else if (raw.id->qp_type == IBV_QPT_RC) {
        const rdma_conn_param& peer = raw.param.conn;
        const auto* const data = static_cast<const std::byte*>(peer.private_data);
        event.parameters = {
            .private_data = data == nullptr ? Bytes() : Bytes(data, data + peer.private_data_len),
            .responder_resources = peer.responder_resources,
            .initiator_depth = peer.initiator_depth,
            .retry_count = peer.retry_count,
            .rnr_retry_count = peer.rnr_retry_count};
    }
    return event;
}

} // namespace

ConnectionManager::ConnectionManager(Station& station)
    : station_(station), ids_(destroy_with_channel) {}

Errno ConnectionManager::checked(std::string_view verb, Errno error, trace::Cause call) const {
    if (error != Errno::Ok) {
        station_.report(explain::call_failed(verb, error), call);
    }
    return error;
}

Errno ConnectionManager::begun(CmIdNumber id, std::string_view verb, Errno error,
                               trace::Cause call) {
    if (error == Errno::Ok) {
        set_owed(id, true);
    }
    return checked(verb, error, call);
}

bool ConnectionManager::lacks_device(CmIdNumber id, trace::Cause call) const {
    if (ids_[id]->verbs != nullptr) {
        return false;
    }
    station_.report({.id = "cm-no-device"}, call);
    return true;
}

bool ConnectionManager::set_owed(CmIdNumber id, bool owed) {
    const std::scoped_lock lock(owed_mutex_);
    return owed ? !owed_.insert(id).second : owed_.erase(id) > 0;
}

CmIdNumber ConnectionManager::adopt(rdma_cm_id* id) {
    const CmIdNumber number{++last_id_};
    ids_.add(number.value, id);
    return number;
}

driver::Outcome<CmIdNumber> ConnectionManager::create_id(QpType type) {
    const auto refused = [this](Errno error) {
        return tl::make_unexpected(checked("rdma_create_id", error));
    };
    if (type == QpType::Uc) {
        return refused(Errno::Invalid);
    }
    rdma_event_channel* const channel = open_channel();
    if (channel == nullptr) {
        return refused(last_error());
    }
    rdma_cm_id* id = nullptr;
    if (rdma_create_id(channel, &id, nullptr, type == QpType::Ud ? RDMA_PS_UDP : RDMA_PS_TCP) !=
        0) {
        const Errno error = last_error();
        rdma_destroy_event_channel(channel);
        return refused(error);
    }
    return adopt(id);
}

driver::Outcome<CmIdNumber> ConnectionManager::adopt_request(rdma_cm_id* id) {
    rdma_event_channel* const channel = open_channel();
    if (channel != nullptr && rdma_migrate_id(id, channel) == 0) {
        return adopt(id);
    }
    const Errno error = last_error();
    rdma_destroy_id(id);
    if (channel != nullptr) {
        rdma_destroy_event_channel(channel);
    }
    return tl::make_unexpected(error);
}

void ConnectionManager::destroy_id(CmIdNumber id) {
    set_owed(id, false);
    ids_.destroy(id.value);
}

Errno ConnectionManager::bind(CmIdNumber id, SocketAddress address) {
    const Errno error = error_from(rdma_bind_addr(ids_[id], SystemAddress(address).get()));
    if (error != Errno::Ok) {
        station_.report(explain::why_not_bound(station_, address, error)
                            .value_or(explain::call_failed("rdma_bind_addr", error)));
    }
    return error;
}

Errno ConnectionManager::listen(CmIdNumber id) {
    return checked("rdma_listen", error_from(rdma_listen(ids_[id], default_backlog)));
}

Errno ConnectionManager::resolve_address(CmIdNumber id, SocketAddress peer, IpAddress source) {
    // The peer's address is this machine's too, so the kernel would start from the peer's own
    // device. A host of its own would start from this one's.
    if (const auto target = station_.interface_with(peer.ip);
        source.is_any() && target && !target->device.empty()) {
        source = station_.own_address().value_or(source);
    }
    SystemAddress from(SocketAddress{.ip = source});
    return begun(id, "rdma_resolve_addr",
                 error_from(rdma_resolve_addr(ids_[id], source.is_any() ? nullptr : from.get(),
                                              SystemAddress(peer).get(), resolve_timeout_ms)));
}

Errno ConnectionManager::resolve_route(CmIdNumber id) {
    if (lacks_device(id)) {
        return Errno::Invalid;
    }
    return begun(id, "rdma_resolve_route",
                 error_from(rdma_resolve_route(ids_[id], resolve_timeout_ms)));
}

SocketAddress ConnectionManager::local_address(CmIdNumber id) {
    return SystemAddress(ids_[id]->route.addr.src_sin).plain();
}

std::string ConnectionManager::device_name(CmIdNumber id) {
    const ibv_context* const context = ids_[id]->verbs;
    return context == nullptr ? "" : ibv_get_device_name(context->device);
}

driver::Outcome<QpAttributes> ConnectionManager::qp_attributes(CmIdNumber id, QpState state) {
    rdma_cm_id* const raw_id = ids_[id];
    if (raw_id->qp_type == IBV_QPT_UD && state != QpState::Init) {
        // The kernel has nothing to add here, so librdmacm does not ask it either.
        return QpAttributes{.state = state,
                            .sq_psn = state == QpState::Rts ? std::optional(Psn()) : std::nullopt};
    }
    ibv_qp_attr raw{};
    raw.qp_state = static_cast<ibv_qp_state>(state);
    int mask = 0;
    if (rdma_init_qp_attr(raw_id, &raw, &mask) != 0) {
        return tl::make_unexpected(checked("rdma_init_qp_attr", last_error()));
    }
    return from_ibv(raw, QpMask::from_bits(mask));
}

Errno ConnectionManager::connect(CmIdNumber id, Qpn qp, const ConnectionParameters& parameters,
                                 trace::Cause call) {
    if (lacks_device(id, call)) {
        return Errno::Invalid;
    }
    return begun(id, "rdma_connect", offer(rdma_connect, ids_[id], qp, parameters), call);
}

Errno ConnectionManager::establish(CmIdNumber id) {
    return checked("rdma_establish", error_from(rdma_establish(ids_[id])));
}

Errno ConnectionManager::accept(CmIdNumber id, Qpn qp, const ConnectionParameters& parameters,
                                trace::Cause call) {
    if (lacks_device(id, call)) {
        return Errno::Invalid;
    }
    return begun(id, "rdma_accept", offer(rdma_accept, ids_[id], qp, parameters), call);
}

Errno ConnectionManager::reject(CmIdNumber id, ByteView private_data, trace::Cause call) {
    const auto size = static_cast<std::uint8_t>(private_data.size());
    return checked("rdma_reject",
                   private_data.size() > most_private_data
                       ? Errno::Invalid
                       : error_from(rdma_reject(ids_[id], private_data.data(), size)),
                   call);
}

Errno ConnectionManager::disconnect(CmIdNumber id, trace::Cause call) {
    if (lacks_device(id, call)) {
        return Errno::Invalid;
    }
    return checked("rdma_disconnect", error_from(rdma_disconnect(ids_[id])), call);
}

Errno ConnectionManager::join_multicast(CmIdNumber id, IpAddress group) {
    return begun(id, "rdma_join_multicast",
                 error_from(rdma_join_multicast(
                     ids_[id], SystemAddress(SocketAddress{.ip = group}).get(), nullptr)));
}

Errno ConnectionManager::leave_multicast(CmIdNumber id, IpAddress group) {
    return checked("rdma_leave_multicast",
                   error_from(rdma_leave_multicast(
                       ids_[id], SystemAddress(SocketAddress{.ip = group}).get())));
}

std::optional<CmEvent> ConnectionManager::next_event(CmIdNumber id, Duration timeout) {
    rdma_event_channel* const channel = ids_[id]->channel;
    rdma_cm_event* raw = nullptr;
    const auto arrives = [&](Duration within) {
        return station_.threads().wait({.host = station_.host(),
                                        .kind = Wait::Kind::CmEvent,
                                        .descriptor = channel->fd,
                                        .address = local_address(id)},
                                       within,
                                       [&] { return rdma_get_cm_event(channel, &raw) == 0; });
    };
    // While the kernel is still trying, the wait must not count as stuck.
    const bool was_owed = set_owed(id, false);
    if (!(was_owed && timeout == forever && arrives(longest_exchange)) && !arrives(timeout)) {
        set_owed(id, was_owed);
        return std::nullopt;
    }
    CmEvent event = translate(*raw);
    rdma_cm_id* const subject = raw->id;
    rdma_ack_cm_event(raw);
    if (auto reason = explain::why_cm_event(station_, event,
                                            SystemAddress(subject->route.addr.dst_sin).plain())) {
        station_.report(std::move(*reason));
    }
    if (event.type == CmEventType::ConnectRequest) {
        const auto request = adopt_request(subject);
        if (!request) {
            return CmEvent{.type = CmEventType::ConnectError, .error = request.error()};
        }
        event.request = *request;
    }
    return event;
}

} // namespace rdmalab::hw::ibverbs
