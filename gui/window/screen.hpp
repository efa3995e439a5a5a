#pragma once

#include "gui/session/commands.hpp"
#include "gui/window/window_canvas.hpp"

struct ImGuiContext;

namespace rdmalab::gui {

/// Makes whole frames of a session, with no need of a display: a window only adds input and GL.
class Screen {
public:
    /// Throws MissingFacility if there is no font for the session's language.
    explicit Screen(Session& session);

    /// Before a frame. The size is in pixels, and the density is the monitor's content scale. Says
    /// whether the font atlas has changed.
    bool prepare(Size size, float density = 1);
    /// Leaves the frame with Dear ImGui, ready to render. Keys count unless a field takes them.
    void draw(double seconds, std::span<const Key> keys = {});
    /// The frame has met new characters, so it is not fit to show: make another.
    bool incomplete() const { return fonts_.is_stale(); }

    float scale() const { return scale_; }
    const WindowCanvas& canvas() const { return canvas_; }
    WindowCanvas& canvas() { return canvas_; }
    Fonts& fonts() { return fonts_; }

private:
    /// Says whether a field or the focus has taken the key.
    bool press_at_focus(Key key);

    Session* session_;
    Fonts fonts_;
    /// After the fonts, whose files it reads until it goes.
    std::unique_ptr<ImGuiContext, void (*)(ImGuiContext*)> context_;
    WindowCanvas canvas_{fonts_};
    float scale_ = 1;
    bool compact_ = false;
    Overlay overlay_of_focus_ = Overlay::None;
};

} // namespace rdmalab::gui
