#include "views/drawing/polyline.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace rdmalab::views {
namespace {

float distance_between(Point a, Point b) {
    return std::hypot(a.x - b.x, a.y - b.y);
}

} // namespace

float length_of(std::span<const Point> path) {
    float length = 0;
    for (std::size_t at = 1; at < path.size(); ++at) {
        length += distance_between(path[at - 1], path[at]);
    }
    return length;
}

Point along(std::span<const Point> path, float fraction) {
    float left = length_of(path) * fraction;
    for (std::size_t at = 1; at < path.size(); ++at) {
        const float piece = distance_between(path[at - 1], path[at]);
        if (left < piece) {
            return between(path[at - 1], path[at], left / piece);
        }
        left -= piece;
    }
    return path.back();
}

float distance_to(std::span<const Point> path, Point point) {
    float nearest = std::numeric_limits<float>::max();
    for (std::size_t at = 1; at < path.size(); ++at) {
        const Point way = path[at] - path[at - 1];
        const Point off = point - path[at - 1];
        const float part =
            (off.x * way.x + off.y * way.y) / std::max(way.x * way.x + way.y * way.y, 1e-6F);
        nearest = std::min(nearest, distance_between(off, way * std::clamp(part, 0.0F, 1.0F)));
    }
    return nearest;
}

} // namespace rdmalab::views
