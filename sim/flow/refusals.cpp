#include "sim/flow/refusals.hpp"

#include "core/fabric/nic_settings.hpp"
#include "core/fabric/switch_settings.hpp"
#include "sim/link/mac.hpp"

namespace rdmalab::sim::fluid {
namespace {

void refuse_switch_settings(const fabric::Node& node) {
    const fabric::SwitchSettings own = fabric::switch_settings(node);
    constexpr std::string_view of_pfc = "PFC's pauses: it takes the fabric to be lossless";
    constexpr std::string_view of_ecn = "ECN's marks: it has no queues";
    constexpr std::string_view of_buffers = "buffers: it has no queues";
    const std::initializer_list<std::tuple<std::string_view, bool, std::string_view>> keys{
        {"xoff", own.xoff.has_value(), of_pfc},
        {"xon", own.xon.has_value(), of_pfc},
        {"headroom", own.headroom.has_value(), of_pfc},
        {"pfc_alpha", own.pfc_alpha.has_value(), of_pfc},
        {"watchdog", own.watchdog != fabric::SwitchSettings{}.watchdog, of_pfc},
        {"kmin", own.kmin.has_value(), of_ecn},
        {"kmax", own.kmax.has_value(), of_ecn},
        {"pmax", own.pmax.has_value(), of_ecn},
        {"buffer", own.buffer.has_value(), of_buffers},
        {"alpha", own.alpha.has_value(), of_buffers}};
    for (const auto& [key, is_set, what] : keys) {
        if (is_set) {
            refuse(fmt::format("{} of {}", key, node.name), what);
        }
    }
}

} // namespace

void refuse(std::string_view place, std::string_view what) {
    throw InputError(place,
                     fmt::format("the flow engine cannot model {}; use --engine packet", what));
}

void refuse_fault(const fabric::Fault& fault) {
    const std::string place = "--fault " + to_text(fault);
    if (std::holds_alternative<fabric::PacketFault>(fault)) {
        refuse(place, "a packet fault: it has no packets");
    }
    if (std::holds_alternative<fabric::RandomLoss>(fault)) {
        refuse(place, "loss");
    }
    if (std::holds_alternative<fabric::BitErrors>(fault)) {
        refuse(place, "loss by bit errors");
    }
    std::visit(
        [&](const auto& kind) {
            if constexpr (requires { kind.after; }) {
                if (kind.after != Duration{}) {
                    refuse(place, "a fault during the run, only one without after=");
                }
            }
        },
        fault);
}

void refuse_packet_settings(const fabric::Fabric& fabric) {
    for (const fabric::Link& link : fabric.links) {
        const auto place = [&] { return "the link at " + fabric.name_of(link.a); };
        if (link.loss > 0 || link.bit_error_rate > 0) {
            refuse(place(), link.loss > 0 ? "loss" : "loss by bit errors");
        }
        if (link.credits != 0) {
            refuse(place(), "credits: it has no queues");
        }
    }
    for (const fabric::Node& node : fabric.nodes) {
        if (node.is_ethernet_switch()) {
            refuse_switch_settings(node);
        }
    }
}

void refuse_lossy(const Route& route, const wire::Frame& frame) {
    const auto check = [&](const Port& port) {
        const fabric::Node& node = port.node().description();
        const unsigned priority = port.mac()->priority_of(frame);
        const auto judge = [&](const auto& settings) {
            if (!settings.pfc) {
                refuse("pfc=off on " + node.name, "loss, which Ethernet without PFC has");
            }
            if (!settings.is_lossless(priority)) {
                refuse(fmt::format("priority {} on {}", priority, node.name),
                       "loss, and PFC does not protect this priority");
            }
        };
        if (port.node().is_switch()) {
            judge(fabric::switch_settings(node));
        } else {
            judge(fabric::nic_settings(node));
        }
    };
    for (const Port* exit : route.exits) {
        check(*exit);
    }
    check(*route.end);
}

} // namespace rdmalab::sim::fluid
