#pragma once

#include "lessons/run.hpp"
#include "views/story/trace_index.hpp"

namespace rdmalab::views {

/// A place at which the player can rest: just after an event that is worth a look.
struct Stop {
    /// Counted through the whole lesson, from 0.
    std::size_t step = 0;
    /// Into the trace of the step's scenario.
    std::size_t cursor = 0;
    /// Nothing for a step in which nothing happens, such as a question.
    std::optional<trace::EventId> event{};
};

struct PlayedStep {
    std::size_t scenario = 0;
    /// Within its scenario.
    std::size_t index = 0;
    std::size_t first_stop = 0;
    std::size_t last_stop = 0;
    bool asks = false;
};

/// Moves a cursor through a lesson's run. It plays so many events a second, whatever time lies
/// between them, so that a hop of 100 ns and a timeout of 67 ms can both be watched.
class Player {
public:
    /// With an index for each scenario. It starts at the end of the first step.
    Player(const lessons::LessonRun& run, std::span<const TraceIndex> indexes);

    const std::vector<PlayedStep>& steps() const { return steps_; }
    const std::vector<Stop>& stops() const { return stops_; }
    std::size_t stop_number() const;
    const Stop& stop() const { return stops_[stop_number()]; }
    const PlayedStep& step() const { return steps_[stop().step]; }
    bool at_end_of_step() const { return stop_number() == step().last_stop; }

    /// Plays the events of the following step, and rests at its end.
    void next_step();
    void previous_step();
    void replay_step();
    /// To the end of that step.
    void go_to_step(std::size_t step);
    void next_event();
    void previous_event();
    void go_to_stop(std::size_t stop);
    /// To where that event of the current scenario has just happened.
    void go_to_event(trace::EventId event);
    bool stops_at(trace::EventId event) const { return stops_[stop_of(event)].event == event; }

    /// From 0 to 1, with an equal share for each step.
    double scrubber() const;
    void scrub_to(double fraction);
    std::size_t step_at(double fraction) const;

    /// Plays on from step to step, until a question or the end.
    void play();
    void pause();
    /// Plays only as far as the end of this step.
    void finish_step();
    bool moving() const { return motion_ != Motion::None; }
    double speed() const;
    void faster();
    void slower();
    void tick(double seconds);

    /// How far the player is on its way from one event of this scenario to a later one: 0 to 1.
    float progress(trace::EventId from, trace::EventId to) const;

    /// Takes up the place and the motion of a player in another run of the same lesson.
    void follow(const Player& other);

private:
    enum class Motion : std::uint8_t { None, ThroughStep, Onward };

    std::size_t stop_of(trace::EventId event) const;
    void begin_step(std::size_t step);
    void leave_step();

    std::vector<PlayedStep> steps_;
    std::vector<Stop> stops_;
    /// In stops. An event happens half-way to its stop.
    double position_ = 0;
    Motion motion_ = Motion::None;
    double rested_ = 0;
    int doublings_ = 0;
};

} // namespace rdmalab::views
