#pragma once

#include "core/trace/trace.hpp"
#include "tests/support/support.hpp"

namespace rdmalab::test {

/// A trace on the fabric `star:hosts=3`, written event by event, a microsecond apart.
class SampleTrace {
public:
    trace::EventId on(std::string_view node, trace::EventBody body, Errno error = Errno::Ok) {
        const NodeId id = trace.fabric.find_node(node);
        trace.events.push_back({.time = 1us * trace.events.size(),
                                .host = trace.fabric[id].host,
                                .node = id,
                                .error = error,
                                .body = std::move(body)});
        return id_at<trace::EventId>(trace.events.size() - 1);
    }

    /// Gives the port of hN the LID N + 1, and connects h0's QP 0x11 to h1's.
    void connect() {
        for (const std::uint16_t host : std::to_array<std::uint16_t>({0, 1, 2})) {
            on(fmt::format("h{}", host),
               trace::PortChanged{1, PortState::Active, id_at<Lid>(host + 1U)});
        }
        on("h0", trace::QpModified{Qpn{0x11}, {.dest_qpn = Qpn{0x11}, .min_rnr_timer = 12}});
    }

    PacketId send(std::string_view from, std::uint8_t dlid, std::string label, std::uint32_t psn) {
        const PacketId id{++packets_};
        const bool management = label.starts_with("Subn");
        on(from, trace::PacketSent{.packet = id,
                                   .link_layer = LinkLayer::InfiniBand,
                                   .label = std::move(label),
                                   .management = management,
                                   .dest_qp = Qpn{management ? 0U : 0x11U},
                                   .psn = Psn(psn),
                                   .bytes = {{}, {}, {}, std::byte{dlid}}});
        return id;
    }

    trace::Trace trace{.fabric = fabric::load("star:hosts=3").fabric};

private:
    std::uint64_t packets_ = 0;
};

inline Bytes bytes_of(std::string_view text) {
    return copy_of(std::as_bytes(std::span(text)));
}

/// Calls `visit` with every value of the enum.
template <NamedEnum E, class Visitor>
void for_each_value(Visitor visit) {
    for (const auto& name : names(E{})) {
        visit(name.value);
    }
}

} // namespace rdmalab::test
