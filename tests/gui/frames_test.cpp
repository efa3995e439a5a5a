#include "core/base/errors.hpp"
#include "core/trace/trace_file.hpp"
#include "tests/gui/student.hpp"
#include "tests/lessons/runnable.hpp"
#include "views/catalogue.hpp"
#include "views/translation.hpp"

#include <stb_image.h>

namespace rdmalab::gui {
namespace {

using test::Containing;
using test::Student;

constexpr std::array all_faces{Face::Small,  Face::Label, Face::Body, Face::Strong,
                               Face::Italic, Face::Title, Face::Code, Face::SmallCode};

void need_all_text(Student& student, std::span<const Face> faces) {
    std::string all;
    for (const std::string& id : views::all_message_ids()) {
        all += views::text(id, Language::English);
        all += views::text(id, Language::Chinese);
    }
    for (const views::Translation& translation : views::all_translations()) {
        all += translation.chinese;
    }
    for (const lessons::Lesson& lesson : student.session().course()) {
        for (const auto& [name, text] : lesson.files) {
            all += text;
        }
    }
    for (const Face face : faces) {
        student.screen().fonts().need(all, face);
    }
    student.look();
}

bool shows(const Student& student, const std::string& text) {
    return student.text() == Containing{text};
}

TEST_CASE("every character of the interface and the course has a glyph") {
    Student student({});
    need_all_text(student, std::array{Face::Body, Face::SmallCode});
    CHECK(student.screen().fonts().lacking().empty());
    student.screen().fonts().need("\u0b85", Face::Body);
    student.look();
    CHECK(student.screen().fonts().lacking() == U"\u0b85");
}

void check_every_step(Student& student) {
    for (std::size_t step = 0; step < student.walk().player().steps().size(); ++step) {
        student.walk().player().go_to_step(step);
        student.look();
        const auto blemishes = student.blemishes();
        CHECK_MESSAGE(blemishes.empty(), student.session().lesson().name, " step ", step + 1, ": ",
                      blemishes);
    }
}

TEST_CASE("no step of any lesson has text that overlaps or is cut off" *
          doctest::test_suite("long")) {
    Student student({});
    need_all_text(student, all_faces);
    for (std::size_t lesson = 0; lesson < student.session().course().size(); ++lesson) {
        if (!test::can_run(student.session().course()[lesson])) {
            continue;
        }
        student.session().open_lesson(lesson);
        student.wait();
        // The last has the room that 1920x1080 has at 200%.
        for (const auto& [language, size] : {std::pair(Language::English, Size{1280, 720}),
                                             {Language::Chinese, Size{1280, 720}},
                                             {Language::English, Size{960, 540}}}) {
            student.session().arrangement().language = language;
            student.resize(size);
            check_every_step(student);
        }
    }
}

TEST_CASE("nor has it in a larger window, where text is scaled") {
    for (const char* lesson : {"rdma-write", "packet-layers", "subnet-manager"}) {
        Student student({.subject = lesson, .size = Size{1920, 1080}});
        check_every_step(student);
    }
}

TEST_CASE("keys and buttons step forward and back, and memory changes with them") {
    Student student({.subject = "rdma-write"});
    student.go_to("packet");
    const auto greetings = [&] {
        return std::ranges::count(student.screen().canvas().texts(), "H", &DrawnText::text);
    };
    CHECK(greetings() == 1);
    CHECK(shows(student, "under way"));
    student.press(Key::Right);
    student.wait();
    CHECK(student.walk().step().id == "landing");
    CHECK(greetings() == 2);
    student.click("Back");
    CHECK(greetings() == 1);

    const std::size_t stop = student.walk().player().stop_number();
    student.press(Key::Up);
    CHECK(student.walk().player().stop_number() == stop - 1);
    CHECK(student.walk().in_flight(SIZE_MAX).size() == 1);
    student.press(' ');
    CHECK(student.session().playing());
    student.press(' ');
    student.press('+');
    CHECK(!student.session().playing());
    CHECK(shows(student, "2×"));

    student.click(student.find("Speed").centre() - Point{42, 0});
    CHECK(student.walk().player().stop().step + 1 == student.walk().player().steps().size());
}

TEST_CASE("a question keeps its answer until the student has answered or moved on") {
    Student student({.subject = "rdma-write"});
    student.go_to("guess-target");
    CHECK(!shows(student, "one-sided"));
    SUBCASE("by a click") {
        student.click("It must post a receive first");
        CHECK(shows(student, "Not quite."));
    }
    SUBCASE("by a key") {
        student.press('4');
        student.press('1');
        CHECK(shows(student, "Right."));
    }
    SUBCASE("by moving on") {
        student.press(Key::Right);
        student.press(Key::Left);
    }
    CHECK(shows(student, "one-sided"));
}

TEST_CASE("a wrong rkey is run, explained and undone, and the cursor stays") {
    Student student({.subject = "rdma-write"});
    student.go_to("post");
    student.press('e');
    student.type("seven");
    CHECK(shows(student, "expected a whole number"));
    CHECK(!student.session().has_changes());

    student.type("7"); // The refused field has kept the keyboard.
    CHECK(student.walk().step().id == "post");
    student.go_to("poll");
    CHECK(shows(student, "rkey = 7"));
    CHECK(shows(student, "went differently"));
    CHECK(shows(student, "key 0x00000007"));
    CHECK(student.blemishes() == std::vector<std::string>{});

    student.click("Go to event");
    CHECK(student.walk().step().id != "poll");
    CHECK(shows(student, "key 0x00000007"));

    student.go_to("poll");
    student.click("Undo");
    student.wait();
    CHECK(student.walk().step().id == "poll");
    CHECK(student.walk().run().passed());
}

TEST_CASE("a wrong QPN and a wrong PSN each get their own account") {
    const auto account = [](const std::string& name, const std::string& value) {
        Student student({.subject = "connect-qp",
                         .settings = {.parameters = {{name, value}}},
                         .size = Size{1920, 1080}});
        const auto& steps = student.walk().player().steps();
        const auto second = std::ranges::find(steps, 1U, &views::PlayedStep::scenario);
        student.walk().player().go_to_step(second - steps.begin() - 1);
        student.look();
        CHECK(shows(student, "RETRY_EXC_ERR"));
        return student.text();
    };
    CHECK(account("qpn", "0xabc") == Containing{"has no QP 0x000abc"});
    CHECK(account("psn", "90") == Containing{"expects PSN 90"});
}

TEST_CASE("a click drops a packet, the run goes on from there, and it can be undone") {
    Student student({.subject = "rdma-write"});
    student.go_to("packet");
    SUBCASE("in the inspector") {
        student.click("Drop");
    }
    SUBCASE("in the ladder") {
        const Rect caption = student.find("  PSN 100 · 21 B");
        student.click({student.find("h1").centre().x - 11, caption.centre().y});
    }
    SUBCASE("in the fabric") {
        const auto& texts = student.screen().canvas().texts();
        const Rect label = std::ranges::find(texts, "WRITE Only", &DrawnText::text)->place;
        student.click({label.right() + 10, label.centre().y});
    }
    student.wait();
    REQUIRE(student.session().drops().size() == 1);
    CHECK(student.walk().step().id == "packet");
    CHECK(shows(student, "no ACK in 67.11 ms"));
    CHECK(shows(student, "again"));

    student.click("Deliver it after all");
    student.wait();
    CHECK(!student.session().has_changes());
    CHECK(!shows(student, "no ACK"));
}

TEST_CASE("the inspector opens any packet and header, and scrolls") {
    Student student({.subject = "rdma-write"});
    student.go_to("completion");
    student.click("Packet");
    CHECK(shows(student, "R_Key"));
    student.click("BTH");
    CHECK(shows(student, "OpCode"));
    CHECK(!shows(student, "00 00 64"));
    student.point(student.find("OpCode").centre());
    student.turn_wheel(-30);
    CHECK(shows(student, "00 00 64"));
    student.press(']');
    student.press('z');
    CHECK(shows(student, "Syndrome"));
    CHECK(!shows(student, "Send queue"));
    CHECK(student.blemishes() == std::vector<std::string>{});
}

TEST_CASE("the list opens a lesson, and every key is listed in both languages") {
    Student student({});
    student.press('l');
    student.click("Send and receive");
    student.wait();
    CHECK(student.session().lesson().name == "send-recv");
    student.press('l');
    student.press(Key::Up);
    student.press(Key::Enter);
    student.wait();
    CHECK(student.session().lesson().name == "rdma-write");

    student.press('?');
    for (const Language language : {Language::English, Language::Chinese}) {
        for (const Binding& binding : bindings()) {
            CHECK(shows(student, std::string(views::text(fmt::format("gui.key.{}", binding.name),
                                                         language))));
        }
        CHECK(!shows(student, "gui."));
        student.press('t');
    }
}

TEST_CASE("a saved run opens at a step, and a trace of no lesson cannot be changed") {
    const test::TempFolder folder;
    const lessons::LessonRun run = test::simulate("rdma-write");
    SUBCASE("of a lesson") {
        lessons::save_run(folder / "run.trace", run);
        const Student student({.subject = folder / "run.trace", .step = 6});
        CHECK(shows(student, "Step 6 of"));
        CHECK(shows(student, "Drop"));
    }
    SUBCASE("of none") {
        trace::write_trace_file(folder / "run.trace", std::array{&run.scenarios[0].trace});
        Student student({.subject = folder / "run.trace"});
        student.press('x');
        student.press('b');
        CHECK(!student.session().progress());
        student.press('r');
        CHECK(shows(student, "Step 1 of 1"));
    }
}

TEST_CASE("a bad subject or step is named") {
    const auto error = [](const Options& options) {
        return test::error_of<InputError>([&] { const Session session(options, {}); });
    };
    CHECK(error({.subject = "rdma-wirte"}) == Containing{"rdma-write"});
    CHECK(error({.subject = "missing.trace"}) == Containing{"missing.trace"});
    CHECK(error({.step = 999}) == Containing{"no step 999"});
}

TEST_CASE("a trace that was cut short says so at any step") {
    const test::TempFolder folder;
    lessons::save_run(folder / "whole.trace", test::simulate("rdma-write"));
    const std::string whole = test::read_file(folder / "whole.trace");
    const auto file = folder.write("cut.trace", whole.substr(0, whole.size() * 9 / 10));
    Student student({.subject = file.string(), .step = 3});
    student.point(student.find("1 warning").centre());
    CHECK(shows(student, "cut.trace"));
}

TEST_CASE("without its own fonts the window takes others, and without any it says so") {
    if (!test::have_program("xvfb-run") || !test::have_program("fc-match")) {
        return;
    }
    const test::TempFolder folder;
    const auto settings = folder.write(
        "fonts.conf",
        fmt::format("<fontconfig><dir>{0}/fonts</dir><cachedir>{0}/cache</cachedir></fontconfig>",
                    folder.path().string()));
    const auto photograph = [&](const char* language) {
        return test::run({"xvfb-run", "-a", RDMALAB_PROGRAM, "gui", "pair", "--lang", language,
                          "--screenshot", folder / "shot.png"},
                         {.environment = {"ASAN_OPTIONS=detect_leaks=0",
                                          "FONTCONFIG_FILE=" + settings.string()}});
    };
    const auto without = photograph("en");
    CHECK(without.status == 3);
    CHECK(without.out + without.err == Containing{"found no font"});
    std::filesystem::create_directory(folder / "fonts");
    std::filesystem::copy_file(test::run({"fc-match", "-f", "%{file}", "DejaVu Serif"}).out,
                               folder / "fonts/any.ttf");
    std::filesystem::remove_all(folder / "cache");
    CHECK(photograph("en").status == 0);
    CHECK(photograph("zh").status == 3);
}

TEST_CASE("the program writes a real screenshot") {
    if (!test::have_program("xvfb-run")) {
        return;
    }
    const test::TempFolder folder;
    // Mesa's drivers leak what they load.
    const auto outcome = test::run({"xvfb-run", "-a", RDMALAB_PROGRAM, "gui", "rdma-write",
                                    "--at-step", "7", "--screenshot", folder / "shot.png"},
                                   {.environment = {"ASAN_OPTIONS=detect_leaks=0"}});
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    int width = 0;
    int height = 0;
    const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
        stbi_load((folder / "shot.png").c_str(), &width, &height, nullptr, 3), &stbi_image_free);
    REQUIRE(std::pair(width, height) == std::pair(1280, 720));
    const auto colour_at = [&](std::size_t x, std::size_t y) {
        const auto rgb =
            std::span(pixels.get(), std::size_t{1280} * 720 * 3).subspan((y * 1280 + x) * 3);
        return std::uint32_t{rgb[0]} << 16U | std::uint32_t{rgb[1]} << 8U | rgb[2];
    };
    CHECK(colour_at(2, 2) == colour::night.rgb(Theme::Light));
    CHECK(colour_at(2, 300) == colour::desk.rgb(Theme::Light));
    CHECK(colour_at(2, 717) == colour::paper.rgb(Theme::Light));
}

} // namespace
} // namespace rdmalab::gui
