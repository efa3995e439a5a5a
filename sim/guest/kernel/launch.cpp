#include "sim/guest/kernel/launch.hpp"

#include "core/base/installation.hpp"
#include "core/base/process.hpp"
#include "sim/guest/shim/protocol.hpp"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

namespace rdmalab::guest {
namespace {

constexpr std::string_view purpose = "running unmodified programs";

[[noreturn]] void lack(std::string_view what) {
    throw MissingFacility(fmt::format("{} needs {}", purpose, what));
}

/// Not by libseccomp, whose 2.5 has neither WAIT_KILLABLE_RECV nor ADDFD, and so would do only
/// this.
std::vector<sock_filter> filter_for(const SystemCalls& calls) {
    constexpr std::uint32_t no_such_call = SECCOMP_RET_ERRNO | ENOSYS;
    std::vector<sock_filter> code;
    const auto add = [&](unsigned operation, std::size_t value, std::uint8_t skip_if = 0,
                         std::uint8_t skip_unless = 0) {
        code.push_back({static_cast<std::uint16_t>(operation), skip_if, skip_unless,
                        static_cast<std::uint32_t>(value)});
    };
    add(BPF_LD | BPF_ABS, offsetof(seccomp_data, arch));
    add(BPF_JMP | BPF_JEQ, AUDIT_ARCH_X86_64, 1);
    add(BPF_RET, no_such_call);
    add(BPF_LD | BPF_ABS, offsetof(seccomp_data, nr));
    // libc does without these two: `clone` shows its flags, and `rseq` would show the real CPU.
    add(BPF_JMP | BPF_JEQ, SYS_clone3, 2);
    add(BPF_JMP | BPF_JEQ, SYS_rseq, 1);
    add(BPF_JMP | BPF_JGE, __X32_SYSCALL_BIT, 0, 1);
    add(BPF_RET, no_such_call);
    const std::size_t end = code.size() + 2 * calls.handlers().size() + 1;
    for (const auto& [number, handlers] : calls.handlers()) {
        add(BPF_JMP | BPF_JEQ, static_cast<std::size_t>(number), 0, 1);
        add(BPF_JMP | BPF_JA, end - code.size() - 1);
    }
    add(BPF_RET, SECCOMP_RET_ALLOW);
    add(BPF_LD | BPF_ABS, offsetof(seccomp_data, args) + sizeof(std::uint32_t));
    add(BPF_JMP | BPF_JEQ, shim::pass_mark, 0, 1);
    add(BPF_RET, SECCOMP_RET_ALLOW);
    add(BPF_RET, SECCOMP_RET_USER_NOTIF);
    return code;
}

[[noreturn]] void explain_no_listener(int error) {
    if (error == EBUSY) {
        lack("a seccomp listener, and this process is under one already, as inside `rdmalab run` "
             "or under WSL2 with mirrored networking");
    }
    if (error == EINVAL) {
        lack("Linux 5.19 or later, with seccomp user notification");
    }
    lack(fmt::format("seccomp filters, which are refused here: {}", std::strerror(error)));
}

} // namespace

std::filesystem::path find_shim() {
    return find_companion(RDMALAB_BUILT_SHIM, purpose);
}

void check_facilities() {
    find_companion(RDMALAB_BUILT_KEEPER, purpose);
    if (::access("/proc/self/task", R_OK) != 0) {
        lack("/proc, which is not mounted");
    }
    const Descriptor own(static_cast<int>(syscall(SYS_pidfd_open, getpid(), 0)));
    if (!own || syscall(SYS_pidfd_send_signal, own.get(), 0, nullptr, 0) != 0) {
        lack(fmt::format("pidfd_open and pidfd_send_signal, which are refused here: {}",
                         std::strerror(errno)));
    }
}

Launch::Launch(Machine& host, const Command& command, const std::array<int, 3>& streams,
               const SystemCalls& calls)
    : machine(host), is_daemon(command.is_daemon), hold(command.hold) {
    spawn_keeper(command, streams);
    const auto filter = filter_for(calls);
    ::send(socket_.get(), filter.data(), filter.size() * sizeof(sock_filter), MSG_NOSIGNAL);
    try {
        receive_listener();
    } catch (const MissingFacility&) {
        finish();
        throw;
    }
}

void Launch::spawn_keeper(const Command& command, const std::array<int, 3>& streams) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        lack(fmt::format("a socket pair: {}", std::strerror(errno)));
    }
    socket_ = Descriptor(ends[0]);
    const Descriptor theirs(ends[1]);
    std::vector<std::string> words{find_companion(RDMALAB_BUILT_KEEPER, purpose), command.folder};
    words.insert(words.end(), command.words.begin(), command.words.end());
    std::vector<std::string> variables = command.environment.value_or(std::vector<std::string>{});

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    // Copies that no `dup2` will overwrite.
    std::vector<Descriptor> copies;
    for (const int ours : {streams[0], streams[1], streams[2], theirs.get()}) {
        copies.emplace_back(fcntl(ours, F_DUPFD_CLOEXEC, shim::keeper_socket + 1));
        posix_spawn_file_actions_adddup2(&actions, copies.back().get(),
                                         static_cast<int>(copies.size()) - 1);
    }
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    // Ctrl-C is for us alone.
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    const int error = posix_spawn(
        &keeper_, words[0].c_str(), &actions, &attributes, null_terminated(words).data(),
        command.environment ? null_terminated(variables).data() : environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        lack(fmt::format("to start {}: {}", words[0], std::strerror(error)));
    }
}

void Launch::receive_listener() {
    shim::Started started{};
    iovec part{&started, sizeof started};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr message{};
    message.msg_iov = &part;
    message.msg_iovlen = 1;
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    if (TEMP_FAILURE_RETRY(recvmsg(socket_.get(), &message, MSG_CMSG_CLOEXEC)) != sizeof started) {
        lack("one more process, which could not be made");
    }
    const cmsghdr* header = CMSG_FIRSTHDR(&message);
    if (header == nullptr) {
        explain_no_listener(started.error != 0 ? started.error : EMFILE);
    }
    int received = -1;
    std::memcpy(&received, CMSG_DATA(header), sizeof received);
    listener = Descriptor(received);
    first_pid = started.pid;
    is_randomised = started.is_randomised != 0;
    // From Linux 6.6, this hands the CPU straight over, in a fraction of the time.
    constexpr unsigned long set_flags = SECCOMP_IOW(4, std::uint64_t);
    constexpr unsigned long wakes_synchronously = 1;
    ::ioctl(listener.get(), set_flags, wakes_synchronously);

    std::array<std::byte, 1> probe{};
    errno = 0;
    if (!Memory(first_pid).read({}, probe) && errno != EFAULT) {
        lack("access to its children's memory, which is refused here; see "
             "kernel.yama.ptrace_scope, and whether the container allows process_vm_readv");
    }
}

int Launch::read_status() const {
    int status = SIGKILL;
    TEMP_FAILURE_RETRY(recv(socket_.get(), &status, sizeof status, 0));
    return status;
}

void Launch::finish() {
    if (keeper_ != 0) {
        shutdown(socket_.get(), SHUT_RDWR);
        TEMP_FAILURE_RETRY(waitpid(keeper_, nullptr, 0));
        keeper_ = 0;
        socket_ = {};
        listener = {};
        lent.clear();
    }
}

} // namespace rdmalab::guest
