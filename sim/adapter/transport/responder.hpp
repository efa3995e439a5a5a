#pragma once

#include "sim/adapter/verbs/receive_queue.hpp"

namespace rdmalab::sim {

class QueuePair;

/// A QP's receiving half. Each request passes a chain of checks, and the first that fails names
/// the NAK, the completion and the finding.
class Responder {
public:
    explicit Responder(QueuePair& qp) : qp_(qp) {}

    void on_request(Packet& packet);
    /// The next READ response, or an answer that had to wait behind one. Null if there is none.
    PacketPtr next_packet();

    void start(Psn expected) { expected_ = expected; }
    void flush();
    void reset();

private:
    struct Refusal {
        /// Nothing means "receiver not ready", which is no error.
        std::optional<wire::Nak> nak;
        Problem problem;
        /// For the receive that the message has taken, if it has taken one.
        Status status = Status::RemoteInvalidRequest;
        /// A key that cannot be invalidated gets no NAK: the sender can only time out.
        bool answered = true;
    };
    using Verdict = std::optional<Refusal>;

    /// A SEND or WRITE whose last packet has yet to come.
    struct Incoming {
        wire::Message message{};
        wire::Reth target{};
        std::uint64_t received = 0;
    };

    struct Answer {
        wire::Message message = wire::Message::Acknowledge;
        Psn psn{};
        wire::Aeth aeth{};
        /// Of a READ: what is still to be sent.
        wire::Reth source{};
        bool begun = false;
        std::uint64_t original = 0;
        /// Of an atomic: when it has been carried out.
        Time ready{};
        bool repeated = false;
        Cause cause{};
        Provenance provenance{};
    };

    // Taking requests in: responder.cpp.
    bool is_expected(Packet& packet);
    bool accept(Packet& packet);
    void on_gap(Packet& packet);
    Problem explain_gap(const Packet& packet) const;
    void drop_ahead(Packet& packet);
    void on_duplicate(Packet& packet);
    void refuse(Packet& packet, Refusal refusal);

    // Without go-back-N: selective_repeat.cpp.
    void keep(Packet& packet);
    void fill_gap(Packet& packet);
    void repeat_selectively(Answer again);

    // Carrying them out: responder_execution.cpp.
    Verdict execute(Packet& packet);
    Verdict check_form(const Packet& packet) const;
    Verdict check_access(Access access, const wire::Reth& range) const;
    Verdict check_read_depth();
    Verdict take_receive(Packet& packet);
    Verdict execute_send(Packet& packet, Incoming& message);
    Verdict execute_write(Packet& packet, Incoming& message);
    Verdict execute_read(Packet& packet);
    Verdict execute_atomic(Packet& packet);
    void watch_for_races(const Packet& packet, RaceDetector::Kind kind,
                         const wire::Reth& range) const;
    void complete_receive(const Packet& packet, CompletionKind kind, std::uint64_t length);

    // Answering: responder.cpp.
    Answer answer_to(const Packet& packet, wire::Message message) const;
    Answer sequence_nak(const Packet& packet) const;
    void acknowledge_all(const Packet& packet);
    void send(Answer answer);
    PacketPtr make_packet(Answer& answer);
    bool read_into(Packet& packet, Answer& answer);
    void finish_receive(Completion completion, bool solicited, Cause cause);

    // What every packet reads comes first.
    QueuePair& qp_;
    Fifo<Answer> answers_;
    Psn expected_;
    std::uint32_t msn_ = 0;
    /// A responder sends one NAK for a gap, and drops what follows until the gap is filled.
    bool nak_sent_ = false;
    /// With selective repeat it keeps them instead, in order.
    Fifo<PacketPtr> kept_;
    std::optional<Incoming> incoming_;
    /// UC keeps it for the next message if this one is lost.
    std::optional<PostedReceive> receive_;
    /// The last few atomics' answers, so that a duplicate is answered and not executed.
    std::vector<Answer> atomics_;
    /// When READs that have been answered give their resources up.
    std::vector<Time> releases_;
};

} // namespace rdmalab::sim
