#include "lessons/progress.hpp"

#include "core/base/errors.hpp"
#include "core/base/file_format.hpp"
#include "core/base/files.hpp"
#include "core/base/notices.hpp"
#include "core/base/user_folders.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace rdmalab::lessons {
namespace {

constexpr std::string_view progress_format = "rdmalab-progress";
constexpr std::uint64_t progress_version = 1;

/// Not ours to replace, nor to call damaged.
class LaterProgress : public InputError {
public:
    using InputError::InputError;
};

std::size_t choice_in(const json::Value& answer) {
    const std::string letter = lower_case(trim(answer.text()));
    if (letter.size() != 1 || letter[0] < 'a' || letter[0] > 'z') {
        answer.fail(
            fmt::format("'{}' is not an answer; write its letter, as \"b\"", answer.text()));
    }
    return static_cast<std::size_t>(letter[0] - 'a');
}

CourseProgress parse_progress(std::string_view text, const std::string& file) {
    const json::Value root = json::parse(text, file);
    if (const json::Value& format = root.at("format"); format.text() != progress_format) {
        format.fail("this is not a file from 'rdmalab lesson answers'");
    }
    if (const json::Value& version = root.at("version"); version.whole() > progress_version) {
        throw LaterProgress(version.place(),
                            fmt::format("a later rdmalab wrote this, in format version {}; this "
                                        "one reads version {}",
                                        version.text(), progress_version));
    }
    root.allow_only({"format", "version", "lessons"});
    CourseProgress progress;
    for (const auto& [name, written] : root.at("lessons").object()) {
        written.allow_only({"at", "reached", "answers"});
        LessonProgress& lesson = progress[name];
        if (const json::Value* at = written.find("at")) {
            lesson.at = at->text();
        }
        if (const json::Value* reached = written.find("reached")) {
            lesson.reached = reached->text();
        }
        if (const json::Value* answers = written.find("answers")) {
            for (const auto& [id, answer] : answers->object()) {
                lesson.answers[id] = choice_in(answer);
            }
        }
    }
    return progress;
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

void take_standing(const Lesson& lesson, const Standing& standing, LessonProgress& kept) {
    const std::vector<const Step*> steps = steps_of(lesson);
    kept.at = steps.at(standing.step)->id;
    kept.reached = steps.at(std::max(standing.furthest, standing.step))->id;
    for (const auto& [number, choice] : standing.answers) {
        kept.answers.try_emplace(steps.at(number)->id, choice);
    }
}

} // namespace

CourseProgress read_progress(const std::filesystem::path& file) {
    return parse_progress(read_text_file(file), file.string());
}

json::Value progress_as_json(const CourseProgress& progress) {
    json::Value lessons = json::Object{};
    for (const auto& [name, lesson] : progress) {
        json::Value answers = json::Object{};
        for (const auto& [id, choice] : lesson.answers) {
            answers.add(id, std::string(1, static_cast<char>('a' + choice)));
        }
        lessons.add(
            name,
            json::Object{{"at", lesson.at}, {"reached", lesson.reached}, {"answers", answers}});
    }
    return json::Object{
        {"format", progress_format}, {"version", progress_version}, {"lessons", lessons}};
}

std::vector<const Step*> steps_of(const Lesson& lesson) {
    std::vector<const Step*> steps;
    for (const Scenario& scenario : lesson.scenarios) {
        for (const Step& step : scenario.steps) {
            steps.push_back(&step);
        }
    }
    return steps;
}

Standing standing_in(const Lesson& lesson, const CourseProgress& progress) {
    Standing standing;
    const auto kept = progress.find(lesson.name);
    if (kept == progress.end()) {
        return standing;
    }
    const auto& [at, reached, answers] = kept->second;
    const std::vector<const Step*> steps = steps_of(lesson);
    for (std::size_t number = 0; number < steps.size(); ++number) {
        const Step& step = *steps[number];
        if (step.id == at) {
            standing.step = number;
        }
        if (step.id == reached || step.id == at) {
            standing.furthest = number;
        }
        if (const auto answer = answers.find(step.id);
            answer != answers.end() && step.question &&
            answer->second < step.question->choices.size()) {
            standing.answers[number] = answer->second;
        }
    }
    return standing;
}

Standing standing_to_resume(const Lesson& lesson, const CourseProgress& progress) {
    Standing standing = standing_in(lesson, progress);
    if (standing.step + 1 == steps_of(lesson).size()) {
        standing.step = 0;
    }
    return standing;
}

Standing carried_over(const Standing& standing, const Lesson& from, const Lesson& to) {
    CourseProgress progress;
    LessonProgress& kept = progress[to.name];
    take_standing(from, standing, kept);
    const std::vector<const Step*> steps = steps_of(to);
    if (std::ranges::count(steps, kept.at, &Step::id) == 0) {
        kept.at = steps[std::min(standing.step, steps.size() - 1)]->id;
    }
    return standing_in(to, progress);
}

Tally tally_of(const Lesson& lesson, const CourseProgress& progress) {
    const Standing standing = standing_in(lesson, progress);
    Tally tally{.reached = standing == Standing{} ? 0 : standing.furthest + 1,
                .answered = standing.answers.size()};
    for (const Step* step : steps_of(lesson)) {
        const auto answer = standing.answers.find(tally.steps++);
        if (step->question) {
            ++tally.questions;
            if (answer != standing.answers.end() && answer->second == step->question->answer) {
                ++tally.right;
            }
        }
    }
    return tally;
}

const Lesson& lesson_to_resume(const std::vector<Lesson>& course, const CourseProgress& progress) {
    return *std::ranges::min_element(course, {}, [&](const Lesson& lesson) {
        const Tally tally = tally_of(lesson, progress);
        return std::pair{tally.reached == tally.steps, tally.reached == 0};
    });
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
            take_standing(lesson, merged, all[lesson.name]);
        });
    } catch (const InputError& error) {
        complain(fmt::format("progress is not saved: {}", error.what()));
    }
}

void ProgressFile::forget(const std::optional<std::string>& lesson) {
    change([&](CourseProgress& all) {
        std::erase_if(all, [&](const auto& entry) { return !lesson || entry.first == *lesson; });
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
        const std::string text = read_text_file(*path_);
        try {
            all = parse_progress(text, path_->string());
        } catch (const LaterProgress&) {
            throw;
        } catch (const InputError&) {
            complain(fmt::format("the damaged progress is kept as {}", set_aside(*path_)));
            all = progress_;
        }
    }
    edit(all);
    // Through a link, OutputFile would write in place.
    const auto target = std::filesystem::canonical(*path_, told_below);
    OutputFile file(target.empty() ? *path_ : target);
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
