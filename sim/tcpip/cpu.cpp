#include "sim/tcpip/cpu.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace rdmalab::sim {

Time Core::spend(KernelWork work, Duration duration, Cause cause, std::uint64_t bytes) {
    return take({work, duration, number_, static_cast<std::uint32_t>(bytes), false}, cause);
}

Time Core::spend_receiving(KernelWork work, Duration duration, Cause cause, std::uint64_t bytes) {
    return take({work, duration, number_, static_cast<std::uint32_t>(bytes), true}, cause);
}

Time Core::system_call(Cause cause, bool receiving) {
    return take({KernelWork::SystemCall, cpu_.costs().system_call, number_, 0, receiving}, cause);
}

Time Core::copy_from_user(std::uint64_t bytes) {
    return spend(KernelWork::Copy, Cpu::for_bytes(cpu_.costs().copy_from_user, bytes), {}, bytes);
}

Time Core::copy_to_user(std::uint64_t bytes) {
    return spend_receiving(KernelWork::Copy, Cpu::for_bytes(cpu_.costs().copy_to_user, bytes), {},
                           bytes);
}

Time Core::wake_up(Cause cause, bool receiving) {
    return take({KernelWork::WakeUp, cpu_.costs().wake_up, number_, 0, receiving}, cause);
}

Time Core::free_at() const {
    return std::max(free_, cpu_.site_.now());
}

Duration Core::busy() const {
    return charged_ - (free_at() - cpu_.site_.now());
}

Time Core::take(trace::KernelStep step, Cause cause) {
    const Site& site = cpu_.site_;
    const Time start = free_at();
    if (site.listening()) {
        // The trace is in order of time, so a step enters it only when it begins.
        untraced_.push_back({step, cause});
        if (free_ < site.now()) {
            trace_next();
        } else {
            site.engine().at(start, [this] { trace_next(); });
        }
    }
    cpu_.account(step);
    charged_ += step.duration;
    spent_[number_of(step.work)] += step.duration;
    return free_ = start + step.duration;
}

void Core::trace_next() {
    const auto [step, cause] = untraced_.take_front();
    last_step_ = cpu_.site_.emit(cause ? cause : last_step_, step);
}

Cpu::Cpu(const Site& site, const fabric::KernelSettings& settings)
    : site_(site), costs_(settings.costs), cores_(settings.cores) {}

Core& Cpu::core(std::size_t number) {
    number %= cores_.size();
    auto& made = cores_[number].core;
    if (!made) {
        made = std::make_unique<Core>(*this, static_cast<std::uint16_t>(number));
    }
    return *made;
}

Duration Cpu::spent() const {
    return std::accumulate(spent_.begin(), spent_.end(), Duration{});
}

void Cpu::account(const trace::KernelStep& step) {
    spent_[number_of(step.work)] += step.duration;
    if (step.work == KernelWork::Copy) {
        ++copies_;
        copied_bytes_ += step.bytes;
    }
    if (const auto period = site_.world().sampler.period(); period && !sampling_since_) {
        sampling_since_ = site_.now() - site_.now() % *period;
        for (Slot& slot : cores_) {
            slot.sampled = slot.core ? slot.core->busy() : Duration{};
        }
        sample_later(*period);
    }
}

/// Periods end at multiples of their length, as those of ports do.
void Cpu::sample_later(Duration period) {
    site_.engine().in_background(period - site_.now() % period, [this] { sample(); });
}

/// A host has samples while its cores work, and one more once they are idle.
void Cpu::sample() {
    const Time now = site_.now();
    trace::CpuSample taken{.time = now, .period = now - *sampling_since_, .host = *site_.host()};
    for (Slot& slot : cores_) {
        if (slot.core) {
            const Duration total = slot.core->busy();
            const Duration busy = total - std::exchange(slot.sampled, total);
            taken.busy += busy;
            taken.busiest = std::max(taken.busiest, busy);
        }
    }
    auto& samples = site_.world().recorder.trace().cpu_samples;
    const auto period = site_.world().sampler.period();
    sampling_since_.reset();
    if (!period || samples.size() >= Sampler::most_samples) {
        return;
    }
    samples.push_back(taken);
    const auto works_on = [&](const Slot& slot) { return slot.core && slot.core->free_at() > now; };
    if (taken.busy > Duration{} || std::ranges::any_of(cores_, works_on)) {
        sampling_since_ = now;
        sample_later(*period);
    }
}

void Cpu::record_usage(const std::string& host) const {
    trace::Recorder& recorder = site_.world().recorder;
    const auto record_work = [&](std::string_view kind, const auto& by, const std::string& place) {
        for (const auto& [work, name] : names(KernelWork{})) {
            if (const Duration time = by.spent(work); time > Duration{}) {
                recorder.set_counter(fmt::format("{}.{}.{}", kind, name, place), time.count());
            }
        }
    };
    record_work("kernel_ps", *this, host);
    for (const Slot& slot : cores_) {
        if (slot.core) {
            const std::string place = fmt::format("{}/cpu{}", host, slot.core->number());
            recorder.set_counter("busy_ps.kernel." + place, slot.core->busy().count());
            record_work("core_ps", *slot.core, place);
        }
    }
    if (copies_ > 0) {
        recorder.set_counter("copies." + host, copies_);
        recorder.set_counter("copied_bytes." + host, copied_bytes_);
    }
}

} // namespace rdmalab::sim
