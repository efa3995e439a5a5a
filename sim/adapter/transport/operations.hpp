#pragma once

#include "core/verbs/qp_attributes.hpp"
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

inline constexpr std::uint32_t cache_line = 64;
constexpr std::uint32_t lines_in(std::uint32_t bytes) {
    return (bytes + cache_line - 1) / cache_line;
}

/// Requests are made of segments of this size: one is a scatter/gather entry.
inline constexpr std::uint32_t request_segment = 16;

/// In its send queue, as mlx5 lays it out.
inline std::uint32_t request_size(const SendRequest& request, QpType type) {
    constexpr std::size_t address_segments = 3;
    constexpr std::size_t inline_header = 4;
    const OperationInfo info = info_of(request.operation);
    const bool is_remote = info.reads() || info.message == wire::Message::Write;
    const bool is_atomic = info.reads() && request.operation != Operation::Read;
    const std::size_t data =
        request.inline_data.empty()
            ? request.local.size()
            : (inline_header + request.inline_data.size() + request_segment - 1) / request_segment;
    const std::size_t segments = 1 + (type == QpType::Ud ? address_segments : 0) +
                                 (is_remote ? 1 : 0) + (is_atomic ? 1 : 0) + data;
    return static_cast<std::uint32_t>(segments * request_segment);
}

/// An empty message still takes one.
constexpr std::uint64_t packets_for(std::uint64_t length, std::uint32_t mtu) {
    return length == 0 ? 1 : (length + mtu - 1) / mtu;
}

} // namespace rdmalab::sim
