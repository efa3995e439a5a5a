#include "cli/command.hpp"
#include "cli/commands/fabric_reports.hpp"
#include "cli/commands/platform_export.hpp"
#include "cli/output.hpp"
#include "cli/settings.hpp"
#include "core/fabric/writers.hpp"
#include "views/terminal/fabric_ethernet.hpp"
#include "views/terminal/fabric_text.hpp"

#include <iostream>

namespace rdmalab::cli {
namespace {

enum class FabricFormat : std::uint8_t { Json, Ibnetdiscover, Dot, Simgrid };
constexpr auto names(FabricFormat /*tag*/) {
    using enum FabricFormat;
    return std::to_array<Name<FabricFormat>>(
        {{Json, "json"}, {Ibnetdiscover, "ibnetdiscover"}, {Dot, "dot"}, {Simgrid, "simgrid"}});
}

Exit show_fabric(const Arguments& arguments, views::Screen& screen) {
    const fabric::LoadedFabric loaded = load_fabric(arguments.operands.at(0));
    if (arguments.has("--json")) {
        print(report_of(loaded, screen.language()));
    } else {
        views::show_fabric(screen, loaded.fabric, arguments.has("--all"));
    }
    return Exit::Success;
}

Exit convert_fabric(const Arguments& arguments, views::Screen& screen) {
    const auto format = arguments.named<FabricFormat>("--to", "format");
    if (!format) {
        throw InputError("fabric convert",
                         "--to is missing; choose one of " + join(all_names<FabricFormat>(), ", "));
    }
    const fabric::Fabric fabric = load_fabric(arguments.operands.at(0)).fabric;
    if (format == FabricFormat::Simgrid) {
        export_platform(arguments, fabric);
        return Exit::Success;
    }
    for (const std::string_view option : {"--hosts", "--hostfile"}) {
        if (arguments.has(option)) {
            throw InputError(option, "this is only for --to simgrid");
        }
    }
    if (format == FabricFormat::Json) {
        print(to_json(fabric));
        return Exit::Success;
    }
    const std::string text =
        format == FabricFormat::Dot ? to_dot(fabric) : to_ibnetdiscover(fabric);
    for (const fabric::Link& link : fabric.links) {
        if (const std::string why = views::why_limited(fabric, link, screen.language());
            !why.empty()) {
            warn({why});
        }
    }
    if (const auto lost = lost_in_ibnetdiscover(fabric);
        format == FabricFormat::Ibnetdiscover && !lost.empty()) {
        warn({fmt::format("this format leaves out {}; --to json keeps everything",
                          join(lost, ", "))});
    }
    std::cout << text;
    return Exit::Success;
}

} // namespace

std::vector<Command> fabric_commands() {
    constexpr Option all{"--all", "", "List every host, switch and link"};
    return {{"fabric", "Look at a fabric"},
            {"fabric show",
             "Show hosts, switches and links",
             {operand::fabric},
             {option::json, all},
             show_fabric},
            {"fabric convert",
             "Print a fabric in another format",
             {operand::fabric},
             {{"--to", "json|ibnetdiscover|dot|simgrid", "For rdmalab, ibsim, Graphviz or smpirun"},
              {"--hostfile", "FILE", "simgrid: save the host file too", Option::Kind::Output},
              {"--hosts", "N|A,B,...", "simgrid: only the first N hosts, or these"}},
             convert_fabric}};
}

} // namespace rdmalab::cli
