// Finds lessons on disk.

#include "core/base/errors.hpp"
#include "core/base/files.hpp"
#include "core/base/installation.hpp"
#include "core/base/text.hpp"
#include "lessons/format/folder.hpp"
#include "lessons/format/problems.hpp"
#include "lessons/format/spelling.hpp"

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

Lesson load_folder(const fs::path& given, std::uint32_t number, Problems& problems) {
    const fs::path folder = (given / "").parent_path();
    auto files = read_lesson_files(folder, problems);
    Lesson lesson = parse_lesson(fs::canonical(folder).filename().string(), std::move(files),
                                 folder.string(), problems);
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
        const std::string key = name_key(name_or_folder);
        for (const auto& [number, name] : read_contents(course)) {
            if (name == key || parse_unsigned(key) == number) {
                return {course / name, number};
            }
            known.push_back(parse_unsigned(key) ? std::to_string(number) : name);
        }
    }
    std::error_code unreadable;
    if (is_saved_as(path, "lesson.json")) {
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
