#pragma once

#include "core/trace/state.hpp"
#include "views/panels/fabric/fabric_state.hpp"
#include "views/terminal/event_log.hpp"
#include "views/terminal/lesson_steps.hpp"

namespace rdmalab::views {

/// Tells a lesson's run, a part at a time.
class LessonText {
public:
    LessonText(Screen& screen, const lessons::LessonRun& run) : screen_(screen), run_(run) {}

    /// Must be called when the run has been replaced by another of the same lesson.
    void refresh() { studies_.clear(); }

    void title();
    /// Its heading and its fabric.
    void scenario(std::size_t number);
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
    /// What is worked out once for a scenario's trace.
    struct Study {
        explicit Study(const trace::Trace& trace) : index(trace), history(trace), fabric(trace) {}
        TraceIndex index;
        trace::History history;
        FabricHistory fabric;
    };

    Study& study(std::size_t scenario);
    void calls(StepPosition at);
    void activity(StepPosition at);

    Screen& screen_;
    const lessons::LessonRun& run_;
    Familiarity reader_;
    std::map<std::size_t, Study> studies_;
};

} // namespace rdmalab::views
