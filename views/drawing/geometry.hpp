#pragma once

// Lengths are in points: pixels of a 1280x720 window. A larger window may draw each one larger.

#include <algorithm>

namespace rdmalab::views {

struct Point {
    float x = 0;
    float y = 0;

    friend constexpr bool operator==(Point, Point) = default;
    friend constexpr Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
    friend constexpr Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
    friend constexpr Point operator*(Point a, float factor) { return {a.x * factor, a.y * factor}; }
};

constexpr Point between(Point from, Point to, float fraction) {
    return from + (to - from) * fraction;
}

/// Layouts are made by cutting pieces off a rectangle, which keeps the rest.
struct Rect {
    float x = 0;
    float y = 0;
    float width = 0;
    float height = 0;

    static constexpr Rect around(Point middle, float width, float height) {
        return {middle.x - width / 2, middle.y - height / 2, width, height};
    }

    constexpr float right() const { return x + width; }
    constexpr float bottom() const { return y + height; }
    constexpr Point centre() const { return {x + width / 2, y + height / 2}; }
    constexpr Rect inset(float across, float down) const {
        return {x + across, y + down, width - 2 * across, height - 2 * down};
    }
    constexpr bool contains(Point point) const {
        return point.x >= x && point.x < right() && point.y >= y && point.y < bottom();
    }
    constexpr bool overlaps(const Rect& other) const {
        return x < other.right() && other.x < right() && y < other.bottom() && other.y < bottom();
    }

    constexpr Rect cut_top(float size, float gap = 0) {
        const Rect piece{x, y, width, size};
        y += size + gap;
        height -= size + gap;
        return piece;
    }
    constexpr Rect cut_bottom(float size, float gap = 0) {
        const Rect piece{x, bottom() - size, width, size};
        height -= size + gap;
        return piece;
    }
    constexpr Rect cut_left(float size, float gap = 0) {
        const Rect piece{x, y, size, height};
        x += size + gap;
        width -= size + gap;
        return piece;
    }
    constexpr Rect cut_right(float size, float gap = 0) {
        const Rect piece{right() - size, y, size, height};
        width -= size + gap;
        return piece;
    }
};

constexpr float as_length(std::size_t count) {
    return static_cast<float>(count);
}

} // namespace rdmalab::views
