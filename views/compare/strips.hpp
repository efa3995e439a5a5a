#pragma once

// Where the parts of several packets go, so that equal layers stand under one another.

#include "views/story/layers.hpp"

namespace rdmalab::views {

struct StripColumn {
    const AlignedLayer* layer = nullptr;
    float x = 0;
    float width = 0;
    /// The same in all columns, but for that of a payload which would leave the headers no room.
    float per_byte = 0;
    bool is_to_scale = true;
};

std::vector<StripColumn> strip_columns(std::span<const AlignedLayer> layers, float x, float width);

} // namespace rdmalab::views
