#include "gui/window/fonts.hpp"

#include "core/base/errors.hpp"
#include "gui/window/toolkit.hpp"
#include "views/text/unicode.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <set>

namespace rdmalab::gui {
namespace {

// Fontconfig's patterns. The panels are measured for the first two families of each.
constexpr std::string_view sans = "Inter,DejaVu Sans,sans-serif";
constexpr std::string_view mono = "JetBrains Mono,DejaVu Sans Mono,monospace";
/// For arrows and other signs that those may lack.
constexpr const char* signs = "DejaVu Sans,sans-serif:charset=2192 2264 2713";
constexpr const char* chinese = "WenQuanYi Micro Hei,sans-serif:lang=zh-cn:charset=5e27 62d3";

struct Design {
    std::string_view families;
    std::string_view style;
    float em;
};

/// In the order of Face.
constexpr auto designs = std::to_array<Design>({{sans, "regular", 12},
                                                {sans, "semibold", 12},
                                                {sans, "regular", 14},
                                                {sans, "semibold", 14},
                                                {sans, "regular:italic", 14},
                                                {sans, "semibold", 18},
                                                {mono, "regular", 13},
                                                {mono, "regular", 11.5F}});

} // namespace

struct Fonts::Typeface {
    FontFile* file = nullptr;
    float em = 0;
    /// Smaller Chinese characters would clot if they were made bold.
    bool bold = false;
    /// Those beyond ASCII.
    std::set<char32_t> characters{};
    /// The atlas keeps a pointer to these.
    std::vector<ImWchar> ranges{};
    ImFont* font = nullptr;
};

Fonts::Fonts() : signs_(files_.find(signs)), chinese_(files_.find(chinese)) {
    for (const Design& design : designs) {
        FontFile* file = files_.find(fmt::format("{}:{}", design.families, design.style));
        if (file == nullptr) {
            throw MissingFacility("the GUI found no font. Install fonts-inter, "
                                  "fonts-jetbrains-mono and fonts-wqy-microhei");
        }
        typefaces_.push_back(
            {file, design.em, design.style == "semibold" && design.em >= 14, {U'…', U'·'}});
    }
}

Fonts::~Fonts() = default;

void Fonts::need(std::string_view text, Face face) {
    auto& characters = typefaces_[static_cast<std::size_t>(face)].characters;
    while (!text.empty()) {
        const char32_t character = views::pop_character(text);
        if (character > U'~' && character <= IM_UNICODE_CODEPOINT_MAX &&
            characters.insert(character).second && toolkit::has_fixed_atlas) {
            stale_ = true;
        }
    }
}

bool Fonts::update(float scale) {
    if (!stale_ && scale == scale_) {
        return false;
    }
    scale_ = scale;
    stale_ = false;
    ImFontAtlas& atlas = *ImGui::GetIO().Fonts;
    atlas.Clear();
    toolkit::choose_rasteriser(atlas);
    for (Typeface& typeface : typefaces_) {
        add_to_atlas(typeface);
    }
    toolkit::build_atlas(atlas);
    return true;
}

void Fonts::add_to_atlas(Typeface& typeface) {
    typeface.ranges = {' ', '~'};
    for (const char32_t character : typeface.characters) {
        typeface.ranges.insert(typeface.ranges.end(), 2, static_cast<ImWchar>(character));
    }
    typeface.ranges.push_back(0);

    const auto add = [&](FontFile& file, bool merge) {
        ImFontConfig config;
        config.FontDataOwnedByAtlas = false;
        config.MergeMode = merge;
        toolkit::choose_face(config, file.index);
        if (merge && typeface.bold) {
            toolkit::embolden(config);
        }
        return ImGui::GetIO().Fonts->AddFontFromMemoryTTF(
            file.bytes.data(), static_cast<int>(file.bytes.size()),
            std::round(typeface.em * scale_ * file.height_in_ems), &config,
            toolkit::has_fixed_atlas ? typeface.ranges.data() : nullptr);
    };
    typeface.font = add(*typeface.file, false);
    for (FontFile* further : {signs_, chinese_}) {
        if (further != nullptr) {
            add(*further, true);
        }
    }
}

ImFont* Fonts::font(Face face) const {
    return typefaces_[static_cast<std::size_t>(face)].font;
}

float Fonts::size(Face face) const {
    const Typeface& typeface = typefaces_[static_cast<std::size_t>(face)];
    return std::round(typeface.em * scale_ * typeface.file->height_in_ems);
}

std::u32string Fonts::lacking() const {
    std::u32string lacking;
    for (const Typeface& typeface : typefaces_) {
        for (const char32_t character : typeface.characters) {
            if (!toolkit::has_glyph(*typeface.font, character)) {
                lacking += character;
            }
        }
    }
    return lacking;
}

} // namespace rdmalab::gui
