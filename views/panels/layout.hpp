#pragma once

#include "views/drawing/geometry.hpp"

#include <array>
#include <cstdint>
#include <optional>

namespace rdmalab::views {

inline constexpr float panel_gap = 8;

/// Where each panel goes. One that is not shown has no width.
struct ScreenLayout {
    Rect header{};
    Rect lesson{};
    Rect fabric{};
    Rect hosts{};
    /// What is selected on the map.
    Rect selection{};
    Rect ladder{};
    Rect details{};
    Rect transport{};
    /// Where only one pane is shown, they choose it.
    Rect pane_tabs{};
};

/// In per cent.
inline constexpr std::array text_sizes{100U, 125U, 150U, 175U, 200U};
/// Every screen can be used in this much: 1920x1080 pixels at 200%.
inline constexpr Point least_room{960, 540};

struct Sizing {
    /// The monitor's pixels to a point at 100%.
    float density = 1;
    std::optional<unsigned> text_size{};
    bool presenting = false;
};

/// Pixels to a point, but never so many that `least_room` is lost. Unless a size was chosen, a
/// larger window is spent partly on larger text and partly on more of it; in a lecture, all on
/// text.
float scale_for(int width, int height, Sizing sizing = {});

/// What is shown where there is room for only one thing.
enum class Pane : std::uint8_t { Workspace, Selection, Ladder, Inspection, Lesson };

/// Whether only one pane fits beside the lesson.
constexpr bool is_compact(Rect screen) {
    return screen.width < 1100 || screen.height < 640;
}

enum class Emphasis : std::uint8_t {
    Hosts,
    /// The ladder and the details take the room of the fabric and the hosts.
    Packets,
    /// The fabric takes the room of the hosts, and the selection that of the ladder.
    Fabric,
    /// The fabric's card takes all the room beside the lesson.
    Plot,
    /// The fabric and the selection fill the window.
    FabricAlone,
};

struct LayoutNeeds {
    Emphasis emphasis = Emphasis::Hosts;
    /// The most nodes that the path between the hosts has above one another.
    std::size_t path_rows = 1;
    /// A line beneath the path counts the nodes that it leaves out.
    bool path_has_remark = false;
    Pane pane = Pane::Workspace;
    bool presenting = false;
    /// The step is a question, which an audience must be able to read whatever is presented.
    bool asks = false;
};

ScreenLayout lay_out(Rect screen, LayoutNeeds needs);

} // namespace rdmalab::views
