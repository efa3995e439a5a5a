#pragma once

// A struct with RDMALAB_FIELDS as keys: each member's name is a key, and its type says how its
// value is written.

#include "core/base/reflect.hpp"
#include "core/fabric/pcie.hpp"
#include "core/fabric/priorities.hpp"
#include "core/fabric/settings.hpp"

#include <limits>

namespace rdmalab::fabric {

/// "on" or "off".
void read_field(const json::Value& value, std::string_view key, bool& on);
/// "off" is 0.
void read_field(const json::Value& value, std::string_view key, Duration& time);
/// Not below 0. "20%" is 0.2.
void read_field(const json::Value& value, std::string_view key, double& number);
/// As "3+4" or "none".
void read_field(const json::Value& value, std::string_view key, Priorities& priorities);
void read_field(const json::Value& value, std::string_view key, PcieSlot& slot);
/// A whole number, or a size such as "16MiB".
std::uint64_t read_amount(const json::Value& value, std::string_view key, std::uint64_t least,
                          std::uint64_t most);

template <std::unsigned_integral T>
void read_field(const json::Value& value, std::string_view key, T& amount) {
    amount = static_cast<T>(read_amount(value, key, 0, std::numeric_limits<T>::max()));
}
template <NamedEnum E>
void read_field(const json::Value& value, std::string_view key, E& choice) {
    choice = read_name<E>(value, key);
}
/// "auto" leaves it open.
template <class T>
void read_field(const json::Value& value, std::string_view key, std::optional<T>& maybe) {
    if (says(value, "auto")) {
        maybe.reset();
    } else {
        read_field(value, key, maybe.emplace());
    }
}

json::Value field_value(bool on);
json::Value field_value(Duration time);
json::Value field_value(Priorities priorities);
template <class T>
json::Value field_value(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
        return value;
    } else {
        return to_text(value);
    }
}
template <class T>
json::Value field_value(const std::optional<T>& maybe) {
    return maybe ? field_value(*maybe) : json::Value("auto");
}

/// Takes the keys that are members of `group`. A list is dealt to the hosts in turn.
template <Reflected Group>
void read_fields(const json::Value& settings, Group& group, std::size_t turn = 0) {
    group.visit_fields([&]<class T>(std::string_view key, T& field) {
        if (const json::Value* value = settings.find(key)) {
            read_field(std::is_same_v<T, Priorities> ? *value : dealt(*value, key, turn), key,
                       field);
        }
    });
}

/// Every key, with a value that `read_fields` reads back.
template <Reflected Group>
json::Object fields_of(const Group& group) {
    json::Object keys;
    group.visit_fields([&](std::string_view key, const auto& field) {
        keys.push_back({std::string(key), field_value(field)});
    });
    return keys;
}

} // namespace rdmalab::fabric
