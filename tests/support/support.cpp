#include "tests/support/support.hpp"

#include "core/base/errors.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

namespace rdmalab::test {
namespace {

namespace fs = std::filesystem;

constexpr int not_found = 127;

void redirect(int descriptor, const fs::path& file) {
    dup2(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR), descriptor);
}

[[noreturn]] void become(std::vector<std::string> command, RunOptions options,
                         const TempFolder& streams) {
    redirect(STDIN_FILENO, streams / "in");
    redirect(STDOUT_FILENO, streams / "out");
    redirect(STDERR_FILENO, streams / "err");
    // Given a name without a value, the GNU C library's putenv removes the variable.
    for (std::string& setting : options.environment) {
        putenv(setting.data());
    }
    std::vector<char*> arguments(command.size() + 1);
    for (std::size_t i = 0; i < command.size(); ++i) {
        arguments[i] = command[i].data();
    }
    if (options.folder.empty() || chdir(options.folder.c_str()) == 0) {
        execvp(command.front().c_str(), arguments.data());
    }
    _exit(not_found);
}

} // namespace

fs::path source_path(std::string_view relative) {
    return fs::path(RDMALAB_SOURCE_DIR) / relative;
}

bool have_program(std::string_view name) {
    const bool found = run({"sh", "-c", "command -v \"$0\"", std::string(name)}).status == 0;
    if (!found) {
        skip(std::string(name) + " is not installed");
    }
    return found;
}

std::string read_file(const fs::path& path) {
    const std::ifstream file(path, std::ios::binary);
    if (!file) {
        throw InputError(path.string(), "cannot read");
    }
    std::ostringstream contents;
    contents << file.rdbuf();
    return contents.str();
}

TempFolder::TempFolder() {
    std::string pattern = fs::temp_directory_path() / "rdmalab-test-XXXXXX";
    require(mkdtemp(pattern.data()) != nullptr);
    path_ = pattern;
}

TempFolder::~TempFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

fs::path TempFolder::write(std::string_view name, std::string_view contents) const {
    fs::path file = path_ / name;
    fs::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << contents;
    return file;
}

Outcome run(const std::vector<std::string>& command, const RunOptions& options) {
    const TempFolder streams;
    streams.write("in", options.input);
    const pid_t child = fork();
    require(child >= 0);
    if (child == 0) {
        become(command, options, streams);
    }
    int status = 0;
    require(waitpid(child, &status, 0) == child);
    return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
            .out = read_file(streams / "out"),
            .err = read_file(streams / "err")};
}

} // namespace rdmalab::test
