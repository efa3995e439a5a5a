#include "cli/agreement.hpp"

#include "cli/settings.hpp"
#include "lessons/runner/commands.hpp"

#include <termios.h>
#include <unistd.h>

#include <iostream>

namespace rdmalab::cli {

void seek_agreement(const Arguments& arguments, const lessons::Lesson& lesson,
                    lessons::RunSettings& settings) {
    if (!lessons::needs_agreement(lesson, settings)) {
        return;
    }
    const auto commands = lessons::commands_of(lesson);
    bool agrees = arguments.has(allow_commands.name);
    if (!agrees) {
        views::Screen screen(std::cerr, error_screen_options(arguments));
        for (const lessons::ShellCommand& command : commands) {
            screen.line({{"    " + as_typed(command), views::Ink::Code}});
            for (const auto& [name, text] : command.files) {
                screen.line({{"      " + screen.say("agreement.file", {{"name", name}})}});
            }
        }
        screen.gap();
        // Below them, so that no number of commands can push it off the screen.
        screen.paragraph(
            {screen.say("agreement.warning", {{"count", commands.size()}}), views::Ink::Warning});
        if (isatty(STDIN_FILENO) == 1 && isatty(STDERR_FILENO) == 1) {
            tcflush(STDIN_FILENO, TCIFLUSH); // What was typed before they were shown is no answer.
            std::cerr << screen.say("agreement.prompt");
            std::string reply;
            std::getline(std::cin, reply);
            agrees =
                equal_ignoring_case(trim(reply), "y") || equal_ignoring_case(trim(reply), "yes");
        }
    }
    if (agrees) {
        settings.agreed = commands;
    }
    lessons::require_agreement(lesson, settings);
}

} // namespace rdmalab::cli
