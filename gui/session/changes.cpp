// The changes that run a lesson again: of its backend, its parameters and its faults.

#include "gui/session/job.hpp"

#include <algorithm>

namespace rdmalab::gui {
namespace {

using trace::BackendKind;

constexpr std::string_view drop_prefix = "drop:packet=";

void forget_drops_from(PacketId first, std::vector<std::string>& faults) {
    std::erase_if(faults, [&](const std::string& fault) { return dropped_by(fault) >= first; });
}

} // namespace

std::optional<PacketId> dropped_by(std::string_view fault) {
    const auto number = fault.starts_with(drop_prefix)
                            ? parse_unsigned(fault.substr(drop_prefix.size()))
                            : std::nullopt;
    return number ? std::optional(PacketId{*number}) : std::nullopt;
}

Session::Request Session::again() const {
    return {lesson(), settings()};
}

void Session::use_backend(BackendKind wanted) {
    if (wanted == backend()) {
        dismiss();
    } else if (can_run_on(wanted) && (!job_ || job_->progress().backend != wanted)) {
        Request request = again();
        const bool simulated = wanted == BackendKind::Simulator;
        request.settings.backend = wanted;
        request.settings.faults.clear();
        request.settings.fabric = simulated ? first_settings_.fabric : std::nullopt;
        request.settings.devices = simulated ? std::vector<std::string>{} : first_settings_.devices;
        request.settings.gid_index = simulated ? std::nullopt : first_settings_.gid_index;
        start(std::move(request));
    }
}

void Session::set_parameter(const std::string& name, const std::string& value) {
    Request request = again();
    request.parameter = name;
    const auto& usual = walkthrough_->scenario_run().usual_values;
    const std::string typed(trim(value));
    if (typed.empty() || (usual.contains(name) && usual.at(name) == typed)) {
        request.settings.parameters.erase(name);
    } else {
        request.settings.parameters[name] = typed;
    }
    if (request.settings.parameters != settings().parameters) {
        start(std::move(request));
    }
    failure_.reset();
}

bool Session::can_drop(PacketId packet) {
    const views::PacketStory* story = walkthrough_->index().packet(packet);
    return backend() == BackendKind::Simulator && can_run_on(BackendKind::Simulator) && !job_ &&
           story != nullptr && story->sent.value >= walkthrough_->scenario_run().steps[0].begin &&
           !std::ranges::binary_search(drops(), packet) &&
           !(story->dropped && story->dropped->value < walkthrough_->player().stop().cursor);
}

void Session::drop(PacketId packet) {
    if (!can_drop(packet)) {
        return;
    }
    Request request = again();
    auto& faults = request.settings.faults[walkthrough_->scenario().name];
    forget_drops_from(packet, faults);
    faults.push_back(fmt::format("{}{}", drop_prefix, packet.value));
    request.resume = {walkthrough_->player().stop().step,
                      walkthrough_->index().packet(packet)->sent};
    start(std::move(request));
}

std::vector<PacketId> Session::drops() const {
    std::vector<PacketId> packets;
    const auto& faults = walkthrough_->run().settings.faults;
    if (const auto own = faults.find(walkthrough_->scenario().name); own != faults.end()) {
        for (const std::string& fault : own->second) {
            if (const auto packet = dropped_by(fault)) {
                packets.push_back(*packet);
            }
        }
    }
    std::ranges::sort(packets);
    return packets;
}

void Session::undo_drop(PacketId packet) {
    Request request = again();
    forget_drops_from(packet, request.settings.faults[walkthrough_->scenario().name]);
    start(std::move(request));
}

bool Session::can_change_links() const {
    return backend() == BackendKind::Simulator && can_run_on(BackendKind::Simulator);
}

void Session::set_faults(std::vector<std::string> faults) {
    Request request = again();
    request.settings.faults[walkthrough_->scenario().name] = std::move(faults);
    start(std::move(request));
}

bool Session::has_changes() const {
    return !settings().parameters.empty() ||
           std::ranges::any_of(settings().faults,
                               [](const auto& entry) { return !entry.second.empty(); });
}

void Session::undo_changes() {
    failure_.reset();
    if (has_changes()) {
        Request request = again();
        request.settings.parameters.clear();
        request.settings.faults.clear();
        start(std::move(request));
    }
}

} // namespace rdmalab::gui
