#include "core/trace/state.hpp"
#include "tests/gui/runs.hpp"
#include "tests/support/property.hpp"

namespace rdmalab::trace {
namespace {

constexpr HostId h0{0};
constexpr Qpn qp{7};
constexpr CqId cq{1};

/// A host with one QP, to which a test adds events.
struct Script {
    Trace trace;

    explicit Script(BackendKind backend = BackendKind::Simulator) {
        trace.backend = backend;
        add(CqCreated{cq, 4, 4});
        add(QpCreated{qp, {.send_cq = cq, .recv_cq = cq}});
    }
    void add(EventBody body, Errno error = Errno::Ok) {
        trace.events.push_back(
            {.host = h0, .node = NodeId{0}, .error = error, .body = std::move(body)});
    }
    void post(std::uint64_t id, Flags<SendFlag> flags) {
        add(SendPosted{qp, {.id = id, .flags = flags}});
    }
    HostState host() const { return History(trace).at(trace.events.size()).hosts.at(h0); }
};

Bytes bytes_of(std::string_view text) {
    return copy_of(std::as_bytes(std::span(text)));
}

std::string summary(const State& state) {
    std::string text =
        fmt::format("{} {} {}", state.cursor, state.packets.size(), state.findings.size());
    for (const auto& [id, host] : state.hosts) {
        for (const QueuePairState& each : host.queue_pairs) {
            text += fmt::format(" {} {} {}", to_text(each.state), each.sends.size(),
                                each.receives.size());
        }
        for (const RegionState& region : host.regions) {
            text += " " + to_hex(*region.bytes);
        }
    }
    return text;
}

TEST_CASE("finished requests hold their slots until a later completion is polled") {
    Script script;
    script.post(1, {});
    script.post(2, SendFlag::Signaled);
    script.post(3, {});
    for (const std::uint64_t id : {1, 2, 3}) {
        script.add(RequestFinished{qp, Queue::Send, id, Status::Success, id == 2});
    }
    script.add(CompletionWritten{cq, {.id = 2, .qp = qp}});
    CHECK(script.host().queue_pairs[0].sends.size() == 3);
    CHECK(script.host().completion_queues[0].waiting.size() == 1);

    script.add(CompletionPolled{cq, {.id = 2, .qp = qp}});
    const HostState host = script.host();
    REQUIRE(host.queue_pairs[0].sends.size() == 1);
    CHECK(host.queue_pairs[0].sends[0].id == 3);
    CHECK(host.completion_queues[0].waiting.empty());
}

TEST_CASE("on hardware a poll alone frees slots, even if all requests have one id") {
    Script script(BackendKind::Hardware);
    script.post(0, {});
    script.post(0, SendFlag::Signaled);
    script.post(0, SendFlag::Signaled);
    script.add(ReceivePosted{.qp = qp});
    script.add(CompletionPolled{cq, {.qp = qp}});
    CHECK(script.host().queue_pairs[0].sends.size() == 1);
    CHECK(script.host().queue_pairs[0].receives.size() == 1);
    script.add(CompletionPolled{cq, {.qp = qp, .kind = CompletionKind::Receive}});
    CHECK(script.host().queue_pairs[0].sends.size() == 1);
    CHECK(script.host().queue_pairs[0].receives.empty());
}

TEST_CASE("a refused call changes nothing, and RESET forgets everything") {
    Script script;
    script.add(QpModified{qp, {.state = QpState::Rts}}, Errno::Invalid);
    CHECK(script.host().queue_pairs[0].state == QpState::Reset);
    script.add(QpModified{qp, {.state = QpState::Init, .port = 1}});
    script.add(ReceivePosted{.qp = qp});
    CHECK(script.host().queue_pairs[0].attributes.port == 1);
    script.add(QpModified{qp, {.state = QpState::Reset}});
    CHECK(!script.host().queue_pairs[0].attributes.port);
    CHECK(script.host().queue_pairs[0].receives.empty());
    script.add(Destroyed{ObjectKind::Qp, qp.value});
    CHECK(script.host().queue_pairs.empty());
}

TEST_CASE("a region knows which bytes changed, and ignores what lies outside it") {
    Script script;
    script.add(MrRegistered{.region = {Address{100}, 6}});
    script.add(MemorySeen{Address{100}, bytes_of("abcdef")});
    CHECK(script.host().regions[0].accesses.empty());
    script.add(MemorySeen{Address{100}, bytes_of("abXdYf")});
    script.add(DmaWritten{qp, Address{105}, 4, bytes_of("1234")});
    script.add(DmaWritten{qp, Address{200}, 1, bytes_of("!")});
    const RegionState region = script.host().regions[0];
    CHECK(*region.bytes == bytes_of("abXdY1"));
    REQUIRE(region.accesses.size() == 2);
    CHECK(std::pair(region.accesses[0].offset, region.accesses[0].length) == std::pair(2UL, 3UL));
    CHECK(std::pair(region.accesses[1].offset, region.accesses[1].length) == std::pair(5UL, 1UL));
}

TEST_CASE("a window opens when its bind has finished, and closes when its key is invalidated") {
    Script script;
    const WindowBinding binding{MwId{3}, MemoryKey{0x101}};
    script.add(MwAllocated{.window = binding.window, .rkey = MemoryKey{0x100}});
    script.add(SendPosted{qp, {.operation = Operation::BindWindow, .binding = binding}});
    CHECK(!script.host().windows[0].binding);
    script.add(RequestFinished{.qp = qp});
    CHECK(script.host().windows[0].binding.has_value());
    script.add(CompletionWritten{cq, {.qp = qp, .invalidated = binding.rkey}});
    CHECK(!script.host().windows[0].binding);
}

TEST_CASE("seeking in any order gives the states of one pass from the start") {
    const Trace trace = test::simulate("rdma-write").scenarios[0].trace;
    State plain;
    std::vector<std::string> expected{summary(plain)};
    while (plain.cursor < trace.events.size()) {
        plain.advance(trace);
        expected.push_back(summary(plain));
    }
    CHECK(plain.packets.empty());
    test::check_property([&](const std::vector<std::uint8_t>& from_the_end) {
        History history(trace, 7);
        for (const std::uint8_t back : from_the_end) {
            const std::size_t cursor = trace.events.size() - back % 100;
            RC_ASSERT(summary(history.at(cursor)) == expected[cursor]);
        }
    });
}

} // namespace
} // namespace rdmalab::trace
