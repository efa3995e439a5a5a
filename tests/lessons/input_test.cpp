// Lessons, parameters and answers as people really write them, and what a lesson may not ask for.

#include "core/base/limits.hpp"
#include "lessons/format/problems.hpp"
#include "lessons/format/spelling.hpp"
#include "lessons/format/starter.hpp"
#include "lessons/grading/submissions.hpp"
#include "lessons/progress.hpp"
#include "lessons/runner/comparing.hpp"
#include "tests/lessons/helpers.hpp"

#include <sys/resource.h>

#include <csignal>

namespace rdmalab::lessons {
namespace {

using test::Containing;

const Files plain_files{{"lesson.json", R"({"version": 1, "parameters": {"size": ["1KiB", "2KiB"]},
  "scenarios": [{"id": "main", "steps": [
    {"id": "connect", "workload": "connected-pair", "size": "$size", "text": " Hi！", "mtu": 1024},
    {"id": "guess", "ask": true},
    {"id": "post", "call": "ibv_post_send", "on": "h0", "operation": "RDMA_WRITE", "remote": "h1.buffer"},
    {"id": "poll", "call": "ibv_poll_cq", "on": "h0", "cq": "cq",
     "check": [{"value": "$h0.wc.status", "is": "SUCCESS"}, {"event": "doorbell", "since": "post"}]},
    {"id": "slow", "change": "link", "on": "h0", "width": "1x", "rate": "qdr"},
    {"id": "stat", "tool": "ibstat", "on": "h0", "table": ["port", "rate"], "view": "plot"}]}]})"},
                        {"en.md", R"(# Title
@size: Size
@port: Port
@rate: Rate
## Main {#main}
### Connect {#connect}
### Guess {#guess}
Which?
- [ ] This
- [x] That

Use `<!--` here.
~~~
# code
~~~
### Post {#post}
Set `size`.
### Poll {#poll}
### Slow {#slow}
### Stat {#stat}
)"}};

const Files untidy_files{
    {"Lesson.JSON.txt", R"({"Version": 1, "PARAMETERS": {" Size": ["1 kib", "2KiB"]},
  "scenarios": [{"id": "Main ", "steps": [
    {"ID": "CONNECT", "workload": " Connected-Pair", "size": "＄ＳＩＺＥ", "text": " Hi！", "mtu": "1KiB"},
    {"id": "ｇｕｅｓｓ", "ask": true},
    {"id": "post", "call": "IBV_POST_SEND ", "on": "H0", "operation": "rdma_write", "remote": "H1．Buffer"},
    {"id": "poll", "call": "ibv_poll_cq", "on": " h0", "cq": "CQ",
     "check": [{"value": "$H0.WC.Status ", "is": " success"}, {"event": "Doorbell", "since": "POST"}]},
    {"id": "slow", "change": "Link", "on": "H0：1", "rate": "1xQDR"},
    {"id": "stat", "tool": "ibstat", "on": "h0", "table": ["Port", " RATE"], "view": "Plot"},]}]})"},
    {"EN.MD", R"(
<!-- A note,
## over {#lines} -->
#Title
＠Size：Size
 @ PORT : Port
@rate: Rate <!-- as ibstat has it -->
＃＃　Main　｛＃Main｝
  ### Connect { #connect } ###
###Guess{#GUESS}
Which?
+ [] This
－【Ｘ】That

Use `<!--` here.
~~~
# code
~~~
### Post {#post}
Set `size`.
### Poll {#poll}
### Slow {#slow}
### Stat {#stat}
)"}};

Lesson load_saved(const test::TempFolder& folder, const Files& files, Problems& problems) {
    write_files(folder / "mine", files);
    return load_lesson((folder / "mine").string(), problems);
}

std::string mistakes_in(const Files& files) {
    const test::TempFolder folder;
    Problems problems;
    load_saved(folder, files, problems);
    return join(problems.mistakes(), "\n");
}

/// What a student reads, and what happens.
std::string account_of(const Files& files) {
    const test::TempFolder folder;
    Problems problems;
    const Lesson lesson = load_saved(folder, files, problems);
    problems.refuse_mistakes();
    const LessonRun run = run_lesson(lesson, {});
    CHECK(test::failures_of(run) == "");
    std::vector<std::string> parts{lesson.title.in({}), lesson.summary.in({}),
                                   lesson.scenarios.at(0).name};
    for (const Step* step : steps_of(lesson)) {
        const StepResult& result = test::step_of(run, step->id);
        parts.insert(parts.end(),
                     {step->id, step->title.in({}), step->prose.in({}), join(step->parameters, " "),
                      result.found, std::to_string(result.end)});
        if (const auto& question = step->question) {
            parts.insert(parts.end(), {question->choices.at(0).in({}), letter_of(question->answer),
                                       question->explanation.in({})});
        }
        for (const auto& row : in_words(result.table, lesson, {})) {
            parts.push_back(join(row, " "));
        }
    }
    return join(parts, "|");
}

std::string error_of_step(const std::string& keys) {
    return test::error_of<InputError>([&] {
        run_lesson(test::small_lesson(R"({"id": "a", "workload": "connected-pair", "size": "16MiB"},
                                         {"id": "b", )" +
                                          keys + "}",
                                      {"a", "b"}),
                   {});
    });
}

std::string repeated(std::string_view pattern, std::size_t count) {
    std::string text;
    for (std::size_t i = 0; i < count; ++i) {
        text += fmt::format(fmt::runtime(pattern), i);
    }
    return text;
}

TEST_CASE("a lesson is the same in any letter case, width and spacing, and as Notepad names it") {
    const std::string plain = account_of(plain_files);
    CHECK(plain == Containing{"Use `<!--` here.\n~~~\n# code\n~~~"});
    CHECK(plain == Containing{"Port Rate|h0 1xQDR"});
    CHECK(account_of(untidy_files) == plain);
}

TEST_CASE("two files that could both be a lesson's prose are refused") {
    Files files = plain_files;
    files["en.md.txt"] = files.at("en.md");
    CHECK(mistakes_in(files) == Containing{"both 'en.md' and 'en.md.txt'"});
}

TEST_CASE("each full-width character has its ASCII form, and Chinese text keeps its own") {
    CHECK(half_width("！？＠Ｚ＿｀ｚ～\u3000１。５") == "!?@Z_`z~ 1.5");
    CHECK(tidy(" 你好，世界 ") == "你好，世界");
    CHECK(half_width("\xef\xbc") == "\xef\xbc");
    const Assignment typed = assignment_in(" ＲＫｅｙ ＝ ０ｘ１ ").value_or(Assignment{});
    CHECK((typed.name == "rkey" && typed.value == "0x1"));
}

TEST_CASE("a choice is found however its value is typed") {
    const std::vector<std::string> choices{"64KiB", "1.5us", "100g", "EDR", "A|B", "14"};
    for (const auto& [typed, meant] : std::map<std::string, std::string>{{"65536", "64KiB"},
                                                                         {"64 kib", "64KiB"},
                                                                         {"1500 ns", "1.5us"},
                                                                         {"100G", "100g"},
                                                                         {"100 Gb/s", "100g"},
                                                                         {"4xEDR", "EDR"},
                                                                         {"a | b", "A|B"},
                                                                         {"0xe", "14"},
                                                                         {"64kB", ""},
                                                                         {"1xEDR", ""},
                                                                         {"25g", ""}}) {
        const std::string* choice = choice_meant(typed, choices);
        CHECK_MESSAGE((choice != nullptr ? *choice : "") == meant, typed);
    }
}

TEST_CASE("a message in Chinese can be checked where it arrives") {
    const Lesson lesson = test::small_lesson(
        R"({"id": "a", "workload": "connected-pair", "text": "你好，世界",
            "check": {"memory": "h0.buffer", "is": "你好，世界"}},
           {"id": "b", "workload": "connected-sockets"},
           {"id": "c", "workload": "socket-message", "text": "你好", "check": {"value": "$c.text", "is": "你好"}})",
        {"a", "b", "c"});
    CHECK(test::failures_of(run_lesson(lesson, {})) == "");
}

TEST_CASE("only a star is special in what a check wants") {
    CHECK(fits("[exit 1]", "*[exit 1]"));
    CHECK_FALSE(fits("Who!", "Who?"));
}

TEST_CASE("a key that would do nothing, or a value that could mean anything, is refused") {
    for (const auto& [keys, cause] : std::map<std::string, std::string>{
             {R"("change": "settle", "on": "h0")", "unknown key 'on'"},
             {R"("change": "link", "on": "h0", "cable": "pull", "width": "1x")", "keep one"},
             {R"("call": "ibv_post_send", "on": "h0", "rkey": 7)", "needs \"remote\""},
             {R"("workload": "incast", "for": "1ms", "size": 1, "cases": {})", "keep one"},
             {R"("ask": false)", "leave the step out"},
             {R"("check": {"value": "2 us", "below": 5})", "give it a unit"}}) {
        const std::string error = error_of_step(keys);
        CHECK(error == Containing{"lesson.json:2: "});
        CHECK(error == Containing{cause});
    }
}

TEST_CASE("a lesson reaches no file outside its folder") {
    const test::TempFolder folder;
    const std::string fabric =
        folder.write("private.json", R"({"hosts": ["a", "b"], "links": [["a", "b"]]})");
    for (const char* naming :
         {R"("{}")", R"("{}:rate=qdr")", R"("pair:adapter={}")", R"("pair:partitions={}")",
          R"({{"hosts": ["a"], "profiles": ["{}"]}})"}) {
        CHECK(error_of_step(R"("workload": "compare", "cases": {"x": {}}, "fabric": )" +
                            fmt::format(fmt::runtime(naming), fabric)) ==
              Containing{"own folder has no file"});
    }
    CHECK(error_of_step(R"("workload": "incast", "cases": {"x": {"adapter": ")" + fabric +
                        "\"}}") == Containing{"own folder has no file"});
}

TEST_CASE("a lesson that asks for too much is refused") {
    CHECK(error_of_step(R"("call": "ibv_post_send", "on": "h0", "count": 4096)") ==
          Containing{"would send 65536 MiB"});
    CHECK(error_of_step(R"("workload": "bench", "size": "16MiB")") == Containing{"would send"});
    CHECK(error_of_step(R"("call": "cudaMalloc", "size": "16MiB", "on": [)" +
                        repeated(R"("h0",)", 16) + "]") == Containing{"buffers are over"});

    const auto with = [](const char* name, std::string text) {
        Files files = plain_files;
        files[name] = std::move(text);
        return mistakes_in(files);
    };
    CHECK(with("en.md", std::string(limits::lesson_text_bytes + 1, 'a')) == Containing{"1 MiB"});
    CHECK(with("en.md", "# T\n" + repeated("- [ ] {}\n", 27)) == Containing{"en.md:28: "});
    CHECK(with("lesson.json", R"({"scenarios": [{"id": "main", "steps": [)" +
                                  repeated("{},", limits::lesson_items) + "]}]}") ==
          Containing{"too many steps"});
    CHECK(with("lesson.json", R"({"parameters": {"size": [["$size"]]}, "scenarios": []})") ==
          Containing{"a parameter's value is"});
    CHECK(split(with("en.md", repeated("@\n", 1000)), '\n').size() == 201);
}

TEST_CASE("a newer format is the only complaint") {
    for (const auto& [file, format] :
         Files{{"lesson.json", "lesson"}, {"exercise.json", "exercise"}}) {
        Files files = plain_files;
        files["en.md"] = "No title";
        files[file] = R"({"novelty": 1, "version": 2})";
        const std::string mistakes = mistakes_in(files);
        CHECK(mistakes == Containing{"format rdmalab-" + format + " version 2"});
        CHECK(split(mistakes, '\n').size() == 1);
    }
}

TEST_CASE("every mistake of an exercise is told") {
    Files files = plain_files;
    files["exercise.json"] = R"({"submit": "absent.c",
        "memory": "little",
        "cases": [{"id": "a", "pionts": 1,
                   "faults": "dorp",
                   "run": {"on": "h9", "command": "true"}},
                  {"id": "A", "run": {"on": "H0", "command": "true"}}]})";
    const std::string mistakes = mistakes_in(files);
    for (int line = 1; line <= 6; ++line) {
        CHECK(mistakes == Containing{fmt::format("mine/exercise.json:{}: ", line)});
    }
    CHECK(split(mistakes, '\n').size() == 6);
}

TEST_CASE("a failed check keeps what it quotes out of any translation") {
    Problems problems;
    run_lesson(
        test::small_lesson(R"({"id": "a", "check": {"value": "no {0} file", "is": "x"}})", {"a"}),
        {}, problems);
    const auto shout = [](std::string_view) { return std::string("{2}!"); };
    CHECK(problems.all().at(0).cause(shout) == "no {0} file!");
}

TEST_CASE("answers are read as a student may have typed and saved them") {
    const test::TempFolder folder;
    const Lesson lesson = parse_lesson("Lab", plain_files, "Lab");
    const auto answers_with = [&](const std::string& answer) {
        return read_answers(
            folder.write("class/Ann.JSON.txt",
                         R"({"Lessons": {"LAB ": {"answers": {"Guess": )" + answer + "}}}}"),
            lesson);
    };
    for (const char* typed : {R"("B")", R"-(" (b) ")-", R"("ｂ。")", R"("（Ｂ）")"}) {
        CHECK_MESSAGE(answers_with(typed).at("guess") == 1, typed);
    }
    CHECK(answers_with(R"("")").empty());
    CHECK(test::error_of([&] { answers_with("2"); }) == Containing{":1: '2' is not an answer"});

    const grading::Wanted wanted{.names = {"answers.json"}};
    const grading::Submission ann = submissions_in(folder / "class", wanted).at(0);
    CHECK(ann.student == "Ann");
    CHECK(std::holds_alternative<grading::Located>(locate(ann, wanted)));
}

TEST_CASE("no name of a lesson's folder damages the file of progress") {
    const test::TempFolder folder;
    ProgressFile student(folder / "progress.json");
    for (const char* name : {"lab", "Lab", "\xca\xb5\xd1\xe9", "\xca\xb5\xd1\xe9"}) {
        const Lesson lesson = parse_lesson(name, plain_files, name);
        student.record(lesson, {.step = 2});
        CHECK(standing_in(lesson, read_progress(folder / "progress.json")).step == 2);
    }
}

TEST_CASE("a new lesson that cannot be written whole leaves nothing") {
    const test::TempFolder folder;
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    // Only the schema is larger.
    const rlimit small{.rlim_cur = 8192, .rlim_max = usual.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    const std::string error = test::error_of([&] { write_starter(folder / "mine"); });
    setrlimit(RLIMIT_FSIZE, &usual);
    static_cast<void>(std::signal(SIGXFSZ, handler));
    CHECK(error == Containing{"cannot write"});
    CHECK(std::filesystem::is_empty(folder.path()));
}

} // namespace
} // namespace rdmalab::lessons
