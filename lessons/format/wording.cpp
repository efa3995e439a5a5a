#include "lessons/format/wording.hpp"

#include "lessons/format/definition.hpp"
#include "lessons/format/spelling.hpp"

#include <algorithm>

namespace rdmalab::lessons {
namespace {

void take_question(Step& step, Language language, const Section& section) {
    if (step.kind != StepKind::Ask) {
        if (!section.choices.empty()) {
            throw InputError(section.place, "only a step with \"ask\" can have choices");
        }
        return;
    }
    if (section.choices.size() < 2 || section.ticked.size() != 1) {
        throw InputError(section.place, "a question needs two or more choices as '- [ ] ...', "
                                        "with the one right answer as '- [x] ...'");
    }
    if (!step.question) {
        step.question = {.choices = std::vector<Localised>(section.choices.size()),
                         .answer = section.ticked.front()};
    }
    Question& question = *step.question;
    if (question.choices.size() != section.choices.size() ||
        question.answer != section.ticked.front()) {
        throw InputError(section.place,
                         fmt::format("in en.md this question has {} choices, of which "
                                     "number {} is right; a translation must agree",
                                     question.choices.size(), question.answer + 1));
    }
    for (std::size_t i = 0; i < section.choices.size(); ++i) {
        question.choices[i].texts[language] = section.choices[i];
    }
    question.explanation.texts[language] = section.explanation;
}

} // namespace

Wording::Wording(const Lesson& lesson, Problems& problems) : problems_(problems) {
    for (const auto& [language, code] : names(Language{})) {
        const std::string name = fmt::format("{}.md", code);
        if (const std::string* text = file_named(lesson, name)) {
            prose_[language] = parse_prose(*text, lesson.folder + "/" + name, problems);
        }
    }
}

void Wording::describe(Lesson& lesson) const {
    for (const auto& [language, prose] : prose_) {
        lesson.title.texts[language] = prose.opening.title;
        lesson.summary.texts[language] = prose.opening.text;
        for (const auto& [name, label] : prose.labels) {
            lesson.labels[name].texts[language] = label.text;
        }
        if (!prose.opening.choices.empty()) {
            problems_.add(prose.opening.place, "only a step with \"ask\" can have choices");
        }
    }
}

void Wording::describe(Scenario& scenario, const json::Value& id) {
    claim_sections(id, [&](Language language, const Section& section) {
        if (!section.text.empty() || !section.choices.empty() || section.skip_reason) {
            throw InputError(section.place, "a scenario has only a title; move this text "
                                            "under the heading of its first step");
        }
        scenario.title.texts[language] = section.title;
    });
}

void Wording::describe(Step& step, bool is_known,
                       const std::vector<trace::BackendKind>& of_lesson) {
    claim_sections(step.definition.at("id"), [&](Language language, const Section& section) {
        step.title.texts[language] = section.title;
        step.prose.texts[language] = section.text;
        if (section.text.empty() && !step.prose.in(Language::English).empty()) {
            problems_.add(section.place, "en.md has text under this heading; translate it");
        }
        if (!is_known) {
            return;
        }
        take_question(step, language, section);
        const auto& reason =
            section.skip_reason ? section.skip_reason : prose_.at(language).opening.skip_reason;
        if (reason) {
            step.skip_reason.texts[language] = *reason;
        } else if (!std::ranges::is_permutation(step.backends, of_lesson)) {
            throw InputError(section.place, "this step does not run on every backend of the "
                                            "lesson; say why in a line '@skip: ...'");
        }
    });
}

Localised Wording::label_for(const std::string& name, const json::Value& user) {
    Localised label;
    for (const auto& [language, prose] : prose_) {
        if (const auto line = prose.labels.find(name_key(name)); line != prose.labels.end()) {
            label.texts[language] = line->second.text;
        } else {
            problems_.add(user.place(),
                          fmt::format("{} lacks a line '@{}: ...' with the words for this",
                                      prose.file, name));
        }
    }
    allow_labels({name});
    return label;
}

void Wording::allow_labels(const std::vector<std::string>& names) {
    std::ranges::transform(names, std::inserter(labels_, labels_.end()), name_key);
}

void Wording::refuse_unused_headings() const {
    for (const auto& [language, prose] : prose_) {
        for (const auto& entry : prose.sections) {
            problems_.attempt([&] {
                if (!ids_.contains(entry.first)) {
                    throw InputError(entry.second.place,
                                     unknown_choice("step or scenario", entry.first,
                                                    {ids_.begin(), ids_.end()}));
                }
            });
        }
    }
}

void Wording::refuse_unused_labels() const {
    for (const auto& [language, prose] : prose_) {
        for (const auto& entry : prose.labels) {
            problems_.attempt([&] {
                if (!labels_.contains(entry.first)) {
                    throw InputError(
                        entry.second.place,
                        unknown_choice("label", entry.first, {labels_.begin(), labels_.end()}));
                }
            });
        }
    }
}

void Wording::claim_sections(const json::Value& id,
                             const std::function<void(Language, const Section&)>& take) {
    const std::string name = name_key(id.string());
    if (!ids_.insert(name).second) {
        id.fail(fmt::format("'{}' names another step or scenario already", id.string()));
    }
    for (const auto& entry : prose_) {
        const Prose& prose = entry.second;
        problems_.attempt([&] {
            if (const auto section = prose.sections.find(name); section != prose.sections.end()) {
                take(entry.first, section->second);
                return;
            }
            std::string cause =
                fmt::format("{} has no heading that ends in {{#{}}}", prose.file, name);
            if (const auto near = nearest(name, keys_of(prose.sections)); !near.empty()) {
                cause += fmt::format("; the nearest is {{#{}}} at {}", near,
                                     prose.sections.at(near).place);
            }
            id.fail(cause);
        });
    }
}

} // namespace rdmalab::lessons
