#include "core/trace/event_json.hpp"

#include "core/base/json_codec.hpp"
#include "core/trace/trace_file.hpp"

namespace rdmalab::trace {
namespace {

constexpr std::string_view name_key = "event";
/// Stands for a field that is itself called "event".
constexpr std::string_view inner_event_key = "details";
/// Likewise in a finding, so that only the lines of events have that key.
constexpr std::string_view finding_event_key = "cause";

struct Kind {
    std::string_view name;
    EventBody (*read)(const json::Value&);
};

template <class Body>
EventBody read_body(const json::Value& json) {
    return json::from_json<Body>(json);
}

template <class... Bodies>
constexpr auto kinds_of(const std::variant<Bodies...>* /*tag*/) {
    return std::array{Kind{Bodies::name, read_body<Bodies>}...};
}

constexpr auto kinds = kinds_of(static_cast<const EventBody*>(nullptr));

const Kind& find_kind(const json::Value& name) {
    for (const Kind& kind : kinds) {
        if (equal_ignoring_case(kind.name, name.string())) {
            return kind;
        }
    }
    std::vector<std::string> choices;
    choices.reserve(kinds.size());
    for (const Kind& kind : kinds) {
        choices.emplace_back(kind.name);
    }
    name.fail(unknown_choice("event", name.string(), choices));
}

template <class T>
void add_if_set(json::Value& object, std::string key, const std::optional<T>& value) {
    if (value) {
        object.add(std::move(key), json::to_json(*value));
    }
}

/// Reads a key and removes it, so that the rest can be read as the event's own fields.
template <class T>
void take(json::Value& object, std::string_view key, T& value) {
    if (const json::Value* found = object.find(key)) {
        decode(*found, value);
        std::erase_if(std::get<json::Object>(object.data()), [&](const json::Member& member) {
            return equal_ignoring_case(member.key, key);
        });
    }
}

void rename_key(json::Value& object, std::string_view from, std::string_view to) {
    for (json::Member& member : std::get<json::Object>(object.data())) {
        if (equal_ignoring_case(member.key, from)) {
            member.key = to;
        }
    }
}

} // namespace

std::string_view name_of(const Event& event) {
    return kinds.at(event.body.index()).name;
}

json::Value to_json(const Event& event) {
    json::Value object = json::Object{};
    object.add(std::string(name_key), name_of(event));
    object.add("time", json::to_json(event.time));
    add_if_set(object, "host", event.host);
    add_if_set(object, "node", event.node);
    add_if_set(object, "cause", event.cause);
    add_if_set(object, "caller", event.caller);
    if (event.error != Errno::Ok) {
        object.add("error", json::to_json(event.error));
    }
    json::Value fields =
        std::visit([](const auto& body) { return json::to_json(body); }, event.body);
    for (auto& [key, value] : std::get<json::Object>(fields.data())) {
        object.add(key == name_key ? std::string(inner_event_key) : std::move(key),
                   std::move(value));
    }
    return object;
}

Event event_from_json(json::Value json) {
    const Kind& kind = find_kind(json.at(name_key));
    Event event;
    std::string name;
    take(json, name_key, name);
    take(json, "time", event.time);
    take(json, "host", event.host);
    take(json, "node", event.node);
    take(json, "cause", event.cause);
    take(json, "caller", event.caller);
    take(json, "error", event.error);
    rename_key(json, inner_event_key, name_key);
    event.body = kind.read(json);
    return event;
}

json::Value to_json(const Finding& finding) {
    json::Value object = json::to_json(finding);
    rename_key(object, name_key, finding_event_key);
    return object;
}

Finding finding_from_json(const json::Value& json) {
    if (const json::Value* name = json.find(name_key)) {
        name->fail("the trace is damaged: an event stands among the findings");
    }
    json::Value object = json;
    rename_key(object, finding_event_key, name_key);
    return json::from_json<Finding>(object);
}

} // namespace rdmalab::trace
