// What the workbench shows over the whole window: its menus, the file chooser and its questions.

#include "gui/dialogs/dialogs.hpp"

#include "core/base/user_folders.hpp"
#include "core/fabric/shapes.hpp"
#include "gui/workbench/parts.hpp"

#include <utility>

namespace rdmalab::gui {
namespace {

constexpr float menu_pitch = line_height(Face::Body) + 7;

/// Its Cancel button is drawn last, so that Tab comes to it last.
void show_card(Frame& frame, Rect screen, Point size, std::string_view title,
               void (*draw)(Frame&, Rect)) {
    Canvas& canvas = frame.canvas;
    const Rect whole = veiled_card(canvas, screen, size);
    Rect box = whole.inset(dialog_margin, 14);
    Rect row = box.cut_top(control_height + 2, 10);
    draw(frame, box);
    if (button_at_right(canvas, row, labelled(frame, "cancel", "Esc"))) {
        wish(frame, &Workbench::dismiss);
    }
    canvas.text(row, words(frame, title), {Face::Title});
}

void menu_item(Frame& frame, Rect& page, const std::string& label, const std::string& aside,
               std::function<void(Workbench&)> action) {
    Rect row = page.cut_top(menu_pitch);
    if (list_row(frame.canvas, row)) {
        wish(frame, std::move(action));
    }
    row = row.inset(4, 0);
    row.cut_left(frame.canvas.text(row, label, {Face::Body}), 12);
    frame.canvas.text(row, aside, {Face::Small, colour::faint_ink, Align::Right});
}

void draw_file_menu(Frame& frame, Rect page) {
    const auto chooser = [](Purpose purpose) {
        return [purpose](Workbench& own) { own.choose_file(purpose); };
    };
    menu_item(frame, page, words(frame, "new") + "…", "Ctrl+N",
              [](Workbench& own) { own.dialog = Dialog::Shapes; });
    menu_item(frame, page, words(frame, "open") + "…", "Ctrl+O", chooser(Purpose::Open));
    menu_item(frame, page, words(frame, "save-fabric"), "Ctrl+S", [](Workbench& own) {
        own.dialog = Dialog::None;
        own.save_fabric();
    });
    menu_item(frame, page, words(frame, "save-fabric-as") + "…", "", chooser(Purpose::SaveFabric));
    menu_item(frame, page, words(frame, "save-lesson") + "…", "Ctrl+L",
              chooser(Purpose::SaveLesson));
    if (frame.session.workbench()->can_recover()) {
        menu_item(frame, page, words(frame, "recover"), "", &Workbench::recover);
    }
}

void draw_shape_menu(Frame& frame, Rect page) {
    menu_item(frame, page, words(frame, "empty"), words(frame, "shape-empty"),
              [](Workbench& own) { own.begin_new(""); });
    for (const std::string& shape : fabric::shape_names()) {
        menu_item(frame, page, shape, words(frame, "shape-" + shape),
                  [shape](Workbench& own) { own.begin_new(shape); });
    }
}

void draw_step_menu(Frame& frame, Rect box) {
    using enum workbench::Group;
    Canvas& canvas = frame.canvas;
    const std::vector<std::vector<workbench::Group>> columns{
        {Objects}, {Requests}, {Faults}, {Traffic, Tools}};
    const float width = (box.width - 3 * dialog_margin) / 4;
    for (const auto& groups : columns) {
        Rect column = box.cut_left(width, dialog_margin);
        for (const workbench::Group group : groups) {
            Rect title = column.cut_top(menu_pitch);
            canvas.fill(title.cut_bottom(1), colour::rule);
            canvas.text(title.inset(4, 0), words(frame, "group-" + to_text(group)),
                        {Face::Label, strong(Tone::Accent)});
            for (const workbench::Form& form : workbench::forms()) {
                if (form.group == group) {
                    canvas.hint({column.x, column.y, width, menu_pitch},
                                words(frame, "help." + form.name));
                    menu_item(frame, column, words(frame, "form." + form.name), "",
                              [&form](Workbench& own) { own.begin_step(form); });
                }
            }
        }
    }
}

/// A click goes into a folder, or names a file; a second click on that takes it.
void draw_entry(Frame& frame, const Chooser& chooser, Rect row, const workbench::Entry& entry) {
    using enum workbench::Entry::Kind;
    Canvas& canvas = frame.canvas;
    const bool named = entry.name == chooser.name;
    const bool is_way =
        entry.kind == Folder || (entry.kind == Lesson && chooser.purpose == Purpose::SaveFabric);
    if (list_row(canvas, row, named)) {
        wish(frame, [is_way, named, name = entry.name](Workbench& own) {
            if (is_way) {
                own.browse(own.chooser.folder / name);
            } else if (named) {
                own.accept_name();
            } else {
                own.chooser.name = name;
            }
        });
    }
    if (entry.kind == Lesson) {
        const Chip mark{words(frame, "lesson"), Tone::Accent};
        chip(canvas, row.cut_right(chip_width(canvas, mark), 6), mark);
    }
    canvas.text(row, entry.name + (entry.kind == File ? "" : "/"),
                {entry.kind == File ? Face::Body : Face::Strong});
}

const char* title_for(Purpose purpose) {
    return std::array{"open", "save-fabric-as", "save-lesson"}.at(number_of(purpose));
}

void draw_chooser(Frame& frame, Rect box) {
    const Workbench& bench = *frame.session.workbench();
    constexpr float pitch = line_height(Face::Body) + 3;
    Canvas& canvas = frame.canvas;
    const Chooser& chooser = bench.chooser;
    const std::string title = title_for(chooser.purpose);
    Rect where = box.cut_top(control_height, 8);
    if (button_at_left(canvas, where, labelled(frame, "parent"))) {
        wish(frame, [](Workbench& own) { own.browse(own.chooser.folder.parent_path()); });
    }
    if (button_at_left(canvas, where, labelled(frame, "home"))) {
        wish(frame, [](Workbench& own) { own.browse(expand_home("~")); });
    }
    canvas.text(where.inset(4, 0), chooser.folder.string(), {Face::SmallCode, colour::faint_ink});
    Rect foot = box.cut_bottom(control_height + 2, 6);
    const auto explain = [&](Rect& page) {
        if (bench.remark) {
            draw_remark(frame, page, *bench.remark);
        } else {
            paragraph(canvas, page, words(frame, title + "-how"), {Face::Small, colour::faint_ink});
        }
    };
    Rect explanation = box.cut_bottom(height_of(box.width, explain), 8);
    explain(explanation);
    canvas.outline(box, colour::rule, 5);
    canvas.scroll(
        "folder " + chooser.folder.string(), box.inset(1, 4), card_margin, [&](Rect& page) {
            for (const workbench::Entry& entry : chooser.entries) {
                if (const Rect row = page.cut_top(pitch); row.overlaps(box.inset(0, -pitch))) {
                    draw_entry(frame, chooser, row, entry);
                }
            }
            if (chooser.entries.empty()) {
                canvas.text(page.cut_top(pitch), words(frame, "empty-folder"),
                            {Face::Small, colour::faint_ink});
            }
        });
    const Button accept = labelled(frame, chooser.purpose == Purpose::Open ? "open" : "save",
                                   "Enter", Button::Look::Primary);
    const Rect at_end = foot.cut_right(button_width(canvas, accept), 8);
    foot.cut_left(canvas.text(foot, words(frame, "key.name"), {Face::Small}), 8);
    if (const auto typed = text_box(canvas, foot, "file name", chooser.name, bench.focus_field)) {
        // Before the click, if any, by which the field was left.
        frame.wishes.emplace(frame.wishes.begin(), [typed](Session& session) {
            session.workbench()->chooser.name = *typed;
        });
    }
    if (button(canvas, at_end, accept)) {
        wish(frame, &Workbench::accept_name);
    }
}

void write_query(Frame& frame, Rect& page) {
    const Workbench& bench = *frame.session.workbench();
    const char* if_replacing =
        bench.chooser.purpose == Purpose::SaveLesson ? "replace-lesson" : "replace-file";
    const char* if_losing =
        bench.history().has_unsaved_steps() ? "unsaved-steps" : "unsaved-fabric";
    paragraph(frame.canvas, page,
              words(frame, bench.dialog == Dialog::Replace ? if_replacing : if_losing,
                    {{"name", bench.chosen_path().string()}}),
              {});
    if (bench.remark) {
        page.cut_top(6);
        draw_remark(frame, page, *bench.remark);
    }
}

void draw_query(Frame& frame, Rect box) {
    const Workbench& bench = *frame.session.workbench();
    const bool replaces = bench.dialog == Dialog::Replace;
    const bool has_steps = bench.history().has_unsaved_steps();
    Rect row = box.cut_bottom(control_height + 2);
    write_query(frame, box);
    if (!replaces && button_at_right(frame.canvas, row,
                                     labelled(frame, has_steps ? "save-lesson" : "save-fabric",
                                              "Enter", Button::Look::Primary))) {
        wish(frame, &Workbench::save_and_go_on);
    }
    if (button_at_right(
            frame.canvas, row,
            labelled(frame, replaces ? "replace" : "discard", "", Button::Look::Danger))) {
        wish(frame, replaces ? &Workbench::replace_file : &Workbench::discard_and_go_on);
    }
}

} // namespace

void draw_workbench_dialog(Frame& frame, Workbench& bench, Rect screen) {
    constexpr float query_width = 500;
    const auto menu = [](float width, std::size_t rows) {
        return Point{width, as_length(rows) * menu_pitch + 68};
    };
    const auto query = [&](Rect& page) { write_query(frame, page); };
    switch (bench.dialog) {
    case Dialog::File:
        show_card(frame, screen, menu(400, bench.can_recover() ? 6 : 5), "file", draw_file_menu);
        break;
    case Dialog::Shapes:
        show_card(frame, screen, menu(560, fabric::shape_names().size() + 1), "new",
                  draw_shape_menu);
        break;
    case Dialog::Steps: show_card(frame, screen, menu(920, 13), "add-step", draw_step_menu); break;
    case Dialog::Chooser:
        show_card(frame, screen, {640, 520}, title_for(bench.chooser.purpose), draw_chooser);
        break;
    case Dialog::Unsaved:
    case Dialog::Replace:
        show_card(frame, screen,
                  {query_width, height_of(query_width - 2 * dialog_margin, query) + 112},
                  bench.dialog == Dialog::Replace ? "replace-title" : "unsaved-title", draw_query);
        break;
    case Dialog::None: break;
    }
    bench.focus_field = false;
    if (const auto key = std::exchange(bench.key_in_field, std::nullopt)) {
        key == Key::Enter ? wish(frame, &Workbench::confirm) : wish(frame, &Workbench::dismiss);
    }
}

} // namespace rdmalab::gui
