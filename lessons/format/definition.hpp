#pragma once

// Small things that both the loader and the runner read from lesson.json.

#include "core/base/json.hpp"
#include "core/trace/trace.hpp"

#include <span>

namespace rdmalab::lessons {

/// Wherever a list is wanted, one item may stand without its brackets. Null is an empty list.
std::span<const json::Value> one_or_many(const json::Value* value);

/// What the key "backends" lists, or `otherwise` if it is absent.
std::vector<trace::BackendKind> backends_of(const json::Value& object,
                                            std::vector<trace::BackendKind> otherwise);

/// The name in "$name". Nothing for any other value, or for "$$", which spells a dollar sign.
std::optional<std::string> reference_in(const json::Value& value);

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
