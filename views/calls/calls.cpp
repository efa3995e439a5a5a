#include "views/calls/calls.hpp"

#include "core/verbs/timers.hpp"
#include "views/calls/cm_calls.hpp"
#include "views/calls/socket_calls.hpp"

namespace rdmalab::views {
namespace {

using namespace trace;
using fmt::format;

struct VerbName {
    using Verb = std::string_view;
    Verb operator()(const auto& /*body*/) const { return {}; }
    Verb operator()(const DeviceOpened& /*call*/) const { return "ibv_open_device"; }
    Verb operator()(const PdAllocated& /*call*/) const { return "ibv_alloc_pd"; }
    Verb operator()(const MrRegistered& /*call*/) const { return "ibv_reg_mr"; }
    Verb operator()(const MwAllocated& /*call*/) const { return "ibv_alloc_mw"; }
    Verb operator()(const ChannelCreated& /*call*/) const { return "ibv_create_comp_channel"; }
    Verb operator()(const CqCreated& /*call*/) const { return "ibv_create_cq"; }
    Verb operator()(const SrqCreated& /*call*/) const { return "ibv_create_srq"; }
    Verb operator()(const SrqArmed& /*call*/) const { return "ibv_modify_srq"; }
    Verb operator()(const AhCreated& /*call*/) const { return "ibv_create_ah"; }
    Verb operator()(const QpCreated& /*call*/) const { return "ibv_create_qp"; }
    Verb operator()(const QpModified& /*call*/) const { return "ibv_modify_qp"; }
    Verb operator()(const QpQueried& /*call*/) const { return "ibv_query_qp"; }
    Verb operator()(const SendPosted& /*call*/) const { return "ibv_post_send"; }
    Verb operator()(const CompletionPolled& /*call*/) const { return "ibv_poll_cq"; }
    Verb operator()(const PollEmpty& /*call*/) const { return "ibv_poll_cq"; }
    Verb operator()(const CqArmed& /*call*/) const { return "ibv_req_notify_cq"; }
    Verb operator()(const CqEventTaken& /*call*/) const { return "ibv_get_cq_event"; }
    Verb operator()(const AsyncEventTaken& /*call*/) const { return "ibv_get_async_event"; }
    Verb operator()(const CmEventTaken& /*call*/) const { return "rdma_get_cm_event"; }
    Verb operator()(const Destroyed& call) const { return destroying_verb(call.kind); }
    Verb operator()(const MulticastAttached& call) const {
        return call.attached ? "ibv_attach_mcast" : "ibv_detach_mcast";
    }
    Verb operator()(const ReceivePosted& call) const {
        return call.srq ? "ibv_post_srq_recv" : "ibv_post_recv";
    }
};

std::string number(std::uint64_t value) {
    return std::to_string(value);
}

void add_path(CFields& fields, const std::string& prefix, const AddressVector& path) {
    fields.push_back({prefix + "dlid", to_text(path.dlid)});
    if (path.service_level != 0) {
        fields.push_back({prefix + "sl", number(path.service_level)});
    }
    fields.push_back({prefix + "port_num", number(path.port)});
    if (const auto& route = path.global) {
        fields.push_back({prefix + "is_global", "1"});
        fields.push_back({prefix + "grh.dgid", "gid", to_text(route->dgid)});
        fields.push_back({prefix + "grh.sgid_index", number(route->sgid_index)});
        fields.push_back({prefix + "grh.hop_limit", number(route->hop_limit)});
        if (route->traffic_class != 0 || route->flow_label != 0) {
            fields.push_back({prefix + "grh.traffic_class", number(route->traffic_class)});
            fields.push_back({prefix + "grh.flow_label", number(route->flow_label)});
        }
    }
}

CFields fields_of(const QpAttributes& change) {
    CFields fields;
    const auto add = [&](const char* name, const auto& member, const std::string& prefix = {}) {
        if (member) {
            fields.push_back({name, prefix + Detail(name, *member).value});
        }
    };
    add("qp_state", change.state, "IBV_QPS_");
    add("cur_qp_state", change.current_state, "IBV_QPS_");
    add("pkey_index", change.pkey_index);
    add("port_num", change.port);
    if (change.access) {
        fields.push_back({"qp_access_flags", c_flags("IBV_ACCESS_", *change.access)});
    }
    add("qkey", change.qkey);
    if (change.path) {
        add_path(fields, "ah_attr.", *change.path);
    }
    add("path_mtu", change.path_mtu, "IBV_MTU_");
    add("dest_qp_num", change.dest_qpn);
    add("rq_psn", change.rq_psn);
    add("max_dest_rd_atomic", change.max_dest_rd_atomic);
    constexpr std::uint8_t timer_codes = 32;
    add("min_rnr_timer", change.min_rnr_timer);
    if (change.min_rnr_timer.value_or(timer_codes) < timer_codes) {
        fields.back().remark = to_text(rnr_delay(*change.min_rnr_timer));
    }
    add("sq_psn", change.sq_psn);
    add("timeout", change.timeout);
    if (change.timeout.value_or(timer_codes) < timer_codes && change.timeout != 0) {
        fields.back().remark = to_text(ack_timeout(*change.timeout));
    }
    add("retry_cnt", change.retry_count);
    add("rnr_retry", change.rnr_retry);
    add("max_rd_atomic", change.max_rd_atomic);
    add("en_sqd_async_notify", change.notify_when_drained);
    if (change.alternate_path) {
        add_path(fields, "alt_ah_attr.", *change.alternate_path);
    }
    add("path_mig_state", change.migration, "IBV_MIG_");
    return fields;
}

std::string members_of(const Completion& completion) {
    std::string text =
        format("wc.wr_id = {}, wc.status = IBV_WC_{}", completion.id, to_text(completion.status));
    if (completion.status != Status::Success) {
        return text + format(" ({})", number_of(completion.status));
    }
    text += ", wc.opcode = IBV_WC_" + to_text(completion.kind);
    // Drivers fill in more than is defined for a SEND or a WRITE.
    if (completion.kind == CompletionKind::Send || completion.kind == CompletionKind::Write) {
        return text;
    }
    text += format(", wc.byte_len = {}", completion.length);
    if (completion.immediate) {
        text += format(", ntohl(wc.imm_data) = {:#x}", *completion.immediate);
    }
    if (completion.invalidated) {
        text += ", wc.invalidated_rkey = " + to_text(*completion.invalidated);
    }
    if (completion.source_qp != Qpn{}) {
        text += ", wc.src_qp = " + to_text(completion.source_qp);
    }
    return text;
}

/// Writes one call.
class CallWriter {
public:
    CallWriter(const TraceIndex& index, EventId id, CodeLayout layout)
        : index_(index), id_(id), event_(index.trace()[id]), code_(layout) {}

    std::vector<std::string> write() {
        std::visit([this](const auto& call) { write(call); }, event_.body);
        return code_.finish();
    }

private:
    void write(const auto& /*body*/) {}

    void write(const DeviceOpened& call) {
        const LocalPort& port = call.port;
        create("ibv_context", "context", "device",
               port.link_layer == LinkLayer::InfiniBand
                   ? format("{}, port {}, LID {}", call.device, port.number, to_text(port.lid))
                   : format("{}, port {}, GID {}", call.device, port.number, to_text(port.gid)));
    }

    void write(const PdAllocated& call) { create("ibv_pd", name(call.pd), "context"); }

    void write(const ChannelCreated& call) {
        create("ibv_comp_channel", name(call.channel), "context");
    }

    void write(const MrRegistered& call) {
        const Region& region = call.region;
        create("ibv_mr", name(region.lkey),
               format("{}, memory, {}, {}", name(call.pd), region.length,
                      c_flags("IBV_ACCESS_", call.access)),
               format("addr = {}, lkey = {}, rkey = {}", to_text(region.address),
                      to_text(region.lkey), to_text(region.rkey)));
    }

    void write(const MwAllocated& call) {
        create("ibv_mw", name(call.window), name(call.pd) + ", IBV_MW_TYPE_2",
               "rkey = " + to_text(call.rkey));
    }

    void write(const CqCreated& call) {
        create("ibv_cq", name(call.cq),
               format("context, {}, NULL, {}, 0", call.requested,
                      call.channel ? name(*call.channel) : "NULL"),
               "cqe = " + number(call.capacity));
    }

    void write(const SrqCreated& call) {
        code_.initialise("struct ibv_srq_init_attr init",
                         {{"attr.max_wr", number(call.attributes.max_wr)},
                          {"attr.max_sge", number(call.attributes.max_sge)}});
        create("ibv_srq", name(call.srq), name(call.pd) + ", &init");
    }

    void write(const SrqArmed& call) {
        code_.initialise("struct ibv_srq_attr attr", {{"srq_limit", number(call.limit)}});
        invoke(name(call.srq) + ", &attr, IBV_SRQ_LIMIT");
    }

    void write(const AhCreated& call) {
        CFields fields;
        add_path(fields, "", call.path);
        code_.initialise("struct ibv_ah_attr attr", fields);
        create("ibv_ah", name(call.handle), name(call.pd) + ", &attr");
    }

    void write(const QpCreated& call) {
        const QpSetup& setup = call.setup;
        CFields fields{{"qp_type", "IBV_QPT_" + to_text(setup.type)},
                       {"send_cq", name(setup.send_cq)},
                       {"recv_cq", name(setup.recv_cq)}};
        if (setup.srq) {
            fields.push_back({"srq", name(*setup.srq)});
        }
        setup.capacity.visit_fields([&](std::string_view member, std::uint32_t value) {
            if (value != 0) {
                fields.push_back({format("cap.{}", member), number(value)});
            }
        });
        if (setup.signal_all) {
            fields.push_back({"sq_sig_all", "1"});
        }
        code_.initialise("struct ibv_qp_init_attr init", fields);
        create("ibv_qp", name(call.qp), name(setup.pd) + ", &init", "qp_num = " + to_text(call.qp));
    }

    void write(const QpModified& call) {
        code_.initialise("struct ibv_qp_attr attr", fields_of(call.attributes));
        invoke(format("{}, &attr, {}", name(call.qp), c_flags("IBV_QP_", call.attributes.mask())));
    }

    void write(const QpQueried& call) {
        invoke(name(call.qp) + ", &attr, IBV_QP_STATE, &init",
               "0, attr.qp_state = IBV_QPS_" + to_text(call.state));
    }

    void write(const MulticastAttached& call) {
        invoke(format("{}, &gid, {:#x}", name(call.qp), call.lid.value),
               "0, gid = " + to_text(call.group));
    }

    void write(const SendPosted& call) {
        const SendRequest& request = call.request;
        const bool is_inline = !request.inline_data.empty();
        CFields fields{{"wr_id", number(request.id)},
                       {"opcode", "IBV_WR_" + to_text(request.operation)}};
        std::string flags = c_flags("IBV_SEND_", request.flags);
        if (is_inline) {
            code_.initialise("struct ibv_sge sge", {{"addr", "(uintptr_t)memory"},
                                                    {"length", number(message_length(request))}});
            fields.insert(fields.end(), {{"sg_list", "&sge"}, {"num_sge", "1"}});
            flags = request.flags.empty() ? "IBV_SEND_INLINE" : flags + " | IBV_SEND_INLINE";
        } else {
            add_entries(fields, request.local);
        }
        fields.push_back({"send_flags", flags});
        add_operands(fields, request);
        code_.initialise("struct ibv_send_wr wr", fields);
        invoke(name(call.qp) + ", &wr, &bad_send");
    }

    void write(const ReceivePosted& call) {
        CFields fields{{"wr_id", number(call.request.id)}};
        add_entries(fields, call.request.local);
        code_.initialise("struct ibv_recv_wr wr", fields);
        invoke((call.srq ? name(*call.srq) : name(call.qp)) + ", &wr, &bad_recv");
    }

    void write(const CompletionPolled& call) {
        invoke(name(call.cq) + ", 1, &wc", "1, " + members_of(call.completion));
    }

    void write(const PollEmpty& call) { invoke(name(call.cq) + ", 1, &wc"); }

    void write(const CqArmed& call) {
        invoke(format("{}, {:d}", name(call.cq), call.solicited_only));
    }

    void write(const CqEventTaken& call) {
        invoke(name(call.channel) + ", &ready, &user_data", "0, ready = " + name(call.cq));
        code_.statement("ibv_ack_cq_events(ready, 1)");
    }

    void write(const AsyncEventTaken& call) {
        invoke("context, &event", "0, event.event_type = IBV_EVENT_" + to_text(call.event.type));
        code_.statement("ibv_ack_async_event(&event)");
    }

    void write(const CmCalled& call) { write_cm_call(code_, call, event_.error); }
    void write(const SocketCalled& call) { write_socket_call(code_, call, event_.error); }
    void write(const CmEventTaken& call) { write_cm_event(code_, call.event); }

    void write(const Destroyed& call) {
        invoke(call.kind == ObjectKind::Device ? "context" : name(call.kind, call.number));
    }

    /// Declares the scatter/gather entries, and points the request at them.
    void add_entries(CFields& request, const std::vector<Sge>& entries) {
        if (entries.empty()) {
            request.push_back({"num_sge", "0"});
            return;
        }
        const bool single = entries.size() == 1;
        if (!single) {
            code_.statement(format("struct ibv_sge sge[{}]", entries.size()));
        }
        for (std::size_t i = 0; i < entries.size(); ++i) {
            code_.initialise(single ? "struct ibv_sge sge" : format("sge[{}]", i),
                             {{"addr", to_text(entries[i].address), where(entries[i].address)},
                              {"length", number(entries[i].length)},
                              {"lkey", to_text(entries[i].lkey)}},
                             single ? "" : "(struct ibv_sge)");
        }
        request.push_back({"sg_list", single ? "&sge" : "sge"});
        request.push_back({"num_sge", number(entries.size())});
    }

    void add_operands(CFields& fields, const SendRequest& request) const {
        using enum Operation;
        const Operation operation = request.operation;
        if (operation == WriteWithImm || operation == SendWithImm) {
            fields.push_back({"imm_data", format("htonl({:#x})", request.immediate)});
        }
        if (operation == Write || operation == WriteWithImm || operation == Read) {
            fields.push_back({"wr.rdma.remote_addr", to_text(request.remote.address)});
            fields.push_back({"wr.rdma.rkey", to_text(request.remote.rkey)});
        }
        if (operation == CompareSwap || operation == FetchAdd) {
            fields.push_back({"wr.atomic.remote_addr", to_text(request.remote.address)});
            fields.push_back({"wr.atomic.rkey", to_text(request.remote.rkey)});
            fields.push_back({"wr.atomic.compare_add", number(request.compare_or_add)});
        }
        if (operation == CompareSwap) {
            fields.push_back({"wr.atomic.swap", number(request.swap)});
        }
        if (operation == LocalInvalidate || operation == SendWithInvalidate) {
            fields.push_back({"invalidate_rkey", to_text(request.invalidate)});
        }
        if (const auto& to = request.destination) {
            fields.push_back({"wr.ud.ah", name(to->handle)});
            fields.push_back({"wr.ud.remote_qpn", to_text(to->qpn)});
            fields.push_back({"wr.ud.remote_qkey", to_text(to->qkey)});
        }
        if (const auto& binding = request.binding) {
            fields.insert(
                fields.end(),
                {{"bind_mw.mw", name(binding->window)},
                 {"bind_mw.rkey", to_text(binding->rkey)},
                 {"bind_mw.bind_info.mr", name(binding->range.lkey)},
                 {"bind_mw.bind_info.addr", to_text(binding->range.address)},
                 {"bind_mw.bind_info.length", number(binding->range.length)},
                 {"bind_mw.bind_info.mw_access_flags", c_flags("IBV_ACCESS_", binding->access)}});
        }
    }

    /// A call that returns an object, or NULL with errno set.
    void create(std::string_view type, const std::string& variable, const std::string& arguments,
                const std::string& outcome = {}) {
        code_.statement(
            format("struct {} *{} = {}({})", type, variable, verb_of(event_), arguments));
        if (event_.error != Errno::Ok) {
            code_.result("NULL, errno = " + to_text(event_.error));
        } else if (!outcome.empty()) {
            code_.result(outcome);
        }
    }

    /// A call that returns its errno.
    void invoke(const std::string& arguments, const std::string& outcome = "0") {
        code_.statement(format("{}({})", verb_of(event_), arguments));
        code_.result(event_.error == Errno::Ok ? outcome : to_text(event_.error));
    }

    std::string where(Address address) const {
        const auto place = index_.region(id_, address);
        if (!place || place->label.empty()) {
            return {};
        }
        return c_name(place->label) + (place->offset == 0 ? "" : format(" + {}", place->offset));
    }

    std::string name(ObjectKind kind, std::uint32_t object_number) const {
        const ObjectStory* object = index_.object(id_, kind, object_number);
        return object == nullptr || object->label.empty() ? lower_case(to_text(kind))
                                                          : c_name(object->label);
    }
    std::string name(PdId id) const { return name(ObjectKind::Pd, id.value); }
    std::string name(MemoryKey lkey) const { return name(ObjectKind::Mr, lkey.value); }
    std::string name(MwId id) const { return name(ObjectKind::Mw, id.value); }
    std::string name(ChannelId id) const { return name(ObjectKind::Channel, id.value); }
    std::string name(CqId id) const { return name(ObjectKind::Cq, id.value); }
    std::string name(SrqId id) const { return name(ObjectKind::Srq, id.value); }
    std::string name(Qpn id) const { return name(ObjectKind::Qp, id.value); }
    std::string name(AhId id) const { return name(ObjectKind::Ah, id.value); }

    const TraceIndex& index_;
    EventId id_;
    const Event& event_;
    CCode code_;
};

} // namespace

std::vector<std::string> call_code(const TraceIndex& index, EventId event, CodeLayout layout) {
    return CallWriter(index, event, layout).write();
}

std::string verb_of(const Event& event) {
    if (const auto* call = event.as<CmCalled>()) {
        return "rdma_" + to_text(call->call);
    }
    if (const auto* call = event.as<SocketCalled>()) {
        return to_text(call->call);
    }
    return std::string(std::visit(VerbName{}, event.body));
}

} // namespace rdmalab::views
