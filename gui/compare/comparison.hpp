#pragma once

#include "gui/gui.hpp"
#include "views/compare/lanes.hpp"
#include "views/story/layers.hpp"

#include <future>
#include <thread>

namespace rdmalab::gui {

enum class ComparisonTab : std::uint8_t { Lanes, Headers, Results, Chart, Assumptions };
constexpr auto names(ComparisonTab /*tag*/) {
    using enum ComparisonTab;
    return std::to_array<Name<ComparisonTab>>({{Lanes, "lanes"},
                                               {Headers, "headers"},
                                               {Results, "results"},
                                               {Chart, "chart"},
                                               {Assumptions, "assumptions"}});
}

/// The experiment that a text first points at, as "compare:incast" or "rdmalab compare incast".
std::optional<compare::Experiment> experiment_mentioned_in(std::string_view prose);

/// All that the window shows of a comparison, and does with it. Each change runs the contenders
/// again on other threads, and what was on screen stays there until they have ended.
class Comparison {
public:
    explicit Comparison(compare::Experiment experiment, compare::Values values = {});

    /// Call it before each frame.
    void update(double seconds, Language language);
    /// Says whether the runs that were asked for are on screen by then. Throws what they throw.
    bool wait_for_runs(std::chrono::milliseconds patience);
    /// For how many seconds runs have been on their way.
    std::optional<double> running() const;
    /// Why the latest runs could not be made. Empty if they could.
    const std::string& failure() const { return failure_; }

    compare::Experiment experiment() const { return experiment_; }
    /// Those that differ from the usual ones.
    const compare::Values& values() const { return values_; }
    /// The parameters go back to their usual values, but for those that all experiments share.
    void open(compare::Experiment wanted);
    /// With an empty value, the parameter has its usual one again.
    void set(const std::string& parameter, std::string_view value);
    std::vector<compare::Contender> contenders() const;
    /// The last one stays.
    void toggle(compare::Contender contender);
    void undo();

    /// Null until the experiment's first runs have ended. All that follows needs it.
    const compare::Report* report() const { return report_.get(); }
    std::size_t step() const { return step_; }
    void show_step(std::size_t wanted);
    views::QueueShown queue() const { return queue_; }
    void show_queue(views::QueueShown wanted);
    const views::SharedClock& clock() const { return clock_; }
    const std::vector<views::CompareLane>& lanes() const { return lanes_; }
    /// Of each lane's specimen.
    const std::vector<views::AlignedLayer>& layers() const { return layers_; }

    views::Playhead playhead;
    ComparisonTab tab = ComparisonTab::Lanes;

private:
    struct Job {
        std::future<compare::Report> result{};
        /// After the result, so that it has ended before that goes.
        std::jthread thread{};
    };

    void start();
    void show(compare::Report made);
    void arrange();

    compare::Experiment experiment_;
    compare::Values values_;
    Language language_ = Language::English;
    /// The last is the one that is awaited, if any is. The others have been told to stop.
    std::vector<Job> jobs_;
    std::optional<double> running_;
    std::string failure_;

    std::unique_ptr<compare::Report> report_;
    std::size_t step_ = 0;
    views::QueueShown queue_ = views::QueueShown::Governing;
    views::SharedClock clock_;
    std::vector<views::CompareLane> lanes_;
    std::vector<views::AlignedLayer> layers_;
};

/// From a subject such as "compare:incast:chart", and the other options. Throws InputError.
std::unique_ptr<Comparison> comparison_named_by(const Options& options);

} // namespace rdmalab::gui
