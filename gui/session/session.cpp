#include "gui/session/session.hpp"

#include "core/base/errors.hpp"
#include "gui/session/job.hpp"
#include "gui/workbench/workbench.hpp"
#include "lessons/runner/commands.hpp"
#include "views/panels/survey.hpp"

#include <algorithm>
#include <utility>

namespace rdmalab::gui {
namespace {

using trace::BackendKind;
using views::Walkthrough;

bool lists(const lessons::Lesson& lesson, BackendKind backend) {
    return std::ranges::find(lesson.backends, backend) != lesson.backends.end();
}

} // namespace

Session::~Session() = default;

void Session::toggle_comparison() {
    arrangement_.overlay = Overlay::None;
    if (std::exchange(compares_, !compares_)) {
        if (!walkthrough_ && !job_ && !workbench_) {
            open_lesson(0);
        }
        return;
    }
    std::optional<compare::Experiment> wanted;
    if (walkthrough_) {
        walkthrough_->player().pause();
        wanted = experiment_mentioned_in(walkthrough_->step().prose.in(arrangement_.language));
    }
    if (!comparison_) {
        comparison_ = std::make_unique<Comparison>(wanted.value_or(compare::Experiment::Latency));
    }
    comparison_->open(wanted.value_or(comparison_->experiment()));
}

void Session::open_workbench() {
    arrangement_.overlay = Overlay::None;
    arrangement_.fabric_enlarged = compares_ = false;
    if (workbench_) {
        return;
    }
    workbench_ = std::make_unique<Workbench>(
        backend() == BackendKind::Simulator
            ? workbench::Opened{workbench::scenario_on(walkthrough_->trace().fabric)}
            : workbench::open("pair"),
        first_settings_.seed, recovery_folder_);
    dismiss();
    walkthrough_.reset();
    first_lesson_ = {};
    first_settings_ = {.seed = first_settings_.seed};
    first_step_.reset();
}

void Session::leave_workbench(std::function<void()> then) {
    arrangement_.overlay = Overlay::None;
    compares_ = false;
    workbench_->once_safe(std::move(then));
}

void Session::close() {
    const auto end = [this] { closed_ = true; };
    workbench_ ? leave_workbench(end) : end();
}

std::optional<std::filesystem::path> Session::keep_unsaved_work() {
    return workbench_ ? workbench_->keep_unsaved_work() : std::nullopt;
}

void Session::run_workbench(Request request) {
    if (workbench_->wants_run()) {
        request.run = workbench_->take_run(arrangement_.language);
        start(std::move(request));
    }
}

void Session::start(Request request) {
    if (workbench_ && !request.run) {
        // A click in the views has changed the faults, which are the scenario's.
        if (workbench_->is_current()) {
            workbench_->set_faults(request.settings.faults[workbench::scenario_id]);
            run_workbench(std::move(request));
        }
        return;
    }
    dismiss();
    if (lessons::needs_agreement(request.lesson, request.settings)) {
        unagreed_ = std::make_unique<Request>(std::move(request));
        arrangement_.overlay = Overlay::Agreement;
        return;
    }
    job_ = std::make_unique<Job>(std::move(request), programs_, arrangement_.language);
}

std::vector<lessons::ShellCommand> Session::commands_to_agree() const {
    return lessons::commands_of(unagreed_ ? unagreed_->lesson : lessons::Lesson{});
}

void Session::agree() {
    arrangement_.overlay = Overlay::None;
    if (unagreed_) {
        unagreed_->settings.agreed = commands_to_agree();
        start(std::move(*unagreed_));
    }
}

void Session::dismiss() {
    if (std::exchange(unagreed_, {}) && arrangement_.overlay == Overlay::Agreement) {
        arrangement_.overlay = Overlay::None;
    }
    failure_.reset();
    if (job_) {
        job_->stop();
        abandoned_.push_back(std::move(job_));
    }
}

bool Session::wait_for_run(std::chrono::milliseconds patience) {
    if (compares_) {
        return comparison_->wait_for_runs(patience);
    }
    if (job_ && job_->done(patience)) {
        const auto job = std::move(job_);
        show(job->request(), job->take());
    }
    return !job_;
}

void Session::show(const Request& request, std::unique_ptr<Walkthrough> made) {
    if (!walkthrough_) {
        made->player().go_to_step(first_step_.value_or(0));
    } else if (request.keeps_place) {
        made->follow(*walkthrough_);
    }
    take_up_progress(request, *made);
    if (request.resume) {
        made->player().go_to_step(request.resume->first);
        made->player().go_to_event(request.resume->second);
        made->player().finish_step();
    }
    walkthrough_ = std::move(made);
    if (request.run && workbench_->receive(*walkthrough_, request.keeps_place)) {
        explorer_ = {};
    }
    explorer_.follow(*walkthrough_);
    step_of_selection_ = walkthrough_->player().stop().step;
    forget_selection();
    if (arrangement_.overlay == Overlay::Conditions) {
        list_conditions();
    }
}

void Session::forget_selection() {
    // What is presented stays from step to step.
    selection_ = {.tab = arrangement_.presenting ? selection_.tab : std::nullopt};
}

void Session::update(double seconds) {
    if (compares_) {
        comparison_->update(seconds, arrangement_.language);
    }
    left_workbench_.reset();
    if (unagreed_ && arrangement_.overlay != Overlay::Agreement) {
        failure_ = Failure{views::text("gui.agreement.refused", arrangement_.language, {}),
                           unagreed_->settings.backend};
        unagreed_.reset();
    }
    std::erase_if(abandoned_, [](const auto& job) { return job->done(); });
    if (job_ && job_->done()) {
        const auto job = std::move(job_);
        const Request& request = job->request();
        try {
            show(request, job->take());
        } catch (const std::exception& error) {
            failure_ = {error.what(), request.settings.backend};
            failure_->of_reload = request.reloads;
            const auto typed = request.settings.parameters.find(request.parameter);
            if (dynamic_cast<const InputError*>(&error) != nullptr &&
                typed != request.settings.parameters.end()) {
                arrangement_.refocus = request.parameter;
                std::tie(failure_->parameter, failure_->typed) = *typed;
            }
        }
    } else if (job_) {
        job_->age(seconds);
    }
    // An edit waits for the run before it, unless that is slow and being waited for.
    if (workbench_ &&
        (!job_ || (job_->progress().seconds > 1 && workbench_->mode == Workbench::Mode::Run))) {
        run_workbench({.keeps_place = false});
    }
    if (!walkthrough_) {
        return;
    }
    // A slow frame must not make the animation jump.
    walkthrough_->player().tick(std::min(seconds, 0.1));
    walkthrough_->note_progress();
    record_progress();
    explorer_.follow(*walkthrough_);
    const std::size_t step = walkthrough_->player().stop().step;
    if (std::exchange(step_of_selection_, step) != step) {
        forget_selection();
        if (failure_ && !failure_->parameter.empty()) {
            failure_.reset();
        }
    }
}

bool Session::playing() const {
    return compares_ ? comparison_->playhead.playing()
                     : walkthrough_ && walkthrough_->player().moving();
}

const lessons::Lesson& Session::lesson() const {
    return walkthrough_ ? walkthrough_->run().lesson : first_lesson_;
}

std::optional<BackendKind> Session::backend() const {
    return walkthrough_ ? std::optional(walkthrough_->trace().backend) : std::nullopt;
}

std::optional<Progress> Session::progress() const {
    if (compares_ && comparison_->running()) {
        return Progress{.seconds = *comparison_->running()};
    }
    return job_ ? std::optional(job_->progress()) : std::nullopt;
}

const lessons::RunSettings& Session::settings() const {
    if (job_ && job_->request().keeps_place) {
        return job_->request().settings;
    }
    return walkthrough_ ? walkthrough_->run().settings : first_settings_;
}

views::Emphasis Session::emphasis() const {
    using enum views::Emphasis;
    if (explorer_.workspace() == views::Workspace::Hosts) {
        return arrangement_.packets_enlarged && !arrangement_.one_pane ? Packets : Hosts;
    }
    if (arrangement_.presenting) {
        return explorer_.workspace() >= views::Workspace::Plots ? views::Emphasis::Plot : Fabric;
    }
    if (arrangement_.fabric_enlarged) {
        return FabricAlone;
    }
    const bool shows_measurements = explorer_.workspace() == views::Workspace::Plots &&
                                    !explorer_.plots_traffic() &&
                                    views::measured_plot(*walkthrough_, arrangement_.language);
    return shows_measurements && !walkthrough_->step_has_finding() && !selection_.tab
               ? views::Emphasis::Plot
               : Fabric;
}

std::optional<PacketId> Session::packet() {
    if (selection_.packet) {
        const views::PacketStory* story = walkthrough_->index().packet(*selection_.packet);
        if (story != nullptr && story->sent.value < walkthrough_->player().stop().cursor) {
            return selection_.packet;
        }
    }
    return walkthrough_->packet_in_focus(arrangement_.language);
}

DetailsTab Session::tab() {
    if (selection_.tab) {
        return *selection_.tab;
    }
    const lessons::StepResult& result = walkthrough_->result();
    const auto event = walkthrough_->player().stop().event;
    const bool went_wrong =
        result.verdict == lessons::Verdict::Failed || result.verdict == lessons::Verdict::Blocked ||
        (event && walkthrough_->player().at_end_of_step() &&
         views::narrate(walkthrough_->index(), *event, Language::English).trouble);
    const auto findings = walkthrough_->findings().listed;
    if (!findings.empty() && (went_wrong || walkthrough_->step_has_finding())) {
        return DetailsTab::Findings;
    }
    // Beside the map, the events tell more than one packet would.
    const auto shown = explorer_.workspace() == views::Workspace::Hosts ? packet() : std::nullopt;
    const bool is_of_step =
        shown && walkthrough_->index().packet(*shown)->sent.value >= result.begin;

    return is_of_step || (shown && (!event || arrangement_.packets_enlarged)) ? DetailsTab::Packet
                                                                              : DetailsTab::Events;
}

bool Session::can_run_on(BackendKind backend) const {
    return !lesson().files.empty() && lists(lesson(), backend);
}

void Session::open_lesson(std::size_t index_in_course) {
    if (workbench_) {
        leave_workbench([this, index_in_course] {
            // It is the workbench that calls this, so it must last until the next frame.
            left_workbench_ = std::move(workbench_);
            dismiss();
            walkthrough_.reset();
            open_lesson(index_in_course);
        });
        return;
    }
    Request request{course_.at(index_in_course), settings(), false};
    request.settings.parameters.clear();
    request.settings.faults.clear();
    if (lesson().name == views::survey_name) {
        first_settings_.fabric = request.settings.fabric = std::nullopt;
    }
    arrangement_.fabric_enlarged = compares_ = false;
    if (!lists(request.lesson, request.settings.backend)) {
        request.settings.backend = request.lesson.backends.at(0);
    }
    if (!walkthrough_) {
        first_lesson_ = request.lesson;
        first_settings_ = request.settings;
        first_step_.reset();
    }
    arrangement_.overlay = Overlay::None;
    start(std::move(request));
}

std::optional<std::size_t> Session::place_in_course() const {
    const auto here = std::ranges::find(course_, lesson().name, &lessons::Lesson::name);
    return here == course_.end() ? std::nullopt
                                 : std::optional<std::size_t>(here - course_.begin());
}

std::optional<std::size_t> Session::next_lesson() const {
    const auto here = place_in_course();
    return here && *here + 1 < course_.size() ? std::optional(*here + 1) : std::nullopt;
}

void Session::show_finding(trace::FindingId finding) {
    walkthrough_->go_to_finding(finding);
    step_of_selection_ = walkthrough_->player().stop().step;
    selection_ = {.tab = DetailsTab::Findings, .finding = finding};
}

void Session::list_conditions() {
    walkthrough_->player().pause();
    arrangement_.overlay = Overlay::Conditions;
    arrangement_.filter.clear();
    const auto& all = arrangement_.conditions = views::conditions_ahead(*walkthrough_);
    const views::Condition& last = arrangement_.last_condition;
    auto chosen = std::ranges::find_if(all, [&](const views::Condition& each) {
        return each.kind == last.kind && each.detail == last.detail;
    });
    chosen =
        chosen == all.end() ? std::ranges::find(all, last.kind, &views::Condition::kind) : chosen;
    arrangement_.choice = chosen - all.begin();
}

void Session::run_until(const views::Condition& condition) {
    if (condition.count > 0) {
        walkthrough_->player().go_to_stop(condition.stop);
        forget_selection();
        arrangement_.last_condition = condition;
        arrangement_.overlay = Overlay::None;
    }
}

const std::set<const views::Term*>& Session::terms_of(const lessons::Lesson& of_course) {
    const auto [entry, is_new] = terms_.try_emplace(of_course.name);
    for (std::size_t at = 0; is_new && at < of_course.scenarios.size(); ++at) {
        for (const lessons::Step& step : of_course.scenarios[at].steps) {
            for (const views::TermUse& use : views::find_terms(step.prose.in(Language::English))) {
                entry->second.insert(use.term);
            }
        }
    }
    return entry->second;
}

} // namespace rdmalab::gui
