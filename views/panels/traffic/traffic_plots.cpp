#include "views/panels/traffic/traffic_plots.hpp"

#include "views/catalogue.hpp"

#include <algorithm>
#include <cmath>

namespace rdmalab::views {
namespace {

constexpr std::size_t most_traffic_series = 6;
constexpr std::int64_t most_traffic_points = 120;

/// For each stretch of time, one value of a port.
using PortMeasure = std::function<double(fabric::PortRef, TimeSpan)>;

/// Those whose value over the whole span is largest, leaving out any that are next to nothing.
std::vector<fabric::PortRef> most_telling(const std::vector<fabric::PortRef>& among, TimeSpan span,
                                          const PortMeasure& measure) {
    constexpr double next_to_nothing = 0.02;
    // Negated, so that the largest sorts first and equals keep their order.
    std::vector<std::pair<double, std::size_t>> ranks;
    for (const fabric::PortRef port : among) {
        ranks.emplace_back(-measure(port, span), ranks.size());
    }
    const std::size_t count = std::min(ranks.size(), most_traffic_series);
    std::ranges::partial_sort(ranks, ranks.begin() + static_cast<std::ptrdiff_t>(count));
    std::vector<fabric::PortRef> ports;
    for (const auto& [value, place] : std::span(ranks).first(count)) {
        if (value < ranks.front().first * next_to_nothing) {
            ports.push_back(among[place]);
        }
    }
    std::ranges::sort(ports);
    return ports;
}

/// The ECN thresholds of a queue, as level lines, as far as the queue came near them.
void add_ecn_lines(Plot& plot, const std::vector<LaneBuffers>& lanes) {
    const auto longest = std::ranges::max_element(lanes, {}, &LaneBuffers::most_queued);
    if (longest == lanes.end() || !longest->now.ethernet) {
        return;
    }
    const double first = plot.series.front().data.front().x;
    const double last = plot.series.front().data.back().x;
    for (const auto& [name, bytes] : {std::pair{"ECN Kmin", longest->now.ethernet->kmin},
                                      {"ECN Kmax", longest->now.ethernet->kmax}}) {
        if (bytes > 0 && bytes / 2 < longest->most_queued) {
            plot.series.push_back({name, {{first, bytes / 1024.0}, {last, bytes / 1024.0}}});
        }
    }
}

/// A line for each of the first few hosts whose kernels worked.
std::vector<Series> cpu_series(const trace::Trace& trace, const TrafficPlots& plots, TimeSpan span,
                               Duration stride) {
    struct CpuLine {
        Series series{};
        /// What the samples since its last point add up to.
        Duration busy{};
        Duration period{};
    };
    std::map<HostId, CpuLine> by_host;
    const auto after = [&](Time time) {
        return std::ranges::upper_bound(trace.cpu_samples, time, {}, &trace::CpuSample::time);
    };
    for (const trace::CpuSample& sample : std::span(after(span.from), after(span.to))) {
        if (by_host.size() == most_traffic_series && !by_host.contains(sample.host)) {
            continue;
        }
        auto& [series, busy, period] = by_host[sample.host];
        busy += sample.busy;
        period += sample.period;
        if (period >= stride || series.data.empty()) {
            const double share = static_cast<double>(std::exchange(busy, {}).count()) /
                                 static_cast<double>(std::exchange(period, {}).count());
            series.data.push_back({plots.x_of(sample.time), 100 * share});
        }
    }
    std::vector<Series> all;
    for (auto& [host, line] : by_host) {
        Series& series = line.series;
        series.name = trace.fabric[host].name;
        all.push_back(std::move(series));
    }
    return all;
}

} // namespace

double TrafficPlots::x_of(Time time) const {
    return static_cast<double>((time - start).count()) / static_cast<double>(unit.count());
}

Time TrafficPlots::time_at(double x) const {
    return start + Duration{std::llround(x * static_cast<double>(unit.count()))};
}

TrafficPlots plot_traffic(const FabricState& state, const Traffic& traffic,
                          std::span<const fabric::PortRef> ports, TimeSpan span,
                          Language language) {
    const Cabling& cabling = state.cabling();
    const bool is_long = span.length() >= 5ms;
    TrafficPlots made{.start = span.from, .unit = is_long ? Duration{1ms} : Duration{1us}};
    std::vector<fabric::PortRef> senders(ports.begin(), ports.end());
    std::vector<fabric::PortRef> queues = senders;
    if (ports.empty()) {
        for (const PortLoad& load : traffic.all_loads(state, span)) {
            (cabling.is_switch(load.port.node) ? queues : senders).push_back(load.port);
        }
    }
    // Whole sampling periods, or the lines would ripple.
    const Duration stride =
        traffic.resolution() * (span.length() / traffic.resolution() / most_traffic_points + 1);
    const auto add = [&](std::string_view id, const char* unit,
                         const std::vector<fabric::PortRef>& among, const PortMeasure& measure) {
        Plot plot{.x = {text("gui.plot.time", language, {{"start", to_text(span.from)}}),
                        is_long ? "ms" : "µs"},
                  .y = {std::string(text(id, language)), unit}};
        const std::vector<fabric::PortRef> shown = most_telling(among, span, measure);
        for (const fabric::PortRef port : shown) {
            Series& series = plot.series.emplace_back(Series{fmt::format(
                "{} → {}", cabling.name(port), cabling.name(cabling.plug(port)->peer.node))});
            // A sliver at the end holds a whole packet or none, and would be drawn as a spike.
            const Time end = span.length() > stride ? span.to - stride / 2 : span.to;
            for (Time from = span.from; from < end; from += stride) {
                const Time to = std::min(from + stride, span.to);
                series.data.push_back({made.x_of(to), measure(port, {from, to})});
            }
        }
        if (id == "gui.plot.queue" && !shown.empty()) {
            const auto fullest = std::ranges::max_element(
                shown, {}, [&](fabric::PortRef port) { return measure(port, span); });
            add_ecn_lines(plot, traffic.lanes(*fullest, span));
        }
        if (plot.series.size() == 1) { // It has no legend.
            plot.y.label += ": " + plot.series.front().name;
        }
        if (!plot.series.empty()) {
            made.plots.push_back(std::move(plot));
        }
    };
    add("gui.plot.throughput", "Gb/s", senders,
        [&](fabric::PortRef port, TimeSpan part) { return traffic.gbps(port, part); });
    add("gui.plot.queue", "KiB", queues, [&](fabric::PortRef port, TimeSpan part) {
        return static_cast<double>(traffic.longest_queue(port, part)) / 1024;
    });
    if (auto cpu = cpu_series(state.trace(), made, span, stride);
        !cpu.empty() && !made.plots.empty()) {
        made.plots.push_back({.x = made.plots.front().x,
                              .y = {std::string(text("gui.plot.cpu", language)), "%"},
                              .series = std::move(cpu)});
    }
    return made;
}

} // namespace rdmalab::views
