// The only unit that includes CLI11, which is slow to compile.

#include "cli/arguments.hpp"

#include "core/base/errors.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/core.h>

namespace rdmalab::cli {
namespace {

struct OptionInfo {
    std::string_view name;
    /// Empty for a flag.
    std::string_view value;
    std::string_view help;
    bool repeatable = false;
};

constexpr auto known_options = std::to_array<OptionInfo>({
    {"--step", "", "Wait after each step, ask the questions, and take changes"},
    {"--set", "NAME=VALUE", "Change a parameter of the lesson", true},
    {"--backend", "sim|hw", "The simulator (default), or a real device"},
    {"--fabric", "FABRIC", "sim: a file or a shape, instead of the lesson's"},
    {"--seed", "N", "sim: decides all that is random (default 1)"},
    {"--fault", "SPEC", "sim: as drop:opcode=ack or link-down:node=h1", true},
    {"--device", "NAME[:PORT]", "hw: once for all hosts, or once for each", true},
    {"--gid-index", "N", "hw: the entry of the GID table to use"},
    {"--json", "", "Print JSON instead of text"},
    {"--pcap", "FILE", "Save the packets, for Wireshark"},
    {"--trace", "FILE", "Save the run, for rdmalab gui"},
    {"--all", "", "List every host, switch and link"},
    {"--screenshot", "FILE.png", "Save a picture instead of opening a window"},
    {"--at-step", "N", "Open at this step, counted from 1"},
    {"--size", "WxH", "The size in pixels, as 1920x1080"},
    {"--lang", "en|zh", "The language (default: from the locale)"},
});

struct CommandInfo {
    /// Nothing for a group of commands.
    std::optional<Command> command;
    std::string_view group;
    std::string_view name;
    std::string_view help;
    std::string_view subject{};
    std::string_view subject_help{};
    /// Their names, between spaces.
    std::string_view options{};
    bool runs_lesson = false;
};

constexpr std::string_view run_options =
    "--set --backend --fabric --seed --fault --device --gid-index";
constexpr std::string_view lesson_help = "a name from 'rdmalab lesson list', or a folder";

constexpr auto known_commands = std::to_array<CommandInfo>({
    {Command::Gui, "", "gui", "Open a lesson or a saved run in a window", "LESSON|TRACE",
     "a lesson, or a file from --trace", "--screenshot --at-step --size", true},
    {std::nullopt, "", "lesson", "List, run or check lessons"},
    {Command::LessonList, "lesson", "list", "List the lessons of the course", "", "", "--json"},
    {Command::LessonRun, "lesson", "run", "Take a lesson in the terminal", "LESSON", lesson_help,
     "--step --json --pcap --trace", true},
    {Command::LessonCheck, "lesson", "check", "Run a lesson and report only its checks", "LESSON",
     lesson_help, "--json", true},
    {std::nullopt, "", "fabric", "Look at a fabric"},
    {Command::FabricShow, "fabric", "show", "Show hosts, switches and links", "FABRIC",
     "a JSON or ibnetdiscover file, or a shape such as star:hosts=4", "--json --all"},
    {Command::Doctor, "", "doctor", "Report this machine's RDMA devices, and what to do next", "",
     "", "--json"},
});

void add_options(CLI::App& app, const CommandInfo& command) {
    const std::string wanted =
        fmt::format("{} {} --lang", command.options, command.runs_lesson ? run_options : "");
    for (const OptionInfo& info : known_options) {
        if (std::ranges::count(split(wanted, ' '), info.name) == 0) {
            continue;
        }
        if (info.value.empty()) {
            app.add_flag(std::string(info.name))
                ->description(std::string(info.help))
                ->disable_flag_override();
        } else {
            app.add_option(std::string(info.name))
                ->description(std::string(info.help))
                ->type_name(std::string(info.value))
                ->take_all();
        }
    }
    if (!command.subject.empty()) {
        app.add_option(std::string(command.subject))
            ->description(std::string(command.subject_help));
    }
}

void describe(CLI::App& root) {
    // What CLI11 does not know is left over for `refuse_extras`, which can say more about it.
    root.allow_extras()->require_subcommand(0, 1);
    root.get_formatter()->column_width(26);
    root.set_version_flag("--version", "rdmalab " RDMALAB_VERSION, "Print the version");
    add_options(root, {});
    for (const CommandInfo& info : known_commands) {
        CLI::App& parent =
            info.group.empty() ? root : *root.get_subcommand(std::string(info.group));
        add_options(*parent.add_subcommand(std::string(info.name), std::string(info.help)), info);
    }
}

std::string full_name(const CLI::App& app) {
    return app.get_parent() == nullptr ? app.get_name()
                                       : full_name(*app.get_parent()) + " " + app.get_name();
}

/// With those inside groups, as "lesson run".
std::vector<std::string> commands_under(const CLI::App& app) {
    const std::string group = app.get_parent() == nullptr ? "" : app.get_name();
    std::vector<std::string> commands;
    for (const CommandInfo& info : known_commands) {
        if (info.command && (group.empty() || group == info.group)) {
            commands.emplace_back(
                trim(fmt::format("{} {}", group.empty() ? info.group : "", info.name)));
        }
    }
    return commands;
}

void refuse_extras(const CLI::App& app) {
    auto extras = app.remaining();
    std::erase(extras, "--");
    if (extras.empty()) {
        return;
    }
    const std::string& extra = extras.front();
    if (extra.starts_with('-')) {
        std::vector<std::string> options;
        for (const CLI::Option* option : app.get_options()) {
            if (option->nonpositional()) {
                options.push_back(option->get_name());
            }
        }
        throw InputError(full_name(app),
                         unknown_choice("option", split(extra, '=').front(), options));
    }
    const auto commands = commands_under(app);
    if (commands.empty()) {
        throw InputError(full_name(app), fmt::format("unexpected argument '{}'; see '{} --help'",
                                                     extra, full_name(app)));
    }
    // In "lessn run", the second word tells which command was meant.
    const bool has_second = app.get_parent() == nullptr && extras.size() > 1 &&
                            std::ranges::count(known_commands, extras[1], &CommandInfo::name) != 0;
    throw InputError(
        full_name(app),
        unknown_choice("command", has_second ? extra + " " + extras[1] : extra, commands));
}

void collect_options(const CLI::App& app, Arguments& arguments) {
    for (const OptionInfo& info : known_options) {
        const CLI::Option* option = app.get_option_no_throw(std::string(info.name));
        if (option == nullptr || option->empty()) {
            continue;
        }
        auto& values = arguments.options[std::string(info.name)];
        if (info.value.empty()) {
            continue;
        }
        for (const std::string& value : option->results()) {
            if (value.empty() || value.starts_with("--")) {
                throw InputError(info.name,
                                 fmt::format("needs a value: {} {}", info.name, info.value));
            }
            values.push_back(value);
        }
        if (values.size() > 1 && !info.repeatable) {
            throw InputError(info.name, fmt::format("given twice, as '{}' and '{}'; keep one",
                                                    values[0], values[1]));
        }
    }
}

Arguments interpret(const CLI::App& root) {
    Arguments arguments;
    const CLI::App* app = &root;
    for (;; app = app->get_subcommands().front()) {
        collect_options(*app, arguments);
        refuse_extras(*app);
        if (app->get_subcommands().empty()) {
            break;
        }
    }
    if (app == &root) {
        return arguments;
    }
    const CommandInfo& info =
        *std::ranges::find(known_commands, app->get_name(), &CommandInfo::name);
    if (!info.command) {
        throw InputError(full_name(*app), "needs a command: " + join(commands_under(*app), ", "));
    }
    arguments.command = *info.command;
    if (!info.subject.empty()) {
        const auto& given = app->get_option(std::string(info.subject))->results();
        arguments.subject = given.empty() ? "" : given.front();
        if (arguments.subject.empty() && info.command != Command::Gui) {
            throw InputError(full_name(*app),
                             fmt::format("needs a {}: {}", info.subject, info.subject_help));
        }
    }
    return arguments;
}

/// CLI11's complaints name the option first.
[[noreturn]] void reword(const CLI::ParseError& error) {
    const std::string_view complaint = error.what();
    for (const OptionInfo& info : known_options) {
        if (complaint.starts_with(info.name) || complaint.starts_with(info.name.substr(2))) {
            throw InputError(info.name, info.value.empty() ? "takes no value"
                                                           : fmt::format("needs a value: {} {}",
                                                                         info.name, info.value));
        }
    }
    throw InputError("", complaint);
}

} // namespace

bool Arguments::has(std::string_view option) const {
    return options.contains(option);
}

std::optional<std::string> Arguments::value(std::string_view option) const {
    const auto given = values(option);
    return given.empty() ? std::nullopt : std::optional(given.front());
}

std::vector<std::string> Arguments::values(std::string_view option) const {
    const auto found = options.find(option);
    return found == options.end() ? std::vector<std::string>{} : found->second;
}

std::optional<Arguments> parse_arguments(int argc, const char* const* argv) {
    CLI::App root("Learn RDMA, and test RDMA code without hardware.\n"
                  "With no command, opens the first lesson: in a window if there is a display.",
                  "rdmalab");
    describe(root);
    try {
        root.parse(argc, argv);
        if (root.remaining() == std::vector<std::string>{"help"}) {
            throw CLI::CallForHelp();
        }
    } catch (const CLI::Success& request) {
        root.exit(request);
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        reword(error);
    }
    return interpret(root);
}

} // namespace rdmalab::cli
