// What the command offers to the shell and to man.

#include "tests/cli/program.hpp"

using namespace rdmalab;
using test::Containing;

namespace {

/// The last word of `line` is the one being typed.
std::vector<std::string> offers(std::string_view line) {
    std::vector<std::string> command{RDMALAB_PROGRAM, "__complete"};
    for (const std::string_view word : split(line, ' ')) {
        command.emplace_back(word);
    }
    const std::string out = test::run(command).out;
    const auto lines = split(out, '\n');
    return {lines.begin(), lines.end() - 1};
}

std::string in_bash(const std::string& words) {
    const std::string script =
        fmt::format(R"(source "$0"; COMP_WORDS=(rdmalab {}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
                       _rdmalab "$1"; echo "${{COMPREPLY[*]}}")",
                    words);
    const test::TempFolder folder;
    folder.write("rdma-notes.txt", "");
    return test::run({"bash", "-c", script, test::source_path("packaging/completion.bash"),
                      RDMALAB_PROGRAM},
                     {.folder = folder.path()})
        .out;
}

} // namespace

TEST_CASE("completion offers commands, options and their values") {
    using Words = std::vector<std::string>;
    CHECK(offers("les") == Words{"lesson"});
    CHECK(offers("--lang zh lesson r") == Words{"run", "reset"});
    CHECK(offers("lesson run rdma-w") == Words{"rdma-write", ":files"});
    CHECK(offers("lesson run 1 --back") == Words{"--backend"});
    CHECK(offers("lesson run 1 --backend ") == Words{"sim", "hw"});
    CHECK(offers("lesson run 1 ").empty());
    CHECK(offers("bench -s 64 write_") == Words{"write_bw", "write_lat"});
    CHECK(offers("traffic --fabric fat") == Words{"fat-tree", ":files"});
    CHECK(offers("run --on h0 --seed --str") == Words{"--strict"});
    CHECK(offers("run --seed ").empty());
}

TEST_CASE("bash completes lessons and files, and values after an equals sign") {
    CHECK(in_bash("lesson run rdma-") == "rdma-write rdma-cm rdma-notes.txt\n");
    CHECK(in_bash("bench --backend =") == "sim hw\n");
    CHECK(in_bash("bench --backend = h") == "hw\n");
}

TEST_CASE("the man page spells commands and options so that they can be copied") {
    const std::string page = test::rdmalab("__manual").out;
    CHECK(page == Containing{".SS \"rdmalab fabric route FABRIC FROM TO\"\n"});
    CHECK(page == Containing{"\\fB\\-s, \\-\\-size\\fR \\fIN|all\\fR\n"});
    CHECK(page == Containing{"HOST \\(aqCOMMAND\\(aq"});
}

TEST_CASE("--softroce refuses the simulator's options before it boots a guest") {
    for (const char* option : {"--backend sim", "--fabric star"}) {
        const auto outcome = test::rdmalab(fmt::format("--softroce lesson run 1 {}", option));
        CHECK(outcome.status == 2);
        CHECK(outcome.err == Containing{"real device"});
    }
}

TEST_CASE("the glossary is JSON too") {
    const json::Value found = test::report("glossary rkey");
    CHECK(found.at("terms").array().at(0).at("meaning").string() == Containing{"RETH"});
}
