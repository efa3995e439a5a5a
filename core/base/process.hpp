#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace rdmalab {

/// A new folder in the system's temporary one, which goes with all that it holds.
class ScratchFolder {
public:
    /// Throws MissingFacility.
    explicit ScratchFolder(std::string_view prefix = "rdmalab");
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder();

    const std::filesystem::path& path() const { return path_; }
    std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

private:
    std::filesystem::path path_;
};

/// As `exec` takes them.
std::vector<char*> null_terminated(std::vector<std::string>& words);

/// Where a child works, reads and writes. An empty path leaves that as the parent has it.
struct ChildSetup {
    std::filesystem::path folder{};
    /// "NAME=value" sets a variable, and "NAME" alone removes it.
    std::vector<std::string> environment{};
    std::filesystem::path input = "/dev/null";
    std::filesystem::path output{};
    /// May be the same file as `output`.
    std::filesystem::path errors{};
};

/// What a child cost, with those that it waited for.
struct ChildUsage {
    /// In user space and in the kernel.
    double cpu_seconds = 0;
    /// Resident. It is never less than the parent had when it started the child.
    std::uint64_t peak_bytes = 0;
};

/// Another program, in a process group of its own, so that all that it starts ends with it. It
/// gets SIGTERM if the thread that started it ends first.
class ChildProcess {
public:
    /// The status of a program that could not be started.
    static constexpr int not_started = 127;

    /// Looks for the program in PATH. Throws MissingFacility if no process can be made.
    explicit ChildProcess(std::vector<std::string> command, const ChildSetup& setup = {});
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess() { end(); }

    bool has_ended() const;
    void ask_to_stop() const;
    /// As Ctrl-C would.
    void interrupt() const;
    /// These return the status as a shell gives it: 128 plus the signal, if one was fatal.
    int wait();
    int end();
    /// Once one of those two has returned.
    const ChildUsage& usage() const { return usage_; }

private:
    bool await_exit(int options) const;

    /// 0 once reaped.
    pid_t id_ = 0;
    int status_ = 0;
    ChildUsage usage_;
};

} // namespace rdmalab
