#include "core/base/text.hpp"
#include "tests/guest/harness.hpp"

#include <algorithm>
#include <map>

namespace rdmalab::test {
namespace {

/// The cells of each row in the table under a heading of the page, without their backticks.
std::vector<std::vector<std::string>> documented_rows(std::string_view heading) {
    std::string page = read_file(source_path("docs/internals/rdma-core-tests.md"));
    std::erase(page, '`');
    std::vector<std::vector<std::string>> rows;
    bool is_inside = false;
    for (const std::string_view line : split(page, '\n')) {
        if (line.starts_with('#')) {
            is_inside = line.ends_with(heading);
        } else if (is_inside && line.starts_with('|')) {
            const auto cells = split(line.substr(1), '|');
            rows.emplace_back(cells.begin(), cells.end());
        }
    }
    REQUIRE(rows.size() >= 2);
    return {rows.begin() + 2, rows.end()};
}

/// `column` is the fabric's in the page's tables.
void check_rdma_core_suite(const std::string& fabric, std::size_t column) {
    if (!have_programs({"/usr/bin/python3", "ip"})) {
        return;
    }
    if (!std::filesystem::exists("/usr/share/doc/rdma-core/tests/run_tests.py")) {
        skip("python3-pyverbs is not installed with its documentation");
        return;
    }
    const TempFolder folder;
    const std::string script = source_path("tests/guest/scripts/rdma_core.py");
    const GuestRun guest = run_guests(fabric, {{"h0", "/usr/bin/python3 " + script + " ."}},
                                      {.folder = folder.path()});
    INFO(guest.err(0));
    CHECK(guest.status(0) == 0);

    std::map<std::string, std::vector<std::string>> names;
    std::vector<std::string> skip_reasons;
    for (const std::string_view line : split(trim(guest.out(0)), '\n')) {
        const auto fields = split(line, '\t');
        REQUIRE(fields.size() >= 2);
        names[std::string(fields[0])].emplace_back(fields[1]);
        if (fields[0] == "skipped") {
            skip_reasons.emplace_back(fields.back());
        }
    }
    CHECK(names["passed"].size() >= 95);
    if (names["passed"].size() + names["skipped"].size() + names["failed"].size() != 171) {
        skip("the page describes the suite of rdma-core 44");
        return;
    }

    for (const auto& row : documented_rows("Results")) {
        INFO(row.at(0));
        CHECK(std::to_string(names[lower_case(row.at(0))].size()) == row.at(column));
    }
    std::vector<std::string> failures;
    for (const auto& row : documented_rows("Failures")) {
        if (row.at(column) == "fails") {
            failures.push_back(row.at(0));
        }
    }
    std::ranges::sort(failures);
    std::ranges::sort(names["failed"]);
    CHECK(names["failed"] == failures);
    const auto skips = documented_rows("Skips");
    for (const std::string& reason : skip_reasons) {
        INFO(reason);
        CHECK(std::ranges::any_of(skips, [&](const auto& row) {
            return std::ranges::any_of(split(row.at(0), ','), [&](std::string_view words) {
                return reason.find(words) != std::string::npos;
            });
        }));
    }
}

TEST_CASE("rdma-core's tests do on InfiniBand as their page says" * doctest::test_suite("long")) {
    check_rdma_core_suite("pair", 1);
}

TEST_CASE("rdma-core's tests do on RoCE as their page says" * doctest::test_suite("long")) {
    check_rdma_core_suite("pair:tech=roce", 2);
}

} // namespace
} // namespace rdmalab::test
