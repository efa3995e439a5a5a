#pragma once

// The key "fabric" of a scenario or a comparison: a shape as text, a shape as an object of its
// keys, a file in the lesson's folder, or a JSON fabric written in place.

#include "lessons/lesson.hpp"

namespace rdmalab::lessons {

/// All but a shape as text, which is only a suggestion.
bool is_own_fabric(const json::Value& definition, const Lesson& lesson);

/// Its references must have been resolved. One that is written in place is called `name` unless it
/// names itself. Throws InputError.
fabric::LoadedFabric make_fabric(const json::Value& definition, const Lesson& lesson,
                                 const std::string& name);

} // namespace rdmalab::lessons
