// Which key asks for which command.

#include "gui/session/commands.hpp"

#include <algorithm>

namespace rdmalab::gui {
namespace {

constexpr auto all_bindings = std::to_array<Binding>({
    {Command::NextStep, Key::Right, "→", "next-step"},
    {Command::PreviousStep, Key::Left, "←", "previous-step"},
    {Command::NextEvent, Key::Down, "↓", "next-event"},
    {Command::PreviousEvent, Key::Up, "↑", "previous-event"},
    {Command::Play, Key{' '}, "Space", "play"},
    {Command::Replay, Key{'r'}, "R", "replay"},
    {Command::RunUntil, Key{'j'}, "J", "until"},
    {Command::Faster, Key{'+'}, "+", "faster"},
    {Command::Slower, Key{'-'}, "−", "slower"},
    {Command::FirstStep, Key::Home, "Home", "first-step"},
    {Command::LastStep, Key::End, "End", "last-step"},
    {Command::PageDown, Key::PageDown, "PgDn", "page-down"},
    {Command::PageUp, Key::PageUp, "PgUp", "page-up"},
    {Command::Edit, Key{'e'}, "E", "edit"},
    {Command::Undo, Key{'u'}, "U", "undo"},
    {Command::NextPacket, Key{']'}, "]", "next-packet"},
    {Command::PreviousPacket, Key{'['}, "[", "previous-packet"},
    {Command::NextHeader, Key{'h'}, "H", "next-header"},
    {Command::Drop, Key{'x'}, "X", "drop"},
    {Command::NextFinding, Key{'f'}, "F", "next-finding"},
    {Command::NextTab, Key{'d'}, "D", "next-tab"},
    {Command::NextHost, Key{'o'}, "O", "next-host"},
    {Command::NextView, Key{'v'}, "V", "next-view"},
    {Command::Search, Key{'/'}, "/", "search"},
    {Command::ZoomIn, Key{'.'}, ".", "zoom-in"},
    {Command::ZoomOut, Key{','}, ",", "zoom-out"},
    {Command::Fit, Key{'0'}, "0", "fit"},
    {Command::Cut, Key{'c'}, "C", "cut"},
    {Command::Enlarge, Key{'z'}, "Z", "enlarge"},
    {Command::Lessons, Key{'l'}, "L", "lessons"},
    {Command::NextLesson, Key{'n'}, "N", "next-lesson"},
    {Command::Compare, Key{'m'}, "M", "compare"},
    {Command::Workbench, Key{'w'}, "W", "workbench"},
    {Command::Backend, Key{'b'}, "B", "backend"},
    {Command::Language, Key{'t'}, "T", "language"},
    {Command::Theme, Key{'i'}, "I", "theme"},
    {Command::LargerText, Key::ControlPlus, "Ctrl +", "larger-text"},
    {Command::SmallerText, Key::ControlMinus, "Ctrl −", "smaller-text"},
    {Command::Present, Key{'p'}, "P", "present"},
    {Command::Glossary, Key{'g'}, "G", "glossary"},
    {Command::Menu, Key::F10, "F10", "menu"},
    {Command::Export, Key{'s'}, "S", "export"},
    {Command::Keys, Key{'?'}, "?", "keys"},
    {Command::Dismiss, Key::Escape, "Esc", "dismiss"},
});

struct ComparisonCommand {
    Command command;
    /// Empty if it is explained as in a lesson.
    std::string_view name{};
    /// The command whose key it takes, if not its own. The clock runs across, so the arrows swap.
    std::optional<Command> key_of{};
};

constexpr auto comparison_commands = std::to_array<ComparisonCommand>({
    {Command::Play},
    {Command::Replay, "compare.replay"},
    {Command::NextEvent, "compare.forward", Command::NextStep},
    {Command::PreviousEvent, "compare.back", Command::PreviousStep},
    {Command::FirstStep, "compare.start"},
    {Command::LastStep, "compare.end"},
    {Command::Faster},
    {Command::Slower},
    {Command::NextStep, "compare.next-step", Command::NextEvent},
    {Command::PreviousStep, "compare.previous-step", Command::PreviousEvent},
    {Command::PageDown, "compare.page-down"},
    {Command::PageUp, "compare.page-up"},
    {Command::Edit, "compare.edit"},
    {Command::Undo, "compare.undo"},
    {Command::NextView, "compare.next-tab"},
    {Command::Enlarge, "compare.enlarge"},
    {Command::Export},
    {Command::Lessons},
    {Command::Compare, "compare.leave"},
    {Command::Language},
    {Command::Theme},
    {Command::LargerText},
    {Command::SmallerText},
    {Command::Present},
    {Command::Glossary},
    {Command::Menu},
    {Command::Keys},
    {Command::Dismiss, "compare.dismiss"},
});

} // namespace

std::span<const Binding> bindings() {
    return all_bindings;
}

const Binding& binding_of(Command command) {
    return *std::ranges::find(all_bindings, command, &Binding::command);
}

std::span<const Binding> comparison_bindings() {
    static const std::vector<Binding> all = [] {
        std::vector<Binding> made;
        for (const auto& [command, name, key_of] : comparison_commands) {
            const Binding& usual = binding_of(key_of.value_or(command));
            made.push_back({command, usual.key, usual.cap, name.empty() ? usual.name : name});
        }
        return made;
    }();
    return all;
}

} // namespace rdmalab::gui
