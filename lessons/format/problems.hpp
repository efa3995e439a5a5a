#pragma once

// Reading and running a lesson for its author, who wants all that is wrong with it at once.

#include "lessons/run.hpp"

#include <functional>

namespace rdmalab::lessons {

struct Problem {
    /// A Mistake is in how the lesson is written. A Failure is a claim that the run did not bear
    /// out.
    enum class Kind : std::uint8_t { Mistake, Failure };

    Kind kind = Kind::Mistake;
    std::string file{};
    /// 0 if it is about the whole file.
    std::size_t line = 0;
    std::string message{};

    /// As compilers write it, so that editors can go there.
    std::string text() const;
    auto operator<=>(const Problem&) const = default;
};

class Problems {
public:
    /// `place` is "file:line", or a file.
    void add(std::string_view place, std::string_view message,
             Problem::Kind kind = Problem::Kind::Mistake);
    /// Notes the InputError that `work` throws, and then returns false.
    bool attempt(const std::function<void()>& work);
    /// Notes each key of the object that is not listed, and then returns false.
    bool allow_only(const json::Value& object, const std::vector<std::string>& keys);

    /// Mistakes first, by file and line.
    std::vector<Problem> all() const;
    /// The text of each.
    std::vector<std::string> mistakes() const;
    bool has_mistakes() const;
    /// Throws the first that was noted, if any, as an InputError.
    void refuse_mistakes() const;

private:
    std::vector<Problem> all_;
};

/// With mistakes, these give what can still be run: each scenario up to its first broken step.
Lesson parse_lesson(std::string name, std::map<std::string, std::string> files,
                    const std::string& folder, Problems& problems);
/// Throws InputError only if there is no such lesson.
Lesson load_lesson(const std::string& name_or_folder, Problems& problems);
std::filesystem::path folder_of_lesson(const std::string& name_or_folder);

/// Goes on past mistakes, after which the run is not fit to be shown.
LessonRun run_lesson(const Lesson& lesson, const RunSettings& settings, Problems& problems,
                     const std::atomic<bool>* cancel = nullptr);

} // namespace rdmalab::lessons
