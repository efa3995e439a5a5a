#include "sim/agent/agent.hpp"

#include "sim/agent/directed_route.hpp"
#include "sim/agent/mad_layer.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

// Estimates. Firmware answers one SMP at a time; passing one on is quicker.
constexpr Duration answer_time = 5us;
constexpr Duration relay_time = 1us;
constexpr int most_smps_waiting = 64;

wire::RouteInPlace route_of(Packet& packet) {
    return wire::RouteInPlace(packet.payload.writable().first<wire::mad_size>());
}

/// The packet must hold a whole MAD.
ReceivedMad received_at(Port& port, const Packet& packet) {
    const wire::Lrh& lrh = packet.headers.lrh;
    return {port,
            {lrh.slid, packet.bth().pkey, lrh.service_level},
            wire::parse_mad_header(packet.payload).value(),
            packet.payload,
            packet.cause};
}

/// What is wrong with a request, whatever its attribute.
wire::MadStatus check_request(const wire::MadHeader& header) {
    if (!header.has_known_version()) {
        return wire::MadStatus::BadVersion;
    }
    return header.method == wire::Method::Get || header.method == wire::Method::Set
               ? wire::MadStatus::Ok
               : wire::MadStatus::UnsupportedMethod;
}

wire::MadBytes refusal_of(const ReceivedMad& request, wire::MadStatus status) {
    wire::MadHeader header = request.header;
    header.method = wire::response_to(header.method);
    header.status = status;
    header.returning = true;
    return wire::with_header(request.bytes, header);
}

} // namespace

Agent::Agent(Node& node, Switch* as_switch)
    : node_(node), switch_(as_switch), attributes_(node, as_switch), performance_(node),
      traps_(*this, as_switch, attributes_) {
    node.set_agent(*this);
}

Agent::~Agent() = default;

// ---- For software on the node.

MadLayer& Agent::layer_at(Port& port) {
    std::unique_ptr<MadLayer>& layer = layers_[port.number()];
    if (!layer) {
        layer = std::make_unique<MadLayer>(*this, port);
    }
    return *layer;
}

void Agent::attach(Client& manager, Port& port) {
    require(manager_at(port) == nullptr);
    managers_.emplace_back(&port, &manager);
    set_is_sm(port, true);
}

void Agent::detach(Port& port) {
    if (std::erase_if(managers_, [&](const auto& entry) { return entry.first == &port; }) > 0) {
        set_is_sm(port, false);
    }
}

Agent::Client* Agent::manager_at(const Port& port) const {
    for (const auto& [at, manager] : managers_) {
        if (at == &port) {
            return manager;
        }
    }
    return nullptr;
}

void Agent::listen(Listener& listener, Port& port) {
    listeners_.emplace_back(&port, &listener);
}

void Agent::stop_listening(Listener& listener) {
    std::erase_if(listeners_, [&](const auto& entry) { return entry.second == &listener; });
}

bool Agent::offer(const ReceivedMad& mad) {
    return std::ranges::any_of(listeners_, [&](const auto& entry) {
        return entry.first == &mad.port && entry.second->on_mad(mad);
    });
}

void Agent::set_is_sm(Port& port, bool is_sm) {
    attributes_.set_is_sm(port, is_sm);
    if (!port.owns(port.address().sm_lid)) {
        traps_.raise(port, {.trap = wire::Trap::Capabilities,
                            .capabilities = attributes_.capabilities(port)});
    }
}

void Agent::send_request(Port& from, const wire::Smp& smp, Cause cause) {
    send(from, {}, wire::emit(smp), cause);
}

PacketPtr Agent::make_packet(Port& from, MadPeer to, const wire::MadBytes& mad, Cause cause) {
    PacketPtr packet = node_.world().packets.make();
    wire::Transport& transport = packet->headers.transport;
    packet->payload.assign(mad.begin(), mad.end());
    packet->cause = cause;
    packet->headers.lrh = {.service_level = to.service_level,
                           .dlid = to.lid,
                           .slid = to.lid == permissive_lid ? permissive_lid : from.lid()};
    transport.bth = {.opcode = wire::opcode_for(QpType::Ud, wire::Message::Send),
                     .migrated = false};
    if (wire::is_smp(wire::class_of(mad))) {
        packet->headers.lrh.lane = wire::management_lane;
    } else {
        transport.bth.pkey = from.pkeys().key_for(to.pkey);
        transport.bth.dest_qp = to.qp;
        transport.deth = {wire::gsi_qkey, wire::gsi_qpn};
        packet->provenance.requester = {node_.id(), wire::gsi_qpn};
    }
    return packet;
}

void Agent::send(Port& from, MadPeer to, const wire::MadBytes& mad, Cause cause) {
    if (!node_.has_power()) {
        return;
    }
    PacketPtr packet = make_packet(from, to, mad, cause);
    if (to.lid == permissive_lid && route_of(*packet).is_directed()) {
        follow_route(from, std::move(packet), true);
    } else if (packet->is_management() && from.owns(to.lid)) {
        on_management_packet(from, std::move(packet));
    } else {
        node_.send(from, std::move(packet));
    }
}

// ---- QP0.

void Agent::on_management_packet(Port& port, PacketPtr packet) {
    const Lid dlid = packet->headers.lrh.dlid;
    if (dlid != permissive_lid && !end_port(port).owns(dlid)) {
        node_.drop(*packet, {.id = "wrong-lid",
                             .details = {{"dlid", dlid}, {"lid", end_port(port).lid()}},
                             .severity = Severity::Warning});
    } else if (route_of(*packet).is_directed()) {
        follow_route(port, std::move(packet), false);
    } else {
        take(port, std::move(packet));
    }
}

// An SMP that is passed on stays the same packet, so a sweep copies nothing at each hop.
void Agent::follow_route(Port& at, PacketPtr packet, bool starts_here) {
    const RouteStep step = step_along(route_of(*packet), at, starts_here);
    wire::Lrh& lrh = packet->headers.lrh;
    switch (step.kind) {
    case RouteStep::Kind::Arrived: take(at, std::move(packet)); break;
    case RouteStep::Kind::OutOfPort:
        lrh.slid = lrh.dlid = permissive_lid;
        if (Port& out = node_.port(step.port); packet->has_left_source) {
            node_.engine().after(relay_time, [&out, passing = packet.release()] {
                out.enqueue(PacketPtr(passing));
            });
        } else {
            node_.send(out, std::move(packet));
        }
        break;
    case RouteStep::Kind::ByLid:
        lrh.slid = node_.port(0).lid();
        lrh.dlid = step.lid;
        node_.send(node_.port(0), std::move(packet));
        break;
    case RouteStep::Kind::Invalid:
        node_.drop(*packet, {.id = "bad-directed-route",
                             .details = {{"node", node_.name()}},
                             .severity = Severity::Warning});
        break;
    }
}

void Agent::take(Port& ingress, PacketPtr packet) {
    node_.note_arrival(*packet);
    const wire::Method method = wire::method_of(packet->payload);
    if (wire::is_response(method) || method == wire::Method::Trap) {
        if (listeners_.empty() || !offer(received_at(end_port(ingress), *packet))) {
            tell_manager(end_port(ingress), *packet);
        }
    } else if (busy_until_ - node_.now() >= most_smps_waiting * answer_time) {
        ingress.overflow(std::move(packet));
    } else {
        busy_until_ = std::max(busy_until_, node_.now()) + answer_time;
        node_.engine().at(busy_until_, [this, &ingress, waiting = packet.release()] {
            serve(ingress, *PacketPtr(waiting));
        });
    }
}

void Agent::tell_manager(Port& port, const Packet& packet) {
    Client* manager = manager_at(port);
    auto smp = wire::parse_smp(packet.payload);
    if (manager == nullptr || !smp) {
        return;
    }
    if (smp->method != wire::Method::Trap) {
        manager->on_response(*smp, packet.cause);
        return;
    }
    smp->method = wire::Method::TrapRepress;
    send(port, {.lid = packet.headers.lrh.slid}, wire::emit(*smp), packet.cause);
    manager->on_trap(wire::unpack<wire::Notice>(smp->data), packet.cause);
}

void Agent::serve(Port& ingress, Packet& packet) {
    Port& port = end_port(ingress);
    const ReceivedMad request = received_at(port, packet);
    auto smp = wire::parse_smp(packet.payload);
    if (!smp || !node_.has_power() || !passes_m_key_check(port, packet, *smp)) {
        return;
    }
    if (smp->method == wire::Method::TrapRepress) {
        if (!offer(request)) {
            traps_.repress(smp->transaction);
        }
        return;
    }
    if (const auto status = check_request(request.header); status != wire::MadStatus::Ok) {
        send(port, request.from, refusal_of(request, status), packet.cause);
        return;
    }
    if (smp->attribute == wire::SmInfo::attribute && offer(request)) {
        return;
    }
    Client* manager = smp->attribute == wire::SmInfo::attribute ? manager_at(port) : nullptr;
    smp->status = manager != nullptr ? manager->on_sm_info(*smp, packet.cause)
                                     : attributes_.answer(*smp, ingress, packet.cause);
    smp->method = wire::Method::GetResponse;
    smp->returning = smp->directed;
    send(port, request.from, wire::emit(*smp), packet.cause);
}

bool Agent::passes_m_key_check(Port& port, Packet& packet, const wire::Smp& smp) {
    if (attributes_.admits(smp, port)) {
        return true;
    }
    traps_.raise(port,
                 {.trap = wire::Trap::BadMKey,
                  .offender = {.slid = packet.headers.lrh.slid,
                               .key = smp.m_key,
                               .method = smp.method,
                               .attribute = smp.attribute,
                               .modifier = smp.modifier}},
                 packet.cause);
    node_.drop(
        packet,
        {.id = "bad-mkey", .details = {{"end", port.name()}}, .severity = Severity::Warning});
    return false;
}

// ---- QP1.

bool Agent::on_general_packet(Port& port, Packet& packet) {
    if (packet.payload.size() != wire::mad_size) {
        return false;
    }
    // An adapter has made this check already.
    if (switch_ != nullptr && !port.pkeys().match(packet.bth().pkey)) {
        node_.note_violation(port, packet, Violation::PKey);
        node_.drop(packet, {.id = "mad-pkey",
                            .details = {{"end", port.name()},
                                        {"pkey", packet.bth().pkey},
                                        {"table", port.pkeys()}},
                            .severity = Severity::Warning});
        return true;
    }
    const ReceivedMad mad = received_at(port, packet);
    const wire::MadClass kind = mad.header.mad_class;
    const bool is_request = !wire::is_response(mad.header.method);
    if (kind == wire::MadClass::Performance && is_request) {
        answer(mad, answer_counters(mad));
        return true;
    }
    if (offer(mad) || kind == wire::MadClass::Performance) {
        return true;
    }
    if (kind == wire::MadClass::Ping && mad.header.method == wire::Method::Get) {
        // Linux answers so for any request that no program has registered for.
        answer(mad, refusal_of(mad, wire::MadStatus::UnsupportedAttribute));
        node_.report({.id = "no-ibping-server",
                      .details = {{"end", port.name()}},
                      .severity = Severity::Warning},
                     mad.cause, port.lid().value);
        return true;
    }
    return false;
}

void Agent::answer(const ReceivedMad& request, const wire::MadBytes& mad) {
    PacketPtr packet = make_packet(request.port, request.from, mad, request.cause);
    node_.engine().after(answer_time, [this, &port = request.port, ready = packet.release()] {
        node_.send(port, PacketPtr(ready));
    });
}

wire::MadBytes Agent::answer_counters(const ReceivedMad& request) {
    if (const auto status = check_request(request.header); status != wire::MadStatus::Ok) {
        return refusal_of(request, status);
    }
    if (auto query = wire::parse_performance(request.bytes)) {
        query->status = performance_.answer(*query, request.port);
        query->method = wire::Method::GetResponse;
        return wire::emit(*query);
    }
    return refusal_of(request, wire::MadStatus::UnsupportedAttribute);
}

// ---- What the node tells it.

void Agent::on_link_changed(Port& port) {
    if (switch_ != nullptr) {
        attributes_.note_link_change();
        traps_.raise(node_.port(0), {.trap = wire::Trap::LinkState});
    } else if (Client* manager = manager_at(port)) {
        manager->on_own_link_changed();
    }
}

void Agent::on_violation(Port& port, const Packet& packet, Violation kind) {
    const bool is_pkey = kind == Violation::PKey;
    const wire::Trap bad_pkey =
        &port == &end_port(port) ? wire::Trap::BadPKey : wire::Trap::SwitchBadPKey;
    const auto& [lrh, transport, grh] = packet.headers;
    traps_.raise(
        end_port(port),
        {.trap = is_pkey ? bad_pkey : wire::Trap::BadQKey,
         .offender = {.slid = lrh.slid,
                      .dlid = lrh.dlid,
                      .key = is_pkey ? transport.bth.pkey.value : transport.deth.qkey.value,
                      .service_level = lrh.service_level,
                      .source_qp = transport.deth.source_qp,
                      .dest_qp = transport.bth.dest_qp},
         .port = port.number()},
        packet.cause);
}

void Agent::on_power(bool /*on*/) {
    attributes_.reset();
    performance_.reset();
    traps_.clear();
    if (Client* manager = manager_at(node_.port(0))) {
        manager->on_own_link_changed();
    }
}

} // namespace rdmalab::sim
