#include "lessons/runner/event_pattern.hpp"

#include "core/trace/trace_file.hpp"
#include "lessons/format/spelling.hpp"
#include "lessons/runner/comparing.hpp"
#include "lessons/runner/stage.hpp"

#include <algorithm>

namespace rdmalab::lessons {
namespace {

const json::Value* field_at(const json::Value& event, std::string_view path) {
    const json::Value* value = &event;
    for (const std::string_view key : split(path, '.')) {
        value = value != nullptr && value->is<json::Object>() ? value->find(key) : nullptr;
    }
    return value;
}

} // namespace

EventPattern::EventPattern(const json::Value& definition, Stage& stage)
    : name_(name_key(definition.at("event").string())) {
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
