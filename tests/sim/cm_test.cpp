// What only the simulator can show of connection management: its MADs, and their loss.

#include "tests/sim/rig.hpp"

namespace rdmalab::test {
namespace {

CmEventType next(CmId& id) {
    return id.next_event().value_or(CmEvent{}).type;
}

struct Meeting : Rig {
    Meeting() : listener(b.host.create_cm_id().value()), client(a.host.create_cm_id().value()) {
        listener.bind({.port = 7471}).value();
        listener.listen().value();
    }

    CmEventType find_route() {
        client.resolve_address({b.host.interfaces().front().address, 7471}).value();
        REQUIRE(next(client) == CmEventType::AddressResolved);
        client.resolve_route().value();
        return next(client);
    }

    void request() {
        REQUIRE(find_route() == CmEventType::RouteResolved);
        a.qp = client.create_qp(a.pd, a.cq, a.cq).value();
        client.connect().value();
    }

    CmId establish() {
        request();
        CmId server = listener.take_request(listener.next_event().value_or(CmEvent{}));
        b.qp = server.create_qp(b.pd, b.cq, b.cq).value();
        server.accept().value();
        REQUIRE(next(client) == CmEventType::Established);
        REQUIRE(next(server) == CmEventType::Established);
        return server;
    }

    Texts cm_messages() const {
        Texts labels;
        for (const std::string& packet : packets()) {
            if (packet.find(" CM ") != std::string::npos) {
                labels.push_back(packet.substr(0, packet.rfind(' ')));
            }
        }
        return labels;
    }

    CmId listener;
    CmId client;
};

} // namespace

TEST_CASE_FIXTURE(Meeting, "a connection is REQ, REP, RTU, and its end is DREQ, DREP") {
    CmId server = establish();
    CHECK(a.finish(a.request(Operation::Read, b, 4000)) == Status::Success);
    client.disconnect().value();
    CHECK(next(server) == CmEventType::Disconnected);
    server.disconnect().value();
    CHECK(next(client) == CmEventType::Disconnected);
    CHECK(cm_messages() ==
          Texts{"h0 CM REQ", "h1 CM REP", "h0 CM RTU", "h0 CM DREQ", "h1 CM DREP"});
    CHECK(findings(trace::Severity::Note).empty());
}

TEST_CASE("whichever message is lost, one connection comes of it") {
    for (const std::string lost : {"cm-req", "cm-rep", "cm-rtu", "pathrecord"}) {
        CAPTURE(lost);
        Meeting meeting;
        meeting.fault("drop:count=2,opcode=" + lost);
        const CmId server = meeting.establish();
        CHECK(meeting.a.finish(meeting.a.request(Operation::Write, meeting.b, 8)) ==
              Status::Success);
        CHECK(meeting.counter("drops") == 2);
        CHECK_FALSE(meeting.listener.next_event(30s).has_value());
        CHECK(meeting.findings().empty());
    }
}

TEST_CASE_FIXTURE(Meeting, "a REQ that is never answered is sent 16 times") {
    fault("loss:rate=100%,opcode=cm-req");
    request();
    CHECK(next(client) == CmEventType::Unreachable);
    CHECK(cm_messages() == Texts(16, "h0 CM REQ"));
    CHECK(chain("cm-unanswered") == Texts{"cm-unanswered", "fault-loss"});
}

TEST_CASE_FIXTURE(Meeting, "without an answer from subnet administration there is no route") {
    fault("loss:rate=100%,opcode=pathrecord");
    CHECK(find_route() == CmEventType::RouteError);
    CHECK(findings() == Texts{"sa-silent"});
}

TEST_CASE_FIXTURE(Meeting, "the management address is explained, with the one to use") {
    client.resolve_address({b.host.interfaces().back().address, 7471}).value();
    CHECK(next(client) == CmEventType::AddressError);
    CHECK(detail("cm-management-address", "right") == to_text(b.host.interfaces().front().address));
}

TEST_CASE_FIXTURE(Meeting, "an address resolves once its link has come back") {
    fault("link-down:node=h1");
    fault("link-up:node=h1,after=5ms");
    CHECK(find_route() == CmEventType::RouteResolved);
}

TEST_CASE_FIXTURE(Meeting, "ids that are alive at the end are leaks too") {
    simulation->finish();
    CHECK(detail("leaked", "objects") == Containing{"1 rdma_cm_id"});
}

TEST_CASE("switches copy a multicast to the ports that have joined, and to no others") {
    const IpAddress address{0xe000'0105};
    const auto simulation = sim::open("star:hosts=20");
    std::deque<End> ends;
    std::deque<CmId> ids;
    MulticastGroup group;
    for (const char* name : {"h1", "h2", "h19"}) {
        End& end = ends.emplace_back(simulation->host(name), QpOptions{}, 256);
        CmId& id = ids.emplace_back(end.host.create_cm_id(QpType::Ud).value());
        id.bind({.ip = end.host.interfaces().front().address}).value();
        end.qp = id.create_qp(end.pd, end.cq, end.cq).value();
        end.post_receive(128, 128);
        end.post_receive(128, 128);
        id.join_multicast(address).value();
        group = id.next_event().value_or(CmEvent{}).group.value_or(group);
    }
    const auto handle = ends[0].pd.create_ah(group.path).value();
    const auto hops_of_a_send = [&] {
        ends[0].host.sleep_for(1ms);
        const std::uint64_t before = simulation->trace().counters.at("data_packet_hops");
        ends[0].post({.local = {ends[0].region.slice(0, 8)},
                      .flags = {},
                      .destination = handle.to(multicast_qpn, group.qkey)});
        ends[0].host.sleep_for(1ms);
        return simulation->trace().counters.at("data_packet_hops") - before;
    };
    CHECK(hops_of_a_send() == 3);
    for (End& end : ends) {
        const Completion received = end.cq.wait();
        CHECK(received.length == 48);
        CHECK(received.has_grh);
    }
    ids[2].leave_multicast(address).value();
    CHECK(hops_of_a_send() == 2);
    CHECK(simulation->trace().findings.empty());
    CHECK(simulation->trace().counters.at("credits_held") == 0);
}

} // namespace rdmalab::test
