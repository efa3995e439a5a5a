#include "core/base/limits.hpp"
#include "core/fabric/fault.hpp"
#include "core/fabric/name_index.hpp"
#include "tests/fabric/helpers.hpp"

#include <cctype>

namespace rdmalab::test {
namespace {

/// All of it but its name.
std::string essence_of(LoadedFabric loaded) {
    loaded.fabric.name.clear();
    return dump(to_json(loaded.fabric)) + join(loaded.warnings, "\n");
}

std::string in_capitals(std::string text) {
    std::ranges::transform(text, text.begin(),
                           [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
    return text;
}

TEST_CASE("the end of a list that nothing takes gets a warning") {
    CHECK(load("pair:tech=ib+ib+roce").warnings.at(0) ==
          Containing{"'tech' has 3 entries, and only the first 2 are used"});
    CHECK(load("star:priority=1+2").warnings.at(0) == Containing{"'priority' has 2 entries"});
    CHECK(load("pair:tech=roce+roce,lossless=1+2+3").warnings.empty());
}

TEST_CASE("a name in another encoding is refused, but a comment is not") {
    const TempFolder folder;
    const auto with_name = [&](const std::string& name) {
        return load(folder.write("net", "# caf\xe9\nSwitch 4 \"" + name + "\"\n"));
    };
    CHECK(with_name("核心").fabric.nodes.at(0).name == "核心");
    CHECK(error_of([&] { with_name("\xba\xcb\xd0\xc4"); }) ==
          Containing{"net:2: this node's name is not UTF-8"});
}

TEST_CASE("a rate is read however it is written") {
    for (const std::string rate : {"100G", "100 Gb/s", "100gbps", "100GbE", "100 Gbit/s",
                                   "100.0 Gb/sec", "100000Mb/s", "100GB/S"}) {
        CAPTURE(rate);
        CHECK(to_text(load("pair:tech=roce,rate=" + rate).fabric.links[0].rate) == "100GbE");
        CHECK(essence_of(load("pair:rate=" + rate)) == essence_of(load("pair:rate=4xEDR")));
    }
    CHECK(essence_of(load("pair:rate=400G,width=4x")) == essence_of(load("pair:rate=ndr")));
    CHECK(essence_of(load("pair:rate=56 Gb/s")) == essence_of(load("pair:rate=4X FDR")));
    CHECK(refusal_of("pair:rate=100G,width=2x") == Containing{"width 2x contradicts rate 100G"});
    CHECK(refusal_of("pair:tech=roce,rate=100GB/s") == Containing{"is in bytes"});
}

TEST_CASE("keys are read in any letter case, with any blanks and units") {
    const std::string usual = essence_of(load("leaf-spine:tech=roce,mtu=4096,pfc=off,tcp_rmem="
                                              "1048576,watchdog=0,xoff=auto,lossless=none"));
    CHECK(essence_of(load("Leaf_Spine ： TECH = RoCE v2，MTU=4K, "
                          "pfc=No,tcp-rmem=1\u00a0MiB,watchdog=OFF,xoff=Auto,lossless=None,")) ==
          usual);
    const std::string plain =
        R"({"hosts": ["a", "b"], "links": [["a", "b"]], "rate": "hdr100", "adapter": "cx6", "pcie": "gen4x16", "routing": "updn", "sweep": "none", "loss": "1%", "tso": "off", "lmc": 2})";
    const std::string padded =
        "```json\n"
        R"({" Hosts ": [" a ", "b "], "links": [[" A", "B : 1"]], "rate": " HDR100 ", "adapter": " CX6 ", "pcie": " Gen4 x16", "routing": " UPDN ", "sweep": " None ", "loss": " 1 % ", "tso": FALSE, "lmc": 2.0,})"
        "\n```";
    CHECK(essence_of(parse(padded, "f")) == essence_of(parse(plain, "f")));
    CHECK(to_text(parse_fault("Link_Down：node=h1，after=1.5 µs")) ==
          "link-down:node=h1,after=1500ns");
    CHECK(refusal_of("pair:delay=1,5us") == Containing{"'5us' has no key; a comma ends a value"});
}

TEST_CASE("the formats of lines are read in capitals, in a fence and with spaces in units") {
    const std::string net =
        "Switch 8 \"s\"\n[1] \"a\"[1] w=2 s=2\nHca 1 \"a\"\n[1] \"s\"[1] w=2 s=2\n";
    const auto [shouted, warnings] = parse("```\n" + in_capitals(net) + "```\n", "f");
    CHECK(warnings.empty());
    CHECK(to_text(shouted.links.at(0).rate) == "4xDDR");
    CHECK(essence_of(parse("2 0 1\n0\u00a01 100 Gb/s 1 us 1 %\n", "f")) ==
          essence_of(parse("2 0 1\n0 1 100Gbps 0.001ms 0.01\n", "f")));
}

TEST_CASE("nothing in a JSON fabric is passed over in silence") {
    CHECK(refusal_of_text(R"({"hosts": [{"name": "a", "ports": [{"teck": "roce"}]}]})") ==
          Containing{"ports must be a whole number"});
    CHECK(warnings_of_text(R"({"hosts": ["a"], "layout": {"b": [0, 0]}})") ==
          "f:1: the layout has 'b', which is no host or node");
    CHECK(refusal_of_text(R"({"hosts": ["a"], "layout": {"a": [0, {"y": 1}]}})") ==
          Containing{"expected a number"});
    CHECK(refusal_of_text("Here it is:\n{\"hosts\": [\"a\"]}") ==
          Containing{"f:1: a JSON fabric is one object"});
    const auto with_profile = [](const std::string& keys) {
        return refusal_of_text(R"({"hosts": ["a"], "profiles": [{"name": "p", "base": "cx5", )" +
                               keys + "}]}");
    };
    CHECK(with_profile(R"("max_message": {"value": "1 GiB", "estimate": "a guess"})").empty());
    CHECK(with_profile(R"("speeds": {"value": [{"code": 99}], "estimate": "a guess"})") ==
          Containing{"unknown speeds"});
    CHECK(with_profile(R"("version": 2, "novelty": 1)") ==
          Containing{"format rdmalab-profile version 2"});
}

TEST_CASE("a profile's path may hold a plus sign") {
    const TempFolder folder;
    folder.write("c++/card", R"({"base": "cx5"})");
    folder.write("c++/f", R"({"hosts": ["a"], "adapter": "card"})");
    check_json_round_trip(load(folder / "c++/f").fabric);
}

TEST_CASE("the fabric in a trace reaches no file") {
    const TempFolder folder;
    json::Value saved = to_json(load("pair").fabric);
    saved.add("partitions", folder.write("rules", "secret").string());
    CHECK(error_of([&] { from_json(saved); }) == Containing{"no file"});
}

TEST_CASE("the index of names finds what a search finds") {
    const Fabric fabric = load(source_path("tests/core/data/lab.ibnetdiscover")).fabric;
    const NameIndex index(fabric);
    for (const std::string name :
         {"NODE7", "node7:1", "node7/mlx5_10", "h1", " h4 ", "h01", "leaf1", "leaf1:0"}) {
        CHECK(index.find_ports(name) == ports_called(fabric, name));
    }
    for (const std::string name : {"node7:2", "node7:0", "leaf1:1", "h5", ""}) {
        CHECK_FALSE(error_of([&] { index.find_ports(name); }).empty());
    }
    CHECK(index.find_host("LOGIN") == fabric.find_host("login"));
}

TEST_CASE("the manual's table of limits is the header's") {
    const std::string page = read_file(source_path("docs/reference/input.md"));
    const auto count = [](std::size_t number) {
        std::string text = std::to_string(number);
        for (std::size_t at = text.size(); at > 3; at -= 3) {
            text.insert(at - 3, ",");
        }
        return text;
    };
    const auto size = [](std::size_t bytes) {
        return bytes >> 30U != 0 ? fmt::format("{} GiB", bytes >> 30U)
                                 : fmt::format("{} MiB", bytes >> 20U);
    };
    const std::vector<std::pair<std::string, std::string>> rows{
        {"A file", size(limits::file_bytes)},
        {"A trace", size(limits::trace_bytes)},
        {"Events of a trace", count(limits::trace_events)},
        {"Runs of a trace", count(limits::trace_runs)},
        {"A line", size(limits::line_bytes)},
        {"Nesting in JSON", count(limits::json_depth)},
        {"Values in JSON", count(limits::json_values)},
        {"Nodes", count(limits::nodes)},
        {"LIDs", count(limits::lids)},
        {"Ports of a node", count(limits::node_ports)},
        {"Ports of a fabric", count(limits::fabric_ports)},
        {"Subnet managers", count(limits::subnet_managers)},
        {"Members of partitions", count(limits::partition_members)},
        {"Flows", count(limits::flows)},
        {"Steps of an all-reduce", count(limits::all_reduce_steps)},
        {"A text of a lesson", size(limits::lesson_text_bytes)},
        {"All files of a lesson", size(limits::lesson_folder_bytes)},
        {"Steps of a lesson", count(limits::lesson_items)},
        {"Events of a lesson", count(limits::lesson_events)},
        {"Buffers of a scenario", size(limits::scenario_memory_bytes)},
        {"Traffic of a step", size(limits::step_traffic_bytes)}};
    for (const auto& [what, most] : rows) {
        CHECK(page == Containing{fmt::format("| {} | {} |", what, most)});
    }
    const std::string header = read_file(source_path("core/base/limits.hpp"));
    CHECK(std::cmp_equal(std::ranges::count(header, '='), rows.size()));
}

} // namespace
} // namespace rdmalab::test
