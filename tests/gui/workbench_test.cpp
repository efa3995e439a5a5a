// The workbench's model: edits, undo, forms, runs and files, with no toolkit.

#include "core/base/errors.hpp"
#include "core/fabric/shapes.hpp"
#include "core/fabric/writers.hpp"
#include "tests/support/support.hpp"
#include "views/workbench/fabric_edits.hpp"
#include "views/workbench/files.hpp"
#include "views/workbench/forms.hpp"
#include "views/workbench/history.hpp"
#include "views/workbench/settings.hpp"
#include "views/workbench/sketch.hpp"

#include <random>
#include <set>

namespace rdmalab::workbench {
namespace {

using lessons::Verdict;
using test::Containing;
using Typed = std::map<std::string, std::string>;

void add_step(Scenario& scenario, const std::string& name, const Typed& typed = {}) {
    std::vector<Field> fields = fields_of(form_named(name), scenario);
    for (const auto& [key, value] : typed) {
        const auto field = std::ranges::find(fields, key, &Field::key);
        REQUIRE(field != fields.end());
        field->value = value;
    }
    scenario.steps.push_back(make_step(form_named(name), fields));
}

void set_field(Scenario& scenario, const Part& part, const std::string& key,
               const std::string& value) {
    const std::vector<Setting> all = settings_of(scenario, part);
    const auto setting =
        std::ranges::find_if(all, [&](const Setting& one) { return one.field.key == key; });
    REQUIRE_MESSAGE(setting != all.end(), key);
    setting->set(scenario, value);
}

lessons::LessonRun run_of(const Scenario& scenario) {
    return run(scenario, 1, Language::English);
}

std::set<std::string> troubles_in(const lessons::LessonRun& done) {
    std::set<std::string> ids;
    for (const trace::Finding& finding : done.scenarios.front().trace.findings) {
        if (finding.severity != trace::Severity::Note) {
            ids.insert(finding.id);
        }
    }
    return ids;
}

/// Empty if every step was done.
std::string first_undone(const lessons::LessonRun& done) {
    for (const lessons::StepResult& step : done.scenarios.front().steps) {
        if (step.verdict != Verdict::Done) {
            return to_text(step.verdict) + ": " + step.found;
        }
    }
    return {};
}

std::vector<Status> completions_in(const lessons::LessonRun& done) {
    std::vector<Status> statuses;
    for (const trace::Event& event : done.scenarios.front().trace.events) {
        if (const auto* polled = event.as<trace::CompletionPolled>()) {
            statuses.push_back(polled->completion.status);
        }
    }
    return statuses;
}

std::string whole_text(const Scenario& scenario) {
    return fabric_text(scenario) + json::dump(scenario.steps) + join(scenario.faults, ";");
}

TEST_CASE("a fabric that is built from nothing carries a WRITE between QPs made by hand") {
    Scenario scenario;
    add_switch(scenario, {0, 0});
    for (const float x : {0.0F, 130.0F}) {
        add_cable(scenario, add_host(scenario, {x, 130}), "s0");
    }
    for (const char* form :
         {"device", "pd", "mr", "cq", "qp", "init", "exchange", "rtr", "rts", "rdma", "poll"}) {
        add_step(scenario, form);
    }
    const lessons::LessonRun done = run_of(scenario);
    CHECK(first_undone(done) == "");
    CHECK(troubles_in(done).empty());
    CHECK(completions_in(done) == std::vector{Status::Success});
}

TEST_CASE("every form runs with its usual values, reads back, and has its words" *
          doctest::test_suite("long")) {
    for (const Form& form : forms()) {
        CAPTURE(form.name);
        Scenario scenario = open("pair").scenario;
        add_step(scenario, "pair", {{"type", form.name == "datagram" ? "UD" : "RC"}});
        add_step(scenario, "exchange");
        if (form.name == "start-sm") {
            add_step(scenario, "stop-sm");
        }
        add_step(scenario, form.name);
        const json::Value& step = scenario.steps.back();
        CHECK(form_of(step) == &form);
        CHECK(json::dump(make_step(form, fields_of(form, scenario, &step))) == json::dump(step));
        CHECK(first_undone(run_of(scenario)) == "");
        CHECK(views::has_text("gui.workbench.form." + form.name));
        CHECK(views::has_text("gui.workbench.help." + form.name));
        for (const Blank& blank : form.blanks) {
            CHECK_MESSAGE(views::has_text("gui.workbench.key." + blank.key), blank.key);
        }
    }
}

TEST_CASE("a mistake in a form is let through, and has its finding") {
    Scenario scenario = open("star:hosts=3").scenario;
    add_step(scenario, "pair", {{"on", "h2"}, {"peer", "h1"}});
    add_step(scenario, "rdma", {{"rkey", "7"}});
    add_step(scenario, "poll");
    CHECK(actors_of(scenario.steps[1]) == "h2 → h1");
    const lessons::LessonRun done = run_of(scenario);
    CHECK(completions_in(done) == std::vector{Status::RemoteAccess});
    CHECK(troubles_in(done).contains("wrong-key"));
}

TEST_CASE("a step that cannot be done says why, and the others still run") {
    Scenario scenario = open("star:hosts=3").scenario;
    add_step(scenario, "poll");
    add_step(scenario, "device", {{"on", "h1"}});
    add_step(scenario, "pair", {{"peer", "h2"}});
    // The second host is then h2, which must not stand in for it.
    remove(scenario, {"h1"});
    const lessons::LessonRun done = run_of(scenario);
    const auto& steps = done.scenarios.front().steps;
    CHECK(steps.at(1).found == Containing{"'cq'"});
    CHECK(steps.at(2).found == Containing{"no h1"});
    CHECK(steps.at(3).verdict == Verdict::Done);
    CHECK(test::error_of<Refusal>([&] { lesson_files(scenario, done, "x"); }) ==
          Containing{"Step 2"});
}

TEST_CASE("settings change what the run measures, and steps follow a new name") {
    Scenario scenario = open("pair").scenario;
    add_step(scenario, "bandwidth", {{"iterations", "20"}});
    set_field(scenario, {"h1"}, "name", "server");
    set_field(scenario, {.cable = 1}, "rate", "SDR");
    const auto gbps = std::stod(run_of(scenario).scenarios.front().steps.at(1).table.at(1).at(1));
    CHECK(gbps == doctest::Approx(8).epsilon(0.1));

    set_field(scenario, {"server"}, "tech", "roce");
    CHECK_FALSE(sketch_of(scenario).cables[1].rate.has_value());
    CHECK(cable_trouble(scenario.fabric, 1, Language::English) == Containing{"other Ethernet"});
    set_field(scenario, {"h0"}, "sm", "off");
    CHECK(scenario.fabric.managers.empty());
}

TEST_CASE("a saved lesson passes its checks, has the same events, and opens again") {
    const test::TempFolder folder;
    Scenario scenario = open("pair").scenario;
    add_step(scenario, "pair", {{"text", "$5 \"each\""}});
    add_step(scenario, "rdma");
    add_step(scenario, "poll");
    add_step(scenario, "rdma", {{"rkey", "7"}});
    scenario.faults = {"drop:opcode=write"};
    const lessons::LessonRun done = run_of(scenario);
    const auto path = folder.path() / "mine";
    save_lesson(lesson_files(scenario, done, "mine"), path);

    const lessons::Lesson lesson = lessons::load_lesson(path.string());
    CHECK(lesson.scenarios[0].steps[2].title.in(Language::Chinese) == Containing{"已连接"});
    const lessons::LessonRun again = lessons::run_lesson(lesson, {});
    CHECK(again.passed());
    CHECK(again.scenarios[0].steps.back().verdict == Verdict::Passed);
    CHECK(again.scenarios[0].trace.events.size() == done.scenarios[0].trace.events.size());
    CHECK(again.scenarios[0].trace.events.back().time ==
          done.scenarios[0].trace.events.back().time);
    Scenario opened = open(path.string()).scenario;
    opened.fabric.name = scenario.fabric.name;
    CHECK(whole_text(opened) == whole_text(scenario));
    CHECK(test::error_of<Refusal>([] {
              open(test::source_path("lessons/course/rdma-write").string());
          }) == Containing{"more than the workbench"});
}

TEST_CASE("a save that fails leaves what was there, and nothing else") {
    const test::TempFolder folder;
    folder.write("lesson.json", "old");
    std::filesystem::create_directory(folder.path() / "zh.md");
    const std::vector<Entry> before = entries_of(folder.path());
    const Files files{{"en.md", "new"}, {"lesson.json", "new"}, {"zh.md", "new"}};
    CHECK_THROWS_AS(save_lesson(files, folder.path()), InputError);
    CHECK_THROWS_AS(save_lesson(files, folder.path() / "lesson.json" / "below"), InputError);
    CHECK_THROWS_AS(save_lesson(files, folder.path() / "lesson.json"), Refusal);
    CHECK_THROWS_AS(save_lesson({{"lesson.json", ""}, {"a/b", ""}}, folder.path() / "x"),
                    InputError);
    CHECK(entries_of(folder.path()) == before);
    CHECK(test::read_file(folder.path() / "lesson.json") == "old");
}

TEST_CASE("an imported fabric survives open and save whole" * doctest::test_suite("long")) {
    const test::TempFolder folder;
    std::vector<std::string> sources{
        folder.write("a.topo", fabric::to_ibnetdiscover(fabric::make_shape("leaf-spine:ports=2"))),
        "gateway", "ring:lmc=1,sm=h0+s1,priority=3+5,adapter=cx3", "dragonfly:tech=roce,pfc=off"};
    const auto captures = test::shared_path("topologies");
    for (const Entry& entry : captures ? entries_of(*captures) : std::vector<Entry>{}) {
        const auto file = *captures / entry.name;
        if (entry.kind == Entry::Kind::File && std::filesystem::file_size(file) < 100'000 &&
            test::error_of<InputError>([&] { fabric::load(file); }).empty()) {
            sources.push_back(file);
        }
    }
    for (const std::string& source : sources) {
        CAPTURE(source);
        History history(open(source).scenario);
        const std::string box = boxes_of(history.now().fabric).front();
        history.change([&](Scenario& next) { add_cable(next, add_host(next, {}), box); });
        history.undo();
        save_fabric(history.now(), folder.path() / "saved.json");
        fabric::Fabric original = fabric::load(source).fabric;
        const fabric::Fabric saved = fabric::load(folder.path() / "saved.json").fabric;
        original.name = saved.name;
        CHECK(json::dump(fabric::to_json(saved)) == json::dump(fabric::to_json(original)));
    }
}

/// Does one thing that a user might, with any of the values on offer or a bad one.
void edit_at_random(Scenario& scenario, std::mt19937& random) {
    const auto any_of = [&](const auto& items) { return items.at(random() % items.size()); };
    const std::vector<std::string> boxes = boxes_of(scenario.fabric);
    const std::size_t cables = scenario.fabric.links.size();
    const Point place{static_cast<float>(random() % 100) * 5,
                      static_cast<float>(random() % 50) * 5};
    const auto what = random() % 12;
    if (what < 2 || scenario.fabric.hosts.empty()) {
        what == 0 ? add_switch(scenario, place) : add_host(scenario, place);
        return;
    }
    const Part part =
        cables > 0 && random() % 3 == 0 ? Part{.cable = random() % cables} : Part{any_of(boxes)};
    if (what < 4) {
        const std::string from = any_of(boxes);
        add_cable(scenario, from, any_of(boxes));
    } else if (what == 4) {
        remove(scenario, part);
    } else if (what == 5) {
        arrange(scenario);
    } else if (what == 6) {
        const Form form = any_of(forms());
        add_step(scenario, form.group == Group::Traffic ? "pair" : form.name);
    } else {
        const Setting setting = any_of(settings_of(scenario, what == 7 ? Part{} : part));
        CHECK(views::has_text("gui.workbench.key." + setting.field.key));
        const std::vector<std::string> typed{"1", "2",       "3",     "0",   "x",
                                             "",  "aoc-30m", "lmc=1", "9000"};
        setting.set(scenario,
                    any_of(setting.field.choices.empty() ? typed : setting.field.choices));
    }
}

TEST_CASE("after any edits, undo and redo retrace them, the scenario runs, and its file opens" *
          doctest::test_suite("long")) {
    const test::TempFolder folder;
    const auto file = folder.path() / "lab.json";
    const std::vector<std::string> shapes{"pair", "gateway", "loop", "ring:hosts=3",
                                          "star:tech=roce"};
    for (unsigned seed = 0; seed < 15; ++seed) {
        CAPTURE(seed);
        std::mt19937 random(seed);
        History history(open(shapes[seed % shapes.size()]).scenario);
        std::vector<std::string> versions{whole_text(history.now())};
        std::size_t at = 0;
        for (int turn = 0; turn < 40; ++turn) {
            if (const auto what = random() % 8; what == 0) {
                history.undo();
                at -= at > 0 ? 1 : 0;
            } else if (what == 1) {
                history.redo();
                at += at + 1 < versions.size() ? 1 : 0;
            } else {
                try {
                    history.change([&](Scenario& next) { edit_at_random(next, random); });
                    if (whole_text(history.now()) != versions[at]) {
                        versions.resize(++at);
                        versions.push_back(whole_text(history.now()));
                    }
                } catch (const InputError&) { // NOLINT(bugprone-empty-catch): checked below
                } catch (const Refusal&) {    // NOLINT(bugprone-empty-catch)
                }
            }
            REQUIRE(whole_text(history.now()) == versions[at]);
            CHECK(history.has_unsaved_work() == (versions[at] != versions[0]));
            CHECK(sketch_of(history.now()).boxes.size() == history.now().places.size());
        }
        const Scenario& last = history.now();
        if (!last.fabric.hosts.empty()) {
            CHECK(run_of(last).scenarios.front().steps.size() > last.steps.size());
            save_fabric(last, file);
            Scenario opened = open(file.string()).scenario;
            opened.fabric.name = last.fabric.name;
            CHECK(fabric_text(opened) == fabric_text(last));
        }
    }
}

} // namespace
} // namespace rdmalab::workbench
