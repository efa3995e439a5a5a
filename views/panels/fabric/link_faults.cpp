#include "views/panels/fabric/link_faults.hpp"

namespace rdmalab::views {

LinkFaults::LinkFaults(const FabricState& state, LinkId link, std::vector<std::string> faults,
                       Time start)
    : state_(state), link_(link), faults_(std::move(faults)),
      now_(std::max(state.time() - start, Duration{})) {}

std::optional<Duration> LinkFaults::time_of(const fabric::Fault& fault) const {
    return std::visit(
        [&]<class Kind>(const Kind& own) -> std::optional<Duration> {
            if constexpr (std::is_same_v<Kind, fabric::LinkChange> ||
                          std::is_same_v<Kind, fabric::LinkDegrade> ||
                          std::is_same_v<Kind, fabric::BitErrors>) {
                const Plug* plug =
                    state_.cabling().plug({state_.trace().fabric.find_node(own.node), own.port});
                if (plug != nullptr && plug->link == link_) {
                    return own.after;
                }
            }
            return std::nullopt;
        },
        fault);
}

LinkHarm LinkFaults::harm_until(Duration time) const {
    std::multimap<Duration, fabric::Fault> in_order;
    for (const std::string& text : faults_) {
        const fabric::Fault fault = fabric::parse_fault(text);
        if (const auto due = time_of(fault); due && *due <= time) {
            in_order.emplace(*due, fault);
        }
    }
    LinkHarm found{.bit_error_rate = state_.cabling()[link_].bit_error_rate};
    for (const auto& [due, fault] : in_order) {
        if (const auto* change = std::get_if<fabric::LinkChange>(&fault)) {
            found.cut = !change->up;
        } else if (const auto* limit = std::get_if<fabric::LinkDegrade>(&fault)) {
            found.width = limit->width;
            found.generation = limit->generation;
        } else {
            found.bit_error_rate = std::get<fabric::BitErrors>(fault).rate;
        }
    }
    return found;
}

std::vector<std::string> LinkFaults::changed(const LinkHarm& from, const LinkHarm& to) const {
    std::vector<std::string> all = faults_;
    std::erase_if(all,
                  [&](const auto& text) { return time_of(fabric::parse_fault(text)) >= now_; });
    const fabric::PortRef end = state_.cabling()[link_].a;
    const std::string& node = state_.trace().fabric[end.node].name;
    if (from.width != to.width || from.generation != to.generation) {
        all.push_back(to_text(fabric::LinkDegrade{node, end.port, to.width, to.generation, now_}));
    }
    if (from.bit_error_rate != to.bit_error_rate) {
        all.push_back(to_text(fabric::BitErrors{node, end.port, to.bit_error_rate, now_}));
    }
    if (from.cut != to.cut) {
        all.push_back(to_text(fabric::LinkChange{node, end.port, !to.cut, now_}));
    }
    return all;
}

std::vector<std::string> LinkFaults::with(const LinkHarm& wanted) const {
    return changed(harm_until(now_ - Duration{1}), wanted);
}

bool LinkFaults::can_restore() const {
    const LinkStatus status = state_.link(link_);
    return harm() != LinkHarm{} || !status.up() || status.degraded_from;
}

bool LinkFaults::is_pending() const {
    const LinkHarm now = harm();
    const LinkHarm before = harm_until(now_ - Duration{1});
    const LinkStatus status = state_.link(link_);
    if (now.cut != before.cut) {
        return now.cut == status.up();
    }
    return now != before && !now.cut && !(status.up() && status.degraded_from);
}

std::vector<std::string> LinkFaults::restored() const {
    LinkHarm before = harm_until(now_ - Duration{1});
    if (harm() == LinkHarm{}) {
        const LinkStatus status = state_.link(link_);
        before.cut = before.cut || !status.up();
        before.width = status.degraded_from ? status.rate.width : before.width;
    }
    return changed(before, {});
}

} // namespace rdmalab::views
