#include "tests/gui/runs.hpp"
#include "tests/support/property.hpp"
#include "views/panels/fabric/fabric_words.hpp"
#include "views/panels/fabric/sweep_view.hpp"
#include "views/panels/map/map_marks.hpp"
#include "views/panels/map/node_names.hpp"
#include "views/panels/survey.hpp"
#include "views/panels/traffic/table_plot.hpp"
#include "views/panels/traffic/traffic_plots.hpp"

namespace rdmalab::views {
namespace {

lessons::LessonRun survey(const std::string& source, std::vector<std::string> faults = {}) {
    return lessons::run_lesson(survey_of(fabric::load(source).fabric),
                               {.fabric = source, .faults = {{"survey", std::move(faults)}}});
}

float seven_a_letter(std::string_view text) {
    return 7 * as_length(text.size());
}

std::vector<std::size_t> tier_sizes(const Structure& structure) {
    std::vector<std::size_t> sizes;
    for (const Tier& tier : structure.tiers) {
        sizes.push_back(0);
        for (const SwitchGroup& group : tier) {
            sizes.back() += group.size();
        }
    }
    return sizes;
}

bool boxes_are_apart(const MapLayout& layout) {
    const Rect whole{-1, -1, layout.size.x + 2, layout.size.y + 2};
    for (auto one = layout.boxes.begin(); one != layout.boxes.end(); ++one) {
        const Rect box = one->box;
        if (!whole.contains({box.x, box.y}) || !whole.contains({box.right(), box.bottom()}) ||
            std::any_of(one + 1, layout.boxes.end(),
                        [&](const MapBox& other) { return other.box.overlaps(box); })) {
            return false;
        }
    }
    return true;
}

TEST_CASE("tiers, pods and rings are found from the cables alone") {
    const auto structure_of = [](const std::string& shape) {
        const fabric::Fabric fabric = fabric::load(shape).fabric;
        return find_structure(Cabling(fabric));
    };
    const Structure tree = structure_of("fat-tree:k=8");
    CHECK(tier_sizes(tree) == std::vector<std::size_t>{32, 32, 16});
    CHECK(tree.tiers[0].size() == 8);
    CHECK(tree.folds);
    CHECK(structure_of("ring:hosts=6").circular);
    const Structure dragonfly = structure_of("dragonfly:groups=5,routers=4,hosts=20");
    CHECK(dragonfly.circular);
    CHECK(dragonfly.tiers[0].size() == 5);
    CHECK(structure_of("direct").tiers.empty());
}

TEST_CASE("on a map of any size no boxes overlap, and every node is shown or counted") {
    const std::array shapes{"loop",         "star:hosts=40",
                            "ring:hosts=9", "fat-tree:k=6",
                            "dragonfly",    "leaf-spine:leaves=5,spines=3,hosts=45"};
    test::check_property([&](std::uint8_t shape, std::uint16_t wider, std::uint8_t zoom) {
        const fabric::Fabric fabric = fabric::load(shapes.at(shape % shapes.size())).fabric;
        const Cabling cabling(fabric);
        const MapLayout layout = lay_out_map(
            cabling, find_structure(cabling),
            {{450 + as_length(wider % 1000U), 400}, 1 + as_length(zoom % 4U)}, seven_a_letter);
        std::size_t count = 0;
        for (const MapBox& box : layout.boxes) {
            count += 1 + box.folded;
        }
        RC_ASSERT(count == fabric.nodes.size());
        RC_ASSERT(boxes_are_apart(layout));
    });
}

TEST_CASE("the real cluster of 1,247 adapters fits one screen in three tiers, all named") {
    const auto file = test::shared_path("topologies/hdr_selene_storage.ibnetdiscover");
    if (!file) {
        return;
    }
    const fabric::Fabric fabric = fabric::load(file->string()).fabric;
    const Cabling cabling(fabric);
    const Structure structure = find_structure(cabling);
    CHECK(tier_sizes(structure) == std::vector<std::size_t>{64, 64, 32});
    Camera camera;
    const MapLayout& whole = camera.look(cabling, structure, {930, 480}, seven_a_letter);
    CHECK(whole.size == Point{930, 480});
    CHECK(whole.boxes.size() == 160);
    CHECK(boxes_are_apart(whole));
    CHECK(std::ranges::count(whole.boxes, "", &MapBox::label) == 0);

    const NodeId adapter = fabric[fabric.find_host("luna-0304")].adapters[0];
    camera.go_to(adapter);
    const MapBox* found =
        camera.look(cabling, structure, {930, 480}, seven_a_letter).box_of(adapter);
    REQUIRE(found != nullptr);
    CHECK(found->label == cabling.name(adapter));
    CHECK(Rect{camera.corner().x, camera.corner().y, 930, 480}.contains(found->box.centre()));
}

TEST_CASE("a node is found by its name, LID or GUID") {
    const Walkthrough walk(survey("star:hosts=12"));
    const NodeId h1 = walk.trace().fabric.find_node("h1");
    CHECK(search_nodes(walk.fabric(), " H1 ").front() == h1);
    CHECK(search_nodes(walk.fabric(), "h1").size() == 3);
    CHECK(search_nodes(walk.fabric(), fmt::format("lid {}", walk.fabric().lid(h1)->value)) ==
          std::vector{h1});
    CHECK(search_nodes(walk.fabric(), to_text(walk.trace().fabric[h1].guid)).front() == h1);
    CHECK(search_nodes(walk.fabric(), "nothing").empty());
}

TEST_CASE("without a manager, links are up and their ports stay in INIT") {
    const Walkthrough walk(survey("pair:sm=none"));
    const LinkStatus status = walk.fabric().link(LinkId{0});
    CHECK(status.up());
    CHECK(status.state == PortState::Init);
}

TEST_CASE("a sweep spreads outwards from its manager, ring by ring") {
    Walkthrough walk(survey("leaf-spine:leaves=2,spines=2,hosts=4"));
    std::vector<std::size_t> reach;
    for (std::size_t stop = 0; stop <= walk.player().steps()[0].last_stop; stop += 5) {
        walk.player().go_to_stop(stop);
        const auto all = sweeps(walk.fabric());
        reach.push_back(all.empty() ? 0 : all[0].rings.size());
    }
    CHECK(reach.front() == 0);
    CHECK(std::ranges::is_sorted(reach));
    std::vector<std::size_t> sizes;
    const auto finished = sweeps(walk.fabric());
    for (const auto& ring : finished.at(0).rings) {
        sizes.push_back(ring.size());
    }
    CHECK(sizes == std::vector<std::size_t>{1, 1, 3, 1, 2});
}

TEST_CASE("the tables lead where the packets go, and loads are what the flows sent") {
    Walkthrough walk(survey("leaf-spine:leaves=2,spines=1,hosts=4"));
    walk.player().go_to_step(1);
    const fabric::Fabric& fabric = walk.trace().fabric;
    const FollowedRoute route = follow_route(walk.fabric(), {fabric.find_node("h0"), 1},
                                             *walk.fabric().lid(fabric.find_node("h2")));
    CHECK(route.end == FollowedRoute::End::Arrived);
    REQUIRE(route.exits.size() == 4);
    // Two flows share the one uplink, so their senders wait for credits.
    const auto load_at = [&](std::size_t hop) {
        return walk.traffic().load(walk.fabric(), route.exits[hop], walk.busy_span());
    };
    CHECK(load_at(0).stalled > 0.2);
    CHECK(load_at(1).share > 0.9);
    CHECK(load_at(3).gbps == doctest::Approx(load_at(1).gbps / 2).epsilon(0.15));
    const LaneBuffers lane = walk.traffic().lanes(route.exits[0], walk.busy_span()).at(0);
    CHECK(lane.fewest_credits < lane.now.capacity / 4);
}

TEST_CASE("on Ethernet a sender is paused for the time that it lacks, by what its peer holds") {
    Walkthrough walk(survey("leaf-spine:leaves=2,spines=1,hosts=4,tech=roce,ecn=off,xoff=32KiB"));
    walk.player().go_to_step(1);
    const fabric::PortRef sender{walk.trace().fabric.find_node("h0"), 1};
    const PortLoad load = walk.traffic().load(walk.fabric(), sender, walk.busy_span());
    // The ARP frames before the flows must not thin these out.
    CHECK(load.stalled > 0.3);
    CHECK(load.stalled + load.share > 0.9);
    const auto lanes = walk.traffic().lanes(sender, walk.busy_span());
    REQUIRE(lanes.size() == 1);
    const auto intake = walk.traffic().intake_of_peer(sender, lanes[0].now.lane, walk.busy_span());
    REQUIRE(intake.has_value());
    CHECK(intake->xoff == 32 * 1024);
    CHECK(intake->most_held > intake->xoff * 3 / 4);
}

TEST_CASE("a gateway is labelled with its LID and its IP address, where there is room") {
    Walkthrough walk(survey("gateway"));
    walk.player().go_to_step(1);
    const auto labels = [&](const char* node) {
        const NodeId id = walk.trace().fabric.find_node(node);
        return join(address_labels(walk.fabric(), id, Language::English), " | ");
    };
    CHECK(labels("h0") == "LID 1");
    CHECK(labels("h1") == "LID 3 172.16.0.1 | LID 3 …0.1 | LID 3");
    CHECK(labels("h2") == "172.16.0.2 | …0.2");
}

TEST_CASE("where RDMA cannot join the hosts, TCP loads the links and the CPUs" *
          doctest::test_suite("long")) {
    for (const char* source : {"gateway", "star:hosts=3,tech=ethernet"}) {
        INFO(std::string(source));
        Walkthrough walk(survey(source));
        walk.player().go_to_step(1);
        const fabric::PortRef sender{walk.trace().fabric.find_node("h0"), 1};
        CHECK(walk.traffic().load(walk.fabric(), sender, walk.busy_span()).gbps > 1);
        const TrafficPlots made =
            plot_traffic(walk.fabric(), walk.traffic(), {}, walk.busy_span(), Language::English);
        REQUIRE_FALSE(made.plots.empty());
        CHECK(made.plots.back().y.label == "CPU, of one core");
    }
}

TEST_CASE("a plot of traffic ends with no sliver of a sampling period") {
    Walkthrough walk(survey("pair"));
    walk.player().go_to_step(1);
    const Time from = walk.busy_span().from;
    const TrafficPlots made =
        plot_traffic(walk.fabric(), walk.traffic(), {},
                     {from, from + 10 * walk.traffic().resolution() + 1ns}, Language::English);
    CHECK(made.plots.at(0).series.at(0).data.size() == 10);
}

TEST_CASE("a ring's deadlock is marked as a cycle, once it has happened") {
    Walkthrough walk(survey("ring:hosts=5"));
    Explorer explorer;
    const auto in_cycle = [&] {
        explorer.follow(walk);
        return std::ranges::count_if(mark_map(walk, explorer).links, [](const LinkMark& mark) {
            return mark.in_deadlock.has_value();
        });
    };
    CHECK(in_cycle() == 0);
    walk.player().go_to_step(1);
    CHECK(in_cycle() == 5);
}

TEST_CASE("harming a link and restoring it at the same moment leaves no fault") {
    const Walkthrough walk(survey("pair"));
    const auto with = [&](std::vector<std::string> faults) {
        return LinkFaults(walk.fabric(), LinkId{0}, std::move(faults), walk.scenario_run().start);
    };
    const LinkHarm harm{.cut = true, .width = fabric::Width::X1, .bit_error_rate = 1e-6};
    const LinkFaults harmed = with(with({"drop:nth=2"}).with(harm));
    CHECK(harmed.harm() == harm);
    CHECK(harmed.is_pending());
    CHECK(harmed.restored() == std::vector<std::string>{"drop:nth=2"});
}

TEST_CASE("a table of sizes is plotted as a line, and one of names as bars") {
    const auto plot = [](const lessons::Table& table) {
        return plot_table(table, {"gbps"}, {}, Language::English);
    };
    const auto line = plot({{"size", "mpps", "gbps"}, {"64", "9", "4.6"}, {"4096", "3", "96.5"}});
    REQUIRE(line.has_value());
    CHECK(line->x.scale == Scale::Bytes);
    CHECK(line->series.at(0).data.at(1).y == 96.5);
    const auto bars = plot({{"case", "gbps"}, {"SDR", "-"}, {"QDR", "31"}});
    CHECK(bars.value().x.categories.size() == 2);
    CHECK(bars.value().series.at(0).data.size() == 1);
    CHECK(!plot({{"case", "gbps"}, {"SDR", "none"}}));
}

} // namespace
} // namespace rdmalab::views
