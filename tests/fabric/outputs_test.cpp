#include "tests/cli/program.hpp"

namespace rdmalab::test {
namespace {

/// A folder with the file "old", in which a shell runs the program as `rdmalab`.
struct Desk {
    Desk() { folder.write("old", "before"); }

    Outcome shell(const std::string& script) const {
        return run(
            {"sh", "-c", R"(rdmalab() { "$0" "$@" --lang en; }; )" + script, RDMALAB_PROGRAM},
            {.folder = folder.path()});
    }

    void check_untouched() const {
        CHECK(read_file(folder / "old") == "before");
        CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
    }

    TempFolder folder;
};

TEST_CASE("a write that fails leaves the old file, and no other") {
    const Desk desk;
    for (const std::string output : {"--trace old", "--pcap old", "--trace new"}) {
        const Outcome outcome =
            desk.shell("ulimit -f 1; rdmalab fabric route pair h0 h1 >/dev/null " + output);
        CHECK(outcome.status == 2);
        CHECK(outcome.err == Containing{"cannot write: File too large"});
        desk.check_untouched();
    }
}

TEST_CASE("a full disk is told, with status 2") {
    const Desk desk;
    const Outcome saved = desk.shell("rdmalab fabric route pair h0 h1 --pcap /dev/full");
    CHECK(saved.status == 2);
    CHECK(saved.err == Containing{"/dev/full: cannot write: No space left"});
    const Outcome printed = desk.shell("rdmalab fabric convert pair --to json >/dev/full");
    CHECK(printed.status == 2);
    CHECK(printed.err == Containing{"standard output: cannot write"});
}

TEST_CASE("a closed pipe ends the program quietly") {
    const Desk desk;
    const Outcome outcome =
        desk.shell("{ rdmalab fabric convert fat-tree:k=12 --to json; echo $? >&2; } | head -c 1");
    CHECK(outcome.out == "{");
    CHECK(outcome.err == "141\n");
}

TEST_CASE("Ctrl-C during a write leaves the old file or the whole new one") {
    const Desk desk;
    const std::string command = R"("$0" fabric route fat-tree:k=4 h0 h1 --trace )";
    const std::string whole = desk.shell(command + "/dev/fd/3 3>&1 >/dev/null").out;
    REQUIRE_FALSE(whole.empty());
    // It strikes once a file that is open in the folder holds something.
    desk.shell(R"sh((until [ -n "$(find /proc/$$/fd -lname "$PWD/*" -exec test -s {} \; -print)" ]
                     do kill -0 $$ || exit; done; kill -INT $$) 2>/dev/null & exec )sh" +
               command + "old");
    const std::string left = read_file(desk.folder / "old");
    CHECK((left == "before" || left == whole));
    CHECK(std::distance(std::filesystem::directory_iterator(desk.folder.path()), {}) == 1);
}

TEST_CASE("a file behind standard output is written, not replaced") {
    const Desk desk;
    CHECK(desk.shell("rdmalab fabric route pair h0 h1 --trace /dev/fd/3 3>>old").status == 0);
    CHECK(read_file(desk.folder / "old").starts_with(R"(before{"format")"));
}

} // namespace
} // namespace rdmalab::test
