// The commands that act on one id.

#include "sim/guest/cm/channel.hpp"
#include "sim/guest/verbs/abi.hpp"

namespace rdmalab::guest {

void CmFile::bind(const CmCommand& command) {
    const auto asked = unpacked<rdma_ucm_bind>(command.body);
    Context& context = find(asked.id);
    const int family = family_of(packed(asked.addr));
    if (context.is_probe && family == AF_IB) {
        return;
    }
    const SocketAddress address = command.address(asked.addr);
    if (family == AF_INET6 && context.is_ipv6_only &&
        context.id->state == sim::ConnectionManager::State::Idle) {
        succeed(address.ip.is_any() ? Errno::Ok : Errno::AddressUnavailable);
        context.id->local = address;
        context.family = family;
        return;
    }
    // libfabric tries each interface so, to learn which have RDMA.
    if (const sim::Interface* own = machine_.network().interfaces().find(address.ip);
        own != nullptr && own->host == machine_.id() && !own->offers_rdma()) {
        command.thread.fail(ENODEV, {.id = "cm-plain-address",
                                     .details = {{"address", address.ip},
                                                 {"owner", machine_.name()},
                                                 {"interface", own->name()}},
                                     .severity = sim::Severity::Note});
    }
    call(command.thread, context, {.call = CmCall::Bind, .address = address},
         [&](CmEndpoint& id, sim::Cause) { return manager_.bind(id, address); });
    context.family = family;
}

void CmFile::listen(const CmCommand& command) {
    const auto asked = unpacked<rdma_ucm_listen>(command.body);
    const Context& context = find(asked.id);
    // Nobody can reach it, so it takes no port from IPv4.
    if (context.is_ipv6_only && context.family == AF_INET6) {
        return;
    }
    call(command.thread, context, {.call = CmCall::Listen}, [&](CmEndpoint& id, sim::Cause) {
        if (asked.backlog > 0) {
            id.options.backlog = std::min(asked.backlog, id.options.backlog);
        }
        return manager_.listen(id);
    });
}

void CmFile::resolve_address(const CmCommand& command) {
    const auto asked = unpacked<rdma_ucm_resolve_addr>(command.body);
    Context& context = find(asked.id);
    const SocketAddress peer = command.address(asked.dst_addr);
    const bool has_source = asked.src_size > 0 && family_of(packed(asked.src_addr)) != AF_UNSPEC;
    const SocketAddress source = has_source ? command.address(asked.src_addr) : SocketAddress{};
    call(command.thread, context,
         {.call = CmCall::ResolveAddress,
          .address = peer,
          .source = source.ip.is_any() ? std::nullopt : std::optional(source.ip)},
         [&](CmEndpoint& id, sim::Cause) {
             const bool binds = id.state == sim::ConnectionManager::State::Idle;
             const Errno error = binds ? manager_.bind(id, source) : Errno::Ok;
             return error == Errno::Ok ? manager_.resolve_address(id, peer, {}) : error;
         });
    context.family = family_of(packed(asked.dst_addr));
}

void CmFile::query(const CmCommand& command) {
    const auto asked = unpacked<rdma_ucm_query>(command.body);
    const Context& context = find(asked.id);
    if (asked.option == RDMA_USER_CM_QUERY_PATH) {
        command.respond(asked.response, ucma_paths_of(*context.id), sizeof(std::uint64_t));
    } else if (asked.option == RDMA_USER_CM_QUERY_ADDR || asked.option == RDMA_USER_CM_QUERY_GID) {
        const int family = asked.option == RDMA_USER_CM_QUERY_GID ? AF_IB : context.family;
        command.respond(asked.response, packed(ucma_addresses_of(*context.id, family)),
                        offsetof(rdma_ucm_query_addr_resp, ibdev_index));
    } else {
        throw CallFailed{ENOSYS};
    }
}

void CmFile::init_qp_attributes(const CmCommand& command) {
    const auto asked = unpacked<rdma_ucm_init_qp_attr>(command.body);
    const bool is_known =
        asked.qp_state >= number_of(QpState::Init) && asked.qp_state <= number_of(QpState::Rts);
    succeed(is_known ? Errno::Ok : Errno::Invalid);
    const auto attributes =
        manager_.qp_attributes(*find(asked.id).id, static_cast<QpState>(asked.qp_state));
    succeed(attributes ? Errno::Ok : attributes.error());
    command.respond(asked.response, packed(qp_attr_of(*attributes)));
}

void CmFile::set_option(const CmCommand& command) {
    using State = sim::ConnectionManager::State;
    const auto asked = unpacked<rdma_ucm_set_option>(command.body);
    Context& context = find(asked.id);
    CmEndpoint& id = *context.id;
    if (asked.level != RDMA_OPTION_ID || asked.optname > RDMA_OPTION_ID_ACK_TIMEOUT) {
        refuse_cm_feature(command.thread, ENOSYS,
                          fmt::format("rdma_set_option({}, {})", asked.level, asked.optname));
    }
    const bool is_byte =
        asked.optname == RDMA_OPTION_ID_TOS || asked.optname == RDMA_OPTION_ID_ACK_TIMEOUT;
    succeed(asked.optlen == (is_byte ? 1 : sizeof(int)) ? Errno::Ok : Errno::Invalid);
    const auto value =
        unpacked<unsigned>(command.thread.memory().load_bytes({asked.optval}, asked.optlen), 1);
    if (asked.optname == RDMA_OPTION_ID_TOS) {
        id.options.type_of_service = static_cast<std::uint8_t>(value);
    } else if (asked.optname == RDMA_OPTION_ID_ACK_TIMEOUT && id.type == QpType::Rc) {
        constexpr unsigned longest = 31;
        id.options.ack_timeout = static_cast<std::uint8_t>(std::min(value, longest));
    } else if (asked.optname == RDMA_OPTION_ID_REUSEADDR &&
               (id.state == State::Idle || (value != 0 && id.state != State::Listening))) {
        id.options.reuses_address = value != 0;
    } else if (asked.optname == RDMA_OPTION_ID_AFONLY && id.state <= State::Bound) {
        context.is_ipv6_only = value != 0;
    } else {
        throw CallFailed{EINVAL};
    }
}

/// rdma_connect and rdma_accept.
void CmFile::agree(Thread& thread, Context& context, CmCall which,
                   const rdma_ucm_conn_param& given) {
    const ConnectionParameters parameters{
        copy_of(std::as_bytes(std::span(given.private_data, given.private_data_len))),
        given.responder_resources, given.initiator_depth, given.retry_count, given.rnr_retry_count};
    const Qpn qp{given.qp_num & multicast_qpn.value};
    call(thread, context, {.call = which, .parameters = parameters, .qp = qp},
         [&](CmEndpoint& id, sim::Cause cause) {
             id.options.has_srq = given.srq != 0;
             id.options.flow_control = given.flow_control != 0;
             return which == CmCall::Connect ? manager_.connect(id, qp, parameters, cause)
                                             : manager_.accept(id, qp, parameters, cause);
         });
}

void CmFile::accept(const CmCommand& command) {
    const auto asked = unpacked<rdma_ucm_accept>(command.body, offsetof(rdma_ucm_accept, ece));
    Context& context = find_bound(asked.id);
    // Without parameters, it is the connecting side that has got its QP ready.
    if (asked.conn_param.valid == 0) {
        succeed(manager_.establish(*context.id));
        return;
    }
    agree(command.thread, context, CmCall::Accept, asked.conn_param);
    context.uid = asked.uid;
    forward_events(*context.id);
}

void CmFile::reject(const CmCommand& command) {
    constexpr std::uint16_t unsupported_vendor_option = 35;
    const auto asked = unpacked<rdma_ucm_reject>(command.body);
    const std::uint16_t reason = asked.reason != 0 ? asked.reason : reject_by_peer;
    succeed(reason == reject_by_peer || reason == unsupported_vendor_option ? Errno::Ok
                                                                            : Errno::Invalid);
    const ByteView data = std::as_bytes(std::span(asked.private_data, asked.private_data_len));
    call(
        command.thread, find_bound(asked.id),
        {.call = CmCall::Reject, .parameters = ConnectionParameters{.private_data = copy_of(data)}},
        [&](CmEndpoint& id, sim::Cause cause) { return manager_.reject(id, data, cause, reason); });
}

void CmFile::disconnect(const CmCommand& command) {
    using enum sim::ConnectionManager::State;
    Context& context = find(unpacked<rdma_ucm_disconnect>(command.body).id);
    const auto before = context.id->state;
    call(command.thread, context, {.call = CmCall::Disconnect},
         [&](CmEndpoint& id, sim::Cause cause) { return manager_.disconnect(id, cause); });
    context.has_disconnected |= before >= ReplySent && before != Closed;
    watch_timewait(context);
}

/// Once both ends have disconnected, Linux lets old packets die out, and then says so.
void CmFile::watch_timewait(Context& context) {
    if (!context.has_disconnected || context.timewait_end ||
        context.id->state == sim::ConnectionManager::State::DisconnectSent) {
        return;
    }
    // Its cm_convert_to_ms takes 4.096 us * 2^8 for a millisecond.
    const Duration length = Duration(1ms) * (1 << std::max(context.id->ack_timeout - 8, 0));
    context.timewait_end = machine_.site().now() + length;
    timewaits_.emplace(*context.timewait_end, context.id->number.value);
    machine_.notify();
}

void CmFile::end_timewaits() {
    while (!timewaits_.empty() && timewaits_.begin()->first <= machine_.site().now()) {
        CmEndpoint& id = *ids_.at(timewaits_.extract(timewaits_.begin()).value().second).id;
        id.events.emplace_back().type = CmEventType::TimewaitExit;
        pending_.push_back(id.number);
    }
}

void CmFile::join(const CmCommand& command) {
    const auto asked = unpacked<rdma_ucm_join_mcast>(command.body);
    succeed(asked.join_flags < RDMA_MC_JOIN_FLAG_RESERVED ? Errno::Ok : Errno::Invalid);
    Context& context = find_bound(asked.id);
    const IpAddress group = command.address(asked.addr).ip;
    // The library names a membership by its number alone, so that has the id's in it.
    constexpr std::uint32_t most_groups = 1024;
    std::uint32_t number = asked.id * most_groups;
    while (context.groups.contains(number)) {
        ++number;
    }
    succeed(context.groups.size() < most_groups ? Errno::Ok : Errno::NoMemory);
    command.respond(asked.response, packed(rdma_ucm_create_id_resp{number}));
    call(command.thread, context,
         {.call = CmCall::JoinMulticast, .address = SocketAddress{.ip = group}},
         [&](CmEndpoint& id, sim::Cause) {
             return manager_.join_multicast(
                 id, group, asked.join_flags == RDMA_MC_JOIN_FLAG_SENDONLY_FULLMEMBER);
         });
    context.groups[number] = {group, asked.uid};
}

void CmFile::leave(const CmCommand& command) {
    const auto asked = unpacked<rdma_ucm_destroy_id>(command.body);
    for (auto& [number, context] : ids_) {
        if (const auto left = context.groups.extract(asked.id)) {
            const IpAddress group = left.mapped().group;
            call(command.thread, context,
                 {.call = CmCall::LeaveMulticast, .address = SocketAddress{.ip = group}},
                 [&](CmEndpoint& id, sim::Cause) { return manager_.leave_multicast(id, group); });
            std::erase_if(context.id->events,
                          [&](const auto& event) { return event.address == group; });
            forget_events(*context.id);
            pending_.insert(pending_.end(), context.id->events.size(), context.id->number);
            command.respond(asked.response,
                            packed(rdma_ucm_destroy_id_resp{left.mapped().events_reported}));
            return;
        }
    }
    throw CallFailed{ENOENT};
}

} // namespace rdmalab::guest
