// That each call reaches a real device intact. What devices do with them is the conformance
// suite's subject.

#include "hw/doctor.hpp"
#include "tests/hw/rig.hpp"

#include <numeric>

using namespace rdmalab;
using namespace rdmalab::test;

TEST_SUITE_BEGIN("softroce");

TEST_CASE("the survey finds both devices, and each host gets one with its IPv4 GID") {
    const auto checkup = hw::examine(hw::survey());
    REQUIRE(checkup.machine.devices.size() == 2);
    CHECK(checkup.ready);
    CHECK(checkup.machine.devices[1].softroce);
    CHECK(checkup.machine.devices[1].ports.at(0).gids.at(1).interface == "veth1");

    Pair pair;
    CHECK(pair.a.device.query().name == "rxe0");
    CHECK(pair.b.host.devices() == std::vector<std::string>{"rxe1"});
    CHECK(to_text(pair.b.device.port().gid) == "::ffff:192.0.2.2");
    CHECK(pair.b.device.query_gid(1, 1).value() == pair.b.device.port().gid);
    CHECK(pair.b.device.query_port(1).value().link_layer == LinkLayer::Ethernet);
    CHECK(pair.backend->trace().fabric.nodes.at(1).name == "h1/rxe1");
}

TEST_CASE("two devices that cannot reach each other are not paired") {
    const Unplugged cable;
    CHECK(hw::open()->host("h1").devices() == std::vector<std::string>{"rxe0"});
}

TEST_CASE("two programs connect and write, on two devices or on one") {
    hw::Options options;
    SUBCASE("two") {}
    SUBCASE("one") {
        options.devices = {"rxe1"};
    }
    const auto backend = hw::open(options);
    std::uint64_t arrived = 0;
    backend->run({{"h0",
                   [](Host& host) {
                       End end(host, {});
                       connect(host, "h1", end.device, end.qp).value();
                       std::iota(end.words.begin(), end.words.end(), 1);
                       end.qp
                           .post_send({.operation = Operation::Write,
                                       .local = {end.region.all()},
                                       .remote = host.receive<RemoteMemory>("h1")})
                           .value();
                       CHECK(end.cq.wait().status == Status::Success);
                       host.barrier("h1");
                   }},
                  {"h1", [&](Host& host) {
                       End end(host, {});
                       connect(host, "h0", end.device, end.qp).value();
                       host.send("h0", end.region.remote());
                       host.wait_for_memory([&] { return end.words.back() != 0; });
                       arrived = end.words.back();
                       host.barrier("h0");
                   }}});
    CHECK(arrived == 1024);
    CHECK(findings_of(*backend) == "");
}

TEST_CASE("a QP reports the attributes that it was given") {
    Pair pair;
    pair.connect({.mtu = Mtu::Bytes512, .timeout = 17, .retry_count = 3, .min_rnr_timer = 9});
    const QpAttributes held = pair.a.qp.query().value();
    CHECK(held.state == QpState::Rts);
    CHECK(held.path_mtu == Mtu::Bytes512);
    CHECK(held.dest_qpn == pair.b.qp.qpn());
    CHECK(held.sq_psn == Psn(100));
    CHECK(held.timeout == 17);
    CHECK(held.retry_count == 3);
    CHECK(held.min_rnr_timer == 9);
    CHECK(held.path.value().global.value().dgid == pair.b.device.port().gid);
}

TEST_CASE("immediate data, inline data, READ and atomics") {
    Pair pair({.capacity = {.max_inline_data = 16}});
    pair.connect();
    pair.b.qp.post_receive({.id = 9, .local = {pair.b.region.all()}}).value();
    CHECK(pair.perform({.operation = Operation::SendWithImm,
                        .immediate = 0x01020304,
                        .inline_data = {std::byte{37}}}) == Status::Success);
    const Completion received = pair.b.next();
    CHECK(received.id == 9);
    CHECK(received.length == 1);
    CHECK(received.immediate == 0x01020304);

    auto add = pair.request(Operation::FetchAdd);
    add.compare_or_add = 5;
    CHECK(pair.perform(add) == Status::Success);
    CHECK(pair.a.words[0] == 37);
    auto swap = pair.request(Operation::CompareSwap);
    swap.compare_or_add = 42;
    swap.swap = 7;
    CHECK(pair.perform(swap) == Status::Success);
    CHECK(pair.perform(pair.request(Operation::Read)) == Status::Success);
    CHECK(pair.a.words[0] == 7);
    CHECK(findings_of(*pair.backend) == "");
}

TEST_CASE("a list stops at the request that is refused") {
    Pair pair;
    pair.connect();
    std::vector list(3, pair.request(Operation::Write));
    list[1].local.resize(40);
    const auto posted = pair.a.qp.post_sends(list);
    CHECK(posted.code() == Errno::Invalid);
    CHECK(posted.error().accepted == 1);
}

TEST_CASE("UD, which needs a destination") {
    Pair pair({.type = QpType::Ud});
    pair.connect({.qkey = {0x77}});
    const auto handle =
        pair.a.pd.create_ah(path_to(pair.a.device.port(), pair.b.endpoint())).value();
    pair.b.qp.post_receive({.local = {pair.b.region.all()}}).value();
    auto send = pair.request(Operation::Send);
    CHECK(pair.a.qp.post_send(send).code() == Errno::Invalid);
    send.destination = handle.to(pair.b.qp.qpn(), {0x77});
    CHECK(pair.perform(send) == Status::Success);
    const Completion received = pair.b.next();
    CHECK(received.length == 48);
    CHECK(received.source_qp == pair.a.qp.qpn());
}

TEST_CASE("a window can be bound, invalidated and bound again") {
    Pair pair;
    pair.connect();
    MemoryWindow window = pair.b.pd.allocate_window().value();
    for (int round = 0; round < 2; ++round) {
        const auto binding = window.next_binding(pair.b.region.all(), Access::RemoteWrite);
        pair.b.qp.post_send({.operation = Operation::BindWindow, .binding = binding}).value();
        REQUIRE(pair.b.next().status == Status::Success);
        auto write = pair.request(Operation::Write);
        write.remote.rkey = binding.rkey;
        CHECK(pair.perform(write) == Status::Success);
        pair.b.qp.post_send({.operation = Operation::LocalInvalidate, .invalidate = binding.rkey})
            .value();
        CHECK(pair.b.next().status == Status::Success);
    }
}

TEST_CASE("a channel names its CQ, and an SRQ's limit event its SRQ") {
    Pair pair;
    CompletionChannel channel = pair.b.device.create_channel().value();
    CompletionQueue cq = pair.b.device.create_cq(8, &channel).value();
    SharedReceiveQueue srq = pair.b.pd.create_srq().value();
    pair.b.qp = pair.b.pd.create_qp(cq, cq, {.srq = &srq}).value();
    pair.connect();
    srq.post_receives(std::vector(2, ReceiveRequest{.local = {pair.b.region.all()}})).value();
    srq.arm(2).value();
    CHECK(srq.query().value().limit == 2);
    cq.arm().value();
    CHECK_FALSE(channel.wait(0s));

    CHECK(pair.perform(pair.request(Operation::Send)) == Status::Success);
    CHECK(channel.wait(long_enough) == cq.id());
    const AsyncEvent event = pair.b.device.next_event(long_enough).value();
    CHECK(event.type == AsyncEventType::SrqLimitReached);
    CHECK(event.subject == srq.id().value);
}

TEST_SUITE_END();
