#pragma once

#include "core/fabric/fabric.hpp"
#include "sim/traffic/flow.hpp"

namespace rdmalab::traffic {

/// Flows from a CSV file, or from HPCC's flow.txt; docs/reference/traffic.md has the formats.
/// Everything here throws InputError, with the file and the line.
class FlowFile {
public:
    /// `usual` gives what a row leaves open.
    FlowFile(std::string_view text, std::string file, const Flow& usual = {});

    /// Of columns that were not used.
    const std::vector<std::string>& warnings() const { return warnings_; }
    /// How many hosts a shape needs, if the rows call them h0, h1, ... or 0, 1, ...
    std::size_t hosts_needed() const;
    std::vector<Flow> flows_on(const fabric::Fabric& fabric) const;

private:
    struct Entry {
        std::size_t line = 0;
        std::string from{};
        std::string to{};
        Flow flow{};
    };

    std::string file_;
    bool is_hpcc_ = false;
    std::vector<Entry> entries_;
    std::vector<std::string> warnings_;
};

} // namespace rdmalab::traffic
