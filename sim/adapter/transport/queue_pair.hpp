#pragma once

#include "sim/adapter/datapath/context_cache.hpp"
#include "sim/adapter/memory/keys.hpp"
#include "sim/adapter/transport/congestion.hpp"
#include "sim/adapter/transport/requester.hpp"
#include "sim/adapter/transport/responder.hpp"

namespace rdmalab::sim {

class Adapter;

/// A QP's state and attributes, and what its requester and responder have in common.
class alignas(host_cache_line) QueuePair {
public:
    /// How many of its first cache lines a packet reads.
    static constexpr std::size_t receiving_lines = 5;
    static constexpr std::size_t sending_lines = 9;

    /// `shared` is its SRQ, or null.
    QueuePair(Adapter& adapter, Opening& opening, Qpn number, const QpSetup& setup,
              ReceiveQueue* shared);
    QueuePair(const QueuePair&) = delete;
    QueuePair& operator=(const QueuePair&) = delete;
    ~QueuePair();

    Adapter& adapter() const { return adapter_; }
    Owner& owner() const { return owner_; }
    AddressSpace& memory() const { return memory_; }
    Qpn number() const { return number_; }
    QpName name() const;
    std::optional<trace::CallerId> creator() const { return creator_; }
    QpType type() const { return type_; }
    QpState state() const { return state_; }
    const QpSetup& setup() const { return setup_; }
    const QpAttributes& attributes() const { return attributes_; }
    /// Null on UD, and before RTR.
    const Path* path() const { return path_ ? &*path_ : nullptr; }
    std::uint32_t mtu() const { return mtu_; }
    Port& port() const { return *port_; }
    /// What its pkey_index stands for now.
    PKey pkey() const;
    Requester& requester() { return requester_; }
    const Requester& requester() const { return requester_; }
    const Congestion& congestion() const { return congestion_; }
    ReceiveQueue& receives() { return receives_; }
    /// In place of go-back-N. It is settled at RTR, and takes both ends' adapters.
    bool repeats_selectively() const { return repeats_selectively_; }
    /// What made it fail. Nothing if the program moved it to ERR, until there is a flush to
    /// explain.
    std::optional<FindingId> failure() const { return failure_; }

    // What programs do: queue_pair_verbs.cpp.
    /// `next_hop` is for a new path on RoCE: see `Path::from`.
    Errno modify(const QpAttributes& change, Cause call, std::optional<MacAddress> next_hop = {});
    Errno post_receive(const ReceiveRequest& request, Cause call);
    /// Forgets all work and its completions, without a word.
    void reset();

    // What the adapter does.
    void on_packet(Packet& packet);
    PacketPtr next_packet();
    /// Moves to ERR and flushes both queues.
    void fail(FindingId finding, Cause cause);
    /// Whether the transmitter has it in its round.
    bool scheduled = false;
    ContextCache::Entry context;
    /// Of its next packet.
    std::uint8_t service_level() const;

    // For its two halves.
    /// As `fail`, but UC and UD go to SQE, and can still receive.
    void fail_send(FindingId finding, Cause cause);
    void on_drained(Cause cause);
    /// Folds one flushed request under its cause, and returns that cause's event.
    Cause count_flush();
    void raise(AsyncEventType type, Cause cause) { opening_.raise(type, number_.value, cause); }
    /// Asks the transmitter for a turn.
    void wake();
    void send_at_once(PacketPtr packet);
    /// Addressed along a datagram's `own_path`, or with none along the connection's.
    PacketPtr make_packet(const std::optional<Path>& own_path) const;
    /// Calls `action(qp)` later, if the QP still exists.
    template <class Action>
    void at(Time time, Action action);

    // DMA, with its key checks: queue_pair_dma.cpp. Each gives the check that failed, and moves
    // `cause` on.
    KeyTable::Use remote_use(const wire::Reth& range, Access access) const;
    std::optional<Problem> read(const KeyTable::Use& use, std::span<std::byte> into,
                                Cause& cause) const;
    std::optional<Problem> write(const KeyTable::Use& use, ByteView from, Cause& cause) const;
    std::optional<Problem> gather(std::span<const Sge> entries, std::uint64_t offset, Payload& into,
                                  Cause& cause) const;
    /// Makes room for a `read` or a `gather`: none, if the memory is not backed.
    void prepare(Payload& payload, std::size_t size) const;
    std::optional<Problem> scatter(std::span<const Sge> entries, PdId pd, std::uint64_t offset,
                                   ByteView from, Cause& cause) const;
    /// A hash of the entries' bytes. Nothing if they cannot be read, or hazards are not sought.
    std::optional<std::size_t> fingerprint(std::span<const Sge> entries) const;

private:
    std::optional<Problem> check_transition(const QpAttributes& change, QpState next) const;
    std::optional<Problem> check_values(const QpAttributes& change) const;
    void take_path(const AddressVector& vector, std::optional<MacAddress> next_hop, Cause call);
    void enter(QpState next, const QpAttributes& change, Cause call);
    void compare_with_peer(Cause call) const;
    std::optional<Problem> check_arrival(const Packet& packet) const;
    void flush_both(Cause cause);

    /// Brings the copies of its attributes up to date.
    void copy_attributes();

    // What every packet reads comes first, with copies of that part of `setup_` and `attributes_`.
    Adapter& adapter_;
    Owner& owner_;
    AddressSpace& memory_;
    Port* port_ = nullptr;
    Qpn number_;
    Qpn dest_qpn_;
    PdId pd_;
    std::uint32_t mtu_ = 0;
    std::uint16_t pkey_index_ = 0;
    QpType type_;
    QpState state_ = QpState::Reset;
    bool has_heard_ = false;
    std::optional<Path> path_;
    Responder responder_{*this};
    Congestion congestion_{*this};
    Requester requester_{*this};

    QpSetup setup_;
    QpAttributes attributes_;
    Opening& opening_;
    ReceiveQueue own_receives_;
    ReceiveQueue& receives_;
    bool repeats_selectively_ = false;
    bool established_ = false;
    bool tell_when_drained_ = false;
    std::optional<FindingId> failure_;
    Cause failure_cause_;
    std::optional<trace::CallerId> creator_;
};

} // namespace rdmalab::sim
