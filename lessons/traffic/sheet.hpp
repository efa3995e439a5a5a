#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rdmalab::traffic {

struct SheetRow {
    /// Where it begins, counted from 1.
    std::size_t line = 0;
    /// Trimmed, and without quotes or the empty ones at the end.
    std::vector<std::string> cells{};
    /// It begins with '#', which is not in its first cell.
    bool is_comment = false;
};

/// CSV as spreadsheets write it, a row at a time. With a space as the separator, any run of blanks
/// is one. A copy reads on from the same place.
class Sheet {
public:
    Sheet(std::string_view text, char separator, std::string_view file)
        : text_(text), separator_(separator), file_(file) {}

    char separator() const { return separator_; }
    /// The next that is not empty. Throws InputError for a quotation mark that is never closed.
    std::optional<SheetRow> next_row();

private:
    SheetRow take_row();
    std::string take_cell(bool may_be_quoted);
    std::string take_quoted();
    char take();
    bool at_cell_end() const;

    std::string_view text_;
    char separator_;
    std::string_view file_;
    std::size_t line_ = 1;
};

/// "1,000,000", "1 000 000" or "1,5 MB" with only a decimal point, if any. Where a comma may be a
/// decimal one, "1,500" and "1.500" could each mean two things: for those it returns nothing.
std::optional<std::string> plain_number(std::string_view text, bool may_have_decimal_comma);

/// Why the comma between two values may be a thousands mark, as in 64,000 or 1,024; or nothing.
std::optional<std::string> doubt_about_comma(std::string_view before, std::string_view after);

} // namespace rdmalab::traffic
