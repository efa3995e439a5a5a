#pragma once

#include "gui/compare/comparison.hpp"
#include "gui/gui.hpp"
#include "gui/session/hardware_run.hpp"
#include "lessons/progress.hpp"
#include "views/glossary.hpp"
#include "views/panels/conditions.hpp"
#include "views/panels/layout.hpp"
#include "views/panels/map/explorer.hpp"

namespace rdmalab::gui {

using views::Theme;

class Workbench;

enum class DetailsTab : std::uint8_t { Events, Packet, Findings };
enum class Overlay : std::uint8_t {
    None,
    Lessons,
    Keys,
    Menu,
    Glossary,
    Conditions,
    Export,
    Agreement
};

/// What the student has picked out. All panels share it, and it lasts until the step changes.
struct Selection {
    std::optional<PacketId> packet{};
    std::optional<HostId> host{};
    std::optional<DetailsTab> tab{};
    std::optional<trace::FindingId> finding{};
    /// Of the packet, by its place in it.
    std::optional<std::size_t> header{};
};

struct ExportOutcome {
    bool saved = false;
    /// The file, or why it was not written.
    std::string words{};
};

struct Exporting {
    /// As it was typed. Empty for the current one.
    std::string folder{};
    std::optional<ExportOutcome> outcome{};
    /// The menu stands aside until the window has taken its picture.
    bool wants_screen = false;
};

/// How the student has arranged the window.
struct Arrangement {
    Language language = Language::English;
    /// Whether the machine has a font for it.
    bool has_chinese = true;
    Overlay overlay = Overlay::None;
    Theme theme = Theme::Light;
    /// In per cent: the one that was chosen, if any, and the one that the window has.
    std::optional<unsigned> text_size{};
    unsigned shown_text_size = 100;
    bool presenting = false;
    /// The screen has room for one pane only, and this is the one.
    bool one_pane = false;
    views::Pane pane = views::Pane::Workspace;
    /// What has been typed to narrow the overlay's list, and the entry that is chosen in it.
    std::string filter{};
    std::size_t choice = 0;
    /// What lay ahead when that list was opened, and the one that was last run to.
    std::vector<views::Condition> conditions{};
    views::Condition last_condition{};
    bool packets_enlarged = false;
    bool fabric_enlarged = false;
    bool comparison_enlarged = false;
    /// For one frame: put the cursor in the map's search field.
    bool focus_search = false;
    /// For one frame: put the cursor in the step's first field, and turn the lesson's page.
    bool focus_field = false;
    /// For one frame: the parameter whose value was just refused, so that typing can go on there.
    std::string refocus{};
    int pages_to_turn = 0;
    Exporting exporting{};
};

/// A run that has been asked for and is not yet on screen.
struct Progress {
    trace::BackendKind backend{};
    bool in_vm = false;
    double seconds = 0;
};

/// Why the latest run could not be made. The run before it stays on screen.
struct Failure {
    std::string message{};
    trace::BackendKind backend{};
    /// The parameter whose new value was refused, if that was the cause, and the value.
    std::string parameter{};
    std::string typed{};
    /// The lesson was saved with mistakes, and the message has a line for each.
    bool of_reload = false;
};

/// The packet that a fault drops, if it is one that a click makes.
std::optional<PacketId> dropped_by(std::string_view fault);

/// All that the window shows and does, without the window. Every change that the student makes
/// runs the lesson again on another thread; `update` puts the result on screen.
class Session {
public:
    /// Throws InputError. A run on hardware is only started; any other first run is waited for, and
    /// throws RunStuck once another thread sets `cancel`.
    Session(const Options& options, Programs programs, const std::atomic<bool>* cancel = nullptr);
    /// Of a run that has been made already.
    Session(lessons::LessonRun run, Language language);
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session();

    /// Call it before each frame.
    void update(double seconds);
    /// Says whether the run that was asked for is on screen by then. Throws what that throws.
    bool wait_for_run(std::chrono::milliseconds patience);
    bool playing() const;

    const std::vector<lessons::Lesson>& course() const { return course_; }
    const lessons::Lesson& lesson() const;
    /// Null until the first run has ended.
    views::Walkthrough* walkthrough() { return walkthrough_.get(); }
    /// The backend that made what is on screen.
    std::optional<trace::BackendKind> backend() const;
    std::optional<Progress> progress() const;
    const std::optional<Failure>& failure() const { return failure_; }
    /// Those of the run that is on its way, or else of the run on screen.
    const lessons::RunSettings& settings() const;

    /// Null unless a comparison is shown, in front of the lesson.
    Comparison* comparison() { return compares_ ? comparison_.get() : nullptr; }
    /// Goes to the experiment that the step mentions, or else to the last one shown; or back.
    void toggle_comparison();

    /// Null unless it is shown, in place of a lesson.
    Workbench* workbench() { return compares_ ? nullptr : workbench_.get(); }
    /// On the fabric that is on screen, if that is a simulated one.
    void open_workbench();
    /// Unsaved work is asked about first, as it is before a lesson is opened.
    void close();
    bool is_closed() const { return closed_; }
    /// As the workbench does, if there is one.
    std::optional<std::filesystem::path> keep_unsaved_work();

    Selection& selection() { return selection_; }
    Arrangement& arrangement() { return arrangement_; }
    views::Explorer& explorer() { return explorer_; }
    views::Emphasis emphasis() const;
    /// What is selected, or else what suits the moment.
    std::optional<PacketId> packet();
    DetailsTab tab();

    /// A trace that no lesson made can be looked at, and not run again.
    bool can_run_on(trace::BackendKind backend) const;
    void open_lesson(std::size_t index_in_course);
    std::optional<std::size_t> place_in_course() const;
    std::optional<std::size_t> next_lesson() const;
    void use_backend(trace::BackendKind backend);
    /// With an empty value, the parameter has its usual value again.
    void set_parameter(const std::string& name, const std::string& value);
    bool can_drop(PacketId packet);
    void drop(PacketId packet);
    /// In this scenario, in order.
    std::vector<PacketId> drops() const;
    /// Delivers this packet again. Later drops go too: those packets may no longer exist.
    void undo_drop(PacketId packet);
    bool can_change_links() const;
    /// Runs again with these faults in this scenario.
    void set_faults(std::vector<std::string> faults);
    bool has_changes() const;
    void undo_changes();
    void show_finding(trace::FindingId finding);
    /// Opens the list of conditions, at the one that was last run to.
    void list_conditions();
    void run_until(const views::Condition& condition);
    /// The terms that a lesson of the course uses.
    const std::set<const views::Term*>& terms_of(const lessons::Lesson& of_course);
    /// Those of the run that waits for the user to agree, if one does.
    std::vector<lessons::ShellCommand> commands_to_agree() const;
    void agree();
    /// Gives up the run that is on its way, and forgets a failure.
    void dismiss();

    /// Of the lesson that the window was opened with, if it was.
    std::optional<std::filesystem::path> lesson_folder() const;
    /// Runs that lesson again if it is on screen and its files have changed, keeping the place.
    void reload();
    lessons::Tally tally(const lessons::Lesson& of_course) const;
    void forget_progress(std::size_t index_in_course);

private:
    struct Request;
    class Job;
    struct Source {
        std::filesystem::path folder;
        std::string name;
        std::uint32_t number;
    };

    Request again() const;
    void forget_selection();
    void leave_workbench(std::function<void()> then);
    void run_workbench(Request request);
    void start(Request request);
    void show(const Request& request, std::unique_ptr<views::Walkthrough> made);
    void take_up_progress(const Request& request, views::Walkthrough& made);
    void record_progress();

    Programs programs_;
    std::vector<lessons::Lesson> course_;
    std::map<std::string, std::set<const views::Term*>> terms_;
    /// What the window was opened with.
    lessons::Lesson first_lesson_;
    lessons::RunSettings first_settings_;
    std::optional<std::size_t> first_step_;
    std::optional<Source> source_;
    lessons::ProgressFile student_;
    std::optional<std::filesystem::path> recovery_folder_;
    /// Nothing unless what is on screen is a lesson that is being taken.
    std::optional<lessons::Standing> recorded_;

    std::unique_ptr<views::Walkthrough> walkthrough_;
    std::unique_ptr<Job> job_;
    std::unique_ptr<Request> unagreed_;
    /// Jobs that were told to stop, until they have ended.
    std::vector<std::unique_ptr<Job>> abandoned_;
    std::optional<Failure> failure_;
    Selection selection_;
    std::size_t step_of_selection_ = 0;
    Arrangement arrangement_;
    views::Explorer explorer_;
    std::unique_ptr<Comparison> comparison_;
    bool compares_ = false;
    std::unique_ptr<Workbench> workbench_;
    std::unique_ptr<Workbench> left_workbench_;
    bool closed_ = false;
};

} // namespace rdmalab::gui
