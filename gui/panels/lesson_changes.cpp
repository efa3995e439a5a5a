// The values that a student may change, and what has been changed.

#include "gui/panels/panels.hpp"
#include "views/panels/fabric/fabric_words.hpp"
#include "views/translation.hpp"

#include <algorithm>
#include <utility>

namespace rdmalab::gui {
namespace {

using views::Walkthrough;

std::string value_in(const std::map<std::string, std::string>& values, const std::string& name) {
    const auto found = values.find(name);
    return found == values.end() ? "" : found->second;
}

/// With its name, which is what the prose calls it.
std::string label_of(const Frame& frame, const lessons::Parameter& parameter) {
    const std::string& label = parameter.label.in(frame.language);
    return label.empty() || label == parameter.name ? parameter.name
                                                    : parameter.name + " · " + label;
}

void set_later(Frame& frame, const std::string& name, const std::string& value) {
    frame.later([name, value](Session& session) { session.set_parameter(name, value); });
}

/// With the keyboard, each press of the key for editing takes the next choice.
void draw_choices(Frame& frame, Rect& page, const lessons::Parameter& parameter,
                  const std::string& value, bool take_next) {
    Rect row{};
    for (const std::string& choice : parameter.choices) {
        const Button option{.label = choice,
                            .look = equal_ignoring_case(choice, value) ? Button::Look::Primary
                                                                       : Button::Look::Plain};
        if (button_width(frame.canvas, option) > row.width) {
            row = page.cut_top(26, 4);
        }
        if (button_at_left(frame.canvas, row, option)) {
            set_later(frame, parameter.name, choice);
        }
    }
    if (take_next) {
        const auto at = std::ranges::find(parameter.choices, value) - parameter.choices.begin();
        set_later(frame, parameter.name, parameter.choices[(at + 1) % parameter.choices.size()]);
    }
}

void draw_parameter(Frame& frame, Walkthrough& walk, Rect& page,
                    const lessons::Parameter& parameter, bool take_focus) {
    Canvas& canvas = frame.canvas;
    const std::string& name = parameter.name;
    const auto& failure = frame.session.failure();
    const bool refused = failure && failure->parameter == name;
    const bool changed = frame.session.settings().parameters.contains(name);
    const std::string usual = value_in(walk.scenario_run().usual_values, name);
    std::string value = changed ? frame.session.settings().parameters.at(name) : usual;
    value = refused ? failure->typed : value;
    if (std::string& refocus = frame.session.arrangement().refocus;
        refocus == name && canvas.is_live()) {
        refocus.clear();
        take_focus = true;
    }

    const float top = page.y;
    if (!parameter.choices.empty()) {
        paragraph(canvas, page, label_of(frame, parameter), {Face::Small});
        page.cut_top(2);
        draw_choices(frame, page, parameter, value, take_focus);
    } else {
        Rect row = page.cut_top(0);
        row.height = 26;
        const Rect box = row.cut_right(128, 8);
        const auto label = [&](Rect& room) {
            paragraph(canvas, room, label_of(frame, parameter), {Face::Small});
        };
        const float height = height_of(row.width, label);
        row.cut_top(std::max(0.0F, (26 - height) / 2));
        label(row);
        page.cut_top(std::max(height, 26.0F), 4);
        const Tone tone = refused ? Tone::Bad : Tone::Busy;
        canvas.fill(box, refused || changed ? tint(tone) : colour::paper, 5);
        canvas.outline(box, refused || changed ? strong(tone) : colour::wire, 5);
        const std::string field = fmt::format("{} {}", name, walk.player().stop().step);
        if (const auto typed = canvas.field(field, box, value, take_focus)) {
            set_later(frame, name, *typed);
        }
    }
    if (refused) {
        paragraph(canvas, page, views::translated(failure->message, frame.language),
                  {Face::Small, strong(Tone::Bad)});
        page.cut_top(4);
    }
    if (refused || changed) {
        Rect row = page.cut_top(22, 6);
        if (button_at_right(canvas, row, {frame.say("parameter.restore", {{"value", usual}})})) {
            set_later(frame, name, "");
        }
    }
    if (refused || take_focus) {
        canvas.reveal({page.x, top, page.width, page.y - top},
                      std::hash<std::string>{}(value) + (refused ? 1 : 0));
    }
}

} // namespace

void draw_parameters(Frame& frame, Walkthrough& walk, Rect& page) {
    if (walk.step().parameters.empty() || !frame.session.can_run_on(walk.trace().backend)) {
        return;
    }
    const auto is_offered = [&](const lessons::Parameter& parameter) {
        return std::ranges::count(walk.step().parameters, parameter.name) > 0;
    };
    const bool has_field =
        std::ranges::any_of(frame.session.lesson().parameters, [&](const auto& each) {
            return is_offered(each) && each.choices.empty();
        });
    Rect title = page.cut_top(line_height(Face::Label), 5);
    title.cut_left(frame.canvas.text(title,
                                     frame.say(has_field ? "parameter.title" : "parameter.choose"),
                                     {Face::Label, colour::faint_ink}),
                   6);
    key_cap(frame.canvas, title.cut_left(17), binding_of(Command::Edit).cap, colour::ink);
    bool take_focus = frame.session.arrangement().focus_field;
    for (const lessons::Parameter& parameter : frame.session.lesson().parameters) {
        if (is_offered(parameter)) {
            draw_parameter(frame, walk, page, parameter, std::exchange(take_focus, false));
        }
    }
    page.cut_top(6);
}

/// Always in view, so that no change is forgotten on the way to its consequence.
void draw_changes(Frame& frame, Rect& box) {
    if (!frame.session.has_changes()) {
        return;
    }
    std::vector<std::string> changes;
    for (const auto& [name, value] : frame.session.settings().parameters) {
        changes.push_back(fmt::format("{} = {}", name, value));
    }
    for (const auto& [scenario, faults] : frame.session.settings().faults) {
        for (const std::string& fault : faults) {
            const auto packet = dropped_by(fault);
            changes.push_back(packet ? frame.say("changes.drop", {{"packet", *packet}})
                                     : views::describe_fault(fault, frame.language));
        }
    }
    Rect row = box.cut_bottom(42).inset(6, 6);
    frame.canvas.fill(row, tint(Tone::Busy), 6);
    row = row.inset(3, 3);
    row.cut_left(7);
    if (!frame.session.lesson().files.empty()) {
        frame.offer_at_right(row, Command::Undo,
                             frame.button_for(Command::Undo, frame.say("changes.undo")));
    }
    row.cut_left(frame.canvas.text(row, frame.say("changes"), {Face::Label, strong(Tone::Busy)}),
                 6);
    frame.canvas.text(row, join(changes, ", "), {Face::Small});
}

} // namespace rdmalab::gui
