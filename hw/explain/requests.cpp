#include "hw/explain/requests.hpp"

#include "core/wire/headers.hpp"

#include <algorithm>

namespace rdmalab::hw::explain {
namespace {

using trace::Detail;
using trace::Finding;
using trace::Severity;

constexpr std::uint32_t atomic_size = 8;

Finding at(const DeviceRecord& device, std::string id, std::vector<Detail> details,
           Severity severity = Severity::Error) {
    return {.id = std::move(id),
            .severity = severity,
            .details = std::move(details),
            .host = device.host,
            .likely = true};
}

/// One use of a key.
struct Use {
    bool remote = false;
    PdId pd{};
    MemoryKey key{};
    Address address{};
    std::uint64_t length = 0;
    Flags<Access> access{};

    MemoryKey key_of(const Region& region) const { return remote ? region.rkey : region.lkey; }
};

bool holds(const Region& region, Address address) {
    return address.value - region.address.value < region.length;
}

Finding about(End end, const Use& use, std::string id, std::vector<Detail> details) {
    details.insert(details.end(), {{"kind", use.remote ? "rkey" : "lkey"}, {"key", use.key}});
    return at(end.on, std::move(id), std::move(details));
}

Reason check_grant(End end, const Use& use, const RegionRecord& granted) {
    const Region& region = granted.region;
    const std::uint64_t offset = use.address.value - region.address.value;
    if (granted.pd != use.pd) {
        return about(end, use, "key-wrong-pd",
                     {{"key_pd", granted.pd}, {"qp", end.qp.number}, {"qp_pd", use.pd}});
    }
    if (!granted.access.has(use.access)) {
        return about(end, use, "access-denied",
                     {{"needed", use.access}, {"granted", granted.access}});
    }
    if (offset > region.length || use.length > region.length - offset) {
        return about(end, use, "out-of-range",
                     {{"address", use.address},
                      {"length", use.length},
                      {"start", region.address},
                      {"size", region.length}});
    }
    return std::nullopt;
}

Reason check_window(End end, const Use& use, const WindowRecord& window,
                    const WindowBinding& binding) {
    if (window.closed) {
        return about(end, use, "window-closed", {{"when", *window.closed}});
    }
    if (window.qp != end.qp.number) {
        return about(end, use, "window-wrong-qp", {{"bound", window.qp}, {"qp", end.qp.number}});
    }
    return check_grant(end, use,
                       {window.pd, {binding.range.address, binding.range.length}, binding.access});
}

Finding unknown_key(End end, const Use& use) {
    for (const RegionRecord& former : end.on.former_regions) {
        if (use.key_of(former.region) == use.key && use.key != MemoryKey{}) {
            return about(end, use, "stale-key", {{"when", former.deregistered.value_or(Time{})}});
        }
    }
    for (const auto& [lkey, record] : end.on.regions) {
        const MemoryKey right = use.key_of(record.region);
        if (right.value == __builtin_bswap32(use.key.value)) {
            return about(end, use, "swapped-key", {{"right", right}});
        }
    }
    for (const auto& [lkey, record] : end.on.regions) {
        if (record.pd == use.pd && holds(record.region, use.address)) {
            return record.access.has(use.access) || use.key != lkey
                       ? about(end, use, "wrong-key",
                               {{"address", use.address}, {"right", use.key_of(record.region)}})
                       : about(end, use, "access-denied",
                               {{"needed", use.access}, {"granted", record.access}});
        }
    }
    return about(end, use, "unknown-key", {{"address", use.address}});
}

Reason check_key(End end, const Use& use) {
    if (use.length == 0) {
        return std::nullopt;
    }
    for (const auto& [lkey, record] : end.on.regions) {
        // SoftRoCE gives every region without remote access the rkey 0.
        if (use.key_of(record.region) == use.key &&
            (use.key != MemoryKey{} || holds(record.region, use.address))) {
            return check_grant(end, use, record);
        }
    }
    for (const auto& [id, window] : end.on.windows) {
        if (use.remote && window.binding && window.binding->rkey == use.key) {
            return check_window(end, use, window, *window.binding);
        }
    }
    return unknown_key(end, use);
}

Reason check_list(End end, PdId pd, std::span<const Sge> list, Flags<Access> access) {
    for (const Sge& entry : list) {
        if (auto reason =
                check_key(end, {false, pd, entry.lkey, entry.address, entry.length, access})) {
            return reason;
        }
    }
    return std::nullopt;
}

Reason check_invalidation(End end, MemoryKey key) {
    const bool is_window = std::ranges::any_of(end.on.windows, [&](const auto& entry) {
        return entry.second.binding && entry.second.binding->rkey == key;
    });
    return is_window ? Reason() : at(end.on, "cannot-invalidate", {{"key", key}});
}

std::string address_in(const AddressVector& path, const DeviceRecord& device) {
    return device.attachment.port.link_layer == LinkLayer::Ethernet && path.global
               ? "GID " + to_text(path.global->dgid)
               : "LID " + to_text(path.dlid);
}

std::string address_of(const DeviceRecord& device) {
    const LocalPort port = device.attachment.local_port();
    return address_in({.dlid = port.lid, .global = GlobalRoute{.dgid = port.gid}}, device);
}

/// A QP that is connected to `sender` shows where `sender` was meant to send.
std::optional<End> suitor_of(Records& records, End sender) {
    for (DeviceRecord& device : records.devices) {
        for (auto& [number, qp] : device.qps) {
            const auto peer = records.peer_of(qp);
            if (peer && &peer->qp == &sender.qp && &qp != &sender.qp) {
                return End{device, qp};
            }
        }
    }
    return std::nullopt;
}

Reason wrong_address(Records& records, End sender, const Target& target) {
    const auto suitor = suitor_of(records, sender);
    if (!suitor || suitor->on.answers_to(target.path)) {
        return std::nullopt;
    }
    return at(sender.on, "hw-wrong-address",
              {{"qp", sender.qp.number},
               {"given", address_in(target.path, sender.on)},
               {"peer", suitor->on.name},
               {"right", address_of(suitor->on)}},
              Severity::Warning);
}

Reason no_such_qp(const Records& records, End sender, const Target& target) {
    const DeviceRecord* reached = nullptr;
    std::vector<std::string> existing;
    for (const DeviceRecord& device : records.devices) {
        if (!device.answers_to(target.path)) {
            continue;
        }
        // Hosts may share a device, and then the sender is the least likely to be meant.
        if (reached == nullptr || reached->host == sender.on.host) {
            reached = &device;
        }
        for (const auto& [number, qp] : device.qps) {
            existing.push_back(to_text(number));
        }
    }
    if (reached == nullptr) {
        return std::nullopt;
    }
    return at(*reached, existing.empty() ? "no-qps" : "unknown-qp",
              {{"qp", target.qp}, {"existing", first_few(existing)}}, Severity::Warning);
}

Reason not_accepted(End sender, End receiver, const PendingSend& send) {
    const auto warn = [&](std::string id, std::vector<Detail> details) {
        details.emplace_back("qp", receiver.qp.number);
        return at(receiver.on, std::move(id), std::move(details), Severity::Warning);
    };
    const QpAttributes& to = receiver.qp.attributes;
    const QpType type = receiver.qp.setup.type;
    const QpState state = receiver.on.state_of(receiver.qp);
    if (state == QpState::Error) {
        Finding finding = warn("qp-in-error", {});
        finding.severity = Severity::Note;
        finding.because = receiver.qp.failure;
        return finding;
    }
    if (state < QpState::Rtr) {
        return warn("qp-not-ready", {{"state", state}});
    }
    if (sender.qp.setup.type != type) {
        return warn("wrong-transport", {{"sent", sender.qp.setup.type}, {"type", type}});
    }
    if (const auto& where = send.request.destination; type == QpType::Ud && where && to.qkey &&
                                                      where->qkey != *to.qkey &&
                                                      where->qkey.value >> 31U == 0) {
        return warn("wrong-qkey", {{"sent", where->qkey}, {"qkey", *to.qkey}});
    }
    if (to.path && !sender.on.answers_to(*to.path)) {
        return warn("hw-wrong-source", {{"source", address_of(sender.on)},
                                        {"expected", address_in(*to.path, receiver.on)}});
    }
    return std::nullopt;
}

/// What only RC notices, and only until a first request has got through.
Reason not_answered(End sender, End receiver, const PendingSend& send) {
    const QpAttributes& to = receiver.qp.attributes;
    const Psn sent = sender.qp.attributes.sq_psn.value_or(Psn());
    const Psn expected = to.rq_psn.value_or(Psn());
    std::vector<Detail> details{{"qp", receiver.qp.number}};
    std::string id;
    if (sent != expected) {
        id = sent - expected > 0 ? "psn-ahead" : "psn-behind";
        details.insert(details.end(), {{"psn", sent}, {"expected", expected}});
    } else if (to.dest_qpn != sender.qp.number) {
        id = "hw-answers-elsewhere";
        details.insert(details.end(),
                       {{"given", to.dest_qpn.value_or(Qpn{})}, {"right", sender.qp.number}});
    } else if (receiver.qp.ready > send.posted) {
        id = "qp-not-ready";
        details.emplace_back("state", QpState::Init);
    } else {
        return std::nullopt;
    }
    return at(receiver.on, id, details, Severity::Warning);
}

/// The simulator names the packet that it dropped. The records know only the request.
Reason naming(const SendRequest& request, Reason reason) {
    if (reason) {
        reason->details.emplace_back("packet", request.operation);
    }
    return reason;
}

Reason check_remote_use(End receiver, const SendRequest& request) {
    const Flags<Access> needed = remote_access(request);
    const auto granted = receiver.qp.attributes.access.value_or(Flags<Access>());
    if (!granted.has(needed)) {
        return at(receiver.on, "qp-access-denied",
                  {{"qp", receiver.qp.number}, {"needed", needed}, {"granted", granted}});
    }
    if (auto reason = misaligned(request)) {
        reason->host = receiver.on.host;
        return reason;
    }
    if (reads(request) && receiver.qp.attributes.max_dest_rd_atomic == 0) {
        return at(receiver.on, "too-many-reads", {{"qp", receiver.qp.number}, {"depth", 0}});
    }
    return check_key(receiver, {true, receiver.qp.setup.pd, request.remote.rkey,
                                request.remote.address, message_length(request), needed});
}

} // namespace

std::string first_few(std::vector<std::string> items) {
    constexpr std::size_t most = 4;
    if (items.size() > most) {
        items.resize(most);
        items.emplace_back("...");
    }
    return join(items, ", ");
}

Reason malformed(End sender, const SendRequest& request, Status status) {
    const QpType type = sender.qp.setup.type;
    const std::uint64_t length = message_length(request);
    const bool is_datagram = type == QpType::Ud;
    const bool is_plain_send =
        request.operation == Operation::Send || request.operation == Operation::SendWithImm;
    const bool needs_rc = reads(request) || request.operation == Operation::SendWithInvalidate;
    const std::uint32_t mtu = bytes_in(sender.on.attachment.port.mtu);
    const auto fault = [&](std::string id, std::vector<Detail> details = {}) {
        details.insert(
            details.end(),
            {{"qp", sender.qp.number}, {"operation", request.operation}, {"status", status}});
        return Finding{.id = std::move(id), .details = std::move(details), .host = sender.on.host};
    };
    if (is_datagram ? !is_plain_send : type == QpType::Uc && needs_rc) {
        return fault("operation-not-allowed", {{"type", type}});
    }
    if (reads(request) && !request.inline_data.empty()) {
        return fault("inline-read");
    }
    if (is_datagram && !target_of(sender, request)) {
        return fault("bad-address-handle");
    }
    if (is_datagram && length > mtu) {
        return fault("datagram-too-long", {{"length", length}, {"limit", mtu}});
    }
    if (remote_access(request) == Access::RemoteAtomic && length != atomic_size) {
        return fault("atomic-length", {{"length", length}});
    }
    return std::nullopt;
}

Reason misaligned(const SendRequest& request) {
    if (remote_access(request) != Access::RemoteAtomic ||
        request.remote.address.value % atomic_size == 0) {
        return std::nullopt;
    }
    return Finding{.id = "atomic-misaligned", .details = {{"address", request.remote.address}}};
}

Reason bad_local_memory(End sender, const SendRequest& request) {
    const PdId pd = sender.qp.setup.pd;
    if (request.operation == Operation::LocalInvalidate) {
        return check_invalidation(sender, request.invalidate);
    }
    if (request.operation == Operation::BindWindow && request.binding) {
        return check_list(sender, pd, {&request.binding->range, 1}, Access::WindowBind);
    }
    if (!request.inline_data.empty()) {
        return std::nullopt;
    }
    return check_list(sender, pd, request.local,
                      reads(request) ? Access::LocalWrite : Flags<Access>());
}

std::optional<Target> target_of(End sender, const SendRequest& request) {
    const QpAttributes& set = sender.qp.attributes;
    if (set.path && set.dest_qpn) {
        return Target{*set.path, *set.dest_qpn};
    }
    const Destination to = request.destination.value_or(Destination{});
    const auto handle = sender.on.handles.find(to.handle);
    if (handle == sender.on.handles.end() || handle->second.pd != sender.qp.setup.pd) {
        return std::nullopt;
    }
    return Target{handle->second.path, to.qpn};
}

Reason undeliverable(Records& records, End sender, const PendingSend& send) {
    const auto target = target_of(sender, send.request);
    if (!target) {
        return std::nullopt;
    }
    const auto receiver = records.find(target->path, target->qp);
    const bool is_unproven = sender.qp.setup.type == QpType::Rc && sender.qp.sends_done == 0;
    Reason reason = is_unproven ? wrong_address(records, sender, *target) : std::nullopt;
    if (!reason) {
        reason =
            receiver ? not_accepted(sender, *receiver, send) : no_such_qp(records, sender, *target);
    }
    if (!reason && receiver && is_unproven) {
        reason = not_answered(sender, *receiver, send);
    }
    return naming(send.request, reason);
}

Reason refused(End receiver, const SendRequest& request, const ReceiveRequest* receive) {
    Reason reason;
    if (!remote_access(request).empty()) {
        reason = check_remote_use(receiver, request);
    } else if (is_message(request) && receive != nullptr) {
        reason = unfit(receiver, *receive, message_length(request));
    }
    if (!reason && request.operation == Operation::SendWithInvalidate) {
        reason = check_invalidation(receiver, request.invalidate);
    }
    return naming(request, reason);
}

Reason unfit(End receiver, const ReceiveRequest& receive, std::uint64_t length) {
    const QpSetup& setup = receiver.qp.setup;
    const bool is_datagram = setup.type == QpType::Ud;
    const std::uint64_t needed = length + (is_datagram ? wire::Grh::size : 0);
    if (const std::uint64_t room = total_length(receive.local); needed > room) {
        return at(receiver.on, is_datagram ? "no-room-for-grh" : "receive-too-small",
                  {{"qp", receiver.qp.number},
                   {"request", receive.id},
                   {"room", room},
                   {"needed", needed},
                   {"packet", Operation::Send}});
    }
    const PdId pd = setup.srq ? receiver.on.srqs.at(*setup.srq).pd : setup.pd;
    return check_list(receiver, pd, receive.local, Access::LocalWrite);
}

Finding no_receive(End receiver, const SendRequest& request) {
    const QpType type = receiver.qp.setup.type;
    const bool is_reliable = type == QpType::Rc;
    return at(receiver.on, is_reliable ? "no-receive" : "no-receive-dropped",
              {{"qp", receiver.qp.number}, {"type", type}, {"packet", request.operation}},
              is_reliable ? Severity::Note : Severity::Warning);
}

} // namespace rdmalab::hw::explain
