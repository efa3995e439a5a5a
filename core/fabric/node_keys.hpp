#pragma once

// The keys that say what nodes speak and how they and their hosts are set up, which shapes and
// fabric files share. `turn` is a host's number: a list of values is dealt to the hosts in turn.

#include "core/fabric/reading.hpp"

namespace rdmalab::fabric {

// The keys of each, and then `more`. A host takes those of its adapters too, and a fabric all.
std::vector<std::string> switch_keys_and(std::vector<std::string> more);
std::vector<std::string> nic_keys_and(std::vector<std::string> more);
std::vector<std::string> host_keys_and(std::vector<std::string> more);
std::vector<std::string> all_node_keys_and(std::vector<std::string> more);

Tech read_tech(const json::Value& value);
/// Gives all of the node's ports the tech among `settings`, if there is one.
void read_tech_key(const json::Value& settings, Node& node, std::size_t turn);
/// Turns PFC and ECN on or off, as is usual for its ports' tech.
void set_up_for_tech(Node& node);

void read_node_keys(const json::Value& settings, Node& node, std::size_t turn);
void read_host_keys(const json::Value& settings, Host& host, std::size_t turn);
/// The key mtu, or without it what suits the fabric's frames.
void read_mtu_key(const json::Value& settings, Fabric& fabric);
/// Refuses Ethernet's keys, for what has none.
void refuse_ethernet_keys(const json::Value& settings);

/// All of these, for every node and host.
void read_node_keys(const json::Value& settings, Fabric& fabric);
/// For lists with more entries than the fabric has hosts, or managers, to deal them to.
void warn_of_spare_entries(const json::Value& settings, const Fabric& fabric, Reading& reading);

// Each adds to `entry` the keys whose values are not the usual ones, but for tech.
void write_node_keys(const Fabric& fabric, const Node& node, json::Value& entry);
void write_host_keys(const Host& host, json::Value& entry);

} // namespace rdmalab::fabric
