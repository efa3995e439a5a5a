#include "sim/adapter/transport/dcqcn.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

using trace::RateStep;

/// mlx5 gives alpha and its gain in these parts of 1.
constexpr double alpha_scale = 1024;
/// Halving never quite gets there. Within this many Mb/s, the rate has reached its target.
constexpr double rate_resolution = 1;

/// By squaring, which unlike std::pow gives the same bits with every library.
double raised_to(double base, std::int64_t exponent) {
    double power = 1;
    for (; exponent > 0; exponent /= 2, base *= base) {
        power *= exponent % 2 == 1 ? base : 1;
    }
    return power;
}

} // namespace

ReactionPoint::ReactionPoint(const fabric::CongestionSettings& settings, double line_rate, Time now)
    : settings_(settings), line_rate_(line_rate), rate_(line_rate), target_(line_rate),
      alpha_(settings.initial_alpha / alpha_scale), alpha_period_began_(now), last_sent_(now) {}

void ReactionPoint::on_cnp(Time now) {
    advance(now);
    update_alpha(now);
    is_notified_ = true;
    cut_due_ = last_cut_
                   ? std::max(now, deadline_after(*last_cut_, settings_.rate_reduce_monitor_period))
                   : now;
    advance(now);
}

void ReactionPoint::on_sent(Time now, std::uint32_t bytes) {
    // A packet that had to wait for another QP's does not delay the next as well.
    last_sent_ = std::clamp(last_sent_ + gap(), now - gap(), now);
    last_size_ = bytes;
    bytes_counted_ += bytes;
    while (bytes_counted_ >= settings_.rpg_byte_reset && rate_ < line_rate_) {
        bytes_counted_ -= settings_.rpg_byte_reset;
        ++byte_stage_;
        increase();
    }
}

Time ReactionPoint::next_chance(Time now) {
    advance(now);
    return is_limiting() ? std::clamp(last_sent_ + gap(), now, increase_due_) : now;
}

Duration ReactionPoint::gap() const {
    return std::chrono::duration_cast<Duration>(
        std::chrono::duration<double, std::micro>(8.0 * last_size_ / rate_));
}

void ReactionPoint::advance(Time now) {
    while (std::min(cut_due_, increase_due_) <= now) {
        if (cut_due_ <= increase_due_) {
            cut(std::exchange(cut_due_, forever));
        } else {
            increase_due_ = deadline_after(increase_due_, settings_.rpg_time_reset);
            ++timer_stage_;
            increase();
        }
    }
}

/// Each period, alpha moves towards 1 if a CNP came in it, and otherwise towards 0.
void ReactionPoint::update_alpha(Time now) {
    const std::int64_t periods = (now - alpha_period_began_) / settings_.dce_tcp_rtt;
    if (periods > 0) {
        const double kept = settings_.dce_tcp_g / alpha_scale;
        alpha_ = kept * alpha_ + (std::exchange(is_notified_, false) ? 1 - kept : 0);
        alpha_ *= raised_to(kept, periods - 1);
        alpha_period_began_ += periods * settings_.dce_tcp_rtt;
    }
}

void ReactionPoint::cut(Time now) {
    update_alpha(now);
    // One bout of congestion sends many CNPs. The target stays the rate before the first of them.
    if (settings_.clamp_tgt_rate || timer_stage_ > 0 || byte_stage_ > 0) {
        target_ = rate_;
    }
    if (!last_cut_ && settings_.rate_to_set_on_first_cnp != 0) {
        rate_ = target_ = std::min<double>(settings_.rate_to_set_on_first_cnp, line_rate_);
    } else {
        // With the usual rpg_gd of 11, this is the paper's 1 - alpha / 2.
        const double factor = 1 - alpha_ * alpha_scale / (1U << settings_.rpg_gd);
        rate_ = std::max(rate_ * std::max(factor, settings_.rpg_min_dec_fac / 100.0),
                         std::min<double>(settings_.rpg_min_rate, rate_));
    }
    last_cut_ = now;
    timer_stage_ = byte_stage_ = 0;
    bytes_counted_ = 0;
    increase_due_ = deadline_after(now, settings_.rpg_time_reset);
    news_ = RateStep::Cut;
}

void ReactionPoint::increase() {
    const auto [behind, ahead] = std::minmax(timer_stage_, byte_stage_);
    if (behind > settings_.rpg_threshold) {
        // Ever faster, as in QCN (IEEE 802.1Qau), from which DCQCN takes its increase.
        target_ += static_cast<double>(behind - settings_.rpg_threshold) * settings_.rpg_hai_rate;
        news_ = RateStep::Hyper;
    } else if (ahead > settings_.rpg_threshold) {
        target_ += settings_.rpg_ai_rate;
        news_ = RateStep::Additive;
    } else {
        news_ = RateStep::Recovery;
    }
    target_ = std::min(target_, line_rate_);
    rate_ = target_ - rate_ < rate_resolution ? target_ : (rate_ + target_) / 2;
    if (rate_ >= line_rate_) {
        increase_due_ = forever;
    }
}

} // namespace rdmalab::sim
