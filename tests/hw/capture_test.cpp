#include "core/wire/roce.hpp"
#include "tests/hw/rig.hpp"

using namespace rdmalab;
using namespace rdmalab::test;

namespace {

const hw::Options recording{.recording = {.events = true}};

} // namespace

TEST_SUITE_BEGIN("softroce");

TEST_CASE("packets stand between the post and the poll, whole, each under its sender") {
    Pair pair({}, recording);
    pair.connect();
    CHECK(pair.perform(pair.request(Operation::Write, 2500)) == Status::Success);
    CHECK(traffic_of(*pair.backend) == "h0 post, h0 WRITE First, h0 WRITE Middle, h0 WRITE Last, "
                                       "h1 ACK, h0 completion");
    const trace::Trace& trace = pair.backend->trace();
    CHECK(trace.counters.contains("capturing"));
    for (const trace::Event& event : trace.events) {
        if (const auto* packet = event.as<trace::PacketSent>()) {
            CHECK(wire::parse_roce(packet->bytes).value().intact);
        } else if (event.as<trace::CompletionPolled>() != nullptr) {
            CHECK(trace[event.cause.value()].as<trace::SendPosted>() != nullptr);
        }
    }
}

TEST_CASE("hosts that share a device are told apart") {
    Pair pair({}, {.hosts = {"h0", "h1", "h2"}, .recording = {.events = true}});
    pair.connect();
    End near(pair.backend->host("h0"), {});
    End third(pair.backend->host("h2"), {});
    connect(near.device, near.qp, near.endpoint(), third.endpoint()).value();
    connect(third.device, third.qp, third.endpoint(), near.endpoint()).value();
    CHECK(pair.perform(pair.request(Operation::Read)) == Status::Success);
    third.qp.post_send({.operation = Operation::Write}).value();
    CHECK(third.next().status == Status::Success);
    CHECK(traffic_of(*pair.backend) ==
          "h0 post, h0 READ Request, h1 READ Response Only, h0 completion, "
          "h2 post, h2 WRITE Only, h0 ACK, h2 completion");
}

TEST_CASE("other traffic on the same devices is left out") {
    Pair watched({}, recording);
    watched.connect();
    Pair other;
    other.connect();
    CHECK(other.perform(other.request(Operation::Write)) == Status::Success);
    CHECK(traffic_of(*watched.backend) == "");
}

TEST_CASE("a note says why there are no packets") {
    CHECK(findings_of(*hw::open({.devices = {"rxe0"}, .recording = {.events = true}})) ==
          "capture-one-device");
    const Without right(CAP_NET_RAW);
    const auto backend = hw::open(recording);
    CHECK(findings_of(*backend) == "capture-denied");
    CHECK_FALSE(backend->trace().counters.contains("capturing"));
}

TEST_SUITE_END();
