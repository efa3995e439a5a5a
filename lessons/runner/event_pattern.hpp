#pragma once

#include "core/base/json.hpp"
#include "core/trace/trace.hpp"

namespace rdmalab::lessons {

class Actor;
class Stage;

/// A number, a size or a time as a plain number, so that "0x10" and 16 compare as equal.
std::optional<double> magnitude_of(const json::Value& value);

/// Equal in magnitude, or in text apart from letter case. In `wanted`, * stands for any text,
/// and a list for any of its items.
bool fits(const json::Value& found, const json::Value& wanted);

/// The keys "event", "on" and "where" of a check or a watch.
class EventPattern {
public:
    /// Refuses an unknown event or field, with the nearest name.
    static void validate(const json::Value& definition);

    /// The definition's references must have been resolved.
    EventPattern(const json::Value& definition, Stage& stage);

    bool matches(const trace::Event& event, const fabric::Fabric& fabric) const;
    /// "h0 packet-sent label=ACK"
    std::string text() const;

private:
    std::string name_;
    const Actor* actor_ = nullptr;
    json::Object fields_;
};

} // namespace rdmalab::lessons
