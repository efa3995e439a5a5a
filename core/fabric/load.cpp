#include "core/base/files.hpp"
#include "core/fabric/adapter_keys.hpp"
#include "core/fabric/capture.hpp"
#include "core/fabric/hpcc.hpp"
#include "core/fabric/link_keys.hpp"
#include "core/fabric/node_keys.hpp"
#include "core/fabric/settings.hpp"
#include "core/fabric/shapes.hpp"
#include "core/fabric/subnet_keys.hpp"
#include "core/fabric/subnets.hpp"

#include <algorithm>

namespace rdmalab::fabric {
namespace {

constexpr std::string_view formats_read = "give the output of ibnetdiscover or iblinkinfo, an "
                                          "ibsim net file, HPCC's topology.txt or a JSON fabric";

/// A shape's name wins over a file of that name, which ./pair still reaches.
bool names_a_file(const std::string& source, const Reading& reading) {
    const std::string head = lower_case(trim(std::string_view(source).substr(0, source.find(':'))));
    return !head.empty() && std::ranges::count(shape_names(), head) == 0 &&
           (head.find_first_of("/.") != std::string::npos ||
            reading.has_file(reading.folder / source));
}

/// Without a terminal's colours, and with blanks for the no-break spaces of a web page.
std::string as_typed(std::string_view text) {
    std::string plain;
    plain.reserve(text.size());
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] == '\x1b' && text.substr(at + 1).starts_with('[')) {
            const std::size_t last = text.find_first_not_of("0123456789;", at + 2);
            at = last < text.size() && text[last] != '\n' ? last : at;
        } else if (text[at] == '\xc2' && text.substr(at + 1).starts_with('\xa0')) {
            plain += ' ';
            ++at;
        } else {
            plain += text[at];
        }
    }
    return plain;
}

using CaptureParser = Capture (*)(std::string_view text, std::string file);

/// For the format that this line gives away, if any.
CaptureParser parser_for(std::string_view line) {
    const std::string lower = lower_case(line);
    const auto has = [&](std::string_view part) { return lower.find(part) != std::string::npos; };
    const auto begins = [&](std::initializer_list<std::string_view> types) {
        return std::ranges::any_of(types, [&](std::string_view type) {
            return lower.starts_with(type) &&
                   trim(line.substr(type.size())).find_first_of("0123456789") == 0;
        });
    };
    if (line.starts_with('#')) {
        return nullptr;
    }
    if (has("==(") && has("]")) {
        return parse_iblinkinfo;
    }
    if (begins({"sw", "ca", "rt"}) && has("0x") && lower.find("0x") < lower.find('"')) {
        return parse_ibnetdiscover_ports;
    }
    return begins({"switch", "hca", "ca", "rt"}) && has("\"") ? parse_ibnetdiscover : nullptr;
}

LoadedFabric parse_json_fabric(std::string_view text, const std::string& file, Reading reading) {
    if (text.substr(0, text.find('\n')).find("\"rdmalab-trace\"") != std::string::npos) {
        throw InputError(file, fmt::format("this is a trace, not a fabric; {}", formats_read));
    }
    const json::Value json = json::parse(text, file);
    reading.folder = std::filesystem::path(file).parent_path();
    LoadedFabric loaded{from_json(json, reading), std::move(reading.warnings)};
    if (loaded.fabric.nodes.empty()) {
        json.fail(R"(the fabric is empty; list its "hosts", "switches" and "links")");
    }
    loaded.fabric.name = file;
    return loaded;
}

LoadedFabric parse_any(std::string_view text, const std::string& file, const Reading& reading) {
    const std::string_view start = trim(text);
    if (start.starts_with('{') || start.starts_with("//") || start.starts_with("/*")) {
        return parse_json_fabric(text, file, reading);
    }
    if (start.empty()) {
        throw InputError(file, fmt::format("the file is empty; {}", formats_read));
    }
    const std::string plain = as_typed(text);
    if (is_hpcc_topology(plain)) {
        return parse_hpcc_topology(plain, file);
    }
    const std::vector<std::string_view> lines = split(plain, '\n');
    for (const std::string_view line : lines) {
        if (const CaptureParser parser = parser_for(line)) {
            return to_fabric(parser(plain, file));
        }
    }
    const bool has_rules = start.find(':') != std::string_view::npos && start.ends_with(';');
    throw InputError(fmt::format("{}:{}", file, lines.size() - (lines.back().empty() ? 1 : 0)),
                     fmt::format("the file ends without a node, so this is not a fabric; {}",
                                 has_rules
                                     ? "give a partitions.conf as a key, as in pair:partitions=FILE"
                                     : formats_read));
}

} // namespace

bool Reading::has_file(const std::filesystem::path& path) const {
    std::error_code ignored;
    return find_file ? find_file(path) != nullptr : std::filesystem::exists(path, ignored);
}

std::string Reading::read_file(const std::filesystem::path& path) const {
    if (!find_file) {
        return read_text_file(path);
    }
    if (const std::string* text = find_file(path)) {
        return *text;
    }
    throw InputError("", fmt::format("the lesson's own folder has no file '{}'", path.string()));
}

LoadedFabric with_keys(LoadedFabric loaded, std::string_view keys, Reading reading) {
    Fabric& fabric = loaded.fabric;
    const bool has_keys = fabric.name.find('=') != std::string::npos;
    fabric.name += fmt::format("{}{}", has_keys ? ',' : ':', keys);
    const json::Value settings =
        parse_settings(fmt::format(":{}", keys), fmt::format("fabric '{}'", fabric.name)).values;
    settings.allow_only(subnet_keys_and(all_node_keys_and(link_keys_and({}))));
    const bool had_infiniband = fabric.has(LinkLayer::InfiniBand);
    for (Link& link : fabric.links) {
        link = read_link_keys(settings, link);
    }
    read_node_keys(settings, fabric);
    check_rate_keys(settings, fabric, fabric.links);
    fit_rates_to_ports(fabric);
    reading.warnings = std::move(loaded.warnings);
    read_adapter_keys(settings, fabric, reading);
    std::erase_if(fabric.managers, [&](const ManagerSettings& manager) {
        return fabric.tech_of(manager.port) != Tech::Ib;
    });
    if (!had_infiniband) {
        add_usual_managers(fabric);
    }
    read_subnet_keys(settings, fabric, reading);
    return {std::move(fabric), std::move(reading.warnings)};
}

LoadedFabric with_keys(LoadedFabric loaded, std::string_view keys,
                       const std::filesystem::path& folder) {
    return with_keys(std::move(loaded), keys, Reading{.folder = folder});
}

LoadedFabric parse(std::string_view text, const std::string& file) {
    return parse_any(text, file, {});
}

LoadedFabric load(const std::string& source, Reading reading) {
    const auto parse_file = [&](const std::string& name) {
        return parse_any(reading.read_file(reading.folder / name), reading.folder / name, reading);
    };
    const std::size_t equals = source.find('=');
    const std::size_t colon = source.rfind(':', equals);
    if (equals != std::string::npos && colon != std::string::npos &&
        !reading.has_file(reading.folder / source) &&
        names_a_file(source.substr(0, colon), reading)) {
        return with_keys(parse_file(source.substr(0, colon)), source.substr(colon + 1), reading);
    }
    if (names_a_file(source, reading)) {
        return parse_file(source);
    }
    return {make_shape(source.empty() ? "pair" : source, reading), std::move(reading.warnings)};
}

LoadedFabric load(const std::string& source, const std::filesystem::path& folder) {
    return load(source, Reading{.folder = folder});
}

} // namespace rdmalab::fabric
