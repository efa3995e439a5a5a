#include "gui/drawing/canvas.hpp"

#include "views/text/unicode.hpp"

namespace rdmalab::gui {

std::string Canvas::shorten(std::string_view text, Face face, float width) {
    width -= width_of("…", face);
    std::string kept;
    while (!text.empty()) {
        const std::string_view before = text;
        views::pop_character(text);
        const std::string_view character = before.substr(0, before.size() - text.size());
        width -= width_of(character, face);
        if (width < 0) {
            break;
        }
        kept += character;
    }
    return kept + "…";
}

} // namespace rdmalab::gui
