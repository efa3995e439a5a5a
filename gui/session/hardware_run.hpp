#pragma once

#include "lessons/run.hpp"

#include <functional>
#include <stop_token>

namespace rdmalab::gui {

/// The programs that a run on hardware starts.
struct Programs {
    std::filesystem::path rdmalab{};
    std::filesystem::path softroce_vm{};

    /// This very program, and the script that came with it.
    static Programs own();
};

/// Runs a lesson in a child process, so that no driver can hang or crash the window: on this
/// machine's device or, if it has none, on SoftRoCE in a virtual machine, after calling `on_vm`.
/// However it ends, it leaves no process and no file. Throws InputError, or MissingFacility with
/// what the child said; also when it is stopped.
lessons::LessonRun run_on_hardware(const lessons::Lesson& lesson,
                                   const lessons::RunSettings& settings, const Programs& programs,
                                   const std::stop_token& stop, const std::function<void()>& on_vm);

} // namespace rdmalab::gui
