#pragma once

#include "views/drawing/plot.hpp"

#include <span>

namespace rdmalab::views {

/// The range that an axis covers, and its round values.
class Ruler {
public:
    /// Covers all `values` that it can place, with at most about `most_ticks` ticks.
    Ruler(const Axis& axis, std::span<const double> values, std::size_t most_ticks);

    bool can_place(double value) const;
    /// 0 at the low end, and 1 at the high one.
    float share_of(double value) const;
    double low() const { return low_; }
    const std::vector<double>& ticks() const { return ticks_; }

private:
    void fit_linear(double most_steps);
    void fit_decades(double most_steps);
    void fit_octaves(double most_steps);

    bool is_logarithmic_;
    double low_ = 0;
    double high_ = 1;
    std::vector<double> ticks_;
};

} // namespace rdmalab::views
