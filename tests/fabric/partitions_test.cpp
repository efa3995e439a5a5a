#include "core/fabric/partitions_conf.hpp"
#include "tests/fabric/helpers.hpp"

namespace rdmalab::test {
namespace {

struct Rules {
    explicit Rules(std::string_view text)
        : partitions(parse_partitions(text, "p", star, warnings)) {}

    std::string table_of(std::string_view name) const {
        const PortRef at = star.find_end_port(name);
        Texts keys;
        for (const PKey key : pkeys_of(partitions, {star[at.node].ports[at.port].guid,
                                                    star[at.node].kind, name == "h0"})) {
            keys.push_back(to_text(key));
        }
        return join(keys, " ");
    }

    Fabric star = load("star:hosts=3").fabric;
    Texts warnings;
    std::vector<Partition> partitions;
};

TEST_CASE("partitions give each port its P_Keys") {
    const Rules rules("# tenants\n"
                      "blue = 0x8010 , defmember=full : h1, 0x0200000000000301=limi ; # h2\n"
                      "green : ALL_CAS,\n  SELF=both ; 0x20,indx0 : h2=full;\n"
                      "other=16 : ALL_SWITCHES ; empty=0x30 : ;\n");
    CHECK(rules.warnings.empty());
    CHECK(rules.partitions.size() == 4);
    CHECK(rules.table_of("h0") == "0xffff 0x8001");
    CHECK(rules.table_of("h1") == "0x7fff 0x0001 0x8010");
    CHECK(rules.table_of("h2") == "0x8020 0x0001 0x0010 0x7fff");
    CHECK(rules.table_of("s0") == "0x7fff 0x0010");
    CHECK(Rules("Default : ALL=full ;").table_of("h1") == "0xffff");
}

TEST_CASE("partitions may be in any letter case, and a host's name is no keyword") {
    const std::string text = "Default, IPoIB, MTU=5, Indx0 :\n MGID=FF12::1\n All=Full ; a=0X10, "
                             "DefMember=Both ： H1， All_Switches,\u00a0Self;";
    const Rules rules(text);
    CHECK(rules.warnings.empty());
    CHECK(rules.table_of("h1") == "0xffff 0x8010");
    CHECK(rules.table_of("h2") == "0xffff");
    CHECK(Rules(lower_case(text)).table_of("s0") == "0xffff 0x8010");
    CHECK(error_of([] { Rules("p=1 : a ;"); }) == Containing{"'a' is not a port's GUID"});
    const Fabric fabric =
        parse(R"({"hosts": ["all", "b"], "partitions": ["p=1 : all, ALL ;"]})", "f").fabric;
    const auto& members = fabric.managers.at(0).partitions.at(0).members;
    CHECK(std::holds_alternative<Guid>(members.at(0).ports));
    CHECK(std::holds_alternative<PortGroup>(members.at(1).ports));
}

TEST_CASE("multicast groups and flags are kept, and written again") {
    const Rules rules("Default=0x7fff, ipoib, mtu=5, sl=2 :\n"
                      "  mgid=ff12::1,Q_Key=0xDEADBEEF,rate=7 # any\n  ALL=full;\n"
                      "a=1 : h0 ; a=1,indx0 : h1 ;");
    CHECK(rules.partitions.at(0).ipoib);
    CHECK(rules.partitions.at(0).groups.at(0).flags ==
          GroupFlags{.mtu = 5, .rate = 7, .sl = 2, .qkey = 0xdeadbeef});
    CHECK(Rules(join(partition_lines(rules.partitions), "\n")).partitions == rules.partitions);
}

TEST_CASE("what is wrong in a partitions.conf is told with its line") {
    const auto told = [](const std::string& text) {
        std::string warnings;
        const std::string error =
            error_of<InputError>([&] { warnings = join(Rules("\n" + text).warnings, ""); });
        return error.empty() ? "warning " + warnings : error;
    };
    CHECK(told("a=1 : ALL=ful1 ;") == Containing{"warning p:2: 'ful1' is not full"});
    CHECK(told("a=1, mtu=4096 : ;") == Containing{"warning p:2: mtu must be a code from 1 to 5"});
    CHECK(told("a=1, qos : ;") == Containing{"warning p:2: ignored the unknown flag 'qos'"});
    CHECK(told("a=1 : 0x99 ;") == Containing{"warning p:2: no port of the fabric has the GUID"});
    CHECK(told("a=1 : ALL") == Containing{"warning p:2: this rule has no ';'"});
    CHECK(told("a=1 : ALL\nb=2 : ALL ;") == Containing{"does the rule on line 2 lack its ';'?"});
    CHECK(told("a=0x10000 : ;").starts_with("p:2: '0x10000' is not a P_Key"));
    CHECK(told("a=1 ALL ;").starts_with("p:2: expected a rule"));
    CHECK(told("a=1 : mgid=fe80::1 ;").starts_with("p:2: 'fe80::1' is not a multicast GID"));
}

TEST_CASE("a real partitions.conf") {
    if (const auto path = shared_path("topologies/five_pkeys.partitions.conf")) {
        const Rules rules(read_file(*path));
        CHECK(rules.warnings.empty());
        CHECK(rules.table_of("h1") == "0xffff 0x9000 0x8001 0x8002 0x8003");
        CHECK(refusal_of(*path) == Containing{"pair:partitions=FILE"});
    }
}

} // namespace
} // namespace rdmalab::test
