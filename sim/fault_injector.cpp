#include "sim/fault_injector.hpp"

#include "core/fabric/builder.hpp"
#include "core/wire/packet.hpp"
#include "sim/ethernet/ethernet_switch.hpp"
#include "sim/network.hpp"

#include <algorithm>

namespace rdmalab::sim {

void FaultInjector::inject(const fabric::Fault& fault) {
    std::visit([this](const auto& kind) { take(kind); }, fault);
}

/// In the background, so that a run is the same until then as it would have been without it.
void FaultInjector::schedule(Duration delay, std::function<void()> action) {
    if (delay == Duration{}) {
        action();
        return;
    }
    Engine& engine = network_.world().engine;
    engine.in_background(delay,
                         [kept = &scheduled_.emplace_back(std::move(action))] { (*kept)(); });
    engine.expect_news_within(delay);
}

std::vector<NodeId> FaultInjector::senders_of(const fabric::PacketMatch& match) const {
    if (match.opcode) {
        wire::check_label_pattern(*match.opcode);
    }
    return match.from ? network_.world().fabric().find_nodes(*match.from) : std::vector<NodeId>{};
}

Link& FaultInjector::link_at(const std::string& node, PortNumber port) const {
    Node& end = network_.node(network_.world().fabric().find_node(node));
    if (end.has_port(port) && end.port(port).link() != nullptr) {
        return *end.port(port).link();
    }
    std::vector<std::string> cabled;
    for (const Port& each : end.ports()) {
        if (each.link() != nullptr) {
            cabled.push_back(std::to_string(each.number()));
        }
    }
    throw InputError(end.name(), unknown_choice("cabled port", std::to_string(port), cabled));
}

void FaultInjector::take(const fabric::PacketFault& rule) {
    network_.world().faults.add(rule, senders_of(rule.match));
}

void FaultInjector::take(const fabric::RandomLoss& loss) {
    network_.world().faults.add(loss, senders_of(loss.match), network_.world().seed);
}

void FaultInjector::take(const fabric::LinkChange& change) {
    schedule(change.after,
             [&link = link_at(change.node, change.port), up = change.up] { link.set_plugged(up); });
}

void FaultInjector::take(const fabric::LinkDegrade& degrade) {
    const auto most = fabric::LinkAbility::up_to(
        {degrade.generation.value_or(names(fabric::Generation{}).back().value),
         degrade.width.value_or(names(fabric::Width{}).back().value)});
    schedule(degrade.after,
             [&link = link_at(degrade.node, degrade.port), most] { link.degrade(most); });
}

void FaultInjector::take(const fabric::BitErrors& errors) {
    schedule(errors.after, [&link = link_at(errors.node, errors.port), rate = errors.rate] {
        link.set_bit_error_rate(rate);
    });
}

void FaultInjector::take(const fabric::SwitchChange& change) {
    const fabric::Fabric& fabric = network_.world().fabric();
    Node& node = network_.node(fabric.find_node(change.node));
    if (auto* ethernet = dynamic_cast<EthernetSwitch*>(&node)) {
        schedule(change.after, [ethernet, up = change.up] { ethernet->set_power(up); });
        return;
    }
    auto* target = dynamic_cast<Switch*>(&node);
    if (target == nullptr) {
        throw InputError(change.node, "this is not a switch; link-down cuts an adapter off");
    }
    schedule(change.after, [this, &fabric, target, up = change.up] {
        if (up == target->has_power()) {
            return;
        }
        const fabric::PortRef itself{target->id(), 0};
        network_.managers().stop(itself);
        target->set_power(up);
        if (up && std::ranges::count(fabric.managers, itself, &fabric::ManagerSettings::port) > 0) {
            network_.managers().start(itself);
        }
    });
}

fabric::PortRef FaultInjector::manager_port(const std::string& node,
                                            std::optional<PortNumber> port) const {
    const fabric::Fabric& fabric = network_.world().fabric();
    if (port) {
        return fabric.find_end_port(fmt::format("{}:{}", node, *port));
    }
    const auto nodes = fabric.find_nodes(node);
    for (const fabric::ManagerSettings& manager : fabric.managers) {
        if (std::ranges::count(nodes, manager.port.node) > 0) {
            return manager.port;
        }
    }
    return fabric.find_end_port(node);
}

void FaultInjector::take(const fabric::PortModeChange& change) {
    const Node& node = network_.node(network_.world().fabric().find_node(change.node));
    if (!node.host()) {
        throw InputError(change.node, "only the ports of a host's adapter can change their mode");
    }
    if (!node.has_port(change.port)) {
        throw InputError(change.node, fabric::no_such_port(node.description(), change.port));
    }
    schedule(change.after, [this, port = fabric::PortRef{node.id(), change.port},
                            layer = change.layer] { network_.set_link_layer(port, layer); });
}

void FaultInjector::take(const fabric::ManagerChange& change) {
    const auto& described = network_.world().fabric().managers;
    if (!change.node && !network_.world().fabric().has(LinkLayer::InfiniBand)) {
        throw InputError(to_text(change), no_manager_on_ethernet);
    }
    if (!change.node && described.empty()) {
        throw InputError(to_text(change), "the fabric has no subnet manager; give node=NAME");
    }
    const fabric::PortRef port =
        change.node ? manager_port(*change.node, change.port) : described.front().port;
    if (network_.port(port).is_ethernet() && change.start) {
        throw InputError(to_text(change), no_manager_on_ethernet);
    }
    schedule(change.after, [&managers = network_.managers(), port, change] {
        if (change.start) {
            managers.start(port, change.priority);
        } else {
            managers.stop(change.node ? port : managers.master().value_or(port));
        }
    });
}

} // namespace rdmalab::sim
