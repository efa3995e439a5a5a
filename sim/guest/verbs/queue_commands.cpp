// The commands for CQs, QPs, SRQs, address handles and multicast groups.

#include "sim/guest/verbs/abi.hpp"
#include "sim/guest/verbs/device_file.hpp"

#include <rdma/ib_user_ioctl_verbs.h>

namespace rdmalab::guest {
namespace {

void note_static_rate(sim::Adapter& adapter, std::uint8_t rate) {
    if (rate != 0) {
        adapter.refuse(Errno::Unsupported, {.id = "guest-option-ignored",
                                            .details = {{"option", "static_rate"}},
                                            .severity = sim::Severity::Note});
    }
}

} // namespace

ib_uverbs_create_cq_resp DeviceFile::create_cq(Thread& thread,
                                               const ib_uverbs_ex_create_cq& request) {
    expect(request.comp_vector < completion_vectors, "comp_vector", request.comp_vector);
    trace::CqCreated call{.requested = request.cqe};
    Held channel;
    if (request.comp_channel >= 0) {
        call.channel = channel_behind(thread, request.comp_channel);
        channel = hold(ObjectKind::Channel, call.channel->value);
    }
    const auto made = device_.create_cq(request.cqe, call.channel);
    if (made) {
        call.cq = made->id;
        call.capacity = made->capacity;
    }
    conclude(error_of(made), call);
    adopt(thread, ObjectKind::Cq, call.cq.value, request.user_handle);
    ib_uverbs_create_cq_resp response{};
    response.cq_handle = call.cq.value;
    response.cqe = call.capacity;
    return response;
}

void DeviceFile::create_cq(VerbsCommand& command) {
    const auto old = command.take<ib_uverbs_create_cq>();
    command.respond(create_cq(command.thread(), {old.user_handle, old.cqe, old.comp_vector,
                                                 old.comp_channel, 0, 0, 0}),
                    Ring{});
}

void DeviceFile::create_cq_extended(VerbsCommand& command) {
    const auto request = command.take<ib_uverbs_ex_create_cq>();
    expect(request.comp_mask == 0, "comp_mask", request.comp_mask);
    if (request.flags != 0) {
        refuse_unsupported(fmt::format("ibv_create_cq_ex(flags={:#x})", request.flags));
    }
    ib_uverbs_ex_create_cq_resp response{};
    response.base = create_cq(command.thread(), request);
    response.response_length = command.response_length<decltype(response)>();
    command.respond(response, Ring{});
}

void DeviceFile::resize_cq(VerbsCommand& command) {
    const auto request = command.take<ib_uverbs_resize_cq>();
    const Held held = hold(ObjectKind::Cq, request.cq_handle);
    const auto capacity = device_.kernel().resize_cq({request.cq_handle}, request.cqe);
    succeed(error_of(capacity));
    ib_uverbs_resize_cq_resp response{};
    response.cqe = *capacity;
    command.respond(response, Ring{});
}

void DeviceFile::arm_cq(VerbsCommand& command) {
    const auto request = command.take<ib_uverbs_req_notify_cq>();
    const Held held = hold_own(command.thread(), ObjectKind::Cq, request.cq_handle);
    const trace::CqArmed call{{request.cq_handle}, request.solicited_only != 0};
    user().note_progress();
    conclude(device_.arm_cq(call.cq, call.solicited_only), call);
}

DeviceFile::Object DeviceFile::destroy_with_events(Thread& thread, ObjectKind kind,
                                                   std::uint32_t handle) {
    Object gone = destroy(kind, handle);
    if (gone.completion_events_read + gone.async_events_read != 0) {
        thread.note_destroyed({gone.user_handle});
    }
    return gone;
}

void DeviceFile::destroy_cq(VerbsCommand& command) {
    const Object gone = destroy_with_events(command.thread(), ObjectKind::Cq,
                                            command.take<ib_uverbs_destroy_cq>().cq_handle);
    command.respond(ib_uverbs_destroy_cq_resp{gone.completion_events_read, gone.async_events_read});
}

template <class Request>
ib_uverbs_create_qp_resp DeviceFile::create_qp(Thread& thread, const Request& request) {
    if (!has_shim_) {
        refuse(Errno::Unsupported, {.id = "verbs-without-shim"});
    }
    if (request.qp_type >= IB_UVERBS_QPT_RAW_PACKET) {
        refuse_unsupported(fmt::format("ibv_create_qp(qp_type={})", request.qp_type));
    }
    expect(request.qp_type >= IB_UVERBS_QPT_RC && request.qp_type <= IB_UVERBS_QPT_UD, "qp_type",
           request.qp_type);
    QpSetup setup{.pd = {request.pd_handle},
                  .type = QpType{request.qp_type},
                  .send_cq = {request.send_cq_handle},
                  .recv_cq = {request.recv_cq_handle},
                  .srq =
                      request.is_srq != 0 ? std::optional(SrqId{request.srq_handle}) : std::nullopt,
                  .capacity = {request.max_send_wr, request.max_recv_wr, request.max_send_sge,
                               request.max_recv_sge, request.max_inline_data},
                  .signal_all = request.sq_sig_all != 0};
    const std::array held{hold(ObjectKind::Pd, setup.pd.value),
                          hold(ObjectKind::Cq, setup.send_cq.value),
                          hold(ObjectKind::Cq, setup.recv_cq.value),
                          setup.srq ? hold(ObjectKind::Srq, setup.srq->value) : nullptr};
    const auto made = device_.create_qp(setup);
    const auto qp = made.value_or(driver::CreatedQp{.capacity = setup.capacity});
    setup.capacity = qp.capacity;
    conclude(error_of(made), trace::QpCreated{qp.number, setup});
    adopt(thread, ObjectKind::Qp, qp.number.value, request.user_handle);
    ib_uverbs_create_qp_resp response{};
    response.qp_handle = response.qpn = qp.number.value;
    response.max_send_wr = qp.capacity.max_send_wr;
    response.max_recv_wr = qp.capacity.max_recv_wr;
    response.max_send_sge = qp.capacity.max_send_sge;
    response.max_recv_sge = qp.capacity.max_recv_sge;
    response.max_inline_data = qp.capacity.max_inline_data;
    return response;
}

void DeviceFile::create_qp(VerbsCommand& command) {
    command.respond(create_qp(command.thread(), command.take<ib_uverbs_create_qp>()),
                    std::array<Ring, 2>{});
}

void DeviceFile::create_qp_extended(VerbsCommand& command) {
    const auto request = command.take<ib_uverbs_ex_create_qp>();
    if (request.comp_mask != 0 || request.create_flags != 0) {
        refuse_unsupported(
            fmt::format("ibv_create_qp_ex(create_flags={:#x})", request.create_flags));
    }
    ib_uverbs_ex_create_qp_resp response{};
    response.base = create_qp(command.thread(), request);
    response.response_length = command.response_length<decltype(response)>();
    command.respond(response, std::array<Ring, 2>{});
}

void DeviceFile::modify_qp(const ib_uverbs_modify_qp& request) {
    const Qpn qp{request.qp_handle};
    const Held held = hold(ObjectKind::Qp, qp.value);
    const QpAttributes change = attributes_of(request);
    expect(change.mask().bits == request.attr_mask, "attr_mask", request.attr_mask);
    expect(change.state <= QpState::Error, "qp_state", request.qp_state);
    expect(change.current_state <= QpState::Error, "cur_qp_state", request.cur_qp_state);
    expect(change.path_mtu != Mtu{} && change.path_mtu <= Mtu::Bytes4096, "path_mtu",
           request.path_mtu);
    expect(change.migration <= MigrationState::Armed, "path_mig_state", request.path_mig_state);
    note_static_rate(adapter_, change.path ? request.dest.static_rate : 0);
    const trace::Cause call = calls_.record(trace::QpModified{qp, change});
    const Errno error = device_.modify_qp(qp, change, call);
    calls_.recorder().refuse(call, error);
    succeed(error);
}

void DeviceFile::destroy_qp(VerbsCommand& command) {
    const Object gone = destroy_with_events(command.thread(), ObjectKind::Qp,
                                            command.take<ib_uverbs_destroy_qp>().qp_handle);
    command.respond(gone.async_events_read);
}

template <class Request>
void DeviceFile::create_srq(VerbsCommand& command) {
    const auto request = command.take<Request>();
    const PdId pd{request.pd_handle};
    const Held held = hold(ObjectKind::Pd, pd.value);
    const SrqAttributes wanted{request.max_wr, request.max_sge, request.srq_limit};
    const auto made = device_.create_srq(pd, wanted);
    const auto srq = made.value_or(driver::CreatedSrq{.attributes = wanted});
    conclude(error_of(made), trace::SrqCreated{pd, srq.id, srq.attributes});
    adopt(command.thread(), ObjectKind::Srq, srq.id.value, request.user_handle);
    ib_uverbs_create_srq_resp response{};
    response.srq_handle = srq.id.value;
    response.max_wr = srq.attributes.max_wr;
    response.max_sge = srq.attributes.max_sge;
    command.respond(response, Ring{});
}

void DeviceFile::create_basic_srq(VerbsCommand& command) {
    create_srq<ib_uverbs_create_srq>(command);
}

void DeviceFile::create_typed_srq(VerbsCommand& command) {
    const auto type = VerbsCommand(command).take<ib_uverbs_create_xsrq>().srq_type;
    if (type != IB_UVERBS_SRQT_BASIC) {
        refuse_unsupported(fmt::format("ibv_create_srq_ex(srq_type={})", type));
    }
    create_srq<ib_uverbs_create_xsrq>(command);
}

void DeviceFile::modify_srq(VerbsCommand& command) {
    constexpr std::uint32_t of_limit = 2;
    const auto request = command.take<ib_uverbs_modify_srq>();
    const SrqId srq{request.srq_handle};
    const Held held = hold(ObjectKind::Srq, srq.value);
    if ((request.attr_mask & ~of_limit) != 0) {
        // As mlx5 refuses it.
        report_unsupported("ibv_modify_srq(IBV_SRQ_MAX_WR)");
        succeed(Errno::Invalid);
    }
    if (request.attr_mask == of_limit) {
        conclude(device_.arm_srq(srq, request.srq_limit), trace::SrqArmed{srq, request.srq_limit});
    }
}

void DeviceFile::destroy_srq(VerbsCommand& command) {
    const Object gone = destroy_with_events(command.thread(), ObjectKind::Srq,
                                            command.take<ib_uverbs_destroy_srq>().srq_handle);
    command.respond(gone.async_events_read);
}

void DeviceFile::create_ah(VerbsCommand& command) {
    const auto request = command.take<ib_uverbs_create_ah>();
    const PdId pd{request.pd_handle};
    const Held held = hold(ObjectKind::Pd, pd.value);
    const AddressVector vector = path_of(request.attr);
    note_static_rate(adapter_, request.attr.static_rate);
    const auto made = device_.create_ah(pd, vector);
    conclude(error_of(made), trace::AhCreated{pd, made.value_or(AhId{}), vector});
    adopt(command.thread(), ObjectKind::Ah, made->value);
    // The provider has a number of its own for it. Without one, it would resolve the path itself.
    command.respond(made->value, made->value);
}

void DeviceFile::change_membership(VerbsCommand& command, bool attaches) {
    const auto request = command.take<ib_uverbs_attach_mcast>();
    const Held held = hold(ObjectKind::Qp, request.qp_handle);
    trace::MulticastAttached call{{request.qp_handle}, {}, {request.mlid}, attaches};
    std::ranges::copy(request.gid, call.group.bytes.begin());
    conclude(attaches ? device_.attach_multicast(call.qp, call.group, call.lid)
                      : device_.detach_multicast(call.qp, call.group, call.lid),
             call);
}

} // namespace rdmalab::guest
