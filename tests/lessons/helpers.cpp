#include "tests/lessons/helpers.hpp"

#include <cstdlib>

namespace rdmalab::test {

using namespace lessons;

RunSettings usual_settings() {
    const char* backend = std::getenv("RDMALAB_TEST_BACKEND");
    return {.backend =
                parse_name<trace::BackendKind>(backend != nullptr ? backend : "sim").value()};
}

LessonRun run_with(const std::string& lesson, std::map<std::string, std::string> parameters) {
    RunSettings settings = usual_settings();
    settings.parameters = std::move(parameters);
    return run_lesson(load_lesson(lesson), settings);
}

const StepResult& step_of(const LessonRun& run, std::string_view id) {
    for (std::size_t s = 0; s < run.scenarios.size(); ++s) {
        const auto& steps = run.lesson.scenarios[s].steps;
        for (std::size_t i = 0; i < steps.size(); ++i) {
            if (steps[i].id == id) {
                return run.scenarios[s].steps[i];
            }
        }
    }
    throw std::invalid_argument(fmt::format("no step '{}'", id));
}

std::string failures_of(const LessonRun& run) {
    std::string text;
    for (const Scenario& scenario : run.lesson.scenarios) {
        for (const Step& step : scenario.steps) {
            const StepResult& result = step_of(run, step.id);
            if (result.verdict == Verdict::Failed || result.verdict == Verdict::Blocked) {
                text += fmt::format("\n{} {}: wanted {}, found {}", step.id,
                                    to_text(result.verdict), result.expected, result.found);
            }
        }
    }
    return text;
}

std::string findings_of(const LessonRun& run, std::size_t scenario) {
    std::vector<std::string> ids;
    for (const trace::Finding& finding : run.scenarios.at(scenario).trace.findings) {
        ids.push_back(finding.id);
    }
    return join(ids, " ");
}

Lesson small_lesson(const std::string& steps, const std::vector<std::string>& ids) {
    std::string prose = "# Small\n## Main {#main}\n";
    for (const std::string& id : ids) {
        prose += fmt::format("### Step {{#{}}}\n", id);
    }
    const std::string definition =
        R"({"version": 1, "scenarios": [{"id": "main", "steps": [)" + steps + "]}]}";
    return parse_lesson("small", {{"lesson.json", definition}, {"en.md", prose}}, "small");
}

} // namespace rdmalab::test
