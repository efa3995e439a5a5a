#include "views/story/trace_index.hpp"

#include "core/wire/dissect.hpp"
#include "core/wire/frame_codec.hpp"

#include <algorithm>
#include <utility>

namespace rdmalab::views {

using namespace trace;

namespace {

/// The DLID of an InfiniBand packet, which is the second word of its LRH.
std::optional<Lid> destination_lid(const PacketSent& packet) {
    if (packet.link_layer != LinkLayer::InfiniBand || packet.bytes.size() < 4) {
        return std::nullopt;
    }
    return Lid{static_cast<std::uint16_t>((std::to_integer<unsigned>(packet.bytes[2]) << 8U) |
                                          std::to_integer<unsigned>(packet.bytes[3]))};
}

/// The headers of a frame, or of what an IPoIB datagram carries.
std::optional<wire::Frame> frame_of(const PacketSent& packet) {
    // Reading no further spares the checksums.
    constexpr std::size_t enough_for_headers = 128;
    const ByteView start =
        ByteView(packet.bytes).first(std::min(packet.bytes.size(), enough_for_headers));
    std::optional<wire::DecodedFrame> decoded;
    if (packet.link_layer == LinkLayer::Ethernet) {
        decoded = wire::parse_frame_start(start);
    } else if (packet.label.ends_with("(IPoIB)")) {
        const auto headers = wire::dissect(start, packet.link_layer).headers;
        const auto deth = std::ranges::find(headers, "deth", &wire::DissectedHeader::id);
        if (deth != headers.end()) {
            decoded = wire::parse_ipoib_start(start.subspan(deth->offset + deth->size));
        }
    }
    return decoded ? std::optional(decoded->frame) : std::nullopt;
}

} // namespace

/// Visits each event that succeeded, in order.
class TraceIndex::Builder {
public:
    explicit Builder(TraceIndex& index) : index_(index) {
        // A listener opens its device only after the first packet has reached it.
        for (const Event& event : index.trace().events) {
            if (const auto* opened = event.as<DeviceOpened>(); opened != nullptr && event.node) {
                index.opened_[event.host].insert(event.node);
                gid_owners_[opened->port.gid].insert(event.host);
            }
        }
    }

    void add(EventId id, const Event& event) {
        id_ = id;
        event_ = &event;
        std::visit([this](const auto& body) { note(body); }, event.body);
    }

private:
    using Addressee = std::variant<Lid, Gid>;

    void note(const auto& /*body*/) {}
    void note(const PdAllocated& call) { create(ObjectKind::Pd, call.pd.value); }
    void note(const MwAllocated& call) { create(ObjectKind::Mw, call.window.value); }
    void note(const ChannelCreated& call) { create(ObjectKind::Channel, call.channel.value); }
    void note(const CqCreated& call) { create(ObjectKind::Cq, call.cq.value); }
    void note(const SrqCreated& call) { create(ObjectKind::Srq, call.srq.value); }
    void note(const AhCreated& call) { create(ObjectKind::Ah, call.handle.value); }
    void note(const QpFailed& change) { change_qp(change.qp); }
    void note(const PortChanged& port) { lid_owners_[port.lid] = {event_->host, event_->node}; }
    void note(const DmaWritten& write) { write_memory(write.address, write.bytes); }

    void note(const MrRegistered& call) {
        create(ObjectKind::Mr, call.region.lkey.value);
        index_.registrations_[event_->host].push_back(id_);
        memory_[event_->host].erase(call.region.address);
    }

    void note(const QpCreated& call) {
        create(ObjectKind::Qp, call.qp.value);
        change_qp(call.qp);
        qp_owners_.emplace(event_->host, call.qp);
    }

    void note(const QpModified& call) {
        change_qp(call.qp);
        // Of the connected transports only RC resends, and only RC has this attribute.
        if (call.attributes.dest_qpn && call.attributes.min_rnr_timer) {
            sent_reliably_[{event_->host, *call.attributes.dest_qpn}].clear();
        }
    }

    void note(const Labelled& call) {
        const auto found = index_.objects_.find({event_->node, call.kind, call.number});
        if (found != index_.objects_.end()) {
            found->second.back().label = call.label;
        }
    }

    void note(const MemorySeen& seen) {
        if (!memory_[event_->host].try_emplace(seen.address, seen.bytes).second) {
            write_memory(seen.address, seen.bytes);
        }
    }

    void note(const PacketSent& packet) {
        PacketStory& story = index_.packets_[packet.packet] = {.sent = id_};
        if (packet.management) {
            return;
        }
        const auto frame = frame_of(packet);
        Addressee addressee;
        if (const auto lid = destination_lid(packet)) {
            addressee = *lid;
            std::tie(story.receiver, story.receiving_node) = lid_owners_[*lid];
        } else if (frame && frame->is<wire::Roce>()) {
            addressee = wire::route_of(*frame).dgid;
            story.receiver = owner_of(std::get<Gid>(addressee), packet.dest_qp);
        }
        if (frame && frame->is_ipv4()) {
            address_owners_.try_emplace(frame->ip.source, event_->host);
            story.receiver = story.receiver ? story.receiver : owner_of(frame->ip.destination);
        }
        if (frame && frame->is<wire::Tcp>()) {
            number_segment(*frame, packet.payload, story);
        } else if ((!frame || frame->is<wire::Roce>()) && packet.label != "CNP" &&
                   packet.dest_qp != Qpn{1}) {
            number_packet(packet, addressee, story);
        }
    }

    void number_packet(const PacketSent& packet, const Addressee& addressee, PacketStory& story) {
        story.has_psn = true;
        story.numbering = "PSN " + to_text(packet.psn);
        // An acknowledgement that is the same as an earlier one answers a packet of its own.
        const bool acknowledges = packet.label.find("ACK") != std::string::npos ||
                                  packet.label.find("NAK") != std::string::npos;
        const auto connection = sent_reliably_.find({event_->host, packet.dest_qp});
        if (connection != sent_reliably_.end() && !acknowledges) {
            story.resend =
                !connection->second.emplace(addressee, packet.psn.value(), packet.label).second;
        }
    }

    void number_segment(const wire::Frame& frame, std::uint32_t length, PacketStory& story) {
        const wire::Tcp& tcp = *frame.as<wire::Tcp>();
        const wire::FiveTuple way = wire::five_tuple_of(frame);
        const wire::FiveTuple back{way.destination, way.source, way.protocol, way.destination_port,
                                   way.source_port};
        const std::uint32_t first = first_sequences_.try_emplace(way, tcp.sequence).first->second;
        const std::uint32_t sequence = tcp.sequence - first;
        if (length > 0 || tcp.syn || tcp.fin) {
            const auto [highest, is_new] = highest_sent_.try_emplace({event_->host, way}, sequence);
            story.resend = !is_new && static_cast<std::int32_t>(sequence - highest->second) <= 0;
            highest->second = story.resend ? highest->second : sequence;
            story.numbering = fmt::format("seq {}", sequence);
        } else if (const auto peer = first_sequences_.find(back);
                   tcp.ack && peer != first_sequences_.end()) {
            story.numbering = fmt::format("ack {}", tcp.acknowledgement - peer->second);
        }
    }

    void note(const PacketReceived& arrival) {
        if (const auto found = index_.packets_.find(arrival.packet);
            found != index_.packets_.end()) {
            found->second.received.push_back(id_);
            found->second.receiver = event_->host;
            found->second.receiving_node = event_->node;
        }
    }

    void note(const PacketDropped& drop) {
        if (const auto found = index_.packets_.find(drop.packet); found != index_.packets_.end()) {
            found->second.dropped = id_;
        }
    }

    /// Hosts of a hardware run may share a device, and so a GID. Their QPs tell them apart.
    std::optional<HostId> owner_of(const Gid& gid, Qpn qp) {
        std::optional<HostId> best;
        for (const auto host : gid_owners_[gid]) {
            if (qp_owners_.contains({host, qp})) {
                return host;
            }
            best = best || host == event_->host ? best : host;
        }
        return best;
    }

    std::optional<HostId> owner_of(IpAddress address) const {
        const auto found = address_owners_.find(address);
        return found == address_owners_.end() ? std::nullopt : found->second;
    }

    void create(ObjectKind kind, std::uint32_t number) {
        index_.objects_[{event_->node, kind, number}].push_back({.created = id_});
    }

    void change_qp(Qpn qp) {
        index_.qp_changes_[{event_->node, ObjectKind::Qp, qp.value}].push_back(id_);
    }

    void write_memory(Address address, const Bytes& bytes) {
        auto& regions = memory_[event_->host];
        const auto after = regions.upper_bound(address);
        if (after == regions.begin()) {
            return;
        }
        auto& [start, known] = *std::prev(after);
        const std::uint64_t offset = address.value - start.value;
        for (std::size_t i = 0; i < bytes.size() && offset + i < known.size(); ++i) {
            if (std::exchange(known[offset + i], bytes[i]) != bytes[i]) {
                index_.memory_changes_.try_emplace(id_, i, i).first->second.second = i + 1;
            }
        }
    }

    using PacketKey = std::tuple<Addressee, std::uint32_t, std::string_view>;

    TraceIndex& index_;
    EventId id_;
    const Event* event_ = nullptr;
    std::map<Lid, std::pair<std::optional<HostId>, std::optional<NodeId>>> lid_owners_;
    std::map<Gid, std::set<std::optional<HostId>>> gid_owners_;
    std::set<std::pair<std::optional<HostId>, Qpn>> qp_owners_;
    /// Who first sent from each address.
    std::map<IpAddress, std::optional<HostId>> address_owners_;
    // Of each direction of a TCP connection. A gateway sends it on, so each sender has its own
    // highest.
    std::map<wire::FiveTuple, std::uint32_t> first_sequences_;
    std::map<std::pair<std::optional<HostId>, wire::FiveTuple>, std::uint32_t> highest_sent_;
    std::map<std::optional<HostId>, std::map<Address, Bytes>> memory_;
    /// By sender and destination QP.
    std::map<std::pair<std::optional<HostId>, Qpn>, std::set<PacketKey>> sent_reliably_;
};

TraceIndex::TraceIndex(const Trace& trace) : trace_(&trace) {
    Builder builder(*this);
    for (std::size_t i = 0; i < trace.events.size(); ++i) {
        if (trace.events[i].error == Errno::Ok) {
            builder.add(id_at<EventId>(i), trace.events[i]);
        }
    }
}

const PacketStory* TraceIndex::packet(PacketId id) const {
    const auto found = packets_.find(id);
    return found == packets_.end() ? nullptr : &found->second;
}

const ObjectStory* TraceIndex::object(EventId at, ObjectKind kind, std::uint32_t number) const {
    const auto found = objects_.find({trace()[at].node, kind, number});
    if (found == objects_.end()) {
        return nullptr;
    }
    const auto later = std::ranges::upper_bound(found->second, at, {}, &ObjectStory::created);
    return later == found->second.begin() ? nullptr : &*std::prev(later);
}

std::optional<RegionPlace> TraceIndex::region(EventId at, Address address) const {
    const auto found = registrations_.find(trace()[at].host);
    if (found == registrations_.end()) {
        return std::nullopt;
    }
    for (auto id = std::ranges::upper_bound(found->second, at); id != found->second.begin();) {
        const Region& region = trace()[*--id].as<MrRegistered>()->region;
        if (const auto offset = address.value - region.address.value; offset < region.length) {
            return RegionPlace{.region = region,
                               .label = object(*id, ObjectKind::Mr, region.lkey.value)->label,
                               .offset = offset};
        }
    }
    return std::nullopt;
}

QpAttributes TraceIndex::qp_before(EventId at, Qpn qp) const {
    const QpAttributes fresh{.state = QpState::Reset};
    QpAttributes attributes = fresh;
    const auto found = qp_changes_.find({trace()[at].node, ObjectKind::Qp, qp.value});
    if (found == qp_changes_.end()) {
        return attributes;
    }
    for (const EventId id : found->second) {
        if (id >= at) {
            break;
        }
        if (const auto* call = trace()[id].as<QpModified>()) {
            attributes.update(call->attributes);
        } else if (const auto* failure = trace()[id].as<QpFailed>()) {
            attributes.state = failure->state;
        } else {
            attributes = fresh;
        }
    }
    return attributes;
}

std::optional<std::pair<std::size_t, std::size_t>> TraceIndex::memory_change(EventId at) const {
    const auto found = memory_changes_.find(at);
    return found == memory_changes_.end() ? std::nullopt : std::optional(found->second);
}

bool TraceIndex::uses_several_adapters(std::optional<HostId> host) const {
    const auto found = opened_.find(host);
    return found != opened_.end() && found->second.size() > 1;
}

std::string TraceIndex::place(const Event& event) const {
    if (event.host && !(event.node && uses_several_adapters(event.host))) {
        return trace().fabric[*event.host].name;
    }
    return event.node ? trace().fabric[*event.node].name : trace().fabric.name;
}

} // namespace rdmalab::views
