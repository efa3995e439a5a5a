#include "core/fabric/settings.hpp"

#include "core/base/limits.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace rdmalab::fabric {
namespace {

/// A Chinese keyboard has wider ones. The rest stays as it is, since a value may be a path.
std::string with_plain_delimiters(std::string_view typed) {
    std::string text(typed);
    for (const std::string_view wide : {"：", "，", "＝"}) {
        for (auto at = text.find(wide); at != std::string::npos; at = text.find(wide, at)) {
            text.replace(at, wide.size(), as_typed(wide));
        }
    }
    return text;
}

} // namespace

Settings parse_settings(std::string_view typed, std::string_view place) {
    const json::Origin origin{.file = std::make_shared<const std::string>(place)};
    const std::string plain = with_plain_delimiters(typed);
    const std::string_view text = plain;
    const std::size_t colon = text.find(':');
    Settings settings{.kind = lower_case(trim(text.substr(0, colon))),
                      .values = json::Value(json::Object{}, origin)};
    std::ranges::replace(settings.kind, '_', '-');
    if (colon == std::string_view::npos) {
        return settings;
    }
    for (const std::string_view piece : split(text.substr(colon + 1), ',')) {
        if (piece.empty()) {
            continue;
        }
        const std::size_t equals = piece.find('=');
        if (equals == std::string_view::npos && piece.find_first_of("0123456789") == 0) {
            settings.values.fail(
                fmt::format("'{}' has no key; a comma ends a value, so write 1.5 for a fraction, "
                            "1500 for thousands and 3+4 for a list",
                            piece));
        }
        if (equals == std::string_view::npos || equals + 1 == piece.size()) {
            settings.values.fail(fmt::format("'{}' has no value; write key=value", piece));
        }
        std::string key(trim(piece.substr(0, equals)));
        std::ranges::replace(key, '-', '_');
        if (settings.values.find(key) != nullptr) {
            settings.values.fail(fmt::format("the key '{}' is given twice", key));
        }
        settings.values.add(std::move(key),
                            json::Value(std::string(trim(piece.substr(equals + 1))), origin));
    }
    return settings;
}

std::uint64_t read_count(const json::Value& value, std::string_view key, std::uint64_t least,
                         std::uint64_t most) {
    const auto count = parse_whole(value.text());
    if (!count || *count < least || *count > most) {
        value.fail(most == UINT64_MAX
                       ? fmt::format("{} must be a whole number from {} up, not '{}'", key, least,
                                     value.text())
                       : fmt::format("{} must be a whole number from {} to {}, not '{}'", key,
                                     least, most, value.text()));
    }
    return *count;
}

Duration read_duration(const json::Value& value, std::string_view key, Duration most) {
    const auto duration = parse_duration(value.text());
    if (!duration || *duration > most) {
        value.fail(fmt::format("{} must be a time with its unit, as 1.5us or 10ms, and at most {}; "
                               "not '{}'",
                               key, exact_text(most), value.text()));
    }
    return *duration;
}

double read_probability(const json::Value& value, std::string_view key) {
    const std::string text = value.text();
    const auto [number, unit] = split_number(text);
    const double probability = unit == "%" ? number / 100 : number;
    const bool in_range = probability >= 0 && probability <= 1;
    if (!in_range || (!unit.empty() && unit != "%")) {
        value.fail(fmt::format("{} must be from 0% to 100%, or from 0 to 1; not '{}'", key, text));
    }
    return probability;
}

bool says(const json::Value& value, std::string_view word) {
    return equal_ignoring_case(trim(value.text()), word);
}

json::Array read_list(const json::Value& value) {
    if (value.is<json::Array>()) {
        return value.array();
    }
    if (!value.is<std::string>()) {
        return {value};
    }
    if (value.string().size() > limits::line_bytes) {
        value.fail(line_too_long());
    }
    json::Value placed = value;
    placed.data() = nullptr;
    json::Array items;
    for (const std::string_view piece : split(value.string(), '+')) {
        items.emplace_back(placed).data() = std::string(piece);
    }
    return items;
}

json::Value dealt(const json::Value& list, std::string_view key, std::size_t turn) {
    // A list may have an entry for each host, and so is not copied for each.
    const json::Array pieces = list.is<json::Array>() ? json::Array{} : read_list(list);
    const json::Array& choices = list.is<json::Array>() ? list.array() : pieces;
    if (choices.empty()) {
        list.fail(fmt::format("the list for '{}' is empty", key));
    }
    return choices[turn % choices.size()];
}

json::Value expanded(const json::Value& entry, std::string key) {
    json::Value object = entry;
    if (entry.is<std::string>()) {
        object.data() = json::Object{{std::move(key), entry}};
    }
    return object;
}

std::string exact_text(Duration duration) {
    std::int64_t count = duration.count();
    for (const std::string_view unit : {"ps", "ns", "us", "ms"}) {
        if (count % 1000 != 0) {
            return fmt::format("{}{}", count, unit);
        }
        count /= 1000;
    }
    return fmt::format("{}s", count);
}

} // namespace rdmalab::fabric
