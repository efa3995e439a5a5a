#pragma once

// All that differs between Dear ImGui 1.86, 1.90 and 1.92.

#include <imgui.h>

namespace rdmalab::gui::toolkit {

/// Whether the atlas must be built again, and uploaded, to gain a character or a size.
inline constexpr bool has_fixed_atlas = IMGUI_VERSION_NUM < 19200;

void choose_rasteriser(ImFontAtlas& atlas);
/// Of those in a font's file, as Fontconfig numbers them.
void choose_face(ImFontConfig& config, int index);
/// For a font that has no bold face of its own.
void embolden(ImFontConfig& config);
void build_atlas(ImFontAtlas& atlas);
void upload_atlas();
bool has_glyph(ImFont& font, char32_t character);
void push_font(ImFont* font, float size);

void outline(ImDrawList& list, ImVec2 from, ImVec2 to, ImU32 colour, float radius, float thickness);
void stroke(ImDrawList& list, ImU32 colour, float thickness);

// Input for frames that have no window.
void start_without_window();
void move_mouse(ImVec2 place);
void set_mouse_button(bool down);
void turn_wheel(float notches);
void set_enter_key(bool down);

} // namespace rdmalab::gui::toolkit
