// A step's measurements.

#include "gui/panels/panels.hpp"

namespace rdmalab::gui {
namespace {

constexpr float gap_under_table = 10;

/// The width of a column's longest word, or of a value that must not wrap; and of its longest cell.
struct ColumnRoom {
    std::size_t column = 0;
    float least = 0;
    float most = 0;
};

ColumnRoom room_of_column(Canvas& canvas, const lessons::Table& table, std::size_t column) {
    constexpr float padding = 9;
    ColumnRoom room{column};
    for (const auto& row : table) {
        const bool is_heading = &row == &table.front();
        const Face face = is_heading ? Face::Label : Face::Small;
        const std::string_view cell = column < row.size() ? row[column] : std::string_view();
        const float whole = canvas.width_of(cell, face) + padding;
        room.most = std::max(room.most, whole);
        for (const std::string_view word : split(cell, ' ')) {
            const float wrapped = std::min(canvas.width_of(word, face), 72.0F) + padding;
            room.least = std::max(room.least, column == 0 || is_heading ? wrapped : whole);
        }
    }
    return room;
}

/// Each column gets its least width, and a share of the rest by its longest cell.
std::vector<float> column_widths(std::span<const ColumnRoom> columns, float width) {
    float needed = 0;
    float wanted = 0;
    for (const ColumnRoom& room : columns) {
        needed += room.least;
        wanted += room.most;
    }
    std::vector<float> widths;
    for (const auto& [column, least, most] : columns) {
        if (wanted <= width) {
            widths.push_back(most * width / wanted);
        } else if (needed >= width) {
            widths.push_back(least * width / needed);
        } else {
            widths.push_back(least + (most - least) * (width - needed) / (wanted - needed));
        }
    }
    return widths;
}

void draw_columns(Canvas& canvas, Rect& page, const lessons::Table& table,
                  std::span<const ColumnRoom> columns) {
    const std::vector<float> widths = column_widths(columns, page.width);
    for (const auto& row : table) {
        const bool is_heading = &row == &table.front();
        page.cut_top(3);
        Rect rest = page;
        float bottom = page.y;
        for (std::size_t at = 0; at < columns.size() && columns[at].column < row.size(); ++at) {
            Rect cell = rest.cut_left(widths[at]);
            at == 0 ? cell.cut_right(8) : cell.cut_left(8);
            paragraph(canvas, cell, row[columns[at].column],
                      {is_heading ? Face::Label : Face::Small, colour::ink,
                       at == 0 ? Align::Left : Align::Right});
            bottom = std::max(bottom, cell.y);
        }
        page.cut_top(bottom - page.y + 3);
        canvas.fill(page.cut_top(1), is_heading ? colour::wire : colour::rule);
    }
    page.cut_top(gap_under_table);
}

} // namespace

/// The columns that do not fit go on below, beside the first one again.
void draw_table(Frame& frame, Rect& page, const lessons::Table& table) {
    Canvas& canvas = frame.canvas;
    canvas.text(page.cut_top(line_height(Face::Label), 3), frame.say("table.title"),
                {Face::Label, colour::faint_ink});
    std::vector<ColumnRoom> columns{room_of_column(canvas, table, 0)};
    float needed = columns.front().least;
    for (std::size_t column = 1; column < table.front().size(); ++column) {
        const ColumnRoom room = room_of_column(canvas, table, column);
        if (columns.size() > 1 && needed + room.least > page.width) {
            draw_columns(canvas, page, table, columns);
            columns.resize(1);
            needed = columns.front().least;
        }
        columns.push_back(room);
        needed += room.least;
    }
    draw_columns(canvas, page, table, columns);
}

} // namespace rdmalab::gui
