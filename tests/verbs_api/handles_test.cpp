// What the handles add to verbs: ownership, results and the out-of-band exchange.

#include "core/base/errors.hpp"
#include "sim/simulation.hpp"
#include "tests/support/support.hpp"
#include "verbs_api/verbs.hpp"

namespace rdmalab::test {
namespace {

struct Opened {
    std::unique_ptr<sim::Simulation> simulation =
        sim::open("pair", {.recording = {.events = true}});
    Host& host = simulation->host("h0");
    Device device = host.open_device().value();
};

} // namespace

TEST_CASE_FIXTURE(Opened, "an object keeps its parents alive, so they go in the right order") {
    std::optional<QueuePair> qp;
    {
        auto pd = device.allocate_pd().value();
        const auto cq = device.create_cq(4).value();
        qp = pd.create_qp(cq, cq).value();
    }
    CHECK(qp->state() == QpState::Reset);
    qp.reset();
    std::vector<ObjectKind> destroyed;
    for (const trace::Event& event : simulation->finish().events) {
        if (const auto* gone = event.as<trace::Destroyed>()) {
            destroyed.push_back(gone->kind);
        }
    }
    REQUIRE(destroyed.size() == 3);
    CHECK(destroyed.front() == ObjectKind::Qp);
    CHECK(simulation->trace().findings.empty());
}

TEST_CASE_FIXTURE(Opened, "a QP that goes out of scope leaves its groups first") {
    {
        auto pd = device.allocate_pd().value();
        const auto cq = device.create_cq(4).value();
        auto qp = pd.create_qp(cq, cq, {.type = QpType::Ud}).value();
        qp.attach(Gid::from(0xff12'0000'0000'0000, Guid{1}), first_multicast_lid).value();
    }
    CHECK(simulation->finish().findings.empty());
}

TEST_CASE_FIXTURE(Opened,
                  "a failure that is thrown names the verb and the errno, and is in the trace") {
    CHECK(error_of<VerbFailed>([&] { device.create_cq(0).value(); }) ==
          "ibv_create_cq failed with EINVAL (Invalid argument)");
    CHECK(simulation->trace().events.back().error == Errno::Invalid);
}

TEST_CASE_FIXTURE(Opened, "using a destroyed object throws") {
    auto cq = device.create_cq(4).value();
    cq.destroy().value();
    CHECK_THROWS_AS(static_cast<void>(cq.poll()), std::logic_error);
}

TEST_CASE_FIXTURE(Opened, "objects of two openings do not mix") {
    auto pd = device.allocate_pd().value();
    const auto foreign = host.open_device().value().create_cq(4).value();
    CHECK(pd.create_qp(foreign, foreign).code() == Errno::Invalid);
    CHECK(simulation->trace().findings.at(0).id == "foreign-object");
}

TEST_CASE_FIXTURE(Opened, "an unknown host, and a message of the wrong size, are named") {
    CHECK(error_of<InputError>([&] { simulation->host("h11"); }) ==
          Containing{"did you mean 'h1'"});
    host.send("h1", std::uint32_t{7});
    CHECK(error_of([&] { simulation->host("h1").receive<std::uint64_t>("h0"); }) ==
          "h1 expected 8 bytes out of band, and h0 sent 4");
}

} // namespace rdmalab::test
