// Makes the tables of docs/figures.md. It exits with 1 if a target is missed.
//
//   calibration         prints them
//   calibration PAGE    puts them in place of those that end the page

#include "bench/calibration/tables.hpp"
#include "core/base/errors.hpp"
#include "core/base/files.hpp"

int main(int argc, char** argv) {
    using namespace rdmalab;
    using namespace rdmalab::calibration;
    try {
        const std::vector<std::string> arguments(argv + 1, argv + argc);
        if (arguments.size() > 1) {
            throw InputError(arguments[1], "the only argument is the page to bring up to date");
        }
        const std::string heading = "### Targets\n";
        const std::string page = arguments.empty() ? heading : read_text_file(arguments[0]);
        const std::size_t start = page.find(heading);
        if (start == std::string::npos) {
            throw InputError(arguments[0], "it has no heading '### Targets', where the tables go");
        }
        const std::vector<Reading> readings = published();
        const std::string tables =
            fmt::format("{}\n{}\n{}\n### Other readings\n\n{}\n### Sweeps\n\n{}", heading,
                        table_of_targets(readings), table_of_shapes(readings),
                        table_of_others(readings), table_of_sweeps(readings));
        if (arguments.empty()) {
            fmt::print("{}", tables);
        } else {
            OutputFile file(arguments[0]);
            file.stream() << page.substr(0, start) << tables;
            file.commit();
        }
        return tables.find(missed) == std::string::npos ? 0 : 1;
    } catch (const std::exception& error) {
        fmt::print(stderr, "calibration: {}\n", error.what());
        return 2;
    }
}
