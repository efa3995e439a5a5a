#pragma once

// The runs of one step side by side: what each lane's plots show along one clock.

#include "core/base/language.hpp"
#include "views/compare/clock.hpp"
#include "views/drawing/tone.hpp"

namespace rdmalab::views {

/// A value for each of the equal slices of the clock's axis.
struct Trail {
    static constexpr std::size_t slices = 200;

    std::string name{};
    std::vector<double> values{};

    double at(double place) const;
};

struct LanePlot {
    /// The first matters most.
    std::vector<Trail> trails{};
    /// From the highest down.
    std::vector<Trail> thresholds{};
    double top = 1;
};

/// A part of a latency, between two places on the clock's axis.
struct LaneStage {
    std::string name{};
    Duration time{};
    double from = 0;
    double to = 0;
    /// By where it takes place: in the CPU, in the adapter and its slot, or in the network.
    Tone tone{};
};

enum class QueueShown : std::uint8_t {
    /// The one whose thresholds hold this contender's senders back first.
    Governing,
    Output,
    Input,
};

struct CompareLane {
    const compare::Run* run = nullptr;
    /// In Gb/s, bytes and cores. All lanes share the scales of the first and the last.
    LanePlot throughput{};
    LanePlot queue{};
    LanePlot cpu{};
    /// Of a latency, in place of the plots.
    std::vector<LaneStage> stages{};
};

std::vector<CompareLane> lanes_of(const compare::Report& report, std::size_t step,
                                  const SharedClock& clock, QueueShown shown, Language language);

} // namespace rdmalab::views
