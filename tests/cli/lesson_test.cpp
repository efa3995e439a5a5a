#include "tests/cli/program.hpp"
#include "tests/support/capture.hpp"
#include "views/text/unicode.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

using namespace rdmalab;
using test::Containing;

namespace {

bool lacks(std::string_view text, std::string_view part) {
    return text.find(part) == std::string_view::npos;
}

/// A placeholder that found no value, as "{qp}". C code has no brace before a letter.
bool has_placeholder(std::string_view line) {
    return std::ranges::adjacent_find(line, [](char brace, char next) {
               return brace == '{' && next >= 'a' && next <= 'z';
           }) != line.end();
}

} // namespace

TEST_CASE("every lesson passes, fits 80 columns and leaves nothing unworded, in both languages" *
          doctest::test_suite("long")) {
    for (const std::string& name : test::lesson_names()) {
        for (const std::string_view language : {"en", "zh"}) {
            const auto outcome =
                test::rdmalab(fmt::format("lesson run {} --lang {}", name, language));
            CAPTURE(name);
            CHECK(outcome.status == 0);
            CHECK(outcome.err == "");
            std::istringstream lines(outcome.out);
            bool is_a_programs = false; // What a program prints is shown as it is.
            for (std::string line; std::getline(lines, line);) {
                is_a_programs = (line.starts_with("    h") && !lacks(line, "$ ")) ||
                                (is_a_programs && (line.empty() || line.starts_with("    ")));
                const bool is_sound = (is_a_programs || views::columns_of(line) <= 80) &&
                                      !has_placeholder(line) && lacks(line, "\x1b") &&
                                      lacks(line, "terminal.");
                CHECK_MESSAGE(is_sound, line);
            }
        }
    }
}

TEST_CASE("two processes with one seed write the same bytes") {
    const auto everything = [](int seed) {
        const test::TempFolder folder;
        const auto outcome = test::rdmalab(
            fmt::format("lesson run send-recv --fault loss:rate=0.3 --seed {} --pcap p --trace t",
                        seed),
            {.folder = folder.path()});
        return std::array{outcome.out, test::read_file(folder / "t"),
                          test::read_file(folder / "p")};
    };
    const auto first = everything(7);
    const bool repeats = first == everything(7);
    const bool packets_differ = first.back() != everything(8).back();
    CHECK(repeats);
    CHECK(packets_differ);
}

TEST_CASE("--json reports a broken run with its finding") {
    const json::Value run = test::report("lesson run rdma-write --set rkey=7");
    CHECK(run.at("lesson").string() == "rdma-write");
    CHECK(run.at("backend").string() == "sim");
    CHECK_FALSE(run.at("passed").boolean());
    CHECK(json::dump(run.at("steps")) == Containing{".wr.rdma.rkey = 0x00000007"});
    const json::Value& finding = run.at("findings").array().at(0);
    CHECK(finding.at("host").string() == "h1");
    CHECK(finding.at("time_ns").whole() > 0);
    CHECK(finding.at("message").string() == Containing{"0x00000007"});
    CHECK(test::rdmalab("lesson check rdma-write --set rkey=7").status == 1);
}

TEST_CASE("tshark dissects a lesson's capture, SMPs included") {
    if (!test::have_program("tshark")) {
        return;
    }
    const test::TempFolder folder;
    REQUIRE(test::rdmalab("lesson run rdma-write --pcap p", {.folder = folder.path()}).status == 0);
    const auto dissect = [&](const std::string& filter) {
        return test::tshark_says(folder / "p", {"-Y", filter});
    };
    const std::string packets = dissect("infiniband");
    for (const std::string wanted :
         {"SubnGet(NodeInfo)", "SubnSet(PortInfo)", "RDMA Write Only", "Acknowledge"}) {
        CHECK(packets == Containing{wanted});
    }
    CHECK(dissect("_ws.malformed || _ws.expert.severity >= warning || !infiniband") == "");
}

TEST_CASE("a write crosses a real cluster of 582 adapters") {
    const auto cluster = test::shared_path("topologies/ndr_dgx.ibnetdiscover");
    if (!cluster) {
        return;
    }
    const test::RunOptions beside{.folder = cluster->parent_path()};
    const json::Value fabric = test::report("fabric show ndr_dgx.ibnetdiscover", beside);
    CHECK(fabric.at("adapters").whole() == 582);
    CHECK(fabric.at("link_rates").at("4xNDR").whole() == 1114);
    CHECK(fabric.at("nodes").array().size() == 582 + fabric.at("switches").whole());
    const auto run = test::rdmalab("lesson run rdma-write --fabric ndr_dgx.ibnetdiscover", beside);
    CHECK(run.status == 0);
    CHECK(run.out == Containing{"Fabric ndr_dgx.ibnetdiscover"});
}

TEST_CASE("with no command and no display, the first lesson runs, in the locale's language") {
    CHECK(test::rdmalab("").out == Containing{"connect-qp passed."});
    CHECK(test::rdmalab("", {.environment = {"LANG=zh_CN.UTF-8"}}).out ==
          Containing{"后端：模拟器"});
    CHECK(test::rdmalab("", {.environment = {"LANG=zh_CN.UTF-8", "LC_ALL=C"}}).out ==
          Containing{"Backend: the simulator"});
}

TEST_CASE("only a terminal gets colour, and not under NO_COLOR") {
    if (!test::have_program("script")) {
        return;
    }
    const auto on_terminal = [](const std::string& no_color) {
        return test::run({"script", "-qec", "\"$PROGRAM\" lesson list", "/dev/null"},
                         {.environment = {"PROGRAM=" RDMALAB_PROGRAM, "TERM=xterm", no_color}})
            .out;
    };
    CHECK(on_terminal("NO_COLOR") == Containing{"\x1b[1m"});
    const std::string plain = on_terminal("NO_COLOR=1");
    CHECK(plain == Containing{"connect-qp"});
    CHECK(lacks(plain, "\x1b"));
}

TEST_CASE("--step") {
    const auto step = [](const std::string& input) {
        return test::rdmalab("lesson run rdma-write --step", {.input = input});
    };
    SUBCASE("carries on when the input ends") {
        const auto outcome = step("");
        CHECK(outcome.status == 0);
        CHECK(outcome.out == Containing{"rdma-write passed."});
    }
    SUBCASE("keeps the answer back until the student has given one") {
        const auto quitting = step("\nq\n");
        CHECK(quitting.status == 0);
        CHECK(quitting.out == Containing{"d) None"});
        CHECK(lacks(quitting.out, "one-sided"));
        CHECK(step("\nzz\nD\nq\n").out == Containing{"Right: it is d."});
        CHECK(step("\na\nq\n").out == Containing{"Not quite: it is d."});
    }
    SUBCASE("runs again after a change, and again when it is undone") {
        const auto broken = step("\n\n\nrkey=7\n");
        CHECK(broken.status == 1);
        CHECK(broken.out == Containing{".wr.rdma.rkey = 0x00000007"});
        CHECK(step("\n\n\nrkey=7\nrkey=\n").status == 0);
    }
    SUBCASE("survives a bad change") {
        const auto outcome = step("rky=7\nrkey=many\n");
        CHECK(outcome.status == 0);
        CHECK(outcome.err == Containing{"did you mean 'rkey'?"});
    }
}

TEST_CASE("a hardware run names its devices, and shows nothing simulated" *
          doctest::test_suite("softroce")) {
    CHECK(test::rdmalab("doctor").out == Containing{"Port 1: ACTIVE, Ethernet"});
    const auto outcome = test::rdmalab("lesson run rdma-write --backend hw");
    CHECK(outcome.status == 0);
    CHECK(outcome.out == Containing{"Backend: a real device, through libibverbs (rxe0"});
    CHECK(outcome.out == Containing{"├──────────>│   WRITE Only"});
    CHECK(lacks(outcome.out, "adapter fetches request"));
}
