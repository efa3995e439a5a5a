#include "views/panels/packets/inspector.hpp"

#include "gui/panels/panels.hpp"

#include <cmath>

namespace rdmalab::gui {
namespace {

using views::InspectedField;
using views::InspectedHeader;
using views::Inspection;
using views::Walkthrough;

constexpr float bytes_width = 80;
constexpr float wide_enough_for_columns = 440;

void draw_title(Frame& frame, Walkthrough& walk, Rect row, PacketId id) {
    Canvas& canvas = frame.canvas;
    const trace::PacketSent& packet = walk.sent(id);
    if (std::ranges::binary_search(frame.session.drops(), id)) {
        if (button_at_right(
                canvas, row,
                {.label = frame.say("drop.undo"), .hint = frame.say("drop.undo.hint")})) {
            frame.later([id](Session& session) { session.undo_drop(id); });
        }
    } else if (frame.session.can_drop(id)) {
        Button drop = frame.button_for(Command::Drop, frame.say("drop"));
        drop.look = Button::Look::Danger;
        drop.hint = frame.say("drop.hint");
        frame.offer_at_right(row, Command::Drop, drop);
    }
    row.cut_left(canvas.text(row, abridged(canvas, packet.label, Face::Label, row.width),
                             {Face::Label, strong(views::tone_of(packet))}),
                 6);
    const std::string facts = frame.say("packet.facts", {{"packet", id}, {"size", packet.size}});
    if (canvas.width_of(facts, Face::Small) <= row.width) {
        canvas.text(row, facts, {Face::Small, colour::faint_ink});
    }
}

/// The packet's parts from first to last, each with its length. Each is a tab.
void draw_layers(Frame& frame, Rect& page, const Inspection& inspection, std::size_t open) {
    Canvas& canvas = frame.canvas;
    const auto width_of = [&](const InspectedHeader& header) {
        return std::max(canvas.width_of(header.name, Face::Label),
                        canvas.width_of(fmt::format("{} B", header.size), Face::Small));
    };
    float spare = page.width;
    for (const InspectedHeader& header : inspection.headers) {
        spare -= width_of(header) + 2;
    }
    const float padding =
        std::clamp(std::floor(spare / as_length(inspection.headers.size())), 4.0F, 14.0F);
    Rect row{};
    for (std::size_t number = 0; number < inspection.headers.size(); ++number) {
        const InspectedHeader& header = inspection.headers[number];
        const std::string size = std::to_string(header.size);
        const float width = width_of(header) + padding;
        if (width > row.width) {
            row = page.cut_top(34, 3);
        }
        const Rect box = row.cut_left(width, 2);
        const bool is_open = number == open;
        const Colour ink = is_open ? colour::paper : strong(header.tone);
        canvas.fill(box, is_open ? strong(header.tone) : tint(header.tone), 4);
        Rect lines = box.inset(0, 2);
        canvas.text(lines.cut_top(15), header.name, {Face::Label, ink, Align::Centre});
        canvas.text(lines, size + " B", {Face::Small, ink, Align::Centre});
        canvas.hint(box, header.explanation);
        if (canvas.clicked(box)) {
            frame.later([number](Session& session) { session.selection().header = number; });
        }
    }
}

/// The rows of the packet's bytes that hold the header, and some around it.
void draw_bytes(Canvas& canvas, Rect& page, ByteView bytes, const InspectedHeader& header) {
    constexpr std::size_t per_row = 16;
    constexpr std::size_t most_rows = 6;
    const std::size_t rows = (bytes.size() + per_row - 1) / per_row;
    const std::size_t own = header.offset / per_row;
    const std::size_t first =
        std::min(own < most_rows - 2 ? 0 : own - 1, rows - std::min(rows, most_rows));
    for (std::size_t at = first * per_row;
         at < std::min(bytes.size(), (first + most_rows) * per_row); at += per_row) {
        hex_row(canvas, page.cut_top(line_height(Face::SmallCode)), at,
                bytes.subspan(at, std::min(per_row, bytes.size() - at)), per_row,
                [&](std::uint64_t offset) {
                    return offset >= header.offset && offset - header.offset < header.size
                               ? header.tone
                               : Tone::Plain;
                });
    }
    page.cut_top(8);
}

void draw_field(Canvas& canvas, Rect& page, const InspectedField& field, Tone tone) {
    canvas.fill(page.cut_top(1, 4), tint(Tone::Plain));
    Rect words = page;
    Rect bytes = words.cut_left(bytes_width, 8);
    for (const std::string& line : field.bytes) {
        canvas.text(bytes.cut_top(line_height(Face::Small)), line, {Face::SmallCode, strong(tone)});
    }
    const Pen value{Face::SmallCode, field.wrong ? strong(Tone::Bad) : colour::ink};
    if (canvas.width_of(field.name, Face::Label) + canvas.width_of(field.value, value.face) + 8 <=
        words.width) {
        Rect row = words.cut_top(line_height(Face::Label));
        row.cut_left(canvas.text(row, field.name, {Face::Label}), 8);
        canvas.text(row, field.value, value);
    } else {
        paragraph(canvas, words, field.name, {Face::Label});
        paragraph(canvas, words, field.value, value);
    }
    const bool wide = page.width >= wide_enough_for_columns;
    const Pen remark{Face::Small, colour::faint_ink};
    paragraph(canvas, words, wide ? field.explanation : "", remark);
    page.cut_top(std::max(words.y, bytes.y) - page.y);
    paragraph(canvas, page, wide ? "" : field.explanation, remark);
    page.cut_top(4);
}

} // namespace

void draw_inspector(Frame& frame, Walkthrough& walk, Rect box) {
    Canvas& canvas = frame.canvas;
    const auto id = frame.session.packet();
    if (!id) {
        const bool blind =
            walk.trace().backend == trace::BackendKind::Hardware && !walk.has_packets();
        Rect page = box.inset(card_margin, 10);
        paragraph(canvas, page, blind ? walk.ladder(frame.language).note : frame.say("packet.none"),
                  {Face::Small, colour::faint_ink});
        return;
    }
    const trace::PacketSent& packet = walk.sent(*id);
    const Inspection inspection =
        views::inspect(packet, frame.language, walk.step().prose.in(Language::English));
    Rect top = box.inset(card_margin, 5);
    draw_title(frame, walk, top.cut_top(22, 5), *id);
    if (inspection.headers.empty()) {
        paragraph(canvas, top, frame.say("packet.cut"), {Face::Small, colour::faint_ink});
        return;
    }
    const std::size_t open = std::min(frame.session.selection().header.value_or(inspection.telling),
                                      inspection.headers.size() - 1);
    const InspectedHeader& header = inspection.headers[open];
    draw_layers(frame, top, inspection, open);
    box.cut_top(top.y - box.y);

    canvas.scroll("header " + header.name, box, card_margin, [&](Rect& page) {
        const bool wide = page.width >= wide_enough_for_columns;
        if (wide) {
            page.cut_top(3);
            draw_bytes(canvas, page, packet.bytes, header);
        }
        canvas.text(page.cut_top(line_height(Face::Label), 2), header.layer,
                    {Face::Label, strong(header.tone)});
        if (wide) {
            paragraph(canvas, page, header.explanation, {Face::Body});
            page.cut_top(8);
        }
        for (const InspectedField& field : header.fields) {
            draw_field(canvas, page, field, header.tone);
        }
        if (inspection.cut_short) {
            notice(canvas, page, Tone::Busy, "", frame.say("packet.cut"));
        }
    });
}

} // namespace rdmalab::gui
