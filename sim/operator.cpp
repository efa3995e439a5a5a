#include "sim/operator.hpp"

#include "core/fabric/builder.hpp"
#include "sim/agent/inquirer.hpp"
#include "sim/agent/ping_server.hpp"
#include "sim/ethernet/ethernet_switch.hpp"
#include "sim/ethernet/topology.hpp"
#include "sim/network.hpp"
#include "sim/subnet/manager.hpp"
#include "sim/tcpip/ip/icmp.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

/// Long enough for a link to train, and for its trap to reach the manager.
constexpr Duration calm_time = 2 * (Link::polling_time + Link::training_time);
/// Managers that sweep without end, over a link that is bad enough, are not waited for longer.
constexpr Duration longest_settling = 5 * SubnetManager::longest_failover;
/// A wait leaves its timer behind, so a long one is made of short ones.
constexpr Duration settling_step = 100ms;

/// Several subnets may each have a port with this LID, so only the cables tell which one is meant.
fabric::PortRef port_reached(Network& network, fabric::PortRef from, Lid lid) {
    const Port* at = &network.port(from);
    for (std::size_t hops = 0; hops < wire::Smp::most_hops && !at->owns(lid); ++hops) {
        const Port* out =
            at->node().is_switch() ? dynamic_cast<Switch&>(at->node()).route(lid) : at;
        if (out == nullptr || out->peer() == nullptr) {
            break;
        }
        at = out->peer()->node().is_switch() ? &out->peer()->node().port(0) : out->peer();
    }
    return at->ref();
}

/// Follows a LID from node to node, by asking each. The cables serve only to name the ports.
class RouteTracer {
public:
    RouteTracer(Inquirer& inquirer, const Port& from, Lid to)
        : inquirer_(inquirer), at_(&from), traced_{.source = from.lid(), .destination = to} {}

    TracedRoute trace() {
        std::optional<End> end;
        if (at_->owns(traced_.destination)) {
            end = End::Arrived;
        }
        while (!end) {
            end = at_->node().is_switch() ? leave_switch() : leave_by(at_->number());
        }
        traced_.end = *end;
        return traced_;
    }

private:
    using End = TracedRoute::End;

    std::optional<End> leave_switch() {
        using Block = wire::ForwardingBlock;
        const Lid lid = traced_.destination;
        const auto info = inquirer_.get<wire::SwitchInfo>(route_);
        if (info && lid > info->linear_top) {
            return End::NoRoute;
        }
        const auto number = static_cast<std::uint32_t>(lid.value / Block::size);
        const auto block = info ? inquirer_.get<Block>(route_, number) : std::nullopt;
        if (!block) {
            return End::NoAnswer;
        }
        const PortNumber out = block->ports[lid.value % Block::size];
        return at_->node().has_port(out) ? leave_by(out) : End::NoRoute;
    }

    std::optional<End> leave_by(PortNumber out) {
        Subnet::KnownPort exit{.info = inquirer_.get<wire::PortInfo>(route_, out)};
        if (!exit.info) {
            return End::NoAnswer;
        }
        if (exit.info->state != PortState::Active) {
            return End::PortNotActive;
        }
        if (exit.rate().generation == fabric::Generation::Qdr) {
            const auto vendor = inquirer_.get<wire::VendorPortInfo>(route_, out);
            exit.is_fdr10 = vendor && vendor->is_fdr10();
        }
        if (route_.size() == wire::Smp::most_hops) {
            return End::NoAnswer;
        }
        route_.push_back(out);
        const auto reached = inquirer_.get<wire::PortInfo>(route_);
        if (!reached) {
            return End::NoAnswer;
        }
        const Port& near = at_->node().port(out);
        at_ = near.peer();
        traced_.hops.push_back({near.ref(), at_->ref(), reached->lid, exit.rate()});
        if (answers_to(reached->lid, reached->lmc, traced_.destination)) {
            return End::Arrived;
        }
        if (!at_->node().is_switch()) {
            return End::WrongPort;
        }
        const bool has_been_here = std::ranges::any_of(
            traced_.hops, [&](const auto& hop) { return hop.from.node == at_->node().id(); });
        return has_been_here ? std::optional(End::Loop) : std::nullopt;
    }

    Inquirer& inquirer_;
    const Port* at_;
    Inquirer::Route route_;
    TracedRoute traced_;
};

} // namespace

fabric::PortRef Operator::port(std::string_view name, std::optional<PortNumber> number) const {
    const fabric::Fabric& fabric = network_.world().fabric();
    const NodeId id = fabric.find_node(name);
    const fabric::Node& named = fabric[id];
    if (network_.node(id).is_switch() && number.value_or(0) == 0) {
        return {id, 0};
    }
    if (number) {
        if (!network_.node(id).has_port(*number)) {
            throw InputError(name, fabric::no_such_port(named, *number));
        }
        return {id, *number};
    }
    fabric::PortRef best{id, 1};
    for (const NodeId adapter : fabric.find_nodes(name)) {
        for (unsigned each = 1; each <= fabric[adapter].port_count(); ++each) {
            const fabric::PortRef candidate{adapter, static_cast<PortNumber>(each)};
            if (network_.port(candidate).state() > network_.port(best).state()) {
                best = candidate;
            }
        }
    }
    return best;
}

void Operator::start_manager(const fabric::ManagerSettings& settings) {
    network_.managers().start(settings);
}

void Operator::start_manager(fabric::PortRef port, std::optional<std::uint8_t> priority) {
    network_.managers().start(port, priority);
}

void Operator::stop_manager(fabric::PortRef port) {
    network_.managers().stop(port);
}

Duration Operator::settle() {
    const Engine& engine = network_.world().engine;
    Managers& managers = network_.managers();
    const auto becomes = [&](bool settled, Duration within) {
        return scheduler_.wait({.signal = managers.changed(),
                                .ready = [&] { return managers.settled() == settled; },
                                .deadline = engine.now() + within,
                                .explain = [] {}});
    };
    const Time start = engine.now();
    Time end = start;
    while (end - start < longest_settling && becomes(false, calm_time)) {
        becomes(true, settling_step);
        end = engine.now();
    }
    return end - start;
}

const Subnet* Operator::subnet(fabric::PortRef port) const {
    const SubnetManager* manager = network_.managers().at(port);
    return manager != nullptr && manager->is_master() ? &manager->subnet() : nullptr;
}

PortStatus Operator::status(fabric::PortRef port) const {
    const Port& asked = network_.port(port);
    const auto pkeys = asked.pkeys().entries();
    const bool is_up = asked.physical_state() == PhysicalState::LinkUp;
    return {.state = asked.state(),
            .physical_state = asked.physical_state(),
            .rate = is_up ? std::optional(asked.rate()) : std::nullopt,
            .lid = asked.lid(),
            .lmc = asked.address().lmc,
            .sm_lid = asked.address().sm_lid,
            .guid = asked.guid(),
            .pkeys = in_use({pkeys.begin(), pkeys.end()}),
            .pkey_violations = asked.violations().pkey,
            .link_layer = asked.link_layer()};
}

const MacCounters& Operator::ethernet_counters(fabric::PortRef port) const {
    const Mac* mac = network_.port(port).mac();
    if (mac == nullptr) {
        throw InputError(network_.port(port).name(),
                         "this port is InfiniBand; perfquery reads its counters");
    }
    return mac->counters();
}

std::vector<PortNumber> Operator::ports_towards(NodeId at, fabric::PortRef to) const {
    auto* ethernet = dynamic_cast<EthernetSwitch*>(&network_.node(at));
    if (ethernet == nullptr) {
        throw InputError(network_.node(at).name(), "this is not an Ethernet switch");
    }
    return network_.topology().ports_towards(*ethernet, network_.port(to));
}

Inquirer Operator::inquirer_at(fabric::PortRef port) const {
    if (network_.port(port).is_ethernet()) {
        throw InputError(network_.world().fabric().name_of(port),
                         "this tool is for InfiniBand, and this port is Ethernet, which has no "
                         "LIDs, no agent and no subnet manager");
    }
    if (network_.node(port.node).is_switch() != (port.port == 0)) {
        throw InputError(network_.world().fabric().name_of(port),
                         "a tool runs on a port of an adapter, or in a switch itself");
    }
    return {network_.agent(port.node), network_.port(port), scheduler_};
}

std::optional<Pong> Operator::ping(fabric::PortRef from, Lid to) {
    const Engine& engine = network_.world().engine;
    const Time start = engine.now();
    Inquirer inquirer = inquirer_at(from);
    const fabric::PortRef reached = port_reached(network_, from, to);
    std::optional<PingServer> server;
    if (Port& end = network_.port(reached); !end.is_ethernet()) {
        server.emplace(network_.agent(reached.node), end);
    }
    return inquirer.ping(to) ? std::optional(Pong{reached, engine.now() - start}) : std::nullopt;
}

EchoResult Operator::ping(HostId from, const EchoRequest& request) {
    // Shared, since the answer may come after a run that was cut short has unwound this call.
    const auto answer = std::make_shared<std::pair<Signal, std::optional<EchoResult>>>();
    network_.kernels().of(from).icmp().ping(request, {}, [answer](const EchoResult& result) {
        answer->second = result;
        answer->first.notify();
    });
    scheduler_.wait({answer->first, [&] { return answer->second.has_value(); }, forever, [] {}});
    return answer->second.value();
}

std::optional<wire::PortCounters> Operator::counters(fabric::PortRef from, Lid lid,
                                                     PortNumber port) {
    return inquirer_at(from).counters(lid, port);
}

TracedRoute Operator::trace_route(fabric::PortRef from, Lid to) {
    Inquirer inquirer = inquirer_at(from);
    return RouteTracer(inquirer, network_.port(from), to).trace();
}

std::optional<ManagerStatus> Operator::sminfo(fabric::PortRef from, std::optional<Lid> lid) {
    const Lid asked = lid.value_or(network_.port(from).address().sm_lid);
    const auto info = inquirer_at(from).get<wire::SmInfo>(asked);
    if (!info) {
        return std::nullopt;
    }
    return ManagerStatus{asked, info->guid, info->activity, info->priority, info->state};
}

} // namespace rdmalab::sim
