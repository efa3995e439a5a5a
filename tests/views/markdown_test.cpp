#include "tests/support/property.hpp"
#include "views/text/markdown.hpp"
#include "views/text/unicode.hpp"

using namespace rdmalab::views;
using Strings = std::vector<std::string>;

namespace {

std::string plain(const Line& line) {
    std::string text;
    for (const Span& span : line) {
        text += span.text;
    }
    return text;
}

Strings broken(const std::vector<Span>& spans, double width) {
    Strings lines;
    for (const Line& line : break_lines(spans, width, [](std::string_view text, SpanStyle) {
             return static_cast<double>(columns_of(text));
         })) {
        lines.push_back(plain(line));
    }
    return lines;
}

} // namespace

TEST_CASE("Markdown becomes blocks of styled spans") {
    const auto blocks = parse_markdown("A **QP**\nis *one* `pair`.\n\n"
                                       "3. third\n   - inner\n4. fourth\n\n"
                                       "```c\nint a;\n  a++;\n```\n# Title");
    REQUIRE(blocks.size() == 6);
    CHECK(blocks[0].spans == Line{{"A "},
                                  {"QP", {.strong = true}},
                                  {" is "},
                                  {"one", {.emphasis = true}},
                                  {" "},
                                  {"pair", {.code = true}},
                                  {"."}});
    CHECK(blocks[1].kind == BlockKind::ListItem);
    CHECK(Strings{blocks[1].marker, blocks[2].marker, blocks[3].marker} ==
          Strings{"3.", "•", "4."});
    CHECK(blocks[2].depth == 2);
    CHECK(blocks[4].kind == BlockKind::Code);
    CHECK(broken(blocks[4].spans, 80) == Strings{"int a;", "  a++;"});
    CHECK(blocks[5].kind == BlockKind::Heading);
}

TEST_CASE("HTML stays text, and a link keeps its address") {
    CHECK(plain(parse_markdown("<b>a</b> &lt; [b](c.md)").at(0).spans) == "<b>a</b> < b (c.md)");
}

TEST_CASE("a line end within Chinese is no space") {
    CHECK(plain(parse_markdown("队列\n对和\nQP").at(0).spans) == "队列对和 QP");
}

TEST_CASE("English breaks at spaces, and a long word where it must") {
    CHECK(broken({{"one two three"}}, 7) == Strings{"one two", "three"});
    CHECK(broken({{"abcdefgh"}}, 3) == Strings{"abc", "def", "gh"});
    CHECK(broken({{"a "}, {"bold", {.strong = true}}, {", b"}}, 6) == Strings{"a", "bold,", "b"});
}

TEST_CASE("Chinese breaks between characters, and punctuation keeps its neighbour") {
    CHECK(broken({{"发送队列已满"}}, 8) == Strings{"发送队列", "已满"});
    CHECK(broken({{"发送队列。完"}}, 8) == Strings{"发送队", "列。完"});
    CHECK(broken({{"保护域（PD）"}}, 8) == Strings{"保护域", "（PD）"});
}

TEST_CASE("breaking loses no character, and no line is too wide") {
    rdmalab::test::check_property([] {
        const auto pieces = *rc::gen::container<Strings>(
            rc::gen::element<std::string>("a", "word", " ", "队", "，", "（", "\n", "。"));
        const auto width = *rc::gen::inRange<std::size_t>(2, 20);
        std::string given;
        std::string kept;
        for (const std::string& piece : pieces) {
            given += piece;
        }
        for (const std::string& line : broken({{given}}, static_cast<double>(width))) {
            RC_ASSERT(columns_of(line) <= width);
            kept += line;
        }
        const auto is_blank = [](char c) { return c == ' ' || c == '\n'; };
        std::erase_if(given, is_blank);
        std::erase_if(kept, is_blank);
        RC_ASSERT(kept == given);
    });
}

TEST_CASE("control characters and broken UTF-8 are spelled out") {
    CHECK(printable("a\x1b[2J\xc2\x9b\xff队") == R"(a\x1b[2J\xc2\x9b\xff队)");
    CHECK(printable("\xe9\x98") == R"(\xe9\x98)");
    CHECK(columns_of("QP 队列e\u0301") == 8);
    CHECK(columns_of("\u2705\u0e17\u0e35\u0e48→") == 4);
    rdmalab::test::check_property(
        [](const std::string& text) { RC_ASSERT(printable(printable(text)) == printable(text)); });
}
