#pragma once

#include "core/trace/trace.hpp"

#include <filesystem>

namespace rdmalab::trace {

/// Writes every packet of the runs, one run after another, for Wireshark. Returns how many.
std::size_t write_pcap(const std::filesystem::path& path, std::span<const Trace* const> runs);

} // namespace rdmalab::trace
