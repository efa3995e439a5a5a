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
    /// With `quoted`, it has {0}, {1} and so on in their places.
    std::string message{};
    /// What a lesson or a program wrote, which no translation may touch.
    std::vector<std::string> quoted{};

    using Translate = std::function<std::string(std::string_view)>;
    std::string cause(const Translate& translate = {}) const;
    /// As compilers write it, so that editors can go there.
    std::string text(const Translate& translate = {}) const;
    auto operator<=>(const Problem&) const = default;
};

/// It takes no more once it has a great many, or once a file has turned out to be of a newer
/// format. That is then its only problem, since the others may be none in that format.
class Problems {
public:
    /// `place` is "file:line", or a file.
    void add(std::string_view place, std::string_view message,
             Problem::Kind kind = Problem::Kind::Mistake, std::vector<std::string> quoted = {});
    /// Notes the InputError that `work` throws, and then returns false. Also false, with no work
    /// done, if it takes no more.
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
    bool is_closed_ = false;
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
