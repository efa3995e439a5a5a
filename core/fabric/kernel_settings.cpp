#include "core/fabric/kernel_settings.hpp"

#include "core/base/overloaded.hpp"
#include "core/base/reflect.hpp"
#include "core/fabric/field_keys.hpp"

#include <fmt/core.h>

namespace rdmalab::fabric {
namespace {

struct CountSetting {
    std::uint32_t KernelSettings::* member;
    std::uint32_t least;
    std::uint32_t most;
};
using OnOffSetting = bool KernelSettings::*;
using TimeSetting = Duration KernelSettings::*;
using CostSetting = Duration KernelCosts::*;

enum class Basis : std::uint8_t { Source, Estimate };

struct KernelKey {
    std::string_view name;
    std::variant<CountSetting, OnOffSetting, TimeSetting, CostSetting> setting;
    Basis kind;
    std::string_view basis;
};

const std::vector<KernelKey>& kernel_table() {
    using enum Basis;
    using S = KernelSettings;
    using C = KernelCosts;
    constexpr std::uint32_t gib = 1U << 30U;
    constexpr std::string_view sysctl = "Linux, Documentation/networking/ip-sysctl.rst";
    constexpr std::string_view features = "Linux, mlx5/core/en_main.c";
    constexpr std::string_view ring = "Linux, mlx5/core/en.h";
    // docs/model/tcpip.md says what Homa's notes are, and what each of these items measured.
    constexpr std::string_view round_trip =
        "a share of TCP's round trip of 20 us (HomaModule, perf.txt, items 6 and 32)";
    static const std::vector<KernelKey> table{
        {"cpu_cores", CountSetting{&S::cores, 1, 1024}, Estimate, "one socket of a server"},
        {"checksum_offload", &S::checksum_offload, Source, features},
        {"tso", &S::tso, Source, features},
        {"gro", &S::gro, Source, features},
        {"ip_forward", &S::ip_forward, Source, sysctl},
        {"rx_ring", CountSetting{&S::rx_ring, 2, 8192}, Source, ring},
        {"moderation", &S::moderation, Source, ring},
        {"moderation_frames", CountSetting{&S::moderation_frames, 1, 8192}, Source, ring},
        {"txqueuelen", CountSetting{&S::txqueuelen, 1, 1'000'000}, Source,
         "Linux, include/net/pkt_sched.h"},
        {"udp_buffer", CountSetting{&S::udp_buffer, 2048, gib}, Source,
         "Linux, include/net/sock.h"},
        {"tcp_rmem", CountSetting{&S::tcp_rmem, 4096, gib}, Source, sysctl},
        {"tcp_wmem", CountSetting{&S::tcp_wmem, 4096, gib}, Source, sysctl},
        {"rto_min", &S::rto_min, Source, "Linux, include/net/tcp.h"},
        {"tcp_ecn", &S::tcp_ecn, Source, sysctl},
        {"cpu_system_call", &C::system_call, Source, "HomaModule, perf.txt, item 32"},
        {"cpu_copy_from_user", &C::copy_from_user, Estimate,
         "for each KiB; within 30 to 110 Gb/s (HomaModule, perf.txt, item 36)"},
        {"cpu_copy_to_user", &C::copy_to_user, Estimate,
         "for each KiB; within 32 to 55 Gb/s (HomaModule, perf.txt, item 52)"},
        {"cpu_checksum", &C::checksum, Estimate, "for each KiB, read and not written"},
        {"cpu_protocol_send", &C::protocol_send, Estimate, round_trip},
        {"cpu_protocol_receive", &C::protocol_receive, Estimate, round_trip},
        {"cpu_forward", &C::forward, Estimate,
         "a little under a million packets a second on a core"},
        {"cpu_segment", &C::segment, Estimate, "a buffer and a copy of the headers"},
        {"cpu_driver_send", &C::driver_send, Estimate, "as an RDMA post, and mapping for DMA"},
        {"cpu_driver_reclaim", &C::driver_reclaim, Estimate, "unmapping and freeing a buffer"},
        {"cpu_driver_receive", &C::driver_receive, Source, "HomaModule, perf.txt, item 15"},
        {"cpu_merge", &C::merge, Estimate,
         "the rest of 300 ns for each frame (HomaModule, perf.txt, item 40)"},
        {"cpu_interrupt", &C::interrupt, Estimate,
         "delivery, and a handler of 0.5 us (HomaModule, perf.txt, item 32)"},
        {"cpu_wake_up", &C::wake_up, Estimate,
         "within 1.25 to 2 us (HomaModule, perf.txt, items 13 and 29)"},
    };
    return table;
}

std::string kernel_value(const KernelKey& key, const KernelSettings& settings) {
    return std::visit(
        Overloaded{
            [&](CountSetting count) { return std::to_string(settings.*count.member); },
            [&](OnOffSetting member) { return std::string(settings.*member ? "on" : "off"); },
            [&](TimeSetting member) { return exact_text(settings.*member); },
            [&](CostSetting member) { return exact_text(settings.costs.*member); }},
        key.setting);
}

void read_kernel_key(const KernelKey& key, const json::Value& value, KernelSettings& settings) {
    std::visit(
        Overloaded{
            [&](CountSetting count) {
                settings.*count.member = static_cast<std::uint32_t>(
                    read_amount(value, key.name, count.least, count.most));
            },
            [&](OnOffSetting member) { read_field(value, key.name, settings.*member); },
            [&](TimeSetting member) { settings.*member = read_duration(value, key.name, 10s); },
            [&](CostSetting member) {
                settings.costs.*member = read_duration(value, key.name, 1ms);
            }},
        key.setting);
}

} // namespace

std::vector<KernelParameter> parameters(const KernelSettings& settings) {
    std::vector<KernelParameter> all;
    for (const KernelKey& key : kernel_table()) {
        const std::string value = kernel_value(key, settings);
        all.push_back({.name = key.name,
                       .value = value,
                       .is_cost = std::holds_alternative<CostSetting>(key.setting),
                       .basis = key.basis,
                       .is_estimate = key.kind == Basis::Estimate,
                       .is_default = value == kernel_value(key, {})});
    }
    return all;
}

std::vector<std::string> kernel_keys() {
    std::vector<std::string> keys;
    for (const KernelKey& key : kernel_table()) {
        keys.emplace_back(key.name);
    }
    return keys;
}

void read_kernel_settings(const json::Value& object, KernelSettings& settings) {
    for (const KernelKey& key : kernel_table()) {
        if (const json::Value* value = object.find(key.name)) {
            read_kernel_key(key, *value, settings);
        }
    }
}

json::Value to_json(const KernelSettings& settings, const KernelSettings& base) {
    json::Value object{json::Object{}};
    for (const KernelKey& key : kernel_table()) {
        if (const std::string value = kernel_value(key, settings);
            value != kernel_value(key, base)) {
            object.add(std::string(key.name), value);
        }
    }
    return object;
}

} // namespace rdmalab::fabric
