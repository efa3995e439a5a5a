#include "views/catalogue.hpp"

#include <algorithm>
#include <map>

namespace rdmalab::views {
namespace {

using namespace std::string_view_literals;

struct MessageFile {
    std::string_view name;
    std::string_view json;
};

constexpr auto message_files = std::to_array<MessageFile>({
#include "message_files.inc"
});

using Messages = std::map<std::string, std::map<Language, std::string>, std::less<>>;

Messages read_messages() {
    Messages read;
    for (const MessageFile& file : message_files) {
        const json::Value entries = json::parse(file.json, file.name);
        for (const auto& [id, translations] : entries.object()) {
            if (read.contains(id)) {
                translations.fail(fmt::format("another file has the message '{}' already", id));
            }
            for (const auto& [language, code] : names(Language{})) {
                read[id][language] = translations.at(code).string();
            }
        }
    }
    return read;
}

const Messages& messages() {
    static const Messages all = read_messages();
    return all;
}

/// What "name" or "name|one|several" stands for.
std::optional<std::string_view> value_of(std::string_view placeholder, const Details& details) {
    const auto parts = split(placeholder, '|');
    const auto detail = std::ranges::find(details, parts.front(), &trace::Detail::name);
    if (detail == details.end()) {
        return std::nullopt;
    }
    if (parts.size() == 3) {
        return detail->value == "1" ? parts[1] : parts[2];
    }
    return detail->value;
}

} // namespace

std::string_view text(std::string_view id, Language language) {
    const auto found = messages().find(id);
    return found == messages().end() ? id : found->second.at(language);
}

std::string text(std::string_view id, Language language, const Details& details) {
    std::string_view rest = text(id, language);
    std::string result;
    for (;;) {
        const auto open = rest.find('{');
        const auto close = rest.find('}', open);
        if (close == std::string_view::npos) {
            return result.append(rest);
        }
        const auto braced = rest.substr(open, close - open + 1);
        result += rest.substr(0, open);
        result += value_of(braced.substr(1, braced.size() - 2), details).value_or(braced);
        rest.remove_prefix(close + 1);
    }
}

bool has_text(std::string_view id) {
    return messages().contains(id);
}

std::vector<std::string> all_message_ids() {
    std::vector<std::string> ids;
    for (const auto& [id, translations] : messages()) {
        ids.push_back(id);
    }
    return ids;
}

} // namespace rdmalab::views
