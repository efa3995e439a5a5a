#pragma once

#include "core/base/names.hpp"

namespace rdmalab {

enum class Language : std::uint8_t { English, Chinese };
constexpr auto names(Language /*tag*/) {
    using enum Language;
    return std::to_array<Name<Language>>({{English, "en"}, {Chinese, "zh"}});
}

} // namespace rdmalab
