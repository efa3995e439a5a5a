#include "core/fabric/fabric.hpp"

#include "core/base/errors.hpp"

#include <algorithm>

namespace rdmalab::fabric {
namespace {

template <class I, class Named>
std::optional<I> find_named(const std::vector<Named>& table, std::string_view name) {
    const auto found = std::ranges::find_if(
        table, [&](const Named& entry) { return equal_ignoring_case(entry.name, name); });
    return found == table.end() ? std::nullopt : std::optional(id_at<I>(found - table.begin()));
}

template <class Named>
void list_names(const std::vector<Named>& table, std::vector<std::string>& names) {
    for (const Named& entry : table) {
        names.push_back(entry.name);
    }
}

std::optional<HostId> host_called(const Fabric& fabric, std::string_view name) {
    if (const auto host = find_named<HostId>(fabric.hosts, name)) {
        return host;
    }
    if (name.starts_with('h') || name.starts_with('H')) {
        const auto index = parse_unsigned(name.substr(1));
        if (index && *index < fabric.hosts.size()) {
            return id_at<HostId>(*index);
        }
    }
    return std::nullopt;
}

} // namespace

HostId Fabric::find_host(std::string_view host_name) const {
    if (const auto host = host_called(*this, trim(host_name))) {
        return *host;
    }
    std::vector<std::string> choices;
    list_names(hosts, choices);
    throw InputError(name, unknown_choice("host", host_name, choices));
}

NodeId Fabric::find_node(std::string_view node_name) const {
    if (const auto node = find_named<NodeId>(nodes, trim(node_name))) {
        return *node;
    }
    if (const auto host = host_called(*this, trim(node_name))) {
        if ((*this)[*host].adapters.empty()) {
            throw InputError(name, fmt::format("host '{}' has no adapter", node_name));
        }
        return (*this)[*host].adapters.front();
    }
    std::vector<std::string> choices;
    list_names(hosts, choices);
    list_names(nodes, choices);
    throw InputError(name, unknown_choice("host or node", node_name, choices));
}

} // namespace rdmalab::fabric
