#pragma once

#include "core/base/names.hpp"

namespace rdmalab {

enum class Severity : std::uint8_t { Note, Warning, Error };
constexpr auto names(Severity /*tag*/) {
    using enum Severity;
    return std::to_array<Name<Severity>>({{Note, "note"}, {Warning, "warning"}, {Error, "error"}});
}

} // namespace rdmalab
