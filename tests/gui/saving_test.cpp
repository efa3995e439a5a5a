// A lesson that is being written, and a student who comes back.

#include "gui/window/folder_watch.hpp"
#include "lessons/format/starter.hpp"
#include "tests/gui/student.hpp"

#include <semaphore>

using namespace rdmalab;
using test::Containing;

TEST_CASE("a saved lesson is reloaded at the same step, unless it is broken") {
    const test::TempFolder folder;
    lessons::write_starter(folder.path());
    test::Student author({.subject = folder.path().string()});
    const auto edit = [&](const char* file, const std::string& from, const std::string& to) {
        std::string text = test::read_file(folder / file);
        folder.write(file, text.replace(text.find(from), from.size(), to));
        author.session().reload();
        author.wait();
    };
    author.go_to("guess");
    author.press('2');
    author.go_to("poll");

    edit("lesson.json", R"({"id": "guess")",
         R"({"id": "more", "check": {"value": 1, "is": 1}}, {"id": "guess")");
    CHECK(author.text() == Containing{"en.md has no heading"});
    CHECK(author.text() == Containing{"zh.md has no heading"});
    CHECK(author.text() == Containing{"Step 5 of 6"});
    edit("en.md", "### Predict", "### More {#more}\n### Predict");
    edit("zh.md", "### 预测", "### 更多 {#more}\n### 预测");
    CHECK_FALSE(author.session().failure());
    CHECK(author.text() == Containing{"Step 6 of 7"});
    CHECK(author.walk().standing().answers == std::map<std::size_t, std::size_t>{{2, 1}});

    edit("lesson.json", R"("RDMA_WRITE")", R"("WRITE")");
    CHECK(author.text() == Containing{"did you mean 'RDMA_WRITE'?"});
    edit("lesson.json", R"("WRITE")", R"("RDMA_WRITE")");
    CHECK_FALSE(author.session().failure());
}

TEST_CASE("a folder's watch sees each save by rename") {
    const test::TempFolder folder;
    const test::TempFolder elsewhere;
    std::counting_semaphore<> woken(0);
    gui::FolderWatch watch(folder.path(), [&] { woken.release(); });
    for (int save = 0; save < 2; ++save) {
        CHECK_FALSE(watch.take_change());
        std::filesystem::rename(elsewhere.write("draft", "text"), folder / "en.md");
        REQUIRE(woken.try_acquire_for(60s));
        CHECK(watch.take_change());
    }
}

TEST_CASE("a window opens where the student left it, until that is forgotten") {
    const test::TempFolder folder;
    const std::filesystem::path file = folder / "progress.json";
    {
        test::Student student({.subject = "rdma-write", .progress_file = file});
        student.walk().player().go_to_step(1);
        student.press('4');
        student.walk().player().go_to_step(2);
        student.look();
    }
    test::Student student({.progress_file = file});
    CHECK(student.session().lesson().name == "rdma-write");
    CHECK(student.walk().standing() == lessons::Standing{2, 2, {{1, 3}}});
    student.session().arrangement().overlay = gui::Overlay::Lessons;
    student.look();
    CHECK(student.text() == Containing{"steps, 1/"});
    student.click("Forget my answers");
    CHECK(student.walk().standing() == lessons::Standing{});
    CHECK(lessons::read_progress(file).empty());
}
