#include "core/base/json.hpp"

#include "core/base/errors.hpp"
#include "core/base/text.hpp"
#include "core/base/typed_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace rdmalab::json {
namespace {

std::string describe(const Value& value) {
    if (value.is<Array>()) {
        return "a list";
    }
    return value.is<Object>() ? "an object" : dump(value);
}

} // namespace

Value::Value() = default;
Value::Value(bool truth) : data_(truth) {}
Value::Value(double number) : data_(number) {}
Value::Value(const char* text) : data_(std::string(text)) {}
Value::Value(std::string_view text) : data_(std::string(text)) {}
Value::Value(std::string text) : data_(std::move(text)) {}
Value::Value(Array items) : data_(std::move(items)) {}
Value::Value(Object members) : data_(std::move(members)) {}
Value::Value(Data data, Origin origin) : data_(std::move(data)), origin_(std::move(origin)) {}
Value::Value(const Value&) = default;
Value::Value(Value&&) noexcept = default;
Value& Value::operator=(const Value&) = default;
Value& Value::operator=(Value&&) noexcept = default;
Value::~Value() = default;

template <class T>
const T& Value::get(std::string_view wanted) const {
    if (!is<T>()) {
        fail(fmt::format("expected {}, but found {}", wanted, describe(*this)));
    }
    return std::get<T>(data_);
}

bool Value::boolean() const {
    const auto spelled = is<std::string>() ? parse_truth(string()) : std::nullopt;
    return spelled ? *spelled : get<bool>("true or false");
}

double Value::number() const {
    if (is<std::uint64_t>()) {
        return static_cast<double>(std::get<std::uint64_t>(data_));
    }
    if (is<std::int64_t>()) {
        return static_cast<double>(std::get<std::int64_t>(data_));
    }
    if (is<std::string>()) {
        if (const auto [spelled, rest] = split_number(string());
            std::isfinite(spelled) && rest.empty()) {
            return spelled;
        }
    }
    return get<double>("a number");
}

std::uint64_t Value::whole(std::uint64_t most) const {
    const auto spelled = is<std::string>() || is<double>() ? parse_whole(text()) : std::nullopt;
    const std::uint64_t value =
        spelled ? *spelled : get<std::uint64_t>("a whole number, 0 or more");
    if (value > most) {
        fail(fmt::format("{} is too large; the most is {}", text(), most));
    }
    return value;
}

const std::string& Value::string() const {
    return get<std::string>("text in quotes");
}

const Array& Value::array() const {
    return get<Array>("a list in [ ]");
}

const Object& Value::object() const {
    return get<Object>("an object in { }");
}

const Value* Value::find(std::string_view key) const {
    for (const Member& member : object()) {
        if (equal_ignoring_case(member.key, key)) {
            return &member.value;
        }
    }
    return nullptr;
}

const Value& Value::at(std::string_view key) const {
    const Value* value = find(key);
    if (value == nullptr) {
        fail(fmt::format("the key '{}' is missing", key));
    }
    return *value;
}

void Value::allow_only(const std::vector<std::string>& keys) const {
    for (const Member& member : object()) {
        const auto matches = [&](const auto& key) { return equal_ignoring_case(key, member.key); };
        if (std::ranges::none_of(keys, matches)) {
            member.value.fail(unknown_choice("key", member.key, keys));
        }
    }
}

void Value::add(std::string key, Value value) {
    std::get<Object>(data_).push_back({std::move(key), std::move(value)});
}

std::string Value::text() const {
    return is<std::string>() ? string() : dump(*this);
}

std::string Value::place() const {
    if (!origin_.file) {
        return {};
    }
    return origin_.line == 0 ? *origin_.file : fmt::format("{}:{}", *origin_.file, origin_.line);
}

void Value::fail(std::string_view cause) const {
    throw InputError(place(), cause);
}

} // namespace rdmalab::json
