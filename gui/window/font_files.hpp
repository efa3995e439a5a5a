#pragma once

#include <fontconfig/fontconfig.h>

#include <map>
#include <memory>
#include <string>
#include <utility>

namespace rdmalab::gui {

struct FontFile {
    std::string bytes{};
    /// Of the face within the file.
    int index = 0;
    /// Dear ImGui sizes a font from ascender to descender, where designers use the em.
    float height_in_ems = 1;
};

/// The machine's fonts, as Fontconfig knows them. Each is read once.
class FontFiles {
public:
    FontFiles();

    /// The best match for a pattern such as "Inter,sans-serif:italic". Null if the machine has no
    /// font, or none with the pattern's "charset".
    FontFile* find(const std::string& pattern);

private:
    std::shared_ptr<FcConfig> config_;
    std::map<std::pair<std::string, int>, FontFile> files_;
};

} // namespace rdmalab::gui
