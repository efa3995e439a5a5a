#include "tests/cli/program.hpp"

#include <algorithm>

using namespace rdmalab;
using test::Containing;

namespace {

void check_refusal(std::string_view arguments, const std::string& place, const std::string& hint,
                   const std::filesystem::path& folder = {}) {
    const auto outcome = test::rdmalab(arguments, {.folder = folder});
    INFO("rdmalab ", arguments);
    CHECK(outcome.status == 2);
    CHECK(outcome.out == "");
    CHECK(std::ranges::count(outcome.err, '\n') == 1);
    CHECK(outcome.err == Containing{place});
    CHECK(outcome.err == Containing{hint});
}

} // namespace

TEST_CASE("an unknown name gets one message with the nearest choice") {
    check_refusal("lessn run rdma-write", "command 'lessn run'", "did you mean 'lesson run'?");
    check_refusal("run rdma-write", "argument 'rdma-write'", "did you mean 'lesson run'?");
    check_refusal("lesson lst", "rdmalab lesson:", "did you mean 'list'?");
    check_refusal("--verison", "option '--verison'", "did you mean '--version'?");
    check_refusal("lesson run --fabrik pair 1", "rdmalab lesson run:", "did you mean '--fabric'?");
    check_refusal("lesson run 1 --sed=4", "option '--sed'", "did you mean '--se");
    check_refusal("lesson run rdma-wrte", "lesson 'rdma-wrte'", "did you mean 'rdma-write'?");
    check_refusal("lesson run 1 --backend simm", "--backend", "did you mean 'sim'?");
    check_refusal("lesson list --lang cn", "--lang", "en, zh");
    check_refusal("lesson run rdma-write --set rky=1", "'rky'", "did you mean 'rkey'?");
    check_refusal("lesson run 1 --fault link-down:node=h11", "'h11'", "did you mean 'h1");
    check_refusal("fabric show pair:sm=h11", "pair:sm=h11", "did you mean 'h1'?");
    check_refusal("fabric show stra", "stra", "'star'");
}

TEST_CASE("what is missing, left over or malformed is named") {
    check_refusal("lesson", "rdmalab lesson:", "list, run, check");
    check_refusal("lesson run", "rdmalab lesson run:", "rdmalab lesson list");
    check_refusal("lesson run 1 2", "unexpected argument '2'", "--help");
    check_refusal("lesson run 1 --seed", "--seed", "needs a value");
    check_refusal("lesson run 1 --pcap --json", "--pcap", "needs a value");
    check_refusal("lesson run 1 --json=no", "--json", "takes no value");
    check_refusal("lesson run 1 --seed -1", "--seed", "whole number");
    check_refusal("lesson run 1 --seed 1 --seed 2", "--seed", "twice");
    check_refusal("lesson run 1 --set qpn", "--set", "qpn=VALUE");
    check_refusal("lesson run 1 --backend hw --gid-index 256", "--gid-index", "0 to 255");
    check_refusal("bench write_lat --size 1,024", "--size", "one number or two");
    check_refusal("gui --window-size big", "--window-size", "1280x720");
}

TEST_CASE("options that make no sense together are refused") {
    check_refusal("lesson run 1 --step --json", "--step", "--json");
    for (const std::string option : {"--fabric", "--fault", "--seed"}) {
        check_refusal("lesson run 1 --backend hw " + option + " 1", option, "--backend sim");
    }
    for (const std::string option : {"--device", "--gid-index"}) {
        check_refusal("lesson run 1 " + option + " 1", option, "--backend hw");
    }
}

TEST_CASE("a file's trouble names the file") {
    const test::TempFolder folder;
    folder.write("lab.json", "{\n  \"version\": 1,\n  \"hosts\": [}\n");
    check_refusal("fabric show lab.json", "lab.json:3", "", folder.path());
    check_refusal("lesson run 1 --fabric lob.json", "lob.json", "lab.json", folder.path());
}

TEST_CASE("outputs are checked before the run, and a refusal leaves no file") {
    const test::TempFolder folder;
    check_refusal("lesson run 1 --trace a --pcap no/b", "--pcap", "no folder 'no'", folder.path());
    check_refusal("lesson run 1 --trace .", "--trace", "is a folder", folder.path());
    check_refusal("lesson run 1 --pcap a --trace ./a", "--trace", "--pcap", folder.path());
    check_refusal("lesson run nothing --pcap a", "'nothing'", "", folder.path());
    CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("an output never replaces an input") {
    const test::TempFolder folder;
    folder.write("in", "h0,h1,5");
    check_refusal("traffic --flows in --csv ./in", "--csv", "is read by", folder.path());
    check_refusal("fabric route in h0 h1 --trace in", "--trace", "is read by", folder.path());
}

TEST_CASE("control characters in the user's text do not reach the terminal") {
    check_refusal("lesson run a\x1b[2J\nb", R"(a\x1b[2J\x0ab)", "");
}

TEST_CASE("without a display the GUI exits 3") {
    const auto outcome = test::rdmalab("gui");
    CHECK(outcome.status == 3);
    CHECK(std::ranges::count(outcome.err, '\n') == 1);
}

TEST_CASE("doctor and the hw backend agree on whether there is a device") {
    const bool ready = test::report("doctor").at("ready").boolean();
    const auto doctor = test::rdmalab("doctor");
    CHECK(doctor.status == (ready ? 0 : 3));
    CHECK(doctor.out == Containing{"Next: "});
    if (!ready) {
        const auto lesson = test::rdmalab("lesson run 1 --backend hw");
        CHECK(lesson.status == 3);
        CHECK(lesson.out == "");
    }
}

TEST_CASE("a closed pipe ends quietly, and a full disk does not") {
    const auto shell = [](const std::string& script) {
        return test::run({"sh", "-c", script, RDMALAB_PROGRAM});
    };
    const auto piped = shell(R"(trap '' PIPE; "$0" fabric show star:hosts=250 --json | head -c 1)");
    CHECK(piped.out == "{");
    CHECK(piped.err == "");
    const auto full = shell(R"("$0" lesson list >/dev/full)");
    CHECK(full.status == 2);
    CHECK(full.err == Containing{"standard output"});
}
