#include "hw/threads.hpp"
#include "tests/support/support.hpp"

using namespace rdmalab;
using Kind = hw::Wait::Kind;

namespace {

constexpr HostId h0{0};
constexpr HostId h1{1};

struct Rig {
    Duration patience = forever;
    std::vector<hw::Wait> stuck{};
    hw::Threads threads{{.patience = [this] { return patience; },
                         .stuck = [this](const auto& waits) { stuck = waits; }}};

    void wait_in_vain(HostId host) {
        threads.wait({host, Kind::Completion, 7}, forever, [] { return false; });
    }
};

} // namespace

TEST_CASE_FIXTURE(Rig, "messages arrive in order, in this run or a later one") {
    Bytes got;
    const auto take = [&] { got.push_back(threads.receive(h0, h1).at(0)); };
    threads.run({take, [&] {
                     threads.send(h0, h1, {std::byte{1}});
                     threads.send(h0, h1, {std::byte{2}});
                 }});
    threads.run({take});
    CHECK(to_hex(got) == "0102");
}

TEST_CASE_FIXTURE(Rig, "a program that throws ends every kind of wait, and the next run is whole") {
    const auto failure = test::error_of<std::logic_error>([&] {
        threads.run({[&] { threads.receive(h0, h1); }, [&] { wait_in_vain(h0); },
                     [&] { threads.sleep_for(forever); },
                     [&] {
                         while (!threads.wait({}, 0s, [] { return false; })) {
                         }
                     },
                     [] { throw std::logic_error("first"); }});
    });
    CHECK(failure == "first");
    CHECK_NOTHROW(threads.run({[&] { threads.sleep_for(1us); }}));
}

TEST_CASE_FIXTURE(Rig, "programs that wait for each other's messages are stuck at once") {
    CHECK_THROWS_AS(
        threads.run({[&] { threads.receive(h0, h1); }, [&] { threads.receive(h1, h0); }}),
        RunStuck);
    CHECK(stuck.size() == 2);
}

TEST_CASE_FIXTURE(Rig, "so is one whose peer has ended, and a wait outside any run") {
    CHECK_THROWS_AS(threads.run({[&] { threads.receive(h0, h1); }, [] {}}), RunStuck);
    CHECK_THROWS_AS(threads.receive(h0, h1), RunStuck);
}

TEST_CASE_FIXTURE(Rig, "a wait on a device is stuck only once nobody else can act") {
    patience = 1ms;
    std::atomic<bool> done = false;
    threads.run({[&] { threads.wait({}, forever, [&] { return done.load(); }); },
                 [&] {
                     threads.sleep_for(30ms);
                     done = true;
                 }});
    CHECK(stuck.empty());

    CHECK_THROWS_AS(threads.run({[&] { wait_in_vain(h1); }}), RunStuck);
    REQUIRE(stuck.size() == 1);
    CHECK(stuck[0].subject == 7);
}

TEST_CASE_FIXTURE(Rig, "a wait with a timeout tries at least once, and is never stuck") {
    patience = 0s;
    CHECK(threads.wait({}, 0s, [] { return true; }));
    CHECK_FALSE(threads.wait({}, 10ms, [] { return false; }));
}
