#include "views/bench/records.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace rdmalab::views {
namespace {

using json::Array;
using json::Object;
using json::Value;

template <class T>
Value or_null(const std::optional<T>& value) {
    return value ? Value(*value) : Value();
}

Value unless_empty(const std::string& value) {
    return value.empty() ? Value() : Value(value);
}

/// What both formats give of a row.
Value figures_of(const bench::Row& row, bench::Test test) {
    using bench::in_microseconds;
    if (measures_latency(test)) {
        const bench::Latency& latency = row.latency;
        return Object{{"bytes", row.bytes},
                      {"iterations", row.iterations},
                      {"usec", in_microseconds(latency.typical)},
                      {"min_usec", in_microseconds(latency.min)},
                      {"max_usec", in_microseconds(latency.max)},
                      {"mean_usec", in_microseconds(latency.average)},
                      {"stddev_usec", in_microseconds(latency.deviation)},
                      {"p99_usec", in_microseconds(latency.p99)},
                      {"p999_usec", in_microseconds(latency.p999)}};
    }
    const bench::Load* limit = bottleneck_of(row);
    return Object{{"bytes", row.bytes},
                  {"iterations", row.iterations},
                  {"gbps", row.bandwidth.gbps},
                  {"mpps", row.bandwidth.mpps},
                  {"peak_gbps", or_null(row.bandwidth.peak_gbps)},
                  {"mib_per_sec", bench::in_mib_per_second(row.bandwidth.gbps)},
                  {"bottleneck", limit != nullptr ? Value(to_text(limit->resource)) : Value()}};
}

Value cores_of(bench::CpuTime time, const bench::Row& row) {
    return Object{{"client", in_cores(time.client, row)}, {"server", in_cores(time.server, row)}};
}

Value result_of(const bench::Row& row, bench::Test test) {
    Array details;
    for (const bench::Part& part : row.parts) {
        details.emplace_back(
            Object{{"stage", to_text(part.stage)}, {"usec", bench::in_microseconds(part.time)}});
    }
    for (const bench::Load& load : row.loads) {
        details.emplace_back(Object{{"resource", to_text(load.resource)},
                                    {"place", load.place},
                                    {"kind", unless_empty(load.kind)},
                                    {"share", load.share}});
    }
    Value result = figures_of(row, test);
    result.add(measures_latency(test) ? "parts" : "loads", std::move(details));
    Array kernel_work;
    for (const bench::KernelUse& use : row.kernel_work) {
        kernel_work.emplace_back(
            Object{{"step", to_text(use.work)}, {"cores", cores_of(use.time, row)}});
    }
    result.add("cores", cores_of(row.cpu, row));
    result.add("kernel", std::move(kernel_work));
    result.add("copies", or_null(row.copies));
    return result;
}

Value end_of(const bench::EndAccount& end) {
    return Object{{"host", end.host},
                  {"device", unless_empty(end.device)},
                  {"port", end.port != 0 ? Value(end.port) : Value()},
                  {"profile", unless_empty(end.profile)},
                  {"pcie", unless_empty(end.pcie)}};
}

Value settings_of(const bench::Options& options, const bench::Settings& settings) {
    if (options.tcp) {
        return Object{{"server", to_text(settings.server)}, {"mss", settings.mss}};
    }
    return Object{{"qps", options.qps},
                  {"depth", settings.depth},
                  {"cq_mod", settings.cq_moderation},
                  {"post_list", options.post_list},
                  {"inline", settings.inline_size},
                  {"mtu", bytes_in(settings.mtu)},
                  {"sl", options.service_level},
                  {"pkey_index", options.pkey_index},
                  {"outstanding", settings.outstanding_reads},
                  {"both_ways", options.both_ways},
                  {"events", options.use_events},
                  {"gpu", options.gpu ? Value(to_text(*options.gpu)) : Value()}};
}

/// The same columns for every row, so each stage has one.
Value cells_of(const bench::Row& row, const bench::Report& report) {
    Value cells = figures_of(row, report.options.test);
    if (measures_latency(report.options.test) && report.backend == trace::BackendKind::Simulator) {
        for (const auto& [stage, name] : names(bench::Stage{})) {
            if (!has_stage(report.options.tcp, stage)) {
                continue;
            }
            std::string heading = fmt::format("{}_usec", name);
            std::ranges::replace(heading, '-', '_');
            cells.add(heading, row.parts.empty()
                                   ? Value()
                                   : Value(bench::in_microseconds(bench::time_in(row, stage))));
        }
    }
    if (report.options.tcp) {
        cells.add("client_cores", in_cores(row.cpu.client, row));
        cells.add("server_cores", in_cores(row.cpu.server, row));
    }
    return cells;
}

} // namespace

json::Value to_json(const bench::Report& report) {
    const bench::Options& options = report.options;
    Array route;
    for (const fabric::LinkRate rate : report.route) {
        route.emplace_back(to_text(rate));
    }
    Array results;
    for (const bench::Row& row : report.rows) {
        results.push_back(result_of(row, options.test));
    }
    return Object{{"test", to_text(options.test)},
                  {"backend", to_text(report.backend)},
                  {"transport", lower_case(transport_of(options))},
                  {"completed", report.completed},
                  {"interrupted", report.interrupted},
                  {"from", end_of(report.from)},
                  {"to", end_of(report.to)},
                  {"route", std::move(route)},
                  {"settings", report.settings ? settings_of(options, *report.settings) : Value()},
                  {"results", std::move(results)},
                  {"half_bandwidth_bytes", or_null(half_bandwidth_size(report))}};
}

std::string to_csv(const bench::Report& report) {
    const auto line_of = [&](const bench::Row& row, const auto& word_for) {
        const Value cells = cells_of(row, report);
        std::vector<std::string> words;
        for (const json::Member& cell : cells.object()) {
            words.push_back(word_for(cell));
        }
        return join(words, ",") + '\n';
    };
    std::string csv = line_of({}, [](const json::Member& cell) { return cell.key; });
    for (const bench::Row& measured : report.rows) {
        csv += line_of(measured, [](const json::Member& cell) {
            return cell.value.is<std::nullptr_t>() ? "" : cell.value.text();
        });
    }
    return csv;
}

} // namespace rdmalab::views
