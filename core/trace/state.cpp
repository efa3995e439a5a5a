#include "core/trace/state.hpp"

#include "core/trace/region_access.hpp"

#include <algorithm>
#include <utility>

namespace rdmalab::trace {
namespace {

constexpr std::size_t most_remembered = 8;

template <class T>
void remember(std::deque<T>& items, T item) {
    items.push_back(std::move(item));
    if (items.size() > most_remembered) {
        items.pop_front();
    }
}

/// Applies one event to the host on which it happened.
class HostChange {
public:
    HostChange(const Trace& trace, EventId id, std::map<HostId, HostState>& hosts, HostId host)
        : trace_(trace), id_(id), node_(trace[id].node), hosts_(hosts), host_(host) {}

    template <class Other>
    void operator()(const Other& /*leaves_hosts_alone*/) {}

    void operator()(const DeviceOpened& event) {
        if (find(host().devices, 0) == nullptr) {
            host().devices.push_back({made(0), event});
        }
    }
    void operator()(const PdAllocated& event) { host().domains.push_back(made(event.pd.value)); }
    void operator()(const MrRegistered& event) {
        host().regions.push_back(
            {made(event.region.lkey.value), event.pd, event.region, event.access, id_});
    }
    void operator()(const MwAllocated& event) {
        host().windows.push_back({made(event.window.value), event.rkey});
    }
    void operator()(const CqCreated& event) {
        host().completion_queues.push_back({made(event.cq.value), event.capacity});
    }
    void operator()(const SrqCreated& event) {
        host().shared_queues.push_back({made(event.srq.value), event.attributes});
    }
    void operator()(const QpCreated& event) {
        host().queue_pairs.push_back({made(event.qp.value), event.setup});
        host().queue_pairs.back().moved = id_;
    }

    void operator()(const Labelled& event) {
        with_objects(event.kind, [&](auto& objects) {
            if (auto* object = find(objects, event.number)) {
                object->label = event.label;
            }
        });
    }
    void operator()(const Destroyed& event) {
        with_objects(event.kind, [&](auto& objects) {
            std::erase_if(objects, [&](const ObjectState& object) {
                return object.node == node_ && object.number == event.number;
            });
        });
    }

    void operator()(const QpModified& event) {
        if (auto* qp = find(host().queue_pairs, event.qp.value)) {
            move(*qp, event.attributes.state.value_or(qp->state));
            qp->attributes.update(event.attributes);
        }
    }
    void operator()(const QpQueried& event) { move(event.qp, event.state); }
    void operator()(const QpFailed& event) { move(event.qp, event.state); }

    void operator()(const SendPosted& event) {
        if (auto* qp = find(host().queue_pairs, event.qp.value)) {
            const bool signaled =
                qp->setup.signal_all || event.request.flags.has(SendFlag::Signaled);
            qp->sends.push_back(
                {.posted = id_, .id = event.request.id, .signaled = signaled, .touched = id_});
        }
    }
    void operator()(const ReceivePosted& event) {
        if (auto* queue = receives(event.qp, event.srq)) {
            queue->push_back({.posted = id_, .id = event.request.id, .touched = id_});
        }
    }
    void operator()(const RequestFetched& event) { reach(sends(event.qp), event.id, Stage::Taken); }
    void operator()(const ReceiveTaken& event) {
        reach(receives(event.qp, event.srq), event.id, Stage::Taken);
    }
    void operator()(const RequestFinished& event) {
        WorkQueue* queue = event.queue == Queue::Send ? sends(event.qp) : receives(event.qp);
        if (Slot* slot = reach(queue, event.id, Stage::Finished)) {
            slot->status = event.status;
            slot->signaled = event.signaled;
            take_effect(*slot);
        }
    }

    void operator()(const CompletionWritten& event) {
        if (auto* cq = find(host().completion_queues, event.cq.value)) {
            cq->waiting.push_back({event.completion, id_});
            cq->found_empty.reset();
        }
        invalidate(event.completion.invalidated);
    }
    void operator()(const CompletionPolled& event) {
        if (auto* cq = find(host().completion_queues, event.cq.value)) {
            // A QP that is reset or destroyed takes its completions with it, unannounced.
            const auto entry = std::ranges::find_if(cq->waiting, [&](const CompletionEntry& e) {
                return e.completion.qp == event.completion.qp &&
                       e.completion.id == event.completion.id;
            });
            if (entry != cq->waiting.end()) {
                cq->waiting.erase(cq->waiting.begin(), entry + 1);
            }
            remember(cq->polled, {event.completion, id_});
            ++cq->polled_count;
            cq->found_empty.reset();
        }
        free_slots(event.cq, event.completion);
        invalidate(event.completion.invalidated);
    }
    void operator()(const PollEmpty& event) {
        if (auto* cq = find(host().completion_queues, event.cq.value)) {
            cq->waiting.clear();
            cq->found_empty = id_;
        }
    }
    void operator()(const CqArmed& event) { arm(event.cq, true); }
    void operator()(const InterruptRaised& event) { arm(event.cq, false); }
    void operator()(const CqEventTaken& event) { arm(event.cq, false); }
    void operator()(const SrqArmed& event) { set_limit(event.srq.value, event.limit); }
    void operator()(const AsyncEventRaised& event) { hear(event.event); }
    void operator()(const AsyncEventTaken& event) { hear(event.event); }

    void operator()(const DmaRead& event) {
        access(MemoryAccess::Kind::DmaRead, process_of(event.qp), event.address, event.length, {});
    }
    void operator()(const DmaWritten& event) {
        access(MemoryAccess::Kind::DmaWrite, process_of(event.qp), event.address, event.length,
               event.bytes);
    }
    void operator()(const MemorySeen& event) {
        access(MemoryAccess::Kind::Seen, process_of(id_), event.address, event.bytes.size(),
               event.bytes);
    }

    void operator()(const CmCalled& event) {
        if (event.call == CmCall::DestroyId) {
            std::erase_if(host().connections,
                          [&](const ObjectState& each) { return each.number == event.id.value; });
        } else if (ConnectionState& connection = tell(event.id); event.address) {
            connection.address = event.address;
        }
    }
    void operator()(const CmEventTaken& event) { tell(event.id); }

    void operator()(const CpuBusy& event) { spend(event.work, event.duration); }
    void operator()(const KernelStep& event) {
        spend(event.work, event.duration);
        remember(host().kernel_steps, id_);
    }
    void operator()(const RateChanged& event) {
        if (auto* qp = find(host().queue_pairs, event.qp.value)) {
            qp->paced = id_;
        }
    }

    void operator()(const SocketCalled& event) {
        if (event.call == SocketCall::Ping) {
            return;
        }
        SocketState& own = socket(event.accepted.value_or(event.socket));
        own.type = event.type;
        own.is_open = true;
        switch (event.call) {
        case SocketCall::Bind: own.local = event.address; break;
        case SocketCall::Accept:
        case SocketCall::Connect: own.peer = event.address; break;
        case SocketCall::Send: own.sent += event.bytes; break;
        case SocketCall::Receive: own.received += event.bytes; break;
        case SocketCall::Close: forget(event.socket); break;
        default: break;
        }
    }
    void operator()(const TcpStateChanged& event) {
        SocketState& own = socket(event.socket);
        own.state = event.to;
        own.local = event.local;
        own.peer = event.peer.port == 0 ? std::nullopt : std::optional(event.peer);
        if (event.to == TcpState::Closed && !own.is_open) {
            forget(event.socket);
        }
    }
    void operator()(const TcpRepaired& event) { socket(event.socket).repaired = id_; }

private:
    void spend(CpuTask task, Duration duration) {
        CpuUse& use = host().cpu[task];
        use = {use.times + 1, deadline_after(use.total, duration), id_};
    }

    void forget(SocketId id) {
        std::erase_if(host().sockets,
                      [&](const ObjectState& each) { return each.number == id.value; });
    }

    /// A connection that the kernel accepts, or is still closing, has no call that made it.
    SocketState& socket(SocketId id) {
        auto& sockets = host().sockets;
        auto found = std::ranges::find(sockets, id.value, &ObjectState::number);
        if (found == sockets.end()) {
            found = sockets.insert(found, {made(id.value)});
        }
        found->touched = id_;
        return *found;
    }

    HostState& host() { return hosts_[host_]; }
    ObjectState made(std::uint32_t number) const { return {node_, number, {}, id_}; }

    /// Finding an object counts as touching it.
    template <class Object>
    Object* find(std::vector<Object>& objects, std::uint32_t number) const {
        for (Object& object : objects) {
            if (object.number == number && object.node == node_) {
                object.touched = id_;
                return &object;
            }
        }
        return nullptr;
    }

    template <class Action>
    void with_objects(ObjectKind kind, Action action) {
        switch (kind) {
        case ObjectKind::Pd: action(host().domains); break;
        case ObjectKind::Mr: action(host().regions); break;
        case ObjectKind::Mw: action(host().windows); break;
        case ObjectKind::Cq: action(host().completion_queues); break;
        case ObjectKind::Srq: action(host().shared_queues); break;
        case ObjectKind::Qp: action(host().queue_pairs); break;
        default: break;
        }
    }

    void move(Qpn qpn, QpState state) {
        if (auto* qp = find(host().queue_pairs, qpn.value)) {
            move(*qp, state);
        }
    }
    void move(QueuePairState& qp, QpState state) const {
        if (state == qp.state) {
            return;
        }
        qp.previous = std::exchange(qp.state, state);
        qp.moved = id_;
        if (state == QpState::Reset) {
            qp.attributes = {};
            qp.sends.clear();
            qp.receives.clear();
        }
    }

    WorkQueue* sends(Qpn qpn) {
        auto* qp = find(host().queue_pairs, qpn.value);
        return qp == nullptr ? nullptr : &qp->sends;
    }
    WorkQueue* receives(Qpn qpn, std::optional<SrqId> srq = {}) {
        auto* qp = find(host().queue_pairs, qpn.value);
        if (!srq && qp != nullptr) {
            srq = qp->setup.srq;
        }
        if (srq) {
            auto* shared = find(host().shared_queues, srq->value);
            return shared == nullptr ? nullptr : &shared->receives;
        }
        return qp == nullptr ? nullptr : &qp->receives;
    }

    /// Programs may give many requests one id; the adapter works on them in order.
    Slot* reach(WorkQueue* queue, std::uint64_t id, Stage stage) const {
        if (queue == nullptr) {
            return nullptr;
        }
        const auto slot = std::ranges::find_if(
            *queue, [&](const Slot& each) { return each.id == id && each.stage < stage; });
        if (slot == queue->end()) {
            return nullptr;
        }
        slot->stage = stage;
        slot->touched = id_;
        return &*slot;
    }

    void free_slots(CqId cq, const Completion& completion) {
        auto* qp = find(host().queue_pairs, completion.qp.value);
        if (qp == nullptr) {
            return;
        }
        // A failed completion does not say which queue it is from.
        const bool failed = completion.status != Status::Success;
        const bool on_hardware = trace_.backend == BackendKind::Hardware;
        const auto is_it = [&](const Slot& slot) {
            return slot.id == completion.id && (slot.signaled || failed) &&
                   (on_hardware || slot.stage == Stage::Finished);
        };
        if (qp->setup.send_cq == cq && (failed || completion.kind < CompletionKind::Receive)) {
            if (const auto slot = std::ranges::find_if(qp->sends, is_it); slot != qp->sends.end()) {
                if (on_hardware && !failed) {
                    std::for_each(qp->sends.begin(), slot + 1, [&](auto& s) { take_effect(s); });
                }
                qp->sends.erase(qp->sends.begin(), slot + 1);
                return;
            }
        }
        if (WorkQueue* queue = receives(completion.qp)) {
            if (const auto slot = std::ranges::find_if(*queue, is_it); slot != queue->end()) {
                queue->erase(slot);
            }
        }
    }

    /// What a request that has ended does to this host's windows.
    void take_effect(const Slot& slot) {
        const auto* posted = trace_[slot.posted].as<SendPosted>();
        if (posted == nullptr || slot.status != Status::Success) {
            return;
        }
        if (posted->request.operation == Operation::LocalInvalidate) {
            invalidate(posted->request.invalidate);
        } else if (const auto& binding = posted->request.binding) {
            if (auto* window = find(host().windows, binding->window.value)) {
                window->rkey = binding->rkey;
                window->binding = binding;
            }
        }
    }
    void invalidate(std::optional<MemoryKey> rkey) {
        for (WindowState& window : host().windows) {
            if (window.rkey == rkey && window.node == node_) {
                window.binding.reset();
                window.touched = id_;
            }
        }
    }

    /// An id belongs to no device at first, and one for a request comes with no call.
    ConnectionState& tell(CmIdNumber id) {
        auto& connections = host().connections;
        auto found = std::ranges::find(connections, id.value, &ObjectState::number);
        if (found == connections.end()) {
            found = connections.insert(found, {made(id.value)});
        }
        found->touched = id_;
        remember(found->story, id_);
        return *found;
    }

    void arm(CqId id, bool armed) {
        if (auto* cq = find(host().completion_queues, id.value)) {
            cq->armed = armed;
        }
    }
    void set_limit(std::uint32_t srq, std::uint32_t limit) {
        if (auto* shared = find(host().shared_queues, srq)) {
            shared->attributes.limit = limit;
        }
    }
    void hear(const AsyncEvent& event) {
        if (event.type == AsyncEventType::SrqLimitReached) {
            set_limit(event.subject, 0);
        }
    }

    /// Known only for unmodified programs, of which a host may have several with the same
    /// addresses.
    std::optional<std::uint32_t> process_of(EventId call) const {
        const auto caller = trace_[call].caller;
        return caller ? std::optional(trace_[*caller].pid) : std::nullopt;
    }
    std::optional<std::uint32_t> process_of(Qpn qpn) {
        for (const QueuePairState& qp : host().queue_pairs) {
            if (qp.number == qpn.value && qp.node == node_) {
                return process_of(qp.moved);
            }
        }
        return std::nullopt;
    }

    /// Regions may overlap, so each that holds some of the memory is told.
    void access(MemoryAccess::Kind kind, std::optional<std::uint32_t> process, Address address,
                std::uint64_t length, ByteView bytes) {
        for (RegionState& region : host().regions) {
            if (!process || process_of(region.registered).value_or(*process) == *process) {
                note_access(region, {kind, address, length, bytes, id_});
            }
        }
    }

    const Trace& trace_;
    EventId id_;
    std::optional<NodeId> node_;
    std::map<HostId, HostState>& hosts_;
    HostId host_;
};

} // namespace

void State::advance(const Trace& trace) {
    const auto id = id_at<EventId>(cursor++);
    const Event& event = trace[id];
    time = event.time;
    if (event.error != Errno::Ok) {
        return;
    }
    if (const auto* hop = event.as<PacketHop>()) {
        if (const auto packet = packets.find(hop->packet); packet != packets.end()) {
            packet->second.hop = id;
        }
    } else if (const auto* sent = event.as<PacketSent>()) {
        if (trace.backend == BackendKind::Simulator) {
            packets[sent->packet] = {.sent = id};
        }
    } else if (const auto* received = event.as<PacketReceived>()) {
        packets.erase(received->packet);
    } else if (const auto* dropped = event.as<PacketDropped>()) {
        packets.erase(dropped->packet);
    } else if (const auto* port = event.as<PortChanged>(); port != nullptr && event.node) {
        ports[{*event.node, port->port}] = *port;
    } else if (const auto* reported = event.as<FindingReported>()) {
        if (std::ranges::find(findings, reported->finding) == findings.end()) {
            findings.push_back(reported->finding);
        }
    } else if (event.host) {
        std::visit(HostChange(trace, id, hosts, *event.host), event.body);
    }
}

} // namespace rdmalab::trace
