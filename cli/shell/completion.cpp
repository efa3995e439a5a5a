#include "cli/shell/completion.hpp"

#include "core/fabric/shapes.hpp"
#include "lessons/bench/bench.hpp"
#include "lessons/compare/compare.hpp"
#include "lessons/lesson.hpp"
#include "lessons/traffic/patterns.hpp"

#include <algorithm>

namespace rdmalab::cli {
namespace {

using Offers = std::vector<std::string>;

constexpr const char* any_file = ":files";

Offers offers_of_kind(std::string_view kind) {
    Offers offers;
    if (kind == "LESSON") {
        for (const lessons::Lesson& lesson : lessons::load_course()) {
            offers.push_back(lesson.name);
        }
    } else if (kind == "FABRIC") {
        offers = fabric::shape_names();
    } else if (kind == "TEST") {
        offers = all_names<bench::Test>();
    } else if (kind == "PATTERN") {
        offers = all_names<traffic::Pattern>();
    } else if (kind == "EXPERIMENT") {
        offers = all_names<compare::Experiment>();
    } else if (kind == lower_case(kind)) {
        offers.emplace_back(kind);
    }
    constexpr std::array paths{"LESSON", "FABRIC", "FILE", "FILE.png", "FOLDER", "WORK"};
    if (std::ranges::count(paths, kind) > 0) {
        offers.emplace_back(any_file);
    }
    return offers;
}

/// For what the help shows, as "sim|hw" or "LESSON|TRACE|FABRIC".
Offers offers_for(std::string_view placeholder) {
    Offers offers;
    for (const std::string_view kind : split(placeholder, '|')) {
        std::ranges::move(offers_of_kind(kind), std::back_inserter(offers));
    }
    return offers;
}

/// The word that names `member` within `group`; empty if it is not directly in it.
std::string_view word_within(const Command& group, const Command& member) {
    const std::size_t space = member.name.rfind(' ');
    const bool is_nested = space != std::string_view::npos;
    return group.name == member.name.substr(0, is_nested ? space : 0)
               ? member.name.substr(is_nested ? space + 1 : 0)
               : "";
}

Offers offers_after(const std::vector<Command>& commands, std::span<const std::string> before,
                    bool wants_option) {
    const Command* command = &commands.front();
    std::size_t operands = 0;
    for (std::size_t at = 0; at < before.size(); ++at) {
        const auto options = options_of(*command);
        const auto option = std::ranges::find_if(options, [&](const Option& one) {
            return one.name == before[at] || one.letter == before[at];
        });
        const auto member = std::ranges::find(
            commands, before[at], [&](const Command& one) { return word_within(*command, one); });
        if (before[at].empty() || (option == options.end() && before[at].starts_with('-'))) {
            continue;
        }
        if (option != options.end()) {
            const bool is_pair = option->kind == Option::Kind::Pair;
            at += (option->value.empty() ? 0 : 1) + (is_pair ? 1 : 0);
            if (at >= before.size()) {
                return offers_for(option->value);
            }
        } else if (member != commands.end()) {
            command = &*member;
        } else {
            ++operands;
        }
    }
    Offers offers;
    if (wants_option) {
        offers = {"--help"};
        if (command->name.empty()) {
            offers.emplace_back("--version");
        }
        for (const Option& option : options_of(*command)) {
            offers.emplace_back(option.name);
        }
    } else if (operands < command->operands.size()) {
        offers = offers_for(command->operands[operands].name);
    } else if (operands == 0) {
        for (const Command& member : commands) {
            offers.emplace_back(word_within(*command, member));
        }
    }
    return offers;
}

} // namespace

std::string completions(const std::vector<Command>& commands, std::span<const std::string> words) {
    if (words.empty()) {
        return {};
    }
    const std::string& begun = words.back();
    std::string lines;
    for (const std::string& offer :
         offers_after(commands, words.first(words.size() - 1), begun.starts_with('-'))) {
        if (!offer.empty() && (offer.starts_with(begun) || offer == any_file)) {
            lines += offer + '\n';
        }
    }
    return lines;
}

} // namespace rdmalab::cli
