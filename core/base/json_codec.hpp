#pragma once

// Values to JSON and back. A struct takes part by listing RDMALAB_FIELDS, an enum by its table of
// names, and anything else by an overload of `encode` and `decode` in its own namespace.

#include "core/base/errors.hpp"
#include "core/base/flags.hpp"
#include "core/base/id.hpp"
#include "core/base/json.hpp"
#include "core/base/reflect.hpp"
#include "core/base/text.hpp"
#include "core/base/units.hpp"

#include <limits>

namespace rdmalab::json {

/// The first argument of `encode`. It lets every overload find every other, in any order.
struct Codec {};

template <class T>
Value to_json(const T& value) {
    return encode(Codec{}, value);
}

/// Throws InputError. A member that is absent keeps its default; an unknown one is refused.
template <class T>
T from_json(const Value& json) {
    T value{};
    decode(json, value);
    return value;
}

template <class T>
    requires std::constructible_from<Value, T> && (!std::is_enum_v<T>)
Value encode(Codec /*codec*/, const T& plain) {
    return Value(plain);
}
inline void decode(const Value& json, Value& value) {
    value = json;
}
inline void decode(const Value& json, bool& truth) {
    truth = json.boolean();
}
inline void decode(const Value& json, double& number) {
    number = json.number();
}
inline void decode(const Value& json, std::string& text) {
    text = json.string();
}
template <std::unsigned_integral T>
void decode(const Value& json, T& number) {
    number = static_cast<T>(json.whole(std::numeric_limits<T>::max()));
}

/// A bare number is picoseconds.
inline Value encode(Codec /*codec*/, Duration duration) {
    return duration.count();
}
inline void decode(const Value& json, Duration& duration) {
    if (!json.is<std::string>()) {
        duration = Duration{static_cast<std::int64_t>(json.whole(forever.count()))};
    } else if (const auto parsed = parse_duration(json.string())) {
        duration = *parsed;
    } else {
        json.fail(fmt::format("'{}' is not a time; write it as 1.5us or 10ms", json.string()));
    }
}

inline Value encode(Codec /*codec*/, const Bytes& bytes) {
    return to_hex(bytes);
}
inline void decode(const Value& json, Bytes& bytes) {
    auto parsed = parse_hex(json.string());
    if (!parsed) {
        json.fail("expected bytes as pairs of hexadecimal digits");
    }
    bytes = std::move(*parsed);
}

template <class Tag, class T, int HexDigits>
Value encode(Codec /*codec*/, Id<Tag, T, HexDigits> id) {
    return HexDigits == 0 ? Value(id.value) : Value(to_text(id));
}
template <class Tag, class T, int HexDigits>
void decode(const Value& json, Id<Tag, T, HexDigits>& id) {
    decode(json, id.value);
}

/// A value that has no name is written as {"code": N}.
template <NamedEnum E>
Value encode(Codec /*codec*/, E e) {
    std::string text = to_text(e);
    return parse_name<E>(text) == e ? Value(std::move(text))
                                    : Value(Object{{"code", number_of(e)}});
}
template <NamedEnum E>
void decode(const Value& json, E& e) {
    if (json.is<Object>()) {
        json.allow_only({"code"});
        e = static_cast<E>(from_json<std::underlying_type_t<E>>(json.at("code")));
    } else if (const auto parsed = parse_name<E>(json.text())) {
        e = *parsed;
    } else {
        json.fail(unknown_choice("value", json.text(), all_names<E>()));
    }
}

template <class E>
Value encode(Codec /*codec*/, Flags<E> flags) {
    Array set;
    for (const auto& [value, text] : names(E{})) {
        if (flags.has(value)) {
            set.emplace_back(text);
        }
    }
    return set;
}
template <class E>
void decode(const Value& json, Flags<E>& flags) {
    flags = {};
    for (const Value& name : json.array()) {
        flags |= from_json<E>(name);
    }
}

template <class T>
Value encode(Codec codec, const std::optional<T>& maybe) {
    return maybe ? encode(codec, *maybe) : Value();
}
template <class T>
void decode(const Value& json, std::optional<T>& maybe) {
    maybe = json.is<std::nullptr_t>() ? std::nullopt : std::optional(from_json<T>(json));
}

template <class T>
    requires(!std::same_as<T, Member> && !std::same_as<T, Value>)
Value encode(Codec codec, const std::vector<T>& items) {
    Array array;
    array.reserve(items.size());
    for (const T& item : items) {
        array.push_back(encode(codec, item));
    }
    return array;
}
template <class T>
void decode(const Value& json, std::vector<T>& items) {
    items.clear();
    for (const Value& item : json.array()) {
        items.push_back(from_json<T>(item));
    }
}

template <Reflected T>
Value encode(Codec codec, const T& record) {
    Value object = Object{};
    record.visit_fields([&](std::string_view name, const auto& field) {
        if (Value value = encode(codec, field); !value.is<std::nullptr_t>()) {
            object.add(std::string(name), std::move(value));
        }
    });
    return object;
}
template <Reflected T>
void decode(const Value& json, T& record) {
    static const auto keys = [] {
        const auto listed = split(T::field_list, ',');
        return std::vector<std::string>(listed.begin(), listed.end());
    }();
    json.allow_only(keys);
    record.visit_fields([&](std::string_view name, auto& field) {
        if (const Value* value = json.find(name)) {
            decode(*value, field);
        }
    });
}

} // namespace rdmalab::json
