#include "sim/link/link.hpp"

#include "sim/link/mac.hpp"
#include "sim/link/node.hpp"
#include "sim/link/silicon.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

std::uint64_t key_of_port(const Port& port) {
    return std::uint64_t{port.node().id().value} << 8U | port.number();
}

Random dice_of_port(const Port& port) {
    constexpr std::uint64_t bit_error_streams = std::uint64_t{0xbe} << 48U;
    return {port.node().world().seed, bit_error_streams | key_of_port(port)};
}

/// 1 - (1 - rate)^bits, by squaring: libraries differ in the last digits of their `pow`.
double chance_of_any(double rate, std::uint32_t bits) {
    double chance = 0;
    for (; bits != 0; bits /= 2) {
        if (bits % 2 == 1) {
            chance += rate - chance * rate;
        }
        rate += rate - rate * rate;
    }
    return chance;
}

} // namespace

Link::Link(Port& a, Port& b, const fabric::Link& description)
    : a_(a), b_(b), description_(description), dice_{dice_of_port(a), dice_of_port(b)} {
    a.peer_ = &b;
    b.peer_ = &a;
    for (Port* end : {&a, &b}) {
        end->link_ = this;
        end->peer_node_ = &end->peer_->node();
        end->peer_id_ = end->peer_node_->id();
        end->peer_latency_ = end->peer_node_->cut_through_latency().value_or(forever);
        end->set_supported(
            fabric::supported_at(a.node().world().fabric(), description, end->ref()));
    }
    set_bit_error_rate(description.bit_error_rate);
    if (const auto rate = negotiate()) {
        bring_up(*rate);
    }
}

void Link::set_plugged(bool plugged) {
    if (plugged != plugged_) {
        plugged_ = plugged;
        retrain();
    }
}

void Link::degrade(fabric::LinkAbility most) {
    degraded_to_ = most;
    retrain();
}

void Link::set_bit_error_rate(double rate) {
    bit_error_rate_ = rate;
    a_.has_bit_errors_ = b_.has_bit_errors_ = rate > 0 || description_.loss > 0;
}

Link::Outage Link::obstacle() const {
    if (!plugged_) {
        return Outage::Cut;
    }
    if (!a_.node().has_power() || !b_.node().has_power()) {
        return Outage::NoPower;
    }
    return a_.is_disabled() || b_.is_disabled() ? Outage::Disabled : Outage::Retraining;
}

void Link::retrain() {
    ++attempt_;
    const Outage now = obstacle();
    // While a link returns, what took it down is still why packets are lost.
    if (a_.state() != PortState::Down || now != Outage::Retraining) {
        outage_ = now;
        const bool is_a = now == Outage::NoPower ? !a_.node().has_power() : a_.is_disabled();
        culprit_ = is_a ? &a_ : &b_;
    }
    take_down();
    if (now == Outage::Retraining) {
        a_.node().engine().after(polling_time, [this, attempt = attempt_] {
            if (attempt == attempt_) {
                start_training();
            }
        });
    }
}

void Link::take_down() {
    for (Port* end : {&a_, &b_}) {
        end->set_physical_state(end->is_disabled() ? PhysicalState::Disabled
                                                   : PhysicalState::Polling);
    }
    if (a_.state() == PortState::Down) {
        return;
    }
    a_.node().world().cuts.push_back(&a_);
    for (Port* end : {&a_, &b_}) {
        end->went_down_ = end->node().now();
        end->count(&PortCounters::link_downed);
        end->configure(end->address(), PortState::Down);
    }
    for (Port* end : {&a_, &b_}) {
        end->discard_queued();
        if (end->node().has_power()) {
            end->node().on_link_changed(*end);
        }
    }
}

void Link::start_training() {
    const auto rate = negotiate();
    if (!rate) {
        return;
    }
    a_.set_physical_state(PhysicalState::Training);
    b_.set_physical_state(PhysicalState::Training);
    a_.node().engine().after(training_time, [this, attempt = attempt_, agreed = *rate] {
        if (attempt != attempt_) {
            return;
        }
        std::erase(a_.node().world().cuts, &a_);
        bring_up(agreed);
        for (Port* end : {&a_, &b_}) {
            if (!end->is_ethernet()) {
                end->announce_state();
            }
            end->node().on_link_changed(*end);
            if (end->is_ethernet()) {
                end->node().on_port_active(*end);
            }
        }
    });
}

void Link::bring_up(fabric::LinkRate rate) {
    for (Port* end : {&a_, &b_}) {
        end->rate_ = rate;
        end->serializer_.set(rate.data_rate(), description_.delay + silicon_of(rate).coding);
        // Ethernet has no subnet manager to wait for.
        end->state_ = rate.is_ethernet() ? PortState::Active : PortState::Init;
        end->set_physical_state(PhysicalState::LinkUp);
    }
    for (Port* end : {&a_, &b_}) {
        if (Mac* mac = end->mac()) {
            end->announce_state();
            mac->on_link_up();
        }
    }
}

std::optional<fabric::LinkRate> Link::negotiate() {
    const auto sound = fabric::negotiate(description_, a_.enabled(), b_.enabled());
    const auto rate =
        degraded_to_
            ? fabric::negotiate(description_, a_.enabled() & *degraded_to_, b_.enabled()).rate
            : sound.rate;
    if (sound.speed_limit == fabric::Limit::LinkLayers) {
        report_limit(sound, sound.speed_limit, false);
    } else if (!sound.rate) {
        // Only what is missing altogether is to blame, and not what would merely be less.
        const auto any = fabric::LinkAbility::up_to(description_.rate).widths;
        const auto by_speed =
            fabric::negotiate(description_, {a_.enabled().generations, any, a_.link_layer()},
                              {b_.enabled().generations, any, b_.link_layer()});
        const bool is_width = by_speed.rate.has_value();
        report_limit(sound, is_width ? sound.width_limit : sound.speed_limit, is_width);
    } else if (rate == sound.rate) {
        report_limit(sound, sound.speed_limit, false);
        report_limit(sound, sound.width_limit, true);
    } else if (rate) {
        report({.id = "link-degraded", .details = {{"rate", *rate}}, .severity = Severity::Note},
               0);
    } else {
        report({.id = "link-degraded-to-nothing", .severity = Severity::Warning}, 0);
    }
    outage_ = rate ? outage_ : Outage::NoAgreement;
    return rate;
}

void Link::report_limit(const fabric::Negotiated& result, fabric::Limit limit, bool is_width) {
    using enum fabric::Limit;
    const bool comes_up = result.rate.has_value();
    Problem problem{.severity = Severity::Warning};
    if (comes_up) {
        problem.details.emplace_back("rate", *result.rate);
    }
    const auto offers = [&](const Port& end) {
        return is_width ? to_text(end.enabled().widths) : to_text(end.enabled().generations);
    };
    switch (limit) {
    case None: return;
    case EndA:
    case EndB: {
        const Port& end = limit == EndA ? a_ : b_;
        problem.id = comes_up ? "link-limited-by-port" : "link-refused-by-port";
        problem.details.insert(
            problem.details.end(),
            {{"end", end.name()}, {"offers", offers(end)}, {"others", offers(*end.peer())}});
        break;
    }
    case LinkLayers:
        problem.id = "link-layers-differ";
        problem.details.insert(problem.details.end(),
                               {{"infiniband", (a_.is_ethernet() ? b_ : a_).name()},
                                {"ethernet", (a_.is_ethernet() ? a_ : b_).name()}});
        break;
    case CableRating:
        problem.id = comes_up ? "link-limited-by-rating" : "link-refused-by-rating";
        break;
    case CableReach:
        problem.id = comes_up ? "link-limited-by-reach" : "link-refused-by-reach";
        break;
    case Splitter:
        problem.id = comes_up ? "link-limited-by-splitter" : "link-refused-by-splitter";
        break;
    }
    if (description_.cable) {
        problem.details.emplace_back("cable", *description_.cable);
    }
    report(std::move(problem), is_width ? 1 : 0);
}

void Link::report(Problem problem, std::uint64_t variant) {
    problem.details.insert(problem.details.end(),
                           {{"a", a_.name()}, {"b", b_.name()}, {"wanted", description_.rate}});
    // Each attempt has findings of its own, since its result may differ.
    disagreement_ = a_.node().report(std::move(problem), {},
                                     subject() ^ (std::uint64_t{attempt_} * 2 + variant) << 40U);
}

std::uint64_t Link::subject() const {
    return key_of_port(a_);
}

void Link::expose(const Port& from, Packet& packet) {
    constexpr std::uint32_t bits_in_byte = 8;
    const double chance = chance_of_any(bit_error_rate_, packet.size * bits_in_byte);
    Random& dice = dice_[&from == &a_ ? 0 : 1];
    // Apart, so that a program's loss is not explained by that of an SMP.
    const std::uint64_t about = key_of_port(from) * 2 + (packet.is_management() ? 1 : 0);
    if (description_.loss > 0 && dice.chance(description_.loss) &&
        packet.fate != Packet::Fate::Lost) {
        packet.fate = Packet::Fate::Lost;
        packet.fault =
            from.node().report({.id = "lossy-link",
                                .details = {{"from", from.name()},
                                            {"to", from.peer()->name()},
                                            {"loss", fmt::format("{:g}%", description_.loss * 100)},
                                            {"packet", label_of(packet)}},
                                .severity = Severity::Warning},
                               packet.cause, about);
        from.node().world().note_loss(packet, *packet.fault);
    }
    if (!dice.chance(chance) || packet.fate == Packet::Fate::Lost) {
        return;
    }
    packet.fate = Packet::Fate::Damaged;
    packet.fault = from.node().report({.id = packet.frame ? "fcs-errors" : "bit-errors",
                                       .details = {{"from", from.name()},
                                                   {"to", from.peer()->name()},
                                                   {"ber", fmt::format("{:g}", bit_error_rate_)},
                                                   {"packet", label_of(packet)}},
                                       .severity = Severity::Warning},
                                      packet.cause, about);
}

Problem Link::explain_down(const Port& end) const {
    Problem problem{.id = "link-down",
                    .details = {{"node", end.node().name()},
                                {"port", end.number()},
                                {"peer", end.peer()->node().name()},
                                {"when", std::max(end.went_down_, Time{})}},
                    .severity = Severity::Warning};
    switch (outage_) {
    case Outage::Cut: break;
    case Outage::NoPower:
        problem.id = "switch-down";
        problem.details.emplace_back("switch", culprit_->node().name());
        break;
    case Outage::Disabled:
        problem.id = "port-disabled";
        problem.details.emplace_back("disabled", culprit_->name());
        break;
    case Outage::Retraining: problem.id = "link-retraining"; break;
    case Outage::NoAgreement:
        problem.id = "link-not-trained";
        problem.because = disagreement_;
        break;
    }
    return problem;
}

} // namespace rdmalab::sim
