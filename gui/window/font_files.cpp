#include "gui/window/font_files.hpp"

#include <freetype/freetype.h>

#include <fstream>
#include <sstream>

namespace rdmalab::gui {
namespace {

bool has_characters(const FcPattern& font, const FcPattern& wanted) {
    FcCharSet* needed = nullptr;
    FcCharSet* own = nullptr;
    return FcPatternGetCharSet(&wanted, FC_CHARSET, 0, &needed) != FcResultMatch ||
           (FcPatternGetCharSet(&font, FC_CHARSET, 0, &own) == FcResultMatch &&
            FcCharSetIsSubset(needed, own) == FcTrue);
}

/// It has no bytes unless it is a TrueType or OpenType font that can be read.
FontFile read_font(const std::string& path, int index) {
    FontFile file{.index = index};
    FT_Library library = nullptr;
    FT_Face face = nullptr;
    FT_Init_FreeType(&library);
    if (FT_New_Face(library, path.c_str(), index, &face) == 0 && FT_IS_SFNT(face) &&
        FT_IS_SCALABLE(face)) {
        file.height_in_ems = static_cast<float>(face->ascender - face->descender) /
                             static_cast<float>(face->units_per_EM);
        std::ostringstream bytes;
        bytes << std::ifstream(path, std::ios::binary).rdbuf();
        file.bytes = std::move(bytes).str();
    }
    FT_Done_FreeType(library);
    return file;
}

} // namespace

FontFiles::FontFiles() : config_(FcInitLoadConfigAndFonts(), FcConfigDestroy) {}

FontFile* FontFiles::find(const std::string& pattern) {
    using Pattern = std::unique_ptr<FcPattern, decltype(&FcPatternDestroy)>;
    const Pattern wanted(FcNameParse(reinterpret_cast<const FcChar8*>(pattern.c_str())),
                         FcPatternDestroy);
    FcPatternAddBool(wanted.get(), FC_SCALABLE, FcTrue);
    FcConfigSubstitute(config_.get(), wanted.get(), FcMatchPattern);
    FcDefaultSubstitute(wanted.get());
    FcResult result{};
    const Pattern match(FcFontMatch(config_.get(), wanted.get(), &result), FcPatternDestroy);
    FcChar8* path = nullptr;
    if (!match || FcPatternGetString(match.get(), FC_FILE, 0, &path) != FcResultMatch ||
        !has_characters(*match, *wanted)) {
        return nullptr;
    }
    int index = 0;
    FcPatternGetInteger(match.get(), FC_INDEX, 0, &index);
    const std::string name = reinterpret_cast<const char*>(path);
    const auto [entry, is_new] = files_.try_emplace({name, index});
    if (is_new) {
        entry->second = read_font(name, index);
    }
    return entry->second.bytes.empty() ? nullptr : &entry->second;
}

} // namespace rdmalab::gui
