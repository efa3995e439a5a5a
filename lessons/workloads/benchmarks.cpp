// Workloads that run perftest's benchmarks: on the scenario's fabric, or on several others.

#include "lessons/bench/bench.hpp"
#include "lessons/format/definition.hpp"
#include "lessons/format/fabrics.hpp"
#include "lessons/steps/ports.hpp"
#include "lessons/workloads/workloads.hpp"
#include "sim/simulation.hpp"

#include <algorithm>
#include <cmath>

namespace rdmalab::lessons {
namespace {

std::string transport_in(const Arguments& arguments) {
    return arguments.find("transport") != nullptr
               ? arguments.choice("transport", {"rc", "uc", "ud", "tcp"})
               : "rc";
}

bench::Options bench_options(const Arguments& arguments, bench::Test test) {
    // A lesson keeps every packet of a benchmark in its trace, and should open at once.
    constexpr std::uint32_t most_iterations = 1000;
    constexpr std::uint32_t most_qps = 16384;
    constexpr std::uint32_t most_depth = 1024;
    bench::Options options{.test = test,
                           .from = arguments.value("from", "").string(),
                           .to = arguments.value("to", "").string(),
                           .iterations = arguments.number("iterations", 100, 5, most_iterations),
                           .qps = arguments.number("qps", 1, 1, most_qps),
                           .use_events = arguments.get("events", false)};
    const std::string transport = transport_in(arguments);
    options.tcp = transport == "tcp";
    options.transport = parse_name<QpType>(transport).value_or(QpType::Rc);
    const auto sizes = one_or_many(arguments.find("size"));
    limit_items(sizes.size(), "rows", arguments.all().place());
    for (const json::Value& size : sizes) {
        json::Value keys = size;
        keys.data() = json::Object{{"size", size}};
        options.sizes.push_back(Arguments(keys).size("size", 0, 1));
    }
    if (arguments.find("depth") != nullptr) {
        options.depth = arguments.number("depth", 1, 1, most_depth);
    }
    if (arguments.find("disk") != nullptr) {
        constexpr std::uint32_t fastest_disk = 1'000'000;
        constexpr double gbps_in_mb_per_second = 8e-3;
        options.disk = DataRate::from_gbps(arguments.number("disk", 0, 1, fastest_disk) *
                                           gbps_in_mb_per_second);
    }
    if (arguments.find("gpu") != nullptr) {
        options.gpu = arguments.get("gpu", bench::GpuPath::Direct);
    }
    return options;
}

void note_perftest(Stage& stage, const bench::Report& report) {
    const bench::Options& options = report.options;
    if (options.tcp) {
        stage.stands_for(report.to.host, "qperf");
        stage.stands_for(
            report.from.host,
            fmt::format("qperf {}{} {}", report.to.host,
                        options.sizes.empty() ? "" : fmt::format(" -m {}", options.sizes.front()),
                        bench::measures_latency(options.test) ? "tcp_lat" : "tcp_bw"));
        return;
    }
    std::string command = "ib_" + to_text(options.test) + (options.use_events ? " -e" : "");
    if (options.transport != QpType::Rc) {
        command += " -c " + to_text(options.transport);
    }
    if (options.sizes.size() > 1) {
        command += " -a";
    } else if (!options.sizes.empty()) {
        command += fmt::format(" -s {}", options.sizes.front());
    }
    if (options.depth) {
        command += fmt::format(" -t {}", *options.depth);
    }
    if (options.qps > 1) {
        command += fmt::format(" -q {}", options.qps);
    }
    stage.stands_for(report.to.host, command);
    stage.stands_for(report.from.host, command + " " + report.to.host);
}

/// A short message costs as much to simulate as one of a kilobyte.
std::uint64_t traffic_of(const bench::Options& options) {
    constexpr std::uint32_t usual_size = 1U << 16U;
    std::uint64_t bytes = options.sizes.empty() && !measures_latency(options.test) ? usual_size : 0;
    for (const std::uint32_t size : options.sizes) {
        bytes += std::max(size, 1024U);
    }
    return bytes * options.iterations.value_or(1) * options.qps;
}

bench::Report run_bench(Backend& backend, const bench::Options& options,
                        const Arguments& arguments) {
    arguments.limit_traffic(traffic_of(options));
    return blaming(arguments.at("workload"), [&] { return bench::run(backend, options); });
}

/// With more places where it takes those to show two digits, as it does on a slow device.
std::string reading_text(double value, int places) {
    if (value <= 0) {
        return "-";
    }
    return fmt::format("{:.{}f}", value,
                       std::max(places, 1 - static_cast<int>(std::floor(std::log10(value)))));
}

void add_bandwidth_columns(json::Value& row, const bench::Row& measured) {
    const bench::Load* worst = bench::bottleneck_of(measured);
    row.add("gbps", reading_text(measured.bandwidth.gbps, 1));
    row.add("mib_per_sec", reading_text(bench::in_mib_per_second(measured.bandwidth.gbps), 0));
    row.add("mpps", reading_text(measured.bandwidth.mpps, 2));
    const double gigabytes =
        measured.bandwidth.gbps / 8 * std::chrono::duration<double>(measured.elapsed).count();
    const double cpu_ms = bench::in_microseconds(measured.cpu.client + measured.cpu.server) / 1000;
    row.add("cpu", reading_text(gigabytes > 0 ? cpu_ms / gigabytes : 0, 0));
    row.add("bottleneck", worst != nullptr ? to_text(worst->resource) : "-");
    row.add("copies", measured.copies ? std::to_string(*measured.copies) : "-");
    row.add("where", worst != nullptr ? worst->place : "-");
}

void add_measured_columns(json::Value& row, bench::Test test, const bench::Row& measured) {
    if (bench::measures_latency(test)) {
        row.add("usec", reading_text(bench::in_microseconds(measured.latency.typical), 2));
    } else {
        add_bandwidth_columns(row, measured);
    }
}

std::optional<fabric::LinkRate> slowest_of(const std::vector<fabric::LinkRate>& route) {
    const auto slowest = std::ranges::min_element(
        route, {}, [](fabric::LinkRate rate) { return rate.data_rate().gbps(); });
    return slowest == route.end() ? std::nullopt : std::optional(*slowest);
}

std::uint64_t cache_misses(const trace::Trace& trace, const bench::Report& report) {
    const auto counter = trace.counters.find("qp_cache_misses." + report.from.adapter);
    return counter == trace.counters.end() ? 0 : counter->second;
}

/// The case's keys, and those of the step that it does not have.
Arguments arguments_of_case(const json::Value& own, const Arguments& step) {
    const std::vector<std::string> keys = bench_keys_and({"fabric"});
    own.allow_only(keys);
    json::Value merged = own;
    merged.add("workload", step.at("workload"));
    for (const std::string& key : keys) {
        if (own.find(key) == nullptr && step.find(key) != nullptr) {
            merged.add(key, step.at(key));
        }
    }
    return Arguments(std::move(merged));
}

/// Its row has no readings if the benchmark fails, as it does over a link that never comes up.
json::Value measure_case(Stage& stage, const Arguments& arguments, bool shows_command) {
    const json::Value* own = arguments.find("fabric");
    sim::Simulation simulation(
        own != nullptr ? make_fabric(*own, stage.lesson(), "case").fabric : stage.fabric(),
        {.seed = stage.trace().seed, .find_hazards = false, .cancel = stage.cancel()});
    const auto test = arguments.get("test", bench::Test::WriteBw);
    const bench::Report report = run_bench(simulation, bench_options(arguments, test), arguments);
    if (shows_command) {
        note_perftest(stage, report);
    }
    const bench::Row measured = report.rows.empty() ? bench::Row{} : report.rows.back();
    const trace::Trace& trace = simulation.trace();
    const double messages = std::max(1.0, static_cast<double>(measured.iterations));
    json::Value row = json::Object{
        {"adapter", report.from.profile},
        {"pcie", report.from.pcie},
        {"delay", trace.fabric.links.empty() ? "-" : to_text(trace.fabric.links.front().delay)},
        {"misses",
         fmt::format("{:.1f}", static_cast<double>(cache_misses(trace, report)) / messages)}};
    add_rate_columns(row, slowest_of(report.route));
    add_measured_columns(row, test, measured);
    return row;
}

} // namespace

std::vector<std::string> bench_keys_and(std::vector<std::string> more) {
    more.insert(more.end(), {"test", "from", "to", "size", "iterations", "depth", "qps", "disk",
                             "gpu", "events", "transport"});
    return more;
}

std::vector<std::string> bench_words() {
    std::vector<std::string> words = all_names<bench::Resource>();
    words.emplace_back("none");
    return words;
}

json::Value benchmark(Stage& stage, const Arguments& arguments) {
    const auto test = arguments.get("test", bench::Test::WriteBw);
    const bool is_sampled =
        arguments.find("sample_every") != nullptr && stage.simulation() != nullptr;
    if (is_sampled) {
        stage.simulation()->sample_every(
            std::max<Duration>(arguments.time("sample_every", {}), 1us));
    }
    const bench::Report report =
        run_bench(stage.backend(), bench_options(arguments, test), arguments);
    if (is_sampled) {
        stage.simulation()->sample_every(std::nullopt);
    }
    note_perftest(stage, report);
    if (!report.completed) {
        throw Unavailable("ib_" + to_text(test));
    }
    json::Value rows = json::Object{};
    for (const bench::Row& measured : report.rows) {
        json::Value row = json::Object{};
        add_measured_columns(row, test, measured);
        rows.add(std::to_string(measured.bytes), std::move(row));
    }
    return rows;
}

json::Value compare_cases(Stage& stage, const Arguments& arguments) {
    json::Value rows = json::Object{};
    const json::Object& cases = arguments.at("cases").object();
    const auto uses_tcp = [&](std::size_t at) {
        return transport_in(arguments_of_case(cases[at].value, arguments)) == "tcp";
    };
    for (std::size_t at = 0; at < cases.size(); ++at) {
        const bool is_last_of_tool = at + 1 == cases.size() || uses_tcp(at) != uses_tcp(at + 1);
        rows.add(cases[at].key, measure_case(stage, arguments_of_case(cases[at].value, arguments),
                                             is_last_of_tool));
    }
    return rows;
}

} // namespace rdmalab::lessons
