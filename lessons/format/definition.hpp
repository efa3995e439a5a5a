#pragma once

// Small things that both the reader and the runner read from lesson.json.

#include "core/base/errors.hpp"
#include "lessons/lesson.hpp"

#include <span>

namespace rdmalab::lessons {

/// Wherever a list is wanted, one item may stand without its brackets. Null is an empty list.
std::span<const json::Value> one_or_many(const json::Value* value);

/// What the key "backends" lists, or `otherwise` if it is absent.
std::vector<trace::BackendKind> backends_of(const json::Value& object,
                                            std::vector<trace::BackendKind> otherwise);

/// The name in "$name". Nothing for any other value, or for "$$", which spells a dollar sign.
std::optional<std::string> reference_in(const json::Value& value);

/// The text of the lesson's file of this name. Throws InputError.
const std::string& own_file(const Lesson& lesson, const json::Value& name);

/// Refuses a lesson that has more of something than `limits::lesson_items`.
void limit_items(std::size_t count, std::string_view what, std::string_view place);

/// Does `work`, and gives the InputError that it throws the place of `value`.
template <class Work>
auto blaming(const json::Value& value, Work work) {
    try {
        return work();
    } catch (const InputError& error) {
        value.fail(error.what());
    }
}

template <class Map>
std::vector<std::string> keys_of(const Map& map) {
    std::vector<std::string> keys;
    keys.reserve(map.size());
    for (const auto& [key, value] : map) {
        keys.emplace_back(key);
    }
    return keys;
}

} // namespace rdmalab::lessons
