#include "tests/hw/rig.hpp"
#include "verbs_api/cm.hpp"

using namespace rdmalab;
using namespace rdmalab::test;
using enum CmEventType;

namespace {

CmEvent expect(CmId& id, CmEventType type) {
    CmEvent event = id.next_event(long_enough).value();
    REQUIRE(event.type == type);
    return event;
}

struct CmPair : Pair {
    explicit CmPair(const hw::Options& options = {}) : Pair({}, options) {}

    /// Up to the REQ.
    void dial(const ConnectionParameters& parameters = {}) {
        client.resolve_address(address).value();
        expect(client, AddressResolved);
        client.resolve_route().value();
        expect(client, RouteResolved);
        a.qp = client.create_qp(a.pd, a.cq, a.cq).value();
        client.connect(parameters).value();
    }

    void listen() {
        listener.bind({.port = address.port}).value();
        listener.listen().value();
    }

    SocketAddress address{b.host.interfaces().at(0).address, 7471};
    CmId client = a.host.create_cm_id().value();
    CmId listener = b.host.create_cm_id().value();
};

} // namespace

TEST_SUITE_BEGIN("softroce");

TEST_CASE("a host has its own device's address, and then the management address") {
    const auto interfaces = hw::open()->host("h1").interfaces();
    REQUIRE(interfaces.size() == 2);
    CHECK(to_text(interfaces[0].address) == "192.0.2.2");
    CHECK(interfaces[0].device == "rxe1");
    CHECK(interfaces[1].name == "mgmt0");
    CHECK(interfaces[1].device.empty());
}

TEST_CASE("connect, accept, write and disconnect") {
    CmPair pair({.recording = {.events = true}});
    pair.listen();
    pair.dial({.private_data = {std::byte{0xab}}, .initiator_depth = 3});
    CHECK(to_text(pair.client.local_address().ip) == "192.0.2.1");

    const CmEvent request = expect(pair.listener, ConnectRequest);
    CHECK(request.parameters.private_data.size() == 56);
    CHECK(request.parameters.private_data.at(0) == std::byte{0xab});
    CHECK(request.parameters.responder_resources == 3);
    CmId server = pair.listener.take_request(request);
    CHECK(server.open_device().value().query().name == "rxe1");
    pair.b.qp = server.create_qp(pair.b.pd, pair.b.cq, pair.b.cq).value();
    server.accept({.private_data = {std::byte{0xcd}}}).value();
    CHECK(expect(pair.client, Established).parameters.private_data.at(0) == std::byte{0xcd});
    expect(server, Established);

    CHECK(pair.perform(pair.request(Operation::Write)) == Status::Success);

    pair.client.disconnect().value();
    expect(server, Disconnected);
    server.disconnect().value();
    expect(pair.client, Disconnected);
    CHECK(pair.a.qp.state() == QpState::Error);
    CHECK(findings_of(*pair.backend) == "");
    CHECK(traffic_of(*pair.backend) == "h0 CM REQ, h1 CM REP, h0 CM RTU, h0 post, h0 WRITE Only, "
                                       "h1 ACK, h0 completion, h0 CM DREQ, h1 CM DREP");
}

TEST_CASE_FIXTURE(CmPair, "nobody listens") {
    dial();
    CHECK(expect(client, Rejected).reject_reason == reject_no_listener);
    CHECK(findings_of(*backend) == "h1 cm-no-listener");
}

TEST_CASE_FIXTURE(CmPair, "the server says no, and why") {
    listen();
    dial();
    CmId server = listener.take_request(expect(listener, ConnectRequest));
    server.reject(Bytes{std::byte{9}}).value();
    const CmEvent rejected = expect(client, Rejected);
    CHECK(rejected.reject_reason == reject_by_peer);
    CHECK(rejected.parameters.private_data.at(0) == std::byte{9});
    CHECK(findings_of(*backend) == "h0 cm-rejected");
}

TEST_CASE_FIXTURE(CmPair, "the management address leads to no RDMA device") {
    client.resolve_address({b.host.interfaces().at(1).address, 7471}).value();
    CHECK(expect(client, AddressError).error == Errno::NoDevice);
    CHECK(findings_of(*backend) == "h0 hw-cm-management-address");
}

TEST_CASE_FIXTURE(CmPair, "an id without an address refuses all that needs one") {
    const IpAddress group = parse_ip_address("239.1.2.3").value();
    CHECK(client.resolve_route().code() == Errno::Invalid);
    CHECK(client.disconnect().code() == Errno::Invalid);
    CHECK_FALSE(client.connect());
    CHECK_FALSE(client.accept());
    CHECK_FALSE(client.reject());
    CHECK_FALSE(client.join_multicast(group));
    CHECK_FALSE(client.leave_multicast(group));
}

TEST_CASE_FIXTURE(CmPair, "a port that is taken") {
    listen();
    CHECK(client.bind({.port = address.port}).code() == Errno::AddressUnavailable);
    CHECK(findings_of(*backend) == "h0 hw-cm-port-in-use");
}

TEST_CASE("an address that nobody has is waited for, and a client that never comes is not") {
    CmPair pair({.patience = 100ms});
    pair.client.resolve_address({parse_ip_address("192.0.2.77").value(), 1}).value();
    CHECK(pair.client.next_event().value().type == AddressError);
    pair.listen();
    CHECK_THROWS_AS(static_cast<void>(pair.listener.next_event()), RunStuck);
    CHECK(findings_of(*pair.backend) == "h0 hw-cm-unresolved, h1 stuck-on-cm");
}

TEST_CASE("a UD id joins a multicast group") {
    Pair pair;
    CmId id = pair.a.host.create_cm_id(QpType::Ud).value();
    id.bind({.ip = pair.a.host.interfaces().at(0).address}).value();
    QueuePair qp = id.create_qp(pair.a.pd, pair.a.cq, pair.a.cq).value();
    CHECK(qp.state() == QpState::Rts);
    const IpAddress group = parse_ip_address("239.1.2.3").value();
    id.join_multicast(group).value();
    CHECK(to_text(expect(id, MulticastJoin).group.value().path.global.value().dgid) ==
          "::ffff:239.1.2.3");
    CHECK(id.leave_multicast(group).code() == Errno::Ok);
}

TEST_SUITE_END();
