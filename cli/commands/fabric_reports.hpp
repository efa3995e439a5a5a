#pragma once

// What the fabric commands print with --json. Add to these fields, but never change them.

#include "core/base/language.hpp"
#include "sim/ip_route.hpp"

namespace rdmalab::cli {

json::Value report_of(const fabric::LoadedFabric& loaded, Language language);
json::Value report_of(const fabric::Fabric& fabric, fabric::PortRef from,
                      const sim::TracedRoute& route, Language language);
json::Value report_of(const fabric::Fabric& fabric, const sim::TracedIpRoute& route,
                      Language language);

} // namespace rdmalab::cli
