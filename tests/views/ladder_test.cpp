#include "tests/views/sample_trace.hpp"
#include "views/terminal/ladder_text.hpp"

#include <algorithm>
#include <sstream>

using namespace rdmalab;
using namespace rdmalab::trace;
using test::Containing;
using test::SampleTrace;
using views::RowKind;

namespace {

views::Ladder ladder_of(const SampleTrace& sample, const views::LadderOptions& options = {}) {
    return views::build_ladder(views::TraceIndex(sample.trace), options);
}

std::string drawing_of(const SampleTrace& sample) {
    std::ostringstream out;
    views::Screen screen(out, {});
    views::draw_ladder(screen, ladder_of(sample), {});
    return out.str();
}

SampleTrace write_with_one_loss() {
    SampleTrace sample;
    sample.connect();
    sample.on("h0", SendPosted{.request = {.operation = Operation::Write}});
    sample.on("s0", PacketDropped{sample.send("h0", 2, "WRITE Only", 7)});
    sample.on("h0", TimerExpired{.timer = Timer::Ack, .duration = 2ms});
    sample.on("h1", PacketReceived{sample.send("h0", 2, "WRITE Only", 7)});
    sample.on("h0", PacketReceived{sample.send("h1", 1, "ACK", 7)});
    sample.on("h0", CompletionWritten{.completion = {.kind = CompletionKind::Write}});
    return sample;
}

} // namespace

TEST_CASE("a ladder shows where a packet was lost, and that the next is a resend") {
    const SampleTrace sample = write_with_one_loss();
    const views::Ladder ladder = ladder_of(sample);
    REQUIRE(ladder.columns.size() == 2);
    REQUIRE(ladder.rows.size() == 6);
    CHECK(ladder.rows[1].to == std::optional<std::size_t>(1));
    CHECK(ladder.rows[1].end - ladder.rows[1].start == Duration(1us));
    CHECK(ladder.note.empty());
    CHECK(drawing_of(sample) == "             h0          h1\n"
                                "      +4 us  *           │   post RDMA_WRITE\n"
                                "      +5 us  ├─────x     │   WRITE Only, PSN 7, dropped at s0\n"
                                "      +7 us  *           │   no ACK in 2 ms\n"
                                "      +8 us  ├──────────>│   WRITE Only, PSN 7, again\n"
                                "     +10 us  │<──────────┤   ACK, PSN 7\n"
                                "     +12 us  *           │   CQE RDMA_WRITE\n");
}

TEST_CASE("a range knows of what happened outside it") {
    const views::Ladder ladder = ladder_of(write_with_one_loss(), {.begin = 8, .end = 9});
    REQUIRE(ladder.rows.size() == 1);
    CHECK(ladder.rows[0].resend);
    CHECK(ladder.rows[0].end_event == std::optional(EventId{9}));
}

TEST_CASE("the same PSN to another host, or on a new connection, is no resend") {
    SampleTrace sample;
    sample.connect();
    sample.send("h0", 2, "SEND Only", 0);
    sample.send("h0", 3, "SEND Only", 0);
    sample.connect();
    sample.send("h0", 2, "SEND Only", 0);
    CHECK(std::ranges::none_of(ladder_of(sample).rows, &views::LadderRow::resend));
}

TEST_CASE("management packets are one row unless they are asked for") {
    SampleTrace sample;
    for (int i = 0; i < 3; ++i) {
        sample.on("s0", PacketReceived{sample.send("h0", 0, "SubnGet(NodeInfo)", 0)});
    }
    const views::Ladder folded = ladder_of(sample);
    REQUIRE(folded.rows.size() == 1);
    CHECK(folded.rows[0].label == "3 management packets");
    const views::Ladder whole = ladder_of(sample, {.management = true});
    CHECK(whole.rows.size() == 3);
    CHECK(whole.columns.at(1).name == "s0");
}

TEST_CASE("a multicast has a row for each receiver") {
    SampleTrace sample;
    const PacketId packet = sample.send("h1", 0, "SEND Only", 0);
    sample.on("h2", PacketReceived{packet});
    sample.on("h0", PacketReceived{packet});
    sample.on("h0", PacketDropped{packet});
    const views::Ladder ladder = ladder_of(sample);
    REQUIRE(ladder.rows.size() == 2);
    CHECK(ladder.columns.at(ladder.rows[0].to.value_or(0)).name == "h2");
    CHECK(ladder.rows[0].lost_at.empty());
    CHECK(ladder.rows[1].lost_at == "h0");
}

TEST_CASE("a hardware run shows what was observed, and says what was not") {
    SampleTrace sample;
    sample.trace.backend = BackendKind::Hardware;
    sample.on("h0", MessageSent{HostId{1}, Bytes(4)});
    const EventId read = sample.on("h1", MessageReceived{HostId{0}});
    sample.on("h1", CompletionPolled{});
    const views::Ladder ladder = ladder_of(sample);
    REQUIRE(ladder.rows.size() == 2);
    CHECK(ladder.rows[0].end_event == std::optional(read));
    CHECK(ladder.rows[1].kind == RowKind::Completion);
    CHECK(ladder.note == Containing{"does not reveal its packets"});
}

TEST_CASE("200,000 events make a ladder of a few lines") {
    SampleTrace sample;
    sample.connect();
    for (std::uint32_t psn = 0; psn < 50'000; ++psn) {
        sample.on("h1", PacketReceived{sample.send("h0", 2, "SEND Only", psn)});
        sample.on("h0", PacketReceived{sample.send("h1", 1, "ACK", psn)});
    }
    const std::string drawing = drawing_of(sample);
    CHECK(std::ranges::count(drawing, '\n') == 4);
    CHECK(drawing == Containing{"those 2 rows come 49999 more times"});
}
