#pragma once

#include "views/catalogue.hpp"
#include "views/panels/host/host_panel.hpp"

namespace rdmalab::views {

/// What the parts of a host's panel are worded with. An ID stands for the message "gui.ID".
struct HostWords {
    const Moment& moment;
    HostRoom room;

    std::string say(const std::string& id, const Details& details = {}) const {
        return text("gui." + id, moment.language, details);
    }
    /// With ID.short, if there is one and the panel is narrow.
    std::string say_briefly(const std::string& id, const Details& details = {}) const {
        return say(room.narrow && has_text("gui." + id + ".short") ? id + ".short" : id, details);
    }
    /// Explained by ID.hint.
    Chip chip(const std::string& id, Tone tone, const Details& details = {}) const {
        return {say(id, details), tone, say(id + ".hint", details)};
    }

    bool is_fresh(trace::EventId event) const { return event.value >= moment.fresh_begin; }
    bool is_in_step(trace::EventId event) const { return event.value >= moment.step_begin; }
    bool on_hardware() const { return moment.trace.backend == trace::BackendKind::Hardware; }
};

} // namespace rdmalab::views
