// The workbench's files, and the questions that come before work is lost or a file replaced.

#include "core/base/errors.hpp"
#include "core/base/user_folders.hpp"
#include "gui/workbench/workbench.hpp"
#include "lessons/programs/command_line.hpp"

#include <utility>

namespace rdmalab::gui {

namespace fs = std::filesystem;

std::unique_ptr<Workbench> workbench_named_by(const Options& options) {
    const lessons::RunSettings& settings = options.settings;
    if (settings.backend != trace::BackendKind::Simulator || !settings.parameters.empty() ||
        options.step) {
        throw InputError("--workbench", "it runs on the simulator, and has no parameters or "
                                        "numbered steps; leave out --backend, --set and --at-step");
    }
    if (settings.fabric && !options.subject.empty()) {
        throw InputError("--fabric", fmt::format("{} is to be opened already", options.subject));
    }
    const std::string source =
        settings.fabric.value_or(options.subject.empty() ? "pair" : options.subject);
    try {
        workbench::Opened opened = workbench::open(source);
        for (const auto& [scenario, faults] : settings.faults) {
            std::ranges::copy(faults, std::back_inserter(opened.scenario.faults));
        }
        std::error_code unreadable;
        const fs::path file = fs::canonical(source, unreadable);
        return std::make_unique<Workbench>(std::move(opened), settings.seed,
                                           options.recovery_folder, file);
    } catch (const workbench::Refusal& refusal) {
        throw InputError(source, refusal.in(options.language));
    }
}

void Workbench::begin_new(const std::string& shape) {
    dialog = Dialog::None;
    remark.reset();
    if (shape.empty()) {
        once_safe([this] { start_on({}); });
    } else {
        form = {.shape = shape, .fields = workbench::shape_fields(shape)};
    }
}

void Workbench::choose_file(Purpose purpose) {
    std::string stem = fs::path(name().substr(0, name().find(':'))).stem().string();
    stem = stem.empty() ? "fabric" : stem;
    chooser.purpose = purpose;
    chooser.name = purpose == Purpose::SaveFabric ? stem + ".json"
                   : purpose == Purpose::Open     ? ""
                   : workbench::is_lesson(file_)  ? name()
                                                  : stem + "-lesson";
    dialog = Dialog::Chooser;
    focus_field = true;
    std::error_code unreadable;
    browse(chooser.folder.empty() ? fs::current_path(unreadable) : chooser.folder);
}

void Workbench::browse(const fs::path& folder) {
    attempt([&] {
        const fs::path plain = (folder / "").lexically_normal().parent_path();
        chooser.entries = workbench::entries_of(plain);
        chooser.folder = plain;
        std::erase_if(chooser.entries, [&](const workbench::Entry& entry) {
            return chooser.purpose == Purpose::SaveLesson &&
                   entry.kind == workbench::Entry::Kind::File;
        });
    });
}

fs::path Workbench::chosen_path() const {
    fs::path path =
        (chooser.folder / expand_home(trim(chooser.name)) / "").lexically_normal().parent_path();
    std::error_code unreadable;
    if (chooser.purpose == Purpose::SaveFabric && !path.has_extension() &&
        !fs::is_directory(path, unreadable)) {
        path += ".json";
    }
    return path;
}

void Workbench::accept_name() {
    const fs::path path = chosen_path();
    std::error_code unreadable;
    const bool is_meant = chooser.purpose != Purpose::SaveFabric && workbench::is_lesson(path);
    if (trim(chooser.name).empty()) {
        return;
    }
    focus_field = true;
    if (fs::is_directory(path, unreadable) && !is_meant) {
        browse(path);
        chooser.name.clear();
    } else if (chooser.purpose == Purpose::Open) {
        attempt([&] {
            once_safe([this, path, opened = workbench::open(path.string())] {
                start_on(opened);
                file_ = path;
            });
        });
    } else if (fs::exists(path, unreadable)) {
        dialog = Dialog::Replace;
    } else {
        write(chooser.purpose, path);
    }
    focus_field = dialog == Dialog::Chooser;
}

void Workbench::replace_file() {
    dialog = Dialog::Chooser;
    write(chooser.purpose, chosen_path());
}

void Workbench::save_fabric() {
    std::error_code unreadable;
    if (written_ && written_ == fs::last_write_time(file_, unreadable)) {
        write(Purpose::SaveFabric, file_);
    } else {
        choose_file(Purpose::SaveFabric);
    }
}

void Workbench::write(Purpose purpose, const fs::path& path) {
    const bool done = attempt([&] {
        if (purpose == Purpose::SaveFabric) {
            workbench::save_fabric(scenario(), path);
            history_.note_fabric_saved();
        } else if (can_run() && is_current()) {
            workbench::save_lesson(
                workbench::lesson_files(scenario(), *run_, path.filename().string()), path);
            history_.note_all_saved();
        } else {
            throw workbench::Refusal(can_run() ? "needs-run" : "needs-host");
        }
    });
    if (!done) {
        return;
    }
    std::error_code unreadable;
    file_ = path;
    written_ = purpose == Purpose::SaveFabric ? std::optional(fs::last_write_time(path, unreadable))
                                              : std::nullopt;
    dialog = Dialog::None;
    tell(purpose == Purpose::SaveLesson ? "saved-lesson"
         : history_.has_unsaved_steps() ? "saved-without-steps"
                                        : "saved-fabric",
         // A lesson's path is shown in a command to type.
         {{"name",
           purpose == Purpose::SaveLesson ? programs::line_of({path.string()}) : path.string()}});
    keep_unsaved_work();
    if (waiting_) {
        once_safe(std::exchange(waiting_, {}));
    }
}

void Workbench::once_safe(std::function<void()> action) {
    if (history_.has_unsaved_work()) {
        waiting_ = std::move(action);
        dialog = Dialog::Unsaved;
        remark.reset();
    } else {
        action();
    }
}

void Workbench::save_and_go_on() {
    history_.has_unsaved_steps() ? choose_file(Purpose::SaveLesson) : save_fabric();
}

void Workbench::discard_and_go_on() {
    dialog = Dialog::None;
    recovery_.discard(history_);
    std::exchange(waiting_, {})();
}

std::optional<fs::path> Workbench::keep_unsaved_work() {
    auto earlier = std::exchange(remark, std::nullopt);
    if (attempt([&] { recovery_.keep(history_); })) {
        remark = std::move(earlier);
    }
    return recovery_.copy();
}

void Workbench::recover() {
    dialog = Dialog::None;
    once_safe([this] {
        attempt([&] {
            start_on(recovery_.adopt());
            history_.note_nothing_saved();
        });
        can_recover_ = recovery_.abandoned().has_value();
    });
}

} // namespace rdmalab::gui
