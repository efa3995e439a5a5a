#include "verbs_api/result.hpp"

#include <fmt/core.h>

#include <system_error>

namespace rdmalab {

VerbFailed::VerbFailed(VerbError error)
    : std::runtime_error(fmt::format("{} failed with {} ({})", error.verb, to_text(error.code),
                                     std::generic_category().message(number_of(error.code)))),
      error_(error) {}

} // namespace rdmalab
