#include "views/terminal/course_text.hpp"

#include "views/panels/tally_text.hpp"

namespace rdmalab::views {

void list_lessons(Screen& screen, const std::vector<lessons::Lesson>& course,
                  const lessons::CourseProgress& progress) {
    Rows rows{{"", screen.say("terminal.list.name"), screen.say("terminal.list.title"),
               screen.say("terminal.list.backends")}};
    if (!progress.empty()) {
        rows.front().push_back(screen.say("terminal.list.progress"));
    }
    for (const lessons::Lesson& lesson : course) {
        std::vector<std::string> backends;
        for (const trace::BackendKind backend : lesson.backends) {
            backends.push_back(to_text(backend));
        }
        rows.push_back({std::to_string(lesson.number), lesson.name,
                        lesson.title.in(screen.language()), join(backends, ", ")});
        if (!progress.empty()) {
            rows.back().push_back(
                progress_in_words(lessons::tally_of(lesson, progress), screen.language()));
        }
    }
    screen.table(rows);
    screen.gap();
    screen.paragraph({screen.say("terminal.list.hint"), Ink::Faint});
}

} // namespace rdmalab::views
