#pragma once

// Cutting, degrading and restoring a link, as edits to the faults of a scenario.

#include "views/panels/fabric/fabric_state.hpp"

namespace rdmalab::views {

/// What a scenario's faults do to a link.
struct LinkHarm {
    bool cut = false;
    std::optional<fabric::Width> width{};
    std::optional<fabric::Generation> generation{};
    double bit_error_rate = 0;

    friend bool operator==(const LinkHarm&, const LinkHarm&) = default;
};

class LinkFaults {
public:
    /// `faults` are as `--fault` takes them, and their times count from `start`.
    LinkFaults(const FabricState& state, LinkId link, std::vector<std::string> faults, Time start);

    /// At the cursor, with the faults that are due at that very time.
    LinkHarm harm() const { return harm_until(now_); }
    bool can_restore() const;
    /// A fault is due at the cursor's very time, and the events so far show nothing of it.
    bool is_pending() const;

    // Each gives all of the scenario's faults. Those that were to strike this link later are gone.
    std::vector<std::string> with(const LinkHarm& wanted) const;
    /// It also mends what the lesson itself has done to the link.
    std::vector<std::string> restored() const;

private:
    /// When a fault strikes this link, if it does.
    std::optional<Duration> time_of(const fabric::Fault& fault) const;
    LinkHarm harm_until(Duration time) const;
    std::vector<std::string> changed(const LinkHarm& from, const LinkHarm& to) const;

    FabricState state_;
    LinkId link_;
    std::vector<std::string> faults_;
    Duration now_;
};

} // namespace rdmalab::views
