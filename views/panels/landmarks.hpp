#pragma once

// What a frame looks for near the cursor. Each is a binary search, where a walk back from the
// cursor might cross a million events.

#include "views/panels/memo.hpp"
#include "views/story/ladder.hpp"

namespace rdmalab::views {

struct FindingList {
    std::vector<trace::FindingId> listed{};
    /// Those beyond the first few of their kind.
    std::size_t left_out = 0;
};

class Landmarks {
public:
    explicit Landmarks(const trace::Trace& trace);

    /// The hosts on which programs run.
    const std::vector<HostId>& hosts() const { return hosts_; }
    /// Hardware has them only where it could capture.
    bool has_packets() const { return has_packets_; }

    // Each of these looks at the events from `begin` to before `end`.
    /// The latest of `hosts`, other than the first, on which something happened.
    std::optional<HostId> latest_peer(std::size_t begin, std::size_t end) const;
    /// The latest verb or socket call.
    trace::Cause latest_call(std::size_t begin, std::size_t end) const;
    bool has_warning(std::size_t begin, std::size_t end) const;

    /// Where a finding is first reported. Those that came after a partial trace's end stand at its
    /// last event.
    trace::Cause report_of(trace::FindingId finding) const { return reports_.at(finding.value).at; }
    /// Those reported before `end`, without those that another's account tells of.
    const FindingList& findings(std::size_t end) const;

private:
    struct Report {
        trace::Cause at{};
        /// Where the first finding that follows from it is reported.
        std::size_t told_at = SIZE_MAX;
        /// Findings with one id have one number.
        std::size_t kind = 0;
    };

    void find_hosts(const trace::Trace& trace);
    void find_reports(const trace::Trace& trace);

    std::vector<HostId> hosts_;
    bool has_packets_ = false;
    std::vector<trace::EventId> peer_events_;
    std::vector<HostId> peers_;
    std::vector<trace::EventId> calls_;
    std::vector<Report> reports_;
    std::size_t kinds_ = 0;
    /// The places of all reports, and of those that are more than notes.
    std::vector<trace::EventId> reported_;
    std::vector<trace::EventId> warnings_;
    Memo<std::ptrdiff_t, FindingList> findings_;
};

/// A ladder, and which of its rows are packets.
struct IndexedLadder {
    explicit IndexedLadder(Ladder built);

    Ladder ladder;
    /// Each packet's first row; those that are not ARP; and those that are no bare acknowledgement.
    std::vector<std::size_t> packets;
    std::vector<std::size_t> beyond_arp;
    std::vector<std::size_t> telling;
};

} // namespace rdmalab::views
