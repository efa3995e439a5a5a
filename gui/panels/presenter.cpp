#include "gui/panels/presenter.hpp"

#include "core/base/errors.hpp"
#include "views/compare/words.hpp"
#include "views/panels/fabric/fabric_words.hpp"

#include <algorithm>

namespace rdmalab::gui {
namespace {

using views::Pane;

View shown_view(Session& session) {
    const std::vector<View> all = views_of(*session.walkthrough());
    const auto found =
        std::ranges::find_if(all, [&](const View& view) { return is_shown(view, session); });
    return found == all.end() ? all.front() : *found;
}

void show_next_view(Session& session) {
    const std::vector<View> all = views_of(*session.walkthrough());
    const auto next = std::ranges::find(all, shown_view(session).name, &View::name) + 1;
    show_view(next == all.end() ? all.front() : *next, session);
}

/// A clicker has two buttons. They go through the race in tenths, and then through the tabs.
void click_through(Comparison& comparison, bool onward) {
    constexpr int stride = views::Playhead::steps / 10;
    constexpr auto all = names(ComparisonTab{});
    const std::size_t tab = number_of(comparison.tab);
    if (tab == 0 && (!onward || comparison.playhead.place() < 1)) {
        comparison.playhead.step(onward ? stride : -stride);
    } else {
        comparison.tab = all.at(onward ? std::min(tab + 1, all.size() - 1) : tab - 1).value;
    }
}

/// The pane in which the command's effect is seen.
Pane pane_for(Command command, Pane shown) {
    switch (command) {
    case Command::NextPacket:
    case Command::PreviousPacket: return shown == Pane::Ladder ? shown : Pane::Inspection;
    case Command::NextHeader:
    case Command::NextFinding:
    case Command::NextTab: return Pane::Inspection;
    case Command::NextHost:
    case Command::NextView:
    case Command::Search: return Pane::Workspace;
    default: return shown;
    }
}

} // namespace

std::vector<View> views_of(const views::Walkthrough& walk) {
    std::vector<View> all;
    for (const views::Workspace workspace : views::workspaces_of(walk)) {
        all.push_back({to_text(workspace), Pane::Workspace, workspace});
    }
    all.insert(all.end(), {{"ladder", Pane::Ladder},
                           {"packet", Pane::Inspection, {}, DetailsTab::Packet},
                           {"events", Pane::Inspection, {}, DetailsTab::Events},
                           {"findings", Pane::Inspection, {}, DetailsTab::Findings},
                           {"lesson", Pane::Lesson}});
    return all;
}

std::string title_of(const Frame& frame, const View& view) {
    return frame.say(
        view.workspace ? views::term_for(frame.session.walkthrough()->fabric(), "view." + view.name)
                       : view.name);
}

bool is_shown(const View& view, Session& session) {
    return view.pane == session.arrangement().pane &&
           (!view.workspace || view.workspace == session.explorer().workspace()) &&
           (!view.tab || view.tab == session.tab());
}

void show_view(const View& view, Session& session) {
    session.arrangement().pane = view.pane;
    if (view.workspace) {
        session.explorer().show(*view.workspace, *session.walkthrough());
    }
    if (view.tab) {
        session.selection().tab = view.tab;
    }
}

void show_view_named(const std::string& name, Session& session) {
    if (session.comparison() != nullptr) {
        throw InputError("--view", "name a comparison's view as compare:EXPERIMENT:TAB");
    }
    std::vector<std::string> choices;
    for (const View& view : views_of(*session.walkthrough())) {
        if (equal_ignoring_case(view.name, name)) {
            show_view(view, session);
            return;
        }
        choices.push_back(view.name);
    }
    throw InputError("--view", unknown_choice("view", name, choices));
}

bool perform_in_one_view(Command command, Session& session) {
    Arrangement& arrangement = session.arrangement();
    const bool turns_page = command == Command::PageDown || command == Command::PageUp;
    Comparison* comparison = session.comparison();
    if (!arrangement.presenting) {
        arrangement.pane = pane_for(command, arrangement.pane);
        return false;
    }
    if (turns_page && comparison != nullptr) {
        click_through(*comparison, command == Command::PageDown);
    } else if (turns_page) {
        perform(command == Command::PageDown ? Command::NextStep : Command::PreviousStep, session);
    } else if (command == Command::NextView && comparison == nullptr &&
               session.walkthrough() != nullptr) {
        show_next_view(session);
    } else {
        arrangement.pane =
            command == Command::Edit ? Pane::Lesson : pane_for(command, arrangement.pane);
        // A clicker's button for a blank screen sends B, which must not start a run on hardware.
        return command == Command::Backend || command == Command::Enlarge;
    }
    return true;
}

void draw_presenter_bar(Frame& frame, Rect box) {
    Canvas& canvas = frame.canvas;
    canvas.fill(box, colour::night);
    Rect row = box.inset(card_margin, 5);
    const auto offer = [&](Command command, std::string label, std::optional<Icon> sign = {}) {
        Button own = frame.button_for(command, std::move(label), sign);
        own.look = Button::Look::OnNight;
        own.key = sign ? "" : own.key;
        frame.offer_at_right(row, command, own);
    };
    offer(Command::Present, "", Icon::Cross);
    offer(Command::Menu, "", Icon::Menu);
    std::string title;
    if (const Comparison* comparison = frame.session.comparison()) {
        title = views::title_of(comparison->experiment(), frame.language);
    } else if (const views::Walkthrough* walk = frame.session.walkthrough()) {
        offer(Command::NextStep, "", Icon::Forward);
        offer(Command::PreviousStep, "", Icon::Back);
        offer(Command::NextView, title_of(frame, shown_view(frame.session)));
        const std::string place =
            fmt::format("{} / {}", walk->player().stop().step + 1, walk->player().steps().size());
        row.cut_left(canvas.text(row, place, {Face::Body, colour::faint_night_ink}), 12);
        title = walk->step().title.in(frame.language);
    }
    const Face face = canvas.width_of(title, Face::Title) <= row.width ? Face::Title : Face::Strong;
    canvas.text(row, title, {face, colour::night_ink});
}

void draw_pane_tabs(Frame& frame, Rect row) {
    std::vector<Pane> panes;
    std::vector<Chip> labels;
    for (const auto& [pane, id] : {std::pair{Pane::Workspace, "fabric"},
                                   {Pane::Selection, "pane.selection"},
                                   {Pane::Ladder, "ladder"},
                                   {Pane::Inspection, "pane.details"}}) {
        if (pane != Pane::Selection ||
            frame.session.explorer().workspace() != views::Workspace::Hosts) {
            panes.push_back(pane);
            labels.push_back({frame.say(id)});
        }
    }
    const std::size_t open =
        (std::ranges::find(panes, frame.session.arrangement().pane) - panes.begin()) % panes.size();
    card(frame.canvas, row);
    row = row.inset(card_margin, 1);
    if (const auto chosen = tabs(frame.canvas, row, labels, open, Face::Strong)) {
        frame.later(
            [pane = panes[*chosen]](Session& session) { session.arrangement().pane = pane; });
    }
}

} // namespace rdmalab::gui
