// What an adapter has fetched before a packet's events run: see Engine::at. With a thousand
// adapters, each has left the processor's cache by its next packet, and waiting for its parts one
// after another would take several times as long as the work. Nothing here changes a result.

#include "sim/adapter/adapter.hpp"
#include "sim/link/mac.hpp"

namespace rdmalab::sim {

// ---- A packet is made.

void Adapter::prefetch_room(const Port& port, unsigned step) const {
    const Transmitter& feeder = transmitters_[port.number() - 1U];
    if (step == 0) {
        prefetch(&feeder, Transmitter::prefetched_lines);
    } else {
        feeder.prefetch_turn();
    }
}

void Adapter::prefetch_parts() const {
    prefetch(this, 2);
    prefetch(&keys_);
    prefetch(&objects_.qps);
    prefetch(&datapath_, Datapath::prefetched_lines);
}

void Transmitter::prefetch_turn() const {
    adapter_.prefetch_parts();
    prefetch(&port_.address());
    if (trail_.qp == nullptr) {
        return;
    }
    prefetch(trail_.qp, QueuePair::sending_lines);
    prefetch(trail_.work, Requester::work_lines);
    for (const void* place :
         {trail_.feed, trail_.round, trail_.slot, trail_.entries, trail_.key, trail_.memory}) {
        prefetch(place);
    }
}

void Transmitter::note_trail(const QueuePair& qp) {
    const Feed& used = feeds_[last_lane_];
    trail_ = {.feed = &used,
              .round = used.round.empty() ? nullptr : &used.round.front(),
              .slot = adapter_.objects().qps.slot_of(qp.number()),
              .qp = &qp,
              .memory = &qp.memory()};
    qp.requester().note_trail(trail_);
}

void Requester::note_trail(Trail& trail) const {
    if (cursor_ < queue_.size()) {
        const Work& work = queue_[cursor_];
        const std::vector<Sge>& entries = work.request.local;
        trail.work = &work;
        trail.entries = entries.data();
        trail.key = entries.empty() ? nullptr : qp_.adapter().keys().find(entries.front().lkey);
    }
}

void Transmitter::Turn::prefetch(unsigned step) const {
    if (step == 0) {
        sim::prefetch(transmitter, prefetched_lines);
    } else if (step == 1) {
        transmitter->prefetch_turn();
        transmitter->port_.prefetch_for_lanes();
    }
}

// ---- It is handed to the port.

void Transmitter::Delivery::prefetch(unsigned step) const {
    if (step == 0) {
        sim::prefetch(transmitter, prefetched_lines);
        packet->prefetch_whole();
        port->prefetch_for_frame();
    } else if (step == 1) {
        sim::prefetch(&port->node(), 2);
        sim::prefetch(&transmitter->feeds_[lane]);
        if (port->is_ethernet()) {
            sim::prefetch(port->mac());
        } else {
            port->prefetch_for_lanes();
            sim::prefetch(&port->address());
        }
    } else if (step == 2 && port->is_ethernet()) {
        port->mac()->prefetch_for_sending(lane % wire::priority_count);
    } else if (step == 3 && port->queued_bytes() == 0) {
        // It may leave at once, and so make room for the next.
        transmitter->prefetch_turn();
    }
}

// ---- It comes in.

void Adapter::prefetch_for(const Port& /*port*/, const Packet& packet, unsigned step) const {
    if (step == 0) {
        prefetch_parts();
        prefetch(&packet.payload);
        prefetch(&packet.bth().dest_qp);
    } else if (step == 1) {
        prefetch(objects_.qps.slot_of(packet.bth().dest_qp));
        datapath_.contexts().prefetch_ends();
    } else {
        prefetch(objects_.qps.find(packet.bth().dest_qp));
    }
}

// ---- It is carried out.

void Adapter::Dispatch::prefetch(unsigned step) const {
    if (step == 0) {
        adapter->prefetch_parts();
        packet->prefetch_whole();
        sim::prefetch(port);
        sim::prefetch(likely, QueuePair::receiving_lines);
    } else if (step == 1) {
        sim::prefetch(adapter->objects_.qps.slot_of(packet->bth().dest_qp));
        if (!port->is_ethernet()) {
            sim::prefetch(&port->address());
            sim::prefetch(&port->pkeys());
        }
    } else if (const QueuePair* qp = adapter->objects_.qps.find(packet->bth().dest_qp)) {
        if (step == 2) {
            sim::prefetch(&qp->memory(), 2);
            sim::prefetch(adapter->keys_.find(packet->headers.transport.reth.rkey));
        } else {
            qp->memory().prefetch_for_write();
        }
    }
}

} // namespace rdmalab::sim
