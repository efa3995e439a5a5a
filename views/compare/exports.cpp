#include "views/compare/exports.hpp"

#include "views/compare/words.hpp"
#include "views/text/csv.hpp"

#include <algorithm>
#include <cmath>

namespace rdmalab::views {
namespace {

/// Each contender's name takes two lines, so that six of them leave the labels room.
void show_figures(Screen& screen, const TitledTable& table) {
    Rows rows = table.rows;
    rows.insert(rows.begin(), std::vector<std::string>(rows[0].size()));
    std::vector<std::size_t> widths;
    for (std::size_t column = 0; column < rows[0].size(); ++column) {
        std::string& name = rows[1][column];
        if (const std::size_t space = name.find(' '); column > 0 && space != std::string::npos) {
            rows[0][column] = name.substr(0, space);
            name.erase(0, space + 1);
        }
        std::size_t& width = widths.emplace_back();
        for (const auto& row : rows) {
            width = std::max(width, shown_width(row[column]));
        }
    }
    screen.gap();
    if (!table.title.empty()) {
        screen.paragraph({table.title});
    }
    for (std::size_t at = 0; const auto& row : rows) {
        std::string whole = "  " + pad_right(row[0], widths[0]);
        for (std::size_t column = 1; column < row.size(); ++column) {
            whole += "  " + pad_left(row[column], widths[column]);
        }
        const bool is_heading = at++ < 2;
        if (!trim(whole).empty()) {
            screen.line({{whole, is_heading ? Ink::Strong : Ink::Plain}});
        }
    }
    screen.gap();
}

void show_list(Screen& screen, const std::vector<std::string>& sentences) {
    for (const std::string& sentence : sentences) {
        screen.paragraph({sentence}, {{"  - "}});
    }
}

void show_runs_so_far(Screen& screen, const compare::Report& report) {
    const compare::Plan& plan = report.plan;
    screen.gap();
    screen.paragraph(
        {screen.say("compare.interrupted", {{"ended", report.runs.size()},
                                            {"runs", plan.steps.size() * plan.contenders.size()}}),
         Ink::Warning});
    for (std::size_t step = 0; step < plan.steps.size(); ++step) {
        if (!report.runs_at(step).empty()) {
            show_figures(screen, step_table(report, step, screen.language()));
        }
    }
}

json::Value record_of(const compare::Plan& plan, const compare::Run& run) {
    const double step = plan.steps.at(run.step);
    json::Value record = json::Object{{"contender", to_text(run.contender)}};
    if (plan.experiment == compare::Experiment::Loss) {
        record.add("loss", step);
    } else {
        record.add("bytes", static_cast<std::uint64_t>(step));
    }
    record.add("completed", run.completed);
    for (const compare::Metric metric : metrics_of(plan.experiment)) {
        const auto figure = run.figure(metric);
        record.add(to_text(metric), !figure ? json::Value()
                                    : is_count(metric)
                                        ? static_cast<std::uint64_t>(*figure)
                                        : json::Value(std::round(*figure * 1e6) / 1e6));
    }
    return record;
}

json::Array as_json(const std::vector<std::string>& sentences) {
    return {sentences.begin(), sentences.end()};
}

} // namespace

void list_experiments(Screen& screen) {
    Rows rows{{screen.say("compare.experiment"), screen.say("compare.asks")}};
    for (const auto& [experiment, name] : names(compare::Experiment{})) {
        rows.push_back({std::string(name), screen.say("compare.question." + to_text(experiment))});
    }
    screen.table(rows);
    screen.gap();
    screen.paragraph({screen.say("compare.how")});
}

void show_comparison(Screen& screen, const compare::Report& report, bool brief) {
    const compare::Plan& plan = report.plan;
    const Language language = screen.language();
    screen.paragraph({title_of(plan.experiment, language), Ink::Heading});
    screen.paragraph({workload_text(plan, plan.featured, language)});
    if (report.interrupted) {
        show_runs_so_far(screen, report);
        return;
    }
    if (!brief) {
        screen.heading(screen.say("compare.assumptions"));
        for (const TitledTable& table : assumption_tables(report, language)) {
            screen.table(table.rows);
            screen.gap();
        }
        screen.paragraph({screen.say("compare.omitted"), Ink::Strong});
        show_list(screen, omissions(plan, language));
        screen.heading(screen.say("compare.results"));
    }
    for (const TitledTable& table : result_tables(report, plan.featured, language)) {
        show_figures(screen, table);
    }
    show_list(screen, reasons(report, plan.featured, language));
}

json::Value to_json(const compare::Report& report, Language language) {
    const compare::Plan& plan = report.plan;
    json::Array results;
    for (const compare::Run& run : report.runs) {
        json::Value& result = results.emplace_back(record_of(plan, run));
        if (plan.experiment == compare::Experiment::Latency) {
            json::Array parts;
            for (const auto& [stage, time] : run.parts) {
                parts.emplace_back(json::Object{{"stage", to_text(stage)},
                                                {"usec", bench::in_microseconds(time)}});
            }
            result.add("parts", std::move(parts));
        }
    }
    json::Array assumptions;
    for (const auto& [topic, name, value, basis, source] : report.assumptions) {
        assumptions.emplace_back(
            json::Object{{"topic", to_text(topic)},
                         {"name", name},
                         {"value", value},
                         {"basis", to_text(basis)},
                         {"source", source.empty() ? json::Value() : json::Value(source)}});
    }
    return json::Object{{"experiment", to_text(plan.experiment)},
                        {"workload", workload_text(plan, plan.featured, language)},
                        {"fabric", plan.fabric_name},
                        {"link_gbps", plan.link_gbps},
                        {"seed", plan.seed},
                        {"interrupted", report.interrupted},
                        {"results", std::move(results)},
                        {"reasons", report.interrupted
                                        ? json::Array()
                                        : as_json(reasons(report, plan.featured, language))},
                        {"assumptions", std::move(assumptions)},
                        {"omitted", as_json(omissions(plan, language))}};
}

std::string to_csv(const compare::Report& report) {
    json::Array records;
    for (const compare::Run& run : report.runs) {
        json::Value& record = records.emplace_back(record_of(report.plan, run));
        record.add("fabric", report.plan.fabric_name);
        record.add("link_gbps", report.plan.link_gbps);
        record.add("seed", report.plan.seed);
    }
    return to_csv(records);
}

} // namespace rdmalab::views
