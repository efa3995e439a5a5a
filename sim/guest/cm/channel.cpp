// A channel's ids and events, and which command is which.

#include "sim/guest/cm/channel.hpp"

#include "sim/guest/cm/ucma.hpp"

#include <sys/sysmacros.h>

namespace rdmalab::guest {
namespace {

const dev_t rdma_cm_device = makedev(10, 58);

} // namespace

void refuse_cm_feature(Thread& thread, int error, std::string_view feature) {
    thread.fail(error, {.id = "guest-cm-unsupported", .details = {{"feature", feature}}});
}

void CmCommand::respond(std::uint64_t at, ByteView response, std::size_t least) const {
    if (room < std::min(least, response.size())) {
        throw CallFailed{ENOSPC};
    }
    thread.memory().store_bytes({at}, response.first(std::min(room, response.size())));
}

SocketAddress CmCommand::address(const __kernel_sockaddr_storage& storage) const {
    const Bytes bytes = packed(storage);
    if (family_of(bytes) == AF_IB) {
        refuse_cm_feature(thread, EAFNOSUPPORT, "AF_IB");
    }
    const auto parsed = parse_sockaddr(bytes);
    if (!parsed) {
        thread.fail(EADDRNOTAVAIL, {.id = "guest-no-ipv6"});
    }
    return *parsed;
}

dev_t CmFile::device() const {
    return rdma_cm_device;
}

unsigned CmFile::readiness() const {
    const Time due = timewaits_.empty() ? forever : timewaits_.begin()->first;
    if (!pending_.empty() || due <= machine_.site().now()) {
        return POLLIN;
    }
    Time& again = machine_.descriptors().look.again;
    again = std::min(again, due);
    return 0;
}

CmFile::Context& CmFile::find(std::uint32_t number) {
    const auto found = ids_.find(number);
    if (found == ids_.end()) {
        throw CallFailed{ENOENT};
    }
    return found->second;
}

CmFile::Context& CmFile::find_bound(std::uint32_t number) {
    Context& context = find(number);
    if (context.id->interface == nullptr) {
        succeed(machine_.site().refuse(Errno::Invalid, {.id = "cm-no-device"}));
    }
    return context;
}

void CmFile::forward_events(CmEndpoint& id) {
    id.on_event = [this, number = id.number] {
        pending_.push_back(number);
        ++arrivals_;
        watch_timewait(ids_.at(number.value));
        machine_.notify();
    };
}

void CmFile::call(Thread& thread, const Context& context, trace::CmCalled event,
                  const std::function<Errno(CmEndpoint&, sim::Cause)>& act) {
    if (context.is_probe) {
        refuse_cm_feature(thread, EOPNOTSUPP, "RDMA_PS_IB");
    }
    event.id = context.id->number;
    const sim::Cause recorded = machine_.site().emit({}, std::move(event));
    const Errno error = act(*context.id, recorded);
    machine_.site().world().recorder.refuse(recorded, error);
    succeed(error);
}

void CmFile::create(const CmCommand& command) {
    const auto asked = unpacked<rdma_ucm_create_id>(command.body);
    if (asked.ps == RDMA_PS_IPOIB) {
        refuse_cm_feature(command.thread, EINVAL, "RDMA_PS_IPOIB");
    }
    const bool is_probe = asked.ps == RDMA_PS_IB;
    succeed(is_probe || asked.ps == RDMA_PS_TCP || asked.ps == RDMA_PS_UDP ? Errno::Ok
                                                                           : Errno::Invalid);
    command.respond(asked.response, packed(rdma_ucm_create_id_resp{}));
    CmEndpoint& id = manager_.create(asked.ps == RDMA_PS_UDP ? QpType::Ud : QpType::Rc,
                                     command.thread.process().model().owner());
    ids_[id.number.value] = {.id = &id, .uid = asked.uid, .is_probe = is_probe};
    forward_events(id);
    if (!is_probe) {
        machine_.site().emit(
            {}, trace::CmCalled{.id = id.number, .call = CmCall::CreateId, .type = id.type});
    }
    command.respond(asked.response, packed(rdma_ucm_create_id_resp{id.number.value}));
}

/// Returns how many of its events have been read, which the library waits to see acknowledged.
std::uint32_t CmFile::destroy(Context& context) {
    CmEndpoint& id = *context.id;
    const std::uint32_t reported = context.events_reported;
    if (!context.is_probe) {
        machine_.site().emit({}, trace::CmCalled{.id = id.number, .call = CmCall::DestroyId});
    }
    id.on_event = {};
    timewaits_.erase({context.timewait_end.value_or(forever), id.number.value});
    forget_events(id);
    ids_.erase(id.number.value);
    manager_.destroy(id);
    return reported;
}

void CmFile::get_event(const CmCommand& command) {
    const auto asked = unpacked<rdma_ucm_get_event>(command.body);
    constexpr std::size_t least = offsetof(rdma_ucm_event_resp, reserved);
    command.respond(asked.response, packed(rdma_ucm_event_resp{}), least);
    if (is_nonblocking) {
        command.thread.process().model().await([&] { return readiness() != 0; }, {},
                                               [&] { return explain_wait(); });
    }
    await(command.thread, POLLIN);
    end_timewaits();
    Context& context = ids_.at(pending_.front().value);
    pending_.pop_front();
    CmEndpoint& id = *context.id;
    const sim::ConnectionManager::Event event = std::move(id.events.front());
    id.events.pop_front();
    const CmEvent& as_traced = event;
    machine_.site().emit({}, trace::CmEventTaken{id.number, as_traced});

    CmEndpoint& subject = event.request ? manager_[*event.request] : id;
    rdma_ucm_event_resp response = ucma_event_of(subject, event);
    response.uid = context.uid;
    response.id = subject.number.value;
    ++context.events_reported;
    if (event.request) {
        ids_[subject.number.value] = {.id = &subject, .family = AF_INET};
    }
    const auto membership = std::ranges::find(context.groups, event.address,
                                              [](const auto& entry) { return entry.second.group; });
    if (membership != context.groups.end()) {
        response.id = membership->first;
        response.uid = membership->second.uid;
        ++membership->second.events_reported;
    } else if (!event.address.is_any()) {
        // The answer to a join that the program has taken back.
        --context.events_reported;
        get_event(command);
        return;
    }
    command.respond(asked.response, packed(response), least);
}

void CmFile::migrate(const CmCommand& command) {
    const auto asked = unpacked<rdma_ucm_migrate_id>(command.body);
    const auto from =
        machine_.descriptors().find_as<CmFile>(command.thread, static_cast<int>(asked.fd));
    succeed(from && &from->machine_ == &machine_ ? Errno::Ok : Errno::Invalid);
    const Context& context = from->find(asked.id);
    CmEndpoint& id = *context.id;
    command.respond(asked.response, packed(rdma_ucm_migrate_resp{context.events_reported}));
    const std::size_t unread = from->forget_events(id);
    timewaits_.insert(from->timewaits_.extract({context.timewait_end.value_or(forever), asked.id}));
    ids_.insert(from->ids_.extract(asked.id));
    if (id.on_event) {
        forward_events(id);
    }
    for (std::size_t i = 0; i < unread; ++i) {
        id.on_event();
    }
}

Reply CmFile::write(Thread& thread, ByteView bytes) {
    const auto header = unpacked<rdma_ucm_cmd_hdr>(bytes);
    succeed(sizeof header + header.in <= bytes.size() ? Errno::Ok : Errno::Invalid);
    const CmCommand command{thread, bytes.subspan(sizeof header, header.in), header.out};
    // Charged first, since another thread may destroy an id meanwhile.
    if (header.cmd != RDMA_USER_CM_CMD_GET_EVENT && header.cmd != RDMA_USER_CM_CMD_QUERY) {
        thread.spend(trace::CpuWork::Control, sim::ConnectionManager::call_time);
    }
    switch (header.cmd) {
    case RDMA_USER_CM_CMD_CREATE_ID: create(command); break;
    case RDMA_USER_CM_CMD_DESTROY_ID: {
        const auto asked = unpacked<rdma_ucm_destroy_id>(command.body);
        Context& context = find(asked.id);
        if (context.events_reported != 0) {
            thread.note_destroyed({context.uid});
        }
        command.respond(asked.response, packed(rdma_ucm_destroy_id_resp{destroy(context)}));
        break;
    }
    case RDMA_USER_CM_CMD_BIND: bind(command); break;
    case RDMA_USER_CM_CMD_LISTEN: listen(command); break;
    case RDMA_USER_CM_CMD_RESOLVE_ADDR: resolve_address(command); break;
    case RDMA_USER_CM_CMD_RESOLVE_ROUTE:
        call(thread, find(unpacked<rdma_ucm_resolve_route>(command.body).id),
             {.call = CmCall::ResolveRoute},
             [&](CmEndpoint& id, sim::Cause) { return manager_.resolve_route(id); });
        break;
    case RDMA_USER_CM_CMD_QUERY: query(command); break;
    case RDMA_USER_CM_CMD_INIT_QP_ATTR: init_qp_attributes(command); break;
    case RDMA_USER_CM_CMD_SET_OPTION: set_option(command); break;
    case RDMA_USER_CM_CMD_CONNECT: {
        const auto asked =
            unpacked<rdma_ucm_connect>(command.body, offsetof(rdma_ucm_connect, ece));
        succeed(asked.conn_param.valid != 0 ? Errno::Ok : Errno::Invalid);
        agree(thread, find(asked.id), CmCall::Connect, asked.conn_param);
        break;
    }
    case RDMA_USER_CM_CMD_ACCEPT: accept(command); break;
    case RDMA_USER_CM_CMD_REJECT: reject(command); break;
    case RDMA_USER_CM_CMD_DISCONNECT: disconnect(command); break;
    case RDMA_USER_CM_CMD_NOTIFY: {
        const auto asked = unpacked<rdma_ucm_notify>(command.body);
        succeed(asked.event == number_of(AsyncEventType::CommunicationEstablished)
                    ? manager_.notify_established(*find(asked.id).id)
                    : Errno::Invalid);
        break;
    }
    case RDMA_USER_CM_CMD_JOIN_MCAST: join(command); break;
    case RDMA_USER_CM_CMD_LEAVE_MCAST: leave(command); break;
    case RDMA_USER_CM_CMD_GET_EVENT: get_event(command); break;
    case RDMA_USER_CM_CMD_MIGRATE_ID: migrate(command); break;
    default: refuse_cm_feature(thread, ENOSYS, fmt::format("ucma {}", header.cmd));
    }
    return Reply::of(bytes.size());
}

void add_rdma_cm(Machine& machine) {
    machine.tree().add_text("/sys/class/misc/rdma_cm/abi_version",
                            fmt::format("{}\n", RDMA_USER_CM_ABI_VERSION));
    machine.tree().add_text("/sys/class/misc/rdma_cm/dev",
                            fmt::format("{}:{}\n", major(rdma_cm_device), minor(rdma_cm_device)));
    machine.tree().add_device("/dev/infiniband/rdma_cm", rdma_cm_device, [&machine](Thread&, int) {
        return std::make_shared<CmFile>(machine);
    });
}

} // namespace rdmalab::guest
