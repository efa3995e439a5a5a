#include "cli/commands/platform_export.hpp"

#include "cli/output.hpp"
#include "lessons/traffic/patterns.hpp"
#include "sim/flow/platform.hpp"
#include "sim/simulation.hpp"

#include <algorithm>
#include <iostream>

namespace rdmalab::cli {
namespace {

std::vector<HostId> platform_hosts(const Arguments& arguments, const fabric::Fabric& fabric) {
    std::vector<HostId> hosts = traffic::cabled_hosts(fabric);
    const auto given = arguments.value("--hosts");
    if (hosts.empty()) {
        throw InputError(fabric.name, "no host has a cable");
    }
    if (given && parse_unsigned(*given)) {
        hosts.resize(arguments.number<std::size_t>("--hosts", 1, hosts.size()).value());
    } else if (given) {
        hosts.clear();
        for (const std::string_view name : split(*given, ',')) {
            const HostId host = fabric.find_host(name);
            if (std::ranges::count(hosts, host) > 0) {
                throw InputError("--hosts", fmt::format("{} is named twice", name));
            }
            hosts.push_back(host);
        }
    }
    if (hosts.size() > sim::fluid::most_platform_hosts) {
        throw InputError(fabric.name,
                         fmt::format("a platform has a route for each pair of hosts, and {} are "
                                     "too many; choose at most {} with --hosts",
                                     hosts.size(), sim::fluid::most_platform_hosts));
    }
    return hosts;
}

} // namespace

void export_platform(const Arguments& arguments, const fabric::Fabric& fabric) {
    const std::vector<HostId> hosts = platform_hosts(arguments, fabric);
    sim::Simulation simulation(fabric);
    sim::fluid::write_platform(std::cout, simulation.network(), hosts);
    if (const auto path = arguments.value("--hostfile")) {
        save_text(*path, sim::fluid::host_file(fabric, hosts));
    } else {
        remark("For smpirun's host file too, add --hostfile FILE");
    }
}

} // namespace rdmalab::cli
