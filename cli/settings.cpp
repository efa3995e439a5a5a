#include "cli/settings.hpp"

#include "core/base/errors.hpp"
#include "core/base/files.hpp"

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

template <NamedEnum E>
std::optional<E> named_option(const Arguments& arguments, std::string_view option,
                              std::string_view what) {
    const auto given = arguments.value(option);
    const auto parsed = given ? parse_name<E>(*given) : std::nullopt;
    if (given && !parsed) {
        throw InputError(option, unknown_choice(what, *given, all_names<E>()));
    }
    return parsed;
}

template <class T>
std::optional<T> number_option(const Arguments& arguments, std::string_view option) {
    const auto given = arguments.value(option);
    if (!given) {
        return std::nullopt;
    }
    constexpr std::uint64_t most = std::numeric_limits<T>::max();
    const auto number = parse_unsigned(*given);
    if (!number || *number > most) {
        throw InputError(option,
                         fmt::format("'{}' is not a whole number from 0 to {}", *given, most));
    }
    return static_cast<T>(*number);
}

Language language_of(const Arguments& arguments) {
    if (const auto chosen = named_option<Language>(arguments, "--lang", "language")) {
        return *chosen;
    }
    for (const char* variable : {"LC_ALL", "LC_MESSAGES", "LANG"}) {
        if (const auto locale = environment(variable); !locale.empty()) {
            return locale.starts_with("zh") ? Language::Chinese : Language::English;
        }
    }
    return Language::English;
}

std::size_t screen_width() {
    constexpr std::size_t narrowest = 40;
    // Longer lines are hard to read.
    constexpr std::size_t widest = 100;
    std::size_t width = views::ScreenOptions{}.width;
    if (winsize size{}; ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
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
    for (const std::string_view option : {"--device", "--gid-index"}) {
        if (backend == BackendKind::Simulator && arguments.has(option)) {
            throw InputError(option,
                             "this is for a real device; add --backend hw, or leave it out");
        }
    }
}

gui::Size parse_window_size(const std::string& given) {
    const std::string text = lower_case(given);
    const auto sides = split(text, 'x');
    const auto width = parse_unsigned(sides.front());
    const auto height = parse_unsigned(sides.back());
    if (sides.size() != 2 || !width || !height ||
        std::max(*width, *height) > std::numeric_limits<int>::max()) {
        throw InputError("--size", fmt::format("'{}' is not a size; write it as 1280x720", given));
    }
    return {static_cast<int>(*width), static_cast<int>(*height)};
}

void check_output(std::string_view option, const fs::path& path) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) {
        throw InputError(option, fmt::format("'{}' is a folder; name a file in it", path.string()));
    }
    if (path.has_parent_path() && !fs::is_directory(path.parent_path(), ignored)) {
        throw InputError(option, fmt::format("cannot write '{}': there is no folder '{}'",
                                             path.string(), path.parent_path().string()));
    }
    // Merely opening a pipe or a link would end or empty what is behind it.
    if (const auto status = fs::symlink_status(path, ignored);
        !fs::exists(status) || fs::is_regular_file(status)) {
        const OutputFile never_committed(path);
    }
}

} // namespace

views::ScreenOptions screen_options(const Arguments& arguments) {
    return {.width = screen_width(),
            .colour = isatty(STDOUT_FILENO) == 1 && environment("NO_COLOR").empty() &&
                      environment("TERM") != "dumb",
            .language = language_of(arguments)};
}

lessons::RunSettings run_settings(const Arguments& arguments) {
    lessons::RunSettings settings;
    settings.backend =
        named_option<BackendKind>(arguments, "--backend", "backend").value_or(settings.backend);
    refuse_other_backends_options(arguments, settings.backend);
    settings.fabric = arguments.value("--fabric");
    settings.seed = number_option<std::uint64_t>(arguments, "--seed").value_or(settings.seed);
    settings.devices = arguments.values("--device");
    settings.gid_index = number_option<std::uint8_t>(arguments, "--gid-index");
    if (arguments.has("--fault")) {
        settings.faults[""] = arguments.values("--fault");
    }
    for (const std::string& change : arguments.values("--set")) {
        const auto equals = change.find('=');
        if (equals == std::string::npos) {
            throw InputError("--set", fmt::format("'{0}' has no value; write {0}=VALUE", change));
        }
        const std::string name(trim(std::string_view(change).substr(0, equals)));
        if (!settings.parameters.emplace(name, change.substr(equals + 1)).second) {
            throw InputError("--set", fmt::format("'{}' is set twice; keep one", name));
        }
    }
    return settings;
}

gui::Options gui_options(const Arguments& arguments) {
    gui::Options options{.subject = arguments.subject,
                         .settings = run_settings(arguments),
                         .language = language_of(arguments),
                         .step = number_option<std::uint16_t>(arguments, "--at-step"),
                         .screenshot = arguments.value("--screenshot")};
    if (const auto size = arguments.value("--size")) {
        options.size = parse_window_size(*size);
    }
    return options;
}

void check_outputs(const Arguments& arguments) {
    std::map<fs::path, std::string_view> taken;
    for (const std::string_view option : {"--pcap", "--trace", "--screenshot"}) {
        if (const auto path = arguments.value(option)) {
            check_output(option, *path);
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
