// What an instructor meets when writing a lesson.

#include "core/base/errors.hpp"
#include "lessons/format/folder.hpp"
#include "tests/lessons/helpers.hpp"

using namespace rdmalab;
using namespace rdmalab::lessons;
using namespace rdmalab::test;

namespace {

Files good_files() {
    return {{"lesson.json", R"({
  "version": 1,
  "backends": ["sim", "hw"],
  "parameters": {"key": "$h1.buffer.rkey"},
  "scenarios": [{"id": "main", "steps": [
    {"id": "connect", "workload": "connected-pair"},
    {"id": "guess", "ask": true},
    {"id": "post", "call": "ibv_post_send", "on": "h0",
     "operation": "RDMA_WRITE", "remote": "h1.buffer", "rkey": "$key"},
    {"id": "bell", "backends": "sim", "watch": {"event": "doorbell"}},
    {"id": "poll", "call": "ibv_poll_cq", "on": "h0",
     "check": [{"value": "$h0.wc.status", "is": "SUCCESS"},
               {"event": "send-posted", "where": {"request.id": 1}, "since": "post"}]}
  ]}]
})"},
            {"en.md", R"(# Title
Summary.
@key: The key
## Main {#main}
### Connect {#connect}
First paragraph.

```sh
# not a heading
```
### Guess {#guess}
Which?
- [ ] This
- [x] That, over
  two lines

Because.
### Post {#post}
### Bell {#bell}
@skip: Hidden.
### Poll {#poll}
)"}};
}

/// The error that comes of one replacement in one file, on loading or else on running.
std::string error_after(const std::string& file, const std::string& from, const std::string& to) {
    Files files = good_files();
    files.emplace("zh.md", files.at("en.md"));
    std::string& text = files.at(file);
    text.replace(text.find(from), from.size(), to);
    return error_of<InputError>([&] { run_lesson(parse_lesson("mine", files, "mine"), {}); });
}

struct Slip {
    std::string file;
    std::string from;
    std::string to;
    int line;
    std::string says;
};

} // namespace

TEST_CASE("a lesson is its definition joined with its prose") {
    const Lesson lesson = parse_lesson("mine", good_files(), "mine");
    const auto english = [](const Localised& text) { return text.in(Language::English); };
    CHECK(english(lesson.title) == "Title");
    CHECK(lesson.summary.in(Language::Chinese) == "Summary.");
    CHECK(english(lesson.parameters.at(0).label) == "The key");

    const auto& steps = lesson.scenarios.at(0).steps;
    CHECK(english(steps.at(0).prose) == "First paragraph.\n\n```sh\n# not a heading\n```");
    const Question question = steps.at(1).question.value_or(Question{});
    CHECK(english(steps.at(1).prose) == "Which?");
    CHECK(english(question.choices.at(question.answer)) == "That, over two lines");
    CHECK(english(question.explanation) == "Because.");
    CHECK(steps.at(2).parameters == std::vector<std::string>{"key"});
    CHECK(english(steps.at(3).skip_reason) == "Hidden.");
    CHECK(run_lesson(lesson, {}).passed());
}

TEST_CASE("each slip is refused with its file, its line and what to write") {
    const std::string json = "lesson.json";
    const std::vector<Slip> slips{
        {json, R"("version": 1)", R"("version": 2)", 2, "rdmalab-lesson version 2"},
        {json, R"("hw")", R"("hardware")", 3, "(choices: sim, hw)"},
        {json, R"("scenarios")", R"("scenario")", 5, "did you mean 'scenarios'?"},
        {json, "connected-pair", "conected-pair", 6, "did you mean 'connected-pair'?"},
        {json, R"("workload")", R"("worklaod")", 6, "did you mean 'workload'?"},
        {json, R"("id": "guess")", R"("id": "connect")", 7, "names another step"},
        {json, R"("id": "guess")", R"("id": "gues")", 7,
         "the nearest is {#guess} at mine/en.md:11"},
        {json, "ibv_post_send", "post_send", 8, "did you mean 'ibv_post_send'?"},
        {json, R"("call": "ibv_post_send")", R"("cal": "ibv_post_send")", 8, "'call'?"},
        {json, R"("on": "h0")", R"("on": "h7")", 8, "unknown host 'h7'"},
        {json, R"("operation")", R"("opration")", 9, "did you mean 'operation'?"},
        {json, "RDMA_WRITE", "WRITE", 9, "did you mean 'RDMA_WRITE'?"},
        {json, "$key", "$kye", 9, "did you mean 'key'?"},
        {json, R"("$key")", "5", 4, "no step uses this parameter"},
        {json, "buffer.rkey", "buffer.rky", 4, "did you mean 'h1.buffer.rkey'?"},
        {json, R"("remote": )", R"("qp": "cq", "remote": )", 9, "of another kind"},
        {json, R"("remote": )", R"("qp": "pq", "remote": )", 9, "unknown object of h0 'pq'"},
        {json, "doorbell", "door-bell", 10, "did you mean 'doorbell'?"},
        {json, "wc.status", "wc.state", 12, "did you mean 'h0.wc.status'?"},
        {json, R"(, "is": "SUCCESS")", "", 12, "say what it should be"},
        {json, R"("is": "SUCCESS")", R"("above": "lots")", 12, "not a number"},
        {json, "request.id", "request.di", 13, "did you mean 'request.id'?"},
        {json, R"("since": "post")", R"("since": "pots")", 13, "did you mean 'post'?"},
        {"en.md", "# Title", "Title", 1, "begin the file with"},
        {"en.md", " {#post}", "", 18, "end the heading with the id"},
        {"en.md", "{#post}", "{#guess}", 18, "has a heading already, at mine/en.md:11"},
        {"en.md", "### Poll", "### Old {#pol}\n### Poll", 21, "did you mean 'poll'?"},
        {"en.md", "[x]", "[ ]", 11, "the one right answer"},
        {"en.md", "@skip: Hidden.", "", 19, "@skip"},
        {"en.md", "Summary.", "@kye: Summary.", 2, "did you mean 'key'?"},
        {"zh.md", "- [ ] This", "- [ ] This\n- [ ] More", 11, "a translation must agree"},
    };
    for (const Slip& slip : slips) {
        const std::string error = error_after(slip.file, slip.from, slip.to);
        CHECK(error == Containing{fmt::format("mine/{}:{}: ", slip.file, slip.line)});
        CHECK(error == Containing{slip.says});
    }
    CHECK(error_after("zh.md", "@key: The key", "") == Containing{"mine/zh.md lacks a line '@key"});
}

TEST_CASE("a folder loads as editors save it") {
    const TempFolder folder;
    for (const auto& [name, text] : good_files()) {
        std::string saved = "\xef\xbb\xbf";
        for (const char letter : text) {
            saved += letter == '\n' ? " \r\n" : std::string(1, letter);
        }
        folder.write("mine/" + name, saved);
    }
    for (const char* given : {"mine", "mine/", "mine/lesson.json"}) {
        const Lesson lesson = load_lesson((folder / given).string());
        CHECK(lesson.name == "mine");
        CHECK(lesson.number == 0);
        CHECK(lesson.scenarios.at(0).steps.at(1).title.in(Language::English) == "Guess");
    }
}

TEST_CASE("a lesson is found by its name or number, and otherwise the nearest is named") {
    CHECK(load_lesson("RDMA-write").number == 2);
    CHECK(load_lesson("3").name == "send-recv");
    CHECK(error_of<InputError>([] { load_lesson("rdma-wirte"); }) ==
          Containing{"did you mean 'rdma-write'?"});
    CHECK(error_of<InputError>([] { load_lesson("no/such"); }) ==
          Containing{"no/such/lesson.json"});
}

TEST_CASE("the example in the manual is a lesson that passes") {
    const std::string manual = read_file(source_path("docs/reference/lesson-format.md"));
    const auto block = [&](const std::string& language) {
        const auto start = manual.find("```" + language + "\n") + language.size() + 4;
        return manual.substr(start, manual.find("```", start) - start);
    };
    const Lesson lesson =
        parse_lesson("example", {{"lesson.json", block("json")}, {"en.md", block("markdown")}}, "");
    CHECK(failures_of(run_lesson(lesson, {})) == "");
}

TEST_CASE("the manual lists the course") {
    const std::string manual = read_file(source_path("docs/reference/course.md"));
    for (const Lesson& listed : load_course()) {
        CHECK(manual == Containing{fmt::format("| {} | `{}` |", listed.number, listed.name)});
    }
}
