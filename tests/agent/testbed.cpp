#include "tests/agent/testbed.hpp"

namespace rdmalab::test {
namespace {

fabric::Fabric adjusted(const std::string& shape, const Testbed::Adjust& adjust) {
    fabric::Fabric made = fabric::load(shape).fabric;
    if (adjust) {
        adjust(made);
    }
    return made;
}

} // namespace

Testbed::Testbed(const std::string& shape, const Adjust& adjust)
    : NetworkSandbox(adjusted(shape, adjust), {}) {}

sim::Port& Testbed::port(std::string_view name) const {
    return network.port(world.fabric().find_end_port(name));
}

void without_manager(fabric::Fabric& fabric) {
    fabric.managers.clear();
}

void with_partition(fabric::Fabric& fabric) {
    const auto guid = [&](std::string_view host) {
        return fabric[fabric.find_node(host)].ports[1].guid;
    };
    fabric.managers.at(0).partitions = {
        {.name = "blue",
         .pkey = {0x10},
         .ipoib = true,
         .flags = {.sl = 2},
         .members = {{guid("h1"), fabric::Membership::Full}, {guid("h2")}, {guid("h3")}}}};
}

} // namespace rdmalab::test
