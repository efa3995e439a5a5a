#include "gui/drawing/focus.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

namespace rdmalab::gui {
namespace {

bool is_same_view(views::Rect one, views::Rect other) {
    return one.x == other.x && one.y == other.y;
}

float distance_on_page(const Focus::Stop& one, const Focus::Stop& other) {
    return std::hypot(one.box.x - other.box.x, one.box.y + one.scrolled.value_or(0) - other.box.y -
                                                   other.scrolled.value_or(0));
}

} // namespace

bool Focus::is_within(views::Rect view) const {
    return held_ && is_same_view(held_->view, view);
}

std::vector<std::size_t> Focus::reading_order() const {
    std::vector<std::size_t> order(stops_.size());
    std::iota(order.begin(), order.end(), 0);
    for (auto row = order.begin(); row != order.end();) {
        const Stop& first = stops_[*row];
        const auto end = std::find_if(row + 1, order.end(), [&](std::size_t at) {
            return std::ranges::binary_search(panel_starts_, at) ||
                   !is_same_view(stops_[at].view, first.view) ||
                   std::abs(stops_[at].box.centre().y - first.box.centre().y) > 4;
        });
        std::ranges::stable_sort(row, end, {}, [&](std::size_t at) { return stops_[at].box.x; });
        row = end;
    }
    return order;
}

void Focus::move_to(std::size_t place_in_order) {
    if (!stops_.empty()) {
        at_ = reading_order()[place_in_order % stops_.size()];
        held_ = stops_[at_];
        asked_ = {.arrived = true};
        is_borrowed_ = false;
    }
}

bool Focus::press(Key key) {
    if (key == Key::Tab || key == Key::BackTab) {
        const std::vector<std::size_t> order = reading_order();
        const auto here = static_cast<std::size_t>(std::ranges::find(order, at_) - order.begin());
        const std::size_t next = held_ ? here + 1 : 0;
        move_to(key == Key::Tab ? next : (held_ ? here : 0) + stops_.size() - 1);
        return true;
    }
    if (key == Key::F6) {
        const auto next = std::ranges::upper_bound(panel_starts_, held_ ? at_ : 0);
        move_to(next == panel_starts_.end() ? 0 : *next);
        return true;
    }
    if (!held_) {
        return false;
    }
    const float sign = key == Key::Left || key == Key::Up || key == Key::PageUp ? -1 : 1;
    if (key == Key::Enter) {
        asked_.entered = true;
    } else if ((key == Key::Left || key == Key::Right) && held_->arrows == Arrows::All) {
        asked_.arrows.x += sign;
    } else if ((key == Key::Up || key == Key::Down) && held_->arrows != Arrows::None) {
        asked_.arrows.y += sign;
    } else if ((key == Key::PageUp || key == Key::PageDown) && held_->scrolled) {
        asked_.pages += sign;
    } else {
        return false;
    }
    return true;
}

bool Focus::offer(const Stop& stop) {
    stops_.push_back(stop);
    return is_within(stop.view) && at_ + 1 == stops_.size();
}

void Focus::begin_frame() {
    stops_.clear();
    panel_starts_.clear();
    if (std::exchange(is_borrowed_, false)) {
        clear();
    }
}

void Focus::borrow() {
    is_borrowed_ = true;
    at_ = stops_.size() - 1;
    held_ = stops_.back();
}

void Focus::end_frame() {
    asked_ = {};
    if (!held_ || stops_.empty()) {
        clear();
        return;
    }
    const auto remoteness = [&](std::size_t at) {
        return std::tuple(!is_within(stops_[at].view), distance_on_page(stops_[at], *held_),
                          at != at_);
    };
    std::size_t nearest = 0;
    for (std::size_t at = 1; at < stops_.size(); ++at) {
        nearest = remoteness(at) < remoteness(nearest) ? at : nearest;
    }
    at_ = nearest;
    held_ = stops_[at_];
}

} // namespace rdmalab::gui
