#include "lessons/runner/results.hpp"

#include "core/base/errors.hpp"
#include "lessons/format/definition.hpp"
#include "lessons/format/spelling.hpp"
#include "lessons/runner/comparing.hpp"

namespace rdmalab::lessons {

void Results::set(const std::string& name, const json::Value& value) {
    values_[name_key(name)] = value;
    if (value.is<json::Object>()) {
        for (const json::Member& member : value.object()) {
            set(name + "." + member.key, member.value);
        }
    }
}

json::Value Results::resolve(const json::Value& value, std::string_view role) {
    if (auto name = reference_in(value)) {
        if (name->find('.') == std::string::npos) {
            return value_of(parameter_named(lesson_, name_key(*name), value.place()), role);
        }
        if (name_key(*name).starts_with("my.") && !role.empty()) {
            name->replace(0, 2, role);
        }
        return look_up(*name, value);
    }
    json::Value copy = value;
    if (auto* items = std::get_if<json::Array>(&copy.data())) {
        for (json::Value& item : *items) {
            item = resolve(item, role);
        }
    } else if (auto* members = std::get_if<json::Object>(&copy.data())) {
        for (json::Member& member : *members) {
            member.value = resolve(member.value, role);
        }
    } else if (copy.is<std::string>() && copy.string().starts_with("$$")) {
        copy.data() = value.string().substr(1);
    }
    return copy;
}

json::Value Results::look_up(const std::string& name, const json::Value& user) const {
    const auto found = values_.find(name_key(name));
    if (found == values_.end()) {
        lack("result", name, keys_of(values_), user);
    }
    json::Value placed = user;
    placed.data() = found->second.data();
    return placed;
}

void Results::lack(std::string_view what, const std::string& name,
                   const std::vector<std::string>& known, const json::Value& user) const {
    if (has_gaps_) {
        throw Unavailable(name);
    }
    user.fail(unknown_choice(what, name, known));
}

json::Value Results::value_of(const Parameter& parameter, std::string_view role) {
    json::Value value = resolve(parameter.usual, role);
    run_.usual_values[parameter.name] = value.text();
    if (const auto typed = settings_.parameters.find(parameter.name);
        typed != settings_.parameters.end()) {
        value = typed_value(parameter, typed->second);
        if (const auto name = reference_in(value)) {
            value = look_up(*name, value);
        }
    }
    run_.values[parameter.name] = value.text();
    return value;
}

json::Value typed_value(const Parameter& parameter, std::string_view typed) {
    const auto place =
        std::make_shared<const std::string>(fmt::format("parameter '{}'", parameter.name));
    json::Value value(tidy(typed), json::Origin{.file = place});
    if (!parameter.choices.empty()) {
        const std::string* choice = choice_meant(value.string(), parameter.choices);
        if (choice == nullptr) {
            value.fail(unknown_choice("value", value.string(), parameter.choices));
        }
        value.data() = *choice;
    }
    return value;
}

bool is_typed(const json::Value& value) {
    return value.place().starts_with("parameter '");
}

} // namespace rdmalab::lessons
