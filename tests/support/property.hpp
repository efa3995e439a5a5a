#pragma once

#include "tests/support/support.hpp"

#include <rapidcheck.h>

#include <sstream>

namespace rdmalab::test {

/// Tries `property` on generated arguments, the same ones in every run, and fails the test case
/// with the smallest that break it. Inside it, use RC_ASSERT rather than CHECK.
/// RC_PARAMS="seed=N max_success=N" in the environment explores further.
template <class Property>
void check_property(Property property) {
    const auto result = rc::detail::checkTestable(std::move(property));
    std::ostringstream report;
    rc::detail::printResultMessage(result, report);
    CHECK_MESSAGE(result.template is<rc::detail::SuccessResult>(), report.str());
}

} // namespace rdmalab::test
