#include "gui/workbench/workbench.hpp"
#include "tests/gui/student.hpp"

namespace rdmalab::gui {
namespace {

/// A student at the workbench, whose files go to a folder of their own.
class Builder : public test::Student {
public:
    explicit Builder(std::string fabric = "pair",
                     std::optional<std::filesystem::path> recovery_folder = {})
        : Student({.subject = std::move(fabric),
                   .workbench = true,
                   .recovery_folder = std::move(recovery_folder)}) {
        bench().chooser.folder = folder.path();
    }

    Workbench& bench() { return *session().workbench(); }
    const fabric::Fabric& fabric() { return bench().scenario().fabric; }
    bool sees(const std::string& words) const { return text() == test::Containing{words}; }

    void add_step(std::string_view title) {
        press('a');
        click(title);
        click("Add and run");
        wait();
    }
    /// Into the chooser's field.
    void name_file(const std::string& name) {
        look();
        type(name);
        press(Key::Enter);
    }

    test::TempFolder folder;
};

TEST_CASE("the list of keys is that of the workbench's mode") {
    Builder user;
    for (const bool building : {true, false}) {
        user.press('?');
        CHECK(user.sees("Save as a lesson"));
        CHECK(user.sees("Place a switch") == building);
        CHECK(user.sees("Edit this step") == !building);
        user.press(Key::Escape);
        user.press('w');
        user.wait();
    }
}

TEST_CASE("unsaved work outlasts its window, until it is saved or given up") {
    const test::TempFolder copies;
    workbench::Fingerprint work;
    {
        Builder first("pair", copies.path());
        CHECK(!first.session().keep_unsaved_work());
        first.add_step("Connected pair");
        // A host without a cable, and a step that cannot be done.
        first.bench().add_box(false);
        first.bench().select({"h1"});
        first.bench().remove_selection();
        REQUIRE(first.session().keep_unsaved_work());
        CHECK(!workbench::Recovery(copies.path()).abandoned());
        work = first.bench().history().fingerprint();
    }
    Builder second("direct", copies.path());
    CHECK(second.sees("ended with unsaved work"));
    second.click("File");
    CHECK(second.blemishes().empty());
    second.click("Recover unsaved work");
    CHECK(second.bench().history().fingerprint() == work);
    CHECK(second.bench().history().has_unsaved_work());
    CHECK(!second.bench().can_recover());
    REQUIRE(second.session().keep_unsaved_work());
    SUBCASE("saved") {
        second.bench().remove_step(0);
        second.press(control('s'));
        second.name_file("mine");
    }
    SUBCASE("given up") {
        second.session().close();
        second.bench().discard_and_go_on();
    }
    CHECK(!second.session().keep_unsaved_work());
    CHECK(std::filesystem::is_empty(copies.path()));
}

TEST_CASE("boxes are placed, cabled, moved and deleted with the mouse, and all is undone") {
    Builder user;
    user.click("Host");
    user.click(Point{1100, 200});
    REQUIRE(user.fabric().hosts.size() == 3);
    user.click("Cable");
    user.drag(user.find("h2").centre(), user.find("s0").centre());
    REQUIRE(user.fabric().links.size() == 3);
    user.click("QDR");
    CHECK(user.sees("4xQDR"));

    user.click("Select");
    const Point before = user.find("h2").centre();
    user.drag(before, before + Point{-50, 100});
    CHECK(user.find("h2").centre() == before + Point{-50, 100});
    user.click(user.find("s0").centre());
    user.click("Delete");
    CHECK(user.fabric().links.empty());
    CHECK(user.sees("unsaved"));

    for (int edit = 0; edit < 5; ++edit) {
        user.click("Undo");
    }
    CHECK(user.fabric().hosts.size() == 2);
    CHECK_FALSE(user.sees("unsaved"));
    user.press(control('y'));
    CHECK(user.fabric().hosts.size() == 3);
}

TEST_CASE("a fabric is built and set up by the keyboard alone") {
    Builder user;
    user.press('h');
    user.press('c');
    user.press(']');
    user.press(Key::Enter);
    REQUIRE(user.fabric().links.size() == 3);
    CHECK(user.fabric().name_of(user.fabric().links[2].b) == "s0:3");
    user.press('e');
    user.type("wet string");
    CHECK(user.sees("is not a cable"));
    user.press('e');
    user.type("dac-15m");
    CHECK(user.sees("too long for the speed"));
    user.press(Key::Delete);
    CHECK(user.fabric().links.size() == 2);
    user.press('p');
    REQUIRE(user.session().arrangement().presenting);
    user.press(Key::Escape);
    CHECK_FALSE(user.session().arrangement().presenting);
}

TEST_CASE("steps from forms show in the views, and a dropped packet is undone like any edit") {
    Builder user;
    user.add_step("Connected pair");
    user.add_step("Post a WRITE or READ");
    CHECK(user.sees("WRITE Only"));
    user.add_step("Poll a CQ");
    CHECK(user.sees("IBV_WC_SUCCESS"));

    user.press('x');
    user.look();
    user.wait();
    REQUIRE(user.bench().scenario().faults.size() == 1);
    user.press('u');
    user.wait();
    CHECK(user.session().drops().empty());

    user.click("Post RDMA_WRITE");
    user.press('e');
    user.click(user.find("rkey").centre() + Point{250, 0});
    user.type("7");
    user.click("Change and run");
    user.wait();
    user.press(Key::End);
    CHECK(user.sees("REM_ACCESS_ERR"));
    user.press(Key::Delete);
    user.wait();
    CHECK(user.bench().scenario().steps.size() == 2);
}

TEST_CASE("stray letters leave an open form alone") {
    Builder user;
    user.press('a');
    user.click("Drop packets");
    for (const char letter : {'w', 'a', 'u', 'y'}) {
        user.press(letter);
        CHECK(user.sees("Add and run"));
        CHECK(user.bench().dialog == gui::Dialog::None);
    }
}

TEST_CASE("nothing is lost or replaced without a question") {
    Builder user;
    const auto file = user.folder.write("mine.json", "precious");
    user.press('h');
    user.session().close();
    user.look();
    CHECK(user.sees("Save your work first?"));
    user.press(Key::Escape);
    CHECK_FALSE(user.session().is_closed());

    user.press(control('s'));
    user.name_file("mine");
    CHECK(user.sees("Replace it?"));
    user.press(Key::Enter);
    CHECK(test::read_file(file) == "precious");
    user.click("Replace");
    CHECK(fabric::load(file).fabric.hosts.size() == 3);
    user.press('h');
    user.press(control('s'));
    CHECK(fabric::load(file).fabric.hosts.size() == 4);

    user.add_step("Connected pair");
    user.press('l');
    user.press(Key::Enter);
    CHECK(user.sees("The steps have not been saved"));
    user.press(Key::Enter);
    user.name_file("taught");
    user.wait();
    CHECK(user.session().workbench() == nullptr);
    CHECK(user.session().lesson().number == 1);
    const std::string lesson = user.folder.path() / "taught";
    CHECK(test::run({RDMALAB_PROGRAM, "lesson", "check", lesson}).status == 0);

    user.press('w');
    user.bench().chooser.folder = user.folder.path();
    user.press('s');
    user.press(control('o'));
    user.click("taught/");
    user.click("taught/");
    user.click("Discard");
    CHECK(user.fabric().hosts.size() == 4);
    CHECK(user.bench().scenario().steps.size() == 1);
    user.session().close();
    CHECK(user.session().is_closed());
}

TEST_CASE("no page of the workbench has text that overlaps or is cut off" *
          doctest::test_suite("long")) {
    Builder user("gateway");
    user.add_step("Connected pair");
    user.resize(smallest_size);
    Workbench& bench = user.bench();
    const auto check = [&](const std::string& page, bool is_dialog = false) {
        user.look();
        for (const std::string& blemish : user.blemishes()) {
            // A dialog lies over other text, and a folder's path may be of any length.
            CHECK_MESSAGE((is_dialog && (blemish.starts_with("overlap") ||
                                         blemish.find(user.folder.path()) != std::string::npos)),
                          page, ": ", blemish);
        }
    };
    for (const auto& [language, code] : names(Language{})) {
        user.session().arrangement().language = language;
        bench.show(Workbench::Mode::Run);
        check("steps");
        for (const workbench::Form& form : workbench::forms()) {
            bench.begin_step(form);
            check(form.name);
        }
        bench.show(Workbench::Mode::Build);
        bench.select({});
        for (std::size_t part = 0; part < 7; ++part) {
            check(fmt::format("part {}", part));
            bench.select_neighbour(true);
        }
        bench.choose_file(Purpose::SaveLesson);
        for (const Dialog dialog : {Dialog::Chooser, Dialog::File, Dialog::Shapes, Dialog::Steps,
                                    Dialog::Unsaved, Dialog::Replace, Dialog::None}) {
            bench.dialog = dialog;
            check(fmt::format("dialog {}", number_of(dialog)), true);
        }
    }
}

} // namespace
} // namespace rdmalab::gui
