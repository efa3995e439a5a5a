#include "views/terminal/screen.hpp"

#include "views/text/unicode.hpp"

#include <algorithm>
#include <ostream>

namespace rdmalab::views {
namespace {

/// Only the terminal's own palette, so that light and dark themes both work.
std::string_view escape_code(Ink ink) {
    switch (ink) {
    case Ink::Strong: return "1";
    case Ink::Emphasis: return "3";
    case Ink::Faint: return "2";
    case Ink::Code: return "36";
    case Ink::Heading: return "1;34";
    case Ink::Good: return "32";
    case Ink::Warning: return "33";
    case Ink::Bad: return "1;31";
    case Ink::Plain: break;
    }
    return {};
}

Ink ink_of(SpanStyle style, Ink otherwise) {
    if (style.code) {
        return Ink::Code;
    }
    if (style.strong) {
        return Ink::Strong;
    }
    return style.emphasis ? Ink::Emphasis : otherwise;
}

std::size_t width_of(const Pieces& pieces) {
    std::size_t width = 0;
    for (const Piece& piece : pieces) {
        width += shown_width(piece.text);
    }
    return width;
}

struct Column {
    std::size_t width = 0;
    bool numeric = true;
};

std::vector<Column> lay_out(const Rows& rows, std::size_t room) {
    constexpr std::size_t narrowest = 10;
    std::vector<Column> columns;
    for (const auto& row : rows) {
        columns.resize(std::max(columns.size(), row.size()));
        for (std::size_t i = 0; i < row.size(); ++i) {
            columns[i].width = std::max(columns[i].width, shown_width(row[i]));
            columns[i].numeric &= &row == &rows.front() || is_number(row[i]);
        }
    }
    std::size_t total = 0;
    for (const Column& column : columns) {
        total += 2 + column.width;
    }
    // The widest column gives way, and its cells wrap.
    for (; total > room; --total) {
        Column& widest = *std::ranges::max_element(columns, {}, &Column::width);
        if (widest.width <= narrowest) {
            break;
        }
        --widest.width;
    }
    return columns;
}

std::vector<Line> break_to(const std::vector<Span>& spans, std::size_t columns) {
    return break_lines(spans, static_cast<double>(columns), [](std::string_view text, SpanStyle) {
        return static_cast<double>(shown_width(text));
    });
}

} // namespace

Ink ink_of(trace::Severity severity) {
    switch (severity) {
    case trace::Severity::Error: return Ink::Bad;
    case trace::Severity::Warning: return Ink::Warning;
    case trace::Severity::Note: break;
    }
    return Ink::Strong;
}

bool is_number(std::string_view cell) {
    return cell.find_first_not_of("0123456789.,-") == std::string_view::npos ||
           parse_duration(cell) || parse_size(cell);
}

std::string Screen::say(std::string_view id, const Details& details) const {
    return text(id, options_.language, details);
}

void Screen::line(const Pieces& pieces) {
    std::string whole = gap_is_due_ ? "\n" : "";
    for (const auto& [text, ink] : pieces) {
        if (options_.colour && ink != Ink::Plain && !trim(text).empty()) {
            whole += fmt::format("\x1b[{}m{}\x1b[0m", escape_code(ink), printable(text));
        } else {
            whole += printable(text);
        }
    }
    whole.erase(whole.find_last_not_of(' ') + 1);
    out_ << whole << '\n';
    has_written_ = true;
    gap_is_due_ = false;
}

void Screen::gap() {
    gap_is_due_ = has_written_;
}

void Screen::paragraph(const Piece& text, const Pieces& lead) {
    wrapped({{.text = printable(text.text)}}, text.ink, lead);
}

void Screen::wrapped(const std::vector<Span>& spans, Ink ink, const Pieces& lead) {
    const std::size_t indent = std::min(width_of(lead), width() - width() / 4);
    Pieces pieces = lead;
    for (const Line& spans_of_line : break_to(spans, width() - indent)) {
        for (const Span& span : spans_of_line) {
            pieces.push_back({span.text, ink_of(span.style, ink)});
        }
        line(pieces);
        pieces = {{std::string(indent, ' ')}};
    }
}

void Screen::markdown(std::string_view source, const Pieces& lead) {
    std::optional<BlockKind> previous;
    for (Block& block : parse_markdown(source)) {
        if (previous && (block.kind != BlockKind::ListItem || previous != block.kind)) {
            gap();
        }
        Pieces start = previous ? Pieces{{std::string(width_of(lead), ' ')}} : lead;
        const std::size_t depth = block.depth + (block.kind == BlockKind::Code ? 2 : 0);
        start.push_back({repeat("  ", depth) + (block.marker.empty() ? "" : block.marker + " ")});
        for (Span& span : block.spans) {
            for (auto tab = span.text.find('\t'); tab != span.text.npos;
                 tab = span.text.find('\t')) {
                span.text.replace(tab, 1, "    ");
            }
        }
        wrapped(block.spans, block.kind == BlockKind::Heading ? Ink::Strong : Ink::Plain, start);
        previous = block.kind;
    }
}

void Screen::heading(const std::string& title, std::string_view stroke) {
    const std::string start = repeat(stroke, 2) + " ";
    const std::size_t used = shown_width(start + title + " ");
    gap();
    if (used > width()) {
        paragraph({title, Ink::Heading}, {{start, Ink::Faint}});
    } else {
        line({{start, Ink::Faint},
              {title + " ", Ink::Heading},
              {repeat(stroke, width() - used), Ink::Faint}});
    }
    gap();
}

void Screen::table(const Rows& rows) {
    const auto columns = lay_out(rows, width());
    for (const auto& row : rows) {
        std::vector<std::vector<Line>> cells;
        std::size_t height = 0;
        for (std::size_t i = 0; i < row.size(); ++i) {
            cells.push_back(break_to({{.text = printable(row[i])}}, columns[i].width));
            height = std::max(height, cells.back().size());
        }
        for (std::size_t level = 0; level < height; ++level) {
            std::string whole;
            for (std::size_t i = 0; i < cells.size(); ++i) {
                const bool filled = level < cells[i].size() && !cells[i][level].empty();
                const std::string cell = filled ? cells[i][level].front().text : "";
                whole += "  " + (columns[i].numeric ? pad_left : pad_right)(cell, columns[i].width);
            }
            line({{whole, &row == &rows.front() ? Ink::Strong : Ink::Plain}});
        }
    }
}

void Screen::finding(const FindingAccount& account) {
    const Piece margin{"    "};
    const Ink ink = ink_of(account.severity);
    gap();
    paragraph({account.title, ink}, {{"  ! ", ink}});
    paragraph({account.message}, {margin});
    for (const std::string& cause : account.because) {
        paragraph({cause}, {margin, {say("account.because"), Ink::Strong}});
    }
    for (const std::string& consequence : account.consequences) {
        paragraph({consequence}, {margin});
    }
    if (!account.remedy.empty()) {
        paragraph({account.remedy}, {margin, {say("account.remedy"), Ink::Strong}});
    }
    gap();
}

void Screen::flush() {
    out_ << (gap_is_due_ ? "\n" : "") << std::flush;
    gap_is_due_ = false;
}

std::size_t shown_width(std::string_view text) {
    return columns_of(printable(text));
}

std::string pad_right(std::string_view text, std::size_t columns) {
    return std::string(text) + std::string(columns - std::min(columns, shown_width(text)), ' ');
}

std::string pad_left(std::string_view text, std::size_t columns) {
    return std::string(columns - std::min(columns, shown_width(text)), ' ').append(text);
}

std::string repeat(std::string_view text, std::size_t times) {
    std::string result;
    for (std::size_t i = 0; i < times; ++i) {
        result += text;
    }
    return result;
}

} // namespace rdmalab::views
