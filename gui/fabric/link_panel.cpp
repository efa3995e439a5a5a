// The selected link, and the ways of harming it.

#include "gui/fabric/parts.hpp"
#include "views/panels/fabric/fabric_words.hpp"

namespace rdmalab::gui {
namespace {

using views::LinkHarm;

struct HarmChoice {
    std::string label;
    LinkHarm harm;
};

void set_faults_later(Frame& frame, std::vector<std::string> faults) {
    frame.later([kept = std::move(faults)](Session& session) { session.set_faults(kept); });
}

/// A click on the choice that is in force goes back to `without`.
void draw_harm_choices(Frame& frame, Rect& page, const views::LinkFaults& faults,
                       const std::string& id, const std::vector<HarmChoice>& choices,
                       const LinkHarm& without) {
    constexpr float heading_width = 66;
    if (choices.empty()) {
        return;
    }
    Rect row = page.cut_top(22, 4);
    const Rect heading = row.cut_left(heading_width);
    frame.canvas.text(heading, frame.say(id), faint_pen);
    for (const auto& [label, harm] : choices) {
        const bool in_force = harm == faults.harm();
        const Button choice{.label = label,
                            .hint = frame.say(id + ".hint"),
                            .look = in_force ? Button::Look::Primary : Button::Look::Plain};
        if (button_width(frame.canvas, choice) > row.width) {
            row = page.cut_top(22, 4);
            row.cut_left(heading_width);
        }
        if (button_at_left(frame.canvas, row, choice)) {
            set_faults_later(frame, faults.with(in_force ? without : harm));
        }
    }
}

template <class T>
LinkHarm harm_with(LinkHarm harm, T LinkHarm::* member, std::type_identity_t<T> value) {
    harm.*member = value;
    return harm;
}

std::vector<HarmChoice> slower_ethernet_rates(LinkHarm harm, fabric::LinkRate best) {
    std::vector<HarmChoice> choices;
    for (const fabric::LinkRate rate : fabric::ethernet_rates) {
        if (rate != best && rate.generation <= best.generation && rate.width <= best.width) {
            harm.width = rate.width;
            harm.generation = rate.generation;
            choices.push_back({to_text(rate), harm});
        }
    }
    return choices;
}

void draw_degradations(Frame& frame, Rect& page, const views::LinkFaults& faults,
                       fabric::LinkRate best) {
    const LinkHarm now = faults.harm();
    std::vector<HarmChoice> widths;
    for (const auto& [width, name] : names(best.width)) {
        if (width < best.width) {
            widths.push_back({std::string(name), harm_with(now, &LinkHarm::width, width)});
        }
    }
    std::vector<HarmChoice> speeds;
    for (const auto& [speed, name] : names(best.generation)) {
        if (speed < best.generation) {
            speeds.push_back({std::string(name), harm_with(now, &LinkHarm::generation, speed)});
        }
    }
    if (best.is_ethernet()) { // Its lanes and their speed go together, in a few named rates.
        widths.clear();
        speeds = slower_ethernet_rates(now, best);
    }
    std::vector<HarmChoice> errors;
    for (const double rate : {1e-8, 1e-6, 1e-5}) {
        errors.push_back(
            {fmt::format("{:g}", rate), harm_with(now, &LinkHarm::bit_error_rate, rate)});
    }
    draw_harm_choices(frame, page, faults, "harm.width", widths,
                      harm_with(now, &LinkHarm::width, std::nullopt));
    draw_harm_choices(
        frame, page, faults, "harm.speed", speeds,
        harm_with(best.is_ethernet() ? harm_with(now, &LinkHarm::width, std::nullopt) : now,
                  &LinkHarm::generation, std::nullopt));
    draw_harm_choices(frame, page, faults, "harm.errors", errors,
                      harm_with(now, &LinkHarm::bit_error_rate, 0));
}

void draw_harms(Frame& frame, Walkthrough& walk, Rect& page, LinkId link) {
    const views::LinkFaults faults = walk.link_faults(link);
    const views::LinkStatus status = walk.fabric().link(link);
    Rect row = page.cut_top(26, 6);
    Button cut = frame.button_for(Command::Cut, frame.say("harm.cut"));
    cut.look = Button::Look::Danger;
    cut.enabled = status.up() && !faults.harm().cut;
    frame.offer_at_left(row, Command::Cut, cut);
    if (button_at_left(frame.canvas, row,
                       {.label = frame.say("harm.restore"),
                        .hint = frame.say("harm.restore.hint"),
                        .enabled = faults.can_restore()})) {
        set_faults_later(frame, faults.restored());
    }
    if (faults.is_pending()) {
        notice(frame.canvas, page, Tone::Busy, "", frame.say("harm.pending"));
    }
    draw_degradations(frame, page, faults, status.degraded_from.value_or(status.rate));
}

} // namespace

void draw_link_panel(Frame& frame, Walkthrough& walk, LinkId link, Rect box) {
    Canvas& canvas = frame.canvas;
    draw_selection_title(frame, box, frame.say("link"));
    canvas.scroll("link", box, card_margin, [&](Rect& page) {
        page.cut_top(6);
        paragraph(canvas, page, views::describe_ends(walk.cabling(), link, frame.language),
                  {Face::Label});
        for (const std::string& line :
             views::describe_link(walk.fabric(), walk.traffic(), link,
                                  frame.session.explorer().span(walk), frame.language)) {
            paragraph(canvas, page, line, {Face::Small});
        }
        page.cut_top(8);
        if (frame.session.can_change_links()) {
            draw_harms(frame, walk, page, link);
        }
        if (frame.session.explorer().workspace() == Workspace::Credits) {
            draw_buffers(frame, walk, page,
                         std::array{walk.cabling()[link].a, walk.cabling()[link].b});
        }
    });
}

} // namespace rdmalab::gui
