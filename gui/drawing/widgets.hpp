#pragma once

// The pieces that panels are made of. Those that take a `page` cut their room off its top.

#include "core/base/bytes.hpp"
#include "gui/drawing/canvas.hpp"

namespace rdmalab::gui {

using views::Chip;

inline constexpr float card_margin = 12;
inline constexpr float block_gap = 8;

/// How much of a page of this width `draw` takes. Nothing is drawn.
float height_of(float width, const std::function<void(Rect&)>& draw);
/// What `draw` draws, on a ground of its own.
Rect boxed(Canvas& canvas, Rect& page, Colour ground, const std::function<void(Rect&)>& draw);

void card(Canvas& canvas, Rect box);
/// Veils the screen, and draws a card of at most this size in its middle. Returns the card.
Rect veiled_card(Canvas& canvas, Rect screen, Point size);
/// A card's title, ruled off. Returns the room to the right of it.
Rect card_title(Canvas& canvas, Rect& box, std::string_view title);

void paragraph(Canvas& canvas, Rect& page, std::string_view text, Pen pen);
/// These two underline the first use of each term of the glossary.
void prose(Canvas& canvas, Rect& page, std::string_view text);
void markdown(Canvas& canvas, Rect& page, std::string_view source, Colour ink = colour::ink);
/// Text on a tinted ground, under a heading if there is one.
void notice(Canvas& canvas, Rect& page, Tone tone, std::string_view heading, std::string_view text);

/// With long protocol terms in their usual short forms, as far as it takes to fit.
std::string abridged(Canvas& canvas, std::string text, Face face, float width);

inline constexpr float chip_height = 18;
float chip_width(Canvas& canvas, const Chip& chip, Face face = Face::Small);
void chip(Canvas& canvas, Rect box, const Chip& chip, Face face = Face::Small);
void chips(Canvas& canvas, Rect& page, std::span<const Chip> all, Face face = Face::Small);

/// Bytes in hexadecimal between their offset and their characters, as far as the row has room.
void hex_row(Canvas& canvas, Rect row, std::uint64_t offset, ByteView bytes, std::size_t per_row,
             const std::function<Tone(std::uint64_t)>& tone_at);

/// Cuts them off the left of the row. Returns the one that was clicked.
std::optional<std::size_t> tabs(Canvas& canvas, Rect& row, std::span<const Chip> all,
                                std::size_t open, Face face);
/// A bar that is filled to a share from 0 to 1.
void gauge(Canvas& canvas, Rect box, double share, Colour ink);
void slider_knob(Canvas& canvas, Point middle);
/// The ground of a row of a card's list. Says whether it was clicked.
bool list_row(Canvas& canvas, Rect row, bool selected = false);

/// The ground of whatever has only just happened.
void spotlight(Canvas& canvas, Rect box);

enum class Icon : std::uint8_t { Play, Pause, Back, Forward, Tick, Cross, Menu, Plus, Minus };
void icon(Canvas& canvas, Point middle, Icon which, Colour ink);
void arrow(Canvas& canvas, Point from, Point to, Colour ink, float thickness = 1.5F);
void dashes(Canvas& canvas, Point from, Point to, Colour ink, float thickness = 1.5F);

struct Button {
    enum class Look : std::uint8_t { Plain, Primary, Danger, OnNight };

    std::string label{};
    std::optional<Icon> icon{};
    /// The key that does the same, shown on the button.
    std::string key{};
    std::string hint{};
    Look look = Look::Plain;
    bool enabled = true;
};

float button_width(Canvas& canvas, const Button& button);
/// Says whether it was clicked.
bool button(Canvas& canvas, Rect box, const Button& button);
/// As wide as it needs to be, at one end of `row`.
bool button_at_left(Canvas& canvas, Rect& row, const Button& which);
bool button_at_right(Canvas& canvas, Rect& row, const Button& which);

float key_width(Canvas& canvas, std::string_view key);
void key_cap(Canvas& canvas, Rect box, std::string_view key, Colour ink);

/// The hint that the pointer is over, if any. Draw it last.
void draw_hint(Canvas& canvas, Rect screen);

} // namespace rdmalab::gui
