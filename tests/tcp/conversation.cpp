#include "tests/tcp/conversation.hpp"

#include <fmt/core.h>

namespace rdmalab::test {
namespace {

constexpr std::uint32_t own_first = 0xffff'f000;
constexpr std::uint32_t peer_first = 0xffff'fa00;

sim::tcp::Settings for_conversation(sim::tcp::Settings settings) {
    settings.mss = 1000;
    settings.first_sequence = own_first;
    return settings;
}

/// As "F. 1:1001 ack 1 sack 2001:3001".
std::string line_of(const sim::tcp::Outgoing& segment) {
    const wire::Tcp& header = segment.header;
    const std::uint32_t first = header.sequence - own_first;
    std::string line =
        fmt::format("{}{}{}{}{}{} {}:{}", header.syn ? "S" : "", header.fin ? "F" : "",
                    header.rst ? "R" : "", header.ece ? "E" : "", header.cwr ? "W" : "",
                    header.ack ? "." : "", first, first + segment.data.size());
    line += header.ack ? fmt::format(" ack {}", header.acknowledgement - peer_first) : "";
    for (std::size_t i = 0; i < header.sack_count; ++i) {
        line += fmt::format("{} {}:{}", i == 0 ? " sack" : "", header.sacks[i].begin - peer_first,
                            header.sacks[i].end - peer_first);
    }
    return line;
}

} // namespace

Conversation::Conversation(sim::tcp::Settings settings)
    : connection(for_conversation(settings), *this) {}

void Conversation::open(std::uint16_t window) {
    connection.connect();
    const bool wants_ecn = sends().at(0).starts_with("SEW");
    waits(round_trip);
    REQUIRE(hears({.flags = wants_ecn ? "SE." : "S.", .seq = 0, .window = window}) ==
            Lines{". 1:1 ack 1"});
}

wire::Tcp Conversation::header_of(const Said& said) const {
    const auto has = [&](char flag) { return said.flags.find(flag) != std::string_view::npos; };
    wire::Tcp header{.sequence = peer_first + static_cast<std::uint32_t>(said.seq),
                     .acknowledgement = own_first + static_cast<std::uint32_t>(said.ack),
                     .window = said.window,
                     .syn = has('S'),
                     .ack = has('.'),
                     .fin = has('F'),
                     .rst = has('R'),
                     .ece = has('E'),
                     .cwr = has('W')};
    if (header.syn) {
        header.sack_permitted = peer_has_sack;
        header.mss = 1000;
    }
    for (const sim::tcp::Range block : said.sacks) {
        header.sacks.at(header.sack_count++) = {own_first + static_cast<std::uint32_t>(block.begin),
                                                own_first + static_cast<std::uint32_t>(block.end)};
    }
    return header;
}

Lines Conversation::hears(const Said& said) {
    connection.on_segment(
        now,
        {.header = header_of(said), .data = {.size = said.length}, .is_marked = said.is_marked});
    return sends();
}

Lines Conversation::writes(std::int64_t length) {
    REQUIRE(connection.sender().space() >= length);
    connection.sender().write({.size = length});
    connection.sender().push(false);
    return sends();
}

Lines Conversation::reads(std::int64_t length) {
    REQUIRE(connection.receiver().unread() >= length);
    connection.receiver().read(now, nullptr, length);
    return sends();
}

Lines Conversation::waits(Duration duration) {
    const Time end = now + duration;
    Lines all;
    while (connection.deadline() <= end) {
        now = connection.deadline();
        connection.on_time(now);
        const Lines more = sends();
        all.insert(all.end(), more.begin(), more.end());
    }
    now = end;
    return all;
}

Lines Conversation::sends() {
    Lines lines;
    while (const auto segment = connection.next_segment(now)) {
        lines.push_back(line_of(*segment));
        last_header = segment->header;
        if (departs_at_once) {
            connection.sender().on_departure(segment->data.size());
        }
    }
    return lines;
}

} // namespace rdmalab::test
