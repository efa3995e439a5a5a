#include "tests/gui/student.hpp"
#include "tests/lessons/runnable.hpp"

namespace rdmalab::gui {
namespace {

TEST_CASE("the window runs no command of someone else's until the student agrees") {
    const test::TempFolder folder;
    const std::string command = "touch " + (folder / "ran").string() + "; echo Touched";
    folder.write("en.md", "# Theirs\n## Main {#main}\n### Step {#a}\n");
    folder.write("lesson.json", R"({"version": 1, "scenarios": [{"id": "main", "steps": [)"
                                R"({"id": "a", "on": "h0", "command": ")" +
                                    command + R"("}]}]})");
    if (!test::can_run(lessons::load_lesson(folder.path().string()))) {
        return;
    }
    test::Student student({.subject = folder.path().string()});
    student.look();
    CHECK(student.text() == test::Containing{"h0$ touch"});
    CHECK(student.blemishes().empty());
    student.press(Key::Enter);
    CHECK_FALSE(std::filesystem::exists(folder / "ran"));
    SUBCASE("yes") {
        student.click("Run them");
        student.wait();
        CHECK(std::filesystem::exists(folder / "ran"));
        CHECK(student.walk().result().output == std::vector<std::string>{"Touched"});
    }
    SUBCASE("no") {
        student.press(Key::Escape);
        student.look();
        student.press('y');
        student.wait();
        CHECK(student.text() == test::Containing{"were not agreed to"});
        CHECK_FALSE(std::filesystem::exists(folder / "ran"));
    }
}

TEST_CASE("a cancelled run ends its commands, and starts no later one") {
    const test::TempFolder folder;
    const auto step = [&](const std::string& id, const char* then) {
        return fmt::format(R"({{"id": "{}", "on": "h0", "command": "touch {}; {}"}})", id,
                           (folder / id).string(), then);
    };
    folder.write("en.md", "# Endless\n## Main {#main}\n### One {#a}\n### Two {#b}\n");
    folder.write("lesson.json", R"({"scenarios": [{"id": "main", "steps": [)" +
                                    step("a", "while :; do :; done") + "," + step("b", "true") +
                                    "]}]}");
    if (!test::can_run(lessons::load_lesson(folder.path().string()))) {
        return;
    }
    {
        Session session({.subject = folder.path().string()}, {});
        session.agree();
        while (!std::filesystem::exists(folder / "a")) {
            REQUIRE_FALSE(session.wait_for_run(5ms));
        }
        session.dismiss();
    }
    CHECK_FALSE(std::filesystem::exists(folder / "b"));
}

} // namespace
} // namespace rdmalab::gui
