#include "gui/screen.hpp"

#include "core/base/errors.hpp"
#include "gui/panels.hpp"
#include "views/panels/layout.hpp"

#include <imgui.h>

namespace rdmalab::gui {
namespace {

void draw_panels(Frame& frame, Rect screen) {
    const Arrangement& arrangement = frame.session.arrangement();
    views::Walkthrough* walk = frame.session.walkthrough();
    const views::ScreenLayout layout = views::lay_out(
        screen, {walk != nullptr ? walk->map().rows() : 1, arrangement.packets_enlarged});
    frame.canvas.fill(screen, colour::desk);
    frame.canvas.set_live(arrangement.overlay == Overlay::None);
    draw_header(frame, layout.header);
    if (walk == nullptr) {
        Rect page = Rect::around(screen.centre(), 480, 200);
        draw_run_status(frame, page);
    } else {
        Rect column = layout.lesson;
        draw_run_status(frame, column);
        draw_lesson(frame, *walk, column);
        if (!arrangement.packets_enlarged) {
            draw_fabric(frame, *walk, layout.fabric);
            draw_hosts(frame, *walk, layout.hosts);
        }
        draw_ladder(frame, *walk, layout.ladder);
        draw_details(frame, *walk, layout.details);
        draw_transport(frame, *walk, layout.transport);
    }
    frame.canvas.set_live(true);
    draw_overlay(frame, screen);
    draw_hint(frame.canvas, screen);
}

} // namespace

std::string Frame::say(std::string_view id, const views::Details& details) const {
    return views::text("gui." + std::string(id), language, details);
}

void Frame::later(Command command) {
    later([command](Session& owner) { perform(command, owner); });
}

Button Frame::button_for(Command command, std::string label, std::optional<Icon> icon) const {
    const Binding& binding = binding_of(command);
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

void Frame::select(PacketId packet) {
    later([packet](Session& owner) {
        owner.walkthrough()->player().pause();
        owner.selection() = {
            .packet = packet, .host = owner.selection().host, .tab = DetailsTab::Packet};
    });
}

Screen::Screen(Session& session)
    : session_(&session), context_(ImGui::CreateContext(), &ImGui::DestroyContext) {
    ImGui::SetCurrentContext(context_.get());
    ImGui::GetIO().IniFilename = nullptr;
    session.arrangement().has_chinese = fonts_.has_chinese();
    if (session.arrangement().language == Language::Chinese && !fonts_.has_chinese()) {
        throw MissingFacility("the GUI has no font for Chinese. Install fonts-wqy-microhei");
    }
}

bool Screen::prepare(Size size) {
    scale_ = views::scale_for(size.width, size.height);
    ImGui::GetIO().DisplaySize = {static_cast<float>(size.width), static_cast<float>(size.height)};
    return fonts_.update(scale_);
}

void Screen::draw(double seconds, std::span<const Key> keys) {
    if (!canvas_.typing()) {
        for (const Key key : keys) {
            press(key, *session_);
            canvas_.hide_hints_until_pointer_moves();
        }
    }
    session_->update(seconds);
    ImGui::GetIO().DeltaTime = std::max(static_cast<float>(seconds), 1e-4F);
    Arrangement& arrangement = session_->arrangement();
    Frame frame{canvas_, *session_, arrangement.language};
    canvas_.frame(scale_, [&](Rect screen) { draw_panels(frame, screen); });
    arrangement.focus_field = false;
    arrangement.pages_to_turn = 0;
    for (const auto& wish : frame.wishes) {
        wish(*session_);
    }
}

} // namespace rdmalab::gui
