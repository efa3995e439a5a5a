#include "core/fabric/fault.hpp"

#include "core/fabric/builder.hpp"
#include "core/fabric/settings.hpp"

#include <charconv>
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

PacketFault read_packet_fault(const Settings& settings, Action action) {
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

double read_probability(const json::Value& value) {
    const std::string_view text = value.string();
    double number = -1;
    const char* stop = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
    const std::string_view unit = trim(text.substr(stop - text.data()));
    const double probability = unit == "%" ? number / 100 : number;
    const bool in_range = probability >= 0 && probability <= 1;
    if (!in_range || (!unit.empty() && unit != "%")) {
        value.fail(fmt::format("rate must be from 0% to 100%, or from 0 to 1; not '{}'", text));
    }
    return probability;
}

LinkChange read_link_change(const Settings& settings) {
    settings.values.allow_only({"node", "port", "after"});
    LinkChange change{.node = needed(settings, "node", "h1").string(),
                      .up = settings.kind == "link-up"};
    if (const auto* port = settings.values.find("port")) {
        change.port = static_cast<PortNumber>(read_count(*port, "port", 1, most_ports));
    }
    if (const auto* after = settings.values.find("after")) {
        change.after = read_duration(*after, "after", latest);
    }
    return change;
}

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
    Spelling& add(const PacketMatch& match) {
        return add("from", match.from.value_or(""), match.from.has_value())
            .add("opcode", match.opcode.value_or(""), match.opcode.has_value())
            .add("psn", rdmalab::to_text(match.psn.value_or(Psn())), match.psn.has_value())
            .add("packet", to_text(match.packet.value_or(PacketId())), match.packet.has_value());
    }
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
        .add("node", change.node)
        .add("port", std::to_string(change.port), change.port != 1)
        .add("after", exact_text(change.after), change.after != Duration::zero())
        .text();
}

} // namespace

Fault parse_fault(std::string_view text) {
    const Settings settings = parse_settings(text, fmt::format("fault '{}'", text));
    for (const auto& [action, name] : actions) {
        if (settings.kind == name) {
            return read_packet_fault(settings, action);
        }
    }
    if (settings.kind == "loss") {
        return RandomLoss{.match = read_match(settings.values, {"rate"}),
                          .probability = read_probability(needed(settings, "rate", "1%"))};
    }
    if (settings.kind == "link-down" || settings.kind == "link-up") {
        return read_link_change(settings);
    }
    settings.values.fail(unknown_choice(
        "fault", settings.kind, {"drop", "corrupt", "delay", "loss", "link-down", "link-up"}));
}

std::string to_text(const Fault& fault) {
    return std::visit([](const auto& one) { return spell(one); }, fault);
}

} // namespace rdmalab::fabric
