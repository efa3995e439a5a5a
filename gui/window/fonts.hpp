#pragma once

#include "gui/drawing/theme.hpp"
#include "gui/window/font_files.hpp"

#include <string>
#include <vector>

struct ImFont;

namespace rdmalab::gui {

/// The faces, in an atlas that holds only the characters that have been asked for: all of
/// Chinese would take a quarter of a second to rasterise for each face.
class Fonts {
public:
    /// Throws MissingFacility if the machine has no font.
    Fonts();
    Fonts(const Fonts&) = delete;
    Fonts& operator=(const Fonts&) = delete;
    ~Fonts();

    bool has_chinese() const { return chinese_ != nullptr; }

    /// The text's characters will be in the atlas once it is next built.
    void need(std::string_view text, Face face);
    bool is_stale() const { return stale_; }
    /// Between frames. Says whether the atlas was built again.
    bool update(float scale);

    ImFont* font(Face face) const;
    /// In pixels, as Dear ImGui measures it.
    float size(Face face) const;
    /// Characters that were asked for, and that none of the fonts has.
    std::u32string lacking() const;

private:
    struct Typeface;

    void add_to_atlas(Typeface& typeface);

    FontFiles files_;
    // Null if the machine has none:
    FontFile* signs_;
    FontFile* chinese_;

    std::vector<Typeface> typefaces_;
    float scale_ = 0;
    bool stale_ = true;
};

} // namespace rdmalab::gui
