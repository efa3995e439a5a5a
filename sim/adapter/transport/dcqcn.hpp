#pragma once

#include "core/fabric/congestion_settings.hpp"
#include "core/trace/events.hpp"

#include <utility>

namespace rdmalab::sim {

/// DCQCN's reaction point: the rate of one QP, from its first CNP on. The rules are those of Zhu et
/// al., "Congestion Control for Large-Scale RDMA Deployments" (SIGCOMM 2015), and the parameters
/// are mlx5's. It sets no timers: each call first works out what they have done since the last.
class ReactionPoint {
public:
    /// Rates are in Mb/s.
    ReactionPoint(const fabric::CongestionSettings& settings, double line_rate, Time now);

    void on_cnp(Time now);
    /// `bytes` is all that the packet takes of the link.
    void on_sent(Time now, std::uint32_t bytes);
    /// `now` if a packet may go. Otherwise when to ask again, as the rate may have risen by then.
    Time next_chance(Time now);

    bool is_limiting() const { return rate_ < line_rate_ || cut_due_ != forever; }
    double rate() const { return rate_; }
    double target() const { return target_; }
    /// From 0 to 1: the share of recent periods in which a CNP came.
    double alpha() const { return alpha_; }
    /// How the rate last changed, if it has since this was last called.
    std::optional<trace::RateStep> take_news() { return std::exchange(news_, std::nullopt); }

private:
    void advance(Time now);
    void update_alpha(Time now);
    void cut(Time now);
    void increase();
    Duration gap() const;

    fabric::CongestionSettings settings_;
    double line_rate_;
    double rate_;
    /// The rate before the cuts, to which it recovers by halves.
    double target_;
    double alpha_;
    Time alpha_period_began_;
    bool is_notified_ = false;
    std::optional<Time> last_cut_;
    /// For a CNP that came too soon after a cut.
    Time cut_due_ = forever;
    Time increase_due_ = forever;
    std::uint64_t bytes_counted_ = 0;
    // How often the timer and the byte counter have run out since the last cut.
    std::uint32_t timer_stage_ = 0;
    std::uint32_t byte_stage_ = 0;
    Time last_sent_;
    std::uint32_t last_size_ = 0;
    std::optional<trace::RateStep> news_;
};

} // namespace rdmalab::sim
