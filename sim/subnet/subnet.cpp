#include "sim/subnet/subnet.hpp"

#include <algorithm>

namespace rdmalab::sim {

fabric::LinkRate Subnet::KnownPort::rate() const {
    fabric::LinkRate active = info.value().rate();
    active.generation = is_fdr10 ? fabric::Generation::Fdr10 : active.generation;
    return active;
}

std::string Subnet::Vertex::name() const {
    return fmt::format("{} ({})", description, to_text(node.port_guid));
}

const Subnet::Vertex* Subnet::find(Lid lid) const {
    const auto found =
        std::ranges::find_if(vertices, [&](const Vertex& vertex) { return vertex.owns(lid); });
    return found == vertices.end() ? nullptr : &*found;
}

const Subnet::Vertex* Subnet::find(Guid port_guid) const {
    const auto found = std::ranges::find(
        vertices, port_guid, [](const Vertex& vertex) { return vertex.node.port_guid; });
    return found == vertices.end() ? nullptr : &*found;
}

std::optional<std::vector<Subnet::Neighbour>> Subnet::path(const Vertex& from, Lid to) const {
    std::vector<Neighbour> exits;
    for (const Vertex* at = &from; !at->owns(to);) {
        const bool forwards = at->is_switch() ? to.value < at->table.size() : exits.empty();
        if (!forwards || exits.size() > vertices.size()) {
            return std::nullopt;
        }
        const PortNumber out = at->is_switch() ? at->table[to.value] : at->node.local_port;
        if (out >= at->ports.size() || !at->ports[out].neighbour) {
            return std::nullopt;
        }
        exits.push_back({index_of(*at), out});
        at = &vertices[at->ports[out].neighbour->vertex];
    }
    return exits;
}

std::vector<PKey> in_use(std::vector<PKey> pkeys) {
    while (!pkeys.empty() && pkeys.back() == PKey{}) {
        pkeys.pop_back();
    }
    return pkeys;
}

} // namespace rdmalab::sim
