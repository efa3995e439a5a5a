#include "core/base/errors.hpp"
#include "hw/doctor.hpp"
#include "hw/hardware.hpp"
#include "hw/placement.hpp"
#include "tests/hw/machines.hpp"
#include "tests/support/support.hpp"

using namespace rdmalab;
using namespace rdmalab::test;
using enum PortState;

namespace {

using Texts = std::vector<std::string>;

/// Each host's place, as "device:port/gid index".
Texts placed(const hw::Machine& machine, const hw::Options& options = {}, bool cabled = true) {
    Texts places;
    for (const auto& [device, port, entry] :
         hw::place(machine, options, [&](const auto&, const auto&) { return cabled; })) {
        places.push_back(fmt::format("{}:{}/{}", device.name, port.number, entry.index));
    }
    return places;
}

Texts advice(const hw::Machine& machine) {
    Texts said;
    for (const auto& finding : hw::examine(machine).findings) {
        said.push_back(to_text(finding.severity) + " " + finding.id);
    }
    return said;
}

hw::Machine two_roce_adapters() {
    return {.devices = {roce_adapter("a", "192.0.2.1"), roce_adapter("b", "192.0.2.2")}};
}

} // namespace

TEST_CASE("RoCE v2 over IPv4 is chosen, then other v2 addresses, then v1") {
    hw::Machine machine{.devices = {roce_adapter("a", "192.0.2.1")}};
    auto& gids = machine.devices[0].ports[0].gids;
    gids.push_back(gid(5, "2001:db8::1", GidType::RoceV2));
    for (const int index : {3, 5, 1, 2, 0}) {
        CHECK(placed(machine)[0] == fmt::format("a:1/{}", index));
        std::erase_if(gids, [&](const GidEntry& entry) { return entry.index == index; });
    }
    CHECK(error_of<MissingFacility>([&] { placed(machine); }) == Containing{"has no GID"});
}

TEST_CASE("an active port is chosen, and an adapter before SoftRoCE") {
    hw::Machine machine{.devices = {roce_adapter("a_rxe", "192.0.2.1"),
                                    infiniband_adapter("ib0", {Down}),
                                    infiniband_adapter("ib1", {Init, Active})}};
    machine.devices[0].softroce = true;
    CHECK(placed(machine) == Texts{"ib1:2/0", "ib1:2/0"});
}

TEST_CASE("hosts get two devices only if a packet gets from one to the other") {
    auto machine = two_roce_adapters();
    CHECK(placed(machine) == Texts{"a:1/3", "b:1/3"});
    CHECK(placed(machine, {.hosts = {"x", "y", "z"}}) == Texts{"a:1/3", "b:1/3", "b:1/3"});
    CHECK(placed(machine, {}, false) == Texts{"a:1/3", "a:1/3"});
    machine.devices[1] = roce_adapter("b", "198.51.100.1");
    CHECK(placed(machine) == Texts{"a:1/3", "a:1/3"});
}

TEST_CASE("options override the choice") {
    CHECK(placed(two_roce_adapters(), {.devices = {"b"}}) == Texts{"b:1/3", "b:1/3"});
    CHECK(placed(two_roce_adapters(), {.devices = {"b", "a"}, .gid_index = 0}) ==
          Texts{"b:1/0", "a:1/0"});
    CHECK(placed({.devices = {infiniband_adapter("ib0", {Active, Active})}},
                 {.devices = {"ib0:2", "ib0"}}) == Texts{"ib0:2/0", "ib0:1/0"});
}

TEST_CASE("a bad option names itself and the nearest choice") {
    const auto refusal = [](const hw::Options& options) {
        return error_of<InputError>([&] { placed(two_roce_adapters(), options); });
    };
    CHECK(refusal({.devices = {"bb"}}) == Containing{"--device: unknown device 'bb'"});
    CHECK(refusal({.devices = {"bb"}}) == Containing{"did you mean 'b'"});
    CHECK(refusal({.devices = {"a", "b", "a"}}) == Containing{"3 devices for 2 hosts"});
    CHECK(refusal({.gid_index = 9}) == Containing{"has no GID 9; did you mean 3?"});
}

TEST_CASE("without a usable port, the refusal says why and how to get one") {
    CHECK(error_of<MissingFacility>([] { placed({}, {.devices = {"rxe0"}}); }) ==
          Containing{"rdmalab --softroce"});
    CHECK(error_of<MissingFacility>([] {
              placed({.devices = {infiniband_adapter("ib0", {Init})}});
          }) == Containing{"port 1 of ib0 is in state INIT"});
}

TEST_CASE("the doctor names the next thing to do") {
    CHECK(advice({.libibverbs = false}) == Texts{"error doctor-no-libibverbs"});
    CHECK(advice({}) == Texts{"error doctor-no-device"});
    CHECK(advice({.hidden_devices = {"mlx5_0"}}) == Texts{"error doctor-no-provider"});
    CHECK(advice({.devices = {{.name = "a", .error = Errno::Denied}}}) ==
          Texts{"error doctor-cannot-open"});
    CHECK(advice({.devices = {{.name = "siw0", .supported = false}}}) ==
          Texts{"error doctor-unsupported-device"});
    // The port that has a cable is the nearer to working.
    CHECK(advice({.devices = {infiniband_adapter("a", {Down, Init})}}) ==
          Texts{"error doctor-no-subnet-manager", "error doctor-link-down"});

    hw::Machine roce{.devices = {roce_adapter("a", "192.0.2.1")}};
    roce.devices[0].ports[0].gids.clear();
    CHECK(advice(roce) == Texts{"error doctor-no-gid"});
    roce.devices[0].ports[0].state = Down;
    CHECK(advice(roce) == Texts{"error doctor-ethernet-down"});
    CHECK_FALSE(hw::examine(roce).ready);
}

TEST_CASE("an idle second port is a note, and a low locked-memory limit a warning") {
    hw::Machine machine{.devices = {infiniband_adapter("a", {Active, Down})}};
    CHECK(advice(machine) == Texts{"note doctor-ready", "note doctor-link-down"});
    machine.locked_memory_limit = 64 * 1024;
    CHECK(advice(machine)[0] == "warning doctor-locked-memory");
    CHECK(hw::examine(machine).ready);
}

TEST_CASE("the doctor and the backend agree about this machine") {
    const bool ready = hw::examine(hw::survey()).ready;
    CHECK(error_of<MissingFacility>([] { hw::open({.hosts = {"h0"}}); }).empty() == ready);
}
