#pragma once

#include "lessons/run.hpp"
#include "lessons/runner/console.hpp"

namespace rdmalab::lessons {

class Problems;

/// Runs the steps of one scenario in turn, and gives each its part of the trace.
class StepRunner {
public:
    /// Without `problems`, a mistake in the lesson is thrown.
    StepRunner(Stage& stage, bool shows_bring_up, Problems* problems);

    /// If a watch comes next, it is left everything after this step's last call.
    StepResult run(const Step& step, const Step* next);

private:
    bool can_run(const Step& step);
    void attempt(const Step& step, StepResult& result);
    /// An attempt that notes what is wrong.
    void examine(const Step& step, StepResult& result);
    /// A step's result tells only of its first check that fails.
    void judge_each(const Step& step, StepResult& result);
    void note_failure(const Step& step, const json::Value& claim, const StepResult& result);

    Stage& stage_;
    Console console_;
    Problems* problems_;
    /// A step was not done, so the later ones' failures say nothing more.
    bool derailed_ = false;
    /// The end of the first sweep.
    std::size_t brought_up_;
    /// Where the next step begins. After a watch, the run itself is a little further on.
    std::size_t cursor_;
    std::map<std::string, std::size_t> begins_;
};

} // namespace rdmalab::lessons
