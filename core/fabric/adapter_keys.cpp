#include "core/fabric/adapter_keys.hpp"

#include "core/fabric/field_keys.hpp"
#include "core/fabric/profile.hpp"

namespace rdmalab::fabric {
namespace {

std::shared_ptr<const Profile> profile_named(const json::Value& name, Reading& reading) {
    const std::string given(trim(name.string()));
    std::shared_ptr<const Profile>& profile = reading.profiles[given];
    if (!profile) {
        profile = std::make_shared<const Profile>(find_profile(given, name.place(), reading));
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
        read_field(dealt(*slots, "pcie", turn), "pcie", adapter.pcie.emplace());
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
