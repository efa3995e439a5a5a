#include "gui/export/page_text.hpp"

#include "views/text/markup.hpp"

#include <array>
#include <iostream>
#include <utility>

namespace rdmalab::gui {
namespace {

using views::Ink;
using views::markup_text;

/// Of a terminal block or a table.
constexpr std::size_t most_page_lines = 200;

std::string_view class_of_ink(Ink ink) {
    constexpr auto classes = std::to_array<std::string_view>(
        {"plain", "strong", "emphasis", "faint", "code", "strong", "good", "busy", "bad"});
    return classes.at(number_of(ink));
}

std::string pieces_html(const views::Pieces& pieces) {
    std::string html;
    for (const auto& [text, ink] : pieces) {
        html += ink == Ink::Plain ? markup_text(text)
                                  : fmt::format(R"(<span class="{}">{}</span>)", class_of_ink(ink),
                                                markup_text(text));
    }
    return html;
}

std::string span_html(const views::Span& span) {
    std::string html;
    for (std::string_view rest = span.text; !rest.empty();) {
        const std::size_t plain = std::min(rest.find_first_of("\n\t"), rest.size());
        html += markup_text(rest.substr(0, plain));
        html += plain == rest.size() ? "" : rest[plain] == '\n' ? "<br>" : "    ";
        rest.remove_prefix(std::min(plain + 1, rest.size()));
    }
    for (const auto& [has, tag] : {std::pair(span.style.code, "code"),
                                   {span.style.emphasis, "em"},
                                   {span.style.strong, "b"}}) {
        html = has ? fmt::format("<{0}>{1}</{0}>", tag, html) : html;
    }
    return html;
}

} // namespace

std::string markdown_html(std::string_view source) {
    std::string html;
    for (const views::Block& block : views::parse_markdown(source)) {
        std::string inner;
        for (const views::Span& span : block.spans) {
            inner += span_html(span);
        }
        const char* tag = block.kind == views::BlockKind::Code      ? "pre"
                          : block.kind == views::BlockKind::Heading ? "h3"
                                                                    : "p";
        html += block.depth == 0
                    ? fmt::format("<{0}>{1}</{0}>\n", tag, inner)
                    : fmt::format(
                          R"(<{0} style="margin-left:{2}em"><i class="marker">{3}</i>{1}</{0}>)",
                          tag, inner, 2 * block.depth, markup_text(block.marker));
    }
    return html;
}

// Nothing reaches the stream, since all that would write to it is overridden.
PageText::PageText(Language language)
    : Screen(std::cerr, {.width = 52, .language = language, .has_pictures = true}) {}

std::string PageText::take() {
    gap();
    return std::exchange(html_, {});
}

void PageText::add(const std::string& block) {
    gap();
    html_ += block + "\n";
}

std::string PageText::left_out(std::size_t count) const {
    return count <= most_page_lines
               ? ""
               : fmt::format(R"(<p class="note">{}</p>)",
                             markup_text(say("terminal.ladder.left-out",
                                             {{"count", count - most_page_lines}})));
}

void PageText::line(const views::Pieces& pieces) {
    lines_.push_back(pieces_html(pieces));
}

void PageText::gap() {
    if (const std::size_t count = lines_.size(); count > 0) {
        lines_.resize(std::min(count, most_page_lines));
        html_ += "<pre>" + join(std::exchange(lines_, {}), "\n") + "</pre>\n" + left_out(count);
    }
}

void PageText::paragraph(const views::Piece& text, const views::Pieces& lead) {
    if (text.ink == Ink::Code) {
        line({text});
        return;
    }
    views::Pieces start = lead;
    if (!start.empty()) { // The page has margins of its own.
        start.front().text.erase(
            0, std::min<std::size_t>(start.front().text.find_first_not_of(' '), 2));
    }
    add(fmt::format(R"(<p class="told"><span>{}</span><span>{}</span></p>)", pieces_html(start),
                    pieces_html({text})));
}

void PageText::markdown(std::string_view source, const views::Pieces& lead) {
    add(pieces_html(lead) + markdown_html(source));
}

void PageText::heading(const std::string& title, std::string_view /*stroke*/) {
    add("<h3>" + markup_text(title) + "</h3>");
}

void PageText::table(const views::Rows& rows) {
    constexpr std::size_t shortest_to_wrap = 14;
    std::vector<bool> has_words;
    for (const auto& row : rows) {
        has_words.resize(std::max(has_words.size(), row.size()));
        for (std::size_t at = 0; at < row.size() && &row != &rows.front(); ++at) {
            has_words[at] = has_words[at] || !views::is_number(row[at]);
        }
    }
    std::string html;
    for (const auto& row : std::span(rows).first(std::min(rows.size(), most_page_lines))) {
        html += "<tr>";
        for (std::size_t at = 0; at < row.size(); ++at) {
            const char* words =
                views::shown_width(row[at]) >= shortest_to_wrap ? R"( class="long")" : "";
            html += fmt::format("<{}{}>{}", &row == &rows.front() ? "th" : "td",
                                has_words[at] ? words : R"( class="n")", markup_text(row[at]));
        }
    }
    add(R"(<div class="wide"><table>)" + html + "</table></div>" + left_out(rows.size()));
}

void PageText::finding(const views::FindingAccount& account) {
    std::string html;
    const auto tell = [&](const std::string& lead, const std::string& words) {
        if (!words.empty()) {
            html += fmt::format("<p><b>{}</b>{}</p>", markup_text(lead), markup_text(words));
        }
    };
    tell("", account.message);
    for (const std::string& cause : account.because) {
        tell(say("account.because"), cause);
    }
    for (const std::string& consequence : account.consequences) {
        tell("", consequence);
    }
    tell(say("account.remedy"), account.remedy);
    add(fmt::format(R"(<aside class="finding {}"><h3>{}</h3>{}</aside>)",
                    class_of_ink(views::ink_of(account.severity)), markup_text(account.title),
                    html));
}

} // namespace rdmalab::gui
