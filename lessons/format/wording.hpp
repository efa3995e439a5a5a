#pragma once

#include "lessons/format/problems.hpp"
#include "lessons/format/prose.hpp"

#include <set>

namespace rdmalab::lessons {

/// Gives each part of a lesson its words from the prose of each language, and notes as problems
/// the words that are missing or left over.
class Wording {
public:
    Wording(const Lesson& lesson, Problems& problems);

    void describe(Lesson& lesson) const;
    void describe(Scenario& scenario, const json::Value& id);
    /// Unless its kind and its backends are known, it gets only its title and its text.
    void describe(Step& step, bool is_known, const std::vector<trace::BackendKind>& of_lesson);

    /// `user` cannot do without it.
    Localised label_for(const std::string& name, const json::Value& user);
    void allow_labels(const std::vector<std::string>& names);

    void refuse_unused_headings() const;
    void refuse_unused_labels() const;

private:
    /// Calls `take` with the section that each language has for this id.
    void claim_sections(const json::Value& id,
                        const std::function<void(Language, const Section&)>& take);

    Problems& problems_;
    std::map<Language, Prose> prose_;
    std::set<std::string> ids_;
    std::set<std::string> labels_;
};

} // namespace rdmalab::lessons
