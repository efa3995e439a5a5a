#pragma once

// How much input rdmalab takes. Each is checked before the memory is taken, and
// docs/reference/input.md lists them all.

#include <cstddef>

namespace rdmalab::limits {

/// Of any file but a trace.
inline constexpr std::size_t file_bytes = std::size_t{128} << 20U;
/// A run that is recorded by default takes under 3 GiB, with all the bytes that it may keep.
inline constexpr std::size_t trace_bytes = std::size_t{16} << 30U;
/// Of all runs in a trace, with their samples. A short line can make an event of 300 bytes.
inline constexpr std::size_t trace_events = 20'000'000;
inline constexpr std::size_t trace_runs = 10'000;
/// Of a capture, a partitions.conf or a file of flows.
inline constexpr std::size_t line_bytes = std::size_t{4} << 20U;

inline constexpr std::size_t json_depth = 64;
/// Of one document, or one line of a trace. Two bytes of text can make a value of a hundred.
inline constexpr std::size_t json_values = 5'000'000;

/// The unicast LIDs are 0x0001 to 0xbfff. A switch takes one, and so does each port of an adapter.
inline constexpr std::size_t lids = 49'151;
/// As many as could have a LID, on Ethernet too.
inline constexpr std::size_t nodes = lids;
/// Port 0 is a switch's own, and 255 means "no route" in a forwarding table.
inline constexpr std::size_t node_ports = 254;
/// With or without a cable. Three tiers of 64-port switches for 40,000 hosts have 240,000.
inline constexpr std::size_t fabric_ports = 1'000'000;
/// Each InfiniBand subnet gets one.
inline constexpr std::size_t subnet_managers = 1024;
/// Over all partitions, with the multicast groups.
inline constexpr std::size_t partition_members = 1'000'000;

/// Each takes two QPs or sockets. An all-to-all among 1,024 hosts fits.
inline constexpr std::size_t flows = std::size_t{1} << 20U;
/// Over all hosts. They share one connection for each host, so they cost far less than flows.
inline constexpr std::size_t all_reduce_steps = std::size_t{1} << 22U;

/// Of lesson.json, exercise.json, a lesson's prose, a file of progress and one that is handed in.
inline constexpr std::size_t lesson_text_bytes = std::size_t{1} << 20U;
/// Of those together with all the files that they name.
inline constexpr std::size_t lesson_folder_bytes = std::size_t{64} << 20U;
/// Of a lesson's steps, and likewise its parameters, its labels, a step's rows and an exercise's
/// cases.
inline constexpr std::size_t lesson_items = 1000;
/// Of the buffers that one scenario makes, which stay until it ends.
inline constexpr std::size_t scenario_memory_bytes = std::size_t{256} << 20U;
/// That one step posts or benchmarks.
inline constexpr std::size_t step_traffic_bytes = std::size_t{1} << 30U;
/// A lesson keeps every scenario's trace, so no scenario starts once they hold this many events.
inline constexpr std::size_t lesson_events = 2'000'000;

} // namespace rdmalab::limits
