#include "core/base/text.hpp"
#include "core/trace/trace_file.hpp"
#include "lessons/programs/command_line.hpp"
#include "sim/guest/callers/image.hpp"
#include "tests/guest/harness.hpp"

#include <algorithm>

namespace rdmalab::test::of_run {

using Words = std::vector<std::string>;

Outcome run_with(Words arguments, const RunOptions& options = {}) {
    arguments.insert(arguments.begin(), "run");
    return run_rdmalab(arguments, options);
}

TEST_CASE("a command is split as the shell splits it") {
    for (const std::string line :
         {R"(a  b	c)", R"(a 'b c' "d e" f\ g)", R"(a '' "" x''y)",
          R"(a "it's" '"' "\"\\\x" '\')", R"(a '$b | c' \$d "\$e" "*;" b=c)"}) {
        CAPTURE(line);
        const Words words = programs::words_of(line);
        for (const std::string& text : {line, programs::line_of(words)}) {
            CHECK(run({"sh", "-c", "printf '%s\\n' " + text}).out == join(words, "\n") + "\n");
        }
    }
    for (const std::string line : {"a | b", "a >b", "a \"$b\"", "A=1 b", "a *", "exit 3", "a; b"}) {
        CHECK(programs::words_of(line) == Words{"/bin/sh", "-c", line});
    }
    CHECK(error_of([] { programs::words_of("a 'b"); }) == Containing{"never closed"});
}

TEST_CASE("programs start in their order, and lines carry their hosts" *
          doctest::test_suite("representative")) {
    const auto ran =
        run_with({"--on", "h1", "printf 'one\\ntwo'", "--daemon", "h0",
                  "echo $(hostname) | tr h H >&2; sleep 100", "--on", "h0", "sleep 1; echo three"});
    CHECK(ran.status == 0);
    CHECK(ran.out == "[h1] one\n[h0] three\n[h1] two\n");
    CHECK(ran.err == "[h0] H0\n");
}

TEST_CASE("one program has our input, and its output is not changed") {
    const std::string bytes("a\0\xff\nb", 5);
    CHECK(run_with({"--on", "h0", "cat"}, {.input = bytes}).out == bytes);
}

TEST_CASE("the report has every status, and only --on programs decide ours") {
    const TempFolder folder;
    const auto ran = run_with({"--report", folder / "report", "--daemon", "h1", "sleep 100", "--on",
                               "h0", "exit 7", "--on", "h1", "no-such-program"});
    CHECK(ran.status == 1);
    CHECK(ran.err == Containing{"h0: 'exit 7' ended with status 7."});
    const json::Value report = json::parse(read_file(folder / "report"), "report");
    const auto& processes = report.at("processes").array();
    REQUIRE(processes.size() == 3);
    CHECK(processes[0].at("stopped").boolean());
    CHECK(processes[1].at("host").string() == "h0");
    CHECK(processes[1].at("command").string() == "exit 7");
    CHECK(processes[1].at("exit").whole() == 7);
    CHECK(processes[2].at("exit").whole() == 127);
    CHECK(run_with({"--daemon", "h1", "false", "--on", "h0", "true"}).status == 0);
}

TEST_CASE("--strict fails a run for a finding, which --json and --lang carry") {
    const std::string command = guest_program("slips") + " call";
    CHECK(run_with({"--on", "h0", command}).status == 0);
    const auto ran = run_with({"--on", "h0", command, "--strict", "--json", "--lang", "zh"});
    CHECK(ran.status == 1);
    const json::Value finding = json::parse(ran.out, ran.err).at("findings").array().at(0);
    CHECK(finding.at("host").string() == "h0");
    CHECK(finding.at("severity").string() == "error");
    CHECK(finding.at("message").string() == Containing{"进程：slips"});
    CHECK(finding.at("time_ns").whole() > 0);
}

TEST_CASE("bad usage of run is refused before anything runs") {
    const std::vector<std::pair<Words, std::string>> cases{
        {{}, "needs a program"},
        {{"--daemon", "h0", "echo ran"}, "needs a program"},
        {{"--on", "echo ran"}, "--on HOST 'COMMAND'"},
        {{"--on", "h0", "echo", "ran"}, "unexpected argument 'ran'; put quotes"},
        {{"--on", "h0", "echo ran", "--on", "h9", "true"}, "unknown host 'h9'"},
        {{"--on", "h0", "echo ran", "--on", "h1", " "}, "empty"},
        {{"--on", "h0", "echo ran", "--timeout", "soon"}, "'soon' is not a time"},
        {{"--on", "h0", "echo ran", "--gdb", "h1"}, "no program runs on h1"},
        {{"--on", "h0", "echo ran", "--seeds", "2", "--gdb", "h0"}, "this is for one run"}};
    for (const auto& [arguments, complaint] : cases) {
        const auto ran = run_with(arguments);
        CHECK(ran.status == 2);
        CHECK(ran.out.empty());
        CHECK(ran.err == Containing{complaint});
    }
}

TEST_CASE("--timeout bounds simulated time") {
    CHECK(run_with({"--timeout", "60", "--on", "h0", "sleep 59"}).status == 0);
    const auto ran = run_with({"--timeout", "60", "--on", "h0", "sleep 61"});
    CHECK(ran.status == 1);
    CHECK(ran.err == Containing{"had not ended, and was stopped"});
}

TEST_CASE("a signal ends a run with its report, and leaves no program") {
    const TempFolder folder;
    const auto ran = run({"sh", "-c", R"sh(
        mkfifo in out
        "$0" run --report report --on h0 "echo begun; read $PWD" <>in >out &
        read line <out; kill $!; wait $!; echo $?
        grep -ls "rea[d] $PWD" /proc/[0-9]*/cmdline)sh",
                          RDMALAB_PROGRAM},
                         {.folder = folder.path()});
    CHECK(ran.out == "143\n");
    CHECK(read_file(folder / "report") == Containing{"\"passed\": false"});
}

TEST_CASE("the command that --gdb prints attaches gdb, and a breakpoint costs no simulated time") {
    if (!have_program("gdb")) {
        return;
    }
    const TempFolder folder;
    const auto debugged = run({"sh", "-c", R"sh(
        mkfifo said
        "$0" run --gdb h0 --on h0 "$1 lkey" --report held 2>said &
        exec 3<said; read notice <&3; read -r command <&3
        eval "$command -nx -batch -ex 'tbreak send_with' -ex continue -ex continue"
        wait
        "$0" run --on h0 "$1 lkey" --report free
        cmp held free)sh",
                               RDMALAB_PROGRAM, guest_program("slips")},
                              {.environment = {"DEBUGINFOD_URLS"}, .folder = folder.path()});
    CHECK_MESSAGE(debugged.status == 0, debugged.out, debugged.err);
    CHECK(debugged.out == Containing{"send_with (lkey="});
    CHECK(debugged.out == Containing{"exited with code 01"});
}

/// As "main:12", for the line of slips.c that has this comment.
std::string place_of(std::string_view function, const std::string& comment) {
    const std::string source = read_file(source_path("tests/guest/programs/slips.c"));
    const auto before = std::string_view(source).substr(0, source.find("; // " + comment + "\n"));
    return fmt::format("{}:{}", function, std::ranges::count(before, '\n') + 1);
}

Words places_in(const trace::Trace& trace, const auto& items) {
    Words places;
    for (const auto& item : items) {
        if (item.caller) {
            const trace::Caller& caller = trace[*item.caller];
            CHECK(caller.process == "slips");
            places.push_back(fmt::format("{}:{}", caller.function, caller.line));
        }
    }
    return places;
}

Words places_of_findings(const std::string& slip) {
    const auto ran = run_guests("pair", {{"h0", guest_program("slips") + " " + slip}});
    return places_in(ran.trace, ran.trace.findings);
}

TEST_CASE("a finding names the developer's line" * doctest::test_suite("representative")) {
    if (!guest::knows_symbols) {
        skip("libdw is not installed");
        return;
    }
    const std::string send = place_of("send_with", "send");
    CHECK(places_of_findings("call") == Words{place_of("main", "register")});
    CHECK(places_of_findings("lkey") == Words{send});
    CHECK(places_of_findings("short") == Words{place_of("receive_little", "receive")});
    CHECK(places_of_findings("unready") == Words{place_of("connect_to_itself", "create"), send});
    CHECK(places_of_findings("crash") == Words{place_of("main", "crash")});
    CHECK(places_of_findings("abort") == Words{place_of("main", "abort")});
    CHECK(places_of_findings("hang") ==
          Words{place_of("main", "join"), place_of("await_event", "event")});

    const TempFolder folder;
    const auto ran =
        run_with({"--on", "h0", guest_program("slips") + " lkey", "--trace", folder / "trace"});
    CHECK(ran.err == Containing{"The request was posted by slips (pid "});
    const trace::Trace saved = trace::read_trace_file(folder / "trace").runs.at(0);
    CHECK(std::ranges::count(places_in(saved, saved.events), send) == 1);
}

TEST_CASE("a hang or a crash is put down to its cause") {
    const auto last_complaint = [](const std::string& slip) {
        const auto ran = run_guests("pair", {{"h0", guest_program("slips") + " " + slip}});
        return ran.complaints().empty() ? "" : ran.complaints().back();
    };
    CHECK(last_complaint("unacknowledged") == "guest-stuck-unacknowledged");
    CHECK(last_complaint("srq") == "guest-stuck-unacknowledged");
    CHECK(last_complaint("unarmed") == "stuck-unarmed");
    CHECK(last_complaint("crash; true") == "guest-crashed");
}

TEST_CASE("--strict lets a sound program's TCP greetings and farewells pass") {
    if (have_programs({"ib_send_lat"})) {
        const auto ran = run_with({"--strict", "--seed", "2", "--seeds", "1", "--on", "h0",
                                   "ib_send_lat -n 20", "--on", "h1", "ib_send_lat -n 20 h0"});
        CHECK_MESSAGE(ran.status == 0, ran.err);
    }
}

} // namespace rdmalab::test::of_run
