#include "core/base/text.hpp"
#include "hw/machine.hpp"
#include "tests/support/support.hpp"

namespace rdmalab::test {
namespace {

Outcome run_example(const std::string& name, std::vector<std::string> arguments = {}) {
    arguments.insert(arguments.begin(), RDMALAB_EXAMPLES "/" + name);
    Outcome outcome = run(arguments);
    CHECK(outcome.status == 0);
    CHECK(outcome.err == "");
    return outcome;
}

void check_both_examples(const std::vector<std::string>& arguments) {
    CHECK(run_example("rdma_write", arguments).out ==
          "h0: the write completed with SUCCESS\n"
          "h1: my memory now says \"Hello, remote memory!\"\n"
          "h1: my CQ is empty\n");
    CHECK(run_example("connect_by_address", arguments).out ==
          "h1: received \"Hello by address\"\n"
          "h0: the send completed with SUCCESS\n");
}

} // namespace

TEST_CASE("the examples run on the simulator, with no finding") {
    check_both_examples({});
    check_both_examples({"pair:tech=roce"});
    check_both_examples({"pair:tech=roce1"});
}

TEST_CASE("on plain Ethernet the examples fail, and say why") {
    for (const std::string name : {"rdma_write", "connect_by_address"}) {
        const Outcome outcome = run({RDMALAB_EXAMPLES "/" + name, "pair:tech=ethernet"});
        CHECK(outcome.status == 1);
        CHECK(outcome.err == Containing{"has no RDMA device"});
    }
}

TEST_CASE("the same examples run on real devices" * doctest::test_suite("softroce")) {
    check_both_examples({"--hw"});
}

TEST_CASE("the sockets example runs on Ethernet, on IPoIB and on this machine's loopback") {
    const auto check_on = [](const std::string& where) {
        CHECK(run_example("sockets", {where}).out == "h1: received \"Hello through the kernel\"\n"
                                                     "h0: the answer is \"24 bytes\"\n");
    };
    check_on("pair:tech=ethernet");
    check_on("pair");
    if (hw::survey().libibverbs) {
        check_on("--hw");
    } else {
        skip("this build has no hw backend");
    }
}

TEST_CASE("the counter example counts every addition once, although packets are lost") {
    const std::string out = run_example("counter_under_loss").out;
    const auto lines = split(trim(out), '\n');
    CHECK(lines.size() == 3);
    for (const std::string_view line : lines) {
        CHECK(line == Containing{"the counter is 200 of 200"});
        CHECK(line != Containing{"after 0 lost"});
    }
}

TEST_CASE("every line of code in the API guide stands in an example") {
    std::string examples;
    for (const auto& entry : std::filesystem::directory_iterator(source_path("examples"))) {
        examples += read_file(entry.path());
    }
    const std::string guide = read_file(source_path("docs/reference/api.md"));
    bool is_code = false;
    int checked = 0;
    for (const std::string_view line : split(guide, '\n')) {
        if (line.starts_with("```")) {
            is_code = line == "```cpp";
        } else if (is_code) {
            CHECK_MESSAGE(examples.find(line) != std::string::npos, line);
            ++checked;
        }
    }
    CHECK(checked > 0);
}

} // namespace rdmalab::test
