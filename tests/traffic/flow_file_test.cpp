#include "core/base/errors.hpp"
#include "lessons/traffic/flow_file.hpp"
#include "tests/traffic/runs.hpp"

#include <fmt/core.h>

namespace rdmalab::test {
namespace {

std::vector<traffic::Flow> flows_in(std::string_view text) {
    return traffic::FlowFile(text, "f.csv").flows_on(fabric::load("star:hosts=4").fabric);
}

std::string gist_of(std::string_view text) {
    std::string gist;
    for (const traffic::Flow& each : flows_in(text)) {
        gist += fmt::format("{}>{} {} at {}; ", each.from.value, each.to.value,
                            each.bytes.value_or(0), to_text(each.start));
    }
    return gist;
}

} // namespace

TEST_CASE("a file of flows reads the same however it was saved") {
    for (const std::string_view text : {
             "from,to,bytes,start\nh0,h1,1500000,0\nh2,h3,4096,2.5us\n",
             "#dst,src,size,start\n1.0,0.0,1500000\n#2,1,\"5\n3,2,4096,2.5us\n",
             "```csv\nFROM, TO, BYTES, START\nH0, \"H1\", 1.5 MB, ０\nH2, H3, 4K, 2.5 µs\n```\n",
             "| from | to | bytes | start |\n|---|:--|--:|---|\n|h0|h1|1.5MB||\n|h2|h3|4K|2.5us|",
             "h0,h1,1.5MB\nh2,h3,4KiB,2500ns",
             "# src dst size start\n0  1\t1.5e6\n\n2 3 4096 2.5us\n",
             ("Run 4, final\n,,,\n Size , DST , Src ,Start (us),\n"
              "\"1,500,000\",h1,h0,,\n4096.0,h3,h2,2.5,\n"),
             "sep=;\nsource;destination;size_kB;start [ms]\nh0;h1;1500;0,0\nh2;h3;4096 B;0,0025\n",
             "from;to;bytes;start_us\nh0;h1;1.500.000;0\nh2;h3;4\u00a0096;2,5\n",
             ("from\tto\tbytes\tstart\tnote\nh0\th1\t1 500 000\t\t\"a \"\"b\"\"\nc\"\n"
              "h2\th3\t4096\t2.5 us\n"),
         }) {
        CAPTURE(text);
        CHECK(gist_of(text) == "0>1 1500000 at 0 s; 2>3 4096 at 2.5 us; ");
    }
}

TEST_CASE("a file names flows, and what they wait for") {
    const auto flows = flows_in("name,from,to,bytes,after,transport,priority,message size\n"
                                "first one,h0,h1,10,,TCP,5,1KiB\n"
                                ",h1,h2,10,first one\n"
                                "last,h2,h3,endless,first one + 2\n");
    CHECK(flows[0].transport == traffic::Transport::Tcp);
    CHECK(flows[0].priority == 5);
    CHECK(flows[0].message_size == 1024);
    CHECK(flows[1].after == std::vector<std::size_t>{0});
    CHECK(flows[2].after == std::vector<std::size_t>{0, 1});
    CHECK_FALSE(flows[2].bytes);
}

TEST_CASE("a file without headings may begin with an endless flow") {
    CHECK(gist_of("h0,h1,endless\nh2,h1,5\n") == "0>1 0 at 0 s; 2>1 5 at 0 s; ");
}

TEST_CASE("HPCC's flow.txt numbers hosts as its topology does") {
    const traffic::FlowFile file(
        "2\n2 1 3 100 5000 2\n1 3 0 100 1 2.000001\n3 1 3 100 1 3\n\nnotes", "f");
    CHECK(join(file.warnings(), "") == Containing{"f:4: the first line declares 2 flows"});
    const auto star =
        fabric::parse("4 1 3\n0\n0 1 100Gbps 1us 0\n0 2 100Gbps 1us 0\n0 3 100Gbps 1us 0", "t")
            .fabric;
    const auto flows = file.flows_on(star);
    REQUIRE(flows.size() == 2);
    CHECK(star[flows[0].from].name == "node2");
    CHECK(star[flows[0].to].name == "node1");
    CHECK(flows[0].priority == 3);
    CHECK(flows[0].bytes == 5000);
    CHECK(flows[1].start == 2s + 1us);
    CHECK(gist_of("1\n2 1 3 100 5000 0") == "2>1 5000 at 0 s; ");
}

TEST_CASE("a column that is not used gets a warning") {
    const traffic::FlowFile file("from,to,bytes,strat\nh0,h7,1,5us\n", "f.csv");
    CHECK(file.warnings().at(0) == Containing{"f.csv:1: not used: 'strat'"});
    CHECK(file.hosts_needed() == 8);
    CHECK(traffic::FlowFile("from,to,,bytes\nh0,h1,,1\nh0,h1,5us,1\nh0,h1,6us,1", "f").warnings() ==
          std::vector<std::string>{"f:3: column 3 has no heading, and is not used"});
}

TEST_CASE("a flow above the headings gets a warning, and a title none") {
    CHECK(join(traffic::FlowFile("Week 3,run,2\nh0,h1,5\nfrom,to,bytes\nh1,h0,1", "f").warnings(),
               "") == "f:2: this looks like a flow, but all above the headings is passed over");
}

TEST_CASE("a flow's name may begin with zeros") {
    CHECK(flows_in("from,to,bytes,id\nh0,h1,64,001").at(0).name == "001");
}

TEST_CASE("a bad file's error names the line and the cause") {
    for (const auto& [text, error] : std::initializer_list<std::pair<const char*, const char*>>{
             {"", "f.csv: it has no flows"},
             {"from,to,bytes\n", "f.csv: it has no flows"},
             {"9999999999\n0 1 3 100 5 0",
              "f.csv:1: the file ends after 1 of the 9999999999 flows"},
             {"1\n0 1 3 5 0", "f.csv:2: in HPCC's format"},
             {"a,b,c\nh0,h1,1", "f.csv:1: there are no headings"},
             {"from,to,weight\nh0,h1,1", "f.csv:1: no column is called bytes"},
             {"from,src,to,bytes\n", "f.csv:1: 'from' and 'src' mean the same"},
             {"from,to,bytes\n\nh0,h9,1", "f.csv:3: "},
             {"from,to,bytes\nh1,1,1", "f.csv:2: h1 sends to itself"},
             {"from,to,bytes\n#REF!,h1,1\nh0,h1,1", "f.csv:2: "},
             {"from,to,bytes\nh0,h1", "f.csv:2: 'bytes' is empty"},
             {"from,to,bytes\nh0,h1,-5", "f.csv:2: bytes: '-5' is not"},
             {"from,to,bytes\nh0,h1,2.000", "f.csv:2: bytes: '2.000' is not"},
             {"from,to,bytes\nh0,h1,1,000", "f.csv:2: it has 4 cells"},
             {"h0,h1,64,000", "f.csv:1: '64,000' could be one number or two"},
             {"from,to,bytes,start_us\nh0,h1,1,024", "f.csv:2: '1,024' could be one"},
             {"from;to;bytes\nh0;h1;1,500 kB", "f.csv:2: '1,500 kB' could be"},
             {"from,to,bytes,start\nh0,h1,1,10", "f.csv:2: start: '10' is not a time"},
             {"from,to,bytes,after\nh0,h1,1,2\nh1,h2,1", "f.csv:2: after: no flow above"},
             {"from,to,bytes,transport\nh0,h1,1,tpc", "did you mean 'tcp'"},
             {"from,to,bytes\nh0,\"h1,1\nh1,h2,1", "f.csv:2: a quotation mark opens"},
         }) {
        CHECK(error_of<InputError>([file = text] { flows_in(file); }) == Containing{error});
    }
}

} // namespace rdmalab::test
