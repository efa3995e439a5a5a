#pragma once

#include "core/base/names.hpp"

namespace rdmalab {

/// The values are those of SMInfo.
enum class ManagerState : std::uint8_t { NotActive, Discovering, Standby, Master };
constexpr auto names(ManagerState /*tag*/) {
    using enum ManagerState;
    return std::to_array<Name<ManagerState>>({{NotActive, "not-active"},
                                              {Discovering, "discovering"},
                                              {Standby, "standby"},
                                              {Master, "master"}});
}

} // namespace rdmalab
