#include "gui/panels/panels.hpp"
#include "views/panels/layout.hpp"

#include <cmath>

namespace rdmalab::gui {
namespace {

using views::bytes_in_row;
using views::Section;
using views::Walkthrough;

constexpr float host_margin = 10;

constexpr std::size_t most_side_by_side = 3;

void draw_states(Canvas& canvas, Rect& page, const views::StateDiagram& diagram) {
    const auto count = as_length(diagram.states.size());
    const float arrow_room = std::clamp((page.width - 41 * count) / (count - 1), 2.0F, 24.0F);
    const float spare = page.width - arrow_room * (count - 1);
    float letters = 0;
    for (const Chip& state : diagram.states) {
        letters += canvas.width_of(state.text, Face::Label);
    }
    Rect row = page.cut_top(22, 9);
    std::vector<Rect> boxes;
    for (const Chip& state : diagram.states) {
        const Rect box = row.cut_left(
            canvas.width_of(state.text, Face::Label) + (spare - letters) / count, arrow_room);
        const bool current = boxes.size() == diagram.current;
        canvas.fill(box, current ? strong(state.tone) : colour::paper, 11);
        if (!current) {
            canvas.outline(box, colour::rule, 11);
        }
        canvas.text(box, state.text,
                    {Face::Label, current ? colour::paper : colour::faint_ink, Align::Centre});
        canvas.hint(box, state.hint);
        // The four states of a connection follow one another; the rest are reached from any.
        if (!boxes.empty() && boxes.size() < 4 && arrow_room > 5) {
            const bool just_taken = current && diagram.left == boxes.size() - 1;
            arrow(canvas, {box.x - arrow_room + 1, box.centre().y}, {box.x - 1, box.centre().y},
                  just_taken ? strong(state.tone) : colour::wire, 1.2F);
        }
        boxes.push_back(box);
    }
    if (diagram.left && (*diagram.left + 1 != diagram.current || diagram.current >= 4)) {
        const Colour ink = strong(diagram.states[diagram.current].tone);
        const Point from{boxes[*diagram.left].centre().x, row.bottom()};
        const Point to{boxes[diagram.current].centre().x, row.bottom()};
        const Point down{0, 7};
        canvas.line(from, from + down, ink, 1.2F);
        canvas.line(from + down, to + down, ink, 1.2F);
        arrow(canvas, to + down, to, ink, 1);
    }
}

/// As many squares as there are slots, or, if they would be too small to count, a bar.
void draw_cells(Canvas& canvas, Rect box, const Section& section) {
    const float pitch = std::min(8.0F, box.width / as_length(section.capacity));
    box = Rect::around(box.centre(), box.width, 10);
    if (pitch < 4) {
        canvas.fill(box, colour::rule.faded(0xa0), 2);
        for (std::size_t cell = 0; cell < section.cells.size();
             cell += 1 + static_cast<std::size_t>(1 / pitch)) {
            canvas.fill({box.x + pitch * as_length(cell), box.y, std::max(pitch, 2.0F), box.height},
                        strong(section.cells[cell]));
        }
        return;
    }
    const float whole = std::floor(pitch);
    box = box.cut_right(whole * as_length(section.capacity));
    for (std::size_t cell = 0; cell < section.capacity; ++cell) {
        canvas.fill(box.cut_left(whole - 1, 1),
                    cell < section.cells.size() ? strong(section.cells[cell])
                                                : colour::rule.faded(0xa0),
                    1);
    }
}

void draw_grid(Canvas& canvas, Rect& page, const std::vector<Tone>& cells) {
    constexpr std::size_t most_drawn = 512;
    const float pitch = cells.size() <= 96 ? 7 : 3;
    Rect row{};
    for (const Tone tone : std::span(cells).first(std::min(cells.size(), most_drawn))) {
        if (row.width < pitch) {
            row = page.cut_top(pitch - 1, 1);
        }
        canvas.fill(row.cut_left(pitch - 1, 1), strong(tone));
    }
    page.cut_top(cells.empty() ? 0 : 3);
}

void draw_memory(Canvas& canvas, Rect& page, const views::MemoryView& memory) {
    const Rect bar = page.cut_top(4, 3);
    const auto part = [&](std::uint64_t offset, std::uint64_t length) {
        const float scale = bar.width / as_length(std::max<std::uint64_t>(memory.length, 1));
        return Rect{bar.x + scale * as_length(offset), bar.y,
                    std::max(scale * as_length(length), 2.0F), bar.height};
    };
    canvas.fill(bar, colour::rule.faded(0xa0));
    canvas.fill(part(memory.offset, memory.bytes.size()), colour::wire);
    for (const views::MemoryMark& mark : memory.marks) {
        canvas.fill(part(mark.offset, mark.length),
                    mark.tone == Tone::Busy ? colour::amber : strong(mark.tone));
    }
    const ByteView bytes = memory.bytes;
    for (std::size_t at = 0; at < bytes.size(); at += bytes_in_row) {
        hex_row(canvas, page.cut_top(line_height(Face::SmallCode)), memory.offset + at,
                bytes.subspan(at, std::min(bytes_in_row, bytes.size() - at)), bytes_in_row,
                [&](std::uint64_t offset) { return memory.tone_at(offset); });
    }
}

void draw_entry(Frame& frame, Rect& page, const views::EntryRow& entry) {
    Canvas& canvas = frame.canvas;
    Rect row = page.cut_top(chip_height, 2);
    canvas.hint(row, entry.what + "\n" + entry.stage.hint);
    if (canvas.clicked(row)) {
        frame.later([event = entry.event](Session& session) {
            session.walkthrough()->player().go_to_event(event);
        });
    }
    const Chip stage{entry.stage.text, entry.stage.tone};
    chip(canvas, row.cut_right(chip_width(canvas, stage), 4), stage);
    canvas.text(row, abridged(canvas, entry.what, Face::SmallCode, row.width), {Face::SmallCode});
}

void draw_section(Frame& frame, Rect& page, const Section& section) {
    Canvas& canvas = frame.canvas;
    Rect title = page.cut_top(20, 1);
    canvas.hint(title, section.hint);
    title.cut_right(
        canvas.text(title, section.figure, {Face::SmallCode, colour::faint_ink, Align::Right}), 6);
    title.cut_left(canvas.text(title, section.title, {Face::Label}), 8);
    if (section.capacity > 0 && title.width > 16) {
        draw_cells(canvas, title.cut_right(std::min(title.width, 128.0F)), section);
    }
    if (section.capacity == 0) {
        draw_grid(canvas, page, section.cells);
    }
    if (section.diagram) {
        draw_states(canvas, page, *section.diagram);
    }
    chips(canvas, page, section.facts);
    if (section.memory) {
        draw_memory(canvas, page, *section.memory);
    }
    for (const views::EntryRow& entry : section.rows) {
        draw_entry(frame, page, entry);
    }
    paragraph(canvas, page, section.remark, {Face::Small, colour::faint_ink});
    page.cut_top(section.remark.empty() ? 0 : 3);
}

void draw_sections(Frame& frame, Walkthrough& walk, Rect& page, const views::HostPanel& panel) {
    Canvas& canvas = frame.canvas;
    if (panel.sections.empty()) {
        page.cut_top(10);
        paragraph(canvas, page, frame.say("host.empty"), {Face::Small, colour::faint_ink});
    }
    for (const Section& section : panel.sections) {
        const auto draw = [&](Rect& own) { draw_section(frame, own, section); };
        if (&section != &panel.sections.front()) {
            canvas.fill(page.cut_top(1), colour::rule.faded(0xa0));
        }
        if (section.fresh) {
            const Rect lit{page.x - host_margin + 1, page.y, page.width + 2 * host_margin - 2,
                           height_of(page.width, draw) + 4};
            spotlight(canvas, lit);
            canvas.reveal(lit, walk.player().stop_number());
        }
        page.cut_top(2);
        draw(page);
        page.cut_top(2);
    }
}

/// Says less if it would not fit, and gives memory whatever height is left.
views::HostPanel fitted_panel(Frame& frame, Walkthrough& walk, Rect box, HostId host) {
    constexpr float title_and_cpu = 62;
    constexpr float most_memory_rows = 8;
    views::HostRoom room{
        .memory_rows = 2, .entry_rows = box.height > 540 ? 4U : 3U, .narrow = box.width < 240};
    const views::Moment moment = walk.moment(host, frame.language);
    std::size_t regions = 0;
    const auto spare_height = [&] {
        const views::HostPanel least = views::describe_host(moment, host, room);
        regions = std::ranges::count_if(
            least.sections, [](const Section& section) { return section.memory.has_value(); });
        return box.height - title_and_cpu - height_of(box.width - 2 * host_margin, [&](Rect& page) {
                   for (const Section& section : least.sections) {
                       draw_section(frame, page, section);
                       page.cut_top(5);
                   }
               });
    };
    float spare = spare_height();
    if (spare < 0) {
        room.compact = true;
        spare = spare_height();
    }
    if (spare < 0) {
        room.entry_rows = 2;
    }
    const float more_rows =
        spare / line_height(Face::SmallCode) / as_length(std::max<std::size_t>(regions, 1));
    room.memory_rows = static_cast<std::size_t>(std::clamp(2 + more_rows, 2.0F, most_memory_rows));
    return views::describe_host(moment, host, room);
}

} // namespace

void draw_host(Frame& frame, Walkthrough& walk, Rect box, HostId host, bool one_of_many) {
    Canvas& canvas = frame.canvas;
    const views::HostPanel panel = fitted_panel(frame, walk, box, host);
    card(canvas, box);
    Rect rest = card_title(canvas, box, panel.name);
    if (one_of_many) {
        Rect row = rest.inset(0, 4);
        row.width += 7;
        frame.offer_at_right(
            row, Command::NextHost,
            frame.button_for(Command::NextHost,
                             frame.say("host.others", {{"count", walk.hosts().size()}})));
    } else {
        if (canvas.width_of(panel.device.text, Face::Small) <= rest.width) {
            canvas.text(rest, panel.device.text, {Face::Small, colour::faint_ink, Align::Right});
        }
        canvas.hint(rest, panel.device.hint);
    }

    Rect cpu = box.cut_bottom(27).inset(host_margin, 0);
    canvas.fill(box.cut_bottom(1), colour::rule);
    canvas.hint(cpu, panel.cpu.hint);
    cpu.cut_left(canvas.text(cpu, "CPU", {Face::Label}), 8);
    canvas.text(cpu, panel.cpu.text, {Face::Small, strong(panel.cpu.tone)});

    canvas.scroll(fmt::format("host {} {}", host.value, walk.scenario().name), box, host_margin,
                  [&](Rect& page) { draw_sections(frame, walk, page, panel); });
}

void draw_hosts(Frame& frame, Walkthrough& walk, Rect box) {
    std::vector<HostId> hosts = walk.hosts();
    const bool many = hosts.size() > most_side_by_side;
    if (many) {
        const HostId other = frame.session.selection().host.value_or(walk.busy_peer());
        hosts = {hosts[0], other == hosts[0] ? hosts[1] : other};
    }
    if (hosts.empty()) {
        card(frame.canvas, box);
        frame.canvas.text(box, frame.say("host.none"),
                          {Face::Body, colour::faint_ink, Align::Centre});
        return;
    }
    const float width =
        std::floor((box.width + views::panel_gap) / as_length(hosts.size())) - views::panel_gap;
    for (const HostId host : hosts) {
        const bool last = host == hosts.back();
        draw_host(frame, walk, last ? box : box.cut_left(width, views::panel_gap), host,
                  many && last);
    }
}

} // namespace rdmalab::gui
