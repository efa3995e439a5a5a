#pragma once

#include "sim/engine/random.hpp"
#include "sim/guest/files/descriptors.hpp"
#include "sim/guest/kernel/launch.hpp"
#include "sim/guest/shim/protocol.hpp"

#include <csignal>
#include <list>
#include <unordered_map>

namespace rdmalab::guest {

/// The processes and threads of a session, on all its machines.
class Kernel {
public:
    using RealClock = std::chrono::steady_clock;

    /// Throws MissingFacility.
    Kernel(sim::Simulation& simulation, const SessionOptions& options, Descriptors& descriptors);
    Kernel(const Kernel&) = delete;
    Kernel& operator=(const Kernel&) = delete;
    ~Kernel();

    /// The thread whose call is being served, or whose wait is being explained. Otherwise null.
    Thread* current() const;
    /// Each gives back an id that it does not know.
    pid_t real_id(pid_t simulated) const;
    pid_t simulated_id(pid_t real) const;
    /// What programs take for randomness.
    Bytes random_bytes(std::size_t size);

    // The rest is for sim/guest/kernel and the session.
    sim::Processes& models() const { return models_; }
    sim::Scheduler& scheduler() const { return models_.scheduler(); }
    const SystemCalls& calls() const { return calls_; }
    shim::Clock& clock() const { return *clock_; }
    int clock_page() const { return clock_page_.get(); }
    /// As the loader is to be told it.
    const std::string& shim_path() const { return shim_path_; }
    /// Mostly zero.
    Duration draw_lateness();

    Launch& launch(Machine& machine, const Command& command, const std::array<int, 3>& streams);
    /// Those that have not ended, the oldest first.
    const std::vector<Process*>& living() const { return living_; }
    Thread* find_thread(pid_t real_tid) const;
    bool may_start_another() const { return !limits_.starts || real_ids_.size() < *limits_.starts; }
    /// How many threads have ended.
    std::uint64_t exits() const { return exits_; }
    /// The latest to have made its first call, since this was last asked.
    Thread* take_newcomer() { return std::exchange(newcomer_, nullptr); }

    /// Waits in real time for a call from any of its launch, or for its end. False if none came.
    bool pump(Process& process, Duration timeout, bool buries = true);
    /// Takes note of what a thread has done since it last ran.
    void settle();
    /// Sends a signal to a process, or to one thread, and sees what comes of it.
    void send_signal(Process& process, int signal, pid_t real_tid = 0,
                     const siginfo_t* info = nullptr);
    /// Wakes whoever is to handle its pending signals, or finds that one has killed it.
    void check_signals(Process& process);
    void check_signals_later(Process& process) { signalled_.push_back(&process); }
    /// For one that is dead, or dying.
    void bury(Process& process);
    /// A child of `vfork` has no more use for its parent's memory.
    void release_lender(Process& child);
    /// Gives a thread that has just called `exec` its process's id, and ends the others.
    void leave_alone(Thread& thread);
    void remove(Thread& thread);
    /// The last thing that its fiber does.
    void forget(Thread& thread);

    /// Looks for what was done from outside, and waits while a debugger has a program stopped.
    void attend();
    void attend_sometimes();
    void await_debugger(Thread& thread);
    /// Reports what each thread waits for.
    void explain_waits();

    bool is_cancelled() const { return pulse_.is_cancelled(); }
    bool must_stop() const { return is_cancelled() || RealClock::now() > real_deadline; }
    RealClock::time_point real_deadline = RealClock::time_point::max();
    /// Those that are held in a spin.
    std::vector<Thread*> spinners;

private:
    void receive(Launch& launch);
    Thread* adopt(Launch& launch, pid_t real_tid);
    Process& add_process(Launch& launch, pid_t real_pid, Process* parent);
    Thread& add_thread(Process& process, pid_t real_tid);
    pid_t assign_id(pid_t real);
    void offer_signals(Process& process);
    void end_launch(Process& first);
    bool is_debugged_and_stopped(Process& process) const;
    /// Neither simulated time nor the limit on real time moves meanwhile.
    void stand_still_while(const std::function<bool()>& condition);

    sim::Processes& models_;
    sim::Pulse& pulse_;
    Descriptors& descriptors_;
    SystemCalls calls_;
    Duration jitter_;
    Limits limits_;
    sim::Random entropy_;
    sim::Random lateness_;
    std::string shim_path_;
    Descriptor shim_;
    Descriptor clock_page_;
    shim::Clock* clock_ = nullptr;

    std::list<Launch> launches_;
    std::deque<Process> processes_;
    std::vector<Process*> living_;
    std::list<Thread> threads_;
    std::unordered_map<pid_t, Thread*> by_tid_;
    std::unordered_map<std::size_t, Thread*> by_task_;
    std::vector<pid_t> real_ids_;
    std::unordered_map<pid_t, pid_t> simulated_ids_;
    std::vector<Process*> signalled_;
    Thread* newcomer_ = nullptr;
    Thread* explained_ = nullptr;
    std::uint64_t exits_ = 0;
    RealClock::time_point next_attendance_{};
};

} // namespace rdmalab::guest
