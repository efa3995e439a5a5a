#include "views/panels/fabric/sweep_view.hpp"

#include <unordered_map>

namespace rdmalab::views {

std::vector<SweepView> sweeps(const FabricState& state) {
    using trace::SweepPhase;
    std::map<fabric::PortRef, SweepView> views;
    for (const trace::EventId id : state.sweep_events()) {
        const trace::Event& event = state.trace()[id];
        const auto* sweep = event.as<trace::Sweep>();
        const auto* found = event.as<trace::NodeFound>();
        const fabric::PortRef manager{*event.node, found != nullptr ? found->port : sweep->port};
        SweepView& view = views[manager];
        view.manager = manager;
        view.latest = id;
        if (found != nullptr) {
            if (const auto node = state.node_with(found->guid)) {
                view.rings.resize(std::max<std::size_t>(view.rings.size(), found->hops + 1));
                view.rings[found->hops].push_back(*node);
            }
            continue;
        }
        const bool is_light = sweep->phase == SweepPhase::Check ||
                              (sweep->phase == SweepPhase::Done && view.phase == SweepPhase::Check);
        view.phase = sweep->phase;
        if (sweep->phase == SweepPhase::Discover) {
            view.phases.clear();
            view.rings.clear();
        }
        if (!is_light) {
            view.phases.emplace_back(sweep->phase, event.time);
        }
    }
    std::vector<SweepView> all;
    all.reserve(views.size());
    for (auto& [manager, view] : views) {
        all.push_back(std::move(view));
    }
    return all;
}

} // namespace rdmalab::views
