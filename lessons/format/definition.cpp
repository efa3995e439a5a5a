#include "lessons/format/definition.hpp"

#include "core/base/json_codec.hpp"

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
    return value.string().substr(1);
}

} // namespace rdmalab::lessons
