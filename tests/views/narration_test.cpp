#include "core/wire/packet.hpp"
#include "tests/views/sample_trace.hpp"
#include "views/catalogue.hpp"
#include "views/findings.hpp"
#include "views/story/narration.hpp"

#include <sstream>

using namespace rdmalab;
using namespace rdmalab::trace;
using test::Containing;
using test::for_each_value;
using test::SampleTrace;

namespace {

std::string sentence(const SampleTrace& sample, EventId id) {
    return views::narrate(views::TraceIndex(sample.trace), id, Language::English).sentence;
}

template <class... Bodies>
void add_one_of_each(SampleTrace& sample, const std::variant<Bodies...>& /*kinds*/) {
    const auto add = [&]<class Body>(Body body) {
        if constexpr (std::is_same_v<Body, PortChanged>) {
            body.state = PortState::Down;
        }
        sample.on("h0", std::move(body));
    };
    (add(Bodies{}), ...);
}

/// The events whose message is picked by a value.
void add_every_variety(SampleTrace& sample) {
    for_each_value<QpState>([&](QpState state) {
        sample.on("h0", QpFailed{Qpn{}, state == QpState::Sqe ? QpState::Error : QpState::Sqe});
        sample.on("h0", QpModified{Qpn{}, {.state = state}});
    });
    for_each_value<CpuWork>([&](CpuWork work) { sample.on("h0", CpuBusy{work}); });
    for_each_value<Timer>([&](Timer timer) { sample.on("h0", TimerExpired{.timer = timer}); });
    for_each_value<PortState>([&](PortState state) { sample.on("s0", PortChanged{1, state}); });
    sample.on("h0", PortChanged{1, PortState::Init, Lid{7}});
    sample.on("h0", RequestFetched{.with_doorbell = true});
    for_each_value<ManagerState>(
        [&](ManagerState state) { sample.on("h0", ManagerChanged{1, state}); });
    for (const char* label :
         {"SubnGet(NodeInfo)", "SubnGetResp(NodeInfo)", "SubnTrap(Notice)",
          "SubnTrapRepress(Notice)", "PerfGet(PortCounters)", "VendorGet(ibping)"}) {
        sample.send("h0", 2, label, 0);
    }
    for (const char* label :
         {"TCP SYN", "TCP SYN-ACK", "TCP data", "TCP ACK", "TCP FIN", "TCP RST", "UDP",
          "IP fragment", "ARP request", "ARP reply", "ICMP echo request", "ICMP echo reply",
          "ICMP time exceeded", "PFC pause", "PFC resume", "CNP"}) {
        sample.send("h0", 2, label, 0);
    }
    for (const bool flag : {false, true}) {
        sample.on("s0", PauseRequested{.pause = flag});
        sample.on("s0", PauseChanged{.paused = flag});
        for_each_value<KernelWork>(
            [&](KernelWork work) { sample.on("h0", KernelStep{.work = work, .receiving = flag}); });
        for_each_value<SocketCall>([&](SocketCall call) {
            sample.on("h0", SocketCalled{.call = call,
                                         .type = flag ? SocketType::Stream : SocketType::Datagram});
        });
    }
    for (const char* state : {"INCOMPLETE", "REACHABLE", "STALE", "FAILED"}) {
        sample.on("h0", NeighbourChanged{.state = state});
    }
    for_each_value<RateStep>([&](RateStep step) { sample.on("h0", RateChanged{.reason = step}); });
    for_each_value<TcpState>(
        [&](TcpState state) { sample.on("h0", TcpStateChanged{.to = state}); });
    for_each_value<TcpRepair>([&](TcpRepair why) { sample.on("h0", TcpRepaired{.why = why}); });
    for_each_value<Store>([&](Store store) {
        sample.on("h0", DataCopied{.from = store});
        sample.on("h0", DataCopied{.to = store});
    });
    for_each_value<SweepPhase>([&](SweepPhase phase) { sample.on("h0", Sweep{phase}); });
    for_each_value<CmCall>([&](CmCall call) { sample.on("h0", CmCalled{.call = call}); });
    for_each_value<CmEventType>(
        [&](CmEventType type) { sample.on("h0", CmEventTaken{.event = {.type = type}}); });
    for_each_value<Status>([&](Status status) {
        sample.on("h0", RequestFinished{.status = status});
        sample.on("h0", CompletionPolled{.completion = {.status = status}});
    });
}

} // namespace

TEST_CASE("every event has a whole sentence in both languages") {
    SampleTrace sample;
    sample.trace.findings.push_back({.id = "doctor-no-device"});
    add_one_of_each(sample, EventBody{});
    add_every_variety(sample);
    const views::TraceIndex index(sample.trace);
    for (std::size_t i = 0; i < sample.trace.events.size(); ++i) {
        for_each_value<Language>([&](Language language) {
            const auto narration = views::narrate(index, id_at<EventId>(i), language);
            CAPTURE(narration.sentence);
            CHECK(narration.sentence.find('{') == std::string::npos);
            CHECK(narration.sentence.ends_with(language == Language::English ? "." : "。"));
            CHECK(views::has_text("category." + to_text(narration.category)));
        });
    }
}

TEST_CASE("every opcode is explained, and not merely named") {
    for (unsigned number = 0; number < wire::operations.size(); ++number) {
        const auto opcode = static_cast<wire::Opcode>(number);
        if (wire::is_defined(opcode)) {
            SampleTrace sample;
            const std::string label = wire::label({.bth = {.opcode = opcode}}, {});
            sample.send("h0", 2, label, 7);
            CHECK(sentence(sample, EventId{0}) == Containing{"PSN 7"});
        }
    }
}

TEST_CASE("a refused call is trouble, and names its errno") {
    SampleTrace sample;
    const EventId call = sample.on("h1", MrRegistered{}, Errno::NoMemory);
    const auto narration = views::narrate(views::TraceIndex(sample.trace), call, Language::English);
    CHECK(narration.sentence ==
          "h1 calls ibv_reg_mr, which fails with ENOMEM and changes nothing.");
    CHECK(narration.category == views::Category::Call);
    CHECK(narration.trouble);
}

TEST_CASE("a sender's completion is no receive, even if the driver flags immediate data") {
    SampleTrace sample;
    const Completion completion{.id = 2, .kind = CompletionKind::Write, .immediate = 0};
    CHECK(sentence(sample, sample.on("h0", CompletionPolled{.completion = completion})) ==
          Containing{"request 2 (RDMA_WRITE) is done"});
}

TEST_CASE("a change of memory is told by the region's label, once") {
    SampleTrace sample;
    const Region region{.address = Address{0x1000}, .length = 8, .lkey = MemoryKey{5}};
    sample.on("h1", MrRegistered{.region = region});
    sample.on("h1", MemorySeen{region.address, Bytes(8)});
    sample.on("h1", Labelled{ObjectKind::Mr, 5, "inbox"});
    const MemorySeen look{region.address, test::bytes_of({"\0\0Hi!\0\0\0", 8})};
    const EventId first = sample.on("h1", look);
    const EventId second = sample.on("h1", look);
    CHECK(sentence(sample, first) ==
          "h1's memory has changed: 3 bytes at inbox+2 now read \"Hi!\".");
    CHECK_FALSE(views::TraceIndex(sample.trace).memory_change(second));
}

TEST_CASE("a finding's account runs from the symptom to the root cause") {
    SampleTrace sample;
    sample.trace.findings = {{.id = "doctor-locked-memory", .details = {{"kib", 64}}, .count = 8},
                             {.id = "from-a-newer-version",
                              .details = {{"qp", "\x1b[2J"}},
                              .time = 4100ns,
                              .host = HostId{1},
                              .because = FindingId{0},
                              .likely = true,
                              .flushed = 9}};
    CHECK(views::leading_findings(sample.trace) == std::vector{FindingId{1}});

    const auto account = views::account_of(sample.trace, FindingId{1}, Language::English);
    CHECK(account.heading == Containing{"Error on h1 at 4.1 us: the likely"});
    REQUIRE(account.because.size() == 1);
    CHECK(account.because[0] == Containing{"(8 times)"});
    CHECK(account.consequences.at(0) == Containing{"9 more requests were flushed"});
    CHECK(account.remedy ==
          views::text("remedy.doctor-locked-memory", Language::English, {{"kib", 64}}));

    std::ostringstream printed;
    views::print_findings(printed, sample.trace);
    CHECK(printed.str() == Containing{"from-a-newer-version qp=\\x1b[2J\n  Because: "});
}

TEST_CASE("a finding that names itself as its cause does not hang its account") {
    SampleTrace sample;
    sample.trace.findings = {{.id = "loop", .because = FindingId{0}}};
    CHECK(views::account_of(sample.trace, FindingId{0}, Language::English).because.empty());
    CHECK(views::leading_findings(sample.trace).size() == 1);
}
