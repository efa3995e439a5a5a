#include "sim/host/process.hpp"

#include "sim/adapter/addressing/peers.hpp"
#include "sim/host/cm_channel.hpp"
#include "sim/host/open_device.hpp"
#include "sim/host/sockets.hpp"

#include <algorithm>
#include <utility>

namespace rdmalab::sim {
namespace {

/// One way, by TCP over a management network. An estimate.
constexpr Duration out_of_band_latency = 25us;
constexpr Duration clock_read_time = 20ns;
constexpr Duration system_call_time = 1us;
/// A loop of empty polls overshoots a deadline of its own by at most this share, or this long.
constexpr std::int64_t back_off_share = 64;
constexpr Duration longest_back_off = 50us;
/// The clock ends after about a hundred days.
constexpr Duration longest_disk_read = std::chrono::hours(24);

/// Hosts get different addresses, so that using one's own for the peer's fails as it would.
Address first_address(HostId host) {
    return {0x7f00'0000'0000 + (std::uint64_t{host.value % 0x100} << 32U) + 0x1'0000};
}

bool never() {
    return false;
}

Problem sleeping() {
    return {.id = "stuck-sleeping"};
}

} // namespace

Process::Process(Processes& all, HostId id, std::shared_ptr<AddressSpace> foreign)
    : all_(all), id_(id), site_(all.network().world(), id, std::nullopt),
      memory_(first_address(id)), foreign_(std::move(foreign)),
      owner_{.memory = foreign_ ? *foreign_ : memory_},
      gpu_(*this, peripherals_of(site_.world().fabric()[id])) {}

Process::~Process() = default;

std::vector<std::string> Process::device_names() {
    std::vector<std::string> names;
    for (const NodeId id : site_.world().fabric()[id_].adapters) {
        const Adapter& adapter = all_.network().adapter(id);
        if (all_.network().interfaces().usual(id_, &adapter) != nullptr) {
            names.push_back(adapter.description().device);
        }
    }
    return names;
}

Adapter* Process::usual_adapter() const {
    const Interface* usual = all_.network().interfaces().usual(id_);
    return usual != nullptr ? usual->adapter : nullptr;
}

const Port& Process::usual_port(const Adapter& adapter) const {
    return *all_.network().interfaces().usual(id_, &adapter)->port;
}

driver::Outcome<std::unique_ptr<driver::Device>> Process::open_device(std::string_view name) {
    const Interfaces& all_interfaces = all_.network().interfaces();
    Adapter* adapter = name.empty() ? usual_adapter() : nullptr;
    for (const Interface& interface : all_interfaces.of(id_)) {
        if (interface.offers_rdma() && interface.adapter->description().device == name) {
            adapter = interface.adapter;
        }
    }
    if (adapter == nullptr) {
        const Problem misnamed{
            .id = "no-such-device",
            .details = {{"device", name}, {"devices", join(device_names(), ", ")}}};
        return tl::make_unexpected(
            site_.refuse(Errno::NoDevice, all_interfaces.explain_no_rdma(id_).value_or(misnamed)));
    }
    spend(trace::CpuWork::Control, adapter->profile().control);
    return std::make_unique<OpenDevice>(*this, *adapter);
}

std::vector<NetworkInterface> Process::interfaces() {
    std::vector<NetworkInterface> listed;
    for (const Interface& interface : all_.network().interfaces().of(id_)) {
        const std::string device =
            interface.offers_rdma() ? interface.adapter->description().device : "";
        listed.push_back({interface.name(), interface.address(), device});
    }
    if (const Adapter* usual = usual_adapter()) {
        std::ranges::stable_partition(listed, [&](const auto& interface) {
            return interface.device == usual->description().device;
        });
    }
    return listed;
}

driver::ConnectionManager& Process::connection_manager() {
    if (!connection_manager_) {
        connection_manager_ =
            std::make_unique<CmChannel>(*this, all_.network().connection_manager(id_));
    }
    return *connection_manager_;
}

driver::Sockets* Process::sockets() {
    if (!sockets_) {
        sockets_ = std::make_unique<BlockingSockets>(*this, all_.network().kernels().of(id_));
    }
    return sockets_.get();
}

Time Process::read_clock() {
    // Time passes only inside calls, so a loop that does nothing but watch the clock needs help.
    if (last_clock_read_ == now()) {
        back_off(clock_read_time, sleeping);
    }
    last_clock_read_ = now();
    return now();
}

bool Process::wait(const std::function<bool()>& ready, Duration timeout,
                   const std::function<Problem()>& stuck, bool is_brief) {
    const Time since = idling_.until == now() ? idling_.since : now();
    const std::function explain = [&] {
        Problem problem = stuck();
        if (std::ranges::count(problem.details, "since", &trace::Detail::name) == 0) {
            problem.details.emplace_back("since", since);
        }
        if (const auto isolation = report_isolation()) {
            problem.because = isolation;
        }
        site_.report(std::move(problem));
    };
    if (!foreign_) {
        all_.note_use(*this);
    }
    return all_.scheduler().wait({.signal = owner_.changed,
                                  .ready = ready,
                                  .deadline = deadline_after(now(), std::max(timeout, Duration{})),
                                  .explain = explain,
                                  .is_brief = is_brief});
}

std::optional<FindingId> Process::report_isolation() const {
    const Adapter* own = usual_adapter();
    if (own == nullptr || (own->objects().openings.empty() && !connection_manager_)) {
        return std::nullopt;
    }
    std::optional<Problem> problem;
    HostId stranger{};
    for (const auto& [host, process] : all_.started()) {
        if (host != id_) {
            stranger = host;
            problem = explain_strangers(*own, host);
            if (!problem) {
                return std::nullopt;
            }
        }
    }
    return problem ? std::optional(own->report(std::move(*problem), {}, stranger.value + 1U))
                   : std::nullopt;
}

void Process::sleep_for(Duration duration) {
    if (duration > Duration{}) {
        wait(never, duration, sleeping);
    } else {
        back_off(clock_read_time, sleeping);
    }
}

Errno Process::read_disk(std::uint64_t bytes, DataRate rate) {
    const std::chrono::duration<double, std::nano> exact(8 * static_cast<double>(bytes) /
                                                         rate.gbps());
    if (const bool ends = rate.gbps() > 0 && exact <= longest_disk_read; !ends) {
        return site_.refuse(
            Errno::Invalid,
            {.id = "disk-too-slow",
             .details = {{"bytes", bytes}, {"gbps", fmt::format("{}", rate.gbps())}}});
    }
    const auto duration = std::chrono::duration_cast<Duration>(exact);
    disk_time_ += duration;
    disk_free_ = std::max(disk_free_, now()) + duration;
    disk_bytes_ += bytes;
    site_.emit(
        {}, trace::DataCopied{trace::Store::Disk, trace::Store::Host, bytes, disk_free_ - now()});
    sleep_for(disk_free_ - now());
    return Errno::Ok;
}

void Process::record_usage(const std::string& host) const {
    if (disk_time_ > Duration{}) {
        site_.world().recorder.set_counter("busy_ps.disk." + host, disk_time_.count());
        site_.world().recorder.set_counter("disk_read_bytes." + host, disk_bytes_);
    }
    gpu_.record_usage(host);
}

void Process::spend(trace::CpuWork work, Duration duration) {
    site_.emit({}, trace::CpuBusy{work, duration});
    cpu_time_ += duration;
    wait(never, duration, sleeping, /*is_brief=*/true);
}

bool Process::spin(const std::function<bool()>& ready, Duration timeout,
                   const std::function<Problem()>& stuck) {
    // Spins that follow one another are one event, whose length is known only afterwards.
    if (idling_.until != now()) {
        idling_ = {.since = now(),
                   .until = now(),
                   .event = site_.emit({}, trace::CpuBusy{trace::CpuWork::Poll})};
    }
    const Time start = now();
    const Idling before = idling_;
    const bool came = wait(ready, timeout, stuck);
    cpu_time_ += now() - start;
    idling_ = {.since = before.since, .until = now(), .event = before.event};
    if (before.event) {
        std::get<trace::CpuBusy>(site_.world().recorder.trace().events[before.event->value].body)
            .duration = now() - before.since;
    }
    return came;
}

void Process::back_off(Duration least, const std::function<Problem()>& stuck) {
    const Duration idle = idling_.until == now() ? now() - idling_.since : Duration{};
    const Watching watching(owner_);
    const std::uint64_t seen = owner_.changed.count();
    const bool changed = spin([&] { return owner_.changed.count() != seen; },
                              std::clamp(idle / back_off_share, least, longest_back_off), stuck);
    if (changed) {
        idling_ = {};
    }
}

bool Process::await(const std::function<bool()>& ready, Duration timeout,
                    const std::function<Problem()>& stuck) {
    if (timeout <= Duration{} && !ready()) {
        back_off(system_call_time, stuck);
    }
    return wait(ready, timeout, stuck);
}

bool Process::wait_for_memory(const std::function<bool()>& ready, Duration timeout) {
    const Watching watching(owner_);
    const auto stuck = [] { return Problem{.id = "stuck-on-memory"}; };
    if (timeout <= Duration{} && !ready()) {
        back_off(clock_read_time, stuck);
    }
    const bool came = spin(ready, timeout, stuck);
    if (came && owner_.writes_visible > now()) {
        spin(never, owner_.writes_visible - now(), sleeping);
    }
    return came;
}

void Process::send(HostId to, Bytes message) {
    all_.note_use(*this);
    Process& peer = all_[to];
    peer.inbox_[id_].push_back({.bytes = std::move(message),
                                .arrival = now() + out_of_band_latency,
                                .known = owner_.known});
    site_.engine().after(out_of_band_latency, [&peer] { peer.owner_.changed.notify(); });
}

Bytes Process::receive(HostId from) {
    auto& messages = inbox_[from];
    const bool came =
        wait([&] { return !messages.empty() && messages.front().arrival <= now(); }, forever,
             [&] {
                 return Problem{.id = "stuck-on-message",
                                .details = {{"peer", site_.world().fabric()[from].name}}};
             });
    if (!came) {
        return {};
    }
    Message message = std::move(messages.front());
    messages.pop_front();
    owner_.known.learn(message.known);
    return std::move(message.bytes);
}

Process& Processes::operator[](HostId host) {
    const auto [entry, is_new] = processes_.try_emplace(host, *this, host);
    if (is_new) {
        entry->second.owner().locked_limit = locked_limit_;
    }
    return entry->second;
}

Process& Processes::add(HostId host, std::shared_ptr<AddressSpace> memory) {
    Process& process = added_.emplace_back(*this, host, std::move(memory));
    process.owner().locked_limit = (*this)[host].owner().locked_limit;
    return process;
}

void Processes::note_use(Process& process) {
    Process* last = std::exchange(last_used_by_program_[scheduler_.current_program()], &process);
    if (last != nullptr && last != &process) {
        process.owner().known.learn(last->owner().known);
    }
}

void Processes::share_knowledge() {
    Knowledge all;
    for (auto& [host, process] : processes_) {
        all.learn(process.owner().known);
    }
    for (auto& [host, process] : processes_) {
        process.owner().known = all;
    }
    last_used_by_program_.clear();
}

} // namespace rdmalab::sim
