#pragma once

#include "core/fabric/fabric.hpp"

namespace rdmalab::fabric {

/// The ports that get LIDs, in order, for each part of the fabric that working InfiniBand
/// links join. An adapter joins nothing, since it does not forward.
std::vector<std::vector<PortRef>> subnets_of(const Fabric& fabric);

bool in_one_subnet(const std::vector<std::vector<PortRef>>& subnets, PortRef a, PortRef b);

/// The ports with addresses that a name stands for: those of a host or of a node, or the one that
/// it gives a number. There is at least one. Throws InputError with the nearest name.
std::vector<PortRef> ports_called(const Fabric& fabric, std::string_view name);

/// The port that holds the address of the one at a link's end: itself, or port 0 of its switch.
PortRef addressed_port(const Fabric& fabric, PortRef end);

/// Gives each subnet a manager: on `preferred` in its subnet, and elsewhere on the first port of a
/// host, or else in a switch.
void add_usual_managers(Fabric& fabric, std::optional<PortRef> preferred = {});
std::string too_many_managers();

} // namespace rdmalab::fabric
