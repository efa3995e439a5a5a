#include "views/calls/cm_calls.hpp"

#include "views/calls/socket_calls.hpp"

namespace rdmalab::views {
namespace {

void declare_parameters(CCode& code, const ConnectionParameters& given) {
    CFields fields{{"responder_resources", std::to_string(given.responder_resources)},
                   {"initiator_depth", std::to_string(given.initiator_depth)},
                   {"retry_count", std::to_string(given.retry_count)},
                   {"rnr_retry_count", std::to_string(given.rnr_retry_count)}};
    if (!given.private_data.empty()) {
        fields.push_back({"private_data", "memory"});
        fields.push_back({"private_data_len", std::to_string(given.private_data.size())});
    }
    code.initialise("struct rdma_conn_param param", fields);
}

/// Declares what the call's arguments point to, and returns them.
std::string prepare_arguments(CCode& code, const trace::CmCalled& call) {
    if (call.source) {
        declare_address(code, "source", {.ip = *call.source});
    }
    if (call.address) {
        declare_address(code, "address", *call.address);
    }
    const ConnectionParameters parameters = call.parameters.value_or(ConnectionParameters{});
    switch (call.call) {
    case CmCall::CreateId:
        return fmt::format("events, &id, NULL, RDMA_PS_{}",
                           call.type == QpType::Ud ? "UDP" : "TCP");
    case CmCall::Bind:
    case CmCall::LeaveMulticast: return "id, (struct sockaddr *)&address";
    case CmCall::JoinMulticast: return "id, (struct sockaddr *)&address, NULL";
    case CmCall::Listen: return "id, backlog";
    case CmCall::ResolveAddress:
        return fmt::format("id, {}, (struct sockaddr *)&address, timeout_ms",
                           call.source ? "(struct sockaddr *)&source" : "NULL");
    case CmCall::ResolveRoute: return "id, timeout_ms";
    case CmCall::CreateQp: return "id, pd, &init";
    case CmCall::Connect:
    case CmCall::Accept: declare_parameters(code, parameters); return "id, &param";
    case CmCall::Reject: return fmt::format("id, memory, {}", parameters.private_data.size());
    case CmCall::DestroyId:
    case CmCall::Disconnect: break;
    }
    return "id";
}

} // namespace

void write_cm_call(CCode& code, const trace::CmCalled& call, Errno error) {
    code.statement(fmt::format("rdma_{}({})", to_text(call.call), prepare_arguments(code, call)));
    code.result(error == Errno::Ok ? "0" : "-1, errno = " + to_text(error));
}

void write_cm_event(CCode& code, const CmEvent& event) {
    std::string outcome = "0, event = RDMA_CM_EVENT_" + to_text(event.type);
    if (event.reject_reason != 0) {
        outcome += fmt::format(", status = {}", event.reject_reason);
    } else if (event.error != Errno::Ok) {
        outcome += ", status = -" + to_text(event.error);
    }
    code.statement("rdma_get_cm_event(events, &cm_event)");
    code.result(outcome);
    code.statement("rdma_ack_cm_event(cm_event)");
}

} // namespace rdmalab::views
