#include "gui/session/commands.hpp"

#include "gui/dialogs/dialogs.hpp"
#include "gui/panels/presenter.hpp"
#include "gui/workbench/parts.hpp"
#include "views/panels/packets/inspector.hpp"

#include <algorithm>
#include <utility>

namespace rdmalab::gui {
namespace {

using views::Walkthrough;

/// The item after `current`, going round; the first if `current` is not among them.
template <class T>
std::optional<T> after(std::optional<T> current, const std::vector<T>& items) {
    if (items.empty()) {
        return std::nullopt;
    }
    const auto found = std::ranges::find_if(items, [&](const T& item) { return item == current; });
    return found == items.end() || found + 1 == items.end() ? items.front() : *(found + 1);
}

void select_neighbouring_packet(Session& session, bool later) {
    session.selection() = {.packet = session.walkthrough()->neighbour_of(
                               session.packet(), later, session.arrangement().language),
                           .host = session.selection().host,
                           .tab = DetailsTab::Packet};
}

void select_next_header(Session& session) {
    const auto packet = session.packet();
    if (!packet) {
        return;
    }
    const Walkthrough& walk = *session.walkthrough();
    const auto inspection = views::inspect(walk.sent(*packet), Language::English,
                                           walk.step().prose.in(Language::English));
    Selection& selection = session.selection();
    selection.tab = DetailsTab::Packet;
    selection.header = (selection.header.value_or(inspection.telling) + 1) %
                       std::max<std::size_t>(inspection.headers.size(), 1);
}

void show_next_finding(Session& session) {
    std::vector<trace::FindingId> all;
    for (const trace::FindingId leading : session.walkthrough()->findings().listed) {
        std::ranges::copy_if(session.walkthrough()->with_causes(leading), std::back_inserter(all),
                             [&](auto id) { return std::ranges::find(all, id) == all.end(); });
    }
    if (!session.selection().finding && !all.empty()) {
        session.show_finding(session.walkthrough()->finding_in_focus());
    } else if (const auto next = after(session.selection().finding, all)) {
        session.show_finding(*next);
    }
}

void cut_or_restore_link(Session& session, const Walkthrough& walk) {
    const auto link = session.explorer().selection().link;
    if (link && session.can_change_links()) {
        const views::LinkFaults faults = walk.link_faults(*link);
        views::LinkHarm harm = faults.harm();
        const bool is_cut = std::exchange(harm.cut, true) || !walk.fabric().link(*link).up();
        session.set_faults(is_cut ? faults.restored() : faults.with(harm));
    }
}

void begin_search(Session& session, const Walkthrough& walk) {
    using enum views::Workspace;
    const views::Workspace shown = session.explorer().workspace();
    if (shown == Hosts || shown == Plots) {
        session.explorer().show(Map, walk);
    }
    session.arrangement().focus_search = true;
}

void perform_in_run(Command command, Session& session, Walkthrough& walk) {
    views::Player& player = walk.player();
    Selection& selection = session.selection();
    views::Explorer& explorer = session.explorer();
    constexpr float zoom_step = 1.5F;
    switch (command) {
    case Command::NextStep: player.next_step(); break;
    case Command::PreviousStep: player.previous_step(); break;
    case Command::NextEvent: player.next_event(); break;
    case Command::PreviousEvent: player.previous_event(); break;
    case Command::Play: player.moving() ? player.pause() : player.play(); break;
    case Command::Replay: player.replay_step(); break;
    case Command::Faster: player.faster(); break;
    case Command::Slower: player.slower(); break;
    case Command::FirstStep: player.go_to_step(0); break;
    case Command::LastStep: player.go_to_step(player.steps().size() - 1); break;
    case Command::RunUntil: session.list_conditions(); break;
    case Command::Undo: session.undo_changes(); break;
    case Command::NextPacket: select_neighbouring_packet(session, true); break;
    case Command::PreviousPacket: select_neighbouring_packet(session, false); break;
    case Command::NextHeader: select_next_header(session); break;
    case Command::NextFinding: show_next_finding(session); break;
    case Command::NextHost: selection.host = after(selection.host, walk.hosts()); break;
    case Command::NextView:
        explorer.show(*after<views::Workspace>(explorer.workspace(), views::workspaces_of(walk)),
                      walk);
        break;
    case Command::Search: begin_search(session, walk); break;
    case Command::ZoomIn: explorer.camera().zoom_by(zoom_step); break;
    case Command::ZoomOut: explorer.camera().zoom_by(1 / zoom_step); break;
    case Command::Fit: explorer.camera().fit(); break;
    case Command::Cut: cut_or_restore_link(session, walk); break;
    case Command::NextTab:
        selection.tab = after<DetailsTab>(
            session.tab(), {DetailsTab::Events, DetailsTab::Packet, DetailsTab::Findings});
        break;
    case Command::Drop:
        if (const auto packet = session.packet()) {
            session.drop(*packet);
        }
        break;
    default: break;
    }
    walk.note_progress();
}

void perform_in_comparison(Command command, Comparison& comparison) {
    views::Playhead& playhead = comparison.playhead;
    switch (command) {
    case Command::Play: playhead.playing() ? playhead.pause() : playhead.play(); break;
    case Command::Replay:
        playhead.seek(0);
        playhead.play();
        break;
    case Command::NextEvent: playhead.step(1); break;
    case Command::PreviousEvent: playhead.step(-1); break;
    case Command::FirstStep: playhead.step(-views::Playhead::steps); break;
    case Command::LastStep: playhead.step(views::Playhead::steps); break;
    case Command::Faster: playhead.faster(); break;
    case Command::Slower: playhead.slower(); break;
    case Command::NextStep: comparison.show_step(comparison.step() + 1); break;
    case Command::PreviousStep: comparison.show_step(comparison.step() - 1); break;
    case Command::Undo: comparison.undo(); break;
    case Command::NextView:
        comparison.tab = names(ComparisonTab{})
                             .at((number_of(comparison.tab) + 1U) % names(ComparisonTab{}).size())
                             .value;
        break;
    default: break;
    }
}

void enlarge(Session& session) {
    using views::Pane;
    Arrangement& arrangement = session.arrangement();
    const bool shows_hosts = session.explorer().workspace() == views::Workspace::Hosts;
    if (session.comparison() != nullptr) {
        arrangement.comparison_enlarged = !arrangement.comparison_enlarged;
    } else if (shows_hosts && arrangement.one_pane) {
        arrangement.pane = arrangement.pane == Pane::Ladder ? Pane::Workspace : Pane::Ladder;
    } else if (shows_hosts) {
        arrangement.packets_enlarged = !arrangement.packets_enlarged;
    } else {
        arrangement.fabric_enlarged = !arrangement.fabric_enlarged;
        arrangement.pane = Pane::Workspace;
    }
}

void resize_text(Arrangement& arrangement, bool larger) {
    const auto& sizes = views::text_sizes;
    const auto next = larger ? std::ranges::upper_bound(sizes, arrangement.shown_text_size)
                             : std::ranges::lower_bound(sizes, arrangement.shown_text_size);
    if (next != (larger ? sizes.end() : sizes.begin())) {
        arrangement.text_size = larger ? *next : *(next - 1);
    }
}

} // namespace

void perform(Command command, Session& session) {
    using trace::BackendKind;
    Arrangement& arrangement = session.arrangement();
    if (perform_in_one_view(command, session)) {
        return;
    }
    switch (command) {
    case Command::PageDown: ++arrangement.pages_to_turn; break;
    case Command::PageUp: --arrangement.pages_to_turn; break;
    case Command::Edit: arrangement.focus_field = true; break;
    case Command::Enlarge: enlarge(session); break;
    case Command::Export:
        toggle_overlay(Overlay::Export, session);
        arrangement.exporting.outcome.reset();
        break;
    case Command::Keys: toggle_overlay(Overlay::Keys, session); break;
    case Command::Menu: toggle_overlay(Overlay::Menu, session); break;
    case Command::Glossary: toggle_overlay(Overlay::Glossary, session); break;
    case Command::Theme:
        arrangement.theme = arrangement.theme == Theme::Light ? Theme::Dark : Theme::Light;
        break;
    case Command::LargerText: resize_text(arrangement, true); break;
    case Command::SmallerText: resize_text(arrangement, false); break;
    case Command::Present:
        arrangement.presenting = !arrangement.presenting;
        arrangement.overlay = Overlay::None;
        break;
    case Command::Lessons:
        toggle_overlay(Overlay::Lessons, session);
        arrangement.choice = session.place_in_course().value_or(0);
        break;
    case Command::NextLesson:
        if (const auto next = session.next_lesson()) {
            session.open_lesson(*next);
        }
        break;
    case Command::Workbench: session.open_workbench(); break;
    case Command::Compare: session.toggle_comparison(); break;
    case Command::Backend:
        session.use_backend(session.settings().backend == BackendKind::Hardware
                                ? BackendKind::Simulator
                                : BackendKind::Hardware);
        break;
    case Command::Language:
        arrangement.language = arrangement.language == Language::English && arrangement.has_chinese
                                   ? Language::Chinese
                                   : Language::English;
        break;
    case Command::Dismiss:
        if (std::exchange(arrangement.overlay, Overlay::None) == Overlay::None) {
            arrangement.presenting =
                arrangement.presenting && (session.failure() || session.progress());
            session.dismiss();
            session.explorer().selection() = {};
        }
        break;
    default:
        if (Comparison* comparison = session.comparison()) {
            perform_in_comparison(command, *comparison);
        } else if (Walkthrough* walk = session.walkthrough()) {
            perform_in_run(command, session, *walk);
        }
    }
}

void press(Key key, Session& session) {
    const Overlay overlay = session.arrangement().overlay;
    Workbench* bench = overlay == Overlay::None ? session.workbench() : nullptr;
    if (bench != nullptr ? press_in_workbench(key, *bench, session)
                         : press_in_overlay(key, session)) {
        return;
    }
    key = key == Key::F5 ? Key{'p'} : key; // As in programs for slides, and so on clickers.
    if (key == Key{'='}) {                 // The same key as +, without Shift.
        key = Key{'+'};
    }
    Comparison* comparison = session.comparison();
    const auto keys = comparison != nullptr ? comparison_bindings() : bindings();
    if (const auto bound = std::ranges::find(keys, key, &Binding::key); bound != keys.end()) {
        if (overlay == Overlay::None || is_global(bound->command)) {
            perform(bound->command, session);
        }
    } else if (key >= Key{'1'} && key <= Key{'9'} && overlay == Overlay::None) {
        const std::size_t choice = number_of(key) - U'1';
        constexpr auto experiments = names(compare::Experiment{});
        if (comparison == nullptr && session.walkthrough() != nullptr) {
            session.walkthrough()->answer(choice);
        } else if (comparison != nullptr && choice < experiments.size()) {
            comparison->open(experiments.at(choice).value);
        }
    }
}

} // namespace rdmalab::gui
