#include "sim/cm/connection_manager.hpp"

#include "sim/tcpip/local_ports.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

using State = ConnectionManager::State;

std::string_view name_of(State state) {
    constexpr auto texts = std::to_array<std::string_view>(
        {"IDLE", "ADDR_BOUND", "LISTEN", "ADDR_QUERY", "ADDR_RESOLVED", "ROUTE_QUERY",
         "ROUTE_RESOLVED", "REQ_SENT", "REP_RCVD", "REQ_RCVD", "REP_SENT", "ESTABLISHED",
         "DREQ_SENT", "DREQ_RCVD", "TIMEWAIT"});
    return texts.at(number_of(state));
}

} // namespace

ConnectionManager::ConnectionManager(World& world, HostId host, const Interfaces& interfaces)
    : host_(host), site_(world, host, std::nullopt), interfaces_(interfaces),
      random_(world.seed, std::uint64_t{2} << 32U | host.value),
      id_mask_(static_cast<std::uint32_t>(random_.next())),
      transactions_(std::uint64_t{host.value + 1} << 32U) {
    Adapter* previous = nullptr;
    for (const Interface& interface : interfaces.of(host)) {
        if (interface.adapter != nullptr && interface.adapter != previous) {
            interface.adapter->listen(*this);
        }
        previous = interface.adapter;
    }
}

ConnectionManager::Id& ConnectionManager::create(QpType type, Owner& owner) {
    Id& id = ids_.add(ids_.next_key(), type, &owner);
    id.receive_psn = Psn(random_.below(Psn::modulus));
    return id;
}

void ConnectionManager::destroy(Id& id) {
    hang_up(id);
    while (!id.groups.empty()) {
        leave_multicast(id, id.groups.back());
    }
    for (const CmEvent& unread : id.events) {
        if (unread.request) {
            destroy(ids_[*unread.request]);
        }
    }
    ids_.erase(id.number);
}

void ConnectionManager::raise(Id& id, CmEvent event, IpAddress group) const {
    id.events.push_back({std::move(event), group});
    id.owner->known.learn(heard_);
    id.owner->changed.notify();
    if (id.on_event) {
        id.on_event();
    }
}

AddressVector ConnectionManager::Id::way_to_peer() const {
    return roce ? roce->vector
                : AddressVector{.dlid = path.dlid,
                                .service_level = path.service_level,
                                .port = interface->port->number(),
                                .source_path_bits = path_bits(*interface->port, path.slid)};
}

Errno ConnectionManager::expect(const Id& id, CmCall call, std::initializer_list<State> states,
                                Cause event) const {
    if (std::ranges::count(states, id.state) > 0) {
        return Errno::Ok;
    }
    return site_.refuse(
        Errno::Invalid,
        {.id = "cm-wrong-state", .details = {{"call", call}, {"state", name_of(id.state)}}}, event);
}

ConnectionManager::Id*
ConnectionManager::find_id(const std::function<bool(const Id&)>& matches) const {
    Id* found = nullptr;
    ids_.for_each([&](Id& id) { found = found == nullptr && matches(id) ? &id : found; });
    return found;
}

Errno ConnectionManager::bind(Id& id, SocketAddress address) {
    if (const Errno error = expect(id, CmCall::Bind, {State::Idle}); error != Errno::Ok) {
        return error;
    }
    const bool is_wildcard = address.ip.is_any() || address.ip == loopback;
    const Interface* interface = interfaces_.find(address.ip);
    if (!is_wildcard && (interface == nullptr || interface->host != host_)) {
        return site_.refuse(Errno::AddressUnavailable,
                            {.id = "cm-not-own-address",
                             .details = {{"address", address.ip},
                                         {"own", interfaces_.of(host_).front().address()}}});
    }
    if (!is_wildcard && !interface->offers_rdma()) {
        return site_.refuse(Errno::NoDevice, explain_no_device(*interface));
    }
    const Errno error = claim_port(id, {is_wildcard ? IpAddress{} : address.ip, address.port});
    if (error == Errno::Ok) {
        id.interface = interface;
        id.path.pkey = interface != nullptr ? interface->partition() : default_pkey;
        id.state = State::Bound;
    }
    return error;
}

const ConnectionManager::Id* ConnectionManager::rival(const Id& id, SocketAddress address,
                                                      bool may_share) const {
    return find_id([&](const Id& other) {
        return &other != &id && other.holds_port && other.type == id.type &&
               other.local.port == address.port && !(may_share && other.options.reuses_address) &&
               (other.local.ip == address.ip || other.local.ip.is_any() || address.ip.is_any());
    });
}

Errno ConnectionManager::refuse_port(SocketAddress address, const Id& holder) const {
    const bool is_exact = !address.ip.is_any() && holder.local.ip == address.ip;
    return site_.refuse(
        is_exact ? Errno::AddressInUse : Errno::AddressUnavailable,
        {.id = "cm-port-in-use", .details = {{"address", address}, {"holder", holder.local}}});
}

Errno ConnectionManager::claim_port(Id& id, SocketAddress address) {
    const bool may_choose = address.port == 0;
    const auto holder = [&] {
        return rival(id, address, id.options.reuses_address && !may_choose);
    };
    const std::uint32_t start = random_.below(local_port_count);
    for (std::uint32_t i = 0; may_choose && i < local_port_count && (i == 0 || holder() != nullptr);
         ++i) {
        address.port = nth_local_port(start + i);
    }
    if (const Id* other = holder()) {
        return refuse_port(address, *other);
    }
    id.local = address;
    id.holds_port = true;
    return Errno::Ok;
}

Errno ConnectionManager::listen(Id& id) {
    const Errno error =
        id.state == State::Idle ? bind(id, {}) : expect(id, CmCall::Listen, {State::Bound});
    if (error != Errno::Ok) {
        return error;
    }
    // A listener shares its port with nobody.
    if (const Id* other = rival(id, id.local, /*may_share=*/false)) {
        return refuse_port(id.local, *other);
    }
    id.options.reuses_address = false;
    id.state = State::Listening;
    return Errno::Ok;
}

driver::Outcome<QpAttributes> ConnectionManager::qp_attributes(const Id& id, QpState state) const {
    const bool has_peer = id.state >= State::ReplyReceived;
    if (id.interface == nullptr) {
        return tl::make_unexpected(site_.refuse(Errno::Invalid, {.id = "cm-no-device"}));
    }
    if (id.type == QpType::Rc && state != QpState::Init && !has_peer) {
        return tl::make_unexpected(expect(id, CmCall::Accept, {State::RequestReceived}));
    }
    const PortNumber port = id.interface->port->number();
    const std::uint16_t pkey_index =
        id.interface->is_ethernet() ? 0
                                    : id.interface->port->pkeys().find(id.path.pkey).value_or(0);
    if (id.type != QpType::Rc) {
        switch (state) {
        case QpState::Init:
            return QpAttributes{
                .state = state, .pkey_index = pkey_index, .port = port, .qkey = id.options.qkey};
        case QpState::Rts: return QpAttributes{.state = state, .sq_psn = Psn{}};
        default: return QpAttributes{.state = state};
        }
    }
    const ConnectionParameters& settled = id.settled;
    if (state == QpState::Init) {
        Flags<Access> access = has_peer ? Access::RemoteWrite : Flags<Access>{};
        if (has_peer && settled.responder_resources > 0) {
            access |= Access::RemoteRead | Access::RemoteAtomic;
        }
        return QpAttributes{
            .state = state, .pkey_index = pkey_index, .port = port, .access = access};
    }
    if (state == QpState::Rtr) {
        return QpAttributes{.state = state,
                            .path = id.way_to_peer(),
                            .path_mtu = static_cast<Mtu>(id.path.mtu.value),
                            .dest_qpn = id.remote_qp,
                            .rq_psn = id.receive_psn,
                            .max_dest_rd_atomic = settled.responder_resources,
                            .min_rnr_timer = 0};
    }
    return QpAttributes{.state = state,
                        .sq_psn = id.send_psn,
                        .timeout = id.options.ack_timeout.value_or(id.ack_timeout),
                        .retry_count = settled.retry_count,
                        .rnr_retry = settled.rnr_retry_count,
                        .max_rd_atomic = settled.initiator_depth};
}

bool ConnectionManager::on_mad(Port& port, Packet& packet) {
    if (const auto mad = wire::parse_cm(packet.payload)) {
        const Interface& interface =
            *std::ranges::find(interfaces_.of(host_), &port, &Interface::port);
        heard_.learn(packet.provenance.known);
        const auto take = [this, &interface, taken = *mad,
                           cause = packet.cause](const MadRoute& from) {
            const Arrival arrival{interface, from, taken.transaction, cause};
            std::visit([&](const auto& message) { on(arrival, message); }, taken.message);
        };
        if (packet.frame) {
            find_way_back(interface, packet, take);
        } else {
            take({packet.headers.lrh.slid, packet.bth().pkey, packet.headers.lrh.service_level});
        }
        return true;
    }
    const auto mad = wire::parse_sa(packet.payload);
    // The upper half of a transaction's id names its client, which may be IPoIB.
    if (!mad || mad->transaction >> 32U != transactions_ >> 32U ||
        (mad->method != wire::Method::GetResponse && mad->method != wire::Method::DeleteResponse)) {
        return false;
    }
    on_answer(*mad);
    return true;
}

} // namespace rdmalab::sim
