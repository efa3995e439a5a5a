#pragma once

#include "views/workbench/scenario.hpp"

#include <deque>
#include <functional>

namespace rdmalab::workbench {

/// Digests of a scenario's parts, for telling what has changed.
struct Fingerprint {
    std::size_t fabric = 0;
    std::size_t places = 0;
    /// With the faults. 0 if there are neither.
    std::size_t steps = 0;

    friend bool operator==(const Fingerprint&, const Fingerprint&) = default;
    bool runs_like(const Fingerprint& other) const {
        return fabric == other.fabric && steps == other.steps;
    }
};

/// A scenario, with those before and after it, and what of it has been saved.
class History {
public:
    /// It counts as saved.
    explicit History(Scenario first);

    const Scenario& now() const { return versions_[at_].scenario; }
    const Fingerprint& fingerprint() const { return versions_[at_].fingerprint; }

    /// If `edit` throws, or leaves a fabric that could not be read back, nothing changes. A new
    /// fabric ends the faults, whose packets and times were the old one's. Edits in a row with the
    /// same `gesture` are undone as one.
    void change(const std::function<void(Scenario&)>& edit, std::string_view gesture = {});
    bool can_undo() const { return at_ > 0; }
    bool can_redo() const { return at_ + 1 < versions_.size(); }
    void undo();
    void redo();

    /// A fabric's file holds no steps.
    void note_fabric_saved();
    void note_all_saved() { saved_ = fingerprint(); }
    void note_nothing_saved() { saved_ = {}; }
    bool has_unsaved_steps() const;
    bool has_unsaved_work() const;

private:
    struct Version {
        Scenario scenario;
        Fingerprint fingerprint;
    };

    std::deque<Version> versions_;
    std::size_t at_ = 0;
    Fingerprint saved_;
    std::string gesture_;
};

} // namespace rdmalab::workbench
