#pragma once

// A ladder diagram, before it is drawn: hosts across, and time down.

#include "core/base/language.hpp"
#include "views/story/trace_index.hpp"

namespace rdmalab::views {

struct LadderColumn {
    /// A host; an adapter, if its host uses several; or a switch, if management packets are shown
    /// one by one.
    std::optional<HostId> host{};
    std::optional<NodeId> node{};
    std::string name{};
};

enum class RowKind : std::uint8_t {
    // From one column to another:
    Packet,
    OutOfBand,
    // Across all columns: a run of management packets.
    Management,
    // Marks on one column:
    Post,
    Completion,
    Timer,
    State,
    Kernel,
};

struct LadderRow {
    RowKind kind = RowKind::Packet;
    /// The event that made the row. Rows are in the order of these.
    trace::EventId event{};
    /// The packet's arrival or loss, which may lie beyond the range; or the last folded packet.
    trace::Cause end_event{};
    Time start{};
    Time end{};
    /// Indexes of columns. A mark has only `from`. A lost packet has `to` if it is known where
    /// the packet was going.
    std::size_t from = 0;
    std::optional<std::size_t> to{};
    /// Short and complete: "WRITE First", "post SEND", "RTR", "38 management packets".
    std::string label{};
    /// A refusal, an error, a NAK, a timeout or a loss.
    bool trouble = false;

    // Of a packet:
    std::optional<PacketId> packet{};
    /// Management packets have none worth showing.
    std::optional<Psn> psn{};
    /// That PSN, or what TCP has in its place, as `PacketStory` words it.
    std::string numbering{};
    /// Its payload, or an out-of-band message's length.
    std::uint32_t bytes = 0;
    bool resend = false;
    /// The host or switch that dropped it; empty if it was not lost.
    std::string lost_at{};
};

struct Ladder {
    std::vector<LadderColumn> columns{};
    std::vector<LadderRow> rows{};
    /// What the diagram cannot show, as on hardware. Empty if there is nothing to say.
    std::string note{};
};

struct LadderOptions {
    /// The events from `begin` to before `end`.
    std::size_t begin = 0;
    std::size_t end = SIZE_MAX;
    /// A row for each management packet, rather than one for each run of them.
    bool management = false;
    Language language = Language::English;
    /// The events of real programs, each from its first to before its second. There, a few
    /// management packets get a row each, and sockets show only their packets.
    std::vector<std::pair<std::size_t, std::size_t>> close_ups{};
};

/// One pass over the range. A multicast packet has a row for each receiver.
Ladder build_ladder(const TraceIndex& index, const LadderOptions& options = {});

} // namespace rdmalab::views
