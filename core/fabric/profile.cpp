#include "core/fabric/profile.hpp"

#include "core/base/file_format.hpp"
#include "core/base/json_codec.hpp"
#include "core/base/overloaded.hpp"
#include "core/fabric/field_keys.hpp"
#include "core/fabric/reading.hpp"

#include <algorithm>
#include <array>

namespace rdmalab::fabric {
namespace {

using namespace std::string_view_literals;

constexpr FileFormat profile_format{"rdmalab-profile", 1};

struct ProfileFile {
    std::string_view path;
    std::string_view text;
};

constexpr auto profile_files = std::to_array<ProfileFile>({
#include "profile_files.inc"
});

const Profile* find_built_in(const std::vector<Profile>& profiles, std::string_view name) {
    const auto found = std::ranges::find_if(profiles, [&](const Profile& profile) {
        return equal_ignoring_case(profile.name, trim(name));
    });
    return found == profiles.end() ? nullptr : &*found;
}

/// The value of an entry, which must say where it comes from.
const json::Value& vouched_value(const json::Value& entry, std::string_view key,
                                 const json::Value* sources) {
    if (!entry.is<json::Object>()) {
        entry.fail(fmt::format(R"({0} has no source; write "{0}": {{"value": {1}, "source": NAME}})"
                               R"( or {{"value": {1}, "estimate": "how you came to it"}})",
                               key, json::dump(entry)));
    }
    entry.allow_only({"value", "source", "estimate"});
    const json::Value* source = entry.find("source");
    const json::Value* estimate = entry.find("estimate");
    if (source == nullptr && (estimate == nullptr || trim(estimate->string()).empty())) {
        entry.fail(fmt::format(
            R"({} needs a "source", or an "estimate" that says how you came to it)", key));
    }
    if (source != nullptr) {
        const json::Value* cited = sources != nullptr ? sources->find(source->string()) : nullptr;
        if (cited == nullptr || trim(cited->string()).empty()) {
            source->fail(fmt::format(R"({} cites '{}', which "sources" does not describe)", key,
                                     source->string()));
        }
    }
    return entry.at("value");
}

// Each of these refuses what the model could not run with.

void check_profile_value(const json::Value& json, std::string_view key, Duration time) {
    if (!json.is<std::string>() || time > 1s) {
        json.fail(fmt::format(R"({} must be a time of up to 1s with its unit, as "150ns")", key));
    }
    if (time == Duration{} && key == "poll") {
        json.fail("poll must take some time, or a loop of polls would never let any pass");
    }
}

void check_profile_value(const json::Value& json, std::string_view key, std::uint32_t number) {
    const bool may_be_zero = key == "device_id" || key == "blueflame" || key == "scatter_to_cqe" ||
                             key == "max_inline" || key.starts_with("max_srq");
    std::uint32_t most = 1U << 16U;
    if (key == "device_id" || key == "max_rd_atomic") {
        most = key == "device_id" ? UINT16_MAX : UINT8_MAX;
    } else if (key.starts_with("max_") || key == "qp_cache") {
        most = key == "max_message" ? 1U << 31U : 1U << 24U;
    }
    if ((number == 0 && !may_be_zero) || number > most) {
        json.fail(fmt::format("{} must be from {} to {}", key, may_be_zero ? 0 : 1, most));
    }
}

template <class T>
void check_profile_value(const json::Value& json, std::string_view key, const T& value) {
    if constexpr (requires { value.empty(); }) {
        if (value.empty()) {
            json.fail(fmt::format("{} must list at least one", key));
        }
        // A trace may give a value by its code, but the model knows only those with a name.
        for (const json::Value& entry : json.array()) {
            read_name<typename T::value_type>(entry, key);
        }
    }
}

Profile read_profile(std::string name, const json::Value& file, const std::vector<Profile>& bases) {
    profile_format.check(file);
    std::vector<std::string> keys{"format", "version", "name", "about", "base", "sources"};
    for (const std::string_view key : split(Profile::field_list, ',')) {
        keys.emplace_back(key);
    }
    file.allow_only(keys);

    Profile profile;
    const json::Value* base = file.find("base");
    if (base != nullptr) {
        const Profile* found = find_built_in(bases, base->string());
        if (found == nullptr) {
            base->fail(unknown_choice("profile", base->string(), profile_names()));
        }
        profile = *found;
    }
    profile.name = std::move(name);
    profile.visit_fields([&](std::string_view key, auto& field) {
        if (const json::Value* entry = file.find(key)) {
            const json::Value& value = vouched_value(*entry, key, file.find("sources"));
            if constexpr (std::is_same_v<decltype(field), std::uint32_t&>) {
                read_field(value, key, field);
            } else {
                json::decode(value, field);
            }
            check_profile_value(value, key, field);
        } else if (base == nullptr) {
            file.fail(fmt::format(
                R"({} is missing; give it, or take the rest from a profile with "base": "cx5")",
                key));
        }
    });
    return profile;
}

const std::vector<Profile>& built_in_profiles() {
    static const auto profiles = [] {
        std::vector<Profile> read;
        for (const auto& [path, text] : profile_files) {
            read.push_back(read_profile(std::filesystem::path(path).stem().string(),
                                        json::parse(text, path), {}));
        }
        return read;
    }();
    return profiles;
}

} // namespace

PcieSlot Profile::trained_in(std::optional<PcieSlot> slot) const {
    const PcieSlot given = slot.value_or(usual_pcie);
    return {std::min(given.generation, best_pcie.generation),
            std::min(given.lanes, best_pcie.lanes)};
}

std::vector<std::string> profile_names() {
    std::vector<std::string> listed;
    for (const ProfileFile& file : profile_files) {
        listed.push_back(std::filesystem::path(file.path).stem().string());
    }
    return listed;
}

Profile find_profile(std::string_view name, std::string_view place) {
    return find_profile(name, place, Reading{});
}

Profile find_profile(std::string_view name, std::string_view place, const Reading& reading) {
    if (const Profile* found = find_built_in(built_in_profiles(), name)) {
        return *found;
    }
    const std::filesystem::path path = reading.folder / name;
    if (name.find_first_of("/.") == std::string_view::npos && !reading.has_file(path)) {
        throw InputError(place, unknown_choice("adapter", name, profile_names()) +
                                    "; or give the path of a profile");
    }
    return read_profile(path.string(), json::parse(reading.read_file(path), path.string()),
                        built_in_profiles());
}

json::Value to_json(const Profile& profile) {
    if (find_built_in(built_in_profiles(), profile.name) != nullptr) {
        return profile.name;
    }
    json::Value file =
        json::Object{{"name", profile.name}, {"sources", json::Object{{"file", profile.name}}}};
    const Overloaded written{[](Duration time) { return json::Value(exact_text(time)); },
                             [](const auto& other) { return json::to_json(other); }};
    profile.visit_fields([&](std::string_view key, const auto& field) {
        file.add(std::string(key), json::Object{{"value", written(field)}, {"source", "file"}});
    });
    return file;
}

Profile profile_from_json(const json::Value& json) {
    if (json.is<std::string>()) {
        return find_profile(json.string(), json.place());
    }
    const json::Value& name = json.at("name");
    if (find_built_in(built_in_profiles(), name.string()) != nullptr) {
        name.fail(fmt::format("'{}' is built in; give this profile another name", name.string()));
    }
    return read_profile(name.string(), json, built_in_profiles());
}

const Profile& default_profile(Generation generation) {
    std::string_view name = "cx2";
    switch (generation) {
    case Generation::Fdr10:
    case Generation::Fdr: name = "cx3"; break;
    case Generation::Edr: name = "cx5"; break;
    case Generation::Hdr: name = "cx6"; break;
    case Generation::Ndr: name = "cx7"; break;
    default: break;
    }
    return *find_built_in(built_in_profiles(), name);
}

} // namespace rdmalab::fabric
