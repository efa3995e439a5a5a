#include "views/panels/landmarks.hpp"

#include "views/calls/calls.hpp"

#include <algorithm>
#include <set>

namespace rdmalab::views {
namespace {

/// The place in `events` of the last one from `begin` to before `end`.
std::optional<std::size_t> last_within(const std::vector<trace::EventId>& events, std::size_t begin,
                                       std::size_t end) {
    const auto after = std::ranges::lower_bound(events, id_at<trace::EventId>(end));
    return after == events.begin() || std::prev(after)->value < begin
               ? std::nullopt
               : std::optional<std::size_t>(after - events.begin() - 1);
}

} // namespace

Landmarks::Landmarks(const trace::Trace& trace) : reports_(trace.findings.size()) {
    find_hosts(trace);
    std::set<std::pair<std::optional<HostId>, SocketId>> listeners;
    for (std::size_t at = 0; at < trace.events.size(); ++at) {
        const trace::Event& event = trace.events[at];
        const auto id = id_at<trace::EventId>(at);
        if (event.host && !hosts_.empty() && event.host != hosts_.front() &&
            std::ranges::binary_search(hosts_, *event.host)) {
            peer_events_.push_back(id);
            peers_.push_back(*event.host);
        }
        // Shown last, a listener's closing would be taken for the end of its connection.
        const auto* socket = event.as<trace::SocketCalled>();
        if (socket != nullptr && socket->call == SocketCall::Listen) {
            listeners.emplace(event.host, socket->socket);
        } else if (socket != nullptr && socket->call == SocketCall::Close &&
                   listeners.contains({event.host, socket->socket})) {
            continue;
        }
        if (is_any<trace::PacketSent, trace::PacketHop>(event)) {
            has_packets_ = true;
        } else if (const auto* reported = event.as<trace::FindingReported>()) {
            trace::Cause& first = reports_.at(reported->finding.value).at;
            first = first.value_or(id);
        } else if (!verb_of(event).empty()) {
            calls_.push_back(id);
        }
    }
    find_reports(trace);
}

void Landmarks::find_hosts(const trace::Trace& trace) {
    std::set<HostId> hosts;
    for (const trace::Event& event : trace.events) {
        if (event.host &&
            is_any<trace::DeviceOpened, trace::CmCalled, trace::SocketCalled>(event)) {
            hosts.insert(*event.host);
        }
    }
    // A filter may have left out all calls, and the ladder is shown only beside hosts.
    if (hosts.empty() && trace.filter.is_set()) {
        for (const trace::Event& event : trace.events) {
            if (event.host && is_any<trace::PacketSent>(event)) {
                hosts.insert(*event.host);
            }
        }
    }
    hosts_.assign(hosts.begin(), hosts.end());
}

void Landmarks::find_reports(const trace::Trace& trace) {
    std::map<std::string_view, std::size_t> kinds;
    for (std::size_t number = 0; number < reports_.size(); ++number) {
        const trace::Finding& finding = trace.findings[number];
        Report& report = reports_[number];
        if (!report.at && trace.is_partial() && !trace.events.empty()) {
            report.at = id_at<trace::EventId>(trace.events.size() - 1);
        }
        if (!report.at) {
            continue;
        }
        report.kind = kinds.try_emplace(finding.id, kinds.size()).first->second;
        reported_.push_back(*report.at);
        if (finding.severity != trace::Severity::Note) {
            warnings_.push_back(*report.at);
        }
        if (finding.because && finding.because->value < number) {
            std::size_t& told_at = reports_[finding.because->value].told_at;
            told_at = std::min<std::size_t>(told_at, report.at->value);
        }
    }
    kinds_ = kinds.size();
    std::ranges::sort(reported_);
    std::ranges::sort(warnings_);
}

std::optional<HostId> Landmarks::latest_peer(std::size_t begin, std::size_t end) const {
    const auto place = last_within(peer_events_, begin, end);
    return place ? std::optional(peers_[*place]) : std::nullopt;
}

trace::Cause Landmarks::latest_call(std::size_t begin, std::size_t end) const {
    const auto place = last_within(calls_, begin, end);
    return place ? trace::Cause(calls_[*place]) : std::nullopt;
}

bool Landmarks::has_warning(std::size_t begin, std::size_t end) const {
    return last_within(warnings_, begin, end).has_value();
}

const FindingList& Landmarks::findings(std::size_t end) const {
    const auto reported = std::ranges::lower_bound(reported_, id_at<trace::EventId>(end));
    return findings_.get(reported - reported_.begin(), [&] {
        constexpr std::size_t most_of_a_kind = 5;
        std::vector<std::size_t> counts(kinds_);
        FindingList list;
        for (std::size_t number = 0; number < reports_.size(); ++number) {
            const Report& report = reports_[number];
            if (report.told_at < end || !report.at || report.at->value >= end) {
                continue;
            }
            if (++counts[report.kind] > most_of_a_kind) {
                ++list.left_out;
            } else {
                list.listed.push_back(id_at<trace::FindingId>(number));
            }
        }
        return list;
    });
}

IndexedLadder::IndexedLadder(Ladder built) : ladder(std::move(built)) {
    for (std::size_t at = 0; at < ladder.rows.size(); ++at) {
        const LadderRow& row = ladder.rows[at];
        if (!row.packet || (at > 0 && ladder.rows[at - 1].packet == row.packet)) {
            continue;
        }
        packets.push_back(at);
        if (!row.label.starts_with("ARP")) {
            beyond_arp.push_back(at);
        }
        if (row.label != "ACK" && row.label != "TCP ACK") {
            telling.push_back(at);
        }
    }
}

} // namespace rdmalab::views
