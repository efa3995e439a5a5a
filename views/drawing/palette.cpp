#include "views/drawing/palette.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace rdmalab::views {

Colour blend(Colour from, Colour to, double share) {
    const auto mixed = [&](Theme theme) {
        std::uint32_t rgb = 0;
        for (const unsigned shift : {0U, 8U, 16U}) {
            const double channel = std::lerp((from.rgb(theme) >> shift) & 0xffU,
                                             (to.rgb(theme) >> shift) & 0xffU, share);
            rgb |= static_cast<std::uint32_t>(std::lround(channel)) << shift;
        }
        return rgb;
    };
    return {mixed(Theme::Light), mixed(Theme::Dark)};
}

Colour series_colour(std::size_t index) {
    // Okabe and Ito's palette. Its darkest colours vanish on black, and its lightest on white.
    constexpr auto colours = std::to_array<Colour>({{0x0072b2, 0x56b4e9},
                                                    {0xd55e00, 0xe69f00},
                                                    {0x009e73, 0x009e73},
                                                    {0xcc79a7, 0xcc79a7},
                                                    {0xe69f00, 0xf0e442},
                                                    {0x56b4e9, 0xd55e00},
                                                    {0x000000, 0xffffff}});
    return colours.at(index % colours.size());
}

Colour heat(double share) {
    constexpr auto stops = std::to_array<Colour>({{0x8cc4f5, 0x3563ad},
                                                  {0x62b59e, 0x2a8a82},
                                                  {0xbf8812, 0xab9428},
                                                  {0xcc520e, 0xffa95e},
                                                  {0x961a0b, 0xffe98a}});
    const double place = std::clamp(share, 0.0, 1.0) * (stops.size() - 1);
    const std::size_t below = std::min(static_cast<std::size_t>(place), stops.size() - 2);
    return blend(stops.at(below), stops.at(below + 1), place - static_cast<double>(below));
}

Colour ring_colour(std::size_t hops) {
    constexpr auto rings = std::to_array<Colour>({{0x3f1f78, 0xe6dbf8},
                                                  {0x6238a8, 0xc6b0ec},
                                                  {0x8560c7, 0xa484dc},
                                                  {0xb79ee4, 0x6a45ad},
                                                  {0xcfbdee, 0x54368c},
                                                  {0xe0d4f5, 0x422b6e},
                                                  {0xeee7fa, 0x322354}});
    return rings.at(std::min(hops, rings.size() - 1));
}

} // namespace rdmalab::views
