#pragma once

// Ordering, shortening and finding the names of nodes.

#include "views/panels/fabric/fabric_state.hpp"

namespace rdmalab::views {

/// Numbers within names go by their value, so that "s9" comes before "s10".
bool counts_before(std::string_view a, std::string_view b);

/// The last `parts` of a name. A part begins with a number or after a separator, so "SLG01-12" has
/// the tails "12", "01-12" and itself.
std::string_view tail_of(std::string_view name, std::size_t parts);

/// As "SLG01-01 … 16": the last name has only the tail in which it differs.
std::string range_of_names(std::string_view first, std::string_view last);

/// By name, host, description, LID ("12", "lid 12"), IP address or GUID, whatever the letter case.
/// Those that match exactly come first.
std::vector<NodeId> search_nodes(const FabricState& state, std::string_view query);

} // namespace rdmalab::views
