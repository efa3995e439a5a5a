#include "gui/session/preferences.hpp"

#include "core/base/errors.hpp"
#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/base/notices.hpp"

#include <utility>

namespace rdmalab::gui {
namespace {

constexpr std::uint64_t preferences_version = 1;

} // namespace

Preferences::Preferences(std::filesystem::path file, const Options& options,
                         Arrangement& arrangement)
    : file_(std::move(file)) {
    Entries saved = read();
    if (!options.theme) {
        arrangement.theme = parse_name<Theme>(saved["theme"]).value_or(arrangement.theme);
    }
    if (!options.language_is_chosen && arrangement.has_chinese) {
        arrangement.language =
            parse_name<Language>(saved["language"]).value_or(arrangement.language);
    }
    const auto size = parse_unsigned(saved["text_size"]).value_or(0);
    if (!options.text_size && size >= views::text_sizes.front() &&
        size <= views::text_sizes.back()) {
        arrangement.text_size = static_cast<unsigned>(size);
    }
    seen_ = entries_of(arrangement);
}

Preferences::Entries Preferences::entries_of(const Arrangement& arrangement) {
    return {{"theme", to_text(arrangement.theme)},
            {"language", to_text(arrangement.language)},
            {"text_size", arrangement.text_size ? std::to_string(*arrangement.text_size) : "auto"}};
}

Preferences::Entries Preferences::read() {
    Entries entries;
    std::error_code unreadable;
    if (!std::filesystem::is_regular_file(file_, unreadable)) {
        return entries;
    }
    try {
        const json::Value saved = json::parse(read_text_file(file_), file_.string());
        is_of_later_version_ = saved.at("version").whole() > preferences_version;
        if (is_of_later_version_) {
            saved.at("version").fail("a later rdmalab wrote this");
        }
        for (const char* key : {"theme", "language", "text_size"}) {
            if (const json::Value* value = saved.find(key)) {
                entries[key] = value->text();
            }
        }
    } catch (const InputError& error) {
        give_notice(std::string("ignoring the preferences: ") + error.what());
    }
    return entries;
}

void Preferences::keep(const Arrangement& arrangement) {
    const Entries before = std::exchange(seen_, entries_of(arrangement));
    if (before == seen_) {
        return;
    }
    // Another window may have saved a choice since this one began.
    Entries entries = read();
    if (is_of_later_version_) {
        return;
    }
    json::Value saved = json::Object{{"version", preferences_version}};
    for (const auto& [key, value] : seen_) {
        if (value != before.at(key) || entries.contains(key)) {
            saved.add(key, value != before.at(key) ? value : entries[key]);
        }
    }
    try {
        std::error_code told_below;
        std::filesystem::create_directories(file_.parent_path(), told_below);
        OutputFile file(file_);
        file.stream() << json::dump(saved, json::Layout::Indented) << '\n';
        file.commit();
    } catch (const InputError& error) {
        give_notice(std::string("the preferences are not saved: ") + error.what());
    }
}

} // namespace rdmalab::gui
