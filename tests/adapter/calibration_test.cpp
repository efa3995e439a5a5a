// The simulator against published measurements, and docs/figures.md against the simulator.

#include "bench/calibration/tables.hpp"
#include "tests/support/support.hpp"

#include <algorithm>

namespace rdmalab::test {
namespace {

/// `calibration docs/figures.md` brings the page up to date.
void check_documented(const std::string& table) {
    INFO(table);
    CHECK(table.find(calibration::missed) == std::string::npos);
    CHECK(read_file(source_path("docs/figures.md")).find(table) != std::string::npos);
}

} // namespace

TEST_CASE("the targets are met, by the figures that the manual gives" *
          doctest::test_suite("long")) {
    const auto readings = calibration::published();
    CHECK(std::ranges::count_if(readings, [](const auto& row) { return row.allowed > 0; }) == 11);
    check_documented(calibration::table_of_targets(readings));
}

TEST_CASE("the sweeps have their published shapes, by the figures that the manual gives" *
          doctest::test_suite("long")) {
    check_documented(calibration::table_of_shapes(calibration::published()));
}

TEST_CASE("latency steps up at the very byte where inline ends") {
    for (const auto& [test, most] :
         {std::pair{bench::Test::SendLat, 236U}, {bench::Test::WriteLat, 220U}}) {
        for (const char* fabric : {"pair:rate=qdr", "direct:rate=ndr"}) {
            const auto times = calibration::simulate(
                {.test = test, .fabric = fabric, .unit = calibration::Unit::Microseconds},
                {most - 1, most, most + 1});
            CHECK(times.at(1) - times.at(0) < 0.02);
            CHECK(times.at(2) - times.at(1) > 0.25);
        }
    }
}

TEST_CASE("half the bandwidth is found on a line between two sizes") {
    const auto rising = [](std::uint32_t size) { return std::min(size, 96U) / 8.0; };
    for (const std::uint32_t start : {2U, 32U, 1024U}) {
        CHECK(calibration::size_at_half(rising, 12, start) == 48);
    }
}

TEST_CASE("the readings are those that were published") {
    const auto folder = shared_path("measurements");
    if (!folder) {
        return;
    }
    const auto published = [](const std::filesystem::path& file, std::size_t size_column) {
        std::map<std::pair<std::string, std::string>, double> values;
        const std::string text = read_file(file);
        for (const std::string_view line : split(text, '\n')) {
            if (const auto cells = split(line, '\t'); line.starts_with('m')) {
                values[{std::string(cells.at(0)), std::string(cells.at(size_column))}] =
                    std::stod(std::string(cells.at(size_column + 1)));
            }
        }
        return values;
    };
    auto rows = published(*folder / "measurements.tsv", 8);
    auto sweeps = published(*folder / "sweeps.tsv", 2);
    for (const calibration::Reading& reading : calibration::published()) {
        CAPTURE(reading.id);
        if (reading.allowed) {
            const auto row = rows.lower_bound({reading.id, ""});
            CHECK(row->second == reading.value);
        }
        for (std::size_t i = 0; i < reading.sweep.size(); ++i) {
            CHECK(sweeps[{reading.id, std::to_string(2U << i)}] == reading.sweep[i]);
        }
    }
}

} // namespace rdmalab::test
