// The routing engines by themselves, on subnets that the tests draw.

#include "sim/subnet/lids.hpp"
#include "sim/subnet/routing/routing.hpp"
#include "tests/support/property.hpp"

#include <algorithm>
#include <numeric>
#include <random>

using namespace rdmalab;
using fabric::Routing;
using sim::Subnet;

namespace {

using Channel = std::pair<std::size_t, PortNumber>;
using Indexes = std::vector<std::size_t>;

struct Drawing {
    explicit Drawing(unsigned seed = 0) : random(seed) {}

    std::size_t below(std::size_t bound) { return random() % bound; }

    std::size_t add(wire::NodeInfo::Type type) {
        const Guid guid{std::uint64_t{random()} << 16U | subnet.vertices.size()};
        Subnet::Vertex& made = subnet.vertices.emplace_back();
        made.node = {.type = type, .node_guid = guid, .port_guid = guid, .local_port = 1};
        made.ports.push_back({.info = wire::PortInfo{}});
        return subnet.vertices.size() - 1;
    }

    Indexes add_switches(std::size_t count) {
        Indexes made(count);
        std::ranges::generate(made, [&] { return add(wire::NodeInfo::Type::Switch); });
        switches.insert(switches.end(), made.begin(), made.end());
        return made;
    }

    void add_hosts(std::size_t leaf, std::size_t count) {
        for (std::size_t i = 0; i < count; ++i) {
            hosts.push_back(add(wire::NodeInfo::Type::Adapter));
            join(hosts.back(), leaf);
        }
    }

    void join(std::size_t a, std::size_t b) {
        const auto add_port = [&](std::size_t vertex) {
            auto& ports = subnet.vertices[vertex].ports;
            ports.push_back({.info = wire::PortInfo{}});
            return static_cast<PortNumber>(ports.size() - 1);
        };
        const PortNumber at_a = add_port(a);
        const PortNumber at_b = add_port(b);
        subnet.vertices[a].ports[at_a].neighbour = {b, at_b};
        subnet.vertices[b].ports[at_b].neighbour = {a, at_a};
    }

    void cut(std::size_t vertex, PortNumber port) {
        const auto far = *std::exchange(subnet.vertices[vertex].ports[port].neighbour, {});
        subnet.vertices[far.vertex].ports[far.port].neighbour.reset();
    }

    /// Returns the ids of the findings.
    std::vector<std::string> route(const fabric::ManagerSettings& settings) {
        sim::LidBook().assign(subnet, settings.lmc);
        auto routes = sim::route(subnet, settings);
        for (std::size_t v = 0; v < subnet.vertices.size(); ++v) {
            subnet.vertices[v].table = std::move(routes.tables[v]);
        }
        std::vector<std::string> ids;
        for (const sim::Problem& problem : routes.problems) {
            ids.emplace_back(problem.id);
        }
        return ids;
    }

    /// Throws if there is none.
    std::vector<Channel> path(std::size_t from, std::size_t to, std::size_t offset = 0) const {
        const auto exits =
            subnet.path(subnet.vertices[from], id_at<Lid>(subnet.vertices[to].lid.value + offset));
        std::vector<Channel> channels;
        for (const auto& [vertex, port] : exits.value()) {
            channels.emplace_back(vertex, port);
        }
        return channels;
    }

    std::vector<Guid> guids(const Indexes& of) const {
        std::vector<Guid> found;
        for (const std::size_t vertex : of) {
            found.push_back(subnet.vertices[vertex].node.node_guid);
        }
        return found;
    }

    std::mt19937 random;
    Subnet subnet;
    Indexes switches;
    Indexes hosts;
};

/// Connected, with parallel links, switches cabled to themselves, and switches without hosts.
Drawing any_graph(unsigned seed) {
    Drawing drawing(seed);
    const std::size_t count = drawing.add_switches(1 + drawing.below(10)).size();
    for (std::size_t i = 0; i < count; ++i) {
        if (i > 0) {
            drawing.join(i, drawing.below(i));
        }
        drawing.add_hosts(i, drawing.below(3));
    }
    for (std::size_t more = drawing.below(count + 3); more > 0; --more) {
        const std::size_t a = drawing.below(count);
        drawing.join(a, drawing.below(count));
    }
    return drawing;
}

Drawing ring_of(std::size_t count) {
    Drawing drawing;
    for (const std::size_t i : drawing.add_switches(count)) {
        drawing.join(i, (i + 1) % count);
        drawing.add_hosts(i, 1);
    }
    return drawing;
}

/// The spines are the first vertices, and the leaves the next.
Drawing two_tiers(std::size_t spines, std::size_t leaves, std::size_t hosts_each) {
    Drawing drawing;
    const Indexes top = drawing.add_switches(spines);
    for (const std::size_t leaf : drawing.add_switches(leaves)) {
        for (const std::size_t spine : top) {
            drawing.join(leaf, spine);
        }
        drawing.add_hosts(leaf, hosts_each);
    }
    return drawing;
}

/// Of two or three tiers with full bandwidth, with its cables in any ports. Its hosts are in the
/// order that fat-tree routing gives them.
Drawing any_fat_tree(unsigned seed) {
    Drawing drawing(seed);
    const bool has_core = drawing.below(3) > 0;
    const std::size_t width = 1 + drawing.below(3);
    const std::size_t parallel = has_core ? 1 : 1 + drawing.below(2);
    const std::size_t leaves_each = 2 + drawing.below(2);
    const std::size_t pods = has_core ? 2 + drawing.below(2) : 1;
    const Indexes cores = drawing.add_switches(has_core ? width * leaves_each : 0);
    std::vector<std::pair<std::size_t, std::size_t>> cables;
    std::vector<std::tuple<Guid, Guid, std::size_t>> leaves;
    const auto guid = [&](std::size_t v) { return drawing.subnet.vertices[v].node.node_guid; };
    for (std::size_t pod = 0; pod < pods; ++pod) {
        const Indexes spines = drawing.add_switches(width);
        for (std::size_t i = 0; i < cores.size(); ++i) {
            cables.emplace_back(cores[i], spines[i / leaves_each]);
        }
        const auto first_core = std::ranges::min_element(cores, {}, guid) - cores.begin();
        const std::size_t way_in = spines[static_cast<std::size_t>(first_core) / leaves_each];
        for (const std::size_t leaf : drawing.add_switches(leaves_each)) {
            leaves.emplace_back(guid(way_in), guid(leaf), leaf);
            for (const std::size_t spine : spines) {
                cables.insert(cables.end(), parallel, {leaf, spine});
            }
        }
    }
    std::ranges::shuffle(cables, drawing.random);
    for (const auto& [a, b] : cables) {
        drawing.join(a, b);
    }
    std::ranges::sort(leaves);
    for (const auto& leaf : leaves) {
        drawing.add_hosts(std::get<2>(leaf), width * parallel);
    }
    return drawing;
}

bool reaches_every_lid(const Drawing& drawing) {
    const Subnet& subnet = drawing.subnet;
    return std::ranges::all_of(subnet.vertices, [&](const Subnet::Vertex& to) {
        return std::ranges::all_of(subnet.vertices, [&](const Subnet::Vertex& from) {
            return subnet.path(from, to.lid) &&
                   subnet.path(from, id_at<Lid>(to.lid.value + to.lid_count() - 1));
        });
    });
}

/// Whether traffic between hosts can make channels wait for each other in a circle.
bool has_credit_loop(const Drawing& drawing) {
    std::map<Channel, std::set<Channel>> waits_for;
    for (const std::size_t from : drawing.hosts) {
        for (const std::size_t to : drawing.hosts) {
            for (std::size_t lid = 0; lid < drawing.subnet.vertices[to].lid_count(); ++lid) {
                const auto path = drawing.path(from, to, lid);
                for (std::size_t i = 1; i < path.size(); ++i) {
                    waits_for[path[i - 1]].insert(path[i]);
                }
            }
        }
    }
    const auto can_drain = [&](const auto& entry) {
        return std::ranges::none_of(entry.second, [&](auto to) { return waits_for.contains(to); });
    };
    while (std::erase_if(waits_for, can_drain) > 0) {
    }
    return !waits_for.empty();
}

/// The most flows on one channel, in any shift.
int worst_shift(const Drawing& drawing) {
    const Indexes& hosts = drawing.hosts;
    int worst = 0;
    for (std::size_t shift = 1; shift < hosts.size(); ++shift) {
        std::map<Channel, int> flows;
        for (std::size_t i = 0; i < hosts.size(); ++i) {
            for (const Channel& channel :
                 drawing.path(hosts[i], hosts[(i + shift) % hosts.size()])) {
                worst = std::max(worst, ++flows[channel]);
            }
        }
    }
    return worst;
}

/// By Bellman and Ford, which the engines do not use.
Indexes distances_to(const Subnet& subnet, std::size_t to) {
    Indexes distances(subnet.vertices.size(), subnet.vertices.size());
    distances[to] = 0;
    for (Indexes before; before != distances;) {
        before = distances;
        for (std::size_t v = 0; v < distances.size(); ++v) {
            for (const auto& port : subnet.vertices[v].ports) {
                if (port.neighbour) {
                    distances[v] = std::min(distances[v], distances[port.neighbour->vertex] + 1);
                }
            }
        }
    }
    return distances;
}

using Ids = std::vector<std::string>;

} // namespace

TEST_CASE("min-hop takes a shortest path from everywhere to every LID") {
    test::check_property([](unsigned seed, bool has_lmc) {
        Drawing drawing = any_graph(seed);
        drawing.route({.lmc = has_lmc});
        const auto& vertices = drawing.subnet.vertices;
        for (std::size_t to = 0; to < vertices.size(); ++to) {
            const Indexes distances = distances_to(drawing.subnet, to);
            for (std::size_t from = 0; from < vertices.size(); ++from) {
                RC_ASSERT(drawing.path(from, to, vertices[to].lid_count() - 1).size() ==
                          distances[from]);
            }
        }
    });
}

TEST_CASE("min-hop spreads the hosts' LIDs evenly over equal ports") {
    Drawing drawing = two_tiers(4, 5, 3);
    drawing.route({});
    for (std::size_t leaf = 4; leaf < 9; ++leaf) {
        std::map<PortNumber, int> load;
        for (const std::size_t host : drawing.hosts) {
            ++load[drawing.path(leaf, host).front().second];
        }
        CHECK(std::vector{load[1], load[2], load[3], load[4]} == std::vector{3, 3, 3, 3});
    }
}

TEST_CASE("a port's LIDs go by different spines, and the base LIDs still use them all") {
    Drawing drawing = two_tiers(4, 2, 4);
    drawing.route({.lmc = 2});
    std::set<std::size_t> for_base_lids;
    for (std::size_t i = 4; i < 8; ++i) {
        std::set<std::size_t> spines;
        for (std::size_t offset = 0; offset < 4; ++offset) {
            spines.insert(drawing.path(drawing.hosts[0], drawing.hosts[i], offset)[2].first);
        }
        CHECK(spines.size() == 4);
        for_base_lids.insert(drawing.path(drawing.hosts[0], drawing.hosts[i])[2].first);
    }
    CHECK(for_base_lids.size() == 4);
}

TEST_CASE("a port with more LIDs than there are spines has them spread evenly") {
    Drawing drawing = two_tiers(4, 2, 3);
    drawing.route({.lmc = 7});
    std::map<std::size_t, int> lids_by_spine;
    for (std::size_t offset = 0; offset < 128; ++offset) {
        ++lids_by_spine[drawing.path(drawing.hosts[0], drawing.hosts[4], offset)[2].first];
    }
    for (const auto& [spine, count] : lids_by_spine) {
        CHECK(count == 128 / 4);
    }
}

TEST_CASE("when a link is lost, only the routes that used it move") {
    Drawing drawing = two_tiers(3, 3, 4);
    drawing.route({});
    const Drawing before = drawing;
    drawing.cut(3, 1);
    drawing.route({});
    int moved = 0;
    for (const std::size_t from : drawing.hosts) {
        for (const std::size_t to : drawing.hosts) {
            const auto old_path = before.path(from, to);
            const bool used_it = std::ranges::count(old_path, Channel{3, 1}) +
                                     std::ranges::count(old_path, Channel{0, 1}) >
                                 0;
            CHECK((drawing.path(from, to) != old_path) == used_it);
            moved += used_it ? 1 : 0;
        }
    }
    CHECK(moved > 0);
}

TEST_CASE("on a ring, min-hop makes a credit loop and up/down does not") {
    Drawing drawing = ring_of(6);
    drawing.route({});
    CHECK(has_credit_loop(drawing));
    CHECK(drawing.route({.routing = Routing::UpDown}).empty());
    CHECK_FALSE(has_credit_loop(drawing));
}

TEST_CASE("up/down reaches every LID without a credit loop, whatever the roots") {
    test::check_property([](unsigned seed, bool has_lmc) {
        Drawing drawing = any_graph(seed);
        Indexes roots(drawing.below(4));
        std::ranges::generate(roots, [&] { return drawing.below(drawing.subnet.vertices.size()); });
        drawing.route({.routing = Routing::UpDown, .roots = drawing.guids(roots), .lmc = has_lmc});
        RC_ASSERT(reaches_every_lid(drawing));
        RC_ASSERT(!has_credit_loop(drawing));
    });
}

TEST_CASE("up/down finds the top of a tree, so that its paths are shortest and use every spine") {
    Drawing drawing = two_tiers(3, 4, 3);
    drawing.cut(3, 1);
    CHECK(drawing.route({.routing = Routing::UpDown}).empty());
    std::set<std::size_t> spines;
    for (std::size_t i = 0; i < 9; ++i) {
        const auto path = drawing.path(drawing.hosts.back(), drawing.hosts[i]);
        REQUIRE(path.size() == 4);
        spines.insert(path[2].first);
    }
    CHECK(spines.size() == 3);
}

TEST_CASE("roots that are absent, or that keep hosts apart, are reported") {
    Drawing drawing = ring_of(4);
    CHECK(drawing.route({.routing = Routing::UpDown, .roots = {Guid{7}}}) == Ids{"root-not-found"});
    CHECK(drawing.route({.routing = Routing::UpDown, .roots = drawing.guids({0, 2})}) ==
          Ids{"roots-leave-hosts-apart"});
}

TEST_CASE("fat-tree routing gives each flow of a shift links of its own") {
    test::check_property([](unsigned seed) {
        Drawing drawing = any_fat_tree(seed);
        RC_ASSERT(drawing.route({.routing = Routing::FatTree}).empty());
        RC_ASSERT(worst_shift(drawing) == 1);
    });
}

TEST_CASE("min-hop does not, so that test can fail") {
    int worst = 0;
    for (unsigned seed = 0; seed < 10; ++seed) {
        Drawing drawing = any_fat_tree(seed);
        drawing.route({});
        worst = std::max(worst, worst_shift(drawing));
    }
    CHECK(worst > 1);
}

TEST_CASE("fat-tree routing reaches every LID of any graph, and has no credit loop if it applies") {
    test::check_property([](unsigned seed, bool has_root) {
        Drawing drawing = any_graph(seed);
        const auto findings =
            drawing.route({.routing = Routing::FatTree,
                           .roots = drawing.guids(has_root ? Indexes{0} : Indexes{})});
        RC_ASSERT(reaches_every_lid(drawing));
        RC_ASSERT(!findings.empty() || !has_credit_loop(drawing));
    });
}

TEST_CASE("fat-tree routing says why it falls back") {
    CHECK(ring_of(4).route({.routing = Routing::FatTree}) == Ids{"fat-tree-link-in-tier"});
    Drawing drawing = two_tiers(2, 3, 2);
    CHECK(drawing.route({.routing = Routing::FatTree, .lmc = 1}) == Ids{"fat-tree-with-lmc"});
    const fabric::ManagerSettings rooted{.routing = Routing::FatTree,
                                         .roots = drawing.guids({0, 1})};
    drawing.cut(2, 1);
    CHECK(drawing.route({.routing = Routing::FatTree}) == Ids{"fat-tree-uneven"});
    CHECK(drawing.route(rooted).empty());
    CHECK(reaches_every_lid(drawing));
    drawing.cut(3, 2);
    CHECK(drawing.route(rooted) == Ids{"fat-tree-no-common-root"});
    drawing.add_hosts(0, 1);
    CHECK(drawing.route(rooted) == Ids{"fat-tree-hosts-off-leaves"});
}

TEST_CASE("a multicast tree gives every other member one copy") {
    test::check_property([](unsigned seed) {
        Drawing drawing = any_graph(seed);
        Indexes members;
        std::ranges::copy_if(drawing.hosts, std::back_inserter(members),
                             [&](std::size_t /*host*/) { return drawing.below(3) > 0; });
        const auto guids = drawing.guids(members);
        auto tree = sim::multicast_tree(drawing.subnet, {guids.begin(), guids.end()});
        for (const std::size_t sender : members) {
            Indexes reached{sender};
            std::vector<Channel> sent{{sender, 1}};
            for (std::size_t i = 0; i < sent.size() && i < 1000; ++i) {
                const auto at =
                    *drawing.subnet.vertices[sent[i].first].ports[sent[i].second].neighbour;
                if (!drawing.subnet.vertices[at.vertex].is_switch()) {
                    reached.push_back(at.vertex);
                }
                for (const PortNumber port : tree[at.vertex]) {
                    if (port != at.port) {
                        sent.emplace_back(at.vertex, port);
                    }
                }
            }
            std::ranges::sort(reached);
            RC_ASSERT(reached == members);
        }
    });
}

TEST_CASE("LID ranges are aligned and apart, and a LID that fits and is unique is kept") {
    test::check_property([](unsigned seed) {
        Drawing drawing = any_graph(seed);
        const auto lmc = static_cast<std::uint8_t>(drawing.below(3));
        for (Subnet::Vertex& vertex : drawing.subnet.vertices) {
            vertex.ports[vertex.addressed_port()].info->lid = id_at<Lid>(drawing.below(100));
        }
        const auto had = [](const auto& v) { return v.ports[v.addressed_port()].info->lid.value; };
        sim::LidBook().assign(drawing.subnet, lmc);
        for (const Subnet::Vertex& vertex : drawing.subnet.vertices) {
            RC_ASSERT(vertex.lid != Lid{} && vertex.lid.value % vertex.lid_count() == 0);
            RC_ASSERT(std::ranges::count_if(drawing.subnet.vertices, [&](const auto& other) {
                          return other.owns(vertex.lid);
                      }) == 1);
            const auto rivals =
                std::ranges::count_if(drawing.subnet.vertices, [&](const auto& other) {
                    return had(other) >> lmc == had(vertex) >> lmc;
                });
            if (rivals == 1 && had(vertex) != 0 && had(vertex) % vertex.lid_count() == 0) {
                RC_ASSERT(vertex.lid.value == had(vertex));
            }
        }
    });
}

TEST_CASE("when the LIDs run out, the rest of the ports get none") {
    Drawing drawing = two_tiers(1, 1, 4);
    drawing.subnet.vertices[0].switch_info.linear_capacity = 16;
    const auto problems = sim::LidBook().assign(drawing.subnet, 2);
    REQUIRE(problems.size() == 1);
    CHECK(problems[0].id == "out-of-lids");
    CHECK(drawing.subnet.vertices.back().lid == Lid{});
}

TEST_CASE("when the LIDs run out, switches that were found after the hosts still get theirs") {
    Drawing drawing = two_tiers(4, 2, 4);
    auto& vertices = drawing.subnet.vertices;
    std::ranges::stable_partition(vertices, [](const auto& vertex) { return !vertex.is_switch(); });
    vertices.back().switch_info.linear_capacity = 16;
    const auto problems = sim::LidBook().assign(drawing.subnet, 2);
    CHECK(problems.size() == 1);
    CHECK(vertices.front().lid != Lid{});
    for (const Subnet::Vertex& vertex : vertices) {
        CHECK((vertex.lid != Lid{} || !vertex.is_switch()));
        CHECK_FALSE(vertex.owns(Lid{}));
    }
}
