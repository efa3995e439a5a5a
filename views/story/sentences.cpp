#include "views/story/sentences.hpp"

#include "views/calls/calls.hpp"
#include "views/catalogue.hpp"
#include "views/findings.hpp"
#include "views/story/network_sentences.hpp"
#include "views/story/packet_kinds.hpp"

#include <algorithm>
#include <cstring>

namespace rdmalab::views {
namespace {

using namespace trace;

/// The start of some memory: as text in quotes, as a number, or else in hexadecimal.
std::string preview(ByteView bytes) {
    constexpr std::size_t most_letters = 32;
    constexpr std::size_t most_bytes = 8;
    const auto is_letter = [](std::byte byte) {
        return byte >= std::byte{' '} && byte <= std::byte{'~'};
    };
    const auto letters =
        static_cast<std::size_t>(std::ranges::find_if_not(bytes, is_letter) - bytes.begin());
    const bool is_text = letters >= 2 && (letters == bytes.size() || bytes[letters] == std::byte{});
    // Counters and the words that atomics work on are far likelier than 8 bytes of anything else.
    if (std::uint64_t word = 0; !is_text && bytes.size() == sizeof word) {
        std::memcpy(&word, bytes.data(), sizeof word);
        if (word <= UINT32_MAX) {
            return std::to_string(word);
        }
    }
    std::string shown;
    for (const std::byte byte : bytes.first(is_text ? std::min(letters, most_letters)
                                                    : std::min(bytes.size(), most_bytes))) {
        shown += is_text ? std::string(1, static_cast<char>(byte)) : to_hex({&byte, 1}) + " ";
    }
    if (is_text) {
        return fmt::format("\"{}{}\"", shown, letters > most_letters ? "…" : "");
    }
    return fmt::format("[{}{}]", trim(shown), bytes.size() > most_bytes ? " …" : "");
}

/// Words one event. There is an overload of `tell` for every kind, so a new kind must get one.
class Narrator {
public:
    Narrator(const TraceIndex& index, EventId id, Language language)
        : index_(index), trace_(index.trace()), id_(id), event_(trace_[id]), language_(language) {}

    std::string sentence() const {
        if (event_.error != Errno::Ok) {
            return say("event.refused", {{"verb", verb_of(event_)}, {"errno", event_.error}});
        }
        return std::visit([this](const auto& body) { return tell(body); }, event_.body);
    }

private:
    using Text = std::string;

    // ---- Calls

    Text tell(const DeviceOpened& call) const {
        const bool has_lid = call.port.link_layer == LinkLayer::InfiniBand;
        return say("event.device-opened", {{"device", call.device},
                                           {"port", call.port.number},
                                           {"address", has_lid ? "LID " + to_text(call.port.lid)
                                                               : "GID " + to_text(call.port.gid)}});
    }
    Text tell(const PdAllocated& /*call*/) const { return say("event.pd-allocated"); }
    Text tell(const MrRegistered& call) const {
        const bool is_open =
            call.access.has_any(Access::RemoteWrite | Access::RemoteRead | Access::RemoteAtomic);
        return say(is_open ? "event.mr-registered.remote" : "event.mr-registered.local",
                   {{"length", call.region.length},
                    {"place", memory(call.region.address)},
                    {"lkey", call.region.lkey},
                    {"rkey", call.region.rkey}});
    }
    Text tell(const MwAllocated& /*call*/) const { return say("event.mw-allocated"); }
    Text tell(const ChannelCreated& /*call*/) const { return say("event.channel-created"); }
    Text tell(const CqCreated& call) const {
        return say("event.cq-created", {{"capacity", call.capacity}});
    }
    Text tell(const SrqCreated& call) const {
        return say("event.srq-created", {{"capacity", call.attributes.max_wr}});
    }
    Text tell(const SrqArmed& call) const {
        return say("event.srq-armed", {{"limit", call.limit}});
    }
    Text tell(const AhCreated& call) const {
        return say("event.ah-created", {{"address", address_of(call.path)}});
    }
    Text tell(const QpCreated& call) const {
        return say("event.qp-created", {{"type", call.setup.type}, {"qp", call.qp}});
    }
    Text tell(const QpModified& call) const {
        const QpAttributes& change = call.attributes;
        const QpAttributes before = index_.qp_before(id_, call.qp);
        Details details{{"qp", call.qp}};
        if (!change.state || change.state == before.state) {
            details.emplace_back("state", before.state.value_or(QpState::Reset));
            return say("event.qp-modified", details);
        }
        if (change.state == QpState::Rtr && change.path && change.dest_qpn && change.rq_psn) {
            details.insert(details.end(), {{"peer", *change.dest_qpn},
                                           {"address", address_of(*change.path)},
                                           {"psn", *change.rq_psn}});
            return say("event.qp-connected", details);
        }
        details.emplace_back("psn", change.sq_psn.value_or(before.sq_psn.value_or(Psn{})));
        return say("event.qp-moved." + lower_case(to_text(*change.state)), details);
    }
    Text tell(const QpQueried& call) const {
        return say("event.qp-queried", {{"qp", call.qp}, {"state", call.state}});
    }
    Text tell(const MulticastAttached& call) const {
        return say(call.attached ? "event.multicast-attached" : "event.multicast-detached",
                   {{"qp", call.qp}, {"group", call.group}});
    }
    Text tell(const SendPosted& call) const {
        return say("event.send-posted", {{"id", call.request.id},
                                         {"operation", call.request.operation},
                                         {"length", message_length(call.request)}});
    }
    Text tell(const ReceivePosted& call) const {
        return say(call.srq ? "event.receive-posted.shared" : "event.receive-posted",
                   {{"id", call.request.id}, {"length", total_length(call.request.local)}});
    }
    Text tell(const CompletionPolled& call) const {
        const Completion& completion = call.completion;
        Details details = details_of(completion);
        if (completion.status != Status::Success) {
            return say("event.polled.error", details);
        }
        // A sender's completion may be flagged as having immediate data, but holds none.
        if (completion.kind < CompletionKind::Receive) {
            return say("event.polled.send", details);
        }
        if (completion.immediate) {
            details.emplace_back("immediate", fmt::format("{:#x}", *completion.immediate));
            return say("event.polled.immediate", details);
        }
        return say("event.polled.receive", details);
    }
    Text tell(const PollEmpty& call) const {
        const bool waited = call.waited > Duration::zero() && call.waited != forever;
        return say(waited ? "event.poll-empty.waited" : "event.poll-empty",
                   {{"time", call.waited}});
    }
    Text tell(const CqArmed& call) const {
        return say(call.solicited_only ? "event.cq-armed.solicited" : "event.cq-armed");
    }
    Text tell(const CqEventTaken& /*call*/) const { return say("event.cq-event-taken"); }
    Text tell(const AsyncEventTaken& call) const {
        return say("event.async-event-taken", {{"type", call.event.type}});
    }
    Text tell(const Destroyed& call) const {
        return say("event.destroyed", {{"object", object(call.kind, call.number)}});
    }
    Text tell(const Labelled& call) const {
        return say("event.labelled", {{"kind", call.kind}, {"label", call.label}});
    }
    Text tell(const MemorySeen& seen) const {
        const auto change = index_.memory_change(id_);
        const auto [first, last] = change.value_or(std::pair{std::size_t{0}, seen.bytes.size()});
        return say(change ? "event.memory-changed" : "event.memory-seen",
                   {{"place", memory(seen.address + first)},
                    {"length", last - first},
                    {"bytes", preview(ByteView(seen.bytes).subspan(first, last - first))}});
    }
    Text tell(const MessageSent& message) const {
        return say(message.bytes.empty() ? "event.signal-sent" : "event.message-sent",
                   {{"peer", trace_.fabric[message.to].name}, {"length", message.bytes.size()}});
    }
    Text tell(const MessageReceived& message) const {
        return say("event.message-received", {{"peer", trace_.fabric[message.from].name}});
    }
    Text tell(const CmCalled& call) const {
        return say("event.cm-call." + to_text(call.call),
                   {{"address", call.address.value_or(SocketAddress{})},
                    {"ip", call.address.value_or(SocketAddress{}).ip}});
    }
    Text tell(const CmEventTaken& taken) const {
        const CmEvent& news = taken.event;
        const std::string message = "event.cm-event." + lower_case(to_text(news.type));
        const std::string other =
            news.error == Errno::Ok ? "event.cm-event" : "event.cm-event.error";
        return say(has_text(message) ? message : other,
                   {{"type", news.type}, {"errno", news.error}, {"reason", news.reject_reason}});
    }

    // ---- Packets

    Text tell(const PacketSent& packet) const {
        const PacketStory* story = index_.packet(packet.packet);
        const Text sentence =
            say(story != nullptr && story->resend ? "event.packet.resend" : packet_message(packet),
                {{"label", packet.label},
                 {"packet", packet_name(packet.packet)},
                 {"psn", packet.psn},
                 {"length", packet.payload}});
        return packet.earlier ? say("event.packet.earlier",
                                    {{"sentence", sentence}, {"time", *packet.earlier}})
                              : sentence;
    }
    Text tell(const PacketHop& hop) const {
        return say("event.packet-hop", {{"packet", packet_name(hop.packet)},
                                        {"from", trace_.fabric[hop.from.node].name},
                                        {"port", hop.from.port},
                                        {"to", trace_.fabric[hop.to.node].name},
                                        {"duration", hop.duration},
                                        {"delay", hop.delay}});
    }
    Text tell(const PacketReceived& arrival) const {
        return say("event.packet-received", {{"packet", packet_name(arrival.packet)}});
    }
    Text tell(const PacketDropped& drop) const {
        return say("event.packet-dropped", {{"packet", packet_name(drop.packet)}});
    }
    Text tell(const CreditStall& stall) const {
        return say("event.credit-stall", {{"port", stall.port},
                                          {"needed", stall.needed},
                                          {"available", stall.available},
                                          {"lane", stall.lane}});
    }

    // ---- Inside the simulated host and adapter

    Text tell(const CpuBusy& busy) const {
        return say("event.cpu." + to_text(busy.work), {{"time", busy.duration}});
    }
    Text tell(const DoorbellRung& ring) const { return say("event.doorbell", {{"qp", ring.qp}}); }
    Text tell(const RequestFetched& fetch) const {
        return say(fetch.with_doorbell ? "event.request-with-doorbell" : "event.request-fetched",
                   {{"id", fetch.id}});
    }
    Text tell(const DmaRead& read) const {
        return say("event.dma-read", {{"length", read.length}, {"place", memory(read.address)}});
    }
    Text tell(const DmaWritten& write) const {
        return say("event.dma-written", {{"length", write.length},
                                         {"place", memory(write.address)},
                                         {"bytes", preview(write.bytes)}});
    }
    Text tell(const ReceiveTaken& taken) const {
        return say(taken.srq ? "event.receive-taken.shared" : "event.receive-taken",
                   {{"id", taken.id}});
    }
    Text tell(const RequestFinished& end) const {
        std::string_view message = end.signaled ? "event.finished" : "event.finished.unsignalled";
        if (end.status != Status::Success) {
            message =
                end.status == Status::Flushed ? "event.finished.flushed" : "event.finished.error";
        }
        return say(message, {{"id", end.id}, {"status", end.status}});
    }
    Text tell(const CompletionWritten& written) const {
        return say("event.completion-written", details_of(written.completion));
    }
    Text tell(const QpFailed& failure) const {
        return say(failure.state == QpState::Sqe ? "event.qp-failed.sqe" : "event.qp-failed",
                   {{"qp", failure.qp}, {"state", failure.state}});
    }
    Text tell(const RnrWait& wait) const {
        return say("event.rnr-wait", {{"time", wait.duration}});
    }
    Text tell(const TimerExpired& expiry) const {
        return say("event.timer." + to_text(expiry.timer),
                   {{"time", expiry.duration}, {"attempt", expiry.attempt}});
    }
    Text tell(const AsyncEventRaised& raised) const {
        return say("event.async-event-raised", {{"type", raised.event.type}});
    }
    Text tell(const InterruptRaised& /*interrupt*/) const { return say("event.interrupt"); }
    Text tell(const PortChanged& port) const {
        if (port.state == PortState::Init && port.lid != Lid{}) {
            return say("event.port.init.addressed", {{"port", port.port}, {"lid", port.lid}});
        }
        return say("event.port." + lower_case(to_text(port.state)),
                   {{"port", port.port}, {"lid", port.lid}});
    }
    Text tell(const LinkChanged& link) const {
        // Polling and Training are InfiniBand's states.
        if (link.ethernet_gbps && link.state != PhysicalState::LinkUp) {
            return say(link.state == PhysicalState::Training ? "event.link.negotiating"
                                                             : "event.link.no-carrier",
                       {{"port", link.port}});
        }
        return say(link.state == PhysicalState::LinkUp ? "event.link.up" : "event.link.other",
                   {{"port", link.port},
                    {"state", link.state},
                    {"rate", link.ethernet_gbps
                                 ? fmt::format("{} Gb/s Ethernet", *link.ethernet_gbps)
                                 : to_text(fabric::LinkRate{link.generation, link.width})}});
    }
    Text tell(const Deadlock& deadlock) const {
        const bool pauses = !deadlock.ports.empty() &&
                            trace_.fabric.layer_of(deadlock.ports.front()) == LinkLayer::Ethernet;
        return say(pauses ? "event.deadlock.ethernet" : "event.deadlock",
                   {{"links", deadlock.ports.size()}});
    }
    Text tell(const RoutesWritten& routes) const {
        return say("event.routes-written", {{"first", routes.first}});
    }
    Text tell(const ManagerChanged& manager) const {
        return say("event.manager." + to_text(manager.state),
                   {{"port", manager.port}, {"priority", manager.priority}});
    }
    Text tell(const NodeFound& found) const {
        const auto& nodes = trace_.fabric.nodes;
        const auto node = std::ranges::find(nodes, found.guid, &fabric::Node::guid);
        return say("event.node-found",
                   {{"node", node != nodes.end() ? node->name : to_text(found.guid)},
                    {"hops", found.hops}});
    }
    Text tell(const Sweep& sweep) const {
        return say("event.sweep." + to_text(sweep.phase),
                   {{"switches", sweep.switches}, {"adapters", sweep.adapters}});
    }
    Text tell(const FindingReported& report) const {
        return account_of(trace_, report.finding, language_).message;
    }

    // ---- Ethernet and the kernel

    Text tell(const EcnMarked& mark) const {
        return say(
            "event.ecn-marked",
            {{"packet", packet_name(mark.packet)}, {"port", mark.port}, {"queued", mark.queued}});
    }
    template <class Body>
        requires requires(const Body& body) { word(body); }
    Text tell(const Body& body) const {
        Wording wording = word(body);
        return say(wording.message, std::move(wording.details));
    }

    // ---- Names

    Text say(std::string_view message, Details details = {}) const {
        details.emplace_back("host", index_.place(event_));
        return text(message, language_, details);
    }

    static Details details_of(const Completion& completion) {
        return {{"id", completion.id},
                {"status", completion.status},
                {"code", number_of(completion.status)},
                {"kind", completion.kind},
                {"length", completion.length}};
    }

    static Text address_of(const AddressVector& path) {
        return path.global ? "GID " + to_text(path.global->dgid) : "LID " + to_text(path.dlid);
    }

    /// "buffer+4096", or the bare address.
    Text memory(Address address) const {
        const auto place = index_.region(id_, address);
        if (!place || place->label.empty()) {
            return to_text(address);
        }
        return place->offset == 0 ? place->label
                                  : fmt::format("{}+{}", place->label, place->offset);
    }

    Text object(ObjectKind kind, std::uint32_t number) const {
        const ObjectStory* story = index_.object(id_, kind, number);
        if (story != nullptr && !story->label.empty()) {
            return fmt::format("{} '{}'", to_text(kind), story->label);
        }
        if (kind == ObjectKind::Qp) {
            return "QP " + to_text(Qpn{number});
        }
        return kind == ObjectKind::Mr ? "MR " + to_text(MemoryKey{number})
                                      : fmt::format("{} {}", to_text(kind), number);
    }

    /// "WRITE First (PSN 7)"
    Text packet_name(PacketId id) const {
        const PacketStory* story = index_.packet(id);
        if (story == nullptr) {
            return "#" + to_text(id);
        }
        const PacketSent& packet = *trace_[story->sent].as<PacketSent>();
        return story->numbering.empty() ? packet.label
                                        : fmt::format("{} ({})", packet.label, story->numbering);
    }

    const TraceIndex& index_;
    const Trace& trace_;
    EventId id_;
    const Event& event_;
    Language language_;
};

} // namespace

std::string sentence_for(const TraceIndex& index, EventId event, Language language) {
    return Narrator(index, event, language).sentence();
}

} // namespace rdmalab::views
