#pragma once

// What is drawn over the whole window, and takes the keys while it is there.

#include "gui/panels/panels.hpp"

namespace rdmalab::gui {

inline constexpr float dialog_margin = 20;

/// Veils the screen, and draws a card of at most this size with the messages "gui.ID" and
/// "gui.ID.how" on top. Returns the room below those, without margins at its sides.
Rect dialog(Frame& frame, Rect screen, Point size, const std::string& id);
/// Shows what has been typed to narrow a list.
void draw_filter(Frame& frame, Rect& page, std::string_view prompt);
/// A row of such a list. Says whether it was clicked.
bool choice_row(Frame& frame, Rect row, std::size_t index);
/// Types into the filter, or moves through a list of this length. Says whether the key did that.
bool press_in_list(Key key, Arrangement& arrangement, std::size_t length);
/// Or closes it, if it is open.
void toggle_overlay(Overlay which, Session& session);
/// Says whether the overlay that is open has taken the key.
bool press_in_overlay(Key key, Session& session);

void draw_lesson_list(Frame& frame, Rect screen);
void draw_key_list(Frame& frame, Rect screen);
void draw_agreement(Frame& frame, Rect screen);
void draw_menu(Frame& frame, Rect screen);

void draw_glossary(Frame& frame, Rect screen);
void open_glossary_at(const views::Term& term, Session& session);

void draw_conditions(Frame& frame, Rect screen);
bool press_in_conditions(Key key, Session& session);

} // namespace rdmalab::gui
