#pragma once

#include "core/trace/events.hpp"
#include "core/wire/frame.hpp"
#include "sim/engine/arena.hpp"
#include "sim/engine/prefetch.hpp"
#include "sim/link/knowledge.hpp"
#include "sim/link/payload.hpp"

#include <memory>
#include <vector>

namespace rdmalab::sim {

class PacketPool;
class Port;

/// What the simulator knows of a packet besides its bits. It serves explanations only: no model
/// decides anything by it.
struct Provenance {
    /// The QP whose request this is, or answers.
    QpName requester{};
    /// The number of that request in its send queue.
    std::uint64_t request = 0;
    /// What the sender's process knew to be done when it sent this.
    Knowledge known{};
    /// Sent before, or held back by a fault, so that a copy may have arrived already.
    bool repeat = false;
    /// Everything that its QP sent before it has been acknowledged.
    bool oldest = false;
    /// Its QP would send it again if it were lost, and has retries to spare.
    bool is_expendable = false;
    /// Of a NAK: why the responder refused.
    std::optional<trace::FindingId> refusal{};
};

/// A large run holds hundreds of thousands of these, and reads each at every hop. So what is rare
/// is boxed, and the members are ordered by who reads them.
struct alignas(host_cache_line / 2) Packet {
    enum class Fate : std::uint8_t {
        Intact,
        Lost,
        /// Changed inside its sender, so that only the ICRC at its destination shows it.
        Corrupt,
        /// Struck by a bit error on the link that it is crossing. The next VCRC or FCS shows it.
        Damaged,
        /// Known to be bad. If it goes on, it ends with the delimiter that says so.
        Marked,
    };

    /// On Ethernet, this takes the place of the LRH and the GRH. Only RoCE has a transport then.
    std::optional<wire::Frame> frame{};

    // From here to the LRH is all that a port needs to send it.
    Packet* next = nullptr;
    /// The port in whose share of a buffer it takes up room.
    Port* ingress = nullptr;
    /// The next in a ring of multicast copies that share that place. Null if it is alone there.
    Packet* twin = nullptr;
    /// When its last bit reaches the node that it is in.
    Time tail{};
    /// From the LRH to the VCRC, or from the MAC header to the FCS.
    std::uint32_t size = 0;
    Fate fate = Fate::Intact;
    /// Of a frame: the priority whose account at `ingress` it is charged to.
    std::optional<std::uint8_t> held_at{};
    bool has_left_source : 1 = false;
    /// The trace has seen it start out.
    bool is_traced : 1 = false;
    /// The payload comes over PCIe, rather than with the request.
    bool from_memory : 1 = false;
    trace::Cause cause{};
    wire::Headers headers{};

    Payload payload{};
    PacketId id{};
    PacketPool* pool = nullptr;
    /// The fault that decided its fate.
    std::optional<trace::FindingId> fault{};
    Provenance provenance{};

    const wire::Bth& bth() const { return headers.transport.bth; }
    bool has_transport() const { return !frame || frame->is<wire::Roce>(); }
    bool is_management() const { return headers.lrh.lane == wire::management_lane; }

    // Half of all packets begin in the middle of a cache line.
    void prefetch_for_port() const {
        prefetch(&next);
        prefetch(&headers.lrh);
    }
    /// With the above, this covers the frame.
    void prefetch_frame() const { prefetch(&frame); }
    void prefetch_whole() const { prefetch(this, sizeof(Packet) / host_cache_line + 1); }
};
static_assert(sizeof(Packet) <= 288);

/// As traces and findings name it.
std::string label_of(const Packet& packet);
/// With its CRCs, and with the damage that a fault has done to it.
Bytes bytes_on_wire(const Packet& packet);

struct Recycle {
    void operator()(Packet* packet) const;
};
using PacketPtr = std::unique_ptr<Packet, Recycle>;

/// First in, first out, linked through the packets themselves.
class PacketQueue {
public:
    struct Iterator {
        const Packet* at;

        const Packet& operator*() const { return *at; }
        void operator++() { at = at->next; }
        friend bool operator==(Iterator, Iterator) = default;
    };

    Iterator begin() const { return {head_}; }
    static Iterator end() { return {nullptr}; }
    bool empty() const { return head_ == nullptr; }
    Packet& front() const { return *head_; }
    /// Null if it is empty.
    const Packet* first() const { return head_; }
    /// It must not be empty.
    Packet& back() const { return *tail_; }
    /// What `push` writes to.
    void prefetch_back() const {
        if (!empty()) {
            prefetch(&tail_->next);
        }
    }

    void push(PacketPtr packet) {
        Packet* last = packet.release();
        last->next = nullptr;
        (empty() ? head_ : tail_->next) = last;
        tail_ = last;
    }

    PacketPtr pop() {
        PacketPtr first(head_);
        head_ = first->next;
        return first;
    }

private:
    Packet* head_ = nullptr;
    Packet* tail_ = nullptr;
};

/// Owns every packet, so those still in queues or events at the end need no clearing up.
class PacketPool {
public:
    PacketPool() = default;
    PacketPool(const PacketPool&) = delete;
    PacketPool& operator=(const PacketPool&) = delete;
    ~PacketPool();

    PacketPtr make();
    /// A multicast packet's twin. It has the same id, and shares its place in a buffer.
    PacketPtr copy(Packet& original);
    std::size_t in_use() const { return in_use_; }

private:
    friend struct Recycle;

    using Batch = std::array<Packet, 16>;

    void grow();

    Arena memory_;
    std::vector<Batch*> batches_;
    /// The rest follow by `next`.
    Packet* free_ = nullptr;
    std::size_t in_use_ = 0;
    std::uint64_t made_ = 0;
};

} // namespace rdmalab::sim
