#include "sim/tcpip/devices/gro.hpp"
#include "tests/support/property.hpp"
#include "tests/tcpip/hosts.hpp"

#include <algorithm>

namespace rdmalab::test {
namespace {

using trace::KernelWork;

/// What led to the last event, from the start of its chain.
Texts story_of_last_step(const trace::Trace& run) {
    auto last = std::find_if(run.events.rbegin(), run.events.rend(), [](const trace::Event& event) {
        return event.as<trace::KernelStep>() != nullptr;
    });
    Texts story;
    for (const trace::Event* event = &*last; event != nullptr;
         event = event->cause ? &run[*event->cause] : nullptr) {
        if (const auto* step = event->as<trace::KernelStep>()) {
            story.emplace(story.begin(), to_text(step->work));
        } else if (const auto* sent = event->as<trace::PacketSent>()) {
            story.insert(story.begin(), sent->label);
        }
    }
    return story;
}

Duration warm_round_trip(const std::string& shape, bool traced = false) {
    Hosts hosts(shape, {.events = traced});
    hosts.ping(0, {.to = hosts.address(1)});
    hosts.run_for(1ms);
    return hosts.ping(0, {.to = hosts.address(1)}).round_trip;
}

TEST_CASE("each step of a ping follows from the one before") {
    Hosts hosts("pair:tech=ethernet");
    hosts.ping(0, {.to = hosts.address(1)});
    hosts.run_for(1ms);
    hosts.ping(0, {.to = hosts.address(1)});
    const Texts story = story_of_last_step(hosts.trace());
    // On each interrupt the driver first frees what was sent before, and then takes the frame.
    const Texts expected{"system-call",       "copy",        "protocol", "driver",
                         "ICMP echo request", "interrupt",   "driver",   "driver",
                         "demultiplex",       "protocol",    "driver",   "ICMP echo reply",
                         "interrupt",         "driver",      "driver",   "demultiplex",
                         "wake-up",           "system-call", "copy"};
    REQUIRE(story.size() >= expected.size());
    CHECK(Texts(story.end() - std::ssize(expected), story.end()) == expected);
}

TEST_CASE("a round trip is the sum of its costs, whether or not it is traced") {
    const Duration usual = warm_round_trip("pair:tech=ethernet");
    CHECK(usual > 10us);
    CHECK(usual < 20us);
    CHECK(warm_round_trip("pair:tech=ethernet", true) == usual);
    CHECK(warm_round_trip("pair:tech=ethernet,cpu_interrupt=6200ns") == usual + 2 * 5us);
    CHECK(warm_round_trip("pair:tech=ethernet,cpu_checksum=1024ns") == usual);
    CHECK(warm_round_trip("pair:tech=ethernet,cpu_checksum=1024ns,checksum_offload=off") ==
          usual + 4 * 56ns);
}

struct Moderated {
    std::int64_t interrupts = 0;
    /// Rounds in which nothing reached the socket.
    int empty_rounds = 0;
};

/// A hundred rounds of 20 us, each of which begins with one datagram.
Moderated moderated_by(const std::string& moderation, std::size_t bytes) {
    Hosts hosts("pair:tech=ethernet,moderation=" + moderation, {});
    hosts.ping(0, {.to = hosts.address(1)});
    sim::UdpSocket sender(hosts[0], hosts.changed);
    sim::UdpSocket receiver(hosts[1], hosts.changed);
    receiver.bind({.port = 7});
    const Duration before = hosts[1].cpu().spent(KernelWork::Interrupt);
    Moderated result;
    for (int i = 0; i < 100; ++i) {
        sender.send(Bytes(bytes), {{hosts.address(1), 7}});
        hosts.run_for(20us);
        result.empty_rounds += drain(receiver).empty() ? 1 : 0;
    }
    result.interrupts =
        (hosts[1].cpu().spent(KernelWork::Interrupt) - before) / hosts[1].cpu().costs().interrupt;
    return result;
}

TEST_CASE("moderation trades latency for fewer interrupts, unless frames come one at a time") {
    constexpr std::size_t two_frames = 2000;
    const Moderated eager = moderated_by("0us", two_frames);
    CHECK(eager.interrupts == 100);
    CHECK(eager.empty_rounds == 0);
    const Moderated held = moderated_by("100us", two_frames);
    CHECK(held.interrupts <= 21);
    CHECK(held.empty_rounds > 50);
    const Moderated lone = moderated_by("100us", 64);
    CHECK(lone.interrupts == 100);
    CHECK(lone.empty_rounds == 0);
}

TEST_CASE("steps, samples and counters give the same CPU time") {
    Hosts hosts("pair:tech=ethernet", {.events = true, .sample_period = 5us});
    hosts.ping(0, {.to = hosts.address(1), .bytes = 20'000});
    hosts.run_for(1ms);
    hosts.network.record_usage();
    Duration stepped{};
    for (const trace::Event& event : hosts.trace().events) {
        const auto* step = event.as<trace::KernelStep>();
        stepped += step != nullptr && event.host == HostId{0} ? step->duration : Duration{};
    }
    Duration sampled{};
    for (const trace::CpuSample& sample : hosts.trace().cpu_samples) {
        CHECK(sample.busiest <= sample.period);
        sampled += sample.host == HostId{0} ? sample.busy : Duration{};
    }
    const auto counted = [&](std::string_view prefix, std::string_view place) {
        Duration sum{};
        for (const auto& [name, value] : hosts.trace().counters) {
            const bool counts = name.starts_with(prefix) && name.find(place) != std::string::npos;
            sum += Duration(counts ? value : 0);
        }
        return sum;
    };
    CHECK(stepped == hosts[0].cpu().spent());
    CHECK(sampled == stepped);
    CHECK(counted("busy_ps.kernel.", "h0/") == stepped);
    CHECK(counted("kernel_ps.", ".h0") == stepped);
    CHECK(counted("core_ps.", ".h0/") == stepped);
    CHECK(hosts.trace().counters.at("copied_bytes.h0") == 40'000);
}

TEST_CASE("every setting can be set by its key, and has a basis") {
    for (const fabric::KernelParameter& usual : fabric::parameters({})) {
        CAPTURE(usual.name);
        const bool is_switch = usual.value == "on" || usual.value == "off";
        const std::string other = is_switch                   ? (usual.value == "on" ? "off" : "on")
                                  : usual.value.back() == 's' ? "777ns"
                                  : usual.value.size() > 4    ? "77777"
                                                              : "77";
        const auto changed = fabric::load(fmt::format("pair:{}={}", usual.name, other)).fabric;
        const auto all = fabric::parameters(fabric::kernel_settings(changed.hosts[1]));
        const auto set = std::ranges::find(all, false, &fabric::KernelParameter::is_default);
        REQUIRE(std::ranges::count(all, false, &fabric::KernelParameter::is_default) == 1);
        CHECK(set->name == usual.name);
        CHECK(set->value == other);
        CHECK_FALSE(usual.basis.empty());
    }
    CHECK(error_of([] { fabric::load("pair:cpu_cores=0"); }) == Containing{"cpu_cores must be"});
    CHECK(error_of([] { fabric::load("pair:tso=maybe"); }) == Containing{"tso must be on or off"});
    CHECK(error_of([] { fabric::load("pair:cpu_merge=30"); }) == Containing{"with its unit"});
}

TEST_CASE("the manual has every setting's default, and calls the same ones estimates") {
    const std::string page = read_file(source_path("docs/model/tcpip.md"));
    for (const fabric::KernelParameter& each : fabric::parameters({})) {
        CAPTURE(each.name);
        const std::size_t start = page.find(fmt::format("\n| `{}` | {} |", each.name, each.value));
        REQUIRE(start != std::string::npos);
        const std::string row = page.substr(start, page.find('\n', start + 1) - start);
        CHECK((row.find("Estimate") != std::string::npos) == each.is_estimate);
    }
}

TEST_CASE("GRO undoes TSO, and never merges across a gap") {
    check_property([] {
        const auto size = *rc::gen::inRange<std::uint32_t>(200, 1500);
        const auto length = *rc::gen::inRange<std::uint32_t>(1, 8000);
        const auto lost = *rc::gen::inRange<std::uint32_t>(0, 12) * size;
        const auto first = *rc::gen::element(0U, UINT32_MAX - 3000);
        sim::PacketPool pool;
        const sim::PacketPtr whole = pool.make();
        whole->frame = wire::Frame{.body = wire::Tcp{.sequence = first, .ack = true, .psh = true}};
        whole->payload = counting_bytes(length);
        sim::Gro gro;
        for (std::uint32_t offset = 0; offset < length; offset += size) {
            if (offset != lost) {
                gro.add(sim::cut_segment(*whole, offset, size), true);
            }
        }
        for (const auto& [begin, end] :
             {std::pair(0U, std::min(lost, length)), std::pair(lost + size, length)}) {
            if (begin < end) {
                RC_ASSERT(!gro.empty());
                const sim::Gro::Merged merged = gro.pop();
                const wire::Tcp& tcp = *merged.packet->frame->as<wire::Tcp>();
                RC_ASSERT(tcp.sequence == first + begin);
                RC_ASSERT(tcp.psh == (end == length));
                RC_ASSERT(merged.segments == (end - begin + size - 1) / size);
                RC_ASSERT(std::ranges::equal(merged.packet->payload,
                                             ByteView(whole->payload).subspan(begin, end - begin)));
            }
        }
        RC_ASSERT(gro.empty());
    });
}

} // namespace
} // namespace rdmalab::test
