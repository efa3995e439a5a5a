#pragma once

// The keys "check" and "watch" of a step.

#include "lessons/run.hpp"

namespace rdmalab::lessons {

class Stage;

/// Lets time pass until the event of the step's "watch", and ends the step with that event.
void watch(const json::Value& step, Stage& stage, StepResult& result);

/// Judges the step's checks on the events before its end. `begins` has the first event of each
/// step so far, and under "" that of the scenario.
void judge(const json::Value& step, Stage& stage, const std::map<std::string, std::size_t>& begins,
           StepResult& result);

} // namespace rdmalab::lessons
