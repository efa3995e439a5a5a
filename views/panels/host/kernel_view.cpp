#include "views/panels/host/kernel_view.hpp"

#include "views/catalogue.hpp"
#include "views/story/network_narration.hpp"

#include <algorithm>

namespace rdmalab::views {
namespace {

Chip explained_chip(const Moment& moment, const std::string& id, Tone tone,
                    const Details& details) {
    return {text(id, moment.language, details), tone, text(id + ".hint", moment.language, details)};
}

EntryRow row_of_step(const Moment& moment, trace::EventId id) {
    const trace::Event& event = moment.trace[id];
    const trace::KernelStep& step = *event.as<trace::KernelStep>();
    std::string what(text("kernel." + to_text(step.work), moment.language));
    if (step.work == trace::KernelWork::Copy) {
        what += fmt::format(" {} B", step.bytes);
    }
    Wording wording = word(step);
    wording.details.emplace_back("host", moment.trace.fabric[event.host.value()].name);
    const Tone tone = step.work == trace::KernelWork::Copy ? Tone::Busy : Tone::Control;
    return {what,
            {to_text(step.duration), id.value >= moment.step_begin ? tone : Tone::Muted,
             text(wording.message, moment.language, wording.details)},
            id,
            id.value >= moment.fresh_begin};
}

} // namespace

Section socket_section(const Moment& moment, const trace::SocketState& socket, HostRoom room) {
    const bool is_stream = socket.type == SocketType::Stream;
    Section section{
        .title = text("gui.socket", moment.language, {{"protocol", is_stream ? "TCP" : "UDP"}}),
        .figure = socket.local ? fmt::format(":{}", socket.local->port) : "",
        .hint = std::string(text("gui.socket.hint", moment.language)),
        .fresh = socket.touched.value >= moment.fresh_begin};
    const auto add = [&](const char* id, Tone tone, const Details& details) {
        section.facts.push_back(explained_chip(moment, id, tone, details));
    };
    if (socket.state) {
        add("gui.socket.state", socket.state == TcpState::Established ? Tone::Good : Tone::Accent,
            {{"state", *socket.state}});
    }
    if (socket.peer && !room.narrow) {
        add("gui.socket.peer", Tone::Plain, {{"peer", *socket.peer}});
    }
    if (socket.sent > 0) {
        add("gui.socket.sent", Tone::Plain, {{"bytes", socket.sent}});
    }
    if (socket.received > 0) {
        add("gui.socket.received", Tone::Plain, {{"bytes", socket.received}});
    }
    if (socket.repaired && socket.repaired->value >= moment.step_begin) {
        const auto& repair = *moment.trace[*socket.repaired].as<trace::TcpRepaired>();
        add("gui.socket.repaired", Tone::Bad,
            {{"why", text("ladder.tcp." + to_text(repair.why), moment.language)},
             {"cwnd", repair.cwnd}});
    }
    return section;
}

std::optional<Section> kernel_section(const Moment& moment, const trace::HostState& host,
                                      HostRoom room) {
    const auto& steps = host.kernel_steps;
    // Beside verbs it is only ARP, which is worth its room only while it happens.
    if (steps.empty() || (host.sockets.empty() && steps.back().value < moment.step_begin)) {
        return std::nullopt;
    }
    Section section{.title = std::string(text("gui.kernel", moment.language)),
                    .hint = std::string(text("gui.kernel.hint", moment.language)),
                    .fresh = steps.back().value >= moment.fresh_begin};
    const std::size_t shown = std::min(steps.size(), room.entry_rows * (room.compact ? 1 : 3));
    for (std::size_t at = steps.size() - shown; at < steps.size(); ++at) {
        section.rows.push_back(row_of_step(moment, steps[at]));
    }
    return section;
}

} // namespace rdmalab::views
