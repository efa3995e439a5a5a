#include "lessons/runner/checks.hpp"

#include "core/base/typed_text.hpp"
#include "lessons/format/definition.hpp"
#include "lessons/format/spelling.hpp"
#include "lessons/runner/comparing.hpp"
#include "lessons/runner/event_pattern.hpp"
#include "lessons/runner/stage.hpp"
#include "lessons/steps/arguments.hpp"

#include <algorithm>
#include <cstring>

namespace rdmalab::lessons {
namespace {

using trace::BackendKind;
using Events = std::span<const trace::Event>;

/// What a check looks at, and what it finds there.
struct Reading {
    std::string subject;
    json::Value found;
};

Reading count_events(const json::Value& check, Stage& stage, Events events) {
    const EventPattern pattern(check, stage);
    const fabric::Fabric& fabric = stage.trace().fabric;
    return {fmt::format("count({})", pattern.text()),
            std::ranges::count_if(events, [&](auto& e) { return pattern.matches(e, fabric); })};
}

/// Notes are not counted unless they are asked for by name.
Reading count_findings(const json::Value& check, Stage& stage, Events events) {
    const json::Value& id = check.at("finding");
    const json::Value* role = check.find("on");
    const trace::Trace& trace = stage.trace();
    const auto matches = [&](const trace::Event& event) {
        const auto* report = event.as<trace::FindingReported>();
        if (report == nullptr ||
            (role != nullptr && !stage.actor(*role).made(event, trace.fabric))) {
            return false;
        }
        const trace::Finding& finding = trace[report->finding];
        return id.text() == "*" ? finding.severity != trace::Severity::Note : fits(finding.id, id);
    };
    return {fmt::format("count(finding {})", id.text()), std::ranges::count_if(events, matches)};
}

/// Replays what the trace shows of some memory. "memory" reads it as text, up to the first zero
/// byte, and "number" as 64 bits.
Reading read_memory(const json::Value& check, Stage& stage, Events events) {
    const Arguments arguments(check);
    const bool as_number = check.find("number") != nullptr;
    const json::Value& name = check.at(as_number ? "number" : "memory");
    const Actor& owner = stage.owner_of(name).first;
    const auto result = [&](const char* member) {
        return stage.results().look_up(name.string() + member, name).whole();
    };
    const std::uint64_t offset =
        std::min<std::uint64_t>(arguments.size("offset", 0), result(".length"));
    const std::uint64_t start = result(".address") + offset;
    std::string text(result(".length") - offset, '\0');
    const auto apply = [&](Address address, ByteView bytes) {
        const std::uint64_t end = std::min(address.value + bytes.size(), start + text.size());
        for (std::uint64_t at = std::max(address.value, start); at < end; ++at) {
            text[at - start] = static_cast<char>(bytes[at - address.value]);
        }
    };
    const fabric::Fabric& fabric = stage.trace().fabric;
    for (const trace::Event& event : events) {
        if (const auto* seen = event.as<trace::MemorySeen>(); seen && owner.made(event, fabric)) {
            apply(seen->address, seen->bytes);
        }
        if (const auto* dma = event.as<trace::DmaWritten>(); dma && owner.made(event, fabric)) {
            apply(dma->address, dma->bytes);
        }
    }
    std::string subject = offset == 0 ? name.string() : fmt::format("{}+{}", name.string(), offset);
    if (as_number) {
        std::uint64_t number = 0;
        std::memcpy(&number, text.data(), std::min(sizeof number, text.size()));
        return {subject, number};
    }
    text.resize(std::min(text.find('\0'), text.size()));
    std::ranges::replace_if(
        text, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, '.');
    return {subject, valid_text(text)};
}

/// Not if it is for another backend, or about something that this run cannot tell.
bool applies(const json::Value& check, Stage& stage) {
    const BackendKind backend = stage.trace().backend;
    if (std::ranges::count(backends_of(check, {backend}), backend) == 0) {
        return false;
    }
    const json::Value* event = check.find("event");
    const json::Value* role = check.find("on");
    if (event != nullptr && same_name(event->string(), trace::CpuBusy::name) && role != nullptr) {
        return !stage.actor(stage.results().resolve(*role)).shares_host();
    }
    return event == nullptr || !same_name(event->string(), trace::PacketSent::name) ||
           stage.shows_packets();
}

/// A step shows all its claims while they hold, and otherwise the first that does not.
void note(StepResult& result, bool is_true, const std::string& expected, const std::string& found) {
    if (result.verdict == Verdict::Failed) {
        return;
    }
    const bool adds = is_true && result.verdict == Verdict::Passed;
    result.expected = adds ? result.expected + "; " + expected : expected;
    result.found = adds ? result.found + "; " + found : found;
    result.verdict = is_true ? Verdict::Passed : Verdict::Failed;
}

/// A list stands for any one of its items.
std::string as_claimed(const json::Value& value) {
    std::vector<std::string> items;
    for (const json::Value& item : one_or_many(&value)) {
        items.push_back(item.text().empty() ? "\"\"" : item.text());
    }
    return join(items, " | ");
}

void compare(const Reading& reading, const json::Value& check, StepResult& result) {
    const auto apply = [&](Comparison comparison, const json::Value& wanted) {
        note(result, holds(reading.found, comparison, wanted),
             fmt::format("{} {} {}", reading.subject, sign_of(comparison), as_claimed(wanted)),
             as_claimed(reading.found));
    };
    bool compared = false;
    for (const auto& [comparison, key] : names(Comparison{})) {
        if (const json::Value* wanted = check.find(key)) {
            apply(comparison, *wanted);
            compared = true;
        }
    }
    if (!compared) {
        apply(Comparison::AtLeast, 1);
    }
}

/// Where a watch that failed ends: after the first finding that may say why, if there is one.
std::size_t end_of_explanation(const trace::Trace& trace, std::size_t begin) {
    for (std::size_t i = begin; i < trace.events.size(); ++i) {
        const auto* report = trace.events[i].as<trace::FindingReported>();
        if (report != nullptr && trace[report->finding].severity != trace::Severity::Note) {
            return i + 1;
        }
    }
    return begin;
}

} // namespace

void watch(const json::Value& step, Stage& stage, StepResult& result) {
    const json::Value* definition = step.find("watch");
    if (definition == nullptr || !applies(*definition, stage)) {
        return;
    }
    const EventPattern pattern(stage.results().resolve(*definition), stage);
    // Each nap is a small part of the time so far, so the run goes little past the event.
    const Duration shortest_nap = stage.simulation() != nullptr ? Duration(20ns) : Duration(1ms);
    std::size_t next = result.begin;
    // Once a QP has failed, only what is in flight is still to come.
    Duration limit = patience;
    for (Duration waited{}; waited < limit;) {
        for (const trace::Trace& trace = stage.trace(); next < trace.events.size(); ++next) {
            if (pattern.matches(trace.events[next], trace.fabric)) {
                result.end = next + 1;
                note(result, true, pattern.text(), "1");
                return;
            }
            if (trace.events[next].as<trace::QpFailed>() != nullptr) {
                limit = std::min<Duration>(limit, waited + 100us);
            }
        }
        const Duration nap = std::max(shortest_nap, waited / 8);
        stage.act([&](Host& host) { host.sleep_for(nap); });
        waited += nap;
    }
    result.end = end_of_explanation(stage.trace(), result.begin);
    note(result, false, pattern.text(), "0");
}

void judge(const json::Value& step, Stage& stage, const std::map<std::string, std::size_t>& begins,
           StepResult& result) {
    for (const json::Value& written : one_or_many(step.find("check"))) {
        if (!applies(written, stage)) {
            continue;
        }
        const json::Value check = stage.results().resolve(written);
        const Events so_far = Events(stage.trace().events).first(result.end);
        const json::Value* since = check.find("since");
        const Events recent =
            so_far.subspan(begins.at(since != nullptr ? name_key(since->string()) : ""));
        if (const json::Value* value = check.find("value")) {
            compare({reference_in(written.at("value")).value_or(value->text()), *value}, check,
                    result);
        } else if (check.find("event") != nullptr) {
            compare(count_events(check, stage, recent), check, result);
        } else if (check.find("finding") != nullptr) {
            compare(count_findings(check, stage, recent), check, result);
        } else {
            compare(read_memory(check, stage, so_far), check, result);
        }
    }
}

} // namespace rdmalab::lessons
