#include "tests/views/sample_trace.hpp"
#include "views/calls/calls.hpp"

using namespace rdmalab;
using namespace rdmalab::trace;
using test::for_each_value;
using test::SampleTrace;

namespace {

std::string code_of(const SampleTrace& sample, EventId id, views::CodeLayout layout = {}) {
    return join(views::call_code(views::TraceIndex(sample.trace), id, layout), "\n");
}

template <class... Bodies>
void add_blank_events(SampleTrace& sample, const std::variant<Bodies...>& /*kinds*/) {
    (sample.on("h0", Bodies{}), ...);
}

SampleTrace every_call() {
    SampleTrace sample;
    add_blank_events(sample, EventBody{});
    const AddressVector path{.service_level = 1, .global = GlobalRoute{.traffic_class = 3}};
    QpAttributes everything;
    everything.visit_fields([](std::string_view /*name*/, auto& member) { member.emplace(); });
    everything.path_mtu = Mtu::Bytes1024;
    everything.path = everything.alternate_path = path;
    everything.access = Access::RemoteWrite | Access::RemoteRead | Access::WindowBind;
    sample.on("h0", QpModified{.attributes = everything});
    sample.on("h0", AhCreated{.path = path});
    sample.on("h0", QpCreated{.setup = {.srq = SrqId{}, .signal_all = true}});
    sample.on("h0", ReceivePosted{.srq = SrqId{}, .request = {.local = {{}, {}}}});
    sample.on("h0", SendPosted{.request = {.inline_data = Bytes(4), .destination = Destination{}}});
    sample.on("h0", SendPosted{.request = {.binding = WindowBinding{}}});
    for_each_value<Operation>([&](Operation operation) {
        sample.on("h0", SendPosted{.request = {.operation = operation, .local = {Sge{}}}});
    });
    for_each_value<ObjectKind>([&](ObjectKind kind) { sample.on("h0", Destroyed{kind}); });
    for_each_value<CmCall>([&](CmCall call) {
        sample.on("h0", CmCalled{.call = call,
                                 .address = SocketAddress{},
                                 .source = IpAddress{},
                                 .parameters = ConnectionParameters{.private_data = Bytes(2)}});
    });
    for_each_value<SocketCall>([&](SocketCall call) {
        sample.on("h0", SocketCalled{.call = call,
                                     .type = SocketType::Datagram,
                                     .address = {{0xac10'0001}, 9}});
    });
    for_each_value<SocketOption>([&](SocketOption option) {
        sample.on("h0", SocketCalled{.call = SocketCall::SetOption, .option = option});
    });
    return sample;
}

/// What the snippets take for granted.
constexpr std::string_view surroundings = R"(
#include <arpa/inet.h>
#include <infiniband/verbs.h>
#include <netinet/tcp.h>
#include <rdma/rdma_cma.h>
#include <stdlib.h>
#include <unistd.h>
struct ibv_device *device; struct ibv_context *context; struct ibv_pd *pd; struct ibv_mr *mr;
struct ibv_mw *mw; struct ibv_comp_channel *channel; struct ibv_cq *cq, *ready; struct ibv_srq *srq;
struct ibv_qp *qp; struct ibv_ah *ah; struct ibv_qp_attr attr; struct ibv_qp_init_attr init;
struct ibv_send_wr *bad_send; struct ibv_recv_wr *bad_recv; struct ibv_wc wc; union ibv_gid gid;
struct ibv_async_event event; struct rdma_event_channel *events; struct rdma_cm_id *id;
struct rdma_cm_event *cm_event; void *memory, *user_data; int backlog, timeout_ms, fd;
)";

} // namespace

TEST_CASE("the code of every call compiles against rdma-core's own headers") {
    if (!test::have_program("cc")) {
        return;
    }
    if (!std::filesystem::exists("/usr/include/rdma/rdma_cma.h")) {
        test::skip("librdmacm-dev is not installed");
        return;
    }
    const SampleTrace sample = every_call();
    std::string program(surroundings);
    for (std::size_t i = 0; i < sample.trace.events.size(); ++i) {
        const std::string tall = code_of(sample, id_at<EventId>(i));
        const std::string verb = views::verb_of(sample.trace.events[i]);
        CHECK(tall.empty() == verb.empty());
        CHECK(tall == test::Containing{verb});
        for (const std::string_view line : split(tall, '\n')) {
            CHECK_MESSAGE(line.size() <= views::code_columns, line);
        }
        program += fmt::format("void call{}(void) {{{{\n{}\n}}{{\n{}\n}}}}\n", i, tall,
                               code_of(sample, id_at<EventId>(i), {.columns = 70, .packed = true}));
    }
    const auto compiled =
        test::run({"cc", "-fsyntax-only", "-Werror", "-xc", "-"}, {.input = program});
    CHECK_MESSAGE(compiled.status == 0, compiled.err);
}

TEST_CASE("a call shows the run's values, the object's label, the mask and the errno") {
    SampleTrace sample;
    sample.on("h0", QpCreated{.qp = Qpn{0x11}});
    sample.on("h0", Labelled{ObjectKind::Qp, 0x11, "to server"});
    const QpAttributes change{.state = QpState::Rts, .sq_psn = Psn(100), .timeout = 14};
    CHECK(code_of(sample, sample.on("h0", QpModified{Qpn{0x11}, change}, Errno::Invalid)) ==
          "struct ibv_qp_attr attr = {\n"
          "    .qp_state = IBV_QPS_RTS,\n"
          "    .sq_psn = 100,\n"
          "    .timeout = 14, // 67.11 ms\n"
          "};\n"
          "ibv_modify_qp(to_server, &attr, IBV_QP_STATE |\n"
          "    IBV_QP_TIMEOUT | IBV_QP_SQ_PSN);\n"
          "// => EINVAL");
}

TEST_CASE("a number that is used again does not keep its old label") {
    SampleTrace sample;
    const EventId first = sample.on("h0", PdAllocated{PdId{1}});
    sample.on("h0", Labelled{ObjectKind::Pd, 1, "old"});
    const EventId second = sample.on("h0", PdAllocated{PdId{1}});
    CHECK(code_of(sample, first) == "struct ibv_pd *old = ibv_alloc_pd(context);");
    CHECK(code_of(sample, second) == "struct ibv_pd *pd = ibv_alloc_pd(context);");
}
