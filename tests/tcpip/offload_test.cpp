// What limits one TCP stream, and what each offload does about it. docs/figures.md has the
// published readings that the bounds come from.

#include "sim/tcpip/tcp/socket.hpp"
#include "tests/tcpip/hosts.hpp"

namespace rdmalab::test {
namespace {

struct Streamed {
    double gbps = 0;
    /// How many cores' time each end used.
    double sender = 0;
    double receiver = 0;
    std::uint64_t drops = 0;
};

/// Endless streams from h0 to the last host, measured once they have settled.
Streamed stream_on(const std::string& shape, int streams = 1) {
    constexpr std::size_t per_call = 128 << 10U;
    constexpr Duration settling = 3ms;
    constexpr Duration measured = 4ms;
    Hosts hosts(shape, {});
    const auto last = static_cast<std::uint32_t>(hosts.world.fabric().hosts.size() - 1);
    hosts.ping(0, {.to = hosts.address(last)});

    std::uint64_t received = 0;
    sim::TcpSocket& listener = hosts[last].tcp().open();
    listener.bind({.port = 5001});
    listener.listen(64);
    listener.on_change([&] {
        while (const auto accepted = listener.accept()) {
            const auto read = [&received, socket = *accepted] {
                while (const std::size_t length = socket->discard(per_call).value_or(0)) {
                    received += length;
                }
            };
            (*accepted)->on_change(read);
            read();
        }
    });
    listener.accept();
    for (int i = 0; i < streams; ++i) {
        sim::TcpSocket& socket = hosts[0].tcp().open();
        socket.on_change([&socket] {
            while (socket.send_blank(per_call)) {
            }
        });
        socket.bind({.port = static_cast<std::uint16_t>(40'000 + i)});
        socket.connect({hosts.address(last), 5001});
    }

    hosts.run_for(settling);
    received = 0;
    const Duration sender_before = hosts[0].cpu().spent();
    const Duration receiver_before = hosts[last].cpu().spent();
    hosts.run_for(measured);
    const auto cores = [&](Duration spent) {
        return spent / std::chrono::duration<double>(measured);
    };
    return {static_cast<double>(received) * 8 / static_cast<double>(measured / 1ns),
            cores(hosts[0].cpu().spent() - sender_before),
            cores(hosts[last].cpu().spent() - receiver_before), hosts.world.counters.drops};
}

const std::string fast_pair = "pair:tech=ethernet,rate=100g";

TEST_CASE("one stream fills 10G with less than a core, and jumbo frames leave more for data") {
    // Beside its 12 bytes of options, a segment takes 40 of headers and 38 of framing.
    const Streamed usual = stream_on("pair:tech=ethernet,rate=10g");
    CHECK(usual.gbps == doctest::Approx(10.0 * 1448 / 1538).epsilon(0.01));
    CHECK(usual.receiver < 1);
    CHECK(usual.sender < usual.receiver);
    CHECK(stream_on("pair:tech=ethernet,rate=10g,jumbo=on").gbps ==
          doctest::Approx(10.0 * 8948 / 9038).epsilon(0.01));
}

TEST_CASE("at 100G a core limits one stream, and each offload spares that core work" *
          doctest::test_suite("long")) {
    const Streamed usual = stream_on(fast_pair);
    CHECK(usual.gbps > 20);
    CHECK(usual.gbps < 35);
    CHECK(usual.drops == 0);
    for (const char* change : {",tso=off", ",gro=off", ",checksum_offload=off", ",cpu_cores=1"}) {
        CAPTURE(change);
        CHECK(stream_on(fast_pair + change).gbps < 0.8 * usual.gbps);
    }
    const double copy_gbps = 8192.0 / static_cast<double>(fabric::KernelCosts{}.copy_to_user / 1ns);
    CHECK(stream_on(fast_pair + ",jumbo=on").gbps == doctest::Approx(copy_gbps).epsilon(0.05));
    CHECK(stream_on(fast_pair, 4).gbps > 3 * usual.gbps);
}

TEST_CASE("one stream gets a fraction of EDR by IPoIB, and crosses a gateway" *
          doctest::test_suite("long")) {
    const Streamed ipoib = stream_on("pair:rate=edr");
    CHECK(ipoib.gbps > 12);
    CHECK(ipoib.gbps < 30);
    CHECK(ipoib.drops == 0);
    CHECK(stream_on("gateway:frame_mtu=1500").gbps > 10);
}

} // namespace
} // namespace rdmalab::test
