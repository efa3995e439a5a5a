#include "core/fabric/adapter_keys.hpp"
#include "core/fabric/captures/capture.hpp"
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
    const std::string typed = as_typed(source);
    const std::string head = lower_case(trim(std::string_view(typed).substr(0, typed.find(':'))));
    return !head.empty() && std::ranges::count(shape_names(), head) == 0 &&
           (head.find_first_of("/.") != std::string::npos ||
            reading.has_file(reading.folder / source));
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

/// Whether it begins as JSON does, after any comments and a Markdown fence.
bool is_json(std::string_view text) {
    while (!text.empty()) {
        const std::string_view line = pop_line(text);
        if (!line.empty() && !line.starts_with('#') && !line.starts_with("```")) {
            return line.starts_with('{') || line.starts_with("//") || line.starts_with("/*");
        }
    }
    return false;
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

LoadedFabric parse_lines(std::string_view text, const std::string& file) {
    if (trim(text).empty()) {
        throw InputError(file, fmt::format("the file is empty; {}", formats_read));
    }
    if (is_hpcc_topology(text)) {
        return parse_hpcc_topology(text, file);
    }
    std::size_t lines = 0;
    for (std::string_view rest = text; !rest.empty();) {
        ++lines;
        const std::string_view line = pop_line(rest);
        if (const CaptureParser parser = line.empty() ? nullptr : parser_for(line)) {
            return to_fabric(parser(text, file));
        }
    }
    if (text.find(R"("hosts")") != std::string_view::npos) {
        throw InputError(file + ":1", "a JSON fabric is one object; remove what is around it");
    }
    const bool has_rules = text.find(':') != std::string_view::npos && trim(text).ends_with(';');
    throw InputError(fmt::format("{}:{}", file, lines),
                     fmt::format("the file ends without a node, so this is not a fabric; {}",
                                 has_rules
                                     ? "give a partitions.conf as a key, as in pair:partitions=FILE"
                                     : formats_read));
}

LoadedFabric parse_any(std::string_view text, const std::string& file, const Reading& reading) {
    return is_json(text) ? parse_json_fabric(text, file, reading)
                         : parse_lines(as_plain_lines(text, file), file);
}

} // namespace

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
    warn_of_spare_entries(settings, fabric, reading);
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
