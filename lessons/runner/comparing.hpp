#pragma once

// When two values are the same, though they are written differently.

#include "lessons/format/keys.hpp"

namespace rdmalab::lessons {

/// Equal in magnitude, as "0x10" and 16 are, or else in text apart from its spelling. In `wanted`,
/// * stands for any text, and a list for any of its items.
bool fits(const json::Value& found, const json::Value& wanted);

/// Throws InputError, at the place of `wanted`, if the two cannot be compared so.
bool holds(const json::Value& found, Comparison comparison, const json::Value& wanted);
/// ">="
std::string_view sign_of(Comparison comparison);

/// The one that was meant: "64KiB" by "65536", or "100g" by "100 Gb/s". Null if none was.
const std::string* choice_meant(const std::string& typed, const std::vector<std::string>& choices);

} // namespace rdmalab::lessons
