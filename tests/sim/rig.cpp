#include "tests/sim/rig.hpp"

#include "sim/engine/random.hpp"

namespace rdmalab::test {
namespace {

constexpr Flags<Access> everything =
    Access::LocalWrite | Access::RemoteWrite | Access::RemoteRead | Access::RemoteAtomic;

std::unique_ptr<sim::Simulation> simulation_for(const RigOptions& options) {
    if (!options.adjust) {
        return sim::open(options.fabric, options.simulation);
    }
    fabric::Fabric loaded = fabric::load(options.fabric).fabric;
    options.adjust(loaded);
    return std::make_unique<sim::Simulation>(std::move(loaded), options.simulation);
}

} // namespace

End::End(Host& place, QpOptions options, std::size_t size, std::string_view device_name)
    : host(place), memory(size), device(host.open_device(device_name).value()),
      pd(device.allocate_pd().value()), cq(device.create_cq(1024).value()),
      region(pd.register_memory(memory, everything).value()),
      qp(pd.create_qp(cq, cq, options).value()) {}

SendRequest End::request(Operation operation, const End& peer, std::uint32_t length,
                         std::uint64_t offset) const {
    return {.operation = operation,
            .local = {region.slice(offset, length)},
            .remote = peer.region.remote(offset),
            .compare_or_add = 1};
}

void End::post_receive(std::uint32_t length, std::uint64_t offset) {
    qp.post_receive({.id = offset, .local = {region.slice(offset, length)}}).value();
}

Status End::finish(const SendRequest& work) {
    post(work);
    return cq.wait().status;
}

void End::fill(std::uint64_t seed) {
    sim::Random random(seed, 0);
    for (std::byte& byte : memory) {
        byte = static_cast<std::byte>(random.next());
    }
}

void join(End& a, End& b, const ConnectOptions& options, Psn first) {
    const Endpoint left = endpoint_of(a.device, a.qp, first);
    const Endpoint right = endpoint_of(b.device, b.qp, first);
    connect(a.device, a.qp, left, right, options).value();
    connect(b.device, b.qp, right, left, options).value();
}

Rig::Rig(const RigOptions& options)
    : simulation(simulation_for(options)), a(simulation->host("h0"), options.qp, options.size),
      b(simulation->host("h1"), options.qp, options.size), start(simulation->now()) {
    a.fill(1);
}

void Rig::fault(const std::string& text) const {
    simulation->inject(fabric::parse_fault(text));
}

std::uint64_t Rig::counter(std::string_view name) const {
    return simulation->trace().counters.at(std::string(name));
}

Texts Rig::packets() const {
    Texts sent;
    for (const trace::Event& event : events<trace::PacketSent>()) {
        const auto& packet = *event.as<trace::PacketSent>();
        if (!packet.management && event.host) {
            sent.push_back(fmt::format("{} {} {}", simulation->trace().fabric[*event.host].name,
                                       packet.label, packet.psn.value()));
        }
    }
    return sent;
}

Texts Rig::findings(trace::Severity least) const {
    return finding_ids(simulation->trace(), least);
}

Texts Rig::chain(std::string_view id) const {
    Texts ids = causes_of(simulation->trace(), id);
    ids.emplace(ids.begin(), id);
    return ids;
}

std::string Rig::detail(std::string_view id, std::string_view name) const {
    return detail_of(simulation->trace(), id, name);
}

} // namespace rdmalab::test
