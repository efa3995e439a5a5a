// What the kernel checks of an address vector, before it resolves it.

#include "sim/adapter/adapter.hpp"
#include "sim/adapter/addressing/gid_table.hpp"
#include "sim/adapter/addressing/next_hop.hpp"
#include "sim/adapter/addressing/peers.hpp"
#include "sim/adapter/verbs/limits.hpp"

namespace rdmalab::sim {
namespace {

constexpr std::uint8_t largest_service_level = 15;

using Rejection = Adapter::Rejection;

std::optional<Rejection> check_roce_route(const Port& port, const GlobalRoute& route) {
    const auto source = gid_entry(port, route.sgid_index);
    if (!source) {
        return Rejection{
            Errno::NoData,
            {.id = "empty-gid",
             .details = {{"index", route.sgid_index}, {"usual", usual_gid(port).index}}}};
    }
    if (!needs_route(source->type, route.dgid)) {
        return std::nullopt;
    }
    const auto reject = [&](Errno error, std::string_view id, const Gid& fitting) {
        const auto right = find_gid(port, fitting, usual_gid(port).type).value_or(0);
        return Rejection{error,
                         {.id = id,
                          .details = {{"index", route.sgid_index},
                                      {"sgid", source->gid},
                                      {"dgid", route.dgid},
                                      {"right", right}}}};
    };
    const bool is_from_ipv4 = source->gid.ipv4().has_value();
    if (route.dgid.ipv4()) {
        return is_from_ipv4
                   ? std::nullopt
                   : std::optional(reject(Errno::Invalid, "gid-not-ipv4", usual_gid(port).gid));
    }
    if (!route.dgid.is_link_local()) {
        return reject(is_from_ipv4 ? Errno::Invalid : Errno::NetworkUnreachable, "gid-unknown", {});
    }
    return is_from_ipv4 ? std::optional(reject(Errno::Invalid, "gid-not-link-local",
                                               Gid::from(port.mac_address())))
                        : std::nullopt;
}

} // namespace

std::optional<Problem> Adapter::check_port(PortNumber number) const {
    if (has_port(number)) {
        return std::nullopt;
    }
    return Problem{.id = "no-such-port", .details = {{"port", number}, {"ports", port_count()}}};
}

std::optional<Rejection> Adapter::check_path(const AddressVector& path) const {
    auto problem = check_port(path.port);
    if (!problem) {
        problem = first_over_limit({{"sl", path.service_level, largest_service_level},
                                    {"sgid_index", path.global ? path.global->sgid_index : 0,
                                     gid_table_length(port(path.port)) - 1}});
    }
    if (problem) {
        return Rejection{Errno::Invalid, std::move(*problem)};
    }
    const Port& from = port(path.port);
    if (!from.is_ethernet()) {
        return std::nullopt;
    }
    if (!path.global) {
        return Rejection{Errno::Invalid,
                         {.id = "roce-needs-gid",
                          .details = {{"port", path.port}, {"usual", usual_gid(from).index}}}};
    }
    return check_roce_route(from, *path.global);
}

Errno Adapter::refuse_path(const AddressVector& path, Rejection rejection, Cause call) const {
    if (path.global && has_port(path.port) && port(path.port).is_ethernet()) {
        rejection.problem.because = report_stranger(*this, path.global->dgid);
    }
    return refuse(rejection.error, std::move(rejection.problem), call);
}

} // namespace rdmalab::sim
