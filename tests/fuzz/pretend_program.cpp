#include "tests/fuzz/pretend_program.hpp"

#include "tests/fuzz/targets.hpp"

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace rdmalab::fuzz {

using guest::Reply;

PretendProgram::Pages::Pages()
    : start_(static_cast<std::byte*>(
          // NOLINTNEXTLINE(performance-no-int-to-ptr)
          mmap(reinterpret_cast<void*>(memory_start), memory_size, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0))) {
    require(start_ != MAP_FAILED);
}

PretendProgram::Pages::~Pages() {
    munmap(start_, memory_size);
}

std::byte* PretendProgram::Pages::find(Address address, std::size_t size) const {
    const std::uint64_t offset = size == 0 ? 0 : address.value - memory_start;
    return offset <= memory_size && size <= memory_size - offset ? start_ + offset : nullptr;
}

bool PretendProgram::Pages::read(Address address, std::span<std::byte> into) {
    const std::byte* place = find(address, into.size());
    if (place != nullptr) {
        std::copy_n(place, into.size(), into.begin());
    }
    return place != nullptr;
}

bool PretendProgram::Pages::write(Address address, ByteView from) {
    std::byte* place = find(address, from.size());
    if (place != nullptr) {
        std::ranges::copy(from, place);
    }
    return place != nullptr;
}

PretendProgram::PretendProgram(LinkLayer layer)
    : simulation_(sim::open(
          layer == LinkLayer::Ethernet ? "direct:tech=roce" : "direct",
          {.recording = {.events = true, .most_events = 400, .management_packets = false}})),
      process_(kernel_, launch_, getpid(), guest::shim::first_id, nullptr) {
    // A write to a closed connection raises it in the process that we lend the program.
    std::signal(SIGPIPE, SIG_IGN);
    process_.memory() = guest::Memory(pages_);
    machine_.add_process(process_);
}

PretendProgram::~PretendProgram() {
    if (task_ != 0) {
        kernel_.scheduler().kill(task_);
    }
    descriptors_.clear();
    close(process_.pidfd);
}

/// Far above our own, so that an input's numbers mean the same in every run.
int PretendProgram::take_descriptor(int ours) {
    constexpr int first = 512;
    const int number = guest::checked(fcntl(ours, F_DUPFD_CLOEXEC, first));
    open_.emplace(number, number);
    return number;
}

Reply PretendProgram::serve(const Call& call) {
    guest::SystemCall made{thread_, call.number};
    // The last few stand for the largest of 64 bits.
    std::ranges::transform(call.arguments, made.arguments.begin(), [](std::uint32_t given) {
        return given >= 0xffff'0000 ? 0xffff'ffff'0000'0000 | given : given;
    });
    if (call.number == SYS_open) {
        const std::string name = devices.at(call.arguments[0] % devices.size());
        const auto place = machine_.tree().find("/dev/infiniband/" + name, true);
        const int flags = O_RDWR | (made.argument<int>(1) & O_NONBLOCK);
        return Reply::of(descriptors_.install(thread_, open_place(thread_, place, flags), flags));
    }
    if (call.number == SYS_close) {
        return Reply::error(open_.erase(made.argument<int>(0)) > 0 ? 0 : EBADF);
    }
    // Such a socket's name is a real file.
    if (call.number == SYS_socket && made.argument<int>(0) == AF_UNIX) {
        return Reply::error(EAFNOSUPPORT);
    }
    for (const auto& handler : kernel_.calls().handlers().at(call.number)) {
        if (const Reply reply = handler(made); reply.value) {
            return reply;
        }
    }
    return Reply::pass();
}

/// All calls share a fiber, since ASan takes long to make one.
void PretendProgram::live() {
    for (;;) {
        kernel_.scheduler().wait({called_, [&] { return call_ != nullptr; }, forever, [] {}, true});
        try {
            reply_ = serve(*call_);
        } catch (const guest::CallFailed& failed) {
            reply_ = Reply::error(failed.error);
        } catch (const guest::Interrupted&) {
            reply_ = Reply::error(EINTR);
        }
        call_ = nullptr;
    }
}

bool PretendProgram::finishes_call() {
    constexpr int most_events = 2000;
    sim::Engine& engine = simulation_->network().world().engine;
    const Time limit = engine.now() + 2s;
    for (int event = 0; event < most_events && call_ != nullptr && engine.step(limit); ++event) {
    }
    const std::size_t task = std::exchange(task_, 0);
    kernel_.scheduler().drive([] { return true; }, limit); // It throws what ended the fiber.
    task_ = task;
    return call_ == nullptr;
}

std::int64_t PretendProgram::make(const Call& call) {
    sim::Scheduler& scheduler = kernel_.scheduler();
    pages_.write({memory_start}, bytes_of(call.data));
    if (task_ == 0) {
        task_ = scheduler.spawn([this] { live(); });
    }
    scheduler.set_interrupted(task_, false);
    call_ = &call;
    reply_ = Reply::error(EINTR);
    called_.notify();
    if (!finishes_call()) {
        if (const auto* wait = scheduler.wait_of(task_)) {
            wait->explain();
        }
        scheduler.set_interrupted(task_, true);
        if (!finishes_call()) {
            scheduler.kill(std::exchange(task_, 0));
        }
    }
    descriptors_.collect();
    return reply_.value.value_or(0);
}

} // namespace rdmalab::fuzz
