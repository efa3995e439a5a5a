#include "lessons/runner/event_pattern.hpp"

#include "core/base/errors.hpp"
#include "core/trace/trace_file.hpp"
#include "lessons/format/definition.hpp"
#include "lessons/format/keys.hpp"
#include "lessons/runner/stage.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <charconv>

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

const json::Value* field_at(const json::Value& event, std::string_view path) {
    const json::Value* value = &event;
    for (const std::string_view key : split(path, '.')) {
        value = value != nullptr && value->is<json::Object>() ? value->find(key) : nullptr;
    }
    return value;
}

} // namespace

std::optional<double> magnitude_of(const json::Value& value) {
    const std::string text = value.text();
    if (const auto whole = parse_unsigned(text)) {
        return static_cast<double>(*whole);
    }
    double number = 0;
    const char* end = text.data() + text.size();
    if (const auto read = std::from_chars(text.data(), end, number);
        read.ec == std::errc{} && read.ptr == end) {
        return number;
    }
    if (const auto duration = parse_duration(text)) {
        return static_cast<double>(duration->count());
    }
    const auto size = parse_size(text);
    return size ? std::optional(static_cast<double>(*size)) : std::nullopt;
}

bool fits(const json::Value& found, const json::Value& wanted) {
    if (wanted.is<json::Array>()) {
        return std::ranges::any_of(wanted.array(), [&](auto& item) { return fits(found, item); });
    }
    if (const auto magnitude = magnitude_of(wanted)) {
        return magnitude_of(found) == magnitude;
    }
    return fnmatch(wanted.text().c_str(), found.text().c_str(), FNM_CASEFOLD) == 0;
}

const std::map<std::string, FieldNames>& fields_of_events() {
    static const auto events = fields_by_event(static_cast<const trace::EventBody*>(nullptr));
    return events;
}

void EventPattern::validate(const json::Value& definition) {
    const auto& events = fields_of_events();
    const json::Value& name = definition.at("event");
    const auto event = events.find(name.string());
    if (event == events.end()) {
        name.fail(unknown_choice("event", name.string(), keys_of(events)));
    }
    if (const json::Value* where = definition.find("where")) {
        where->allow_only(event->second);
    }
}

EventPattern::EventPattern(const json::Value& definition, Stage& stage)
    : name_(definition.at("event").string()) {
    if (const json::Value* role = definition.find("on")) {
        actor_ = &stage.actor(*role);
    }
    if (const json::Value* where = definition.find("where")) {
        fields_ = where->object();
    }
}

bool EventPattern::matches(const trace::Event& event, const fabric::Fabric& fabric) const {
    if (trace::name_of(event) != name_ || (actor_ != nullptr && !actor_->made(event, fabric))) {
        return false;
    }
    const json::Value all = trace::to_json(event);
    return std::ranges::all_of(fields_, [&](const json::Member& wanted) {
        const json::Value* found = field_at(all, wanted.key);
        return fits(found != nullptr ? *found : "none", wanted.value);
    });
}

std::string EventPattern::text() const {
    std::string text = actor_ != nullptr ? actor_->role() + " " + name_ : name_;
    for (const auto& [field, wanted] : fields_) {
        text += fmt::format(" {}={}", field, wanted.text());
    }
    return text;
}

} // namespace rdmalab::lessons
