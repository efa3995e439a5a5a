#include "views/text/markdown.hpp"
#include "views/text/unicode.hpp"

#include <span>

namespace rdmalab::views {
namespace {

struct Character {
    char32_t code;
    std::string_view bytes;
    SpanStyle style;
};

using Characters = std::span<const Character>;

std::vector<Character> characters_of(const std::vector<Span>& spans) {
    std::vector<Character> characters;
    for (const Span& span : spans) {
        for (std::string_view rest = span.text; !rest.empty();) {
            const std::string_view before = rest;
            const char32_t code = pop_character(rest);
            characters.push_back({code, before.substr(0, before.size() - rest.size()), span.style});
        }
    }
    return characters;
}

bool may_break_between(char32_t before, char32_t after) {
    constexpr std::u32string_view closing = U"，。、；：？！）》〉」』】”’…—,.;:?!)]}%";
    constexpr std::u32string_view opening = U"（《〈「『【“‘([{";
    if (before == ' ' || after == ' ') {
        return before != after;
    }
    return (is_wide(before) || is_wide(after)) && closing.find(after) == closing.npos &&
           opening.find(before) == opening.npos;
}

void append(Line& line, Characters characters) {
    for (const Character& character : characters) {
        if (line.empty() || line.back().style != character.style) {
            line.push_back({.style = character.style});
        }
        line.back().text += character.bytes;
    }
}

/// Fills lines with pieces of text that may not be broken.
class LineFiller {
public:
    LineFiller(double width, const Measure& measure) : width_(width), measure_(measure) {}

    void add_gap(Characters spaces) { gap_ = spaces; }

    void add_word(Characters word) {
        const double word_width = width_of(word);
        if (word_width > width_ && word.size() > 1) {
            for (std::size_t i = 0; i < word.size(); ++i) {
                add_word(word.subspan(i, 1));
            }
            return;
        }
        if (used_ + width_of(gap_) + word_width > width_) {
            gap_ = {};
            if (!lines_.back().empty()) {
                end_line();
            }
        }
        used_ += width_of(gap_) + word_width;
        append(lines_.back(), gap_);
        append(lines_.back(), word);
        gap_ = {};
    }

    void end_line() {
        lines_.emplace_back();
        used_ = 0;
        gap_ = {};
    }

    std::vector<Line> finish() { return std::move(lines_); }

private:
    double width_of(Characters characters) const {
        Line spans;
        append(spans, characters);
        double total = 0;
        for (const Span& span : spans) {
            total += measure_(span.text, span.style);
        }
        return total;
    }

    double width_;
    const Measure& measure_;
    std::vector<Line> lines_{1};
    double used_ = 0;
    /// Spaces that count only if a word follows them on the line.
    Characters gap_;
};

} // namespace

std::vector<Line> break_lines(const std::vector<Span>& spans, double width,
                              const Measure& measure) {
    const auto characters = characters_of(spans);
    LineFiller filler(width, measure);
    for (Characters rest = characters; !rest.empty();) {
        std::size_t length = 1;
        if (rest.front().code == '\n') {
            filler.end_line();
        } else {
            while (length < rest.size() && rest[length].code != '\n' &&
                   !may_break_between(rest[length - 1].code, rest[length].code)) {
                ++length;
            }
            if (rest.front().code == ' ') {
                filler.add_gap(rest.first(length));
            } else {
                filler.add_word(rest.first(length));
            }
        }
        rest = rest.subspan(length);
    }
    return filler.finish();
}

} // namespace rdmalab::views
