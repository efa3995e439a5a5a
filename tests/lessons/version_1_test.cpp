// The files in tests/formats/v1 are never edited. If a case here fails, users' files have broken.

#include "lessons/grading/exercise.hpp"
#include "lessons/progress.hpp"
#include "tests/lessons/helpers.hpp"
#include "tests/lessons/runnable.hpp"

namespace rdmalab::lessons {
namespace {

Lesson lesson_of_version_1() {
    return load_lesson(test::source_path("tests/formats/v1/lesson").string());
}

TEST_CASE("a lesson of version 1 opens whole, and passes") {
    const Lesson whole = lesson_of_version_1();
    CHECK(whole.title.in(Language::Chinese) == "第 1 版");
    CHECK(whole.files.contains("partitions.conf"));
    REQUIRE(whole.scenarios.size() == 7);
    for (const Scenario& scenario : whole.scenarios) {
        CAPTURE(scenario.name);
        Lesson part = whole;
        part.scenarios = {scenario};
        if (scenario.name == "programs" && !test::can_run(part)) {
            continue;
        }
        try {
            const LessonRun run = run_lesson(part, {.agreed = commands_of(part)});
            CHECK(test::failures_of(run) == "");
            CHECK(std::ranges::count(run.scenarios.at(0).steps, Verdict::Skipped,
                                     &StepResult::verdict) == 0);
        } catch (const MissingFacility& lack) {
            test::skip(lack.what());
        }
    }
}

TEST_CASE("an exercise of version 1 opens whole") {
    const grading::Exercise exercise = grading::exercise_of(lesson_of_version_1());
    CHECK(exercise.starter.contains("job.sh"));
    CHECK(exercise.given == Files{{"word.txt", "hello\n"}});
    CHECK(exercise.build == "sh -n job.sh");
    CHECK(exercise.build_timeout == Duration(30s));
    CHECK(exercise.memory == 512U << 20U);
    const grading::Case& first = exercise.cases.at(0);
    CHECK((first.points == 3 && first.seeds == 2 && first.is_strict && first.timeout == 10s));
    CHECK((first.fabric.hosts.size() == 3 && first.faults.size() == 1));
    CHECK(first.no_findings.at(0).string() == "no-receive");
    CHECK(first.programs.at(0).program.is_daemon);
    CHECK(first.programs.at(1).status == 4);
    CHECK(first.programs.at(1).lines == std::vector<std::string>{"hel*"});
    CHECK(exercise.cases.at(1).timeout == Duration(20s));
    CHECK(exercise.cases.at(1).findings.at(0).string() == "no-receive");
}

TEST_CASE("progress and answers of version 1 open whole") {
    const Lesson lesson = lesson_of_version_1();
    const CourseProgress progress =
        read_progress(test::source_path("tests/formats/v1/progress.json"));
    CHECK(progress.at("rdma-write").at == "connect");
    CHECK(standing_in(lesson, progress) ==
          Standing{.step = 13, .furthest = 19, .answers = {{12, 1}}});
    CHECK(tally_of(lesson, progress).right == 1);
    CHECK(read_answers(test::source_path("tests/formats/v1/answers.json"), lesson).at("guess") ==
          0);
}

} // namespace
} // namespace rdmalab::lessons
