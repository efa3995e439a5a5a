#include "views/story/layers.hpp"

#include "core/wire/dissect.hpp"
#include "core/wire/frame.hpp"
#include "views/catalogue.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace rdmalab::views {
namespace {

/// The start and end delimiters.
constexpr std::uint32_t infiniband_framing = 2;

/// The packet's bytes, with zeros for those that the trace did not keep.
Bytes whole_length(const trace::PacketSent& packet) {
    const bool has_fcs =
        packet.link_layer == LinkLayer::Ethernet && packet.size > packet.bytes.size();
    Bytes bytes = packet.bytes;
    const std::size_t size = packet.size - std::min(packet.size, has_fcs ? wire::fcs_size : 0);
    bytes.resize(std::clamp<std::size_t>(size, bytes.size(), bytes.size() + UINT16_MAX));
    return bytes;
}

} // namespace

Layer layer_of(std::string_view header) {
    const auto is_among = [&](std::initializer_list<std::string_view> ids) {
        return std::ranges::find(ids, header) != ids.end();
    };
    if (is_among({"lrh", "ethernet", "pfc", "ipoib", "padding"})) {
        return Layer::Link;
    }
    if (is_among({"grh", "ipv4", "ipv6", "arp", "icmp"})) {
        return Layer::Network;
    }
    if (is_among({"udp", "tcp", "bth", "deth", "reth", "aeth", "atomiceth", "atomicacketh", "immdt",
                  "ieth", "cnp"})) {
        return Layer::Transport;
    }
    if (is_among({"payload", "other"})) {
        return Layer::Payload;
    }
    return header == "crc" ? Layer::Checks : Layer::Management;
}

std::vector<PacketPart> parts_of(const trace::PacketSent& packet, Language language) {
    std::vector<PacketPart> parts;
    const auto add = [&](Layer layer, std::string_view name, std::uint32_t size,
                         const std::string& message) {
        parts.push_back({layer, std::string(name), size, std::string(text(message, language))});
    };
    const bool is_frame = packet.link_layer == LinkLayer::Ethernet;
    if (is_frame) {
        add(Layer::Physical, "Preamble", wire::preamble_size, "layer.preamble");
        add(Layer::Physical, "Gap", wire::interframe_gap, "layer.gap");
    } else {
        add(Layer::Physical, "Delimiters", infiniband_framing, "layer.delimiters");
    }
    for (const auto& header : wire::dissect(whole_length(packet), packet.link_layer).headers) {
        if (header.id != "crc") {
            add(layer_of(header.id), header.name, header.size, fmt::format("header.{}", header.id));
            continue;
        }
        for (const wire::DissectedField& crc : header.fields) {
            add(Layer::Checks, crc.name, crc.bit_width / 8, fmt::format("field.{}", crc.id));
        }
    }
    if (is_frame) {
        add(Layer::Checks, "FCS", wire::fcs_size, "layer.fcs");
    }
    return parts;
}

std::vector<AlignedLayer> align(std::span<const trace::PacketSent* const> packets,
                                Language language) {
    std::vector<AlignedLayer> layers;
    for (const auto& name : names(Layer{})) {
        layers.push_back({name.value, std::vector<std::vector<PacketPart>>(packets.size())});
    }
    for (std::size_t column = 0; column < packets.size(); ++column) {
        for (PacketPart& part : parts_of(*packets[column], language)) {
            layers[number_of(part.layer)].parts[column].push_back(std::move(part));
        }
    }
    std::erase_if(layers, [](const AlignedLayer& row) {
        return std::ranges::all_of(row.parts, [](const auto& cell) { return cell.empty(); });
    });
    return layers;
}

std::vector<std::vector<const PacketPart*>> lines_of(const AlignedLayer& layer) {
    std::vector<std::size_t> fullest_first(layer.parts.size());
    std::iota(fullest_first.begin(), fullest_first.end(), 0);
    std::ranges::stable_sort(fullest_first, std::greater{},
                             [&](std::size_t column) { return layer.parts[column].size(); });
    std::vector<std::vector<const PacketPart*>> lines;
    std::map<std::string_view, std::size_t> line_of_name;
    for (const std::size_t column : fullest_first) {
        std::size_t line = 0;
        for (const PacketPart& part : layer.parts[column]) {
            line = std::max(line, line_of_name.try_emplace(part.name, line).first->second);
            lines.resize(std::max(lines.size(), line + 1),
                         std::vector<const PacketPart*>(layer.parts.size()));
            lines[line++][column] = &part;
        }
    }
    return lines;
}

std::uint32_t size_of(std::span<const PacketPart> parts) {
    std::uint32_t size = 0;
    for (const PacketPart& part : parts) {
        size += part.size;
    }
    return size;
}

} // namespace rdmalab::views
