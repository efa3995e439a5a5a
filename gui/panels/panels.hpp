#pragma once

#include "gui/drawing/widgets.hpp"
#include "gui/session/commands.hpp"
#include "views/catalogue.hpp"

namespace rdmalab::gui {

/// What a panel draws with. A frame shows one moment throughout, so a panel changes nothing
/// itself: what the student asks for is done once the frame has been drawn.
struct Frame {
    Canvas& canvas;
    Session& session;
    Language language;
    std::vector<std::function<void(Session&)>> wishes{};

    /// The message "gui.ID".
    std::string say(std::string_view id, const views::Details& details = {}) const;
    void later(std::function<void(Session&)> wish) { wishes.push_back(std::move(wish)); }
    void later(Command command);
    /// A button that shows the command's key, and explains it in its hint.
    Button button_for(Command command, std::string label = {}, std::optional<Icon> icon = {}) const;
    Button button_for(const Binding& binding, std::string label, std::optional<Icon> icon) const;
    /// Draws such a button at one end of the row, and has the command done if it is clicked.
    void offer_at_left(Rect& row, Command command, const Button& button);
    void offer_at_right(Rect& row, Command command, const Button& button);
    /// As `Canvas::scroll`, for the page that PgUp and PgDn turn.
    void scroll_by_pages(const std::string& name, Rect box, float margin,
                         const std::function<void(Rect&)>& draw);
    void select(PacketId packet);
    void select(views::LinkId link);
    void explore(std::function<void(views::Explorer&, const views::Walkthrough&)> wish);
};

// These are drawn even when there is no run yet.
void draw_header(Frame& frame, Rect box);
/// The progress of a run, or its failure, in a card of its own that is cut off the top of `box`.
void draw_run_status(Frame& frame, Rect& box);
void draw_overlay(Frame& frame, Rect screen);

void draw_lesson(Frame& frame, views::Walkthrough& walk, Rect box);
/// The path between the hosts.
void draw_path(Frame& frame, views::Walkthrough& walk, Rect box);
/// The map or the plots.
void draw_workspace(Frame& frame, views::Walkthrough& walk, Rect box);
/// The node or the link that is selected on the map, or else an overview.
void draw_selection(Frame& frame, views::Walkthrough& walk, Rect box);
void draw_hosts(Frame& frame, views::Walkthrough& walk, Rect box);
void draw_ladder(Frame& frame, views::Walkthrough& walk, Rect box);
void draw_details(Frame& frame, views::Walkthrough& walk, Rect box);
void draw_inspector(Frame& frame, views::Walkthrough& walk, Rect box);
void draw_transport(Frame& frame, views::Walkthrough& walk, Rect box);
/// In place of all those.
void draw_comparison(Frame& frame, const Comparison& comparison, Rect box);

// Parts of those.
/// Some of the walkthrough's rows, under the hosts' names, with no need to scroll.
void draw_ladder_rows(Frame& frame, views::Walkthrough& walk, Rect& page,
                      std::span<const views::LadderRow> rows);
void draw_path_nodes(Frame& frame, views::Walkthrough& walk, Rect box);
void draw_host(Frame& frame, views::Walkthrough& walk, Rect box, HostId host, bool one_of_many);
void draw_experiments(Frame& frame, const Comparison& comparison, Rect row);
/// Cut off the right of the row.
void draw_speed(Frame& frame, Rect& row, double speed);
/// What was odd in the files that the run came from.
void draw_warnings(Frame& frame, const views::Walkthrough& walk, Rect& page);
void draw_table(Frame& frame, Rect& page, const lessons::Table& table);
void draw_parameters(Frame& frame, views::Walkthrough& walk, Rect& page);
/// As a terminal would: with every space, and going on below where it is too long.
void draw_terminal_line(Canvas& canvas, Rect& page, std::string_view line, Colour ink);
/// What an operator would type to do what the step does, and what real programs printed.
void draw_commands(Frame& frame, views::Walkthrough& walk, Rect& page);
/// Once a step is over, its output takes the hosts' place, where it stands beside the prose.
bool has_terminal_panel(Session& session);
void draw_terminal_panel(Frame& frame, views::Walkthrough& walk, Rect box);
void draw_calls(Frame& frame, views::Walkthrough& walk, Rect& page);
/// Cut off the bottom of `box`, if there are any.
void draw_changes(Frame& frame, Rect& box);
/// The small cross beside a packet.
void draw_drop_button(Frame& frame, Rect box, PacketId packet);

} // namespace rdmalab::gui
