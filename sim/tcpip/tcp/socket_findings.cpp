// What a socket tells the trace.

#include "sim/tcpip/tcp/socket.hpp"

namespace rdmalab::sim {

QpName TcpSocket::loss_name() const {
    // No adapter has a QP with a number of more than 24 bits.
    return {NodeId{kernel_.host()->value}, Qpn{(1U << 24U) + id_.value}};
}

FindingId TcpSocket::report(Problem problem) const {
    problem.details.emplace_back("local", local_);
    problem.details.emplace_back("peer", peer_);
    // An incast has thousands of timeouts, so those of a host are one finding with a count.
    const std::uint64_t subject = problem.severity == Severity::Error ? 1U + id_.value : 1U;
    return kernel_.report(std::move(problem), cause_, subject);
}

void TcpSocket::on_state(TcpState from, TcpState to) {
    kernel_.emit(cause_, trace::TcpStateChanged{id_, local_, peer_, from, to});
    has_connected_ |= to == TcpState::Established;
    if (to == TcpState::Closed && from != TcpState::Listen) {
        tcp_.connections_.erase({local_, peer_});
    }
}

void TcpSocket::on_repair(trace::TcpRepair why, tcp::Position position, Duration waited) {
    const tcp::Congestion& congestion = connection_->sender().congestion();
    cause_ = kernel_.emit(cause_, trace::TcpRepaired{id_, local_, peer_, why,
                                                     connection_->sequence_at(position),
                                                     congestion.window(), congestion.threshold()});
    // A probe for a lone segment waits as long as a timeout does.
    const bool has_stalled =
        why == trace::TcpRepair::Timeout ||
        (why == trace::TcpRepair::TailProbe && waited >= kernel_.settings().rto_min);
    if (has_stalled) {
        ++timeouts_;
        report({.id = connection_->is_opening() ? "tcp-syn-repeated" : "tcp-timeout",
                .details = {{"waited", waited}, {"rtt", info().rtt}},
                .severity = Severity::Warning,
                .because = kernel_.world().last_loss_of(loss_name())});
    } else if (why == trace::TcpRepair::WindowProbe) {
        report(
            {.id = "tcp-zero-window", .details = {{"waited", waited}}, .severity = Severity::Note});
    }
}

void TcpSocket::on_nagle_delay(Duration waited) {
    // Many a sound program meets a few while it introduces itself.
    constexpr std::uint32_t harmless = 3;
    report({.id = "tcp-nagle-delay",
            .details = {{"waited", waited}},
            .severity = ++nagle_delays_ > harmless ? Severity::Warning : Severity::Note});
}

void TcpSocket::on_failure(Errno error) {
    error_ = error;
    if (is_closed_ && error != Errno::TimedOut) {
        return;
    }
    Problem problem{.id = "tcp-unreachable", .details = {{"error", error}}, .because = reason_};
    if (error == Errno::Refused) {
        problem.id = "tcp-refused";
    } else if (error == Errno::ConnectionReset || error == Errno::BrokenPipe) {
        // Last words that cross a close draw a reset too. It matters only if a call fails of it.
        problem.id = "tcp-reset";
        problem.severity = Severity::Note;
    } else if (error == Errno::TimedOut) {
        problem.id = has_connected_ ? "tcp-gave-up" : "tcp-no-answer";
        problem.because = kernel_.world().last_loss_of(loss_name());
    }
    failure_ = report(std::move(problem));
}

Errno TcpSocket::take_error() {
    if (error_ == Errno::ConnectionReset || error_ == Errno::BrokenPipe) {
        failure_ = report({.id = "tcp-reset", .details = {{"error", error_}}, .because = reason_});
    }
    return std::exchange(error_, Errno::Ok);
}

} // namespace rdmalab::sim
