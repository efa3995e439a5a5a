// The parts of the format that are about fabrics, and that the course does not cover.

#include "core/base/errors.hpp"
#include "tests/lessons/helpers.hpp"

using namespace rdmalab;
using namespace rdmalab::lessons;
using namespace rdmalab::test;

TEST_CASE("a switch that loses power takes its hosts down, and they return with their LIDs") {
    const Lesson lesson = small_lesson(
        R"({"id": "a", "tool": "ibstat", "on": "h1"},
           {"id": "b", "change": "switch", "on": "s0", "power": "off"},
           {"id": "c", "tool": "ibping", "on": "h0", "to": "$a.h1.lid",
            "check": {"value": "$c.h0.answer", "is": "nobody"}},
           {"id": "d", "change": "switch", "on": "s0", "power": "on"},
           {"id": "e", "tool": "ibping", "on": "h0", "to": "$a.h1.lid",
            "check": {"value": "$e.h0.answer", "is": "h1"}},
           {"id": "f", "tool": "sminfo", "on": "h1",
            "check": {"value": "$f.h1.role", "is": "master"}})",
        {"a", "b", "c", "d", "e", "f"});
    const LessonRun run = run_lesson(lesson, {});
    CHECK(failures_of(run) == "");
    CHECK(step_of(run, "f").commands == std::vector<std::string>{"h1$ sminfo"});
}

TEST_CASE("a check that takes any of several values says so") {
    const Lesson lesson = small_lesson(
        R"({"id": "a", "tool": "ibstat", "on": "h1",
            "check": {"value": "$a.h1.state", "is": ["ARMED", "ACTIVE"]}})",
        {"a"});
    CHECK(step_of(run_lesson(lesson, {}), "a").expected == "a.h1.state = ARMED | ACTIVE");
}

TEST_CASE("columns share a plot only if they are named together") {
    const auto plotted = [](const std::string& view) {
        const std::string definition = R"({"version": 1, "scenarios": [{"id": "main", "steps": [
            {"id": "a", "tool": "ibstat", "on": "h0", "table": ["port", "lid", "sm_lid"],
             "view": )" + view + "}]}]}";
        const std::string prose =
            "# Small\n@port: Port\n@lid: LID\n@sm_lid: SM\n## Main {#main}\n### Step {#a}\n";
        const Lesson lesson =
            parse_lesson("small", {{"lesson.json", definition}, {"en.md", prose}}, "small");
        return lesson.scenarios.at(0).steps.at(0).view.value().columns;
    };
    CHECK(plotted(R"("plot")") == std::vector<std::string>{"lid"});
    CHECK(plotted(R"({"show": "plot", "columns": ["lid", "sm_lid"]})").size() == 2);
}

TEST_CASE("a slip in a step about the fabric is refused with its line") {
    const std::vector<std::pair<std::string, std::string>> slips{
        {R"("tool": "ibstats", "on": "h0")", "did you mean 'ibstat'?"},
        {R"("tool": "ibstat", "on": "h9")", "h9"},
        {R"("tool": "ibstat", "on": "s0:99")", "99"},
        {R"("tool": "ethtool", "on": "h0")", "an Ethernet port"},
        {R"("workload": "incast", "cases": {"x": {"tech": "roce", "xof": 1}})", "did you mean"},
        {R"("tool": "ibstat", "on": "h0", "view": "lod")", "did you mean 'load'?"},
        {R"("tool": "ibstat", "on": "h0", "view": "plot")", "give the step one"},
        {R"("change": "link", "on": "h0", "cable": "yank")", "choices: pull, plug, replug"},
        {R"("change": "start-sm", "on": "h1", "priority": 16)", "15"},
        {R"("change": "switch", "on": "h0", "power": "off")", "switch"},
        {R"("workload": "connected-pair", "peer": "h0")", "another host"},
        {R"("workload": "bench", "test": "write_lat", "qps": 2)", "one message at a time"},
        {R"("workload": "compare", "cases": {"a.b": {}})", "leave out any dot"},
        {R"("workload": "compare", "cases": {"x": {"fabric": "par"}})", "did you mean 'pair'?"},
        {R"("workload": "flows", "flows": {"x": {"from": "h0", "too": "h1"}})", "'to'"},
    };
    for (const auto& slip : slips) {
        const std::string error = error_of<InputError>(
            [&] { run_lesson(small_lesson(R"({"id": "a", )" + slip.first + "}", {"a"}), {}); });
        CHECK(error == Containing{"small/lesson.json:1: "});
        CHECK(error == Containing{slip.second});
    }
}

TEST_CASE(
    "a fabric in the lesson's folder is kept against --fabric, and travels with a saved run") {
    const TempFolder saved;
    {
        const TempFolder folder;
        folder.write("lab.json", R"({"hosts": ["a", "b"], "rate": "ddr", "links": [["a", "b"]]})");
        folder.write("en.md", "# Lab\n## Main {#main}\n### Look {#look}\n");
        folder.write("lesson.json", R"({"version": 1, "scenarios": [
            {"id": "main", "fabric": "lab.json", "steps": [{"id": "look", "tool": "ibstat",
             "on": "b", "check": {"value": "$look.b.rate", "is": "4xDDR"}}]}]})");
        const LessonRun run = run_lesson(load_lesson(folder.path().string()), {.fabric = "pair"});
        CHECK(run.warnings.at(0) == Containing{"keep them: main"});
        save_run(saved / "run", run);
    }
    const LessonRun opened = open_run(saved / "run");
    CHECK(step_of(opened, "look").commands == std::vector<std::string>{"b$ ibstat"});
    CHECK(step_of(run_lesson(opened.lesson, opened.settings), "look").verdict == Verdict::Passed);
}
