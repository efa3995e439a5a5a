// Names for the nodes of a capture, and hosts for its adapters. The wire knows nothing of hosts:
// all there is to go by is each node's description, which by convention is "HOST DEVICE".

#include "core/fabric/builder.hpp"
#include "core/fabric/captures/capture.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace rdmalab::fabric {
namespace {

/// Without what would end a name in a fault's text or on a command line.
std::string as_name(std::string_view text) {
    std::string name;
    for (const char c : text) {
        const bool breaks = static_cast<unsigned char>(c) <= ' ' || c == ',';
        if (!breaks || !name.ends_with('-')) {
            name += breaks ? '-' : c;
        }
    }
    return name;
}

std::string with_guid(std::string_view name, Guid guid) {
    return fmt::format("{}-{:016x}", name, guid.value);
}

struct Described {
    /// Empty if the description is only what the firmware came with.
    std::string host{};
    std::string device{};
};

/// "node7 mlx5_0", "node7 HCA-1" or "node7"; but not "MT4129 ConnectX7 Mellanox Technologies".
Described read_description(std::string_view description) {
    std::vector<std::string_view> words = split(description, ' ');
    std::erase(words, "");
    if (words.size() == 1) {
        return {.host = as_name(words[0])};
    }
    if (words.size() == 2 && words[1].find_first_of("0123456789") != std::string_view::npos) {
        return {.host = as_name(words[0]), .device = as_name(words[1])};
    }
    return {};
}

Described host_and_device(const CapturedNode& node) {
    const Described described =
        read_description(node.label.empty() ? node.description : node.label);
    return described.host.empty() ? Described{.host = as_name(node.label)} : described;
}

/// A managed switch says "MF0;NAME:MODEL/U1", and one in a chassis "MF0;NAME:MODEL/L03/U1".
std::string switch_name(const CapturedNode& node) {
    const std::string_view description = node.label.empty() ? node.description : node.label;
    const std::size_t start = description.find(';') + 1;
    const std::size_t colon = description.find(':', start);
    if (start == 0 || colon == std::string_view::npos) {
        return description.empty() ? "switch" : as_name(description);
    }
    const std::string_view slot =
        description.substr(std::min(description.find('/', colon), description.size()));
    const std::string name = as_name(description.substr(start, colon - start));
    return (name.empty() ? "switch" : name) +
           (equal_ignoring_case(slot, "/U1") ? "" : as_name(slot));
}

class Namer {
public:
    Namer(const Capture& capture, Fabric& fabric)
        : nodes_(&capture.nodes), fabric_(&fabric), lists_only_ports_(capture.lists_only_ports),
          ids_(capture.nodes.size()) {}

    std::vector<NodeId> add_all() && {
        for (HostPlan& host : plan_hosts()) {
            add_planned(host);
        }
        add_switches();
        for (std::size_t i = 0; i < nodes_->size(); ++i) {
            const CapturedNode& node = (*nodes_)[i];
            if (node.kind == NodeKind::Adapter && !is_in_host(node)) {
                add(i, with_guid("node", node.guid));
            }
        }
        return std::move(ids_);
    }

private:
    struct Member {
        std::string device;
        std::size_t index;
    };
    struct HostPlan {
        std::string name;
        std::vector<Member> adapters{};
    };

    static bool is_in_host(const CapturedNode& node) {
        return node.kind == NodeKind::Adapter && !node.is_router &&
               !lower_case(node.description).ends_with("aggregation node");
    }

    /// Host names that several machines may have: localhost, and any that claims one device twice.
    std::set<std::string> shared_names() const {
        std::set<std::string> shared{"", "localhost", "localhost.localdomain", "(none)"};
        std::set<std::tuple<std::string, std::string, int>> seen;
        for (const CapturedNode& node : *nodes_) {
            const auto [host, device] = host_and_device(node);
            const int port = lists_only_ports_ ? node.port_count : 0;
            if (is_in_host(node) &&
                !seen.emplace(lower_case(host), lower_case(device), port).second) {
                shared.insert(lower_case(host));
            }
        }
        return shared;
    }

    /// Where the name does not tell, only the functions of one card are known to share a host.
    std::vector<HostPlan> plan_hosts() const {
        const std::set<std::string> shared = shared_names();
        std::vector<HostPlan> hosts;
        std::map<std::string, std::size_t> places;
        for (std::size_t i = 0; i < nodes_->size(); ++i) {
            const CapturedNode& node = (*nodes_)[i];
            if (!is_in_host(node)) {
                continue;
            }
            auto [name, device] = host_and_device(node);
            if (shared.contains(lower_case(name))) {
                name = with_guid(name.empty() ? "host" : name,
                                 node.system != Guid{} ? node.system : node.guid);
            }
            const auto [place, is_new] = places.try_emplace(lower_case(name), hosts.size());
            if (is_new) {
                hosts.push_back({name});
            }
            hosts[place->second].adapters.push_back({device, i});
        }
        return hosts;
    }

    void add_planned(HostPlan& plan) {
        // The shorter first, so that mlx5_2 comes before mlx5_10.
        std::ranges::sort(plan.adapters, {}, [&](const Member& member) {
            return std::tuple(member.device.size(), member.device, (*nodes_)[member.index].guid);
        });
        const Guid first = (*nodes_)[plan.adapters.front().index].guid;
        const HostId host = add_host(*fabric_, unique(plan.name, first));
        std::set<std::string> devices;
        for (const auto& [device, index] : plan.adapters) {
            const CapturedNode& node = (*nodes_)[index];
            const bool is_repeated = !device.empty() && !devices.insert(device).second;
            ids_[index] = add_adapter(
                *fabric_, host, node.port_count,
                is_repeated ? fmt::format("{}-port{}", device, node.port_count) : device);
            fabric_->nodes.back().name = unique(fabric_->nodes.back().name, node.guid);
        }
    }

    void add_switches() {
        std::map<std::string, std::size_t> uses;
        for (const CapturedNode& node : *nodes_) {
            uses[lower_case(switch_name(node))] += node.kind == NodeKind::Switch ? 1 : 0;
        }
        for (std::size_t i = 0; i < nodes_->size(); ++i) {
            const CapturedNode& node = (*nodes_)[i];
            if (node.kind == NodeKind::Switch) {
                const std::string name = switch_name(node);
                add(i, uses[lower_case(name)] > 1 ? with_guid(name, node.guid) : name);
            }
        }
    }

    void add(std::size_t index, std::string name) {
        const CapturedNode& node = (*nodes_)[index];
        ids_[index] =
            add_node(*fabric_, node.kind, unique(std::move(name), node.guid), node.port_count);
    }

    std::string unique(std::string name, Guid guid) {
        while (!taken_.insert(lower_case(name)).second) {
            name = with_guid(name, guid);
        }
        return name;
    }

    const std::vector<CapturedNode>* nodes_;
    Fabric* fabric_;
    bool lists_only_ports_;
    std::vector<NodeId> ids_;
    std::set<std::string> taken_;
};

} // namespace

std::vector<NodeId> add_named_nodes(const Capture& capture, Fabric& fabric) {
    return Namer(capture, fabric).add_all();
}

} // namespace rdmalab::fabric
