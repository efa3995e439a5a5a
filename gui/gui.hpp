#pragma once

#include "lessons/run.hpp"
#include "views/drawing/palette.hpp"
#include "views/panels/layout.hpp"

namespace rdmalab::gui {

struct Size {
    int width = 0;
    int height = 0;
};

/// The smallest window in which every panel fits.
inline constexpr Size smallest_size{1100, 640};

struct Options {
    /// A lesson's name or folder, a trace file, or a fabric. If empty, the course's first lesson.
    std::string subject{};
    lessons::RunSettings settings{};
    Language language = Language::English;
    /// Without one, a window takes most of the screen and a screenshot is 1280x720.
    std::optional<Size> size{};
    /// Open at the end of this step. Steps are numbered through the whole lesson, from 1.
    std::optional<std::size_t> step{};
    /// Write a PNG of the first view and return, without showing a window.
    std::optional<std::filesystem::path> screenshot{};
    /// If not, the language is the locale's, and one that was chosen in the window comes first.
    bool language_is_chosen = false;
    /// Without these a window has what was last chosen in one, and a screenshot the defaults.
    std::optional<views::Theme> theme{};
    std::optional<unsigned> text_size{};
    std::optional<std::string> view{};
    bool presenting = false;
    /// The subject, or else the settings' fabric, is then a fabric or a lesson that was saved
    /// there.
    bool workbench = false;
    /// Where the student's progress is kept. Without one, none is read or written.
    std::optional<std::filesystem::path> progress_file{};
    /// Where the workbench keeps copies of unsaved work. Without one, it keeps none.
    std::optional<std::filesystem::path> recovery_folder{};
    /// Those that the subject has now, and no later ones.
    bool allows_commands = false;
};

/// Whether rdmalab was built with the GUI, and a display is named in the environment.
bool has_display();

/// Returns when the window is closed. Throws InputError for a bad subject, setting, size or step,
/// and MissingFacility without a display, a font or the GUI's libraries.
void run(const Options& options);

} // namespace rdmalab::gui
