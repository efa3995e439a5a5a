#include "core/fabric/subnet_keys.hpp"

#include "core/base/limits.hpp"
#include "core/fabric/aliases.hpp"
#include "core/fabric/partitions_conf.hpp"
#include "core/fabric/settings.hpp"
#include "core/fabric/subnets.hpp"

#include <algorithm>
#include <bit>

namespace rdmalab::fabric {
namespace {

constexpr std::uint8_t last_lane = 15;
constexpr std::uint8_t endless_life = 31;

std::vector<std::string> manager_keys_and(std::vector<std::string> more) {
    more.insert(more.end(),
                {"priority", "routing", "roots", "lmc", "prefix", "sweep", "partitions", "lanes",
                 "sl2vl", "vlarb_high", "vlarb_low", "high_limit", "hoq", "leaf_hoq"});
    return more;
}

bool says_none(const json::Value& value) {
    return value.is<std::nullptr_t>() || says(value, "none");
}

std::uint8_t read_byte(const json::Value& value, std::string_view key, std::uint8_t most) {
    return static_cast<std::uint8_t>(read_count(value, key, 0, most));
}

/// Also by the names that opensm has for its engines.
Routing read_routing(const json::Value& value) {
    const std::string name = lower_case(trim(value.text()));
    return name == "minhop"  ? Routing::MinHop
           : name == "updn"  ? Routing::UpDown
           : name == "ftree" ? Routing::FatTree
                             : read_name<Routing>(value, "routing");
}

Guid read_root(const json::Value& value, const Fabric& fabric) {
    if (const auto guid = parse_unsigned(value.text())) {
        return Guid{*guid};
    }
    const Node& node =
        fabric[blaming(value, fabric.name, [&] { return fabric.find_node(value.text()); })];
    if (node.kind != NodeKind::Switch) {
        value.fail(fmt::format("a root is a switch, and '{}' is none", value.text()));
    }
    return node.guid;
}

/// A time becomes the shortest lifetime that is no shorter.
std::uint8_t read_lifetime(const json::Value& value, std::string_view key) {
    if (says_none(value)) {
        return endless_life;
    }
    if (parse_unsigned(value.text())) {
        return read_byte(value, key, endless_life);
    }
    constexpr std::uint8_t longest = 19;
    const Duration least = read_duration(value, key, head_of_queue_lifetime(longest));
    std::uint8_t code = 0;
    while (head_of_queue_lifetime(code) < least) {
        ++code;
    }
    return code;
}

std::vector<LaneWeight> read_weights(const json::Value& value, std::string_view key) {
    constexpr std::size_t most_entries = 64;
    std::vector<LaneWeight> table;
    for (const json::Value& entry : says_none(value) ? json::Array{} : read_list(value)) {
        const std::string text = entry.text();
        const auto parts = split(text, ':');
        const auto lane = parse_unsigned(parts.front());
        const auto weight = parse_unsigned(parts.back());
        if (parts.size() != 2 || !lane || *lane >= last_lane || !weight || *weight > UINT8_MAX ||
            table.size() == most_entries) {
            entry.fail(fmt::format("{} takes up to {} of LANE:WEIGHT, as 0:4+1:64, with lanes from "
                                   "0 to 14 and weights from 0 to 255; not '{}'",
                                   key, most_entries, text));
        }
        table.push_back({static_cast<std::uint8_t>(*lane), static_cast<std::uint8_t>(*weight)});
    }
    return table;
}

void read_qos(const json::Value& settings, Qos& qos) {
    if (const json::Value* lanes = settings.find("lanes")) {
        const std::uint64_t count = parse_whole(lanes->text()).value_or(0);
        if (count > last_lane || (count != last_lane && !std::has_single_bit(count))) {
            lanes->fail(fmt::format("lanes must be 1, 2, 4, 8 or 15, not '{}'", lanes->text()));
        }
        qos.data_lanes = static_cast<std::uint8_t>(count);
    }
    if (const json::Value* map = settings.find("sl2vl")) {
        const json::Array lanes = read_list(*map);
        if (lanes.size() > qos.sl_to_vl.size()) {
            map->fail("sl2vl takes a lane for each service level, and there are only 16");
        }
        std::ranges::transform(lanes, qos.sl_to_vl.begin(), [](const json::Value& lane) {
            return read_byte(lane, "a lane in sl2vl", last_lane);
        });
    }
    if (const json::Value* high = settings.find("vlarb_high")) {
        qos.high = read_weights(*high, "vlarb_high");
    }
    if (const json::Value* low = settings.find("vlarb_low")) {
        qos.low = read_weights(*low, "vlarb_low");
    }
    if (const json::Value* limit = settings.find("high_limit")) {
        qos.high_limit = read_byte(*limit, "high_limit", UINT8_MAX);
    }
}

/// The path of a partitions.conf, or a list of its lines.
std::vector<Partition> read_partitions(const json::Value& value, const Fabric& fabric,
                                       Reading& reading) {
    if (says_none(value)) {
        return {};
    }
    if (!value.is<json::Array>()) {
        const std::filesystem::path path = reading.folder / trim(value.string());
        return parse_partitions(reading.read_file(path), path.string(), fabric, reading.warnings);
    }
    std::string text;
    for (const json::Value& line : value.array()) {
        text += line.string() + "\n";
    }
    return parse_partitions(text, value.place() + ": partitions", fabric, reading.warnings);
}

/// To each manager those of its entry, or else those of all, which are read only once.
void give_partitions(const json::Value& settings, const json::Array& entries, Fabric& fabric,
                     Reading& reading) {
    const json::Value* shared = settings.find("partitions");
    const auto of_all =
        shared != nullptr ? read_partitions(*shared, fabric, reading) : std::vector<Partition>{};
    std::size_t members = 0;
    for (std::size_t i = 0; i < fabric.managers.size(); ++i) {
        const json::Value* own = i < entries.size() ? entries[i].find("partitions") : nullptr;
        if (own == nullptr && shared == nullptr) {
            continue;
        }
        fabric.managers[i].partitions =
            own != nullptr ? read_partitions(*own, fabric, reading) : of_all;
        for (const Partition& partition : fabric.managers[i].partitions) {
            members += std::max<std::size_t>(partition.members.size() + partition.groups.size(), 1);
        }
        if (members > limits::partition_members) {
            (own != nullptr ? own : shared)->fail(too_many_members());
        }
    }
}

/// The `turn`th of a list, whose last entry holds for all that follow.
json::Value in_turn(const json::Value& value, std::size_t turn) {
    const json::Array entries = read_list(value);
    return entries.empty() ? value : entries[std::min(turn, entries.size() - 1)];
}

void read_manager_keys(const json::Value& settings, ManagerSettings& manager, std::size_t turn,
                       const Fabric& fabric) {
    if (const json::Value* priority = settings.find("priority")) {
        manager.priority = read_byte(in_turn(*priority, turn), "priority", highest_priority);
    }
    if (const json::Value* prefix = settings.find("prefix")) {
        manager.gid_prefix = in_turn(*prefix, turn).whole();
    }
    if (const json::Value* routing = settings.find("routing")) {
        manager.routing = read_routing(*routing);
    }
    if (const json::Value* roots = settings.find("roots")) {
        manager.roots.clear();
        for (const json::Value& root : read_list(*roots)) {
            manager.roots.push_back(read_root(root, fabric));
        }
    }
    if (const json::Value* lmc = settings.find("lmc")) {
        manager.lmc = read_byte(*lmc, "lmc", highest_lmc);
    }
    if (const json::Value* sweep = settings.find("sweep")) {
        manager.sweep_interval =
            says_none(*sweep) ? Duration{} : read_duration(*sweep, "sweep", 24h);
    }
    if (const json::Value* hoq = settings.find("hoq")) {
        manager.leaf_hoq_life = manager.hoq_life = read_lifetime(*hoq, "hoq");
    }
    if (const json::Value* hoq = settings.find("leaf_hoq")) {
        manager.leaf_hoq_life = read_lifetime(*hoq, "leaf_hoq");
    }
    read_qos(settings, manager.qos);
}

void place_managers(const json::Array& entries, Fabric& fabric) {
    ManagerSettings manager = fabric.managers.empty() ? ManagerSettings{} : fabric.managers.front();
    fabric.managers.clear();
    for (const json::Value& entry : entries) {
        entry.allow_only(manager_keys_and({"port"}));
        const json::Value& name = entry.at("port");
        manager.port = blaming(name, fabric.name, [&] {
            return fabric.find_end_port(proper_name(fabric, name.string()));
        });
        if (fabric.tech_of(manager.port) != Tech::Ib) {
            name.fail(fmt::format("'{}' is Ethernet, which has no subnet manager and needs none",
                                  fabric.name_of(manager.port)));
        }
        if (std::ranges::count(fabric.managers, manager.port, &ManagerSettings::port) != 0) {
            name.fail(fmt::format("'{}' has a subnet manager already, and a port holds only one",
                                  fabric.name_of(manager.port)));
        }
        if (fabric.managers.size() == limits::subnet_managers) {
            name.fail(too_many_managers());
        }
        fabric.managers.push_back(manager);
    }
}

template <class Items, class Write>
json::Array list_of(const Items& items, Write write) {
    json::Array list;
    for (const auto& item : items) {
        list.emplace_back(write(item));
    }
    return list;
}

json::Object all_keys_of(const ManagerSettings& manager) {
    const auto weight = [](LaneWeight entry) {
        return fmt::format("{}:{}", entry.lane, entry.weight);
    };
    return {{"priority", manager.priority},
            {"routing", to_text(manager.routing)},
            {"roots", list_of(manager.roots, [](Guid root) { return to_text(root); })},
            {"lmc", manager.lmc},
            {"prefix", to_text(Guid{manager.gid_prefix})},
            {"sweep", exact_text(manager.sweep_interval)},
            {"partitions", list_of(partition_lines(manager.partitions), std::identity{})},
            {"lanes", manager.qos.data_lanes},
            {"sl2vl", list_of(manager.qos.sl_to_vl, std::identity{})},
            {"vlarb_high", list_of(manager.qos.high, weight)},
            {"vlarb_low", list_of(manager.qos.low, weight)},
            {"high_limit", manager.qos.high_limit},
            {"hoq", manager.hoq_life},
            {"leaf_hoq", manager.leaf_hoq_life}};
}

} // namespace

std::vector<std::string> subnet_keys_and(std::vector<std::string> more) {
    more.emplace_back("sm");
    return manager_keys_and(std::move(more));
}

void read_subnet_keys(const json::Value& settings, Fabric& fabric, Reading& reading) {
    json::Array entries;
    if (const json::Value* sm = settings.find("sm")) {
        for (const json::Value& entry : says_none(*sm) ? json::Array{} : read_list(*sm)) {
            entries.push_back(expanded(entry, "port"));
        }
        place_managers(entries, fabric);
    }
    for (std::size_t i = 0; i < fabric.managers.size(); ++i) {
        read_manager_keys(settings, fabric.managers[i], i, fabric);
        if (i < entries.size()) {
            read_manager_keys(entries[i], fabric.managers[i], 0, fabric);
        }
    }
    give_partitions(settings, entries, fabric, reading);
    for (const std::string& key : manager_keys_and({})) {
        if (const json::Value* value = settings.find(key);
            value != nullptr && fabric.managers.empty()) {
            reading.warnings.push_back(fmt::format(
                "{}: '{}' has no effect without a subnet manager", value->place(), key));
        }
    }
}

json::Value write_manager(const Fabric& fabric, const ManagerSettings& manager) {
    json::Value entry = json::Object{
        {"port", fmt::format("{}:{}", fabric[manager.port.node].name, manager.port.port)}};
    const json::Value usual = all_keys_of({});
    for (auto& [key, value] : all_keys_of(manager)) {
        // Reading hoq sets leaf_hoq too.
        const bool must_follow = key == "leaf_hoq" && entry.find("hoq") != nullptr;
        if (must_follow || value.text() != usual.at(key).text()) {
            entry.add(key, std::move(value));
        }
    }
    return entry;
}

} // namespace rdmalab::fabric
