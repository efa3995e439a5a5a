#include "sim/guest/verbs/device_file.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace rdmalab::guest {
namespace {

Descriptor make_empty_ring() {
    // Its header starts with the logarithm of an entry's size, which the provider checks.
    constexpr std::uint32_t log_entry_size = 6;
    Descriptor ring(checked(::memfd_create("uverbs", MFD_CLOEXEC)));
    checked(::write(ring.get(), &log_entry_size, sizeof log_entry_size));
    checked(::ftruncate(ring.get(), sim::AddressSpace::page_size));
    return ring;
}

constexpr std::uint32_t extended(std::uint32_t code) {
    return code | IB_USER_VERBS_CMD_FLAG_EXTENDED;
}

} // namespace

DeviceFile::DeviceFile(Process& process, sim::Adapter& adapter, dev_t number)
    : process_(process), adapter_(adapter), number_(number), ring_(make_empty_ring()),
      calls_(process.machine().id(), process.model(),
             std::make_unique<sim::OpenDevice>(process.model(), adapter), adapter.world().recorder,
             census_),
      device_(dynamic_cast<sim::OpenDevice&>(calls_.driver())) {}

DeviceFile::~DeviceFile() {
    if (const std::string alive = census_.describe(); !alive.empty()) {
        // Linux frees them all, so they do harm only to a process that goes on.
        adapter_.report({.id = "left-to-the-kernel",
                         .details = {{"program", process_.name()}, {"objects", alive}},
                         .severity = sim::Severity::Note});
    }
    for (auto object = objects_.rbegin(); object != objects_.rend(); ++object) {
        calls_.record(trace::Destroyed{object->first.first, object->first.second});
    }
    // Whoever waits for its events must hear that there will be none.
    process_.machine().notify();
}

Reply DeviceFile::write(Thread& thread, ByteView bytes) {
    VerbsCommand command(thread, bytes);
    // The context is made once, and first.
    if (has_context_ == (command.code() == IB_USER_VERBS_CMD_GET_CONTEXT)) {
        return Reply::error(EINVAL);
    }
    dispatch(command);
    return Reply::of(bytes.size());
}

void DeviceFile::dispatch(VerbsCommand& command) {
    // These requests are nothing but the handle.
    const auto destroy_named = [&](ObjectKind kind) {
        destroy(kind, command.take<std::uint32_t>());
    };
    switch (command.code()) {
    case IB_USER_VERBS_CMD_GET_CONTEXT: get_context(command); break;
    case IB_USER_VERBS_CMD_QUERY_DEVICE: command.respond(describe_device()); break;
    case extended(IB_USER_VERBS_EX_CMD_QUERY_DEVICE): query_device_extended(command); break;
    case IB_USER_VERBS_CMD_QUERY_PORT: query_port(command); break;
    case IB_USER_VERBS_CMD_ALLOC_PD: allocate_pd(command); break;
    case IB_USER_VERBS_CMD_DEALLOC_PD: destroy_named(ObjectKind::Pd); break;
    case IB_USER_VERBS_CMD_REG_MR: register_memory(command); break;
    case IB_USER_VERBS_CMD_REREG_MR: reregister_memory(command); break;
    case IB_USER_VERBS_CMD_DEREG_MR: destroy_named(ObjectKind::Mr); break;
    case IB_USER_VERBS_CMD_ALLOC_MW: allocate_window(command); break;
    case IB_USER_VERBS_CMD_DEALLOC_MW: destroy_named(ObjectKind::Mw); break;
    case IB_USER_VERBS_CMD_CREATE_AH: create_ah(command); break;
    case IB_USER_VERBS_CMD_DESTROY_AH: destroy_named(ObjectKind::Ah); break;
    case IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL: create_channel(command); break;
    case IB_USER_VERBS_CMD_CREATE_CQ: create_cq(command); break;
    case extended(IB_USER_VERBS_EX_CMD_CREATE_CQ): create_cq_extended(command); break;
    case IB_USER_VERBS_CMD_RESIZE_CQ: resize_cq(command); break;
    case IB_USER_VERBS_CMD_REQ_NOTIFY_CQ: arm_cq(command); break;
    case IB_USER_VERBS_CMD_DESTROY_CQ: destroy_cq(command); break;
    case IB_USER_VERBS_CMD_CREATE_QP: create_qp(command); break;
    case extended(IB_USER_VERBS_EX_CMD_CREATE_QP): create_qp_extended(command); break;
    case IB_USER_VERBS_CMD_QUERY_QP: query_qp(command); break;
    case IB_USER_VERBS_CMD_MODIFY_QP: modify_qp(command.take<ib_uverbs_modify_qp>()); break;
    case IB_USER_VERBS_CMD_DESTROY_QP: destroy_qp(command); break;
    case IB_USER_VERBS_CMD_ATTACH_MCAST: change_membership(command, true); break;
    case IB_USER_VERBS_CMD_DETACH_MCAST: change_membership(command, false); break;
    case IB_USER_VERBS_CMD_CREATE_SRQ: create_basic_srq(command); break;
    case IB_USER_VERBS_CMD_CREATE_XSRQ: create_typed_srq(command); break;
    case IB_USER_VERBS_CMD_MODIFY_SRQ: modify_srq(command); break;
    case IB_USER_VERBS_CMD_QUERY_SRQ: query_srq(command); break;
    case IB_USER_VERBS_CMD_DESTROY_SRQ: destroy_srq(command); break;
    default: refuse_unsupported(fmt::format("uverbs {:#x}", command.code()));
    }
}

void DeviceFile::get_context(VerbsCommand& command) {
    has_context_ = true;
    calls_.record(trace::DeviceOpened{.device = device_.kernel().query_device().name,
                                      .port = device_.default_port()});
    ib_uverbs_get_context_resp response{};
    response.async_fd = static_cast<std::uint32_t>(open_async_events(command.thread()));
    response.num_comp_vectors = completion_vectors;
    command.respond(response);
}

DeviceFile::Held DeviceFile::hold(ObjectKind kind, std::uint32_t handle) {
    const auto found = objects_.find({kind, handle});
    if (found == objects_.end()) {
        refuse(Errno::Invalid,
               {.id = "bad-handle", .details = {{"kind", kind}, {"handle", handle}}});
    }
    return found->second;
}

DeviceFile::Object& DeviceFile::adopt(const Thread& thread, ObjectKind kind, std::uint32_t number,
                                      std::uint64_t user_handle) {
    census_.count(kind, 1);
    Held& held = objects_[{kind, number}];
    held = std::make_shared<Object>(Object{.maker = &thread.process(), .user_handle = user_handle});
    return *held;
}

DeviceFile::Object DeviceFile::destroy(ObjectKind kind, std::uint32_t handle) {
    const Held held = hold(kind, handle);
    const bool is_in_a_call = held.use_count() > 2;
    conclude(is_in_a_call ? adapter_.refuse(Errno::Busy,
                                            {.id = "destroyed-in-use", .details = {{"kind", kind}}})
                          : device_.verbs().destroy(kind, handle),
             trace::Destroyed{kind, handle});
    census_.count(kind, -1);
    objects_.erase({kind, handle});
    return std::move(*held);
}

void DeviceFile::refuse(Errno error, sim::Problem problem) const {
    throw CallFailed{number_of(adapter_.refuse(error, std::move(problem)))};
}

void DeviceFile::report_unsupported(std::string_view what) const {
    // Only a warning, since programs try a thing to learn whether a device has it.
    adapter_.refuse(Errno::Unsupported, {.id = "verb-unsupported",
                                         .details = {{"what", what}},
                                         .severity = sim::Severity::Warning});
}

void DeviceFile::refuse_unsupported(std::string_view what) const {
    report_unsupported(what);
    throw CallFailed{EOPNOTSUPP};
}

void DeviceFile::expect(bool is_valid, std::string_view name, std::uint64_t value) const {
    if (!is_valid) {
        refuse(Errno::Invalid, {.id = "bad-value", .details = {{"name", name}, {"given", value}}});
    }
}

void DeviceFile::conclude(Errno error, trace::EventBody call) {
    calls_.record(std::move(call), error);
    succeed(error);
}

} // namespace rdmalab::guest
