#include "gui/window/fonts.hpp"

#include "core/base/errors.hpp"
#include "gui/window/toolkit.hpp"
#include "views/text/unicode.hpp"

#include <array>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

namespace rdmalab::gui {
namespace {

namespace fs = std::filesystem;

struct FontFile {
    std::string_view stem;
    float height_in_ems;
};

constexpr FontFile regular{"Inter-Regular", 1.21F};
constexpr FontFile semibold{"Inter-SemiBold", 1.21F};
constexpr FontFile italic{"Inter-Italic", 1.21F};
constexpr FontFile mono{"JetBrainsMono-Regular", 1.32F};
constexpr FontFile chinese{"wqy-microhei", 1.17F};
constexpr FontFile plain_sans{"DejaVuSans", 1.164F};
constexpr FontFile plain_bold{"DejaVuSans-Bold", 1.164F};
constexpr FontFile plain_mono{"DejaVuSansMono", 1.164F};
constexpr std::array all_files{regular, semibold,   italic,     mono,
                               chinese, plain_sans, plain_bold, plain_mono};

struct Design {
    FontFile file;
    FontFile substitute;
    float em;
};

/// In the order of Face.
constexpr std::array designs{Design{regular, plain_sans, 12}, Design{semibold, plain_bold, 12},
                             Design{regular, plain_sans, 14}, Design{semibold, plain_bold, 14},
                             Design{italic, plain_sans, 14},  Design{semibold, plain_bold, 18},
                             Design{mono, plain_mono, 13},    Design{mono, plain_mono, 11.5F}};

std::map<std::string, fs::path> installed_fonts() {
    std::vector<fs::path> folders{"/usr/share/fonts", "/usr/local/share/fonts"};
    if (const char* home = std::getenv("HOME")) {
        folders.push_back(fs::path(home) / ".local/share/fonts");
    }
    std::map<std::string, fs::path> found;
    for (const fs::path& folder : folders) {
        std::error_code unreadable;
        for (fs::recursive_directory_iterator entry(folder, unreadable), end; entry != end;
             entry.increment(unreadable)) {
            const fs::path kind = entry->path().extension();
            if (kind == ".ttf" || kind == ".otf" || kind == ".ttc") {
                found.emplace(entry->path().stem().string(), entry->path());
            }
        }
    }
    return found;
}

std::string contents_of(const fs::path& path) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return std::move(bytes).str();
}

} // namespace

struct Fonts::Typeface {
    File* file = nullptr;
    float em = 0;
    /// Smaller Chinese characters would clot if they were made bold.
    bool bold = false;
    /// Those beyond ASCII.
    std::set<char32_t> characters{};
    /// The atlas keeps a pointer to these.
    std::vector<ImWchar> ranges{};
    ImFont* font = nullptr;
};

Fonts::Fonts() {
    const auto installed = installed_fonts();
    for (const FontFile& wanted : all_files) {
        if (const auto path = installed.find(std::string(wanted.stem)); path != installed.end()) {
            if (std::string bytes = contents_of(path->second); !bytes.empty()) {
                files_[path->first] = {std::move(bytes), wanted.height_in_ems};
            }
        }
    }
    for (const Design& design : designs) {
        auto file = files_.find(std::string(design.file.stem));
        if (file == files_.end()) {
            file = files_.find(std::string(design.substitute.stem));
        }
        if (file == files_.end()) {
            throw MissingFacility("the GUI found none of its fonts. Install fonts-inter, "
                                  "fonts-jetbrains-mono and fonts-wqy-microhei");
        }
        typefaces_.push_back({&file->second,
                              design.em,
                              design.file.stem == semibold.stem && design.em >= 14,
                              {U'…', U'·'}});
    }
}

Fonts::~Fonts() = default;

bool Fonts::has_chinese() const {
    return files_.contains(std::string(chinese.stem));
}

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

    const auto add = [&](File& file, bool merge) {
        ImFontConfig config;
        config.FontDataOwnedByAtlas = false;
        config.MergeMode = merge;
        if (merge && typeface.bold) {
            toolkit::embolden(config);
        }
        return ImGui::GetIO().Fonts->AddFontFromMemoryTTF(
            file.bytes.data(), static_cast<int>(file.bytes.size()),
            std::round(typeface.em * scale_ * file.height_in_ems), &config,
            toolkit::has_fixed_atlas ? typeface.ranges.data() : nullptr);
    };
    typeface.font = add(*typeface.file, false);
    for (const FontFile& further : {plain_sans, chinese}) {
        if (const auto file = files_.find(std::string(further.stem)); file != files_.end()) {
            add(file->second, true);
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
