#include "lessons/format/folder.hpp"

#include "core/base/files.hpp"
#include "lessons/format/definition.hpp"
#include "lessons/format/fabrics.hpp"
#include "lessons/format/problems.hpp"
#include "lessons/format/spelling.hpp"
#include "lessons/grading/exercise.hpp"

#include <algorithm>
#include <deque>
#include <list>
#include <set>

namespace rdmalab::lessons {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view added_by_notepad = ".txt";

bool may_name_files(std::string_view key) {
    constexpr auto keys = std::to_array<std::string_view>(
        {"fabric", "adapter", "profiles", "partitions", "files", "work", "submit", "given"});
    return std::ranges::count(keys, name_key(key)) != 0;
}

class FolderReader {
public:
    FolderReader(fs::path folder, Problems& problems)
        : folder_(std::move(folder)), problems_(problems) {
        std::error_code error;
        for (fs::directory_iterator at(folder_, error); !error && at != fs::directory_iterator();
             at.increment(error)) {
            if (std::error_code unreadable; at->is_regular_file(unreadable)) {
                entries_[name_key(at->path().filename().string())].insert(at->path().filename());
            }
        }
    }

    Files read() && {
        const auto definition = entry_for("lesson.json", false);
        std::error_code unreadable;
        if (!definition && fs::exists(folder_ / "lesson.json", unreadable)) {
            throw InputError(folder_.string(),
                             fmt::format("a lesson needs a file named {}", "lesson.json"));
        }
        // If it is missing, this names the nearest file.
        const fs::path path = folder_ / definition.value_or("lesson.json");
        files_["lesson.json"] = read_text_file(path, limits::lesson_text_bytes);
        home_ = fs::canonical(path, unreadable).parent_path();
        for (const auto& language : names(Language{})) {
            take(fmt::format("{}.md", language.text), false);
        }
        take(grading::exercise_file, false);
        for (; !unsearched_.empty(); unsearched_.pop_front()) {
            take_those_named_in(unsearched_.front());
        }
        return std::move(files_);
    }

private:
    /// A name that an author has written settles which of several files is meant.
    std::optional<std::string> entry_for(const std::string& name, bool is_written) const {
        std::vector<std::string> found;
        for (const std::string_view ending : {std::string_view(), added_by_notepad}) {
            if (const auto same = entries_.find(name_key(name).append(ending));
                same != entries_.end()) {
                found.insert(found.end(), same->second.begin(), same->second.end());
            }
        }
        if (is_written && std::ranges::count(found, name) != 0) {
            return name;
        }
        if (found.size() > 1) {
            throw InputError(folder_.string(),
                             fmt::format("both '{}' and '{}' could be '{}'; keep one", found[0],
                                         found[1], name));
        }
        return found.empty() ? std::nullopt : std::optional(found.front());
    }

    void take(const std::string& name, bool is_written) {
        if (!taken_.insert(name_key(name)).second) {
            return;
        }
        problems_.attempt([&] {
            if (const auto entry = entry_for(name, is_written)) {
                files_[name] = read_own(folder_ / *entry, is_written ? limits::lesson_folder_bytes
                                                                     : limits::lesson_text_bytes);
                unsearched_.push_back(name);
            }
        });
    }

    /// What is read goes into saved runs, so a link must not fetch one of the reader's own files.
    std::string read_own(const fs::path& path, std::size_t most_bytes) {
        std::error_code unreadable;
        const fs::path way = fs::canonical(path, unreadable).lexically_relative(home_);
        if (fs::is_symlink(path, unreadable) && (way.empty() || *way.begin() == "..")) {
            throw InputError(path.string(),
                             "this link leads out of the lesson's folder; put a copy in its place");
        }
        bytes_ += fs::file_size(path, unreadable);
        if (bytes_ > limits::lesson_folder_bytes) {
            throw InputError(path.string(),
                             fmt::format("with this file, those of the lesson are over {} MiB",
                                         limits::lesson_folder_bytes >> 20U));
        }
        return read_text_file(path, most_bytes);
    }

    void take_those_named_in(const std::string& file) {
        json::Value root;
        try {
            root = tidied(json::parse(files_.at(file), file));
        } catch (const InputError&) {
            return; // Whoever needs it to be JSON will say what is wrong.
        }
        take_those_named_by(root, false);
    }

    void take_those_named_by(const json::Value& value, bool names_files) {
        if (value.is<json::Array>()) {
            for (const json::Value& item : value.array()) {
                take_those_named_by(item, names_files);
            }
        } else if (value.is<json::Object>()) {
            for (const auto& [key, member] : value.object()) {
                if (same_name(key, "parameters") && member.is<json::Object>()) {
                    // Any key may get its value from one.
                    for (const json::Member& parameter : member.object()) {
                        take_those_named_by(parameter.value, true);
                    }
                } else {
                    take_those_named_by(member, may_name_files(key));
                }
            }
        } else if (names_files && value.is<std::string>()) {
            for (const std::string& name : possible_file_names(value.string())) {
                take(name, true);
            }
        }
    }

    fs::path folder_;
    Problems& problems_;
    /// Where lesson.json really is.
    fs::path home_;
    /// The names of the folder's files, by their `name_key`.
    std::map<std::string, std::set<std::string>> entries_;
    /// The `name_key` of each that has been looked for.
    std::set<std::string> taken_{"lesson.json"};
    Files files_;
    std::uintmax_t bytes_ = 0;
    /// Those that may yet name others, as a fabric does its profiles and partitions.
    std::deque<std::string> unsearched_{"lesson.json"};
};

} // namespace

bool is_saved_as(const fs::path& file, std::string_view name) {
    const std::string own = name_key(file.filename().string());
    return own == name_key(name) || own == name_key(name).append(added_by_notepad);
}

Files read_lesson_files(const fs::path& folder, Problems& problems) {
    return FolderReader(folder, problems).read();
}

void write_files(const fs::path& folder, const Files& files) {
    std::error_code error;
    const bool is_new = fs::create_directories(folder, error);
    if (error) {
        throw InputError(folder.string(), "cannot make this folder: " + error.message());
    }
    try {
        std::list<OutputFile> drafts;
        for (const auto& [name, text] : files) {
            if (OutputFile& draft = drafts.emplace_back(folder / name);
                !(draft.stream() << text << std::flush)) {
                draft.commit(); // It says why.
            }
        }
        for (OutputFile& draft : drafts) {
            draft.commit();
        }
    } catch (const InputError&) {
        if (is_new) {
            fs::remove(folder, error);
        }
        throw;
    }
}

} // namespace rdmalab::lessons
