// Reads lesson.json into a Lesson, and refuses whatever does not fit together.

#include "core/base/json_codec.hpp"
#include "lessons/format/definition.hpp"
#include "lessons/format/fabrics.hpp"
#include "lessons/format/keys.hpp"
#include "lessons/format/spelling.hpp"
#include "lessons/format/wording.hpp"
#include "lessons/grading/exercise.hpp"
#include "lessons/runner/commands.hpp"
#include "lessons/steps/actions.hpp"

#include <algorithm>

namespace rdmalab::lessons {
namespace {

using trace::BackendKind;

std::string checked_name(std::string_view written, const json::Value& place) {
    constexpr std::size_t longest = 100;
    std::string name = name_key(written);
    if (name.empty() || name.size() > longest ||
        name.find_first_of(" .${}=") != std::string::npos) {
        place.fail(
            fmt::format("'{:.100}' cannot be a name; use letters, digits, - and _", written));
    }
    return name;
}

std::string id_in(const json::Value& definition) {
    return checked_name(definition.at("id").string(), definition.at("id"));
}

const json::Array& items_of(const json::Value& list, std::string_view what) {
    if (list.array().empty()) {
        list.fail(fmt::format("there must be at least one {}", what));
    }
    return list.array();
}

StepKind kind_of(const json::Value& step) {
    for (const auto& [kind, key] : names(StepKind{})) {
        if (step.find(key) != nullptr) {
            return kind;
        }
    }
    if (step.find("watch") == nullptr) {
        // The kind is usually written straight after the id.
        const json::Object& keys = step.object();
        step.fail(unknown_choice(
            "kind of step", keys.size() > 1 ? keys[1].key : "",
            {"call", "workload", "change", "tool", "command", "ask", "check", "watch"}));
    }
    return StepKind::Check;
}

/// The first column is the horizontal axis. The others may differ in unit, so they share the
/// vertical axis only if they are named together; with none named, the second is drawn.
std::vector<std::string> plotted_columns(const json::Value& view, const json::Value* named,
                                         const json::Value& step) {
    const auto table = one_or_many(step.find("table"));
    if (table.size() < 2) {
        view.fail("a plot shows the step's table, so give the step one, of two or more columns");
    }
    std::vector<std::string> columns;
    for (const json::Value& column : table.subspan(1)) {
        columns.push_back(column.string());
    }
    std::vector<std::string> plotted;
    for (const json::Value& column : one_or_many(named)) {
        const auto own = std::ranges::find(columns, name_key(column.string()), name_key);
        if (own == columns.end()) {
            column.fail(unknown_choice("column to plot", column.string(), columns));
        }
        plotted.push_back(*own);
    }
    return plotted.empty() ? std::vector{columns.front()} : plotted;
}

std::optional<View> view_of(const json::Value& step) {
    const json::Value* written = step.find("view");
    if (written == nullptr) {
        return std::nullopt;
    }
    View view;
    const json::Value* columns = nullptr;
    if (written->is<json::Object>()) {
        written->allow_only(keys_of_view());
        json::decode(written->at("show"), view.kind);
        if (const json::Value* node = written->find("node")) {
            view.node = node->string();
        }
        if (const json::Value* port = written->find("port")) {
            json::decode(*port, view.port);
        }
        columns = written->find("columns");
    } else {
        json::decode(*written, view.kind);
    }
    if (view.kind == ViewKind::Plot) {
        view.columns = plotted_columns(*written, columns, step);
    } else if (columns != nullptr) {
        columns->fail("only a plot has columns");
    }
    return view;
}

bool mentions(const Step& step, const std::string& phrase) {
    return lower_case(step.prose.in(Language::English)).find(phrase) != std::string::npos;
}

void offer(const std::string& parameter, std::vector<std::string>& offered) {
    if (std::ranges::count(offered, parameter) == 0) {
        offered.push_back(parameter);
    }
}

/// No step reads a parameter of the fabric. It is offered at the first step that speaks of it, or
/// else at the first of all.
void offer_once(const std::string& parameter, std::vector<Step>& steps) {
    const auto speaker = std::ranges::find_if(
        steps, [&](const Step& step) { return mentions(step, '`' + parameter + '`'); });
    offer(parameter, (speaker != steps.end() ? *speaker : steps.front()).parameters);
}

/// A step that says "set `size`" offers it too, if an earlier one has read it.
void offer_again(std::vector<Step>& steps) {
    std::set<std::string> read;
    for (Step& step : steps) {
        for (const std::string& parameter : read) {
            if (mentions(step, "set `" + parameter + '`')) {
                offer(parameter, step.parameters);
            }
        }
        read.insert(step.parameters.begin(), step.parameters.end());
    }
}

class LessonReader {
public:
    LessonReader(Lesson& lesson, Problems& problems)
        : lesson_(lesson), problems_(problems), wording_(lesson, problems) {}

    void read(const json::Value& root) {
        problems_.allow_only(root, keys_of_lesson());
        lesson_.backends = {BackendKind::Simulator};
        problems_.attempt([&] { lesson_.backends = backends_of(root, lesson_.backends); });
        wording_.describe(lesson_);
        if (const json::Value* parameters = root.find("parameters")) {
            limit_items(parameters->object().size(), "parameters", parameters->place());
            for (const auto& [name, definition] : parameters->object()) {
                read_parameter(name, definition);
            }
        }
        const json::Array& scenarios = items_of(root.at("scenarios"), "scenario");
        std::size_t parts = 0;
        for (const json::Value& scenario : scenarios) {
            parts +=
                1 + (scenario.is<json::Object>() ? one_or_many(scenario.find("steps")).size() : 0);
            limit_items(parts, "steps and scenarios", scenario.place());
        }
        for (const json::Value& scenario : scenarios) {
            understood_ = problems_.attempt([&] { read_scenario(scenario); }) && understood_;
        }
        refuse_leftovers();
    }

private:
    void read_parameter(const std::string& name, const json::Value& definition) {
        Parameter parameter{.name = name_key(name), .label = wording_.label_for(name, definition)};
        problems_.attempt([&] {
            checked_name(name, definition);
            // A list gives the only values allowed, the usual one first.
            const bool has_choices = definition.is<json::Array>();
            const auto values =
                has_choices ? items_of(definition, "choice") : one_or_many(&definition);
            for (const json::Value& value : values) {
                if (value.is<json::Array>() || value.is<json::Object>()) {
                    value.fail("a parameter's value is a number, text, or true or false");
                }
                if (const auto other = reference_in(value);
                    other && other->find('.') == std::string::npos) {
                    value.fail("a parameter may name a result, as in $h1.qp.qpn, but no parameter");
                }
                if (has_choices) {
                    parameter.choices.push_back(value.text());
                }
            }
            parameter.usual = values.front();
        });
        unused_parameters_[parameter.name] = definition.place();
        lesson_.parameters.push_back(std::move(parameter));
    }

    void read_scenario(const json::Value& definition) {
        bool runs = problems_.allow_only(definition, keys_of_scenario());
        const json::Value* fabric = definition.find("fabric");
        const json::Value* bring_up = definition.find("show_bring_up");
        Scenario scenario{.name = id_in(definition),
                          .fabric = fabric != nullptr ? *fabric : json::Value("pair"),
                          .shows_bring_up = bring_up != nullptr && bring_up->boolean()};
        scenario.keeps_fabric = is_own_fabric(scenario.fabric, lesson_);
        wording_.describe(scenario, definition.at("id"));
        std::vector<std::string> steps_so_far;
        const auto backends = backends_of(definition, lesson_.backends);
        for (const json::Value& written : items_of(definition.at("steps"), "step")) {
            Step step{.backends = backends, .definition = written};
            bool sound = false;
            understood_ =
                problems_.attempt([&] { sound = read_step(step, steps_so_far); }) && understood_;
            runs = runs && sound;
            if (runs) {
                scenario.steps.push_back(std::move(step));
            }
        }
        std::vector<std::string> of_fabric;
        if (!find_parameters(scenario.fabric, of_fabric) || scenario.steps.empty()) {
            return;
        }
        for (const std::string& parameter : of_fabric) {
            offer_once(parameter, scenario.steps);
        }
        offer_again(scenario.steps);
        lesson_.scenarios.push_back(std::move(scenario));
    }

    /// Says whether it can be run.
    bool read_step(Step& step, std::vector<std::string>& steps_so_far) {
        const json::Value& definition = step.definition;
        step.id = steps_so_far.emplace_back(id_in(definition));
        bool sound = validate_checks(definition, steps_so_far, problems_);
        // A parameter that only its checks read is not the student's to change here.
        std::vector<std::string> only_compared;
        for (const auto& [key, value] : definition.object()) {
            const bool compares = same_name(key, "check") || same_name(key, "watch");
            sound = find_parameters(value, compares ? only_compared : step.parameters) && sound;
        }
        problems_.attempt([&] { step.view = view_of(definition); });
        const bool known = problems_.attempt([&] {
            step.kind = kind_of(definition);
            sound = problems_.allow_only(definition, keys_allowed_in(step)) && sound;
            read_action(step);
        });
        knows_labels_ = knows_labels_ && known;
        wording_.describe(step, known, lesson_.backends);
        return sound && known;
    }

    void read_action(Step& step) {
        step.backends = backends_of(step.definition, step.backends);
        if (step.kind == StepKind::Ask && !step.definition.at("ask").boolean()) {
            step.definition.at("ask").fail(
                "a question has \"ask\": true; otherwise leave the step out");
        }
        if (step.kind == StepKind::Command) {
            command_of(step, lesson_);
        }
        if (step.kind == StepKind::Change || step.kind == StepKind::Tool ||
            has_traffic(step, Traffic::Simulated)) {
            step.backends = {BackendKind::Simulator};
        }
        for (const json::Value& column : one_or_many(step.definition.find("table"))) {
            wording_.label_for(column.string(), column);
        }
        if (measures(step)) {
            wording_.allow_labels(words_of(step));
        }
    }

    /// A reference without a dot names a parameter; results always have one. Says whether all are
    /// known.
    bool find_parameters(const json::Value& value, std::vector<std::string>& found) {
        bool known = true;
        if (value.is<json::Array>()) {
            for (const json::Value& item : value.array()) {
                known = find_parameters(item, found) && known;
            }
        } else if (value.is<json::Object>()) {
            for (const json::Member& member : value.object()) {
                known = find_parameters(member.value, found) && known;
            }
        } else if (const auto name = reference_in(value);
                   name && name->find('.') == std::string::npos) {
            known = problems_.attempt([&] {
                offer(parameter_named(lesson_, name_key(*name), value.place()).name, found);
            });
            unused_parameters_.erase(name_key(*name));
        }
        return known;
    }

    void refuse_leftovers() const {
        if (!understood_) {
            return;
        }
        wording_.refuse_unused_headings();
        if (knows_labels_) {
            wording_.refuse_unused_labels();
        }
        for (const auto& [name, place] : unused_parameters_) {
            problems_.add(place, fmt::format("no step uses this parameter, as \"${}\"", name));
        }
    }

    Lesson& lesson_;
    Problems& problems_;
    Wording wording_;
    /// If not, what seems to be left over may belong to the part that was not.
    bool understood_ = true;
    bool knows_labels_ = true;
    /// With their places.
    std::map<std::string, std::string> unused_parameters_;
};

const std::string& needed_file(const Lesson& lesson, std::string_view name) {
    const std::string* text = file_named(lesson, name);
    if (text == nullptr) {
        throw InputError(lesson.folder, fmt::format("a lesson needs a file named {}", name));
    }
    return *text;
}

} // namespace

Lesson parse_lesson(std::string name, std::map<std::string, std::string> files,
                    const std::string& folder, Problems& problems) {
    Lesson lesson{.name = std::move(name), .folder = folder, .files = std::move(files)};
    json::Value root;
    const bool is_readable = problems.attempt([&] {
        root = tidied(json::parse(needed_file(lesson, "lesson.json"), folder + "/lesson.json"));
        lesson_format.check(root);
        needed_file(lesson, "en.md");
    });
    problems.attempt([&] {
        // The prose is read, and its mistakes are found, whatever the JSON is like.
        LessonReader reader(lesson, problems);
        if (is_readable) {
            reader.read(root);
        }
    });
    if (grading::has_exercise(lesson)) {
        grading::exercise_of(lesson, problems);
    }
    return lesson;
}

Lesson parse_lesson(std::string name, std::map<std::string, std::string> files,
                    const std::string& folder) {
    Problems problems;
    Lesson lesson = parse_lesson(std::move(name), std::move(files), folder, problems);
    problems.refuse_mistakes();
    return lesson;
}

} // namespace rdmalab::lessons
