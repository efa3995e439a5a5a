// rdma_resolve_addr: from an IP address to the own port, and to the peer's GID or MAC address.

#include "sim/adapter/addressing/next_hop.hpp"
#include "sim/adapter/addressing/peers.hpp"
#include "sim/cm/connection_manager.hpp"
#include "sim/ethernet/arp.hpp"

namespace rdmalab::sim {
namespace {

/// What programs usually give rdma_resolve_addr.
constexpr Duration resolution_timeout = 2s;

} // namespace

Errno ConnectionManager::resolve_address(Id& id, SocketAddress peer, IpAddress source) {
    const Errno error = id.state == State::Idle
                            ? bind(id, {.ip = source})
                            : expect(id, CmCall::ResolveAddress, {State::Bound});
    if (error != Errno::Ok) {
        return error;
    }
    id.state = State::ResolvingAddress;
    id.peer = peer;
    find_neighbour(id, arp::most_requests);
    return Errno::Ok;
}

void ConnectionManager::find_neighbour(Id& id, unsigned tries) {
    const Interface* own =
        id.interface != nullptr ? id.interface : interfaces_.towards(host_, id.peer.ip);
    const Interface* other = id.peer.ip == loopback ? own : interfaces_.find(id.peer.ip);
    if (other != nullptr && other->port == nullptr) {
        fail_to_resolve(id, Errno::NoDevice, explain_no_device(*other));
    } else if (auto problem = interfaces_.explain_no_rdma(host_)) {
        fail_to_resolve(id, Errno::NoDevice, std::move(*problem));
    } else if (own == nullptr || !own->is_up()) {
        fail_to_resolve(id, Errno::NetworkUnreachable, {.id = "cm-no-active-port"});
    } else if (!own->offers_rdma()) {
        fail_to_resolve(id, Errno::NoDevice, explain_no_device(*own));
    } else {
        id.peer.ip = other != nullptr ? other->address() : id.peer.ip;
        own->is_ethernet() ? find_on_ethernet(id, *own)
                           : find_on_infiniband(id, *own, other, tries);
    }
}

/// Looking the peer up in the address plan stands in for IPoIB's ARP.
void ConnectionManager::find_on_infiniband(Id& id, const Interface& own, const Interface* other,
                                           unsigned tries) {
    const IpAddress address = id.peer.ip;
    const bool is_near = fabric::ipoib_subnet.contains(address);
    const auto gateway = gateway_towards(*own.port, address);
    if (address.is_multicast() || (other != nullptr && own.shares_ib_subnet(*other))) {
        id.path = {.dgid = other != nullptr ? other->port->gid() : Gid{},
                   .sgid = own.port->gid(),
                   .pkey = own.partition()};
        finish_resolving(id, own);
    } else if (gateway) {
        // Linux takes any gateway for an InfiniBand router, and has nobody to ask for its GID.
        fail_to_resolve(id, Errno::AddressUnavailable,
                        {.id = "cm-beyond-gateway",
                         .details = {{"address", address}, {"gateway", *gateway}},
                         .because = report_stranger(*own.adapter, Gid::from(address))});
    } else if (is_near && tries > 1) {
        site_.engine().after(arp::request_interval, [this, number = id.number, tries] {
            if (Id* waiting = ids_.find(number)) {
                find_neighbour(*waiting, tries - 1);
            }
        });
    } else if (is_near && other != nullptr && other->is_up()) {
        fail_to_resolve(
            id, Errno::TimedOut,
            {.id = "cm-other-subnet", .details = {{"address", address}, {"own", own.address()}}});
    } else if (is_near) {
        fail_to_resolve(id, Errno::TimedOut,
                        {.id = "cm-no-neighbour", .details = {{"address", address}}});
    } else {
        fail_without_route(id, own);
    }
}

void ConnectionManager::find_on_ethernet(Id& id, const Interface& own) {
    const IpAddress address = id.peer.ip;
    const bool is_routed = gateway_towards(*own.port, address).has_value();
    if (!is_routed && !address.is_multicast() && !own.plan().subnet.contains(address)) {
        fail_without_route(id, own);
        return;
    }
    // Only v2 can cross a router, so Linux picks it then whatever the default is.
    const GidType type = is_routed ? GidType::RoceV2 : usual_gid(*own.port).type;
    const GlobalRoute route{.dgid = Gid::from(address),
                            .sgid_index =
                                find_gid(*own.port, Gid::from(own.address()), type).value()};
    id.transaction = ++transactions_;
    find_next_hop(*own.adapter, *own.port, route, {},
                  [this, &own, route, attempt = id.transaction](MacAddress hop) {
                      if (Id* asker = resolving(attempt)) {
                          asker->roce = Path::from(
                              *own.port, {.port = own.port->number(), .global = route}, hop);
                          finish_resolving(*asker, own);
                      }
                  });
    site_.engine().after(resolution_timeout, [this, &own, attempt = id.transaction] {
        if (Id* asker = resolving(attempt)) {
            fail_to_resolve(*asker, Errno::TimedOut,
                            explain_no_next_hop(*own.adapter, *own.port, Gid::from(asker->peer.ip),
                                                resolution_timeout));
        }
    });
}

ConnectionManager::Id* ConnectionManager::resolving(std::uint64_t attempt) const {
    return find_id([&](const Id& id) {
        return id.state == State::ResolvingAddress && id.transaction == attempt;
    });
}

void ConnectionManager::finish_resolving(Id& id, const Interface& own) const {
    id.interface = &own;
    id.local.ip = own.address();
    id.state = State::AddressResolved;
    raise(id, {.type = CmEventType::AddressResolved});
}

void ConnectionManager::fail_to_resolve(Id& id, Errno error, Problem problem) const {
    site_.report(std::move(problem));
    id.state = State::Bound;
    raise(id, {.type = CmEventType::AddressError, .error = error});
}

void ConnectionManager::fail_without_route(Id& id, const Interface& own) const {
    fail_to_resolve(id, Errno::NetworkUnreachable,
                    {.id = "cm-no-route",
                     .details = {{"address", id.peer.ip},
                                 {"interface", own.name()},
                                 {"subnet", to_text(own.plan().subnet)}},
                     .because = report_stranger(*own.adapter, Gid::from(id.peer.ip))});
}

Problem ConnectionManager::explain_no_device(const Interface& interface) const {
    const Interface* right = interfaces_.usual(interface.host);
    const std::string& owner = site_.world().fabric()[interface.host].name;
    Problem problem{.id = "cm-plain-address",
                    .details = {{"address", interface.address()},
                                {"owner", owner},
                                {"interface", interface.name()}}};
    if (interface.port == nullptr && right != nullptr) {
        problem.id = "cm-management-address";
        problem.details.insert(problem.details.end(),
                               {{"right", right->address()}, {"right_interface", right->name()}});
    }
    return problem;
}

} // namespace rdmalab::sim
