#include "gui/window/screen.hpp"

#include "core/base/errors.hpp"
#include "gui/dialogs/dialogs.hpp"
#include "gui/panels/presenter.hpp"
#include "gui/workbench/parts.hpp"
#include "views/panels/layout.hpp"

#include <imgui.h>

#include <cmath>
#include <utility>

namespace rdmalab::gui {
namespace {

void draw_run(Frame& frame, views::Walkthrough& walk, views::ScreenLayout layout) {
    using enum views::Emphasis;
    const views::Emphasis emphasis = frame.session.emphasis();
    for (Rect* first : {&layout.lesson, &layout.selection, &layout.ladder, &layout.details,
                        &layout.hosts, &layout.fabric}) {
        if (first->width > 0) {
            draw_run_status(frame, *first);
            break;
        }
    }
    if (layout.pane_tabs.width > 0) {
        draw_pane_tabs(frame, layout.pane_tabs);
    }
    // What is wrong with a fabric from the start is often just what the question asks.
    const bool would_tell =
        walk.step().question && !walk.may_show_answer() && walk.step_has_finding();
    for (const auto& [box, draw] :
         {std::pair(layout.lesson, &draw_lesson),
          std::pair(layout.fabric, emphasis == Hosts ? &draw_path : &draw_workspace),
          std::pair(layout.hosts,
                    has_terminal_panel(frame.session) ? &draw_terminal_panel : &draw_hosts),
          std::pair(layout.ladder, &draw_ladder), std::pair(layout.selection, &draw_selection),
          std::pair(layout.details, &draw_details)}) {
        if (box.width > 0 && would_tell && draw != &draw_lesson) {
            card(frame.canvas, box);
            Rect page = box.inset(card_margin, card_margin);
            paragraph(frame.canvas, page, frame.say("question.hidden"),
                      {Face::Small, colour::faint_ink});
        } else if (box.width > 0) {
            draw(frame, walk, box);
        }
    }
    draw_transport(frame, walk, layout.transport);
}

void draw_panels(Frame& frame, Rect screen) {
    views::Walkthrough* walk = frame.session.walkthrough();
    const Arrangement& arrangement = frame.session.arrangement();
    views::LayoutNeeds needs{.presenting = arrangement.presenting};
    if (walk != nullptr) {
        const views::PathMap& path = walk->path();
        needs = {frame.session.emphasis(),
                 path.rows(),
                 path.hidden_adapters() + path.hidden_switches() > 0,
                 arrangement.pane,
                 arrangement.presenting,
                 walk->player().step().asks};
    }
    const views::ScreenLayout layout = views::lay_out(screen, needs);
    frame.canvas.fill(screen, colour::desk);
    Workbench* bench = frame.session.workbench();
    frame.canvas.set_live(arrangement.overlay == Overlay::None &&
                          (bench == nullptr || bench->dialog == Dialog::None));
    (arrangement.presenting ? draw_presenter_bar : draw_header)(frame, layout.header);
    Rect page = screen;
    page.cut_top(layout.header.height);
    if (const Comparison* comparison = frame.session.comparison()) {
        draw_comparison(frame, *comparison, page);
    } else if (bench != nullptr && (walk == nullptr || bench->mode == Workbench::Mode::Build)) {
        draw_building(frame, *bench, page);
    } else if (walk == nullptr) {
        page = Rect::around(screen.centre(), 480, 200);
        draw_run_status(frame, page);
    } else {
        draw_run(frame, *walk, layout);
    }
    frame.canvas.set_live(true);
    if (bench != nullptr) {
        draw_workbench_dialog(frame, *bench, screen);
    }
    draw_overlay(frame, screen);
    if (const views::Term* term = frame.canvas.opened_term(frame.language)) {
        frame.later([term](Session& session) { open_glossary_at(*term, session); });
    }
    draw_hint(frame.canvas, screen);
}

} // namespace

Screen::Screen(Session& session)
    : session_(&session), context_(ImGui::CreateContext(), &ImGui::DestroyContext) {
    ImGui::SetCurrentContext(context_.get());
    ImGui::GetIO().IniFilename = nullptr;
    session.arrangement().has_chinese = fonts_.has_chinese();
    if (session.arrangement().language == Language::Chinese && !fonts_.has_chinese()) {
        throw MissingFacility("the GUI has no font for Chinese. Install fonts-wqy-microhei");
    }
}

bool Screen::prepare(Size size, float density) {
    Arrangement& arrangement = session_->arrangement();
    scale_ = views::scale_for(size.width, size.height,
                              {density, arrangement.text_size, arrangement.presenting});
    arrangement.shown_text_size = static_cast<unsigned>(std::lround(100 * scale_ / density));
    compact_ = views::is_compact(
        {0, 0, static_cast<float>(size.width) / scale_, static_cast<float>(size.height) / scale_});
    ImGui::GetIO().DisplaySize = {static_cast<float>(size.width), static_cast<float>(size.height)};
    return fonts_.update(scale_);
}

bool Screen::press_at_focus(Key key) {
    Focus& focus = canvas_.focus();
    const Arrangement& arrangement = session_->arrangement();
    const bool turns_page = key == Key::PageUp || key == Key::PageDown;
    if (Workbench* bench = session_->workbench();
        bench != nullptr && arrangement.overlay == Overlay::None &&
        press_before_focus(key, *bench, canvas_.typing(), focus)) {
        return true;
    }
    if (canvas_.typing()) {
        if (key == Key::Tab || key == Key::BackTab) {
            focus.press(key);
        }
        return true;
    }
    if (arrangement.overlay == Overlay::Menu && key >= Key::Left && key <= Key::Down) {
        return focus.press(key == Key::Left || key == Key::Up ? Key::BackTab : Key::Tab);
    }
    if (arrangement.overlay == Overlay::None && key == Key::Escape && focus.held()) {
        focus.clear();
        return true;
    }
    if (!(turns_page && arrangement.presenting) && focus.press(key)) {
        return true;
    }
    if (arrangement.overlay != Overlay::None && arrangement.overlay != Overlay::Menu) {
        focus.clear(); // Enter is for the overlay's list again.
    }
    return false;
}

void Screen::draw(double seconds, std::span<const Key> keys) {
    for (const Key key : keys) {
        canvas_.hide_hints_until_pointer_moves();
        if (!press_at_focus(key)) {
            press(key, *session_);
        }
    }
    session_->update(seconds);
    ImGui::GetIO().DeltaTime = std::max(static_cast<float>(seconds), 1e-4F);
    Arrangement& arrangement = session_->arrangement();
    arrangement.one_pane = compact_ || arrangement.presenting;
    if (std::exchange(overlay_of_focus_, arrangement.overlay) != arrangement.overlay) {
        canvas_.focus().clear();
    }
    if (Workbench* bench = session_->workbench()) {
        follow_workbench(*bench, arrangement, canvas_.focus());
    }
    canvas_.set_theme(arrangement.theme);
    Frame frame{canvas_, *session_, arrangement.language};
    canvas_.frame(scale_, [&](Rect screen) { draw_panels(frame, screen); });
    arrangement.focus_field = arrangement.focus_search = false;
    arrangement.pages_to_turn = 0;
    for (const auto& wish : frame.wishes) {
        wish(*session_);
    }
}

} // namespace rdmalab::gui
