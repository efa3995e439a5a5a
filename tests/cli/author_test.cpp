// Writing a lesson, and keeping a student's progress.

#include "tests/cli/program.hpp"

#include <thread>

using namespace rdmalab;
using test::Containing;

namespace {

struct Author {
    Author() { REQUIRE(run("lesson new mine").status == 0); }

    test::Outcome run(const std::string& arguments, const std::string& input = {}) const {
        return test::rdmalab(arguments,
                             {.input = input,
                              .environment = {"XDG_STATE_HOME=" + folder.path().string()},
                              .folder = folder.path()});
    }

    /// Returns the place, as "mine/en.md:3: ".
    std::string edit(const std::string& file, const std::string& from,
                     const std::string& to) const {
        std::string text = test::read_file(folder / ("mine/" + file));
        const auto at = text.find(from);
        REQUIRE(at != std::string::npos);
        folder.write("mine/" + file, text.replace(at, from.size(), to));
        return "mine/" + file + ":" + std::to_string(split(text.substr(0, at), '\n').size()) + ": ";
    }

    test::TempFolder folder;
};

} // namespace

TEST_CASE("a new lesson passes in both languages, and is never overwritten") {
    const Author author;
    CHECK(author.run("lesson check mine").status == 0);
    CHECK(author.run("lesson run mine --lang zh").out == Containing{"我的第一课"});
    author.edit("en.md", "My first", "My own");
    const auto again = author.run("lesson new mine");
    CHECK(again.status == 2);
    CHECK(again.err == Containing{"exists already"});
    CHECK(test::read_file(author.folder / "mine/en.md") == Containing{"My own"});
}

TEST_CASE("lesson check reports every problem at its line") {
    const Author author;
    const std::string json = "lesson.json";
    std::vector<std::string> wanted;
    int status = 2;
    SUBCASE("in the files") {
        wanted = {author.edit(json, R"("text")", R"("txet")") + "unknown key 'txet'",
                  author.edit(json, R"("operation")", R"("opration")") + "unknown key",
                  author.edit(json, "dma-written", "dma-writen") + "unknown event",
                  author.edit(json, R"(, "is": 0)", "") + "say what it should be",
                  author.edit("en.md", "@skip:", "@skip") + "write a label as",
                  author.edit("zh.md", "{#poll}", "{#pol}") + "unknown step"};
    }
    SUBCASE("in the prose, though the JSON is bad") {
        wanted = {author.edit(json, R"("version": 1,)", R"("version": one,)") + "bad JSON",
                  author.edit("en.md", " {#post}", "") + "end the heading"};
    }
    SUBCASE("that only a run finds") {
        wanted = {author.edit(json, "wc.status", "wc.state") + "unknown result",
                  author.edit(json, R"("is": "Hello")", R"("is": "Bye")") + "step 'poll' expected",
                  author.edit(json, R"("1ms")", R"("soon")") + "'soon' is not a time",
                  author.edit(json, R"("value": "$h1.wc.count")", R"("finding": "wrong-kye")") +
                      "unknown finding 'wrong-kye'; did you mean 'wrong-key'?"};
    }
    SUBCASE("that are claims which fail") {
        status = 1;
        wanted = {author.edit(json, "SUCCESS", "FAILURE") + "step 'poll' expected",
                  author.edit(json, R"("is": "Hello")", R"("is": "Bye")") + "step 'poll' expected"};
    }
    const auto outcome = author.run("lesson check mine");
    CHECK(outcome.status == status);
    for (const std::string& line : wanted) {
        CHECK(outcome.out == Containing{line});
    }
    const json::Value report = json::parse(author.run("lesson check mine --json").out, "report");
    CHECK_FALSE(report.at("passed").boolean());
    CHECK(report.at("problems").array().size() >= wanted.size());
    CHECK(report.at("problems").array().at(0).at("line").whole() > 0);
}

TEST_CASE("the schema takes the course and refuses slips" * doctest::test_suite("long")) {
    if (test::run({"/usr/bin/python3", "-c", "import jsonschema"}).status != 0) {
        test::skip("python3-jsonschema is not installed");
        return;
    }
    const Author author;
    CHECK(author.run("lesson schema").out ==
          test::read_file(author.folder / "mine/lesson.schema.json"));
    // Python reads no comments.
    const auto plain = [](const std::filesystem::path& file) {
        return json::dump(json::parse(test::read_file(file), file.string())) + '\n';
    };
    const std::string starter = plain(author.folder / "mine/lesson.json");
    std::string lessons = starter;
    std::string verdicts = "True\n";
    for (const std::string& name : test::lesson_names()) {
        lessons += plain(test::source_path("lessons/course/" + name + "/lesson.json"));
        verdicts += "True\n";
    }
    for (const auto& [from, to] :
         std::vector<std::pair<std::string, std::string>>{{"scenarios", "scenario"},
                                                          {"\"hw\"", "\"real\""},
                                                          {"connected-pair", "pair"},
                                                          {"\"text\"", "\"txet\""},
                                                          {"\"ask\"", "\"aks\""},
                                                          {"ibv_post_send", "post_send"},
                                                          {"\"operation\"", "\"entries\""},
                                                          {"dma-written", "dma"},
                                                          {"\"is\"", "\"equals\""},
                                                          {"\"memory\"", "\"bytes\""},
                                                          {"guess", "a guess"},
                                                          {"\"on\"", "\"qp\""}}) {
        lessons += std::string(starter).replace(starter.find(from), from.size(), to);
        verdicts += "False\n";
    }
    const auto judged = test::run({"/usr/bin/python3", "-c", R"(
import json, sys, jsonschema
schema = json.load(open("mine/lesson.schema.json"))
jsonschema.Draft7Validator.check_schema(schema)
for line in sys.stdin:
    print(jsonschema.Draft7Validator(schema).is_valid(json.loads(line)))
)"},
                                  {.input = lessons, .folder = author.folder.path()});
    CHECK_MESSAGE(judged.out == verdicts, judged.err);
}

TEST_CASE("--step keeps the place and the first answer, until they are reset") {
    const Author student;
    student.run("lesson run rdma-write --step");
    CHECK_FALSE(std::filesystem::exists(student.folder / "rdmalab"));

    student.run("lesson run rdma-write --step", "\nd\n\nq\n");
    const auto resumed = student.run("lesson run rdma-write --step", "b\nq\n");
    CHECK(resumed.out == Containing{"Going on at step 3"});
    CHECK(resumed.out == Containing{"Right: it is d."});
    CHECK(student.run("lesson list").out == Containing{" 3/"});
    CHECK(student.run("lesson answers rdma-write").out == Containing{": \"d\""});

    CHECK(student.run("lesson reset").status == 2);
    student.run("lesson reset send-recv");
    CHECK(student.run("lesson answers").out == Containing{"rdma-write"});
    student.run("lesson reset rdma-write");
    CHECK(student.run("lesson answers").err == Containing{"no answers yet"});
}

TEST_CASE("progress that cannot be read is never overwritten") {
    const Author student;
    const std::string later = R"({"format": "rdmalab-progress", "version": 2})";
    const auto file = student.folder.write("rdmalab/progress.json", later);
    const auto outcome = student.run("lesson run mine --step", "\nb\nq\n");
    CHECK(outcome.status == 0);
    CHECK(outcome.err == Containing{"made by a newer rdmalab"});
    CHECK(student.run("lesson reset --all").status == 2);
    CHECK(test::read_file(file) == later);

    for (const char* damage : {"{first", "{second"}) {
        student.folder.write("rdmalab/progress.json", damage);
        student.run("lesson run mine --step", "\nb\nq\n");
    }
    CHECK(test::read_file(file.string() + ".damaged") == "{first");
    CHECK(test::read_file(file.string() + ".damaged-2") == "{second");
    CHECK(test::read_file(file) == Containing{R"("guess": "b")"});
}

TEST_CASE("programs that run at once keep each other's progress") {
    const Author student;
    constexpr std::size_t count = 4;
    std::string moves = "\nb\n";
    for (int turn = 0; turn < 10; ++turn) {
        moves += "\nb\n";
    }
    std::vector<std::jthread> programs;
    for (std::size_t number = 0; number < count; ++number) {
        const std::string name = "copy" + std::to_string(number);
        std::filesystem::copy(student.folder / "mine", student.folder / name);
        programs.emplace_back([&, name] { student.run("lesson run --step " + name, moves); });
    }
    programs.clear();
    const json::Value kept = json::parse(student.run("lesson answers").out, "answers");
    CHECK(kept.at("lessons").object().size() == count);
}
