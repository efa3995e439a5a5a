// What a release offered on the command line keeps working.

#include "tests/cli/program.hpp"

#include <algorithm>
#include <set>

using namespace rdmalab;

namespace {

std::vector<std::string> released_lines(const std::string& name) {
    const std::string text = test::read_file(test::source_path("tests/cli/" + name));
    const auto lines = split(trim(text), '\n');
    // The first is a comment.
    return {lines.begin() + 1, lines.end()};
}

/// As "results.gbps", for every key at any depth.
void collect_fields(const json::Value& value, const std::string& above,
                    std::set<std::string>& fields) {
    if (value.is<json::Array>()) {
        for (const json::Value& element : value.array()) {
            collect_fields(element, above, fields);
        }
    } else if (value.is<json::Object>()) {
        for (const auto& [key, member] : value.object()) {
            fields.insert(above + key);
            collect_fields(member, above + key + ".", fields);
        }
    }
}

} // namespace

TEST_CASE("every command and option that was released is still there") {
    for (const std::string& line : released_lines("released_options.txt")) {
        const auto parts = split(line, ':');
        const auto command = parts[0].substr(std::string_view("rdmalab").size());
        std::string help = test::rdmalab(fmt::format("{} --help", command)).out;
        std::ranges::replace(help, ',', ' ');
        std::ranges::replace(help, '\n', ' ');
        for (const std::string_view option : split(parts.at(1), ' ')) {
            CHECK_MESSAGE(help == test::Containing{fmt::format(" {} ", option)}, parts[0]);
        }
    }
}

TEST_CASE("every JSON field that was released is still there") {
    std::string command;
    std::set<std::string> fields;
    for (const std::string& line : released_lines("released_fields.txt")) {
        if (line.starts_with("$ ")) {
            command = line.substr(2);
            fields.clear();
            collect_fields(test::report(command), "", fields);
            continue;
        }
        for (const std::string_view field : split(line, ' ')) {
            CHECK_MESSAGE(fields.contains(std::string(field)), command, ": ", field);
        }
    }
}
