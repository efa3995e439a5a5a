#include "lessons/runner/console.hpp"

#include "core/base/process.hpp"
#include "lessons/format/definition.hpp"
#include "lessons/format/folder.hpp"
#include "lessons/runner/commands.hpp"
#include "lessons/runner/stage.hpp"
#include "sim/guest/session.hpp"

#include <regex.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <list>
#include <thread>

namespace rdmalab::lessons {
namespace {

constexpr std::size_t most_output = std::size_t{1} << 20U;
constexpr std::size_t most_lines_of_output = 200;
/// Of real time.
constexpr auto longest_command = 60s;

/// The value of each reference becomes one word, whoever typed or printed it.
std::string filled_in(const json::Value& command, Results& results) {
    std::vector<std::string> pieces;
    for (const json::Value& piece : one_or_many(&command)) {
        const json::Value value = results.resolve(piece);
        pieces.push_back(value.text());
        if (const auto name = reference_in(piece); name && !is_plain_word(pieces.back())) {
            if (name->find('.') != std::string::npos) {
                throw Unavailable(*name);
            }
            value.fail("a value in a command has only letters, digits and . : _ -, and starts "
                       "with no - or dot");
        }
    }
    return join(pieces, " ");
}

/// What the pattern's first group matches, or else the whole of it. Empty if nothing does.
std::string first_match(const json::Value& pattern, const std::string& text) {
    regex_t compiled;
    if (regcomp(&compiled, pattern.string().c_str(), REG_EXTENDED | REG_NEWLINE) != 0) {
        pattern.fail("this is no regular expression, as grep -E takes them");
    }
    std::array<regmatch_t, 2> found{};
    const bool matches = regexec(&compiled, text.c_str(), found.size(), found.data(), 0) == 0;
    regfree(&compiled);
    const regmatch_t& part = found[1].rm_so >= 0 ? found[1] : found[0];
    return matches ? std::string(text.begin() + part.rm_so, text.begin() + part.rm_eo) : "";
}

std::string without_tabs(std::string_view line) {
    constexpr std::size_t tab_stop = 8;
    constexpr std::size_t longest_line = 1000;
    std::string text;
    for (const char letter : line.substr(0, longest_line)) {
        text.append(letter == '\t' ? tab_stop - text.size() % tab_stop : 1,
                    letter == '\t' ? ' ' : letter);
    }
    text.erase(text.find_last_not_of(" \r") + 1);
    return text;
}

/// Results are read from what programs print, so their language is fixed.
std::vector<std::string> changed_variables() {
    return {"LC_ALL=C", "PATH=" + command_path()};
}

std::vector<std::string> whole_environment() {
    std::vector<std::string> variables = changed_variables();
    for (char* const* variable = environ; *variable != nullptr; ++variable) {
        if (const std::string_view text = *variable;
            !text.starts_with("LC_ALL=") && !text.starts_with("PATH=")) {
            variables.emplace_back(text);
        }
    }
    return variables;
}

} // namespace

struct Console::Job {
    const Step* step = nullptr;
    std::string host{};
    /// Both streams, as a terminal shows them.
    std::string output{};
    std::optional<int> status{};
    std::size_t shown = 0;
    bool is_end_shown = false;
    /// In the simulator.
    guest::Session::Job guest{};
    /// On hardware.
    std::unique_ptr<ChildProcess> child{};
    std::filesystem::path log{};
};

struct Console::Parts {
    ScratchFolder folder{"rdmalab-lesson"};
    std::list<Job> jobs;
    /// Last, since its programs write to the jobs.
    std::optional<guest::Session> session;
};

Console::Console(Stage& stage) : stage_(stage) {}
Console::~Console() = default;

void Console::run(const Step& step) {
    ShellCommand command = command_of(step, stage_.lesson());
    const Actor& actor = stage_.actor(stage_.results().resolve(step.definition.at("on")));
    command.host = actor.role();
    command.line = filled_in(step.definition.at("command"), stage_.results());
    if (!parts_) {
        parts_ = std::make_unique<Parts>();
    }
    write_files(parts_->folder.path(), command.files);
    stage_.stands_for(command.host, command.line + (command.is_daemon ? " &" : ""));
    Job& job = parts_->jobs.emplace_back(Job{.step = &step, .host = command.host});
    start(job, command.line, command.is_daemon);
    if (const json::Value* until = step.definition.find("until")) {
        wait_until(job, until->string());
    }
}

void Console::start(Job& job, const std::string& line, bool is_daemon) {
    const std::vector<std::string> words{"/bin/sh", "-c", line};
    if (stage_.simulation() == nullptr) {
        job.log = parts_->folder / fmt::format(".output-{}", parts_->jobs.size());
        job.child =
            std::make_unique<ChildProcess>(words, ChildSetup{.folder = parts_->folder.path(),
                                                             .environment = changed_variables(),
                                                             .output = job.log,
                                                             .errors = job.log});
        const auto deadline = std::chrono::steady_clock::now() + longest_command;
        while (!is_daemon && !job.child->has_ended() &&
               std::chrono::steady_clock::now() < deadline) {
            std::this_thread::sleep_for(5ms);
        }
        if (!is_daemon) {
            job.status = job.child->end();
        }
        return;
    }
    if (!parts_->session) {
        parts_->session.emplace(*stage_.simulation(),
                                guest::SessionOptions{.real_time_limit = longest_command});
    }
    job.guest = parts_->session->start({.host = stage_.actor(job.host).host().name(),
                                        .words = words,
                                        .is_daemon = is_daemon,
                                        .folder = parts_->folder.path(),
                                        .environment = whole_environment(),
                                        .output = [&job](int /*stream*/, std::string_view text) {
                                            job.output +=
                                                text.substr(0, most_output - job.output.size());
                                        }});
    parts_->session->wait();
}

void Console::refresh(Job& job) {
    if (job.child) {
        if (!job.status && job.child->has_ended()) {
            job.status = job.child->end();
        }
        std::ifstream log(job.log);
        job.output.resize(most_output);
        log.read(job.output.data(), std::ssize(job.output));
        job.output.resize(static_cast<std::size_t>(log.gcount()));
    } else if (const auto ending = parts_->session->ending(job.guest)) {
        job.status = ending->status;
    }
}

void Console::wait_until(Job& job, const std::string& text) {
    const Duration shortest_nap = job.child ? Duration(10ms) : Duration(100us);
    for (Duration waited{}; refresh(job), job.output.find(text) == std::string::npos;) {
        if (job.status || waited > 30s) {
            throw Unavailable(text);
        }
        const Duration nap = std::max(shortest_nap, waited / 8);
        stage_.act([&](Host& host) { host.sleep_for(nap); });
        waited += nap;
    }
}

std::vector<std::string> Console::take_output(const Step& present) {
    std::vector<std::string> lines;
    if (!parts_) {
        return lines;
    }
    // The latest first, which is the step's own.
    for (auto job = parts_->jobs.rbegin(); job != parts_->jobs.rend(); ++job) {
        refresh(*job);
        json::Value results =
            json::Object{{"exit", job->status ? json::Value(*job->status) : json::Value("running")},
                         {"output", trim(job->output)}};
        if (const json::Value* read = job->step->definition.find("read")) {
            for (const auto& [name, pattern] : read->object()) {
                results.add(name, first_match(pattern, job->output));
            }
        }
        stage_.results().set(job->step->id, results);

        const std::string lead = job->step == &present ? "" : fmt::format("[{}] ", job->host);
        // A line waits for its end while more may come.
        const std::size_t whole = job->status ? job->output.size() : job->output.rfind('\n') + 1;
        while (job->shown < whole) {
            const std::size_t end = std::min(job->output.find('\n', job->shown), whole);
            lines.push_back(lead + without_tabs(job->output.substr(job->shown, end - job->shown)));
            job->shown = end + 1;
        }
        if (job->status.value_or(0) != 0 && !std::exchange(job->is_end_shown, true)) {
            lines.push_back(fmt::format("{}[exit {}]", lead, *job->status));
        }
    }
    if (lines.size() > most_lines_of_output) {
        constexpr std::ptrdiff_t kept = most_lines_of_output / 2 - 1;
        const auto gap = lines.erase(lines.begin() + kept, lines.end() - kept);
        lines.insert(gap, "[...]");
    }
    return lines;
}

} // namespace rdmalab::lessons
