#include "core/base/errors.hpp"
#include "core/fabric/shapes.hpp"
#include "core/trace/trace_file.hpp"
#include "lessons/traffic/patterns.hpp"
#include "lessons/traffic/traffic.hpp"
#include "tests/gui/runs.hpp"
#include "tests/support/property.hpp"
#include "views/panels/walkthrough.hpp"
#include "views/story/extent.hpp"

namespace rdmalab::views {
namespace {

using trace::Event;
using trace::Trace;

constexpr const char* two_leaves = "leaf-spine:leaves=2,spines=1,hosts=4";

traffic::Report incast(const std::string& shape, trace::RecordingOptions recording,
                       std::uint64_t bytes = 60'000, const std::string& fault = {}) {
    fabric::Fabric fabric = fabric::load(shape).fabric;
    auto flows = traffic::incast(traffic::cabled_hosts(fabric), bytes);
    recording.management_packets = false;
    traffic::Options options{.recording = std::move(recording)};
    if (!fault.empty()) {
        options.faults.push_back(fabric::parse_fault(fault));
    }
    return traffic::run(std::move(fabric), std::move(flows), options);
}

/// Reading it checks all that views rely on.
Trace through_a_file(const Trace& trace) {
    const test::TempFolder folder;
    trace::write_trace_file(folder / "t", std::array{&trace});
    return std::move(trace::read_trace_file(folder / "t").runs.at(0));
}

template <class Body>
std::set<PacketId> packets_with(const Trace& trace, const std::function<bool(const Event&)>& is) {
    std::set<PacketId> packets;
    for (const Event& event : trace.events) {
        if (const auto* body = event.as<Body>(); body != nullptr && (!is || is(event))) {
            packets.insert(body->packet);
        }
    }
    return packets;
}

TEST_CASE("a node's trace has just the packets that touch it, each to its end") {
    for (const std::string tech : {"", ",tech=roce"}) {
        const traffic::Report whole = incast(two_leaves + tech, {.events = true});
        for (const char* name : {"h3", "spine0"}) {
            CAPTURE(tech + name);
            const traffic::Report part =
                incast(two_leaves + tech, {.events = true, .filter = {.nodes = {name}}});
            CHECK(part.finish == whole.finish);
            const NodeId node = whole.trace.fabric.find_node(name);
            const auto touching = packets_with<trace::PacketHop>(whole.trace, [&](const Event& e) {
                return e.as<trace::PacketHop>()->from.node == node ||
                       e.as<trace::PacketHop>()->to.node == node;
            });
            const Trace read = through_a_file(part.trace);
            CHECK(read.filter.nodes == std::vector<std::string>{name});
            CHECK(packets_with<trace::PacketSent>(read, {}) == touching);
            CHECK(touching.size() > 10);
            CHECK(touching.size() < packets_with<trace::PacketSent>(whole.trace, {}).size());
            CHECK(Flights(read).at(read.events.size(), SIZE_MAX).size() <=
                  Flights(whole.trace).at(whole.trace.events.size(), SIZE_MAX).size());
        }
    }
}

TEST_CASE("a window counts from the flows' start, and a packet that it meets says when it left") {
    const traffic::Report whole = incast(two_leaves, {.events = true});
    const TraceIndex index(whole.trace);
    const Trace part = through_a_file(
        incast(two_leaves, {.events = true, .filter = {.from = 5us, .until = 9us}}).trace);
    const auto in_window = [&](const Event& event) {
        return event.time >= whole.origin + 5us && event.time <= whole.origin + 9us;
    };
    CHECK(packets_with<trace::PacketHop>(part, {}) ==
          packets_with<trace::PacketHop>(whole.trace, in_window));
    std::size_t met = 0;
    for (const Event& event : part.events) {
        if (const auto* sent = event.as<trace::PacketSent>()) {
            CHECK(in_window(event));
            CHECK(event.time - sent->earlier.value_or(Duration{}) ==
                  whole.trace[index.packet(sent->packet)->sent].time);
            met += sent->earlier ? 1 : 0;
        }
    }
    CHECK(met > 0);
    const FabricHistory history(part);
    CHECK(FabricState(history, part.events.size()).link(LinkId{0}).state == PortState::Active);
    CHECK(describe_extent(part, Language::English).at(0) == test::Containing{"from 5"});
}

TEST_CASE("filtering while a run goes and filtering afterwards keep the same events") {
    const Trace whole = incast(two_leaves, {.events = true}, 60'000, "loss:rate=5%").trace;
    for (trace::Filter filter : std::vector<trace::Filter>{{.kinds = {"packet-dropped"}},
                                                           {.from = 3us, .nodes = {"h0", "leaf1"}},
                                                           {.until = 4us, .kinds = {"adapter"}}}) {
        const Trace live =
            incast(two_leaves, {.events = true, .filter = filter}, 60'000, "loss:rate=5%").trace;
        filter.origin = whole.filter.origin;
        const Trace later = through_a_file(filtered(whole, filter, SIZE_MAX).trace);
        REQUIRE(live.events.size() == later.events.size());
        CHECK(live.events.size() < whole.events.size());
        CHECK(std::ranges::equal(live.events, later.events, [](const Event& a, const Event& b) {
            return dump(to_json(a)) == dump(to_json(b));
        }));
        if (!filter.from && !filter.until) {
            const auto lost = packets_with<trace::PacketDropped>(whole, {});
            CHECK(!lost.empty());
            CHECK(packets_with<trace::PacketSent>(live, {}) == lost);
        }
    }
}

TEST_CASE("a cap changes no result, says so, and hides no finding") {
    const traffic::Report whole = incast(two_leaves, {.events = true}, 60'000, "loss:rate=5%");
    const std::size_t most = whole.trace.events.size() / 2;
    const traffic::Report part =
        incast(two_leaves, {.events = true, .most_events = most}, 60'000, "loss:rate=5%");
    CHECK(part.finish == whole.finish);
    const Trace read = through_a_file(part.trace);
    CHECK(read.events.size() == most);
    CHECK(describe_extent(whole.trace, Language::English).empty());
    CHECK(describe_extent(read, Language::English).at(0) ==
          test::Containing{fmt::format("limit of {} events", most)});
    CHECK(Landmarks(read).findings(most).listed ==
          Landmarks(whole.trace).findings(whole.trace.events.size()).listed);
}

TEST_CASE("a filter that names nothing known is refused") {
    CHECK_THROWS_AS(incast(two_leaves, {.filter = {.nodes = {"leaf9"}}}), InputError);
    CHECK_THROWS_AS(incast(two_leaves, {.filter = {.kinds = {"packet"}}}), InputError);
}

TEST_CASE("flights and hosts' own histories agree with one pass over all events") {
    const Trace trace = test::simulate("rdma-write").scenarios[0].trace;
    const Flights flights(trace);
    const std::vector hosts{HostId{0}, HostId{1}};
    auto histories = histories_of(trace, hosts);
    for (trace::State plain; plain.cursor < trace.events.size();) {
        plain.advance(trace);
        const auto under_way = flights.at(plain.cursor, SIZE_MAX);
        REQUIRE(under_way.size() == plain.packets.size());
        for (const auto& [id, packet] : under_way) {
            REQUIRE(packet.hop == plain.packets.at(id).hop);
        }
        for (const auto& [id, host] : plain.hosts) {
            const trace::HostState& own = histories.at(id).at(plain.cursor).hosts.at(id);
            REQUIRE(std::ranges::equal(own.queue_pairs, host.queue_pairs, {},
                                       &trace::QueuePairState::touched,
                                       &trace::QueuePairState::touched));
        }
    }
}

TEST_CASE("a buffer's worst over a long span is that of all of its samples") {
    const Trace trace = incast("star:hosts=3,tech=roce", {.sample_period = 200ns}, 600'000).trace;
    const FabricHistory history(trace);
    const Traffic traffic(history);
    const fabric::PortRef port = history.cabling().plug({trace.fabric.find_node("h0"), 1})->peer;
    std::vector<trace::PortSample> own = trace.samples;
    std::erase_if(own, [&](const trace::PortSample& sample) { return sample.port != port; });
    REQUIRE(own.size() > 400);
    test::check_property([&](std::uint16_t a, std::uint16_t b) {
        const std::size_t first = a % 200;
        const std::size_t last = own.size() - 1 - b % 190;
        std::uint32_t most = 0;
        for (std::size_t at = first + 1; at <= last; ++at) {
            for (const trace::LaneSample& lane : own[at].lanes) {
                most = std::max(most, lane.queued);
            }
        }
        const TimeSpan span{own[first].time, own[last].time};
        RC_ASSERT(std::ranges::max(traffic.lanes(port, span), {}, &LaneBuffers::most_queued)
                      .most_queued == most);
        RC_ASSERT(traffic.longest_queue(port, span) == most);
    });
}

} // namespace
} // namespace rdmalab::views
