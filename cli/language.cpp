#include "cli/language.hpp"

#include "core/base/text.hpp"
#include "views/translation.hpp"

#include <cstdlib>

namespace rdmalab::cli {
namespace {

Language language_of_process = Language::English;

/// As gettext chooses, except that the locale need not be installed.
Language language_of_locale() {
    std::string_view locale;
    for (const char* variable : {"LC_ALL", "LC_MESSAGES", "LANG"}) {
        if (const char* value = std::getenv(variable); value != nullptr && locale.empty()) {
            locale = value;
        }
    }
    const char* preferred = std::getenv("LANGUAGE");
    const bool is_plain = locale == "C" || locale == "POSIX";
    auto wishes = split(preferred == nullptr || is_plain ? "" : preferred, ':');
    wishes.push_back(locale);
    for (const std::string_view wish : wishes) {
        if (const auto known = parse_name<Language>(wish.substr(0, wish.find_first_of("_-.@")))) {
            return *known;
        }
    }
    return Language::English;
}

} // namespace

void choose_language(const std::vector<std::string>& words) {
    constexpr std::string_view joined = "--lang=";
    language_of_process = language_of_locale();
    std::string_view before;
    for (const std::string_view word : words) {
        if (before == "--lang" || word.starts_with(joined)) {
            const std::string_view code = word.substr(before == "--lang" ? 0 : joined.size());
            language_of_process = parse_name<Language>(code).value_or(language_of_process);
        }
        before = word;
    }
}

Language chosen_language() {
    return language_of_process;
}

std::string translated(std::string_view english) {
    return views::translated(english, language_of_process);
}

} // namespace rdmalab::cli
