#pragma once

// Which layer each header of a packet belongs to, so that packets of different networks can stand
// side by side.

#include "core/base/language.hpp"
#include "core/trace/events.hpp"

namespace rdmalab::views {

enum class Layer : std::uint8_t { Physical, Link, Network, Transport, Management, Payload, Checks };
/// A layer's name for users is the message "layer.NAME".
constexpr auto names(Layer /*tag*/) {
    using enum Layer;
    return std::to_array<Name<Layer>>({{Physical, "physical"},
                                       {Link, "link"},
                                       {Network, "network"},
                                       {Transport, "transport"},
                                       {Management, "management"},
                                       {Payload, "payload"},
                                       {Checks, "checks"}});
}

/// By the id that the dissector gives a header.
Layer layer_of(std::string_view header);

struct PacketPart {
    Layer layer{};
    /// "BTH", "IPv4", "FCS"
    std::string name{};
    std::uint32_t size = 0;
    std::string explanation{};
};

/// All that a packet takes of a link: its headers, its payload and its CRCs, and before them the
/// delimiters of InfiniBand or the preamble and gap of Ethernet. The trace need only have its
/// start.
std::vector<PacketPart> parts_of(const trace::PacketSent& packet, Language language);

/// One layer of several packets.
struct AlignedLayer {
    Layer layer{};
    /// For each packet, its parts in this layer. It may have none.
    std::vector<std::vector<PacketPart>> parts{};
};

/// The layers that any of the packets has, from the lowest to the checks.
std::vector<AlignedLayer> align(std::span<const trace::PacketSent* const> packets,
                                Language language);

/// The layer's parts in lines, with an entry or none for each packet. Parts of one name share a
/// line.
std::vector<std::vector<const PacketPart*>> lines_of(const AlignedLayer& layer);

std::uint32_t size_of(std::span<const PacketPart> parts);

} // namespace rdmalab::views
