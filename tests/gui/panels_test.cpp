#include "tests/gui/runs.hpp"
#include "tests/support/property.hpp"
#include "views/panels/layout.hpp"
#include "views/panels/packets/inspector.hpp"
#include "views/panels/walkthrough.hpp"

namespace rdmalab::views {
namespace {

using test::simulate;

void go_to(Walkthrough& walk, std::string_view step) {
    walk.player().go_to_step(test::step_named(walk.run().lesson, step));
    walk.note_progress();
}

TEST_CASE("stepping by event visits every step, and stepping back retraces it") {
    Walkthrough walk(simulate("rdma-write"));
    Player& player = walk.player();
    player.go_to_stop(0);
    for (std::size_t stop = 1; stop < player.stops().size(); ++stop) {
        const Stop before = player.stop();
        player.next_event();
        CHECK(player.stop().step - before.step <= 1);
        CHECK(player.at_end_of_step() <= (player.stop().cursor == walk.result().end));
        player.previous_event();
        CHECK(player.stop().cursor == before.cursor);
        player.next_event();
    }
    player.next_event();
    CHECK(player.stop().step + 1 == player.steps().size());
}

TEST_CASE("a host that waits for a copy to its GPU says so, and its peer does not") {
    Walkthrough walk(simulate("storage-and-gpus"));
    go_to(walk, "bounce");
    const auto cpu_of = [&](HostId host) {
        return describe_host(walk.moment(host, Language::English), host).cpu.text;
    };
    CHECK(cpu_of(HostId{1}) == "waits 8.006 us in cudaMemcpy");
    CHECK(cpu_of(HostId{0}) == "no RDMA work in this step");
}

TEST_CASE("a step that invites a change offers it, though an earlier step reads the value") {
    Walkthrough walk(simulate("ib-ethernet-roce"));
    go_to(walk, "aligned");
    CHECK(walk.step().parameters == std::vector<std::string>{"size"});
    go_to(walk, "guess-headers");
    CHECK(walk.step().parameters.empty());
}

TEST_CASE("a hop of nanoseconds stays on screen as long as a timeout of 67 ms") {
    Walkthrough walk(simulate("connect-qp", {.parameters = {{"qpn", "0xabc"}}}));
    Player& player = walk.player();
    const auto timed_out = std::ranges::find_if(walk.trace().events, [](const trace::Event& event) {
        return event.as<trace::TimerExpired>() != nullptr;
    });
    REQUIRE(timed_out != walk.trace().events.end());
    player.go_to_event(id_at<trace::EventId>(timed_out - walk.trace().events.begin()));
    CHECK(walk.trace()[player.stop().event.value()].as<trace::TimerExpired>() != nullptr);

    std::map<std::size_t, int> frames_at;
    for (player.replay_step(); player.moving(); player.tick(0.01)) {
        ++frames_at[player.stop_number()];
    }
    CHECK(frames_at.size() == player.step().last_stop - player.step().first_stop + 1);
    frames_at.erase(player.step().last_stop);
    for (const auto& [stop, frames] : frames_at) {
        CHECK(std::abs(frames - frames_at.begin()->second) <= 2);
    }
}

TEST_CASE("playing stops at a question, and goes on when asked again") {
    Walkthrough walk(simulate("rdma-write"));
    for (const std::string_view question : {"guess-target", "guess-reuse"}) {
        for (walk.player().play(); walk.player().moving();) {
            walk.player().tick(0.1);
        }
        CHECK(walk.step().id == question);
    }
}

TEST_CASE("the scrubber's knob follows the pointer to within a step") {
    Walkthrough walk(simulate("send-recv"));
    test::check_property([&](std::int16_t place) {
        const double fraction = place / 20000.0;
        walk.player().scrub_to(fraction);
        const double distance = std::abs(walk.player().scrubber() - std::clamp(fraction, 0.0, 1.0));
        RC_ASSERT(distance <= 1.0001 / static_cast<double>(walk.player().steps().size()));
    });
}

TEST_CASE("a packet moves steadily along its hop") {
    Walkthrough walk(simulate("rdma-write"));
    go_to(walk, "packet");
    std::map<trace::EventId, std::vector<float>> places;
    for (walk.player().replay_step(); walk.player().moving(); walk.player().tick(0.05)) {
        for (const auto& [id, packet] : walk.in_flight(SIZE_MAX)) {
            if (const auto hop = packet.hop) {
                places[*hop].push_back(
                    walk.player().progress(*hop, walk.flights().end_of(*hop).value()));
            }
        }
    }
    CHECK(places.size() == 2);
    for (const auto& [hop, along] : places) {
        CHECK(std::ranges::is_sorted(along));
        CHECK(along.front() < 0.15F);
        CHECK(along.back() > 0.85F);
    }
}

TEST_CASE("of a real cluster only the path is shown, and the rest is counted") {
    const auto file = test::shared_path("topologies/qdr_152.ibnetdiscover");
    if (!file) {
        return;
    }
    const Walkthrough walk(simulate("rdma-write", {.fabric = file->string()}));
    const PathMap& map = walk.path();
    CHECK(map.nodes().size() <= 8);
    CHECK(map.links().size() >= map.nodes().size() - 1);
    CHECK(map.nodes().size() + map.hidden_adapters() + map.hidden_switches() ==
          walk.trace().fabric.nodes.size());
}

TEST_CASE("a switch's idle hosts are left out, and many busy ones are folded together") {
    trace::Trace trace{.fabric = fabric::load("star:hosts=20").fabric};
    for (std::uint32_t host = 0; host < 12; ++host) {
        trace.events.push_back(
            {.node = trace.fabric[HostId{host}].adapters[0], .body = trace::DeviceOpened{}});
    }
    const PathMap map(trace, 0);
    CHECK(map.hidden_adapters() == 8);
    CHECK(map.columns() == 3);
    CHECK(map.rows() == PathMap::most_rows);
    CHECK(map.nodes().back().nodes.size() == 11 - (PathMap::most_rows - 1));
}

TEST_CASE("panels never overlap, and never leave the window") {
    test::check_property([](std::uint16_t wider, std::uint16_t taller, std::uint8_t kind) {
        const int width = 1100 + wider % 3000;
        const int height = 640 + taller % 1600;
        const float scale = scale_for(width, height);
        const Rect screen{0, 0, static_cast<float>(width) / scale,
                          static_cast<float>(height) / scale};
        const auto emphasis = static_cast<Emphasis>(kind % 5);
        const ScreenLayout at = lay_out(screen, {emphasis, PathMap::most_rows, true});
        const std::array panels{at.header,    at.lesson, at.fabric,  at.hosts,
                                at.selection, at.ladder, at.details, at.transport};
        RC_ASSERT(emphasis != Emphasis::Hosts || at.hosts.width >= 400);
        for (const Rect& panel : panels) {
            RC_ASSERT(panel.right() <= screen.width + 0.01F &&
                      panel.bottom() <= screen.height + 0.01F);
            RC_ASSERT(std::ranges::count_if(
                          panels, [&](Rect other) { return other.overlaps(panel); }) <= 1);
        }
    });
}

TEST_CASE("the inspector explains every field, beside its own bytes") {
    Walkthrough walk(simulate("rdma-write", {.parameters = {{"rkey", "0x01020304"}}}));
    go_to(walk, "poll");
    const auto row =
        std::ranges::find(walk.ladder_rows(Language::English), RowKind::Packet, &LadderRow::kind);
    const trace::PacketSent& packet = walk.sent(row->packet.value());
    const Inspection inspection = inspect(packet, Language::Chinese);
    const InspectedHeader& reth = inspection.headers.at(inspection.telling);
    CHECK(reth.name == "RETH");
    CHECK(reth.fields.at(1).bytes == std::vector<std::string>{"01 02 03 04"});
    CHECK(inspection.headers[0].fields[0].bytes == std::vector<std::string>{"0000 ...."});
    for (const InspectedHeader& header : inspection.headers) {
        for (const InspectedField& field : header.fields) {
            CHECK_MESSAGE(!field.explanation.empty(), field.name);
        }
    }
    CHECK(inspect(packet, Language::English, "the **LRH**, then the **BTH**").telling == 0);
}

TEST_CASE("nothing beyond the cursor is told") {
    Walkthrough walk(simulate("rdma-write"));
    go_to(walk, "post-guess");
    CHECK(walk.findings().listed.empty());
    CHECK(!walk.packet_in_focus(Language::English));
    go_to(walk, "refused");
    REQUIRE(walk.findings().listed.size() == 1);

    const auto chain = walk.with_causes(walk.findings().listed[0]);
    CHECK(walk.trace()[chain.back()].id == "wrong-key");
    walk.go_to_finding(chain.back());
    CHECK(
        walk.moment(HostId{0}, Language::English).state.hosts.at(HostId{0}).queue_pairs[0].state ==
        QpState::Rts);
    CHECK(walk.findings().listed.size() == 1);
}

} // namespace
} // namespace rdmalab::views
