#pragma once

// opensm's partitions.conf.

#include "core/fabric/fabric.hpp"

namespace rdmalab::fabric {

/// Beyond what opensm reads, a member may be a host, a node or a port of `fabric` by its name.
/// What opensm would skip or guess at gets a warning. Throws InputError.
std::vector<Partition> parse_partitions(std::string_view text, const std::string& file,
                                        const Fabric& fabric, std::vector<std::string>& warnings);

/// What opensm and `parse_partitions` read as the same partitions.
std::vector<std::string> partition_lines(const std::vector<Partition>& partitions);

std::string too_many_members();

} // namespace rdmalab::fabric
