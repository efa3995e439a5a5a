// Nothing here is written out: each value is read from where the runs read it, or from their
// packets.

#include "core/fabric/congestion_settings.hpp"
#include "core/fabric/field_keys.hpp"
#include "core/fabric/kernel_settings.hpp"
#include "core/fabric/nic_settings.hpp"
#include "core/fabric/profile.hpp"
#include "core/fabric/switch_settings.hpp"
#include "core/verbs/timers.hpp"
#include "lessons/compare/fabrics.hpp"
#include "lessons/compare/runners.hpp"
#include "lessons/traffic/traffic.hpp"
#include "sim/ethernet/thresholds.hpp"
#include "sim/link/silicon.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace rdmalab::compare {
namespace {

class Ledger {
public:
    explicit Ledger(const Report& report) : report_(report), plan_(report.plan) {}

    std::vector<Assumption> assumptions() && {
        add_workload();
        add_contenders();
        add_links();
        add_adapter();
        add_packets();
        add_switches();
        if (const fabric::Fabric* marking = fabric_of({Contender::PfcEcn})) {
            add_dcqcn(congestion_settings(sender_in(*marking)));
        }
        if (const fabric::Fabric* with_tcp = fabric_of({Contender::Tcp})) {
            add_kernel(kernel_settings((*with_tcp)[plan_.receiver]));
        }
        return std::move(all_);
    }

private:
    using enum Basis;

    void add(std::string_view name, std::string value, Basis basis = Setting,
             std::string_view source = {}) {
        all_.push_back({topic_, std::string(name), std::move(value), basis, std::string(source)});
    }

    /// Of the first of these that took part, or null.
    const fabric::Fabric* fabric_of(std::initializer_list<Contender> wanted) const {
        const auto found = std::ranges::find_first_of(plan_.contenders, wanted);
        return found == plan_.contenders.end() ? nullptr
                                               : &plan_.fabrics[found - plan_.contenders.begin()];
    }
    const fabric::Fabric* on_ethernet() const {
        using enum Contender;
        return fabric_of({Lossy, Pfc, PfcEcn, Selective, Tcp});
    }
    const fabric::Node& sender_in(const fabric::Fabric& of) const {
        return of[of[plan_.senders.front()].adapters.front()];
    }

    /// The different values that the links of all fabrics have.
    template <class TextOf>
    std::string over_links(TextOf text_of) const {
        std::vector<std::string> texts;
        for (const fabric::Fabric& each : plan_.fabrics) {
            for (const fabric::Link& link : each.links) {
                if (std::string text = text_of(link); std::ranges::count(texts, text) == 0) {
                    texts.push_back(std::move(text));
                }
            }
        }
        return join(texts, ", ");
    }

    /// "h1, h9..h15"
    std::string senders_text() const {
        const fabric::Fabric& any = plan_.fabrics.front();
        std::vector<std::string> ranges;
        for (auto first = plan_.senders.begin(); first != plan_.senders.end();) {
            auto last = std::adjacent_find(first, plan_.senders.end(), [](HostId a, HostId b) {
                return a.value + 1 != b.value;
            });
            last -= last == plan_.senders.end() ? 1 : 0;
            ranges.push_back(any[*first].name + (last != first ? ".." + any[*last].name : ""));
            first = last + 1;
        }
        return join(ranges, ", ");
    }

    void add_workload() {
        topic_ = Topic::Workload;
        const fabric::Fabric& any = plan_.fabrics.front();
        add("fabric", plan_.fabric_name);
        add("hosts", senders_text() + " -> " + any[plan_.receiver].name);
        if (plan_.bystander) {
            add("bystander",
                any[plan_.bystander->first].name + " -> " + any[plan_.bystander->second].name);
        }
        const auto rdma = std::ranges::find_if(report_.runs_at(plan_.featured), [](const Run& run) {
            return run.contender != Contender::Tcp;
        });
        const bool has_rdma = rdma != report_.runs_at(plan_.featured).end();
        if (has_rdma && is_benchmark(plan_.experiment)) {
            add("benchmark", benchmark_text(plan_, false));
            if (const auto& used = rdma->settings) {
                add("queues",
                    fmt::format("--depth {} --cq-mod {} --inline {}", used->depth,
                                used->cq_moderation, used->inline_size),
                    Observed);
            }
        } else if (has_rdma) {
            add("in_flight", fmt::format("{} x {}", traffic::QpSettings{}.depth,
                                         size_text(stream_message_size)));
            add("timeout",
                fmt::format("{} ({})", time_text(ack_timeout(plan_.timeout)), plan_.timeout));
            add("timeout_spread", fmt::format("0..{}%", timeout_spread), Estimate,
                "docs/model/congestion.md");
            add("retries", std::to_string(traffic::QpSettings{}.retry_count));
        }
        if (fabric_of({Contender::Tcp}) != nullptr) {
            is_benchmark(plan_.experiment) ? add("benchmark_tcp", benchmark_text(plan_, true))
                                           : add("socket_calls", size_text(socket_call_size));
            add("TCP_NODELAY",
                plan_.experiment == Experiment::Latency || !is_benchmark(plan_.experiment) ? "on"
                                                                                           : "off");
        }
        add("seed", std::to_string(plan_.seed));
    }

    /// As keys of a fabric.
    void add_contenders() {
        topic_ = Topic::Contenders;
        for (std::size_t at = 0; const Contender contender : plan_.contenders) {
            const fabric::Fabric& own = plan_.fabrics[at++];
            const fabric::Node& adapter = sender_in(own);
            std::vector<std::string> keys;
            if (contender != Contender::InfiniBand) {
                const fabric::Node& next = own[port_facing(own, plan_.receiver).node];
                const bool marks = next.is_ethernet_switch() && switch_settings(next).ecn;
                keys = {nic_settings(adapter).pfc ? "pfc=on" : "pfc=off",
                        marks ? "ecn=on" : "ecn=off"};
            }
            if (contender != Contender::Tcp) {
                keys.push_back("recovery=" + to_text(congestion_settings(adapter).recovery));
            }
            add(to_text(contender), join(keys, " "));
        }
    }

    void add_links() {
        topic_ = Topic::Links;
        add("rate", over_links([](const fabric::Link& link) {
                return fmt::format("{:g} Gb/s", link.rate.data_rate().gbps());
            }));
        add("rate_names", over_links([](const fabric::Link& link) { return to_text(link.rate); }));
        add("cable", over_links([](const fabric::Link& link) {
                return time_text(link.delay) +
                       (link.cable ? " (" + to_text(*link.cable) + ")" : "");
            }));
        add("coding", over_links([](const fabric::Link& link) {
                return fmt::format("{} {}", to_text(link.rate),
                                   time_text(sim::silicon_of(link.rate).coding));
            }),
            Estimate);
    }

    void add_adapter() {
        topic_ = Topic::Adapter;
        const fabric::Node& node = sender_in(plan_.fabrics.front());
        const fabric::Profile& profile = *node.adapter;
        add("adapter", profile.name);
        add("pcie", to_text(profile.trained_in(node.pcie)));
        std::vector<std::string> times;
        profile.visit_fields([&]<class T>(std::string_view name, const T& value) {
            if constexpr (std::is_same_v<T, Duration>) {
                times.push_back(fmt::format("{}={}", name, fabric::exact_text(value)));
            }
        });
        add("adapter_times", join(times, " "), Estimate, "docs/model/adapters.md");
    }

    void add_packets() {
        topic_ = Topic::Packets;
        const fabric::Fabric& any = plan_.fabrics.front();
        add("mtu", to_text(any.mtu_of(any[plan_.receiver].adapters.front(),
                                      any.layer_of(port_facing(any, plan_.receiver)))));
        if (const fabric::Fabric* ethernet = on_ethernet()) {
            add("frame_mtu", std::to_string(nic_settings(sender_in(*ethernet)).frame_mtu));
        }
        // The three kinds of RoCE send the same packets.
        bool has_roce = false;
        for (const Run& run : report_.runs_at(plan_.steps.size() - 1)) {
            if (run.specimen && !(is_roce(run.contender) && std::exchange(has_roce, true))) {
                const trace::PacketSent& packet = *run.specimen;
                const std::uint32_t on_wire = bytes_on_wire(packet);
                add("payload_" + (is_roce(run.contender) ? "roce" : to_text(run.contender)),
                    fmt::format("{} + {} B ({:.1f}%)", packet.payload, on_wire - packet.payload,
                                100.0 * packet.payload / on_wire),
                    Observed);
            }
        }
    }

    void add_switches() {
        topic_ = Topic::Switches;
        const fabric::PortRef port = port_facing(plan_.fabrics.front(), plan_.receiver);
        if (plan_.fabrics.front()[port.node].host) {
            return;
        }
        if (const fabric::Fabric* native = fabric_of({Contender::InfiniBand})) {
            const fabric::Link& link = link_of(*native, plan_.receiver);
            const sim::Silicon silicon = sim::silicon_of(link.rate);
            add("ib_latency", time_text(silicon.port_to_port), Estimate);
            if (link.credits != 0) {
                add("long_credits", size_text(link.credits));
            } else {
                add("credits", size_text(std::uint64_t{64} * silicon.buffer_blocks), Estimate);
            }
        }
        if (const fabric::Fabric* ethernet = on_ethernet()) {
            add_ethernet(switch_settings((*ethernet)[port.node]),
                         sim::thresholds_of(*ethernet, port));
        }
    }

    void add_ethernet(const fabric::SwitchSettings& given, const sim::Thresholds& used) {
        const auto add_open = [&](std::string_view name, bool is_given, std::string value,
                                  Basis usual = Estimate, std::string_view source = {}) {
            add(name, std::move(value), is_given ? Setting : usual, is_given ? "" : source);
        };
        add_open("switch_latency", given.switch_latency.has_value(), time_text(used.latency));
        add_open("buffer", given.buffer.has_value(), size_text(used.buffer));
        add_open("alpha", given.alpha.has_value(), fmt::format("{:g}", used.alpha));
        if (fabric_of({Contender::Pfc, Contender::PfcEcn}) != nullptr) {
            if (used.xoff) {
                add("xoff", size_text(*used.xoff));
            } else {
                add_open("pfc_alpha", given.pfc_alpha.has_value(),
                         fmt::format("{:g}", used.pfc_alpha));
            }
            add_open("xon", used.xon.has_value(),
                     used.xon ? size_text(*used.xon) : "xoff - " + size_text(used.xon_gap));
            add_open("headroom", given.headroom.has_value(), size_text(used.headroom));
            add("watchdog", used.watchdog == forever ? "off" : time_text(used.watchdog));
        }
        if (fabric_of({Contender::PfcEcn}) != nullptr) {
            constexpr std::string_view page = "docs/model/ethernet.md";
            add_open("kmin", given.kmin.has_value(), size_text(used.kmin), Source, page);
            add_open("kmax", given.kmax.has_value(), size_text(used.kmax), Source, page);
            add_open("pmax", given.pmax.has_value(), fmt::format("{:g}%", 100 * used.pmax), Source,
                     page);
        }
    }

    void add_dcqcn(const fabric::CongestionSettings& settings) {
        topic_ = Topic::Dcqcn;
        const json::Object usual = fields_of(fabric::CongestionSettings{});
        std::vector<std::string> unchanged;
        for (std::size_t at = 0; const auto& [key, value] : fields_of(settings)) {
            if (value.text() != usual[at++].value.text()) {
                add(key, value.text());
            } else if (key != "recovery") {
                unchanged.push_back(key + "=" + value.text());
            }
        }
        add("dcqcn_keys", join(unchanged, " "), Source, "docs/model/congestion.md");
    }

    void add_kernel(const fabric::KernelSettings& settings) {
        topic_ = Topic::Kernel;
        add("algorithms", "CUBIC, SACK");
        for (const fabric::KernelParameter& parameter : parameters(settings)) {
            if (parameter.name.ends_with("forward") || parameter.name.starts_with("udp")) {
                continue; // No experiment meets these.
            }
            if (parameter.is_default) {
                add(parameter.name, parameter.value, parameter.is_estimate ? Estimate : Source,
                    parameter.basis);
            } else {
                add(parameter.name, parameter.value);
            }
        }
    }

    const Report& report_;
    const Plan& plan_;
    Topic topic_{};
    std::vector<Assumption> all_;
};

} // namespace

std::vector<Assumption> assumptions_of(const Report& report) {
    return Ledger(report).assumptions();
}

} // namespace rdmalab::compare
