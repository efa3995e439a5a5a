#include "cli/command.hpp"
#include "cli/commands/traffic_sweep.hpp"
#include "cli/interrupt.hpp"
#include "cli/output.hpp"
#include "cli/recording.hpp"
#include "cli/reports.hpp"
#include "cli/settings.hpp"
#include "cli/watch.hpp"
#include "core/base/files.hpp"
#include "lessons/traffic/flow_file.hpp"
#include "lessons/traffic/patterns.hpp"
#include "views/traffic/records.hpp"
#include "views/traffic/text.hpp"

#include <algorithm>
#include <iostream>

namespace rdmalab::cli {
namespace {

using traffic::Pattern;

constexpr std::uint64_t usual_flow_bytes = 1'000'000;
/// An estimate.
constexpr std::uint8_t usual_timeout_spread = 25;

struct Workload {
    fabric::Fabric fabric{};
    std::vector<traffic::Flow> flows{};
};

std::optional<std::uint64_t> size_option(const Arguments& arguments, std::string_view option,
                                         std::uint64_t most) {
    const auto given = arguments.value(option);
    if (!given) {
        return std::nullopt;
    }
    const auto size = parse_size(*given);
    if (!size || *size == 0 || *size > most) {
        throw InputError(option, fmt::format("'{}' is not a size from 1 to {} bytes; write one as "
                                             "4096, 64KiB or 2MB",
                                             *given, most));
    }
    return size;
}

void refuse_other_engines(const Arguments& arguments) {
    require_simulator(arguments);
    if (arguments.named<traffic::Engine>("--engine", "engine") != traffic::Engine::Flow) {
        return;
    }
    if (arguments.has("--pcap")) {
        throw InputError("--pcap", "the flow engine makes no packets to capture; save the links' "
                                   "loads with --trace, or use --engine packet");
    }
    for (const std::string_view option : {"--ack-timeout", "--ack-timeout-spread", "--retries"}) {
        if (arguments.has(option)) {
            throw InputError(option, "the flow engine cannot model loss, so nothing is sent again; "
                                     "use --engine packet");
        }
    }
}

traffic::Options traffic_options(const Arguments& arguments) {
    traffic::Options options;
    options.engine =
        arguments.named<traffic::Engine>("--engine", "engine").value_or(options.engine);
    options.seed = seed_of(arguments);
    traffic::QpSettings& qp = options.qp;
    qp.timeout = arguments.number<std::uint8_t>("--ack-timeout", 0, 31).value_or(qp.timeout);
    qp.retry_count = arguments.number<std::uint8_t>("--retries", 0, 7).value_or(qp.retry_count);
    qp.timeout_spread = arguments.number<std::uint8_t>("--ack-timeout-spread", 0, 100)
                            .value_or(usual_timeout_spread);
    qp.depth = arguments.number<std::uint32_t>("--depth", 1, 8192).value_or(qp.depth);
    options.faults = faults_of(arguments);
    options.duration = arguments.duration("--duration", 1ns);
    options.recording = recording_options(arguments);
    options.recording.management_packets = false;
    if (arguments.has("--trace")) {
        options.recording.sample_period = 10us;
    }
    return options;
}

/// What the options say of every flow.
traffic::Flow usual_flow(const Arguments& arguments) {
    traffic::Flow flow{.transport = arguments.named<traffic::Transport>("--transport", "transport"),
                       .priority = arguments.number<std::uint8_t>("--priority", 0, 15)};
    flow.message_size = static_cast<std::uint32_t>(
        size_option(arguments, "--message-size", traffic::largest_message)
            .value_or(flow.message_size));
    return flow;
}

/// Unless one is named: a single switch if that is asked for and will do, or else the smallest fat
/// tree with room.
fabric::Fabric fabric_for(const Arguments& arguments, std::size_t hosts, bool wants_star) {
    constexpr std::size_t largest_star = 129;
    std::size_t k = 4;
    while (k * k * k / 4 < hosts) {
        k += 2;
    }
    std::string shape = wants_star && hosts <= largest_star ? fmt::format("star:hosts={}", hosts)
                                                            : fmt::format("fat-tree:k={}", k);
    if (usual_flow(arguments).transport == traffic::Transport::Tcp) {
        shape += ",tech=ethernet";
    }
    return load_fabric(arguments.value("--fabric").value_or(shape)).fabric;
}

Workload file_workload(const Arguments& arguments, const std::string& path) {
    for (const std::string_view option : {"--bytes", "--senders", "--to", "--shuffle"}) {
        if (arguments.has(option)) {
            throw InputError(option, "with --flows, the file says this; leave one of them out");
        }
    }
    const traffic::FlowFile file(read_text_file(path), path, usual_flow(arguments));
    warn(file.warnings());
    // A host with a higher number is more likely a slip, which the file's line then gets.
    constexpr std::size_t most_hosts_unasked = 8192;
    Workload workload{
        fabric_for(arguments, std::min(file.hosts_needed(), most_hosts_unasked), true)};
    workload.flows = file.flows_on(workload.fabric);
    return workload;
}

/// For an incast, the receiver comes first.
std::vector<HostId> participants(const Arguments& arguments, const fabric::Fabric& fabric,
                                 std::optional<std::size_t> count, std::size_t receivers,
                                 std::uint64_t seed) {
    std::vector<HostId> hosts = traffic::cabled_hosts(fabric);
    if (arguments.has("--shuffle")) {
        hosts = traffic::shuffled(std::move(hosts), seed);
    }
    if (const auto name = arguments.value("--to")) {
        const HostId receiver = fabric.find_host(*name);
        std::erase(hosts, receiver);
        hosts.insert(hosts.begin(), receiver);
    }
    if (count > hosts.size()) {
        throw InputError("--senders",
                         fmt::format("{} senders{} take {} hosts, and {} has {}",
                                     *count - receivers, receivers > 0 ? " and their receiver" : "",
                                     *count, fabric.name, hosts.size()));
    }
    hosts.resize(count.value_or(hosts.size()));
    return hosts;
}

Workload pattern_workload(const Arguments& arguments, Pattern pattern, std::uint64_t seed) {
    const bool is_incast = pattern == Pattern::Incast;
    if (!is_incast && arguments.has("--to")) {
        throw InputError("--to", "only an incast has one receiver; leave this out");
    }
    const std::size_t receivers = is_incast ? 1 : 0;
    std::optional<std::size_t> count =
        arguments.number<std::uint32_t>("--senders", is_incast ? 1 : 2, 65536);
    if (count) {
        *count += receivers;
    }
    auto bytes = size_option(arguments, "--bytes", traffic::largest_flow);
    if (!bytes && !arguments.has("--duration")) {
        bytes = usual_flow_bytes;
    }
    Workload workload{fabric_for(arguments, count.value_or(is_incast ? 9 : 16), is_incast)};
    const auto hosts = participants(arguments, workload.fabric, count, receivers, seed);
    switch (pattern) {
    case Pattern::Permutation: workload.flows = traffic::permutation(hosts, bytes, seed); break;
    case Pattern::Incast: workload.flows = traffic::incast(hosts, bytes); break;
    case Pattern::AllToAll: workload.flows = traffic::all_to_all(hosts, bytes); break;
    case Pattern::RingAllReduce:
        workload.flows = traffic::ring_allreduce(hosts, bytes.value_or(usual_flow_bytes));
        break;
    }
    const traffic::Flow usual = usual_flow(arguments);
    for (traffic::Flow& flow : workload.flows) {
        flow.transport = usual.transport;
        flow.priority = usual.priority;
        flow.message_size = usual.message_size;
    }
    return workload;
}

/// None for a file of flows.
std::optional<Pattern> pattern_of(const Arguments& arguments) {
    const std::string& given = arguments.operands.at(0);
    const auto pattern = parse_name<Pattern>(given);
    const bool means_file = given.empty() || given == "flows" || given == "file" || given == "csv";
    if (!pattern && !means_file) {
        throw InputError("rdmalab traffic",
                         lower_case(given).ends_with(".csv")
                             ? "write --flows " + given
                             : unknown_choice("pattern", given, all_names<Pattern>()));
    }
    if (pattern && arguments.has("--flows")) {
        throw InputError("--flows",
                         fmt::format("this and {} both give the flows; keep one", given));
    }
    if (!pattern && !arguments.has("--flows")) {
        throw InputError("rdmalab traffic", fmt::format("needs a PATTERN ({}) or --flows FILE",
                                                        join(all_names<Pattern>(), ", ")));
    }
    return pattern;
}

void export_traffic(const Arguments& arguments, const traffic::Report& report) {
    if (const auto path = arguments.value("--csv"); path && path != "-") {
        OutputFile file(*path);
        views::write_csv(file.stream(), report);
        file.commit();
        remark("Wrote " + *path);
    }
    if (const auto path = arguments.value("--trace")) {
        save_trace(*path, report.trace);
    }
    if (const auto path = arguments.value("--pcap")) {
        save_packets(*path, {&report.trace});
    }
}

void warn_of_idle_faults(const traffic::Options& options, const traffic::Report& report) {
    if (report.interrupted) {
        return;
    }
    warn_of_unused(report.unused_faults);
    const Duration end = std::ranges::max(report.results, {}, &traffic::FlowResult::ended).ended;
    for (const fabric::Fault& fault : options.faults) {
        if (delay_of(fault) > end) {
            warn({fmt::format("--fault {} came too late: the run ended after {}", to_text(fault),
                              to_text(end))});
        }
    }
}

TrafficJob prepare_traffic(const Arguments& arguments) {
    refuse_other_engines(arguments);
    const auto pattern = pattern_of(arguments);
    const traffic::Options options = traffic_options(arguments);
    const std::string subject = pattern ? to_text(*pattern) : arguments.value("--flows").value();
    auto [fabric, flows] = pattern ? pattern_workload(arguments, *pattern, options.seed)
                                   : file_workload(arguments, subject);
    return {subject, std::move(fabric), std::move(flows), options};
}

Exit run_traffic(const Arguments& arguments, views::Screen& screen) {
    if (arguments.has("--seeds") || arguments.has("--sweep")) {
        return sweep_traffic(arguments, screen, prepare_traffic);
    }
    const bool is_for_reader = prints_table(arguments);
    jobs_asked(arguments);
    auto [subject, fabric, flows, options] = prepare_traffic(arguments);
    Watch watch(arguments, screen.language());
    options.cancel = &interrupt_flag();
    options.gauge = &watch.gauges().front();
    const traffic::Report report = traffic::run(std::move(fabric), std::move(flows), options);
    watch.end();
    if (arguments.has("--json")) {
        json::Value whole = views::to_json(report);
        whole.add("findings", findings_of(report.trace, screen.language()));
        if (options.recording.events) {
            whole.add("trace", extent_of(report.trace));
        }
        print(whole);
    } else if (!is_for_reader) {
        views::write_csv(std::cout, report);
        views::Screen errors(std::cerr, {.language = screen.language()});
        views::show_traffic_findings(errors, report.trace);
    } else {
        views::show_traffic(screen, report, subject);
    }
    warn_of_idle_faults(options, report);
    export_traffic(arguments, report);
    tell_extent(report.trace, screen.language());
    return report.passed ? Exit::Success : Exit::Failed;
}

} // namespace

std::vector<Command> traffic_commands() {
    return {{"traffic",
             "Send many flows through a fabric, and report their completion times",
             {{"PATTERN", "permutation, incast, all-to-all or ring-allreduce; none with --flows",
               true}},
             with_trace_filters(
                 {{"--bytes", "N", "Of each flow, or of the all-reduce's buffer (default 1MB)"},
                  {"--senders", "N", "How many hosts send (default: all that can)"},
                  {"--to", "HOST", "incast: the receiver (default h0)"},
                  {"--shuffle", "", "Take the hosts in a random order, rather than the fabric's"},
                  {"--flows", "FILE", "CSV with from,to,bytes and more, in place of a pattern"},
                  {"--duration", "TIME", "Stop after this; without --bytes, flows are endless"},
                  {"--transport", "rdma|tcp", "Default: RDMA between hosts that both have it"},
                  {"--priority", "N", "The service level, or the Ethernet priority"},
                  {"--message-size", "N", "The most in one WRITE or send() (default 1MiB)"},
                  {"--depth", "N", "RDMA: WRITEs in flight on each QP (default 128)"},
                  {"--ack-timeout", "N", "RDMA: the ACK timeout is 4.096us x 2^N (default 14)"},
                  {"--ack-timeout-spread", "N", "RDMA: a timeout comes up to N% late (default 25)"},
                  {"--retries", "N", "RDMA: retry_cnt (default 7)"},
                  {"--engine", "packet|flow",
                   "flow is quick at any size, and has no queues (default packet)"},
                  option::simulated,
                  {"--fabric", "FABRIC", "A file or a shape (default: one that suits the flows)"},
                  option::seed,
                  {"--seeds", "N", "Run N times, with seeds from --seed up, and sum them up"},
                  {"--sweep", "NAME=A,B,...", "Run with each value of an option or a fabric's key",
                   Option::Kind::Repeatable},
                  option::jobs,
                  option::progress,
                  {"--fault", "SPEC", "As loss:rate=1% or link-down:node=h1,after=20us",
                   Option::Kind::Repeatable},
                  option::json,
                  {"--csv", "FILE", "Save every flow's result; with - print them instead of text",
                   Option::Kind::Output},
                  option::pcap,
                  option::trace}),
             run_traffic}};
}

} // namespace rdmalab::cli
