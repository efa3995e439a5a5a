// A transcript is "$ rdmalab ARGUMENTS", then its standard error and output, in which "..." stands
// for any lines, or for the start or the end of one. "$ echo $?" gives the status, which is
// otherwise 0.

#include "tests/cli/program.hpp"

#include <algorithm>
#include <span>
#include <sstream>

using namespace rdmalab;
using Lines = std::vector<std::string>;

namespace {

struct Transcript {
    std::string arguments{};
    Lines lines{};
    int status = 0;
};

Lines lines_of(const std::string& text) {
    Lines lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) {
        lines.push_back(line);
    }
    return lines;
}

/// Those in the ```console blocks of a Markdown file.
std::vector<Transcript> transcripts_in(std::string_view file) {
    constexpr std::string_view prompt = "$ rdmalab";
    std::vector<Transcript> transcripts;
    bool in_block = false;
    bool status_follows = false;
    for (const std::string& line : lines_of(test::read_file(test::source_path(file)))) {
        if (line.starts_with("```") || !in_block) {
            in_block = line == "```console";
        } else if (line.starts_with(prompt)) {
            transcripts.push_back({.arguments = line.substr(prompt.size())});
        } else if (line == "$ echo $?") {
            status_follows = true;
        } else if (status_follows) {
            transcripts.back().status = std::stoi(line);
            status_follows = false;
        } else {
            transcripts.back().lines.push_back(line);
        }
    }
    return transcripts;
}

bool fits(std::string_view line, std::string_view wanted) {
    constexpr std::string_view dots = "...";
    if (wanted.starts_with(dots)) {
        return line.ends_with(wanted.substr(dots.size()));
    }
    return wanted.ends_with(dots) ? line.starts_with(wanted.substr(0, wanted.size() - dots.size()))
                                  : line == wanted;
}

/// The first wanted line that the output lacks at its place.
std::optional<std::string> first_difference(std::span<const std::string> wanted,
                                            std::span<const std::string> output) {
    bool may_skip = false;
    while (!wanted.empty()) {
        const std::span part(wanted.begin(), std::ranges::find(wanted, "..."));
        const auto found = std::ranges::search(output, part, fits);
        if (found.size() != part.size() || (!may_skip && found.begin() != output.begin())) {
            return part.front();
        }
        output = {found.end(), output.end()};
        may_skip = part.size() < wanted.size();
        wanted = wanted.subspan(part.size() + (may_skip ? 1 : 0));
    }
    return may_skip || output.empty() ? std::nullopt : std::optional("(the end)");
}

void replay(const std::vector<Transcript>& transcripts) {
    REQUIRE_FALSE(transcripts.empty());
    const test::TempFolder folder;
    for (const Transcript& transcript : transcripts) {
        const auto outcome = test::rdmalab(transcript.arguments, {.folder = folder.path()});
        INFO("rdmalab", transcript.arguments, "\n", outcome.err, outcome.out);
        if (constexpr int lacks_facility = 3;
            outcome.status == lacks_facility && transcript.status != lacks_facility) {
            test::skip(outcome.err);
            continue;
        }
        CHECK(outcome.status == transcript.status);
        CHECK(
            first_difference(transcript.lines, lines_of(outcome.err + outcome.out)).value_or("") ==
            "");
    }
}

} // namespace

TEST_CASE("the manual's commands print what it shows") {
    replay(transcripts_in("docs/reference/command-line.md"));
    replay(transcripts_in("docs/reference/bench.md"));
    replay(transcripts_in("docs/reference/traffic.md"));
    replay(transcripts_in("docs/reference/flows.md"));
    replay(transcripts_in("docs/reference/compare.md"));
    replay(transcripts_in("docs/reference/long-runs.md"));
}

#ifdef __x86_64__
TEST_CASE("the manual's real programs print what it shows" * doctest::test_suite("long")) {
    if (test::have_program("ib_write_bw") && test::have_program("nc")) {
        replay(transcripts_in("docs/reference/programs.md"));
    }
}
#endif

TEST_CASE("every lesson has a transcript, and keeps to it") {
    const auto transcripts = transcripts_in("tests/cli/lessons.md");
    replay(transcripts);
    for (const std::string& name : test::lesson_names()) {
        CAPTURE(name);
        CHECK(std::ranges::count(transcripts, " lesson run " + name, &Transcript::arguments) == 1);
    }
}
