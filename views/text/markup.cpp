#include "views/text/markup.hpp"

#include "views/text/unicode.hpp"

namespace rdmalab::views {

std::string markup_text(std::string_view text) {
    const std::string whole = printable(text);
    std::string escaped;
    for (std::string_view rest = whole; !rest.empty();) {
        const std::string_view before = rest;
        switch (pop_character(rest)) {
        case '&': escaped += "&amp;"; break;
        case '<': escaped += "&lt;"; break;
        case '>': escaped += "&gt;"; break;
        case '"': escaped += "&quot;"; break;
        case 0xfffe:
        case 0xffff: escaped += "\ufffd"; break; // XML allows neither.
        default: escaped += before.substr(0, before.size() - rest.size());
        }
    }
    return escaped;
}

} // namespace rdmalab::views
