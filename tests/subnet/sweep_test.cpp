// One manager, and what it does to the fabric.

#include "sim/agent/inquirer.hpp"
#include "tests/sim/rig.hpp"
#include "tests/subnet/lab.hpp"
#include "tests/support/property.hpp"

#include <numeric>

using namespace rdmalab;
using test::Lab;
using test::Texts;

namespace {

/// Ports 1 and 2 of a leaf lead to its hosts, and 3 and 4 to the spines.
const std::string two_spines = "leaf-spine:leaves=3,spines=2,hosts=6";

std::string cable_of(const Lab& lab, const fabric::Link& link) {
    return fmt::format("node={},port={}", lab.fabric()[link.a.node].name, link.a.port);
}

} // namespace

TEST_CASE("every shape comes up, with any routing and from a host or a switch") {
    for (const std::string shape :
         {"direct", "loop", "star:hosts=3,ports=2", "ring:hosts=5,routing=up-down,lmc=1",
          "fat-tree:k=4,routing=fat-tree", "dragonfly:sm=g1r0", "pair:rate=fdr10,mtu=1024"}) {
        CAPTURE(shape);
        const Lab lab(shape);
        CHECK(lab.flaw() == "");
        CHECK(lab.phases() == test::heavy_sweep);
        CHECK(lab.findings() == Texts{});
        CHECK(lab.events<trace::NodeFound>().size() == lab.fabric().nodes.size());
        const sim::Port& home = lab.network.port(lab.fabric().managers.front().port);
        CHECK(home.lid().value == 1U << home.address().lmc);
        CHECK(lab.port("h0").address().sm_lid == home.lid());
    }
}

TEST_CASE("a sweep finds the nodes in the order of their distance") {
    const Lab lab("fat-tree:k=4");
    std::vector<int> at_distance(7);
    const auto found = lab.events<trace::NodeFound>();
    for (const trace::NodeFound& node : found) {
        ++at_distance.at(node.hops);
    }
    CHECK(at_distance == std::vector{1, 1, 3, 5, 8, 6, 12});
    CHECK(std::ranges::is_sorted(found, {}, &trace::NodeFound::hops));
    CHECK(lab.events<trace::Sweep>().back().switches == 20);
    CHECK(lab.events<trace::Sweep>().back().adapters == 16);
}

TEST_CASE("LIDs that the fabric was captured with are kept") {
    auto fabric = fabric::load(test::source_path("tests/core/data/lab.ibnetdiscover")).fabric;
    const Lab lab(fabric);
    int kept = 0;
    for (const fabric::Link& link : fabric.links) {
        for (fabric::PortRef end : {link.a, link.b}) {
            end.port = fabric[end.node].kind == fabric::NodeKind::Switch ? PortNumber{0} : end.port;
            if (const Lid had = fabric[end.node].ports[end.port].lid; had != Lid{}) {
                CHECK(lab.network.port(end).lid() == had);
                ++kept;
            }
        }
    }
    CHECK(kept > 4);
}

TEST_CASE("a light sweep asks each switch once, and changes nothing") {
    Lab lab(two_spines);
    lab.forget_events();
    const auto before = lab.world.counters.management_packet_hops;
    lab.wait(25s);
    CHECK(lab.phases() == "check done check done");
    // Twice, there and back, to a leaf at 1 hop, two spines at 2 and two leaves at 3.
    CHECK(lab.world.counters.management_packet_hops - before == 2 * 2 * (1 + 4 + 6));

    Lab without("pair:sweep=none");
    without.forget_events();
    without.wait(25s);
    CHECK(without.phases() == "");
}

TEST_CASE("a light sweep finds a change whose trap was lost") {
    Lab lab(two_spines);
    sim::Port& leaf = lab.port("leaf2");
    sim::Port::Address address = leaf.address();
    address.sm_lid = Lid{};
    leaf.configure(address, PortState::Active);
    lab.forget_events();
    lab.change("link-down:node=h5");
    CHECK(lab.phases() == "");
    lab.wait(11s);
    CHECK(lab.phases() == "check done " + test::heavy_sweep);
    CHECK(leaf.address().sm_lid == Lid{1});
    CHECK(lab.route("h0", "h5") == "leaf0 no-route");
}

TEST_CASE("a trap has routes moved off a cut link, and back when it returns") {
    Lab lab(two_spines);
    const auto lids = lab.lids();
    REQUIRE(lab.route("h0", "h4") == "leaf0 spine0 leaf2 h4");
    CHECK(lab.change("link-down:node=leaf2,port=3") < 5ms);
    CHECK(lab.route("h0", "h4") == "leaf0 spine1 leaf2 h4");
    CHECK(lab.route("h0", "h2") == "leaf0 spine0 leaf1 h2");
    CHECK(lab.flaw() == "");
    CHECK(lab.change("link-up:node=leaf2,port=3") < 5ms);
    CHECK(lab.route("h0", "h4") == "leaf0 spine0 leaf2 h4");
    CHECK(lab.flaw() == "");
    CHECK(lab.lids() == lids);
}

TEST_CASE("a switch that comes back without tables gets them again, and its own LID") {
    Lab lab(two_spines);
    const auto lids = lab.lids();
    for (const bool is_brief : {false, true}) {
        lab.inject("switch-down:node=leaf1");
        if (!is_brief) {
            lab.shell.settle();
            CHECK(lab.flaw() == "");
            CHECK(lab.route("h0", "h2") == "leaf0 no-route");
        }
        lab.change("switch-up:node=leaf1");
        CHECK(lab.flaw() == "");
        CHECK(lab.lids() == lids);
    }
}

TEST_CASE("a manager whose own link is down waits for it") {
    Lab lab("pair");
    lab.change("link-down:node=h0");
    CHECK(lab.masters() == "");
    CHECK(lab.port("h1").state() == PortState::Active);
    lab.change("link-up:node=h0");
    CHECK(lab.masters() == "h0");
    CHECK(lab.flaw() == "");
}

TEST_CASE("a connection outlives its route, and its manager") {
    test::Rig rig({.fabric = "leaf-spine:leaves=2,spines=2,hosts=2"});
    test::join(rig.a, rig.b);
    const SendRequest write = rig.a.request(Operation::Write, rig.b, 16384);
    rig.a.post(write);
    rig.fault("switch-down:node=spine0");
    CHECK(rig.a.cq.wait().status == Status::Success);
    CHECK(rig.counter("retransmitted_packets") > 0);
    CHECK((rig.b.memory == rig.a.memory));

    rig.fault("sm-stop");
    CHECK(rig.a.finish(write) == Status::Success);
    rig.fault("switch-up:node=spine0");
    rig.fault("switch-down:node=spine1");
    CHECK(rig.a.finish(write) == Status::RetryExceeded);
}

TEST_CASE("whatever fails or returns, and whenever, the subnet ends up routed with its LIDs") {
    test::check_property([](unsigned seed) {
        sim::Random random(seed, 0);
        const auto below = [&](std::size_t bound) { return random.next() % bound; };
        Lab lab(below(2) == 0 ? "leaf-spine:leaves=2,hosts=2" : "ring:hosts=3,routing=up-down");
        const auto lids = lab.lids();
        std::vector<std::string> repairs;
        for (int i = 0; i < 4; ++i) {
            const auto& links = lab.fabric().links;
            const fabric::Link& link = links[below(links.size())];
            const bool whole_switch = below(3) == 0;
            const std::string kind = whole_switch ? "switch" : "link";
            const std::string where =
                whole_switch ? "node=" + lab.fabric()[link.b.node].name : cable_of(lab, link);
            lab.inject(kind + "-down:" + where);
            repairs.push_back(kind + "-up:" + where);
            lab.wait(1us * below(700));
            if (below(2) == 0) {
                lab.inject(repairs.back());
                lab.wait(1us * below(1500));
            }
        }
        lab.shell.settle();
        RC_ASSERT(lab.flaw() == "");
        for (const std::string& repair : repairs) {
            lab.inject(repair);
            lab.wait(1us * below(700));
        }
        lab.shell.settle();
        RC_ASSERT(lab.flaw() == "");
        RC_ASSERT(lab.lids() == lids);
    });
}

TEST_CASE("lost SMPs are sent again, and a link that loses all is reported and left alone") {
    Lab lossy(two_spines + ",sm=none");
    lossy.inject("bit-errors:node=h0,ber=2e-5");
    CHECK(lossy.change("sm-start:node=h0") > 200ms);
    CHECK(lossy.flaw() == "");

    Lab lab("star:hosts=3,sm=none");
    lab.inject("bit-errors:node=h2,ber=0.01");
    lab.change("sm-start:node=h0");
    CHECK(std::ranges::count(lab.findings(), "sweep-incomplete") == 1);
    CHECK(lab.route("h0", "h1") == "s0 h1");
    CHECK(lab.port("h2").state() != PortState::Active);
    lab.inject("bit-errors:node=h2,ber=0");
    lab.wait(11s);
    CHECK(lab.flaw() == "");
}

TEST_CASE("after sweeps that bit errors have spoilt, the next periodic one mends everything") {
    test::check_property([](unsigned seed) {
        sim::Random random(seed, 0);
        const auto below = [&](std::size_t bound) { return random.next() % bound; };
        constexpr std::array routings{"min-hop", "up-down", "fat-tree"};
        Lab lab(fmt::format("leaf-spine:leaves=2,hosts=2,lanes=2,routing={}", routings[below(3)]));
        const std::string cable = cable_of(lab, lab.fabric().links[below(6)]);
        lab.inject(fmt::format("bit-errors:{},ber={}e-4", cable, 1 + below(4)));
        lab.inject("switch-down:node=leaf1");
        lab.change("switch-up:node=leaf1");
        lab.inject("bit-errors:ber=0," + cable);
        lab.wait(11s);
        lab.shell.settle();
        RC_ASSERT(lab.flaw() == "");
    });
}

TEST_CASE("a multicast tree moves off a switch that fails") {
    Lab lab(two_spines);
    for (const char* host : {"h1", "h4"}) {
        const wire::MemberRecord member{.mgid = parse_gid("ff12::1").value(),
                                        .port_gid = lab.port(host).gid()};
        const auto answer = lab.shell.inquirer_at(lab.ref(host))
                                .ask({.method = wire::Method::Set,
                                      .components = wire::MemberRecord::creation,
                                      .record = member});
        REQUIRE(answer.value().status == wire::MadStatus::Ok);
    }
    const auto outputs = [&](std::string_view name) {
        const auto& rows = dynamic_cast<sim::Switch&>(lab.port(name).node()).tables().multicast;
        return std::accumulate(rows.begin(), rows.end(), sim::Switch::PortSet{}, std::bit_or())
            .to_ulong();
    };
    CHECK(outputs("leaf0") == 0b01100);
    CHECK(outputs("spine0") == 0b01010);
    CHECK(outputs("spine1") == 0);
    lab.change("switch-down:node=spine0");
    CHECK(outputs("leaf0") == 0b10100);
    CHECK(outputs("spine1") == 0b01010);
    CHECK(outputs("leaf2") == 0b10010);
    CHECK(outputs("leaf1") == 0);
}

TEST_CASE("lanes, their maps, arbitration and lifetimes reach every port") {
    Lab lab(two_spines + ",lanes=4,sl2vl=3+15+6,vlarb_high=3:16,vlarb_low=0:1+1:2,high_limit=5,"
                         "hoq=9,leaf_hoq=7");
    lab.change("switch-down:node=leaf1");
    lab.change("switch-up:node=leaf1");
    using Entries = std::vector<sim::Arbiter::Entry>;
    const auto weighted = [](Entries entries) {
        std::erase_if(entries, [](const auto& entry) { return entry.weight == 0; });
        return entries;
    };
    for (const sim::Port* port : {&lab.port("h3"), &lab.port("leaf1", 1), &lab.port("leaf1", 3)}) {
        CAPTURE(port->name());
        const PortNumber input = port->node().is_switch() ? 2 : 0;
        CHECK(port->settings().operational_lanes == 4);
        CHECK(port->settings().high_limit == 5);
        CHECK(port->lane_for(0, input) == 3);
        CHECK(port->lane_for(1, input) == 15);
        CHECK(port->lane_for(2, input) == 2);
        CHECK((weighted(port->arbitration(sim::Arbiter::Priority::High)) == Entries{{3, 16}}));
        CHECK(
            (weighted(port->arbitration(sim::Arbiter::Priority::Low)) == Entries{{0, 1}, {1, 2}}));
    }
    CHECK(lab.port("leaf1", 1).settings().head_of_queue_life == 7);
    CHECK(lab.port("leaf1", 3).settings().head_of_queue_life == 9);
    CHECK(lab.port("leaf1", 3).settings().stall_count == 7);
}

TEST_CASE("partitions go into the adapters' tables, and into those of the ports that face them") {
    Lab lab("star:hosts=3");
    CHECK(!lab.port("s0", 2).settings().enforce_inbound);
    fabric::ManagerSettings settings{.port = lab.ref("h0")};
    const auto restart_with = [&](std::uint16_t count) {
        settings.partitions.clear();
        for (std::uint16_t key = 1; key <= count; ++key) {
            settings.partitions.push_back(
                {.pkey = PKey{key},
                 .members = {{lab.port("h1").guid(), fabric::Membership::Full}}});
        }
        lab.shell.start_manager(settings);
        lab.shell.settle();
    };
    restart_with(200);
    CHECK(lab.findings() == Texts{"pkey-table-full"});
    CHECK(lab.shell.status(lab.ref("h1")).pkeys.size() == 128);
    CHECK(!lab.port("s0", 2).settings().enforce_outbound); // Its own table is too small.

    restart_with(1);
    CHECK(lab.shell.status(lab.ref("h0")).pkeys == std::vector{PKey{0xffff}});
    CHECK(lab.shell.status(lab.ref("h1")).pkeys == std::vector{PKey{0x7fff}, PKey{0x8001}});
    CHECK(lab.shell.status(lab.ref("s0", 2)).pkeys == std::vector{PKey{0x7fff}, PKey{0x8001}});
    CHECK(lab.port("s0", 2).settings().enforce_inbound);
    CHECK(lab.port("s0", 2).settings().enforce_outbound);
    CHECK(lab.shell.ping(lab.ref("h1"), lab.lid("h0")).has_value());
    CHECK(!lab.shell.ping(lab.ref("h1"), lab.lid("h2")).has_value());

    restart_with(0);
    CHECK(lab.shell.ping(lab.ref("h1"), lab.lid("h2")).has_value());
}

TEST_CASE("with an LMC, each of a port's LIDs leads to it, by different spines") {
    Lab lab(two_spines + ",lmc=1");
    const Lid base = lab.lid("h4");
    const Lid other = id_at<Lid>(base.value + 1U);
    CHECK(lab.shell.ping(lab.ref("h0"), other).value().port == lab.ref("h4"));
    CHECK(lab.shell.trace_route(lab.ref("h0"), base).hops.at(1).to.node !=
          lab.shell.trace_route(lab.ref("h0"), other).hops.at(1).to.node);
}

TEST_CASE("a wrong Q_Key is counted and trapped, and the manager represses that without a sweep") {
    test::Rig rig({.qp = {.type = QpType::Ud}});
    test::join(rig.a, rig.b, {.qkey = {1}});
    sim::Operator& shell = rig.simulation->operate();
    const Lid h1 = shell.status(shell.port("h1")).lid;
    const auto handle = rig.a.pd.create_ah({.dlid = h1}).value();
    SendRequest send = rig.a.request(Operation::Send, rig.b, 8);
    send.destination = handle.to(rig.b.qp.qpn(), {2});
    rig.a.post(send);
    rig.a.post(send);
    rig.settle(3s);

    std::vector<wire::Smp> smps;
    for (const trace::Event& event : rig.events<trace::PacketSent>()) {
        if (const auto* sent = event.as<trace::PacketSent>(); sent->management) {
            constexpr std::size_t headers = 8 + 12 + 8;
            smps.push_back(wire::parse_smp(ByteView(sent->bytes).subspan(headers)).value());
        }
    }
    REQUIRE(smps.size() == 2);
    CHECK(smps[1].method == wire::Method::TrapRepress);
    const auto notice = wire::unpack<wire::Notice>(smps[0].data);
    CHECK(notice.trap == wire::Trap::BadQKey);
    CHECK(notice.issuer == h1);
    CHECK(notice.offender.key == 2);
    CHECK(notice.offender.source_qp == rig.a.qp.qpn());
    CHECK(notice.offender.dest_qp == rig.b.qp.qpn());
    CHECK(shell.inquirer_at(shell.port("h0")).get<wire::PortInfo>(h1).value().qkey_violations == 2);
}

TEST_CASE("a subnet with more ports than LIDs works up to the last unicast LID") {
    Lab lab("leaf-spine:leaves=2,spines=1,hosts=390,lmc=7");
    CHECK(lab.findings() == Texts{"out-of-lids"});
    CHECK(lab.detail("out-of-lids", "ports") == "7");
    CHECK(lab.detail("out-of-lids", "needed") == "49923");
    CHECK(lab.port("h382").owns(Lid{0xbfff}));
    CHECK(lab.shell.trace_route(lab.ref("h0"), Lid{0xbfff}).end == sim::TracedRoute::End::Arrived);
    CHECK(lab.lid("h383") == Lid{});
    CHECK(lab.port("h383").state() == PortState::Init);

    const auto paths =
        lab.shell.inquirer_at(lab.ref("h0"))
            .records(wire::PathRecord{.dgid = lab.port("h0").gid(), .sgid = lab.port("h383").gid()},
                     wire::mask_of(wire::PathRecord::Component::Dgid,
                                   wire::PathRecord::Component::Sgid));
    CHECK(paths.value().records.empty());
}
