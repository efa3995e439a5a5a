#pragma once

#include "core/trace/sieve.hpp"
#include "lessons/progress.hpp"
#include "views/panels/fabric/link_faults.hpp"
#include "views/panels/fabric/path_map.hpp"
#include "views/panels/host/host_panel.hpp"
#include "views/panels/landmarks.hpp"
#include "views/panels/map/structure.hpp"
#include "views/panels/packets/flights.hpp"
#include "views/panels/packets/header_view.hpp"
#include "views/panels/player.hpp"
#include "views/panels/traffic/traffic.hpp"
#include "views/panels/traffic/traffic_plots.hpp"
#include "views/story/ladder.hpp"
#include "views/story/narration.hpp"

namespace rdmalab::views {

Tone tone_of(const Narration& narration);

/// A student's way through one run of a lesson: where they are, and all that may be shown there.
/// It gives nothing that the student has not come to, so no view can give an answer away.
class Walkthrough {
public:
    /// Indexes every trace, which takes a moment for a large one. So does the first look at a
    /// ladder in another language than this.
    explicit Walkthrough(lessons::LessonRun run, Language language = Language::English);
    Walkthrough(const Walkthrough&) = delete;
    Walkthrough& operator=(const Walkthrough&) = delete;
    ~Walkthrough() = default;

    /// Takes up the place and the answers from another run of the same lesson.
    void follow(const Walkthrough& earlier);
    lessons::Standing standing() const { return {player_.stop().step, furthest_, answers_}; }
    void stand(const lessons::Standing& wanted);

    const lessons::LessonRun& run() const { return run_; }
    Player& player() { return player_; }
    const Player& player() const { return player_; }

    const lessons::Step& step_at(std::size_t number) const;
    const lessons::Step& step() const { return step_at(player_.stop().step); }
    const lessons::StepResult& result() const;
    const lessons::Scenario& scenario() const;
    const lessons::ScenarioRun& scenario_run() const;
    const trace::Trace& trace() const { return scenario_run().trace; }
    const TraceIndex& index() const { return indexes_[player_.step().scenario]; }
    const TraceIndex& index(std::size_t of_scenario) const { return indexes_[of_scenario]; }
    const trace::Coverage& coverage() const { return study().traffic.coverage(); }
    const PathMap& path() const { return study().path; }
    const Flights& flights() const { return study().flights; }
    /// The `most` packets that have been under way longest.
    auto in_flight(std::size_t most) const { return flights().at(player_.stop().cursor, most); }
    /// Of one of `hosts`. Its state holds no other.
    Moment moment(HostId host, Language language);
    FabricState fabric() const { return {study().history, player_.stop().cursor}; }
    const Cabling& cabling() const { return study().history.cabling(); }
    const Traffic& traffic() const { return study().traffic; }
    const Structure& structure() const { return study().structure; }
    LinkFaults link_faults(LinkId link) const;
    /// This step; or if nothing happens in it, as in a question, the latest in which something did.
    const lessons::StepResult& eventful_step() const;
    /// Of that step, from its first traffic to its last.
    TimeSpan busy_span() const;
    /// Over that span, of these ports or else of the busiest.
    const TrafficPlots& traffic_plots(const std::vector<fabric::PortRef>& ports,
                                      Language language) const;
    const HeaderView& headers(Language language) const;
    /// Moves to the latest event of this step that is no later than `time`, or else to its first.
    void go_to_time(Time time);

    /// Of the whole scenario; `ladder_rows` are those that have begun.
    const Ladder& ladder(Language language) { return indexed_ladder(language).ladder; }
    std::span<const LadderRow> ladder_rows(Language language);
    /// The number of the first row that is of this event or a later one.
    std::size_t row_of(trace::EventId event, Language language);
    /// Among those that have begun, going round. Without one to start from, the first or the last.
    std::optional<PacketId> neighbour_of(std::optional<PacketId> packet, bool later,
                                         Language language);
    /// The latest verb or socket call of this step, unless a filter may have left out later ones.
    trace::Cause latest_call() const;
    /// The hosts on which programs run in this scenario.
    const std::vector<HostId>& hosts() const { return study().landmarks.hosts(); }
    /// The host, other than the first, on which something happened last. There must be one.
    HostId busy_peer() const;

    /// Hardware has them only where it could capture.
    bool has_packets() const { return study().landmarks.has_packets(); }
    /// The findings up to the furthest that the student has been in this scenario, so that they
    /// stay listed after a jump to a cause. Those that another's account tells of are left out.
    FindingList findings() const;
    /// The finding, and then those behind it, the root cause last.
    std::vector<trace::FindingId> with_causes(trace::FindingId id) const;
    /// Whether this step has so far brought a warning or an error.
    bool step_has_finding() const;
    /// Of `findings`, which must not be empty: the latest that the cursor has passed, unless
    /// this step has had a graver one.
    trace::FindingId finding_in_focus() const;
    /// Moves to the event behind the finding.
    void go_to_finding(trace::FindingId id);
    /// The packet must be in the trace.
    const trace::PacketSent& sent(PacketId packet) const;
    /// The packet that the cursor is at; at the end of a step, the step's first.
    std::optional<PacketId> packet_in_focus(Language language);

    /// Notes how far the student has come. Call it after moving the player.
    void note_progress();
    bool has_reached(std::size_t step) const { return step <= furthest_; }
    void answer(std::size_t choice);
    std::optional<std::size_t> answer() const;
    /// The student has answered this step's question, or has moved on from it.
    bool may_show_answer() const;

private:
    /// One scenario, indexed. Its members refer to each other, so it must not move.
    struct Study {
        explicit Study(const lessons::ScenarioRun& scenario);

        FabricHistory history;
        Traffic traffic;
        Structure structure;
        PathMap path;
        Flights flights;
        Landmarks landmarks;
        std::map<HostId, trace::History> hosts;
        /// One for each step.
        std::vector<TimeSpan> busy_spans;
        std::map<Language, IndexedLadder> ladders;
    };

    const Study& study() const { return studies_[player_.step().scenario]; }
    const IndexedLadder& indexed_ladder(Language language);
    const IndexedLadder& indexed_ladder(std::size_t scenario, Language language);

    lessons::LessonRun run_;
    // One of each for every scenario:
    std::vector<TraceIndex> indexes_;
    std::deque<Study> studies_;

    Player player_;
    std::optional<std::size_t> cpu_step_;
    std::map<HostId, std::map<trace::CpuTask, trace::CpuUse>> cpu_before_;
    Memo<std::tuple<std::size_t, std::vector<fabric::PortRef>, Language>, TrafficPlots> plots_;
    Memo<std::pair<std::size_t, Language>, HeaderView> headers_;
    std::map<std::size_t, std::size_t> answers_;
    std::size_t furthest_ = 0;
    /// For each scenario, the furthest cursor in this run.
    std::map<std::size_t, std::size_t> seen_;
};

} // namespace rdmalab::views
