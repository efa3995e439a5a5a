#pragma once

// What tests ask of a trace.

#include "core/trace/trace.hpp"
#include "tests/support/support.hpp"

namespace rdmalab::test {

using Texts = std::vector<std::string>;

/// Of the findings of at least this severity.
Texts finding_ids(const trace::Trace& trace, trace::Severity least = trace::Severity::Warning);
bool has_finding(const trace::Trace& trace, std::string_view id);

// These are about the last finding with this id. The test case fails if there is none.
const trace::Finding& last_finding(const trace::Trace& trace, std::string_view id);
/// Empty if it has no such detail.
std::string detail_of(const trace::Trace& trace, std::string_view id, std::string_view name);
/// The ids of its cause, of that one's cause, and so on.
Texts causes_of(const trace::Trace& trace, std::string_view id);

template <class Body>
std::vector<trace::Event> events_of(const trace::Trace& trace, Time from = {}) {
    std::vector<trace::Event> found;
    for (const trace::Event& event : trace.events) {
        if (event.as<Body>() != nullptr && event.time >= from) {
            found.push_back(event);
        }
    }
    return found;
}

} // namespace rdmalab::test
