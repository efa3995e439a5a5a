#pragma once

// What the workbench edits. A run is a function of it, so undo and saving need nothing else.

#include "core/fabric/fabric.hpp"
#include "views/catalogue.hpp"
#include "views/drawing/geometry.hpp"

#include <map>
#include <stdexcept>

namespace rdmalab::workbench {

using views::Point;

struct Scenario {
    fabric::Fabric fabric{};
    /// The middle of each box, by its name. A box is a host, a switch or an adapter in no host.
    std::map<std::string, Point> places{};
    /// As lesson.json has them, without their ids.
    std::vector<json::Value> steps{};
    /// Those that clicks in the views have made, as `--fault` takes them.
    std::vector<std::string> faults{};
};

/// A box by its name, a cable by its index, or with neither the whole fabric.
struct Part {
    std::string box{};
    std::optional<std::size_t> cable{};

    friend bool operator==(const Part&, const Part&) = default;
};

/// A value in a form.
struct Field {
    /// Its label is the message "gui.workbench.key.KEY".
    std::string key{};
    std::string value{};
    /// None if anything may be typed.
    std::vector<std::string> choices{};
    /// What stands between the choices, if several may be made.
    char separator = 0;
    /// What the field is of, where a form has the key several times.
    std::string subject{};
};

/// The message "gui.workbench.ID".
inline std::string say(std::string_view id, Language language, const views::Details& details = {}) {
    return views::text("gui.workbench." + std::string(id), language, details);
}

/// Something cannot be done, for the reason in the message "gui.workbench.ID".
class Refusal : public std::runtime_error {
public:
    explicit Refusal(std::string id, views::Details details = {})
        : std::runtime_error(say(id, Language::English, details)), id_(std::move(id)),
          details_(std::move(details)) {}

    std::string in(Language language) const { return say(id_, language, details_); }

private:
    std::string id_;
    views::Details details_;
};

} // namespace rdmalab::workbench
