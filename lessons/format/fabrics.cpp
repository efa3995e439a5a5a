#include "lessons/format/fabrics.hpp"

#include "core/base/text.hpp"
#include "core/fabric/reading.hpp"
#include "lessons/format/definition.hpp"
#include "lessons/runner/results.hpp"

#include <algorithm>

namespace rdmalab::lessons {
namespace {

/// "hosts=3,rate=qdr"
std::string settings_in(const json::Value& keys, std::string_view leaving_out = {}) {
    std::vector<std::string> settings;
    for (const auto& [key, value] : keys.object()) {
        if (leaving_out.empty() || !equal_ignoring_case(key, leaving_out)) {
            settings.push_back(fmt::format("{}={}", key, value.text()));
        }
    }
    return join(settings, ",");
}

std::string shape_text(const json::Value& definition) {
    const std::string settings = settings_in(definition, "shape");
    return definition.at("shape").string() + (settings.empty() ? "" : ":") + settings;
}

fabric::Reading confined_to(const Lesson& lesson) {
    return {.find_file = [&](const std::string& name) { return file_named(lesson, name); }};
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
    return definition.is<json::Object>() ||
           file_named(lesson, split(definition.string(), ':').front()) != nullptr;
}

fabric::LoadedFabric make_fabric(const json::Value& definition, const Lesson& lesson,
                                 const std::string& name) {
    const bool is_object = definition.is<json::Object>();
    fabric::Reading reading = confined_to(lesson);
    if (is_object && definition.find("shape") == nullptr) {
        fabric::Fabric written = fabric::from_json(definition, reading);
        if (written.name.empty()) {
            written.name = name;
        }
        return {std::move(written), std::move(reading.warnings)};
    }
    const std::string source = is_object ? shape_text(definition) : definition.string();
    return blaming(likely_slip_in(definition), [&] { return fabric::load(source, reading); });
}

fabric::Fabric change_fabric(const fabric::Fabric& base, const json::Value& keys,
                             const Lesson& lesson) {
    const std::string settings = settings_in(keys);
    return settings.empty() ? base : blaming(likely_slip_in(keys), [&] {
        return fabric::with_keys({base}, settings, confined_to(lesson)).fabric;
    });
}

std::vector<std::string> possible_file_names(const std::string& text) {
    std::string parted = text;
    std::ranges::replace_if(
        parted, [](char mark) { return mark == ':' || mark == '=' || mark == '+'; }, ',');
    std::vector<std::string> names{text};
    for (const std::string_view piece : split(parted, ',')) {
        names.emplace_back(piece.substr(piece.starts_with("./") ? 2 : 0));
    }
    return names;
}

} // namespace rdmalab::lessons
