// Joins lesson.json with the prose of each language, and refuses whatever does not fit together.

#include "core/base/errors.hpp"
#include "core/base/json_codec.hpp"
#include "lessons/format/definition.hpp"
#include "lessons/format/fabrics.hpp"
#include "lessons/format/keys.hpp"
#include "lessons/format/problems.hpp"
#include "lessons/format/prose.hpp"
#include "lessons/lesson.hpp"
#include "lessons/runner/checks.hpp"
#include "lessons/runner/commands.hpp"
#include "lessons/steps/actions.hpp"

#include <algorithm>
#include <set>

namespace rdmalab::lessons {
namespace {

using trace::BackendKind;

void check_version(const json::Value& root) {
    const json::Value& version = root.at("version");
    if (version.whole() != format_version) {
        version.fail(fmt::format("this lesson has format version {}, and this rdmalab reads "
                                 "version {}",
                                 version.text(), format_version));
    }
}

const std::string& name_in(const json::Value& value) {
    const std::string& name = value.string();
    if (name.empty() || name.find_first_of(" .${}") != std::string::npos) {
        value.fail(fmt::format("'{}' cannot be a name; use letters, digits, - and _", name));
    }
    return name;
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

std::vector<std::string> strings_in(const json::Value* list) {
    std::vector<std::string> strings;
    for (const json::Value& item : one_or_many(list)) {
        strings.push_back(item.string());
    }
    return strings;
}

/// The first column is the horizontal axis. The others may differ in unit, so they share the
/// vertical axis only if they are named together; with none named, the second is drawn.
std::vector<std::string> plotted_columns(const json::Value& view, const json::Value* named,
                                         const json::Value& step) {
    std::vector<std::string> columns = strings_in(step.find("table"));
    if (columns.size() < 2) {
        view.fail("a plot shows the step's table, so give the step one, of two or more columns");
    }
    columns.erase(columns.begin());
    for (const json::Value& column : one_or_many(named)) {
        if (std::ranges::count(columns, column.string()) == 0) {
            column.fail(unknown_choice("column to plot", column.string(), columns));
        }
    }
    return named != nullptr ? strings_in(named) : std::vector{columns.front()};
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

/// A step that says "set `size`" offers it too, if an earlier one has read it.
void offer_again(std::vector<Step>& steps) {
    std::set<std::string> read;
    for (Step& step : steps) {
        for (const std::string& parameter : read) {
            if (step.prose.in(Language::English).find("set `" + parameter + '`') !=
                    std::string::npos &&
                std::ranges::count(step.parameters, parameter) == 0) {
                step.parameters.push_back(parameter);
            }
        }
        read.insert(step.parameters.begin(), step.parameters.end());
    }
}

/// No step reads a parameter of the fabric. It is offered at the first step that speaks of it, or
/// else at the first of all.
void offer_once(const std::string& parameter, std::vector<Step>& steps) {
    const auto speaker = std::ranges::find_if(steps, [&](const Step& step) {
        return step.prose.in(Language::English).find('`' + parameter + '`') != std::string::npos;
    });
    std::vector<std::string>& offered =
        (speaker != steps.end() ? *speaker : steps.front()).parameters;
    if (std::ranges::count(offered, parameter) == 0) {
        offered.push_back(parameter);
    }
}

class Loader {
public:
    Loader(Lesson& lesson, const std::string& folder, Problems& problems)
        : lesson_(lesson), problems_(problems) {
        for (const auto& [language, code] : names(Language{})) {
            const auto file = lesson.files.find(fmt::format("{}.md", code));
            if (file != lesson.files.end()) {
                prose_[language] = parse_prose(file->second, folder + "/" + file->first, problems);
            }
        }
    }

    void load(const json::Value& root) {
        check_version(root);
        problems_.allow_only(root, keys_of_lesson());
        lesson_.backends = {BackendKind::Simulator};
        problems_.attempt([&] { lesson_.backends = backends_of(root, lesson_.backends); });
        for (const auto& [language, prose] : prose_) {
            lesson_.title.texts[language] = prose.opening.title;
            lesson_.summary.texts[language] = prose.opening.text;
            for (const auto& [name, label] : prose.labels) {
                lesson_.labels[name].texts[language] = label.text;
            }
        }
        if (const json::Value* parameters = root.find("parameters")) {
            for (const auto& [name, definition] : parameters->object()) {
                load_parameter(name, definition);
            }
        }
        for (const json::Value& scenario : items_of(root.at("scenarios"), "scenario")) {
            understood_ = problems_.attempt([&] { load_scenario(scenario); }) && understood_;
        }
        refuse_leftovers();
    }

private:
    static const json::Array& items_of(const json::Value& list, std::string_view what) {
        if (list.array().empty()) {
            list.fail(fmt::format("there must be at least one {}", what));
        }
        return list.array();
    }

    Localised label_for(const std::string& name, const json::Value& user) {
        for (const auto& [language, prose] : prose_) {
            if (!prose.labels.contains(name)) {
                problems_.add(user.place(),
                              fmt::format("{} lacks a line '@{}: ...' with the words for this",
                                          prose.file, name));
            }
        }
        label_names_.push_back(name);
        return lesson_.labels[name];
    }

    void load_parameter(const std::string& name, const json::Value& definition) {
        Parameter parameter{
            .name = name, .label = label_for(name, definition), .usual = definition};
        // A list gives the only values allowed, the usual one first.
        if (definition.is<json::Array>()) {
            problems_.attempt([&] { parameter.usual = items_of(definition, "choice").front(); });
            for (const json::Value& choice : definition.array()) {
                parameter.choices.push_back(choice.text());
            }
        }
        if (const auto other = reference_in(parameter.usual);
            other && other->find('.') == std::string::npos) {
            problems_.add(definition.place(),
                          "a parameter may name a result, as in $h1.qp.qpn, but no parameter");
            parameter.usual = {};
        }
        unused_parameters_[name] = definition.place();
        lesson_.parameters.push_back(std::move(parameter));
    }

    /// Calls `take` with the section that each language has for this id.
    template <class Take>
    void claim_sections(const json::Value& id, Take take) {
        if (!ids_.insert(name_in(id)).second) {
            id.fail(fmt::format("'{}' names another step or scenario already", id.string()));
        }
        for (const auto& [language, prose] : prose_) {
            const auto section = prose.sections.find(id.string());
            if (section == prose.sections.end()) {
                std::string cause =
                    fmt::format("{} has no heading that ends in {{#{}}}", prose.file, id.string());
                if (const auto near = nearest(id.string(), keys_of(prose.sections));
                    !near.empty()) {
                    cause += fmt::format("; the nearest is {{#{}}} at {}", near,
                                         prose.sections.at(near).place);
                }
                problems_.add(id.place(), cause);
            } else {
                problems_.attempt([&] { take(language, section->second); });
            }
        }
    }

    void load_scenario(const json::Value& definition) {
        bool runs = problems_.allow_only(definition, keys_of_scenario());
        const json::Value* fabric = definition.find("fabric");
        const json::Value* bring_up = definition.find("show_bring_up");
        Scenario scenario{.name = definition.at("id").string(),
                          .fabric = fabric != nullptr ? *fabric : json::Value("pair"),
                          .shows_bring_up = bring_up != nullptr && bring_up->boolean()};
        scenario.keeps_fabric = is_own_fabric(scenario.fabric, lesson_);
        claim_sections(definition.at("id"), [&](Language language, const Section& section) {
            if (!section.text.empty() || !section.choices.empty() || section.skip_reason) {
                throw InputError(section.place, "a scenario has only a title; move this text "
                                                "under the heading of its first step");
            }
            scenario.title.texts[language] = section.title;
        });
        std::vector<std::string> steps_so_far;
        const auto backends = backends_of(definition, lesson_.backends);
        for (const json::Value& written : items_of(definition.at("steps"), "step")) {
            Step step{.backends = backends, .definition = written};
            bool sound = false;
            understood_ =
                problems_.attempt([&] { sound = load_step(step, steps_so_far); }) && understood_;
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
    bool load_step(Step& step, std::vector<std::string>& steps_so_far) {
        const json::Value& definition = step.definition;
        step.id = steps_so_far.emplace_back(definition.at("id").string());
        bool sound = validate_checks(definition, steps_so_far, problems_);
        // A parameter that only its checks read is not the student's to change here.
        std::vector<std::string> only_compared;
        for (const auto& [key, value] : definition.object()) {
            const bool compares =
                equal_ignoring_case(key, "check") || equal_ignoring_case(key, "watch");
            sound = find_parameters(value, compares ? only_compared : step.parameters) && sound;
        }
        problems_.attempt([&] { step.view = view_of(definition); });
        const bool known = problems_.attempt([&] {
            step.kind = kind_of(definition);
            sound = problems_.allow_only(definition, keys_allowed_in(step)) && sound;
            load_action(step);
        });
        knows_labels_ = knows_labels_ && known;
        claim_sections(definition.at("id"), [&](Language language, const Section& section) {
            step.title.texts[language] = section.title;
            step.prose.texts[language] = section.text;
            if (section.text.empty() && !step.prose.in(Language::English).empty()) {
                problems_.add(section.place, "en.md has text under this heading; translate it");
            }
            if (known) {
                take_question(step, language, section);
                take_skip_reason(step, language, section);
            }
        });
        return sound && known;
    }

    void load_action(Step& step) {
        step.backends = backends_of(step.definition, step.backends);
        if (step.kind == StepKind::Command) {
            command_of(step, lesson_);
        }
        if (step.kind == StepKind::Change || step.kind == StepKind::Tool ||
            has_traffic(step, Traffic::Simulated)) {
            step.backends = {BackendKind::Simulator};
        }
        for (const json::Value& column : one_or_many(step.definition.find("table"))) {
            label_for(column.string(), column);
        }
        if (measures(step)) {
            std::ranges::copy(words_of(step), std::back_inserter(label_names_));
        }
    }

    static void take_question(Step& step, Language language, const Section& section) {
        if (step.kind != StepKind::Ask) {
            if (!section.choices.empty()) {
                throw InputError(section.place, "only a step with \"ask\" can have choices");
            }
            return;
        }
        if (section.choices.size() < 2 || section.ticked.size() != 1) {
            throw InputError(section.place, "a question needs two or more choices as '- [ ] ...', "
                                            "with the one right answer as '- [x] ...'");
        }
        if (!step.question) {
            step.question = {.choices = std::vector<Localised>(section.choices.size()),
                             .answer = section.ticked.front()};
        }
        Question& question = *step.question;
        if (question.choices.size() != section.choices.size() ||
            question.answer != section.ticked.front()) {
            throw InputError(section.place,
                             fmt::format("in en.md this question has {} choices, of which "
                                         "number {} is right; a translation must agree",
                                         question.choices.size(), question.answer + 1));
        }
        for (std::size_t i = 0; i < section.choices.size(); ++i) {
            question.choices[i].texts[language] = section.choices[i];
        }
        question.explanation.texts[language] = section.explanation;
    }

    void take_skip_reason(Step& step, Language language, const Section& section) const {
        const auto& reason =
            section.skip_reason ? section.skip_reason : prose_.at(language).opening.skip_reason;
        if (reason) {
            step.skip_reason.texts[language] = *reason;
        } else if (!std::ranges::is_permutation(step.backends, lesson_.backends)) {
            throw InputError(section.place, "this step does not run on every backend of the "
                                            "lesson; say why in a line '@skip: ...'");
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
            known = problems_.attempt([&] { parameter_named(lesson_, *name, value.place()); });
            unused_parameters_.erase(*name);
            if (std::ranges::find(found, *name) == found.end()) {
                found.push_back(*name);
            }
        }
        return known;
    }

    void refuse_leftovers() const {
        if (!understood_) {
            return;
        }
        for (const auto& [language, prose] : prose_) {
            for (const auto& [id, section] : prose.sections) {
                if (!ids_.contains(id)) {
                    problems_.add(section.place, unknown_choice("step or scenario", id,
                                                                {ids_.begin(), ids_.end()}));
                }
            }
            for (const auto& [name, label] : prose.labels) {
                if (knows_labels_ && std::ranges::count(label_names_, name) == 0) {
                    problems_.add(label.place, unknown_choice("label", name, label_names_));
                }
            }
        }
        for (const auto& [name, place] : unused_parameters_) {
            problems_.add(place, fmt::format("no step uses this parameter, as \"${}\"", name));
        }
    }

    Lesson& lesson_;
    Problems& problems_;
    /// If not, what seems to be left over may belong to the part that was not.
    bool understood_ = true;
    bool knows_labels_ = true;
    std::map<Language, Prose> prose_;
    std::set<std::string> ids_;
    std::vector<std::string> label_names_;
    /// With their places.
    std::map<std::string, std::string> unused_parameters_;
};

} // namespace

const std::string& Localised::in(Language language) const {
    static const std::string nothing;
    auto text = texts.find(language);
    if (text == texts.end()) {
        text = texts.find(Language::English);
    }
    return text == texts.end() ? nothing : text->second;
}

const Parameter& parameter_named(const Lesson& lesson, std::string_view name,
                                 std::string_view place) {
    std::vector<std::string> known;
    for (const Parameter& parameter : lesson.parameters) {
        if (parameter.name == name) {
            return parameter;
        }
        known.push_back(parameter.name);
    }
    throw InputError(place, unknown_choice("parameter", name, known));
}

Lesson parse_lesson(std::string name, std::map<std::string, std::string> files,
                    const std::string& folder, Problems& problems) {
    Lesson lesson{.name = std::move(name), .files = std::move(files)};
    problems.attempt([&] {
        Loader loader(lesson, folder, problems);
        for (const char* needed : {"lesson.json", "en.md"}) {
            if (!lesson.files.contains(needed)) {
                throw InputError(folder, fmt::format("a lesson needs a file named {}", needed));
            }
        }
        loader.load(json::parse(lesson.files.at("lesson.json"), folder + "/lesson.json"));
    });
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
