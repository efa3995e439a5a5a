#include "views/text/csv.hpp"

#include "core/base/text.hpp"
#include "views/text/unicode.hpp"

namespace rdmalab::views {
namespace {

std::string csv_cell(const json::Value& value) {
    if (!value.is<std::string>()) {
        return value.is<std::nullptr_t>() ? "" : value.text();
    }
    std::string cell = printable(value.string());
    if (trim(cell).find_first_of("=+-@") == 0) {
        cell.insert(0, "'");
    }
    // Some spreadsheets split at semicolons.
    if (cell.find_first_of(",;\"") == std::string::npos) {
        return cell;
    }
    std::string quoted = "\"";
    for (const char character : cell) {
        quoted.append(character == '"' ? 2 : 1, character);
    }
    return quoted + '"';
}

} // namespace

std::string to_csv(const json::Array& records) {
    std::string csv;
    for (const json::Value& record : records) {
        std::vector<std::string> headings;
        std::vector<std::string> cells;
        for (const auto& [key, value] : record.object()) {
            headings.push_back(csv_cell(key));
            cells.push_back(csv_cell(value));
        }
        csv += (csv.empty() ? join(headings, ",") + '\n' : "") + join(cells, ",") + '\n';
    }
    return csv;
}

} // namespace rdmalab::views
