#include "core/base/process.hpp"

#include "core/base/errors.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

namespace rdmalab {
namespace {

constexpr int status_of_signal_zero = 128;

std::vector<std::string> environment_with(const std::vector<std::string>& changes) {
    std::vector<std::string> variables;
    for (char** variable = environ; *variable != nullptr; ++variable) {
        variables.emplace_back(*variable);
    }
    for (const std::string& change : changes) {
        const std::string name = change.substr(0, change.find('=')) + '=';
        std::erase_if(variables, [&](const std::string& old) { return old.starts_with(name); });
        if (change.starts_with(name)) {
            variables.push_back(change);
        }
    }
    return variables;
}

bool redirect(int descriptor, const std::filesystem::path& file, int flags) {
    return file.empty() ||
           dup2(open(file.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR), descriptor) >= 0;
}

/// After fork, in a program with threads, nothing may allocate.
[[noreturn]] void become(char* const* command, char* const* environment, const ChildSetup& setup) {
    constexpr int writing = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (setpgid(0, 0) == 0 && redirect(STDIN_FILENO, setup.input, O_RDONLY) &&
        redirect(STDOUT_FILENO, setup.output, writing) &&
        redirect(STDERR_FILENO, setup.errors, writing) &&
        (setup.folder.empty() || chdir(setup.folder.c_str()) == 0)) {
        execvpe(command[0], command, environment);
    }
    _exit(ChildProcess::not_started);
}

} // namespace

std::vector<char*> null_terminated(std::vector<std::string>& words) {
    std::vector<char*> pointers(words.size() + 1);
    for (std::size_t i = 0; i < words.size(); ++i) {
        pointers[i] = words[i].data();
    }
    return pointers;
}

ScratchFolder::ScratchFolder(std::string_view prefix) {
    std::string name = absolute(std::filesystem::temp_directory_path() / prefix) += "-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
        throw MissingFacility(fmt::format("cannot make {}: {}", name, std::strerror(errno)));
    }
    path_ = name;
}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    remove_all(path_, ignored);
}

ChildProcess::ChildProcess(std::vector<std::string> command, const ChildSetup& setup) {
    std::vector<std::string> environment = environment_with(setup.environment);
    const std::vector<char*> words = null_terminated(command);
    const std::vector<char*> variables = null_terminated(environment);
    id_ = fork();
    if (id_ < 0) {
        throw MissingFacility(fmt::format("cannot start a process: {}", std::strerror(errno)));
    }
    if (id_ == 0) {
        become(words.data(), variables.data(), setup);
    }
    // Both sides do this, so that the group exists whichever runs first.
    setpgid(id_, id_);
}

bool ChildProcess::await_exit(int options) const {
    // Until it is reaped, no other process can get the child's id, nor that of its group.
    siginfo_t ended{};
    while (id_ != 0 && waitid(P_PID, static_cast<id_t>(id_), &ended, WEXITED | WNOWAIT | options)) {
        if (errno != EINTR) {
            return true;
        }
    }
    return id_ == 0 || ended.si_pid != 0;
}

bool ChildProcess::has_ended() const {
    return await_exit(WNOHANG);
}

void ChildProcess::ask_to_stop() const {
    if (id_ != 0) {
        kill(-id_, SIGTERM);
    }
}

void ChildProcess::interrupt() const {
    if (id_ != 0) {
        kill(-id_, SIGINT);
    }
}

int ChildProcess::wait() {
    await_exit(0);
    return end();
}

int ChildProcess::end() {
    if (id_ != 0) {
        kill(-id_, SIGKILL);
        int status = 0;
        rusage used{};
        while (wait4(id_, &status, 0, &used) < 0 && errno == EINTR) {
        }
        usage_ = {static_cast<double>(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
                      static_cast<double>(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6,
                  static_cast<std::uint64_t>(used.ru_maxrss) * 1024};
        status_ =
            WIFEXITED(status) ? WEXITSTATUS(status) : status_of_signal_zero + WTERMSIG(status);
        id_ = 0;
    }
    return status_;
}

} // namespace rdmalab
