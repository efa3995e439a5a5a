// What a `change` step can do to the simulation.

#include "lessons/actions.hpp"
#include "lessons/arguments.hpp"
#include "lessons/stage.hpp"
#include "sim/simulation.hpp"

namespace rdmalab::lessons {
namespace {

void inject_fault(Stage& stage, const Arguments& arguments) {
    const json::Value& spec = arguments.at("spec");
    if (equal_ignoring_case(spec.string(), "none")) {
        return;
    }
    try {
        stage.simulation()->inject(fabric::parse_fault(spec.string()));
    } catch (const InputError& error) {
        spec.fail(error.what());
    }
}

void limit_locked_memory(Stage& stage, const Arguments& arguments) {
    stage.simulation()->limit_locked_memory(stage.actor(arguments.at("on")).host().name(),
                                            arguments.size("size", 64 * 1024));
}

} // namespace

const std::vector<Change>& changes() {
    static const std::vector<Change> table{
        {{"fault", {"spec"}}, inject_fault},
        {{"locked-memory-limit", {"size"}}, limit_locked_memory},
    };
    return table;
}

} // namespace rdmalab::lessons
