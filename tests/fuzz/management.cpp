// MADs that h1 sends into a subnet, to the agents of its nodes and to h0's subnet manager, subnet
// administration and connection manager.

#include "core/wire/sa.hpp"
#include "core/wire/smp.hpp"
#include "sim/agent/mad_layer.hpp"
#include "sim/host/process.hpp"
#include "sim/simulation.hpp"
#include "tests/fuzz/targets.hpp"

namespace rdmalab::fuzz {
namespace {

constexpr std::uint16_t listening_port = 7471;
constexpr HostId server{0};

struct Subnet {
    sim::Port& port(std::string_view name) {
        return network.port(network.world().fabric().find_end_port(name));
    }

    /// A MAD may start a sweep, or retries, that go on for long.
    void settle() {
        constexpr int most_events = 500;
        sim::Engine& engine = network.world().engine;
        const Time limit = engine.now() + 1ms;
        for (int event = 0; event < most_events && engine.step(limit); ++event) {
        }
    }

    void listen(QpType type) {
        auto& id = connections.create(type, simulation->processes()[server].owner());
        require(connections.bind(id, {.port = listening_port}) == Errno::Ok &&
                connections.listen(id) == Errno::Ok);
        listeners.push_back(&id);
    }

    void accept_all() {
        for (auto* listener : listeners) {
            for (const auto& event : std::exchange(listener->events, {})) {
                if (event.request) {
                    connections.accept(connections[*event.request], Qpn{0x11}, {}, {});
                }
            }
        }
    }

    std::unique_ptr<sim::Simulation> simulation = sim::open("pair");
    sim::Network& network = simulation->network();
    sim::ConnectionManager& connections = network.connection_manager(server);
    std::vector<sim::ConnectionManager::Id*> listeners{};
};

/// Each MAD follows a byte that chooses where it goes.
bool fuzz_management(std::string_view input) {
    constexpr std::size_t most_mads = 8;
    Subnet subnet;
    subnet.listen(QpType::Rc);
    subnet.listen(QpType::Ud);
    sim::Port& own = subnet.port("h1");
    sim::MadLayer& layer = subnet.network.agent(own.node().id()).layer_at(own);
    const auto ignore = [](const sim::MadLayer::Message& /*answer*/) {};
    const auto client =
        layer.add({.wants_rmpp = true, .on_message = ignore, .on_timeout = ignore}).value();
    const std::array lids{subnet.port("h0").lid(), subnet.port("s0").lid(), own.lid(),
                          permissive_lid};
    std::size_t sent = 0;
    for (; sent < most_mads && input.size() > 1; ++sent) {
        const Lid to = lids.at(static_cast<unsigned char>(input[0]) % lids.size());
        Bytes mad = copy_of(bytes_of(input.substr(1, wire::mad_size)));
        input.remove_prefix(1 + mad.size());
        mad.resize(wire::mad_size);
        layer.send(client, {.peer = {to}, .bytes = std::move(mad), .timeout = 500us});
        subnet.settle();
        subnet.accept_all();
    }
    subnet.settle();
    return sent > 0;
}

Inputs management_seeds() {
    Inputs seeds;
    for (const std::string& mad : sample_mads()) {
        const wire::MadClass kind = wire::class_of(bytes_of(mad));
        const bool is_for_switch = kind == wire::MadClass::Subnet && seeds.size() % 4 == 0;
        seeds.push_back((kind == wire::MadClass::DirectedRoute ? '\3' : char{is_for_switch}) + mad);
    }
    Subnet subnet;
    const auto address = [&](HostId host) {
        return subnet.network.interfaces().usual(host)->address();
    };
    const Bytes addresses =
        emit(wire::IpPrivateData{.source = address(HostId{1}), .destination = address(server)});
    const auto to_server = [](const auto& mad) { return '\0' + text_of(emit(mad)); };
    const wire::CmPath path{subnet.port("h1").lid(), subnet.port("h0").lid()};
    seeds.push_back(
        to_server(wire::CmMad{1, wire::CmRequest{.local_id = {7},
                                                 .service = wire::service_of_port(listening_port),
                                                 .path = path,
                                                 .private_data = addresses}}) +
        to_server(wire::CmMad{1, wire::CmReadyToUse{{7}, {3}}}) +
        to_server(wire::CmMad{2, wire::CmDisconnectRequest{{7}, {3}, Qpn{0x11}}}));
    seeds.push_back(to_server(wire::CmMad{
        1, wire::CmServiceRequest{.service = wire::service_of_port(listening_port, QpType::Ud),
                                  .private_data = addresses}}));
    seeds.push_back(to_server(
        wire::SaMad{.components = wire::mask_of(wire::PathRecord::Component::Dlid,
                                                wire::PathRecord::Component::Slid),
                    .record = wire::PathRecord{.dlid = path.remote_lid, .slid = path.local_lid}}));
    // The subnet manager's next sweep, or its answer to a trap, must live with what was set.
    const wire::PortInfo moved{
        .lid = {9}, .sm_lid = path.remote_lid, .neighbor_mtu = Mtu::Bytes1024};
    for (const char where : {'\0', '\1'}) {
        seeds.push_back(where + text_of(emit(wire::Smp{.directed = false,
                                                       .method = wire::Method::Set,
                                                       .attribute = wire::PortInfo::attribute,
                                                       .modifier = 1,
                                                       .data = pack(moved)})));
    }
    return seeds;
}

} // namespace

std::vector<Target> management_targets() {
    return {{"management", Target::Form::Binary, fuzz_management, management_seeds}};
}

} // namespace rdmalab::fuzz
