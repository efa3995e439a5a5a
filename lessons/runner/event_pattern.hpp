#pragma once

#include "core/base/json.hpp"
#include "core/trace/trace.hpp"

namespace rdmalab::lessons {

class Actor;
class Stage;

/// The keys "event", "on" and "where" of a check or a watch.
class EventPattern {
public:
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
