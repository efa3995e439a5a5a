#include "core/fabric/adapter_keys.hpp"
#include "core/fabric/builder.hpp"
#include "core/fabric/json_format.hpp"
#include "core/fabric/link_keys.hpp"
#include "core/fabric/node_keys.hpp"
#include "core/fabric/profile.hpp"
#include "core/fabric/settings.hpp"
#include "core/fabric/subnet_keys.hpp"
#include "core/fabric/subnets.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace rdmalab::fabric {
namespace {

using json::Array;
using json::Object;
using json::Value;

constexpr PortNumber usual_switch_ports = 36;

const Array& list_at(const Value& object, std::string_view key) {
    static const Array none;
    const Value* list = object.find(key);
    return list != nullptr ? list->array() : none;
}

std::string read_label(const Value& value) {
    std::string label(trim(value.string()));
    if (label.empty()) {
        value.fail("a name cannot be empty");
    }
    return label;
}

PortNumber read_port_count(const Value& entry, PortNumber usual) {
    const Value* ports = entry.find("ports");
    if (ports == nullptr) {
        return usual;
    }
    if (!ports->is<Array>()) {
        return static_cast<PortNumber>(read_count(*ports, "ports", 1, limits::node_ports));
    }
    if (ports->array().empty() || ports->array().size() > limits::node_ports) {
        ports->fail(fmt::format("a node has from 1 to {} ports", limits::node_ports));
    }
    return static_cast<PortNumber>(ports->array().size());
}

std::vector<std::string> identity_keys_and(std::vector<std::string> more) {
    more.insert(more.end(),
                {"name", "description", "guid", "system_guid", "vendor_id", "device_id", "ports"});
    return more;
}

class Reader {
public:
    explicit Reader(Reading& reading) : reading_(&reading) {}

    Fabric read(const Value& file) && {
        fabric_format.check(file);
        file.allow_only(subnet_keys_and(
            all_node_keys_and(link_keys_and({"format", "version", "name", "hosts", "switches",
                                             "adapters", "links", "profiles", "layout"}))));
        for (const Value& entry : list_at(file, "profiles")) {
            const auto profile = std::make_shared<const Profile>(
                entry.is<std::string>() ? find_profile(entry.string(), entry.place(), *reading_)
                                        : profile_from_json(entry));
            if (!reading_->profiles.try_emplace(profile->name, profile).second) {
                entry.fail(fmt::format("the name '{}' is given twice", profile->name));
            }
        }
        if (const Value* name = file.find("name")) {
            fabric_.name = name->string();
        }
        for (const Value& host : list_at(file, "hosts")) {
            read_host(expanded(host, "name"), file);
        }
        for (const Value& node : list_at(file, "switches")) {
            read_switch(expanded(node, "name"), file);
        }
        for (const Value& node : list_at(file, "adapters")) {
            read_lone_adapter(expanded(node, "name"));
        }
        read_links(list_at(file, "links"), read_link_keys(file));
        check_rate_keys(file, fabric_, fabric_.links);
        fit_rates_to_ports(fabric_);
        read_mtu_key(file, fabric_);
        if (!fabric_.has(LinkLayer::Ethernet)) {
            refuse_ethernet_keys(file);
        }
        blaming(file, fabric_.name, [&] { add_usual_managers(fabric_); });
        if (const Value* layout = file.find("layout")) {
            check_layout(*layout);
        }
        read_subnet_keys(file, fabric_, *reading_);
        warn_of_spare_entries(file, fabric_, *reading_);
        return std::move(fabric_);
    }

private:
    /// Only the workbench uses it.
    void check_layout(const Value& layout) const {
        for (const auto& [name, place] : layout.object()) {
            if (place.array().size() != 2) {
                place.fail("a place has two numbers, as [130, 0]");
            }
            std::ranges::for_each(place.array(), &Value::number);
            if (!named_.contains(lower_case(name))) {
                add_warning(reading_->warnings, place.place(),
                            fmt::format("the layout has '{}', which is no host or node", name));
            }
        }
    }

    void read_host(const Value& entry, const Value& file) {
        entry.allow_only(host_keys_);
        if (fabric_.hosts.size() == limits::nodes) {
            entry.fail(too_many_nodes());
        }
        const Value* ports = entry.find("ports");
        usual_ports_ = static_cast<PortNumber>(
            ports != nullptr ? read_count(*ports, "ports", 1, limits::node_ports) : 1);
        const HostId host = add_host(fabric_, read_label(entry.at("name")));
        for (const Value* keys : {&file, &entry}) {
            read_host_keys(*keys, fabric_.hosts.back(), host.value);
        }
        const Value* adapters = entry.find("adapters");
        if (adapters != nullptr && adapters->is<Array>()) {
            for (const Value& adapter : adapters->array()) {
                read_adapter(expanded(adapter, "device"), host, entry, file);
            }
        } else {
            Value plain = entry;
            plain.data() = Object{};
            auto count =
                adapters != nullptr ? read_count(*adapters, "adapters", 0, limits::node_ports) : 1;
            for (; count > 0; --count) {
                read_adapter(plain, host, entry, file);
            }
        }
        claim_name(fabric_[host].name, fabric_[host].adapters, entry);
    }

    void read_adapter(const Value& entry, HostId host, const Value& host_entry, const Value& file) {
        entry.allow_only(adapter_keys_);
        const Value* device = entry.find("device");
        const NodeId id = add_adapter(fabric_, host, read_port_count(entry, usual_ports_),
                                      device != nullptr ? read_label(*device) : "");
        if (const Value* name = entry.find("name")) {
            fabric_.nodes.back().name = read_label(*name);
        }
        for (const Value* keys : {&file, &host_entry, &entry}) {
            read_adapter_keys(*keys, fabric_.nodes.back(), *reading_, host.value);
        }
        read_set_up({&file, &host_entry, &entry}, id, host.value);
    }

    /// Later keys win over earlier ones, and the last are the node's own.
    void read_set_up(const std::vector<const Value*>& layers, NodeId id, std::size_t turn) {
        Node& node = fabric_.nodes[id.value];
        for (const Value* keys : layers) {
            read_tech_key(*keys, node, turn);
        }
        read_identity(*layers.back(), id);
        set_up_for_tech(node);
        for (const Value* keys : layers) {
            read_node_keys(*keys, node, turn);
        }
    }

    void read_lone_adapter(const Value& entry) {
        entry.allow_only(identity_keys_and({}));
        read_identity(entry, add_node(fabric_, NodeKind::Adapter, read_label(entry.at("name")),
                                      read_port_count(entry, 1)));
    }

    void read_switch(const Value& entry, const Value& file) {
        entry.allow_only(switch_keys_);
        const Value* ports = entry.find("ports");
        const auto count = ports != nullptr ? read_count(*ports, "ports", 1, limits::node_ports)
                                            : usual_switch_ports;
        const NodeId id = add_node(fabric_, NodeKind::Switch, read_label(entry.at("name")),
                                   static_cast<PortNumber>(count));
        read_set_up({&file, &entry}, id, 0);
        if (!fabric_[id].is_ethernet_switch()) {
            refuse_ethernet_keys(entry);
        }
    }

    void read_identity(const Value& entry, NodeId id) {
        Node& node = fabric_.nodes[id.value];
        claim_name(node.name, {id}, entry);
        if (const Value* description = entry.find("description")) {
            node.description = description->string();
        }
        if (const Value* guid = entry.find("guid")) {
            set_guid(node, Guid{guid->whole()});
        }
        if (const Value* guid = entry.find("system_guid")) {
            node.system_guid = Guid{guid->whole()};
        }
        if (const Value* vendor = entry.find("vendor_id")) {
            node.vendor_id = static_cast<std::uint32_t>(vendor->whole(0xffffff));
        }
        if (const Value* device = entry.find("device_id")) {
            node.device_id = static_cast<std::uint16_t>(device->whole(UINT16_MAX));
        }
        if (node.kind == NodeKind::Switch) {
            read_port(entry, "port_guid", node.ports.front());
        } else if (const Value* ports = entry.find("ports");
                   ports != nullptr && ports->is<Array>()) {
            std::size_t number = 0;
            for (const Value& port : ports->array()) {
                port.allow_only({"guid", "lid", "lmc", "tech"});
                read_port(port, "guid", node.ports[++number]);
                if (const Value* tech = port.find("tech")) {
                    node.ports[number].tech = read_tech(*tech);
                }
            }
        }
        tally_.add(node.kind, node.port_count());
        if (const auto excess = tally_.excess()) {
            entry.fail(*excess);
        }
        lowest_free_.push_back(1);
        places_.push_back(entry.place());
    }

    static void read_port(const Value& entry, std::string_view guid_key, PortIdentity& port) {
        if (const Value* guid = entry.find(guid_key)) {
            port.guid = Guid{guid->whole()};
        }
        if (const Value* lid = entry.find("lid")) {
            port.lid = Lid{static_cast<std::uint16_t>(read_count(*lid, "lid", 0, limits::lids))};
        }
        if (const Value* lmc = entry.find("lmc")) {
            port.lmc = static_cast<std::uint8_t>(read_count(*lmc, "lmc", 0, highest_lmc));
        }
    }

    /// A name stands for a node, or for all the adapters of a host.
    void claim_name(const std::string& name, std::vector<NodeId> nodes, const Value& entry) {
        const auto [known, is_new] = named_.try_emplace(lower_case(name), nodes);
        if (!is_new && known->second != nodes) {
            entry.fail(fmt::format("the name '{}' is given twice", name));
        }
        names_.push_back(name);
    }

    /// "s0:3" or "s0": the nodes that are meant, and the port if one is.
    std::pair<const std::vector<NodeId>*, std::optional<std::uint64_t>> read_end(const Value& end) {
        const auto [name, port] = split_port(end.string());
        const auto found = named_.find(lower_case(name));
        if (found == named_.end()) {
            end.fail(unknown_choice("host or node", name, names_));
        }
        if (found->second.empty()) {
            end.fail(fmt::format("host '{}' has no adapter", name));
        }
        return {&found->second, port};
    }

    void take_named_port(const Value& end, PortRef& place) {
        const auto [nodes, port] = read_end(end);
        if (!port) {
            return;
        }
        const Node& node = fabric_[nodes->front()];
        if (*port == 0 || *port > node.port_count()) {
            end.fail(no_such_port(node, *port));
        }
        place = {nodes->front(), static_cast<PortNumber>(*port)};
        if (!cabled_.insert(place).second) {
            end.fail(fmt::format("port {} of '{}' has a cable already", *port, node.name));
        }
    }

    PortRef take_free_port(const Value& end) {
        for (const NodeId node : *read_end(end).first) {
            for (PortNumber& port = lowest_free_[node.value]; port <= fabric_[node].port_count();
                 ++port) {
                if (cabled_.insert({node, port}).second) {
                    return {node, port};
                }
            }
        }
        end.fail(fmt::format("'{}' has no free port; give it more with \"ports\"", end.string()));
    }

    static std::pair<const Value&, const Value&> ends_of(const Value& link) {
        if (!link.is<Array>()) {
            link.allow_only(link_keys_and({"from", "to"}));
            return {link.at("from"), link.at("to")};
        }
        if (link.array().size() != 2) {
            link.fail(R"(a link has two ends, as ["h0", "s0:1"])");
        }
        return {link.array().front(), link.array().back()};
    }

    /// Ports that are named come first, so that an end without one never takes theirs.
    void read_links(const Array& entries, const Link& usual) {
        for (const Value& entry : entries) {
            const auto [from, to] = ends_of(entry);
            Link& link = fabric_.links.emplace_back(
                entry.is<Array>() ? usual : read_link_keys(entry, usual));
            take_named_port(from, link.a);
            take_named_port(to, link.b);
        }
        for (std::size_t i = 0; i < entries.size(); ++i) {
            const auto [from, to] = ends_of(entries[i]);
            Link& link = fabric_.links[i];
            link.a = link.a.port != 0 ? link.a : take_free_port(from);
            link.b = link.b.port != 0 ? link.b : take_free_port(to);
            if (entries[i].is<Object>()) {
                check_rate_keys(entries[i], fabric_, {&link, 1});
            }
        }
        if (const auto clash = find_clash(fabric_)) {
            throw InputError(places_[clash->node.value], clash->cause);
        }
    }

    Reading* reading_;
    std::vector<std::string> host_keys_ = host_keys_and({"name", "adapters", "ports"});
    std::vector<std::string> adapter_keys_ = nic_keys_and(identity_keys_and({"device"}));
    std::vector<std::string> switch_keys_ =
        switch_keys_and(identity_keys_and({"port_guid", "lid", "lmc"}));
    Fabric fabric_;
    std::unordered_map<std::string, std::vector<NodeId>> named_;
    std::vector<std::string> names_;
    /// Where each node was read.
    std::vector<std::string> places_;
    std::set<PortRef> cabled_;
    /// Of each node. No port below it is free.
    std::vector<PortNumber> lowest_free_;
    /// Of the adapters of the host that is being read.
    PortNumber usual_ports_ = 1;
    Tally tally_;
};

} // namespace

Fabric from_json(const Value& json, Reading& reading) {
    return Reader(reading).read(json);
}

Fabric from_json(const Value& json) {
    // It may come from a stranger's trace.
    Reading reading{.find_file = [](const std::string& /*name*/) { return nullptr; }};
    return from_json(json, reading);
}

} // namespace rdmalab::fabric
