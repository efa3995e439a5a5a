#include "views/panels/host/host_panel.hpp"

#include "views/panels/host/kernel_view.hpp"
#include "views/panels/host/qp_view.hpp"
#include "views/story/network_narration.hpp"

#include <algorithm>

namespace rdmalab::views {
namespace {

using trace::EventId;

constexpr std::size_t most_in_full = 2;
constexpr std::size_t most_regions = 3;

/// All of a few objects; of many, the `shown` that were used last, in the order of their making.
template <class Object>
std::vector<const Object*> in_focus(const std::vector<Object>& objects, std::size_t few,
                                    std::size_t shown) {
    std::vector<const Object*> chosen;
    chosen.reserve(objects.size());
    for (const Object& object : objects) {
        chosen.push_back(&object);
    }
    if (chosen.size() > few) {
        std::ranges::stable_sort(chosen, std::greater{}, [](auto* each) { return each->touched; });
        chosen.resize(shown);
        std::ranges::sort(chosen);
    }
    return chosen;
}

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

Tone tone_of_slot(const trace::Slot& slot) {
    if (slot.stage != trace::Stage::Finished) {
        return slot.stage == trace::Stage::Posted ? Tone::Accent : Tone::Busy;
    }
    if (slot.status != Status::Success) {
        return Tone::Bad;
    }
    return slot.signaled ? Tone::Good : Tone::Control;
}

class Describer {
public:
    Describer(const Moment& moment, HostId id, const trace::HostState& host, HostRoom room)
        : moment_(moment), host_(host), room_(room), is_recorded_(moment.coverage.has(id)),
          is_whole_(moment.coverage.has_all_of(id)),
          on_hardware_(moment.trace.backend == trace::BackendKind::Hardware) {}

    std::vector<Section> sections() {
        if (!is_whole_) {
            add("unrecorded").remark = say(is_recorded_ ? "unrecorded.state" : "unrecorded.host");
        } else {
            for (const auto* connection : in_focus(host_.connections, most_in_full, most_in_full)) {
                add_connection(*connection);
            }
        }
        if (host_.queue_pairs.empty()) {
            add_device();
            add_domains();
        } else if (host_.queue_pairs.size() > 1) {
            add_overview();
        }
        for (const auto* qp : in_focus(host_.queue_pairs, 1, 1)) {
            add_queue_pair(*qp);
        }
        if (!is_whole_) {
            return std::move(sections_);
        }
        for (const auto* srq : in_focus(host_.shared_queues, most_in_full, most_in_full)) {
            add_shared_queue(*srq);
        }
        for (const auto* cq : in_focus(host_.completion_queues, most_in_full, 1)) {
            add_completion_queue(*cq);
        }
        for (const auto* region : in_focus(host_.regions, most_regions, most_in_full)) {
            add_region(*region);
        }
        for (const auto* window : in_focus(host_.windows, most_in_full, most_in_full)) {
            add_window(*window);
        }
        for (const auto* socket : in_focus(host_.sockets, most_in_full, most_in_full)) {
            sections_.push_back(socket_section(moment_, *socket, room_));
        }
        if (auto kernel = kernel_section(moment_, host_, room_)) {
            sections_.push_back(std::move(*kernel));
        }
        add_totals();
        return std::move(sections_);
    }

    Chip device() const {
        if (host_.devices.empty()) {
            return {};
        }
        const auto& [name, port] = host_.devices.front().opened;
        const bool has_lid = port.link_layer == LinkLayer::InfiniBand;
        return {fmt::format("{} · {}", name, has_lid ? "LID " + to_text(port.lid) : "RoCE"),
                Tone::Muted,
                say("host.device", {{"device", name},
                                    {"port", port.number},
                                    {"layer", port.link_layer},
                                    {"mtu", port.mtu},
                                    {"gid", port.gid}})};
    }

    Chip cpu(const std::map<trace::CpuTask, trace::CpuUse>& before, HostId host) const {
        if (on_hardware_) {
            return {say_briefly("cpu.unknown"), Tone::Muted, say("hardware.hidden")};
        }
        if (!is_whole_) {
            return {say("cpu.unrecorded"), Tone::Muted, say("unrecorded.hint")};
        }
        Duration busy{};
        std::uint64_t kernel_entries = 0;
        Duration in_stack{};
        std::string hint = say("cpu.hint");
        for (const auto& [work, use] : host_.cpu) {
            const auto earlier = before.contains(work) ? before.at(work) : trace::CpuUse{};
            const Duration total =
                use.total -
                (work == trace::CpuTask(trace::CpuWork::Poll) ? still_to_come(use) : Duration{});
            busy += std::max(total - earlier.total, Duration{});
            kernel_entries += enters_kernel(work) ? use.times - earlier.times : 0;
            if (std::holds_alternative<trace::KernelWork>(work)) {
                in_stack += total - earlier.total;
            }
            hint += fmt::format("\n{}: {}×, {}", text(message_of(work), moment_.language),
                                use.times, to_text(total));
        }
        if (busy == Duration{}) {
            if (const trace::DataCopied* copy = gpu_copy(host)) {
                return {say_briefly("cpu.gpu-copy", {{"time", to_text(copy->duration)}}),
                        Tone::Control, hint};
            }
            return {say_briefly(host_.sockets.empty() ? "cpu.idle" : "cpu.resting"), Tone::Muted,
                    hint};
        }
        const Details details{{"time", to_text(busy)}, {"count", kernel_entries}};
        if (2 * in_stack > busy) {
            return {say_briefly("cpu.stack", details), Tone::Control, hint};
        }
        return kernel_entries == 0 ? Chip{say_briefly("cpu.user", details), Tone::Good, hint}
                                   : Chip{say_briefly("cpu.kernel", details), Tone::Control, hint};
    }

private:
    std::string say(const std::string& id, const Details& details = {}) const {
        return text("gui." + id, moment_.language, details);
    }
    std::string say_briefly(const std::string& id, const Details& details = {}) const {
        return say(room_.narrow && has_text("gui." + id + ".short") ? id + ".short" : id, details);
    }
    Chip chip(const std::string& id, Tone tone, const Details& details = {}) const {
        return {say(id, details), tone, say(id + ".hint", details)};
    }
    /// A long wait for a completion is one event, at its start.
    Duration still_to_come(const trace::CpuUse& use) const {
        const trace::Event& latest = moment_.trace[use.touched];
        const Time end = latest.time + latest.as<trace::CpuBusy>()->duration;
        return std::max(end - moment_.state.time, Duration{});
    }
    /// A cudaMemcpy costs no CPU time of its own, but the program waits for it. So it is among the
    /// latest events, unless other hosts have been busy meanwhile.
    const trace::DataCopied* gpu_copy(HostId host) const {
        constexpr std::size_t latest = 64;
        const std::size_t end = moment_.state.cursor;
        for (std::size_t at = end; at > moment_.step_begin && end - at < latest; --at) {
            const trace::Event& event = moment_.trace.events[at - 1];
            const auto* copy = event.as<trace::DataCopied>();
            if (copy != nullptr && event.host == host && copy->from != trace::Store::Disk) {
                return copy;
            }
        }
        return nullptr;
    }
    bool fresh(EventId event) const { return event.value >= moment_.fresh_begin; }
    bool in_step(EventId event) const { return event.value >= moment_.step_begin; }

    Section& add(const std::string& kind, const std::string& label = {}) {
        Section& section = sections_.emplace_back();
        section.title = say_briefly(kind);
        section.hint = say(kind + ".hint");
        if (!label.empty()) {
            section.title += " · " + label;
        }
        return section;
    }

    void add_device() {
        for (const trace::DeviceState& device : host_.devices) {
            const LocalPort& port = device.opened.port;
            Section& section = add("adapter");
            section.figure = device.opened.device;
            section.fresh = fresh(device.touched);
            section.facts = {{say("adapter.port", {{"port", port.number}})},
                             {to_text(port.link_layer)},
                             {"MTU " + to_text(port.mtu), Tone::Plain, say("attribute.path_mtu")}};
            if (port.link_layer == LinkLayer::InfiniBand) {
                section.facts.push_back(chip("adapter.lid", Tone::Accent, {{"lid", port.lid}}));
            }
            section.facts.push_back(chip("adapter.gid", Tone::Accent, {{"gid", port.gid}}));
        }
    }

    void add_domains() {
        for (const auto* pd : in_focus(host_.domains, most_in_full, most_in_full)) {
            Section& section = add("pd");
            section.figure = fmt::format("PD {}", pd->number);
            section.fresh = fresh(pd->touched);
        }
    }

    void add_connection(const trace::ConnectionState& connection) {
        Section& section = add("cm");
        if (const auto address = connection.address) {
            section.figure = address->port == 0 ? to_text(address->ip) : to_text(*address);
        }
        section.fresh = fresh(connection.touched);
        for (const EventId id : connection.story) {
            if (const auto* call = moment_.trace[id].as<trace::CmCalled>()) {
                section.facts.push_back({to_text(call->call), Tone::Muted, say("cm.call")});
            } else if (const auto* taken = moment_.trace[id].as<trace::CmEventTaken>()) {
                const bool failed =
                    taken->event.error != Errno::Ok || taken->event.type == CmEventType::Rejected;
                section.facts.push_back(
                    {to_text(taken->event.type), failed ? Tone::Bad : Tone::Good, say("cm.event")});
            }
        }
        if (room_.compact && section.facts.size() > 2) {
            section.facts.erase(section.facts.begin(), section.facts.end() - 2);
        }
    }

    void add_overview() {
        Section& section = add("qps");
        section.figure = std::to_string(host_.queue_pairs.size());
        std::map<QpState, std::size_t> counts;
        for (const auto& qp : host_.queue_pairs) {
            section.cells.push_back(tone_of(qp.state));
            ++counts[qp.state];
        }
        for (const auto& [state, count] : counts) {
            section.facts.push_back({fmt::format("{} {}", count, to_text(state)), tone_of(state),
                                     say("state." + to_text(state))});
        }
    }

    void add_queue_pair(const trace::QueuePairState& qp) {
        Section& section = add("qp");
        section.title = say_briefly("qp", {{"type", qp.setup.type}});
        section.figure = to_text(Qpn{qp.number});
        section.fresh = fresh(qp.moved);
        section.facts = attribute_chips(moment_, qp, room_);
        if (room_.narrow) {
            section.facts.push_back(
                {to_text(qp.state), tone_of(qp.state), say("state." + to_text(qp.state))});
            if (const auto peer = qp.attributes.dest_qpn) {
                section.facts.push_back(
                    {"→ " + to_text(*peer), Tone::Plain, say("attribute.dest_qp_num")});
            }
        } else {
            section.diagram = state_diagram(moment_, qp);
        }
        if (qp.paced && is_whole_) {
            const auto& change = *moment_.trace[*qp.paced].as<trace::RateChanged>();
            section.facts.push_back(
                chip("qp.rate", Tone::Busy, {{"rate", rate_text(change.rate)}}));
        }
        if (on_hardware_) {
            section.hint += "\n" + say("hardware.state");
            if (qp.state != QpState::Error && !moment_.state.findings.empty()) {
                section.facts.insert(section.facts.begin(), {say_briefly("hardware.stale"),
                                                             Tone::Busy, say("hardware.state")});
            }
        }
        if (!is_whole_) {
            return;
        }
        fill(add("sq"), qp.sends, qp.setup.capacity.max_send_wr);
        if (!qp.setup.srq) {
            fill(add("rq"), qp.receives, qp.setup.capacity.max_recv_wr);
        }
    }

    void add_shared_queue(const trace::SharedQueueState& srq) {
        Section& section = add("srq");
        fill(section, srq.receives, srq.attributes.max_wr);
        const auto users = std::ranges::count_if(
            host_.queue_pairs, [&](const auto& qp) { return qp.setup.srq == SrqId{srq.number}; });
        section.facts.push_back(chip("srq.users", Tone::Plain, {{"count", users}}));
        if (srq.attributes.limit > 0) {
            section.facts.push_back(
                chip("srq.limit", Tone::Busy, {{"limit", srq.attributes.limit}}));
        }
    }

    Chip stage(const trace::Slot& slot, bool is_send) const {
        const Tone tone = tone_of_slot(slot);
        switch (slot.stage) {
        case trace::Stage::Posted:
            return on_hardware_ ? Chip{say("stage.posted"), tone, say("hardware.hidden")}
                                : chip("stage.posted", tone);
        case trace::Stage::Taken: return chip(is_send ? "stage.sending" : "stage.filling", tone);
        case trace::Stage::Finished: break;
        }
        if (slot.status != Status::Success) {
            return chip(slot.status == Status::Flushed ? "stage.flushed" : "stage.failed", tone,
                        {{"status", slot.status}});
        }
        return chip(slot.signaled ? "stage.done" : "stage.held", tone);
    }

    EntryRow row(const trace::Slot& slot) const {
        const trace::Event& posted = moment_.trace[slot.posted];
        const auto* send = posted.as<trace::SendPosted>();
        const std::string what =
            send != nullptr
                ? fmt::format("#{} {} {} B", slot.id, to_text(send->request.operation),
                              message_length(send->request))
                : fmt::format("#{} RECV {} B", slot.id,
                              total_length(posted.as<trace::ReceivePosted>()->request.local));
        return {what, stage(slot, send != nullptr), slot.touched, fresh(slot.touched)};
    }

    /// The rows on show end at the entry that was touched last, or else start at the oldest.
    void fill(Section& section, const trace::WorkQueue& queue, std::size_t capacity) const {
        section.capacity = capacity;
        section.figure = fmt::format("{}/{}", queue.size(), capacity);
        std::size_t reach = 0;
        std::uint32_t latest = 0;
        for (const trace::Slot& slot : queue) {
            section.cells.push_back(tone_of_slot(slot));
            if (slot.touched.value > latest) {
                latest = slot.touched.value;
                reach = section.cells.size();
            }
        }
        for (std::size_t at = reach - std::min(reach, room_.entry_rows);
             at < queue.size() && section.rows.size() < room_.entry_rows; ++at) {
            section.rows.push_back(row(queue[at]));
            section.fresh = section.fresh || section.rows.back().fresh;
        }
        if (queue.empty() && !room_.compact) {
            section.remark = say("queue.empty");
        } else if (queue.size() > section.rows.size() && !room_.compact) {
            section.remark = say("queue.more", {{"count", queue.size() - section.rows.size()}});
        }
    }

    EntryRow row(const trace::CompletionEntry& entry, bool polled) const {
        const Completion& wc = entry.completion;
        const bool good = wc.status == Status::Success;
        std::string what =
            fmt::format("#{} {}", wc.id, good ? to_text(wc.kind) : to_text(wc.status));
        Chip stage =
            chip(polled ? "stage.polled" : "stage.waiting", polled ? Tone::Muted : Tone::Good);
        stage.tone = good ? stage.tone : Tone::Bad;
        stage.hint += fmt::format("\nwr_id {}, status {} ({}), qp_num {}", wc.id,
                                  number_of(wc.status), to_text(wc.status), to_text(wc.qp));
        if (good && wc.kind >= CompletionKind::Receive) {
            stage.hint += fmt::format(", byte_len {}", wc.length);
            what += fmt::format(" {} B", wc.length);
        }
        if (good && wc.kind >= CompletionKind::Receive && wc.immediate) {
            stage.hint += fmt::format(", imm_data {:#x}", *wc.immediate);
            what += fmt::format(" imm {}", *wc.immediate);
        }
        return {what, stage, entry.touched, fresh(entry.touched)};
    }

    void add_completion_queue(const trace::CompletionQueueState& cq) {
        Section& section = add("cq", host_.completion_queues.size() > 1 ? cq.label : "");
        section.fresh = fresh(cq.touched);
        section.figure = fmt::format(
            "{}/{}", on_hardware_ ? "?" : std::to_string(cq.waiting.size()), cq.capacity);
        section.capacity = on_hardware_ ? 0 : cq.capacity;
        if (cq.armed) {
            section.facts.push_back(chip("cq.armed", Tone::Control));
        }
        for (const auto& entry : cq.polled) {
            if (in_step(entry.touched)) {
                section.rows.push_back(row(entry, true));
            }
        }
        const std::size_t waiting = std::min(cq.waiting.size(), room_.entry_rows);
        while (section.rows.size() + waiting > room_.entry_rows) {
            section.rows.erase(section.rows.begin());
        }
        for (const auto& entry : cq.waiting) {
            section.cells.push_back(entry.completion.status == Status::Success ? Tone::Good
                                                                               : Tone::Bad);
            if (section.cells.size() <= waiting) {
                section.rows.push_back(row(entry, false));
            }
        }
        if (cq.waiting.size() > waiting) {
            section.remark = say("queue.more", {{"count", cq.waiting.size() - waiting}});
        } else if (cq.found_empty && in_step(*cq.found_empty)) {
            section.remark = say("cq.found-empty");
        } else if (section.rows.empty() && !room_.compact) {
            section.remark = say(on_hardware_ ? "cq.unknown" : "queue.empty");
        }
    }

    void add_region(const trace::RegionState& state) {
        const Region& region = state.region;
        Section& section = add("mr", state.label);
        section.figure = fmt::format("{} B", region.length);
        section.fresh = fresh(state.touched);
        section.hint += fmt::format("\naddr {}\nlkey {}\nrkey {}\naccess {}\nPD {}",
                                    to_text(region.address), to_text(region.lkey),
                                    to_text(region.rkey), to_text(state.access), state.pd.value);
        const bool remote =
            state.access.has_any(Access::RemoteWrite | Access::RemoteRead | Access::RemoteAtomic);
        section.facts.push_back(chip(remote ? "mr.rkey" : "mr.lkey", Tone::Plain,
                                     {{"key", remote ? region.rkey : region.lkey}}));
        if (!room_.narrow) {
            section.facts.push_back(chip("mr.pages", Tone::Plain, {{"count", pages_in(region)}}));
        }
        if (in_step(state.registered) && !room_.compact) {
            for (const auto& [flag, name] : names(Access{})) {
                if (state.access.has(flag)) {
                    section.facts.push_back({std::string(name), Tone::Accent, say("mr.access")});
                }
            }
        }
        section.memory =
            view_memory(state, room_.memory_rows, moment_.step_begin, moment_.fresh_begin);
        if (const auto value = as_number(state)) {
            section.remark = say("mr.number", {{"value", *value}});
        }
        if (on_hardware_) {
            section.hint += "\n" + say("hardware.memory");
        }
    }

    void add_window(const trace::WindowState& window) {
        Section& section = add("mw", window.label);
        section.figure = to_text(window.rkey);
        section.fresh = fresh(window.touched);
        section.remark = !window.binding
                             ? say("mw.closed")
                             : say("mw.open", {{"length", window.binding->range.length},
                                               {"address", window.binding->range.address},
                                               {"access", window.binding->access}});
    }

    /// Says how much is left out.
    void add_totals() {
        if (host_.queue_pairs.size() <= most_in_full &&
            host_.completion_queues.size() <= most_in_full &&
            host_.regions.size() <= most_regions) {
            return;
        }
        std::uint64_t bytes = 0;
        for (const auto& region : host_.regions) {
            bytes += region.region.length;
        }
        add("totals").remark = say("totals.list", {{"qps", host_.queue_pairs.size()},
                                                   {"cqs", host_.completion_queues.size()},
                                                   {"regions", host_.regions.size()},
                                                   {"bytes", bytes}});
    }

    const Moment& moment_;
    const trace::HostState& host_;
    HostRoom room_;
    bool is_recorded_;
    bool is_whole_;
    bool on_hardware_;
    std::vector<Section> sections_;
};

} // namespace

std::string host_title(const fabric::Fabric& fabric, HostId host) {
    const std::string& name = fabric[host].name;
    const std::string alias = fmt::format("h{}", host.value);
    const bool is_alias = name.starts_with('h') && parse_unsigned(name.substr(1));
    return is_alias ? name : alias + " · " + name;
}

HostPanel describe_host(const Moment& moment, HostId host, HostRoom room) {
    const trace::HostState idle;
    const auto found = moment.state.hosts.find(host);
    Describer describer(moment, host, found == moment.state.hosts.end() ? idle : found->second,
                        room);
    const auto before = moment.cpu_before.find(host);
    return {host_title(moment.trace.fabric, host), describer.device(), describer.sections(),
            describer.cpu(before == moment.cpu_before.end() ? idle.cpu : before->second, host)};
}

} // namespace rdmalab::views
