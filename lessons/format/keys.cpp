#include "lessons/format/keys.hpp"

#include "lessons/format/definition.hpp"
#include "lessons/format/problems.hpp"
#include "lessons/format/spelling.hpp"
#include "lessons/steps/actions.hpp"

#include <algorithm>

namespace rdmalab::lessons {
namespace {

using FieldNames = std::vector<std::string>;

/// Nested fields are named with dots, as "completion.status".
template <class T>
void list_fields(const T& value, const std::string& path, FieldNames& names) {
    if constexpr (Reflected<T>) {
        value.visit_fields([&](std::string_view name, const auto& field) {
            // In a trace file "event" is the event's own name.
            const std::string_view top_level = name == "event" ? "details" : name;
            list_fields(field,
                        path.empty() ? std::string(top_level) : fmt::format("{}.{}", path, name),
                        names);
        });
    } else if constexpr (requires { value.has_value(); }) {
        list_fields(typename T::value_type{}, path, names);
    } else {
        names.push_back(path);
    }
}

template <class... Bodies>
std::map<std::string, FieldNames> fields_by_event(const std::variant<Bodies...>* /*tag*/) {
    std::map<std::string, FieldNames> fields{{std::string(Bodies::name), {"error"}}...};
    (list_fields(Bodies{}, "", fields[std::string(Bodies::name)]), ...);
    return fields;
}

void validate_event(const json::Value& pattern) {
    const auto& events = fields_of_events();
    const json::Value& name = pattern.at("event");
    const auto event = events.find(name_key(name.string()));
    if (event == events.end()) {
        name.fail(unknown_choice("event", name.string(), keys_of(events)));
    }
    if (const json::Value* where = pattern.find("where")) {
        where->allow_only(event->second);
    }
}

void validate_check(const json::Value& check, const std::vector<std::string>& steps_so_far) {
    const auto keys_by_subject = keys_of_checks();
    const bool compares = std::ranges::any_of(
        names(Comparison{}), [&](const auto& name) { return check.find(name.text) != nullptr; });
    const auto subject = std::ranges::find_if(
        keys_by_subject, [&](const auto& entry) { return check.find(entry.first) != nullptr; });
    if (subject == keys_by_subject.end()) {
        check.fail("a check needs one of the keys value, event, finding, memory or number");
    }
    check.allow_only(subject->second);
    backends_of(check, {});

    if (subject->first == "event") {
        validate_event(check);
    } else if (subject->first != "finding" && !compares) {
        check.fail("say what it should be, with is, is_not, at_least, at_most, above or below");
    }
    if (const json::Value* since = check.find("since");
        since != nullptr && std::ranges::count(steps_so_far, name_key(since->string())) == 0) {
        since->fail(unknown_choice("earlier step", since->string(), steps_so_far));
    }
}

} // namespace

std::vector<std::string> keys_of_lesson() {
    return {"$schema", "format", "version", "backends", "parameters", "scenarios"};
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
        if (step.kind == StepKind::Call || step.kind == StepKind::Tool) {
            keys.emplace_back("on");
        }
        if (measures(step)) {
            keys.emplace_back("table");
        }
    }
    return keys;
}

const std::map<std::string, FieldNames>& fields_of_events() {
    static const auto events = fields_by_event(static_cast<const trace::EventBody*>(nullptr));
    return events;
}

std::vector<std::string> keys_of_watch() {
    return {"event", "on", "where"};
}

std::map<std::string, std::vector<std::string>> keys_of_checks() {
    std::map<std::string, std::vector<std::string>> all{{"value", {}},
                                                        {"event", {"on", "where", "since"}},
                                                        {"finding", {"on", "since"}},
                                                        {"memory", {"offset"}},
                                                        {"number", {"offset"}}};
    for (auto& [subject, keys] : all) {
        keys.insert(keys.end(), {subject, "backends"});
        std::ranges::move(all_names<Comparison>(), std::back_inserter(keys));
    }
    return all;
}

bool validate_checks(const json::Value& step, const std::vector<std::string>& steps_so_far,
                     Problems& problems) {
    bool valid = true;
    if (const json::Value* pattern = step.find("watch")) {
        valid = problems.attempt([&] {
            pattern->allow_only(keys_of_watch());
            validate_event(*pattern);
        });
    }
    for (const json::Value& check : one_or_many(step.find("check"))) {
        valid = problems.attempt([&] { validate_check(check, steps_so_far); }) && valid;
    }
    return valid;
}

} // namespace rdmalab::lessons
