#pragma once

#include "sim/agent/inquirer.hpp"
#include "sim/agent/ping_server.hpp"
#include "tests/sim/sandbox.hpp"

namespace rdmalab::test {

/// A fabric's network, without programs, for tests that send their own MADs.
struct Testbed : NetworkSandbox {
    using Adjust = std::function<void(fabric::Fabric&)>;

    /// Its subnet managers, if `adjust` leaves any, have brought it up.
    explicit Testbed(const std::string& shape, const Adjust& adjust = {});

    /// As "h0" or "s0".
    sim::Port& port(std::string_view name) const;
    sim::Agent& agent(std::string_view name) { return network.agent(port(name).node().id()); }
    Lid lid(std::string_view name) const { return port(name).lid(); }
    sim::Inquirer from(std::string_view name) { return {agent(name), port(name), scheduler}; }
};

void without_manager(fabric::Fabric& fabric);
/// Partition 0x10 on SL 2, with h1 a full member, h2 and h3 limited ones, and an IPoIB group.
void with_partition(fabric::Fabric& fabric);

} // namespace rdmalab::test
