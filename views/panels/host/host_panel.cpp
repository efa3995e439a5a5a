#include "views/panels/host/host_panel.hpp"

#include "views/panels/host/cpu_view.hpp"
#include "views/panels/host/kernel_view.hpp"
#include "views/panels/host/qp_view.hpp"
#include "views/panels/host/queue_view.hpp"
#include "views/story/network_sentences.hpp"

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

class Describer {
public:
    Describer(const HostWords& words, HostId id, const trace::HostState& host)
        : words_(words), host_(host), is_recorded_(words.moment.coverage.has(id)),
          is_whole_(words.moment.coverage.has_all_of(id)) {}

    std::vector<Section> sections() {
        if (!is_whole_) {
            add("unrecorded").remark =
                words_.say(is_recorded_ ? "unrecorded.state" : "unrecorded.host");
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
            show_completion_queue(
                words_, add("cq", host_.completion_queues.size() > 1 ? cq->label : ""), *cq);
        }
        for (const auto* region : in_focus(host_.regions, most_regions, most_in_full)) {
            add_region(*region);
        }
        for (const auto* window : in_focus(host_.windows, most_in_full, most_in_full)) {
            add_window(*window);
        }
        for (const auto* socket : in_focus(host_.sockets, most_in_full, most_in_full)) {
            sections_.push_back(socket_section(words_, *socket));
        }
        if (auto kernel = kernel_section(words_, host_)) {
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
                words_.say("host.device", {{"device", name},
                                           {"port", port.number},
                                           {"layer", port.link_layer},
                                           {"mtu", port.mtu},
                                           {"gid", port.gid}})};
    }

private:
    Section& add(const std::string& kind, const std::string& label = {}) {
        Section& section = sections_.emplace_back();
        section.title = words_.say_briefly(kind);
        section.hint = words_.say(kind + ".hint");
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
            section.fresh = words_.is_fresh(device.touched);
            section.facts = {
                {words_.say("adapter.port", {{"port", port.number}})},
                {to_text(port.link_layer)},
                {"MTU " + to_text(port.mtu), Tone::Plain, words_.say("attribute.path_mtu")}};
            if (port.link_layer == LinkLayer::InfiniBand) {
                section.facts.push_back(
                    words_.chip("adapter.lid", Tone::Accent, {{"lid", port.lid}}));
            }
            section.facts.push_back(words_.chip("adapter.gid", Tone::Accent, {{"gid", port.gid}}));
        }
    }

    void add_domains() {
        for (const auto* pd : in_focus(host_.domains, most_in_full, most_in_full)) {
            Section& section = add("pd");
            section.figure = fmt::format("PD {}", pd->number);
            section.fresh = words_.is_fresh(pd->touched);
        }
    }

    void add_connection(const trace::ConnectionState& connection) {
        Section& section = add("cm");
        if (const auto address = connection.address) {
            section.figure = address->port == 0 ? to_text(address->ip) : to_text(*address);
        }
        section.fresh = words_.is_fresh(connection.touched);
        for (const EventId id : connection.story) {
            if (const auto* call = words_.moment.trace[id].as<trace::CmCalled>()) {
                section.facts.push_back({to_text(call->call), Tone::Muted, words_.say("cm.call")});
            } else if (const auto* taken = words_.moment.trace[id].as<trace::CmEventTaken>()) {
                const bool failed =
                    taken->event.error != Errno::Ok || taken->event.type == CmEventType::Rejected;
                section.facts.push_back({to_text(taken->event.type),
                                         failed ? Tone::Bad : Tone::Good, words_.say("cm.event")});
            }
        }
        if (words_.room.compact && section.facts.size() > 2) {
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
                                     words_.say("state." + to_text(state))});
        }
    }

    void add_queue_pair(const trace::QueuePairState& qp) {
        Section& section = add("qp");
        section.title = words_.say_briefly("qp", {{"type", qp.setup.type}});
        section.figure = to_text(Qpn{qp.number});
        section.fresh = words_.is_fresh(qp.moved);
        section.facts = attribute_chips(words_.moment, qp, words_.room);
        if (words_.room.narrow) {
            section.facts.push_back(
                {to_text(qp.state), tone_of(qp.state), words_.say("state." + to_text(qp.state))});
            if (const auto peer = qp.attributes.dest_qpn) {
                section.facts.push_back(
                    {"→ " + to_text(*peer), Tone::Plain, words_.say("attribute.dest_qp_num")});
            }
        } else {
            section.diagram = state_diagram(words_.moment, qp);
        }
        if (qp.paced && is_whole_) {
            const auto& change = *words_.moment.trace[*qp.paced].as<trace::RateChanged>();
            section.facts.push_back(
                words_.chip("qp.rate", Tone::Busy, {{"rate", rate_text(change.rate)}}));
        }
        if (words_.on_hardware()) {
            section.hint += "\n" + words_.say("hardware.state");
            if (qp.state != QpState::Error && !words_.moment.state.findings.empty()) {
                section.facts.insert(section.facts.begin(),
                                     {words_.say_briefly("hardware.stale"), Tone::Busy,
                                      words_.say("hardware.state")});
            }
        }
        if (!is_whole_) {
            return;
        }
        show_work_queue(words_, add("sq"), qp.sends, qp.setup.capacity.max_send_wr);
        if (!qp.setup.srq) {
            show_work_queue(words_, add("rq"), qp.receives, qp.setup.capacity.max_recv_wr);
        }
    }

    void add_shared_queue(const trace::SharedQueueState& srq) {
        Section& section = add("srq");
        show_work_queue(words_, section, srq.receives, srq.attributes.max_wr);
        const auto users = std::ranges::count_if(
            host_.queue_pairs, [&](const auto& qp) { return qp.setup.srq == SrqId{srq.number}; });
        section.facts.push_back(words_.chip("srq.users", Tone::Plain, {{"count", users}}));
        if (srq.attributes.limit > 0) {
            section.facts.push_back(
                words_.chip("srq.limit", Tone::Busy, {{"limit", srq.attributes.limit}}));
        }
    }

    void add_region(const trace::RegionState& state) {
        const Region& region = state.region;
        Section& section = add("mr", state.label);
        section.figure = fmt::format("{} B", region.length);
        section.fresh = words_.is_fresh(state.touched);
        section.hint += fmt::format("\naddr {}\nlkey {}\nrkey {}\naccess {}\nPD {}",
                                    to_text(region.address), to_text(region.lkey),
                                    to_text(region.rkey), to_text(state.access), state.pd.value);
        const bool remote =
            state.access.has_any(Access::RemoteWrite | Access::RemoteRead | Access::RemoteAtomic);
        section.facts.push_back(words_.chip(remote ? "mr.rkey" : "mr.lkey", Tone::Plain,
                                            {{"key", remote ? region.rkey : region.lkey}}));
        if (!words_.room.narrow) {
            section.facts.push_back(
                words_.chip("mr.pages", Tone::Plain, {{"count", pages_in(region)}}));
        }
        if (words_.is_in_step(state.registered) && !words_.room.compact) {
            for (const auto& [flag, name] : names(Access{})) {
                if (state.access.has(flag)) {
                    section.facts.push_back(
                        {std::string(name), Tone::Accent, words_.say("mr.access")});
                }
            }
        }
        section.memory = view_memory(state, words_.room.memory_rows, words_.moment.step_begin,
                                     words_.moment.fresh_begin);
        if (const auto value = as_number(state)) {
            section.remark = words_.say("mr.number", {{"value", *value}});
        }
        if (words_.on_hardware()) {
            section.hint += "\n" + words_.say("hardware.memory");
        }
    }

    void add_window(const trace::WindowState& window) {
        Section& section = add("mw", window.label);
        section.figure = to_text(window.rkey);
        section.fresh = words_.is_fresh(window.touched);
        section.remark = !window.binding
                             ? words_.say("mw.closed")
                             : words_.say("mw.open", {{"length", window.binding->range.length},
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
        add("totals").remark = words_.say("totals.list", {{"qps", host_.queue_pairs.size()},
                                                          {"cqs", host_.completion_queues.size()},
                                                          {"regions", host_.regions.size()},
                                                          {"bytes", bytes}});
    }

    const HostWords& words_;
    const trace::HostState& host_;
    bool is_recorded_;
    bool is_whole_;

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
    const trace::HostState& state = found == moment.state.hosts.end() ? idle : found->second;
    const HostWords words{moment, room};
    Describer describer(words, host, state);
    return {host_title(moment.trace.fabric, host), describer.device(), describer.sections(),
            cpu_chip(words, host, state)};
}

} // namespace rdmalab::views
