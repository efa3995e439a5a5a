#include "core/base/file_format.hpp"
#include "core/base/files.hpp"
#include "core/base/json_codec.hpp"
#include "tests/support/support.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace rdmalab::test {
namespace {

struct Record {
    std::uint8_t small = 1;
    std::optional<Duration> wait{};
    std::vector<std::string> words{};
    RDMALAB_FIELDS(small, wait, words)
};

std::string complaint_about(std::string_view text) {
    return error_of<InputError>([&] { json::from_json<Record>(json::parse(text, "f.json")); });
}

TEST_CASE("times and sizes are read as people type them") {
    CHECK(parse_duration("1.5us") == Duration(1500ns));
    CHECK(parse_duration(" 10 MS ") == Duration(10ms));
    CHECK(parse_duration("2µs") == Duration(2us));
    CHECK(parse_size("64KiB") == 65536);
    CHECK(parse_size("1 MB") == 1'000'000);
    for (const std::string_view bad : {"", "5", "-1us", "1 fortnight", "nan s", "inf s", "1e30s"}) {
        CHECK_FALSE(parse_duration(bad));
    }
    CHECK(to_text(Duration(1'234'567)) == "1.235 us");
}

TEST_CASE("a size is binary or decimal as in GNU's tools, and never a part of a byte") {
    for (const std::string_view text : {"64K", "64 kib", "64\u00a0KiB\u3000", "65536 bytes",
                                        "65536.0", "6.5536E+04", "65.536kB", "６４Ｋ"}) {
        CHECK(parse_size(text) == 65536);
    }
    CHECK(parse_size("64KB") == 64'000);
    for (const std::string_view bad : {"", "B", "1.5", "2.000", "1,500", "-1", "nan", "1e30"}) {
        CHECK_FALSE(parse_size(bad));
    }
    CHECK(parse_duration("3 usec") == Duration(3us));
    CHECK(parse_duration("2min") == Duration(120s));
    CHECK(parse_duration("0.0") == Duration{});
}

TEST_CASE("a deadline never overflows") {
    CHECK(deadline_after(1s, forever) == forever);
    CHECK(deadline_after(1s, 2s) == Duration(3s));
}

TEST_CASE("numbers and bytes are read whole or not at all") {
    CHECK(parse_unsigned("0x1F") == 31);
    for (const std::string_view bad : {"", "0x", "12abc", "-1", "18446744073709551616"}) {
        CHECK_FALSE(parse_unsigned(bad));
    }
    CHECK(to_hex(parse_hex("00fFa5").value()) == "00ffa5");
    CHECK_FALSE(parse_hex("abc"));
    CHECK_FALSE(parse_hex("zz"));
}

TEST_CASE("an unknown choice names the nearest") {
    CHECK(nearest("write", {"wire", "rdma-write"}) == "rdma-write");
    CHECK(unknown_choice("shape", "stra", {"pair", "star"}) ==
          "unknown shape 'stra'; did you mean 'star'? (choices: pair, star)");
    CHECK(unknown_choice("shape", "torus", {"pair", "star"}) ==
          "unknown shape 'torus' (choices: pair, star)");
}

TEST_CASE("JSON may have comments, trailing commas and any letter case") {
    const auto record = json::from_json<Record>(json::parse(
        R"({"Small": "0x10", /* , */ "wait": "2us", "words": ["a,]", "//",], } // end)", "f.json"));
    CHECK(record.small == 16);
    CHECK(record.wait == Duration(2us));
    CHECK(record.words == std::vector<std::string>{"a,]", "//"});
}

TEST_CASE("JSON may be pasted from a chat, a web page or Python") {
    const json::Value pasted =
        json::parse("```json\n｛\u00a0\" On \"：True， # yes\n\"n\": \" 2.5\", \"m\": 1E3, "
                    "\"text\": \"True，\u00a0# /*\"，｝\n```\n",
                    "f");
    CHECK(pasted.at("on").boolean());
    CHECK(pasted.at("n").number() == 2.5);
    CHECK(pasted.at("m").whole() == 1000);
    CHECK(pasted.at("text").string() == "True，\u00a0# /*");
    CHECK(pasted.at("text").place() == "f:3");
    CHECK(complaint_about("/*\n*/{“small”: 1}") ==
          "f.json:2: bad JSON: write a plain \" in place of “");
    CHECK(complaint_about("{'small': 1}") == Containing{"in place of '"});
    CHECK(complaint_about("{} /* cut") == Containing{"bad JSON"});
    CHECK(complaint_about(R"({"small": 1.5})") == Containing{"expected a whole number"});
    CHECK(complaint_about(R"({"small": 1, " small": 2})") == Containing{"given twice"});
}

TEST_CASE("a newer format is refused by name") {
    constexpr FileFormat format{"rdmalab-test", 2};
    const auto checked = [&](std::string_view text) {
        return format.check(json::parse(text, "f"));
    };
    CHECK(checked("{}") == 1);
    CHECK(checked(dump(format.header())) == 2);
    CHECK(error_of<NewerFormat>([&] { checked(R"({"version": 3})"); }) ==
          "f:1: made by a newer rdmalab: format rdmalab-test version 3, this one reads up to 2");
    CHECK(error_of([&] { checked(R"({"version": 0})"); }) == Containing{"start at 1"});
    CHECK(error_of([&] { checked(R"({"format": "other", "version": 3})"); }) ==
          Containing{"this is 'other', not 'rdmalab-test'"});
}

TEST_CASE("an object of any size is written in order, and each key once") {
    for (const std::size_t size : {std::size_t{3}, std::size_t{1000}}) {
        json::Value object = json::Object{};
        for (std::size_t number = size; number > 0; --number) {
            object.add(std::to_string(number), number);
        }
        object.add("2", "again");
        const json::Value read = json::parse(json::dump(object), "dumped");
        CHECK(read.object().size() == size);
        CHECK(read.object().back().key == "1");
        CHECK(read.at("2").string() == "again");
    }
}

TEST_CASE("a complaint about JSON names the line") {
    CHECK(complaint_about("{\n\"small\": 256\n}") == "f.json:2: 256 is too large; the most is 255");
    CHECK(complaint_about("{\n\n\"smal\": 1}") ==
          Containing{":3: unknown key 'smal'; did you mean 'small'?"});
    CHECK(complaint_about("{\"small\": 1,\n\"SMALL\": 2}") ==
          Containing{":2: the key 'SMALL' is given twice"});
    CHECK(complaint_about("{\"words\":\n[1]}") == Containing{":2: expected text in quotes"});
    CHECK(complaint_about("{\n\"small\" 1}") == Containing{":2: bad JSON"});
    std::string many = "{";
    for (char key = 'a'; key <= 'z'; ++key) {
        many += fmt::format("\"{}\": 0,\n", key);
    }
    CHECK(complaint_about(many + "\"B\": 0}") == Containing{":27: the key 'B' is given twice"});
    CHECK(complaint_about(R"({"small\u0000": 1})") == Containing{R"('small\x00'; did you mean)"});
    CHECK(complaint_about("{/") == Containing{"bad JSON"});
    CHECK(complaint_about(std::string(1000, '[')) == Containing{"nested more than"});
}

TEST_CASE("text files read the same however they were saved") {
    using namespace std::string_view_literals;
    const TempFolder folder;
    for (const auto saved : {"a\n中"sv,
                             "\xef\xbb\xbf"
                             "a\r\n中"sv,
                             "a\r中"sv,
                             "\xff\xfe"
                             "a\0\n\0\x2d\x4e"sv,
                             "\xfe\xff\0a\0\n\x4e\x2d"sv}) {
        CHECK(read_text_file(folder.write("file", saved)) == "a\n中");
    }
    CHECK(error_of([&] { read_text_file(folder.write("bare", "a\0b\0"sv)); }) ==
          Containing{"UTF-16 without a BOM"});
    CHECK(error_of([&] { read_text_file(folder / "fiel"); }) ==
          Containing{"nearest name is '" + (folder / "file").string()});
    CHECK(error_of([&] { read_text_file(folder.path()); }) == Containing{"is a folder"});
}

TEST_CASE("an output file appears only when it is whole") {
    const TempFolder folder;
    const auto path = folder.write("out", "old");
    OutputFile(path).stream() << "abandoned";
    CHECK(read_file(path) == "old");
    CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);

    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    OutputFile file(path);
    file.stream() << "new";
    file.commit();
    CHECK((std::filesystem::status(path).permissions() == std::filesystem::perms::owner_all));
    CHECK(read_file(path) == "new");
    CHECK(error_of([&] { OutputFile(folder / "no/such"); }) == Containing{"cannot write"});
}

TEST_CASE("an output file replaces what a link leads to, and keeps the link") {
    const TempFolder folder;
    const auto real = folder.write("deep/other", "").replace_filename("real");
    std::filesystem::create_symlink("deep/real", folder / "link");
    for (const std::string text : {"made", "replaced"}) {
        OutputFile file(folder / "link");
        file.stream() << text << std::flush;
        CHECK((!exists(real) || read_file(real) == "made"));
        file.commit();
        CHECK(read_file(real) == text);
        CHECK(is_symlink(folder / "link"));
    }
    OutputFile(folder / std::string(255, 'n')).commit();
    CHECK(exists(folder / std::string(255, 'n')));
    std::filesystem::create_symlink("loop", folder / "loop");
    CHECK(error_of([&] { OutputFile(folder / "loop"); }) == Containing{"cannot write"});
}

TEST_CASE("a signal in the middle of a write leaves the old file") {
    for (const int signal : {SIGINT, SIGPIPE, SIGKILL}) {
        const TempFolder folder;
        const auto path = folder.write("out", "old");
        const pid_t child = fork();
        if (child == 0) {
            OutputFile file(path);
            file.stream() << "half" << std::flush;
            static_cast<void>(std::signal(signal, SIG_DFL));
            _exit(std::raise(signal));
        }
        int status = 0;
        REQUIRE(waitpid(child, &status, 0) == child);
        CHECK(WTERMSIG(status) == signal);
        CHECK(read_file(path) == "old");
        CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
    }
}

TEST_CASE("tests can run an outside program") {
    const Outcome outcome = run({"sh", "-c", "cat; echo $A${HOME-none} >&2; exit 3"},
                                {.input = "in", .environment = {"A=1", "HOME"}});
    CHECK(outcome.status == 3);
    CHECK(outcome.out == "in");
    CHECK(outcome.err == "1none\n");
}

} // namespace
} // namespace rdmalab::test
