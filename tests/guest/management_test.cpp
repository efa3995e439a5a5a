// Debian's opensm and infiniband-diags, run on simulated fabrics.

#include "core/base/text.hpp"
#include "sim/network.hpp"
#include "sim/operator.hpp"
#include "tests/guest/harness.hpp"

#include <algorithm>

namespace rdmalab::test {
namespace {

/// A fabric that can be looked at after its programs have run.
class ManagedLab {
public:
    explicit ManagedLab(const std::string& shape,
                        const std::function<void(fabric::Fabric&)>& adjust = {}) {
        fabric::Fabric fabric = fabric::load(shape).fabric;
        if (adjust) {
            adjust(fabric);
        }
        simulation_ = programs::bring_up({.fabric = std::move(fabric)});
    }

    /// What each has printed. All must succeed.
    std::vector<std::string> run(const Guests& guests) {
        const programs::Outcome outcome =
            programs::run(*simulation_, {.programs = guests, .real_time_limit = 300s});
        std::vector<std::string> printed;
        for (const programs::Ended& process : outcome.processes) {
            CHECK_MESSAGE(!process.failed(), process.program.command, process.out, process.err);
            printed.push_back(process.out);
        }
        return printed;
    }
    sim::Port& port(std::string_view name) const {
        return simulation_->network().port(simulation_->operate().port(name));
    }
    std::string lid(std::string_view name) const { return to_text(port(name).lid()); }
    std::string guid(std::string_view name) const { return to_text(port(name).guid()); }
    void stop_manager(std::string_view host) {
        simulation_->operate().stop_manager(port(host).ref());
    }
    bool is_all_active() const {
        return std::ranges::all_of(simulation_->trace().fabric.links, [&](const auto& link) {
            return simulation_->network().port(link.a).state() == PortState::Active &&
                   simulation_->network().port(link.b).state() == PortState::Active;
        });
    }

private:
    std::unique_ptr<sim::Simulation> simulation_;
};

/// It logs to its output, with each line as it comes.
programs::Program opensm_on(std::string host, std::string_view settings = "",
                            std::string_view partitions = "Default=0x7fff,ipoib : ALL=full;") {
    return daemon_on(
        std::move(host),
        fmt::format("cd /etc/opensm; echo '{}' >opensm.conf; echo '{}' >partitions.conf; "
                    "exec opensm -f stdout -d2",
                    settings, partitions));
}

std::size_t lines_with(const std::string& output, std::string_view part) {
    return static_cast<std::size_t>(
        std::ranges::count_if(split(output, '\n'), [&](std::string_view line) {
            return line == Containing{std::string(part)};
        }));
}

/// What a tool prints after "Name:.....".
std::string dotted_value(const std::string& output, const std::string& name) {
    const std::size_t at = output.find(name + ":.");
    REQUIRE_MESSAGE(at != std::string::npos, output);
    const std::size_t first = output.find_first_not_of('.', at + name.size() + 1);
    return output.substr(first, output.find('\n', first) - first);
}

TEST_CASE("the diagnostics read every speed and width, with no subnet manager") {
    if (!have_programs({"ibnetdiscover"})) {
        return;
    }
    const std::vector<std::string> rates{"4xFDR",   "1xSDR", "8xDDR", "12xQDR",
                                         "4xFDR10", "4xNDR", "4xEDR", "2xHDR"};
    ManagedLab lab("star:hosts=8,sm=none", [&](fabric::Fabric& fabric) {
        for (std::size_t i = 0; i < rates.size(); ++i) {
            fabric.links.at(i).rate = fabric::parse_link_rate(rates[i]).value();
        }
    });
    const auto out = lab.run({{"h0", "ibnetdiscover"}, {"h0", "iblinkinfo"}, {"h0", "ibstat"}});
    for (const std::string& rate : rates) {
        CHECK(out[0] == Containing{" " + rate + "\n"});
    }
    CHECK(lines_with(out[0], "caguid=") == 8);
    CHECK(lines_with(out[1], "Initialize/  LinkUp") == 16);
    CHECK(out[2] == Containing{"State: Initializing\n\t\tPhysical state: LinkUp\n\t\tRate: 56\n"});
    CHECK(out[2] == Containing{"Port GUID: " + lab.guid("h0")});
}

TEST_CASE("the diagnostics read a running fabric" * doctest::test_suite("representative")) {
    if (!have_programs({"smpquery"})) {
        return;
    }
    ManagedLab lab("leaf-spine:leaves=2,spines=2,hosts=4");
    const std::string h3 = lab.lid("h3");
    const std::string last_hop = "0," + std::to_string(lab.port("h3").peer()->number());
    const auto out = lab.run({{"h1", "smpquery portinfo " + h3 + " 1"},
                              // By LID to the switch, and from there by a directed route.
                              {"h1", "smpquery -c nodedesc " + lab.lid("leaf1") + " " + last_hop},
                              {"h1", "sminfo"},
                              {"h1", "ibtracert " + lab.lid("h1") + " " + h3},
                              {"h1", "ibroute " + lab.lid("leaf0")},
                              {"h1", "saquery"}});
    CHECK(dotted_value(out[0], "LinkState") == "Active");
    CHECK(dotted_value(out[0], "SMLid") == lab.lid("h0"));
    CHECK(out[1] == Containing{lab.port("h3").node().description().description});
    CHECK(out[2] == Containing{"SMINFO_MASTER"});
    CHECK(lines_with(out[3], "-> switch") == 3);
    CHECK(out[4] == Containing{"8 valid lids dumped"});
    CHECK(lines_with(out[5], "NodeRecord dump") == 8);

    const std::string counters = lab.run({{"h1", "perfquery -x " + h3 + " 1"}})[0];
    CHECK(dotted_value(counters, "PortRcvData") ==
          std::to_string(lab.port("h3").counters().rcv_data));
    lab.run({{"h1", "perfquery -x -R " + h3 + " 1"}});
    CHECK(
        lab.run({{"h3", "cat /sys/class/infiniband/sim0/ports/1/counters/port_rcv_packets"}})[0] ==
        "0\n");
}

TEST_CASE("a MAD goes to the QP that its sender names") {
    ManagedLab lab("pair");
    CHECK(lab.run({{"h0", guest_program("raw_calls") + " mad " + lab.lid("h1")}}).at(0) ==
          "answered ETIMEDOUT\n");
}

TEST_CASE("ibping needs its server, and the tools say what else they lack") {
    if (!have_programs({"ibping", "opensm"})) {
        return;
    }
    const GuestRun served =
        run_guests("pair", {daemon_on("h1", "ibping -S"), {"h0", "ibping -c 2 3"}});
    CHECK(lines_with(served.out(1), "Pong from h1") == 2);
    CHECK(served.complaints().empty());

    const auto complaint_of = [](const std::string& fabric, const Guests& guests) {
        return join(run_guests(fabric, guests).complaints(), " ");
    };
    CHECK(complaint_of("pair", {{"h0", "ibping -c 1 3"}}) == "no-ibping-server");
    CHECK(complaint_of("pair", {{"h0", "smpquery nodeinfo 99"}}) == Containing{"umad-no-answer"});
    CHECK(complaint_of("pair:sm=none", {{"h0", "smpquery nodeinfo 2"}}) ==
          Containing{"umad-port-not-active"});
    CHECK(complaint_of("pair:tech=roce", {{"h0", "ibnetdiscover -C sim0 -P 1"}}) ==
          Containing{"umad-on-ethernet"});
    CHECK(complaint_of("pair", {{"h0", "opensm -o"}}) == Containing{"umad-second-sm"});
    CHECK(complaint_of("pair", {daemon_on("h1", "ibping -S"), {"h1", "ibping -S"}}) ==
          "umad-methods-taken");
}

TEST_CASE("opensm brings a fabric up, and a trap has it rerouted") {
    if (!have_programs({"opensm", "ibportstate"})) {
        return;
    }
    ManagedLab lab("leaf-spine:leaves=2,spines=2,hosts=4,sm=none");
    const programs::Program opensm =
        opensm_on("h0", "sweep_interval 0\nlmc 1\nqos TRUE\nqos_sl2vl 0,3,2,1\nqos_vlarb_high 3:9",
                  "Default=0x7fff,ipoib : ALL=full;\nblue=0x10 : ALL_CAS=limited;");
    const std::string log = lab.run({opensm, {"h1", "sleep 1"}})[0];
    CHECK(lab.is_all_active());
    // With QoS on, it complains that it has been given no policy file.
    CHECK_MESSAGE(lines_with(log, "ERR") == lines_with(log, "QoS policy file"), log);
    const sim::Port& h3 = lab.port("h3");
    CHECK(h3.address().lmc == 1);
    CHECK(to_text(h3.pkeys()) == "0xffff, 0x0010");
    CHECK(h3.lane_for(1) == 3);
    CHECK(h3.peer()->lane_for(1, 2) == 3);
    CHECK(h3.peer()->settings().enforce_inbound);
    CHECK(h3.arbitration(sim::Arbiter::Priority::High).at(0).weight == 9);

    auto& leaf = dynamic_cast<sim::Switch&>(lab.port("leaf0").node());
    const sim::Port* used = leaf.route(h3.lid());
    const auto out =
        lab.run({opensm,
                 daemon_on("h3", "ibping -S"),
                 {"h1", fmt::format("sleep 1; ibportstate {} {} disable; sleep 1; ibping -c 1 {}",
                                    lab.lid("leaf0"), used->number(), lab.lid("h3"))}});
    CHECK(used->physical_state() == PhysicalState::Disabled);
    CHECK(lines_with(out[0], "SUBNET UP") > 1);
    CHECK(leaf.route(h3.lid()) != used);
    CHECK(out[2] == Containing{"1 received"});
}

TEST_CASE("opensm, with no options, brings up a real cluster, and traffic takes its routes") {
    const auto cluster = shared_path("topologies/qdr_152.ibnetdiscover");
    if (!cluster || !have_programs({"opensm", "ib_write_bw"})) {
        return;
    }
    ManagedLab lab(cluster->string(), [](fabric::Fabric& fabric) { fabric.managers.clear(); });
    const auto out = lab.run({daemon_on("h0", "opensm"),
                              {"h0", "sleep 2; cat /var/log/opensm.log /var/cache/opensm/guid2lid"},
                              {"h1", "sleep 2; saquery"},
                              {"h143", "sleep 3; ib_write_bw -n 50"},
                              {"h1", "sleep 4; ib_write_bw -n 50 h143"}});
    CHECK(lab.is_all_active());
    CHECK(out[1] == Containing{"Entering MASTER state"});
    CHECK(lines_with(out[1], "ERR") == 0);
    CHECK(out[1] == Containing{lab.guid("h143")});
    // One for each of 8 switches, and of 145 cabled ports of adapters.
    CHECK(lines_with(out[2], "NodeRecord dump") == 153);
    CHECK(lab.port("h143").counters().rcv_data >= 50 * 65536 / 4);
}

TEST_CASE("the SA answers saquery as opensm's does") {
    if (!have_programs({"opensm", "saquery"})) {
        return;
    }
    ManagedLab lab("star:hosts=5", [](fabric::Fabric& fabric) {
        const auto guid = [&](std::string_view host) {
            return fabric[fabric.find_node(host)].ports[1].guid;
        };
        fabric.managers.at(0).partitions = {
            {.name = "blue",
             .pkey = {0x10},
             .ipoib = true,
             .flags = {.sl = 2},
             .members = {{guid("h1"), fabric::Membership::Full}, {guid("h2")}, {guid("h3")}}}};
    });
    std::string queries = "sleep 1; saquery NodeRecord " + lab.lid("h2");
    for (const auto& [from, to] :
         {std::pair{"h1", "h2"}, {"h2", "h1"}, {"h2", "h3"}, {"h1", "h4"}, {"h1", "h1"}}) {
        queries += fmt::format("; saquery --src-to-dst {}:{}", lab.lid(from), lab.lid(to));
    }
    queries += "; saquery | sort";
    const std::string ours = lab.run({{"h1", queries}})[0];
    CHECK(lines_with(ours, "PathRecord dump") == 3);
    CHECK(lines_with(ours, "NodeRecord dump") > 3);

    lab.stop_manager("h0");
    const std::string blue = fmt::format("blue=0x10,ipoib,sl=2 : {}=full, {}, {};", lab.guid("h1"),
                                         lab.guid("h2"), lab.guid("h3"));
    CHECK(lab.run({opensm_on("h0", "qos TRUE", blue), {"h1", queries}})[1] == ours);
}

TEST_CASE("opensm stands by for the built-in manager, or is handed the subnet, by its priority") {
    if (!have_programs({"opensm", "sminfo"})) {
        return;
    }
    for (const bool is_higher : {false, true}) {
        ManagedLab lab("star:hosts=3",
                       [](fabric::Fabric& fabric) { fabric.managers.at(0).priority = 5; });
        const std::string before = lab.lid("h2");
        const auto out = lab.run({opensm_on("h1", fmt::format("sm_priority {}", is_higher ? 9 : 1)),
                                  {"h2", "sleep 3; sminfo " + lab.lid("h0")}});
        CHECK(out[0] == Containing{is_higher ? "SUBNET UP" : "Entering STANDBY state"});
        CHECK(out[1] == Containing{is_higher ? "SMINFO_STANDBY" : "SMINFO_MASTER"});
        CHECK(lab.port("h2").address().sm_lid == lab.port(is_higher ? "h1" : "h0").lid());
        CHECK(lab.lid("h2") == before);
    }
}

TEST_CASE("under opensm, IPoIB has joined its group before it is first used") {
    if (!have_programs({"opensm", "ping"})) {
        return;
    }
    const GuestRun done = run_guests(
        "star:hosts=3,sm=none", {daemon_on("h0", "opensm"), {"h1", "sleep 1; ping -c 1 h2-ib0"}});
    INFO(done.story());
    CHECK(done.out(1) == Containing{"time=0."});
    CHECK(done.complaints().empty());
}

TEST_CASE("opensm locks the ports with its M_Key") {
    if (!have_programs({"opensm", "smpquery"})) {
        return;
    }
    ManagedLab lab("star:hosts=2,sm=none");
    const auto out = lab.run({opensm_on("h0", "m_key 0x1234\nm_key_protection_level 2"),
                              {"h1", "sleep 1; ! smpquery -D nodeinfo 0,1 && "
                                     "smpquery -y 0x1234 -D nodeinfo 0,1"}});
    CHECK(lab.is_all_active());
    CHECK(out[0] == Containing{"Bad M_Key"});
    CHECK(dotted_value(out[1], "NodeType") == "Switch");
}

} // namespace
} // namespace rdmalab::test
