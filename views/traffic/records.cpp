#include "views/traffic/records.hpp"

#include "views/text/csv.hpp"

#include <algorithm>
#include <ostream>

namespace rdmalab::views {
namespace {

/// A JSON value is made whole in memory, so more flows than this are left to CSV.
constexpr std::size_t most_flow_records = 100'000;

json::Value microseconds_if(bool is_known, Duration time) {
    return is_known ? json::Value(std::chrono::duration<double, std::micro>(time).count())
                    : json::Value();
}

json::Value flow_record(const traffic::Report& report, std::size_t place) {
    const traffic::Flow& flow = report.flows[place];
    const traffic::FlowResult& result = report.results[place];
    const bool has_begun = result.outcome != traffic::Outcome::Waiting;
    const auto slowdown = result.slowdown();
    return json::Object{{"name", name_of(report.flows, place)},
                        {"from", report.trace.fabric[flow.from].name},
                        {"to", report.trace.fabric[flow.to].name},
                        {"bytes", flow.bytes ? json::Value(*flow.bytes) : json::Value()},
                        {"transport", to_text(result.transport)},
                        {"outcome", to_text(result.outcome)},
                        {"start_us", microseconds_if(has_begun, result.started)},
                        {"end_us", microseconds_if(has_begun, result.ended)},
                        {"fct_us", microseconds_if(result.outcome == traffic::Outcome::Completed,
                                                   result.elapsed())},
                        {"ideal_us", microseconds_if(result.ideal > Duration{}, result.ideal)},
                        {"slowdown", slowdown ? json::Value(*slowdown) : json::Value()},
                        {"delivered_bytes", result.delivered},
                        {"gbps", result.gbps()},
                        {"retransmitted_packets", result.retransmitted_packets},
                        {"timeouts", result.timeouts},
                        {"cnps", result.cnps},
                        {"finding", result.finding ? json::Value(report.trace[*result.finding].id)
                                                   : json::Value()}};
}

json::Array flow_records(const traffic::Report& report, std::size_t first) {
    json::Array records;
    for (std::size_t i = first; i < std::min(report.flows.size(), first + most_flow_records); ++i) {
        records.push_back(flow_record(report, i));
    }
    return records;
}

json::Value spread_record(const traffic::Spread& spread) {
    if (spread.most == 0) {
        return {};
    }
    return json::Object{{"min", spread.least},
                        {"p50", spread.median},
                        {"mean", spread.mean},
                        {"p99", spread.p99},
                        {"max", spread.most}};
}

} // namespace

json::Value to_json(const traffic::Report& report) {
    const traffic::Totals& totals = report.totals;
    return json::Object{{"fabric", report.trace.fabric.name},
                        {"engine", to_text(report.engine)},
                        {"seed", report.trace.seed},
                        {"passed", report.passed},
                        {"interrupted", report.interrupted},
                        {"flows", report.flows.size()},
                        {"completed", report.count(traffic::Outcome::Completed)},
                        {"failed", report.count(traffic::Outcome::Failed)},
                        {"finish_us", microseconds_if(true, report.finish)},
                        {"data_packet_hops", totals.data_packet_hops},
                        {"drops", totals.drops},
                        {"buffer_drops", totals.buffer_drops},
                        {"injected_drops", totals.injected_drops},
                        {"out_of_sequence", totals.out_of_sequence},
                        {"pause_frames", totals.pause_frames},
                        {"credit_stalls", totals.credit_stalls},
                        {"ecn_marks", totals.ecn_marks},
                        {"cnps", totals.cnps},
                        {"retransmitted_packets", totals.retransmitted_packets},
                        {"timeouts", totals.timeouts},
                        {"fct_us", spread_record(completion_times(report))},
                        {"slowdown", spread_record(slowdowns(report))},
                        {"results", report.flows.size() <= most_flow_records
                                        ? json::Value(flow_records(report, 0))
                                        : json::Value()}};
}

void write_csv(std::ostream& out, const traffic::Report& report) {
    for (std::size_t first = 0; first < report.flows.size(); first += most_flow_records) {
        const std::string lines = to_csv(flow_records(report, first));
        out << std::string_view(lines).substr(first == 0 ? 0 : lines.find('\n') + 1);
    }
}

} // namespace rdmalab::views
