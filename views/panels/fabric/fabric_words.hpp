#pragma once

// Nodes and links in words, a fact to a line.

#include "core/base/language.hpp"
#include "views/panels/traffic/traffic.hpp"

namespace rdmalab::views {

/// The id of a message, or of its variant ID.ethernet or ID.mixed if this fabric calls for that.
/// The id may lack its "gui.".
std::string term_for(const FabricState& state, const std::string& id);

/// "LID 3", an Ethernet adapter's IP address, or whether an Ethernet switch bridges or routes.
std::string short_address(const FabricState& state, NodeId node, Language language);
/// Labels for a box of unknown width, the fullest first. A gateway's begin with both its addresses.
std::vector<std::string> address_labels(const FabricState& state, NodeId node, Language language);

/// "97%"
std::string percent_text(double share);
/// "640 B" or "12.5 KiB"
std::string size_text(std::uint64_t bytes);

/// The rate of a link that carries data, and otherwise its state.
std::string link_label(const LinkStatus& status, Language language);

/// How many links are up at each rate, the commonest first.
std::vector<std::pair<fabric::LinkRate, std::size_t>> count_rates(const FabricState& state);

/// Its size, and its links by their rates.
std::vector<std::string> describe_fabric(const FabricState& state, Language language);
std::vector<std::string> describe_node(const FabricState& state, NodeId node, Language language);
/// Its state, rate and cable, and its load in each direction; but not its ends.
std::vector<std::string> describe_link(const FabricState& state, const Traffic& traffic,
                                       LinkId link, TimeSpan span, Language language);
std::string describe_ends(const Cabling& cabling, LinkId link, Language language);

/// A fault of the kind that a click makes in words, and any other as it is.
std::string describe_fault(const std::string& fault, Language language);

} // namespace rdmalab::views
