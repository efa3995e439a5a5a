// Packets of different networks, with the same layers side by side.

#include "gui/fabric/parts.hpp"
#include "views/panels/packets/header_view.hpp"
#include "views/panels/packets/inspector.hpp"

namespace rdmalab::gui {
namespace {

constexpr float layer_name_width = 76;
constexpr float part_pitch = 25;

/// Calls `draw` with the box of each column in a row.
void for_each_cell(Rect row, std::size_t columns,
                   const std::function<void(std::size_t, Rect)>& draw) {
    row.cut_left(layer_name_width);
    const float width = row.width / as_length(columns);
    for (std::size_t column = 0; column < columns; ++column) {
        draw(column, row.cut_left(width - 8, 8));
    }
}

void draw_part(Canvas& canvas, Rect box, const views::PacketPart* part) {
    if (part == nullptr) {
        canvas.text(box, "–", {Face::Small, colour::faint_ink, Align::Centre});
        return;
    }
    const Tone tone = views::tone_of(part->layer);
    canvas.fill(box, tint(tone), 4);
    canvas.hint(box, part->explanation);
    canvas.text(box.inset(8, 0), part->name, {Face::Label, strong(tone)});
    canvas.text(box.inset(8, 0), fmt::format("{} B", part->size),
                {Face::Small, strong(tone), Align::Right});
}

} // namespace

void draw_aligned_headers(Frame& frame, const Walkthrough& walk, Rect& page) {
    Canvas& canvas = frame.canvas;
    const views::HeaderView& view = walk.headers(frame.language);
    const std::size_t columns = view.columns.size();
    if (columns == 0) {
        paragraph(canvas, page, frame.say("packet.none"), faint_pen);
        return;
    }
    for_each_cell(page.cut_top(30), columns, [&](std::size_t column, Rect cell) {
        canvas.text(cell, view.columns[column].title, {Face::Label, colour::ink, Align::Centre});
    });
    for (const views::AlignedLayer& layer : view.layers) {
        canvas.fill(page.cut_top(1, 4), colour::rule);
        canvas.text(Rect(page).cut_top(part_pitch - 3),
                    views::text("layer." + to_text(layer.layer), frame.language), faint_pen);
        for (const auto& line : views::lines_of(layer)) {
            for_each_cell(
                page.cut_top(part_pitch - 3, 3), columns,
                [&](std::size_t column, Rect cell) { draw_part(canvas, cell, line[column]); });
        }
        page.cut_top(1);
    }
    canvas.fill(page.cut_top(1, 4), colour::rule);
    for_each_cell(page.cut_top(part_pitch), columns, [&](std::size_t column, Rect cell) {
        canvas.text(cell, views::describe_total(view.columns[column], frame.language),
                    {Face::Label, colour::ink, Align::Centre});
    });
}

} // namespace rdmalab::gui
