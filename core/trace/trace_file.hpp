#pragma once

#include "core/base/file_format.hpp"
#include "core/trace/trace.hpp"

#include <filesystem>

namespace rdmalab::trace {

inline constexpr FileFormat trace_format{"rdmalab-trace", 1};

/// A file holds one run or several, as a lesson has one for each of its scenarios.
struct TraceFile {
    std::vector<Trace> runs{};
    /// Says so if the file was cut short; the runs then go as far as it did.
    std::vector<std::string> warnings{};
};

// Both throw InputError.
void write_trace_file(const std::filesystem::path& path, std::span<const Trace* const> runs);
TraceFile read_trace_file(const std::filesystem::path& path);

/// An event as the file has it: "event" for its name, then "time", "host", "node", "cause" and
/// "error" where it has them, then its own fields. A field of its own that is called "event"
/// becomes "details".
json::Value to_json(const Event& event);
std::string_view name_of(const Event& event);

} // namespace rdmalab::trace
