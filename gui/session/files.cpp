// What a session has to do with files: the lesson that is being written, and the progress.

#include "gui/session/job.hpp"

#include <algorithm>

namespace rdmalab::gui {

void Session::reload() {
    if (!source_ || workbench_ || lesson().name != source_->name ||
        lesson().number != source_->number) {
        return;
    }
    lessons::Problems problems;
    Request request{.settings = settings(), .reloads = true};
    problems.attempt(
        [&] { request.lesson = lessons::load_lesson((source_->folder / "").string(), problems); });
    if (problems.has_mistakes()) {
        dismiss();
        failure_ = {.message = join(problems.mistakes(), "\n"), .of_reload = true};
        return;
    }
    request.lesson.number = source_->number;
    if (request.lesson.files == (job_ ? job_->request().lesson : lesson()).files) {
        if (failure_ && failure_->of_reload) {
            failure_.reset();
        }
        return;
    }
    const lessons::Lesson& saved = request.lesson;
    std::erase_if(request.settings.parameters, [&](const auto& typed) {
        return std::ranges::count(saved.parameters, typed.first, &lessons::Parameter::name) == 0;
    });
    std::erase_if(request.settings.faults, [&](const auto& given) {
        return !given.first.empty() &&
               std::ranges::count(saved.scenarios, given.first, &lessons::Scenario::name) == 0;
    });
    std::ranges::replace_if(
        course_, [&](const lessons::Lesson& listed) { return listed.number == saved.number; },
        saved);
    start(std::move(request));
}

std::optional<std::filesystem::path> Session::lesson_folder() const {
    return source_ ? std::optional(source_->folder) : std::nullopt;
}

void Session::take_up_progress(const Request& request, views::Walkthrough& made) {
    const lessons::Lesson& taken = made.run().lesson;
    if (walkthrough_ && request.keeps_place) {
        if (request.reloads) {
            made.stand(lessons::carried_over(walkthrough_->standing(), lesson(), taken));
            recorded_ = made.standing();
        }
        return;
    }
    recorded_.reset();
    if (!request.run && !request.is_record && !taken.files.empty()) {
        student_.refresh();
        lessons::Standing standing = lessons::standing_to_resume(taken, student_.progress());
        if (!walkthrough_ && first_step_) {
            standing.step = *first_step_;
        }
        made.stand(standing);
        recorded_ = made.standing();
    }
}

void Session::record_progress() {
    if (recorded_ && !workbench_ && *recorded_ != walkthrough_->standing()) {
        recorded_ = walkthrough_->standing();
        student_.record(lesson(), *recorded_);
    }
}

lessons::Tally Session::tally(const lessons::Lesson& of_course) const {
    return lessons::tally_of(of_course, student_.progress());
}

void Session::forget_progress(std::size_t index_in_course) {
    lessons::Problems problems;
    if (!problems.attempt([&] { student_.forget(course_.at(index_in_course).name); })) {
        failure_ = {.message = problems.mistakes().front()};
        arrangement_.overlay = Overlay::None;
    } else if (recorded_ && walkthrough_ && place_in_course() == index_in_course) {
        walkthrough_->stand({});
        recorded_ = walkthrough_->standing();
    }
}

} // namespace rdmalab::gui
