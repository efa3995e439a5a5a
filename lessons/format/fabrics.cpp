#include "lessons/format/fabrics.hpp"

#include "core/base/errors.hpp"
#include "core/base/text.hpp"
#include "lessons/runner/results.hpp"

#include <fmt/core.h>

namespace rdmalab::lessons {
namespace {

std::string shape_text(const json::Value& definition) {
    std::vector<std::string> settings;
    for (const auto& [key, value] : definition.object()) {
        if (!equal_ignoring_case(key, "shape")) {
            settings.push_back(fmt::format("{}={}", key, value.text()));
        }
    }
    return definition.at("shape").string() + (settings.empty() ? "" : ":") + join(settings, ",");
}

/// A value that the student typed, since the lesson's own have been tried; or else all of it.
const json::Value& likely_slip_in(const json::Value& definition) {
    if (definition.is<json::Object>()) {
        for (const json::Member& member : definition.object()) {
            if (is_typed(member.value)) {
                return member.value;
            }
        }
    }
    return definition;
}

} // namespace

bool is_own_fabric(const json::Value& definition, const Lesson& lesson) {
    return definition.is<json::Object>() || lesson.files.contains(definition.string());
}

fabric::LoadedFabric make_fabric(const json::Value& definition, const Lesson& lesson,
                                 const std::string& name) {
    const bool is_object = definition.is<json::Object>();
    if (is_object && definition.find("shape") == nullptr) {
        fabric::LoadedFabric written{.fabric = fabric::from_json(definition)};
        if (written.fabric.name.empty()) {
            written.fabric.name = name;
        }
        return written;
    }
    const std::string source = is_object ? shape_text(definition) : definition.string();
    if (const auto file = lesson.files.find(source); file != lesson.files.end()) {
        return fabric::parse(file->second, source);
    }
    try {
        return fabric::load(source);
    } catch (const InputError& error) {
        likely_slip_in(definition).fail(error.what());
    }
}

} // namespace rdmalab::lessons
