#include "cli/command.hpp"
#include "cli/interrupt.hpp"
#include "cli/language.hpp"
#include "cli/settings.hpp"
#include "cli/shell/completion.hpp"
#include "cli/shell/manual.hpp"
#include "cli/softroce.hpp"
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
         {lesson_commands(), fabric_commands(), route_commands(), bench_commands(),
          traffic_commands(), compare_commands(), run_commands(), kept_commands(), grade_commands(),
          glossary_commands(), doctor_commands()}) {
        all.insert(all.end(), some.begin(), some.end());
    }
    return all;
}

Exit dispatch(const std::vector<std::string>& words) {
    const auto commands = all_commands();
    // These two serve the files in packaging/ alone, so the help does not list them.
    if (!words.empty() && words.front() == "__complete") {
        std::cout << completions(commands, std::span(words).subspan(1));
        return Exit::Success;
    }
    if (!words.empty() && words.front() == "__manual") {
        std::cout << manual_page(commands);
        return Exit::Success;
    }
    auto arguments = parse_arguments(commands, words);
    if (!arguments) {
        return Exit::Success;
    }
    check_outputs(*arguments);
    if (arguments->has(option::softroce.name)) {
        move_to_softroce(*arguments, words);
    }
    views::Screen screen(std::cout, screen_options(*arguments));
    return arguments->command->run(*arguments, screen);
}

Exit run(const std::vector<std::string>& words) {
    try {
        const Exit status = dispatch(words);
        if (!std::cout.flush() && !interrupt_flag()) {
            throw InputError("standard output", "cannot write to it; is the disk full?");
        }
        return status;
    } catch (const InputError& error) {
        return complain(error.what(), Exit::BadInput);
    } catch (const MissingFacility& lack) {
        return complain(lack.what(), Exit::MissingFacility);
    } catch (const std::bad_alloc&) {
        return complain("there is not enough memory for this", Exit::MissingFacility);
    } catch (const std::exception& error) {
        return complain(error.what(), Exit::Failed);
    }
}

} // namespace
} // namespace rdmalab::cli

int main(int argc, char** argv) {
    // A closed pipe ends the program quietly, even if its parent ignores the signal.
    static_cast<void>(std::signal(SIGPIPE, SIG_DFL));
    // Past `ulimit -f`, a write fails as on a full disk. Unlike SIG_IGN, children don't inherit
    // this.
    static_cast<void>(std::signal(SIGXFSZ, [](int /*signal*/) {}));
    rdmalab::translate_notices_with(rdmalab::cli::translated);
    const auto status = rdmalab::cli::run({argv + 1, argv + argc});
    rdmalab::cli::end_if_interrupted();
    return rdmalab::number_of(status);
}
