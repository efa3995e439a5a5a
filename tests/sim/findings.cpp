#include "tests/sim/findings.hpp"

#include "core/base/text.hpp"

#include <algorithm>

namespace rdmalab::test {

Texts finding_ids(const trace::Trace& trace, trace::Severity least) {
    Texts ids;
    for (const trace::Finding& finding : trace.findings) {
        if (finding.severity >= least) {
            ids.push_back(finding.id);
        }
    }
    return ids;
}

bool has_finding(const trace::Trace& trace, std::string_view id) {
    return std::ranges::count(trace.findings, id, &trace::Finding::id) > 0;
}

const trace::Finding& last_finding(const trace::Trace& trace, std::string_view id) {
    const auto found =
        std::ranges::find(trace.findings.rbegin(), trace.findings.rend(), id, &trace::Finding::id);
    REQUIRE_MESSAGE(found != trace.findings.rend(),
                    rdmalab::join(finding_ids(trace, trace::Severity::Note), ", "));
    return *found;
}

std::string detail_of(const trace::Trace& trace, std::string_view id, std::string_view name) {
    const auto& details = last_finding(trace, id).details;
    const auto found = std::ranges::find(details, name, &trace::Detail::name);
    return found == details.end() ? "" : found->value;
}

Texts causes_of(const trace::Trace& trace, std::string_view id) {
    Texts ids;
    for (auto cause = last_finding(trace, id).because; cause; cause = trace[*cause].because) {
        ids.push_back(trace[*cause].id);
    }
    return ids;
}

} // namespace rdmalab::test
