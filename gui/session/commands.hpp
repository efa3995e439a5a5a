#pragma once

// What the student can ask for, by key or by button. One table gives each command's keys, for
// handling them, for the buttons that show them and for the list of keys.

#include "gui/session/key.hpp"
#include "gui/session/session.hpp"

namespace rdmalab::gui {

enum class Command : std::uint8_t {
    NextStep,
    PreviousStep,
    NextEvent,
    PreviousEvent,
    Play,
    Replay,
    Faster,
    Slower,
    FirstStep,
    LastStep,
    PageDown,
    PageUp,
    Edit,
    Undo,
    NextPacket,
    PreviousPacket,
    NextHeader,
    Drop,
    NextFinding,
    NextTab,
    NextHost,
    NextView,
    Search,
    ZoomIn,
    ZoomOut,
    Fit,
    Cut,
    Enlarge,
    // From here on they are global.
    Lessons,
    NextLesson,
    Compare,
    Workbench,
    Backend,
    Language,
    Theme,
    LargerText,
    SmallerText,
    Present,
    RunUntil,
    Glossary,
    Menu,
    Export,
    Keys,
    Dismiss,
};

/// Whether it is about the window, and not about the run that is shown there.
constexpr bool is_global(Command command) {
    return command >= Command::Lessons;
}

struct Binding {
    Command command;
    Key key;
    /// As the key is labelled.
    std::string_view cap;
    /// The command is explained by the message "gui.key.NAME".
    std::string_view name;
};

std::span<const Binding> bindings();
/// Those that hold while a comparison is shown.
std::span<const Binding> comparison_bindings();
const Binding& binding_of(Command command);

void perform(Command command, Session& session);
/// Also answers a question or opens an experiment by its digit, and moves through the list of
/// lessons.
void press(Key key, Session& session);

} // namespace rdmalab::gui
