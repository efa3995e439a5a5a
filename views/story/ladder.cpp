#include "views/story/ladder.hpp"

#include "views/story/network_sentences.hpp"
#include "views/story/packet_kinds.hpp"

#include <algorithm>
#include <set>

namespace rdmalab::views {
namespace {

using namespace trace;

class LadderBuilder {
public:
    LadderBuilder(const TraceIndex& index, const LadderOptions& options)
        : index_(index), trace_(index.trace()), options_(options) {
        for (const Event& event : trace_.events) {
            const auto* sent = event.as<PacketSent>();
            if (sent != nullptr ? !sent->management : is_any<SocketCalled, DeviceOpened>(event)) {
                parties_.insert(party_of(event));
            }
        }
        constexpr std::ptrdiff_t most_unfolded = 24;
        std::ranges::copy_if(options.close_ups, std::back_inserter(unfolded_), [&](auto range) {
            const auto events = std::span(trace_.events).first(range.second).subspan(range.first);
            return std::ranges::count_if(events, [](const Event& event) {
                       const auto* sent = event.as<PacketSent>();
                       return sent != nullptr && sent->management;
                   }) <= most_unfolded;
        });
    }

    void add(EventId id) {
        id_ = id;
        event_ = &trace_[id];
        if (is_any<SocketCalled, KernelStep, DataCopied, TcpStateChanged>(*event_) &&
            is_within(options_.close_ups)) {
            return;
        }
        std::visit([this](const auto& body) { add_row(body); }, event_->body);
    }

    Ladder finish() {
        close_management();
        order_columns();
        if (trace_.backend == BackendKind::Hardware) {
            const bool captured = std::ranges::any_of(trace_.events, [](const Event& event) {
                return event.as<PacketSent>() != nullptr;
            });
            ladder_.note = text(captured ? "ladder.hardware-captured" : "ladder.hardware-blind",
                                options_.language);
        } else if (trace_.capped && options_.end >= trace_.events.size()) {
            ladder_.note = text("ladder.capped", options_.language);
        }
        return std::move(ladder_);
    }

private:
    /// Hosts sort before switches.
    using ColumnKey = std::tuple<bool, std::optional<HostId>, std::optional<NodeId>>;

    using Party = std::pair<std::optional<HostId>, std::optional<NodeId>>;

    static Party party_of(const Event& event) {
        return {event.host, event.host ? std::nullopt : event.node};
    }

    /// A broadcast reaches it, and it gets no column for that.
    bool is_bystander(const Event& event) const { return !parties_.contains(party_of(event)); }

    void add_row(const auto& /*body*/) {}

    void add_row(const SendPosted& post) {
        mark(RowKind::Post, say("ladder.post", {{"what", post.request.operation}}));
    }

    void add_row(const ReceivePosted& /*post*/) {
        mark(RowKind::Post, say("ladder.post", {{"what", "RECV"}}));
    }

    void add_row(const QpModified& call) {
        if (call.attributes.state &&
            call.attributes.state != index_.qp_before(id_, call.qp).state) {
            mark(RowKind::State, "QP → " + to_text(*call.attributes.state));
        }
    }

    void add_row(const QpFailed& failure) {
        mark(RowKind::State, "QP → " + to_text(failure.state), true);
    }

    void add_row(const CmCalled& call) {
        if (sends_packet(call.call)) {
            mark(RowKind::Post, "rdma_" + to_text(call.call));
        }
    }

    void add_row(const CmEventTaken& taken) {
        mark(RowKind::Completion, to_text(taken.event.type),
             taken.event.error != Errno::Ok || taken.event.reject_reason != 0);
    }

    // The simulator knows when a completion was written. Hardware shows it only when polled.
    void add_row(const CompletionWritten& written) { complete(written.completion); }
    void add_row(const CompletionPolled& polled) {
        if (trace_.backend == BackendKind::Hardware) {
            complete(polled.completion);
        }
    }

    void add_row(const TimerExpired& expiry) {
        const bool is_ack = expiry.timer == Timer::Ack;
        mark(RowKind::Timer,
             say(is_ack ? "ladder.ack-timeout" : "ladder.rnr-timer", {{"time", expiry.duration}}),
             is_ack);
    }

    void add_row(const SocketCalled& call) {
        using enum SocketCall;
        if (call.call == Send || call.call == Receive) {
            mark(call.call == Send ? RowKind::Post : RowKind::Completion,
                 fmt::format("{} {} B", to_text(call.call), call.bytes));
        } else if (call.call != Open && call.call != Bind && call.call != SetOption) {
            mark(RowKind::Post, to_text(call.call));
        }
    }

    /// The steps that RDMA does without. The rest would crowd the packets out.
    void add_row(const KernelStep& step) {
        using enum KernelWork;
        if (step.work == Copy || step.work == WakeUp || step.work == Forward ||
            (step.work == Interrupt && !is_bystander(*event_))) {
            mark(RowKind::Kernel, say("kernel." + to_text(step.work), {}));
        }
    }

    void add_row(const DataCopied& copy) {
        mark(RowKind::Kernel,
             say("ladder.copied", {{"from", say("store." + to_text(copy.from), {})},
                                   {"to", say("store." + to_text(copy.to), {})}}));
    }

    void add_row(const TcpStateChanged& change) {
        if (change.from != TcpState::Listen || change.to != TcpState::Closed) {
            mark(RowKind::State, "TCP → " + to_text(change.to));
        }
    }

    void add_row(const TcpRepaired& repair) {
        mark(RowKind::Timer, say("ladder.tcp." + to_text(repair.why), {}),
             repair.why != TcpRepair::Ecn);
    }

    void add_row(const RateChanged& change) {
        if (change.reason == RateStep::Cut) {
            mark(RowKind::Timer, say("ladder.rate", {{"rate", rate_text(change.rate)}}));
        }
    }

    void add_row(const PauseChanged& change) {
        if (event_->host) {
            mark(RowKind::Timer, say(change.paused ? "ladder.paused" : "ladder.resumed",
                                     {{"priority", change.priority}}));
        }
    }

    void add_row(const MessageSent& message) {
        LadderRow row = start_row(RowKind::OutOfBand, say("ladder.out-of-band", {}));
        row.to = column(message.to, {});
        row.bytes = static_cast<std::uint32_t>(message.bytes.size());
        unread_.emplace(std::pair{event_->host, message.to}, ladder_.rows.size());
        ladder_.rows.push_back(std::move(row));
    }

    void add_row(const MessageReceived& message) {
        const std::pair way{std::optional(message.from), event_->host.value_or(HostId{})};
        if (const auto oldest = unread_.lower_bound(way);
            oldest != unread_.end() && oldest->first == way) {
            end_at(ladder_.rows[oldest->second], id_);
            unread_.erase(oldest);
        }
    }

    void add_row(const PacketSent& packet) {
        if (packet.management && !options_.management && !is_within(unfolded_)) {
            fold_management();
            return;
        }
        const PacketStory* story = index_.packet(packet.packet);
        if (story == nullptr) {
            return;
        }
        LadderRow row = start_row(RowKind::Packet, packet.label);
        row.packet = packet.packet;
        row.bytes = packet.payload;
        row.resend = story->resend;
        row.trouble = story->dropped || is_refusal(packet);
        row.numbering = story->numbering;
        if (story->has_psn) {
            row.psn = packet.psn;
        }
        if (story->received.empty()) {
            if (story->receiver) {
                row.to = column(story->receiver, story->receiving_node);
            }
            push_packet(row, *story, story->dropped);
        }
        std::vector<EventId> arrivals = story->received;
        if (packet.label.starts_with("ARP request") && !arrivals.empty()) {
            std::erase_if(arrivals, [&](EventId arrival) { return is_bystander(trace_[arrival]); });
            if (arrivals.empty()) {
                arrivals.push_back(story->received.front());
            }
        }
        for (const EventId arrival : arrivals) {
            row.to = column(trace_[arrival].host, trace_[arrival].node);
            push_packet(row, *story, arrival);
        }
    }

    void push_packet(LadderRow row, const PacketStory& story, Cause end) {
        if (end) {
            end_at(row, *end);
        }
        // Of a multicast's copies, only the one at that place was lost.
        if (story.dropped &&
            (story.received.size() <= 1 || trace_[*story.dropped].node == trace_[*end].node)) {
            row.lost_at = index_.place(trace_[*story.dropped]);
            end_at(row, *story.dropped);
        }
        ladder_.rows.push_back(std::move(row));
    }

    void complete(const Completion& completion) {
        const bool failed = completion.status != Status::Success;
        const std::string what = failed ? to_text(completion.status) : to_text(completion.kind);
        mark(RowKind::Completion, "CQE " + what, failed);
    }

    void mark(RowKind kind, std::string label, bool trouble = false) {
        const bool refused = event_->error != Errno::Ok;
        LadderRow row =
            start_row(kind, refused ? label + ": " + to_text(event_->error) : std::move(label));
        row.trouble = trouble || refused;
        ladder_.rows.push_back(std::move(row));
    }

    LadderRow start_row(RowKind kind, std::string label) {
        close_management();
        return {.kind = kind,
                .event = id_,
                .start = event_->time,
                .end = event_->time,
                .from = column(event_->host, event_->node),
                .label = std::move(label)};
    }

    void end_at(LadderRow& row, EventId end) const {
        row.end_event = end;
        row.end = trace_[end].time;
    }

    bool is_within(std::span<const std::pair<std::size_t, std::size_t>> ranges) const {
        return std::ranges::any_of(ranges, [&](const auto& range) {
            return range.first <= id_.value && id_.value < range.second;
        });
    }

    void fold_management() {
        if (folded_ == 0) {
            ladder_.rows.push_back(start_row(RowKind::Management, {}));
        }
        ++folded_;
        end_at(ladder_.rows.back(), id_);
    }

    void close_management() {
        if (folded_ > 0) {
            ladder_.rows.back().label = say("ladder.management", {{"count", folded_}});
            folded_ = 0;
        }
    }

    std::size_t column(std::optional<HostId> host, std::optional<NodeId> node) {
        if (host && !index_.uses_several_adapters(host)) {
            node.reset();
        } else if (host && !node) {
            node = *index_.opened().at(host).begin();
        }
        const ColumnKey key{!host, host, node};
        return columns_.try_emplace(key, columns_.size()).first->second;
    }

    /// Columns were numbered as they came; this puts them in the fabric's order.
    void order_columns() {
        std::vector<std::size_t> position(columns_.size());
        for (const auto& [key, number] : columns_) {
            const auto& [is_switch, host, node] = key;
            position[number] = ladder_.columns.size();
            ladder_.columns.push_back(
                {.host = host, .node = node, .name = index_.place({.host = host, .node = node})});
        }
        for (LadderRow& row : ladder_.rows) {
            row.from = position[row.from];
            if (row.to) {
                row.to = position[*row.to];
            }
        }
    }

    std::string say(std::string_view id, const Details& details) const {
        return text(id, options_.language, details);
    }

    const TraceIndex& index_;
    const Trace& trace_;
    const LadderOptions& options_;
    EventId id_;
    const Event* event_ = nullptr;
    Ladder ladder_;
    std::map<ColumnKey, std::size_t> columns_;
    /// Those that run a program or send a packet of their own.
    std::set<Party> parties_;
    /// The rows of out-of-band messages on their way, by sender and receiver.
    std::multimap<std::pair<std::optional<HostId>, HostId>, std::size_t> unread_;
    std::vector<std::pair<std::size_t, std::size_t>> unfolded_;
    /// Management packets in the last row.
    std::size_t folded_ = 0;
};

} // namespace

Ladder build_ladder(const TraceIndex& index, const LadderOptions& options) {
    LadderBuilder builder(index, options);
    const std::size_t end = std::min(options.end, index.trace().events.size());
    for (std::size_t i = options.begin; i < end; ++i) {
        builder.add(id_at<EventId>(i));
    }
    return builder.finish();
}

} // namespace rdmalab::views
