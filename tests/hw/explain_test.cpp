// Mistakes made on a real device, and what the records make of them. "?" marks a likely cause.

#include "tests/hw/rig.hpp"
#include "views/findings.hpp"

#include <sstream>

using namespace rdmalab;
using namespace rdmalab::test;

namespace {

struct Mistakes : Pair {
    using Pair::Pair;

    ~Mistakes() {
        // A text whose values were not all supplied would show their names in braces.
        CHECK(told().find('{') == std::string::npos);
    }

    std::string found() const { return findings_of(*backend); }

    std::string told() const {
        std::ostringstream text;
        views::print_findings(text, backend->trace());
        return text.str();
    }

    std::uint32_t flushed() const {
        std::uint32_t total = 0;
        for (const auto& finding : backend->trace().findings) {
            total += finding.flushed;
        }
        return total;
    }

    /// Connects `end` to what it believes its peer to be.
    static void connect_to(End& end, const Endpoint& peer, std::uint8_t timeout = 12) {
        rdmalab::connect(end.device, end.qp, end.endpoint(), peer,
                         {.timeout = timeout, .retry_count = 1})
            .value();
    }

    QpAttributes step(QpState state) const {
        return attributes_for(state, QpType::Rc, a.device.port(), a.endpoint(), b.endpoint());
    }
};

} // namespace

TEST_SUITE_BEGIN("softroce");

TEST_CASE_FIXTURE(Mistakes, "what lies behind status 12") {
    Endpoint to_a = a.endpoint();
    Endpoint to_b = b.endpoint();
    bool b_connects = true;
    std::string cause;
    SUBCASE("QPN") {
        to_b.qpn = {0xabc};
        cause = "h1 unknown-qp?";
    }
    SUBCASE("PSN") {
        to_a.psn = Psn(90);
        cause = "h1 psn-mismatch, h1 psn-ahead?";
    }
    SUBCASE("address") {
        to_b = {.gid = to_a.gid, .qpn = {0xabc}, .psn = to_b.psn, .mtu = to_b.mtu, .rd_atomic = 1};
        cause = "h0 hw-wrong-address?";
    }
    SUBCASE("the peer is not ready") {
        b_connects = false;
        cause = "h1 qp-not-ready?";
    }
    SUBCASE("the peer answers to another QPN") {
        to_a.qpn = {0xabc};
        cause = "h1 hw-answers-elsewhere?";
    }
    connect_to(a, to_b);
    if (b_connects) {
        connect_to(b, to_a);
    }
    CHECK(perform(request(Operation::Write)) == Status::RetryExceeded);
    CHECK(found() == cause + ", h0 retry-exceeded");
}

TEST_CASE_FIXTURE(Mistakes, "loss leaves nothing in the records, and gets a general account") {
    connect_to(a, b.endpoint());
    connect_to(b, a.endpoint());
    const Unplugged cable;
    CHECK(perform(request(Operation::Write)) == Status::RetryExceeded);
    CHECK(found() == "h0 hw-status-no-answer");
}

TEST_CASE_FIXTURE(Mistakes, "what lies behind a remote access error") {
    connect();
    SendRequest write = request(Operation::Write);
    std::optional<MemoryRegion> other;
    std::string cause;
    SUBCASE("a wrong key") {
        write.remote.rkey = {7};
        cause = "wrong-key";
    }
    SUBCASE("byte order") {
        write.remote.rkey.value = __builtin_bswap32(write.remote.rkey.value);
        cause = "swapped-key";
    }
    SUBCASE("past the end") {
        write.remote = b.region.remote(b.region.region().length - 4);
        cause = "out-of-range";
    }
    SUBCASE("permission") {
        write.remote =
            other.emplace(b.pd.register_memory(b.words, Access::LocalWrite).value()).remote();
        cause = "access-denied";
    }
    SUBCASE("another PD") {
        auto pd = b.device.allocate_pd().value();
        write.remote = other.emplace(pd.register_memory(b.words, any_access).value()).remote();
        cause = "key-wrong-pd";
    }
    SUBCASE("deregistered") {
        b.region.destroy().value();
        cause = "stale-key";
    }
    CHECK(perform(write) == Status::RemoteAccess);
    CHECK(found() == "h1 " + cause + "?, h0 remote-error");
}

TEST_CASE_FIXTURE(Mistakes, "the peer's QP lacks the permission") {
    connect({.access = Access::RemoteWrite});
    CHECK(perform(request(Operation::Read)) == Status::RemoteInvalidRequest);
    CHECK(found() == "h1 qp-access-denied?, h0 remote-error");
}

TEST_CASE_FIXTURE(Mistakes, "flushes at both ends are counted under one cause") {
    connect();
    b.qp.post_receive({.local = {b.region.all()}}).value();
    // All have one id, and the one at fault is neither first nor signalled.
    std::vector list(4, request(Operation::Write));
    list[0].flags = list[1].flags = {};
    list[1].remote.rkey = {7};
    a.qp.post_sends(list).value();
    CHECK(b.next().status == Status::Flushed);
    CHECK(a.next().status == Status::RemoteAccess);
    CHECK(a.next().status == Status::Flushed);
    CHECK(a.next().status == Status::Flushed);
    CHECK(found() == "h1 wrong-key?, h0 remote-error");
    CHECK(flushed() == 3);
}

TEST_CASE_FIXTURE(Mistakes, "flushes that the program asked for") {
    connect();
    b.qp.post_receive({}).value();
    b.qp.modify({.state = QpState::Error}).value();
    CHECK(b.next().status == Status::Flushed);
    CHECK(found() == "h1 moved-to-error");
    CHECK(flushed() == 1);
}

TEST_CASE_FIXTURE(Mistakes, "a bad lkey") {
    connect();
    SendRequest send = request(Operation::Write);
    send.local[0].lkey.value += 1;
    CHECK(perform(send) != Status::Success);
    CHECK(found() == "h0 wrong-key?");
}

TEST_CASE_FIXTURE(Mistakes, "no receive") {
    connect({.rnr_retry = 0});
    CHECK(perform(request(Operation::Send)) == Status::RnrRetryExceeded);
    CHECK(found() == "h1 no-receive?, h0 rnr-retry-exceeded");
}

TEST_CASE_FIXTURE(Mistakes, "the second receive is too small, whoever polls first") {
    connect();
    b.qp.post_receive({.id = 1, .local = {b.region.slice(0, 8)}}).value();
    b.qp.post_receive({.id = 2, .local = {b.region.slice(8, 16)}}).value();
    CHECK(perform(request(Operation::Send)) == Status::Success);
    a.qp.post_send(request(Operation::Send, 64)).value();
    SUBCASE("the sender") {
        CHECK(a.next().status != Status::Success);
    }
    SUBCASE("the receiver") {}
    CHECK(b.next().status == Status::Success);
    CHECK(b.next().status != Status::Success);
    static_cast<void>(a.cq.poll_for(found().ends_with("error") ? 0s : long_enough));
    CHECK(found() == "h1 receive-too-small?, h0 remote-error");
    CHECK(told() == Containing{"Receive 2 on QP"});
}

TEST_CASE("what becomes of a datagram") {
    Mistakes pair({.type = QpType::Ud});
    pair.connect({.qkey = {1}});
    const auto handle =
        pair.a.pd.create_ah(path_to(pair.a.device.port(), pair.b.endpoint())).value();
    SendRequest send = pair.request(Operation::Send, 64);
    send.destination = handle.to(pair.b.qp.qpn(), {1});
    SUBCASE("no receive") {
        CHECK(pair.perform(send) == Status::Success);
        CHECK(pair.found() == "h1 no-receive-dropped?");
    }
    SUBCASE("the Q_Key") {
        send.destination->qkey = {2};
        CHECK(pair.perform(send) == Status::Success);
        CHECK(pair.found() == "h1 wrong-qkey?");
    }
    SUBCASE("no room for the GRH") {
        pair.b.qp.post_receive({.local = {pair.b.region.slice(0, 64)}}).value();
        CHECK(pair.perform(send) == Status::Success);
        CHECK(pair.b.next().status != Status::Success);
        CHECK(pair.told() == Containing{"You need 104"});
    }
    SUBCASE("a write") {
        send.operation = Operation::Write;
        CHECK(pair.perform(send) == Status::LocalQpOperation);
        CHECK(pair.found() == "h0 operation-not-allowed");
    }
}

TEST_CASE_FIXTURE(Mistakes, "what lies behind a failed ibv_modify_qp") {
    const auto refusal = [&](const QpAttributes& change) {
        REQUIRE_FALSE(a.qp.modify(change));
        return backend->trace().findings.back().id;
    };
    CHECK(refusal(step(QpState::Rts)) == "bad-transition");
    auto change = step(QpState::Init);
    change.sq_psn = Psn();
    CHECK(refusal(change) == "extra-attributes");
    change = step(QpState::Init);
    change.port = 9;
    CHECK(refusal(change) == "no-such-port");
    a.qp.modify(step(QpState::Init)).value();

    change = step(QpState::Rtr);
    change.rq_psn.reset();
    CHECK(refusal(change) == "missing-attributes");
    CHECK(told() == Containing{"also needs RQ_PSN"});
    change = step(QpState::Rtr);
    GlobalRoute& route = change.path.value().global.value();
    route.sgid_index = 0;
    CHECK(refusal(change) == "hw-gid-family");
    route.sgid_index = 9;
    CHECK(refusal(change) == "hw-empty-gid");
    route = {.dgid = parse_gid("::ffff:192.0.2.77").value(), .sgid_index = 1};
    CHECK(refusal(change) == "hw-no-neighbour");
    change.path.value().global.reset();
    CHECK(refusal(change) == "hw-roce-needs-gid");
    a.qp.modify(step(QpState::Rtr)).value();

    change = step(QpState::Rts);
    change.timeout = 32;
    CHECK(refusal(change) == "over-limit");
}

TEST_CASE_FIXTURE(Mistakes, "what lies behind other failed calls") {
    const auto refusal = [&](const auto& result) {
        REQUIRE_FALSE(result);
        return backend->trace().findings.back().id;
    };
    CHECK(refusal(a.host.open_device("rxe9")) == "no-such-device");
    CHECK(refusal(a.pd.register_memory(a.words, Access::RemoteWrite)) == "needs-local-write");
    CHECK(refusal(a.device.create_cq(1U << 30U)) == "over-limit");
    CHECK(refusal(a.pd.create_qp(a.cq, a.cq, {.capacity = {.max_inline_data = 9999}})) ==
          "hw-inline-limit");
    CHECK(refusal(a.cq.destroy()) == "in-use");
    CHECK(told() == Containing{"QP " + to_text(a.qp.qpn())});
    CHECK(refusal(a.qp.post_receive({})) == "receive-in-reset");
    CHECK(refusal(a.qp.post_send(request(Operation::Write))) == "send-before-rts");
    a.qp = a.pd.create_qp(a.cq, a.cq).value();
    connect();
    CHECK(refusal(a.qp.post_send(request(Operation::FetchAdd, 4))) == "hw-malformed");
    CHECK(refusal(a.qp.post_receives(std::vector<ReceiveRequest>(99))) == "hw-rq-full");
    CHECK(refusal(a.qp.post_sends(std::vector(99, request(Operation::Write)))) == "hw-sq-full");
}

TEST_CASE_FIXTURE(Mistakes, "the locked-memory limit") {
    const LockedMemoryLimit limit(64 * 1024);
    std::vector<std::byte> large(128 * 1024);
    CHECK(hw::locked_memory_limit() == 64 * 1024);
    CHECK(a.pd.register_memory(large, Access::LocalWrite).code() == Errno::NoMemory);
    CHECK(found() == "h0 locked-memory");
}

TEST_CASE("a send that is retried for ever, while the peer waits for word of it") {
    Mistakes pair({}, {.patience = 100ms});
    pair.connect({.timeout = 0});
    pair.a.qp.post_send(pair.request(Operation::Send)).value();
    CHECK_THROWS_AS(pair.backend->run({{"h0", [&](Host&) { static_cast<void>(pair.a.cq.wait()); }},
                                       {"h1", [](Host& host) { host.receive_bytes("h0"); }}}),
                    RunStuck);
    CHECK(pair.found() == "h1 no-receive?, h0 stuck-on-send, h1 stuck-on-message");
}

TEST_CASE("a wait that retries will end is not stuck") {
    Mistakes pair({}, {.patience = 100ms});
    Mistakes::connect_to(pair.a, pair.b.endpoint(), 16);
    pair.a.qp.post_send(pair.request(Operation::Write)).value();
    CHECK(pair.a.cq.wait().status == Status::RetryExceeded);
}

TEST_SUITE_END();
