#pragma once

// What the steps that stand for an operator's commands have in common.

#include "lessons/runner/stage.hpp"
#include "lessons/steps/arguments.hpp"
#include "sim/operator.hpp"

namespace rdmalab::lessons {

/// As "h0" for a host's only port, "s0" for a switch's own, and otherwise "h0:2" or "s0:3".
std::string label_of(const fabric::Fabric& fabric, fabric::PortRef port);
/// The reverse. Throws InputError at the place of `label`.
fabric::PortRef port_named(Stage& stage, const json::Value& label);
/// The node's host, or else the node.
const std::string& place_of(const fabric::Fabric& fabric, NodeId node);

/// Notes a command of infiniband-diags, with the options that choose its port if there are several.
void note_diagnostic(Stage& stage, fabric::PortRef from, std::string_view tool,
                     std::string_view arguments = {});

/// The columns "rate", "sold" and "data", which are "none" and 0 for a link that is not up.
void add_rate_columns(json::Value& row, std::optional<fabric::LinkRate> rate);

} // namespace rdmalab::lessons
