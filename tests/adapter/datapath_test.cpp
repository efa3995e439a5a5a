// What an adapter's time goes on, measured from outside: each cause, changed by itself.

#include "core/fabric/profile.hpp"
#include "sim/adapter/datapath/context_cache.hpp"
#include "tests/sim/rig.hpp"
#include "tests/support/property.hpp"

#include <list>

namespace rdmalab::test {
namespace {

constexpr std::uint32_t long_message = 1U << 18U;
constexpr std::uint32_t list_length = 200;
constexpr QpOptions roomy{.capacity = {.max_send_wr = list_length, .max_inline_data = 400}};

double nanoseconds_in(Duration time) {
    return std::chrono::duration<double, std::nano>(time).count();
}

/// The first two adapters, each of this kind.
RigOptions with_adapters(const std::string& shape, const fabric::Profile& profile) {
    return {.fabric = shape, .qp = roomy, .adjust = [profile](fabric::Fabric& fabric) {
                fabric.nodes.at(0).adapter = fabric.nodes.at(1).adapter =
                    std::make_shared<fabric::Profile>(profile);
            }};
}

/// Pairs of ends that are connected, and all work at once.
struct Streams {
    void add(Host& from, Host& to, std::uint32_t size, std::string_view device = {},
             PortNumber port = 1) {
        End& source = ends.emplace_back(from, roomy, size, device);
        End& target = ends.emplace_back(to, roomy, size, device);
        source.device.use_port(port).value();
        target.device.use_port(port).value();
        join(source, target);
    }

    /// Each posts a list of which only the last is signalled.
    Duration time(Operation operation, std::uint32_t length, std::uint32_t count) {
        Host& host = ends.front().host;
        const Time start = host.now();
        for (std::size_t i = 0; i < ends.size(); i += 2) {
            SendRequest request = ends[i].request(operation, ends[i + 1], length);
            request.flags = {};
            std::vector list(count, request);
            list.back().flags = SendFlag::Signaled;
            ends[i].qp.post_sends(list).value();
        }
        for (std::size_t i = 0; i < ends.size(); i += 2) {
            REQUIRE(ends[i].cq.wait().status == Status::Success);
        }
        return host.now() - start;
    }

    /// The difference between two counts leaves the latency out.
    double gbps() {
        const Duration extra =
            time(Operation::Write, long_message, 3) - time(Operation::Write, long_message, 1);
        return 8.0 * long_message * static_cast<double>(ends.size()) / nanoseconds_in(extra);
    }

    std::deque<End> ends;
};

struct Timed {
    Duration time{};
    bool with_doorbell = false;
};

Timed timed_write(Rig& rig, std::uint32_t length, bool is_inline) {
    SendRequest request = rig.a.request(Operation::Write, rig.b, length);
    request.inline_data.resize(is_inline ? length : 0);
    const Time start = rig.simulation->now();
    REQUIRE(rig.a.finish(request) == Status::Success);
    return {rig.simulation->now() - start,
            rig.events<trace::RequestFetched>().back().as<trace::RequestFetched>()->with_doorbell};
}

} // namespace

TEST_CASE("a slow slot sets the pace at either end, loses nothing, and its counter says so") {
    constexpr fabric::PcieSlot narrow{3, 4};
    for (const std::size_t slow : {0U, 1U}) {
        Rig rig({.fabric = "pair", .simulation = {}, .adjust = [&](fabric::Fabric& fabric) {
                     fabric.nodes.at(slow).pcie = narrow;
                 }});
        Streams streams;
        streams.add(rig.a.host, rig.b.host, long_message);
        // A read's completions have a shorter header than a write.
        const double share = slow == 0 ? 256.0 / 276 : 256.0 / 280;
        CHECK(streams.gbps() ==
              doctest::Approx(narrow.transaction_rate().gbps() * share).epsilon(0.003));
        CHECK(rig.counter("drops") == 0);
        CHECK((rig.counter("credit_stalls") > 0) == (slow == 1));

        const auto name =
            slow == 0 ? "busy_ps.pcie-to-adapter.h0/sim0" : "busy_ps.pcie-to-host.h1/sim0";
        const std::uint64_t before = rig.counter(name);
        const Duration took = streams.time(Operation::Write, long_message, 2);
        const Duration busy(rig.counter(name) - before);
        CHECK(busy <= took);
        CHECK(busy > took * 95 / 100);
    }
}

TEST_CASE("an adapter's ports share its slot, and two adapters have one each") {
    const TempFolder folder;
    const auto file = folder.write("two.json", R"({"sm": ["h0/sim0:1", "h0/sim0:2", "h0/sim1:1"],
        "hosts": [{"name": "h0", "adapters": [{"ports": 2}, {}]},
                  {"name": "h1", "adapters": [{"ports": 2}, {}]}],
        "links": [["h0/sim0:1", "h1/sim0:1"], ["h0/sim0:2", "h1/sim0:2"], ["h0/sim1", "h1/sim1"]]})");
    const auto together_with = [&](std::string_view device, PortNumber port) {
        const Rig rig({.fabric = file, .simulation = {}});
        Streams streams;
        streams.add(rig.a.host, rig.b.host, long_message, "sim0");
        streams.add(rig.a.host, rig.b.host, long_message, device, port);
        return streams.gbps();
    };
    CHECK(together_with("sim0", 2) == doctest::Approx(104).epsilon(0.02));
    CHECK(together_with("sim1", 1) == doctest::Approx(2 * 99.3).epsilon(0.02));
}

TEST_CASE("inline data save one read of memory on mlx5, and two on mlx4") {
    for (const auto& [name, reads] : {std::pair{"cx5", 1}, {"cx3", 2}}) {
        const fabric::Profile profile = fabric::find_profile(name);
        Rig rig(with_adapters("pair:rate=fdr", profile));
        join(rig.a, rig.b);
        const Timed copied = timed_write(rig, 8, true);
        const Timed gathered = timed_write(rig, 8, false);
        CHECK(copied.with_doorbell);
        CHECK((gathered.time - copied.time + profile.dma_read / 2) / profile.dma_read == reads);
    }
}

TEST_CASE("a doorbell carries one request of up to 256 bytes, and any other is fetched") {
    Rig rig({.qp = roomy});
    join(rig.a, rig.b);
    const Timed fitting = timed_write(rig, 220, true);
    const Timed longer = timed_write(rig, 221, true);
    CHECK(fitting.with_doorbell);
    CHECK_FALSE(longer.with_doorbell);
    CHECK(longer.time - fitting.time > fabric::find_profile("cx5").dma_read * 9 / 10);

    const std::vector list(3, rig.a.request(Operation::Write, rig.b, 8));
    rig.a.qp.post_sends(list).value();
    rig.settle();
    CHECK(rig.events<trace::DoorbellRung>().size() == 2 + 1);
    CHECK(std::ranges::count_if(rig.events<trace::RequestFetched>(), [](const trace::Event& event) {
              return !event.as<trace::RequestFetched>()->with_doorbell;
          }) == 1 + 3);
}

TEST_CASE("one QP has its own message rate, and many share the adapter's") {
    fabric::Profile profile = fabric::find_profile("cx5");
    profile.post = 1ns;
    profile.request_gap = 200ns;
    profile.packet_gap = 80ns;
    const auto nanoseconds_each = [&](int qps) {
        const Rig rig(with_adapters("pair", profile));
        Streams streams;
        for (int i = 0; i < qps; ++i) {
            streams.add(rig.a.host, rig.b.host, 8);
        }
        return nanoseconds_in(streams.time(Operation::Write, 8, list_length) -
                              streams.time(Operation::Write, 8, list_length / 2)) /
               (qps * list_length / 2.0);
    };
    // Fetching the lists takes a few nanoseconds more for each.
    CHECK(nanoseconds_each(1) == doctest::Approx(200).epsilon(0.08));
    CHECK(nanoseconds_each(2) == doctest::Approx(100).epsilon(0.08));
    CHECK(nanoseconds_each(4) == doctest::Approx(80).epsilon(0.08));
}

TEST_CASE("more busy QPs than the cache holds cost reads of their contexts") {
    const auto run_with_cache_of = [](std::uint32_t contexts) {
        fabric::Profile profile = fabric::find_profile("cx5");
        profile.post = 1ns;
        profile.qp_cache = contexts;
        const Rig rig(with_adapters("pair", profile));
        Streams streams;
        for (int i = 0; i < 8; ++i) {
            streams.add(rig.a.host, rig.b.host, 8);
        }
        const Duration took = streams.time(Operation::Write, 8, 50);
        return std::pair(took,
                         rig.simulation->trace().counters.contains("qp_cache_misses.h0/sim0"));
    };
    const auto held = run_with_cache_of(8);
    const auto thrashed = run_with_cache_of(4);
    CHECK_FALSE(held.second);
    CHECK(thrashed.second);
    CHECK(thrashed.first > 3 * held.first);
}

TEST_CASE("while contexts are read, full packets keep the link busy") {
    fabric::Profile profile = fabric::find_profile("cx5");
    profile.qp_cache = 1;
    RigOptions options = with_adapters("pair:rate=fdr", profile);
    options.simulation = {};
    const Rig rig(options);
    Streams streams;
    for (int i = 0; i < 3; ++i) {
        streams.add(rig.a.host, rig.b.host, long_message);
    }
    CHECK(streams.gbps() == doctest::Approx(54.545 * 4096 / 4124).epsilon(0.01));
    CHECK(rig.counter("qp_cache_misses.h0/sim0") > 700);
}

TEST_CASE("the context cache holds those that were used last") {
    check_property([](std::uint8_t size, const std::vector<std::pair<std::uint8_t, bool>>& steps) {
        const std::uint32_t capacity = 1U + size % 6U;
        sim::ContextCache cache(capacity);
        std::array<sim::ContextCache::Entry, 8> entries;
        std::list<std::size_t> held;
        for (const auto& step : steps) {
            const std::size_t qp = step.first % entries.size();
            const bool was_held = held.remove(qp) > 0;
            if (step.second && step.first % 3 == 0) {
                cache.forget(entries[qp]);
                continue;
            }
            RC_ASSERT(cache.use(entries[qp]) == was_held);
            held.push_front(qp);
            held.resize(std::min<std::size_t>(held.size(), capacity));
        }
    });
}

TEST_CASE("atomics on one address take turns, a read of memory each") {
    const Rig rig({.fabric = "pair", .simulation = {}});
    Streams streams;
    streams.add(rig.a.host, rig.b.host, 8);
    const Duration extra =
        streams.time(Operation::FetchAdd, 8, 150) - streams.time(Operation::FetchAdd, 8, 50);
    const fabric::Profile profile = fabric::find_profile("cx5");
    CHECK(extra / 100 == profile.post + profile.dma_read);
}

TEST_CASE("a device has its profile's limits") {
    const fabric::Profile profile = fabric::find_profile("cx3");
    Rig rig({.fabric = "pair:rate=fdr"});
    CHECK(rig.a.device.query().max_qp_wr == profile.max_qp_wr);
    const auto create = [&](std::uint32_t bytes) {
        return rig.a.pd.create_qp(rig.a.cq, rig.a.cq, {.capacity = {.max_inline_data = bytes}})
            .code();
    };
    CHECK(create(profile.max_inline) == Errno::Ok);
    CHECK(create(profile.max_inline + 1) == Errno::Invalid);
}

TEST_CASE("a host's programs share its one disk") {
    const auto simulation = sim::open("pair");
    const auto read = [](Host& host) { host.read_disk(1'000'000, DataRate::from_gbps(8)).value(); };
    const Time start = simulation->now();
    simulation->run({{"h0", read}, {"h0", read}, {"h1", read}});
    CHECK(simulation->now() - start == 2ms);
    CHECK(Duration(simulation->trace().counters.at("busy_ps.disk.h0")) == 2ms);
    CHECK(simulation->host("h0").read_disk(UINT64_MAX, DataRate::from_gbps(8)).code() ==
          Errno::Invalid);
    CHECK(finding_ids(simulation->trace()) == Texts{"disk-too-slow"});
}

} // namespace rdmalab::test
