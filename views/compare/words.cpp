#include "views/compare/words.hpp"

#include "views/drawing/plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace rdmalab::views {
namespace {

using compare::Contender;
using compare::Experiment;
using compare::Metric;

std::vector<std::string> contender_headings(const compare::Plan& plan, Language language) {
    std::vector<std::string> headings{""};
    for (const Contender contender : plan.contenders) {
        headings.push_back(name_of(contender, language));
    }
    return headings;
}

template <class CellOf>
std::vector<std::string> row_across(std::string label, std::span<const compare::Run> runs,
                                    CellOf cell_of) {
    std::vector<std::string> row{std::move(label)};
    for (const compare::Run& run : runs) {
        row.push_back(cell_of(run));
    }
    return row;
}

TitledTable sweep_table(const compare::Report& report, Language language) {
    const compare::Plan& plan = report.plan;
    const Metric headline = metrics_of(plan.experiment).front();
    TitledTable table{name_of(headline, language), {contender_headings(plan, language)}};
    table.rows[0][0] = text(
        plan.experiment == Experiment::Loss ? "compare.step.loss" : "compare.step.size", language);
    for (std::size_t step = 0; step < plan.steps.size(); ++step) {
        table.rows.push_back(
            row_across(step_text(plan, step), report.runs_at(step),
                       [&](const compare::Run& run) { return figure_text(run, headline); }));
    }
    return table;
}

void add_stage_rows(Rows& rows, std::span<const compare::Run> runs, Language language) {
    for (const auto& named : names(bench::Stage{})) {
        bool is_used = false;
        auto row =
            row_across(std::string(text(fmt::format("bench.stage.{}", named.text), language)), runs,
                       [&](const compare::Run& run) -> std::string {
                           const Duration time = time_in(run, named.value);
                           is_used = is_used || time > Duration{};
                           return time > Duration{}
                                      ? fmt::format("{:.3f}", bench::in_microseconds(time))
                                      : "-";
                       });
        if (is_used) {
            rows.push_back(std::move(row));
        }
    }
}

bool figures_agree(const compare::Run& one, const compare::Run& other) {
    constexpr double too_close_to_see = 0.002;
    return std::ranges::equal(one.figures, other.figures, [](const auto& a, const auto& b) {
        return a.first == b.first && std::abs(a.second - b.second) <= too_close_to_see * a.second;
    });
}

} // namespace

std::string title_of(Experiment experiment, Language language) {
    return std::string(text("compare.title." + to_text(experiment), language));
}

std::string name_of(Contender contender, Language language) {
    return name_of(std::array{contender}, language);
}

std::string name_of(std::span<const Contender> contenders, Language language) {
    std::vector<std::string> kinds;
    for (const Contender contender : contenders) {
        kinds.emplace_back(text("compare.contender." + to_text(contender), language));
    }
    if (!is_roce(contenders.front())) {
        return kinds.front();
    }
    return text(kinds.size() == 1 ? "compare.roce.one" : "compare.roce.several", language,
                {{"kinds", join(kinds, text("compare.comma", language))}});
}

std::string name_of(Metric metric, Language language) {
    return std::string(text("compare.metric." + to_text(metric), language));
}

std::string step_text(const compare::Plan& plan, std::size_t step) {
    const double value = plan.steps.at(step);
    return plan.experiment == Experiment::Loss
               ? fmt::format("{:g}%", 100 * value)
               : compare::size_text(static_cast<std::uint64_t>(value));
}

std::string figure_text(const compare::Run& run, Metric metric) {
    const auto value = run.figure(metric);
    if (!value) {
        return "-";
    }
    if (metric == Metric::HeldBack || metric == Metric::Idle) {
        return fmt::format("{:.1f}", *value);
    }
    return is_count(metric) ? fmt::format("{:.0f}", *value) : rounded_text(*value);
}

Details details_of(const compare::Plan& plan, std::size_t step, Language language) {
    return {
        {"step", step_text(plan, step)},
        {"senders", plan.senders.size()},
        {"duration", compare::time_text(plan.duration)},
        {"sharing", text(plan.crossing ? "compare.sharing.trunk" : "compare.sharing.unknown",
                         language, {{"count", plan.crossing.value_or(0)}})},
        {"waiting", text(plan.sleeps ? "compare.wait.events" : "compare.wait.polling", language)}};
}

std::string workload_text(const compare::Plan& plan, std::size_t step, Language language) {
    return text("compare.workload." + to_text(plan.experiment), language,
                details_of(plan, step, language));
}

TitledTable step_table(const compare::Report& report, std::size_t step, Language language) {
    const compare::Plan& plan = report.plan;
    const auto runs = report.runs_at(step);
    TitledTable detail{.rows = {row_across("", runs, [&](const compare::Run& run) {
                           return name_of(run.contender, language);
                       })}};
    if (plan.steps.size() > 1) {
        detail.title = text("compare.at", language, {{"step", step_text(plan, step)}});
    }
    add_stage_rows(detail.rows, runs, language);
    for (const Metric metric : metrics_of(plan.experiment)) {
        const bool is_unremarkable =
            (metric == Metric::Unfinished || metric == Metric::Silent) &&
            std::ranges::none_of(runs, [&](const auto& run) { return run.figure(metric) > 0; });
        if (!is_unremarkable) {
            detail.rows.push_back(
                row_across(name_of(metric, language), runs,
                           [&](const compare::Run& run) { return figure_text(run, metric); }));
        }
    }
    return detail;
}

std::vector<TitledTable> result_tables(const compare::Report& report, std::size_t step,
                                       Language language) {
    std::vector<TitledTable> tables;
    if (report.plan.steps.size() > 1) {
        tables.push_back(sweep_table(report, language));
    }
    tables.push_back(step_table(report, step, language));
    return tables;
}

std::vector<TitledTable> assumption_tables(const compare::Report& report, Language language) {
    const auto say = [&](const std::string& id) { return std::string(text(id, language)); };
    std::vector<TitledTable> tables;
    std::optional<compare::Topic> topic;
    for (const compare::Assumption& assumption : report.assumptions) {
        if (std::exchange(topic, assumption.topic) != assumption.topic) {
            tables.push_back({.rows = {{say("compare.topic." + to_text(assumption.topic)),
                                        say("compare.value"), say("compare.basis")}}});
        }
        // A name without a message is a key of fabrics or profiles, and their pages explain it.
        const std::string id = "compare.assumed." + assumption.name;
        const auto contender = parse_name<Contender>(assumption.name);
        const bool is_argued =
            assumption.basis == compare::Basis::Estimate && !assumption.source.empty();
        // A source that is more than a file's name has a translation.
        const std::string grounds = "compare.grounds." + assumption.name;
        const std::string source = has_text(grounds) ? say(grounds) : assumption.source;
        tables.back().rows.push_back(
            {contender      ? name_of(*contender, language)
             : has_text(id) ? say(id)
                            : assumption.name,
             assumption.value,
             text(is_argued ? "compare.basis.argued" : "compare.basis." + to_text(assumption.basis),
                  language, {{"source", source}})});
    }
    return tables;
}

std::vector<std::string> omissions(const compare::Plan& plan, Language language) {
    const auto has = [&](Contender contender) {
        return std::ranges::count(plan.contenders, contender) > 0;
    };
    const bool is_congested = plan.senders.size() > 1;
    std::vector<std::string> sentences;
    for (const auto& [id, applies] :
         {std::pair{"compare.omitted.noise", true},
          {"compare.omitted.routes", compare::has_several_paths(plan.fabrics.front())},
          {"compare.omitted.ib", has(Contender::InfiniBand) && is_congested},
          {"compare.omitted.roce", std::ranges::any_of(plan.contenders, compare::is_roce)},
          {"compare.omitted.selective", has(Contender::Selective)},
          {"compare.omitted.tcp", has(Contender::Tcp)},
          {"compare.omitted.waiting", !is_benchmark(plan.experiment)},
          {"compare.omitted.seeds", !is_benchmark(plan.experiment)},
          {"compare.omitted.loss", plan.experiment == Experiment::Loss}}) {
        if (applies) {
            sentences.emplace_back(text(id, language));
        }
    }
    return sentences;
}

std::vector<std::vector<Contender>> alike_contenders(const compare::Report& report) {
    const auto agree = [&](Contender one, Contender other) {
        return is_roce(one) && is_roce(other) &&
               std::ranges::all_of(report.runs, [&](const compare::Run& run) {
                   return run.contender != one || figures_agree(run, *report.find(other, run.step));
               });
    };
    std::vector<std::vector<Contender>> groups;
    for (const Contender contender : report.plan.contenders) {
        if (groups.empty() || !agree(groups.back().front(), contender)) {
            groups.emplace_back();
        }
        groups.back().push_back(contender);
    }
    return groups;
}

} // namespace rdmalab::views
