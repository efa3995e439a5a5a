#pragma once

// The Markdown of lessons as blocks of styled spans, and how to break them into lines.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace rdmalab::views {

struct SpanStyle {
    bool strong = false;
    bool emphasis = false;
    bool code = false;
    friend bool operator==(SpanStyle, SpanStyle) = default;
};

struct Span {
    std::string text{};
    SpanStyle style{};
    friend bool operator==(const Span&, const Span&) = default;
};

using Line = std::vector<Span>;

enum class BlockKind : std::uint8_t { Paragraph, Heading, ListItem, Code };

struct Block {
    BlockKind kind = BlockKind::Paragraph;
    /// How many lists and quotations it is inside.
    std::size_t depth = 0;
    /// Of a list item: "•" or "2.".
    std::string marker{};
    /// A hard break, or the end of a line of code, is "\n".
    std::vector<Span> spans{};
};

/// HTML stays text. A link is its text, and then its address in brackets.
std::vector<Block> parse_markdown(std::string_view markdown);

/// The width of a piece of text, in any unit.
using Measure = std::function<double(std::string_view text, SpanStyle style)>;

/// Breaks at spaces and between Chinese characters, but never before closing punctuation or
/// after opening punctuation. A word that is wider than a line is broken where it must be.
/// Spaces at the start of the text, or after "\n", are kept.
std::vector<Line> break_lines(const std::vector<Span>& spans, double width, const Measure& measure);

} // namespace rdmalab::views
