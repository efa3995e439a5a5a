#include "core/fabric/link_rate.hpp"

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

} // namespace

DataRate LinkRate::data_rate() const {
    return DataRate::from_gbps(lane_gbps(generation) * number_of(width));
}

std::string to_text(LinkRate rate) {
    return to_text(rate.width) + to_text(rate.generation);
}

std::optional<LinkRate> parse_link_rate(std::string_view text) {
    const std::size_t width_size = text.find_first_of("xX") + 1;
    const auto width = parse_name<Width>(text.substr(0, width_size));
    const auto generation = parse_name<Generation>(text.substr(width_size));
    if (!width || !generation) {
        return std::nullopt;
    }
    return LinkRate{*generation, *width};
}

} // namespace rdmalab::fabric
