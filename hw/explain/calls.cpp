#include "hw/explain/calls.hpp"

#include "core/verbs/transitions.hpp"
#include "hw/explain/requests.hpp"

#include <unistd.h>

#include <algorithm>

namespace rdmalab::hw::explain {
namespace {

using trace::Finding;

struct Limit {
    std::string_view name;
    std::optional<std::uint64_t> given;
    std::uint64_t most;
};

Reason over_limit(std::initializer_list<Limit> limits) {
    const auto* const over =
        std::ranges::find_if(limits, [](const Limit& limit) { return limit.given > limit.most; });
    if (over == limits.end()) {
        return std::nullopt;
    }
    return Finding{.id = "over-limit",
                   .details = {{"name", over->name},
                               {"given", over->given.value_or(0)},
                               {"limit", over->most}}};
}

std::uint64_t pinned_by(std::uint64_t address, std::uint64_t length) {
    const auto page = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
    return (address % page + length + page - 1) / page * page;
}

Reason broken_rule(End end, const QpAttributes& change) {
    const QpState from = end.on.state_of(end.qp);
    const QpState to = change.state.value_or(from);
    Finding finding{.details = {{"from", from}, {"to", to}, {"type", end.qp.setup.type}}};
    const auto transition = find_transition(end.qp.setup.type, from, to);
    const QpMask given = change.mask().without(QpAttribute::State);
    QpMask culprits;
    if (!transition) {
        finding.id = "bad-transition";
    } else if (culprits = transition->required.without(given); !culprits.empty()) {
        finding.id = "missing-attributes";
    } else if (culprits = given.without(transition->required | transition->optional);
               !culprits.empty()) {
        finding.id = "extra-attributes";
    } else if (from == QpState::Sqd &&
               end.on.device->query_qp(end.qp.number).value_or(driver::QpStatus{}).draining) {
        finding.id = "still-draining";
    } else if (change.current_state.value_or(from) != from) {
        return Finding{
            .id = "wrong-current-state",
            .details = {{"given", change.current_state.value_or(from)}, {"state", from}}};
    } else {
        return std::nullopt;
    }
    finding.details.emplace_back("attributes", culprits);
    return finding;
}

Reason bad_value(End end, const QpAttributes& change, Errno error) {
    constexpr std::uint8_t five_bits = 31;
    constexpr std::uint8_t three_bits = 7;
    if (auto reason = no_such_port(end.on, change.port)) {
        return reason;
    }
    if (auto reason = change.path ? why_no_path(end.on, *change.path, error) : std::nullopt) {
        return reason;
    }
    if (const auto port = end.qp.attributes.port;
        change.path && port && *port != change.path->port) {
        return Finding{.id = "path-wrong-port",
                       .details = {{"given", change.path->port}, {"port", *port}}};
    }
    const DeviceAttributes limits = end.on.device->query_device();
    return over_limit({{"max_dest_rd_atomic", change.max_dest_rd_atomic, limits.max_qp_rd_atom},
                       {"max_rd_atomic", change.max_rd_atomic, limits.max_qp_init_rd_atom},
                       {"min_rnr_timer", change.min_rnr_timer, five_bits},
                       {"timeout", change.timeout, five_bits},
                       {"retry_cnt", change.retry_count, three_bits},
                       {"rnr_retry", change.rnr_retry, three_bits},
                       {"path_mtu", bytes_in(change.path_mtu.value_or(Mtu::Bytes256)),
                        bytes_in(end.on.attachment.port.mtu)}});
}

Finding too_many_entries(std::size_t given, std::uint32_t limit) {
    return {.id = "too-many-sges", .details = {{"given", given}, {"limit", limit}}};
}

Finding full_send_queue(const QpRecord& qp) {
    const bool can_drain = std::ranges::any_of(
        qp.sends, [&](const PendingSend& send) { return qp.is_signaled(send.request); });
    return {.id = can_drain ? "hw-sq-full" : "hw-sq-full-unsignaled",
            .details = {{"qp", qp.number}, {"capacity", qp.setup.capacity.max_send_wr}}};
}

/// Each is found when the later of its two values is set.
void compare(End sender, End receiver, QpMask sender_set, QpMask receiver_set,
             std::vector<Finding>& found) {
    const QpAttributes& from = sender.qp.attributes;
    const QpAttributes& to = receiver.qp.attributes;
    const auto warn = [&](std::string id, std::vector<trace::Detail> details) {
        details.insert(details.end(), {{"node", sender.on.name},
                                       {"qp", sender.qp.number},
                                       {"peer", receiver.on.name},
                                       {"peer_qp", receiver.qp.number}});
        found.push_back({std::move(id), trace::Severity::Warning, std::move(details)});
    };
    const auto is_news = [&](QpAttribute sent, QpAttribute accepted) {
        return from.mask().has(sent) && to.mask().has(accepted) &&
               (sender_set.has(sent) || receiver_set.has(accepted));
    };
    using enum QpAttribute;
    if (is_news(SqPsn, RqPsn) && sender.qp.setup.type == QpType::Rc && from.sq_psn != to.rq_psn) {
        warn("psn-mismatch", {{"sq_psn", *from.sq_psn}, {"rq_psn", *to.rq_psn}});
    }
    if (is_news(PathMtu, PathMtu) && from.path_mtu > to.path_mtu) {
        warn("mtu-mismatch", {{"mtu", *from.path_mtu}, {"peer_mtu", *to.path_mtu}});
    }
    const auto serves =
        to.access.value_or(Flags<Access>()) & (Access::RemoteRead | Access::RemoteAtomic);
    if (is_news(MaxRdAtomic, MaxDestRdAtomic) && !serves.empty() &&
        from.max_rd_atomic > to.max_dest_rd_atomic) {
        warn("read-depth-mismatch",
             {{"depth", *from.max_rd_atomic}, {"peer_depth", *to.max_dest_rd_atomic}});
    }
}

} // namespace

Finding call_failed(std::string_view verb, Errno error) {
    return {.id = "hw-call-failed", .details = {{"call", verb}, {"error", error}}};
}

Reason no_such_port(const DeviceRecord& on, std::optional<PortNumber> port) {
    const PortNumber ports = on.device->query_device().ports;
    if (!port || (*port >= 1 && *port <= ports)) {
        return std::nullopt;
    }
    return Finding{.id = "no-such-port", .details = {{"port", *port}, {"ports", ports}}};
}

Reason why_not_registered(const Records& records, std::span<const std::byte> memory,
                          Flags<Access> access, Errno error,
                          std::optional<std::uint64_t> locked_limit) {
    const Address address{reinterpret_cast<std::uintptr_t>(memory.data())};
    if (error == Errno::Fault) {
        return Finding{.id = "hw-cannot-pin",
                       .details = {{"address", address}, {"length", memory.size()}}};
    }
    if (access.has_any(Access::RemoteWrite | Access::RemoteAtomic) &&
        !access.has(Access::LocalWrite)) {
        return Finding{.id = "needs-local-write", .details = {{"access", access}}};
    }
    if (memory.empty()) {
        return Finding{.id = "empty-region"};
    }
    if (!locked_limit || (error != Errno::NoMemory && error != Errno::NotPermitted)) {
        return std::nullopt;
    }
    // The limit is the process's, so all hosts share it. An adapter's queues count too, unseen.
    std::uint64_t already = 0;
    for (const DeviceRecord& device : records.devices) {
        for (const auto& [lkey, record] : device.regions) {
            already += pinned_by(record.region.address.value, record.region.length);
        }
    }
    const std::uint64_t pinned = pinned_by(address.value, memory.size());
    return Finding{.id = "locked-memory",
                   .details = {{"length", memory.size()},
                               {"pinned", pinned},
                               {"already", already},
                               {"limit", *locked_limit}},
                   .likely = already + pinned <= *locked_limit};
}

Reason why_no_cq(const DeviceRecord& on, std::uint32_t entries) {
    return entries == 0 ? Finding{.id = "empty-cq"}
                        : over_limit({{"cqe", entries, on.device->query_device().max_cqe}});
}

Reason why_no_srq(const DeviceRecord& on, const SrqAttributes& attributes) {
    const DeviceAttributes limits = on.device->query_device();
    return over_limit({{"max_wr", attributes.max_wr, limits.max_srq_wr},
                       {"max_sge", attributes.max_sge, limits.max_srq_sge}});
}

Reason why_no_qp(const DeviceRecord& on, const QpSetup& setup, Errno error) {
    const DeviceAttributes limits = on.device->query_device();
    const QpCapacity& asked = setup.capacity;
    if (auto reason = over_limit({{"cap.max_send_wr", asked.max_send_wr, limits.max_qp_wr},
                                  {"cap.max_recv_wr", asked.max_recv_wr, limits.max_qp_wr},
                                  {"cap.max_send_sge", asked.max_send_sge, limits.max_sge},
                                  {"cap.max_recv_sge", asked.max_recv_sge, limits.max_sge}})) {
        return reason;
    }
    if (error != Errno::Invalid || asked.max_inline_data == 0) {
        return std::nullopt;
    }
    return Finding{
        .id = "hw-inline-limit", .details = {{"given", asked.max_inline_data}}, .likely = true};
}

Reason why_no_path(const DeviceRecord& on, const AddressVector& path, Errno error) {
    if (auto reason = no_such_port(on, path.port)) {
        return reason;
    }
    const auto& ports = on.attachment.device.ports;
    const auto port = std::ranges::find(ports, path.port, &PortInfo::number);
    if (port == ports.end()) {
        return std::nullopt;
    }
    const bool is_roce = port->link_layer == LinkLayer::Ethernet;
    if (!path.global) {
        return is_roce ? Finding{.id = "hw-roce-needs-gid", .details = {{"port", path.port}}}
                       : Reason();
    }
    const GlobalRoute& route = *path.global;
    Finding finding{.details = {{"index", route.sgid_index},
                                {"usual", on.attachment.gid.index},
                                {"dgid", route.dgid}}};
    const auto source = std::ranges::find(port->gids, route.sgid_index, &GidEntry::index);
    if (source == port->gids.end()) {
        finding.id = "hw-empty-gid";
    } else if (is_roce && source->gid.ipv4().has_value() != route.dgid.ipv4().has_value()) {
        finding.id = "hw-gid-family";
        finding.details.emplace_back("sgid", source->gid);
    } else if (error == Errno::TimedOut || error == Errno::NetworkUnreachable ||
               error == Errno::HostUnreachable) {
        finding.id = "hw-no-neighbour";
        finding.details.insert(finding.details.end(),
                               {{"interface", source->interface}, {"error", error}});
    } else {
        return std::nullopt;
    }
    return finding;
}

Reason why_in_use(const DeviceRecord& on, ObjectKind kind, std::uint32_t number) {
    std::vector<std::string> users;
    const auto list = [&](ObjectKind user, const auto& records, auto uses) {
        for (const auto& [id, record] : records) {
            if (uses(record)) {
                users.push_back(to_text(user) + " " + to_text(id));
            }
        }
    };
    using enum ObjectKind;
    const auto in_pd = [&](const auto& record) { return kind == Pd && record.pd.value == number; };
    list(Qp, on.qps, [&](const QpRecord& qp) {
        const QpSetup& setup = qp.setup;
        return in_pd(setup) || (kind == Srq && setup.srq == SrqId{number}) ||
               (kind == Cq && (setup.send_cq.value == number || setup.recv_cq.value == number));
    });
    list(Mw, on.windows, [&](const WindowRecord& window) {
        return in_pd(window) || (kind == Mr && window.binding && !window.closed &&
                                 window.binding->range.lkey.value == number);
    });
    list(Cq, on.cqs,
         [&](const CqRecord& cq) { return kind == Channel && cq.channel == ChannelId{number}; });
    list(Mr, on.regions, in_pd);
    list(Srq, on.srqs, in_pd);
    list(Ah, on.handles, in_pd);
    if (kind == Qp) {
        if (const auto& groups = on.qps.at({number}).groups; !groups.empty()) {
            return Finding{.id = "qp-attached",
                           .details = {{"qp", Qpn{number}}, {"group", *groups.begin()}}};
        }
    }
    if (users.empty()) {
        return std::nullopt;
    }
    return Finding{.id = "in-use", .details = {{"kind", kind}, {"users", first_few(users)}}};
}

Reason why_not_modified(End end, const QpAttributes& change, Errno error) {
    Reason reason = broken_rule(end, change);
    if (!reason) {
        reason = bad_value(end, change, error);
    }
    if (reason) {
        reason->details.emplace_back("qp", end.qp.number);
    }
    return reason;
}

Reason why_not_posted(End end, const SendRequest& request, Errno error) {
    const QpCapacity& capacity = end.qp.setup.capacity;
    if (const QpState state = end.on.state_of(end.qp); state < QpState::Rts) {
        return Finding{.id = "send-before-rts",
                       .details = {{"qp", end.qp.number}, {"state", state}}};
    }
    if (request.inline_data.empty() && request.local.size() > capacity.max_send_sge) {
        return too_many_entries(request.local.size(), capacity.max_send_sge);
    }
    if (request.inline_data.size() > capacity.max_inline_data) {
        return Finding{.id = "inline-too-long",
                       .details = {{"given", request.inline_data.size()},
                                   {"limit", capacity.max_inline_data}}};
    }
    if (error == Errno::NoMemory && end.qp.sends.size() >= capacity.max_send_wr) {
        return full_send_queue(end.qp);
    }
    if (!malformed(end, request, {}) && !misaligned(request)) {
        return std::nullopt;
    }
    return Finding{.id = "hw-malformed",
                   .details = {{"qp", end.qp.number},
                               {"type", end.qp.setup.type},
                               {"operation", request.operation},
                               {"length", message_length(request)},
                               {"error", error}}};
}

Reason why_not_posted(End end, const ReceiveRequest& request, Errno error) {
    const QpSetup& setup = end.qp.setup;
    if (setup.srq) {
        return Finding{.id = "receive-on-srq-qp",
                       .details = {{"qp", end.qp.number}, {"srq", *setup.srq}}};
    }
    if (end.on.state_of(end.qp) == QpState::Reset) {
        return Finding{.id = "receive-in-reset", .details = {{"qp", end.qp.number}}};
    }
    return why_not_posted(SrqAttributes{setup.capacity.max_recv_wr, setup.capacity.max_recv_sge},
                          request, error);
}

Reason why_not_posted(const SrqAttributes& queue, const ReceiveRequest& request, Errno error) {
    if (request.local.size() > queue.max_sge) {
        return too_many_entries(request.local.size(), queue.max_sge);
    }
    return error == Errno::NoMemory
               ? Finding{.id = "hw-rq-full", .details = {{"capacity", queue.max_wr}}}
               : Reason();
}

std::vector<Finding> disagreements(Records& records, End end, const QpAttributes& change) {
    std::vector<Finding> found;
    if (const Mtu port = end.on.attachment.local_port().mtu; change.path_mtu > port) {
        found.push_back({"hw-mtu-above-port",
                         trace::Severity::Warning,
                         {{"qp", end.qp.number}, {"mtu", *change.path_mtu}, {"port_mtu", port}}});
    }
    const auto peer = records.peer_of(end.qp);
    const auto back = peer ? records.peer_of(peer->qp) : std::nullopt;
    if (back && &back->qp == &end.qp && peer->qp.setup.type == end.qp.setup.type) {
        compare(end, *peer, change.mask(), {}, found);
        compare(*peer, end, {}, change.mask(), found);
    }
    return found;
}

} // namespace rdmalab::hw::explain
