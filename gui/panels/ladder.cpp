#include "gui/panels/panels.hpp"
#include "views/panels/packets/inspector.hpp"
#include "views/story/narration.hpp"

#include <cmath>

namespace rdmalab::gui {
namespace {

using views::LadderRow;
using views::RowKind;
using views::Walkthrough;

constexpr float row_height = 26;
constexpr float time_width = 66;
constexpr std::size_t most_columns = 4;

class LadderDrawing {
public:
    LadderDrawing(Frame& frame, Walkthrough& walk, std::span<const LadderRow> rows, Rect box)
        : frame_(frame), canvas_(frame.canvas), walk_(walk), ladder_(walk.ladder(frame.language)),
          rows_(rows), selected_(canvas_.is_picture() ? std::nullopt : frame.session.packet()),
          columns_(std::min(ladder_.columns.size(), most_columns)),
          lanes_(box.inset(card_margin, 0)) {
        lanes_.cut_left(time_width);
        lanes_.cut_right(4);
    }

    void draw_heads(Rect row) {
        canvas_.text(row.inset(card_margin, 0).cut_left(time_width - 10), frame_.say("ladder.time"),
                     {Face::Small, colour::faint_ink, Align::Right});
        for (std::size_t column = 0; column < columns_; ++column) {
            const bool folded = column + 1 == columns_ && ladder_.columns.size() > columns_;
            const std::string name = folded ? fmt::format("+{}", ladder_.columns.size() - column)
                                            : ladder_.columns[column].name;
            const float width = std::min(canvas_.width_of(name, Face::Label),
                                         lanes_.width / as_length(columns_) - 6);
            Rect box = Rect::around({x_of(column), row.centre().y}, width, row.height);
            box.x = std::max(lanes_.x - 6, std::min(box.x, lanes_.right() + 8 - width));
            canvas_.text(box, name, {Face::Label});
        }
    }

    void draw_rows(Rect& page) {
        const Rect view = canvas_.view();
        for (std::size_t column = 0; column < columns_; ++column) {
            canvas_.fill({x_of(column) - 1, view.y, 2, view.height}, colour::rule);
        }
        const Rect all = page.cut_top(row_height * as_length(rows_.size()), 6);
        const auto box_of = [&](std::size_t row) {
            return Rect{all.x, all.y + row_height * as_length(row), all.width, row_height};
        };
        const auto first = static_cast<std::size_t>(std::max(view.y - all.y, 0.0F) / row_height);
        for (std::size_t row = first; row < rows_.size() && box_of(row).y < view.bottom(); ++row) {
            draw_row(row, box_of(row));
        }
        if (const auto picked = frame_.session.selection().packet; picked && picked == selected_) {
            const auto row = walk_.row_of(walk_.index().packet(*picked)->sent, frame_.language);
            canvas_.reveal(box_of(row), ~picked->value);
        } else if (!rows_.empty()) {
            canvas_.reveal(box_of(rows_.size() - 1).inset(0, -6), rows_.size());
        }
    }

private:
    float x_of(std::size_t column) const {
        const float across =
            columns_ < 2 ? 0 : as_length(std::min(column, columns_ - 1)) / as_length(columns_ - 1);
        return std::round(lanes_.x + lanes_.width * across);
    }
    bool has_ended(const LadderRow& row) const {
        return !row.end_event || row.end_event->value < walk_.player().stop().cursor;
    }

    /// Of a packet whose fate is still open. It may have arrived, and be refused later.
    float progress_of(const LadderRow& row) const {
        const auto& received = walk_.index().packet(row.packet.value())->received;
        if (!received.empty() && received.back().value < walk_.player().stop().cursor) {
            return 1;
        }
        const float reach = received.empty() ? 0.45F : 0.9F;
        return 0.05F + reach * walk_.player().progress(row.event, received.empty()
                                                                      ? row.end_event.value()
                                                                      : received.back());
    }

    void draw_row(std::size_t number, Rect box) {
        const LadderRow& row = rows_[number];
        if (row.event.value >= walk_.result().begin) {
            canvas_.fill({box.x - card_margin + 1, box.y, 3, box.height}, colour::amber);
        }
        const Duration since =
            &row == ladder_.rows.data() ? Duration{} : row.start - std::prev(&row)->start;
        if (since > Duration{}) {
            canvas_.text(
                {box.x - 8, box.y, time_width - 2, box.height}, "+" + to_text(since),
                {Face::Small, since >= 1ms ? colour::ink : colour::faint_ink, Align::Right});
        }
        if (row.kind == RowKind::Packet || row.kind == RowKind::OutOfBand) {
            draw_message(row, box);
        } else {
            draw_mark(row, box);
        }
        if (row.packet && row.packet == selected_) {
            canvas_.fill(box.inset(-card_margin + 1, 0), strong(Tone::Accent).faded(0x14));
        } else if (canvas_.hovered(box)) {
            canvas_.fill(box.inset(-card_margin + 1, 0), colour::ink.faded(0x0a));
        }
        if (canvas_.hovered(box)) {
            canvas_.hint(box, views::narrate(walk_.index(), row.event, frame_.language).sentence);
        }
        if (!canvas_.clicked(box)) {
            return;
        }
        if (row.packet) {
            frame_.select(*row.packet);
        } else {
            frame_.later([event = row.event](Session& session) {
                session.walkthrough()->player().go_to_event(event);
            });
        }
    }

    void draw_mark(const LadderRow& row, Rect box) {
        Tone tone = row.kind == RowKind::Completion ? Tone::Good : Tone::Plain;
        tone =
            row.kind == RowKind::Management || row.kind == RowKind::Kernel ? Tone::Control : tone;
        tone = row.kind == RowKind::Timer ? Tone::Busy : tone;
        const float x = x_of(row.from);
        const float room_at_left = x - lanes_.x - 3;
        const float room_at_right = lanes_.right() - x + 1;
        const float room =
            row.kind == RowKind::Management ? lanes_.width : std::max(room_at_left, room_at_right);
        const Chip mark{abridged(canvas_, row.label, Face::Small, room - 10),
                        row.trouble ? Tone::Bad : tone};
        const float width = std::min(chip_width(canvas_, mark), room);
        if (row.kind == RowKind::Management) {
            chip(canvas_, Rect::around({lanes_.centre().x, box.centre().y}, width, chip_height),
                 mark);
            return;
        }
        const float left = width <= room_at_right ? x + 7 : x - 7 - width;
        chip(canvas_, {left, box.y, width, box.height}, mark);
        canvas_.fill(Rect::around({x, box.centre().y}, 7, 7),
                     strong(mark.tone == Tone::Plain ? Tone::Muted : mark.tone), 3.5F);
    }

    void draw_message(const LadderRow& row, Rect box) {
        const bool lost = !row.lost_at.empty() && has_ended(row);
        const Tone tone = row.packet ? views::tone_of(walk_.sent(*row.packet)) : Tone::Muted;
        Point from{x_of(row.from), box.bottom() - 6};
        Point to{x_of(row.to.value_or(row.from == 0 ? columns_ - 1 : 0)), from.y};
        if (to.x == from.x) { // It turns back, as one for a service on its own host does.
            const float out = from.x + 40 < lanes_.right() ? 40.0F : -40.0F;
            canvas_.line(from - Point{0, 2}, from + Point{out, -2}, strong(tone), 1.5F);
            canvas_.line(from + Point{out, -2}, from + Point{out, 3}, strong(tone), 1.5F);
            from = from + Point{out, 3};
            to.y = from.y;
        }
        Point tip = to;
        if (row.packet && !has_ended(row)) {
            tip = views::between(from, to, progress_of(row));
        } else if (lost) {
            // Refused by the host that it was for, or lost on the way.
            const bool arrived = row.to && ladder_.columns[*row.to].name == row.lost_at;
            // Halfway may be on the line of a host that had no part in it.
            const auto apart =
                row.to ? std::max(*row.to, row.from) - std::min(*row.to, row.from) : 1;
            const float way =
                apart % 2 == 0 ? 0.5F + 0.5F / as_length(std::max<std::size_t>(apart, 2)) : 0.5F;
            tip = arrived ? to + Point{to.x > from.x ? -8.0F : 8.0F, 0}
                          : views::between(from, to, way);
        }
        if (lost) {
            canvas_.line(from, tip, strong(tone), 1.5F);
            icon(canvas_, tip + Point{0, 1}, Icon::Cross, strong(Tone::Bad));
        } else if (row.packet) {
            arrow(canvas_, from, tip, strong(tone));
        } else {
            dashes(canvas_, from, to, colour::wire);
            arrow(canvas_, views::between(to, from, 7 / std::abs(to.x - from.x)), to, colour::wire);
        }
        draw_caption(row, box, (from.x + to.x) / 2, lost ? Tone::Bad : tone);
    }

    void draw_caption(const LadderRow& row, Rect box, float middle, Tone tone) {
        Rect room{lanes_.x + 4, box.y + 1, lanes_.width - 8, 15};
        if (row.packet && canvas_.hovered(box) && frame_.session.can_drop(*row.packet)) {
            draw_drop_button(frame_, Rect{room.right() - 15, room.y, 15, 15}, *row.packet);
        }
        room.cut_right(row.packet ? 16 : 0);
        std::string detail = row.numbering.empty() ? "" : "  " + row.numbering;
        detail += row.resend ? " " + frame_.say("ladder.again") : "";
        const Face face = row.packet ? Face::Label : Face::Small;
        const std::string name =
            abridged(canvas_, row.label, face, room.width - canvas_.width_of(detail, Face::Small));
        const float label = canvas_.width_of(name, face);
        const auto fits = [&](const std::string& more) {
            return label + canvas_.width_of(more, Face::Small) <= room.width;
        };
        if (const std::string longer = fmt::format("{} · {} B", detail, row.bytes);
            row.packet && row.bytes > 0 && fits(longer)) {
            detail = longer;
        } else if (!fits(detail)) {
            detail.clear();
        }
        const float width = std::min(label + canvas_.width_of(detail, Face::Small), room.width);
        room.cut_left(std::clamp(middle - width / 2 - room.x, 0.0F, room.width - width));
        canvas_.fill({room.x - 1, room.y, width + 2, room.height}, colour::paper);
        room.cut_left(canvas_.text(room, name, {face, strong(tone)}));
        canvas_.text(room, detail, {Face::Small, colour::faint_ink});
    }

    Frame& frame_;
    Canvas& canvas_;
    Walkthrough& walk_;
    const views::Ladder& ladder_;
    std::span<const LadderRow> rows_;
    std::optional<PacketId> selected_;
    std::size_t columns_;
    /// From the first column's line to the last one's.
    Rect lanes_;
};

} // namespace

void draw_ladder_rows(Frame& frame, Walkthrough& walk, Rect& page,
                      std::span<const LadderRow> rows) {
    LadderDrawing drawing(frame, walk, rows, page);
    drawing.draw_heads(page.cut_top(22));
    frame.canvas.scroll("", page.cut_top(row_height * as_length(rows.size()) + 6), card_margin,
                        [&](Rect& room) { drawing.draw_rows(room); });
}

void draw_ladder(Frame& frame, Walkthrough& walk, Rect box) {
    Canvas& canvas = frame.canvas;
    card(canvas, box);
    Rect title = card_title(canvas, box, frame.say("ladder")).inset(0, 4);
    title.width += 7;
    const bool enlarged = frame.session.arrangement().packets_enlarged;
    if (!frame.session.arrangement().one_pane) {
        frame.offer_at_right(
            title, Command::Enlarge,
            frame.button_for(Command::Enlarge, frame.say(enlarged ? "shrink" : "enlarge")));
    }
    if (const std::string& note = walk.ladder(frame.language).note; !note.empty()) {
        const char* on_hardware = walk.has_packets() ? "ladder.captured" : "ladder.no-packets";
        const Chip about{frame.say(walk.trace().capped ? "ladder.capped" : on_hardware), Tone::Busy,
                         note};
        chip(canvas, title.cut_left(std::min(chip_width(canvas, about), title.width)), about);
    }
    if (walk.ladder_rows(frame.language).empty()) {
        Rect page = box.inset(card_margin, 10);
        paragraph(canvas, page, frame.say("ladder.empty"), {Face::Small, colour::faint_ink});
        return;
    }
    LadderDrawing drawing(frame, walk, walk.ladder_rows(frame.language), box);
    drawing.draw_heads(box.cut_top(22));
    box.cut_bottom(3);
    canvas.scroll("ladder " + walk.scenario().name, box, card_margin,
                  [&](Rect& page) { drawing.draw_rows(page); });
}

} // namespace rdmalab::gui
