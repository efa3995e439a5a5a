#include "core/fabric/fault.hpp"

#include "core/fabric/builder.hpp"
#include "core/fabric/link_keys.hpp"
#include "core/fabric/settings.hpp"

#include <utility>

namespace rdmalab::fabric {
namespace {

using Action = PacketFault::Action;

constexpr Duration latest = 24h;
constexpr auto actions = std::to_array<Name<Action>>(
    {{Action::Drop, "drop"}, {Action::Corrupt, "corrupt"}, {Action::Delay, "delay"}});

const json::Value& needed(const Settings& settings, std::string_view key,
                          std::string_view example) {
    if (settings.values.find(key) == nullptr) {
        settings.values.fail(fmt::format("the key '{1}' is missing, as in {0}:{1}={2}",
                                         settings.kind, key, example));
    }
    return settings.values.at(key);
}

/// `keys` are those that the fault has besides.
PacketMatch read_match(const json::Value& values, std::vector<std::string> keys) {
    keys.insert(keys.end(), {"from", "opcode", "psn", "packet"});
    values.allow_only(keys);
    PacketMatch match;
    if (const auto* from = values.find("from")) {
        match.from = from->string();
    }
    if (const auto* opcode = values.find("opcode")) {
        match.opcode = opcode->string();
    }
    if (const auto* psn = values.find("psn")) {
        match.psn = Psn(static_cast<std::uint32_t>(read_count(*psn, "psn", 0, Psn::modulus - 1)));
    }
    if (const auto* packet = values.find("packet")) {
        match.packet = PacketId{read_count(*packet, "packet", 0, UINT64_MAX)};
    }
    return match;
}

template <Action action>
Fault read_packet_fault(const Settings& settings) {
    PacketFault fault{.action = action};
    if (action == Action::Delay) {
        fault.match = read_match(settings.values, {"by", "nth", "count"});
        fault.delay = read_duration(needed(settings, "by", "10us"), "by", latest);
    } else {
        fault.match = read_match(settings.values, {"nth", "count"});
    }
    if (const auto* nth = settings.values.find("nth")) {
        fault.nth = read_count(*nth, "nth", 1, UINT64_MAX);
    }
    if (const auto* count = settings.values.find("count")) {
        fault.count = read_count(*count, "count", 1, UINT64_MAX);
    }
    return fault;
}

/// `keys` are those that the fault has besides.
Duration read_after(const Settings& settings, std::vector<std::string> keys) {
    keys.insert(keys.end(), {"node", "after"});
    settings.values.allow_only(keys);
    const auto* after = settings.values.find("after");
    return after != nullptr ? read_duration(*after, "after", latest) : Duration{};
}

template <class OnLink>
OnLink read_link_fault(const Settings& settings, std::vector<std::string> keys) {
    keys.emplace_back("port");
    OnLink fault{.after = read_after(settings, std::move(keys))};
    fault.node = needed(settings, "node", "h1").string();
    if (const auto* port = settings.values.find("port")) {
        fault.port = static_cast<PortNumber>(read_count(*port, "port", 1, limits::node_ports));
    }
    return fault;
}

Fault read_loss(const Settings& settings) {
    return RandomLoss{.match = read_match(settings.values, {"rate"}),
                      .probability = read_probability(needed(settings, "rate", "1%"), "rate")};
}

Fault read_link_change(const Settings& settings) {
    auto change = read_link_fault<LinkChange>(settings, {});
    change.up = settings.kind == "link-up";
    return change;
}

Fault read_link_degrade(const Settings& settings) {
    auto degrade = read_link_fault<LinkDegrade>(settings, {"width", "rate"});
    const RateKeys given = read_rate_keys(settings.values);
    if (!given.width && !given.generation) {
        settings.values.fail("give a width or a rate, as in link-degrade:node=h1,width=1x");
    }
    degrade.width = given.width;
    degrade.generation = given.generation;
    return degrade;
}

Fault read_link_restore(const Settings& settings) {
    return read_link_fault<LinkDegrade>(settings, {});
}

Fault read_bit_errors(const Settings& settings) {
    auto errors = read_link_fault<BitErrors>(settings, {"ber"});
    errors.rate = read_bit_error_rate(needed(settings, "ber", "1e-7"));
    return errors;
}

Fault read_switch_change(const Settings& settings) {
    const Duration after = read_after(settings, {});
    return SwitchChange{.node = needed(settings, "node", "s0").string(),
                        .up = settings.kind == "switch-up",
                        .after = after};
}

Fault read_manager_change(const Settings& settings) {
    ManagerChange change{.start = settings.kind == "sm-start"};
    change.after =
        change.start ? read_after(settings, {"port", "priority"}) : read_after(settings, {"port"});
    if (const auto* port = settings.values.find("port")) {
        change.port = static_cast<PortNumber>(read_count(*port, "port", 0, limits::node_ports));
    }
    if (change.start || change.port || settings.values.find("node") != nullptr) {
        change.node = needed(settings, "node", "h0").string();
    }
    if (const auto* priority = settings.values.find("priority")) {
        change.priority =
            static_cast<std::uint8_t>(read_count(*priority, "priority", 0, highest_priority));
    }
    return change;
}

Fault read_port_mode_change(const Settings& settings) {
    auto change = read_link_fault<PortModeChange>(settings, {"mode"});
    change.layer = read_port_mode(needed(settings, "mode", "eth"));
    return change;
}

struct FaultKind {
    std::string_view name;
    Fault (*read)(const Settings&);
};

constexpr auto fault_kinds =
    std::to_array<FaultKind>({{"drop", read_packet_fault<Action::Drop>},
                              {"corrupt", read_packet_fault<Action::Corrupt>},
                              {"delay", read_packet_fault<Action::Delay>},
                              {"loss", read_loss},
                              {"link-down", read_link_change},
                              {"link-up", read_link_change},
                              {"link-degrade", read_link_degrade},
                              {"link-restore", read_link_restore},
                              {"bit-errors", read_bit_errors},
                              {"port-mode", read_port_mode_change},
                              {"switch-down", read_switch_change},
                              {"switch-up", read_switch_change},
                              {"sm-stop", read_manager_change},
                              {"sm-start", read_manager_change}});

/// KIND[:key=value,...], with the keys that are set.
class Spelling {
public:
    explicit Spelling(std::string_view kind) : text_(kind) {}

    Spelling& add(std::string_view key, std::string_view value, bool is_set = true) {
        if (is_set) {
            text_ += fmt::format("{}{}={}", std::exchange(separator_, ','), key, value);
        }
        return *this;
    }
    template <class T>
    Spelling& add(std::string_view key, const std::optional<T>& value) {
        if constexpr (std::is_same_v<T, std::string>) {
            return add(key, value.value_or(""), value.has_value());
        } else if constexpr (std::is_integral_v<T>) {
            return add(key, std::to_string(value.value_or(0)), value.has_value());
        } else {
            return add(key, to_text(value.value_or(T{})), value.has_value());
        }
    }
    Spelling& add(const PacketMatch& match) {
        return add("from", match.from)
            .add("opcode", match.opcode)
            .add("psn", match.psn)
            .add("packet", match.packet);
    }
    Spelling& on_link(std::string_view node, PortNumber port) {
        return add("node", node).add("port", std::to_string(port), port != 1);
    }
    Spelling& after(Duration wait) { return add("after", exact_text(wait), wait != Duration{}); }
    std::string text() const { return text_; }

private:
    std::string text_;
    char separator_ = ':';
};

std::string spell(const PacketFault& fault) {
    return Spelling(actions.at(number_of(fault.action)).text)
        .add("by", exact_text(fault.delay), fault.action == Action::Delay)
        .add(fault.match)
        .add("nth", std::to_string(fault.nth), fault.nth != 1)
        .add("count", std::to_string(fault.count), fault.count != 1)
        .text();
}

std::string spell(const RandomLoss& loss) {
    const std::string rate = fmt::format("{:.15g}%", loss.probability * 100);
    return Spelling("loss").add("rate", rate).add(loss.match).text();
}

std::string spell(const LinkChange& change) {
    return Spelling(change.up ? "link-up" : "link-down")
        .on_link(change.node, change.port)
        .after(change.after)
        .text();
}

std::string spell(const LinkDegrade& degrade) {
    return Spelling(degrade.width || degrade.generation ? "link-degrade" : "link-restore")
        .on_link(degrade.node, degrade.port)
        .add("width", degrade.width)
        .add("rate", degrade.generation)
        .after(degrade.after)
        .text();
}

std::string spell(const BitErrors& errors) {
    return Spelling("bit-errors")
        .on_link(errors.node, errors.port)
        .add("ber", fmt::format("{}", errors.rate))
        .after(errors.after)
        .text();
}

std::string spell(const SwitchChange& change) {
    return Spelling(change.up ? "switch-up" : "switch-down")
        .add("node", change.node)
        .after(change.after)
        .text();
}

std::string spell(const ManagerChange& change) {
    return Spelling(change.start ? "sm-start" : "sm-stop")
        .add("node", change.node)
        .add("port", change.port)
        .add("priority", change.priority)
        .after(change.after)
        .text();
}

std::string spell(const PortModeChange& change) {
    return Spelling("port-mode")
        .on_link(change.node, change.port)
        .add("mode", change.layer == LinkLayer::Ethernet ? "eth" : "ib", true)
        .after(change.after)
        .text();
}

} // namespace

LinkLayer read_port_mode(const json::Value& value) {
    const std::string mode = lower_case(trim(value.text()));
    if (mode == "eth" || mode == "ethernet") {
        return LinkLayer::Ethernet;
    }
    if (mode != "ib" && mode != "infiniband") {
        value.fail(unknown_choice("mode", value.text(), {"ib", "eth"}));
    }
    return LinkLayer::InfiniBand;
}

Fault parse_fault(std::string_view text) {
    const Settings settings = parse_settings(text, fmt::format("fault '{}'", text));
    std::vector<std::string> choices;
    for (const FaultKind& kind : fault_kinds) {
        if (settings.kind == kind.name) {
            return kind.read(settings);
        }
        choices.emplace_back(kind.name);
    }
    settings.values.fail(unknown_choice("fault", settings.kind, choices));
}

std::string to_text(const Fault& fault) {
    return std::visit([](const auto& one) { return spell(one); }, fault);
}

} // namespace rdmalab::fabric
