#include "core/fabric/fault.hpp"
#include "tests/fabric/helpers.hpp"

namespace rdmalab::test {
namespace {

LoadedFabric load_text(std::string_view text) {
    return load(TempFolder().write("f", text));
}

/// The sample subnet, with the first `from` changed.
std::string lab_with(std::string_view from, std::string_view to) {
    return with(read_file(source_path("tests/core/data/lab.ibnetdiscover")), from, to);
}

TEST_CASE("a link carries its signalling rate less the line code") {
    const std::vector<std::pair<std::string_view, double>> rates{
        {"4xSDR", 8},   {"4xDDR", 16},  {"4xQDR", 32},  {"4xFDR10", 40}, {"4xFDR", 54.545},
        {"4xEDR", 100}, {"4xHDR", 200}, {"4xNDR", 400}, {"2X hdr", 100}, {"12xSDR", 24}};
    for (const auto& [name, gbps] : rates) {
        CHECK(parse_link_rate(name).value().data_rate().gbps() == doctest::Approx(gbps));
    }
    CHECK(LinkRate{}.data_rate().time_for(4096) == Duration(327'680));
    CHECK_FALSE(parse_link_rate("3xEDR"));
}

TEST_CASE("shapes") {
    CHECK(links_of(load("pair").fabric) ==
          Texts{"h0/sim0:1 s0:1 4xEDR 9 ns", "h1/sim0:1 s0:2 4xEDR 9 ns"});
    CHECK(links_of(load("Direct: rate=QDR, width=1x, cable=aoc-30m").fabric) ==
          Texts{"h0/sim0:1 h1/sim0:1 1xQDR 150 ns"});
    CHECK(links_of(load("loop:rate=2xndr,delay=1us,tech=ib").fabric) ==
          Texts{"h0/sim0:1 h0/sim1:1 2xNDR 1 us"});
    CHECK(load("pair").fabric.managers.at(0).port == PortRef{NodeId{0}, 1});
    CHECK(load("pair:sm=none").fabric.managers.empty());

    const Fabric star = load("star:hosts=254,sm=h7,mtu=1024").fabric;
    CHECK(star.links.size() == 254);
    CHECK(star.managers.at(0).port.node == NodeId{7});
    CHECK(star.mtu == Mtu::Bytes1024);
    CHECK(dump(to_json(from_json(to_json(star)))) == dump(to_json(star)));
}

TEST_CASE("a bad shape is refused with the nearest choice") {
    CHECK(refusal_of("stra") == Containing{"did you mean 'star'?"});
    CHECK(refusal_of("pair:rat=edr") ==
          Containing{"fabric 'pair:rat=edr': unknown key 'rat'; did you mean 'rate'?"});
    CHECK(refusal_of("pair:rate=40g") == Containing{"not an InfiniBand rate"});
    CHECK(refusal_of("pair:rate=4xedr,width=1x") == Containing{"contradicts"});
    CHECK(refusal_of("pair:hosts=3") == Containing{"use star:hosts=3"});
    CHECK(refusal_of("star:hosts=255") == Containing{"from 1 to 254"});
    CHECK(refusal_of("pair:mtu=1500") == Containing{"choices: 256, 512"});
    CHECK(refusal_of("pair:delay=5") == Containing{"with its unit"});
    CHECK(refusal_of("pair:delay=1us,cable=dac-2m") == Containing{"either delay or cable"});
    CHECK(refusal_of("pair:cable=dac") == Containing{"as dac-2m"});
    CHECK(refusal_of("pair:tech=rocce") == Containing{"did you mean 'roce'"});
    CHECK(refusal_of("pair:sm=h2") == Containing{"sm=h2': unknown host or node 'h2'"});
    CHECK(refusal_of("pair:rate") == Containing{"has no value"});
    CHECK(refusal_of("pair:mtu=256,MTU=512") == Containing{"given twice"});
    CHECK(refusal_of("missing.json") == Containing{"missing.json: no such file"});
}

TEST_CASE("a short fabric file") {
    const Fabric fabric = load(source_path("tests/core/data/small-fabric.json")).fabric;
    CHECK(links_of(fabric) ==
          Texts{"client/sim0:1 leaf:2 4xHDR 9 ns", "server/sim0:1 leaf:3 4xHDR 9 ns",
                "server/sim1:1 leaf:1 4xHDR 9 ns", "leaf:36 spine:1 4xHDR 150 ns",
                "storage/mlx5_0:1 spine:4 1xSDR 1 us"});
    CHECK(fabric.managers.at(0).port.node == fabric.find_node("h2"));
    CHECK(fabric[fabric.find_node("STORAGE")].ports[1].lid == Lid{9});
    CHECK(fabric[fabric.find_node("storage")].ports[1].guid == Guid{0x11});
    CHECK(error_of([&] { fabric.find_host("cleint"); }) == Containing{"did you mean 'client'?"});
    CHECK(error_of([&] { fabric.find_node("h3"); }) == Containing{"unknown host or node 'h3'"});
}

TEST_CASE("a bad fabric file is refused with its line") {
    const auto with_links = [](const std::string& links) {
        return refusal_of_text(R"({"hosts": ["a", "b"], "switches": ["s"], "links": [)"
                               "\n" +
                               links + "]}");
    };
    CHECK(with_links(R"(["a", "ss"])") ==
          Containing{":2: unknown host or node 'ss'; did you mean 's'?"});
    CHECK(with_links(R"(["a", "s:37"])") == Containing{":2: 's' has no port 37"});
    CHECK(with_links(R"(["a", "s:1"], ["b", "s:1"])") ==
          Containing{":2: port 1 of 's' has a cable already"});
    CHECK(with_links(R"(["a", "s"], ["a", "b"])") == Containing{":2: 'a' has no free port"});
    CHECK(with_links(R"(["a"])") == Containing{":2: a link has two ends"});
    CHECK(refusal_of_text(R"({"hosts": ["a", "A"]})") == Containing{"given twice"});
    CHECK(refusal_of_text(R"({"version": 4, "novelty": 1})") == Containing{"version 4"});
    CHECK(
        refusal_of_text(
            R"({"switches": [{"name": "a", "lid": 1}, {"name": "b", "lid": 1}], "links": [["a", "b"]]})") ==
        Containing{"'b' has the LID 1, which 'a' has already"});
    CHECK(refusal_of_text("{}") == Containing{"the fabric is empty"});
    CHECK(refusal_of_text("hello") == Containing{"not a fabric"});
}

TEST_CASE("adapters are grouped into hosts only where that is known") {
    const auto [lab, warnings] = load(source_path("tests/core/data/lab.ibnetdiscover"));
    CHECK(node_names(lab) == Texts{"node7/mlx5_2", "node7/mlx5_10", "host-0000000000000030/sim0",
                                   "host-0000000000000030/sim1", "ubuntu-0000000000000040/mlx5_0",
                                   "ubuntu-0000000000000050/mlx5_0", "login/sim0", "leaf1",
                                   "node-0000000000000070"});
    CHECK(lab.hosts.size() == 5);
    CHECK(lab.managers.at(0).port.node == lab.find_node("login"));
    CHECK(lab.links.size() == 8);
    CHECK(warnings.empty());
}

TEST_CASE("what is odd in a capture gets a warning with its line") {
    const auto narrow = load_text(lab_with("4xHDR", "1xNDR"));
    CHECK(to_text(narrow.fabric.links[0].rate) == "1xHDR");
    CHECK(join(narrow.warnings, "\n") ==
          Containing{":14: this link is 1xNDR here, but 4xHDR on line 28"});
    CHECK(join(load_text(lab_with("[1][ext 11]\t", "#")).warnings, "") ==
          Containing{":28: only this end"});
    CHECK(join(load_text(lab_with("lid 2 lmc 0", "lid 1 lmc 0")).warnings, "") ==
          Containing{":33: LID 1 is taken on line 28"});
    CHECK(join(load_text(lab_with("Non-Chassis", "ibwarn: timeout")).warnings, "") ==
          Containing{":23: ignored a line"});
}

TEST_CASE("what is impossible in a capture is an error with its line") {
    CHECK(refusal_of_text(lab_with("0010\"[1]", "0020\"[1]")) ==
          Containing{":15: port 1 of 'node7/mlx5_2' leads to"});
    CHECK(refusal_of_text(lab_with("0010\"[1]", "0011\"[1]")) ==
          Containing{":14: node 0x0000000000000011 has no record"});
    CHECK(refusal_of_text(lab_with("0010\"[1]", "0010\"[2]")) ==
          Containing{":14: there is no port 2"});
    CHECK(refusal_of_text(lab_with("[8][ext", "[10][ext")) ==
          Containing{":21: expected a port number from 1 to 9"});
    CHECK(refusal_of_text(lab_with("4xHDR", "4xXDR")) ==
          Containing{":14: expected a width and a rate"});
    CHECK(refusal_of_text(lab_with("\n[1](21)", "\n[1](11)")) == Containing{"has the port GUID"});
}

TEST_CASE("faults are read and written again") {
    for (const std::string text :
         {"drop", "drop:from=h0,opcode=write-middle,nth=2", "drop:packet=57",
          "corrupt:psn=0,count=3", "delay:by=1500ns,opcode=ack", "loss:rate=1%",
          "loss:rate=7%,from=h1", "loss:rate=0.001%", "link-down:node=h1,after=4us",
          "link-up:node=s0,port=2", "link-degrade:node=h1,width=1x",
          "link-degrade:node=h1,rate=QDR", "link-restore:node=h1", "bit-errors:node=h1,ber=1e-07",
          "switch-down:node=s0,after=1ms", "switch-up:node=s0", "sm-stop",
          "sm-start:node=h1,port=2,priority=3"}) {
        CHECK(to_text(parse_fault(text)) == text);
    }
    const auto drop =
        std::get<PacketFault>(parse_fault(" DROP: Opcode=write-middle, nth=2 ,from=h0,"));
    CHECK(drop.match.opcode == "write-middle");
    CHECK(drop.match.from == "h0");
    CHECK(drop.nth == 2);
    CHECK(std::get<RandomLoss>(parse_fault("loss:rate=0.25")).probability == 0.25);
}

TEST_CASE("a bad fault is refused") {
    const auto refusal = [](std::string_view text) {
        return error_of<InputError>([&] { parse_fault(text); });
    };
    CHECK(refusal("dorp") == Containing{"did you mean 'drop'?"});
    CHECK(refusal("drop:by=1us") == Containing{"unknown key 'by'"});
    CHECK(refusal("drop:nth=0") == Containing{"from 1 up"});
    CHECK(refusal("drop:psn=16777216") == Containing{"to 16777215"});
    CHECK(refusal("delay") == Containing{"as in delay:by=10us"});
    CHECK(refusal("loss:rate=5") == Containing{"from 0% to 100%"});
    CHECK(refusal("loss:rate=nan") == Containing{"from 0% to 100%"});
    CHECK(refusal("link-down:port=1") == Containing{"'node' is missing"});
}

} // namespace
} // namespace rdmalab::test
