#include "core/fabric/link_keys.hpp"

#include "core/fabric/field_keys.hpp"

#include <algorithm>

namespace rdmalab::fabric {
namespace {

constexpr Duration longest_delay = 1s;

Cable read_cable(const json::Value& value) {
    const auto cable = parse_cable(value.text());
    if (!cable) {
        value.fail(
            fmt::format("'{}' is not a cable; write its kind ({}) and its length, as dac-2m "
                        "or aoc-30m, and then any generation that it was made for, as dac-2m-fdr",
                        value.text(), join(all_names<CableKind>(), ", ")));
    }
    return *cable;
}

std::string rates_of(LinkLayer layer) {
    if (layer == LinkLayer::InfiniBand) {
        return lower_case(join(all_names<Generation>(), ", "));
    }
    std::vector<std::string> rates;
    for (const LinkRate rate : ethernet_rates) {
        rates.push_back(fmt::format("{:.0f}g", rate.data_rate().gbps()));
    }
    return join(rates, ", ");
}

} // namespace

Link usual_link() {
    return {.delay = Cable{}.delay(), .cable = Cable{}};
}

std::vector<std::string> link_keys_and(std::vector<std::string> more) {
    more.insert(more.end(), {"rate", "width", "delay", "cable", "ber", "loss", "credits"});
    return more;
}

RateKeys read_rate_keys(const json::Value& settings) {
    RateKeys keys;
    const json::Value* width = settings.find("width");
    if (width != nullptr) {
        keys.width = read_name<Width>(*width, "width");
    }
    const json::Value* rate = settings.find("rate");
    if (rate == nullptr) {
        return keys;
    }
    const std::string text(trim(rate->text()));
    // The names under which the 2x links are sold.
    const auto whole = says(*rate, "hdr100")   ? LinkRate{Generation::Hdr, Width::X2}
                       : says(*rate, "ndr200") ? LinkRate{Generation::Ndr, Width::X2}
                                               : parse_link_rate(text);
    if (whole) {
        if (width != nullptr && !whole->is_ethernet() && whole->width != keys.width) {
            width->fail(fmt::format("width {} contradicts rate {}", width->text(), text));
        }
        return {whole->generation, whole->width, whole->layer};
    }
    if (text.ends_with("B/s") || text.ends_with("Bps")) {
        rate->fail(fmt::format("'{}' is in bytes; a rate is in bits, as 100Gb/s", text));
    }
    if (text.find_first_of("0123456789") == 0) {
        rate->fail(fmt::format("'{}' is not a rate; InfiniBand has {}, and Ethernet {}", text,
                               rates_of(LinkLayer::InfiniBand), rates_of(LinkLayer::Ethernet)));
    }
    if (equal_ignoring_case(text, "xdr")) {
        rate->fail("XDR is not simulated; the fastest rate is ndr");
    }
    keys.generation = read_name<Generation>(*rate, "rate");
    keys.layer = LinkLayer::InfiniBand;
    return keys;
}

double read_bit_error_rate(const json::Value& value) {
    const std::string text = value.text();
    const auto [rate, rest] = split_number(text);
    const bool in_range = rate >= 0 && rate <= 1;
    if (!in_range || !rest.empty()) {
        value.fail(fmt::format(
            "ber must be the chance of an error in each bit, from 0 to 1, as 1e-9; not '{}'",
            text));
    }
    return rate;
}

Link read_link_keys(const json::Value& settings, Link inherited) {
    Link link = inherited;
    const RateKeys rate = read_rate_keys(settings);
    if (link.rate.is_ethernet() && rate.layer == LinkLayer::InfiniBand) {
        link.rate = {};
    }
    link.rate = {rate.generation.value_or(link.rate.generation),
                 rate.width.value_or(link.rate.width), rate.layer.value_or(link.rate.layer)};
    const json::Value* cable = settings.find("cable");
    if (const json::Value* delay = settings.find("delay")) {
        if (cable != nullptr) {
            cable->fail("give either delay or cable, since a cable sets the delay");
        }
        link.delay = read_duration(*delay, "delay", longest_delay);
        link.cable.reset();
    } else if (cable != nullptr) {
        link.cable = read_cable(*cable);
        link.delay = link.cable->delay();
    }
    if (const json::Value* ber = settings.find("ber")) {
        link.bit_error_rate = read_bit_error_rate(*ber);
    }
    if (const json::Value* loss = settings.find("loss")) {
        link.loss = read_probability(*loss, "loss");
    }
    if (const json::Value* credits = settings.find("credits")) {
        link.credits = static_cast<std::uint32_t>(read_amount(*credits, "credits", 0, 1U << 30U));
        if (link.credits < 8192) {
            credits->fail("credits must be at least 8KiB, so that the longest packet has room");
        }
    }
    return link;
}

void fit_rates_to_ports(Fabric& fabric) {
    for (Link& link : fabric.links) {
        if (fabric.layer_of(link.a) == fabric.layer_of(link.b)) {
            link.rate = in_layer(link.rate, fabric.layer_of(link.a));
        }
    }
}

void check_rate_keys(const json::Value& settings, const Fabric& fabric,
                     std::span<const Link> links) {
    const auto none_is = [&](LinkLayer layer) {
        return !links.empty() && std::ranges::none_of(links, [&](const Link& link) {
            return fabric.layer_of(link.a) == layer || fabric.layer_of(link.b) == layer;
        });
    };
    const RateKeys given = read_rate_keys(settings);
    auto layer = given.layer;
    const json::Value* width = settings.find("width");
    // 100G, 200G and 400G are also what EDR, HDR and NDR are sold as, at their usual width.
    if (layer == LinkLayer::Ethernet && none_is(LinkLayer::Ethernet) && given.width == Width::X4 &&
        given.generation >= Generation::Edr) {
        layer = LinkLayer::InfiniBand;
        if (width != nullptr && read_name<Width>(*width, "width") != Width::X4) {
            width->fail(fmt::format("width {} contradicts rate {}", width->text(),
                                    settings.at("rate").text()));
        }
    }
    if (width != nullptr && (layer == LinkLayer::Ethernet || none_is(LinkLayer::InfiniBand))) {
        width->fail(fmt::format("width is for InfiniBand; Ethernet takes only a rate ({})",
                                rates_of(LinkLayer::Ethernet)));
    }
    if (const json::Value* credits = settings.find("credits");
        credits != nullptr && none_is(LinkLayer::InfiniBand)) {
        credits->fail(
            "credits is for InfiniBand; an Ethernet switch has buffer, xoff and headroom");
    }
    if (layer && none_is(*layer)) {
        const json::Value& rate = settings.at("rate");
        rate.fail(*layer == LinkLayer::Ethernet
                      ? fmt::format("'{}' is not an InfiniBand rate; name a generation ({}), as in "
                                    "qdr or 4xQDR for 40 Gb/s, or add tech=roce",
                                    rate.text(), join(all_names<Generation>(), ", "))
                      : fmt::format("'{}' is not an Ethernet rate; those are {}", rate.text(),
                                    rates_of(LinkLayer::Ethernet)));
    }
}

void write_link_keys(const Link& link, json::Value& entry) {
    entry.add("rate", to_text(link.rate));
    if (link.cable && link.cable->delay() == link.delay) {
        entry.add("cable", to_text(*link.cable));
    } else {
        entry.add("delay", exact_text(link.delay));
    }
    if (link.bit_error_rate != 0) {
        entry.add("ber", link.bit_error_rate);
    }
    if (link.loss != 0) {
        entry.add("loss", link.loss);
    }
    if (link.credits != 0 && !link.rate.is_ethernet()) {
        entry.add("credits", link.credits);
    }
}

} // namespace rdmalab::fabric
