#include "sim/flow/solver.hpp"

#include "core/base/errors.hpp"
#include "core/base/installation.hpp"
#include "core/base/process.hpp"
#include "core/base/text.hpp"

#include <fmt/core.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>

namespace rdmalab::sim::fluid {
namespace {

namespace fs = std::filesystem;

/// SimGrid gives the cause first, and then a backtrace.
std::string complaint_in(const fs::path& log) {
    std::ifstream in(log);
    for (std::string line; std::getline(in, line);) {
        if (!trim(line).empty()) {
            return ": " + std::string(trim(line));
        }
    }
    return "";
}

std::string ending_of(int status) {
    constexpr int signal_zero = 128;
    if (status == signal_zero + SIGKILL) {
        return "was killed, as Linux does when memory runs out";
    }
    if (status > signal_zero) {
        return fmt::format("died of signal {} ({})", status - signal_zero,
                           strsignal(status - signal_zero));
    }
    return status == 0 ? "gave no answer" : fmt::format("ended with status {}", status);
}

bool is_set(const std::atomic<bool>* cancel) {
    return cancel != nullptr && cancel->load(std::memory_order_relaxed);
}

Answer nothing_done(const Job& job) {
    return {.fates = std::vector<Fate>(job.transfers.size())};
}

void read_progress(const fs::path& file, Gauge& gauge) {
    std::ifstream in(file, std::ios::binary);
    Progress progress;
    read_part(in, progress);
    gauge.phase = Gauge::Phase::Running;
    if (in) {
        gauge.time = progress.time;
        gauge.share = progress.share;
    }
}

int await(ChildProcess& child, const std::atomic<bool>* cancel, Gauge* gauge,
          const fs::path& progress) {
    while ((cancel != nullptr || gauge != nullptr) && !child.has_ended()) {
        if (is_set(cancel)) {
            child.ask_to_stop();
        }
        if (gauge != nullptr) {
            read_progress(progress, *gauge);
        }
        std::this_thread::sleep_for(5ms);
    }
    return child.wait();
}

} // namespace

fs::path find_worker() {
    std::error_code unreadable;
    if (const char* named = std::getenv("RDMALAB_FLOW_WORKER"); named != nullptr && *named != 0) {
        if (!fs::is_regular_file(named, unreadable)) {
            throw MissingFacility(fmt::format("RDMALAB_FLOW_WORKER: there is no file {}", named));
        }
        return fs::absolute(named);
    }
    const fs::path built = RDMALAB_BUILT_WORKER;
    if (built.empty()) {
        throw MissingFacility("the flow engine needs SimGrid, and rdmalab was built without it; "
                              "install libsimgrid-dev 3.32 or later, and build again");
    }
    return find_companion(built, "the flow engine");
}

Answer solve(const fs::path& worker, Job& job, const std::atomic<bool>* cancel, Gauge* gauge) {
    if (is_set(cancel)) {
        return nothing_done(job);
    }
    const ScratchFolder folder;
    const ChildSetup files{.folder = folder.path(),
                           .input = folder / "job",
                           .output = folder / "answer",
                           .errors = folder / "log"};
    if (std::ofstream out(files.input, std::ios::binary); !write_message(out, job)) {
        throw MissingFacility(
            fmt::format("cannot write {}; is the disk full?", files.input.string()));
    }
    ChildProcess child({worker.string(), "--log=root.thres:warning", "--log=root.fmt:%m%n"}, files);
    const int status = await(child, cancel, gauge, folder / progress_file);
    if (status == ChildProcess::not_started) {
        throw MissingFacility(fmt::format("{} did not start{}; is libsimgrid-dev still installed?",
                                          worker.string(), complaint_in(files.errors)));
    }
    Answer answer;
    std::ifstream in(files.output, std::ios::binary);
    if (status == 0 && read_message(in, answer) && answer.fates.size() == job.transfers.size()) {
        return answer;
    }
    if (is_set(cancel)) {
        // It was stopped before it could listen.
        return nothing_done(job);
    }
    throw std::runtime_error(fmt::format("the flow engine failed, and there are no results; its "
                                         "SimGrid worker {}{}",
                                         ending_of(status), complaint_in(files.errors)));
}

} // namespace rdmalab::sim::fluid
