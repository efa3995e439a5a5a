// What the GUI's frames and seeks cost on a trace of a million events, beside the same run cut to
// a tenth. Frames are whole, as far as the vertices, and need no display.
//
//     gui_cost [EVENTS | TRACE...]

#include "core/base/errors.hpp"
#include "core/base/process.hpp"
#include "core/fabric/shapes.hpp"
#include "core/trace/trace_file.hpp"
#include "gui/window/screen.hpp"
#include "gui/window/toolkit.hpp"
#include "lessons/bench/bench.hpp"
#include "lessons/traffic/patterns.hpp"
#include "lessons/traffic/traffic.hpp"
#include "sim/simulation.hpp"

#include <malloc.h>

#include <algorithm>
#include <ctime>

using namespace rdmalab;

namespace {

constexpr gui::Size window{1920, 1080};
constexpr int places = 10;
constexpr int frames_at_each = 4;

double cpu_milliseconds() {
    return 1e3 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

double heap_megabytes() {
    const struct mallinfo2 heap = mallinfo2();
    return static_cast<double>(heap.uordblks + heap.hblkhd) / 1e6;
}

struct Workload {
    std::string_view name;
    std::string fabric;
    /// Programs on two hosts, or else a permutation of flows among all.
    std::optional<bench::Options> benchmark{};
};

void record(const Workload& workload, std::size_t events, const std::filesystem::path& file) {
    // As --trace has them.
    trace::RecordingOptions recording{.events = true,
                                      .most_events = events,
                                      .byte_budget = std::size_t{16} << 20U,
                                      .management_packets = false};
    if (workload.benchmark) {
        const auto simulation =
            sim::open(workload.fabric, {.recording = recording, .find_hazards = false});
        bench::Options options = *workload.benchmark;
        options.iterations = static_cast<std::uint32_t>(events / 8);
        bench::run(*simulation, options);
        trace::write_trace_file(file, std::array{&simulation->trace()});
        return;
    }
    fabric::Fabric fabric = fabric::load(workload.fabric).fabric;
    const std::vector<HostId> hosts = traffic::cabled_hosts(fabric);
    recording.sample_period = 10us;
    const traffic::Report report = traffic::run(
        std::move(fabric), traffic::permutation(hosts, 1024 * events / hosts.size(), 1),
        {.recording = recording});
    trace::write_trace_file(file, std::array{&report.trace});
}

struct Cost {
    /// The median and the longest of the frames while playing, and the longest seek with its frame.
    double frame = 0;
    double slowest_frame = 0;
    double seek = 0;
};

struct Visit {
    std::size_t events = 0;
    double seconds_to_open = 0;
    double megabytes = 0;
    std::vector<std::pair<std::string, Cost>> views{};
};

/// Seeks to places all over the run, in no order, and plays on from each.
Cost measure(gui::Session& session, gui::Screen& screen) {
    const auto timed = [&](double seconds) {
        screen.prepare(window);
        const double start = cpu_milliseconds();
        screen.draw(seconds);
        return cpu_milliseconds() - start;
    };
    views::Player& player = session.walkthrough()->player();
    Cost cost;
    std::vector<double> frames;
    for (int place = 0; place < places; ++place) {
        const double start = cpu_milliseconds();
        player.scrub_to(1 - static_cast<double>(place * 7 % places) / places);
        const double moving = cpu_milliseconds() - start;
        cost.seek = std::max(cost.seek, moving + timed(0));
        player.finish_step();
        for (int frame = 0; frame < frames_at_each; ++frame) {
            frames.push_back(timed(1.0 / 60));
        }
    }
    std::ranges::sort(frames);
    cost.frame = frames[frames.size() / 2];
    cost.slowest_frame = frames.back();
    return cost;
}

/// Each tab of the fabric with each tab of the details, and with a switch and a link selected.
Visit visit_all(const std::filesystem::path& file) {
    const double heap = heap_megabytes();
    const double start = cpu_milliseconds();
    gui::Session session({.subject = file.string()}, {});
    views::Walkthrough& walk = *session.walkthrough();
    Visit made{walk.trace().events.size(), (cpu_milliseconds() - start) / 1e3,
               heap_megabytes() - heap};
    gui::Screen screen(session);
    gui::toolkit::start_without_window();
    const auto look = [&](const std::string& name) {
        made.views.emplace_back(name, measure(session, screen));
    };
    views::Explorer& explorer = session.explorer();
    for (const views::Workspace workspace : views::workspaces_of(walk)) {
        const std::string name = to_text(workspace);
        explorer.selection() = {};
        explorer.show(workspace, walk);
        for (const auto& [tab, tab_name] : {std::pair{gui::DetailsTab::Events, "events"},
                                            {gui::DetailsTab::Packet, "packet"},
                                            {gui::DetailsTab::Findings, "findings"}}) {
            session.selection().tab = tab;
            look(fmt::format("{}, {}", name, tab_name));
        }
        if (workspace == views::Workspace::Hosts) {
            continue;
        }
        session.selection().tab = gui::DetailsTab::Events;
        explorer.sum_up_step(true);
        look(name + ", whole step");
        explorer.sum_up_step(false);
        explorer.click(walk.trace().fabric.links.front().b.node, walk);
        look(name + ", a node");
        explorer.selection() = {.link = views::LinkId{0}};
        look(name + ", a link");
        explorer.camera().fit();
    }
    return made;
}

/// The worst of each figure among the views whose names start so.
Cost worst_of(const Visit& visit, std::string_view start) {
    Cost worst;
    for (const auto& [name, cost] : visit.views) {
        if (name.starts_with(start)) {
            worst = {std::max(worst.frame, cost.frame),
                     std::max(worst.slowest_frame, cost.slowest_frame),
                     std::max(worst.seek, cost.seek)};
        }
    }
    return worst;
}

void print_heading(std::string_view name, const Visit& visit) {
    fmt::print("\n{}: {} events, opened in {:.1f} CPU s, {:.0f} MB\n{:<22}{:>10}{:>10}{:>10}", name,
               visit.events, visit.seconds_to_open, visit.megabytes, "CPU ms", "frame", "slowest",
               "seek");
}

void print_cost(std::string_view name, const Cost& cost) {
    fmt::print("\n{:<22}{:>10.1f}{:>10.1f}{:>10.1f}", name, cost.frame, cost.slowest_frame,
               cost.seek);
}

void compare_sizes(const Workload& workload, std::size_t events) {
    const ScratchFolder folder;
    const std::filesystem::path file = folder.path() / "run.trace";
    // A large fabric takes tens of thousands of events to come up.
    record(workload, events / 10, file);
    const Visit small = visit_all(file);
    record(workload, events, file);
    const Visit large = visit_all(file);
    print_heading(workload.name, large);
    fmt::print("{:>14}{:>14}", "frame/small", "seek/small");
    for (const auto& [workspace, name] : names(views::Workspace{})) {
        const Cost cost = worst_of(large, name);
        if (const Cost base = worst_of(small, name); base.frame > 0) {
            print_cost(name, cost);
            fmt::print("{:>14.1f}{:>14.1f}", cost.frame / base.frame, cost.seek / base.seek);
        }
    }
    fmt::print("\n");
    std::fflush(stdout);
}

} // namespace

int main(int argc, char** argv) try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    const auto events = arguments.empty() ? 1'000'000 : parse_unsigned(arguments.front());
    if (!events) {
        for (const std::string& file : arguments) {
            const Visit visit = visit_all(file);
            print_heading(file, visit);
            for (const auto& [name, cost] : visit.views) {
                print_cost(name, cost);
            }
            fmt::print("\n");
        }
        return 0;
    }
    if (*events < 1000 || *events > 100'000'000) {
        throw InputError("gui_cost", "EVENTS must be from 1000 to 100000000");
    }
    const bench::Options sends{.test = bench::Test::SendBw, .sizes = {1024}};
    const auto workloads =
        std::to_array<Workload>({{"2 hosts, InfiniBand, send_bw", "star:hosts=2", sends},
                                 {"2 hosts, RoCE, send_bw", "star:hosts=2,tech=roce", sends},
                                 {"4 hosts, RoCE, flows", "star:hosts=4,tech=roce"},
                                 {"1,024 hosts, InfiniBand, flows", "fat-tree:k=16"},
                                 {"1,024 hosts, RoCE, flows", "fat-tree:k=16,tech=roce"}});
    for (const Workload& workload : workloads) {
        compare_sizes(workload, *events);
    }
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
