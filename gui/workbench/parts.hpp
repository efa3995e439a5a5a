#pragma once

// The drawing of the workbench, and its keys.

#include "gui/drawing/focus.hpp"
#include "gui/panels/panels.hpp"
#include "gui/workbench/workbench.hpp"

namespace rdmalab::gui {

/// Before each frame. The focus starts anew when a dialog or a form opens or closes.
void follow_workbench(Workbench& bench, Arrangement& arrangement, Focus& focus);
// Each says whether the key was the workbench's.
bool press_before_focus(Key key, Workbench& bench, bool typing, Focus& focus);
bool press_in_workbench(Key key, Workbench& bench, Session& session);

/// Of the list of keys. Its message is "gui.key.NAME".
struct KeyLine {
    std::string_view cap;
    std::string_view name;
};
/// Its own, in its present mode.
std::vector<KeyLine> keys_of(const Workbench& bench);
/// Whether a lesson's key still does that there.
bool works_in(const Workbench& bench, Command command);

/// In place of the lesson's title.
void draw_workbench_title(Frame& frame, const Workbench& bench, Rect row);
/// In place of the lesson's text: the settings, the steps or a form.
void draw_workbench_panel(Frame& frame, Rect box);
/// That panel and the editor, in all the room under the header.
void draw_building(Frame& frame, Workbench& bench, Rect page);
/// Last in every frame, whether or not one is open.
void draw_workbench_dialog(Frame& frame, Workbench& bench, Rect screen);

// Parts of those.
inline constexpr float control_height = line_height(Face::Body) + 5;

inline std::string words(const Frame& frame, std::string_view id,
                         const views::Details& details = {}) {
    return workbench::say(id, frame.language, details);
}

/// Has it done once the frame has been drawn.
void wish(Frame& frame, std::function<void(Workbench&)> action);
/// With the label "gui.workbench.ID", and as its hint "gui.workbench.ID-hint" if there is one.
Button labelled(const Frame& frame, const std::string& id, std::string key = {},
                Button::Look look = Button::Look::Plain);
void draw_editor(Frame& frame, Workbench& bench, Rect box);
void draw_steps(Frame& frame, const Workbench& bench, Rect box);
/// Returns the value that was chosen or typed. `owner` tells its text from other forms'.
std::optional<std::string> draw_field(Frame& frame, Rect& page, const Field& field,
                                      const std::string& owner, bool& take_focus);
std::optional<std::string> text_box(Canvas& canvas, Rect box, const std::string& name,
                                    const std::string& value, bool take_focus);
void draw_remark(Frame& frame, Rect& page, const Remark& remark);

} // namespace rdmalab::gui
