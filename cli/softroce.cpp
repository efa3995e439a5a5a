#include "cli/softroce.hpp"

#include "cli/output.hpp"
#include "cli/settings.hpp"
#include "core/base/installation.hpp"
#include "core/base/process.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace rdmalab::cli {
namespace {

/// The guest's writes vanish with it, except in the folders that it is told to share.
std::vector<std::string> output_folders(const Arguments& arguments) {
    std::vector<std::string> folders;
    for (const Option& option : arguments.command->options) {
        const auto path = arguments.value(option.name);
        if (path && option.kind == Option::Kind::Output && !path->starts_with("/dev/std")) {
            folders.push_back(
                std::filesystem::weakly_canonical(std::filesystem::absolute(*path)).parent_path());
        }
    }
    return folders;
}

[[noreturn]] void become_guest(const Arguments& arguments, const std::vector<std::string>& words) {
    std::vector<std::string> command{find_companion(RDMALAB_SOFTROCE_VM, option::softroce.name)};
    for (const std::string& folder : output_folders(arguments)) {
        command.insert(command.end(), {"--share", folder});
    }
    if (arguments.has("--step")) {
        command.emplace_back("--stdin");
        setenv("SOFTROCE_VM_TIMEOUT", "0", /*replace=*/0);
    }
    command.emplace_back("env");
    for (const char* name : {"LANG", "LANGUAGE", "LC_ALL", "LC_MESSAGES", "COLUMNS"}) {
        if (const char* value = std::getenv(name)) {
            command.push_back(fmt::format("{}={}", name, value));
        }
    }
    command.push_back(own_program());
    command.insert(command.end(), words.begin(), words.end());
    remark("Starting SoftRoCE in a virtual machine");
    execv(command.front().c_str(), null_terminated(command).data());
    throw MissingFacility(fmt::format("{}: {}", command.front(), std::strerror(errno)));
}

} // namespace

void move_to_softroce(Arguments& arguments, std::vector<std::string> words) {
    using trace::BackendKind;
    if (arguments.named<BackendKind>("--backend", "backend") == BackendKind::Simulator) {
        throw InputError(option::softroce.name, "this is for a real device; add --backend hw, or "
                                                "leave it out");
    }
    const std::string_view name = arguments.command->name;
    std::erase(words, option::softroce.name);
    if (name.empty()) {
        words.insert(words.end(), {"lesson", "run", "1"});
        if (isatty(STDIN_FILENO) == 1) {
            words.emplace_back("--step");
            arguments.options["--step"] = {};
        }
    }
    if (name != "doctor" && !arguments.has("--backend")) {
        words.emplace_back("--backend=hw");
    }
    arguments.options["--backend"] = {"hw"};
    backend_of(arguments); // The simulator's options are refused before the guest boots.
    if (name != "gui" && !(name.empty() && gui::has_display())) {
        become_guest(arguments, words);
    }
}

} // namespace rdmalab::cli
