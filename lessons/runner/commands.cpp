#include "lessons/runner/commands.hpp"

#include "core/base/errors.hpp"
#include "core/base/installation.hpp"
#include "lessons/format/definition.hpp"
#include "lessons/grading/exercise.hpp"
#include "lessons/programs/command_line.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace rdmalab::lessons {
namespace {

std::string shown_piece(const json::Value& piece) {
    const std::string& text = visible_text(piece);
    if (const auto name = reference_in(piece)) {
        if (!is_plain_word(*name)) {
            piece.fail("a reference is an item of its own, as in [\"ibping\", \"$stat.lid\"]");
        }
        return "‹" + *name + "›";
    }
    return text.starts_with("$$") ? text.substr(1) : text;
}

std::vector<const Step*> command_steps(const Lesson& lesson) {
    std::vector<const Step*> steps = steps_of(lesson);
    std::erase_if(steps, [](const Step* step) { return step->kind != StepKind::Command; });
    return steps;
}

bool is_installed(const std::string& program) {
    const std::string path = command_path();
    return std::ranges::any_of(split(path, ':'), [&](std::string_view folder) {
        return access(fmt::format("{}/{}", folder, program).c_str(), X_OK) == 0;
    });
}

std::string how_to_get(const std::string& program) {
    if (program == "opensm") {
        return "Debian's package opensm has it, but also starts a subnet manager on every real "
               "InfiniBand port. In a checkout, ./start unpacks only the program, into build/tools";
    }
    // The first prefix that fits.
    constexpr auto packages = std::to_array<std::pair<std::string_view, std::string_view>>(
        {{"ibv_", "ibverbs-utils"},
         {"ib_", "perftest"},
         {"ib", "infiniband-diags"},
         {"sminfo", "infiniband-diags"},
         {"smpquery", "infiniband-diags"},
         {"saquery", "infiniband-diags"},
         {"perfquery", "infiniband-diags"},
         {"rping", "rdmacm-utils"}});
    for (const auto& [prefix, package] : packages) {
        if (program.starts_with(prefix)) {
            return fmt::format("On Debian or Ubuntu: sudo apt-get install {}", package);
        }
    }
    return "Install the package that has it";
}

} // namespace

const std::string& visible_text(const json::Value& value) {
    const std::string& text = value.string();
    if (std::ranges::any_of(text, [](char letter) { return letter < ' ' || letter > '~'; })) {
        value.fail("a command is one line of printable ASCII, so that it is shown as it runs");
    }
    return text;
}

bool is_plain_word(std::string_view text) {
    return !text.empty() && text.front() != '-' && text.front() != '.' &&
           std::ranges::all_of(text, [](char letter) {
               return (letter > 0 && std::isalnum(letter) != 0) ||
                      std::string_view("._:-").find(letter) != std::string_view::npos;
           });
}

ShellCommand command_of(const Step& step, const Lesson& lesson) {
    constexpr std::size_t longest = 1000;
    const json::Value& written = step.definition.at("command");
    std::vector<std::string> pieces;
    for (const json::Value& piece : one_or_many(&written)) {
        pieces.push_back(shown_piece(piece));
    }
    if (pieces.empty() || trim(pieces.front()).empty() || pieces.front().starts_with("‹")) {
        written.fail("a command begins with its program, which no reference may name");
    }
    const json::Value& host = step.definition.at("on");
    const json::Value* daemon = step.definition.find("daemon");
    ShellCommand command{.host = shown_piece(host),
                         .line = join(pieces, " "),
                         .is_daemon = daemon != nullptr && daemon->boolean()};
    if (!is_plain_word(reference_in(host).value_or(host.string()))) {
        host.fail("name one host, as h0");
    }
    if (command.line.size() > longest) {
        written.fail(fmt::format("nobody reads a command of over {} characters", longest));
    }
    for (const json::Value& name : one_or_many(step.definition.find("files"))) {
        const std::string& text = own_file(lesson, name);
        if (!is_plain_word(visible_text(name))) {
            name.fail("a value in a command has only letters, digits and . : _ -, and starts "
                      "with no - or dot");
        }
        command.files[name.string()] = text;
    }
    if (const json::Value* until = step.definition.find("until");
        until != nullptr && !command.is_daemon) {
        until->fail("only a daemon's step ends before its program does");
    }
    return command;
}

std::vector<ShellCommand> commands_of(const Lesson& lesson) {
    std::vector<ShellCommand> commands;
    for (const Step* step : command_steps(lesson)) {
        if (ShellCommand command = command_of(*step, lesson);
            std::ranges::count(commands, command) == 0) {
            commands.push_back(std::move(command));
        }
    }
    if (grading::has_exercise(lesson)) {
        const auto graders = grading::commands_run_by(grading::exercise_of(lesson));
        commands.insert(commands.end(), graders.begin(), graders.end());
    }
    return commands;
}

std::string as_typed(const ShellCommand& command) {
    return fmt::format("{}$ {}{}", command.host, command.line, command.is_daemon ? " &" : "");
}

bool needs_agreement(const Lesson& lesson, const RunSettings& settings) {
    return !lesson.is_built_in &&
           std::ranges::any_of(commands_of(lesson), [&](const ShellCommand& command) {
               return std::ranges::count(settings.agreed, command) == 0;
           });
}

void require_agreement(const Lesson& lesson, const RunSettings& settings) {
    if (needs_agreement(lesson, settings)) {
        throw InputError(lesson.name, "nothing was run, because its commands were not agreed to. "
                                      "Once you have read them, add --allow-commands");
    }
}

void require_programs(const Lesson& lesson, const RunSettings& settings) {
    for (const Step* step : command_steps(lesson)) {
        if (std::ranges::count(step->backends, settings.backend) == 0) {
            continue;
        }
        if (const json::Value& host = step->definition.at("on");
            settings.peer && !equal_ignoring_case(host.string(), "h0")) {
            host.fail("the other machine lends only its device, and runs no command");
        }
        std::vector<std::string> needed{programs::words_of(command_of(*step, lesson).line).front()};
        for (const json::Value& program : one_or_many(step->definition.find("needs"))) {
            needed.push_back(visible_text(program));
        }
        for (const std::string& program : needed) {
            // One with a path may be made by an earlier step.
            if (program.find('/') == std::string::npos && !is_installed(program)) {
                throw MissingFacility(fmt::format("{} runs {}, which is not installed. {}.",
                                                  lesson.name, program, how_to_get(program)));
            }
        }
    }
}

std::string command_path() {
    const char* ours = std::getenv("PATH");
    std::vector<std::string> folders;
    // A relative one would find the lesson's own files under the names of programs.
    for (const std::string_view folder : split(ours != nullptr ? ours : "/usr/bin:/bin", ':')) {
        if (folder.starts_with('/')) {
            folders.emplace_back(folder);
        }
    }
    return with_tool_folders(join(folders, ":"));
}

} // namespace rdmalab::lessons
