#pragma once

#include "sim/engine/scheduler.hpp"
#include "sim/host/gpu.hpp"
#include "sim/host/local_memory.hpp"
#include "sim/network.hpp"
#include "verbs_api/driver.hpp"

#include <deque>

namespace rdmalab::sim {

class Processes;

/// For a call that waits again after each wake-up, and has been at it since before the last.
inline Problem waiting_since(Time began, Problem problem) {
    problem.details.emplace_back("since", began);
    return problem;
}

/// The process on a host that programs run in. It turns models that never block into calls that
/// do, and charges them CPU time.
class Process final : public driver::Host {
public:
    /// `foreign` is the memory of a program that runs outside the simulator.
    Process(Processes& all, HostId id, std::shared_ptr<AddressSpace> foreign = nullptr);
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process() override;

    std::vector<std::string> device_names() override;
    driver::Outcome<std::unique_ptr<driver::Device>> open_device(std::string_view name) override;
    std::vector<NetworkInterface> interfaces() override;
    driver::ConnectionManager& connection_manager() override;
    driver::Sockets* sockets() override;
    Duration cpu_time() const override { return cpu_time_; }
    Time now() override { return site_.now(); }
    Time read_clock() override;
    void sleep_for(Duration duration) override;
    Gpu* gpu() override { return &gpu_; }
    Errno read_disk(std::uint64_t bytes, DataRate rate) override;
    bool wait_for_memory(const std::function<bool()>& ready, Duration timeout) override;
    void send(HostId to, Bytes message) override;
    Bytes receive(HostId from) override;

    const Site& site() const { return site_; }
    Owner& owner() { return owner_; }
    LocalMemory& memory() { return memory_; }
    const Port& usual_port(const Adapter& adapter) const;
    /// Sets the trace's counters for the disk and the GPU.
    void record_usage(const std::string& host) const;

    /// For time that the kernel has charged to a core already.
    void count_cpu_time(Duration duration) { cpu_time_ += duration; }
    /// Keeps the CPU busy.
    void spend(trace::CpuWork work, Duration duration);
    /// Sleeps until `ready` or the timeout. `stuck` says what for, should neither ever come.
    bool wait(const std::function<bool()>& ready, Duration timeout,
              const std::function<Problem()>& stuck, bool is_brief = false);
    /// The same, with the CPU busy all the while.
    bool spin(const std::function<bool()>& ready, Duration timeout,
              const std::function<Problem()>& stuck);
    /// A look that found nothing, as part of what may be a loop. The longer such looks have gone
    /// on, the longer it parks, until anything changes for this process.
    void back_off(Duration least, const std::function<Problem()>& stuck);

    /// Whether the last thing that it did was such a look.
    bool is_idling() const { return idling_.until == site_.now(); }

    /// As `wait`, but with no timeout it is such a look.
    bool await(const std::function<bool()>& ready, Duration timeout,
               const std::function<Problem()>& stuck);

private:
    struct Message {
        Bytes bytes;
        Time arrival;
        Knowledge known;
    };

    Adapter* usual_adapter() const;
    /// If this process uses RDMA, and no other host that runs one has its kind of it.
    std::optional<FindingId> report_isolation() const;

    Processes& all_;
    HostId id_;
    Site site_;
    LocalMemory memory_;
    std::shared_ptr<AddressSpace> foreign_;
    Owner owner_;
    Gpu gpu_;
    std::map<HostId, std::deque<Message>> inbox_;
    std::unique_ptr<driver::ConnectionManager> connection_manager_;
    std::unique_ptr<driver::Sockets> sockets_;
    Duration cpu_time_{};
    Time disk_free_{};
    Duration disk_time_{};
    std::uint64_t disk_bytes_ = 0;
    std::optional<Time> last_clock_read_;
    /// The present run of looks that found nothing.
    struct Idling {
        Time since{};
        Time until = Time::min();
        Cause event{};
    } idling_;
};

/// The processes of a simulation, made as hosts are first used.
class Processes {
public:
    Processes(Network& network, Scheduler& scheduler, std::optional<std::uint64_t> locked_limit)
        : network_(network), scheduler_(scheduler), locked_limit_(locked_limit) {}

    Network& network() const { return network_; }
    Scheduler& scheduler() const { return scheduler_; }
    Process& operator[](HostId host);
    /// One more on that host, for a program that runs outside the simulator.
    Process& add(HostId host, std::shared_ptr<AddressSpace> memory);
    const std::map<HostId, Process>& started() const { return processes_; }

    /// One program may drive several hosts, and then knows on each what it learnt on the others.
    void note_use(Process& process);
    /// Between runs, whatever any program knew is known to all.
    void share_knowledge();

private:
    Network& network_;
    Scheduler& scheduler_;
    std::optional<std::uint64_t> locked_limit_;
    std::map<HostId, Process> processes_;
    std::deque<Process> added_;
    std::map<std::size_t, Process*> last_used_by_program_;
};

} // namespace rdmalab::sim
