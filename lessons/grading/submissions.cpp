#include "lessons/grading/submissions.hpp"

#include "core/base/errors.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "lessons/format/definition.hpp"

#include <algorithm>

namespace rdmalab::grading {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

/// What archivers, file managers and editors leave behind.
bool is_litter(const std::string& name) {
    return name.starts_with('.') || name.ends_with('~') || name == "__MACOSX" ||
           equal_ignoring_case(name, "Thumbs.db") || equal_ignoring_case(name, "desktop.ini");
}

Paths entries_of(const fs::path& folder) {
    Paths entries;
    std::error_code error;
    for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator();
         at.increment(error)) {
        if (!is_litter(at->path().filename())) {
            entries.push_back(at->path());
        }
    }
    std::ranges::sort(entries);
    return entries;
}

bool is_folder(const fs::path& path) {
    std::error_code unreadable;
    return fs::is_directory(path, unreadable);
}

/// The files at each depth. A link could lead to the solution or to another's work, so none is
/// followed.
std::vector<Paths> files_by_depth(const fs::path& top) {
    constexpr std::size_t deepest = 8;
    std::error_code unreadable;
    if (!is_folder(top)) {
        return {fs::is_regular_file(top, unreadable) ? Paths{top} : Paths{}};
    }
    std::vector<Paths> levels;
    for (Paths folders{top}; !folders.empty() && levels.size() < deepest;) {
        levels.emplace_back();
        for (const fs::path& folder : std::exchange(folders, {})) {
            for (const fs::path& entry : entries_of(folder)) {
                const fs::file_status status = fs::symlink_status(entry, unreadable);
                if (fs::is_directory(status)) {
                    folders.push_back(entry);
                } else if (fs::is_regular_file(status)) {
                    levels.back().push_back(entry);
                }
            }
        }
    }
    return levels;
}

Paths shallowest(const std::vector<Paths>& levels, const std::function<bool(const fs::path&)>& is) {
    Paths found;
    for (auto level = levels.begin(); level != levels.end() && found.empty(); ++level) {
        std::ranges::copy_if(*level, std::back_inserter(found), is);
    }
    return found;
}

bool is_among(const fs::path& file, const std::vector<std::string>& names) {
    return std::ranges::any_of(
        names, [&](const std::string& name) { return lessons::is_saved_as(file, name); });
}

/// "ann.c" for "ann.c.txt", which is what Notepad makes of it.
fs::path without_added_txt(const fs::path& file) {
    const bool is_added =
        file.stem().has_extension() && equal_ignoring_case(file.extension().string(), ".txt");
    return is_added ? file.stem() : file.filename();
}

Paths candidates_for(const std::string& name, const std::vector<Paths>& levels,
                     const Wanted& wanted) {
    Paths found = shallowest(levels, [&](const fs::path& file) { return is_among(file, {name}); });
    if (!found.empty() || wanted.names.size() > 1) {
        return found;
    }
    return shallowest(levels, [&](const fs::path& file) {
        const auto has_extension = [&](const fs::path& it) {
            return equal_ignoring_case(it.extension().string(),
                                       fs::path(name).extension().string());
        };
        return (has_extension(file) || has_extension(without_added_txt(file))) &&
               !is_among(file, wanted.given);
    });
}

std::string listed(const Paths& files, const fs::path& top) {
    constexpr std::size_t most = 4;
    std::vector<std::string> names;
    for (const fs::path& file : std::span(files).first(std::min(most, files.size()))) {
        names.push_back(file == top ? file.filename() : file.lexically_relative(top));
    }
    return join(names, ", ") + (files.size() > most ? ", ..." : "");
}

/// In a class's folder too, somebody's file may have kept the starter's name.
bool is_one_students(const Paths& entries, const Wanted& wanted) {
    const auto holds = [&](const std::string& name) {
        return std::ranges::any_of(entries, [&](const auto& it) { return is_among(it, {name}); });
    };
    const auto is_anothers = [&](const fs::path& entry) {
        return !is_among(entry, wanted.names) &&
               std::holds_alternative<Located>(locate({.path = entry}, wanted));
    };
    const bool is_starters = !wanted.given.empty() && std::ranges::all_of(wanted.given, holds) &&
                             std::ranges::none_of(entries, [&](const fs::path& entry) {
                                 return is_folder(entry) && is_anothers(entry);
                             });
    return std::ranges::all_of(wanted.names, holds) &&
           (is_starters || std::ranges::none_of(entries, is_anothers));
}

std::string student_of(const fs::path& path) {
    return is_folder(path) ? path.filename() : without_added_txt(path).stem();
}

} // namespace

Wanted wanted_by(const Exercise& exercise) {
    return {lessons::keys_of(exercise.starter), lessons::keys_of(exercise.given)};
}

std::vector<Submission> submissions_in(const fs::path& work, const Wanted& wanted) {
    std::error_code error;
    const fs::path whole = fs::canonical(work, error);
    if (error) {
        throw InputError(work.string(), error.message());
    }
    const Paths entries = entries_of(work);
    if (!is_folder(work) || is_one_students(entries, wanted)) {
        return {{student_of(whole), work}};
    }
    if (entries.empty()) {
        throw InputError(work.string(), "this folder is empty, or cannot be read");
    }
    std::map<std::string, std::size_t> namesakes;
    for (const fs::path& entry : entries) {
        ++namesakes[student_of(entry)];
    }
    std::vector<Submission> submissions;
    for (const fs::path& entry : entries) {
        const std::string name = student_of(entry);
        submissions.push_back({namesakes[name] > 1 ? entry.filename().string() : name, entry});
    }
    return submissions;
}

std::variant<Located, Unusable> locate(const Submission& submission, const Wanted& wanted) {
    const auto levels = files_by_depth(submission.path);
    Located located;
    for (const std::string& name : wanted.names) {
        const Paths found = candidates_for(name, levels, wanted);
        if (found.size() != 1) {
            const Paths seen =
                found.empty() ? shallowest(levels, [](const auto&) { return true; }) : found;
            const char* lack = seen.empty() ? "nothing-there" : "no-such-file";
            return Unusable{found.empty() ? lack : "several-files",
                            {{"name", name}, {"files", listed(seen, submission.path)}}};
        }
        if (std::error_code gone; fs::file_size(found.front(), gone) > limits::lesson_text_bytes) {
            return Unusable{"too-large", {{"name", listed(found, submission.path)}}};
        }
        located[name] = found.front();
    }
    return located;
}

Files read_files(const Located& located) {
    Files files;
    for (const auto& [name, path] : located) {
        files[name] = read_text_file(path);
    }
    return files;
}

void lay_out(const Exercise& exercise, const Files& work, const fs::path& folder) {
    Files files = work;
    files.insert(exercise.given.begin(), exercise.given.end());
    lessons::write_files(folder, files);
}

} // namespace rdmalab::grading
