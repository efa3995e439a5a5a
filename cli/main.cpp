#include "cli/commands.hpp"
#include "core/base/errors.hpp"
#include "views/unicode.hpp"

#include <csignal>
#include <iostream>

namespace rdmalab::cli {
namespace {

Exit complain(std::string_view message, Exit status) {
    std::cerr << (message.starts_with("rdmalab") ? "" : "rdmalab: ") << views::printable(message)
              << '\n';
    return status;
}

Exit run(int argc, const char* const* argv) {
    try {
        const auto arguments = parse_arguments(argc, argv);
        const Exit status = arguments ? run_command(*arguments) : Exit::Success;
        if (!std::cout.flush()) {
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
    return rdmalab::number_of(rdmalab::cli::run(argc, argv));
}
