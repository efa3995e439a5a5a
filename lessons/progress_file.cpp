// The file that keeps a student's progress, and that they hand in.

#include "core/base/files.hpp"
#include "core/base/notices.hpp"
#include "core/base/text.hpp"
#include "core/base/typed_text.hpp"
#include "core/base/user_folders.hpp"
#include "lessons/format/definition.hpp"
#include "lessons/format/spelling.hpp"
#include "lessons/progress.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace rdmalab::lessons {
namespace {

json::Value progress_root(std::string_view text, const std::string& file) {
    json::Value root = tidied(json::parse(text, file));
    progress_format.check(root);
    root.allow_only({"format", "version", "lessons"});
    return root;
}

LessonProgress lesson_progress_in(const json::Value& written) {
    written.allow_only({"at", "reached", "answers"});
    LessonProgress lesson;
    if (const json::Value* at = written.find("at")) {
        lesson.at = name_key(at->text());
    }
    if (const json::Value* reached = written.find("reached")) {
        lesson.reached = name_key(reached->text());
    }
    if (const json::Value* answers = written.find("answers")) {
        for (const auto& [id, answer] : answers->object()) {
            if (const auto choice = choice_named(answer.text())) {
                lesson.answers[name_key(id)] = *choice;
            } else if (!answer.text().empty() && !answer.is<std::nullptr_t>()) {
                answer.fail(fmt::format("'{}' is not an answer; write its letter, as \"b\"",
                                        answer.text()));
            }
        }
    }
    return lesson;
}

/// The lesson may have lost a question since, so this is no error.
void tell_of_strays(const json::Value& answers, const Lesson& lesson) {
    constexpr std::size_t most_told = 20;
    std::vector<std::string> questions;
    for (const Step* step : steps_of(lesson)) {
        if (step->question) {
            questions.push_back(step->id);
        }
    }
    std::size_t told = 0;
    for (const auto& [id, answer] : answers.object()) {
        if (std::ranges::count(questions, name_key(id)) == 0 && told++ < most_told) {
            give_notice(
                InputError(answer.place(), unknown_choice("question", id, questions)).what());
        }
    }
}

/// Held from reading the file until it is replaced. A file system without locks goes without.
class ProgressLock {
public:
    explicit ProgressLock(const std::string& path)
        : file_(open((path + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
        flock(file_, LOCK_EX);
    }
    ProgressLock(const ProgressLock&) = delete;
    ProgressLock& operator=(const ProgressLock&) = delete;
    ~ProgressLock() { close(file_); }

private:
    int file_;
};

} // namespace

std::string progress_key(std::string_view lesson) {
    return name_key(valid_text(lesson));
}

CourseProgress parse_progress(std::string_view text, const std::string& file) {
    const json::Value root = progress_root(text, file);
    CourseProgress progress;
    for (const auto& [name, written] : root.at("lessons").object()) {
        progress[name_key(name)] = lesson_progress_in(written);
    }
    return progress;
}

CourseProgress read_progress(const std::filesystem::path& file) {
    return parse_progress(read_text_file(file, limits::lesson_text_bytes), file.string());
}

std::map<std::string, std::size_t> read_answers(const std::filesystem::path& file,
                                                const Lesson& lesson) {
    const json::Value root =
        progress_root(read_text_file(file, limits::lesson_text_bytes), file.string());
    const json::Value& lessons = root.at("lessons");
    for (const auto& [name, written] : lessons.object()) {
        if (name_key(name) == progress_key(lesson.name)) {
            if (const json::Value* answers = written.find("answers")) {
                tell_of_strays(*answers, lesson);
            }
            return lesson_progress_in(written).answers;
        }
    }
    if (!lessons.object().empty()) {
        give_notice(
            InputError(lessons.place(),
                       fmt::format("there are no answers to '{}'; the nearest name is '{}'",
                                   lesson.name, nearest(lesson.name, keys_of(lessons.object()))))
                .what());
    }
    return {};
}

json::Value progress_as_json(const CourseProgress& progress) {
    json::Value lessons = json::Object{};
    for (const auto& [name, lesson] : progress) {
        json::Value answers = json::Object{};
        for (const auto& [id, choice] : lesson.answers) {
            answers.add(id, letter_of(choice));
        }
        lessons.add(
            name,
            json::Object{{"at", lesson.at}, {"reached", lesson.reached}, {"answers", answers}});
    }
    json::Value root = progress_format.header();
    root.add("lessons", std::move(lessons));
    return root;
}

ProgressFile::ProgressFile(std::optional<std::filesystem::path> path) : path_(std::move(path)) {
    refresh();
}

std::optional<std::filesystem::path> ProgressFile::usual_path() {
    const auto folder = user_folder(UserFolder::State);
    return folder ? std::optional(*folder / "progress.json") : std::nullopt;
}

void ProgressFile::refresh() {
    std::error_code unreadable;
    try {
        if (path_) {
            progress_ = std::filesystem::exists(*path_, unreadable) ? read_progress(*path_)
                                                                    : CourseProgress{};
        }
    } catch (const InputError& error) {
        complain(fmt::format("ignoring the saved progress: {}", error.what()));
    }
}

void ProgressFile::record(const Lesson& lesson, const Standing& standing) {
    try {
        change([&](CourseProgress& all) {
            Standing merged = standing;
            merged.furthest = std::max(standing_in(lesson, all).furthest, standing.furthest);
            take_standing(lesson, merged, all[progress_key(lesson.name)]);
        });
    } catch (const InputError& error) {
        complain(fmt::format("progress is not saved: {}", error.what()));
    }
}

void ProgressFile::forget(const std::optional<std::string>& lesson) {
    change([&](CourseProgress& all) {
        std::erase_if(all, [&](const auto& entry) {
            return !lesson || entry.first == progress_key(*lesson);
        });
    });
}

void ProgressFile::change(const std::function<void(CourseProgress&)>& edit) {
    if (!path_) {
        return;
    }
    std::error_code told_below;
    std::filesystem::create_directories(path_->parent_path(), told_below);
    const ProgressLock lock(path_->string());
    CourseProgress all;
    if (std::filesystem::exists(*path_, told_below)) {
        try {
            all = read_progress(*path_);
        } catch (const NewerFormat&) {
            throw;
        } catch (const InputError&) {
            if (!std::filesystem::is_regular_file(*path_, told_below) || !std::ifstream(*path_)) {
                throw; // It may be whole, and only out of reach.
            }
            complain(fmt::format("the damaged progress is kept as {}", set_aside(*path_)));
            all = progress_;
        }
    }
    edit(all);
    OutputFile file(*path_);
    file.stream() << json::dump(progress_as_json(all), json::Layout::Indented) << '\n';
    file.commit();
    progress_ = std::move(all);
}

void ProgressFile::complain(const std::string& message) {
    if (std::exchange(last_complaint_, message) != message) {
        give_notice(message);
    }
}

} // namespace rdmalab::lessons
