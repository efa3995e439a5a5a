#include "core/base/errors.hpp"
#include "core/base/files.hpp"
#include "gui/panels/presenter.hpp"
#include "gui/session/preferences.hpp"
#include "tests/gui/student.hpp"

#include <regex>

namespace rdmalab::gui {
namespace {

using test::Containing;
using test::Student;

constexpr Size projector{1920, 1080};

void type_keys(Student& student, std::u32string_view keys) {
    for (const char32_t key : keys) {
        student.press(Key{key});
    }
}

/// Presses Tab until the focus is on what says this.
void tab_to(Student& student, std::string_view label) {
    const auto is_there = [&] {
        const auto& held = student.screen().canvas().focus().held();
        return held && held->arrows == Focus::Arrows::None &&
               std::ranges::any_of(student.screen().canvas().texts(), [&](const DrawnText& drawn) {
                   return drawn.text == label && held->box.contains(drawn.place.centre());
               });
    };
    for (int presses = 0; presses < 80 && !is_there(); ++presses) {
        student.press(Key::Tab);
    }
    REQUIRE_MESSAGE(is_there(), std::string(label));
}

void check_clean(const Student& student, const std::string& where) {
    const auto blemishes = student.blemishes();
    CHECK_MESSAGE(blemishes.empty(), where, ": ", blemishes);
}

TEST_CASE("text has the chosen size times the monitor's, as far as the window has room") {
    CHECK(views::scale_for(1920, 1080, {.text_size = 200}) == 2);
    CHECK(views::scale_for(1280, 720, {.text_size = 200}) == 1.25F);
    CHECK(views::scale_for(3840, 2160, {.density = 2, .text_size = 150}) == 3);
    CHECK(views::scale_for(2200, 1300, {.density = 2}) == 2);
    CHECK(views::scale_for(1920, 1080, {.presenting = true}) == 2);

    Student student({.size = projector});
    student.press(Key::ControlPlus);
    CHECK(student.screen().scale() == 1.5F);
    student.press(Key::ControlMinus);
    CHECK(student.screen().scale() == 1.25F);
}

TEST_CASE("at 200% no view has text that overlaps or is cut off" * doctest::test_suite("long")) {
    for (const char* lesson : {"rdma-write", "subnet-manager", "ib-ethernet-roce"}) {
        Student student({.subject = lesson, .size = projector, .text_size = 200});
        student.press(Key::End);
        for (const bool presenting : {false, true}) {
            student.session().arrangement().presenting = presenting;
            for (const View& view : views_of(student.walk())) {
                show_view(view, student.session());
                student.press('t');
                check_clean(student, fmt::format("{} {} {}", lesson, view.name, presenting));
            }
        }
    }
}

TEST_CASE("a presented view stays while a clicker steps, and a question shows beside it") {
    Student student({.subject = "rdma-write"});
    student.go_to("packet");
    student.press(Key::F5);
    show_view_named("events", student.session());
    student.press(Key::PageDown);
    student.wait();
    CHECK(student.walk().step().id == "landing");
    CHECK(student.session().tab() == DetailsTab::Events);
    CHECK(student.text().find("Send queue") == std::string::npos);
    student.press(Key::PageUp);
    student.press('b');
    CHECK(student.walk().step().id == "packet");
    CHECK(!student.session().progress());
    student.press('v');
    CHECK(student.session().tab() == DetailsTab::Findings);
    student.go_to("guess-target");
    CHECK(student.text() == Containing{"It must post a receive first"});
    student.press(Key::Escape);
    CHECK(!student.session().arrangement().presenting);
    CHECK(test::error_of<InputError>([&] { show_view_named("lader", student.session()); }) ==
          Containing{"ladder"});
}

TEST_CASE("Tab and Enter reach buttons, fields and the menu") {
    Student student({.subject = "rdma-write"});
    student.go_to("packet");
    for (const char* next : {"Lessons", "Workbench", "Compare", "Simulator", "Hardware"}) {
        student.press(Key::Tab);
        const auto focused = student.screen().canvas().focus().held().value().box;
        CHECK_MESSAGE(focused.contains(student.find(next).centre()), std::string(next));
    }
    tab_to(student, "BTH");
    student.press(Key::Enter);
    CHECK(student.text() == Containing{"OpCode"});
    student.press(Key::Escape);
    CHECK(!student.screen().canvas().focus().held());

    for (int panel = 0; panel < 8; ++panel) {
        student.press(Key::F6);
        if (student.screen().canvas().focus().held().value().box.y > 640) {
            break;
        }
    }
    student.press(Key::Enter); // Back, the first button of the last panel.
    CHECK(student.walk().player().stop().step + 1 ==
          test::step_named(student.session().lesson(), "packet"));
    student.press(Key::Escape);

    student.go_to("post");
    student.press('e');
    REQUIRE(student.screen().canvas().typing());
    student.press(Key::Tab);
    student.type("50");
    CHECK(student.session().settings().parameters.at("offset") == "50");

    student.press(Key::F10);
    tab_to(student, "Dark");
    student.press(Key::Enter);
    CHECK(student.session().arrangement().theme == Theme::Dark);
    student.press(Key::Down);
    student.press(Key::Down);
    student.press(Key::Enter);
    CHECK(student.text() == Containing{"文字大小"});
}

TEST_CASE("a click on a term opens its entry, and typing finds another") {
    Student student({.subject = "rdma-write"});
    student.go_to("packet");
    student.click("BTH"); // The inspector's tab, which has a use of its own for a click.
    CHECK(student.session().arrangement().overlay == Overlay::None);
    const auto& texts = student.screen().canvas().texts();
    student.click(std::ranges::find(texts, "RETH", &DrawnText::text)->place.centre());
    CHECK(student.text() == Containing{"The RDMA extended transport header"});
    CHECK(student.text() == Containing{"In lessons 2, "});
    type_keys(student, U"门铃铃");
    CHECK(student.text() == Containing{"No entry"});
    student.press(Key::Backspace);
    CHECK(student.text() == Containing{"A register of the adapter"});
}

TEST_CASE("every abbreviation that the course sets in bold is in the glossary") {
    const std::regex bold(R"(\*\*([A-Z][A-Z_][A-Za-z0-9_]*)\*\*)");
    std::size_t count = 0;
    for (const lessons::Lesson& lesson : lessons::load_course()) {
        const std::string& english = lesson.files.at("en.md");
        for (std::sregex_iterator match(english.begin(), english.end(), bold), end; match != end;
             ++match, ++count) {
            CHECK_MESSAGE(!views::find_terms(match->str(1)).empty(), match->str(1));
        }
    }
    CHECK(count > 40);
}

TEST_CASE("the run goes on until a state, an opcode or a drop") {
    Student student({.subject = "connect-qp"});
    const auto until = [&](std::u32string_view words) -> const trace::Event& {
        student.press('j');
        type_keys(student, words);
        student.press(Key::Enter);
        return student.walk().trace()[student.walk().player().stop().event.value()];
    };
    for (const unsigned host : {0U, 1U}) {
        const trace::Event& event = until(host == 0 ? U"rtr" : U"");
        REQUIRE(event.as<trace::QpModified>() != nullptr);
        CHECK(event.as<trace::QpModified>()->attributes.state == QpState::Rtr);
        CHECK(event.host.value().value == host);
    }
    const auto* sent = until(U"write only").as<trace::PacketSent>();
    REQUIRE(sent != nullptr);
    CHECK(sent->label == "WRITE Only");
    CHECK(until(U"dropped").as<trace::PacketDropped>() != nullptr);

    const std::size_t stop = student.walk().player().stop_number();
    until(U"pause");
    CHECK(student.walk().player().stop_number() == stop);
    CHECK(student.text() == Containing{"none ahead"});
}

TEST_CASE("what is chosen in the window is kept, and what an option says is not") {
    const test::TempFolder folder;
    const auto file = folder / "new/preferences.json";
    Arrangement first{.language = Language::Chinese};
    Preferences preferences(file, {.language_is_chosen = true}, first);
    preferences.keep(first);
    CHECK(!std::filesystem::exists(file));
    first.theme = Theme::Dark;
    preferences.keep(first);
    first.text_size = 175;
    preferences.keep(first);

    Arrangement second;
    const Preferences again(file, {}, second);
    CHECK(second.theme == Theme::Dark);
    CHECK(second.text_size == 175U);
    CHECK(second.language == Language::English);
    Arrangement third;
    const Preferences overridden(file, {.theme = Theme::Light}, third);
    CHECK(third.theme == Theme::Light);
}

TEST_CASE("preferences are read as people type them, and a bad one spoils no other") {
    const test::TempFolder folder;
    const auto file = folder.write(
        "preferences.json",
        "\xef\xbb\xbf// Mine\r\n"
        R"({"Theme": " DARK", "language": 7, "text_size": "150 %", "font": "serif",})");
    Arrangement arrangement;
    Preferences preferences(file, {}, arrangement);
    CHECK(arrangement.theme == Theme::Dark);
    CHECK(arrangement.language == Language::English);
    CHECK(arrangement.text_size == 150U);
    arrangement.theme = Theme::Light;
    preferences.keep(arrangement);
    CHECK(
        json::dump(json::parse(read_text_file(file), "")) ==
        json::dump(json::parse(R"({"format": "rdmalab-preferences", "version": 1, "theme": "light",
                                     "language": 7, "text_size": "150 %", "font": "serif"})",
                               "")));
}

TEST_CASE("damaged preferences are set aside, and those of a newer rdmalab are left alone") {
    for (const std::string contents :
         {"[1]", R"({"theme": "da)", R"({"version": 2, "theme": "dark"})"}) {
        const test::TempFolder folder;
        const auto file = folder.write("preferences.json", contents);
        Arrangement arrangement;
        Preferences preferences(file, {}, arrangement);
        CHECK(arrangement.theme == Theme::Light);
        arrangement.language = Language::Chinese;
        preferences.keep(arrangement);
        const bool is_newer = contents.find("version") != std::string::npos;
        CHECK(read_text_file(is_newer ? file : folder / "preferences.json.damaged") == contents);
        Arrangement next;
        const Preferences again(file, {}, next);
        CHECK((next.language == Language::English) == is_newer);
    }
}

TEST_CASE("a comparison names a refused parameter as its panel does") {
    Student student({.subject = "compare:latency", .settings = {.parameters = {{"size", "8"}}}});
    student.session().comparison()->set("rate", "fast");
    student.wait();
    CHECK(student.text() == Containing{"fast"});
    CHECK(student.text().find("--rate") == std::string::npos);
}

} // namespace
} // namespace rdmalab::gui
