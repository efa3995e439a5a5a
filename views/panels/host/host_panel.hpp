#pragma once

// A host's objects in words, ready to draw.

#include "core/base/language.hpp"
#include "core/trace/sieve.hpp"
#include "views/panels/host/memory_view.hpp"

namespace rdmalab::views {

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

/// One object, or one queue of a QP. Only the parts that it has are drawn, in this order.
struct Section {
    std::string title{};
    /// Its number, or how full it is.
    std::string figure{};
    std::string hint{};
    /// The current event concerns it.
    bool fresh = false;
    /// Small squares: a queue's slots, of which those beyond `cells` are empty; or, with no
    /// capacity, many QPs.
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
    const trace::Coverage& coverage;
    const trace::State& state;
    /// Each host's CPU time when the step began.
    const std::map<HostId, std::map<trace::CpuTask, trace::CpuUse>>& cpu_before;
    /// The first event of the step, and the first of those that have only just happened.
    std::size_t step_begin = 0;
    std::size_t fresh_begin = 0;
    Language language = Language::English;
};

/// How much there is room for.
struct HostRoom {

    std::size_t memory_rows = 3;
    std::size_t entry_rows = 3;
    /// Titles and entries are to be as short as they can.
    bool narrow = false;
    /// It is to say less, so as to need less height.
    bool compact = false;
};

HostPanel describe_host(const Moment& moment, HostId host, HostRoom room = {});

/// Lessons speak of h0 and h1, so a host of a real cluster goes by both names: "h0 · node17".
std::string host_title(const fabric::Fabric& fabric, HostId host);

} // namespace rdmalab::views
