#pragma once

// Finds students' work among what they have handed in. Nothing here writes to it.

#include "lessons/grading/exercise.hpp"

#include <filesystem>

namespace rdmalab::grading {

struct Submission {
    std::string student{};
    /// A file or a folder.
    std::filesystem::path path{};
};

/// Why a submission cannot be used: a message's id after "grade.", and its details.
struct Unusable {
    std::string id{};
    std::vector<trace::Detail> details{};
};

/// What is looked for in each submission, and what is known to be no student's own.
struct Wanted {
    std::vector<std::string> names{};
    std::vector<std::string> given{};
};
Wanted wanted_by(const Exercise& exercise);

/// `work` is one student's file or folder, or a folder with one of those for each student. They
/// come in order of name. Throws InputError.
std::vector<Submission> submissions_in(const std::filesystem::path& work, const Wanted& wanted);

/// Where each wanted file is, by the name that it should have had.
using Located = std::map<std::string, std::filesystem::path>;
std::variant<Located, Unusable> locate(const Submission& submission, const Wanted& wanted);

/// As UTF-8 with LF line ends. Throws InputError.
Files read_files(const Located& located);

/// Writes the given files, and `work`, to a folder. Throws InputError.
void lay_out(const Exercise& exercise, const Files& work, const std::filesystem::path& folder);

} // namespace rdmalab::grading
