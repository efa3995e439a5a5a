#pragma once

#include "core/base/file_format.hpp"

namespace rdmalab::fabric {

/// docs/reference/fabrics.md describes it.
inline constexpr FileFormat fabric_format{"rdmalab-fabric", 1};

} // namespace rdmalab::fabric
