#include "core/base/typed_text.hpp"

#include "core/base/errors.hpp"
#include "core/base/json.hpp"
#include "core/base/limits.hpp"
#include "core/base/odd_spaces.hpp"
#include "core/base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

namespace rdmalab {
namespace {

/// Moves the first byte of `text` to `plain`, or what an odd space there stands for.
void move_first(std::string_view& text, std::string& plain) {
    if (static_cast<unsigned char>(text.front()) > '~') {
        for (const OddSpace& space : odd_spaces) {
            if (text.starts_with(space.utf8)) {
                plain += space.plain;
                text.remove_prefix(space.utf8.size());
                return;
            }
        }
    }
    plain += text.front();
    text.remove_prefix(1);
}

/// Unicode repeats ASCII's '!' to '~', in order, from U+FF01 on.
std::optional<char> ascii_of_full_width(std::string_view character) {
    if (character.size() != 3 || character < "\uff01" || character > "\uff5e") {
        return std::nullopt;
    }
    const auto bits = [&](std::size_t at) {
        return static_cast<unsigned char>(character[at]) & 63U;
    };
    return static_cast<char>(' ' + ((bits(1) & 1U) << 6U | bits(2)));
}

void append_plain(std::string_view line, std::string& plain) {
    while (!line.empty()) {
        if (line.starts_with("\x1b[")) {
            const std::size_t last = line.find_first_not_of("0123456789;", 2);
            line.remove_prefix(std::min(last, line.size() - 1) + 1);
        } else {
            move_first(line, plain);
        }
    }
}

} // namespace

std::string as_typed(std::string_view text) {
    std::string plain;
    while (!text.empty()) {
        if (const auto ascii = ascii_of_full_width(text.substr(0, 3))) {
            plain += *ascii;
            text.remove_prefix(3);
        } else {
            move_first(text, plain);
        }
    }
    return plain;
}

std::string valid_text(std::string_view bytes) {
    return json::parse(json::dump(bytes), "").string();
}

std::string as_plain_lines(std::string_view text, std::string_view file) {
    std::string plain;
    plain.reserve(text.size());
    for (std::size_t number = 1;; ++number) {
        const std::string_view line = text.substr(0, text.find('\n'));
        if (line.size() > limits::line_bytes) {
            throw InputError(fmt::format("{}:{}", file, number), line_too_long());
        }
        if (!trim(line).starts_with("```")) {
            append_plain(line, plain);
        }
        if (line.size() == text.size()) {
            return plain;
        }
        plain += '\n';
        text.remove_prefix(line.size() + 1);
    }
}

std::string line_too_long() {
    return fmt::format("the line is longer than the limit of {} MiB", limits::line_bytes >> 20U);
}

std::string_view pop_line(std::string_view& text) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    return trim(line);
}

std::pair<double, std::string_view> split_number(std::string_view text) {
    text = trim(text);
    double number = std::numeric_limits<double>::quiet_NaN();
    const char* stop = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
    return {number, trim(text.substr(static_cast<std::size_t>(stop - text.data())))};
}

std::optional<std::uint64_t> parse_whole(std::string_view text) {
    if (const auto exact = parse_unsigned(text)) {
        return exact;
    }
    const std::string typed = as_typed(text);
    text = trim(typed);
    const auto [number, rest] = split_number(text);
    // From there on, a double may have lost digits.
    const bool is_whole = number >= 0 && number < 0x1p53 && number == std::floor(number);
    return is_whole && rest.empty() && !text.ends_with(".000")
               ? std::optional(static_cast<std::uint64_t>(number))
               : std::nullopt;
}

std::optional<bool> parse_truth(std::string_view text) {
    const std::string word = lower_case(trim(text));
    if (word == "on" || word == "true" || word == "yes") {
        return true;
    }
    return word == "off" || word == "false" || word == "no" ? std::optional(false) : std::nullopt;
}

} // namespace rdmalab
