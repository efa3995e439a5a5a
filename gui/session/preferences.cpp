#include "gui/session/preferences.hpp"

#include "core/base/file_format.hpp"
#include "core/base/files.hpp"
#include "core/base/json_codec.hpp"
#include "core/base/notices.hpp"

#include <algorithm>
#include <utility>

namespace rdmalab::gui {
namespace {

constexpr FileFormat preferences_format{"rdmalab-preferences", 1};

json::Object preferences_of(const Arrangement& arrangement) {
    return {{"theme", to_text(arrangement.theme)},
            {"language", to_text(arrangement.language)},
            {"text_size", arrangement.text_size ? json::Value(*arrangement.text_size) : "auto"}};
}

/// An object, which is empty if there is no file. Throws InputError.
json::Value read_preferences(const std::filesystem::path& file) {
    if (std::error_code unreadable; !std::filesystem::exists(file, unreadable)) {
        return json::Object{};
    }
    json::Value saved = json::parse(read_text_file(file), file.string());
    preferences_format.check(saved);
    return saved;
}

std::optional<unsigned> text_size_in(const json::Value& value) {
    const std::string whole = value.text();
    const std::string_view typed = trim(whole);
    if (equal_ignoring_case(typed, "auto")) {
        return std::nullopt;
    }
    const auto size =
        parse_unsigned(trim(typed.substr(0, typed.size() - (typed.ends_with('%') ? 1 : 0))))
            .value_or(0);
    if (size < views::text_sizes.front() || size > views::text_sizes.back()) {
        value.fail("a text size is from 100 to 200 per cent, or auto");
    }
    return static_cast<unsigned>(size);
}

/// Throws InputError.
void take_preference(const json::Member& member, Arrangement& arrangement) {
    const json::Value alone = json::Object{member};
    alone.allow_only({"format", "version", "theme", "language", "text_size"});
    if (alone.find("theme") != nullptr) {
        arrangement.theme = json::from_json<Theme>(member.value);
    } else if (alone.find("language") != nullptr) {
        arrangement.language = json::from_json<Language>(member.value);
    } else if (alone.find("text_size") != nullptr) {
        arrangement.text_size = text_size_in(member.value);
    }
}

/// It reads the file again, since another window may have saved a choice. Throws InputError.
void write_preferences(const std::filesystem::path& file, const json::Object& changes) {
    json::Value earlier = json::Object{};
    try {
        earlier = read_preferences(file);
    } catch (const NewerFormat&) {
        throw;
    } catch (const InputError&) {
        give_notice("the damaged preferences are kept as " + set_aside(file));
    }
    json::Value saved = preferences_format.header();
    for (const json::Object& members : {changes, earlier.object()}) {
        for (const auto& [key, value] : members) {
            if (saved.find(key) == nullptr) {
                saved.add(key, value);
            }
        }
    }
    std::error_code told_below;
    std::filesystem::create_directories(file.parent_path(), told_below);
    OutputFile output(file);
    output.stream() << json::dump(saved, json::Layout::Indented) << '\n';
    output.commit();
}

} // namespace

Preferences::Preferences(std::filesystem::path file, const Options& options,
                         Arrangement& arrangement)
    : file_(std::move(file)) {
    Arrangement saved = arrangement;
    try {
        const json::Value all = read_preferences(file_);
        for (const json::Member& member : all.object()) {
            try {
                take_preference(member, saved);
            } catch (const InputError& error) {
                give_notice(std::string("ignoring a preference: ") + error.what());
            }
        }
    } catch (const InputError& error) {
        give_notice(std::string("ignoring the preferences: ") + error.what());
    }
    if (!options.theme) {
        arrangement.theme = saved.theme;
    }
    if (!options.language_is_chosen && arrangement.has_chinese) {
        arrangement.language = saved.language;
    }
    if (!options.text_size) {
        arrangement.text_size = saved.text_size;
    }
    seen_ = preferences_of(arrangement);
}

void Preferences::keep(const Arrangement& arrangement) {
    const json::Object before = std::exchange(seen_, preferences_of(arrangement));
    json::Object changes;
    for (std::size_t at = 0; at < seen_.size(); ++at) {
        if (seen_[at].value.text() != before[at].value.text()) {
            changes.push_back(seen_[at]);
        }
    }
    try {
        if (!changes.empty()) {
            write_preferences(file_, changes);
        }
    } catch (const InputError& error) {
        give_notice(std::string("the preferences are not saved: ") + error.what());
    }
}

} // namespace rdmalab::gui
