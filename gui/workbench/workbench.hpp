#pragma once

// What the workbench shows and can be asked to do, without drawing. The session runs its scenario.

#include "gui/gui.hpp"
#include "gui/session/key.hpp"
#include "views/panels/walkthrough.hpp"
#include "views/workbench/files.hpp"
#include "views/workbench/forms.hpp"
#include "views/workbench/history.hpp"
#include "views/workbench/recovery.hpp"
#include "views/workbench/settings.hpp"
#include "views/workbench/sketch.hpp"

namespace rdmalab::gui {

using workbench::Field;
using workbench::Part;

/// How the editor is looking at the fabric, and what the pointer is doing there.
struct EditorView {
    enum class Tool : std::uint8_t { Select, Host, Switch, Cable };
    enum class Gesture : std::uint8_t { None, Ignored, Pan, Move, Cable };

    Tool tool = Tool::Select;
    Part selection{};
    /// The box in which a new cable's first end is.
    std::string loose_end{};
    views::Point middle{};
    float zoom = 1;
    /// At the next frame: show all of it, or at least the selection.
    bool must_fit = true;
    bool must_reveal = false;
    Gesture gesture = Gesture::None;
    /// Where the press began, and where the pointer last was, on the screen.
    views::Point pressed_at{};
    views::Point held_at{};
};

/// Fields that take the place of the side panel until they are submitted.
struct OpenForm {
    /// A step's form, or else the name of a shape.
    const workbench::Form* form = nullptr;
    std::string shape{};
    std::vector<Field> fields{};
    /// The step that it changes, if it adds none.
    std::optional<std::size_t> step{};
};

enum class Purpose : std::uint8_t { Open, SaveFabric, SaveLesson };

struct Chooser {
    Purpose purpose = Purpose::Open;
    std::filesystem::path folder{};
    std::vector<workbench::Entry> entries{};
    std::string name{};
};

enum class Dialog : std::uint8_t { None, File, Shapes, Steps, Chooser, Unsaved, Replace };

/// The outcome of the latest thing that was asked for, if there is something to say of it.
struct Remark {
    views::Tone tone = views::Tone::Bad;
    /// The setting that was refused, by its place among `settings`.
    std::optional<std::size_t> setting{};
    lessons::Localised text{};
};

using MakeRun = std::function<lessons::LessonRun(const std::atomic<bool>* cancel)>;

class Workbench {
public:
    enum class Mode : std::uint8_t { Build, Run };

    /// `file` is what was opened, if anything.
    Workbench(workbench::Opened opened, std::uint64_t seed,
              std::optional<std::filesystem::path> recovery_folder,
              const std::filesystem::path& file = {});

    const workbench::History& history() const { return history_; }
    const workbench::Scenario& scenario() const { return history_.now(); }
    const workbench::Sketch& sketch() const { return sketch_; }
    /// Of what is selected.
    const std::vector<workbench::Setting>& settings() const { return settings_; }
    /// Of its file or its shape. Empty for a fabric that has neither.
    std::string name() const;

    Mode mode = Mode::Build;
    EditorView view;
    std::optional<OpenForm> form;
    Dialog dialog = Dialog::None;
    Chooser chooser;
    std::optional<Remark> remark;
    /// For one frame: put the cursor in the first field.
    bool focus_field = false;
    /// For one frame: Enter or Escape was pressed in a field, and counts once its text is taken.
    std::optional<Key> key_in_field;
    /// The dialog, and whether there was a form, when the keyboard's focus was last seen to.
    std::pair<Dialog, bool> focused_on{};

    // ---- Editing. What is refused leaves a remark, and changes nothing.
    void show(Mode wanted);
    void select(Part part);
    void select_neighbour(bool later);
    /// Without a place, beside the latest of its kind.
    void add_box(bool is_switch, std::optional<views::Point> place = {});
    /// One end of a cable goes into this box: the first, or else the second.
    void plug(const std::string& box);
    void move_selection(views::Point by, std::string_view gesture = {});
    void remove_selection();
    void tidy();
    void set(std::size_t setting, const std::string& value);
    void begin_step(const workbench::Form& kind);
    void edit_step(std::size_t step);
    void remove_step(std::size_t step);
    void move_step(std::size_t step, bool later);
    void set_faults(std::vector<std::string> faults);
    void submit_form();
    void undo();
    void redo();

    // ---- Files
    /// With no shape, an empty fabric.
    void begin_new(const std::string& shape);
    void choose_file(Purpose purpose);
    void browse(const std::filesystem::path& folder);
    /// Goes into the folder that the chooser names, or else does what it is for.
    void accept_name();
    /// Asks for a name unless this workbench has written the file, and nothing else has since.
    void save_fabric();
    /// The file that the chooser names.
    std::filesystem::path chosen_path() const;
    void replace_file();
    /// Does it now if nothing is unsaved, and otherwise once the work is saved or given up.
    void once_safe(std::function<void()> action);
    void save_and_go_on();
    void discard_and_go_on();
    /// Returns where the recovery copy is, if one is needed and has been written.
    std::optional<std::filesystem::path> keep_unsaved_work();
    /// Whether an earlier workbench had left such a copy, when this one began or last recovered.
    bool can_recover() const { return can_recover_; }
    void recover();
    /// Enter, for the dialog or the form that is open.
    void confirm();
    /// Closes the topmost thing. Says whether there was one.
    bool dismiss();

    // ---- Runs
    bool can_run() const { return !scenario().fabric.hosts.empty(); }
    /// Whether the scenario has changed since its run was last taken.
    bool wants_run() const;
    /// What makes the run, on any thread.
    MakeRun take_run(Language language);
    /// Moves its player to the step that was changed last. Says whether its fabric is another than
    /// that of the run before. The walkthrough must last until the next has come.
    bool receive(views::Walkthrough& walk, bool keeps_place);
    /// Whether the run on screen is the scenario's.
    bool is_current() const { return shown_ && shown_->runs_like(history_.fingerprint()); }

private:
    /// Says whether it was done.
    bool attempt(const std::function<void()>& action);
    bool change(const std::function<void(workbench::Scenario&)>& edit,
                std::string_view gesture = {});
    void refresh();
    void start_on(workbench::Opened opened);
    void write(Purpose purpose, const std::filesystem::path& path);
    void tell(std::string_view id, const views::Details& details = {},
              views::Tone tone = views::Tone::Good);

    workbench::History history_;
    std::uint64_t seed_;
    workbench::Recovery recovery_;
    bool can_recover_;
    workbench::Sketch sketch_;
    std::vector<workbench::Setting> settings_;
    /// What was opened or saved last, and when this workbench wrote it.
    std::filesystem::path file_;
    std::optional<std::filesystem::file_time_type> written_;
    /// What waits for the work to be saved or given up.
    std::function<void()> waiting_;
    std::optional<workbench::Fingerprint> taken_;
    std::optional<workbench::Fingerprint> shown_;
    const lessons::LessonRun* run_ = nullptr;
    /// Of the scenario's steps, the one to play when the run comes.
    std::optional<std::size_t> step_to_play_;
};

/// Throws InputError.
std::unique_ptr<Workbench> workbench_named_by(const Options& options);

} // namespace rdmalab::gui
