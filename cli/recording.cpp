#include "cli/recording.hpp"

#include "cli/output.hpp"
#include "core/base/json_codec.hpp"
#include "core/base/limits.hpp"
#include "core/trace/sieve.hpp"
#include "views/story/extent.hpp"

namespace rdmalab::cli {
namespace {

constexpr auto trace_filter_options = std::to_array<Option>({
    {"--trace-from", "TIME", "Record from this long after the workload's start"},
    {"--trace-until", "TIME", "Record until this long after it"},
    {"--trace-node", "LIST", "Record at these hosts and switches, as h0,leaf1",
     Option::Kind::Repeatable},
    {"--trace-only", "LIST",
     "calls, packets, adapter, congestion, kernel, fabric, or events' names",
     Option::Kind::Repeatable},
    {"--trace-limit", "N", "Stop recording at N events (default 2000000; compare 200000)"},
});

std::vector<std::string> listed_names(const Arguments& arguments, std::string_view option) {
    std::vector<std::string> all;
    for (const std::string& list : arguments.values(option)) {
        for (const std::string_view name : split(list, ',')) {
            if (name.empty()) {
                throw InputError(option, fmt::format("'{}' has an empty name", list));
            }
            all.emplace_back(name);
        }
    }
    return all;
}

} // namespace

std::vector<Option> with_trace_filters(std::vector<Option> own) {
    own.insert(own.end(), trace_filter_options.begin(), trace_filter_options.end());
    return own;
}

trace::RecordingOptions recording_options(const Arguments& arguments) {
    trace::RecordingOptions options{.events = arguments.has("--trace") || arguments.has("--pcap"),
                                    .filter = {.origin = forever,
                                               .from = arguments.duration("--trace-from"),
                                               .until = arguments.duration("--trace-until"),
                                               .nodes = listed_names(arguments, "--trace-node"),
                                               .kinds = listed_names(arguments, "--trace-only")}};
    for (const Option& option : trace_filter_options) {
        if (arguments.has(option.name) && !options.events) {
            throw InputError(option.name, "nothing is recorded; add --trace FILE or --pcap FILE");
        }
    }
    const trace::Filter& filter = options.filter;
    if (filter.from && filter.until && *filter.until <= *filter.from) {
        throw InputError("--trace-until", "this must be later than --trace-from");
    }
    trace::kinds_named(filter.kinds); // It refuses a wrong name before the run, not after it.
    options.most_events =
        arguments.number<std::uint32_t>("--trace-limit", 1, limits::trace_events / 2)
            .value_or(options.most_events);
    if (!arguments.has("--pcap")) {
        // A long run's payloads would be most of the file, and of the time that opening it takes.
        options.byte_budget = std::size_t{16} << 20U;
    }
    return options;
}

trace::RecordingOptions unfiltered(const trace::RecordingOptions& wanted) {
    return {.events = wanted.events,
            .most_events = std::max(wanted.most_events, trace::RecordingOptions{}.most_events),
            .byte_budget = wanted.byte_budget};
}

trace::Trace wanted_part(const trace::Trace& whole, const trace::RecordingOptions& wanted) {
    trace::Filter filter = wanted.filter;
    filter.origin = whole.filter.origin;
    return filtered(whole, filter, wanted.most_events).trace;
}

void tell_extent(const trace::Trace& trace, Language language, const std::string& whose) {
    const std::string prefix = whose.empty() ? "" : whose + ": ";
    for (const std::string& sentence : views::describe_extent(trace, language)) {
        warn({prefix + sentence});
    }
    if (trace.capped) {
        remark(
            "Choose what is kept with --trace-from, --trace-node, --trace-only or --trace-limit.");
    }
}

json::Value extent_of(const trace::Trace& trace) {
    return json::Object{
        {"events", trace.events.size()},
        {"partial", trace.is_partial()},
        {"capped", trace.capped},
        {"filter", trace.filter.is_set() ? json::to_json(trace.filter) : json::Value()}};
}

} // namespace rdmalab::cli
