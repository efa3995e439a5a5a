#include "cli/settings.hpp"

#include "cli/language.hpp"
#include "cli/output.hpp"
#include "core/base/files.hpp"
#include "lessons/format/spelling.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

namespace rdmalab::cli {
namespace {

namespace fs = std::filesystem;
using trace::BackendKind;

std::string_view environment(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

Language language_of(const Arguments& arguments) {
    return arguments.named<Language>("--lang", "language").value_or(chosen_language());
}

std::size_t screen_width(int stream) {
    constexpr std::size_t narrowest = 40;
    // Longer lines are hard to read.
    constexpr std::size_t widest = 100;
    std::size_t width = views::ScreenOptions{}.width;
    if (winsize size{}; ioctl(stream, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
        width = std::min<std::size_t>(size.ws_col, widest);
    }
    constexpr std::size_t widest_asked = 1000;
    return std::clamp<std::size_t>(parse_unsigned(environment("COLUMNS")).value_or(width),
                                   narrowest, widest_asked);
}

void refuse_other_backends_options(const Arguments& arguments, BackendKind backend) {
    using Refusal = std::pair<std::string_view, std::string_view>;
    constexpr auto on_hardware =
        std::to_array<Refusal>({{"--fabric", "a real device is on the fabric that it is cabled to"},
                                {"--fault", "rdmalab cannot inject faults into a real device"},
                                {"--seed", "no seed decides what a real device does"}});
    for (const auto& [option, reason] : on_hardware) {
        if (backend == BackendKind::Hardware && arguments.has(option)) {
            throw InputError(option, fmt::format("{}; leave it out, or use --backend sim", reason));
        }
    }
    for (const std::string_view option :
         {"--device", "--gid-index", "--server", "--connect", "--port"}) {
        if (backend == BackendKind::Simulator && arguments.has(option)) {
            throw InputError(option,
                             "this is for a real device; add --backend hw, or leave it out");
        }
    }
}

std::optional<hw::Meeting> meeting_of(const Arguments& arguments) {
    using Role = hw::Meeting::Role;
    const auto server = arguments.value("--connect");
    if (arguments.has("--server") && server) {
        throw InputError("--server", "give this to one machine, and --connect to the other");
    }
    auto meeting = arguments.has("--server") ? hw::Meeting{.role = Role::Server}
                                             : hw::launched_meeting(environment);
    if (server) {
        // Under a launcher both tasks have the option, and the second is the server.
        const Role role = meeting ? meeting->role : Role::Client;
        meeting = {.role = role, .address = role == Role::Client ? *server : ""};
    }
    if (const auto port = arguments.number<std::uint16_t>("--port", 1)) {
        if (!meeting) {
            throw InputError("--port", "this goes with --server or --connect");
        }
        meeting->port = *port;
    }
    return meeting;
}

gui::Size parse_window_size(const std::string& given) {
    const std::string text = lower_case(given);
    const auto sides = split(text, 'x');
    const auto width = parse_unsigned(sides.front());
    const auto height = parse_unsigned(sides.back());
    if (sides.size() != 2 || !width || !height ||
        std::max(*width, *height) > std::numeric_limits<int>::max()) {
        throw InputError("--window-size",
                         fmt::format("'{}' is not a size; write it as 1280x720", given));
    }
    return {static_cast<int>(*width), static_cast<int>(*height)};
}

void check_output(std::string_view option, const fs::path& path) {
    if (path == "-") {
        if (option == "--csv") {
            return;
        }
        throw InputError(option, "name a file; only --csv takes '-' for standard output");
    }
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) {
        throw InputError(option, fmt::format("'{}' is a folder; name a file in it", path.string()));
    }
    if (path.has_parent_path() && !fs::is_directory(path.parent_path(), ignored)) {
        throw InputError(option, fmt::format("cannot write '{}': there is no folder '{}'",
                                             path.string(), path.parent_path().string()));
    }
    // Merely opening a pipe would end it for its reader.
    if (const auto status = fs::status(path, ignored);
        !fs::exists(status) || fs::is_regular_file(status)) {
        const OutputFile never_committed(path);
    }
}

/// Whether the command line also names `path` as a file to read.
bool is_an_input(const Arguments& arguments, const fs::path& path) {
    const auto reads_it = [&](std::string_view placeholder, const std::string& given) {
        std::error_code ignored;
        return (placeholder == "FILE" || placeholder == "WORK" ||
                placeholder.ends_with("FABRIC")) &&
               fs::is_regular_file(path, ignored) && fs::equivalent(given, path, ignored);
    };
    const Command& command = *arguments.command;
    for (std::size_t i = 0; i < std::min(command.operands.size(), arguments.operands.size()); ++i) {
        if (reads_it(command.operands[i].name, arguments.operands[i])) {
            return true;
        }
    }
    return std::ranges::any_of(command.options, [&](const Option& option) {
        const auto given = arguments.values(option.name);
        return option.kind != Option::Kind::Output && !given.empty() &&
               reads_it(option.value, given.front());
    });
}

views::ScreenOptions options_for(int stream, const Arguments& arguments) {
    return {.width = screen_width(stream),
            .colour = isatty(stream) == 1 && environment("NO_COLOR").empty() &&
                      environment("TERM") != "dumb",
            .language = language_of(arguments)};
}

} // namespace

views::ScreenOptions screen_options(const Arguments& arguments) {
    return options_for(STDOUT_FILENO, arguments);
}

views::ScreenOptions error_screen_options(const Arguments& arguments) {
    return options_for(STDERR_FILENO, arguments);
}

std::vector<Option> option::with_backends(std::vector<Option> own) {
    constexpr auto repeatable = Option::Kind::Repeatable;
    own.insert(own.end(),
               {{"--backend", "sim|hw", "The simulator (default), or a real device"},
                softroce,
                {"--fabric", "FABRIC", "sim: a file, or a shape such as star:hosts=4"},
                {"--seed", "N", "sim: decides all that is random (default 1)"},
                {"--fault", "SPEC", "sim: as drop:opcode=ack or link-down:node=h1", repeatable},
                {"--device", "NAME[:PORT]", "hw: once for all hosts, or once for each", repeatable},
                {"--gid-index", "N", "hw: the entry of the GID table to use"},
                {"--server", "", "hw: play h1, for a client on another machine"},
                {"--connect", "HOST", "hw: play h0, with the server on that machine"},
                {"--port", "N", "hw: the server's TCP port (default 18520)"}});
    return own;
}

BackendKind backend_of(const Arguments& arguments) {
    const auto backend =
        arguments.named<BackendKind>("--backend", "backend").value_or(BackendKind::Simulator);
    refuse_other_backends_options(arguments, backend);
    return backend;
}

void require_simulator(const Arguments& arguments) {
    if (arguments.named<BackendKind>("--backend", "backend") == BackendKind::Hardware) {
        throw InputError("--backend",
                         fmt::format("{} runs only in the simulator; to measure a real "
                                     "device, use rdmalab bench",
                                     arguments.command->name));
    }
}

std::uint64_t seed_of(const Arguments& arguments) {
    return arguments.number<std::uint64_t>("--seed").value_or(1);
}

std::vector<fabric::Fault> faults_of(const Arguments& arguments) {
    std::vector<fabric::Fault> faults;
    for (const std::string& text : arguments.values("--fault")) {
        faults.push_back(fabric::parse_fault(text));
    }
    return faults;
}

void warn_of_unused(const std::vector<fabric::Fault>& faults) {
    for (const fabric::Fault& fault : faults) {
        warn({fmt::format("--fault {} met no packet", to_text(fault))});
    }
}

fabric::LoadedFabric load_fabric(const std::string& file_or_shape) {
    fabric::LoadedFabric loaded = fabric::load(file_or_shape);
    warn(loaded.warnings);
    return loaded;
}

hw::Options hardware_options(const Arguments& arguments, std::string_view purpose,
                             bool needs_device) {
    hw::Options options{.devices = arguments.values("--device"),
                        .gid_index = arguments.number<std::uint8_t>("--gid-index"),
                        .needs_device = needs_device};
    if (const auto meeting = meeting_of(arguments)) {
        if (options.devices.size() > 1) {
            throw InputError("--device", "each of two machines names only its own; keep one");
        }
        // A machine without a usable device says so now, rather than once its peer has come.
        hw::open({.hosts = {"h0"},
                  .devices = options.devices,
                  .gid_index = options.gid_index,
                  .needs_device = needs_device});
        options.peer = hw::meet(*meeting, purpose, remark);
    }
    return options;
}

lessons::RunSettings run_settings(const Arguments& arguments) {
    lessons::RunSettings settings;
    settings.backend = backend_of(arguments);
    settings.fabric = arguments.value("--fabric");
    settings.seed = seed_of(arguments);
    settings.devices = arguments.values("--device");
    settings.gid_index = arguments.number<std::uint8_t>("--gid-index");
    if (arguments.has("--fault")) {
        settings.faults[""] = arguments.values("--fault");
    }
    for (const std::string& change : arguments.values("--set")) {
        const auto assignment = lessons::assignment_in(change);
        if (!assignment) {
            throw InputError("--set", fmt::format("'{0}' has no value; write {0}=VALUE", change));
        }
        const auto& [name, value] = *assignment;
        if (!settings.parameters.emplace(name, value).second) {
            throw InputError("--set", fmt::format("'{}' is set twice; keep one", name));
        }
    }
    return settings;
}

std::optional<Duration> delay_of(const fabric::Fault& fault) {
    return std::visit(
        [](const auto& kind) -> std::optional<Duration> {
            if constexpr (requires { kind.after; }) {
                return kind.after;
            } else {
                return std::nullopt;
            }
        },
        fault);
}

gui::Options gui_options(const Arguments& arguments) {
    gui::Options options{.subject = arguments.operands.at(0),
                         .settings = run_settings(arguments),
                         .language = language_of(arguments),
                         .step = arguments.number<std::uint16_t>("--at-step"),
                         .screenshot = arguments.value("--screenshot"),
                         .language_is_chosen = arguments.has("--lang"),
                         .theme = arguments.named<views::Theme>("--theme", "theme"),
                         .text_size = arguments.number<unsigned>(
                             "--text-size", views::text_sizes.front(), views::text_sizes.back()),
                         .view = arguments.value("--view"),
                         .presenting = arguments.has("--present"),
                         .workbench = arguments.has("--workbench")};
    options.allows_commands = arguments.has("--allow-commands");
    if (const auto size = arguments.value("--window-size")) {
        options.size = parse_window_size(*size);
    }
    return options;
}

bool prints_table(const Arguments& arguments) {
    const bool prints_csv = arguments.value("--csv") == "-";
    if (prints_csv && arguments.has("--json")) {
        throw InputError("--csv", "--json goes to standard output too; name a file, or keep one");
    }
    return !prints_csv && !arguments.has("--json");
}

void check_outputs(const Arguments& arguments) {
    std::map<fs::path, std::string_view> taken;
    for (const auto& [option, value, help, kind, letter] : arguments.command->options) {
        if (const auto path = arguments.value(option); path && kind == Option::Kind::Output) {
            check_output(option, *path);
            if (is_an_input(arguments, *path)) {
                throw InputError(
                    option, fmt::format("'{}' is read by this command; name another file", *path));
            }
            const auto [other, is_new] =
                taken.emplace(fs::absolute(*path).lexically_normal(), option);
            if (!is_new) {
                throw InputError(option, fmt::format("{} writes '{}' too; give each its own file",
                                                     other->second, *path));
            }
        }
    }
}

} // namespace rdmalab::cli
