#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/recording.hpp"
#include "cli/reports.hpp"
#include "cli/settings.hpp"
#include "cli/watch.hpp"
#include "views/compare/exports.hpp"
#include "views/compare/words.hpp"
#include "views/terminal/close_ups.hpp"

#include <algorithm>
#include <filesystem>
#include <iostream>

namespace rdmalab::cli {
namespace {

constexpr auto comparison_parameters = std::to_array<Option>({
    {"--only", "LIST", "Some of ib, roce-lossy, roce-pfc, roce-pfc-ecn, roce-selective and tcp"},
    {"--fabric", "FABRIC", "A file or a shape; each contender gets it in its own technology"},
    {"--rate", "RATE", "Of all links: 10g, 25g, 40g, 50g, 100g (default), 200g or 400g"},
    {"--mtu", "N", "The payload of an RDMA packet (default 4096); TCP fills such frames"},
    {"--set", "KEY=VALUE", "Change a key of the fabric, as buffer=1MiB or tso=off",
     Option::Kind::Repeatable},
    {"--size", "LIST", "Bytes in a message, or from each sender; several as 64,4KiB"},
    {"--wait", "polling|events", "latency, cpu: how RDMA programs wait for a completion"},
    {"--senders", "N", "incast (default 16), victim (default 8)"},
    {"--duration", "TIME", "victim (default 40ms), loss (default 20ms)"},
    {"--ack-timeout", "N", "The ACK timeout is 4.096 us x 2^N (default 14; loss 6)"},
    {"--loss", "LIST", "loss: the chance that a packet is lost (default 0.01%,0.1%,1%)"},
    {"--delay", "TIME", "loss: of each link (default 25us, for a round trip of 100 us)"},
    option::seed,
});

compare::Plan plan_from(const Arguments& arguments) {
    const std::string& name = arguments.operands.at(0);
    const auto experiment = parse_name<compare::Experiment>(name);
    if (!experiment) {
        throw InputError("rdmalab compare",
                         unknown_choice("experiment", name, all_names<compare::Experiment>()));
    }
    compare::Values values;
    for (const Option& parameter : comparison_parameters) {
        if (arguments.has(parameter.name)) {
            values.emplace(parameter.name.substr(2), join(arguments.values(parameter.name), ","));
        }
    }
    return make_plan(*experiment, values);
}

compare::Report watch_comparison(const Arguments& arguments, compare::Options options,
                                 Language language) {
    compare::Plan plan = plan_from(arguments);
    options.jobs = jobs_asked(arguments);
    Watch watch(arguments, language, plan.contenders.size() * plan.steps.size());
    options.stop = watch.stop_token();
    options.gauges = watch.gauges();
    return compare::run(std::move(plan), options);
}

/// Among several, each contender has a file of its own: run-ib.pcap, run-tcp.pcap.
std::string contenders_file(std::filesystem::path path, const compare::Report& report,
                            const compare::Run& run) {
    if (report.plan.contenders.size() > 1) {
        path.replace_filename(fmt::format("{}-{}{}", path.stem().string(), to_text(run.contender),
                                          path.extension().string()));
    }
    return path.string();
}

void export_comparison(const Arguments& arguments, const compare::Report& report,
                       Language language) {
    if (const auto path = arguments.value("--csv"); path && path != "-" && !report.runs.empty()) {
        save_text(*path, views::to_csv(report));
    }
    if (const auto path = arguments.value("--svg"); path && report.interrupted) {
        warn({fmt::format("{} was not written: a chart needs all the runs", *path)});
    } else if (path) {
        save_text(*path, views::to_svg(views::plot_of(report, language)));
    }
    for (const compare::Run& run : report.runs_at(report.plan.featured)) {
        if (const auto path = arguments.value("--trace")) {
            save_trace(contenders_file(*path, report, run), run.trace);
        }
        if (const auto path = arguments.value("--pcap")) {
            save_packets(contenders_file(*path, report, run), {&run.trace});
        }
        if (arguments.has("--trace") || arguments.has("--pcap")) {
            tell_extent(run.trace, language, to_text(run.contender));
        }
    }
}

/// Each contender's first run that did not come to its end.
std::vector<const compare::Run*> failed_runs(const compare::Report& report) {
    std::vector<const compare::Run*> failed;
    for (const compare::Run& run : report.runs) {
        if (!run.completed &&
            std::ranges::count(failed, run.contender, &compare::Run::contender) == 0) {
            failed.push_back(&run);
        }
    }
    return failed;
}

Exit run_comparison(const Arguments& arguments, views::Screen& screen) {
    if (arguments.operands.at(0).empty()) {
        if (arguments.options.size() > arguments.options.count("--lang")) {
            throw InputError("rdmalab compare",
                             "name an experiment: " + join(all_names<compare::Experiment>(), ", "));
        }
        views::list_experiments(screen);
        return Exit::Success;
    }
    require_simulator(arguments);
    const bool is_for_reader = prints_table(arguments);
    const trace::RecordingOptions recording = recording_options(arguments);
    compare::Options options{.events = recording.events, .filter = recording.filter};
    if (arguments.has("--trace-limit")) {
        options.most_events = recording.most_events;
    }
    const compare::Report report = watch_comparison(arguments, options, screen.language());
    // Before the text, whose reader may close the pipe.
    export_comparison(arguments, report, screen.language());
    const auto failed = failed_runs(report);
    if (is_for_reader) {
        views::show_comparison(screen, report, arguments.has("--brief"));
        for (const compare::Run* run : failed) {
            screen.heading(fmt::format("{}, {}", views::name_of(run->contender, screen.language()),
                                       views::step_text(report.plan, run->step)));
            auto leading = views::leading_findings(run->trace);
            leading.resize(std::min<std::size_t>(leading.size(), 2));
            views::show_findings(screen, run->trace, leading);
        }
    } else if (arguments.has("--json")) {
        json::Value whole = views::to_json(report, screen.language());
        json::Value findings = json::Object{};
        for (const compare::Run* run : failed) {
            findings.add(to_text(run->contender), findings_of(run->trace, screen.language()));
        }
        whole.add("findings", std::move(findings));
        if (recording.events) {
            json::Value traces = json::Object{};
            for (const compare::Run& run : report.runs_at(report.plan.featured)) {
                traces.add(to_text(run.contender), extent_of(run.trace));
            }
            whole.add("traces", std::move(traces));
        }
        print(whole);
    } else {
        std::cout << views::to_csv(report);
    }
    return failed.empty() ? Exit::Success : Exit::Failed;
}

} // namespace

std::vector<Command> compare_commands() {
    constexpr auto output = Option::Kind::Output;
    std::vector<Option> options(comparison_parameters.begin(), comparison_parameters.end());
    options.insert(
        options.end(),
        {option::simulated,
         {"--brief", "", "Leave out the assumptions"},
         option::jobs,
         option::progress,
         option::json,
         option::csv,
         {"--svg", "FILE", "Save a chart for a slide", output},
         {"--pcap", "FILE", "Save each contender's first packets, as FILE-ib.pcap and so on",
          output},
         {"--trace", "FILE", "Save the start of each contender's run, likewise", output}});
    return {{"compare",
             "Run one workload on InfiniBand, RoCE and TCP",
             {{"EXPERIMENT", "latency, bandwidth, cpu, incast, victim or loss", true}},
             with_trace_filters(std::move(options)),
             run_comparison}};
}

} // namespace rdmalab::cli
