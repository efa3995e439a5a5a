#pragma once

// How far a student has come, and what they answered. The file that keeps this is also what they
// hand in. It names steps by their ids, so that it outlasts changes to a lesson.

#include "core/base/file_format.hpp"
#include "lessons/lesson.hpp"

#include <filesystem>
#include <functional>

namespace rdmalab::lessons {

inline constexpr FileFormat progress_format{"rdmalab-progress", 1};

struct LessonProgress {
    /// The step that was last shown, and the furthest that ever was.
    std::string at{};
    std::string reached{};
    /// The first choice made at each question, counted from 0. The file has a letter.
    std::map<std::string, std::size_t> answers{};
};

/// By the `progress_key` of the lessons' names.
using CourseProgress = std::map<std::string, LessonProgress>;
/// A folder's name can change its spelling on the way to a student, and need not be valid text.
std::string progress_key(std::string_view lesson);

// These throw InputError, with the line.
CourseProgress parse_progress(std::string_view text, const std::string& file);
CourseProgress read_progress(const std::filesystem::path& file);
/// From a file that is handed in. What it holds that the lesson has no use for is told on standard
/// error.
std::map<std::string, std::size_t> read_answers(const std::filesystem::path& file,
                                                const Lesson& lesson);

json::Value progress_as_json(const CourseProgress& progress);

/// The same, with the steps numbered through the lesson as it is now, from 0.
struct Standing {
    std::size_t step = 0;
    std::size_t furthest = 0;
    std::map<std::size_t, std::size_t> answers{};

    bool operator==(const Standing&) const = default;
};

/// An answer that `kept` has already stays.
void take_standing(const Lesson& lesson, const Standing& standing, LessonProgress& kept);
/// Leaves out what the lesson no longer has.
Standing standing_in(const Lesson& lesson, const CourseProgress& progress);
/// The same, but a lesson that was left at its end begins again.
Standing standing_to_resume(const Lesson& lesson, const CourseProgress& progress);
/// In a later edition of the lesson.
Standing carried_over(const Standing& standing, const Lesson& from, const Lesson& to);

struct Tally {
    /// 0 for a lesson that has not been begun.
    std::size_t reached = 0;
    std::size_t steps = 0;
    std::size_t answered = 0;
    std::size_t right = 0;
    std::size_t questions = 0;
    RDMALAB_FIELDS(reached, steps, answered, right, questions)
};
Tally tally_of(const Lesson& lesson, const CourseProgress& progress);
/// The first that was left half done, or else the first that was never begun, or else the first.
const Lesson& lesson_to_resume(const std::vector<Lesson>& course, const CourseProgress& progress);

/// The student's own file, which several programs may have open at once. Trouble with it never
/// stops a lesson: it is told once on standard error.
class ProgressFile {
public:
    /// Without a path, nothing is kept.
    explicit ProgressFile(std::optional<std::filesystem::path> path = {});
    /// The one in the user's state folder.
    static std::optional<std::filesystem::path> usual_path();

    /// As it was when it was last read or written.
    const CourseProgress& progress() const { return progress_; }
    void refresh();
    /// An answer that the file has already stays.
    void record(const Lesson& lesson, const Standing& standing);
    /// That lesson, or else all. Throws InputError.
    void forget(const std::optional<std::string>& lesson);

private:
    void change(const std::function<void(CourseProgress&)>& edit);
    void complain(const std::string& message);

    std::optional<std::filesystem::path> path_;
    CourseProgress progress_;
    std::string last_complaint_;
};

} // namespace rdmalab::lessons
