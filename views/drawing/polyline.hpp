#pragma once

#include "views/drawing/geometry.hpp"

#include <span>

namespace rdmalab::views {

float length_of(std::span<const Point> path);

/// The point at this fraction of a path's length.
Point along(std::span<const Point> path, float fraction);

float distance_to(std::span<const Point> path, Point point);

} // namespace rdmalab::views
