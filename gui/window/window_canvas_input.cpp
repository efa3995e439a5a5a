// What the pointer and the focus are at, and what they do there.

#include "gui/window/window_canvas.hpp"
#include "views/catalogue.hpp"

#include <imgui.h>

#include <utility>

namespace rdmalab::gui {

void WindowCanvas::find_pointed_term(Rect place, std::string_view text, Face face) {
    if (hovered(place)) {
        for (const auto& [which, begin, end] : views::find_terms(text)) {
            term({place.x + width_of(text.substr(0, begin), face), place.y,
                  width_of(text.substr(begin, end - begin), face), place.height},
                 *which);
        }
    }
}

void WindowCanvas::term(Rect box, const views::Term& which) {
    if (!pointed_term_ && hovered(box)) {
        pointed_term_ = {box, &which};
    }
}

const views::Term* WindowCanvas::opened_term(Language language) {
    if (!pointed_term_) {
        return nullptr;
    }
    const auto [box, which] = *pointed_term_;
    const bool is_free = !pointer_is_claimed_;
    if (is_free) {
        fill(Rect(box).cut_bottom(1.5F), strong(Tone::Accent));
    }
    if (is_free && hint_.empty()) {
        hint(box, which->meaning(language));
    }
    if (!hint_.empty()) {
        hint(box, views::text(is_free ? "gui.glossary.click" : "gui.glossary.right-click", language,
                              {{"term", which->names(language).front()}}));
    }
    return (is_free && pressed(box)) || ImGui::IsMouseClicked(ImGuiMouseButton_Right) ? which
                                                                                      : nullptr;
}

Point WindowCanvas::pointer() const {
    const ImVec2 place = ImGui::GetIO().MousePos;
    return {place.x / scale_, place.y / scale_};
}

bool WindowCanvas::hovered(Rect box) const {
    return live_ && box.contains(pointer()) && view_.contains(pointer());
}

Point WindowCanvas::attention() const {
    const auto& held = focus_.held();
    return ignored_pointer_ && held ? held->box.centre() : pointer();
}

bool WindowCanvas::offer(Rect box, Focus::Arrows arrows) {
    const bool scrolls = scrolling_ != nullptr && scrolling_->overflows();
    if (!live_ || box.y < far_above_the_screen / 2 || !(scrolls || box.overlaps(view_)) ||
        !focus_.offer(
            {box, view_, scrolls ? std::optional(scrolling_->offset) : std::nullopt, arrows})) {
        return false;
    }
    if (focus_.asked().arrived && scrolls && arrows == Focus::Arrows::None) {
        to_reveal_ = box.inset(0, -6);
    }
    return true;
}

bool WindowCanvas::entered(Rect box) {
    return offer(box) && focus_.asked().entered;
}

Point WindowCanvas::nudged(Rect box) {
    return offer(box, Focus::Arrows::All) ? focus_.asked().arrows : Point{};
}

bool WindowCanvas::clicked(Rect box) {
    const bool by_key = entered(box);
    return pressed(box) || by_key;
}

bool WindowCanvas::pressed(Rect box) {
    if (!hovered(box)) {
        return false;
    }
    pointer_is_claimed_ = true;
    ImGui::SetMouseCursor(ImGuiMouseCursor_Hand);
    return ImGui::IsMouseClicked(ImGuiMouseButton_Left) && !std::exchange(click_taken_, true);
}

std::optional<Point> WindowCanvas::dragged(Rect box) const {
    const ImVec2 start = ImGui::GetIO().MouseClickedPos[ImGuiMouseButton_Left];
    if (live_ && ImGui::IsMouseDown(ImGuiMouseButton_Left) && ImGui::IsMousePosValid() &&
        box.contains({start.x / scale_, start.y / scale_})) {
        return pointer();
    }
    return std::nullopt;
}

Point WindowCanvas::drag_step(Rect box) const {
    if (!dragged(box) || click_taken_ || ImGui::IsMouseClicked(ImGuiMouseButton_Left)) {
        return {};
    }
    const ImVec2 step = ImGui::GetIO().MouseDelta;
    return {step.x / scale_, step.y / scale_};
}

bool WindowCanvas::tapped(Rect box) {
    pointer_is_claimed_ = pointer_is_claimed_ || hovered(box);
    const ImGuiIO& input = ImGui::GetIO();
    return hovered(box) && !click_taken_ && ImGui::IsMouseReleased(ImGuiMouseButton_Left) &&
           input.MouseDragMaxDistanceSqr[ImGuiMouseButton_Left] <
               input.MouseDragThreshold * input.MouseDragThreshold;
}

float WindowCanvas::wheel(Rect box) const {
    return hovered(box) ? ImGui::GetIO().MouseWheel : 0;
}

void WindowCanvas::hint(Rect box, std::string_view text) {
    const auto& held = focus_.held();
    const bool is_meant = ignored_pointer_ && held
                              ? live_ && !typing_ && held->arrows == Focus::Arrows::None &&
                                    focus_.is_within(view_) && box.contains(attention())
                              : hovered(box);
    if (is_meant && !text.empty() && hint_.find(text) == std::string::npos) {
        hint_ += hint_.empty() ? "" : "\n";
        hint_ += text;
    }
}

} // namespace rdmalab::gui
