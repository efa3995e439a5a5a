#include "core/wire/headers.hpp"
#include "sim/link/partition_table.hpp"
#include "sim/sa/query.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

using PathField = wire::PathRecord::Component;

/// A port, and those of its LIDs that a request means.
struct PathEnd {
    const Subnet::Vertex* vertex;
    Lid first;
    std::size_t count;

    Lid lid(std::size_t n) const { return id_at<Lid>(first.value + n % count); }
};

/// Nothing, if no port has the GID.
std::optional<std::vector<PathEnd>> ends_named(const SaQuery& query, std::optional<Gid> gid,
                                               std::optional<Lid> lid) {
    const Subnet::Vertex* named = gid ? query.owner_of(*gid) : nullptr;
    if (gid && named == nullptr) {
        return std::nullopt;
    }
    std::vector<PathEnd> ends;
    for (const Subnet::Vertex& vertex : query.subnet.vertices) {
        if (vertex.lid != Lid{} && (!gid || &vertex == named) && (!lid || vertex.owns(*lid)) &&
            query.may_see(vertex)) {
            ends.push_back({&vertex, lid.value_or(vertex.lid), lid ? 1 : vertex.lid_count()});
        }
    }
    return ends;
}

/// What the narrowest of some ports allow.
struct PathLimits {
    std::uint8_t mtu = number_of(Mtu::Bytes4096);
    std::uint8_t rate = 0;

    void include(const Subnet::KnownPort& port) {
        if (port.info) {
            const std::uint8_t own = wire::rate_code(port.info->rate());
            mtu = std::min(mtu, number_of(port.info->neighbor_mtu));
            rate = rate == 0 || wire::rate_of_code(own) < wire::rate_of_code(rate) ? own : rate;
        }
    }
};

double size_of_lifetime(std::uint8_t code) {
    return code + 1;
}

/// That of the request, or else that of the partition.
std::uint8_t service_level_in(const SaQuery& query, PKey pkey) {
    if (query.has(PathField::ServiceLevel)) {
        return std::get<wire::PathRecord>(query.request.record).service_level;
    }
    for (const fabric::Partition& partition : query.settings.partitions) {
        if (partition_of(partition.pkey) == partition_of(pkey)) {
            return static_cast<std::uint8_t>(partition.flags.sl);
        }
    }
    return 0;
}

std::optional<wire::PathRecord> path_between(const SaQuery& query, const Subnet::Vertex& from,
                                             Lid slid, const Subnet::Vertex& to, Lid dlid) {
    const auto& asked = std::get<wire::PathRecord>(query.request.record);
    const bool has_pkey = query.has(PathField::PartitionKey);
    const auto pkey = shared_pkey(from, to, has_pkey ? std::optional(asked.pkey) : std::nullopt);
    const auto exits = query.subnet.path(from, dlid);
    const bool is_reversible = query.subnet.path(to, slid).has_value();
    if (!pkey || !exits ||
        (query.has(PathField::Reversible) && asked.reversible && !is_reversible)) {
        return std::nullopt;
    }
    const std::uint8_t service_level = service_level_in(query, *pkey);
    if (query.settings.qos.sl_to_vl.at(service_level) == wire::management_lane) {
        return std::nullopt;
    }
    PathLimits limits;
    for (const auto& [vertex, port] : *exits) {
        limits.include(query.subnet.vertices[vertex].ports[port]);
    }
    if (exits->empty()) {
        limits.include(from.ports[from.addressed_port()]);
    }
    const auto mtu = query.choose(PathField::MtuSelector, asked.mtu, limits.mtu, size_of_mtu);
    const auto rate =
        query.choose(PathField::RateSelector, asked.rate, limits.rate, wire::rate_of_code);
    const auto lifetime =
        query.choose(PathField::LifetimeSelector, asked.packet_lifetime,
                     exits->empty() ? 0 : SaQuery::packet_lifetime, size_of_lifetime);
    if (!mtu || !rate || !lifetime) {
        return std::nullopt;
    }
    return wire::PathRecord{.service = asked.service,
                            .dgid = query.gid_of(to),
                            .sgid = query.gid_of(from),
                            .dlid = dlid,
                            .slid = slid,
                            .traffic_class = asked.traffic_class,
                            .reversible = is_reversible,
                            .pkey = has_pkey ? asked.pkey : *pkey,
                            .service_level = service_level,
                            .mtu = wire::exactly(*mtu),
                            .rate = wire::exactly(*rate),
                            .packet_lifetime = wire::exactly(*lifetime)};
}

// With an LMC, the paths that share neither of their LIDs come first.
void add_paths(const SaQuery& query, const PathEnd& from, const PathEnd& to, std::size_t most,
               std::vector<wire::SaRecord>& paths) {
    const std::size_t disjoint = std::min(from.count, to.count);
    const std::size_t turns = std::max(from.count, to.count);
    for (std::size_t n = 0; n < turns * disjoint && most > 0; ++n) {
        const std::size_t narrow = n % disjoint;
        const std::size_t wide = narrow + n / disjoint;
        const bool is_to_wide = to.count == turns;
        if (auto path = path_between(query, *from.vertex, from.lid(is_to_wide ? narrow : wide),
                                     *to.vertex, to.lid(is_to_wide ? wide : narrow))) {
            path->preference = static_cast<std::uint8_t>(n / disjoint);
            paths.emplace_back(*path);
            --most;
        }
    }
}

} // namespace

SaAnswer find_paths(const SaQuery& query) {
    const auto& asked = std::get<wire::PathRecord>(query.request.record);
    const auto given = [&](PathField field, auto value) {
        return query.has(field) ? std::optional(value) : std::nullopt;
    };
    const auto sources =
        ends_named(query, given(PathField::Sgid, asked.sgid), given(PathField::Slid, asked.slid));
    const auto targets =
        ends_named(query, given(PathField::Dgid, asked.dgid), given(PathField::Dlid, asked.dlid));
    if (!sources || !targets) {
        return {.status = wire::MadStatus::InvalidGid};
    }
    std::size_t most = query.has(PathField::Paths) ? asked.paths : SaQuery::most_records;
    most = query.request.method == wire::Method::Get ? 1 : most;
    SaAnswer answer;
    for (const PathEnd& from : *sources) {
        for (const PathEnd& to : *targets) {
            add_paths(query, from, to, most, answer.records);
            if (answer.records.size() > SaQuery::most_records) {
                return {.status = wire::MadStatus::NoResources};
            }
        }
    }
    return answer;
}

} // namespace rdmalab::sim
