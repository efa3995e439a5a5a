#include "views/panels/host/kernel_view.hpp"

#include "views/story/network_sentences.hpp"

#include <algorithm>

namespace rdmalab::views {
namespace {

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

Section socket_section(const HostWords& words, const trace::SocketState& socket) {
    const bool is_stream = socket.type == SocketType::Stream;
    Section section{.title = words.say("socket", {{"protocol", is_stream ? "TCP" : "UDP"}}),
                    .figure = socket.local ? fmt::format(":{}", socket.local->port) : "",
                    .hint = words.say("socket.hint"),
                    .fresh = socket.touched.value >= words.moment.fresh_begin};
    const auto add = [&](const char* id, Tone tone, const Details& details) {
        section.facts.push_back(words.chip(id, tone, details));
    };
    if (socket.state) {
        add("socket.state", socket.state == TcpState::Established ? Tone::Good : Tone::Accent,
            {{"state", *socket.state}});
    }
    if (socket.peer && !words.room.narrow) {
        add("socket.peer", Tone::Plain, {{"peer", *socket.peer}});
    }
    if (socket.sent > 0) {
        add("socket.sent", Tone::Plain, {{"bytes", socket.sent}});
    }
    if (socket.received > 0) {
        add("socket.received", Tone::Plain, {{"bytes", socket.received}});
    }
    if (socket.repaired && socket.repaired->value >= words.moment.step_begin) {
        const auto& repair = *words.moment.trace[*socket.repaired].as<trace::TcpRepaired>();
        add("socket.repaired", Tone::Bad,
            {{"why", text("ladder.tcp." + to_text(repair.why), words.moment.language)},
             {"cwnd", repair.cwnd}});
    }
    return section;
}

std::optional<Section> kernel_section(const HostWords& words, const trace::HostState& host) {
    const auto& steps = host.kernel_steps;
    // Beside verbs it is only ARP, which is worth its words.room only while it happens.
    if (steps.empty() || (host.sockets.empty() && steps.back().value < words.moment.step_begin)) {
        return std::nullopt;
    }
    Section section{.title = words.say("kernel"),
                    .hint = words.say("kernel.hint"),
                    .fresh = steps.back().value >= words.moment.fresh_begin};
    const std::size_t shown =
        std::min(steps.size(), words.room.entry_rows * (words.room.compact ? 1 : 3));
    for (std::size_t at = steps.size() - shown; at < steps.size(); ++at) {
        section.rows.push_back(row_of_step(words.moment, steps[at]));
    }
    return section;
}

} // namespace rdmalab::views
