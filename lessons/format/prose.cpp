#include "lessons/format/prose.hpp"

#include "core/base/text.hpp"
#include "lessons/format/definition.hpp"
#include "lessons/format/problems.hpp"
#include "lessons/format/spelling.hpp"

#include <algorithm>
#include <utility>

namespace rdmalab::lessons {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// Takes one of `marks`, in either width, from the start of `text`.
bool take_mark(std::string_view& text, std::string_view marks) {
    for (const std::size_t length : {1, 2, 3}) {
        const std::string mark = half_width(text.substr(0, length));
        if (mark.size() == 1 && marks.find(mark[0]) != npos) {
            text.remove_prefix(length);
            return true;
        }
    }
    return false;
}

void skip_blanks(std::string_view& text) {
    while (take_mark(text, " \t")) {
    }
}

/// Empty for a line that is indented as code is.
std::string_view unindented(std::string_view line) {
    return line.starts_with("    ") || line.starts_with('\t') ? "" : trim(line);
}

struct Heading {
    std::string title;
    std::optional<std::string> id{};
    /// Markdown wants a space after the last #.
    bool is_spaced = false;
};

std::optional<Heading> heading_in(std::string_view line) {
    if (!take_mark(line, "#")) {
        return std::nullopt;
    }
    while (take_mark(line, "#")) {
    }
    const bool is_spaced = take_mark(line, " \t");
    if (const std::size_t last = line.find_last_not_of('#'); last != npos && line[last] == ' ') {
        line = line.substr(0, last);
    }
    // One past npos is 0, so this takes whichever is there.
    const std::size_t brace = std::max(line.rfind('{') + 1, line.rfind("｛") + 1) - 1;
    const std::string tail = brace != npos ? name_key(line.substr(brace)) : "";
    const std::string inside = tail.ends_with('}') ? name_key(tail.substr(1, tail.size() - 2)) : "";
    if (!inside.starts_with('#')) {
        return Heading{.title = std::string(trim(line)), .is_spaced = is_spaced};
    }
    return Heading{std::string(trim(line.substr(0, brace))), name_key(inside.substr(1)), is_spaced};
}

struct Choice {
    std::string_view text;
    bool is_ticked = false;
};

std::optional<Choice> choice_in(std::string_view line) {
    const auto take = [&](std::string_view marks) {
        skip_blanks(line);
        return take_mark(line, marks);
    };
    if (!take("-*+") || !take("[")) {
        return std::nullopt;
    }
    const bool is_ticked = take("xX");
    // "[x](address)" is a link.
    return take("]") && !line.starts_with('(') ? std::optional(Choice{trim(line), is_ticked})
                                               : std::nullopt;
}

/// The ``` or ~~~ that the line begins with, however many there are.
std::string_view fence_of(std::string_view line) {
    line = trim(line);
    if (!line.starts_with("```") && !line.starts_with("~~~")) {
        return {};
    }
    const std::string_view fence = line.substr(0, line.find_first_not_of(line.front()));
    // Backquotes that close in the same line hold a span.
    return line.find('`', fence.size()) == npos ? fence : "";
}

void drop_blank_ends(Section& section) {
    section.text = std::string(trim(section.text));
    section.explanation = std::string(trim(section.explanation));
}

class ProseReader {
public:
    ProseReader(const std::string& file, Problems& problems) : problems_(problems) {
        prose_.file = file;
    }

    void read(std::string_view line) {
        ++line_number_;
        const std::string_view fence = fence_of(line);
        if (!open_fence_.empty()) {
            open_fence_ = fence.starts_with(open_fence_) ? "" : open_fence_;
            add_text(line);
        } else if (!fence.empty() && !comment_place_) {
            open_fence_ = fence;
            in_choice_ = false;
            add_text(line);
        } else if (const std::string rest = without_comments(line);
                   (rest == line && !comment_place_) || !trim(rest).empty()) {
            read_outside_code(rest);
        }
    }

    Prose finish() && {
        drop_blank_ends(section());
        if (!open_fence_.empty()) {
            problems_.add(section().place, "a ``` block under this heading is never closed");
        }
        if (comment_place_) {
            problems_.add(*comment_place_, "this comment is never closed with -->");
        }
        return std::move(prose_);
    }

private:
    std::string place() const { return fmt::format("{}:{}", prose_.file, line_number_); }

    Section& section() {
        if (section_ == nullptr) {
            problems_.add(place(), "begin the file with the lesson's title, as '# Title'");
            section_ = &prose_.opening;
            section_->place = place();
        }
        return *section_;
    }

    void refuse_heading(std::string_view why) {
        problems_.add(place(), why);
        refused_ = {.place = place()};
        section_ = &refused_;
    }

    std::string without_comments(std::string_view line) {
        std::string rest;
        bool in_backquotes = false;
        while (!line.empty()) {
            const std::string_view turn = comment_place_ ? "-->" : "<!--";
            if (!in_backquotes && line.starts_with(turn)) {
                comment_place_ = comment_place_ ? std::nullopt : std::optional(place());
                line.remove_prefix(turn.size());
                continue;
            }
            if (!comment_place_) {
                in_backquotes = in_backquotes != (line.front() == '`');
                rest += line.front();
            }
            line.remove_prefix(1);
        }
        return rest;
    }

    void read_outside_code(std::string_view line) {
        const bool follows_choice = std::exchange(in_choice_, false);
        std::string_view start = unindented(line);
        if (const auto heading = heading_in(start);
            heading && (heading->is_spaced || heading->id || section_ == nullptr)) {
            open_section(*heading);
        } else if (const auto choice = choice_in(start)) {
            add_choice(*choice);
        } else if (follows_choice && line.starts_with(' ') && !trim(line).empty()) {
            section().choices.back() += fmt::format(" {}", trim(line));
            in_choice_ = true;
        } else if (take_mark(start, "@")) {
            add_label(start);
        } else if (section_ != nullptr || !trim(line).empty()) {
            add_text(line);
        }
    }

    void open_section(const Heading& heading) {
        if (section_ == nullptr) {
            section_ = &prose_.opening;
            *section_ = {.title = heading.title, .place = place()};
            return;
        }
        drop_blank_ends(*section_);
        if (!heading.id) {
            refuse_heading("end the heading with the id of its step or scenario, as "
                           "'## Title {#id}'");
            return;
        }
        const auto [entry, is_new] = prose_.sections.try_emplace(*heading.id);
        if (!is_new) {
            refuse_heading(
                fmt::format("'{}' has a heading already, at {}", *heading.id, entry->second.place));
            return;
        }
        limit_items(prose_.sections.size(), "steps and scenarios", place());
        section_ = &entry->second;
        *section_ = {.title = heading.title, .place = place()};
    }

    void add_label(std::string_view line) {
        const auto colon = std::min(line.find(':'), line.find("："));
        if (colon == npos) {
            problems_.add(place(), "write a label as '@name: text'");
            return;
        }
        const std::string name = name_key(line.substr(0, colon));
        line.remove_prefix(colon);
        take_mark(line, ":");
        const std::string text(trim(line));
        const bool is_new = name == "skip"
                                ? !std::exchange(section().skip_reason, text)
                                : prose_.labels.try_emplace(name, Label{text, place()}).second;
        if (!is_new) {
            problems_.add(place(), fmt::format("'@{}' is given twice", name));
        }
        limit_items(prose_.labels.size(), "labels", place());
    }

    void add_choice(const Choice& choice) {
        Section& question = section();
        if (question.choices.size() == most_choices) {
            throw InputError(place(), "a question has no letter left for this choice");
        }
        if (choice.is_ticked) {
            question.ticked.push_back(question.choices.size());
        }
        question.choices.emplace_back(choice.text);
        in_choice_ = true;
    }

    void add_text(std::string_view line) {
        std::string& text = section().choices.empty() ? section().text : section().explanation;
        text.append(line).push_back('\n');
    }

    Problems& problems_;
    Prose prose_;
    /// Takes what stands under a heading that is no use.
    Section refused_;
    Section* section_ = nullptr;
    std::size_t line_number_ = 0;
    std::string_view open_fence_;
    /// Where the comment began that is still open.
    std::optional<std::string> comment_place_;
    bool in_choice_ = false;
};

} // namespace

Prose parse_prose(std::string_view text, const std::string& file, Problems& problems) {
    ProseReader reader(file, problems);
    do {
        const auto end = std::min(text.find('\n'), text.size());
        reader.read(text.substr(0, end));
        text.remove_prefix(std::min(end + 1, text.size()));
    } while (!text.empty());
    return std::move(reader).finish();
}

} // namespace rdmalab::lessons
