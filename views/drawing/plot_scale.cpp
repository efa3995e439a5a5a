#include "views/drawing/plot_scale.hpp"

#include <fmt/core.h>

#include <cmath>
#include <iterator>

namespace rdmalab::views {
namespace {

/// Keeps rounding errors from adding a step to a range.
constexpr double tick_slack = 1e-9;
/// Beyond these, the arithmetic of ticks would overflow.
constexpr double largest_plotted = 1e100;
constexpr double smallest_plotted = 1e-100;

int steps_down(double value) {
    return static_cast<int>(std::floor(value + tick_slack));
}

int steps_up(double value) {
    return static_cast<int>(std::ceil(value - tick_slack));
}

/// The least of 1, 2 or 5 times a power of ten that is no less than `least`.
double round_step(double least) {
    const double decade = std::pow(10.0, steps_down(std::log10(least)));
    for (const double factor : {1.0, 2.0, 5.0}) {
        if (factor * decade >= least * (1 - tick_slack)) {
            return factor * decade;
        }
    }
    return 10 * decade;
}

} // namespace

Ruler::Ruler(const Axis& axis, std::span<const double> values, std::size_t most_ticks)
    : is_logarithmic_(axis.scale != Scale::Linear && axis.categories.empty()) {
    const double most_steps = std::max(2.0, static_cast<double>(most_ticks) - 1);
    if (!axis.categories.empty()) {
        low_ = -0.5;
        high_ = static_cast<double>(axis.categories.size()) - 0.5;
        const auto stride = static_cast<std::size_t>(steps_up((high_ - low_) / (most_steps + 1)));
        for (std::size_t i = 0; i < axis.categories.size(); i += stride) {
            ticks_.push_back(static_cast<double>(i));
        }
        return;
    }
    std::vector<double> placed;
    std::ranges::copy_if(values, std::back_inserter(placed),
                         [&](double v) { return can_place(v); });
    if (placed.empty() || (!is_logarithmic_ && axis.from_zero)) {
        placed.push_back(is_logarithmic_ ? 1 : 0);
    }
    low_ = std::ranges::min(placed);
    high_ = std::ranges::max(placed);
    switch (axis.scale) {
    case Scale::Linear: fit_linear(most_steps); break;
    case Scale::Log: fit_decades(most_steps); break;
    case Scale::Log2:
    case Scale::Bytes: fit_octaves(most_steps); break;
    }
}

void Ruler::fit_linear(double most_steps) {
    // Labels have six digits, so a narrower range than this counts as one value.
    const double size = std::max(std::abs(low_), std::abs(high_));
    if (high_ - low_ <= std::max(size * 1e-4, smallest_plotted)) {
        const double margin = size > smallest_plotted ? size / 10 : 0;
        low_ -= margin;
        high_ += margin > 0 ? margin : 1;
    }
    const double step = round_step((high_ - low_) / most_steps);
    const int first = steps_down(low_ / step);
    const int last = steps_up(high_ / step);
    for (int i = first; i <= last; ++i) {
        ticks_.push_back(i * step);
    }
    low_ = ticks_.front();
    high_ = ticks_.back();
}

void Ruler::fit_decades(double most_steps) {
    const int first = steps_down(std::log10(low_));
    const int last = std::max(steps_up(std::log10(high_)), first + 1);
    const int stride = steps_up((last - first) / most_steps);
    const bool has_room = 3 * (last - first) <= most_steps + 2;
    for (int power = first; power < last + stride; power += stride) {
        const double decade = std::pow(10.0, power);
        ticks_.push_back(decade);
        if (has_room && power < last) {
            ticks_.insert(ticks_.end(), {2 * decade, 5 * decade});
        }
    }
    while (ticks_.size() > 2 && ticks_[1] <= low_) {
        ticks_.erase(ticks_.begin());
    }
    while (ticks_.size() > 2 && ticks_[ticks_.size() - 2] >= high_) {
        ticks_.pop_back();
    }
    low_ = ticks_.front();
    high_ = ticks_.back();
}

void Ruler::fit_octaves(double most_steps) {
    int first = steps_down(std::log2(low_));
    int last = steps_up(std::log2(high_));
    if (first == last) {
        --first;
        ++last;
    }
    const int stride = steps_up((last - first) / most_steps);
    for (int power = first; power <= last; ++power) {
        if (power % stride == 0) {
            ticks_.push_back(std::ldexp(1.0, power));
        }
    }
    low_ = std::ldexp(1.0, first);
    high_ = std::ldexp(1.0, last);
}

bool Ruler::can_place(double value) const {
    return std::abs(value) < largest_plotted && (!is_logarithmic_ || value > smallest_plotted);
}

float Ruler::share_of(double value) const {
    return static_cast<float>(is_logarithmic_ ? std::log(value / low_) / std::log(high_ / low_)
                                              : (value - low_) / (high_ - low_));
}

std::string value_text(const Axis& axis, double value) {
    if (value >= 0 && value < static_cast<double>(axis.categories.size())) {
        return axis.categories[static_cast<std::size_t>(value)];
    }
    constexpr double kibi = 1024;
    std::string_view suffix;
    for (const std::string_view unit : {" KiB", " MiB", " GiB"}) {
        if (axis.scale == Scale::Bytes && value >= kibi) {
            value /= kibi;
            suffix = unit;
        }
    }
    const bool is_large = std::abs(value) >= 1e5 && std::abs(value) < 1e12;
    return (is_large ? fmt::format("{:.0f}", value) : fmt::format("{:.6g}", value)).append(suffix);
}

} // namespace rdmalab::views
