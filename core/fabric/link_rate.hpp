#pragma once

#include "core/base/names.hpp"
#include "core/base/text.hpp"
#include "core/base/units.hpp"
#include "core/verbs/device.hpp"

#include <bit>
#include <initializer_list>
#include <span>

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

/// Ethernet runs on the lanes of InfiniBand's generations, from FDR10 on: 25GbE is one of EDR's,
/// and 100GbE four. mlx5 reports it so too, but says QDR for FDR10.
struct LinkRate {
    Generation generation = Generation::Edr;
    Width width = Width::X4;
    LinkLayer layer = LinkLayer::InfiniBand;

    bool is_ethernet() const { return layer == LinkLayer::Ethernet; }
    /// The generation of the adapters and switches that are usual at this rate.
    Generation era() const {
        return is_ethernet() && generation < Generation::Edr ? Generation::Edr : generation;
    }

    /// What is left for packets, headers included, after the line code and error correction.
    DataRate data_rate() const;
    friend bool operator==(LinkRate, LinkRate) = default;
};

/// Some of an enum's values, which must all be below 16.
template <NamedEnum E>
class SetOf {
public:
    constexpr SetOf() = default;
    constexpr SetOf(std::initializer_list<E> values)
        : SetOf(std::span(values.begin(), values.size())) {}
    explicit constexpr SetOf(std::span<const E> values) {
        for (const E value : values) {
            add(value);
        }
    }

    static constexpr SetOf up_to(E most) {
        SetOf set;
        for (const auto& name : names(most)) {
            if (name.value <= most) {
                set.add(name.value);
            }
        }
        return set;
    }

    constexpr void add(E value) { bits_ |= bit(value); }
    constexpr void remove(E value) { bits_ &= ~bit(value); }
    constexpr bool has(E value) const { return (bits_ & bit(value)) != 0; }
    constexpr bool empty() const { return bits_ == 0; }
    /// The fastest or the widest.
    constexpr std::optional<E> best() const {
        return empty() ? std::nullopt : std::optional(static_cast<E>(std::bit_width(bits_) - 1));
    }

    friend constexpr SetOf operator&(SetOf a, SetOf b) {
        a.bits_ &= b.bits_;
        return a;
    }
    friend constexpr bool operator==(SetOf, SetOf) = default;

private:
    static constexpr unsigned bit(E value) { return 1U << number_of(value); }

    unsigned bits_ = 0;
};

using Generations = SetOf<Generation>;
using Widths = SetOf<Width>;

/// "SDR, EDR, HDR"
template <NamedEnum E>
std::string to_text(SetOf<E> set) {
    std::vector<std::string> members;
    for (const auto& [value, text] : names(E{})) {
        if (set.has(value)) {
            members.emplace_back(text);
        }
    }
    return join(members, ", ");
}

/// What a port supports, or is enabled to use. These are sets and not limits, since a newer
/// device may lack an older speed.
struct LinkAbility {
    Generations generations{};
    Widths widths{};
    LinkLayer layer = LinkLayer::InfiniBand;

    static constexpr LinkAbility up_to(LinkRate most) {
        return {Generations::up_to(most.generation), Widths::up_to(most.width), most.layer};
    }
    /// `b` limits `a`, which keeps its layer.
    friend constexpr LinkAbility operator&(LinkAbility a, LinkAbility b) {
        return {a.generations & b.generations, a.widths & b.widths, a.layer};
    }
    friend constexpr bool operator==(LinkAbility, LinkAbility) = default;
};

/// The rates that have names, from the slowest.
inline constexpr auto ethernet_rates =
    std::to_array<LinkRate>({{Generation::Fdr10, Width::X1, LinkLayer::Ethernet},
                             {Generation::Edr, Width::X1, LinkLayer::Ethernet},
                             {Generation::Fdr10, Width::X4, LinkLayer::Ethernet},
                             {Generation::Edr, Width::X2, LinkLayer::Ethernet},
                             {Generation::Edr, Width::X4, LinkLayer::Ethernet},
                             {Generation::Hdr, Width::X4, LinkLayer::Ethernet},
                             {Generation::Ndr, Width::X4, LinkLayer::Ethernet}});

/// The rate of that layer that is nearest to `rate`.
LinkRate in_layer(LinkRate rate, LinkLayer layer);

/// "4xEDR" or "100GbE"
std::string to_text(LinkRate rate);
/// The reverse, in any letter case and with or without a space after the width; also "100g" and
/// "100Gbps".
std::optional<LinkRate> parse_link_rate(std::string_view text);

} // namespace rdmalab::fabric
