// Connection management and multicast, as librdmacm offers them.

#include "tests/conformance/fixture.hpp"

namespace rdmalab::conformance {
namespace {

using enum CmEventType;

CmEvent await(CmId& id, CmEventType type) {
    const CmEvent event = id.next_event(patience).value();
    REQUIRE(event.type == type);
    return event;
}

IpAddress address_of(const End& end) {
    return end.host.interfaces().front().address;
}

Bytes padded(Bytes data, std::size_t size) {
    data.resize(size);
    return data;
}

/// `a` is the client, and `b` listens on a port that is free.
struct Cm : Pair {
    Cm() {
        listener.bind({}).value();
        listener.listen().value();
        service = {address_of(b), listener.local_address().port};
    }

    void resolve() {
        client.resolve_address(service).value();
        await(client, AddressResolved);
        client.resolve_route().value();
        await(client, RouteResolved);
        a.qp = client.create_qp(a.pd, a.cq, a.cq).value();
    }

    /// Returns the request as the server sees it.
    ConnectionParameters dial(const ConnectionParameters& parameters = {}) {
        resolve();
        client.connect(parameters).value();
        const CmEvent request = await(listener, ConnectRequest);
        server = listener.take_request(request);
        b.qp = server.create_qp(b.pd, b.cq, b.cq).value();
        return request.parameters;
    }

    /// Returns the answer as the client sees it.
    ConnectionParameters accept(const ConnectionParameters& parameters = {}) {
        server.accept(parameters).value();
        const CmEvent answer = await(client, Established);
        await(server, Established);
        return answer.parameters;
    }

    const Bytes greeting{std::byte{0xab}, std::byte{0xcd}};
    CmId client = a.host.create_cm_id().value();
    CmId listener = b.host.create_cm_id().value();
    /// Until a request comes, an id that is bound to nothing.
    CmId server = b.host.create_cm_id().value();
    SocketAddress service;
};

/// Both ends have joined one group, and posted a receive.
struct Multicast : Pair {
    Multicast() : Pair(QpType::Ud) {
        a.receive({a.region.slice(1000, 100)});
        b.receive();
    }

    MulticastGroup join(End& end, CmId& id) {
        id.bind({.ip = address_of(end)}).value();
        end.qp = id.create_qp(end.pd, end.cq, end.cq).value();
        id.join_multicast(address).value();
        return await(id, MulticastJoin).group.value();
    }

    Request to_group() {
        return a.request(Send, 32).to(handle.to(multicast_qpn, group.qkey)).unsignaled();
    }

    IpAddress address = parse_ip_address("239.1.2.3").value();
    CmId sender = a.host.create_cm_id(QpType::Ud).value();
    CmId member = b.host.create_cm_id(QpType::Ud).value();
    MulticastGroup group = join(a, sender);
    MulticastGroup same_group = join(b, member);
    AddressHandle handle = a.pd.create_ah(group.path).value();
};

TEST_CASE_FIXTURE(Cm, "resolving an address ties the id to a device, and its QP starts in INIT") {
    resolve();
    CHECK(client.local_address().ip == address_of(a));
    CHECK(client.local_address().port != 0);
    CHECK(client.open_device().value().query().name == a.device.query().name);
    a.is_in("INIT");
}

TEST_CASE_FIXTURE(Cm, "accepting takes both QPs to RTS, each aimed at the other") {
    dial();
    accept();
    a.is_in("RTS");
    b.is_in("RTS");
    CHECK(a.qp.query().value().dest_qpn == b.qp.qpn());
    CHECK(b.qp.query().value().dest_qpn == a.qp.qpn());
}

TEST_CASE_FIXTURE(Cm, "a managed connection carries every operation, in both directions") {
    dial();
    b.receive();
    accept();
    a.try_post({a.request(Send), a.request(Write), a.request(FetchAdd)}).value();
    a.completes("1:SEND 2:RDMA_WRITE 3:FETCH_ADD");
    b.post(Read);
    b.completes("101:RECV/8 1:RDMA_READ/8");
}

TEST_CASE_FIXTURE(Cm, "a request's private data comes padded to 56 bytes") {
    CHECK(dial({.private_data = greeting}).private_data == padded(greeting, 56));
    accept();
}

TEST_CASE_FIXTURE(Cm, "an acceptance's private data comes padded to 196 bytes") {
    dial();
    CHECK(accept({.private_data = greeting}).private_data == padded(greeting, 196));
}

TEST_CASE_FIXTURE(Cm, "57 bytes of private data do not fit a request") {
    resolve();
    gives(client.connect({.private_data = Bytes(57)}), "EINVAL");
    finds("over-limit");
}

TEST_CASE_FIXTURE(Cm, "each end sees the other's read depths from its own side") {
    const ConnectionParameters request = dial({.responder_resources = 2, .initiator_depth = 4});
    CHECK(request.responder_resources == 4);
    CHECK(request.initiator_depth == 2);
    accept({.responder_resources = 4, .initiator_depth = 2});
    CHECK(a.qp.query().value().max_rd_atomic == 4);
    CHECK(b.qp.query().value().max_rd_atomic == 2);
}

TEST_CASE_FIXTURE(Cm,
                  "the client's retry count serves both ends, and each RNR count is for the peer") {
    dial({.retry_count = 5, .rnr_retry_count = 3});
    accept({.retry_count = 1, .rnr_retry_count = 2});
    CHECK(a.qp.query().value().retry_count == 5);
    CHECK(b.qp.query().value().retry_count == 5);
    CHECK(a.qp.query().value().rnr_retry == 2);
    CHECK(b.qp.query().value().rnr_retry == 3);
}

TEST_CASE_FIXTURE(Cm, "a rejection gives reason 28 and 148 bytes of private data") {
    dial();
    server.reject(greeting).value();
    const CmEvent rejected = await(client, Rejected);
    CHECK(rejected.reject_reason == reject_by_peer);
    CHECK(rejected.parameters.private_data == padded(greeting, 148));
    a.is_in("ERR");
}

TEST_CASE_FIXTURE(Cm, "a port where no one listens rejects with reason 8") {
    ++service.port;
    resolve();
    client.connect().value();
    CHECK(await(client, Rejected).reject_reason == reject_no_listener);
    finds("cm-no-listener");
}

TEST_CASE_FIXTURE(Cm, "destroying a request's id rejects it") {
    dial();
    server = b.host.create_cm_id().value();
    CHECK(await(client, Rejected).reject_reason == reject_by_peer);
}

TEST_CASE_FIXTURE(Cm, "a connection outlives its listener") {
    dial();
    accept();
    listener = b.host.create_cm_id().value();
    a.post(Write);
    a.completes("1:RDMA_WRITE");
}

TEST_CASE_FIXTURE(Cm, "disconnecting tells both ends, and flushes each QP when its own end calls") {
    dial();
    accept();
    a.receive();
    b.receive();
    client.disconnect().value();
    a.completes("101:WR_FLUSH_ERR");
    await(server, Disconnected);
    b.completes("");
    server.disconnect().value();
    b.completes("101:WR_FLUSH_ERR");
    await(client, Disconnected);
}

TEST_CASE_FIXTURE(Cm, "destroying a connected id disconnects its peer") {
    dial();
    accept();
    server = b.host.create_cm_id().value();
    await(client, Disconnected);
}

TEST_CASE_FIXTURE(Cm, "an address and port can be bound only once") {
    server.bind({.ip = address_of(b)}).value();
    gives(b.host.create_cm_id().value().bind(server.local_address()), "EADDRINUSE");
    finds("cm-port-in-use");
}

TEST_CASE_FIXTURE(Cm, "a port that a wildcard listener holds cannot be bound") {
    gives(server.bind(service), "EADDRNOTAVAIL");
    finds("cm-port-in-use");
}

TEST_CASE_FIXTURE(Cm, "the management network leads to no RDMA device") {
    client.resolve_address({b.host.interfaces().back().address, service.port}).value();
    CHECK(await(client, AddressError).error == Errno::NoDevice);
    finds("cm-management-address");
}

TEST_CASE_FIXTURE(Cm, "a route cannot be resolved before its address") {
    gives(client.resolve_route(), "EINVAL");
    finds("cm-wrong-state");
}

TEST_CASE_FIXTURE(Multicast,
                  "members get the same group, with a Q_Key of its own, and QPs in RTS") {
    CHECK(group.path.global.value().dgid == same_group.path.global.value().dgid);
    CHECK(group.qkey == QKey{0x01234567});
    b.is_in("RTS");
}

TEST_CASE_FIXTURE(Multicast, "a datagram to the group reaches a member, with a GRH") {
    a.post(to_group());
    const Completion received = b.next();
    CHECK(received.has_grh);
    CHECK(received.length == grh_size + 32);
    CHECK(b.holds({.at = grh_size, .length = 32}));
}

TEST_CASE_FIXTURE(Multicast, "a sender that is a member gets its own datagram") {
    a.post(to_group());
    a.completes("101:RECV/72");
}

TEST_CASE_FIXTURE(Multicast, "a member that has left gets nothing") {
    gives(member.leave_multicast(address), "OK");
    a.post(to_group());
    b.completes("");
}

} // namespace
} // namespace rdmalab::conformance
