#include "core/fabric/kernel_settings.hpp"
#include "sim/guest/kernel/calls.hpp"
#include "sim/guest/kernel/kernel.hpp"

#include <sys/sysinfo.h>
#include <sys/sysmacros.h>

#include <bit>
#include <fstream>

namespace rdmalab::guest {
namespace {

/// Linux gives no more at once.
constexpr std::size_t most_random_bytes = (std::size_t{32} << 20U) - 1;

class RandomDevice final : public File {
public:
    unsigned readiness() const override { return POLLIN | POLLOUT; }
    sim::Problem explain_wait() const override { return {.id = "stuck-sleeping"}; }
    mode_t type() const override { return S_IFCHR; }
    Bytes read(Thread& thread, std::size_t size) override {
        return thread.kernel().random_bytes(std::min(size, most_random_bytes));
    }
    Reply write(Thread& /*thread*/, ByteView bytes) override { return Reply::of(bytes.size()); }
    std::int64_t seek(std::int64_t /*offset*/, int /*whence*/) override { return 0; }
};

/// As many as its TCP/IP has, and as fit in one mask.
unsigned processors_of(const Machine& machine) {
    const auto& host = machine.network().world().fabric()[machine.id()];
    return std::clamp(fabric::kernel_settings(host).cores, 1U, 64U);
}

std::uint64_t all_processors(const Machine& machine) {
    return UINT64_MAX >> (64 - processors_of(machine));
}

std::uint64_t affinity_of(const Process& process) {
    return process.affinity != 0 ? process.affinity : all_processors(process.machine());
}

std::string describe_processors(unsigned count) {
    // Programs run on the real processor, so these must be its own.
    std::ifstream real("/proc/cpuinfo");
    std::string flags;
    while (std::getline(real, flags) && !flags.starts_with("flags")) {
    }
    const double megahertz = 1e6 / shim::picoseconds_per_cycle;
    std::string text;
    for (unsigned i = 0; i < count; ++i) {
        text += fmt::format("processor\t: {0}\nmodel name\t: rdmalab simulated CPU @ {1:.2f}GHz\n"
                            "cpu MHz\t\t: {2:.3f}\nphysical id\t: 0\nsiblings\t: {3}\n"
                            "core id\t\t: {0}\ncpu cores\t: {3}\n{4}\n\n",
                            i, megahertz / 1000, megahertz, count, flags);
    }
    return text;
}

Reply set_affinity(const SystemCall& call) {
    Thread& thread = call.thread;
    std::uint64_t mask = 0;
    const std::size_t size = std::min<std::size_t>(call.argument<unsigned>(1), sizeof mask);
    std::ranges::copy(thread.memory().load_bytes(call.argument<Address>(2), size),
                      std::as_writable_bytes(std::span(&mask, 1)).begin());
    mask &= all_processors(thread.machine());
    if (mask == 0) {
        return Reply::error(EINVAL);
    }
    thread.process().affinity = mask;
    return Reply::of(0);
}

Reply describe_system(const SystemCall& call) {
    struct sysinfo real{};
    sysinfo(&real);
    // Only what is the same in every run.
    struct sysinfo shown{};
    shown.uptime = call.thread.clock(CLOCK_BOOTTIME).tv_sec;
    shown.totalram = real.totalram;
    shown.freeram = real.totalram / 2;
    shown.mem_unit = real.mem_unit;
    shown.procs = 1;
    call.thread.memory().store(call.argument<Address>(0), shown);
    return Reply::of(0);
}

} // namespace

void serve_hardware(SystemCalls& calls) {
    calls.serve(SYS_getrandom, [](const SystemCall& call) {
        const std::size_t size = std::min(call.argument<std::size_t>(1), most_random_bytes);
        call.thread.memory().store_bytes(call.argument<Address>(0),
                                         call.thread.kernel().random_bytes(size));
        return Reply::of(size);
    });
    calls.serve(SYS_sched_setaffinity, set_affinity);
    calls.serve(SYS_sched_getaffinity, [](const SystemCall& call) {
        const std::uint64_t mask = affinity_of(call.thread.process());
        if (call.argument<unsigned>(1) < sizeof mask) {
            return Reply::error(EINVAL);
        }
        call.thread.memory().store(call.argument<Address>(2), mask);
        return Reply::of(sizeof mask);
    });
    calls.serve(SYS_getcpu, [](const SystemCall& call) {
        store_if_asked(call, 0, std::countr_zero(affinity_of(call.thread.process())));
        store_if_asked(call, 1, 0);
        return Reply::of(0);
    });
    calls.serve(SYS_sysinfo, describe_system);

    // Each would lead out of the simulation, or wait outside it.
    const std::map<long, std::string_view> refused{{SYS_setns, "setns"},
                                                   {SYS_io_uring_setup, "io_uring_setup"},
                                                   {SYS_io_setup, "io_setup"},
                                                   {SYS_bpf, "bpf"},
                                                   {SYS_perf_event_open, "perf_event_open"},
                                                   {SYS_pidfd_getfd, "pidfd_getfd"},
                                                   {SYS_pidfd_send_signal, "pidfd_send_signal"},
                                                   {newer_call::futex_waitv, "futex_waitv"},
                                                   {newer_call::futex_wake, "futex_wake"},
                                                   {newer_call::futex_wait, "futex_wait"},
                                                   {newer_call::futex_requeue, "futex_requeue"},
                                                   {SYS_mq_open, "mq_open"}};
    for (const auto& entry : refused) {
        calls.serve(entry.first, [name = entry.second](const SystemCall& call) {
            return call.thread.refuse(ENOSYS, {.id = "guest-call-refused",
                                               .details = {{"call", name}},
                                               .severity = sim::Severity::Warning});
        });
    }
}

void add_hardware(Machine& machine) {
    Tree& tree = machine.tree();
    const unsigned count = processors_of(machine);
    tree.add_text("/proc/cpuinfo", [count] { return describe_processors(count); });
    tree.add_text("/proc/uptime", [&machine] {
        const std::chrono::duration<double> up = machine.site().now() + 1s * shim::seconds_up;
        return fmt::format("{0:.2f} {0:.2f}\n", up.count());
    });
    for (const char* name : {"online", "possible", "present"}) {
        tree.add_text(fmt::format("/sys/devices/system/cpu/{}", name),
                      count == 1 ? "0\n" : fmt::format("0-{}\n", count - 1));
    }
    const auto open = [](Thread&, int) { return std::make_shared<RandomDevice>(); };
    tree.add_device("/dev/random", makedev(1, 8), open);
    tree.add_device("/dev/urandom", makedev(1, 9), open);
}

} // namespace rdmalab::guest
