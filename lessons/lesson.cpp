#include "lessons/lesson.hpp"

#include "core/base/errors.hpp"
#include "lessons/format/spelling.hpp"

namespace rdmalab::lessons {

const std::string& Localised::in(Language language) const {
    static const std::string nothing;
    auto text = texts.find(language);
    if (text == texts.end()) {
        text = texts.find(Language::English);
    }
    return text == texts.end() ? nothing : text->second;
}

std::vector<const Step*> steps_of(const Lesson& lesson) {
    std::vector<const Step*> steps;
    for (const Scenario& scenario : lesson.scenarios) {
        for (const Step& step : scenario.steps) {
            steps.push_back(&step);
        }
    }
    return steps;
}

const std::string* file_named(const Lesson& lesson, std::string_view name) {
    const std::string wanted = name_key(name.substr(name.starts_with("./") ? 2 : 0));
    for (const auto& [own, text] : lesson.files) {
        if (name_key(own) == wanted) {
            return &text;
        }
    }
    return nullptr;
}

const Parameter& parameter_named(const Lesson& lesson, std::string_view name,
                                 std::string_view place) {
    std::vector<std::string> known;
    for (const Parameter& parameter : lesson.parameters) {
        if (parameter.name == name) {
            return parameter;
        }
        known.push_back(parameter.name);
    }
    throw InputError(place, unknown_choice("parameter", name, known));
}

} // namespace rdmalab::lessons
