#include "core/base/errors.hpp"
#include "core/trace/trace_file.hpp"
#include "tests/lessons/helpers.hpp"

#include <algorithm>

using namespace rdmalab;
using namespace rdmalab::lessons;
using namespace rdmalab::test;

namespace {

std::string saved(const LessonRun& run) {
    const TempFolder folder;
    save_run(folder / "run", run);
    return read_file(folder / "run");
}

std::vector<std::string> first_events(const LessonRun& run, std::size_t count) {
    std::vector<std::string> lines;
    for (const auto& event : std::span(run.scenarios.at(0).trace.events).first(count)) {
        lines.push_back(json::dump(trace::to_json(event)));
    }
    return lines;
}

/// The verdict of one check, made after h0 has written "abc" to h1.
Verdict verdict_of(const std::string& check) {
    const Lesson lesson = small_lesson(
        R"({"id": "a", "workload": "connected-pair", "text": "abc"},
           {"id": "b", "call": "ibv_post_send", "on": "h0", "operation": "RDMA_WRITE",
            "remote": "h1.buffer"},
           {"id": "c", "call": "ibv_poll_cq", "on": "h0"},
           {"id": "d", "check": )" +
            check + "}",
        {"a", "b", "c", "d"});
    return step_of(run_lesson(lesson, {}), "d").verdict;
}

} // namespace

TEST_CASE("checks pass what is true and fail what is not") {
    const std::vector<std::pair<std::string, std::string>> true_and_false{
        {R"("value": "$h0.wc.status", "is": "success")",
         R"("value": "$h0.wc.status", "is": "*ERR")"},
        {R"("value": "$h0.wc.wr_id", "is": ["0x1", 5])", R"("value": "$h0.wc.wr_id", "is_not": 1)"},
        {R"("value": "900ns", "below": "1us")", R"("value": "1us", "above": "1000ns")"},
        {R"("value": 1024, "at_least": "1KiB")", R"("value": 5, "at_least": 1, "at_most": 4)"},
        {R"("memory": "h1.buffer", "is": "abc")", R"("memory": "h1.buffer", "is": "")"},
        {R"("memory": "h1.buffer", "offset": 1, "is": "bc")",
         R"("memory": "h0.buffer", "is": "bc")"},
        {R"("event": "doorbell", "on": "h0")", R"("event": "doorbell", "on": "h1")"},
        {R"("event": "qp-modified", "where": {"attributes.state": "RTR"}, "is": 2)",
         R"("event": "qp-modified", "since": "b")"},
        {R"("finding": "*", "is": 0)", R"("finding": "*")"},
    };
    for (const auto& check : true_and_false) {
        CHECK_MESSAGE(verdict_of("{" + check.first + "}") == Verdict::Passed, check.first);
        CHECK_MESSAGE(verdict_of("{" + check.second + "}") == Verdict::Failed, check.second);
    }
    CHECK(verdict_of(R"([{"value": 1, "is": 2}, {"value": 1, "is": 1}])") == Verdict::Failed);
    CHECK(verdict_of(R"({"value": 1, "is": 2, "backends": "hw"})") == Verdict::Skipped);
}

TEST_CASE("a step that needs what a refused call did not make is blocked") {
    const Lesson lesson = small_lesson(
        R"({"id": "a", "workload": "connected-pair"},
           {"id": "b", "call": "ibv_reg_mr", "on": "h0", "as": "bad", "access": "REMOTE_WRITE"},
           {"id": "c", "call": "ibv_post_send", "on": "h0", "buffer": "bad"})",
        {"a", "b", "c"});
    const LessonRun run = run_lesson(lesson, {});
    CHECK(step_of(run, "b").verdict == Verdict::Done);
    CHECK(step_of(run, "c").verdict == Verdict::Blocked);
    CHECK(step_of(run, "c").found == "bad");
    CHECK_FALSE(run.passed());
}

TEST_CASE("each watch ends its step at its own event, after the subnet is up") {
    const LessonRun run = run_with("rdma-write");
    const auto& events = run.scenarios.at(0).trace.events;
    CHECK(std::ranges::any_of(std::span(events).first(step_of(run, "connect").begin),
                              [](const trace::Event& event) { return event.as<trace::Sweep>(); }));
    const std::map<std::string, std::string> last_events{
        {"doorbell", "request-fetched"}, {"dma", "dma-read"},
        {"packet", "packet-received"},   {"landing", "dma-written"},
        {"ack", "packet-received"},      {"completion", "completion-written"},
        {"poll", "completion-polled"}};
    for (const auto& [id, name] : last_events) {
        CHECK(std::string(trace::name_of(events.at(step_of(run, id).end - 1))) == name);
    }
    const auto& calls = step_of(run, "post").calls;
    REQUIRE(calls.size() == 1);
    CHECK(events.at(calls.front().value).as<trace::SendPosted>() != nullptr);
}

TEST_CASE("a run is the same as the usual one up to the change") {
    const LessonRun usual = run_with("rdma-write");
    const std::size_t before_post = step_of(usual, "post").begin;
    const LessonRun changed = run_with("rdma-write", {{"rkey", "7"}});
    CHECK(first_events(changed, before_post) == first_events(usual, before_post));
    CHECK(changed.scenarios.at(0).values.at("rkey") == "7");
    CHECK(changed.scenarios.at(0).usual_values == usual.scenarios.at(0).values);

    const LessonRun lossy =
        run_lesson(usual.lesson, {.faults = {{"one-write", {"drop:opcode=ack"}}}});
    const std::size_t before_ack = step_of(usual, "dma").end;
    CHECK(first_events(lossy, before_ack) == first_events(usual, before_ack));
    CHECK(findings_of(lossy, 0) != findings_of(usual, 0));
    CHECK(findings_of(lossy, 2) == findings_of(usual, 2));
    CHECK(step_of(lossy, "poll").verdict == Verdict::Passed);
}

TEST_CASE("bad settings are refused with the nearest choice") {
    const auto error = [](const RunSettings& settings) {
        return error_of<InputError>([&] { run_lesson(load_lesson("rdma-write"), settings); });
    };
    CHECK(error({.parameters = {{"rky", "1"}}}) == Containing{"did you mean 'rkey'?"});
    for (const char* value : {"abc", "", "-1", "0x1ffffffff", "$h1.nothing"}) {
        CHECK(error({.parameters = {{"rkey", value}}}) == Containing{"parameter 'rkey': "});
    }
    CHECK(error({.faults = {{"one-wirte", {}}}}) == Containing{"did you mean 'one-write'?"});
    CHECK(error({.devices = {"mlx5_0"}}) == Containing{"--backend hw"});
    CHECK(error({.backend = trace::BackendKind::Hardware, .fabric = "pair"}) ==
          Containing{"--fabric: this is for the simulator"});
}

TEST_CASE("one seed gives one file, and a saved run opens as it was") {
    const RunSettings settings{.fabric = "star:hosts=3",
                               .seed = 5,
                               .parameters = {{"offset", "4"}},
                               .faults = {{"", {"drop:opcode=ack"}}}};
    const LessonRun run = run_lesson(load_lesson("rdma-write"), settings);
    const std::string file = saved(run);
    CHECK((file == saved(run_lesson(run.lesson, settings))));

    const TempFolder folder;
    const LessonRun opened = open_run(folder.write("run", file));
    CHECK(opened.lesson.title.texts == run.lesson.title.texts);
    CHECK((saved(opened) == file));
    CHECK((saved(run_lesson(opened.lesson, opened.settings)) == file));
}

TEST_CASE("a run that was cut short opens as far as it goes") {
    const std::string file = saved(run_with("rdma-write"));
    const TempFolder folder;
    const LessonRun opened = open_run(folder.write("run", file.substr(0, file.size() / 2)));
    CHECK_FALSE(opened.warnings.empty());
    CHECK(opened.scenarios.size() == opened.lesson.scenarios.size());
    const ScenarioRun& last = opened.scenarios.back();
    CHECK(last.steps.back().end <= last.trace.events.size());
}

TEST_CASE("a trace that no lesson made opens with one step for each run") {
    const trace::Trace trace = run_with("send-recv").scenarios.at(0).trace;
    const TempFolder folder;
    trace::write_trace_file(folder / "mine.trace", std::array{&trace, &trace});
    const LessonRun opened = open_run(folder / "mine.trace");
    REQUIRE(opened.scenarios.size() == 2);
    CHECK(opened.lesson.scenarios.at(1).steps.size() == 1);
    CHECK(opened.scenarios[1].steps.at(0).end == trace.events.size());
}
