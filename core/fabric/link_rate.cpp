#include "core/fabric/link_rate.hpp"

#include "core/base/typed_text.hpp"

#include <algorithm>
#include <cmath>

namespace rdmalab::fabric {
namespace {

/// Gb/s of data on one lane: its signalling rate, less the line code.
constexpr double lane_gbps(Generation generation) {
    constexpr double code_8b10b = 8.0 / 10;
    switch (generation) {
    case Generation::Sdr: return 2.5 * code_8b10b;
    case Generation::Ddr: return 5 * code_8b10b;
    case Generation::Qdr: return 10 * code_8b10b;
    case Generation::Fdr10: return 10.3125 * 64 / 66;
    case Generation::Fdr: return 14.0625 * 64 / 66;
    case Generation::Edr: return 25.78125 * 64 / 66;
    // 256b/257b, and then 30 symbols of Reed-Solomon parity in every 544.
    case Generation::Hdr: return 53.125 * 256 * 514 / (257 * 544);
    case Generation::Ndr: break;
    }
    return 106.25 * 256 * 514 / (257 * 544);
}

/// Of "100G", "100 Gb/s", "100GbE" or ethtool's "100000Mb/s". Not of "100GB/s", which is bytes.
std::optional<double> parse_gbps(std::string_view text) {
    const auto [number, given] = split_number(text);
    const std::string unit = lower_case(given);
    constexpr auto endings = std::to_array<std::string_view>(
        {"", "b", "e", "be", "bit", "bps", "b/s", "b/sec", "bit/s", "bits/s"});
    if (unit.find_first_of("gm") != 0 || std::ranges::count(endings, unit.substr(1)) == 0 ||
        given.substr(1) == "B/s" || given.substr(1) == "Bps") {
        return std::nullopt;
    }
    return unit.front() == 'g' ? number : number / 1000;
}

std::optional<LinkRate> rate_sold_as(double gbps) {
    for (const LinkRate rate : ethernet_rates) {
        if (std::round(rate.data_rate().gbps()) == gbps) {
            return rate;
        }
    }
    // Ethernet has no such rates.
    if (gbps == 20 || gbps == 56) {
        return LinkRate{gbps == 20 ? Generation::Ddr : Generation::Fdr, Width::X4};
    }
    return std::nullopt;
}

} // namespace

LinkRate in_layer(LinkRate rate, LinkLayer layer) {
    if (layer == LinkLayer::InfiniBand || rate.is_ethernet()) {
        return {rate.generation, rate.width, layer};
    }
    return std::ranges::min(ethernet_rates, {}, [&](LinkRate other) {
        return std::abs(std::log(other.data_rate().gbps() / rate.data_rate().gbps()));
    });
}

DataRate LinkRate::data_rate() const {
    return DataRate::from_gbps(lane_gbps(generation) * number_of(width));
}

std::string to_text(LinkRate rate) {
    return rate.is_ethernet() ? fmt::format("{:.0f}GbE", rate.data_rate().gbps())
                              : to_text(rate.width) + to_text(rate.generation);
}

std::optional<LinkRate> parse_link_rate(std::string_view text) {
    const std::size_t width_size = text.find_first_of("xX") + 1;
    const auto width = parse_name<Width>(text.substr(0, width_size));
    const auto generation = parse_name<Generation>(text.substr(width_size));
    if (!width || !generation) {
        return rate_sold_as(parse_gbps(text).value_or(0));
    }
    return LinkRate{*generation, *width};
}

} // namespace rdmalab::fabric
