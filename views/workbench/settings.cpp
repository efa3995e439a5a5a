#include "views/workbench/settings.hpp"

#include "core/fabric/adapter_keys.hpp"
#include "core/fabric/builder.hpp"
#include "core/fabric/kernel_settings.hpp"
#include "core/fabric/link_keys.hpp"
#include "core/fabric/nic_settings.hpp"
#include "core/fabric/node_keys.hpp"
#include "core/fabric/profile.hpp"
#include "core/fabric/settings.hpp"
#include "core/fabric/switch_settings.hpp"
#include "views/workbench/fabric_edits.hpp"

#include <set>

namespace rdmalab::workbench {
namespace {

using Settings = std::vector<Setting>;
using ReadKeys = std::function<void(fabric::Fabric&, const json::Value& keys)>;

const std::vector<std::string> off_or_on{"off", "on"};

std::string on_if(bool on) {
    return off_or_on[on ? 1 : 0];
}

/// A setting that is one of a fabric's keys.
Setting keyed(Field field, const ReadKeys& read) {
    const std::string key = field.key;
    return {std::move(field), [key, read](Scenario& scenario, const std::string& value) {
                read(scenario.fabric, json::Object{{key, value}});
            }};
}

Setting more_keys(const ReadKeys& read) {
    return {{"more"}, [read](Scenario& scenario, const std::string& typed) {
                read(scenario.fabric, fabric::parse_settings(":" + typed, "").values);
            }};
}

std::vector<std::string> rates_in(LinkLayer layer) {
    if (layer == LinkLayer::InfiniBand) {
        return all_names<fabric::Generation>();
    }
    std::vector<std::string> rates;
    for (const fabric::LinkRate rate : fabric::ethernet_rates) {
        rates.push_back(to_text(rate));
    }
    return rates;
}

std::string rate_name(fabric::LinkRate rate) {
    return rate.is_ethernet() ? to_text(rate) : to_text(rate.generation);
}

/// Empty unless all agree.
template <class Items, class Text>
std::string common(const Items& items, Text text_of) {
    std::set<std::string> texts;
    for (const auto& item : items) {
        texts.insert(text_of(item));
    }
    return texts.size() == 1 ? *texts.begin() : "";
}

Settings fabric_settings(const fabric::Fabric& whole) {
    const ReadKeys read = [](fabric::Fabric& changed, const json::Value& keys) {
        std::vector<std::string> pairs;
        for (const auto& [key, value] : keys.object()) {
            pairs.push_back(key + "=" + value.text());
        }
        const std::string name = changed.name;
        try {
            changed = fabric::with_keys({changed}, join(pairs, ",")).fabric;
        } catch (const InputError& error) {
            // Its place is a shape that nobody typed.
            const std::string_view message = error.what();
            const std::size_t cause = message.starts_with("fabric '") ? message.find("': ") : 0;
            throw InputError("",
                             message.substr(cause == 0 || cause == message.npos ? 0 : cause + 3));
        }
        changed.name = name;
    };
    if (whole.nodes.empty()) {
        return {};
    }
    const auto tech = [](const fabric::Node& node) { return to_text(node.tech(1)); };
    Settings all{keyed({"tech", common(whole.nodes, tech), all_names<fabric::Tech>()}, read)};
    if (!whole.links.empty()) {
        const auto rate = [](const fabric::Link& link) { return rate_name(link.rate); };
        all.push_back(keyed(
            {"rate", common(whole.links, rate), rates_in(whole.layer_of(whole.links[0].a))}, read));
    }
    all.push_back(keyed({"mtu", to_text(whole.mtu), all_names<Mtu>()}, read));
    if (!whole.managers.empty()) {
        const auto routing = [](const auto& manager) { return to_text(manager.routing); };
        all.push_back(keyed(
            {"routing", common(whole.managers, routing), all_names<fabric::Routing>()}, read));
    }
    all.push_back(more_keys(read));
    return all;
}

Settings cable_settings(const fabric::Fabric& whole, std::size_t index) {
    const ReadKeys read = [index](fabric::Fabric& changed, const json::Value& keys) {
        keys.allow_only(fabric::link_keys_and({}));
        fabric::Link& own = changed.links.at(index);
        own = fabric::read_link_keys(keys, own);
        fabric::check_rate_keys(keys, changed, {&own, 1});
    };
    const fabric::Link& link = whole.links.at(index);
    Settings all{keyed({"rate", rate_name(link.rate), rates_in(link.rate.layer)}, read)};
    if (!link.rate.is_ethernet()) {
        all.push_back(keyed({"width", to_text(link.rate.width), all_names<fabric::Width>()}, read));
    }
    all.push_back(keyed({"cable", link.cable ? to_text(*link.cable) : ""}, read));
    all.push_back(keyed({"delay", fabric::exact_text(link.delay)}, read));
    all.push_back(keyed({"ber", fmt::format("{}", link.bit_error_rate)}, read));
    all.push_back(keyed({"loss", fmt::format("{:g}%", 100 * link.loss)}, read));
    all.push_back(more_keys(read));
    return all;
}

void add_port_settings(Settings& all, const fabric::Fabric& whole, fabric::PortRef port,
                       const std::string& subject) {
    all.push_back({{"tech", to_text(whole.tech_of(port)), all_names<fabric::Tech>(), 0, subject},
                   [port](Scenario& scenario, const std::string& value) {
                       set_tech(scenario.fabric, port, fabric::read_tech(value));
                   }});
    if (whole.tech_of(port) != fabric::Tech::Ib) {
        return;
    }
    const auto manager = std::ranges::find(whole.managers, port, &fabric::ManagerSettings::port);
    all.push_back({{"sm", on_if(manager != whole.managers.end()), off_or_on, 0, subject},
                   [port](Scenario& scenario, const std::string& value) {
                       auto& managers = scenario.fabric.managers;
                       // Another manager of the fabric must route and partition it alike.
                       auto fresh = managers.empty() ? fabric::ManagerSettings{} : managers.front();
                       fresh.port = port;
                       std::erase_if(managers, [&](const auto& old) { return old.port == port; });
                       if (value == "on") {
                           managers.push_back(fresh);
                       }
                   }});
    if (manager != whole.managers.end()) {
        const auto index = static_cast<std::size_t>(manager - whole.managers.begin());
        all.push_back(keyed({"priority", std::to_string(manager->priority), {}, 0, subject},
                            [index](fabric::Fabric& changed, const json::Value& keys) {
                                changed.managers.at(index).priority = static_cast<std::uint8_t>(
                                    fabric::read_count(keys.at("priority"), "priority", 0,
                                                       fabric::highest_priority));
                            }));
    }
}

Setting port_count(const fabric::Fabric& whole, NodeId node, const std::string& subject) {
    return keyed({"ports", std::to_string(whole[node].port_count()), {}, 0, subject},
                 [node](fabric::Fabric& changed, const json::Value& keys) {
                     const auto count =
                         fabric::read_count(keys.at("ports"), "ports", 1, limits::node_ports);
                     set_port_count(changed, node, static_cast<PortNumber>(count));
                 });
}

void refuse_tech_key(const json::Value& keys) {
    if (keys.find("tech") != nullptr) {
        throw Refusal("tech-has-field");
    }
}

void add_switch_settings(Settings& all, const fabric::Fabric& whole, NodeId id) {
    all.push_back(port_count(whole, id, ""));
    add_port_settings(all, whole, {id, 0}, "");
    if (!whole[id].is_ethernet_switch()) {
        return;
    }
    const ReadKeys read = [id](fabric::Fabric& changed, const json::Value& keys) {
        keys.allow_only(fabric::switch_keys_and({}));
        refuse_tech_key(keys);
        fabric::read_node_keys(keys, changed.nodes[id.value], 0);
    };
    const fabric::SwitchSettings now = fabric::switch_settings(whole[id]);
    all.push_back(keyed({"pfc", on_if(now.pfc), off_or_on}, read));
    all.push_back(keyed({"ecn", on_if(now.ecn), off_or_on}, read));
    all.push_back(keyed({"switch_mtu", std::to_string(now.switch_mtu)}, read));
    all.push_back(more_keys(read));
}

void add_host_settings(Settings& all, const fabric::Fabric& whole, HostId id) {
    constexpr std::size_t most_adapters = 16;
    const fabric::Host& host = whole[id];
    all.push_back(keyed({"adapters", std::to_string(host.adapters.size())},
                        [id](fabric::Fabric& changed, const json::Value& keys) {
                            set_adapter_count(changed, id,
                                              fabric::read_count(keys.at("adapters"), "adapters", 1,
                                                                 most_adapters));
                        }));
    std::size_t ports = 0;
    for (const NodeId node : host.adapters) {
        const std::string device = host.adapters.size() > 1 ? whole[node].device : "";
        all.push_back(port_count(whole, node, device));
        for (PortNumber port = 1; port <= whole[node].port_count(); ++port, ++ports) {
            add_port_settings(all, whole, {node, port},
                              whole[node].port_count() == 1
                                  ? device
                                  : fmt::format("{}:{}", whole[node].device, port));
        }
    }
    if (host.adapters.empty()) {
        return;
    }
    const ReadKeys read = [id](fabric::Fabric& changed, const json::Value& keys) {
        keys.allow_only(fabric::host_keys_and({}));
        refuse_tech_key(keys);
        fabric::read_host_keys(keys, changed.hosts[id.value], 0);
        fabric::Reading reading;
        for (const NodeId node : changed[id].adapters) {
            fabric::Node& adapter = changed.nodes[node.value];
            if (keys.find("adapter") != nullptr && keys.at("adapter").text() == "auto") {
                adapter.adapter.reset();
            } else {
                fabric::read_adapter_keys(keys, adapter, reading, 0);
            }
            fabric::read_node_keys(keys, adapter, 0);
        }
    };
    const fabric::Node& first = whole[host.adapters.front()];
    std::vector<std::string> profiles = fabric::profile_names();
    profiles.insert(profiles.begin(), "auto");
    all.push_back(keyed({"adapter", first.adapter ? first.adapter->name : "auto", profiles}, read));
    all.push_back(keyed({"pcie", first.pcie ? to_text(*first.pcie) : ""}, read));
    if (first.has_ethernet()) {
        const fabric::NicSettings nic = fabric::nic_settings(first);
        all.push_back(keyed({"pfc", on_if(nic.pfc), off_or_on}, read));
        all.push_back(keyed({"ecn", on_if(nic.ecn), off_or_on}, read));
    }
    if (ports > 1) {
        all.push_back(keyed(
            {"ip_forward", on_if(fabric::kernel_settings(host).ip_forward), off_or_on}, read));
    }
    all.push_back(more_keys(read));
}

} // namespace

std::vector<Setting> settings_of(const Scenario& scenario, const Part& part) {
    const fabric::Fabric& whole = scenario.fabric;
    if (part.cable) {
        return cable_settings(whole, *part.cable);
    }
    if (part.box.empty()) {
        return fabric_settings(whole);
    }
    Settings all{{{"name", part.box}, [box = part.box](Scenario& changed, const std::string& name) {
                      rename(changed, box, name);
                  }}};
    if (const auto host = host_named(whole, part.box)) {
        add_host_settings(all, whole, *host);
    } else if (const NodeId id = whole.find_node(part.box);
               whole[id].kind == fabric::NodeKind::Switch) {
        add_switch_settings(all, whole, id);
    }
    return all;
}

std::vector<Field> shape_fields(const std::string& shape) {
    static const std::map<std::string, std::vector<Field>> sizes{
        {"star", {{"hosts", "4"}}},
        {"dumbbell", {{"hosts", "4"}}},
        {"ring", {{"hosts", "5"}}},
        {"leaf-spine", {{"leaves", "4"}, {"spines", "2"}, {"hosts", "8"}}},
        {"fat-tree", {{"k", "4"}}},
        {"dragonfly", {{"groups", "3"}, {"routers", "2"}, {"hosts", "12"}}}};
    std::vector<Field> fields = sizes.contains(shape) ? sizes.at(shape) : std::vector<Field>{};
    if (shape != "gateway") {
        fields.push_back({"tech", "ib", all_names<fabric::Tech>()});
    }
    fields.push_back({"more"});
    return fields;
}

std::string shape_source(const std::string& shape, const std::vector<Field>& fields) {
    std::vector<std::string> pairs;
    for (const Field& field : fields) {
        if (!field.value.empty()) {
            pairs.push_back(field.key == "more" ? field.value : field.key + "=" + field.value);
        }
    }
    return shape + (pairs.empty() ? "" : ":") + join(pairs, ",");
}

} // namespace rdmalab::workbench
