// The sanitizers need more address space than these tests allow, so they are in the suite "long".

#include "core/base/limits.hpp"
#include "tests/cli/program.hpp"

#include <fmt/core.h>

namespace rdmalab::test {
namespace {

/// What the program says of the input that the shell's `feed` writes, under a cap on its memory.
std::string refusal_under_cap(const std::string& feed, const std::string& arguments,
                              int mebibytes = 512) {
    const Outcome outcome = run({"sh", "-c",
                                 fmt::format(R"(ulimit -v {}; {{ {}; }} | "$0" {} --lang en)",
                                             mebibytes * 1024, feed, arguments),
                                 RDMALAB_PROGRAM});
    CAPTURE(outcome.err);
    CHECK(outcome.status == 2);
    return outcome.err;
}

std::string refusal_of_fabric(const std::string& feed, int mebibytes = 512) {
    return refusal_under_cap(feed, "fabric show /dev/stdin", mebibytes);
}

/// A command that writes `count` lines, with their number for each '&'.
std::string numbered(std::size_t count, std::string_view line) {
    return fmt::format("seq {} | sed 's/.*/{}/'", count, line);
}

TEST_CASE("input without an end is refused" * doctest::test_suite("long")) {
    CHECK(refusal_under_cap("true", "fabric show /dev/zero") ==
          Containing{"larger than the limit"});
    CHECK(refusal_under_cap("yes h0,h1,1", "traffic --flows /dev/stdin") ==
          Containing{"larger than the limit"});
    const TempFolder folder;
    const auto sparse = folder.write("huge", "");
    resize_file(sparse, limits::file_bytes + 1);
    CHECK(refusal_under_cap("true", "fabric show pair:partitions=" + sparse.string()) ==
          Containing{"larger than the limit"});
    CHECK(refusal_of_fabric("head -c 5000000 /dev/zero") == Containing{":1: the line is longer"});
}

TEST_CASE("JSON past a limit is refused" * doctest::test_suite("long")) {
    CHECK(refusal_of_fabric(R"(echo '{"hosts":'; yes [ | head -n 100000)") ==
          Containing{":65: nested more than"});
    CHECK(refusal_of_fabric(R"(echo '{"hosts": ['; yes {}, | head -n 6000000)", 1536) ==
          Containing{"more values than the limit"});
}

TEST_CASE("a fabric past a limit is refused" * doctest::test_suite("long")) {
    const auto of_shape = [](const std::string& shape) {
        return refusal_under_cap("true", "fabric show " + shape);
    };
    CHECK(of_shape("fat-tree:k=1000") == Containing{"from 2 to 56"});
    CHECK(of_shape("fat-tree:k=56,adapters=16") == Containing{"only 49151 LIDs"});
    CHECK(of_shape("dragonfly:groups=256,routers=64,hosts=2") == Containing{"more ports together"});
    CHECK(refusal_of_fabric("echo 4000000000 1 1") == Containing{":1: the number of nodes"});
    CHECK(refusal_of_fabric("echo 2 0 4000000000") == Containing{":1: the number of links"});
    CHECK(refusal_of_fabric(numbered(60'000, R"(Hca 1 "h&")")) ==
          Containing{":49153: there are more nodes"});
    CHECK(refusal_of_fabric(numbered(4000, R"(Switch 254 "s&")")) ==
          Containing{":3938: the nodes have more ports"});
    CHECK(
        refusal_of_fabric(R"(echo '{"hosts": [{"name": "a", "adapters": 254, "ports": 254}]}')") ==
        Containing{"only 49151 LIDs"});
    CHECK(refusal_of_fabric(numbered(1025, R"(Hca 1 "a&"\n[1] "b&"[1]\nHca 1 "b&")")) ==
          Containing{"more InfiniBand subnets or managers"});
    CHECK(refusal_under_cap("echo p=1 :; yes h0, | head -n 5000",
                            "fabric show direct:adapters=16,ports=16,partitions=/dev/stdin") ==
          Containing{":3908: the partitions have more members"});
}

TEST_CASE("too many flows are refused" * doctest::test_suite("long")) {
    CHECK(refusal_under_cap("true", "traffic all-to-all --fabric fat-tree:k=20") ==
          Containing{"it is 3998000 flows, and the most is 1048576"});
    CHECK(refusal_under_cap("yes 0,1,1 | head -n 2000000", "traffic --flows /dev/stdin") ==
          Containing{":1048577: there are more flows"});
}

} // namespace
} // namespace rdmalab::test
