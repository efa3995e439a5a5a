#include "cli/command.hpp"
#include "cli/interrupt.hpp"
#include "cli/output.hpp"
#include "cli/recording.hpp"
#include "cli/reports.hpp"
#include "cli/settings.hpp"
#include "cli/watch.hpp"
#include "core/fabric/aliases.hpp"
#include "lessons/traffic/sheet.hpp"
#include "sim/operator.hpp"
#include "sim/simulation.hpp"
#include "views/bench/chart.hpp"
#include "views/bench/records.hpp"
#include "views/bench/text.hpp"
#include "views/terminal/close_ups.hpp"

#include <algorithm>
#include <iostream>

namespace rdmalab::cli {
namespace {

bench::Test test_named(std::string_view given) {
    // As perftest's programs are called.
    const std::string_view name = given.starts_with("ib_") ? given.substr(3) : given;
    if (const auto test = parse_name<bench::Test>(name)) {
        return *test;
    }
    throw InputError("rdmalab bench", unknown_choice("test", given, all_names<bench::Test>()));
}

std::vector<std::uint32_t> message_sizes(std::string_view list) {
    std::vector<std::uint32_t> sizes;
    std::string_view before;
    for (const std::string_view word : split(list, ',')) {
        if (const auto doubt = traffic::doubt_about_comma(before, word)) {
            throw InputError("--size", *doubt);
        }
        before = word;
        const auto size = parse_size(word);
        if (!size || *size == 0 || *size > bench::largest_message) {
            throw InputError("--size",
                             fmt::format("'{}' is not a size from 1 to 1GiB; write one as "
                                         "4096 or 64KiB, several with commas, or 'all'",
                                         word));
        }
        sizes.push_back(static_cast<std::uint32_t>(*size));
    }
    // The account of a run tells how things change as the size grows.
    std::ranges::sort(sizes);
    sizes.erase(std::ranges::unique(sizes).begin(), sizes.end());
    return sizes;
}

std::optional<Mtu> path_mtu(const Arguments& arguments) {
    const auto bytes = parse_size(arguments.value("--mtu").value_or(""));
    const auto mtu = bytes ? parse_name<Mtu>(std::to_string(*bytes)) : std::nullopt;
    return mtu ? mtu : arguments.named<Mtu>("--mtu", "MTU");
}

void read_transport(const Arguments& arguments, bench::Options& options) {
    const std::string given = arguments.value("--transport").value_or("rc");
    options.tcp = equal_ignoring_case(given, "tcp");
    if (const auto type = parse_name<QpType>(given)) {
        options.transport = *type;
    } else if (!options.tcp) {
        throw InputError("--transport",
                         unknown_choice("transport", given, {"rc", "uc", "ud", "tcp"}));
    }
    if (const auto address = arguments.value("--bind")) {
        options.address = parse_ip_address(*address);
        if (!options.address) {
            throw InputError("--bind", fmt::format("'{}' is not an IPv4 address", *address));
        }
    }
}

/// The library knows the range of each number.
bench::Options bench_options(const Arguments& arguments) {
    const auto number = [&](std::string_view option) -> std::optional<std::uint32_t> {
        const auto given = arguments.value(option);
        if (given && parse_unsigned(*given).value_or(UINT64_MAX) > UINT32_MAX) {
            throw InputError(
                option, fmt::format("'{}' is not a whole number, or is far too large", *given));
        }
        return arguments.number<std::uint32_t>(option);
    };
    const auto sizes = arguments.value("--size");
    if (sizes && arguments.has("--all")) {
        throw InputError("--all", "this and --size both give the sizes; keep one");
    }
    const bool is_sweep = arguments.has("--all") || (sizes && equal_ignoring_case(*sizes, "all"));
    bench::Options options{
        .test = test_named(arguments.operands.at(0)),
        .from = arguments.value("--from").value_or(""),
        .to = arguments.value("--to").value_or(""),
        .sizes = sizes && !is_sweep ? message_sizes(*sizes) : std::vector<std::uint32_t>{},
        .all_sizes = is_sweep,
        .iterations = number("--iters"),
        .qps = number("--qps").value_or(1),
        .depth = number("--depth"),
        .cq_moderation = number("--cq-mod"),
        .post_list = number("--post-list").value_or(1),
        .inline_size = number("--inline"),
        .mtu = path_mtu(arguments),
        .service_level = arguments.number<std::uint8_t>("--sl", 0, 15).value_or(0),
        .pkey_index = arguments.number<std::uint16_t>("--pkey-index").value_or(0),
        .outstanding_reads = number("--outstanding"),
        .both_ways = arguments.has("--both-ways"),
        .gpu = arguments.named<bench::GpuPath>("--gpu", "path"),
        .use_events = arguments.has("--events")};
    read_transport(arguments, options);
    if (const auto megabytes = arguments.number<std::uint32_t>("--disk", 1, 1'000'000)) {
        options.disk = DataRate::from_gbps(*megabytes * 8e-3);
    }
    return options;
}

void inject(sim::Simulation& simulation, const std::string& fault_text) {
    const fabric::Fault fault = fabric::parse_fault(fault_text);
    try {
        simulation.inject(fault);
    } catch (const InputError& error) {
        throw InputError("--fault " + fault_text, error.what());
    }
}

void export_bench(const Arguments& arguments, const bench::Report& report,
                  const trace::Trace& trace, Language language) {
    if (const auto path = arguments.value("--trace")) {
        save_trace(*path, trace);
    }
    // A run without results leaves those of an earlier one alone.
    if (const auto path = arguments.value("--csv"); path && path != "-" && !report.rows.empty()) {
        save_text(*path, views::to_csv(report));
    }
    if (const auto path = arguments.value("--svg"); path && !report.rows.empty()) {
        save_text(*path, views::to_svg(views::plot_of(report, language)));
    }
    if (const auto path = arguments.value("--pcap")) {
        save_packets(*path, {&trace});
    }
}

/// A latency is split into its parts by its events, and hardware's findings are made from them.
bool filters_afterwards(const bench::Options& options, const Arguments& arguments) {
    return measures_latency(options.test) || backend_of(arguments) == trace::BackendKind::Hardware;
}

Exit measure_and_tell(Backend& backend, const bench::Options& options, const Arguments& arguments,
                      views::Screen& screen, Watch& watch,
                      const std::function<void()>& on_start = {}) {
    const bool is_for_reader = prints_table(arguments);
    const auto unit =
        arguments.has("--mib") ? views::RateUnit::Mebibytes : views::RateUnit::Gigabits;
    const auto on_row = [&](const bench::Report& so_far) {
        if (is_for_reader) {
            watch.step_aside([&] { views::show_last_row(screen, so_far, unit); });
        }
    };
    bench::Report report = bench::run(backend, options, on_row, on_start);
    report.interrupted = !report.completed && interrupt_flag();
    watch.end();
    const trace::Trace& trace = backend.finish();
    // Programs that are cut short leave a mess, which is nobody's mistake.
    const trace::Trace no_findings;
    const trace::Trace& judged = report.interrupted ? no_findings : trace;
    const trace::RecordingOptions wanted = recording_options(arguments);
    const auto part = wanted.events && filters_afterwards(options, arguments)
                          ? std::optional(wanted_part(trace, wanted))
                          : std::nullopt;
    const trace::Trace& kept = part ? *part : trace;
    if (is_for_reader) {
        if (report.interrupted) {
            screen.gap();
            screen.paragraph({screen.say("bench.interrupted"), views::Ink::Warning});
        }
        views::show_explanation(screen, report);
        views::show_findings(screen, judged, views::leading_findings(judged));
    } else if (arguments.has("--json")) {
        json::Value whole = views::to_json(report);
        whole.add("findings", findings_of(judged, screen.language()));
        if (wanted.events) {
            whole.add("trace", extent_of(kept));
        }
        print(whole);
    } else {
        std::cout << views::to_csv(report);
        views::print_findings(std::cerr, judged, screen.language());
    }
    export_bench(arguments, report, kept, screen.language());
    if (wanted.events) {
        tell_extent(kept, screen.language());
    }
    return report.completed ? Exit::Success : Exit::Failed;
}

Exit simulate(bench::Options options, const trace::RecordingOptions& recording,
              const Arguments& arguments, views::Screen& screen) {
    Watch watch(arguments, screen.language());
    const auto simulation =
        sim::open(arguments.value("--fabric").value_or("pair"), {.seed = seed_of(arguments),
                                                                 .recording = recording,
                                                                 .find_hazards = false,
                                                                 .cancel = &interrupt_flag(),
                                                                 .gauge = &watch.gauges().front()});
    for (std::string* name : {&options.from, &options.to}) {
        *name = proper_name(simulation->recorder().trace().fabric, *name);
    }
    std::vector<std::pair<std::string, Duration>> waiting;
    for (const std::string& text : arguments.values("--fault")) {
        if (const auto delay = delay_of(fabric::parse_fault(text)); delay && *delay > Duration{}) {
            waiting.emplace_back(text, *delay);
        } else {
            inject(*simulation, text);
            // A link that was degraded trains again, and one that was cut is routed around.
            simulation->operate().settle();
        }
    }
    std::optional<Time> start;
    const Exit status = measure_and_tell(*simulation, options, arguments, screen, watch, [&] {
        start = simulation->now();
        simulation->recorder().start_window(*start);
        for (const auto& [text, delay] : waiting) {
            inject(*simulation, text);
        }
    });
    if (interrupt_flag()) {
        return status;
    }
    warn_of_unused(simulation->unused_faults());
    for (const auto& [text, delay] : waiting) {
        if (start && *start + delay > simulation->now()) {
            warn({fmt::format("--fault {} came too late: the run ended after {}", text,
                              to_text(simulation->now() - *start))});
        }
    }
    return status;
}

Exit run_bench(const Arguments& arguments, views::Screen& screen) {
    // Whatever is wrong with the options is told before a fabric is built or a peer awaited.
    const bench::Options options = bench_options(arguments);
    const trace::BackendKind backend = backend_of(arguments);
    bench::check(options, backend);
    prints_table(arguments);
    const trace::RecordingOptions wanted = recording_options(arguments);
    const auto recording = filters_afterwards(options, arguments) ? unfiltered(wanted) : wanted;
    if (backend == trace::BackendKind::Simulator) {
        return simulate(options, recording, arguments, screen);
    }
    hw::Options hardware = hardware_options(arguments, "bench", /*needs_device=*/!options.tcp);
    hardware.recording = recording;
    hardware.explain = false;
    const auto devices = hw::open(hardware);
    // The two tasks of srun or mpirun share their output and their files, so only one writes.
    if (hardware.peer && hardware.peer->serving() && !arguments.has("--server")) {
        return bench::run(*devices, options).completed ? Exit::Success : Exit::Failed;
    }
    Watch watch(arguments, screen.language(), 0);
    return measure_and_tell(*devices, options, arguments, screen, watch);
}

} // namespace

std::vector<Command> bench_commands() {
    // The letters are perftest's.
    constexpr auto plain = Option::Kind::Plain;
    constexpr auto output = Option::Kind::Output;
    return {
        {"bench",
         "Measure bandwidth or latency, as perftest does",
         {{"TEST", "write_bw, read_bw, send_bw, atomic_bw, write_lat, read_lat, send_lat or "
                   "atomic_lat"}},
         option::with_backends(with_trace_filters(
             {{"--from", "HOST",
               "The client, as h0 or h0/sim1:2 (default: the first that can reach the server)"},
              {"--to", "HOST", "The server (default: the next host that it can reach)"},
              {"--size", "N|all", "Bytes in a message; a list as 64,4KiB; all is 2 to 8MiB", plain,
               "-s"},
              {"--all", "", "The same as --size all", plain, "-a"},
              {"--iters", "N", "Messages on each QP (default 1000; write_bw 5000)", plain, "-n"},
              {"--transport", "rc|uc|ud|tcp", "The type of QP (default rc); tcp is for send_*",
               plain, "-c"},
              {"--bind", "ADDRESS", "hw, tcp: where the server listens"},
              {"--qps", "N", "_bw: the number of QPs (default 1)", plain, "-q"},
              {"--depth", "N", "Requests in flight on each QP (default 128; _lat 1)", plain, "-t"},
              {"--inline", "N", "Send up to N bytes inline (default 0; _lat about 220)", plain,
               "-I"},
              {"--cq-mod", "N", "Signal one request in N (default 100; 1 past 8KiB)", plain, "-Q"},
              {"--post-list", "N", "_bw: requests in each ibv_post_send (default 1)", plain, "-l"},
              {"--outstanding", "N", "Unanswered READs or atomics (default: the most)", plain,
               "-o"},
              {"--mtu", "N", "The path MTU, 256 to 4096 (default: the ports')", plain, "-m"},
              {"--sl", "N", "The service level (default 0)", plain, "-S"},
              {"--pkey-index", "N", "The entry of the P_Key table to use (default 0)"},
              {"--both-ways", "", "_bw: both ends send, and their rates are added", plain, "-b"},
              {"--events", "", "Sleep on a completion channel instead of polling", plain, "-e"},
              {"--disk", "MB/S", "sim: read each message from a disk of this speed"},
              {"--gpu", "direct|staged", "sim, _bw: the data go from one GPU to the other"},
              {"--mib", "", "Give the table in MiB/s, as perftest does, not Gb/s"},
              option::progress,
              option::json,
              option::csv,
              {"--svg", "FILE", "Save a plot", output},
              option::pcap,
              option::trace})),
         run_bench}};
}

} // namespace rdmalab::cli
