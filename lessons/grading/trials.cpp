#include "lessons/grading/trials.hpp"

#include "core/base/text.hpp"
#include "lessons/format/spelling.hpp"
#include "lessons/grading/submissions.hpp"
#include "lessons/programs/command_line.hpp"

#include <algorithm>
#include <cstring>

namespace rdmalab::grading {
namespace {

using programs::Ended;
using programs::Report;

constexpr std::size_t most_output = 1U << 20U;
constexpr std::uint64_t largest_file = 64U << 20U;
constexpr std::size_t most_starts = 500;
constexpr int signal_zero = 128;

/// As for `rdmalab run`: starting a program takes real time, and no simulated time.
Duration real_limit_of(const Case& one) {
    return std::max<Duration>(one.timeout, 3s);
}

Trial blame(Verdict verdict, const Ended& process, std::vector<trace::Detail> details = {}) {
    details.emplace_back("host", process.program.host);
    details.emplace_back("command", process.program.command);
    return {verdict, std::move(details)};
}

bool has_finding(const Report& report, std::string_view id) {
    return std::ranges::count(report.trace.findings, id, &trace::Finding::id) > 0;
}

/// One that ended by itself comes before those that then waited for it in vain.
std::optional<Trial> judge_endings(const Case& one, const Report& report) {
    std::optional<Trial> failure;
    const Ended* stopped = nullptr;
    for (std::size_t i = 0; i < report.processes.size(); ++i) {
        const Ended& process = report.processes[i];
        const int wanted = one.programs[i].status;
        if (process.was_stopped || !process.status) {
            stopped = process.program.is_daemon ? stopped : &process;
            continue;
        }
        const int status = *process.status;
        const char* signal = status > signal_zero ? sigabbrev_np(status - signal_zero) : nullptr;
        if (status != wanted && signal != nullptr) {
            return blame(Verdict::Crashed, process, {{"signal", signal}});
        }
        if (status != wanted && !failure) {
            failure = blame(Verdict::Failed, process, {{"status", status}, {"wanted", wanted}});
        }
    }
    if (failure || stopped == nullptr) {
        return failure;
    }
    return has_finding(report, "guest-real-time-limit")
               ? blame(Verdict::TimedOut, *stopped, {{"limit", real_limit_of(one)}})
               : blame(Verdict::Hung, *stopped, {{"limit", one.timeout}});
}

std::optional<Trial> judge_output(const Expected& expected, const Ended& process) {
    const auto lines = split(process.out, '\n');
    auto at = lines.begin();
    for (const std::string& wanted : expected.lines) {
        at = std::find_if(at, lines.end(), [&](std::string_view line) {
            return lessons::fits_pattern(line, trim(wanted));
        });
        if (at == lines.end()) {
            return blame(Verdict::WrongOutput, process, {{"line", wanted}});
        }
        ++at;
    }
    return std::nullopt;
}

std::optional<Trial> judge_findings(const Case& one, const Report& report) {
    const auto is_in = [](const json::Array& ids, const std::string& id) {
        return std::ranges::count(ids, id, &json::Value::string) > 0;
    };
    for (const trace::Finding& found : report.trace.findings) {
        const bool is_grave = one.is_strict && found.severity != trace::Severity::Note;
        if (is_in(one.no_findings, found.id) || (is_grave && !is_in(one.findings, found.id))) {
            return Trial{Verdict::UnwantedFinding, {{"finding", found.id}}};
        }
    }
    for (const json::Value& id : one.findings) {
        if (!has_finding(report, id.string())) {
            return Trial{Verdict::AbsentFinding, {{"finding", id.string()}}};
        }
    }
    return std::nullopt;
}

Trial judge(const Case& one, const Report& report) {
    for (const Ended& process : report.processes) {
        if (std::max(process.out.size(), process.err.size()) > most_output) {
            return blame(Verdict::Flooded, process);
        }
    }
    auto failure = judge_endings(one, report);
    for (std::size_t i = 0; !failure && i < one.programs.size(); ++i) {
        failure = judge_output(one.programs[i], report.processes[i]);
    }
    return failure ? *failure : judge_findings(one, report).value_or(Trial{});
}

} // namespace

Examiner::Examiner(const Exercise& exercise, const Files& work, const std::atomic<bool>* cancel)
    : exercise_(exercise), cancel_(cancel) {
    lay_out(exercise, work, folder_.path());
}

// The compiler runs on a simulated host too, which gives it the same limits.
Trial Examiner::build() const {
    if (exercise_.build.empty()) {
        return {};
    }
    Trial trial = run({.programs = {{.program = {"h0", exercise_.build}}},
                       .fabric = fabric::load("direct").fabric,
                       .timeout = exercise_.build_timeout},
                      1);
    // The linker names files by their whole paths, which the student has never seen.
    const std::string prefix = folder_ / "";
    std::string& errors = trial.report.processes.front().err;
    errors.resize(std::min(errors.size(), most_output));
    for (std::size_t at = errors.find(prefix); at != std::string::npos;
         at = errors.find(prefix, at)) {
        errors.erase(at, prefix.size());
    }
    return trial;
}

Trial Examiner::attempt(const Case& one) const {
    for (std::uint64_t seed = 1;; ++seed) {
        Trial trial = run(one, seed);
        if (trial.verdict != Verdict::Passed || seed >= one.seeds) {
            return trial;
        }
    }
}

Trial Examiner::run(const Case& one, std::uint64_t seed) const {
    programs::Plan plan{.real_time_limit = real_limit_of(one),
                        .folder = folder_.path(),
                        .limits = {exercise_.memory, largest_file, most_starts}};
    for (const Expected& expected : one.programs) {
        plan.programs.push_back(expected.program);
    }
    Report report =
        programs::run({.fabric = one.fabric,
                       .faults = one.faults,
                       .options = {.seed = seed, .time_limit = one.timeout, .cancel = cancel_},
                       .varies = one.seeds > 0},
                      plan);
    Trial trial = judge(one, report);
    trial.report = std::move(report);
    return trial;
}

std::string repeating_line(const Exercise& exercise, const Case& one, std::uint64_t seed,
                           const std::string& rdmalab) {
    std::vector<std::string> words{rdmalab, "run"};
    if (one.seeds > 0) {
        words.insert(words.end(), {"--seed", std::to_string(seed), "--seeds", "1"});
    }
    if (one.fabric_name != "pair") {
        words.insert(words.end(), {"--fabric", one.fabric_name});
    }
    for (const fabric::Fault& fault : one.faults) {
        words.insert(words.end(), {"--fault", to_text(fault)});
    }
    std::string timeout = to_text(one.timeout);
    std::erase(timeout, ' ');
    words.insert(words.end(), {"--timeout", timeout});
    if (one.is_strict) {
        words.emplace_back("--strict");
    }
    for (const auto& [program, status, lines] : one.programs) {
        words.insert(words.end(),
                     {program.is_daemon ? "--daemon" : "--on", program.host, program.command});
    }
    return (exercise.build.empty() ? "" : exercise.build + " && ") + programs::line_of(words);
}

std::chrono::seconds longest_grading(const Exercise& exercise) {
    using std::chrono::ceil;
    using std::chrono::seconds;
    // Each program's start has the limit anew, and so has the wait for their ends.
    constexpr seconds to_tidy_up = 10s;
    seconds total = 2 * ceil<seconds>(exercise.build_timeout) + to_tidy_up;
    for (const Case& one : exercise.cases) {
        total += (ceil<seconds>(real_limit_of(one)) * (std::ssize(one.programs) + 1) + to_tidy_up) *
                 std::max(one.seeds, 1U);
    }
    return total;
}

} // namespace rdmalab::grading
