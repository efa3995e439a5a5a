#include "core/wire/frame_codec.hpp"
#include "core/wire/packet.hpp"
#include "tests/views/sample_trace.hpp"
#include "views/panels/fabric/fabric_words.hpp"
#include "views/panels/fabric/forwarding.hpp"
#include "views/panels/packets/inspector.hpp"
#include "views/story/ladder.hpp"
#include "views/story/layers.hpp"
#include "views/story/narration.hpp"

#include <utility>

namespace rdmalab::test {
namespace {

/// "IPv4 20 + UDP 8", or "-".
std::string sizes_text(std::span<const views::PacketPart> parts) {
    std::vector<std::string> each;
    for (const views::PacketPart& part : parts) {
        each.push_back(fmt::format("{} {}", part.name, part.size));
    }
    return each.empty() ? "-" : join(each, " + ");
}

trace::PacketSent sent_frame(const wire::Frame& frame, std::uint32_t length,
                             const wire::Transport& transport = {}) {
    const Bytes payload(length);
    return {.link_layer = LinkLayer::Ethernet,
            .label = wire::label(frame, transport, payload),
            .payload = length,
            .size = wire::frame_size(frame, transport, length),
            .bytes = wire::emit(frame, transport, payload)};
}

/// From h0 to h1, or back.
void send_segment(SampleTrace& sample, bool forward, wire::Tcp tcp, std::uint32_t length = 0) {
    const IpAddress from{forward ? 1U : 2U};
    const IpAddress to{forward ? 2U : 1U};
    trace::PacketSent packet = sent_frame({.ip = {from, to}, .body = tcp}, length);
    packet.packet = id_at<PacketId>(sample.trace.events.size());
    sample.on(forward ? "h0" : "h1", std::move(packet));
}

TEST_CASE("TCP's segments are numbered from the SYN, and one that is sent again is known") {
    SampleTrace sample;
    const std::uint32_t first = UINT32_MAX - 100;
    send_segment(sample, true, {.sequence = first, .syn = true});
    send_segment(sample, true, {.sequence = first + 1}, 1000);
    send_segment(sample, true, {.sequence = first + 1001}, 1000);
    send_segment(sample, false, {.acknowledgement = first + 1001, .ack = true});
    send_segment(sample, true, {.sequence = first + 1001}, 1000);
    const views::TraceIndex index(sample.trace);
    const views::Ladder ladder = views::build_ladder(index);
    std::vector<std::string> rows;
    for (const views::LadderRow& row : ladder.rows) {
        rows.push_back(row.numbering + (row.resend ? " again" : ""));
        CHECK_FALSE(row.psn);
    }
    CHECK(join(rows, ", ") == "seq 0, seq 1, seq 1001, ack 1001, seq 1001 again");
    CHECK(ladder.rows.back().to == 1);
    CHECK(views::narrate(index, trace::EventId{4}, Language::English).sentence ==
          "h0 sends TCP data (seq 1001) again.");
}

TEST_CASE("an ARP request is drawn to those who take part, and to no bystander") {
    SampleTrace sample;
    trace::PacketSent request = sent_frame({.body = wire::Arp{}}, 0);
    request.packet = PacketId{1};
    sample.on("h0", request);
    for (const char* host : {"h1", "h2"}) {
        sample.on(host, trace::PacketReceived{.packet = request.packet});
        sample.on(host, trace::KernelStep{.work = trace::KernelWork::Interrupt});
    }
    sample.on("h2", sent_frame({.body = wire::Arp{.operation = wire::Arp::Operation::Reply}}, 0));
    const views::Ladder ladder = views::build_ladder(views::TraceIndex(sample.trace));
    REQUIRE(ladder.columns.size() == 2);
    CHECK(ladder.columns[1].name == "h2");
    CHECK(ladder.rows.size() == 3);
}

TEST_CASE("the same data on InfiniBand, RoCE and TCP is aligned by layer, even if cut short") {
    const wire::Transport write{
        .bth = {.opcode = wire::opcode_for(QpType::Rc, wire::Message::Write)}};
    const trace::PacketSent native{.link_layer = LinkLayer::InfiniBand,
                                   .size = wire::wire_size({.transport = write}, 1000),
                                   .bytes =
                                       wire::emit(wire::Headers{.transport = write}, Bytes(1000))};
    trace::PacketSent roce = sent_frame({}, 1000, write);
    roce.bytes.resize(128);
    const trace::PacketSent tcp =
        sent_frame({.body = wire::Tcp{.timestamps = wire::Tcp::Timestamps{}}}, 1000);
    std::vector<std::string> rows;
    for (const auto& layer :
         views::align(std::array{&native, &std::as_const(roce), &tcp}, Language::English)) {
        rows.push_back(fmt::format("{} | {} | {}", sizes_text(layer.parts[0]),
                                   sizes_text(layer.parts[1]), sizes_text(layer.parts[2])));
    }
    CHECK(rows ==
          std::vector<std::string>{"Delimiters 2 | Preamble 8 + Gap 12 | Preamble 8 + Gap 12",
                                   "LRH 8 | Ethernet 14 | Ethernet 14", "- | IPv4 20 | IPv4 20",
                                   "BTH 12 + RETH 16 | UDP 8 + BTH 12 + RETH 16 | TCP 32",
                                   "Payload 1000 | Payload 1000 | Payload 1000",
                                   "ICRC 4 + VCRC 2 | ICRC 4 + FCS 4 | FCS 4"});
}

TEST_CASE("within a layer, headers of one name stand on one line") {
    const views::PacketPart bth{.name = "BTH"};
    const views::PacketPart reth{.name = "RETH"};
    const views::AlignedLayer layer{
        .parts = {{bth, reth}, {{.name = "UDP"}, bth, reth}, {{.name = "TCP"}}}};
    std::string shown;
    for (const auto& line : views::lines_of(layer)) {
        for (const views::PacketPart* part : line) {
            shown += part != nullptr ? part->name + " " : "- ";
        }
        shown += "| ";
    }
    CHECK(shown == "- UDP TCP | BTH BTH - | RETH RETH - | ");
}

TEST_CASE("the inspector opens the header that says what a frame is for") {
    const auto opened = [](const decltype(wire::Frame::body)& body) {
        const auto inspection = views::inspect(sent_frame({.body = body}, 0), Language::English);
        return inspection.headers.at(inspection.telling).name;
    };
    CHECK(opened(wire::Tcp{}) == "TCP");
    CHECK(opened(wire::Udp{}) == "UDP");
    CHECK(opened(wire::Icmp{}) == "ICMP");
    CHECK(opened(wire::Arp{}) == "ARP");
    CHECK(opened(wire::Pause{}) == "PFC");
    CHECK(opened(wire::Roce{}) == "BTH");
}

TEST_CASE("an Ethernet fabric is told of by its addresses and its pauses, and has no LIDs") {
    SampleTrace sample;
    sample.trace.fabric = fabric::load("star:hosts=3,tech=roce").fabric;
    const NodeId h1 = sample.trace.fabric.find_node("h1");
    const NodeId s0 = sample.trace.fabric.find_node("s0");
    sample.on("h1",
              trace::LinkChanged{.port = 1, .state = PhysicalState::LinkUp, .ethernet_gbps = 25});
    sample.on("s0", trace::MacLearned{fabric::mac_of({h1, 1}), 2});
    const views::FabricHistory history(sample.trace);
    const views::FabricState state(history, 2);
    const std::string node = join(views::describe_node(state, h1, Language::English), "\n");
    CHECK(node == Containing{"ACTIVE, eth1 172.16.0.2/"});
    CHECK(node.find("LID") == std::string::npos);
    CHECK(views::link_label(state.link(history.cabling().plug({h1, 1})->link), Language::English) ==
          "25GbE");
    CHECK(views::term_for(state, "legend.stall") == "legend.stall.ethernet");
    CHECK(views::ethernet_table(state, s0).at(0).owner == fabric::PortRef{h1, 1});
    CHECK(views::ethernet_table({history, 1}, s0).empty());
    CHECK(views::ports_text(std::vector<PortNumber>{1, 2, 3, 7}) == "1-3,7");
}

} // namespace
} // namespace rdmalab::test
