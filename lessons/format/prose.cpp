#include "lessons/format/prose.hpp"

#include "core/base/text.hpp"
#include "lessons/format/problems.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace rdmalab::lessons {
namespace {

bool is_heading(std::string_view line) {
    const auto text = line.find_first_not_of('#');
    return text != 0 && text != std::string_view::npos && line[text] == ' ';
}

bool is_choice(std::string_view line) {
    const std::string start = lower_case(line.substr(0, 5));
    return (start.starts_with('-') || start.starts_with('*')) &&
           (start.ends_with(" [ ]") || start.ends_with(" [x]"));
}

void drop_blank_ends(std::string& text) {
    text = std::string(trim(text));
}

class ProseReader {
public:
    ProseReader(const std::string& file, Problems& problems) : problems_(problems) {
        prose_.file = file;
    }

    void read(std::string_view line) {
        ++line_number_;
        if (line.starts_with("```")) {
            in_code_ = !in_code_;
        }
        const bool continues_choice = std::exchange(in_choice_, false) && line.starts_with(' ');
        if (in_code_) {
            add_text(line);
        } else if (is_heading(line)) {
            open_section(trim(line.substr(line.find(' '))));
        } else if (line.starts_with('@')) {
            add_label(line.substr(1));
        } else if (is_choice(line)) {
            add_choice(line);
        } else if (continues_choice) {
            section().choices.back() += fmt::format(" {}", trim(line));
            in_choice_ = true;
        } else if (section_ != nullptr || !trim(line).empty()) {
            add_text(line);
        }
    }

    Prose finish() && {
        drop_blank_ends(section().text);
        drop_blank_ends(section().explanation);
        if (in_code_) {
            problems_.add(section().place, "a ``` block under this heading is never closed");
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

    void open_section(std::string_view heading) {
        if (section_ == nullptr) {
            section_ = &prose_.opening;
            *section_ = {.title = std::string(heading), .place = place()};
            return;
        }
        drop_blank_ends(section_->text);
        drop_blank_ends(section_->explanation);
        const auto mark = heading.rfind("{#");
        if (mark == std::string_view::npos || !heading.ends_with('}')) {
            refuse_heading("end the heading with the id of its step or scenario, as "
                           "'## Title {#id}'");
            return;
        }
        const auto id = trim(heading.substr(mark + 2, heading.size() - mark - 3));
        const auto [entry, is_new] = prose_.sections.try_emplace(std::string(id));
        if (!is_new) {
            refuse_heading(
                fmt::format("'{}' has a heading already, at {}", id, entry->second.place));
            return;
        }
        section_ = &entry->second;
        *section_ = {.title = std::string(trim(heading.substr(0, mark))), .place = place()};
    }

    void add_label(std::string_view line) {
        // A Chinese keyboard types the wide colon.
        constexpr std::string_view wide_colon = "：";
        const auto colon = std::min(line.find(':'), line.find(wide_colon));
        if (colon == std::string_view::npos) {
            problems_.add(place(), "write a label as '@name: text'");
            return;
        }
        const std::string name(trim(line.substr(0, colon)));
        const std::string text(
            trim(line.substr(colon + (line[colon] == ':' ? 1 : wide_colon.size()))));
        const bool is_new = name == "skip"
                                ? !std::exchange(section().skip_reason, text)
                                : prose_.labels.try_emplace(name, Label{text, place()}).second;
        if (!is_new) {
            problems_.add(place(), fmt::format("'@{}' is given twice", name));
        }
    }

    void add_choice(std::string_view line) {
        Section& question = section();
        if (line[3] != ' ') {
            question.ticked.push_back(question.choices.size());
        }
        question.choices.emplace_back(trim(line.substr(5)));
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
    bool in_code_ = false;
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
