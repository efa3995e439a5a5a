#include "views/panels/host/cpu_view.hpp"

#include "core/base/text.hpp"

#include <algorithm>

namespace rdmalab::views {
namespace {

bool enters_kernel(trace::CpuTask task) {
    using trace::CpuTask;
    if (const auto* work = std::get_if<trace::KernelWork>(&task)) {
        return *work == trace::KernelWork::SystemCall || *work == trace::KernelWork::Interrupt;
    }
    return task != CpuTask(trace::CpuWork::Post) && task != CpuTask(trace::CpuWork::Poll);
}

std::string message_of(trace::CpuTask task) {
    const auto* work = std::get_if<trace::KernelWork>(&task);
    return work != nullptr ? "kernel." + to_text(*work)
                           : "gui.cpu." + to_text(std::get<trace::CpuWork>(task));
}

/// A long wait for a completion is one event, at its start.
Duration still_to_come(const Moment& moment, const trace::CpuUse& use) {
    const trace::Event& latest = moment.trace[use.touched];
    const Time end = latest.time + latest.as<trace::CpuBusy>()->duration;
    return std::max(end - moment.state.time, Duration{});
}

/// A cudaMemcpy costs no CPU time of its own, but the program waits for it. So it is among the
/// latest events, unless other hosts have been busy meanwhile.
const trace::DataCopied* gpu_copy(const Moment& moment, HostId host) {
    constexpr std::size_t latest = 64;
    const std::size_t end = moment.state.cursor;
    for (std::size_t at = end; at > moment.step_begin && end - at < latest; --at) {
        const trace::Event& event = moment.trace.events[at - 1];
        const auto* copy = event.as<trace::DataCopied>();
        if (copy != nullptr && event.host == host && copy->from != trace::Store::Disk) {
            return copy;
        }
    }
    return nullptr;
}

} // namespace

Chip cpu_chip(const HostWords& words, HostId host, const trace::HostState& state) {
    if (words.on_hardware()) {
        return {words.say_briefly("cpu.unknown"), Tone::Muted, words.say("hardware.hidden")};
    }
    if (!words.moment.coverage.has_all_of(host)) {
        return {words.say("cpu.unrecorded"), Tone::Muted, words.say("unrecorded.hint")};
    }
    const std::map<trace::CpuTask, trace::CpuUse> idle;
    const auto own = words.moment.cpu_before.find(host);
    const auto& before = own == words.moment.cpu_before.end() ? idle : own->second;
    Duration busy{};
    std::uint64_t kernel_entries = 0;
    Duration in_stack{};
    std::string hint = words.say("cpu.hint");
    for (const auto& [work, use] : state.cpu) {
        const auto earlier = before.contains(work) ? before.at(work) : trace::CpuUse{};
        const Duration total = use.total - (work == trace::CpuTask(trace::CpuWork::Poll)
                                                ? still_to_come(words.moment, use)
                                                : Duration{});
        busy += std::max(total - earlier.total, Duration{});
        kernel_entries += enters_kernel(work) ? use.times - earlier.times : 0;
        if (std::holds_alternative<trace::KernelWork>(work)) {
            in_stack += total - earlier.total;
        }
        hint += fmt::format("\n{}: {}×, {}", text(message_of(work), words.moment.language),
                            use.times, to_text(total));
    }
    if (busy == Duration{}) {
        if (const trace::DataCopied* copy = gpu_copy(words.moment, host)) {
            return {words.say_briefly("cpu.gpu-copy", {{"time", to_text(copy->duration)}}),
                    Tone::Control, hint};
        }
        return {words.say_briefly(state.sockets.empty() ? "cpu.idle" : "cpu.resting"), Tone::Muted,
                hint};
    }
    const Details details{{"time", to_text(busy)}, {"count", kernel_entries}};
    if (2 * in_stack > busy) {
        return {words.say_briefly("cpu.stack", details), Tone::Control, hint};
    }
    return kernel_entries == 0
               ? Chip{words.say_briefly("cpu.user", details), Tone::Good, hint}
               : Chip{words.say_briefly("cpu.kernel", details), Tone::Control, hint};
}

} // namespace rdmalab::views
