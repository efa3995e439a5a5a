#include "gui/window/toolkit.hpp"

#include <imgui_impl_opengl3.h>
// Debian builds its FreeType rasteriser in, but leaves the choice of it to us.
#if IMGUI_VERSION_NUM < 19200 && __has_include(<imgui_freetype.h>)
#define RDMALAB_HAVE_IMGUI_FREETYPE
#include <imgui_freetype.h>
#endif

namespace rdmalab::gui::toolkit {

// ---- Fonts: from 1.92 on, glyphs are rasterised and uploaded as they are needed.

#if IMGUI_VERSION_NUM < 19200

void choose_rasteriser([[maybe_unused]] ImFontAtlas& atlas) {
#ifdef RDMALAB_HAVE_IMGUI_FREETYPE
    atlas.FontBuilderIO = ImGuiFreeType::GetBuilderForFreeType();
    atlas.FontBuilderFlags = ImGuiFreeTypeBuilderFlags_LightHinting;
#endif
}

void embolden([[maybe_unused]] ImFontConfig& config) {
#ifdef RDMALAB_HAVE_IMGUI_FREETYPE
    config.FontBuilderFlags = ImGuiFreeTypeBuilderFlags_Bold;
#endif
}

void build_atlas(ImFontAtlas& atlas) {
    atlas.Build();
}

void upload_atlas() {
    ImGui_ImplOpenGL3_DestroyFontsTexture();
    ImGui_ImplOpenGL3_CreateFontsTexture();
}

bool has_glyph(ImFont& font, char32_t character) {
    return font.FindGlyphNoFallback(static_cast<ImWchar>(character)) != nullptr;
}

void push_font(ImFont* font, float /*size*/) {
    ImGui::PushFont(font);
}

#else

void choose_rasteriser(ImFontAtlas& /*atlas*/) {}

void embolden(ImFontConfig& /*config*/) {}

void build_atlas(ImFontAtlas& /*atlas*/) {}

void upload_atlas() {}

bool has_glyph(ImFont& font, char32_t character) {
    return font.IsGlyphInFont(static_cast<ImWchar>(character));
}

void push_font(ImFont* font, float size) {
    ImGui::PushFont(font, size);
}

#endif

void choose_face(ImFontConfig& config, int index) {
#ifdef RDMALAB_HAVE_IMGUI_FREETYPE
    config.FontNo = index;
#else
    // The upper half names an instance of a variable font, which stb_truetype cannot draw.
    config.FontNo = index & 0xffff;
#endif
}

void outline(ImDrawList& list, ImVec2 from, ImVec2 to, ImU32 colour, float radius,
             float thickness) {
#if IMGUI_VERSION_NUM < 19280
    list.AddRect(from, to, colour, radius, ImDrawFlags_None, thickness);
#else
    list.AddRect(from, to, colour, radius, thickness);
#endif
}

void stroke(ImDrawList& list, ImU32 colour, float thickness) {
#if IMGUI_VERSION_NUM < 19280
    list.PathStroke(colour, ImDrawFlags_None, thickness);
#else
    list.PathStroke(colour, thickness);
#endif
}

// ---- Input: from 1.87 on, it is a queue of events.

#if IMGUI_VERSION_NUM < 18700

void start_without_window() {
    ImGui::GetIO().BackendFlags |= ImGuiBackendFlags_RendererHasVtxOffset;
    ImGui::GetIO().KeyMap[ImGuiKey_Enter] = '\n';
}

void move_mouse(ImVec2 place) {
    ImGui::GetIO().MousePos = place;
}

void set_mouse_button(bool down) {
    ImGui::GetIO().MouseDown[0] = down;
}

void turn_wheel(float notches) {
    ImGui::GetIO().MouseWheel += notches;
}

void set_enter_key(bool down) {
    ImGui::GetIO().KeysDown[ImGui::GetKeyIndex(ImGuiKey_Enter)] = down;
}

#else

void start_without_window() {
    ImGui::GetIO().BackendFlags |= ImGuiBackendFlags_RendererHasVtxOffset;
#if IMGUI_VERSION_NUM >= 19200
    ImGui::GetIO().BackendFlags |= ImGuiBackendFlags_RendererHasTextures;
#endif
}

void move_mouse(ImVec2 place) {
    ImGui::GetIO().AddMousePosEvent(place.x, place.y);
}

void set_mouse_button(bool down) {
    ImGui::GetIO().AddMouseButtonEvent(0, down);
}

void turn_wheel(float notches) {
    ImGui::GetIO().AddMouseWheelEvent(0, notches);
}

void set_enter_key(bool down) {
    ImGui::GetIO().AddKeyEvent(ImGuiKey_Enter, down);
}

#endif

} // namespace rdmalab::gui::toolkit
