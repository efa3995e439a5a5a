#include "gui/session/hardware_run.hpp"

#include "core/base/errors.hpp"
#include "core/base/files.hpp"
#include "core/base/installation.hpp"
#include "core/base/process.hpp"
#include "lessons/runner/commands.hpp"

#include <mutex>
#include <thread>

namespace rdmalab::gui {
namespace {

namespace fs = std::filesystem;

constexpr int exit_check_failed = 1;
constexpr int exit_bad_input = 2;
constexpr int exit_no_device = 3;
constexpr const char* errors_file = "errors.txt";
constexpr const char* trace_file = "run.trace";

/// The child works in `folder`, since that is all that the virtual machine can write.
int run_child(std::vector<std::string> command, const fs::path& folder,
              const std::stop_token& stop) {
    ChildProcess child(std::move(command),
                       {.folder = folder, .output = "/dev/null", .errors = folder / errors_file});
    constexpr int polls_to_tidy_up = 250;
    int polls_since_stop = 0;
    while (!child.has_ended() && polls_since_stop < polls_to_tidy_up) {
        if (stop.stop_requested() && polls_since_stop++ == 0) {
            child.ask_to_stop();
        }
        std::this_thread::sleep_for(20ms);
    }
    return child.end();
}

/// The child gets a copy of the lesson that is on screen, wherever that came from.
std::vector<std::string> prepare(const lessons::Lesson& lesson,
                                 const lessons::RunSettings& settings, const Programs& programs,
                                 const fs::path& folder) {
    fs::create_directory(folder / "lesson");
    for (const auto& [name, contents] : lesson.files) {
        OutputFile file(folder / "lesson" / fs::path(name).filename());
        file.stream() << contents;
        file.commit();
    }
    // The child is not asked, and a saved run's files may hold more than the lesson that was shown.
    lessons::Lesson copy = lessons::load_lesson((folder / "lesson").string());
    copy.name = lesson.name;
    copy.is_built_in = lesson.is_built_in;
    lessons::require_agreement(copy, settings);
    std::vector<std::string> command{programs.rdmalab.string(),
                                     "lesson",
                                     "run",
                                     "./lesson",
                                     "--allow-commands",
                                     "--backend",
                                     "hw",
                                     "--trace",
                                     trace_file};
    for (const auto& [name, value] : settings.parameters) {
        command.push_back(fmt::format("--set={}={}", name, value));
    }
    for (const std::string& device : settings.devices) {
        command.push_back("--device=" + device);
    }
    if (settings.gid_index) {
        command.push_back(fmt::format("--gid-index={}", *settings.gid_index));
    }
    return command;
}

std::string last_words(const fs::path& folder, const std::string& program, int status) {
    constexpr std::size_t most_lines = 6;
    const std::string all =
        fs::exists(folder / errors_file) ? read_text_file(folder / errors_file) : "";
    const auto lines = split(trim(all), '\n');
    const std::string said = join(
        {lines.end() - static_cast<long>(std::min(lines.size(), most_lines)), lines.end()}, "\n");
    if (!said.empty()) {
        return said;
    }
    return status == ChildProcess::not_started
               ? "cannot start " + program
               : fmt::format("{} ended with status {}", program, status);
}

} // namespace

Programs Programs::own() {
    return {own_program(), find_companion(RDMALAB_SOFTROCE_VM, "SoftRoCE")};
}

lessons::LessonRun run_on_hardware(const lessons::Lesson& lesson,
                                   const lessons::RunSettings& settings, const Programs& programs,
                                   const std::stop_token& stop,
                                   const std::function<void()>& on_vm) {
    if (settings.peer) {
        // The connection is this process's, and carries one run at a time.
        static std::mutex connection;
        const std::scoped_lock turn(connection);
        std::atomic<bool> cancel = false;
        const std::stop_callback on_stop(stop, [&] { cancel = true; });
        return lessons::run_lesson(lesson, settings, &cancel);
    }
    // A virtual machine would not have what this one lacks.
    lessons::require_programs(lesson, settings);
    const ScratchFolder scratch;
    const fs::path& folder = scratch.path();
    std::vector<std::string> command = prepare(lesson, settings, programs, folder);
    int status = run_child(command, folder, stop);
    // Whoever names a device means that one, and no stand-in.
    if (status == exit_no_device && settings.devices.empty() && !stop.stop_requested()) {
        on_vm();
        command.insert(command.begin(), programs.softroce_vm.string());
        status = run_child(command, folder, stop);
    }
    if (status == exit_bad_input) {
        throw InputError("", last_words(folder, command.front(), status));
    }
    if (status > exit_check_failed || !fs::exists(folder / trace_file)) {
        throw MissingFacility(last_words(folder, command.front(), status));
    }
    lessons::LessonRun run = lessons::open_run(folder / trace_file);
    run.lesson = lesson;
    run.settings = settings;
    return run;
}

} // namespace rdmalab::gui
