#include "tests/guest/harness.hpp"

namespace rdmalab::test {
namespace {

std::string files_script(std::string_view name) {
    return source_path("tests/guest/scripts") / name;
}

/// Runs it on this machine and as a guest, each in an empty folder, and returns the guest's run.
GuestRun check_against_linux(const std::string& command) {
    const TempFolder real_folder;
    const Outcome real = run({"sh", "-c", command}, {.folder = real_folder.path()});
    INFO(real.err);
    CHECK(real.status == 0);
    const TempFolder folder;
    GuestRun guest = run_guests("pair", {{"h0", command}}, {.folder = folder.path()});
    INFO(guest.story());
    CHECK(guest.status(0) == 0);
    CHECK(guest.out(0) == real.out);
    return guest;
}

/// Its output and its errors.
std::string in_guest_shell(const std::string& script) {
    const TempFolder folder;
    folder.write("script", "exec 2>&1; export LC_ALL=C\n" + script);
    return run_guests("pair", {{"h0", "bash script"}}, {.folder = folder.path()}).out(0);
}

TEST_CASE("descriptors behave as Linux's do" * doctest::test_suite("long")) {
    if (have_programs({"/usr/bin/python3"})) {
        check_against_linux("/usr/bin/python3 " + files_script("files.py") +
                            " pipes waits events sockets locks libraries");
    }
}

TEST_CASE("epolls nest five deep, from whichever end") {
    CHECK(run_guests("pair", {{"h0", guest_program("raw_calls") + " epolls"}}).out(0) == "5 5\n");
}

TEST_CASE("Linux's newer calls do not lead out of the simulation") {
    const GuestRun run = run_guests("pair", {{"h0", guest_program("raw_calls") + " newer"}});
    CHECK(run.out(0) == "EACCES ENOSYS\n");
    CHECK(run.finding("guest-call-refused") != nullptr);
}

TEST_CASE("dash's pipelines work" * doctest::test_suite("representative")) {
    if (have_programs({"dash"})) {
        check_against_linux("dash " + files_script("pipelines.sh"));
    }
}

TEST_CASE("bash's pipelines work") {
    check_against_linux("bash " + files_script("pipelines.sh"));
}

TEST_CASE("writers that race for a pipe do so in the same way each time") {
    const std::string race = "(for w in a b c; do seq -f $w%g 9000 & done; wait) | cksum";
    const std::string first = in_guest_shell(race);
    CHECK(first == Containing{" 158679\n"});
    CHECK(in_guest_shell(race) == first);
}

TEST_CASE("shell tools find their way through sysfs") {
    CHECK(in_guest_shell(R"sh(
        cd /sys/class/infiniband/* && cat ports/1/state
        grep -rl ACTIVE . 2>/dev/null
        find /sys/class/infiniband/ -follow -maxdepth 4 -path '*/ports/1/lid' 2>/dev/null | wc -l
        test "$(realpath ports/..)" = "$(/bin/pwd -P)" && realpath subsystem
        ls -lR . >/dev/null && cp node_guid /dev/null && stat -f -c %T .
        ls /sys/class | grep -c '^infiniband_verbs$'
        cd -P subsystem && cat ../../../etc/hostname && ls ../../../bin/sh
        cd /; uname -n; stat -c '%F %t' dev/infiniband/umad0
    )sh") == "4: ACTIVE\n./ports/1/state\n1\n/sys/class/infiniband\nsysfs\n1\nh0\n../../../bin/sh\n"
             "h0\ncharacter special file e7\n");
}

TEST_CASE("what is done in a simulated folder does not reach the real one before it") {
    CHECK(in_guest_shell(R"(
        touch node_guid; before=$PWD; cd /sys/class/infiniband/*
        rm -f node_guid; mkdir new; cat script node_guid/x; cd "$before"; ls
    )") == "rm: cannot remove 'node_guid': Permission denied\n"
           "mkdir: cannot create directory 'new': Permission denied\n"
           "cat: script: No such file or directory\ncat: node_guid/x: Not a directory\n"
           "node_guid\nscript\n");
}

TEST_CASE("nor is a program started from there") {
    CHECK(in_guest_shell("cp /bin/true here; cd /dev/infiniband; ./here 2>/dev/null; echo $?") ==
          "127\n");
}

TEST_CASE("all that a folder lists is there") {
    CHECK(in_guest_shell("ls -l /etc >/dev/null; echo $?") == "0\n");
}

TEST_CASE("a program has the limit on open files that rdmalab was given, and can ask by its pid") {
    if (have_programs({"prlimit"})) {
        const Outcome done = run({"prlimit", "--nofile=200:", RDMALAB_PROGRAM, "run", "--on", "h0",
                                  "prlimit --pid $$ --nofile --noheadings --raw -o SOFT"});
        CHECK_MESSAGE(done.out == "200\n", done.err);
    }
}

TEST_CASE("a wait on a pipe that never ends is explained") {
    const TempFolder folder;
    const GuestRun guest =
        run_guests("pair", {{"h0", "sh -c 'mkfifo f; cat f'"}, {"h1", "sh -c 'mkfifo g; cat <>g'"}},
                   {.folder = folder.path()});
    INFO(guest.story());
    CHECK(guest.finding("stuck-opening-pipe") != nullptr);
    CHECK(guest.finding("stuck-on-pipe") != nullptr);
}

} // namespace
} // namespace rdmalab::test
