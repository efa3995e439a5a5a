#pragma once

#include "views/catalogue.hpp"
#include "views/findings.hpp"
#include "views/text/markdown.hpp"

#include <iosfwd>

namespace rdmalab::views {

struct ScreenOptions {
    std::size_t width = 80;
    bool colour = false;
    Language language = Language::English;
    /// Ladders, plots and packets are drawn beside the text, which therefore leaves them out.
    bool has_pictures = false;
};

enum class Ink : std::uint8_t { Plain, Strong, Emphasis, Faint, Code, Heading, Good, Warning, Bad };

struct Piece {
    std::string text{};
    Ink ink = Ink::Plain;
};

using Pieces = std::vector<Piece>;
using Rows = std::vector<std::vector<std::string>>;

/// Text for a terminal. Everything is made printable on its way through, whoever wrote it.
/// A lesson's web page overrides how each thing is set, and so gets all that a step prints.
class Screen {
public:
    Screen(std::ostream& out, ScreenOptions options) : out_(out), options_(options) {}
    virtual ~Screen() = default;

    std::size_t width() const { return options_.width; }
    Language language() const { return options_.language; }
    bool has_pictures() const { return options_.has_pictures; }
    /// From the catalogue, in the screen's language.
    std::string say(std::string_view id, const Details& details = {}) const;

    /// One line, however long.
    virtual void line(const Pieces& pieces);
    /// The next line will stand apart from the last. Several of these make one blank line.
    virtual void gap();
    /// Wrapped, with `lead` before the first line and as much indentation before the others.
    virtual void paragraph(const Piece& text, const Pieces& lead = {});
    virtual void markdown(std::string_view source, const Pieces& lead = {});
    /// "── Title ─────", drawn with `stroke`.
    virtual void heading(const std::string& title, std::string_view stroke = "─");
    /// The first row holds the headings. Columns of numbers are aligned on the right.
    virtual void table(const Rows& rows);
    virtual void finding(const FindingAccount& account);
    void flush();

private:
    void wrapped(const std::vector<Span>& spans, Ink ink, const Pieces& lead);

    std::ostream& out_;
    ScreenOptions options_;
    bool has_written_ = false;
    bool gap_is_due_ = false;
};

Ink ink_of(trace::Severity severity);
/// Whether a cell of a table is one, with or without a unit.
bool is_number(std::string_view cell);

/// How many columns the text will fill on a Screen.
std::size_t shown_width(std::string_view text);
std::string pad_right(std::string_view text, std::size_t columns);
std::string pad_left(std::string_view text, std::size_t columns);
std::string repeat(std::string_view text, std::size_t times);

} // namespace rdmalab::views
