#include "views/translation.hpp"

#include "core/base/json.hpp"
#include "core/base/text.hpp"

#include <algorithm>
#include <map>

namespace rdmalab::views {
namespace {

using namespace std::string_view_literals;

constexpr auto translation_files = std::to_array<std::pair<std::string_view, std::string_view>>({
#include "translation_files.inc"
});

constexpr std::string_view blank = "{}";

/// What `message` has in place of each {} of `pattern`, if it fits. Earlier values are as short as
/// they can be.
std::optional<std::vector<std::string_view>> values_in(std::string_view message,
                                                       std::string_view pattern) {
    const std::size_t first = pattern.find(blank);
    if (first == std::string_view::npos) {
        return message == pattern ? std::optional(std::vector<std::string_view>{}) : std::nullopt;
    }
    if (!message.starts_with(pattern.substr(0, first))) {
        return std::nullopt;
    }
    message.remove_prefix(first);
    pattern.remove_prefix(first + blank.size());
    std::vector<std::string_view> values;
    for (std::size_t next = 0; (next = pattern.find(blank)) != std::string_view::npos;) {
        const std::size_t end = message.find(pattern.substr(0, next));
        if (end == std::string_view::npos) {
            return std::nullopt;
        }
        values.push_back(message.substr(0, end));
        message.remove_prefix(end + next);
        pattern.remove_prefix(next + blank.size());
    }
    if (!message.ends_with(pattern)) {
        return std::nullopt;
    }
    values.push_back(message.substr(0, message.size() - pattern.size()));
    return values;
}

bool is_in_quotes(std::string_view pattern, std::size_t index) {
    std::size_t at = pattern.find(blank);
    for (; index > 0; --index) {
        at = pattern.find(blank, at + 1);
    }
    return pattern.substr(0, at).ends_with('\'') &&
           pattern.substr(at + blank.size()).starts_with('\'');
}

/// A pattern has spaces around a value, which are wrong where the value turns out to be Chinese.
void append_closely(std::string& text, std::string_view more) {
    const auto is_wide = [](char byte) { return static_cast<unsigned char>(byte) >= 0x80; };
    if (text.size() > 1 && !more.empty() && text.back() == ' ' && is_wide(text[text.size() - 2]) &&
        is_wide(more[0])) {
        text.pop_back();
    } else if (!text.empty() && more.size() > 1 && more[0] == ' ' && is_wide(text.back()) &&
               is_wide(more[1])) {
        more.remove_prefix(1);
    }
    text += more;
}

/// Messages are built of messages, and several patterns may fit one. The reading that explains
/// most of its letters wins.
class Translator {
public:
    struct Reading {
        std::string text;
        std::size_t explained = 0;
    };

    const Reading& read(std::string_view message) {
        if (const auto known = readings_.find(message); known != readings_.end()) {
            return known->second;
        }
        Reading best{std::string(message)};
        for (const Translation& translation : all_translations()) {
            if (const auto values = values_in(message, translation.english)) {
                if (Reading reading = fill(translation, *values);
                    reading.explained > best.explained) {
                    best = std::move(reading);
                }
            }
        }
        return readings_[message] = std::move(best);
    }

private:
    Reading fill(const Translation& translation, const std::vector<std::string_view>& values) {
        Reading whole{"", translation.english.size() - values.size() * blank.size()};
        std::string_view rest = translation.chinese;
        for (std::size_t open = 0; (open = rest.find('{', open)) != std::string_view::npos;) {
            const auto index = parse_unsigned(rest.substr(++open, 1));
            if (!index) {
                continue;
            }
            const std::string_view value = values.at(*index);
            const bool is_words = value.find(' ') != std::string_view::npos ||
                                  rest.substr(open + 1).starts_with(":noun}");
            const Reading part = is_words && !is_in_quotes(translation.english, *index)
                                     ? read(value)
                                     : Reading{std::string(value)};
            append_closely(whole.text, rest.substr(0, open - 1));
            append_closely(whole.text, part.text);
            whole.explained += part.explained;
            rest.remove_prefix(rest.find('}', open) + 1);
            open = 0;
        }
        append_closely(whole.text, rest);
        return whole;
    }

    std::map<std::string_view, Reading> readings_;
};

std::vector<Translation> read_translations() {
    // First, so that in a tie the place stays in front.
    std::vector<Translation> read{{"{}: {}", "{0}: {1}"}};
    for (const auto& [name, contents] : translation_files) {
        const json::Value entries = json::parse(contents, name);
        for (const auto& [english, chinese] : entries.object()) {
            read.push_back({english, chinese.string()});
        }
    }
    return read;
}

} // namespace

const std::vector<Translation>& all_translations() {
    static const std::vector<Translation> all = read_translations();
    return all;
}

std::string translated(std::string_view message, Language language) {
    // Only a line that quotes a great deal of input is longer, and the search grows fast.
    constexpr std::size_t longest = 2000;
    std::string text;
    for (;;) {
        const std::string_view line = message.substr(0, message.find('\n'));
        const bool stays = language == Language::English || line.size() > longest ||
                           line.find(' ') == std::string_view::npos;
        text += stays ? std::string(line) : Translator().read(line).text;
        if (line.size() == message.size()) {
            return text;
        }
        text += '\n';
        message.remove_prefix(line.size() + 1);
    }
}

} // namespace rdmalab::views
