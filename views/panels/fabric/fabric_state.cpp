#include "views/panels/fabric/fabric_state.hpp"

#include "views/story/trace_index.hpp"

#include <algorithm>

namespace rdmalab::views {
namespace {

std::uint32_t lids_of(const trace::PortChanged& port) {
    constexpr std::uint8_t largest_lmc = 7;
    return port.lid == Lid{} ? 0 : 1U << std::min(port.lmc, largest_lmc);
}

fabric::LinkRate rate_after(const trace::LinkChanged& change) {
    if (!change.ethernet_gbps) {
        return {change.generation, change.width};
    }
    const auto named = fabric::parse_link_rate(fmt::format("{}g", *change.ethernet_gbps));
    return named.value_or(fabric::LinkRate{change.generation, change.width, LinkLayer::Ethernet});
}

} // namespace

FabricHistory::FabricHistory(const trace::Trace& trace)
    : trace_(&trace), cabling_(trace.fabric), links_(trace.fabric.links.size()) {
    for (std::size_t at = 0; at < trace.events.size(); ++at) {
        const trace::Event& event = trace.events[at];
        const auto id = id_at<trace::EventId>(at);
        if (!event.node) {
            continue;
        }
        if (const auto* change = event.as<trace::PortChanged>()) {
            const fabric::PortRef port{*event.node, change->port};
            ports_[port].push_back(id);
            // The outer ports of a switch may tell its LID too.
            const bool is_addressed = !cabling_.is_switch(port.node) || port.port == 0;
            for (std::uint32_t offset = 0; is_addressed && offset < lids_of(*change); ++offset) {
                auto& known = holders_[id_at<Lid>(change->lid.value + offset)];
                if (std::ranges::find(known, port) == known.end()) {
                    known.push_back(port);
                }
            }
        } else if (const auto* link = event.as<trace::LinkChanged>()) {
            layers_.insert(link->ethernet_gbps ? LinkLayer::Ethernet : LinkLayer::InfiniBand);
            if (const Plug* plug = cabling_.plug({*event.node, link->port})) {
                links_[plug->link.value].push_back(id);
            }
        } else if (const auto* manager = event.as<trace::ManagerChanged>()) {
            managers_[{*event.node, manager->port}].push_back(id);
        } else if (is_any<trace::RoutesWritten>(event)) {
            tables_[*event.node].push_back(id);
        } else if (is_any<trace::Sweep, trace::NodeFound>(event)) {
            sweeps_.push_back(id);
        } else if (is_any<trace::MacLearned>(event)) {
            learned_[*event.node].push_back(id);
        }
    }
    for (const LinkLayer layer : {LinkLayer::InfiniBand, LinkLayer::Ethernet}) {
        if (trace.fabric.has(layer)) {
            layers_.insert(layer);
        }
    }
    if (layers_.contains(LinkLayer::Ethernet) && trace.backend == trace::BackendKind::Simulator) {
        addresses_.emplace(trace.fabric);
    }
    for (std::size_t node = 0; node < trace.fabric.nodes.size(); ++node) {
        by_guid_.emplace(trace.fabric.nodes[node].guid, id_at<NodeId>(node));
    }
    find_eras();
}

void FabricHistory::find_eras() {
    for (std::size_t at = 0; at < links_.size(); ++at) {
        const auto link = id_at<LinkId>(at);
        Timeline changes = links_[at];
        for (const fabric::PortRef end : {cabling_[link].a, cabling_[link].b}) {
            if (const auto own = ports_.find(end); own != ports_.end()) {
                changes.insert(changes.end(), own->second.begin(), own->second.end());
            }
        }
        std::ranges::sort(changes);
        std::vector<LinkEra>& eras = eras_.emplace_back();
        eras.push_back({0, FabricState(*this, 0).work_out(link)});
        for (const trace::EventId change : changes) {
            const std::size_t cursor = change.value + 1;
            if (const LinkStatus status = FabricState(*this, cursor).work_out(link);
                status != eras.back().status) {
                eras.push_back({cursor, status});
            }
        }
    }
}

FabricState::FabricState(const FabricHistory& history, std::size_t cursor)
    : history_(&history), cursor_(std::min(cursor, history.trace().events.size())) {}

std::span<const trace::EventId> FabricState::past(const Timeline& timeline) const {
    return {timeline.begin(), std::ranges::lower_bound(timeline, id_at<trace::EventId>(cursor_))};
}

Time FabricState::time() const {
    return cursor_ == 0 ? Time{} : trace().events[cursor_ - 1].time;
}

LinkLayer FabricState::layer(fabric::PortRef port) const {
    const Plug* plug = cabling().plug(port);
    const auto changes = plug != nullptr ? past(history_->links_[plug->link.value])
                                         : std::span<const trace::EventId>{};
    for (auto id = changes.rbegin(); id != changes.rend(); ++id) {
        const auto& change = *trace()[*id].as<trace::LinkChanged>();
        if (trace()[*id].node == port.node && change.port == port.port) {
            return change.ethernet_gbps ? LinkLayer::Ethernet : LinkLayer::InfiniBand;
        }
    }
    return trace().fabric.layer_of(port);
}

bool FabricState::is_ethernet(NodeId node) const {
    const auto plugs = cabling().plugs(node);
    if (cabling().is_switch(node) || plugs.empty()) {
        return trace().fabric[node].has_ethernet();
    }
    return std::ranges::all_of(
        plugs, [&](const Plug& plug) { return layer({node, plug.port}) == LinkLayer::Ethernet; });
}

const fabric::AddressPlan* FabricState::addresses() const {
    return history_->addresses_ ? &*history_->addresses_ : nullptr;
}

const fabric::Interface* FabricState::ethernet_interface(fabric::PortRef port) const {
    const bool has_one = addresses() != nullptr && trace().fabric[port.node].host &&
                         layer(port) == LinkLayer::Ethernet;
    return has_one ? &addresses()->at(port, LinkLayer::Ethernet) : nullptr;
}

trace::PortChanged FabricState::port(fabric::PortRef port) const {
    if (const auto own = history_->ports_.find(port); own != history_->ports_.end()) {
        if (const auto changes = past(own->second); !changes.empty()) {
            return *trace()[changes.back()].as<trace::PortChanged>();
        }
    }
    // A port that has not changed since power-on is in INIT if its link came up then.
    const Plug* plug = cabling().plug(port);
    const auto changes = plug != nullptr ? past(history_->links_[plug->link.value])
                                         : std::span<const trace::EventId>{};
    const bool is_up =
        !changes.empty() &&
        trace()[changes.back()].as<trace::LinkChanged>()->state == PhysicalState::LinkUp;
    if (is_up && layer(port) == LinkLayer::Ethernet) { // It waits for no manager.
        return {.port = port.port, .state = PortState::Active};
    }
    return {.port = port.port, .state = is_up ? PortState::Init : PortState::Down};
}

const LinkStatus& FabricState::link(LinkId link) const {
    using Era = FabricHistory::LinkEra;
    const std::vector<Era>& eras = history_->eras_[link.value];
    const Era& last = eras[eras.size() - 1];
    return last.begin <= cursor_
               ? last.status
               : std::prev(std::ranges::upper_bound(eras, cursor_, {}, &Era::begin))->status;
}

LinkStatus FabricState::work_out(LinkId link) const {
    const fabric::Link& cable = cabling()[link];
    LinkStatus status{.state = std::min(port(cable.a).state, port(cable.b).state),
                      .rate = cable.rate};
    const auto changes = past(history_->links_[link.value]);
    if (changes.empty()) { // A trace may tell only of the ports above a link.
        status.physical =
            status.state == PortState::Down ? PhysicalState::Polling : PhysicalState::LinkUp;
        return status;
    }
    const auto change_at = [&](trace::EventId id) { return *trace()[id].as<trace::LinkChanged>(); };
    const auto rate_at = [&](trace::EventId id) { return rate_after(change_at(id)); };
    status.physical = change_at(changes.back()).state;
    if (status.up()) {
        status.rate = rate_at(changes.back());
        const fabric::LinkRate first =
            rate_at(*std::ranges::find(changes, PhysicalState::LinkUp,
                                       [&](trace::EventId id) { return change_at(id).state; }));
        if (status.rate.layer == first.layer &&
            status.rate.data_rate().gbps() < first.data_rate().gbps()) {
            status.degraded_from = first;
        }
    }
    return status;
}

std::optional<Lid> FabricState::lid(NodeId node) const {
    const std::size_t ports = cabling().is_switch(node) ? 1 : trace().fabric[node].ports.size();
    for (std::size_t number = 0; number < ports; ++number) {
        if (const Lid own = port({node, static_cast<PortNumber>(number)}).lid; own != Lid{}) {
            return own;
        }
    }
    return std::nullopt;
}

std::optional<NodeId> FabricState::node_with(Guid guid) const {
    const auto found = history_->by_guid_.find(guid);
    return found == history_->by_guid_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<fabric::PortRef> FabricState::holders(Lid lid) const {
    std::vector<fabric::PortRef> now;
    if (const auto ever = history_->holders_.find(lid); ever != history_->holders_.end()) {
        std::ranges::copy_if(ever->second, std::back_inserter(now), [&](fabric::PortRef holder) {
            const trace::PortChanged own = port(holder);
            return lid >= own.lid && lid.value < own.lid.value + lids_of(own);
        });
    }
    return now;
}

std::vector<ManagerStatus> FabricState::managers() const {
    std::vector<ManagerStatus> all;
    for (const auto& [where, timeline] : history_->managers_) {
        if (const auto changes = past(timeline); !changes.empty()) {
            const auto& latest = *trace()[changes.back()].as<trace::ManagerChanged>();
            all.push_back({where, latest.state, latest.priority});
        }
    }
    return all;
}

std::span<const trace::EventId> FabricState::learned(NodeId node) const {
    const auto own = history_->learned_.find(node);
    return own == history_->learned_.end() ? std::span<const trace::EventId>{} : past(own->second);
}

std::span<const trace::EventId> FabricState::table_writes(NodeId node) const {
    const auto own = history_->tables_.find(node);
    return own == history_->tables_.end() ? std::span<const trace::EventId>{} : past(own->second);
}

} // namespace rdmalab::views
