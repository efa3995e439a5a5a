// Each case is one conversation on the wire, with one thing going wrong.

#include "core/verbs/timers.hpp"
#include "tests/sim/rig.hpp"

#include <cstring>

namespace rdmalab::test {
namespace {

struct Connected : Rig {
    Connected() { join(a, b); }

    Status write(std::uint32_t length) { return a.finish(a.request(Operation::Write, b, length)); }
    bool same(std::size_t length) const {
        return std::memcmp(a.memory.data(), b.memory.data(), length) == 0;
    }
};

} // namespace

TEST_CASE_FIXTURE(Connected,
                  "a message is cut at the MTU, and only its last packet is acknowledged") {
    CHECK(write(3500) == Status::Success);
    CHECK(packets() == Texts{"h0 WRITE First 100", "h0 WRITE Middle 101", "h0 WRITE Middle 102",
                             "h0 WRITE Last 103", "h1 ACK 103"});
    CHECK(findings(trace::Severity::Note).empty());
}

TEST_CASE_FIXTURE(Connected, "each event names its cause, from the poll back to the post") {
    REQUIRE(write(8) == Status::Success);
    const trace::Trace& trace = simulation->trace();
    Texts story;
    for (auto cause = events<trace::CompletionPolled>().back().cause; cause;
         cause = trace[*cause].cause) {
        story.emplace(story.begin(),
                      std::visit([](const auto& body) { return body.name; }, trace[*cause].body));
    }
    CHECK(story == Texts{"send-posted", "doorbell", "request-fetched", "dma-read", "packet-sent",
                         "packet-hop", "packet-hop", "packet-received", "dma-written",
                         "packet-sent", "packet-hop", "packet-hop", "packet-received",
                         "request-finished", "completion-written"});
}

TEST_CASE_FIXTURE(Connected, "a gap draws one NAK, and the sender goes back to it") {
    fault("drop:psn=101");
    CHECK(write(3500) == Status::Success);
    CHECK(packets() == Texts{"h0 WRITE First 100", "h0 WRITE Middle 101", "h0 WRITE Middle 102",
                             "h0 WRITE Last 103", "h1 NAK (PSN sequence) 101",
                             "h0 WRITE Middle 101", "h0 WRITE Middle 102", "h0 WRITE Last 103",
                             "h1 ACK 103"});
    CHECK(same(3500));
    CHECK(counter("ack_timeouts") == 0);
    CHECK(findings().empty());
}

TEST_CASE_FIXTURE(Connected, "a lost resend draws no second NAK, and waits for the timeout") {
    fault("drop:psn=101,from=h0,count=2");
    CHECK(write(3500) == Status::Success);
    CHECK(std::ranges::count(packets(), "h1 NAK (PSN sequence) 101") == 1);
    CHECK(counter("ack_timeouts") == 1);
    CHECK(simulation->now() - start > ack_timeout(14));
}

TEST_CASE_FIXTURE(Connected, "a corrupt packet fails its CRC, and is as good as lost") {
    fault("corrupt:opcode=write-first");
    CHECK(write(2000) == Status::Success);
    CHECK(same(2000));
    CHECK(chain("bad-crc") == Texts{"bad-crc", "fault-corrupt"});
}

TEST_CASE_FIXTURE(Connected,
                  "after a lost ACK a SEND is acknowledged again, and not received again") {
    b.post_receive(64);
    b.post_receive(64, 64);
    fault("drop:opcode=ack");
    CHECK(a.finish(a.request(Operation::Send, b, 8)) == Status::Success);
    CHECK(packets() == Texts{"h0 SEND Only 100", "h1 ACK 100", "h0 SEND Only 100", "h1 ACK 100"});
    CHECK(b.cq.poll().has_value());
    CHECK_FALSE(b.cq.poll().has_value());
}

TEST_CASE_FIXTURE(Connected, "a later ACK stands in for a lost one") {
    fault("drop:opcode=ack");
    a.post(a.request(Operation::Write, b, 8));
    CHECK(write(8) == Status::Success);
    CHECK(a.cq.wait().status == Status::Success);
    CHECK(counter("retransmitted_packets") == 0);
}

TEST_CASE_FIXTURE(Connected,
                  "a duplicate atomic gets its first answer, and is not carried out again") {
    b.memory[0] = std::byte{41};
    fault("drop:opcode=atomic-ack");
    CHECK(a.finish(a.request(Operation::FetchAdd, b, 8)) == Status::Success);
    CHECK(packets() ==
          Texts{"h0 FetchAdd 100", "h1 Atomic ACK 100", "h0 FetchAdd 100", "h1 Atomic ACK 100"});
    CHECK(a.memory[0] == std::byte{41});
    CHECK(b.memory[0] == std::byte{42});
}

TEST_CASE_FIXTURE(Connected, "a lost READ response is asked for again, from where it stopped") {
    b.fill(2);
    fault("drop:opcode=read-response-middle");
    CHECK(a.finish(a.request(Operation::Read, b, 2500)) == Status::Success);
    CHECK(packets() == Texts{"h0 READ Request 100", "h1 READ Response First 100",
                             "h1 READ Response Middle 101", "h1 READ Response Last 102",
                             "h0 READ Request 101", "h1 READ Response First 101",
                             "h1 READ Response Last 102"});
    CHECK(same(2500));
}

TEST_CASE_FIXTURE(Connected,
                  "an ACK for a later request does not complete a READ whose data was lost") {
    b.fill(2);
    fault("drop:opcode=read-response");
    a.post(a.request(Operation::Read, b, 100));
    a.post(a.request(Operation::Write, b, 8, 4096));
    CHECK(a.cq.wait().kind == CompletionKind::Read);
    CHECK(same(100));
    CHECK(a.cq.wait().kind == CompletionKind::Write);
    CHECK(counter("ack_timeouts") == 0);
}

TEST_CASE_FIXTURE(Connected, "a delayed packet is first missed, and then a duplicate") {
    fault("delay:by=50us,opcode=write-first");
    CHECK(write(2000) == Status::Success);
    settle();
    CHECK(findings(trace::Severity::Note) == Texts{"fault-delay", "out-of-sequence", "duplicate"});
}

TEST_CASE_FIXTURE(Rig, "PSNs wrap, also while a loss is being mended") {
    join(a, b, {}, Psn{0xfffffe});
    fault("drop:psn=16777215");
    CHECK(a.finish(a.request(Operation::Write, b, 4096)) == Status::Success);
    CHECK(packets().back() == "h1 ACK 1");
    CHECK(counter("retransmitted_packets") == 3);
}

TEST_CASE_FIXTURE(Rig, "tries are one more than retry_cnt, a timeout apart") {
    join(a, b, {.timeout = 10, .retry_count = 3});
    fault("loss:rate=100%");
    CHECK(a.finish(a.request(Operation::Write, b, 8)) == Status::RetryExceeded);
    const auto sent = events<trace::PacketSent>();
    REQUIRE(sent.size() == 4);
    CHECK(sent[3].time - sent[2].time == Duration(4'194'304ns));
    CHECK(chain("retry-exceeded") == Texts{"retry-exceeded", "fault-loss"});
}

TEST_CASE_FIXTURE(Rig, "an RNR NAK pauses the sender for the receiver's timer") {
    join(a, b, {.rnr_retry = 2, .min_rnr_timer = 14});
    CHECK(a.finish(a.request(Operation::Send, b, 8)) == Status::RnrRetryExceeded);
    const auto sent = events<trace::PacketSent>();
    REQUIRE(sent.size() == 6);
    CHECK(sent[2].time - sent[1].time > 1280us);
    CHECK(sent[2].time - sent[1].time < 1282us);
    CHECK(chain("rnr-retry-exceeded") == Texts{"rnr-retry-exceeded", "no-receive"});
}

TEST_CASE_FIXTURE(Connected,
                  "a WRITE with immediate data resumes at the packet that found no receive") {
    a.post(a.request(Operation::WriteWithImm, b, 2000));
    settle(100us);
    b.post_receive(0);
    CHECK(a.cq.wait().status == Status::Success);
    CHECK(packets() == Texts{"h0 WRITE First 100", "h0 WRITE Last with Immediate 101",
                             "h1 RNR NAK 101", "h0 WRITE Last with Immediate 101", "h1 ACK 101"});
    CHECK(b.cq.wait().length == 2000);
}

TEST_CASE("a timeout shorter than the round trip is named as the cause") {
    Rig rig({.fabric = "direct:delay=1ms"});
    join(rig.a, rig.b, {.timeout = 2});
    CHECK(rig.a.finish(rig.a.request(Operation::Write, rig.b, 8)) == Status::RetryExceeded);
    CHECK(rig.findings() == Texts{"timeout-too-short"});
}

TEST_CASE("dropping a packet by its id leaves all before it as it was") {
    const auto run = [](const std::string& fault) {
        Connected rig;
        if (!fault.empty()) {
            rig.fault(fault);
        }
        REQUIRE(rig.write(8192) == Status::Success);
        Texts sent;
        for (const trace::Event& event : rig.events<trace::PacketSent>()) {
            sent.push_back(fmt::format("{} at {}", to_text(event.as<trace::PacketSent>()->packet),
                                       event.time.count()));
        }
        return sent;
    };
    const Texts plain = run("");
    const Texts changed = run("drop:packet=" + plain.at(4).substr(0, plain.at(4).find(' ')));
    CHECK(changed.size() > plain.size());
    CHECK(std::equal(plain.begin(), plain.begin() + 5, changed.begin()));
    CHECK(run("") == plain);
}

} // namespace rdmalab::test
