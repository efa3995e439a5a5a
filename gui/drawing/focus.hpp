#pragma once

#include "gui/session/key.hpp"
#include "views/drawing/geometry.hpp"

#include <cstdint>
#include <optional>
#include <vector>

namespace rdmalab::gui {

/// What Tab has come to. Nothing is kept from frame to frame but its place, so each frame lists
/// the stops anew, and the focus goes to the nearest if its own has moved or gone.
class Focus {
public:
    enum class Arrows : std::uint8_t { None, UpAndDown, All };

    struct Stop {
        views::Rect box{};
        /// The part of the screen that it is clipped to.
        views::Rect view{};
        /// How far that part has scrolled, if it can.
        std::optional<float> scrolled{};
        Arrows arrows = Arrows::None;
    };

    /// Between frames. Says whether the key was for the focus.
    bool press(Key key);
    void clear() { held_.reset(); }

    void begin_frame();
    /// F6 goes to the first stop after the next of these.
    void begin_panel() { panel_starts_.push_back(stops_.size()); }
    /// Says whether this stop has the focus.
    bool offer(const Stop& stop);
    /// The stop that was offered last has the focus for as long as each frame says so, as a field
    /// does that was not reached by Tab.
    void borrow();
    void end_frame();

    const std::optional<Stop>& held() const { return held_; }
    bool is_within(views::Rect view) const;

    /// What the keys have asked of the focused stop in this frame.
    struct Asked {
        bool arrived = false;
        bool entered = false;
        /// In presses.
        views::Point arrows{};
        float pages = 0;
    };
    const Asked& asked() const { return asked_; }

private:
    /// The stops as they were offered, but each row from left to right, though a row's right end
    /// is drawn from the right.
    std::vector<std::size_t> reading_order() const;
    void move_to(std::size_t place_in_order);

    std::vector<Stop> stops_;
    std::vector<std::size_t> panel_starts_;
    std::optional<Stop> held_;
    std::size_t at_ = 0;
    Asked asked_;
    bool is_borrowed_ = false;
};

} // namespace rdmalab::gui
