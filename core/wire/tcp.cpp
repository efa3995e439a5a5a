// The TCP header (RFC 9293), with SACK (RFC 2018), ECN (RFC 3168) and the options of RFC 7323.

#include "core/wire/frame_layouts.hpp"

#include <fmt/core.h>

namespace rdmalab::wire {
namespace {

enum class TcpOption : std::uint8_t { End, Nop, Mss, WindowScale, SackPermitted, Sack, Stamps = 8 };
constexpr auto names(TcpOption /*tag*/) {
    using enum TcpOption;
    return std::to_array<Name<TcpOption>>({{End, "End"},
                                           {Nop, "NOP"},
                                           {Mss, "MSS"},
                                           {WindowScale, "Window Scale"},
                                           {SackPermitted, "SACK Permitted"},
                                           {Sack, "SACK"},
                                           {Stamps, "Timestamps"}});
}

/// In the order, and with the padding, of tcp_options_write() in Linux.
std::vector<TcpOption> options_of(const Tcp& tcp) {
    using enum TcpOption;
    std::vector<TcpOption> options;
    const auto add = [&](bool present, std::initializer_list<TcpOption> some) {
        if (present) {
            options.insert(options.end(), some);
        }
    };
    add(tcp.mss.has_value(), {Mss});
    add(tcp.timestamps.has_value() != tcp.sack_permitted, {Nop, Nop});
    add(tcp.sack_permitted, {SackPermitted});
    add(tcp.timestamps.has_value(), {Stamps});
    add(tcp.window_scale.has_value(), {Nop, WindowScale});
    add(tcp.sack_count > 0, {Nop, Nop, Sack});
    return options;
}

/// With the bytes of its kind and its length.
std::size_t option_size(TcpOption option, const Tcp& tcp) {
    switch (option) {
    case TcpOption::Mss: return 4;
    case TcpOption::WindowScale: return 3;
    case TcpOption::Sack: return 2 + 8U * tcp.sack_count;
    case TcpOption::Stamps: return 10;
    default: return 2;
    }
}

template <class T>
T& made_present(std::optional<T>& maybe) {
    return maybe.emplace(maybe.value_or(T{}));
}

void describe_option_value(Cursor& at, Tcp& tcp, TcpOption option, std::size_t size) {
    ByteView unknown;
    switch (option) {
    case TcpOption::Mss: at.field("tcp.mss", "MSS", 16, made_present(tcp.mss)); break;
    case TcpOption::WindowScale:
        at.field("tcp.window-scale", "Shift Count", 8, made_present(tcp.window_scale));
        break;
    case TcpOption::SackPermitted: tcp.sack_permitted = true; break;
    case TcpOption::Stamps:
        at.field("tcp.timestamps", "TSval", 32, made_present(tcp.timestamps).value);
        at.field("tcp.timestamps", "TSecr", 32, tcp.timestamps->echo);
        break;
    case TcpOption::Sack:
        for (Tcp::SackBlock& block : std::span(tcp.sacks).first(tcp.sack_count)) {
            at.field("tcp.sack", "Left Edge", 32, block.begin);
            at.field("tcp.sack", "Right Edge", 32, block.end);
        }
        break;
    default: at.view("tcp.option", "Option Data", size - 2, unknown);
    }
}

bool describe_option(Cursor& at, Tcp& tcp, TcpOption option, std::size_t end) {
    const std::size_t start = at.offset();
    at.field("tcp.option", "Option", 8, option);
    if (option == TcpOption::End || option == TcpOption::Nop) {
        return true;
    }
    std::size_t size = option_size(option, tcp);
    at.field("tcp.option", "Option Length", 8, size);
    if (size < 2 || start + size > end) {
        return false;
    }
    if (option == TcpOption::Sack) {
        tcp.sack_count = static_cast<std::uint8_t>((size - 2) / 8);
    }
    describe_option_value(at, tcp, option, size);
    return at.offset() == start + size;
}

void describe_flags(Cursor& at, Tcp& tcp) {
    at.field("tcp.cwr", "CWR", 1, tcp.cwr);
    at.field("tcp.ece", "ECE", 1, tcp.ece);
    at.constant("tcp.urgent", "URG", 1, 0);
    at.field("tcp.ack", "ACK", 1, tcp.ack);
    at.field("tcp.psh", "PSH", 1, tcp.psh);
    at.field("tcp.rst", "RST", 1, tcp.rst);
    at.field("tcp.syn", "SYN", 1, tcp.syn);
    at.field("tcp.fin", "FIN", 1, tcp.fin);
}

} // namespace

bool describe(Cursor& at, Tcp& tcp, std::size_t end, std::size_t& checksum) {
    const std::size_t start = at.offset();
    const std::vector<TcpOption> options = options_of(tcp);
    std::size_t words = tcp.size() / 4;
    at.header("tcp", "TCP");
    at.field("tcp.port", "Source Port", 16, tcp.source_port);
    at.field("tcp.port", "Destination Port", 16, tcp.destination_port);
    at.field("tcp.sequence", "Sequence Number", 32, tcp.sequence);
    at.field("tcp.acknowledgement", "Acknowledgment Number", 32, tcp.acknowledgement);
    at.field("tcp.offset", "Data Offset", 4, words).means([](std::uint64_t count) {
        return fmt::format("{} B", 4 * count);
    });
    at.reserved(4);
    describe_flags(at, tcp);
    at.field("tcp.window", "Window", 16, tcp.window);
    checksum = at.offset();
    at.constant("tcp.checksum", "Checksum", 16, 0).hex();
    at.constant("tcp.urgent", "Urgent Pointer", 16, 0);
    const std::size_t header_end = start + 4 * words;
    if (header_end < at.offset() || header_end > end) {
        return false;
    }
    for (std::size_t i = 0; at.offset() < header_end; ++i) {
        // Reading begins with no options, and finds each kind in the bytes.
        if (!describe_option(at, tcp, i < options.size() ? options[i] : TcpOption::End,
                             header_end)) {
            return at.cut_short();
        }
    }
    return true;
}

} // namespace rdmalab::wire
