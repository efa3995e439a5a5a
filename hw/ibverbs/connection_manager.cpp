#include "hw/ibverbs/connection_manager.hpp"

#include "hw/ibverbs/survey.hpp"

#include <algorithm>

namespace rdmalab::hw::ibverbs {
namespace {

static_assert(number_of(CmEventType::TimewaitExit) == RDMA_CM_EVENT_TIMEWAIT_EXIT);

constexpr int resolve_timeout_ms = 2000;
/// As many requests as the kernel allows.
constexpr int default_backlog = 0;
/// librdmacm counts private data in one byte, so more would be cut short unseen.
constexpr std::size_t most_private_data = 255;

class RawAddress {
public:
    explicit RawAddress(SocketAddress address) {
        raw_.sin_family = AF_INET;
        raw_.sin_port = htons(address.port);
        raw_.sin_addr.s_addr = htonl(address.ip.value);
    }

    sockaddr* get() { return reinterpret_cast<sockaddr*>(&raw_); }

private:
    sockaddr_in raw_{};
};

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

CmIdNumber ConnectionManager::adopt(rdma_cm_id* id) {
    const CmIdNumber number{++last_id_};
    ids_.add(number.value, id);
    return number;
}

driver::Outcome<CmIdNumber> ConnectionManager::create_id(QpType type) {
    if (type == QpType::Uc) {
        return tl::make_unexpected(Errno::Invalid);
    }
    rdma_event_channel* const channel = open_channel();
    if (channel == nullptr) {
        return tl::make_unexpected(last_error());
    }
    rdma_cm_id* id = nullptr;
    if (rdma_create_id(channel, &id, nullptr, type == QpType::Ud ? RDMA_PS_UDP : RDMA_PS_TCP) !=
        0) {
        const Errno error = last_error();
        rdma_destroy_event_channel(channel);
        return tl::make_unexpected(error);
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
    ids_.destroy(id.value);
}

Errno ConnectionManager::bind(CmIdNumber id, SocketAddress address) {
    return error_from(rdma_bind_addr(ids_[id], RawAddress(address).get()));
}

Errno ConnectionManager::listen(CmIdNumber id) {
    return error_from(rdma_listen(ids_[id], default_backlog));
}

Errno ConnectionManager::resolve_address(CmIdNumber id, SocketAddress peer, IpAddress source) {
    // The peer's address is this machine's too, so the kernel would start from the peer's own
    // device. A host of its own would start from this one's.
    const auto target = station_.interface_with(peer.ip);
    const auto own = station_.interfaces();
    if (source.is_any() && target && !target->device.empty() && !own.empty() &&
        !own.front().device.empty()) {
        source = own.front().address;
    }
    RawAddress from({.ip = source});
    return error_from(rdma_resolve_addr(ids_[id], source.is_any() ? nullptr : from.get(),
                                        RawAddress(peer).get(), resolve_timeout_ms));
}

Errno ConnectionManager::resolve_route(CmIdNumber id) {
    return error_from(rdma_resolve_route(ids_[id], resolve_timeout_ms));
}

SocketAddress ConnectionManager::local_address(CmIdNumber id) {
    const sockaddr_in& raw = ids_[id]->route.addr.src_sin;
    return {.ip = {ntohl(raw.sin_addr.s_addr)}, .port = ntohs(raw.sin_port)};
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
        return tl::make_unexpected(last_error());
    }
    return from_ibv(raw, QpMask::from_bits(mask));
}

Errno ConnectionManager::connect(CmIdNumber id, Qpn qp, const ConnectionParameters& parameters,
                                 trace::Cause /*call*/) {
    return offer(rdma_connect, ids_[id], qp, parameters);
}

Errno ConnectionManager::establish(CmIdNumber id) {
    return error_from(rdma_establish(ids_[id]));
}

Errno ConnectionManager::accept(CmIdNumber id, Qpn qp, const ConnectionParameters& parameters,
                                trace::Cause /*call*/) {
    return offer(rdma_accept, ids_[id], qp, parameters);
}

Errno ConnectionManager::reject(CmIdNumber id, ByteView private_data, trace::Cause /*call*/) {
    if (private_data.size() > most_private_data) {
        return Errno::Invalid;
    }
    return error_from(
        rdma_reject(ids_[id], private_data.data(), static_cast<std::uint8_t>(private_data.size())));
}

Errno ConnectionManager::disconnect(CmIdNumber id, trace::Cause /*call*/) {
    // librdmacm would follow the null pointer.
    return ids_[id]->verbs == nullptr ? Errno::Invalid : error_from(rdma_disconnect(ids_[id]));
}

Errno ConnectionManager::join_multicast(CmIdNumber id, IpAddress group) {
    return error_from(rdma_join_multicast(ids_[id], RawAddress({.ip = group}).get(), nullptr));
}

Errno ConnectionManager::leave_multicast(CmIdNumber id, IpAddress group) {
    return error_from(rdma_leave_multicast(ids_[id], RawAddress({.ip = group}).get()));
}

std::optional<CmEvent> ConnectionManager::next_event(CmIdNumber id, Duration timeout) {
    rdma_event_channel* const channel = ids_[id]->channel;
    rdma_cm_event* raw = nullptr;
    if (!station_.threads().wait({station_.host(), Wait::Kind::CmEvent, id.value, channel->fd},
                                 timeout, [&] { return rdma_get_cm_event(channel, &raw) == 0; })) {
        return std::nullopt;
    }
    CmEvent event = translate(*raw);
    rdma_cm_id* const subject = raw->id;
    rdma_ack_cm_event(raw);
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
