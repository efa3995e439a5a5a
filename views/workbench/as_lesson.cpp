#include "views/workbench/as_lesson.hpp"

#include "core/base/errors.hpp"
#include "lessons/format/definition.hpp"
#include "views/workbench/forms.hpp"

#include <algorithm>
#include <set>

namespace rdmalab::workbench {
namespace {

constexpr const char* first_id = "up";
constexpr const char* last_id = "afterwards";
constexpr std::string_view fault_id = "fault-";
/// Of lesson.json, in which each step has a line.
constexpr std::size_t line_of_first_step = 3;

struct Written {
    std::string id;
    json::Value definition;
    /// The end of its help's id.
    std::string about;
    /// Null for the steps that the workbench adds.
    const json::Value* own = nullptr;
};

json::Value fault_step(const std::string& spec) {
    return json::Object{{"change", "fault"}, {"spec", spec}};
}

/// Neither the first step nor a fault takes time, so the faults count from the start, as
/// `--fault` does.
std::vector<Written> steps_to_write(const Scenario& scenario, bool with_faults) {
    std::vector<Written> steps{{first_id, fault_step("none"), first_id}};
    steps.front().definition.add("view", "fabric");
    for (std::size_t i = 0; with_faults && i < scenario.faults.size(); ++i) {
        steps.push_back(
            {fmt::format("{}{}", fault_id, i + 1), fault_step(scenario.faults[i]), "clicked"});
    }
    for (std::size_t i = 0; i < scenario.steps.size(); ++i) {
        const json::Value& step = scenario.steps[i];
        steps.push_back({fmt::format("step-{}", i + 1), step, form_of(step)->name, &step});
    }
    const json::Value last = steps.back().definition;
    if (last.find("call") != nullptr && last.at("call").text() == "ibv_post_send") {
        steps.push_back({last_id,
                         json::Object{{"call", "sleep"}, {"on", last.at("on")}, {"for", "1ms"}},
                         last_id});
    }
    return steps;
}

std::string on_one_line(std::string text) {
    std::ranges::replace(text, '\n', ' ');
    return text;
}

std::string prose_of(const std::vector<Written>& steps, const std::string& title,
                     Language language) {
    std::string labels;
    std::string sections;
    std::set<std::string> labelled;
    for (const Written& step : steps) {
        for (const json::Value& column : lessons::one_or_many(step.definition.find("table"))) {
            if (labelled.insert(column.text()).second) {
                const std::string id = "gui.workbench.column." + column.text();
                labels += fmt::format("@{}: {}\n", column.text(),
                                      views::has_text(id) ? views::text(id, language)
                                                          : std::string_view(column.string()));
            }
        }
        const std::string actors = step.own != nullptr ? actors_of(*step.own) : "";
        sections += fmt::format("\n### {}{}{} {{#{}}}\n\n{}\n\n*{}*\n",
                                step.own != nullptr ? title_of(*step.own, language)
                                                    : say("form." + step.about, language),
                                actors.empty() ? "" : " · ", on_one_line(actors), step.id,
                                say("help." + step.about, language), say("stub-step", language));
    }
    return fmt::format("# {}\n\n{}\n\n{}\n## {} {{#{}}}\n{}", on_one_line(title),
                       say("stub-summary", language), labels, say("stub-scenario", language),
                       scenario_id, sections);
}

Files files_of(const std::vector<Written>& steps, std::string fabric, const std::string& title) {
    std::vector<std::string> lines;
    for (const Written& step : steps) {
        std::string line = fmt::format(R"(    {{"id": "{}")", step.id);
        for (const auto& [key, value] : step.definition.object()) {
            line += fmt::format(R"(, "{}": {})", key, json::dump(value));
        }
        lines.push_back(line + "}");
    }
    Files files{{fabric_file, std::move(fabric)}};
    files["lesson.json"] = fmt::format(R"({{"version": 1, "scenarios": [
  {{"id": "{}", "fabric": "{}", "show_bring_up": true, "steps": [
{}
  ]}}
]}}
)",
                                       scenario_id, fabric_file, join(lines, ",\n"));
    for (const auto& [language, code] : names(Language{})) {
        files[fmt::format("{}.md", code)] = prose_of(steps, title, language);
    }
    return files;
}

/// The step that the error's place is in, and what follows the place.
std::optional<std::pair<std::size_t, std::string>> blamed_step(std::string_view message) {
    const std::string file = fmt::format("{}/lesson.json:", scenario_id);
    const std::size_t end = message.find(": ");
    const auto line = message.starts_with(file) && end != std::string_view::npos
                          ? parse_unsigned(message.substr(file.size(), end - file.size()))
                          : std::nullopt;
    if (!line || *line < line_of_first_step) {
        return std::nullopt;
    }
    return std::pair(*line - line_of_first_step, std::string(message.substr(end + 2)));
}

} // namespace

std::string fabric_text(const Scenario& scenario) {
    json::Value file = fabric::to_json(scenario.fabric);
    json::Value layout = json::Object{};
    for (const auto& [name, place] : scenario.places) {
        layout.add(name, json::Array{static_cast<int>(place.x), static_cast<int>(place.y)});
    }
    file.add("layout", std::move(layout));
    return json::dump(file, json::Layout::Indented) + "\n";
}

lessons::LessonRun run(const Scenario& scenario, std::uint64_t seed, Language language,
                       const std::atomic<bool>* cancel) {
    const std::string fabric = fabric_text(scenario);
    std::vector<Written> steps = steps_to_write(scenario, false);
    std::map<std::size_t, std::string> refused;
    for (std::size_t i = 0; i < steps.size(); ++i) {
        if (const auto host = steps[i].own != nullptr ? missing_host(*steps[i].own, scenario.fabric)
                                                      : std::nullopt) {
            refused[i] = say("no-such-box", language, {{"name", *host}});
        }
    }
    for (;;) {
        for (std::size_t i = 0; i < steps.size(); ++i) {
            if (refused.contains(i) || (steps[i].id == last_id && refused.contains(i - 1))) {
                steps[i].definition = fault_step("none");
            }
        }
        try {
            lessons::LessonRun done = lessons::run_lesson(
                lessons::parse_lesson(scenario_id, files_of(steps, fabric, scenario_id),
                                      scenario_id),
                {.seed = seed, .faults = {{scenario_id, scenario.faults}}}, cancel);
            for (const auto& [step, why] : refused) {
                done.scenarios.front().steps.at(step).verdict = lessons::Verdict::Failed;
                done.scenarios.front().steps.at(step).found = why;
            }
            done.scenarios.front().trace.fabric.name = scenario.fabric.name;
            return done;
        } catch (const InputError& error) {
            const auto blamed = blamed_step(error.what());
            if (!blamed || !refused.insert(*blamed).second) {
                throw;
            }
        }
    }
}

Files lesson_files(const Scenario& scenario, const lessons::LessonRun& run,
                   const std::string& title) {
    const lessons::ScenarioRun& done = run.scenarios.front();
    for (std::size_t i = 0; i < done.steps.size(); ++i) {
        if (done.steps[i].verdict != lessons::Verdict::Done) {
            throw Refusal("step-undone", {{"number", i + 1}});
        }
    }
    std::set<std::string> troubles;
    for (const trace::Finding& finding : done.trace.findings) {
        // A lesson has no seed of its own, and another may find other things.
        if (finding.severity != trace::Severity::Note &&
            run.settings.seed == lessons::RunSettings{}.seed) {
            troubles.insert(finding.id);
        }
    }
    json::Array checks;
    for (const std::string& id : troubles) {
        checks.emplace_back(json::Object{{"finding", id}});
    }
    std::vector<Written> steps = steps_to_write(scenario, true);
    if (!checks.empty()) {
        steps.back().definition.add("check", std::move(checks));
    }
    return files_of(steps, fabric_text(scenario), title);
}

Files draft_files(const Scenario& scenario) {
    return files_of(steps_to_write(scenario, true), fabric_text(scenario), scenario_id);
}

void take_steps(const lessons::Lesson& lesson, Scenario& scenario) {
    if (lesson.scenarios.size() != 1 || !lesson.parameters.empty() ||
        !lesson.files.contains(fabric_file)) {
        throw Refusal("foreign-lesson");
    }
    for (const lessons::Step& step : lesson.scenarios.front().steps) {
        json::Value own = step.definition;
        std::erase_if(std::get<json::Object>(own.data()), [](const json::Member& member) {
            return member.key == "id" || member.key == "check";
        });
        if (step.id.starts_with(fault_id) && own.find("spec") != nullptr) {
            scenario.faults.push_back(own.at("spec").string());
        } else if (step.id != first_id && step.id != last_id) {
            if (form_of(own) == nullptr) {
                throw Refusal("foreign-lesson");
            }
            scenario.steps.push_back(std::move(own));
        }
    }
}

} // namespace rdmalab::workbench
