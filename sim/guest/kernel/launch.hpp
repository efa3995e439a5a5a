#pragma once

#include "sim/guest/files/file.hpp"
#include "sim/guest/session.hpp"

namespace rdmalab::guest {

/// A command that has been started, with all its descendants. They live under a keeper of their
/// own, which is sim/guest/shim/keeper.cpp, and under one seccomp filter.
struct Launch {
    /// Its first process then waits in its first system call. Throws MissingFacility.
    Launch(Machine& host, const Command& command, const std::array<int, 3>& streams,
           const SystemCalls& calls);
    /// Starts nothing, for a test that makes a program's calls itself.
    explicit Launch(Machine& host) : machine(host), is_daemon(false) {}
    Launch(const Launch&) = delete;
    Launch& operator=(const Launch&) = delete;
    ~Launch() { finish(); }

    /// The wait status of the first process, which must have ended.
    int read_status() const;
    /// Returns once none of its processes is left.
    void finish();

    Machine& machine;
    bool is_daemon;
    std::function<void(pid_t)> hold;
    Descriptor listener;
    pid_t first_pid = 0;
    bool is_randomised = false;
    std::size_t processes_alive = 0;
    bool is_being_stopped = false;
    std::optional<Ending> ending;
    std::vector<std::shared_ptr<File>> lent;

private:
    void spawn_keeper(const Command& command, const std::array<int, 3>& streams);
    void receive_listener();

    Descriptor socket_;
    pid_t keeper_ = 0;
};

/// These throw MissingFacility.
std::filesystem::path find_shim();
void check_facilities();

} // namespace rdmalab::guest
