#include "gui/panels/panels.hpp"

namespace rdmalab::gui {

std::string Frame::say(std::string_view id, const views::Details& details) const {
    return views::text("gui." + std::string(id), language, details);
}

void Frame::later(Command command) {
    later([command](Session& owner) { perform(command, owner); });
}

Button Frame::button_for(Command command, std::string label, std::optional<Icon> icon) const {
    return button_for(binding_of(command), std::move(label), icon);
}

Button Frame::button_for(const Binding& binding, std::string label,
                         std::optional<Icon> icon) const {
    return {std::move(label), icon, std::string(binding.cap),
            fmt::format("{} ({})", say(fmt::format("key.{}", binding.name)), binding.cap)};
}

void Frame::offer_at_left(Rect& row, Command command, const Button& button) {
    if (button_at_left(canvas, row, button)) {
        later(command);
    }
}

void Frame::offer_at_right(Rect& row, Command command, const Button& button) {
    if (button_at_right(canvas, row, button)) {
        later(command);
    }
}

void Frame::scroll_by_pages(const std::string& name, Rect box, float margin,
                            const std::function<void(Rect&)>& draw) {
    canvas.scroll_by(name,
                     0.8F * box.height * static_cast<float>(session.arrangement().pages_to_turn));
    canvas.scroll(name, box, margin, draw);
}

void Frame::select(PacketId packet) {
    later([packet](Session& owner) {
        owner.walkthrough()->player().pause();
        owner.selection() = {
            .packet = packet, .host = owner.selection().host, .tab = DetailsTab::Packet};
    });
}

void Frame::select(views::LinkId link) {
    explore([link](views::Explorer& explorer, const views::Walkthrough& walk) {
        if (explorer.workspace() == views::Workspace::Hosts) {
            explorer.show(views::Workspace::Map, walk);
        }
        explorer.selection() = {.link = link};
    });
}

void Frame::explore(std::function<void(views::Explorer&, const views::Walkthrough&)> wish) {
    later(
        [kept = std::move(wish)](Session& owner) { kept(owner.explorer(), *owner.walkthrough()); });
}

} // namespace rdmalab::gui
