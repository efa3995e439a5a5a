#pragma once

#include "core/base/names.hpp"
#include "lessons/traffic/sheet.hpp"

#include <map>

namespace rdmalab::traffic {

/// Without headings, a file has these in this order.
enum class FlowField : std::uint8_t {
    From,
    To,
    Bytes,
    Start,
    After,
    Name,
    Carrier,
    Priority,
    Message
};
constexpr auto names(FlowField /*tag*/) {
    using enum FlowField;
    return std::to_array<rdmalab::Name<FlowField>>({{From, "from"},
                                                    {To, "to"},
                                                    {Bytes, "bytes"},
                                                    {Start, "start"},
                                                    {After, "after"},
                                                    {Name, "name"},
                                                    {Carrier, "transport"},
                                                    {Priority, "priority"},
                                                    {Message, "message_size"},
                                                    {From, "src"},
                                                    {From, "source"},
                                                    {From, "sender"},
                                                    {To, "dst"},
                                                    {To, "dest"},
                                                    {To, "destination"},
                                                    {To, "receiver"},
                                                    {Bytes, "size"},
                                                    {Bytes, "flow_size"},
                                                    {Start, "start_time"},
                                                    {Start, "time"},
                                                    {Name, "id"},
                                                    {Name, "flow"},
                                                    {Name, "flow_id"},
                                                    {Priority, "sl"}});
}

/// Finds a file's separator and columns, and gives its rows of flows. Throws InputError.
class FlowTable {
public:
    /// It keeps all three.
    FlowTable(std::string_view text, std::string_view file, std::vector<std::string>& warnings);

    /// Whether this is HPCC's flow.txt, whose hosts are numbered with the switches.
    bool is_hpcc() const { return declared_rows_.has_value(); }
    std::optional<SheetRow> next_row();

    std::string_view cell(const SheetRow& row, FlowField field) const;
    /// In the form that `parse_size` and `parse_duration` read.
    std::string quantity(const SheetRow& row, FlowField field) const;
    [[noreturn]] void fail(const SheetRow& row, std::string_view cause) const;

private:
    struct Column {
        std::size_t place = 0;
        /// For cells that give none.
        std::string unit{};
    };

    bool find_headings(Sheet sheet, bool in_comment);
    void take_headings(const SheetRow& row);
    bool find_hpcc_count(Sheet sheet);
    bool find_flow(Sheet sheet);
    void check_cells(const SheetRow& row);
    void warn(const SheetRow& row, std::string_view oddity);

    std::string_view file_;
    std::vector<std::string>* warnings_;
    Sheet sheet_;
    std::map<FlowField, Column> columns_;
    std::size_t width_ = 0;
    /// Those without a heading, until one of them is seen to hold something.
    std::vector<std::size_t> unnamed_;
    std::size_t rows_read_ = 0;
    std::optional<std::size_t> declared_rows_;
};

} // namespace rdmalab::traffic
