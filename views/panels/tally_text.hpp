#pragma once

#include "lessons/progress.hpp"
#include "views/catalogue.hpp"

namespace rdmalab::views {

/// For a list of lessons. Empty for one that has not been begun.
inline std::string progress_in_words(const lessons::Tally& tally, Language language) {
    if (tally.reached == 0) {
        return {};
    }
    Details details{{"reached", tally.reached},
                    {"steps", tally.steps},
                    {"right", tally.right},
                    {"questions", tally.questions}};
    const std::string steps =
        text(tally.reached == tally.steps ? "progress.done" : "progress.begun", language, details);
    details.push_back({"progress", steps});
    return tally.answered == 0 ? steps : text("progress.right", language, details);
}

} // namespace rdmalab::views
