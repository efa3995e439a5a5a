#pragma once

#include "core/verbs/work.hpp"
#include "core/wire/opcode.hpp"

namespace rdmalab::sim {

/// What a work request's operation becomes on the wire and in its completion.
struct OperationInfo {
    /// Nothing for work on keys, which sends no packet.
    std::optional<wire::Message> message;
    CompletionKind completion;
    /// The least reliable transport that allows it, where RC < UC < UD.
    QpType allowed_up_to;
    Flags<wire::Header> trailer{};

    /// A READ or an atomic: its answer carries data, and counts against max_rd_atomic.
    constexpr bool reads() const {
        return message && message != wire::Message::Send && message != wire::Message::Write;
    }
};

constexpr OperationInfo info_of(Operation operation) {
    using wire::Header;
    using wire::Message;
    switch (operation) {
    case Operation::Send: return {Message::Send, CompletionKind::Send, QpType::Ud};
    case Operation::SendWithImm:
        return {Message::Send, CompletionKind::Send, QpType::Ud, Header::Immediate};
    case Operation::SendWithInvalidate:
        return {Message::Send, CompletionKind::Send, QpType::Rc, Header::Ieth};
    case Operation::Write: return {Message::Write, CompletionKind::Write, QpType::Uc};
    case Operation::WriteWithImm:
        return {Message::Write, CompletionKind::Write, QpType::Uc, Header::Immediate};
    case Operation::Read: return {Message::ReadRequest, CompletionKind::Read, QpType::Rc};
    case Operation::CompareSwap:
        return {Message::CompareSwap, CompletionKind::CompareSwap, QpType::Rc};
    case Operation::FetchAdd: return {Message::FetchAdd, CompletionKind::FetchAdd, QpType::Rc};
    case Operation::BindWindow: return {std::nullopt, CompletionKind::BindWindow, QpType::Uc};
    case Operation::LocalInvalidate: break;
    }
    return {std::nullopt, CompletionKind::LocalInvalidate, QpType::Uc};
}

inline constexpr std::uint32_t atomic_size = 8;

/// An empty message still takes one.
constexpr std::uint64_t packets_for(std::uint64_t length, std::uint32_t mtu) {
    return length == 0 ? 1 : (length + mtu - 1) / mtu;
}

} // namespace rdmalab::sim
