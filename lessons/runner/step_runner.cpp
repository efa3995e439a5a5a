#include "lessons/runner/step_runner.hpp"

#include "lessons/format/definition.hpp"
#include "lessons/format/problems.hpp"
#include "lessons/runner/checks.hpp"
#include "lessons/runner/stage.hpp"
#include "lessons/steps/actions.hpp"

#include <algorithm>
#include <set>

namespace rdmalab::lessons {
namespace {

bool acts(const Step& step) {
    return step.kind != StepKind::Ask && step.kind != StepKind::Check;
}

bool is_verb(const trace::Event& event) {
    // EventBody lists what programs do before the packets.
    static const std::size_t first_packet_event = trace::EventBody(trace::PacketSent{}).index();
    if (event.as<trace::SocketCalled>() != nullptr) {
        return true;
    }
    return event.body.index() < first_packet_event && event.as<trace::Labelled>() == nullptr &&
           event.as<trace::MemorySeen>() == nullptr;
}

/// Of a step that made many calls, the first of each kind stands for the rest.
std::vector<trace::EventId> calls_in(const trace::Trace& trace, const StepResult& step) {
    constexpr std::size_t most_shown = 6;
    std::vector<trace::EventId> calls;
    for (std::size_t i = step.begin; i < step.end; ++i) {
        if (is_verb(trace.events[i])) {
            calls.push_back(id_at<trace::EventId>(i));
        }
    }
    if (calls.size() > most_shown) {
        std::set<std::tuple<std::size_t, Errno, int>> kinds;
        std::erase_if(calls, [&](trace::EventId id) {
            const trace::Event& call = trace[id];
            int variety = 0;
            if (const auto* change = call.as<trace::QpModified>()) {
                variety = number_of(change->attributes.state.value_or(QpState::Reset));
            } else if (const auto* send = call.as<trace::SendPosted>()) {
                variety = number_of(send->request.operation);
            } else if (const auto* socket = call.as<trace::SocketCalled>()) {
                variety = number_of(socket->call);
            }
            return !kinds.emplace(call.body.index(), call.error, variety).second;
        });
    }
    return calls;
}

/// The CPU time of a call is recorded just after it, and belongs with it. A recv is recorded when
/// it returns, so it is among what follows.
std::size_t last_call_end(const trace::Trace& trace, const StepResult& step) {
    const auto starts_something = [](const trace::Event& event) {
        const auto* socket = event.as<trace::SocketCalled>();
        return socket != nullptr ? socket->call != SocketCall::Receive : is_verb(event);
    };
    std::size_t end = step.end;
    while (end > step.begin && !starts_something(trace.events[end - 1])) {
        --end;
    }
    while (end < step.end && trace.events[end].as<trace::CpuBusy>() != nullptr) {
        ++end;
    }
    return end;
}

} // namespace

StepRunner::StepRunner(Stage& stage, bool shows_bring_up, Problems* problems)
    : stage_(stage), console_(stage), problems_(problems), brought_up_(stage.trace().events.size()),
      cursor_(shows_bring_up ? 0 : brought_up_) {
    begins_[""] = cursor_;
}

StepResult StepRunner::run(const Step& step, const Step* next) {
    StepResult result{.begin = cursor_, .end = std::max(cursor_, brought_up_)};
    begins_[step.id] = cursor_;
    stage_.begin(step);
    if (!can_run(step)) {
        result.verdict = Verdict::Skipped;
    } else if (step.kind != StepKind::Ask) {
        problems_ != nullptr ? examine(step, result) : attempt(step, result);
    }
    if (acts(step) && (result.verdict == Verdict::Skipped || result.verdict == Verdict::Blocked)) {
        stage_.results().expect_gaps();
    }
    result.commands = stage_.take_commands();
    result.deliveries = stage_.take_deliveries();
    result.calls = calls_in(stage_.trace(), result);
    if (!result.calls.empty() && next != nullptr && next->definition.find("watch") != nullptr &&
        can_run(*next)) {
        result.end = last_call_end(stage_.trace(), result);
        std::erase_if(result.calls, [&](trace::EventId id) { return id.value >= result.end; });
    }
    cursor_ = result.end;
    return result;
}

bool StepRunner::can_run(const Step& step) {
    return std::ranges::count(step.backends, stage_.trace().backend) > 0 &&
           (!has_traffic(step, Traffic::Counted) || stage_.shows_packets());
}

void StepRunner::attempt(const Step& step, StepResult& result) {
    const auto blocked = [&](std::string found) {
        result = {.verdict = Verdict::Blocked,
                  .begin = result.begin,
                  .end = stage_.trace().events.size(),
                  .found = std::move(found),
                  .output = std::move(result.output)};
        std::ranges::move(console_.take_output(step), std::back_inserter(result.output));
    };
    try {
        if (acts(step)) {
            if (step.kind == StepKind::Command) {
                console_.run(step);
            } else {
                result.table = perform(step, stage_);
            }
            stage_.show_memory();
            result.end = stage_.trace().events.size();
        }
        watch(step.definition, stage_, result);
        result.output = console_.take_output(step);
        problems_ != nullptr ? judge_each(step, result)
                             : judge(step.definition, stage_, begins_, result);
        if (!acts(step) && result.verdict == Verdict::Done) {
            result.verdict = Verdict::Skipped;
        }
    } catch (const Unavailable& missing) {
        blocked(missing.what());
    } catch (const VerbFailed& refusal) {
        blocked(fmt::format("{}: {}", refusal.error().verb, to_text(refusal.error().code)));
    } catch (const RunStuck& stuck) {
        blocked(stuck.what());
    }
}

void StepRunner::examine(const Step& step, StepResult& result) {
    if (!problems_->attempt([&] { attempt(step, result); })) {
        result.verdict = Verdict::Blocked;
    } else if (result.verdict == Verdict::Blocked) {
        note_failure(step, step.definition, result);
    }
    derailed_ = derailed_ || result.verdict == Verdict::Blocked;
}

void StepRunner::judge_each(const Step& step, StepResult& result) {
    note_failure(step, step.definition, result);
    for (const json::Value& check : one_or_many(step.definition.find("check"))) {
        const json::Value single = json::Object{{"check", check}};
        StepResult alone{.begin = result.begin, .end = result.end};
        if (problems_->attempt([&] { judge(single, stage_, begins_, alone); })) {
            note_failure(step, check, alone);
            judge(single, stage_, begins_, result);
        }
    }
}

void StepRunner::note_failure(const Step& step, const json::Value& claim,
                              const StepResult& result) {
    if (derailed_) {
        return;
    }
    if (result.verdict == Verdict::Failed) {
        problems_->add(claim.place(), "step '{0}' expected {1}, and found {2}",
                       Problem::Kind::Failure, {step.id, result.expected, result.found});
    } else if (result.verdict == Verdict::Blocked) {
        problems_->add(claim.place(),
                       fmt::format("step '{}' is blocked: {}", step.id, result.found),
                       Problem::Kind::Failure);
    }
}

} // namespace rdmalab::lessons
