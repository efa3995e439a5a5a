#include "cli/command.hpp"
#include "cli/interrupt.hpp"
#include "cli/language.hpp"
#include "cli/settings.hpp"
#include "core/base/notices.hpp"
#include "views/text/unicode.hpp"

#include <csignal>
#include <iostream>

namespace rdmalab::cli {
namespace {

Exit complain(std::string_view message, Exit status) {
    const std::string shown = translated(message);
    std::cerr << (shown.starts_with("rdmalab") ? "" : "rdmalab: ") << views::printable(shown)
              << '\n';
    return status;
}

std::vector<Command> all_commands() {
    std::vector<Command> all;
    for (const auto& some :
         {lesson_commands(), fabric_commands(), bench_commands(), traffic_commands(),
          compare_commands(), run_commands(), kept_commands(), grade_commands(),
          glossary_commands(), machine_commands()}) {
        all.insert(all.end(), some.begin(), some.end());
    }
    return all;
}

Exit run_command(const Arguments& arguments) {
    views::Screen screen(std::cout, screen_options(arguments));
    check_outputs(arguments);
    return arguments.command->run(arguments, screen);
}

Exit run(int argc, const char* const* argv) {
    try {
        const auto commands = all_commands();
        const auto arguments = parse_arguments(commands, argc, argv);
        const Exit status = arguments ? run_command(*arguments) : Exit::Success;
        if (!std::cout.flush() && !interrupt_flag()) {
            throw InputError("standard output", "cannot write to it; is the disk full?");
        }
        return status;
    } catch (const InputError& error) {
        return complain(error.what(), Exit::BadInput);
    } catch (const MissingFacility& lack) {
        return complain(lack.what(), Exit::MissingFacility);
    } catch (const std::exception& error) {
        return complain(error.what(), Exit::Failed);
    }
}

} // namespace
} // namespace rdmalab::cli

int main(int argc, char** argv) {
    // A closed pipe ends the program quietly, even if its parent ignores the signal.
    static_cast<void>(std::signal(SIGPIPE, SIG_DFL));
    rdmalab::translate_notices_with(rdmalab::cli::translated);
    const auto status = rdmalab::cli::run(argc, argv);
    rdmalab::cli::end_if_interrupted();
    return rdmalab::number_of(status);
}
