#include "core/fabric/node_keys.hpp"

#include "core/fabric/congestion_settings.hpp"
#include "core/fabric/field_keys.hpp"
#include "core/fabric/kernel_settings.hpp"
#include "core/fabric/nic_settings.hpp"
#include "core/fabric/peripherals.hpp"
#include "core/fabric/switch_settings.hpp"

#include <algorithm>
#include <bit>
#include <iterator>

namespace rdmalab::fabric {
namespace {

template <class Group>
std::vector<std::string> fields_and(std::vector<std::string> more) {
    for (const std::string_view key : split(Group::field_list, ',')) {
        more.emplace_back(key);
    }
    return more;
}

/// Blames the key, where `settings` has it.
void demand(bool holds, const json::Value& settings, std::string_view key, std::string_view rule) {
    if (!holds) {
        const json::Value* value = settings.find(key);
        (value != nullptr ? *value : settings).fail(fmt::format("{} must be {}", key, rule));
    }
}

void check_frames(std::uint32_t bytes, const json::Value& settings, std::string_view key) {
    demand(bytes >= 576 && bytes <= 9216, settings, key, "from 576 to 9216 bytes");
}

void check_group(const SwitchSettings& given, const json::Value& settings) {
    check_frames(given.switch_mtu, settings,
                 settings.find("switch_mtu") != nullptr ? "switch_mtu" : "frame_mtu");
    demand(given.buffer.value_or(UINT32_MAX) >= 32 * 1024, settings, "buffer", "at least 32KiB");
    demand(given.alpha.value_or(1) > 0, settings, "alpha", "above 0");
    demand(given.pfc_alpha.value_or(1) > 0, settings, "pfc_alpha", "above 0");
    demand(given.xon.value_or(0) <= given.xoff.value_or(UINT32_MAX), settings, "xon",
           "no more than xoff");
    demand(given.kmin.value_or(0) <= given.kmax.value_or(UINT32_MAX), settings, "kmin",
           "no more than kmax");
    demand(given.pmax.value_or(0) <= 1, settings, "pmax", "from 0% to 100%, or from 0 to 1");
}

void check_group(const NicSettings& given, const json::Value& settings) {
    check_frames(given.frame_mtu, settings, "frame_mtu");
    demand(given.vlan < 4095, settings, "vlan", "from 1 to 4094, or 0 for no tags");
}

void check_group(const CongestionSettings& given, const json::Value& settings) {
    demand(given.cnp_dscp < 64, settings, "cnp_dscp", "from 0 to 63");
    demand(given.rpg_time_reset >= 1us, settings, "rpg_time_reset", "at least 1us");
    demand(given.dce_tcp_rtt >= 1us, settings, "dce_tcp_rtt", "at least 1us");
    demand(given.rpg_byte_reset >= 64, settings, "rpg_byte_reset", "at least 64 bytes");
    demand(given.rpg_min_rate > 0, settings, "rpg_min_rate", "at least 1 Mb/s");
    demand(given.rpg_gd >= 10 && given.rpg_gd <= 15, settings, "rpg_gd", "from 10 to 15");
    demand(given.rpg_min_dec_fac <= 100, settings, "rpg_min_dec_fac", "from 0 to 100");
    demand(given.dce_tcp_g < 1024, settings, "dce_tcp_g", "from 0 to 1023");
    demand(given.initial_alpha < 1024, settings, "initial_alpha", "from 0 to 1023");
}

void check_group(const Peripherals& /*given*/, const json::Value& /*settings*/) {}

Mtu read_path_mtu(const json::Value& value) {
    const std::uint64_t bytes = parse_size(value.text()).value_or(0);
    if (bytes >= standard_frame_mtu && !std::has_single_bit(bytes)) {
        value.fail(fmt::format("mtu is RDMA's path MTU (choices: {}); for the size of Ethernet's "
                               "frames, write frame_mtu={}",
                               join(all_names<Mtu>(), ", "), bytes));
    }
    const auto mtu = parse_name<Mtu>(std::to_string(bytes));
    return mtu ? *mtu : read_name<Mtu>(value, "mtu");
}

/// What mtu, jumbo and frame_mtu ask of the frames of adapters and switches alike.
void read_frame_keys(const json::Value& settings, std::size_t turn, bool is_ethernet,
                     std::uint32_t& frame_mtu) {
    if (const json::Value* mtu = settings.find("mtu"); mtu != nullptr && is_ethernet) {
        frame_mtu = frame_mtu_for(read_path_mtu(*mtu));
    }
    if (const json::Value* jumbo = settings.find("jumbo")) {
        bool on = false;
        read_field(dealt(*jumbo, "jumbo", turn), "jumbo", on);
        frame_mtu = on ? jumbo_frame_mtu : standard_frame_mtu;
    }
    if (const json::Value* frames = settings.find("frame_mtu")) {
        read_field(dealt(*frames, "frame_mtu", turn), "frame_mtu", frame_mtu);
    }
}

template <class Group>
std::shared_ptr<const Group> changed(Group group, const json::Value& settings, std::size_t turn) {
    read_fields(settings, group, turn);
    check_group(group, settings);
    return std::make_shared<const Group>(group);
}

template <class Group>
void write_changes(const Group& group, const Group& usual, json::Value& entry) {
    const json::Object before = fields_of(usual);
    json::Object after = fields_of(group);
    for (std::size_t i = 0; i < after.size(); ++i) {
        if (after[i].value.text() != before[i].value.text()) {
            entry.add(after[i].key, std::move(after[i].value));
        }
    }
}

template <class Group>
bool mentions(const json::Value& settings) {
    static const auto keys = fields_and<Group>({});
    return std::ranges::any_of(keys,
                               [&](const auto& key) { return settings.find(key) != nullptr; });
}

} // namespace

std::vector<std::string> switch_keys_and(std::vector<std::string> more) {
    more.insert(more.end(), {"tech", "jumbo", "frame_mtu"});
    return fields_and<SwitchSettings>(std::move(more));
}

std::vector<std::string> nic_keys_and(std::vector<std::string> more) {
    more.insert(more.end(), {"adapter", "pcie", "tech", "jumbo"});
    return fields_and<CongestionSettings>(fields_and<NicSettings>(std::move(more)));
}

std::vector<std::string> host_keys_and(std::vector<std::string> more) {
    std::ranges::copy(kernel_keys(), std::back_inserter(more));
    return fields_and<Peripherals>(nic_keys_and(std::move(more)));
}

std::vector<std::string> all_node_keys_and(std::vector<std::string> more) {
    more.emplace_back("mtu");
    std::vector<std::string> keys;
    for (std::string& key : host_keys_and(switch_keys_and(std::move(more)))) {
        if (std::ranges::count(keys, key) == 0) {
            keys.push_back(std::move(key));
        }
    }
    return keys;
}

Tech read_tech(const json::Value& value) {
    std::string name = lower_case(as_typed(value.text()));
    std::erase(name, ' ');
    return name == "infiniband"                  ? Tech::Ib
           : name == "roce2" || name == "rocev2" ? Tech::Roce
           : name == "rocev1"                    ? Tech::Roce1
           : name == "eth"                       ? Tech::Ethernet
                                                 : read_name<Tech>(value, "tech");
}

void read_tech_key(const json::Value& settings, Node& node, std::size_t turn) {
    if (const json::Value* techs = settings.find("tech")) {
        const Tech tech = read_tech(dealt(*techs, "tech", turn));
        const std::span ports(node.ports);
        for (PortIdentity& port :
             node.kind == NodeKind::Switch ? ports.first(1) : ports.subspan(1)) {
            port.tech = tech;
        }
    }
}

void set_up_for_tech(Node& node) {
    if (!node.has_ethernet()) {
        node.switching.reset();
        node.nic.reset();
        return;
    }
    const bool has_roce = std::ranges::any_of(node.ports, [](const PortIdentity& port) {
        return port.tech == Tech::Roce || port.tech == Tech::Roce1;
    });
    read_node_keys(json::Object{{"pfc", has_roce}, {"ecn", has_roce}}, node, 0);
}

void read_node_keys(const json::Value& settings, Node& node, std::size_t turn) {
    if (node.is_ethernet_switch()) {
        SwitchSettings switching = switch_settings(node);
        read_frame_keys(settings, turn, true, switching.switch_mtu);
        node.switching = changed(switching, settings, turn);
    } else if (node.host) {
        NicSettings nic = nic_settings(node);
        read_frame_keys(settings, turn, node.has_ethernet(), nic.frame_mtu);
        if (nic.frame_mtu != nic_settings(node).frame_mtu || mentions<NicSettings>(settings)) {
            node.nic = changed(nic, settings, turn);
        }
        if (mentions<CongestionSettings>(settings)) {
            node.congestion = changed(congestion_settings(node), settings, turn);
        }
    }
}

void read_host_keys(const json::Value& settings, Host& host, std::size_t turn) {
    static const std::vector<std::string> keys = kernel_keys();
    json::Value own = json::Object{};
    for (const std::string& key : keys) {
        if (const json::Value* value = settings.find(key)) {
            own.add(key, dealt(*value, key, turn));
        }
    }
    if (!own.object().empty()) {
        KernelSettings kernel = kernel_settings(host);
        read_kernel_settings(own, kernel);
        host.kernel = std::make_shared<const KernelSettings>(kernel);
    }
    if (mentions<Peripherals>(settings)) {
        host.peripherals = changed(peripherals_of(host), settings, turn);
    }
}

void read_mtu_key(const json::Value& settings, Fabric& fabric) {
    if (const json::Value* mtu = settings.find("mtu")) {
        fabric.mtu = read_path_mtu(*mtu);
        return;
    }
    std::uint32_t largest = 0;
    for (const Node& node : fabric.nodes) {
        largest = std::max(largest, node.host ? nic_settings(node).frame_mtu : 0);
    }
    const bool only_ethernet =
        fabric.has(LinkLayer::Ethernet) && !fabric.has(LinkLayer::InfiniBand);
    fabric.mtu = only_ethernet ? roce_mtu_in(largest) : Mtu::Bytes4096;
}

void refuse_ethernet_keys(const json::Value& settings) {
    for (const std::string& key : fields_and<SwitchSettings>(
             fields_and<NicSettings>(fields_and<CongestionSettings>({"jumbo"})))) {
        if (const json::Value* value = settings.find(key); value != nullptr && key != "recovery") {
            value->fail(fmt::format("{} is for Ethernet, and this is InfiniBand{}; add tech=roce",
                                    key,
                                    key == "pfc" ? ", whose links wait for credits instead" : ""));
        }
    }
}

void read_node_keys(const json::Value& settings, Fabric& fabric) {
    for (Node& node : fabric.nodes) {
        const std::size_t turn = node.host.value_or(HostId{}).value;
        if (settings.find("tech") != nullptr) {
            read_tech_key(settings, node, turn);
            set_up_for_tech(node);
        }
        read_node_keys(settings, node, turn);
    }
    for (std::size_t turn = 0; turn < fabric.hosts.size(); ++turn) {
        read_host_keys(settings, fabric.hosts[turn], turn);
    }
    if (!fabric.has(LinkLayer::Ethernet)) {
        refuse_ethernet_keys(settings);
    }
    if (std::ranges::any_of(std::array{"mtu", "tech", "jumbo", "frame_mtu"},
                            [&](const char* key) { return settings.find(key) != nullptr; })) {
        read_mtu_key(settings, fabric);
    }
}

void warn_of_spare_entries(const json::Value& settings, const Fabric& fabric, Reading& reading) {
    const auto check = [&](const std::string& key, std::size_t takers) {
        const json::Value* list = settings.find(key);
        if (const std::size_t given = list != nullptr ? read_list(*list).size() : 0;
            given > std::max<std::size_t>(takers, 1)) {
            add_warning(reading.warnings, list->place(),
                        fmt::format("'{}' has {} entries, and only the first {} are used", key,
                                    given, takers));
        }
    };
    for (const std::string& key : host_keys_and({})) {
        // That list is one value, a set of priorities.
        if (key != "lossless") {
            check(key, fabric.hosts.size());
        }
    }
    check("priority", fabric.managers.size());
    check("prefix", fabric.managers.size());
}

void write_node_keys(const Fabric& fabric, const Node& node, json::Value& entry) {
    if (!node.switching && !node.nic && !node.congestion) {
        return;
    }
    // What a reader makes of the node before it comes to these keys.
    Node usual{.kind = node.kind, .ports = node.ports, .host = node.host};
    set_up_for_tech(usual);
    read_node_keys(json::Object{{"mtu", bytes_in(fabric.mtu)}}, usual, 0);
    write_changes(switch_settings(node), switch_settings(usual), entry);
    write_changes(nic_settings(node), nic_settings(usual), entry);
    write_changes(congestion_settings(node), {}, entry);
}

void write_host_keys(const Host& host, json::Value& entry) {
    if (host.kernel) {
        const json::Value changes = to_json(*host.kernel);
        for (const auto& [key, value] : changes.object()) {
            entry.add(key, value);
        }
    }
    if (host.peripherals) {
        write_changes(*host.peripherals, {}, entry);
    }
}

} // namespace rdmalab::fabric
