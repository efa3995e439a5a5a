#include "lessons/format/definition.hpp"
#include "lessons/format/keys.hpp"
#include "lessons/format/starter.hpp"
#include "lessons/steps/actions.hpp"

namespace rdmalab::lessons {
namespace {

using Schema = json::Object;
using KeyList = std::vector<std::string>;

/// What the keys with a fixed form hold. Any other may be a reference, so it may hold anything.
constexpr std::string_view fixed_forms = R"json({
"version": {"description": "The version of this format."},
"id": {"type": "string", "pattern": "^[^ .${}=]+$",
  "description": "Unique in the lesson. Each .md file has a heading that ends in {#id}."},
"backends": {"description": "Where it runs: sim, hw or both.", "anyOf": [
  {"$ref": "#/definitions/backend"},
  {"type": "array", "minItems": 1, "items": {"$ref": "#/definitions/backend"}}]},
"parameters": {"type": "object", "description":
  "What the student may change: each name with its usual value, or with a list of the values allowed. Steps use it as $name, and each .md file has a line '@name: label'."},
"scenarios": {"type": "array", "minItems": 1, "items": {"$ref": "#/definitions/scenario"},
  "description": "Each starts on a fresh fabric."},
"fabric": {"type": ["string", "object"], "description":
  "A shape such as star:hosts=3, a file in the lesson's folder, or a fabric written in place."},
"show_bring_up": {"type": "boolean", "description": "The first sweep belongs to the first step."},
"steps": {"type": "array", "minItems": 1, "items": {"$ref": "#/definitions/step"}},
"ask": {"const": true, "description": "A question. Its choices are in the .md files, as '- [ ]' and '- [x]'."},
"view": {"description": "What the student should look at.", "if": {"type": "object"},
  "then": {"$ref": "#/definitions/view_object"}, "else": {"$ref": "#/definitions/show"}},
"table": {"type": ["array", "string"], "items": {"type": "string"},
  "description": "The heading of the rows' names, and then the columns to show."},
"check": {"description": "What must hold after this step.", "if": {"type": "array"},
  "then": {"items": {"$ref": "#/definitions/one_check"}},
  "else": {"$ref": "#/definitions/one_check"}},
"where": {"type": "object", "description": "Values that the event's fields must have."},
"since": {"type": "string", "description": "The id of this step or of an earlier one."}
})json";

json::Array as_list(const KeyList& words) {
    return {words.begin(), words.end()};
}

Schema having(const std::string& key) {
    return {{"required", as_list({key})}};
}

Schema having(const std::string& key, const std::string& value) {
    return {{"required", as_list({key})}, {"properties", Schema{{key, Schema{{"const", value}}}}}};
}

Schema rule(Schema condition, Schema consequence) {
    return {{"if", std::move(condition)}, {"then", std::move(consequence)}};
}

template <class Row>
KeyList names_in(const std::vector<Row>& table) {
    KeyList all;
    all.reserve(table.size());
    for (const Row& row : table) {
        all.push_back(row.name);
    }
    return all;
}

/// Empty for a kind whose key does not choose from a table.
KeyList actions_of(StepKind kind) {
    switch (kind) {
    case StepKind::Call: return names_in(calls());
    case StepKind::Workload: return names_in(workloads());
    case StepKind::Change: return names_in(changes());
    case StepKind::Tool: return names_in(tools());
    default: return {};
    }
}

class SchemaMaker {
public:
    json::Value make() && {
        std::get<Schema>(forms_.data()).front().value.add("const", lesson_format.version);
        forms_.add("format", Schema{{"const", lesson_format.name}});
        forms_.add("backend", Schema{{"enum", as_list(all_names<trace::BackendKind>())}});
        forms_.add("show", Schema{{"enum", as_list(all_names<ViewKind>())}});
        forms_.add("event", Schema{{"enum", as_list(keys_of(fields_of_events()))}});
        forms_.add("event_fields", event_fields());
        forms_.add("watch", about_events(object(keys_of_watch(), {"event"})));
        forms_.add("view_object", object(keys_of_view(), {"show"}));
        forms_.add("one_check", check());
        forms_.add("step", step());
        forms_.add("scenario", object(keys_of_scenario(), {"id", "steps"}));
        Schema root{{"$schema", "http://json-schema.org/draft-07/schema#"},
                    {"title", "An rdmalab lesson"},
                    // Visual Studio Code reads these two.
                    {"allowComments", true},
                    {"allowTrailingCommas", true}};
        for (json::Member& member : object(keys_of_lesson(), {"version", "scenarios"})) {
            root.push_back(std::move(member));
        }
        root.push_back({"definitions", std::move(forms_)});
        return root;
    }

private:
    static Schema link_to(const std::string& form) { return {{"$ref", "#/definitions/" + form}}; }

    Schema object(const KeyList& keys, const KeyList& required) const {
        json::Value properties = Schema{};
        for (const std::string& key : keys) {
            if (properties.find(key) == nullptr) {
                properties.add(key, forms_.find(key) != nullptr ? link_to(key) : Schema{});
            }
        }
        return {{"type", "object"},
                {"required", as_list(required)},
                {"properties", std::move(properties)},
                {"additionalProperties", false}};
    }

    static Schema about_events(Schema schema) {
        schema.push_back({"allOf", json::Array{json::Value(link_to("event_fields"))}});
        return schema;
    }

    static Schema event_fields() {
        json::Array rules;
        for (const auto& [event, fields] : fields_of_events()) {
            const Schema where{{"propertyNames", Schema{{"enum", as_list(fields)}}}};
            rules.emplace_back(
                rule(having("event", event), {{"properties", Schema{{"where", where}}}}));
        }
        return {{"allOf", std::move(rules)}};
    }

    Schema check() const {
        json::Array subjects;
        json::Array rules{json::Value(link_to("event_fields"))};
        for (const auto& [subject, keys] : keys_of_checks()) {
            subjects.emplace_back(having(subject));
            rules.emplace_back(rule(having(subject), object(keys, {})));
        }
        return {{"type", "object"}, {"anyOf", std::move(subjects)}, {"allOf", std::move(rules)}};
    }

    Schema step_like(StepKind kind, const std::string& action) const {
        const Step example{.kind = kind, .definition = Schema{{to_text(kind), action}}};
        return object(keys_allowed_in(example), kind == StepKind::Call || kind == StepKind::Command
                                                    ? KeyList{"on"}
                                                    : KeyList{});
    }

    Schema step() const {
        Schema properties{{"id", link_to("id")}, {"watch", link_to("watch")}};
        json::Array kinds;
        json::Array rules;
        for (const auto& [kind, name] : names(StepKind{})) {
            const std::string key(name);
            const KeyList actions = actions_of(kind);
            properties.push_back(
                {key, actions.empty() ? Schema{} : Schema{{"enum", as_list(actions)}}});
            for (const std::string& action : actions) {
                rules.emplace_back(rule(having(key, action), step_like(kind, action)));
            }
            // Any step may have a check, so that key alone does not tell the kind.
            if (kind != StepKind::Check) {
                kinds.emplace_back(having(key));
                if (actions.empty()) {
                    rules.emplace_back(rule(having(key), step_like(kind, "")));
                }
            }
        }
        Schema only_checks = step_like(StepKind::Check, "");
        only_checks.push_back({"anyOf", json::Array{having("check"), having("watch")}});
        rules.emplace_back(rule({{"not", Schema{{"anyOf", std::move(kinds)}}}}, only_checks));
        return {{"type", "object"},
                {"required", as_list({"id"})},
                {"properties", std::move(properties)},
                {"allOf", std::move(rules)}};
    }

    json::Value forms_ = json::parse(fixed_forms, "the schema");
};

} // namespace

json::Value lesson_schema() {
    return SchemaMaker().make();
}

} // namespace rdmalab::lessons
