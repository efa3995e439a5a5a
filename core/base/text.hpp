#pragma once

#include "core/base/bytes.hpp"
#include "core/base/names.hpp"

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rdmalab {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);

/// The trimmed pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);

/// A decimal number, or a hexadecimal one after "0x".
std::optional<std::uint64_t> parse_unsigned(std::string_view text);

std::string to_hex(ByteView bytes);
std::optional<Bytes> parse_hex(std::string_view text);

template <NamedEnum E>
std::optional<E> parse_name(std::string_view given) {
    for (const auto& [value, text] : names(E{})) {
        if (equal_ignoring_case(text, trim(given))) {
            return value;
        }
    }
    return std::nullopt;
}

template <NamedEnum E>
std::vector<std::string> all_names() {
    std::vector<std::string> texts;
    for (const auto& name : names(E{})) {
        texts.emplace_back(name.text);
    }
    return texts;
}

} // namespace rdmalab
