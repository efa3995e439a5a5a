// Each clause is chosen by a measured figure and quotes it, so that none can contradict the table.

#include "views/compare/words.hpp"
#include "views/drawing/plot.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace rdmalab::views {
namespace {

std::string cpu_time_text(const compare::Run& run) {
    Duration sum{};
    for (const auto& [stage, time] : run.parts) {
        sum += compare::venue_of(stage) == compare::Venue::Cpu ? time : Duration{};
    }
    return rounded_text(bench::in_microseconds(sum));
}

class Reasoner {
public:
    Reasoner(const compare::Report& report, const compare::Run& run, Language language)
        : report_(report), run_(run), language_(language) {}

    std::vector<std::string> clauses() && {
        using enum compare::Experiment;
        if (!run_.completed) {
            add(run_.figure(Unfinished) > 0 ? "compare.why.unfinished" : "compare.why.failed");
        }
        const compare::Experiment experiment = report_.plan.experiment;
        if (experiment == compare::Experiment::Latency) {
            explain_latency();
        } else if (is_benchmark(experiment)) {
            explain_stream(experiment == Cpu);
        } else {
            explain_flows();
        }
        return std::move(clauses_);
    }

private:
    using enum compare::Metric;

    /// Any figure may be quoted, by its name.
    void add(std::string_view id, Details details = {}) {
        for (const auto& [metric, value] : run_.figures) {
            details.emplace_back(to_text(metric), figure_text(run_, metric));
        }
        clauses_.push_back(text(id, language_, details));
    }

    /// The stages in which it spends most beyond what `base` does, if that is given.
    std::string longest_stages(const compare::Run* base) const {
        constexpr std::size_t most_named = 3;
        std::vector<bench::Part> parts = run_.parts;
        for (bench::Part& part : parts) {
            part.time -= base != nullptr ? time_in(*base, part.stage) : Duration{};
        }
        std::erase_if(parts, [](const bench::Part& part) { return part.time < 1ns; });
        std::ranges::stable_sort(parts, std::greater{}, &bench::Part::time);
        std::vector<std::string> named;
        for (const auto& [stage, time] :
             std::span(parts).first(std::min(parts.size(), most_named))) {
            named.push_back(text("compare.why.stage", language_,
                                 {{"stage", text("bench.stage." + to_text(stage), language_)},
                                  {"usec", fmt::format("{:.3f}", bench::in_microseconds(time))}}));
        }
        return join(named, text("compare.comma", language_));
    }

    void explain_latency() {
        if (run_.parts.empty()) {
            return;
        }
        const compare::Run* fastest = &run_;
        for (const compare::Run& other : report_.runs_at(run_.step)) {
            if (!other.parts.empty() && other.figure(Latency) < fastest->figure(Latency)) {
                fastest = &other;
            }
        }
        // Verbs and sockets have different stages, which cannot be set off against each other.
        const bool are_alike = (run_.contender == compare::Contender::Tcp) ==
                               (fastest->contender == compare::Contender::Tcp);
        if (const std::string stages = longest_stages(are_alike ? fastest : nullptr);
            !stages.empty()) {
            add(are_alike ? "compare.why.slower" : "compare.why.slower-unlike",
                {{"other", name_of(fastest->contender, language_)},
                 {"cpu", cpu_time_text(run_)},
                 {"other_cpu", cpu_time_text(*fastest)},
                 {"more", rounded_text(*run_.figure(Latency) - *fastest->figure(Latency))},
                 {"stages", stages}});
        } else {
            add("compare.why.fastest", {{"stages", longest_stages(nullptr)}});
        }
    }

    void explain_stream(bool is_about_cpu) {
        if (is_about_cpu && run_.figure(CpuPerGigabyte)) {
            add("compare.why.cores");
            if (run_.copies > 0) {
                add("compare.why.kernel", {{"copies", fmt::format("{:.0f}", run_.copies)},
                                           {"share", fmt::format("{:.0f}", 100 * run_.copying)}});
            } else {
                add(report_.plan.sleeps ? "compare.why.sleeps" : "compare.why.polls");
            }
        } else if (const auto& limit = run_.bottleneck) {
            const std::string own_words = "compare.why.limit." + to_text(limit->resource);
            add(has_text(own_words) ? own_words : "compare.why.limit",
                {{"limit", text("bench.resource." + to_text(limit->resource), language_)},
                 {"place", limit->place},
                 {"share", fmt::format("{:.0f}", 100 * limit->share)},
                 {"payload", rounded_text(100 * *run_.figure(Goodput) / report_.plan.link_gbps /
                                          limit->share)}});
        } else if (run_.completed) {
            add("compare.why.no-limit");
        }
    }

    /// What an endless flow kept, and why it had less than the link to begin with.
    void explain_share_kept(const compare::Run& undisturbed, compare::Metric rate) {
        constexpr double nearly_all = 0.9;
        add(rate == Alone ? "compare.why.bystander" : "compare.why.kept",
            {{"whole", figure_text(undisturbed, rate)}});
        if (rate == Alone && run_.figure(Kept) > 100 / nearly_all) {
            add("compare.why.gathering");
        } else if (undisturbed.busiest_core >= nearly_all &&
                   undisturbed.figure(rate) < nearly_all * report_.plan.link_gbps) {
            add("compare.why.core",
                {{"share", fmt::format("{:.0f}", 100 * undisturbed.busiest_core)}});
        }
    }

    void explain_flows() {
        using enum compare::Experiment;
        constexpr double least_told_percent = 5;
        const compare::Experiment experiment = report_.plan.experiment;
        if (experiment == Incast && run_.completed) {
            add("compare.why.finish",
                {{"times", rounded_text(*run_.figure(Finish) / *run_.figure(Ideal))}});
        } else if (run_.figure(Kept)) {
            explain_share_kept(*report_.find(run_.contender, 0),
                               experiment == Victim ? Alone : Goodput);
        }
        for (const auto& [metric, id] :
             {std::pair{Idle, "compare.why.idle"}, {HeldBack, "compare.why.held"}}) {
            if (run_.figure(metric) >= least_told_percent) {
                add(id);
            }
        }
        if (run_.figure(Idle) >= least_told_percent && run_.busiest_core > 0.5) {
            add("compare.why.busy", {{"share", fmt::format("{:.0f}", 100 * run_.busiest_core)}});
        }
        const bool has_lost = run_.figure(Drops) > 0;
        add(!has_lost            ? "compare.why.lossless"
            : experiment == Loss ? "compare.why.lost"
                                 : "compare.why.overflowed");
        if (run_.contender == compare::Contender::Tcp && has_lost && run_.figure(Resent) > 0) {
            add("compare.why.window");
        }
        if (run_.figure(Silent) > 0) {
            add(has_lost ? "compare.why.waiting" : "compare.why.silent",
                {{"wait", compare::time_text(run_.timeout)}});
        }
        if (run_.figure(Timeouts) > 0) {
            add(has_lost ? "compare.why.timeouts" : "compare.why.hasty",
                {{"wait", compare::time_text(run_.timeout)}});
        }
        if (run_.contender == compare::Contender::Tcp && run_.figure(Marks) > 0) {
            add("compare.why.marks");
        }
        for (const auto& [metric, id] : {std::pair{Stalls, "compare.why.stalls"},
                                         {Pauses, "compare.why.pauses"},
                                         {Cnps, "compare.why.cnps"}}) {
            if (run_.figure(metric) > 0) {
                add(id);
            }
        }
    }

    const compare::Report& report_;
    const compare::Run& run_;
    Language language_;
    std::vector<std::string> clauses_;
};

} // namespace

std::vector<std::string> reasons(const compare::Report& report, std::size_t step,
                                 Language language) {
    std::vector<std::string> sentences;
    for (const auto& group : alike_contenders(report)) {
        const auto clauses =
            Reasoner(report, *report.find(group.front(), step), language).clauses();
        if (!clauses.empty()) {
            sentences.push_back(
                text("compare.why", language,
                     {{"who", name_of(group, language)},
                      {"clauses", join(clauses, text("compare.semicolon", language))}}));
        }
    }
    return sentences;
}

} // namespace rdmalab::views
