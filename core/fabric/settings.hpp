#pragma once

// Shapes and faults are both written KIND[:key=value,...]. Their settings become a JSON object of
// strings, so that they and fabric files share one way to read a value and to complain about it.

#include "core/base/errors.hpp"
#include "core/base/json.hpp"
#include "core/base/names.hpp"
#include "core/base/text.hpp"
#include "core/base/typed_text.hpp"
#include "core/base/units.hpp"

namespace rdmalab::fabric {

struct Settings {
    /// In lower case.
    std::string kind;
    json::Value values;
};

/// `place` begins every complaint about the settings.
Settings parse_settings(std::string_view typed, std::string_view place);

std::uint64_t read_count(const json::Value& value, std::string_view key, std::uint64_t least,
                         std::uint64_t most);

/// A time with its unit, as "1.5us".
Duration read_duration(const json::Value& value, std::string_view key, Duration most);

/// As "1%" or "0.01".
double read_probability(const json::Value& value, std::string_view key);

/// Whether it is that word, in any letter case and with any blanks around it.
bool says(const json::Value& value, std::string_view word);

/// A list's entries; or for a string, as a shape has to give, its pieces between plus signs.
json::Array read_list(const json::Value& value);

/// The entry whose turn it is, where a list is dealt to the hosts.
json::Value dealt(const json::Value& list, std::string_view key, std::size_t turn);

/// Lets "h0" stand for {"name": "h0"}.
json::Value expanded(const json::Value& entry, std::string key);

/// Runs `find`, and blames `value` for an InputError that it throws, instead of `place`.
template <class Find>
auto blaming(const json::Value& value, const std::string& place, Find find) {
    try {
        return find();
    } catch (const InputError& error) {
        const std::string_view message = error.what();
        value.fail(message.substr(message.starts_with(place + ": ") ? place.size() + 2 : 0));
    }
}

/// Unrounded, in the largest unit that leaves a whole number.
std::string exact_text(Duration duration);

template <NamedEnum E>
E read_name(const json::Value& value, std::string_view key) {
    const auto parsed = parse_name<E>(value.text());
    if (!parsed) {
        value.fail(unknown_choice(key, value.text(), all_names<E>()));
    }
    return *parsed;
}

} // namespace rdmalab::fabric
