#pragma once

#include "core/base/names.hpp"
#include "core/base/units.hpp"

namespace rdmalab::fabric {

// So that the enums below, too, find the to_text that reads their names.
using rdmalab::to_text;

/// From slowest to fastest.
enum class Generation : std::uint8_t { Sdr, Ddr, Qdr, Fdr10, Fdr, Edr, Hdr, Ndr };
constexpr auto names(Generation /*tag*/) {
    using enum Generation;
    return std::to_array<Name<Generation>>({{Sdr, "SDR"},
                                            {Ddr, "DDR"},
                                            {Qdr, "QDR"},
                                            {Fdr10, "FDR10"},
                                            {Fdr, "FDR"},
                                            {Edr, "EDR"},
                                            {Hdr, "HDR"},
                                            {Ndr, "NDR"}});
}

/// The value is the number of lanes.
enum class Width : std::uint8_t { X1 = 1, X2 = 2, X4 = 4, X8 = 8, X12 = 12 };
constexpr auto names(Width /*tag*/) {
    using enum Width;
    return std::to_array<Name<Width>>(
        {{X1, "1x"}, {X2, "2x"}, {X4, "4x"}, {X8, "8x"}, {X12, "12x"}});
}

struct LinkRate {
    Generation generation = Generation::Edr;
    Width width = Width::X4;

    /// What is left for packets, headers included, after the line code and error correction.
    DataRate data_rate() const;
    friend bool operator==(LinkRate, LinkRate) = default;
};

/// "4xEDR"
std::string to_text(LinkRate rate);
/// The reverse, in any letter case and with or without a space after the width.
std::optional<LinkRate> parse_link_rate(std::string_view text);

} // namespace rdmalab::fabric
