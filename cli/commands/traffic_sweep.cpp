#include "cli/commands/traffic_sweep.hpp"

#include "cli/interrupt.hpp"
#include "cli/output.hpp"
#include "cli/settings.hpp"
#include "cli/watch.hpp"
#include "core/base/parallel.hpp"
#include "core/base/text.hpp"
#include "lessons/programs/command_line.hpp"
#include "lessons/traffic/sheet.hpp"
#include "views/traffic/sweep.hpp"

#include <algorithm>
#include <filesystem>
#include <iostream>

namespace rdmalab::cli {
namespace {

constexpr std::size_t most_sweep_runs = 100'000;

/// One --sweep.
struct Axis {
    std::string name{};
    /// What it changes: an option's whole value, or one key in that of --fabric or --fault.
    std::string option{};
    std::string key{};
    std::vector<std::string> values{};
};

const std::vector<std::string>& sweepable_options() {
    static const std::vector<std::string> options{
        "bytes",    "senders",      "to",    "duration",           "transport",
        "priority", "message-size", "depth", "ack-timeout-spread", "ack-timeout",
        "retries",  "engine",       "fabric"};
    return options;
}

std::string plain_key(std::string_view key) {
    std::string plain = lower_case(trim(key));
    std::ranges::replace(plain, '_', '-');
    return plain;
}

Axis parse_axis(const std::string& given, const Arguments& arguments) {
    const std::size_t equals = given.find('=');
    Axis axis{.name = lower_case(trim(given.substr(0, equals)))};
    if (equals != std::string::npos) {
        const auto values = split(std::string_view(given).substr(equals + 1), ',');
        axis.values.assign(values.begin(), values.end());
    }
    if (axis.name.empty() || axis.values.empty() || std::ranges::count(axis.values, "") > 0) {
        throw InputError("--sweep", fmt::format("'{}' is not a name with values; write one as "
                                                "bytes=64KiB,1MB or rate=edr,hdr",
                                                given));
    }
    for (std::size_t next = 1; next < axis.values.size(); ++next) {
        if (const auto doubt =
                traffic::doubt_about_comma(axis.values[next - 1], axis.values[next])) {
            throw InputError("--sweep", *doubt);
        }
    }
    const std::string name = plain_key(axis.name);
    if (name == "seed" || name == "seeds") {
        throw InputError("--sweep", "for seeds, write --seeds N");
    }
    if (std::ranges::count(sweepable_options(), name) > 0) {
        axis.option = "--" + name;
        if (arguments.has(axis.option)) {
            throw InputError("--sweep", fmt::format("{} gives this too; keep one", axis.option));
        }
    } else if (name.starts_with("fault.")) {
        axis.option = "--fault";
        axis.key = axis.name.substr(name.find('.') + 1);
        if (arguments.values(axis.option).size() != 1) {
            throw InputError("--sweep", fmt::format("{} needs exactly one --fault to change, as "
                                                    "--fault loss",
                                                    axis.name));
        }
    } else {
        axis.option = "--fabric";
        axis.key = axis.name.substr(name.starts_with("fabric.") ? name.find('.') + 1 : 0);
    }
    return axis;
}

std::vector<Axis> axes_of(const Arguments& arguments) {
    std::vector<Axis> axes;
    for (const std::string& given : arguments.values("--sweep")) {
        Axis axis = parse_axis(given, arguments);
        if (std::ranges::any_of(axes, [&](const Axis& other) {
                return other.option == axis.option && plain_key(other.key) == plain_key(axis.key);
            })) {
            throw InputError("--sweep", fmt::format("'{}' is swept twice; keep one", axis.name));
        }
        axes.push_back(std::move(axis));
    }
    return axes;
}

/// Every combination of values. The last axis changes fastest.
std::vector<traffic::SweepPoint> points_of(const std::vector<Axis>& axes, std::size_t seeds) {
    std::vector<traffic::SweepPoint> points(1);
    for (const Axis& axis : axes) {
        if (points.size() * axis.values.size() * seeds > most_sweep_runs) {
            throw InputError("--sweep", fmt::format("this makes more than {} runs; give fewer "
                                                    "values or seeds",
                                                    most_sweep_runs));
        }
        std::vector<traffic::SweepPoint> longer;
        for (const traffic::SweepPoint& point : points) {
            for (const std::string& value : axis.values) {
                longer.emplace_back(point).values.push_back(value);
            }
        }
        points = std::move(longer);
    }
    return points;
}

/// "star:hosts=4,rate=edr" with that key added, or changed if it has it.
std::string with_key(std::string_view spec, std::string_view key, std::string_view value) {
    const std::size_t equals = spec.find('=');
    const std::size_t colon = equals == std::string::npos ? equals : spec.rfind(':', equals);
    std::vector<std::string> keys;
    if (colon != std::string::npos) {
        for (const std::string_view pair : split(spec.substr(colon + 1), ',')) {
            if (plain_key(split(pair, '=').front()) != plain_key(key)) {
                keys.emplace_back(pair);
            }
        }
    }
    keys.push_back(fmt::format("{}={}", key, value));
    return fmt::format("{}:{}", spec.substr(0, colon), join(keys, ","));
}

/// The command line of one point, but for its seed.
Arguments arguments_at(Arguments arguments, const std::vector<Axis>& axes,
                       const std::vector<std::string>& values, PrepareTraffic prepare) {
    for (const char* option : {"--sweep", "--seeds", "--jobs", "--progress", "--csv", "--json"}) {
        arguments.options.erase(option);
    }
    for (std::size_t i = 0; i < axes.size(); ++i) {
        if (axes[i].key.empty()) {
            arguments.options[axes[i].option] = {values[i]};
        }
    }
    // The faults come first: they may be incomplete until then, and the default fabric is read off
    // a run that has been prepared.
    for (const std::string_view option : {"--fault", "--fabric"}) {
        for (std::size_t i = 0; i < axes.size(); ++i) {
            if (axes[i].option == option && !axes[i].key.empty()) {
                const std::string spec = arguments.has(option) ? arguments.value(option).value()
                                                               : prepare(arguments).fabric.name;
                arguments.options[axes[i].option] = {with_key(spec, axes[i].key, values[i])};
            }
        }
    }
    return arguments;
}

Arguments with_seed(Arguments arguments, std::uint64_t seed) {
    arguments.options["--seed"] = {std::to_string(seed)};
    return arguments;
}

std::string command_line(const Arguments& arguments) {
    std::vector<std::string> words{"rdmalab traffic"};
    if (const std::string& pattern = arguments.operands.at(0); !pattern.empty()) {
        words.push_back(programs::line_of({pattern}));
    }
    for (const auto& [option, values] : arguments.options) {
        if (values.empty()) {
            words.push_back(option);
        }
        for (const std::string& value : values) {
            words.insert(words.end(), {option, programs::line_of({value})});
        }
    }
    return join(words, " ");
}

void refuse_what_needs_one_run(const Arguments& arguments) {
    for (const std::string_view option : {"--trace", "--pcap"}) {
        if (arguments.has(option)) {
            throw InputError(option, "this saves one run; choose it with --seed and its values, "
                                     "without --seeds and --sweep");
        }
    }
    std::error_code ignored;
    if (const auto path = arguments.value("--flows");
        path && std::filesystem::is_other(*path, ignored)) {
        throw InputError("--flows", "each run reads this anew, so name a file rather than a pipe");
    }
}

/// A generous guess. Most of it is packets that wait in the switches.
std::uint64_t memory_for(const TrafficJob& job) {
    constexpr std::uint64_t for_a_link = 64 << 10;
    constexpr std::uint64_t for_a_flow = 8 << 10;
    return job.fabric.links.size() * for_a_link + job.flows.size() * for_a_flow;
}

/// What the runs need, once all that is wrong with any has been told.
struct SweepPlan {
    std::string subject{};
    std::uint64_t first_seed = 1;
    /// By point.
    std::vector<Arguments> lines{};
    std::uint64_t most_memory = 0;
};

SweepPlan plan_sweep(const Arguments& arguments, const std::vector<Axis>& axes,
                     const traffic::Sweep& sweep, PrepareTraffic prepare) {
    SweepPlan plan;
    for (const traffic::SweepPoint& point : sweep.points) {
        const TrafficJob job =
            prepare(plan.lines.emplace_back(arguments_at(arguments, axes, point.values, prepare)));
        plan.subject = job.subject;
        plan.first_seed = job.options.seed;
        plan.most_memory = std::max(plan.most_memory, memory_for(job));
    }
    return plan;
}

void run_sweep(traffic::Sweep& sweep, const SweepPlan& plan, std::size_t jobs,
               std::span<Gauge> gauges, PrepareTraffic prepare) {
    std::vector<std::optional<traffic::Digest>> digests(sweep.planned());
    in_parallel(digests.size(), jobs, [&](std::size_t turn) {
        if (interrupt_flag()) {
            return;
        }
        TrafficJob job = prepare(
            with_seed(plan.lines[turn / sweep.seeds], plan.first_seed + turn % sweep.seeds));
        job.options.cancel = &interrupt_flag();
        job.options.gauge = &gauges[turn];
        digests[turn] =
            digest_of(traffic::run(std::move(job.fabric), std::move(job.flows), job.options));
        gauges[turn].phase = Gauge::Phase::Ended;
    });
    for (std::size_t turn = 0; std::optional<traffic::Digest> & digest : digests) {
        sweep.interrupted = sweep.interrupted || !digest || digest->interrupted;
        if (digest) {
            sweep.points[turn / sweep.seeds].runs.push_back(std::move(*digest));
        }
        ++turn;
    }
}

std::optional<std::string> first_failure(const traffic::Sweep& sweep, const SweepPlan& plan) {
    for (std::size_t i = 0; i < sweep.points.size(); ++i) {
        for (const traffic::Digest& digest : sweep.points[i].runs) {
            if (!digest.passed && !digest.interrupted) {
                return command_line(with_seed(plan.lines[i], digest.seed));
            }
        }
    }
    return std::nullopt;
}

} // namespace

Exit sweep_traffic(const Arguments& arguments, views::Screen& screen, PrepareTraffic prepare) {
    refuse_what_needs_one_run(arguments);
    const bool is_for_reader = prints_table(arguments);
    const std::vector<Axis> axes = axes_of(arguments);
    traffic::Sweep sweep{
        .seeds = arguments.number<std::size_t>("--seeds", 1, most_sweep_runs).value_or(1)};
    sweep.points = points_of(axes, sweep.seeds);
    for (const Axis& axis : axes) {
        sweep.parameters.push_back(axis.name);
    }
    const SweepPlan plan = plan_sweep(arguments, axes, sweep, prepare);
    const std::size_t jobs = jobs_asked(arguments).value_or(jobs_that_fit(plan.most_memory));

    Watch watch(arguments, screen.language(), sweep.planned());
    run_sweep(sweep, plan, jobs, watch.gauges(), prepare);
    watch.end();

    if (const auto path = arguments.value("--csv"); path && path != "-") {
        save_text(*path, views::to_csv(sweep));
    }
    const auto failure = first_failure(sweep, plan);
    if (is_for_reader) {
        views::show_sweep(screen, sweep, plan.subject);
        if (failure) {
            screen.gap();
            screen.paragraph({screen.say("sweep.repeat")});
            screen.line({{"  " + *failure, views::Ink::Code}});
        }
    } else if (arguments.has("--json")) {
        json::Value whole = views::to_json(sweep);
        whole.add("first_failure", failure ? json::Value(*failure) : json::Value());
        print(whole);
    } else {
        std::cout << views::to_csv(sweep);
    }
    return sweep.passed() == sweep.planned() ? Exit::Success : Exit::Failed;
}

} // namespace rdmalab::cli
