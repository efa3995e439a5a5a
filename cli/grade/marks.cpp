#include "cli/grade/marks.hpp"

#include "cli/commands/program_runs.hpp"
#include "cli/interrupt.hpp"
#include "cli/reports.hpp"
#include "core/base/text.hpp"
#include "lessons/format/spelling.hpp"
#include "lessons/progress.hpp"
#include "views/terminal/close_ups.hpp"
#include "views/text/unicode.hpp"
#include "views/translation.hpp"

#include <algorithm>
#include <cerrno>
#include <numeric>
#include <sstream>

namespace rdmalab::cli {
namespace {

using grading::Verdict;

std::string shortened(std::string_view line) {
    constexpr std::size_t longest = 200;
    std::string_view rest = line;
    for (std::size_t i = 0; i < longest && !rest.empty(); ++i) {
        views::pop_character(rest);
    }
    return std::string(line.substr(0, line.size() - rest.size())) + (rest.empty() ? "" : "...");
}

/// A long output keeps its start, where a compiler's first error is, and its end.
void show_printed(views::Screen& screen, const std::string& lead, std::string_view text) {
    constexpr std::size_t at_each_end = 12;
    for (std::size_t i = 0, count = std::ranges::count(text, '\n'); !text.empty(); ++i) {
        const std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        if (i < at_each_end || i + at_each_end >= count) {
            screen.line({{lead + shortened(line)}});
        } else if (i == at_each_end) {
            screen.line({{lead + "..."}});
        }
    }
}

std::string details_of(const programs::Report& report, bool names_hosts,
                       views::ScreenOptions options) {
    std::ostringstream text;
    options.colour = false;
    views::Screen screen(text, options);
    for (const programs::Ended& process : report.processes) {
        const std::string lead = names_hosts ? fmt::format("  [{}] ", process.program.host) : "  ";
        show_printed(screen, lead, process.out);
        show_printed(screen, lead, process.err);
    }
    if (names_hosts) {
        views::show_findings(screen, report.trace, telling_findings(report.trace, true));
    }
    return text.str();
}

std::string reason_of(const grading::Trial& trial, Language language) {
    return views::text("grade.why." + to_text(trial.verdict), language, trial.details);
}

/// The line that a person would look for.
std::string first_error(const grading::Trial& build, Language language) {
    for (const std::string_view line : split(build.report.processes.front().err, '\n')) {
        for (const char* sign : {"error", "undefined reference", "not found", "错误"}) {
            if (build.verdict == Verdict::Failed && line.find(sign) != std::string_view::npos) {
                return shortened(line);
            }
        }
    }
    return reason_of(build, language);
}

Mark mark_case(const grading::Exercise& exercise, const grading::Case& one,
               const grading::Trial& trial, const views::ScreenOptions& options) {
    const programs::Report& report = trial.report;
    Mark mark{.id = one.id, .verdict = trial.verdict, .out_of = one.points};
    if (trial.verdict == Verdict::Passed) {
        mark.points = one.points;
        if (!report.unused_faults.empty()) {
            mark.reason = views::text("grade.unused-fault", options.language,
                                      {{"fault", to_text(report.unused_faults.front())}});
        }
        return mark;
    }
    mark.reason = reason_of(trial, options.language);
    if (one.seeds > 0) {
        mark.seed = report.trace.seed;
        mark.reason = views::text("grade.at-seed", options.language,
                                  {{"seed", report.trace.seed}, {"reason", mark.reason}});
    }
    mark.details = details_of(report, true, options);
    // The line is for another folder than this one.
    const std::filesystem::path program = program_invocation_name;
    mark.repeat =
        repeating_line(exercise, one, report.trace.seed,
                       program.has_parent_path() ? absolute(program).lexically_normal() : program);
    mark.findings = findings_of(report.trace, options.language);
    return mark;
}

/// Throws InputError, whose message says why there is nothing to grade.
grading::Located located_or_throw(const grading::Submission& submission,
                                  const grading::Wanted& wanted, Language language) {
    auto found = locate(submission, wanted);
    if (const auto* lack = std::get_if<grading::Unusable>(&found)) {
        throw InputError("", views::text("grade." + lack->id, language, lack->details));
    }
    return std::get<grading::Located>(std::move(found));
}

} // namespace

std::uint32_t Grade::points() const {
    return std::transform_reduce(marks.begin(), marks.end(), 0U, std::plus{},
                                 std::mem_fn(&Mark::points));
}

std::uint32_t Grade::out_of() const {
    return std::transform_reduce(marks.begin(), marks.end(), 0U, std::plus{},
                                 std::mem_fn(&Mark::out_of));
}

const Mark* Grade::first_failure() const {
    const auto failure = std::ranges::find_if(
        marks, [](const Mark& mark) { return mark.verdict != Verdict::Passed; });
    return failure != marks.end() ? &*failure : nullptr;
}

grading::Files work_of(const grading::Exercise& exercise, const grading::Submission& submission,
                       Language language) {
    return grading::read_files(located_or_throw(submission, wanted_by(exercise), language));
}

std::vector<Mark> marks_for_all(const grading::Exercise& exercise, Verdict verdict,
                                const std::string& reason) {
    std::vector<Mark> marks;
    marks.reserve(exercise.cases.size());
    for (const grading::Case& one : exercise.cases) {
        marks.push_back({.id = one.id, .verdict = verdict, .out_of = one.points, .reason = reason});
    }
    return marks;
}

std::vector<Mark> mark_program(const grading::Exercise& exercise,
                               const grading::Submission& submission,
                               views::ScreenOptions options) {
    grading::Files work;
    try {
        work = work_of(exercise, submission, options.language);
    } catch (const InputError& error) {
        return marks_for_all(exercise, Verdict::Missing,
                             views::translated(error.what(), options.language));
    }
    try {
        const grading::Examiner examiner(exercise, work, &interrupt_flag());
        if (const grading::Trial build = examiner.build(); build.verdict != Verdict::Passed) {
            auto marks =
                marks_for_all(exercise, Verdict::NotBuilt, first_error(build, options.language));
            marks.front().details = details_of(build.report, false, options);
            return marks;
        }
        std::vector<Mark> marks;
        marks.reserve(exercise.cases.size());
        for (const grading::Case& one : exercise.cases) {
            marks.push_back(mark_case(exercise, one, examiner.attempt(one), options));
        }
        return marks;
    } catch (const std::exception& error) {
        return marks_for_all(exercise, Verdict::NotGraded,
                             views::translated(error.what(), options.language));
    }
}

grading::Wanted wanted_answers() {
    return {.names = {"answers.json"}};
}

std::vector<Mark> mark_answers(const lessons::Lesson& lesson, const grading::Submission& submission,
                               Language language) {
    std::map<std::string, std::size_t> answers;
    std::optional<std::string> lack;
    try {
        const auto file = located_or_throw(submission, wanted_answers(), language).begin()->second;
        answers = lessons::read_answers(file, lesson);
    } catch (const InputError& error) {
        lack = views::translated(error.what(), language);
    }
    std::vector<Mark> marks;
    for (const lessons::Step* step : steps_of(lesson)) {
        if (!step->question) {
            continue;
        }
        Mark& mark = marks.emplace_back(Mark{.id = step->id, .out_of = 1});
        const auto given = answers.find(step->id);
        if (given == answers.end()) {
            mark.verdict = lack ? Verdict::Missing : Verdict::Unanswered;
            mark.reason = lack.value_or(std::string(views::text("grade.why.unanswered", language)));
        } else if (given->second != step->question->answer) {
            mark.verdict = Verdict::WrongAnswer;
            mark.reason = views::text("grade.why.wrong-answer", language,
                                      {{"given", lessons::letter_of(given->second)},
                                       {"right", lessons::letter_of(step->question->answer)}});
        } else {
            mark.points = 1;
        }
    }
    return marks;
}

} // namespace rdmalab::cli
