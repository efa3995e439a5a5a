#include "lessons/format/keys.hpp"

#include "lessons/steps/actions.hpp"

namespace rdmalab::lessons {

std::vector<std::string> keys_of_lesson() {
    return {"$schema", "version", "backends", "parameters", "scenarios"};
}

std::vector<std::string> keys_of_scenario() {
    return {"id", "fabric", "backends", "show_bring_up", "steps"};
}

std::vector<std::string> keys_of_view() {
    return {"show", "node", "port", "columns"};
}

std::vector<std::string> keys_allowed_in(const Step& step) {
    std::vector<std::string> keys{"id", "backends", "view"};
    if (step.kind == StepKind::Ask) {
        keys.emplace_back("ask");
    } else if (step.kind == StepKind::Check) {
        keys.insert(keys.end(), {"check", "watch"});
    } else if (step.kind == StepKind::Command) {
        keys.insert(keys.end(),
                    {"command", "on", "daemon", "until", "read", "needs", "files", "check"});
    } else {
        const Action& action = action_of(step);
        keys.insert(keys.end(), {to_text(step.kind), "check"});
        keys.insert(keys.end(), action.keys.begin(), action.keys.end());
        if (step.kind != StepKind::Workload) {
            keys.emplace_back("on");
        }
        if (measures(step)) {
            keys.emplace_back("table");
        }
    }
    return keys;
}

} // namespace rdmalab::lessons
