#pragma once

// A lesson's en.md or zh.md, cut at its headings. The Markdown inside is left for the views.

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace rdmalab::lessons {

/// A line "@name: text".
struct Label {
    std::string text{};
    /// "file:line"
    std::string place{};
};

/// A heading, and what stands under it.
struct Section {
    std::string title{};
    std::string place{};
    /// All of the text, or of a question what comes before its choices.
    std::string text{};
    /// The lines "- [ ] ...", and which of them are ticked.
    std::vector<std::string> choices{};
    std::vector<std::size_t> ticked{};
    std::string explanation{};
    /// From the line "@skip: ...".
    std::optional<std::string> skip_reason{};
};

struct Prose {
    std::string file{};
    /// Under the first heading.
    Section opening{};
    /// By the id in "## Title {#id}".
    std::map<std::string, Section> sections{};
    std::map<std::string, Label> labels{};
};

class Problems;

/// Ids and the names of labels are in lower case. Throws InputError if it is past a limit.
Prose parse_prose(std::string_view text, const std::string& file, Problems& problems);

} // namespace rdmalab::lessons
