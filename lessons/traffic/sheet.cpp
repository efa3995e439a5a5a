#include "lessons/traffic/sheet.hpp"

#include "core/base/errors.hpp"
#include "core/base/limits.hpp"
#include "core/base/text.hpp"
#include "core/base/typed_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace rdmalab::traffic {
namespace {

bool is_comment(std::string_view line) {
    // A row that begins with a spreadsheet's error must not vanish.
    constexpr std::array errors{"#N/A", "#DIV/0!", "#REF!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!"};
    return line.starts_with('#') &&
           std::ranges::none_of(errors, [&](const char* error) { return line.starts_with(error); });
}

/// Whether `mark` parts the digits before any decimal mark into thousands.
bool groups_thousands(std::string_view number, char mark) {
    const std::size_t end = number.find(mark == '.' ? ',' : '.');
    const auto groups = split(
        number.substr(0, mark == ' ' || mark == '\'' ? number.find_first_of(".,") : end), mark);
    return groups.size() > 1 && !groups[0].empty() && groups[0].size() <= 3 &&
           groups[0][0] != '0' &&
           std::all_of(groups.begin() + 1, groups.end(),
                       [](std::string_view group) { return group.size() == 3; });
}

} // namespace

std::optional<SheetRow> Sheet::next_row() {
    while (!text_.empty()) {
        if (SheetRow row = take_row(); !row.cells.empty()) {
            return row;
        }
    }
    return std::nullopt;
}

SheetRow Sheet::take_row() {
    const std::size_t size_before = text_.size();
    SheetRow row{.line = line_, .is_comment = is_comment(trim(text_.substr(0, text_.find('\n'))))};
    if (row.is_comment) {
        text_.remove_prefix(text_.find('#') + 1);
    }
    do {
        if (std::string cell = take_cell(!row.is_comment); !cell.empty() || separator_ != ' ') {
            row.cells.push_back(std::move(cell));
        }
        // Quotation marks can join many lines into a row.
        if (size_before - text_.size() > limits::line_bytes) {
            throw InputError(fmt::format("{}:{}", file_, row.line), line_too_long());
        }
    } while (!text_.empty() && take() != '\n');
    while (!row.cells.empty() && row.cells.back().empty()) {
        row.cells.pop_back();
    }
    return row;
}

std::string Sheet::take_cell(bool may_be_quoted) {
    while (!at_cell_end() && (text_.front() == ' ' || text_.front() == '\t')) {
        take();
    }
    std::string cell;
    if (may_be_quoted && text_.starts_with('"')) {
        take();
        cell = take_quoted();
    }
    while (!at_cell_end()) {
        cell += take();
    }
    return std::string(trim(cell));
}

std::string Sheet::take_quoted() {
    const std::size_t opened = line_;
    std::string cell;
    while (!text_.empty()) {
        const char taken = take();
        if (taken == '"' && !text_.starts_with('"')) {
            return cell;
        }
        cell += taken == '"' ? take() : taken;
    }
    throw InputError(fmt::format("{}:{}", file_, opened),
                     "a quotation mark opens here, and none closes it");
}

char Sheet::take() {
    const char taken = text_.front();
    text_.remove_prefix(1);
    line_ += taken == '\n' ? 1 : 0;
    return taken;
}

bool Sheet::at_cell_end() const {
    return text_.empty() || text_.front() == '\n' || text_.front() == separator_ ||
           (separator_ == ' ' && text_.front() == '\t');
}

std::optional<std::string> plain_number(std::string_view text, bool may_have_decimal_comma) {
    const std::size_t length = std::min(text.find_first_not_of("0123456789., '"), text.size());
    std::string number(trim(text.substr(0, length)));
    const std::string_view rest = text.substr(length);
    const bool has_one_mark =
        std::ranges::count_if(number, [](char each) { return each < '0'; }) == 1;
    const bool has_exponent = rest.starts_with('e') || rest.starts_with('E');
    for (const char mark : {' ', '\'', ',', '.'}) {
        const bool may_be_decimal = has_one_mark && (mark == ',' || mark == '.');
        if (!groups_thousands(number, mark) || (may_be_decimal && has_exponent)) {
            continue;
        }
        if (may_be_decimal && may_have_decimal_comma) {
            return std::nullopt;
        }
        if (!may_be_decimal || mark == ',') {
            std::erase(number, mark);
        }
        break;
    }
    std::ranges::replace(number, ',', '.');
    return number + std::string(rest);
}

std::optional<std::string> doubt_about_comma(std::string_view before, std::string_view after) {
    const std::string both = fmt::format("{},{}", before, after);
    if (!after.starts_with('0') || both.find_first_not_of("0123456789,") != std::string::npos ||
        !groups_thousands(both, ',')) {
        return std::nullopt;
    }
    return fmt::format(
        "'{}' could be one number or two; leave out the thousands mark, or the leading zero", both);
}

} // namespace rdmalab::traffic
