#include "lessons/traffic/flow_file.hpp"

#include "core/base/errors.hpp"
#include "core/base/limits.hpp"
#include "core/base/typed_text.hpp"
#include "core/fabric/name_index.hpp"
#include "lessons/traffic/flow_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace rdmalab::traffic {
namespace {

std::uint64_t size_in(const FlowTable& table, const SheetRow& row, FlowField field,
                      std::uint64_t most) {
    const auto size = parse_size(table.quantity(row, field));
    if (!size || *size == 0 || *size > most) {
        table.fail(row, fmt::format("{}: '{}' is not a whole number of bytes from 1 to {}; write "
                                    "one as 4096, 64KiB or 2MB",
                                    to_text(field), table.cell(row, field), most));
    }
    return *size;
}

Duration start_in(const FlowTable& table, const SheetRow& row) {
    const auto start = parse_duration(table.quantity(row, FlowField::Start));
    if (!start || *start > latest_start) {
        table.fail(row, fmt::format("start: '{}' is not a time within a day; give its unit, as "
                                    "10us, or call the column start_us",
                                    table.cell(row, FlowField::Start)));
    }
    return *start;
}

Flow flow_in(const FlowTable& table, const SheetRow& row, Flow flow) {
    for (const FlowField needed : {FlowField::From, FlowField::To, FlowField::Bytes}) {
        if (table.cell(row, needed).empty()) {
            table.fail(row, fmt::format("'{}' is empty; every flow needs from, to and bytes",
                                        to_text(needed)));
        }
    }
    flow.name = table.cell(row, FlowField::Name);
    flow.bytes = equal_ignoring_case(table.cell(row, FlowField::Bytes), "endless")
                     ? std::nullopt
                     : std::optional(size_in(table, row, FlowField::Bytes, largest_flow));
    if (!table.cell(row, FlowField::Start).empty()) {
        flow.start = start_in(table, row);
    }
    if (!table.cell(row, FlowField::Message).empty()) {
        flow.message_size =
            static_cast<std::uint32_t>(size_in(table, row, FlowField::Message, largest_message));
    }
    if (const auto given = table.cell(row, FlowField::Carrier); !given.empty()) {
        flow.transport = parse_name<Transport>(given);
        if (!flow.transport) {
            table.fail(row, unknown_choice("transport", given, all_names<Transport>()));
        }
    }
    if (const auto given = table.cell(row, FlowField::Priority); !given.empty()) {
        const auto priority = parse_whole(given);
        if (!priority || *priority > 15) {
            table.fail(row,
                       fmt::format("priority: '{}' is not a whole number from 0 to 15", given));
        }
        flow.priority = static_cast<std::uint8_t>(*priority);
    }
    return flow;
}

/// The places of the flows above, by name in lower case, or by number if they have none.
using Earlier = std::map<std::string, std::size_t, std::less<>>;

std::vector<std::size_t> awaited_in(const FlowTable& table, const SheetRow& row,
                                    const Earlier& earlier) {
    std::string list(table.cell(row, FlowField::After));
    if (const auto whole = earlier.find(lower_case(list)); whole != earlier.end()) {
        return {whole->second};
    }
    const bool has_marks = list.find_first_of("+,;") != std::string::npos;
    std::ranges::replace_if(
        list, [&](char each) { return each == ',' || each == ';' || (each == ' ' && !has_marks); },
        '+');
    std::vector<std::size_t> places;
    for (const std::string_view name : split(list, '+')) {
        if (const auto found = earlier.find(lower_case(name)); found != earlier.end()) {
            places.push_back(found->second);
        } else if (!name.empty()) {
            table.fail(row, fmt::format("after: no flow above this one is called '{}'; one without "
                                        "a name goes by its number, from 1",
                                        name));
        }
    }
    return places;
}

std::uint64_t host_number(std::string_view name) {
    return parse_whole(name.starts_with('h') || name.starts_with('H') ? name.substr(1) : name)
        .value_or(0);
}

} // namespace

FlowFile::FlowFile(std::string_view text, std::string file, const Flow& usual)
    : file_(std::move(file)) {
    const std::string plain = as_plain_lines(text, file_);
    FlowTable table(plain, file_, warnings_);
    is_hpcc_ = table.is_hpcc();
    Earlier earlier;
    while (const auto next = table.next_row()) {
        const SheetRow& row = *next;
        if (entries_.size() == limits::flows) {
            table.fail(row,
                       fmt::format("there are more flows than the limit of {}", limits::flows));
        }
        Flow flow = flow_in(table, row, usual);
        flow.after = awaited_in(table, row, earlier);
        for (const std::size_t awaited : flow.after) {
            if (!entries_[awaited].flow.bytes) {
                table.fail(row, fmt::format("after: the flow on line {} is endless",
                                            entries_[awaited].line));
            }
        }
        const auto [named, is_new] = earlier.emplace(
            flow.name.empty() ? std::to_string(entries_.size() + 1) : lower_case(flow.name),
            entries_.size());
        if (!is_new) {
            table.fail(row, fmt::format("the flow on line {} is called '{}' too",
                                        entries_[named->second].line, named->first));
        }
        entries_.push_back({row.line, std::string(table.cell(row, FlowField::From)),
                            std::string(table.cell(row, FlowField::To)), std::move(flow)});
    }
    if (entries_.empty()) {
        throw InputError(file_, "it has no flows; write one on each line, under from,to,bytes");
    }
}

std::size_t FlowFile::hosts_needed() const {
    std::uint64_t highest = 1;
    for (const Entry& entry : entries_) {
        highest = std::max({highest, host_number(entry.from), host_number(entry.to)});
    }
    return std::min<std::size_t>(highest, limits::nodes) + 1;
}

std::vector<Flow> FlowFile::flows_on(const fabric::Fabric& fabric) const {
    const fabric::NameIndex index(fabric);
    const bool has_hpcc_numbers =
        is_hpcc_ && std::ranges::all_of(fabric.hosts, [](const fabric::Host& host) {
            return host.name.starts_with("node") && parse_unsigned(host.name.substr(4));
        });
    const auto host_of = [&](const std::string& name) {
        const auto number = index.has(name) ? std::nullopt : parse_whole(name);
        return index.find_host(
            number ? fmt::format("{}{}", has_hpcc_numbers ? "node" : "h", *number) : name);
    };
    std::vector<Flow> flows;
    for (const Entry& entry : entries_) {
        const auto place = [&] { return fmt::format("{}:{}", file_, entry.line); };
        Flow& flow = flows.emplace_back(entry.flow);
        try {
            flow.from = host_of(entry.from);
            flow.to = host_of(entry.to);
        } catch (const InputError& error) {
            throw InputError(place(), error.what());
        }
        if (flow.from == flow.to) {
            throw InputError(place(), fmt::format("{} sends to itself; a flow joins two hosts",
                                                  fabric[flow.from].name));
        }
    }
    return flows;
}

} // namespace rdmalab::traffic
