#include "cli/commands/program_runs.hpp"
#include "cli/interrupt.hpp"
#include "cli/output.hpp"
#include "cli/recording.hpp"
#include "cli/reports.hpp"
#include "cli/watch.hpp"
#include "core/base/parallel.hpp"
#include "lessons/programs/command_line.hpp"
#include "lessons/programs/seeds.hpp"
#include "sim/guest/debugger.hpp"
#include "views/terminal/close_ups.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <iostream>

namespace rdmalab::cli {
namespace {

using programs::Ended;
using programs::Plan;

/// Passes on what programs write: as it is if there is one, and otherwise by lines with its host.
class Relay {
public:
    explicit Relay(const Plan& plan) : plan_(plan) {}

    void take(std::size_t program, int stream, std::string_view text) {
        constexpr std::size_t longest_line = std::size_t{1} << 16U;
        if (plan_.programs.size() == 1) {
            show(stream, text);
            return;
        }
        std::string& rest = unfinished_[{program, stream}];
        std::string lines;
        for (const char letter : text) {
            rest += letter;
            if (letter == '\n' || rest.size() == longest_line) {
                lines += fmt::format("[{}] {}{}", plan_.programs[program].host,
                                     std::exchange(rest, {}), letter == '\n' ? "" : "\n");
            }
        }
        show(stream, lines);
    }

    void finish() {
        for (const auto& [source, rest] : unfinished_) {
            if (!rest.empty()) {
                take(source.first, source.second, "\n");
            }
        }
    }

private:
    static void show(int stream, std::string_view text) {
        (stream == 1 ? std::cout : std::cerr) << text << std::flush;
    }

    const Plan& plan_;
    std::map<std::pair<std::size_t, int>, std::string> unfinished_;
};

/// A bare number is seconds, as for timeout(1).
std::optional<Duration> timeout_of(const Arguments& arguments) {
    const auto seconds = parse_duration(arguments.value("--timeout").value_or("") + " s");
    return seconds > Duration{} && seconds <= 24h ? seconds : arguments.duration("--timeout", 1ns);
}

void hold_for_debugger(Plan& plan, const std::string& host, const fabric::Fabric& fabric,
                       Language language) {
    // A daemon is held only where the host has nothing else.
    for (const bool daemons : {false, true}) {
        for (std::size_t i = 0; i < plan.programs.size() && !plan.debugged; ++i) {
            if (plan.programs[i].is_daemon == daemons &&
                fabric.find_host(plan.programs[i].host) == fabric.find_host(host)) {
                plan.debugged = i;
            }
        }
    }
    if (!plan.debugged) {
        throw InputError("--gdb", fmt::format("no program runs on {}", host));
    }
    plan.real_time_limit.reset();
    plan.on_hold = [host, language](pid_t held) {
        remark(views::text("programs.held", language, {{"host", host}}));
        remark("  " + programs::line_of(guest::debugger_command(held)));
    };
}

Plan plan_of(const Arguments& arguments, programs::Setting& setting, Language language) {
    Plan plan{.is_strict = arguments.has("--strict")};
    for (const auto& [option, host, command] : arguments.pairs) {
        plan.programs.push_back({host, command, option == "--daemon"});
    }
    if (std::ranges::all_of(plan.programs, &programs::Program::is_daemon)) {
        throw InputError("rdmalab run", "needs a program: --on HOST 'COMMAND'");
    }
    if (const auto limit = timeout_of(arguments)) {
        // Starting a program takes real time, and no simulated time.
        constexpr Duration least_real = 3s;
        setting.options.time_limit = *limit;
        plan.real_time_limit = std::max(*limit, least_real);
    }
    if (const auto host = arguments.value("--gdb")) {
        hold_for_debugger(plan, *host, setting.fabric, language);
    }
    return plan;
}

std::string repeating_command(const Arguments& arguments, std::uint64_t seed) {
    std::vector<std::string> words{program_invocation_name, "run",     "--seed",
                                   std::to_string(seed),    "--seeds", "1"};
    for (const char* option : {"--fabric", "--fault", "--timeout", "--lang"}) {
        for (const std::string& value : arguments.values(option)) {
            words.insert(words.end(), {option, value});
        }
    }
    if (arguments.has("--strict")) {
        words.emplace_back("--strict");
    }
    for (const auto& [option, host, command] : arguments.pairs) {
        words.insert(words.end(), {option, host, command});
    }
    return programs::line_of(words);
}

json::Value report_of(const programs::Report& report, bool has_output, Language language) {
    json::Array processes;
    for (const Ended& process : report.processes) {
        json::Value entry =
            json::Object{{"host", process.program.host},
                         {"command", process.program.command},
                         {"exit", process.status ? json::Value(*process.status) : json::Value()},
                         {"daemon", process.program.is_daemon},
                         {"stopped", process.was_stopped}};
        if (has_output) {
            entry.add("stdout", process.out);
            entry.add("stderr", process.err);
        }
        processes.push_back(std::move(entry));
    }
    return json::Object{
        {"passed", report.passed && !interrupt_flag()},
        {"seed", report.trace.seed},
        {"time_ns", std::chrono::round<std::chrono::nanoseconds>(report.took).count()},
        {"processes", std::move(processes)},
        {"findings", findings_of(report.trace, language)}};
}

std::string ending_of(const Ended& process, const views::Screen& screen) {
    constexpr int signal_zero = 128;
    const int status = process.status.value_or(0);
    const char* signal = status > signal_zero ? sigabbrev_np(status - signal_zero) : nullptr;
    const char* id = signal != nullptr ? "programs.signalled" : "programs.failed";
    return screen.say(process.was_stopped ? "programs.stopped" : id,
                      {{"host", process.program.host},
                       {"command", process.program.command},
                       {"status", status},
                       {"signal", signal != nullptr ? signal : ""}});
}

void show_verdict(views::Screen& screen, const programs::Report& report) {
    views::show_findings(screen, report.trace,
                         telling_findings(report.trace, !report.passed && !interrupt_flag()));
    if (interrupt_flag()) {
        return;
    }
    for (const Ended& process : report.processes) {
        if (process.failed() || (process.status != 0 && !process.was_stopped)) {
            screen.line({{ending_of(process, screen), views::Ink::Bad}});
        }
    }
    if (!report.passed && std::ranges::none_of(report.processes, &Ended::failed)) {
        screen.line({{screen.say("programs.strict"), views::Ink::Bad}});
    }
    screen.flush();
}

programs::Search search(const Arguments& arguments, const programs::Setting& setting,
                        const Plan& plan, std::uint64_t seeds, const views::Screen& screen) {
    for (const std::string_view option : {"--gdb", "--pcap", "--trace"}) {
        if (seeds > 1 && arguments.has(option)) {
            throw InputError(option, "this is for one run; add it to the command that --seeds "
                                     "prints for a failure");
        }
    }
    const bool shows_progress = seeds > 1 && isatty(STDERR_FILENO) == 1;
    programs::Search found = programs::search_seeds(
        setting, plan, seeds, jobs_asked(arguments).value_or(usable_cores()),
        [&](std::uint64_t passed) {
            if (shows_progress) {
                std::cerr << screen.say("programs.seeds-passed", {{"count", passed}}) << '\r';
            }
        });
    std::cerr << (shows_progress ? "\x1b[K" : "");
    if (found.runs_clashed) {
        warn({screen.say("programs.seeds-clashed")});
    }
    return found;
}

Exit run_programs(const Arguments& arguments, views::Screen& screen) {
    put_tools_on_path();
    programs::Setting setting = setting_of(arguments);
    Plan plan = plan_of(arguments, setting, screen.language());
    const auto seeds = arguments.number<std::uint32_t>("--seeds", 1, 1'000'000);
    const bool is_json = arguments.has("--json");
    const bool is_live = !is_json && seeds.value_or(1) == 1;
    Relay relay(plan);
    if (is_live) {
        plan.output = std::bind_front(&Relay::take, &relay);
    }
    if (!seeds && plan.programs.size() == 1) {
        plan.input = STDIN_FILENO;
    }

    catch_endings();
    const programs::Search found = seeds ? search(arguments, setting, plan, *seeds, screen)
                                         : programs::Search{programs::run(setting, plan)};
    const programs::Report& report = found.report;
    for (std::size_t i = 0; !is_json && !report.passed && i < report.processes.size(); ++i) {
        relay.take(i, 1, report.processes[i].out);
        relay.take(i, 2, report.processes[i].err);
    }
    relay.finish();

    json::Value whole = report_of(report, is_json, screen.language());
    views::Screen errors(std::cerr, error_screen_options(arguments));
    if (!is_json) {
        show_verdict(errors, report);
    }
    if (seeds) {
        const bool has_failed = !report.passed && !interrupt_flag();
        const std::string repeat = repeating_command(arguments, report.trace.seed);
        whole.add("seeds_passed", found.passed);
        whole.add("repeat", has_failed ? json::Value(repeat) : json::Value());
        if (!is_json) {
            screen.line({{screen.say(has_failed ? "programs.seed-failed" : "programs.seeds-passed",
                                     {{"seed", report.trace.seed}, {"count", found.passed}})}});
            std::cout << (has_failed ? "  " + repeat + '\n' : "") << std::flush;
        }
    }
    if (is_json) {
        print(whole);
    }
    if (const auto path = arguments.value("--report")) {
        save_text(*path, json::dump(whole, json::Layout::Indented) + '\n');
    }
    warn_of_unused(report.unused_faults);
    save_recordings(arguments, report.trace, screen.language());
    return report.passed ? Exit::Success : Exit::Failed;
}

} // namespace

std::vector<Command> run_commands() {
    return {
        {"run",
         "Run unmodified programs on a simulated fabric",
         {},
         with_setting(
             {{"--on", "HOST 'COMMAND'", "Starts once those before it have blocked or ended",
               Option::Kind::Pair},
              {"--daemon", "HOST 'COMMAND'", "The same, but ended when the others are done",
               Option::Kind::Pair},
              {"--strict", "", "Fail on any warning or error, too"},
              {"--timeout", "TIME", "Of simulated and of real time (default: 120s simulated)"},
              {"--seeds", "N", "Vary timing and loss by N seeds from --seed up, until one fails"},
              option::jobs,
              {"--gdb", "HOST", "Hold that host's program at its start, for gdb to attach"},
              {"--report", "FILE", "Save the statuses and findings as JSON", Option::Kind::Output},
              option::json}),
         run_programs}};
}

} // namespace rdmalab::cli
