// The only unit that includes CLI11, which is slow to compile.

#include "cli/arguments.hpp"

#include "cli/command.hpp"
#include "cli/language.hpp"
#include "views/catalogue.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/core.h>

namespace rdmalab::cli {
namespace {

using Commands = std::vector<Command>;

std::string heading(const std::string& name) {
    return std::string(views::text("help." + name, chosen_language()));
}

void describe(CLI::App& app, const Command& command) {
    app.option_defaults()->group(heading("options"));
    app.set_help_flag("-h,--help", translated("Print this help message and exit"));
    for (const Option& option : options_of(command)) {
        const std::string spellings = option.letter.empty()
                                          ? std::string(option.name)
                                          : fmt::format("{},{}", option.letter, option.name);
        if (option.value.empty()) {
            app.add_flag(spellings)->description(translated(option.help))->disable_flag_override();
        } else {
            app.add_option(spellings)
                ->description(translated(option.help))
                ->type_name(std::string(option.value))
                ->take_all();
        }
    }
    for (const Operand& operand : command.operands) {
        app.add_option(std::string(operand.name))->description(translated(operand.help));
    }
}

void describe(CLI::App& root, const Commands& commands) {
    // What CLI11 does not know is left over for `refuse_extras`, which can say more about it.
    root.allow_extras()->require_subcommand(0, 1);
    root.get_formatter()->column_width(26);
    root.get_formatter()->label("Usage", heading("usage"));
    root.get_formatter()->label("Positionals", heading("operands"));
    root.get_formatter()->label("OPTIONS", heading("any-options"));
    root.get_formatter()->label("SUBCOMMAND", heading("any-command"));
    describe(root, commands.front());
    root.set_version_flag("--version", "rdmalab " RDMALAB_VERSION, translated("Print the version"));
    for (const Command& command : std::span(commands).subspan(1)) {
        const auto words = split(command.name, ' ');
        CLI::App& parent = words.size() == 1 ? root : *root.get_subcommand(std::string(words[0]));
        describe(*parent.add_subcommand(std::string(words.back()), translated(command.help))
                      ->group(heading("commands")),
                 command);
    }
}

/// What may follow the command: for the program itself, "lesson run" and all the others.
std::vector<std::string> commands_under(const Command& group, const Commands& commands) {
    const std::string start = group.name.empty() ? "" : fmt::format("{} ", group.name);
    std::vector<std::string> names;
    for (const Command& command : commands) {
        if (command.run != nullptr && &command != &group && command.name.starts_with(start)) {
            names.emplace_back(command.name.substr(start.size()));
        }
    }
    return names;
}

std::string hint_for_extra(const Arguments& given, const Commands& commands) {
    if (!given.pairs.empty()) {
        return "put quotes around a command and its arguments";
    }
    for (const Command& other : commands) {
        if (other.name.ends_with(fmt::format(" {}", given.command->name))) {
            return fmt::format("did you mean '{}'?", other.name);
        }
    }
    return fmt::format("see '{} --help'", full_name(*given.command));
}

void refuse_extras(const CLI::App& app, const Arguments& given, const Commands& commands) {
    const Command& command = *given.command;
    auto extras = app.remaining();
    std::erase(extras, "--");
    if (extras.empty()) {
        return;
    }
    const std::string place = full_name(command);
    const std::string extra = extras.front();
    if (extra.starts_with('-')) {
        std::vector<std::string> options;
        for (const CLI::Option* option : app.get_options()) {
            if (option->nonpositional()) {
                options.push_back(option->get_name());
            }
        }
        throw InputError(place, unknown_choice("option", split(extra, '=').front(), options));
    }
    const auto choices = commands_under(command, commands);
    if (choices.empty()) {
        throw InputError(place, fmt::format("unexpected argument '{}'; {}", extra,
                                            hint_for_extra(given, commands)));
    }
    // In "lessn run", the second word tells which command was meant.
    if (!app.get_subcommands().empty()) {
        extras.insert(extras.begin() + 1, app.get_subcommands().front()->get_name());
    }
    const bool has_second =
        extras.size() > 1 && std::ranges::any_of(choices, [&](const std::string& choice) {
            return choice.ends_with(" " + extras[1]);
        });
    throw InputError(
        place, unknown_choice("command", has_second ? extra + " " + extras[1] : extra, choices));
}

[[noreturn]] void refuse_value(const Option& option) {
    throw InputError(option.name, option.value.empty() ? "takes no value"
                                                       : fmt::format("needs a value: {} {}",
                                                                     option.name, option.value));
}

void collect_options(const CLI::App& app, Arguments& arguments) {
    for (const Option& option : options_of(*arguments.command)) {
        const CLI::Option& given = *app.get_option(std::string(option.name));
        if (given.empty()) {
            continue;
        }
        auto& values = arguments.options[std::string(option.name)];
        if (option.value.empty()) {
            continue;
        }
        for (const std::string& value : given.results()) {
            if (value.empty() || value.starts_with("--") || option.kind == Option::Kind::Pair) {
                refuse_value(option);
            }
            values.push_back(value);
        }
        if (values.size() > 1 && option.kind != Option::Kind::Repeatable) {
            throw InputError(option.name, fmt::format("given twice, as '{}' and '{}'; keep one",
                                                      values[0], values[1]));
        }
    }
}

/// The command that was named last.
const Command& innermost(const CLI::App& root, const Commands& commands,
                         const std::function<void(const CLI::App&, const Command&)>& on_each) {
    std::vector<std::string> words;
    for (const CLI::App* app = &root;; app = app->get_subcommands().front()) {
        if (app != &root) {
            words.push_back(app->get_name());
        }
        const Command& command = *std::ranges::find(commands, join(words, " "), &Command::name);
        on_each(*app, command);
        if (app->get_subcommands().empty()) {
            return command;
        }
    }
}

/// Moves the commands of other programs from `words` to the result, since CLI11 would read options
/// and lists into them.
Arguments take_verbatim(const Commands& commands, std::vector<std::string>& words) {
    Arguments arguments;
    const Command* command = &commands.front();
    for (auto word = words.begin(); word != words.end();) {
        const auto options = options_of(*command);
        const auto option = std::ranges::find(options, *word, &Option::name);
        const auto left = words.end() - word;
        if (option != options.end() && option->kind == Option::Kind::Pair) {
            if (left < 3 || word[1].starts_with("--") || word[2].starts_with("--")) {
                refuse_value(*option);
            }
            arguments.pairs.push_back({word[0], word[1], word[2]});
            word = words.erase(word, word + 3);
        } else if (word->starts_with('-')) {
            word += option != options.end() && !option->value.empty() && left > 1 ? 2 : 1;
        } else if (!command->operands.empty() && command->operands.back().is_rest) {
            arguments.rest.assign(word + (left > 1 && word[1] == "--" ? 2 : 1), words.end());
            word = words.erase(word + 1, words.end());
        } else {
            const auto named = std::ranges::find(commands, *word++, &Command::name);
            command = command->name.empty() && named != commands.end() ? &*named : command;
        }
    }
    return arguments;
}

Arguments interpret(const CLI::App& root, const Commands& commands, Arguments arguments) {
    const Command& command =
        innermost(root, commands, [&](const CLI::App& app, const Command& named) {
            arguments.command = &named;
            collect_options(app, arguments);
            refuse_extras(app, arguments, commands);
            for (const Operand& operand : named.operands) {
                const auto& given = app.get_option(std::string(operand.name))->results();
                if (arguments.operands.emplace_back(given.empty() ? "" : given.front()).empty() &&
                    !operand.optional) {
                    throw InputError(full_name(named),
                                     fmt::format("needs a {}: {}", operand.name, operand.help));
                }
            }
        });
    if (command.run == nullptr) {
        throw InputError(full_name(command),
                         "needs a command: " + join(commands_under(command, commands), ", "));
    }
    return arguments;
}

/// CLI11's complaints name the option first, with or without its dashes.
[[noreturn]] void reword(const CLI::ParseError& error, const CLI::App& root,
                         const Commands& commands) {
    const std::string_view complaint = error.what();
    const std::string_view named = complaint.substr(0, complaint.find_first_of(" :"));
    innermost(root, commands, [&](const CLI::App& /*app*/, const Command& command) {
        for (const Option& option : options_of(command)) {
            if (named == option.name || named == option.name.substr(2)) {
                refuse_value(option);
            }
        }
    });
    throw InputError("", complaint);
}

} // namespace

std::string full_name(const Command& command) {
    return std::string(trim(fmt::format("rdmalab {}", command.name)));
}

std::vector<Option> options_of(const Command& command) {
    std::vector<Option> options = command.options;
    options.push_back(option::lang);
    return options;
}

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

std::optional<Duration> Arguments::duration(std::string_view option, Duration least) const {
    const auto given = value(option);
    const auto parsed = given == "0" ? Duration{} : parse_duration(given.value_or(""));
    if (given && (!parsed || *parsed < least || *parsed > 24h)) {
        throw InputError(option, fmt::format("'{}' is not a time from {} to a day; write one as "
                                             "500us, 20ms or 30s",
                                             *given, least > Duration{} ? to_text(least) : "0"));
    }
    return given ? parsed : std::nullopt;
}

std::optional<Arguments> parse_arguments(const std::vector<Command>& commands,
                                         std::vector<std::string> words) {
    choose_language(words);
    Arguments verbatim = take_verbatim(commands, words);
    // Again, now that a --lang of another program has gone.
    choose_language(words);
    CLI::App root(translated(commands.front().help), "rdmalab");
    describe(root, commands);
    std::ranges::reverse(words);
    try {
        root.parse(words);
        if (root.remaining() == std::vector<std::string>{"help"}) {
            throw CLI::CallForHelp();
        }
    } catch (const CLI::Success& request) {
        root.exit(request);
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        reword(error, root, commands);
    }
    return interpret(root, commands, std::move(verbatim));
}

} // namespace rdmalab::cli
