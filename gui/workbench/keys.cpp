#include "gui/workbench/parts.hpp"

#include <utility>

namespace rdmalab::gui {
namespace {

bool press_anywhere(Key key, Workbench& bench) {
    using enum Workbench::Mode;
    if (key == control('z') || key == Key{'u'}) {
        bench.undo();
    } else if (key == control('y') || key == Key{'y'}) {
        bench.redo();
    } else if (key == control('s')) {
        bench.save_fabric();
    } else if (key == control('o')) {
        bench.choose_file(Purpose::Open);
    } else if (key == control('l')) {
        bench.choose_file(Purpose::SaveLesson);
    } else if (key == control('n')) {
        bench.dialog = Dialog::Shapes;
    } else if (key == Key{'w'}) {
        bench.show(bench.mode == Build ? Run : Build);
    } else if (key == Key{'a'}) {
        bench.show(Run);
        bench.dialog = bench.mode == Run ? Dialog::Steps : Dialog::None;
    } else if (key == Key{'e'} && (bench.form || bench.mode == Build)) {
        bench.focus_field = true;
    } else {
        return false;
    }
    return true;
}

bool press_in_editor(Key key, Workbench& bench) {
    constexpr float nudge = 10;
    constexpr float zoom_step = 1.25F;
    EditorView& view = bench.view;
    const bool plugs = key == Key{'c'} || (key == Key::Enter && !view.loose_end.empty());
    if (key == Key{'h'} || key == Key{'s'}) {
        bench.add_box(key == Key{'s'});
    } else if (plugs && !view.selection.box.empty()) {
        bench.plug(view.selection.box);
    } else if (plugs) {
        view.tool = EditorView::Tool::Cable;
    } else if (key == Key{']'} || key == Key{'['}) {
        bench.select_neighbour(key == Key{']'});
    } else if (key == Key::Left || key == Key::Right) {
        bench.move_selection({key == Key::Left ? -nudge : nudge, 0}, "nudge ");
    } else if (key == Key::Up || key == Key::Down) {
        bench.move_selection({0, key == Key::Up ? -nudge : nudge}, "nudge ");
    } else if (key == Key::Delete || key == Key::Backspace) {
        bench.remove_selection();
    } else if (key == Key{'.'} || key == Key{','}) {
        view.zoom *= key == Key{'.'} ? zoom_step : 1 / zoom_step;
    } else if (key == Key{'0'}) {
        view.must_fit = true;
    } else {
        return false;
    }
    return true;
}

bool press_on_step(Key key, Workbench& bench, std::size_t step) {
    if (key == Key{'e'}) {
        bench.edit_step(step);
    } else if (key == Key::Delete || key == Key::Backspace) {
        bench.remove_step(step);
    } else if (key == Key{'<'} || key == Key{'>'}) {
        bench.move_step(step, key == Key{'>'});
    } else {
        return false;
    }
    return true;
}

} // namespace

std::vector<KeyLine> keys_of(const Workbench& bench) {
    std::vector<KeyLine> lines{{"W", "bench.mode"}, {"A", "bench.add-step"}};
    if (bench.mode == Workbench::Mode::Build) {
        lines.insert(lines.end(), {{"H", "bench.host"},
                                   {"S", "bench.switch"},
                                   {"C", "bench.cable"},
                                   {"[ ]", "bench.select"},
                                   {"← →", "bench.move"},
                                   {"E", "bench.edit"},
                                   {"Del", "bench.delete"},
                                   {".", "zoom-in"},
                                   {",", "zoom-out"},
                                   {"0", "fit"}});
    } else {
        lines.insert(
            lines.end(),
            {{"E", "bench.edit-step"}, {"< >", "bench.move-step"}, {"Del", "bench.delete-step"}});
    }
    lines.insert(lines.end(), {{"Ctrl Z", "bench.undo"},
                               {"Ctrl Y", "bench.redo"},
                               {"Ctrl N", "bench.new"},
                               {"Ctrl O", "bench.open"},
                               {"Ctrl S", "bench.save"},
                               {"Ctrl L", "bench.save-lesson"}});
    return lines;
}

bool works_in(const Workbench& bench, Command command) {
    if (bench.mode == Workbench::Mode::Build &&
        (!is_global(command) || command == Command::Export)) {
        return false;
    }
    return std::ranges::count(std::array{Command::Edit, Command::Undo, Command::NextLesson,
                                         Command::Workbench, Command::Backend},
                              command) == 0;
}

void follow_workbench(Workbench& bench, Arrangement& arrangement, Focus& focus) {
    if (const std::pair now(bench.dialog, bench.form.has_value());
        std::exchange(bench.focused_on, now) != now) {
        focus.clear();
        // Whatever comes of it is told in the side panel.
        arrangement.pane = arrangement.presenting ? views::Pane::Lesson : arrangement.pane;
        arrangement.fabric_enlarged = false;
    }
}

bool press_before_focus(Key key, Workbench& bench, bool typing, Focus& focus) {
    const bool has_dialog = bench.dialog != Dialog::None;
    if (typing) {
        if (key == Key::Enter || (key == Key::Escape && has_dialog)) {
            bench.key_in_field = key;
        }
        return false;
    }
    if (has_dialog && key >= Key::Left && key <= Key::Down) {
        return focus.press(key == Key::Left || key == Key::Up ? Key::BackTab : Key::Tab);
    }
    return has_dialog && key == Key::Escape && bench.dismiss();
}

bool press_in_workbench(Key key, Workbench& bench, Session& session) {
    if (key == Key::Escape) {
        // A run is never cancelled here, since the views would then not be the scenario's.
        if (session.arrangement().presenting && !bench.form) {
            session.arrangement().presenting = false;
        } else if (!bench.dismiss()) {
            session.explorer().selection() = {};
        }
        return true;
    }
    if (key == Key::Enter && (bench.dialog != Dialog::None || bench.form)) {
        bench.confirm();
        return true;
    }
    if (bench.dialog != Dialog::None) {
        bench.focus_field = key == Key{'e'};
        return true;
    }
    // Letters that were meant for a field must not throw the form away.
    if (bench.form && (key == Key{'w'} || key == Key{'a'} || key == Key{'u'} || key == Key{'y'})) {
        return true;
    }
    if (press_anywhere(key, bench)) {
        return true;
    }
    if (bench.mode == Workbench::Mode::Build) {
        // The player's keys would move what is out of sight.
        const auto bound = std::ranges::find(bindings(), key, &Binding::key);
        return press_in_editor(key, bench) ||
               (bound != bindings().end() && !is_global(bound->command));
    }
    if (bench.form || !bench.is_current()) {
        return false;
    }
    // What follows the last step is that step's packets.
    const std::size_t shown =
        std::min(session.walkthrough()->player().stop().step, bench.scenario().steps.size());
    return shown > 0 && press_on_step(key, bench, shown - 1);
}

} // namespace rdmalab::gui
