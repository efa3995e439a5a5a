#include "lessons/traffic/flow_table.hpp"

#include "core/base/errors.hpp"
#include "core/base/text.hpp"
#include "core/base/typed_text.hpp"
#include "core/base/units.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace rdmalab::traffic {
namespace {

struct Heading {
    FlowField field{};
    /// For cells that give none.
    std::string unit{};
};

/// "Start (us)", "start_us" and "START [us]" are all the same.
std::optional<Heading> heading_of(std::string_view cell) {
    std::string text = lower_case(cell);
    std::ranges::replace_if(
        text, [](char each) { return std::string_view("_-()[]/").find(each) != std::string::npos; },
        ' ');
    std::vector<std::string> words;
    for (const std::string_view word : split(text, ' ')) {
        if (!word.empty() && word != "in" && word != "host") {
            words.emplace_back(word);
        }
    }
    std::string unit;
    if (words.size() > 1 &&
        (parse_size("1" + words.back()) || parse_duration("1" + words.back()))) {
        unit = words.back();
        words.pop_back();
    }
    const auto field = parse_name<FlowField>(join(words, "_"));
    return field ? std::optional(Heading{*field, unit}) : std::nullopt;
}

bool has_heading(const SheetRow& row, FlowField field) {
    return std::ranges::any_of(row.cells, [&](const std::string& cell) {
        const auto heading = heading_of(cell);
        return heading && heading->field == field;
    });
}

/// As "h0,h1,4096", and unlike a title.
bool resembles_flow(const SheetRow& row) {
    const auto has_digit = [](const std::string& cell) {
        return cell.find_first_of("0123456789") != std::string::npos;
    };
    return !row.is_comment && row.cells.size() >= 3 && has_digit(row.cells[0]) &&
           has_digit(row.cells[1]) && parse_size(row.cells[2]).has_value();
}

/// What Markdown puts under a table's headings.
bool is_ruled_line(const SheetRow& row) {
    return std::ranges::all_of(row.cells, [](const std::string& cell) {
        return cell.find_first_not_of("-:") == std::string::npos;
    });
}

/// Leaves `sheet` at the first row that is no comment, and returns that.
std::optional<SheetRow> peek_past_comments(Sheet& sheet) {
    for (Sheet ahead = sheet; auto row = ahead.next_row(); sheet = ahead) {
        if (!row->is_comment) {
            return row;
        }
    }
    return std::nullopt;
}

} // namespace

FlowTable::FlowTable(std::string_view text, std::string_view file,
                     std::vector<std::string>& warnings)
    : file_(file), warnings_(&warnings), sheet_(text, ',', file) {
    // A title may stand above the headings, so it is they that show the separator. Some put them
    // in a comment.
    for (const bool in_comment : {false, true}) {
        for (const char separator : {',', ';', '\t', '|', ' '}) {
            if (find_headings({text, separator, file}, in_comment)) {
                return;
            }
        }
    }
    if (find_hpcc_count({text, ' ', file})) {
        return;
    }
    for (const char separator : {';', '\t', ',', '|', ' '}) {
        if (find_flow({text, separator, file})) {
            return;
        }
    }
    if (const auto first = peek_past_comments(sheet_)) {
        fail(*first, "there are no headings, and this is no flow; begin with a line such as "
                     "from,to,bytes,start");
    }
}

bool FlowTable::find_headings(Sheet sheet, bool in_comment) {
    constexpr std::size_t most_rows_above = 200;
    std::optional<SheetRow> flow_above;
    for (std::size_t above = 0; above < most_rows_above; ++above) {
        const auto row = sheet.next_row();
        if (!row || (in_comment && !row->is_comment)) {
            break;
        }
        if (!flow_above && resembles_flow(*row)) {
            flow_above = row;
        }
        if (row->is_comment != in_comment || !has_heading(*row, FlowField::From) ||
            !has_heading(*row, FlowField::To) ||
            (in_comment && !has_heading(*row, FlowField::Bytes))) {
            continue;
        }
        if (in_comment && peek_past_comments(sheet).value_or(SheetRow{}).cells.size() < 3) {
            break;
        }
        if (flow_above) {
            warn(*flow_above, "this looks like a flow, but all above the headings is passed over");
        }
        take_headings(*row);
        sheet_ = sheet;
        return true;
    }
    return false;
}

void FlowTable::take_headings(const SheetRow& row) {
    width_ = row.cells.size();
    std::vector<std::string> unused;
    for (std::size_t i = 0; i < width_; ++i) {
        const auto heading = heading_of(row.cells[i]);
        if (heading && !columns_.try_emplace(heading->field, Column{i, heading->unit}).second) {
            fail(row, fmt::format("'{}' and '{}' mean the same; keep one",
                                  row.cells[columns_[heading->field].place], row.cells[i]));
        } else if (row.cells[i].empty()) {
            unnamed_.push_back(i);
        } else if (!heading) {
            unused.push_back("'" + row.cells[i] + "'");
        }
    }
    if (!columns_.contains(FlowField::Bytes)) {
        fail(row, "no column is called bytes or size");
    }
    if (!unused.empty()) {
        warn(row, fmt::format("not used: {}. The columns are from, to, bytes, start, after, name, "
                              "transport, priority and message_size",
                              join(unused, ", ")));
    }
}

/// A count, and then for each flow FROM TO PRIORITY PORT BYTES SECONDS. The port tells flows apart
/// there, as a QP does here.
bool FlowTable::find_hpcc_count(Sheet sheet) {
    const auto first = peek_past_comments(sheet);
    if (!first || first->cells.size() != 1 || !parse_unsigned(first->cells[0])) {
        return false;
    }
    using enum FlowField;
    columns_ = {{From, {0}}, {To, {1}}, {Priority, {2}}, {Bytes, {4}}, {Start, {5, "s"}}};
    width_ = 6;
    declared_rows_ = parse_unsigned(first->cells[0]);
    sheet.next_row();
    sheet_ = sheet;
    return true;
}

bool FlowTable::find_flow(Sheet sheet) {
    const std::size_t width = number_of(FlowField::Start) + 1;
    const std::vector<std::string> cells = peek_past_comments(sheet).value_or(SheetRow{}).cells;
    if (cells.size() < 3 || cells.size() > width ||
        (cells[2].find_first_of("0123456789") != 0 && !equal_ignoring_case(cells[2], "endless"))) {
        return false;
    }
    for (width_ = 0; width_ < width; ++width_) {
        columns_[static_cast<FlowField>(width_)] = {width_};
    }
    sheet_ = sheet;
    return true;
}

std::optional<SheetRow> FlowTable::next_row() {
    std::optional<SheetRow> row = sheet_.next_row();
    while (row && (row->is_comment || is_ruled_line(*row))) {
        row = sheet_.next_row();
    }
    if (row && rows_read_ == declared_rows_) {
        warn(*row, fmt::format("the first line declares {} flows, so this line and all after it "
                               "are ignored, as HPCC ignores them",
                               rows_read_));
        return std::nullopt;
    }
    if (row) {
        ++rows_read_;
        check_cells(*row);
    } else if (rows_read_ < declared_rows_) {
        throw InputError(
            fmt::format("{}:1", file_),
            fmt::format("the file ends after {} of the {} {} that its first line declares",
                        rows_read_, declared_rows_.value_or(0), "flows"));
    }
    return row;
}

void FlowTable::check_cells(const SheetRow& row) {
    if (is_hpcc() && row.cells.size() != width_) {
        fail(row, "in HPCC's format a flow is FROM TO PRIORITY PORT BYTES SECONDS, as in: 2 1 3 "
                  "100 5000000 2.0");
    }
    if (row.cells.size() > width_) {
        fail(row, fmt::format("it has {} cells, and there are {} columns; a value that holds a "
                              "'{}' needs quotation marks",
                              row.cells.size(), width_, sheet_.separator()));
    }
    // Where the next column is optional, the count of cells does not betray 64,000.
    const std::size_t next = columns_.at(FlowField::Bytes).place + 1;
    const auto name = columns_.find(FlowField::Name);
    if (sheet_.separator() == ',' && next < row.cells.size() &&
        (name == columns_.end() || name->second.place != next)) {
        if (const auto doubt = doubt_about_comma(row.cells[next - 1], row.cells[next])) {
            fail(row, *doubt);
        }
    }
    for (std::size_t i = 0; i < unnamed_.size() && unnamed_[i] < row.cells.size(); ++i) {
        if (!row.cells[unnamed_[i]].empty()) {
            warn(row, fmt::format("column {} has no heading, and is not used", unnamed_[i] + 1));
            unnamed_.clear();
        }
    }
}

std::string_view FlowTable::cell(const SheetRow& row, FlowField field) const {
    const auto column = columns_.find(field);
    return column != columns_.end() && column->second.place < row.cells.size()
               ? std::string_view(row.cells[column->second.place])
               : std::string_view();
}

std::string FlowTable::quantity(const SheetRow& row, FlowField field) const {
    const auto number = plain_number(as_typed(cell(row, field)),
                                     sheet_.separator() == ';' || sheet_.separator() == '\t');
    if (!number) {
        fail(row, fmt::format("'{}' could be a fraction or over a thousand; leave the "
                              "thousands mark out, or write another number of decimals",
                              cell(row, field)));
    }
    const bool has_unit = number->empty() || number->back() < '0' || number->back() > '9';
    return has_unit ? *number : *number + columns_.at(field).unit;
}

void FlowTable::warn(const SheetRow& row, std::string_view oddity) {
    warnings_->push_back(fmt::format("{}:{}: {}", file_, row.line, oddity));
}

void FlowTable::fail(const SheetRow& row, std::string_view cause) const {
    throw InputError(fmt::format("{}:{}", file_, row.line), cause);
}

} // namespace rdmalab::traffic
