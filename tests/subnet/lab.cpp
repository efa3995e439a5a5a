#include "tests/subnet/lab.hpp"

#include <algorithm>

namespace rdmalab::test {
namespace {

const sim::Port* end_port_of(const sim::Port* port) {
    return port->node().is_switch() ? &port->node().port(0) : port;
}

bool is_up(const sim::Port* port) {
    return port != nullptr && port->peer() != nullptr && port->state() != PortState::Down;
}

bool delivers(const sim::Port* from, const sim::Port* to, Lid lid) {
    for (int hops = 0; hops < 64 && from != to; ++hops) {
        auto* as_switch = dynamic_cast<sim::Switch*>(&from->node());
        const sim::Port* out = as_switch != nullptr ? as_switch->route(lid) : from;
        if (!is_up(out) || (as_switch == nullptr && hops > 0)) {
            return false;
        }
        from = end_port_of(out->peer());
    }
    return from == to && lid != Lid{};
}

} // namespace

Lab::Lab(fabric::Fabric fabric)
    : NetworkSandbox(std::move(fabric), {.events = true, .management_packets = false}) {}

std::vector<Lid> Lab::lids() const {
    std::vector<Lid> all;
    for (const fabric::Link& link : fabric().links) {
        all.push_back(end_port_of(&network.port(link.a))->lid());
        all.push_back(end_port_of(&network.port(link.b))->lid());
    }
    return all;
}

Duration Lab::change(const std::string& fault) {
    inject(fault);
    return shell.settle();
}

void Lab::wait(Duration duration) {
    sim::Signal never;
    scheduler.wait({never, [] { return false; }, world.engine.now() + duration, [] {}});
}

std::string Lab::flaw(std::string_view home) const {
    std::vector<const sim::Port*> ends{&port(home)};
    for (std::size_t i = 0; i < ends.size(); ++i) {
        const sim::Node& node = ends[i]->node();
        for (PortNumber number = 1; number <= node.port_count(); ++number) {
            const sim::Port* out = &node.port(number);
            if (!is_up(out) || end_port_of(out) != ends[i]) {
                continue;
            }
            if (out->state() != PortState::Active) {
                return out->name() + " is " + to_text(out->state());
            }
            if (std::ranges::count(ends, end_port_of(out->peer())) == 0) {
                ends.push_back(end_port_of(out->peer()));
            }
        }
    }
    for (const sim::Port* to : ends) {
        for (const sim::Port* from : ends) {
            for (std::size_t offset = 0; from != to && offset >> to->address().lmc == 0; ++offset) {
                if (!delivers(from, to, id_at<Lid>(to->lid().value + offset))) {
                    return "no route from " + from->name() + " to " + to->name();
                }
            }
        }
    }
    return {};
}

std::string Lab::route(std::string_view from, std::string_view to) {
    const sim::TracedRoute traced = shell.trace_route(ref(from), lid(to));
    std::vector<std::string> names;
    for (const auto& hop : traced.hops) {
        const fabric::Node& node = fabric()[hop.to.node];
        names.push_back(node.host ? fabric()[*node.host].name : node.name);
    }
    if (traced.end != sim::TracedRoute::End::Arrived) {
        names.push_back(to_text(traced.end));
    }
    return rdmalab::join(names, " ");
}

std::string Lab::masters() const {
    std::map<fabric::PortRef, ManagerState> states;
    for (const trace::Event& event : recorder.trace().events) {
        if (const auto* changed = event.as<trace::ManagerChanged>()) {
            states[{*event.node, changed->port}] = changed->state;
        }
    }
    std::vector<std::string> names;
    for (const auto& [where, state] : states) {
        const fabric::Node& node = fabric()[where.node];
        if (state == ManagerState::Master) {
            names.push_back(node.host ? fabric()[*node.host].name : node.name);
        }
    }
    return rdmalab::join(names, " ");
}

std::string Lab::phases() const {
    std::vector<std::string> names;
    for (const trace::Sweep& sweep : events<trace::Sweep>()) {
        names.push_back(to_text(sweep.phase));
    }
    return rdmalab::join(names, " ");
}

} // namespace rdmalab::test
