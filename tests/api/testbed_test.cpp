#include "core/trace/trace_file.hpp"
#include "hw/machine.hpp"
#include "hw/remote/socket.hpp"
#include "tests/support/support.hpp"

#include <rdmalab/hw.hpp>
#include <rdmalab/sim.hpp>
#include <sys/mman.h>

#include <future>
#include <sstream>

namespace rdmalab::test {
namespace {

/// h0 writes to h1, with an rkey that is off by this much.
Status write_once(Testbed& testbed, std::uint32_t rkey_error = 0) {
    Status status{};
    const auto end = [&](Host& host) {
        const bool is_writer = host.name() == "h0";
        const std::string peer = is_writer ? "h1" : "h0";
        std::array<int, 4> words{};
        auto device = host.open_device().value();
        auto pd = device.allocate_pd().value();
        auto cq = device.create_cq(1).value();
        auto qp = pd.create_qp(cq, cq).value();
        auto region = pd.register_memory(words, Access::LocalWrite | Access::RemoteWrite).value();
        connect(host, peer, device, qp).value();
        RemoteMemory mailbox = host.exchange(peer, region.remote());
        mailbox.rkey.value += rkey_error;
        if (is_writer) {
            qp.post_send(
                  {.operation = Operation::Write, .local = {region.all()}, .remote = mailbox})
                .value();
            status = cq.wait().status;
        }
        host.barrier(peer);
    };
    testbed.run({{"h0", end}, {"h1", end}});
    return status;
}

template <class Memory>
concept Registrable =
    requires(ProtectionDomain pd) { pd.register_memory(std::declval<Memory>(), {}); };

// Each of these would work in the simulator by luck at best.
static_assert(Registrable<std::string&> && !Registrable<std::string>);
static_assert(!PlainData<const char*> && !PlainData<std::string_view> && !PlainData<ByteView>);
// Padding would put whatever the stack held into a trace.
static_assert(std::has_unique_object_representations_v<RemoteMemory> &&
              std::has_unique_object_representations_v<SocketAddress>);

} // namespace

TEST_CASE("a testbed names its hosts, and a correct program leaves counters and no finding") {
    const auto simulator = open_simulator("star:hosts=3");
    CHECK(simulator->hosts() == std::vector<std::string>{"h0", "h1", "h2"});
    const Time start = simulator->now();
    CHECK(write_once(*simulator) == Status::Success);
    CHECK(simulator->now() > start);
    CHECK(simulator->counters().at("data_packet_hops") == 4);
    simulator->report_leaks();
    CHECK(simulator->findings().empty());
}

TEST_CASE("findings lead from a failure to the injected fault") {
    const auto simulator = open_simulator("pair");
    simulator->inject("drop:opcode=write,count=100");
    simulator->inject("drop:opcode=read");
    CHECK(write_once(*simulator) == Status::RetryExceeded);
    CHECK(simulator->unused_faults() == std::vector<std::string>{"drop:opcode=read"});

    const auto findings = simulator->findings();
    const auto failure = std::ranges::find(findings, "retry-exceeded", &Finding::id);
    REQUIRE(failure != findings.end());
    CHECK(failure->severity == Severity::Error);
    CHECK(failure->host == "h0");
    CHECK_FALSE(failure->details.empty());
    const Finding& cause = findings.at(failure->because.value());
    CHECK(cause.id == "fault-drop");
    CHECK(cause.count == 8);
}

TEST_CASE("findings are given and printed in either language") {
    const auto simulator = open_simulator("pair");
    CHECK(write_once(*simulator, 0x1000) == Status::RemoteAccess);
    for (const Language language : {Language::English, Language::Chinese}) {
        std::ostringstream out;
        simulator->print_findings(out, language);
        const Finding first = simulator->findings(language).at(0);
        CHECK(out.str() == Containing{first.message});
        CHECK(out.str() == Containing{first.remedy});
    }
    CHECK(simulator->findings().at(0).message !=
          simulator->findings(Language::Chinese).at(0).message);
}

TEST_CASE("a run is saved as a trace and as a pcap") {
    const TempFolder folder;
    const auto simulator = open_simulator("pair", {.seed = 7, .recording = {.events = true}});
    write_once(*simulator);
    simulator->save_trace(folder / "run.trace");
    const trace::Trace saved = trace::read_trace_file(folder / "run.trace").runs.at(0);
    CHECK(saved.seed == 7);
    CHECK_FALSE(saved.events.empty());
    simulator->save_pcap(folder / "run.pcap");
    CHECK(read_file(folder / "run.pcap").size() > 1000);

    CHECK_THROWS_AS(simulator->save_trace(folder / "run.pcap" / "x"), InputError);
    CHECK_THROWS_AS(open_simulator("pair")->save_pcap(folder / "empty.pcap"), std::logic_error);
}

TEST_CASE("the simulator's options take effect") {
    const auto simulator = open_simulator("pair", {.time_limit = 1ms, .locked_memory_limit = 4096});
    auto pd = simulator->host("h0").open_device().value().allocate_pd();
    std::vector<int> words(4096);
    const auto refused = pd.value().register_memory(words.data(), 4 * words.size(), {});
    CHECK(refused.code() == Errno::NoMemory);
    CHECK_THROWS_AS(refused.value(), VerbFailed);
    CHECK(pd->register_memory(std::span(words).first(2), {}).value().all().length == 8);

    CHECK_THROWS_AS(simulator->run({{"h1", [](Host& host) { host.sleep_for(2ms); }}}), RunStuck);
    simulator->report_leaks();
    CHECK(simulator->findings().back().id == "leaked");
}

TEST_CASE("next_event waits, as ibv_get_async_event does, unless it is given no time") {
    const auto simulator = open_simulator("pair");
    Device device = simulator->host("h1").open_device().value();
    simulator->inject("link-down:node=h1,after=1ms");
    CHECK_FALSE(device.next_event(0s));
    CHECK(device.next_event().value().type == AsyncEventType::PortError);
}

TEST_CASE("the length of a whole region does not wrap at 4 GiB") {
    constexpr std::size_t length = (std::size_t{1} << 32U) + 8;
    void* memory = mmap(nullptr, length, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    const auto simulator = open_simulator("pair");
    auto pd = simulator->host("h0").open_device().value().allocate_pd().value();
    CHECK(pd.register_memory(memory, length, {}).value().all().length == UINT32_MAX);
    munmap(memory, length);
}

TEST_CASE("a wrong name or option is an InputError") {
    const auto simulator = open_simulator("pair");
    CHECK(error_of<InputError>([] { return open_simulator("pear"); }) == Containing{"pair"});
    CHECK(error_of<InputError>([&] { simulator->inject("los:rate=1%"); }) == Containing{"loss"});
    CHECK(error_of<InputError>([&] { simulator->run({{"h2", [](Host&) {}}}); }) ==
          Containing{"h2"});

    const auto refusal = [](const HardwareOptions& options) {
        return error_of<InputError>([&] { return open_hardware(options); });
    };
    CHECK(refusal({.hosts = {}}) == Containing{"at least one"});
    CHECK(refusal({.hosts = {"a", "a"}}) == Containing{"none twice"});
    CHECK(refusal({.hosts = {"a"}, .peer = PeerOptions{}}) == Containing{"each machine"});
    CHECK(refusal({.peer = PeerOptions{}}) == Containing{"its server"});
}

TEST_CASE("two machines each run the programs of their own host") {
    if (!hw::survey().libibverbs) {
        return skip("this build has no hw backend");
    }
    const std::uint16_t port = hw::remote::Socket::listen("127.0.0.1", 0).value().port();
    const auto heard_by = [port](bool is_server) {
        int heard = 0;
        open_hardware({.needs_device = false, .peer = PeerOptions{is_server, "127.0.0.1", port}})
            ->run({{"h0", [&](Host& host) { heard += host.exchange("h1", 10); }},
                   {"h1", [&](Host& host) { heard += host.exchange("h0", 11); }}});
        return heard;
    };
    auto server = std::async(std::launch::async, heard_by, true);
    CHECK(heard_by(false) == 11);
    CHECK(server.get() == 10);
}

} // namespace rdmalab::test
