#pragma once

#include "core/wire/frame.hpp"
#include "sim/engine/fifo.hpp"
#include "sim/traffic/flow.hpp"

#include <algorithm>

namespace rdmalab::sim {

/// The DSCP and ECN bits by which a switch that trusts DSCP gives a packet this priority.
constexpr std::uint8_t traffic_class_for(std::uint8_t priority, wire::Ecn ecn) {
    return wire::Ip{.dscp = static_cast<std::uint8_t>(priority * 8), .ecn = ecn}.traffic_class();
}

/// The flows that a stream has yet to cut into messages. No message serves two of them.
class Backlog {
public:
    bool empty() const { return left_.empty(); }
    void add(std::uint64_t bytes) { left_.push_back(bytes); }

    /// Returns the next message's length.
    std::uint32_t take(std::uint32_t most) {
        const auto length =
            static_cast<std::uint32_t>(std::min<std::uint64_t>(left_.front(), most));
        left_.front() -= length;
        if (left_.front() == 0) {
            left_.pop_front();
        }
        return length;
    }

private:
    Fifo<std::uint64_t> left_;
};

/// A connection that carries bytes one way, over whichever transport. No call blocks.
class Stream {
public:
    /// Bytes are reported in order, each once.
    class Watcher {
    public:
        virtual ~Watcher() = default;
        /// The receiving program will know of them at `known`.
        virtual void on_delivered(std::uint64_t bytes, Time known) = 0;
        /// The sending program has learned that they arrived.
        virtual void on_acknowledged(std::uint64_t bytes) = 0;
        virtual void on_failed(std::optional<trace::FindingId> finding) = 0;
    };

    /// What a full packet carries, and what more it takes of a link.
    struct Framing {
        std::uint32_t payload = 0;
        std::uint32_t overhead = 0;
    };

    Stream() = default;
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    virtual ~Stream() = default;

    virtual bool is_connected() const = 0;
    /// After all that it was given before.
    virtual void send(std::uint64_t bytes) = 0;
    /// Once it is connected.
    virtual Framing framing() const = 0;
    /// Since it was made.
    virtual traffic::Effort effort() const = 0;
};

} // namespace rdmalab::sim
