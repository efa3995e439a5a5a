#pragma once

#include "lessons/run.hpp"
#include "views/terminal/event_log.hpp"

namespace rdmalab::views {

struct StepPosition {
    std::size_t scenario = 0;
    std::size_t step = 0;
};

/// Every step of the lesson, in order.
std::vector<StepPosition> all_steps(const lessons::Lesson& lesson);

/// Tells a lesson's run, a part at a time. The run may be replaced between calls.
class LessonText {
public:
    LessonText(Screen& screen, const lessons::LessonRun& run) : screen_(screen), run_(run) {}

    void title();
    /// The heading, the prose and a question's choices; before the first step, the scenario's.
    void introduction(StepPosition at);
    /// The calls, the events, the ladder, the checks and the findings.
    void outcome(StepPosition at);
    /// The right answer to the step's question, and whether the student gave it.
    void answer(StepPosition at, std::optional<std::size_t> given = {});
    /// What can be changed at this step, with its value in this run.
    void parameters(StepPosition at);
    void summary();

    /// All of the above.
    void whole_lesson();

private:
    void scenario(std::size_t number);
    void calls(const TraceIndex& index, const lessons::StepResult& result);
    void activity(const TraceIndex& index, StepPosition at);
    void findings(const trace::Trace& trace, EventRange range);

    Screen& screen_;
    const lessons::LessonRun& run_;
    EventLog log_;
    /// The kinds of call that have been shown in full.
    std::set<std::string> spelled_out_;
};

void list_lessons(Screen& screen, const std::vector<lessons::Lesson>& course);
/// Only the checks, one to a line.
void list_checks(Screen& screen, const lessons::LessonRun& run);

} // namespace rdmalab::views
