#pragma once

// A host's objects in words, ready to draw.

#include "core/base/language.hpp"
#include "core/trace/state.hpp"
#include "views/panels/tone.hpp"

namespace rdmalab::views {

/// A few words, and the sentence that explains them.
struct Chip {
    std::string text{};
    Tone tone = Tone::Plain;
    std::string hint{};
};

struct StateDiagram {
    /// From left to right. SQD and SQE are among them only when they matter.
    std::vector<Chip> states{};
    std::size_t current = 0;
    /// The state that it has just left.
    std::optional<std::size_t> left{};
};

/// A request or a completion.
struct EntryRow {
    std::string what{};
    Chip stage{};
    /// The event that last concerned it, and whether that has only just happened.
    trace::EventId event{};
    bool fresh = false;
};

/// A stretch of a region that the current step has read or changed.
struct MemoryMark {
    std::uint64_t offset = 0;
    std::uint64_t length = 0;
    Tone tone{};
};

struct MemoryView {
    std::uint64_t length = 0;
    /// The bytes on show, which follow the latest access, and where in the region they are.
    std::uint64_t offset = 0;
    Bytes bytes{};
    std::vector<MemoryMark> marks{};

    Tone tone_at(std::uint64_t place) const;
};

/// One object, or one queue of a QP. Only the parts that it has are drawn, in this order.
struct Section {
    std::string title{};
    /// Its number, or how full it is.
    std::string figure{};
    std::string hint{};
    /// The current event concerns it.
    bool fresh = false;
    /// Small squares: a queue's slots, or many QPs. Those beyond `cells` are empty.
    std::vector<Tone> cells{};
    std::size_t capacity = 0;
    std::optional<StateDiagram> diagram{};
    std::vector<Chip> facts{};
    std::optional<MemoryView> memory{};
    std::vector<EntryRow> rows{};
    std::string remark{};
};

struct HostPanel {
    std::string name{};
    /// Its device and address.
    Chip device{};
    std::vector<Section> sections{};
    /// What its CPU did in this step.
    Chip cpu{};
};

/// The moment to describe.
struct Moment {
    const trace::Trace& trace;
    const trace::State& state;
    /// Each host's CPU time when the step began.
    const std::map<HostId, std::map<trace::CpuWork, trace::CpuUse>>& cpu_before;
    /// The first event of the step, and the first of those that have only just happened.
    std::size_t step_begin = 0;
    std::size_t fresh_begin = 0;
    Language language = Language::English;
};

/// How much there is room for.
struct HostRoom {
    std::size_t bytes_in_row = 8;
    std::size_t memory_rows = 3;
    std::size_t entry_rows = 3;
    /// Titles and entries are to be as short as they can.
    bool narrow = false;
};

HostPanel describe_host(const Moment& moment, HostId host, HostRoom room = {});

Tone tone_of(QpState state);

/// Lessons speak of h0 and h1, so a host of a real cluster goes by both names: "h0 · node17".
std::string host_title(const fabric::Fabric& fabric, HostId host);

} // namespace rdmalab::views
