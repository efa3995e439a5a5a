#include "tests/support/support.hpp"
#include "views/terminal/screen.hpp"

#include <sstream>

using namespace rdmalab::views;

TEST_CASE("prose wraps under its lead, and gaps do not pile up") {
    std::ostringstream out;
    Screen screen(out, {.width = 16});
    screen.gap();
    screen.markdown("one two three four\n\n- five six seven\n- 八", {{"a) "}});
    screen.gap();
    screen.gap();
    screen.line({{"end  "}});
    CHECK(out.str() == "a) one two three\n"
                       "   four\n"
                       "\n"
                       "     • five six\n"
                       "       seven\n"
                       "     • 八\n"
                       "\n"
                       "end\n");
}

TEST_CASE("a table counts wide characters, aligns numbers, and wraps what does not fit") {
    std::ostringstream out;
    Screen(out, {.width = 24})
        .table({{"名称", "时延"}, {"one write of a byte", "1.5 us"}, {"读", "20 ms"}});
    CHECK(out.str() == "  名称              时延\n"
                       "  one write of a  1.5 us\n"
                       "  byte\n"
                       "  读               20 ms\n");
}

TEST_CASE("the only escape codes are the screen's own") {
    std::ostringstream out;
    Screen(out, {.colour = true}).paragraph({"a\x1b[2J\nb", Ink::Good});
    CHECK(out.str() == "\x1b[32ma\\x1b[2J\\x0ab\x1b[0m\n");
}
