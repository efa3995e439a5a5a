#pragma once

#include "core/fabric/fabric.hpp"

#include <functional>
#include <map>

namespace rdmalab::fabric {

/// What the readers of one fabric's keys share.
struct Reading {
    /// Where the paths among the keys start from.
    std::filesystem::path folder{};
    std::vector<std::string> warnings{};
    /// By the name that was given, so that all adapters of a kind share one.
    std::map<std::string, std::shared_ptr<const Profile>> profiles{};
    /// For a fabric that must not reach the reader's own files, as that of someone else's lesson:
    /// this stands in for the disk. It gives a file's text, or null.
    std::function<const std::string*(const std::string& name)> find_file{};

    bool has_file(const std::filesystem::path& path) const;
    /// Throws InputError.
    std::string read_file(const std::filesystem::path& path) const;
};

// As those without a Reading.
Fabric from_json(const json::Value& json, Reading& reading);
LoadedFabric load(const std::string& source, Reading reading);
LoadedFabric with_keys(LoadedFabric loaded, std::string_view keys, Reading reading);
Profile find_profile(std::string_view name, std::string_view place, const Reading& reading);

/// Adds "PLACE: ODDITY", unless there are so many already that nobody would read it.
void add_warning(std::vector<std::string>& warnings, std::string_view place,
                 std::string_view oddity);

} // namespace rdmalab::fabric
