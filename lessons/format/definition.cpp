#include "lessons/format/definition.hpp"

#include "core/base/json_codec.hpp"
#include "core/base/limits.hpp"
#include "lessons/format/spelling.hpp"

namespace rdmalab::lessons {

std::span<const json::Value> one_or_many(const json::Value* value) {
    if (value == nullptr) {
        return {};
    }
    return value->is<json::Array>() ? std::span(value->array()) : std::span(value, 1);
}

std::vector<trace::BackendKind> backends_of(const json::Value& object,
                                            std::vector<trace::BackendKind> otherwise) {
    const json::Value* listed = object.find("backends");
    if (listed == nullptr) {
        return otherwise;
    }
    std::vector<trace::BackendKind> backends;
    for (const json::Value& name : one_or_many(listed)) {
        backends.push_back(json::from_json<trace::BackendKind>(name));
    }
    if (backends.empty()) {
        listed->fail("list at least one backend: sim or hw");
    }
    return backends;
}

std::optional<std::string> reference_in(const json::Value& value) {
    if (!value.is<std::string>() || !value.string().starts_with('$') ||
        value.string().starts_with("$$")) {
        return std::nullopt;
    }
    return tidy(value.string().substr(1));
}

const std::string& own_file(const Lesson& lesson, const json::Value& name) {
    const std::string* text = file_named(lesson, name.string());
    if (text == nullptr) {
        name.fail(fmt::format("the lesson's own folder has no file '{}'", name.string()));
    }
    return *text;
}

void limit_items(std::size_t count, std::string_view what, std::string_view place) {
    if (count > limits::lesson_items) {
        throw InputError(place, fmt::format("there are too many {}; the most is {}", what,
                                            limits::lesson_items));
    }
}

} // namespace rdmalab::lessons
