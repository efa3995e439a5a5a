#pragma once

#include "core/fabric/fabric.hpp"

namespace rdmalab::fabric {

std::vector<std::string> shape_names();

/// From SHAPE[:key=value,...]. Throws InputError.
Fabric make_shape(std::string_view text);

} // namespace rdmalab::fabric
