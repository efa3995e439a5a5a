#include "sim/guest/kernel/kernel.hpp"

#include "sim/guest/kernel/calls.hpp"
#include "sim/guest/kernel/status.hpp"
#include "sim/guest/machine.hpp"

#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

namespace rdmalab::guest {
namespace {

constexpr std::uint64_t entropy_stream = 0x6775'6573'7400;
constexpr std::uint64_t lateness_stream = 0x6775'6573'7401;

bool is_readable(int descriptor, int timeout_ms) {
    pollfd watched{descriptor, POLLIN, 0};
    return TEMP_FAILURE_RETRY(::poll(&watched, 1, timeout_ms)) > 0;
}

} // namespace

Process::Process(Kernel& kernel, Launch& started_by, pid_t real_pid, pid_t pid,
                 Process* forked_from)
    : launch(started_by), pidfd(static_cast<int>(syscall(SYS_pidfd_open, real_pid, 0))),
      parent(forked_from), kernel_(kernel), real_pid_(real_pid), pid_(pid),
      memory_(std::make_shared<Memory>(real_pid)),
      model_(kernel.models().add(launch.machine.id(), memory_)) {
    if (pidfd < 0) {
        throw MissingFacility(fmt::format("cannot watch a program: {}", std::strerror(errno)));
    }
    if (parent != nullptr) {
        tree_folder = parent->tree_folder;
        program = parent->program;
        affinity = parent->affinity;
        is_loading = false;
        parent->children.push_back(this);
    }
}

Machine& Process::machine() const {
    return launch.machine;
}

void Process::report_crash(int signal) {
    if (!std::exchange(has_crashed_, true)) {
        machine().site().report(
            {.id = "guest-crashed",
             .details = {{"program", name()},
                         {"signal", fmt::format("SIG{}", sigabbrev_np(signal))}}});
    }
}

void Process::disarm(SignalTimer& timer) const {
    if (timer.task != 0) {
        kernel_.scheduler().kill(std::exchange(timer.task, 0));
    }
}

Kernel::Kernel(sim::Simulation& simulation, const SessionOptions& options, Descriptors& descriptors)
    : models_(simulation.processes()), pulse_(simulation.pulse()), descriptors_(descriptors),
      calls_(all_system_calls()), jitter_(options.jitter), limits_(options.limits),
      entropy_(simulation.network().world().seed, entropy_stream),
      lateness_(simulation.network().world().seed, lateness_stream), shim_path_(find_shim()),
      clock_page_(memfd_create("clock", MFD_CLOEXEC)) {
    check_facilities();
    if (shim_path_.find_first_of(" \t\n:#$") != std::string::npos) { // The loader would split it.
        shim_ = Descriptor(::open(shim_path_.c_str(), O_RDONLY | O_CLOEXEC));
        shim_path_ = fmt::format("/proc/{}/fd/{}", getpid(), shim_.get());
    }
    void* page = ftruncate(clock_page_.get(), sizeof *clock_) != 0
                     ? MAP_FAILED
                     : mmap(nullptr, sizeof *clock_, PROT_READ | PROT_WRITE, MAP_SHARED,
                            clock_page_.get(), 0);
    if (page == MAP_FAILED) {
        throw MissingFacility(fmt::format("cannot share memory: {}", std::strerror(errno)));
    }
    clock_ = static_cast<shim::Clock*>(page);
}

Kernel::~Kernel() {
    munmap(clock_, sizeof *clock_);
}

Thread* Kernel::current() const {
    const auto found = by_task_.find(scheduler().current_program());
    return found != by_task_.end() && !found->second->has_ended() ? found->second : explained_;
}

pid_t Kernel::real_id(pid_t simulated) const {
    const auto index = static_cast<std::size_t>(std::int64_t{simulated} - shim::first_id - 1);
    return index < real_ids_.size() ? real_ids_[index] : simulated;
}

pid_t Kernel::simulated_id(pid_t real) const {
    const auto found = simulated_ids_.find(real);
    return found != simulated_ids_.end() ? found->second : real;
}

pid_t Kernel::assign_id(pid_t real) {
    real_ids_.push_back(real);
    return simulated_ids_[real] = shim::first_id + static_cast<pid_t>(real_ids_.size());
}

Bytes Kernel::random_bytes(std::size_t size) {
    Bytes bytes(size);
    for (std::size_t at = 0; at < size; at += sizeof(std::uint64_t)) {
        const std::uint64_t drawn = entropy_.next();
        std::memcpy(&bytes[at], &drawn, std::min(sizeof drawn, size - at));
    }
    return bytes;
}

Duration Kernel::draw_lateness() {
    constexpr double chance = 0.2;
    constexpr std::uint32_t scales = 6;
    if (jitter_ <= Duration{} || !lateness_.chance(chance)) {
        return {};
    }
    const auto most = static_cast<std::uint64_t>(jitter_.count()) >> lateness_.below(scales);
    return Duration(lateness_.next() % (most + 1));
}

Launch& Kernel::launch(Machine& machine, const Command& command,
                       const std::array<int, 3>& streams) {
    Launch& launch = launches_.emplace_back(machine, command, streams, calls_);
    if (const auto status = status_of(launch.first_pid)) {
        simulated_ids_[status->parent] = 1; // The keeper plays init.
    }
    Process& first = add_process(launch, launch.first_pid, nullptr);
    first.program = std::filesystem::path(command.words.front()).filename();
    add_thread(first, launch.first_pid);
    if (launch.is_randomised && launches_.size() == 1) {
        machine.site().report({.id = "guest-addresses-random", .severity = sim::Severity::Note});
    }
    return launch;
}

Process& Kernel::add_process(Launch& launch, pid_t real_pid, Process* parent) {
    Process& process =
        processes_.emplace_back(*this, launch, real_pid, assign_id(real_pid), parent);
    living_.push_back(&process);
    ++launch.processes_alive;
    launch.machine.add_process(process);
    return process;
}

Thread& Kernel::add_thread(Process& process, pid_t real_tid) {
    Thread& thread = threads_.emplace_back(process, real_tid);
    process.threads.push_back(&thread);
    by_tid_[real_tid] = by_task_[thread.task()] = &thread;
    return thread;
}

Thread* Kernel::find_thread(pid_t real_tid) const {
    const auto found = by_tid_.find(real_tid);
    return found != by_tid_.end() ? found->second : nullptr;
}

Thread* Kernel::adopt(Launch& launch, pid_t real_tid) {
    const auto status = status_of(real_tid);
    if (!status) {
        return nullptr;
    }
    const bool is_thread = status->process != real_tid;
    const auto kin = std::ranges::find(living_, is_thread ? status->process : status->parent,
                                       &Process::real_pid);
    Process* known = kin != living_.end() ? *kin : nullptr;
    if (is_thread && known != nullptr) {
        assign_id(real_tid);
    } else {
        known = &add_process(launch, status->process, known);
    }
    return newcomer_ = &add_thread(*known, real_tid);
}

void Kernel::receive(Launch& launch) {
    seccomp_notif given{};
    if (::ioctl(launch.listener.get(), SECCOMP_IOCTL_NOTIF_RECV, &given) != 0) {
        return;
    }
    Notice notice{.id = given.id, .number = given.data.nr};
    std::ranges::copy(given.data.args, notice.arguments.begin());
    if (notice.number == SYS_getcpu && notice.arguments[0] >> 32U == shim::request_mark) {
        notice.number = number_of(static_cast<shim::Request>(notice.arguments[0]));
        std::shift_left(notice.arguments.begin(), notice.arguments.end(), 1);
    }
    const auto tid = static_cast<pid_t>(given.pid);
    Thread* known = find_thread(tid);
    if (Thread* thread = known != nullptr ? known : adopt(launch, tid)) {
        thread->receive(notice);
    }
}

bool Kernel::pump(Process& process, Duration timeout, bool buries) {
    if (process.has_ended()) {
        return true;
    }
    std::array<pollfd, 2> watched{
        {{process.launch.listener.get(), POLLIN, 0}, {process.pidfd, POLLIN, 0}}};
    const timespec patience = timespec_of(timeout);
    if (ppoll(watched.data(), watched.size(), &patience, nullptr) <= 0) {
        return false;
    }
    if ((watched[0].revents & POLLIN) != 0) {
        receive(process.launch);
    } else if (buries) {
        bury(process);
    }
    return true;
}

void Kernel::settle() {
    for (Process* process : std::exchange(signalled_, {})) {
        check_signals(*process);
    }
    descriptors_.collect();
    for (const Thread* spinner : spinners) {
        if (spinner->has_news()) {
            spinner->process().notify();
        }
    }
}

void Kernel::send_signal(Process& process, int signal, pid_t real_tid, const siginfo_t* info) {
    if (process.has_ended()) {
        return;
    }
    // A real stop would take effect at a real time, and only in the threads that we let run.
    if (signal == SIGSTOP || signal == SIGCONT) {
        process.is_stopped = signal == SIGSTOP;
    }
    if (signal != SIGSTOP && real_tid == 0) {
        // It may have been killed from outside and reaped, and its pid have become another's.
        syscall(SYS_pidfd_send_signal, process.pidfd, signal, info, 0);
    } else if (signal != SIGSTOP) {
        info != nullptr ? syscall(SYS_rt_tgsigqueueinfo, process.real_pid(), real_tid, signal, info)
                        : syscall(SYS_tgkill, process.real_pid(), real_tid, signal);
    }
    if (signal == SIGKILL) {
        bury(process);
    } else {
        check_signals(process);
    }
}

void Kernel::check_signals(Process& process) {
    offer_signals(process);
    process.notify();
}

void Kernel::offer_signals(Process& process) {
    std::uint64_t taken = 0;
    for (Thread* thread : process.threads) {
        const auto status = thread->settled_status();
        if (!status) {
            bury(process);
            return;
        }
        taken |= thread->offer_signals(status->own_pending | (status->shared_pending & ~taken),
                                       status->blocked);
    }
}

void Kernel::bury(Process& process) {
    if (process.has_ended()) {
        return;
    }
    std::ranges::for_each(process.threads, &Thread::release);
    while (!is_readable(process.pidfd, 10)) {
        // Only if it was not dying after all, or a debugger keeps it.
        if (must_stop()) {
            syscall(SYS_pidfd_send_signal, process.pidfd, SIGKILL, nullptr, 0);
            break;
        }
    }
    // This takes a lock that Linux holds until the parent has its SIGCHLD.
    getpriority(PRIO_PGRP, 0);
    ::close(std::exchange(process.pidfd, -1));
    process.memory().revoke();
    std::erase(living_, &process);
    for (auto& [id, timer] : process.timers) {
        process.disarm(timer);
    }
    for (Process* child : std::exchange(process.children, {})) {
        child->parent = nullptr;
    }
    if (process.real_pid() == process.launch.first_pid && !process.launch.ending) {
        end_launch(process);
    }
    release_lender(process);
    if (--process.launch.processes_alive == 0) {
        process.launch.finish();
    }
    while (!process.threads.empty()) {
        process.threads.back()->end();
    }
    if (process.parent != nullptr) {
        check_signals(*process.parent);
    }
}

void Kernel::end_launch(Process& first) {
    constexpr int status_of_signal_zero = 128;
    Launch& launch = first.launch;
    const int status = launch.read_status();
    const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    launch.ending = {.status = signal != 0 ? status_of_signal_zero + signal : WEXITSTATUS(status),
                     .was_stopped = launch.is_being_stopped};
    if (signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
        signal == SIGABRT) {
        first.report_crash(signal);
    }
}

void Kernel::release_lender(Process& child) {
    constexpr int most_looks = 50;
    child.memory_owner = &child;
    // Linux has let it go already. Nothing else is to run until it is parked again.
    for (int look = 0; child.lender != nullptr && !child.lender->is_parked() && look < most_looks;
         ++look) {
        pump(child.lender->process(), 10ms);
    }
    if (const Thread* lender = std::exchange(child.lender, nullptr)) {
        lender->process().notify();
    }
}

void Kernel::leave_alone(Thread& thread) {
    for (Thread* other : std::vector(thread.process().threads)) {
        if (other != &thread) {
            other->end();
        }
    }
    by_tid_.erase(thread.real_tid());
    thread.become_leader();
    by_tid_[thread.real_tid()] = &thread;
    thread.memory() = Memory(thread.real_tid());
}

void Kernel::remove(Thread& thread) {
    Process& process = thread.process();
    by_tid_.erase(thread.real_tid());
    std::erase(process.threads, &thread);
    std::erase(spinners, &thread);
    newcomer_ = newcomer_ == &thread ? nullptr : newcomer_;
    for (Process* other : living_) {
        other->lender = other->lender == &thread ? nullptr : other->lender;
    }
    if (!process.has_ended() && !process.threads.empty()) {
        // A leader that has exited no longer leads to its memory.
        process.memory() = Memory(process.threads.front()->real_tid());
    }
    ++exits_;
}

void Kernel::forget(Thread& thread) {
    Machine& machine = thread.machine();
    settle();
    machine.notify();
    by_task_.erase(thread.task());
    threads_.remove_if([&](const Thread& other) { return &other == &thread; });
}

void Kernel::attend() {
    for (Process* process : std::vector(living_)) {
        stand_still_while([&] { return is_debugged_and_stopped(*process); });
        if (!process->has_ended() && is_readable(process->pidfd, 0)) {
            bury(*process);
        } else if (!process->has_ended() &&
                   status_of(process->real_pid()).value_or(TaskStatus{}).shared_pending != 0) {
            offer_signals(*process); // As from a terminal.
        }
    }
    next_attendance_ = RealClock::now() + 50ms;
}

void Kernel::attend_sometimes() {
    if (RealClock::now() > next_attendance_) {
        attend();
    }
}

void Kernel::explain_waits() {
    for (const Process* process : std::vector(living_)) {
        for (Thread* thread : std::vector(process->threads)) {
            if (const auto* wait = scheduler().wait_of(thread->task())) {
                explained_ = thread;
                wait->explain();
                explained_ = nullptr;
            }
        }
    }
}

} // namespace rdmalab::guest
