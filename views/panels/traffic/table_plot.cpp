#include "views/panels/traffic/table_plot.hpp"

#include "views/catalogue.hpp"

#include <algorithm>
#include <charconv>

namespace rdmalab::views {
namespace {

std::optional<double> number_in_cell(std::string_view cell) {
    double number = 0;
    const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), number);
    return error == std::errc{} && end == cell.data() + cell.size() ? std::optional(number)
                                                                    : std::nullopt;
}

/// The first column's sizes or counts; none unless all are such, and they rise.
std::vector<double> rising_values(const lessons::Table& table) {
    std::vector<double> values;
    for (const auto& row : std::span(table).subspan(1)) {
        const auto value = static_cast<double>(parse_size(row.front()).value_or(0));
        if (value <= (values.empty() ? 0 : values.back())) {
            return {};
        }
        values.push_back(value);
    }
    return values;
}

} // namespace

std::optional<Plot> plot_table(const lessons::Table& table, const std::vector<std::string>& columns,
                               const lessons::Lesson& lesson, Language language) {
    if (table.size() < 2 || table.front().empty()) {
        return std::nullopt;
    }
    const lessons::Table words = lessons::in_words(table, lesson, language);
    const std::vector<std::string>& headings = table.front();
    std::vector<double> places = rising_values(table);
    Plot plot{.x = {.label = words[0][0]}};
    if (places.empty()) {
        for (std::size_t row = 1; row < table.size(); ++row) {
            places.push_back(static_cast<double>(row - 1));
            plot.x.categories.push_back(words[row][0]);
        }
    } else {
        plot.x.scale = headings[0] == "size" || headings[0] == "bytes" ? Scale::Bytes : Scale::Log2;
    }
    for (std::size_t column = 1; column < headings.size(); ++column) {
        Series series{words[0][column]};
        for (std::size_t row = 1; row < table.size(); ++row) {
            if (const auto number = number_in_cell(table[row][column])) {
                series.data.push_back({places[row - 1], *number});
            }
        }
        if (!series.data.empty() && std::ranges::count(columns, headings[column]) > 0) {
            plot.series.push_back(std::move(series));
        }
    }
    if (plot.series.size() == 1) { // It has no legend.
        plot.y.label = plot.series.front().name;
    }
    return plot.series.empty() ? std::nullopt : std::optional(std::move(plot));
}

Plot plot_deliveries(const std::vector<lessons::Delivery>& deliveries,
                     const lessons::Lesson& lesson, Language language) {
    constexpr double mebibyte = 1U << 20U;
    Plot plot{.x = {std::string(text("gui.plot.elapsed", language)), "ms"},
              .y = {std::string(text("gui.plot.delivered", language)), "MiB"}};
    for (const auto& [row, period, bytes] : deliveries) {
        const double stride = std::chrono::duration<double, std::milli>(period).count();
        Series series{lessons::in_words({{row}}, lesson, language)[0][0], {{0, 0}}};
        for (const std::uint64_t so_far : bytes) {
            series.data.push_back({stride * static_cast<double>(series.data.size()),
                                   static_cast<double>(so_far) / mebibyte});
        }
        plot.series.push_back(std::move(series));
    }
    return plot;
}

} // namespace rdmalab::views
