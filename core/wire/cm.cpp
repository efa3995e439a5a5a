// The layouts agree with Linux's include/rdma/ibta_vol1_c12.h.

#include "core/wire/cm.hpp"

#include "core/wire/layouts.hpp"

#include <fmt/core.h>

namespace rdmalab::wire {
namespace {

/// In the order of CmMessage.
constexpr std::array attributes{CmAttribute::Req,     CmAttribute::Rep,    CmAttribute::Rtu,
                                CmAttribute::Rej,     CmAttribute::Dreq,   CmAttribute::Drep,
                                CmAttribute::SidrReq, CmAttribute::SidrRep};

bool is_ip_service(std::uint64_t service) {
    return service >> 24U == service_of_port(0).value >> 24U;
}

std::string service_meaning(std::uint64_t service) {
    return is_ip_service(service) ? fmt::format("port {}", service & 0xffffU) : "";
}

std::string reason_meaning(std::uint64_t reason) {
    switch (reason) {
    case 1: return "no QP available";
    case 3: return "no resources available";
    case 4: return "timeout";
    case 6: return "invalid communication ID";
    case 8: return "invalid service ID";
    case 10: return "stale connection";
    case 26: return "invalid path MTU";
    case 28: return "consumer reject";
    default: return "";
    }
}

template <class Message>
void describe_ids(Cursor& at, Message& message) {
    at.field("cm.local-id", "Local Communication ID", 32, message.local_id);
    at.field("cm.remote-id", "Remote Communication ID", 32, message.remote_id);
}

template <class Message>
void describe_private_data(Cursor& at, Message& message) {
    at.block("cm.private-data", "Private Data", Message::most_private_data, message.private_data);
}

/// Returns whether the addresses are IPv4.
bool describe(Cursor& at, IpPrivateData& data) {
    unsigned version = 4;
    const auto describe_address = [&](std::string_view name, IpAddress& address) {
        if (version == 4) {
            at.reserved(96);
            describe(at, "ip-cm.address", name, address);
        } else {
            Gid ipv6;
            at.field("ip-cm.address", name, ipv6);
        }
    };
    at.header("ip-cm", "IP CM");
    at.constant("ip-cm.version", "Version", 8, 0);
    at.field("ip.version", "IP Version", 4, version);
    at.reserved(4);
    at.field("ip-cm.port", "Source Port", 16, data.source_port);
    describe_address("Source IP", data.source);
    describe_address("Destination IP", data.destination);
    describe_private_data(at, data);
    return version == 4;
}

void describe(Cursor& at, CmPath& path) {
    at.field("cm.lid", "Local Port LID", 16, path.local_lid);
    at.field("cm.lid", "Remote Port LID", 16, path.remote_lid);
    at.field("cm.gid", "Local Port GID", path.local_gid);
    at.field("cm.gid", "Remote Port GID", path.remote_gid);
    at.field("grh.flow", "Flow Label", 20, path.flow_label);
    at.reserved(6);
    at.field("path.rate", "Packet Rate", 6, path.rate).means(rate_meaning);
    at.field("grh.class", "Traffic Class", 8, path.traffic_class);
    at.field("grh.hop-limit", "Hop Limit", 8, path.hop_limit);
    at.field("lrh.sl", "SL", 4, path.service_level);
    at.field("cm.subnet-local", "Subnet Local", 1, path.subnet_local);
    at.reserved(3);
    at.field("cm.ack-timeout", "Local ACK Timeout", 5, path.ack_timeout).means(timeout_meaning);
    at.reserved(3);
}

void describe_transport(Cursor& at, QpType& type) {
    unsigned service = type == QpType::Uc ? 1 : 0;
    at.field("cm.transport", "Transport Service Type", 2, service)
        .means([](std::uint64_t code) -> std::string {
            return std::array{"RC", "UC", "RD", ""}.at(code);
        });
    type = service == 1 ? QpType::Uc : QpType::Rc;
}

void describe(Cursor& at, CmRequest& request) {
    at.header("cm-req", "CM REQ");
    at.field("cm.local-id", "Local Communication ID", 32, request.local_id);
    at.reserved(32);
    at.field("cm.service", "ServiceID", 64, request.service).means(service_meaning);
    at.field("cm.guid", "Local CA GUID", 64, request.local_guid);
    at.reserved(32);
    at.field("cm.rd", "Local Q_Key", 32, request.local_qkey);
    at.field("cm.qpn", "Local QPN", 24, request.local_qp);
    at.field("cm.responder-resources", "Responder Resources", 8, request.responder_resources);
    at.constant("cm.rd", "Local EECN", 24, 0);
    at.field("cm.initiator-depth", "Initiator Depth", 8, request.initiator_depth);
    at.constant("cm.rd", "Remote EECN", 24, 0);
    at.field("cm.response-timeout", "Remote CM Response Timeout", 5,
             request.remote_response_timeout)
        .means(timeout_meaning);
    describe_transport(at, request.type);
    at.field("cm.flow-control", "End-to-End Flow Control", 1, request.flow_control);
    at.field("cm.psn", "Starting PSN", request.starting_psn);
    at.field("cm.response-timeout", "Local CM Response Timeout", 5, request.local_response_timeout)
        .means(timeout_meaning);
    at.field("cm.retry", "Retry Count", 3, request.retry_count);
    at.field("bth.pkey", "P_Key", 16, request.pkey);
    at.field("path.mtu", "Path MTU", 4, request.mtu);
    at.constant("cm.rd", "RDC Exists", 1, 0);
    at.field("cm.rnr-retry", "RNR Retry Count", 3, request.rnr_retry_count);
    at.field("cm.max-retries", "Max CM Retries", 4, request.max_cm_retries);
    at.field("cm.srq", "SRQ", 1, request.srq);
    at.constant("cm.transport", "Extended Transport Type", 3, 0);
    at.header("cm-path", "Primary Path");
    describe(at, request.path);
    at.header("cm-alternate", "Alternate Path");
    describe(at, request.alternate_path);
    if (at.dissecting() && is_ip_service(request.service.value)) {
        IpPrivateData data;
        describe(at, data);
    } else {
        at.header("cm-private", "Private Data");
        describe_private_data(at, request);
    }
}

void describe(Cursor& at, CmReply& reply) {
    at.header("cm-rep", "CM REP");
    describe_ids(at, reply);
    at.field("cm.rd", "Local Q_Key", 32, reply.local_qkey);
    at.field("cm.qpn", "Local QPN", 24, reply.local_qp);
    at.reserved(8);
    at.constant("cm.rd", "Local EECN", 24, 0);
    at.reserved(8);
    at.field("cm.psn", "Starting PSN", reply.starting_psn);
    at.reserved(8);
    at.field("cm.responder-resources", "Responder Resources", 8, reply.responder_resources);
    at.field("cm.initiator-depth", "Initiator Depth", 8, reply.initiator_depth);
    at.field("cm.ack-delay", "Target ACK Delay", 5, reply.target_ack_delay).means(timeout_meaning);
    at.field("cm.failover", "Failover Accepted", 2, reply.failover);
    at.field("cm.flow-control", "End-to-End Flow Control", 1, reply.flow_control);
    at.field("cm.rnr-retry", "RNR Retry Count", 3, reply.rnr_retry_count);
    at.field("cm.srq", "SRQ", 1, reply.srq);
    at.reserved(4);
    at.field("cm.guid", "Local CA GUID", 64, reply.local_guid);
    describe_private_data(at, reply);
}

void describe(Cursor& at, CmReadyToUse& ready) {
    at.header("cm-rtu", "CM RTU");
    describe_ids(at, ready);
    describe_private_data(at, ready);
}

void describe(Cursor& at, CmReject& reject) {
    ByteView no_information;
    at.header("cm-rej", "CM REJ");
    describe_ids(at, reject);
    at.field("cm.rejected", "Message Rejected", 2, reject.rejected)
        .means([](std::uint64_t code) -> std::string {
            return std::array{"REQ", "REP", "other", ""}.at(code);
        });
    at.reserved(6);
    at.constant("cm.reject-info", "Reject Info Length", 7, 0);
    at.reserved(1);
    at.field("cm.reason", "Reason", 16, reject.reason).means(reason_meaning);
    at.view("cm.reject-info", "Additional Reject Information", 72, no_information);
    describe_private_data(at, reject);
}

void describe(Cursor& at, CmDisconnectRequest& request) {
    at.header("cm-dreq", "CM DREQ");
    describe_ids(at, request);
    at.field("cm.remote-qpn", "Remote QPN", 24, request.remote_qp);
    at.reserved(8);
    describe_private_data(at, request);
}

void describe(Cursor& at, CmDisconnectReply& reply) {
    at.header("cm-drep", "CM DREP");
    describe_ids(at, reply);
    describe_private_data(at, reply);
}

void describe(Cursor& at, CmServiceRequest& request) {
    at.header("cm-sidr-req", "CM SIDR_REQ");
    at.field("cm.request-id", "RequestID", 32, request.local_id);
    at.field("bth.pkey", "P_Key", 16, request.pkey);
    at.reserved(16);
    at.field("cm.service", "ServiceID", 64, request.service).means(service_meaning);
    describe_private_data(at, request);
}

void describe(Cursor& at, CmServiceReply& reply) {
    ByteView no_information;
    at.header("cm-sidr-rep", "CM SIDR_REP");
    at.field("cm.request-id", "RequestID", 32, reply.remote_id);
    at.field("cm.sidr-status", "Status", 8, reply.status)
        .means([](std::uint64_t code) -> std::string {
            return code < 3 ? std::array{"found", "service not supported", "rejected"}.at(code)
                            : "";
        });
    at.constant("cm.sidr-info", "Additional Information Length", 8, 0);
    at.reserved(16);
    at.field("cm.sidr-qp", "QPN", 24, reply.qp);
    at.reserved(8);
    at.field("cm.service", "ServiceID", 64, reply.service).means(service_meaning);
    at.field("cm.sidr-qp", "Q_Key", 32, reply.qkey);
    at.view("cm.sidr-info", "Additional Information", 72, no_information);
    describe_private_data(at, reply);
}

void describe_message(Cursor& at, CmMessage& message) {
    std::visit([&](auto& one) { describe(at, one); }, message);
}

std::optional<CmMessage> read_message(Cursor& at, const MadHeader& header) {
    CmMessage message;
    switch (static_cast<CmAttribute>(header.attribute)) {
    case CmAttribute::Req: message = CmRequest{}; break;
    case CmAttribute::Rep: message = CmReply{}; break;
    case CmAttribute::Rtu: message = CmReadyToUse{}; break;
    case CmAttribute::Rej: message = CmReject{}; break;
    case CmAttribute::Dreq: message = CmDisconnectRequest{}; break;
    case CmAttribute::Drep: message = CmDisconnectReply{}; break;
    case CmAttribute::SidrReq: message = CmServiceRequest{}; break;
    case CmAttribute::SidrRep: message = CmServiceReply{}; break;
    default: return std::nullopt;
    }
    describe_message(at, message);
    return message;
}

} // namespace

MadBytes emit(const CmMad& mad) {
    MadHeader header{.mad_class = MadClass::Communication,
                     .method = Method::Send,
                     .transaction = mad.transaction,
                     .attribute = number_of(attributes.at(mad.message.index()))};
    MadBytes bytes{};
    Cursor at = Cursor::writing(bytes);
    CmMessage message = mad.message;
    describe(at, header);
    describe_message(at, message);
    return bytes;
}

std::optional<CmMad> parse_cm(ByteView mad) {
    Cursor at = Cursor::reading(mad);
    const auto header = read_mad_header(at, MadClass::Communication);
    if (!header) {
        return std::nullopt;
    }
    auto message = read_message(at, *header);
    if (!message) {
        return std::nullopt;
    }
    return CmMad{.transaction = header->transaction, .message = std::move(*message)};
}

void dissect_cm(Cursor& at, const MadHeader& header) {
    read_message(at, header);
}

Bytes emit(const IpPrivateData& data) {
    Bytes bytes(CmRequest::most_private_data);
    Cursor at = Cursor::writing(bytes);
    IpPrivateData copy = data;
    describe(at, copy);
    return bytes;
}

std::optional<IpPrivateData> parse_ip_private_data(ByteView private_data) {
    Cursor at = Cursor::reading(private_data);
    IpPrivateData data;
    if (!describe(at, data) || at.cut_short()) {
        return std::nullopt;
    }
    return data;
}

} // namespace rdmalab::wire
