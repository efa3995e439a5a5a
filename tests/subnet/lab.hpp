#pragma once

#include "sim/operator.hpp"
#include "tests/sim/sandbox.hpp"

namespace rdmalab::test {

/// A fabric that has been brought up, whose ports and switches a test can look into.
struct Lab : NetworkSandbox {
    explicit Lab(fabric::Fabric fabric);
    explicit Lab(const std::string& shape) : Lab(fabric::load(shape).fabric) {}

    const fabric::Fabric& fabric() const { return world.fabric(); }
    fabric::PortRef ref(std::string_view name, std::optional<PortNumber> number = {}) const {
        return shell.port(name, number);
    }
    sim::Port& port(std::string_view name, std::optional<PortNumber> number = {}) const {
        return network.port(ref(name, number));
    }
    Lid lid(std::string_view name) const { return port(name).lid(); }
    /// Of every switch and every cabled port of an adapter.
    std::vector<Lid> lids() const;

    /// Injects the fault, and returns how long the managers took to deal with it.
    Duration change(const std::string& fault);
    void wait(Duration duration);

    /// What is amiss, by the switches' own tables: a link that is up and not ACTIVE, or two ports
    /// that are cabled to `home`'s subnet and have no route between them. Empty if nothing is.
    std::string flaw(std::string_view home = "h0") const;
    /// The names of the nodes after `from` on the way to `to`.
    std::string route(std::string_view from, std::string_view to);
    /// Where the trace says that masters run, as "h0 h2".
    std::string masters() const;

    /// Those since the last call of `forget_events`.
    template <class Body>
    std::vector<Body> events() const {
        std::vector<Body> found;
        for (const trace::Event& event : std::span(recorder.trace().events).subspan(first_event)) {
            if (const Body* body = event.as<Body>()) {
                found.push_back(*body);
            }
        }
        return found;
    }
    void forget_events() { first_event = recorder.trace().events.size(); }
    /// Of the sweeps among those events, as "check done".
    std::string phases() const;

    sim::Operator shell{network, scheduler};
    std::size_t first_event = 0;
};

inline const std::string heavy_sweep = "discover assign-lids route activate done";

} // namespace rdmalab::test
