// Fabrics in every format, and the small languages around them.

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/fabric/address_plan.hpp"
#include "core/fabric/fault.hpp"
#include "core/fabric/partitions_conf.hpp"
#include "core/fabric/shapes.hpp"
#include "core/fabric/writers.hpp"
#include "core/verbs/mac_address.hpp"
#include "lessons/programs/command_line.hpp"
#include "lessons/traffic/flow_file.hpp"
#include "tests/fuzz/targets.hpp"

#include <algorithm>

namespace rdmalab::fuzz {
namespace {

const fabric::Fabric& four_hosts() {
    static const fabric::Fabric star = fabric::load("star:hosts=4").fabric;
    return star;
}

/// Whatever is taken can be written in each format, and loses nothing as JSON.
void check_fabric(const fabric::Fabric& read) {
    constexpr std::size_t most_nodes = 64;
    if (read.nodes.size() > most_nodes) {
        return;
    }
    const std::string text = dump(to_json(read));
    require(text == without_refusal([&] {
                return dump(to_json(fabric::from_json(json::parse(text, "saved"))));
            }));
    fabric::to_dot(read);
    if (!read.has(LinkLayer::Ethernet)) {
        const std::string listing = fabric::to_ibnetdiscover(read);
        require(read.nodes.size() == without_refusal([&] {
                                         return fabric::parse(listing, "saved").fabric;
                                     }).nodes.size());
    }
}

bool fuzz_fabric_file(std::string_view text) {
    if (is_too_costly(text)) {
        return false;
    }
    check_fabric(fabric::parse(text, "fabric").fabric);
    return true;
}

bool fuzz_shape(std::string_view text) {
    if (is_too_costly(text)) {
        return false;
    }
    check_fabric(fabric::make_shape(text));
    return true;
}

bool fuzz_fault(std::string_view text) {
    const std::string written = to_text(fabric::parse_fault(text));
    require(written == without_refusal([&] { return to_text(fabric::parse_fault(written)); }));
    return true;
}

bool fuzz_partitions(std::string_view text) {
    const auto lines_of = [](std::string_view rules) {
        std::vector<std::string> warnings;
        return join(partition_lines(parse_partitions(rules, "conf", four_hosts(), warnings)), "\n");
    };
    const std::string written = lines_of(text);
    require(written.empty() || written == without_refusal([&] { return lines_of(written); }));
    return true;
}

bool fuzz_flows(std::string_view text) {
    const traffic::FlowFile file(text, "flows.csv");
    file.hosts_needed();
    for (const auto& flow : file.flows_on(four_hosts())) {
        require(flow.from.value < four_hosts().hosts.size() &&
                flow.to.value < four_hosts().hosts.size());
    }
    return true;
}

/// Whether `parse` takes the text. What it then prints, it reads again.
template <class Parse>
bool reads_back(Parse parse, const std::string& text) {
    const auto value = parse(text);
    require(!value || to_text(parse(to_text(*value)).value()) == to_text(*value));
    return value.has_value();
}

bool fuzz_values(std::string_view input) {
    const std::string text(input);
    const auto duration = parse_duration(text);
    require(duration >= Duration{} || !duration);
    const auto bytes = parse_hex(text);
    require(!bytes || parse_hex(to_hex(*bytes)) == bytes);
    const std::array taken{duration.has_value(),
                           bytes.has_value(),
                           parse_size(text).has_value(),
                           parse_unsigned(text).has_value(),
                           reads_back(fabric::parse_link_rate, text),
                           reads_back(fabric::parse_cable, text),
                           reads_back(fabric::parse_pcie_slot, text),
                           reads_back(parse_gid, text),
                           reads_back(parse_ip_address, text),
                           reads_back(parse_mac_address, text)};
    return std::ranges::count(taken, true) > 0;
}

bool fuzz_command_line(std::string_view line) {
    const std::vector<std::string> words = programs::words_of(line);
    require(words == without_refusal([&] { return programs::words_of(programs::line_of(words)); }));
    return true;
}

/// From a file, since that is where the encodings are told apart.
bool fuzz_json(std::string_view bytes) {
    const std::string text = dump(json::parse(read_text_file(scratch_file(bytes)), "json"));
    require(text == without_refusal([&] { return dump(json::parse(text, "saved")); }));
    return true;
}

Inputs json_seeds() {
    using namespace std::string_literals;
    return {"{\"a\": [1, -2, 3.5e2, true, null], /* b */ \"c\": {\"d\": \"\\u00e9\\n\",},} // e",
            "\xef\xbb\xbf[\"x\",\r\n 0]", "\xff\xfe[\0\x31\0]\0"s};
}

Inputs fabric_seeds() {
    Inputs seeds{contents_of(in_repository("tests/formats/v1/fabric.json"))};
    for (const char* shape : {"pair:lmc=1", "gateway", "direct:tech=roce,pfc=off,vlan=5"}) {
        seeds.push_back(dump(to_json(fabric::make_shape(shape))));
    }
    return seeds;
}

Inputs ibnetdiscover_seeds() {
    return {contents_of(in_repository("tests/core/data/lab.ibnetdiscover")),
            to_ibnetdiscover(fabric::make_shape("dumbbell:hosts=2,ports=2"))};
}

Inputs shape_seeds() {
    Inputs seeds = fabric::shape_names();
    seeds.insert(
        seeds.end(),
        {"star:hosts=3,rate=4xEDR,cable=aoc-30m,ber=1e-9,loss=1%,mtu=2048,adapter=cx5+cx6",
         "leaf-spine:leaves=2,spines=2,hosts=4,uplink_rate=hdr,uplink_delay=1.5us,pcie=gen3x8",
         "ring:hosts=3,sm=h0+h1,priority=1+2,routing=up-down,roots=s0,lmc=1,sweep=1s,hoq=1ms",
         "pair:lanes=4,sl2vl=0+1+2,vlarb_high=0:4+1:64,vlarb_low=none,high_limit=3,credits=1MiB",
         "direct:ports=2,adapters=2", "star:hosts=2,subnets=2", "fat-tree:k=2",
         "dragonfly:groups=2,routers=2,hosts=4",
         "pair:tech=roce,rate=25g,pfc=on,lossless=3+4,trust=pcp,vlan=5,jumbo=on,buffer=1MiB",
         "dumbbell:tech=roce,kmin=5KB,kmax=200KB,pmax=1%,forwarding=route,tso=off,gpu=peer"});
    return seeds;
}

Inputs fault_seeds() {
    return {"drop:opcode=write-middle,nth=2,from=h0",
            "drop:packet=57",
            "corrupt:opcode=ack,count=3",
            "delay:by=10us,psn=100",
            "loss:rate=1%",
            "link-down:node=h1,after=4us",
            "link-up:node=s0,port=2",
            "link-degrade:node=h1,width=1x,rate=qdr",
            "link-restore:node=h1",
            "bit-errors:node=h1,ber=1e-7",
            "port-mode:node=h1,port=2,mode=eth",
            "switch-down:node=s0",
            "sm-stop",
            "sm-start:node=h1,port=2,priority=5"};
}

Inputs value_seeds() {
    return {"1.5us",      "64KiB",  "0x1f",      "4xEDR",       "2xHDR",
            "dac-2m-fdr", "gen3x8", "fe80::2:1", "192.168.0.1", "02:00:00:00:00:01",
            "100 Gb/s",   "aoc-30m"};
}

Inputs command_line_seeds() {
    return {R"(ib_write_bw -s 4096 'h 0' "a\"b" c\ d)", "A=1 ./client $HOME | tee log # done"};
}

} // namespace

std::vector<Target> fabric_targets() {
    using enum Target::Form;
    return {{"json", Text, fuzz_json, json_seeds},
            {"fabric-json", Text, fuzz_fabric_file, fabric_seeds},
            {"ibnetdiscover", Text, fuzz_fabric_file, ibnetdiscover_seeds},
            {"iblinkinfo", Text, fuzz_fabric_file},
            {"ibsim", Text, fuzz_fabric_file},
            {"hpcc", Text, fuzz_fabric_file},
            {"shape", Text, fuzz_shape, shape_seeds},
            {"fault", Text, fuzz_fault, fault_seeds},
            {"partitions", Text, fuzz_partitions},
            {"flows", Text, fuzz_flows},
            {"values", Text, fuzz_values, value_seeds},
            {"command-line", Text, fuzz_command_line, command_line_seeds}};
}

} // namespace rdmalab::fuzz
