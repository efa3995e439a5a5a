// Finds lessons on disk.

#include "core/base/errors.hpp"
#include "core/base/files.hpp"
#include "core/base/installation.hpp"
#include "lessons/format/definition.hpp"
#include "lessons/format/problems.hpp"
#include "lessons/grading/exercise.hpp"

namespace rdmalab::lessons {
namespace {

namespace fs = std::filesystem;

constexpr const char* contents_file = "course.json";

fs::path course_folder() {
    return find_data(RDMALAB_COURSE_SOURCE, "rdmalab");
}

/// The lessons' names by their numbers.
std::map<std::uint32_t, std::string> read_contents(const fs::path& course) {
    const fs::path file = course / contents_file;
    const json::Value root = json::parse(read_text_file(file), file.string());
    std::map<std::uint32_t, std::string> contents;
    for (const auto& [name, number] : root.object()) {
        if (!contents.try_emplace(static_cast<std::uint32_t>(number.whole(UINT32_MAX)), name)
                 .second) {
            number.fail("another lesson has this number");
        }
    }
    return contents;
}

/// What is read goes into saved runs, so a link must not fetch one of the reader's own files.
std::string read_own_file(const fs::path& folder, const std::string& name) {
    std::error_code unreadable;
    const fs::path home = fs::canonical(folder / "lesson.json", unreadable).parent_path();
    const fs::path way = fs::canonical(folder / name, unreadable).lexically_relative(home);
    if (fs::is_symlink(folder / name, unreadable) && !way.empty() && *way.begin() == "..") {
        throw InputError((folder / name).string(),
                         "this link leads out of the lesson's folder; put a copy in its place");
    }
    return read_text_file(folder / name);
}

/// Adds each file of the folder that a key "fabric" or "files" names.
void read_named_files(const json::Value& value, const fs::path& folder,
                      std::map<std::string, std::string>& files) {
    if (value.is<json::Array>()) {
        for (const json::Value& item : value.array()) {
            read_named_files(item, folder, files);
        }
    } else if (value.is<json::Object>()) {
        for (const auto& [key, member] : value.object()) {
            const bool names_files =
                equal_ignoring_case(key, "fabric") || equal_ignoring_case(key, "files");
            for (const json::Value& name : one_or_many(names_files ? &member : nullptr)) {
                if (std::error_code unreadable;
                    name.is<std::string>() && !fs::path(name.string()).has_parent_path() &&
                    fs::is_regular_file(folder / name.string(), unreadable)) {
                    files[name.string()] = read_own_file(folder, name.string());
                }
            }
            read_named_files(member, folder, files);
        }
    }
}

void read_exercise_files(const fs::path& folder, std::map<std::string, std::string>& files) {
    const fs::path file = folder / grading::exercise_file;
    if (std::error_code unreadable; !fs::exists(file, unreadable)) {
        return;
    }
    files[grading::exercise_file] = read_own_file(folder, grading::exercise_file);
    const json::Value exercise = json::parse(files[grading::exercise_file], file.string());
    read_named_files(exercise, folder, files);
    for (const json::Value& name : grading::files_named_in(exercise)) {
        if (std::error_code unreadable; fs::exists(folder / name.string(), unreadable)) {
            files[name.string()] = read_own_file(folder, name.string());
        }
    }
}

Lesson load_folder(const fs::path& given, std::uint32_t number, Problems& problems) {
    const fs::path folder = (given / "").parent_path();
    std::map<std::string, std::string> files;
    files["lesson.json"] = read_text_file(folder / "lesson.json");
    for (const auto& [language, code] : names(Language{})) {
        const std::string file = fmt::format("{}.md", code);
        if (fs::exists(folder / file)) {
            problems.attempt([&] { files[file] = read_own_file(folder, file); });
        }
    }
    problems.attempt([&] {
        read_named_files(json::parse(files["lesson.json"], (folder / "lesson.json").string()),
                         folder, files);
    });
    const bool has_exercise = problems.attempt([&] { read_exercise_files(folder, files); }) &&
                              files.contains(grading::exercise_file);
    Lesson lesson = parse_lesson(fs::canonical(folder).filename().string(), std::move(files),
                                 folder.string(), problems);
    if (has_exercise) {
        problems.attempt([&] { grading::exercise_of(lesson); });
    }
    lesson.number = number;
    lesson.is_built_in = number != 0;
    return lesson;
}

/// Its folder, and its number in the course.
std::pair<fs::path, std::uint32_t> find_lesson(const std::string& name_or_folder) {
    const fs::path path = name_or_folder;
    std::vector<std::string> known;
    if (!path.has_parent_path()) {
        const fs::path course = course_folder();
        for (const auto& [number, name] : read_contents(course)) {
            if (equal_ignoring_case(name, name_or_folder) ||
                parse_unsigned(name_or_folder) == number) {
                return {course / name, number};
            }
            known.push_back(parse_unsigned(name_or_folder) ? std::to_string(number) : name);
        }
    }
    std::error_code unreadable;
    if (path.filename() == "lesson.json") {
        return {path.has_parent_path() ? path.parent_path() : ".", 0};
    }
    if (path.has_parent_path() || fs::is_directory(path, unreadable)) {
        return {path, 0};
    }
    throw InputError("", unknown_choice("lesson", name_or_folder, known));
}

} // namespace

std::vector<Lesson> load_course() {
    const fs::path course = course_folder();
    std::vector<Lesson> lessons;
    Problems problems;
    for (const auto& [number, name] : read_contents(course)) {
        lessons.push_back(load_folder(course / name, number, problems));
    }
    problems.refuse_mistakes();
    return lessons;
}

fs::path folder_of_lesson(const std::string& name_or_folder) {
    return find_lesson(name_or_folder).first;
}

Lesson load_lesson(const std::string& name_or_folder, Problems& problems) {
    const auto [folder, number] = find_lesson(name_or_folder);
    return load_folder(folder, number, problems);
}

Lesson load_lesson(const std::string& name_or_folder) {
    Problems problems;
    Lesson lesson = load_lesson(name_or_folder, problems);
    problems.refuse_mistakes();
    return lesson;
}

} // namespace rdmalab::lessons
