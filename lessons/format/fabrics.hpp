#pragma once

// The key "fabric" of a scenario or a comparison: a shape as text, a shape as an object of its
// keys, a file in the lesson's folder, or a JSON fabric written in place. Whatever files they name
// are the lesson's own, so someone else's lesson reaches none of the reader's.

#include "lessons/lesson.hpp"

namespace rdmalab::lessons {

/// All but a shape as text, which is only a suggestion.
bool is_own_fabric(const json::Value& definition, const Lesson& lesson);

/// Its references must have been resolved. One that is written in place is called `name` unless it
/// names itself. Throws InputError.
fabric::LoadedFabric make_fabric(const json::Value& definition, const Lesson& lesson,
                                 const std::string& name);
/// Likewise, `base` as an object of a shape's keys changes it.
fabric::Fabric change_fabric(const fabric::Fabric& base, const json::Value& keys,
                             const Lesson& lesson);

/// The whole of a text such as "lab.json:partitions=lab.conf", and each of its pieces.
std::vector<std::string> possible_file_names(const std::string& text);

} // namespace rdmalab::lessons
