#include "tests/support/support.hpp"
#include "views/drawing/palette.hpp"

#include <algorithm>
#include <cmath>

namespace rdmalab::views {
namespace {

using Triple = std::array<double, 3>;
using Matrix = std::array<Triple, 3>;

/// Normal vision; then protanopia, deuteranopia and tritanopia, by Machado, Oliveira and Fernandes
/// (2009) at severity 1, on linear RGB.
constexpr std::array visions{Matrix{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}},
                             Matrix{{{0.152286, 1.052583, -0.204868},
                                     {0.114503, 0.786281, 0.099216},
                                     {-0.003882, -0.048116, 1.051998}}},
                             Matrix{{{0.367322, 0.860646, -0.227968},
                                     {0.280085, 0.672501, 0.047413},
                                     {-0.011820, 0.042940, 0.968881}}},
                             Matrix{{{1.255528, -0.076749, -0.178779},
                                     {-0.078411, 0.930809, 0.147602},
                                     {0.004733, 0.691367, 0.303900}}}};

constexpr std::array hues{Tone::Accent, Tone::Busy, Tone::Good, Tone::Bad, Tone::Control};

Triple times(const Matrix& matrix, Triple by) {
    Triple product{};
    std::ranges::transform(matrix, product.begin(), [&](const Triple& row) {
        return std::max(row[0] * by[0] + row[1] * by[1] + row[2] * by[2], 0.0);
    });
    return product;
}

Triple xyz_of(std::uint32_t rgb, const Matrix& vision) {
    const auto linear = [&](unsigned shift) {
        const double value = ((rgb >> shift) & 0xffU) / 255.0;
        return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
    };
    Triple seen = times(vision, {linear(16), linear(8), linear(0)});
    std::ranges::transform(seen, seen.begin(), [](double value) { return std::min(value, 1.0); });
    return times({{{0.4124, 0.3576, 0.1805}, {0.2126, 0.7152, 0.0722}, {0.0193, 0.1192, 0.9505}}},
                 seen);
}

/// WCAG 2's ratio.
double contrast(Colour one, Colour other, Theme theme, const Matrix& vision = visions[0]) {
    const double ratio =
        (xyz_of(one.rgb(theme), vision)[1] + 0.05) / (xyz_of(other.rgb(theme), vision)[1] + 0.05);
    return std::max(ratio, 1 / ratio);
}

/// In CIELAB, for the viewer to whom they are most alike.
double difference(Colour one, Colour other, Theme theme) {
    const auto lab_of = [&](Colour which, const Matrix& vision) {
        const auto f = [](double t) {
            return t > 0.008856 ? std::cbrt(t) : 7.787 * t + 16.0 / 116;
        };
        const auto [x, y, z] = xyz_of(which.rgb(theme), vision);
        return Triple{116 * f(y), 500 * (f(x / 0.9505) - f(y)), 200 * (f(y) - f(z / 1.089))};
    };
    double least = 1000;
    for (const Matrix& vision : visions) {
        const Triple a = lab_of(one, vision);
        const Triple b = lab_of(other, vision);
        least = std::min(least, std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]));
    }
    return least;
}

TEST_CASE("the measures of colour give known results") {
    CHECK(contrast({0x767676, 0}, {0xffffff, 0}, Theme::Light) ==
          doctest::Approx(4.54).epsilon(0.002));
    // A red and a brown that a viewer without red or green cones confuses.
    CHECK(difference({0xc5321b, 0}, {0x9a5b00, 0}, Theme::Light) < 5);
}

TEST_CASE("text has a contrast of 4.5 on each of its grounds, in both themes") {
    using namespace colour;
    std::vector<std::pair<Colour, Colour>> pairs{
        {paper, solid}, {night_ink, dusk}, {faint_night_ink, dusk}};
    for (const Colour words :
         {night_ink, faint_night_ink, night_accent, night_good, night_busy, night_bad}) {
        pairs.emplace_back(words, night);
    }
    for (const Colour ground : {paper, desk, shade, spotlight, tint(Tone::Plain)}) {
        pairs.insert(pairs.end(), {{ink, ground}, {faint_ink, ground}});
    }
    for (const Tone tone : hues) {
        for (const Colour ground : {paper, shade, spotlight, tint(tone)}) {
            pairs.insert(pairs.end(), {{strong(tone), ground}, {faint_ink, ground}});
        }
    }
    for (std::size_t hops = 0; hops < 8; ++hops) {
        pairs.emplace_back(hops < 3 ? paper : ink, ring_colour(hops));
    }
    for (const Theme theme : {Theme::Light, Theme::Dark}) {
        for (const auto& pair : pairs) {
            CHECK_MESSAGE(
                contrast(pair.first, pair.second, theme) >= 4.5,
                fmt::format("{:06x} on {:06x}", pair.first.rgb(theme), pair.second.rgb(theme)));
        }
        CHECK(contrast(wire, paper, theme) >= 3);
    }
}

TEST_CASE("tones and series stay apart, and heat keeps its order, under each dichromacy") {
    for (const Theme theme : {Theme::Light, Theme::Dark}) {
        CAPTURE(theme);
        for (std::size_t one = 0; one < 7; ++one) {
            for (std::size_t other = 0; other < one; ++other) {
                CHECK(difference(series_colour(one), series_colour(other), theme) > 15);
                if (one < hues.size()) {
                    CHECK(difference(strong(hues.at(one)), strong(hues.at(other)), theme) > 15);
                }
            }
        }
        for (const Matrix& vision : visions) {
            for (const double share : {0.0, 0.25, 0.5, 0.75}) {
                CHECK(contrast(heat(share), colour::paper, theme, vision) <
                      contrast(heat(share + 0.25), colour::paper, theme, vision));
            }
        }
    }
}

} // namespace
} // namespace rdmalab::views
