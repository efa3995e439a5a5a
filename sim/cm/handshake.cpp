// The CM protocol: REQ, REP and RTU make a connection, REJ refuses one, DREQ and DREP end it.
// As in Linux, the PSN in a REQ or a REP is the first that its sender expects to receive.

#include "core/verbs/timers.hpp"
#include "sim/adapter/verbs/limits.hpp"
#include "sim/cm/connection_manager.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

constexpr std::uint16_t reject_timeout = 4;

std::uint8_t capped(std::uint8_t retries) {
    return std::min<std::uint8_t>(retries, 7); // The field has three bits.
}

} // namespace

Errno ConnectionManager::check_parameters(const Id& id, const ConnectionParameters& parameters,
                                          std::size_t most_private_data, Cause call) const {
    const std::uint32_t depth = id.interface->adapter->profile().max_rd_atomic;
    auto problem =
        first_over_limit({{"private_data_len", parameters.private_data.size(), most_private_data},
                          {"responder_resources", parameters.responder_resources, depth},
                          {"initiator_depth", parameters.initiator_depth, depth}});
    return problem ? site_.refuse(Errno::Invalid, std::move(*problem), call) : Errno::Ok;
}

void ConnectionManager::say(const Id& id, const wire::CmMessage& message, Cause cause) const {
    answer({*id.interface, id.route(), id.transaction, cause}, message, id.owner->known);
}

void ConnectionManager::answer(const Arrival& arrival, const wire::CmMessage& message,
                               const Knowledge& known) const {
    arrival.interface.adapter->send_mad(*arrival.interface.port, arrival.from,
                                        wire::emit(wire::CmMad{arrival.transaction, message}),
                                        arrival.cause, known);
}

/// Enters `state`, and sends the message until it is answered.
void ConnectionManager::insist(Id& id, State state, const wire::CmMessage& message, Cause cause) {
    const wire::CmRequest usual;
    const unsigned tries = usual.max_cm_retries + 1U;
    // The time for the peer's program to answer, and for a packet to go each way.
    const Duration interval = ack_timeout(usual.remote_response_timeout) +
                              ack_timeout(std::max<std::uint8_t>(id.ack_timeout, 1));
    const auto give_up = [this, &id, tries, interval](std::optional<FindingId> loss) {
        const bool was_ending = id.state == State::DisconnectSent;
        site_.report({.id = "cm-unanswered",
                      .details = {{"peer", id.peer}, {"attempts", tries}, {"interval", interval}},
                      .severity = was_ending ? Severity::Warning : Severity::Error,
                      .because = loss});
        id.state = State::Closed;
        raise(id, {.type = was_ending ? CmEventType::Disconnected : CmEventType::Unreachable,
                   .error = Errno::TimedOut});
    };
    id.state = state;
    sender_.stop(id.unanswered);
    id.unanswered = sender_.send({.from = id.interface,
                                  .to = id.route(),
                                  .mad = wire::emit(wire::CmMad{id.transaction, message}),
                                  .cause = cause,
                                  .known = id.owner->known,
                                  .interval = interval,
                                  .tries = tries,
                                  .give_up = give_up});
}

Errno ConnectionManager::connect(Id& id, Qpn qp, const ConnectionParameters& parameters,
                                 Cause call) {
    Errno error = expect(id, CmCall::Connect, {State::RouteResolved}, call);
    if (error == Errno::Ok && id.type == QpType::Ud) {
        return ask_for_service(id, parameters.private_data, call);
    }
    if (error == Errno::Ok) {
        error = check_parameters(id, parameters, wire::IpPrivateData::most_private_data, call);
    }
    if (error != Errno::Ok) {
        return error;
    }
    const wire::PathRecord& path = id.path;
    id.transaction = ++transactions_;
    id.ack_timeout = static_cast<std::uint8_t>(path.packet_lifetime.value + 1);
    id.settled.retry_count = capped(parameters.retry_count);
    insist(id, State::RequestSent,
           wire::CmRequest{.local_id = local_id(id),
                           .service = wire::service_of_port(id.peer.port),
                           .local_guid = id.interface->adapter->description().guid,
                           .local_qp = qp,
                           .responder_resources = parameters.responder_resources,
                           .initiator_depth = parameters.initiator_depth,
                           .flow_control = id.options.flow_control,
                           .starting_psn = id.receive_psn,
                           .retry_count = id.settled.retry_count,
                           .rnr_retry_count = capped(parameters.rnr_retry_count),
                           .pkey = path.pkey,
                           .mtu = static_cast<Mtu>(path.mtu.value),
                           .srq = id.options.has_srq,
                           .path = {.local_lid = path.slid,
                                    .remote_lid = path.dlid,
                                    .local_gid = path.sgid,
                                    .remote_gid = path.dgid,
                                    .flow_label = path.flow_label,
                                    .rate = path.rate.value,
                                    .traffic_class = path.traffic_class,
                                    .hop_limit = path.hop_limit,
                                    .service_level = path.service_level,
                                    .subnet_local = path.hop_limit <= 1,
                                    .ack_timeout = id.ack_timeout},
                           .private_data = wire::emit(wire::IpPrivateData{
                               id.local.port, id.local.ip, id.peer.ip, parameters.private_data})},
           call);
    return Errno::Ok;
}

ConnectionManager::Id* ConnectionManager::find_listener(QpType type, SocketAddress wanted,
                                                        Cause request) const {
    Id* listener = find_id([&](const Id& id) {
        return id.state == State::Listening && id.type == type && id.local.port == wanted.port &&
               (id.local.ip.is_any() || id.local.ip == wanted.ip);
    });
    if (listener == nullptr) {
        site_.report({.id = "cm-no-listener", .details = {{"address", wanted}}}, request,
                     wanted.port + 1U);
    }
    return listener;
}

ConnectionManager::Id* ConnectionManager::admit(Id& listener, const Arrival& arrival,
                                                const wire::IpPrivateData& header) {
    if (listener.events.size() >= listener.options.backlog) {
        site_.report({.id = "cm-backlog-full",
                      .details = {{"address", listener.local}, {"waiting", listener.events.size()}},
                      .severity = Severity::Warning},
                     arrival.cause, listener.local.port + 1U);
        return nullptr;
    }
    Id& id = create(listener.type, *listener.owner);
    id.state = State::RequestReceived;
    id.interface = &arrival.interface;
    id.local = {header.destination, listener.local.port};
    id.peer = {header.source, header.source_port};
    id.roce = arrival.from.roce;
    id.transaction = arrival.transaction;
    return &id;
}

void ConnectionManager::on(const Arrival& arrival, const wire::CmRequest& request) {
    if (const Id* known = find_id([&](const Id& id) {
            return id.remote_id == request.local_id && id.has_peer_at(arrival.from);
        })) {
        if (known->last_word) {
            say(*known, *known->last_word, arrival.cause);
        }
        return;
    }
    const auto header =
        wire::parse_ip_private_data(request.private_data).value_or(wire::IpPrivateData{});
    const SocketAddress wanted{header.destination,
                               static_cast<std::uint16_t>(request.service.value)};
    Id* listener = find_listener(QpType::Rc, wanted, arrival.cause);
    if (listener == nullptr) {
        answer(arrival,
               wire::CmReject{.remote_id = request.local_id, .reason = reject_no_listener});
        return;
    }
    Id* admitted = admit(*listener, arrival, header);
    if (admitted == nullptr) {
        return;
    }
    Id& id = *admitted;
    id.path = {.dgid = request.path.local_gid,
               .sgid = request.path.remote_gid,
               .dlid = request.path.local_lid,
               .slid = request.path.remote_lid,
               .flow_label = request.path.flow_label,
               .hop_limit = request.path.hop_limit,
               .traffic_class = request.path.traffic_class,
               .pkey = request.pkey,
               .service_level = request.path.service_level,
               .mtu = wire::exactly(number_of(request.mtu)),
               .rate = wire::exactly(request.path.rate),
               .packet_lifetime = wire::exactly(
                   static_cast<std::uint8_t>(std::max(request.path.ack_timeout - 1, 0)))};
    if (id.roce) {
        mark_path(id, request.path.flow_label, request.path.traffic_class);
    }
    id.remote_id = request.local_id;
    id.remote_options = {.has_srq = request.srq, .flow_control = request.flow_control};
    id.remote_qp = request.local_qp;
    id.send_psn = request.starting_psn;
    id.ack_timeout = request.path.ack_timeout;
    // What the peer may issue is what this end must serve.
    id.settled = {.private_data = header.private_data,
                  .responder_resources = request.initiator_depth,
                  .initiator_depth = request.responder_resources,
                  .retry_count = request.retry_count,
                  .rnr_retry_count = request.rnr_retry_count};
    raise(*listener,
          {.type = CmEventType::ConnectRequest, .parameters = id.settled, .request = id.number});
}

Errno ConnectionManager::accept(Id& id, Qpn qp, const ConnectionParameters& parameters,
                                Cause call) {
    Errno error = expect(id, CmCall::Accept, {State::RequestReceived}, call);
    if (error == Errno::Ok && id.type == QpType::Ud) {
        return answer_for_service(
            id, {.qp = qp, .qkey = id.options.qkey, .private_data = parameters.private_data}, call);
    }
    if (error == Errno::Ok) {
        error = check_parameters(id, parameters, wire::CmReply::most_private_data, call);
    }
    if (error == Errno::Ok) {
        insist(id, State::ReplySent,
               wire::CmReply{.local_id = local_id(id),
                             .remote_id = id.remote_id,
                             .local_qp = qp,
                             .starting_psn = id.receive_psn,
                             .responder_resources = parameters.responder_resources,
                             .initiator_depth = parameters.initiator_depth,
                             .flow_control = id.options.flow_control,
                             .rnr_retry_count = capped(parameters.rnr_retry_count),
                             .srq = id.options.has_srq,
                             .local_guid = id.interface->adapter->description().guid,
                             .private_data = parameters.private_data},
               call);
    }
    return error;
}

void ConnectionManager::on(const Arrival& arrival, const wire::CmReply& reply) {
    Id* id = addressed(reply.remote_id);
    if (id != nullptr && id->last_word) {
        say(*id, *id->last_word, arrival.cause);
    }
    if (id == nullptr || id->state != State::RequestSent) {
        return;
    }
    sender_.stop(id->unanswered);
    id->state = State::ReplyReceived;
    id->remote_id = reply.local_id;
    id->remote_qp = reply.local_qp;
    id->remote_options = {.has_srq = reply.srq, .flow_control = reply.flow_control};
    id->send_psn = reply.starting_psn;
    id->settled = {.private_data = reply.private_data,
                   .responder_resources = reply.initiator_depth,
                   .initiator_depth = reply.responder_resources,
                   .retry_count = id->settled.retry_count,
                   .rnr_retry_count = reply.rnr_retry_count};
    raise(*id, {.type = CmEventType::ConnectResponse, .parameters = id->settled});
}

Errno ConnectionManager::establish(Id& id) {
    const Errno error = expect(id, CmCall::Connect, {State::ReplyReceived});
    if (error == Errno::Ok) {
        id.state = State::Established;
        say(id,
            id.last_word.emplace(
                wire::CmReadyToUse{.local_id = local_id(id), .remote_id = id.remote_id}),
            {});
    }
    return error;
}

void ConnectionManager::on(const Arrival& /*arrival*/, const wire::CmReadyToUse& ready) {
    if (Id* id = addressed(ready.remote_id); id != nullptr && id->state == State::ReplySent) {
        notify_established(*id);
    }
}

Errno ConnectionManager::notify_established(Id& id) {
    if (id.state != State::ReplySent) {
        return id.state == State::Established ? Errno::Connected : Errno::Invalid;
    }
    sender_.stop(id.unanswered);
    id.state = State::Established;
    raise(id, {.type = CmEventType::Established});
    return Errno::Ok;
}

void ConnectionManager::refuse_peer(Id& id, std::uint16_t reason, ByteView private_data,
                                    Cause cause) {
    using enum wire::CmReject::Rejected;
    const auto rejected = id.state == State::RequestReceived ? Request
                          : id.state == State::ReplyReceived ? Reply
                                                             : Other;
    id.state = State::Closed;
    say(id,
        id.last_word.emplace(
            wire::CmReject{local_id(id), id.remote_id, rejected, reason, copy_of(private_data)}),
        cause);
}

Errno ConnectionManager::reject(Id& id, ByteView private_data, Cause call, std::uint16_t reason) {
    Errno error = expect(id, CmCall::Reject, {State::RequestReceived, State::ReplyReceived}, call);
    if (error == Errno::Ok && id.type == QpType::Ud) {
        return answer_for_service(id,
                                  {.status = wire::CmServiceReply::Status::Rejected,
                                   .private_data = copy_of(private_data)},
                                  call);
    }
    if (error == Errno::Ok) {
        error = check_parameters(id, {.private_data = copy_of(private_data)},
                                 wire::CmReject::most_private_data, call);
    }
    if (error == Errno::Ok) {
        refuse_peer(id, reason, private_data, call);
    }
    return error;
}

void ConnectionManager::on(const Arrival& arrival, const wire::CmReject& rejection) {
    // A peer that gives up before the REP has never learnt this end's id.
    Id* id =
        rejection.reason != reject_timeout
            ? addressed(rejection.remote_id)
            : find_id([&](const Id& other) {
                  return other.remote_id == rejection.local_id && other.has_peer_at(arrival.from);
              });
    if (id == nullptr || id->state < State::RequestSent || id->state > State::Established) {
        return;
    }
    if (rejection.reason != reject_no_listener) {
        site_.report({.id = "cm-rejected",
                      .details = {{"peer", id->peer}, {"reason", rejection.reason}},
                      .severity = Severity::Note},
                     arrival.cause);
    }
    sender_.stop(id->unanswered);
    id->state = State::Closed;
    raise(*id, {.type = CmEventType::Rejected,
                .reject_reason = rejection.reason,
                .parameters = {.private_data = rejection.private_data}});
}

Errno ConnectionManager::disconnect(Id& id, Cause call) {
    if (id.state == State::Established || id.state == State::ReplySent) {
        id.transaction = ++transactions_;
        id.last_word.reset();
        insist(id, State::DisconnectSent,
               wire::CmDisconnectRequest{
                   .local_id = local_id(id), .remote_id = id.remote_id, .remote_qp = id.remote_qp},
               call);
    } else if (id.state == State::DisconnectReceived) {
        id.state = State::Closed;
        say(id, wire::CmDisconnectReply{.local_id = local_id(id), .remote_id = id.remote_id}, call);
    } else if (id.state < State::RequestSent) {
        return expect(id, CmCall::Disconnect, {State::Established}, call);
    }
    return Errno::Ok;
}

void ConnectionManager::on(const Arrival& arrival, const wire::CmDisconnectRequest& request) {
    Id* id = addressed(request.remote_id);
    if (id == nullptr || id->state == State::Closed) {
        answer(arrival, wire::CmDisconnectReply{.local_id = request.remote_id,
                                                .remote_id = request.local_id});
        return;
    }
    if (id->state != State::Established && id->state != State::ReplySent &&
        id->state != State::DisconnectSent) {
        return;
    }
    // The DREP waits for the program's own rdma_disconnect, unless that has been called already.
    const bool has_called = id->state == State::DisconnectSent;
    sender_.stop(id->unanswered);
    id->state = State::DisconnectReceived;
    id->transaction = arrival.transaction;
    raise(*id, {.type = CmEventType::Disconnected});
    if (has_called) {
        disconnect(*id, arrival.cause);
    }
}

void ConnectionManager::on(const Arrival& /*arrival*/, const wire::CmDisconnectReply& reply) {
    if (Id* id = addressed(reply.remote_id); id != nullptr && id->state == State::DisconnectSent) {
        sender_.stop(id->unanswered);
        id->state = State::Closed;
        raise(*id, {.type = CmEventType::Disconnected});
    }
}

/// Tells the peer, once, that an id is going away.
void ConnectionManager::hang_up(Id& id) {
    if (id.type == QpType::Ud) {
        if (id.state == State::RequestReceived) {
            reject(id, {}, {});
        }
    } else if (id.state >= State::RequestSent && id.state <= State::ReplySent) {
        refuse_peer(id, id.state == State::RequestSent ? reject_timeout : reject_by_peer, {}, {});
    } else if (id.state >= State::Established) {
        disconnect(id, {});
    }
    sender_.stop(id.unanswered);
}

} // namespace rdmalab::sim
