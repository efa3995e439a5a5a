#include "cli/commands/stepping.hpp"

#include "cli/language.hpp"
#include "core/base/errors.hpp"
#include "lessons/format/spelling.hpp"
#include "lessons/progress.hpp"
#include "views/terminal/lesson_text.hpp"
#include "views/text/unicode.hpp"

#include <unistd.h>

#include <algorithm>
#include <iostream>

namespace rdmalab::cli {
namespace {

using views::Ink;
using views::StepPosition;

bool is_quit(std::string_view reply) {
    return equal_ignoring_case(reply, "q") || equal_ignoring_case(reply, "quit");
}

class Stepper {
public:
    Stepper(views::Screen& screen, lessons::LessonRun& run)
        : screen_(screen), run_(run), text_(screen, run), steps_(views::all_steps(run.lesson)) {}

    bool go() {
        text_.title();
        resume();
        while (current_ < steps_.size() && !has_quit_) {
            const StepPosition at = steps_[current_];
            record();
            text_.introduction(at);
            ask_question();
            if (!has_quit_) {
                text_.outcome(at);
                text_.parameters(at);
                await_move();
            }
        }
        if (!has_quit_) {
            text_.summary();
        }
        return !has_quit_;
    }

private:
    const lessons::Step& step(std::size_t number) const {
        return run_.lesson.scenarios[steps_[number].scenario].steps[steps_[number].step];
    }

    void resume() {
        recorded_ = standing_ = lessons::standing_to_resume(run_.lesson, student_.progress());
        current_ = standing_.step;
        if (current_ != 0) {
            screen_.paragraph(
                {screen_.say("terminal.step.resumed", {{"number", current_ + 1}}), Ink::Warning});
        }
        if (steps_[current_].step != 0) {
            text_.scenario(steps_[current_].scenario);
        }
    }

    /// What is shown after the input has ended has not been taken.
    void record() {
        standing_.step = current_;
        if (std::cin && recorded_ != standing_) {
            recorded_ = standing_;
            student_.record(run_.lesson, standing_);
        }
    }

    void aside(const std::string& message) const {
        views::Screen(std::cerr, {.width = screen_.width()}).paragraph({message});
    }

    /// Empty once the input has ended.
    std::string read(const std::string& prompt) {
        if (!std::cin) {
            return {};
        }
        screen_.flush();
        std::cerr << views::printable(prompt);
        std::string reply;
        std::getline(std::cin, reply);
        // A terminal has echoed the line's end already.
        if (isatty(STDIN_FILENO) != 1 || !std::cin) {
            std::cerr << '\n';
        }
        screen_.gap();
        return lessons::tidy(reply);
    }

    void ask_question() {
        const auto& question = step(current_).question;
        if (!question) {
            return;
        }
        if (const auto given = standing_.answers.find(current_); given != standing_.answers.end()) {
            text_.answer(steps_[current_], given->second);
            return;
        }
        const std::size_t count = question->choices.size();
        const std::string last = lessons::letter_of(count - 1);
        for (;;) {
            const std::string reply =
                read(screen_.say("terminal.step.prompt-answer", {{"last", last}}));
            has_quit_ = is_quit(reply);
            if (has_quit_) {
                return;
            }
            if (reply.empty()) {
                text_.answer(steps_[current_]);
                return;
            }
            if (const auto choice = lessons::choice_named(reply); choice && *choice < count) {
                standing_.answers[current_] = *choice;
                record();
                text_.answer(steps_[current_], *choice);
                return;
            }
        }
    }

    void await_move() {
        const auto& parameters = step(current_).parameters;
        const std::string prompt =
            parameters.empty()
                ? screen_.say("terminal.step.prompt")
                : screen_.say("terminal.step.prompt-change",
                              {{"name", parameters.size() == 1 ? parameters.front() : "NAME"}});
        while (!obey(read(prompt))) {
        }
    }

    /// Whether the reply led anywhere.
    bool obey(const std::string& reply) {
        if (reply.empty()) {
            ++current_;
        } else if (is_quit(reply)) {
            has_quit_ = true;
        } else if (equal_ignoring_case(reply, "b") || equal_ignoring_case(reply, "back")) {
            current_ -= std::min<std::size_t>(current_, 1);
        } else if (const auto assignment = lessons::assignment_in(reply)) {
            return change(assignment->name, assignment->value);
        } else {
            aside(screen_.say("terminal.step.help"));
            return false;
        }
        return true;
    }

    /// A bad value leaves the run as it was.
    bool change(const std::string& name, const std::string& value) {
        lessons::RunSettings settings = run_.settings;
        if (!value.empty() || settings.parameters.erase(name) == 0) {
            settings.parameters[name] = value;
        }
        try {
            run_ = lessons::run_lesson(run_.lesson, settings);
        } catch (const InputError& error) {
            aside(translated(error.what()));
            return false;
        }
        text_.refresh();
        screen_.paragraph(
            {screen_.say(value.empty() ? "terminal.step.restored" : "terminal.step.again",
                         {{"name", name}, {"change", name + "=" + value}}),
             Ink::Warning});
        return_to_reader_of(name);
        return true;
    }

    /// What was shown from that step on no longer holds.
    void return_to_reader_of(const std::string& name) {
        for (std::size_t number = current_ + 1; number-- > 0;) {
            if (std::ranges::count(step(number).parameters, name) != 0) {
                current_ = number;
                return;
            }
        }
    }

    views::Screen& screen_;
    lessons::LessonRun& run_;
    views::LessonText text_;
    std::vector<StepPosition> steps_;
    std::size_t current_ = 0;
    bool has_quit_ = false;
    lessons::ProgressFile student_{lessons::ProgressFile::usual_path()};
    lessons::Standing standing_;
    lessons::Standing recorded_;
};

} // namespace

bool step_through(views::Screen& screen, lessons::LessonRun& run) {
    return Stepper(screen, run).go();
}

} // namespace rdmalab::cli
