#pragma once

#include "lessons/lesson.hpp"

#include <atomic>
#include <filesystem>
#include <memory>

namespace rdmalab::hw {
class Peer;
} // namespace rdmalab::hw

namespace rdmalab::lessons {

/// With the lesson, this decides a simulated run completely.
struct RunSettings {
    trace::BackendKind backend = trace::BackendKind::Simulator;
    /// Instead of each scenario's own, unless the scenario keeps that.
    std::optional<std::string> fabric{};
    std::uint64_t seed = 1;
    /// The student's values, as typed, by the parameters' names.
    std::map<std::string, std::string> parameters{};
    /// As `--fault` takes them, by the name of the scenario; those under "" apply to all.
    std::map<std::string, std::vector<std::string>> faults{};
    // For hardware:
    std::vector<std::string> devices{};
    std::optional<std::uint8_t> gid_index{};
    /// Another machine, which lends its device to every host but the first.
    std::shared_ptr<hw::Peer> peer{};
    /// What the user has seen and allowed. No file ever holds this.
    std::vector<ShellCommand> agreed{};
};

/// Done: a call or workload ran, whatever the device answered. Passed and Failed are for steps
/// that check something, as a step of any kind may.
/// Skipped: not on this backend. Blocked: it needs something that an earlier step did not make.
enum class Verdict : std::uint8_t { Done, Passed, Failed, Skipped, Blocked };
constexpr auto names(Verdict /*tag*/) {
    using enum Verdict;
    return std::to_array<Name<Verdict>>({{Done, "done"},
                                         {Passed, "passed"},
                                         {Failed, "failed"},
                                         {Skipped, "skipped"},
                                         {Blocked, "blocked"}});
}

/// Rows of cells. The first row holds the headings.
using Table = std::vector<std::vector<std::string>>;

/// How one case of a workload went, which ran outside the trace.
struct Delivery {
    /// Its row in the step's table.
    std::string row{};
    Duration period{};
    /// What all receivers had taken by the end of each period.
    std::vector<std::uint64_t> bytes{};
    RDMALAB_FIELDS(row, period, bytes)
};

struct StepResult {
    Verdict verdict = Verdict::Done;
    /// The step is shown with the events before `end` having happened; those from `begin` on are
    /// its own. Each step begins where the one before it ended.
    std::size_t begin = 0;
    std::size_t end = 0;
    /// The events of the verbs that the step called, for showing them as libibverbs code.
    std::vector<trace::EventId> calls{};
    /// Of a check: what it wanted and what it found, in no language, as "count(doorbell) = 0" and
    /// "3". A blocked step has only `found`: the name that it lacked, or the verb that failed.
    std::string expected{};
    std::string found{};
    /// What a workload or a tool found, if the step shows that. Pass it through `in_words`.
    Table table{};
    /// What an operator would type to do the same, as "h0$ ibstat".
    std::vector<std::string> commands{};
    /// The lines that real programs printed meanwhile. Make them printable before showing them.
    std::vector<std::string> output{};
    std::vector<Delivery> deliveries{};
    RDMALAB_FIELDS(verdict, begin, end, calls, expected, found, table, commands, output, deliveries)
};

/// The table with the lesson's labels in place of the names of its rows and columns.
Table in_words(Table table, const Lesson& lesson, Language language);

struct ScenarioRun {
    trace::Trace trace{};
    /// When the first step began. The `after` of a fault in RunSettings counts from here.
    Time start{};
    /// One for each step of the scenario.
    std::vector<StepResult> steps{};
    /// The value that each parameter had, and the one it would have had if left alone.
    std::map<std::string, std::string> values{};
    std::map<std::string, std::string> usual_values{};
};

struct LessonRun {
    Lesson lesson{};
    RunSettings settings{};
    /// One for each scenario of the lesson.
    std::vector<ScenarioRun> scenarios{};
    /// What was odd in the fabric or the trace file.
    std::vector<std::string> warnings{};

    /// No step failed or was blocked.
    bool passed() const;
};

/// Throws InputError for bad settings (a fabric or a fault on hardware is one), and
/// MissingFacility if the backend has no device. Once another thread sets `cancel`, it ends what it
/// has started and throws RunStuck.
LessonRun run_lesson(const Lesson& lesson, const RunSettings& settings,
                     const std::atomic<bool>* cancel = nullptr);

/// The run with only those events in each scenario. The filter's window counts from its first step.
LessonRun filtered(const LessonRun& run, trace::Filter filter, std::size_t most_events);
void save_run(const std::filesystem::path& path, const LessonRun& run);
/// A trace that no lesson made opens as a lesson with one step for each run.
LessonRun open_run(const std::filesystem::path& path);

} // namespace rdmalab::lessons
