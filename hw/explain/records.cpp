#include "hw/explain/records.hpp"

#include <algorithm>

namespace rdmalab::hw::explain {
namespace {

void note_windows(Records& records, End sender, const SendRequest& request, Time now) {
    const auto close_on = [&](DeviceRecord& device) {
        for (auto& [id, window] : device.windows) {
            if (window.binding && window.binding->rkey == request.invalidate) {
                window.closed = now;
            }
        }
    };
    if (request.operation == Operation::BindWindow && request.binding) {
        WindowRecord& window = sender.on.windows.at(request.binding->window);
        window = {.pd = window.pd, .binding = request.binding, .qp = sender.qp.number};
    } else if (request.operation == Operation::LocalInvalidate) {
        close_on(sender.on);
    } else if (request.operation == Operation::SendWithInvalidate) {
        if (const auto peer = records.peer_of(sender.qp)) {
            close_on(peer->on);
        }
    }
}

} // namespace

QpState DeviceRecord::state_of(const QpRecord& qp) const {
    const auto status = device->query_qp(qp.number);
    return (status ? status->attributes.state : qp.attributes.state).value_or(QpState::Error);
}

std::deque<PendingReceive>& DeviceRecord::receives_of(QpRecord& qp) {
    return qp.setup.srq ? srqs.at(*qp.setup.srq).receives : qp.receives;
}

bool DeviceRecord::answers_to(const AddressVector& path) const {
    const PortInfo& port = attachment.port;
    if (port.link_layer == LinkLayer::InfiniBand) {
        return path.dlid == port.lid;
    }
    return path.global && std::ranges::count(port.gids, path.global->dgid, &GidEntry::gid) > 0;
}

void DeviceRecord::forget(ObjectKind kind, std::uint32_t number, Time now) {
    constexpr std::size_t regions_remembered = 64;
    switch (kind) {
    case ObjectKind::Mr:
        former_regions.emplace_front(regions.at({number})).deregistered = now;
        former_regions.resize(std::min(former_regions.size(), regions_remembered));
        regions.erase({number});
        break;
    case ObjectKind::Mw: windows.erase({number}); break;
    case ObjectKind::Cq: cqs.erase({number}); break;
    case ObjectKind::Srq: srqs.erase({number}); break;
    case ObjectKind::Qp: qps.erase({number}); break;
    case ObjectKind::Ah: handles.erase({number}); break;
    default: break;
    }
}

std::optional<End> Records::find(const AddressVector& path, Qpn qp) {
    for (DeviceRecord& device : devices) {
        if (const auto found = device.qps.find(qp);
            found != device.qps.end() && device.answers_to(path)) {
            return End{device, found->second};
        }
    }
    return std::nullopt;
}

std::optional<End> Records::peer_of(const QpRecord& qp) {
    const QpAttributes& set = qp.attributes;
    return set.path && set.dest_qpn ? find(*set.path, *set.dest_qpn) : std::nullopt;
}

void note_change(QpRecord& qp, const QpAttributes& change, trace::Cause call, Time now) {
    if (change.state == QpState::Reset) {
        qp = {.number = qp.number, .setup = qp.setup, .groups = qp.groups};
        return;
    }
    qp.attributes.update(change);
    if (change.state == QpState::Rtr) {
        qp.ready = now;
    } else if (change.state == QpState::Error) {
        qp.stopped_by = call;
    } else if (change.state == QpState::Rts) {
        qp.failure.reset(); // It has recovered from SQE.
    }
}

void note_send(Records& records, End sender, PendingSend send) {
    note_windows(records, sender, send.request, send.posted);
    QpRecord& qp = sender.qp;
    qp.sends.push_back(std::move(send));
    // SoftRoCE frees the slots of unsignalled requests by itself, so they can go on without end.
    if (qp.sends.size() > qp.setup.capacity.max_send_wr &&
        !qp.is_signaled(qp.sends.front().request)) {
        retire_sends(qp, 1);
    }
}

Flags<Access> remote_access(const SendRequest& request) {
    switch (request.operation) {
    case Operation::Write:
    case Operation::WriteWithImm: return Access::RemoteWrite;
    case Operation::Read: return Access::RemoteRead;
    case Operation::CompareSwap:
    case Operation::FetchAdd: return Access::RemoteAtomic;
    default: return {};
    }
}

bool reads(const SendRequest& request) {
    return remote_access(request).has_any(Access::RemoteRead | Access::RemoteAtomic);
}

bool is_message(const SendRequest& request) {
    using enum Operation;
    const Operation operation = request.operation;
    return operation == Send || operation == SendWithImm || operation == SendWithInvalidate ||
           operation == WriteWithImm;
}

void retire_sends(QpRecord& qp, std::size_t count) {
    for (; count > 0; --count) {
        ++qp.sends_done;
        qp.messages_sent += is_message(qp.sends.front().request) ? 1 : 0;
        qp.sends.pop_front();
    }
}

std::optional<PendingReceive> take_receive(End end, std::uint64_t id) {
    auto& receives = end.on.receives_of(end.qp);
    const auto found = std::ranges::find_if(
        receives, [&](const PendingReceive& receive) { return receive.request.id == id; });
    if (found == receives.end()) {
        return std::nullopt;
    }
    PendingReceive taken = std::move(*found);
    receives.erase(found);
    return taken;
}

trace::Cause retire(End end, const Completion& completion) {
    if (completion.kind >= CompletionKind::Receive) {
        ++end.qp.messages_received;
        const auto taken = take_receive(end, completion.id);
        return taken ? taken->call : std::nullopt;
    }
    auto& sends = end.qp.sends;
    const auto done = std::ranges::find_if(sends, [&](const PendingSend& send) {
        return send.request.id == completion.id && end.qp.is_signaled(send.request);
    });
    if (done == sends.end()) {
        return std::nullopt;
    }
    const trace::Cause call = done->call;
    retire_sends(end.qp, done - sends.begin() + 1);
    return call;
}

} // namespace rdmalab::hw::explain
