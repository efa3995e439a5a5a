#include "core/fabric/adapter_keys.hpp"

#include "core/fabric/profile.hpp"
#include "core/fabric/settings.hpp"

namespace rdmalab::fabric {
namespace {

std::shared_ptr<const Profile> profile_named(const json::Value& name, Reading& reading) {
    std::shared_ptr<const Profile>& profile = reading.profiles[name.string()];
    if (!profile) {
        const std::filesystem::path path(name.string());
        const bool is_file = path.has_parent_path() || path.has_extension();
        profile = std::make_shared<const Profile>(find_profile(
            is_file ? (reading.folder / path).string() : name.string(), name.place(), reading));
    }
    return profile;
}

} // namespace

void read_adapter_keys(const json::Value& settings, Node& adapter, Reading& reading,
                       std::size_t turn) {
    if (const json::Value* names = settings.find("adapter")) {
        adapter.adapter = profile_named(dealt(*names, "adapter", turn), reading);
    }
    if (const json::Value* slots = settings.find("pcie")) {
        const json::Value slot = dealt(*slots, "pcie", turn);
        adapter.pcie = parse_pcie_slot(slot.text());
        if (!adapter.pcie) {
            slot.fail(not_a_pcie_slot(slot.text()));
        }
    }
}

void read_adapter_keys(const json::Value& settings, Fabric& fabric, Reading& reading) {
    for (Node& node : fabric.nodes) {
        if (node.host) {
            read_adapter_keys(settings, node, reading, node.host->value);
        }
    }
}

} // namespace rdmalab::fabric
