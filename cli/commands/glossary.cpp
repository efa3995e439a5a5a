#include "views/glossary.hpp"

#include "cli/command.hpp"
#include "cli/output.hpp"

#include <algorithm>

namespace rdmalab::cli {
namespace {

json::Value report_of_terms(const std::vector<const views::Term*>& terms, Language language) {
    json::Array all;
    for (const views::Term* term : terms) {
        const auto spellings = term->names(language);
        all.emplace_back(json::Object{{"id", term->id},
                                      {"names", json::Array(spellings.begin(), spellings.end())},
                                      {"meaning", std::string(term->meaning(language))}});
    }
    return json::Object{{"terms", std::move(all)}};
}

Exit explain_terms(const Arguments& arguments, views::Screen& screen) {
    const std::string& query = arguments.operands.at(0);
    auto found = views::search_glossary(query, screen.language());
    const auto uses = views::find_terms(query);
    if (uses.size() == 1 && uses[0].end - uses[0].begin == query.size()) {
        found = {uses[0].term};
    } else if (found.empty()) {
        std::vector<std::string> known;
        for (const views::Term& term : views::glossary()) {
            std::ranges::move(term.names(screen.language()), std::back_inserter(known));
        }
        throw InputError(query, fmt::format("the glossary has no such term; did you mean '{}'?",
                                            nearest(query, known)));
    } else if (equal_ignoring_case(found[0]->names(screen.language()).front(), query)) {
        found.resize(1);
    }
    if (arguments.has("--json")) {
        print(report_of_terms(found, screen.language()));
        return Exit::Success;
    }
    for (const views::Term* term : found) {
        screen.gap();
        screen.paragraph({std::string(term->title(screen.language())), views::Ink::Strong});
        screen.paragraph({std::string(term->meaning(screen.language()))}, {{"  "}});
    }
    return Exit::Success;
}

} // namespace

std::vector<Command> glossary_commands() {
    return {{"glossary",
             "Explain a term, or all of them",
             {{"TERM", "a term in either language, or part of one", true}},
             {option::json},
             explain_terms}};
}

} // namespace rdmalab::cli
