// What hardware lets pass, and runs that would never end.

#include "tests/sim/rig.hpp"

namespace rdmalab::test {
namespace {

/// h1 and h2 each have a QP to the same memory on h0.
struct TwoWriters : Rig {
    TwoWriters()
        : Rig({.fabric = "star:hosts=3"}), c(simulation->host("h2"), {}, 64),
          second(a.pd.create_qp(a.cq, a.cq).value()) {
        join(a, b);
        const Endpoint near = endpoint_of(a.device, second);
        const Endpoint far = endpoint_of(c.device, c.qp);
        connect(a.device, second, near, far).value();
        connect(c.device, c.qp, far, near).value();
    }

    void access(End& from, Operation operation, std::uint64_t offset = 0) {
        CHECK(from.finish(from.request(operation, a, 8, offset)) == Status::Success);
    }

    End c;
    QueuePair second;
};

} // namespace

TEST_CASE_FIXTURE(
    Rig, "a buffer changed after its post is sent as changed, with success and a warning") {
    join(a, b);
    a.post(a.request(Operation::Write, b, 8));
    a.memory[0] = ~a.memory[0];
    CHECK(a.cq.wait().status == Status::Success);
    CHECK(b.memory[0] == a.memory[0]);
    CHECK(findings() == Texts{"buffer-changed"});
}

TEST_CASE_FIXTURE(Rig, "a buffer changed after its DMA, but before its completion, is found too") {
    join(a, b);
    a.post(a.request(Operation::Write, b, 8));
    settle(800ns);
    a.memory[0] = ~a.memory[0];
    CHECK(a.cq.wait().status == Status::Success);
    CHECK(b.memory[0] != a.memory[0]);
    CHECK(findings() == Texts{"buffer-changed-early"});
}

TEST_CASE_FIXTURE(Rig, "a fenced WRITE may send what a READ before it fetches") {
    join(a, b);
    SendRequest write = a.request(Operation::Write, b, 8);
    write.flags |= SendFlag::Fence;
    a.post(a.request(Operation::Read, b, 8));
    a.post(write);
    settle();
    CHECK(b.memory[0] == std::byte{0});
    CHECK(findings(trace::Severity::Note).empty());
}

TEST_CASE_FIXTURE(Rig,
                  "deregistering under a request is reported then, and when the request fails") {
    join(a, b);
    a.post(a.request(Operation::Write, b, 8));
    a.region.destroy().value();
    CHECK(a.cq.wait().status == Status::LocalProtection);
    CHECK(findings() == Texts{"region-in-use", "stale-key"});
}

TEST_CASE_FIXTURE(Rig, "a byte-swapped rkey is recognised") {
    join(a, b);
    SendRequest write = a.request(Operation::Write, b, 8);
    write.remote.rkey.value = __builtin_bswap32(write.remote.rkey.value);
    CHECK(a.finish(write) == Status::RemoteAccess);
    CHECK(chain("remote-error") == Texts{"remote-error", "swapped-key"});
    CHECK(detail("swapped-key", "right") == to_text(b.region.region().rkey));
}

TEST_CASE_FIXTURE(Rig, "ends that disagree are reported as they connect, before any packet") {
    const Endpoint left = endpoint_of(a.device, a.qp, Psn{5});
    Endpoint right = endpoint_of(b.device, b.qp);
    connect(a.device, a.qp, left, right).value();
    Endpoint misheard = left;
    misheard.psn = Psn{6};
    right.rd_atomic = 1;
    connect(b.device, b.qp, right, misheard, {.mtu = Mtu::Bytes512}).value();
    CHECK(findings() == Texts{"psn-mismatch", "mtu-mismatch", "read-depth-mismatch"});
    CHECK(packets().empty());
}

TEST_CASE_FIXTURE(TwoWriters, "writes with no order between them race, however far apart in time") {
    simulation->run(
        {{"h1", [&](Host&) { access(b, Operation::Write); }}, {"h2", [&](Host& host) {
                                                                   host.sleep_for(1s);
                                                                   access(c, Operation::Write, 4);
                                                               }}});
    CHECK(findings() == Texts{"unordered-writes"});
    CHECK(detail("unordered-writes", "length") == "4");
}

TEST_CASE_FIXTURE(TwoWriters, "a completion and then a message put two writes in order") {
    simulation->run({{"h1",
                      [&](Host& host) {
                          access(b, Operation::Write);
                          host.barrier("h2");
                      }},
                     {"h2", [&](Host& host) {
                          host.barrier("h1");
                          access(c, Operation::Write);
                      }}});
    CHECK(findings(trace::Severity::Note).empty());
}

TEST_CASE_FIXTURE(TwoWriters, "a message sent before the completion orders nothing") {
    simulation->run({{"h1",
                      [&](Host& host) {
                          b.post(b.request(Operation::Write, a, 8));
                          host.barrier("h2");
                      }},
                     {"h2", [&](Host& host) {
                          host.barrier("h1");
                          access(c, Operation::Write);
                      }}});
    CHECK(findings() == Texts{"unordered-writes"});
}

TEST_CASE_FIXTURE(TwoWriters, "a lock made of atomics puts writes in order") {
    std::ranges::fill(a.memory, std::byte{0});
    const auto swap = [&](End& end, std::uint64_t from, std::uint64_t to) {
        SendRequest request = end.request(Operation::CompareSwap, a, 8, 8);
        request.compare_or_add = from;
        request.swap = to;
        return end.finish(request) == Status::Success &&
               end.memory[8] == static_cast<std::byte>(from);
    };
    const auto locked_writes = [&](End& end) {
        for (int i = 0; i < 5; ++i) {
            while (!swap(end, 0, 1)) {
            }
            access(end, Operation::Write);
            CHECK(swap(end, 1, 0));
        }
    };
    simulation->run(
        {{"h1", [&](Host&) { locked_writes(b); }}, {"h2", [&](Host&) { locked_writes(c); }}});
    CHECK(findings(trace::Severity::Note).empty());
}

TEST_CASE_FIXTURE(TwoWriters, "neighbouring writes do not race, and a racing READ is only a note") {
    simulation->run(
        {{"h1", [&](Host&) { access(b, Operation::Write); }}, {"h2", [&](Host&) {
                                                                   access(c, Operation::Write, 8);
                                                                   access(c, Operation::Read);
                                                               }}});
    CHECK(findings(trace::Severity::Note) == Texts{"unordered-access"});
}

TEST_CASE_FIXTURE(Rig, "a queue of unsignalled requests can never drain") {
    join(a, b);
    SendRequest quiet = a.request(Operation::Write, b, 8);
    quiet.flags = {};
    for (std::uint32_t i = 0; i < a.qp.capacity().max_send_wr; ++i) {
        a.post(quiet);
    }
    settle();
    CHECK(a.qp.post_send(quiet).code() == Errno::NoMemory);
    CHECK(detail("sq-full-unsignaled", "finished") == "16");
}

TEST_CASE_FIXTURE(Rig, "registration counts whole pages against the locked-memory limit") {
    simulation->limit_locked_memory("h0", 16384 + 4096);
    Bytes small(1);
    auto first = a.pd.register_memory(small, {}).value();
    CHECK(a.pd.register_memory(small, {}).code() == Errno::NoMemory);
    CHECK(detail("locked-memory", "pinned") == "4096");
    first.destroy().value();
    CHECK(a.pd.register_memory(small, {}).code() == Errno::Ok);
}

TEST_CASE_FIXTURE(Rig, "objects that are alive at the end are reported as leaked") {
    CHECK(finding_ids(simulation->finish()) == Texts{"leaked", "leaked"});
    CHECK(detail("leaked", "objects") == "1 PD, 1 MR, 1 CQ, 1 QP");
}

TEST_CASE_FIXTURE(Rig, "when everyone waits for ever the run ends at once, and says what for") {
    join(a, b);
    b.post_receive(8);
    CHECK_THROWS_AS(
        simulation->run({{"h0", [](Host& host) { host.receive<int>("h1"); }},
                         {"h1", [&](Host&) { static_cast<void>(b.cq.wait()); }},
                         {"h1", [](Host& host) { host.wait_for_memory([] { return false; }); }}}),
        RunStuck);
    CHECK(findings() == Texts{"stuck-on-message", "stuck-on-receive", "stuck-on-memory"});
    CHECK(simulation->now() < 1s);
}

TEST_CASE_FIXTURE(Rig, "sleeping on a CQ that was armed too late is explained") {
    auto channel = a.device.create_channel().value();
    a.cq = a.device.create_cq(4, &channel).value();
    a.qp = a.pd.create_qp(a.cq, a.cq).value();
    join(a, b);
    a.post(a.request(Operation::Write, b, 8));
    settle();
    a.cq.arm().value();
    CHECK_THROWS_AS(static_cast<void>(channel.wait()), RunStuck);
    CHECK(findings() == Texts{"stuck-missed-event"});
}

TEST_CASE("endless RNR retries end at the time limit") {
    Rig rig({.simulation = {.time_limit = 100ms}});
    join(rig.a, rig.b);
    CHECK_THROWS_AS(rig.a.finish(rig.a.request(Operation::Send, rig.b, 8)), RunStuck);
    CHECK(rig.findings() == Texts{"stuck-on-send", "time-limit"});
    CHECK(rig.chain("stuck-on-send") == Texts{"stuck-on-send", "no-receive"});
}

TEST_CASE_FIXTURE(Rig, "a loop of empty polls sees its completion on time, and costs its CPU") {
    join(a, b);
    simulation->run({{"h0",
                      [&](Host& host) {
                          host.sleep_for(20ms);
                          a.post(a.request(Operation::Send, b, 8));
                      }},
                     {"h1", [&](Host&) {
                          b.post_receive(8);
                          while (!b.cq.poll()) {
                          }
                      }}});
    CHECK(events<trace::CompletionPolled>().at(0).time -
              events<trace::CompletionWritten>().at(0).time <
          50ns);
    CHECK(counter("cpu_ns.h1") > 20'000'000);
    CHECK(counter("cpu_ns.h0") < 1'000'000);
    CHECK(events<trace::PollEmpty>().size() == 1);
}

TEST_CASE_FIXTURE(Rig, "waits of no length let time pass, so that loops of them end") {
    join(a, b);
    a.post(a.request(Operation::Write, b, 8));
    while (!b.host.wait_for_memory([&] { return b.memory[0] == a.memory[0]; }, 0ns)) {
    }
    while (simulation->now() < start + 1ms) {
        a.host.sleep_for(-1ns);
    }
    CHECK(a.cq.poll().has_value());
}

TEST_CASE_FIXTURE(Rig, "a destructor may drain its QP while the run is being unwound") {
    struct Draining {
        End& end;
        Status& seen;
        ~Draining() {
            seen = end.qp.modify({.state = QpState::Error}) ? end.cq.wait().status : seen;
        }
    };
    join(a, b);
    b.post_receive(8);
    Status seen = Status::Success;
    CHECK_THROWS_AS(simulation->run({{"h1",
                                      [&](Host& host) {
                                          const Draining draining{b, seen};
                                          host.receive<int>("h0");
                                      }}}),
                    RunStuck);
    CHECK(seen == Status::Flushed);
}

TEST_CASE_FIXTURE(Rig, "destroying a QP before its last request is sent is reported") {
    join(a, b);
    a.post(a.request(Operation::Send, b, 8));
    a.qp.destroy().value();
    CHECK(findings() == Texts{"requests-discarded"});
}

TEST_CASE_FIXTURE(Rig,
                  "reconnecting with new PSNs draws no warning, and a new mistake a new finding") {
    for (const std::uint32_t offset : {20000U, 30000U}) {
        const Endpoint left = endpoint_of(a.device, a.qp, Psn{offset});
        const Endpoint right = endpoint_of(b.device, b.qp, Psn{offset});
        a.qp.modify({.state = QpState::Reset}).value();
        connect(a.device, a.qp, left, right).value();
        b.qp.modify({.state = QpState::Reset}).value();
        connect(b.device, b.qp, right, left).value();
        SendRequest write = a.request(Operation::Write, b, 8);
        write.remote = b.region.remote(offset);
        CHECK(a.finish(write) == Status::RemoteAccess);
        CHECK(detail("out-of-range", "address") == to_text(write.remote.address));
    }
    CHECK(findings() == Texts{"out-of-range", "remote-error", "out-of-range", "remote-error"});
}

TEST_CASE_FIXTURE(Rig, "memory that goes away under a bound window is not written") {
    join(a, b);
    auto window = b.pd.allocate_window().value();
    SendRequest write = a.request(Operation::Write, b, 8);
    {
        Bytes memory(8);
        const auto region =
            b.pd.register_memory(memory, Access::LocalWrite | Access::WindowBind).value();
        const WindowBinding binding = window.next_binding(region.all(), Access::RemoteWrite);
        REQUIRE(b.finish({.operation = Operation::BindWindow, .binding = binding}) ==
                Status::Success);
        write.remote = {binding.range.address, binding.rkey};
    }
    CHECK(a.finish(write) == Status::RemoteAccess);
    CHECK(findings() == Texts{"in-use", "memory-gone", "remote-error"});
}

TEST_CASE_FIXTURE(Rig, "a fault that no packet meets is known to be unused") {
    join(a, b);
    fault("drop:opcode=read");
    fault("drop:opcode=ack");
    CHECK(a.finish(a.request(Operation::Write, b, 8)) == Status::Success);
    REQUIRE(simulation->unused_faults().size() == 1);
    CHECK(to_text(simulation->unused_faults()[0]) == Containing{"read"});
}

TEST_CASE("a loop that only watches the clock ends") {
    const auto simulation = sim::open("pair");
    simulation->run({{"h0", [](Host& host) {
                          while (host.now() < 5ms) {
                          }
                      }}});
    CHECK(simulation->now() < 5100us);
}

TEST_CASE("a program that throws unwinds the others, and the simulation goes on working") {
    const auto simulation = sim::open("pair");
    const auto waits = [](Host& host) {
        End end(host, {}, 8);
        static_cast<void>(end.cq.wait());
    };
    const auto throws = [](Host& host) {
        host.sleep_for(1ms);
        throw std::runtime_error("mine");
    };
    CHECK(error_of([&] { simulation->run({{"h0", waits}, {"h1", throws}}); }) == "mine");
    int received = 0;
    simulation->run({{"h0", [](Host& host) { host.send("h1", 7); }},
                     {"h1", [&](Host& host) { received = host.receive<int>("h0"); }}});
    CHECK(received == 7);
    CHECK(simulation->finish().findings.empty());
}

} // namespace rdmalab::test
