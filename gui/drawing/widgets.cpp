#include "gui/drawing/widgets.hpp"

#include <cmath>
#include <utility>

namespace rdmalab::gui {
namespace {

constexpr float button_padding = 9;
constexpr float button_gap = 6;
constexpr float icon_width = 12;

struct ButtonColours {
    Colour ground;
    Colour hovered;
    Colour ink;
};

ButtonColours colours_of(const Button& button) {
    if (button.look == Button::Look::OnNight) {
        return {colour::dusk, blend(colour::dusk, colour::night_ink, 0.12),
                button.enabled ? colour::night_ink : colour::night_ink.faded(0x60)};
    }
    if (!button.enabled) {
        return {colour::shade, colour::shade, colour::wire};
    }
    switch (button.look) {
    case Button::Look::Primary:
        return {strong(Tone::Accent), blend(strong(Tone::Accent), colour::ink, 0.25),
                colour::paper};
    case Button::Look::Danger:
        return {tint(Tone::Bad), blend(tint(Tone::Bad), strong(Tone::Bad), 0.12),
                strong(Tone::Bad)};
    default: return {tint(Tone::Plain), colour::rule, colour::ink};
    }
}

} // namespace

float height_of(float width, const std::function<void(Rect&)>& draw) {
    Rect page{0, far_above_the_screen, width, 0};
    draw(page);
    return page.y - far_above_the_screen;
}

Rect boxed(Canvas& canvas, Rect& page, Colour ground, const std::function<void(Rect&)>& draw) {
    constexpr float across = 10;
    constexpr float down = 7;
    const Rect box = page.cut_top(height_of(page.width - 2 * across, draw) + 2 * down, block_gap);
    canvas.fill(box, ground, 6);
    Rect inner = box.inset(across, down);
    draw(inner);
    return box;
}

void card(Canvas& canvas, Rect box) {
    canvas.begin_panel();
    canvas.fill(box, colour::paper, 8);
    canvas.outline(box, colour::rule, 8);
}

Rect veiled_card(Canvas& canvas, Rect screen, Point size) {
    canvas.fill(screen, colour::veil);
    const Rect whole = Rect::around(screen.centre(), std::min(size.x, screen.width - 24),
                                    std::min(size.y, screen.height - 24));
    card(canvas, whole);
    return whole;
}

Rect card_title(Canvas& canvas, Rect& box, std::string_view title) {
    Rect row = box.cut_top(30).inset(card_margin, 0);
    canvas.fill(box.cut_top(1), colour::rule);
    row.cut_left(canvas.text(row, title, {Face::Strong}), 8);
    return row;
}

void notice(Canvas& canvas, Rect& page, Tone tone, std::string_view heading,
            std::string_view text) {
    boxed(canvas, page, tint(tone), [&](Rect& inner) {
        paragraph(canvas, inner, heading, {Face::Label, strong(tone)});
        paragraph(canvas, inner, text, {Face::Small});
    });
}

std::string abridged(Canvas& canvas, std::string text, Face face, float width) {
    constexpr auto short_forms = std::to_array<std::pair<std::string_view, std::string_view>>(
        {{" with Immediate", " +Imm"},
         {" with Invalidate", " +Inv"},
         {"RECV_RDMA_WITH_IMM", "RECV_RDMA"},
         {"ATOMIC_", ""},
         {"_AND_", "_"},
         {"_WITH_", "+"},
         {" RDMA_", " "},
         {" Response", " Resp"},
         {"COMP_SWAP", "CAS"},
         {"SubnAdm", "SA "},
         {"Record)", ")"}});
    for (const auto& [term, short_form] : short_forms) {
        if (const auto at = text.find(term);
            at != std::string::npos && canvas.width_of(text, face) > width) {
            text.replace(at, term.size(), short_form);
        }
    }
    // Last of all, a length goes, and then a request's number.
    if (text.ends_with(" B") && canvas.width_of(text, face) > width) {
        text.resize(std::min(text.rfind(' ', text.size() - 3), text.size()));
    }
    if (text.starts_with('#') && canvas.width_of(text, face) > width) {
        text.erase(0, text.find(' ') + 1);
    }
    return text;
}

float chip_width(Canvas& canvas, const Chip& chip, Face face) {
    return canvas.width_of(chip.text, face) + 10;
}

void chip(Canvas& canvas, Rect box, const Chip& chip, Face face) {
    box = Rect::around(box.centre(), box.width, chip_height);
    canvas.fill(box, tint(chip.tone), 4);
    canvas.text(box.inset(4, 0), chip.text, {face, strong(chip.tone), Align::Centre});
    canvas.hint(box, chip.hint);
}

void chips(Canvas& canvas, Rect& page, std::span<const Chip> all, Face face) {
    constexpr float gap = 3;
    Rect row{};
    for (const Chip& each : all) {
        const float width = std::min(chip_width(canvas, each, face), page.width);
        if (width > row.width) {
            row = page.cut_top(chip_height, gap);
        }
        chip(canvas, row.cut_left(width, gap), each, face);
    }
}

void hex_row(Canvas& canvas, Rect row, std::uint64_t offset, ByteView bytes, std::size_t per_row,
             const std::function<Tone(std::uint64_t)>& tone_at) {
    const float letter = canvas.width_of("0", Face::SmallCode);
    const auto count = as_length(per_row);
    const float least_pitch = 2 * letter + 3;
    row.width =
        std::min(row.width, (4 * count + 8) * letter); // The characters stay near their bytes.
    const bool has_characters = row.width >= (least_pitch + letter) * count + 4;
    Rect characters = row.cut_right(has_characters ? letter * count : 0, has_characters ? 4 : 0);
    if (row.width >= least_pitch * count + 4 * letter + 4) {
        canvas.text(row.cut_left(4 * letter, 4), fmt::format("{:04x}", offset),
                    {Face::SmallCode, colour::faint_ink});
    }
    const float pitch = std::floor(std::min(row.width / count, 3 * letter));
    for (const std::byte byte : bytes) {
        const Tone tone = tone_at(offset++);
        const auto value = std::to_integer<unsigned char>(byte);
        const bool printable = value >= ' ' && value <= '~';
        const Pen pen{Face::SmallCode,
                      tone == Tone::Plain && value == 0 ? colour::wire : strong(tone),
                      Align::Centre};
        const auto cell = [&](Rect box, const std::string& text) {
            if (tone != Tone::Plain) {
                canvas.fill(box, tint(tone));
            }
            if (tone == Tone::Busy) {
                canvas.fill(Rect(box).cut_bottom(1), strong(tone));
            }
            canvas.text(box, text, pen);
        };
        cell(row.cut_left(pitch), fmt::format("{:02x}", value));
        if (has_characters) {
            cell(characters.cut_left(letter),
                 printable ? std::string(1, static_cast<char>(value)) : "·");
        }
    }
}

std::optional<std::size_t> tabs(Canvas& canvas, Rect& row, std::span<const Chip> all,
                                std::size_t open, Face face) {
    float spare = row.width;
    for (const Chip& tab : all) {
        spare -= canvas.width_of(tab.text, face);
    }
    const float apart = std::clamp(spare / as_length(all.size()), 4.0F, 14.0F);
    std::optional<std::size_t> chosen;
    for (std::size_t at = 0; at < all.size(); ++at) {
        const Rect own = row.cut_left(canvas.width_of(all[at].text, face), apart);
        const Rect target = own.inset(-apart / 2, 0);
        canvas.text(own, all[at].text,
                    {face, at == open || canvas.hovered(target) ? colour::ink : colour::faint_ink});
        if (at == open) {
            canvas.fill({own.x, own.bottom() - 2, own.width, 3}, strong(Tone::Accent));
        }
        canvas.hint(target, all[at].hint);
        chosen = canvas.clicked(target) ? std::optional(at) : chosen;
    }
    return chosen;
}

void gauge(Canvas& canvas, Rect box, double share, Colour ink) {
    box = Rect::around(box.centre(), box.width, 9);
    canvas.fill(box, colour::rule.faded(0xa0), 2);
    if (share > 0) {
        box.width = std::max(box.width * static_cast<float>(std::min(share, 1.0)), 2.0F);
        canvas.fill(box, ink, 2);
    }
}

void slider_knob(Canvas& canvas, Point middle) {
    const Rect disc = Rect::around(middle, 14, 14);
    canvas.fill(disc, strong(Tone::Accent), 7);
    canvas.fill(disc.inset(3, 3), colour::paper, 4);
}

bool list_row(Canvas& canvas, Rect row, bool selected) {
    row = row.inset(-4, 0);
    if (selected || canvas.hovered(row)) {
        canvas.fill(row, selected ? tint(Tone::Accent) : colour::shade, 4);
    }
    return canvas.clicked(row);
}

void spotlight(Canvas& canvas, Rect box) {
    canvas.fill(box, colour::spotlight);
    canvas.fill(box.cut_left(3), colour::amber);
}

void icon(Canvas& canvas, Point middle, Icon which, Colour ink) {
    const auto stroke = [&](Point from, Point to) {
        canvas.line(middle + from, middle + to, ink, 1.8F);
    };
    const auto bar = [&](Point offset, float width, float height) {
        canvas.fill(Rect::around(middle + offset, width, height), ink);
    };
    switch (which) {
    case Icon::Play:
        canvas.triangle(middle + Point{-4, -6}, middle + Point{6, 0}, middle + Point{-4, 6}, ink);
        break;
    case Icon::Pause:
        bar({-3, 0}, 3, 12);
        bar({3, 0}, 3, 12);
        break;
    case Icon::Back:
    case Icon::Forward: {
        const float tip = which == Icon::Forward ? 2.5F : -2.5F;
        stroke({-tip, -5}, {tip * 1.2F, 0.5F});
        stroke({-tip, 5}, {tip * 1.2F, -0.5F});
        break;
    }
    case Icon::Tick:
        stroke({-5, 0}, {-1, 4});
        stroke({-2, 4}, {5, -4});
        break;
    case Icon::Cross:
        stroke({-4, -4}, {4, 4});
        stroke({-4, 4}, {4, -4});
        break;
    case Icon::Menu:
        for (const float down : {-4.0F, 0.0F, 4.0F}) {
            bar({0, down}, 12, 2);
        }
        break;
    case Icon::Plus: bar({}, 2, 10); [[fallthrough]];
    case Icon::Minus: bar({}, 10, 2); break;
    }
}

void arrow(Canvas& canvas, Point from, Point to, Colour ink, float thickness) {
    const float length = std::hypot(to.x - from.x, to.y - from.y);
    if (length < 1) {
        return;
    }
    const Point along = (to - from) * (std::min(3 + 2.5F * thickness, length) / length);
    const Point across{-along.y / 2, along.x / 2};
    canvas.line(from, to - along, ink, thickness);
    canvas.triangle(to, to - along + across, to - along - across, ink);
}

void dashes(Canvas& canvas, Point from, Point to, Colour ink, float thickness) {
    const auto count = static_cast<std::size_t>(std::hypot(to.x - from.x, to.y - from.y) / 8) + 1;
    for (std::size_t dash = 0; dash < count; ++dash) {
        canvas.line(views::between(from, to, as_length(dash) / as_length(count)),
                    views::between(from, to, (as_length(dash) + 0.55F) / as_length(count)), ink,
                    thickness);
    }
}

float key_width(Canvas& canvas, std::string_view key) {
    return std::max(canvas.width_of(key, Face::Small) + 8, 17.0F);
}

void key_cap(Canvas& canvas, Rect box, std::string_view key, Colour ink) {
    box = Rect::around(box.centre(), box.width, 17);
    canvas.outline(box, ink.faded(0x55), 4);
    canvas.text(box, key, {Face::Small, ink.faded(0xe0), Align::Centre});
}

float button_width(Canvas& canvas, const Button& button) {
    return 2 * button_padding - button_gap + (button.icon ? icon_width + button_gap : 0) +
           (button.label.empty() ? 0 : canvas.width_of(button.label, Face::Label) + button_gap) +
           (button.key.empty() ? 0 : key_width(canvas, button.key) + button_gap - 3);
}

bool button(Canvas& canvas, Rect box, const Button& button) {
    if (canvas.is_picture()) {
        return false;
    }
    const ButtonColours colours = colours_of(button);
    canvas.fill(box, button.enabled && canvas.hovered(box) ? colours.hovered : colours.ground, 6);
    canvas.hint(box, button.hint);
    Rect row = box.inset(button_padding + (box.width - button_width(canvas, button)) / 2, 0);
    row.width += button_padding;
    if (button.icon) {
        icon(canvas, row.cut_left(icon_width, button_gap).centre(), *button.icon, colours.ink);
    }
    if (!button.label.empty()) {
        row.cut_left(canvas.text(row, button.label, {Face::Label, colours.ink}), button_gap);
    }
    if (!button.key.empty()) {
        key_cap(canvas, row.cut_left(key_width(canvas, button.key)), button.key, colours.ink);
    }
    return button.enabled && canvas.clicked(box);
}

bool button_at_left(Canvas& canvas, Rect& row, const Button& which) {
    return button(canvas, row.cut_left(button_width(canvas, which), button_gap), which);
}

bool button_at_right(Canvas& canvas, Rect& row, const Button& which) {
    return button(canvas, row.cut_right(button_width(canvas, which), button_gap), which);
}

void draw_hint(Canvas& canvas, Rect screen) {
    const std::string hint = canvas.hint();
    if (hint.empty()) {
        return;
    }
    const float width = std::min(canvas.width_of(hint, Face::Small) + 1, 320.0F);
    const auto write = [&](Rect& page) {
        paragraph(canvas, page, hint, {Face::Small, colour::night_ink});
    };
    Rect box{0, 0, width + 20, height_of(width, write) + 14};
    const Point pointer = canvas.attention();
    box.x = std::min(pointer.x + 12, screen.right() - box.width - 4);
    box.y = pointer.y + 22 + box.height < screen.bottom() ? pointer.y + 20
                                                          : pointer.y - box.height - 12;
    box.y = std::max(box.y, 0.0F);
    canvas.set_live(false);
    canvas.outline(boxed(canvas, box, colour::dusk, write), colour::wire, 6);
    canvas.set_live(true);
}

} // namespace rdmalab::gui
