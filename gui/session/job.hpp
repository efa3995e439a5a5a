#pragma once

// A run that a session has asked for, and the thread that makes it.

#include "core/base/errors.hpp"
#include "gui/session/session.hpp"
#include "gui/workbench/workbench.hpp"
#include "lessons/format/problems.hpp"

#include <atomic>
#include <future>
#include <thread>
#include <utility>

namespace rdmalab::gui {

struct Session::Request {
    lessons::Lesson lesson{};
    lessons::RunSettings settings{};
    bool keeps_place = true;
    /// The parameter that was changed for this run.
    std::string parameter{};
    /// Where to play on from.
    std::optional<std::pair<std::size_t, trace::EventId>> resume{};
    /// Of the workbench's scenario, in place of the lesson's.
    MakeRun run{};
    /// The lesson is a later edition of the one on screen.
    bool reloads = false;
    /// It was read from a file, and so is not a lesson that is being taken.
    bool is_record = false;
};

class Session::Job {
public:
    Job(Request request, Programs programs, Language language)
        : request_(std::move(request)), programs_(std::move(programs)), language_(language) {
        std::packaged_task task([this](const std::stop_token& stop) {
            return std::make_unique<views::Walkthrough>(make_run(stop), language_);
        });
        result_ = task.get_future();
        thread_ = std::jthread(std::move(task));
    }

    const Request& request() const { return request_; }
    Progress progress() const { return {request_.settings.backend, in_vm_, seconds_}; }
    void age(double seconds) { seconds_ += seconds; }
    bool done(std::chrono::milliseconds patience = {}) const {
        return result_.wait_for(patience) == std::future_status::ready;
    }
    void stop() { thread_.request_stop(); }
    std::unique_ptr<views::Walkthrough> take() { return result_.get(); }

private:
    lessons::LessonRun make_run(const std::stop_token& stop) {
        if (!request_.run && request_.settings.backend == trace::BackendKind::Hardware) {
            return run_on_hardware(request_.lesson, request_.settings, programs_, stop,
                                   [this] { in_vm_ = true; });
        }
        std::atomic<bool> cancel = false;
        const std::stop_callback on_stop(stop, [&] { cancel = true; });
        if (request_.run) {
            return request_.run(&cancel);
        }
        if (!request_.reloads) {
            return lessons::run_lesson(request_.lesson, request_.settings, &cancel);
        }
        lessons::Problems problems;
        lessons::LessonRun made =
            lessons::run_lesson(request_.lesson, request_.settings, problems, &cancel);
        if (problems.has_mistakes()) {
            throw InputError("", join(problems.mistakes(), "\n"));
        }
        return made;
    }

    Request request_;
    Programs programs_;
    Language language_;
    std::atomic<bool> in_vm_ = false;
    double seconds_ = 0;
    std::future<std::unique_ptr<views::Walkthrough>> result_;
    /// Last, so that it has ended before what it uses goes.
    std::jthread thread_;
};

} // namespace rdmalab::gui
