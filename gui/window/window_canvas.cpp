#include "gui/window/window_canvas.hpp"

#include "gui/window/toolkit.hpp"

#include <array>
#include <cmath>
#include <utility>

namespace rdmalab::gui {
namespace {

constexpr float endless = 1e7F;
constexpr float wheel_notch = 48;

ImU32 packed(Colour colour, Theme theme) {
    const std::uint32_t rgb = colour.rgb(theme);
    return IM_COL32(rgb >> 16U, (rgb >> 8U) & 0xffU, rgb & 0xffU, colour.alpha());
}

ImVec2 exact(Point point, float scale) {
    return {point.x * scale, point.y * scale};
}

ImVec2 snapped(Point point, float scale) {
    return {std::round(point.x * scale), std::round(point.y * scale)};
}

Point top_left(Rect box) {
    return {box.x, box.y};
}

Point bottom_right(Rect box) {
    return {box.right(), box.bottom()};
}

ImDrawList& draw_list() {
    return *ImGui::GetWindowDrawList();
}

} // namespace

void WindowCanvas::frame(float scale, const std::function<void(Rect)>& draw) {
    const ImVec2 size = ImGui::GetIO().DisplaySize;
    if (std::exchange(scale_, scale) != scale && ignored_pointer_) {
        ignored_pointer_ = pointer();
    }
    view_ = {0, 0, size.x / scale, size.y / scale};
    live_ = true;
    typing_ = false;
    pointer_is_claimed_ = false;
    pointed_term_.reset();
    focus_.begin_frame();
    hint_.clear();
    texts_.clear();

    ImGui::NewFrame();
    click_taken_ = click_taken_ && !ImGui::IsMouseClicked(ImGuiMouseButton_Left);
    if (ImGui::IsMouseClicked(ImGuiMouseButton_Left)) {
        focus_.clear();
    }
    if (ignored_pointer_ != pointer()) {
        ignored_pointer_.reset();
    }
    ImGui::GetStyle().WindowPadding = {0, 0};
    ImGui::GetStyle().WindowBorderSize = 0;
    ImGui::SetNextWindowPos({0, 0});
    ImGui::SetNextWindowSize(size);
    ImGui::Begin("rdmalab", nullptr,
                 ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove |
                     ImGuiWindowFlags_NoBackground | ImGuiWindowFlags_NoScrollWithMouse);
    draw(view_);
    focus_.end_frame();
    if (const auto& held = focus_.held(); held && !typing_) {
        // Two rings, so that one of them shows on any ground.
        const float out = held->arrows == Focus::Arrows::None ? 3 : -1;
        clip(held->view.inset(-3, -3), [&] {
            outline(held->box.inset(1 - out, 1 - out), colour::paper, 6, 3);
            outline(held->box.inset(-out, -out), colour::ink, 7, 2);
        });
    }
    ImGui::End();
    ImGui::Render();
}

void WindowCanvas::fill(Rect box, Colour colour, float radius) {
    if (box.overlaps(view_)) {
        draw_list().AddRectFilled(snapped(top_left(box), scale_),
                                  snapped(bottom_right(box), scale_), packed(colour, theme_),
                                  radius * scale_);
    }
}

void WindowCanvas::outline(Rect box, Colour colour, float radius, float thickness) {
    if (box.overlaps(view_)) {
        toolkit::outline(draw_list(), snapped(top_left(box), scale_),
                         snapped(bottom_right(box), scale_), packed(colour, theme_),
                         radius * scale_, std::floor(thickness * scale_));
    }
}

void WindowCanvas::line(Point from, Point to, Colour colour, float thickness) {
    // Dear ImGui moves a line half a pixel right and down, and a triangle not at all.
    const Point back{0.5F / scale_, 0.5F / scale_};
    draw_list().AddLine(exact(from - back, scale_), exact(to - back, scale_),
                        packed(colour, theme_), thickness * scale_);
}

void WindowCanvas::triangle(Point a, Point b, Point c, Colour colour) {
    // Its edges are smoothed only if its corners go clockwise.
    if ((b.x - a.x) * (c.y - a.y) < (b.y - a.y) * (c.x - a.x)) {
        std::swap(b, c);
    }
    draw_list().AddTriangleFilled(exact(a, scale_), exact(b, scale_), exact(c, scale_),
                                  packed(colour, theme_));
}

void WindowCanvas::path(std::span<const Point> points, Colour colour, float thickness) {
    for (const Point point : points) {
        draw_list().PathLineTo(exact(point, scale_));
    }
    toolkit::stroke(draw_list(), packed(colour, theme_), thickness * scale_);
}

void WindowCanvas::polygon(std::span<const Point> corners, Colour colour) {
    for (const Point corner : corners) {
        draw_list().PathLineTo(exact(corner, scale_));
    }
    draw_list().PathFillConvex(packed(colour, theme_));
}

void WindowCanvas::clip(Rect box, const std::function<void()>& draw) {
    const Rect outer = std::exchange(view_, box);
    ImGui::PushClipRect(snapped(top_left(box), scale_), snapped(bottom_right(box), scale_), true);
    draw();
    ImGui::PopClipRect();
    view_ = outer;
}

float WindowCanvas::width_of(std::string_view text, Face face) {
    if (text.empty()) {
        return 0;
    }
    fonts_->need(text, face);
    const ImVec2 size = fonts_->font(face)->CalcTextSizeA(fonts_->size(face), endless, 0,
                                                          text.data(), text.data() + text.size());
    return size.x / scale_;
}

float WindowCanvas::text(Rect box, std::string_view text, Pen pen) {
    float width = width_of(text, pen.face);
    if (text.empty() || box.bottom() <= view_.y || box.y >= view_.bottom()) {
        return std::min(width, box.width);
    }
    const bool too_wide = width > box.width + 0.5F || text.find('\n') != std::string_view::npos;
    const std::string shown = too_wide
                                  ? shorten(text.substr(0, text.find('\n')), pen.face, box.width)
                                  : std::string(text);
    if (too_wide) {
        width = width_of(shown, pen.face);
        hint(box, text);
    }
    const float height = fonts_->size(pen.face) / scale_;
    const float spare = pen.align == Align::Left ? 0 : box.width - width;
    const Point corner{box.x + (pen.align == Align::Centre ? spare / 2 : spare),
                       box.centre().y - height / 2};
    // A little above the middle, so that a half rounds the same way wherever the text is.
    draw_list().AddText(fonts_->font(pen.face), fonts_->size(pen.face),
                        snapped(corner - Point{0, 0.1F}, scale_), packed(pen.colour, theme_),
                        shown.data(), shown.data() + shown.size());
    const float top = std::max(corner.y, view_.y);
    const float bottom = std::min(corner.y + height, view_.bottom());
    if (top < bottom) {
        texts_.push_back({std::string(text), {corner.x, top, width, bottom - top}, too_wide});
        find_pointed_term(texts_.back().place, shown, pen.face);
    }
    return width;
}

void WindowCanvas::scroll(const std::string& name, Rect box, float margin,
                          const std::function<void(Rect&)>& draw) {
    Scroll& scroll = scrolls_[name];
    if (std::exchange(scroll.height, box.height) != box.height) {
        scroll.occasion.reset();
    }
    const float top = box.y - std::round(scroll.offset * scale_) / scale_;
    Rect page{box.x + margin, top, box.width - 2 * margin, endless};
    scrolling_ = &scroll;
    clip(box, [&] {
        if (scroll.overflows() && offer(box, Focus::Arrows::UpAndDown)) {
            scroll.offset += focus_.asked().arrows.y * wheel_notch;
        }
        draw(page);
    });
    if (live_ && focus_.is_within(box)) {
        scroll.offset += focus_.asked().pages * 0.8F * box.height;
    }
    scrolling_ = nullptr;

    if (const auto wanted = std::exchange(to_reveal_, std::nullopt)) {
        // If it cannot all be seen, its top is.
        scroll.offset = std::max(scroll.offset, wanted->bottom() - top - box.height);
        scroll.offset = std::min(scroll.offset, wanted->y - top);
    }
    // Another language, or glyphs that came a frame late, have moved what was brought into view.
    if (std::abs(std::exchange(scroll.page_height, page.y - top) - (page.y - top)) > 1) {
        scroll.occasion.reset();
    }
    scroll.offset -= wheel(box) * wheel_notch;
    scroll_bar(scroll, box, page.y - top);
}

void WindowCanvas::scroll_bar(Scroll& scroll, Rect box, float page_height) {
    const float most = std::max(page_height - box.height, 0.0F);
    if (most > 1) {
        const Rect track = box.cut_right(9).inset(0, 3);
        const float length = std::max(track.height * box.height / page_height, 24.0F);
        const float travel = track.height - length;
        if (const auto held = dragged(track)) {
            scroll.offset = (held->y - track.y - length / 2) / travel * most;
        }
        const float along = std::clamp(scroll.offset / most, 0.0F, 1.0F) * travel;
        fill({track.x + 2, track.y + along, 5, length},
             hovered(track) ? colour::faint_ink : colour::wire, 2.5F);
    }
    scroll.offset = std::clamp(scroll.offset, 0.0F, most);
}

void WindowCanvas::reveal(Rect box, std::uint64_t occasion) {
    if (std::exchange(scrolling_->occasion, occasion) != occasion) {
        to_reveal_ = box;
    }
}

void WindowCanvas::scroll_by(const std::string& name, float distance) {
    scrolls_[name].offset += distance;
}

std::optional<std::string> WindowCanvas::field(const std::string& name, Rect box,
                                               const std::string& value, bool take_focus) {
    if (!live_) {
        text(box.inset(8, 0), value, {Face::Code});
        return std::nullopt;
    }
    const bool has_focus = offer(box);
    const Focus::Asked& asked = focus_.asked();
    if (asked.arrived && !has_focus) {
        // Dear ImGui lets go of a field that a frame leaves out.
        text(box.inset(8, 0), value, {Face::Code});
        const auto draft = drafts_.extract(name);
        return draft ? std::optional(draft.mapped()) : std::nullopt;
    }
    take_focus = take_focus || (has_focus && (asked.arrived || asked.entered));
    std::array<char, 256> buffer{};
    (drafts_.contains(name) ? drafts_[name] : value).copy(buffer.data(), buffer.size() - 1);
    const float size = fonts_->size(Face::Code);
    toolkit::push_font(fonts_->font(Face::Code), size);
    ImGui::PushStyleVar(ImGuiStyleVar_FramePadding,
                        {std::round(8 * scale_), std::round((box.height * scale_ - size) / 2)});
    auto& colours = ImGui::GetStyle().Colors;
    colours[ImGuiCol_FrameBg] = {};
    colours[ImGuiCol_Text] = ImGui::ColorConvertU32ToFloat4(packed(colour::ink, theme_));
    ImGui::SetCursorScreenPos(snapped(top_left(box), scale_));
    ImGui::SetNextItemWidth(box.width * scale_);
    if (take_focus) {
        ImGui::SetKeyboardFocusHere();
    }
    ImGui::InputText(("##" + name).c_str(), buffer.data(), buffer.size(),
                     ImGuiInputTextFlags_AutoSelectAll);
    if (ImGui::IsItemEdited()) {
        drafts_[name] = buffer.data();
    }
    if (ImGui::IsItemActive()) {
        typing_ = true;
        if (!has_focus && box.overlaps(view_)) {
            focus_.borrow();
        }
        outline(box, strong(Tone::Accent), 5, 2);
    }
    std::optional<std::string> typed;
    if (!ImGui::IsItemActive() && drafts_.contains(name)) {
        typed = std::move(drafts_.extract(name).mapped());
    }
    ImGui::PopStyleVar();
    ImGui::PopFont();
    fonts_->need(buffer.data(), Face::Code);
    if (buffer.front() != '\0' && view_.contains(box.centre())) {
        texts_.push_back({buffer.data(), box.inset(8, 4)});
    }
    return typed;
}

} // namespace rdmalab::gui
