// From parameters as they were typed to a plan.

#include "core/base/errors.hpp"
#include "core/base/typed_text.hpp"
#include "lessons/compare/fabrics.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace rdmalab::compare {
namespace {

constexpr std::size_t most_steps = 32;

using Parameters = std::vector<std::pair<std::string, std::string>>;

Parameters own_parameters(Experiment experiment) {
    switch (experiment) {
    case Experiment::Latency:
        return {{"size", "8,64,512,4K,32K,256K"}, {"wait", "polling"}, {"fabric", "pair"}};
    case Experiment::Bandwidth: return {{"size", "64,256,1K,4K,64K,1M"}, {"fabric", "pair"}};
    case Experiment::Cpu: return {{"size", "1MiB"}, {"wait", "events"}, {"fabric", "pair"}};
    case Experiment::Incast:
        return {{"senders", "16"}, {"size", "1MiB"}, {"ack-timeout", "14"}, {"fabric", "star"}};
    case Experiment::Victim:
        return {
            {"senders", "8"}, {"duration", "40ms"}, {"ack-timeout", "14"}, {"fabric", "dumbbell"}};
    case Experiment::Loss: break;
    }
    return {{"loss", "0.01%,0.1%,1%"},
            {"delay", "25us"},
            {"duration", "20ms"},
            {"ack-timeout", "6"},
            {"fabric", "pair"}};
}

/// Gives each parameter's value, and blames the parameter for a bad one.
class Typed {
public:
    Typed(Experiment experiment, const Values& given) {
        std::vector<std::string> known;
        for (const auto& [name, usual] : parameters_of(experiment, given)) {
            known.push_back(name);
            values_[name] = usual;
        }
        for (const auto& [name, value] : given) {
            if (!values_.contains(name)) {
                throw InputError("--" + name, fmt::format("{} has no such parameter; it has {}",
                                                          to_text(experiment), join(known, ", ")));
            }
            values_[name] = trim(value);
        }
    }

    /// Empty if the experiment has no such parameter.
    std::string text(std::string_view name) const {
        const auto found = values_.find(name);
        return found != values_.end() ? found->second : "";
    }

    std::uint64_t count(const std::string& name, std::uint64_t least, std::uint64_t most) const {
        const auto number = parse_unsigned(text(name));
        if (!number || *number < least || *number > most) {
            refuse(name, text(name), fmt::format("a whole number from {} to {}", least, most));
        }
        return *number;
    }

    Duration time(const std::string& name, Duration least, Duration most) const {
        const auto parsed = parse_duration(text(name));
        if (!parsed || *parsed < least || *parsed > most) {
            refuse(name, text(name),
                   fmt::format("a time from {} to {}, with its unit", time_text(least),
                               time_text(most)));
        }
        return *parsed;
    }

    /// `read` gives nothing for a word that is not `wanted`.
    template <class Read>
    std::vector<double> steps(const std::string& name, std::string_view wanted, Read read) const {
        const std::string list = text(name);
        std::vector<double> all;
        for (const std::string_view word : split(list, ',')) {
            const std::optional<double> value = read(word);
            if (!value) {
                refuse(name, word, wanted);
            }
            all.push_back(*value);
        }
        if (all.size() > most_steps) {
            throw InputError("--" + name, fmt::format("give at most {} values", most_steps));
        }
        return all;
    }

    [[noreturn]] static void refuse(const std::string& name, std::string_view value,
                                    std::string_view wanted) {
        throw InputError("--" + name, fmt::format("'{}' is not {}", value, wanted));
    }

private:
    Values values_;
};

std::optional<double> read_message_size(std::string_view word) {
    const auto size = parse_size(word);
    return size > 0U && size <= (64U << 20U) ? std::optional<double>(*size) : std::nullopt;
}

std::optional<double> read_chance_of_loss(std::string_view word) {
    const auto [number, unit] = split_number(word);
    const double chance = unit == "%" ? number / 100 : number;
    return (unit.empty() || unit == "%") && chance >= 0 && chance <= 0.5 ? std::optional(chance)
                                                                         : std::nullopt;
}

std::vector<double> steps_of(Experiment experiment, const Typed& typed) {
    std::vector<double> steps{stream_message_size};
    if (experiment == Experiment::Loss) {
        steps = typed.steps("loss", "a chance from 0% to 50%, as 0.1%", read_chance_of_loss);
        // What each keeps is measured against this.
        steps.push_back(0);
    } else if (experiment != Experiment::Victim) {
        steps = typed.steps("size", "a size from 1 to 64MiB, as 4096 or 64KiB", read_message_size);
    }
    std::ranges::sort(steps);
    steps.erase(std::ranges::unique(steps).begin(), steps.end());
    return steps;
}

/// The last host receives. In a fabric with two halves, the bystander and one sender are in the
/// other half, and share the way across.
void cast_hosts(Plan& plan, std::size_t hosts, std::size_t senders) {
    const bool has_bystander = plan.experiment == Experiment::Victim;
    const std::size_t needed = senders + (has_bystander ? 3 : 1);
    if (hosts < needed) {
        throw InputError("--fabric",
                         fmt::format("this needs {} hosts, and {} has {}{}", needed,
                                     plan.fabric_name, hosts,
                                     senders > 1 ? "; give it more, or lower --senders" : ""));
    }
    plan.receiver = id_at<HostId>(hosts - 1);
    if (has_bystander) {
        plan.bystander = {id_at<HostId>(0), id_at<HostId>(hosts - 2)};
        plan.senders.push_back(id_at<HostId>(1));
    }
    for (std::size_t next = has_bystander ? hosts - 1 - senders : 0; plan.senders.size() < senders;
         ++next) {
        plan.senders.push_back(id_at<HostId>(next));
    }
}

std::ptrdiff_t trunks_in(const fabric::Fabric& any) {
    return std::ranges::count_if(any.links, [&](const fabric::Link& link) {
        return !any[link.a.node].host && !any[link.b.node].host;
    });
}

std::optional<std::size_t> senders_crossing(const Plan& plan) {
    const fabric::Fabric& any = plan.fabrics.front();
    const auto side = [&](HostId host) { return port_facing(any, host).node; };
    const auto [from, to] = plan.bystander.value();
    if (trunks_in(any) != 1 || side(from) == side(to) || side(to) != side(plan.receiver)) {
        return std::nullopt;
    }
    return std::ranges::count(plan.senders, side(from), side);
}

/// The usual shapes are made as large as the workload needs.
std::string sized_shape(const std::string& name, Experiment experiment, std::size_t senders) {
    if (experiment == Experiment::Incast && name == "star") {
        return fmt::format("star:hosts={}", senders + 1);
    }
    if (experiment == Experiment::Victim && name == "dumbbell") {
        return fmt::format("dumbbell:hosts={}", 2 * (senders + 1));
    }
    return name;
}

} // namespace

Parameters parameters_of(Experiment experiment, const Values& given) {
    Parameters all = own_parameters(experiment);
    const auto named = given.find("fabric");
    const bool has_own_fabric = named != given.end() && named->second != all.back().second;
    all.insert(all.end(),
               {{"rate", "100g"}, {"mtu", "4096"}, {"set", ""}, {"seed", "1"}, {"only", ""}});
    for (auto& [name, usual] : all) {
        if (has_own_fabric && (name == "rate" || name == "mtu" || name == "delay")) {
            usual.clear();
        }
    }
    return all;
}

std::vector<Contender> contenders_of(Experiment experiment, std::string_view list) {
    std::vector<Contender> asked;
    for (const std::string_view word : split(list, ',')) {
        if (const auto named = parse_name<Contender>(word)) {
            asked.push_back(*named);
        } else if (!list.empty()) {
            throw InputError("--only", unknown_choice("contender", word, all_names<Contender>()));
        }
    }
    std::vector<Contender> chosen;
    for (const auto& named : names(Contender{})) {
        const bool is_usual = named.value != Contender::Selective || experiment == Experiment::Loss;
        if (asked.empty() ? is_usual : std::ranges::count(asked, named.value) > 0) {
            chosen.push_back(named.value);
        }
    }
    return chosen;
}

bool has_several_paths(const fabric::Fabric& fabric) {
    const auto switches =
        std::ranges::count(fabric.nodes, fabric::NodeKind::Switch, &fabric::Node::kind);
    return switches > 0 && trunks_in(fabric) >= switches;
}

Plan make_plan(Experiment experiment, const Values& values) {
    const Typed typed(experiment, values);
    Plan plan{.experiment = experiment,
              .contenders = contenders_of(experiment, typed.text("only")),
              .steps = steps_of(experiment, typed),
              .seed = typed.count("seed", 0, UINT64_MAX)};
    plan.featured = experiment == Experiment::Latency ? 0 : plan.steps.size() - 1;
    if (experiment == Experiment::Latency || experiment == Experiment::Cpu) {
        plan.sleeps = equal_ignoring_case(typed.text("wait"), "events");
        if (!plan.sleeps && !equal_ignoring_case(typed.text("wait"), "polling")) {
            Typed::refuse("wait", typed.text("wait"), "polling or events");
        }
    }
    if (!is_benchmark(experiment)) {
        plan.timeout = static_cast<std::uint8_t>(typed.count("ack-timeout", 1, 20));
    }
    if (experiment == Experiment::Victim || experiment == Experiment::Loss) {
        plan.duration = typed.time("duration", 100us, 1s);
    }
    const bool has_incast = experiment == Experiment::Incast || experiment == Experiment::Victim;
    const std::size_t senders =
        has_incast ? typed.count("senders", 1, experiment == Experiment::Incast ? 250 : 120) : 1;

    FabricChoice choice{.name = sized_shape(typed.text("fabric"), experiment, senders),
                        .rate = typed.text("rate"),
                        .mtu = typed.text("mtu"),
                        .keys = typed.text("set")};
    if (!typed.text("delay").empty()) {
        choice.delay = typed.time("delay", 1ns, 5ms);
    }
    plan.fabric_name = choice.name + (choice.keys.empty() ? "" : " + " + choice.keys);
    plan.fabrics = fabrics_for(choice, plan.contenders);
    const fabric::Fabric& any = plan.fabrics.front();
    cast_hosts(plan, any.hosts.size(), senders);
    if (plan.bystander) {
        plan.crossing = senders_crossing(plan);
    }
    plan.link_gbps = link_of(any, plan.receiver).rate.data_rate().gbps();
    return plan;
}

} // namespace rdmalab::compare
