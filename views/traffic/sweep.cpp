#include "views/traffic/sweep.hpp"

#include "views/text/csv.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace rdmalab::views {
namespace {

using traffic::Digest;
using traffic::Figure;
using traffic::Sweep;
using traffic::SweepPoint;

/// Of those that fit a terminal, the ones that are not always 0.
std::vector<Figure> telling_figures(const Sweep& sweep) {
    using enum Figure;
    std::vector<Figure> figures{Finish, Gbps, TailTime, Drops, Retransmitted, Pauses};
    std::erase_if(figures, [&](Figure figure) {
        return std::ranges::all_of(sweep.points, [&](const SweepPoint& point) {
            return std::ranges::all_of(point.runs, [&](const Digest& digest) {
                return !digest.figures.contains(figure) || digest.figures.at(figure) == 0;
            });
        });
    });
    return figures;
}

std::string figure_cell(Figure figure, double value) {
    return fmt::format("{:.{}f}", value, is_count(figure) ? 0 : 2);
}

std::string heading_for(const Screen& screen, Figure figure) {
    return screen.say("sweep.figure." + to_text(figure));
}

void show_sweep_runs(Screen& screen, const Sweep& sweep, const std::vector<Figure>& figures) {
    Rows table{sweep.parameters};
    table[0].insert(table[0].end(), {screen.say("sweep.seed"), screen.say("sweep.completed")});
    for (const Figure figure : figures) {
        table[0].push_back(heading_for(screen, figure));
    }
    table[0].emplace_back();
    for (const SweepPoint& point : sweep.points) {
        for (const Digest& digest : point.runs) {
            auto& row = table.emplace_back(point.values);
            row.push_back(std::to_string(digest.seed));
            row.push_back(fmt::format("{}/{}", digest.completed, digest.flows));
            for (const Figure figure : figures) {
                const auto found = digest.figures.find(figure);
                row.push_back(found == digest.figures.end() ? ""
                                                            : figure_cell(figure, found->second));
            }
            row.push_back(digest.passed        ? ""
                          : digest.interrupted ? screen.say("sweep.cut")
                                               : screen.say("traffic.outcome.failed"));
        }
    }
    screen.gap();
    screen.table(table);
}

void show_scatters(Screen& screen, const Sweep& sweep, const std::vector<Figure>& figures) {
    Rows table{{""}};
    table[0].insert(table[0].end(), sweep.parameters.begin(), sweep.parameters.end());
    for (const char* id :
         {"sweep.runs", "traffic.least", "traffic.mean", "traffic.most", "sweep.deviation"}) {
        table[0].push_back(screen.say(id));
    }
    for (const Figure figure : figures) {
        std::string heading = heading_for(screen, figure);
        for (const SweepPoint& point : sweep.points) {
            if (const auto scatter = point.across_seeds(figure)) {
                auto& row = table.emplace_back(point.values);
                row.insert(row.begin(), std::exchange(heading, {}));
                row.insert(row.end(),
                           {std::to_string(point.passed()), figure_cell(figure, scatter->least),
                            fmt::format("{:.2f}", scatter->mean),
                            figure_cell(figure, scatter->most),
                            scatter->deviation ? fmt::format("{:.2f}", *scatter->deviation) : ""});
            }
        }
    }
    if (table.size() > 1) {
        screen.gap();
        screen.paragraph({screen.say("sweep.across")});
        screen.table(table);
    }
}

/// The values that were swept come first, under names that no other field has.
json::Value point_record(const Sweep& sweep, const SweepPoint& point) {
    json::Value record = json::Object{};
    for (std::size_t i = 0; i < sweep.parameters.size(); ++i) {
        record.add(sweep.parameters[i] == "fabric" ? "fabric_given" : sweep.parameters[i],
                   point.values[i]);
    }
    return record;
}

json::Array digest_records(const Sweep& sweep) {
    json::Array records;
    for (const SweepPoint& point : sweep.points) {
        for (const Digest& digest : point.runs) {
            json::Value& record = records.emplace_back(point_record(sweep, point));
            record.add("seed", digest.seed);
            record.add("fabric", digest.fabric);
            record.add("passed", digest.passed);
            record.add("interrupted", digest.interrupted);
            record.add("flows", digest.flows);
            record.add("completed", digest.completed);
            record.add("failed", digest.failed);
            for (const auto& [figure, name] : names(Figure{})) {
                const auto found = digest.figures.find(figure);
                record.add(std::string(name), found == digest.figures.end() ? json::Value()
                                              : is_count(figure)
                                                  ? static_cast<std::uint64_t>(found->second)
                                                  : json::Value(found->second));
            }
        }
    }
    return records;
}

json::Value scatter_record(const std::optional<traffic::Scatter>& scatter) {
    if (!scatter) {
        return {};
    }
    return json::Object{
        {"min", scatter->least},
        {"mean", scatter->mean},
        {"max", scatter->most},
        {"stddev", scatter->deviation ? json::Value(*scatter->deviation) : json::Value()}};
}

} // namespace

void show_sweep(Screen& screen, const Sweep& sweep, std::string_view subject) {
    const auto& first = sweep.points.front().runs;
    const bool has_one_fabric =
        !first.empty() && std::ranges::all_of(sweep.points, [&](const SweepPoint& point) {
            return point.runs.empty() || point.runs.front().fabric == first.front().fabric;
        });
    screen.heading(has_one_fabric ? screen.say("traffic.title", {{"subject", subject},
                                                                 {"fabric", first.front().fabric}})
                                  : std::string(subject));
    if (sweep.interrupted) {
        screen.paragraph({screen.say("sweep.interrupted"), Ink::Warning});
    }
    screen.paragraph(
        {screen.say("sweep.summary", {{"passed", sweep.passed()}, {"runs", sweep.planned()}})});
    const std::vector<Figure> figures = telling_figures(sweep);
    show_sweep_runs(screen, sweep, figures);
    if (sweep.seeds > 1) {
        show_scatters(screen, sweep, figures);
    }
}

json::Value to_json(const Sweep& sweep) {
    json::Array summary;
    for (const SweepPoint& point : sweep.points) {
        json::Value& record = summary.emplace_back(point_record(sweep, point));
        record.add("runs_passed", point.passed());
        for (const auto& [figure, name] : names(Figure{})) {
            record.add(std::string(name), scatter_record(point.across_seeds(figure)));
        }
    }
    return json::Object{
        {"parameters", json::Array(sweep.parameters.begin(), sweep.parameters.end())},
        {"planned", sweep.planned()},
        {"passed", sweep.passed() == sweep.planned()},
        {"interrupted", sweep.interrupted},
        {"runs", digest_records(sweep)},
        {"summary", std::move(summary)}};
}

std::string to_csv(const Sweep& sweep) {
    return to_csv(digest_records(sweep));
}

} // namespace rdmalab::views
