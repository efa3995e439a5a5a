#include "views/terminal/close_ups.hpp"

#include "core/wire/dissect.hpp"
#include "views/calls/calls.hpp"

#include <algorithm>
#include <utility>

namespace rdmalab::views {
namespace {

/// All of a host's queues of one kind, taken together.
struct Fill {
    std::size_t used = 0;
    std::size_t capacity = 0;
};

enum class QueueKind : std::uint8_t { Send, Receive, Shared, Completion };
constexpr auto queue_messages =
    std::to_array<std::string_view>({"terminal.queue.send", "terminal.queue.receive",
                                     "terminal.queue.shared", "terminal.queue.completion"});

using Fills = std::map<HostId, std::map<QueueKind, Fill>>;

Fills fills_of(const trace::State& state) {
    Fills fills;
    for (const auto& [id, host] : state.hosts) {
        const auto add = [&of_host = fills[id]](QueueKind kind, std::size_t used,
                                                std::size_t room) {
            of_host[kind].used += used;
            of_host[kind].capacity += room;
        };
        for (const trace::QueuePairState& qp : host.queue_pairs) {
            add(QueueKind::Send, qp.sends.size(), qp.setup.capacity.max_send_wr);
            add(QueueKind::Receive, qp.receives.size(), qp.setup.capacity.max_recv_wr);
        }
        for (const trace::SharedQueueState& srq : host.shared_queues) {
            add(QueueKind::Shared, srq.receives.size(), srq.attributes.max_wr);
        }
        for (const trace::CompletionQueueState& cq : host.completion_queues) {
            add(QueueKind::Completion, cq.waiting.size(), cq.capacity);
        }
    }
    return fills;
}

/// Findings from different places in a program are not alike.
std::string kind_of(const trace::Trace& trace, trace::FindingId id) {
    const trace::Caller caller = trace[id].caller ? trace[*trace[id].caller] : trace::Caller{};
    return fmt::format("{} {} {} {}", trace[id].id, caller.process, caller.function, caller.line);
}

} // namespace

void show_call(Screen& screen, const TraceIndex& index, trace::EventId call, bool packed) {
    constexpr std::size_t longest_label = 8;
    constexpr std::size_t frame = 5;
    std::string label = index.place(index.trace()[call]);
    if (shown_width(label) > longest_label) {
        screen.line({{"  " + std::exchange(label, {}), Ink::Strong}});
    }
    const std::size_t margin = shown_width(label);
    for (const std::string& code :
         call_code(index, call, {.columns = screen.width() - margin - frame, .packed = packed})) {
        screen.line({{"  " + pad_right(std::exchange(label, {}), margin), Ink::Strong},
                     {" │ ", Ink::Faint},
                     {code, code.starts_with("//") ? Ink::Plain : Ink::Code}});
    }
}

void show_headers(Screen& screen, const trace::PacketSent& packet) {
    Rows rows{{screen.say("terminal.column.header"), screen.say("terminal.column.bytes"),
               screen.say("terminal.column.fields", {{"packet", packet.label}})}};
    for (const auto& header : wire::dissect(packet.bytes, packet.link_layer).headers) {
        std::vector<std::string> fields;
        for (const wire::DissectedField& field : header.fields) {
            if (field.id != "reserved" && field.value != "0" && header.id != "payload") {
                fields.push_back(field.name + " " + field.value);
            }
        }
        rows.push_back({std::string(header.name), std::to_string(header.size), join(fields, ", ")});
    }
    screen.gap();
    screen.table(rows);
    screen.gap();
}

void show_aligned_headers(Screen& screen, const HeaderView& view) {
    if (view.columns.empty()) {
        return;
    }
    Rows rows{{screen.say("view.headers.layer")}};
    std::vector<std::string> totals{screen.say("view.headers.on-link")};
    for (const HeaderColumn& column : view.columns) {
        rows.front().push_back(column.title);
        totals.push_back(describe_total(column, screen.language()));
    }
    for (const AlignedLayer& layer : view.layers) {
        std::string heading = screen.say("layer." + to_text(layer.layer));
        for (const auto& line : lines_of(layer)) {
            rows.push_back({std::exchange(heading, "")});
            for (const PacketPart* part : line) {
                rows.back().push_back(
                    part != nullptr ? fmt::format("{} {} B", part->name, part->size) : "");
            }
        }
    }
    rows.push_back(std::move(totals));
    screen.gap();
    screen.table(rows);
    screen.gap();
}

void show_queue_changes(Screen& screen, const trace::Trace& trace, trace::History& history,
                        EventRange range) {
    constexpr std::size_t most_hosts = 4;
    Fills before = fills_of(history.at(range.begin));
    std::size_t shown = 0;
    screen.gap();
    for (const auto& [host, queues] : fills_of(history.at(range.end))) {
        std::vector<std::string> changes;
        for (const auto& [kind, fill] : queues) {
            if (const std::size_t was = before[host][kind].used; was != fill.used) {
                changes.push_back(
                    screen.say("terminal.queue.change",
                               {{"queue", screen.say(queue_messages.at(number_of(kind)))},
                                {"before", was},
                                {"after", fill.used},
                                {"capacity", fill.capacity}}));
            }
        }
        if (!changes.empty() && ++shown <= most_hosts) {
            screen.paragraph(
                {join(changes, screen.say("terminal.comma"))},
                {{"  " + screen.say("terminal.queue.host", {{"host", trace.fabric[host].name}}),
                  Ink::Strong}});
        }
    }
    screen.gap();
}

void show_findings(Screen& screen, const trace::Trace& trace,
                   std::vector<trace::FindingId> findings) {
    constexpr std::size_t most_alike = 3;
    // The account of a finding tells of its cause as well.
    std::set<std::optional<trace::FindingId>> causes;
    for (const trace::FindingId id : findings) {
        causes.insert(trace[id].because);
    }
    std::erase_if(findings, [&](trace::FindingId id) { return causes.contains(id); });
    std::ranges::stable_sort(findings, std::greater{}, [&](auto id) { return trace[id].severity; });
    std::map<std::string, std::size_t> times;
    for (const trace::FindingId id : findings) {
        ++times[kind_of(trace, id)];
    }
    std::set<std::string> said;
    for (const trace::FindingId id : findings) {
        const std::string kind = kind_of(trace, id);
        const bool stands_for_many = times[kind] > most_alike;
        if (stands_for_many && !said.insert(kind).second) {
            continue;
        }
        FindingAccount account = account_of(trace, id, screen.language());
        std::erase_if(account.because,
                      [&](const auto& cause) { return !said.insert(cause).second; });
        if (!said.insert(account.remedy).second) {
            account.remedy.clear();
        }
        if (stands_for_many) {
            account.consequences.push_back(
                screen.say("terminal.more-findings", {{"count", times[kind] - 1}}));
        }
        screen.finding(account);
    }
}

} // namespace rdmalab::views
