#include "core/trace/recorder.hpp"

#include "core/trace/sieve.hpp"

#include <algorithm>

namespace rdmalab::trace {

namespace {

std::size_t bytes_in(const Event& event) {
    return std::visit(
        []<class Body>(const Body& body) -> std::size_t {
            if constexpr (requires { body.bytes.size(); }) {
                return body.bytes.size();
            }
            return 0;
        },
        event.body);
}

bool is_call(const Event& event) {
    static const std::size_t last_call = EventBody(CmEventTaken{}).index();
    return event.body.index() <= last_call || event.as<SocketCalled>() != nullptr;
}

} // namespace

Recorder::Recorder(Trace start, RecordingOptions options)
    : trace_(std::move(start)), options_(std::move(options)), listening_(options_.events) {
    trace_.filter = options_.filter;
    if (trace_.filter.is_set()) {
        sieve_ = std::make_unique<Sieve>(trace_);
    }
}

Recorder::~Recorder() = default;

void Recorder::listen(bool on) {
    options_.events = on;
    listening_ = on && !has_stopped_;
}

void Recorder::start_window(Time origin) {
    const std::scoped_lock lock(mutex_);
    trace_.filter.origin = origin;
}

/// The rest of the run then costs no more than one without events.
void Recorder::stop() {
    has_stopped_ = true;
    listening_ = false;
}

Cause Recorder::record(Event event) {
    const std::scoped_lock lock(mutex_);
    return append(std::move(event));
}

Cause Recorder::append(Event event) {
    if (!listening()) {
        return std::nullopt;
    }
    if (!sieve_) {
        return store(std::move(event));
    }
    if (sieve_->is_over(event.time)) {
        stop();
        return std::nullopt;
    }
    auto [passes, introduction] = sieve_->sift(event);
    if (introduction) {
        store(std::move(*introduction));
    }
    return passes ? store(std::move(event)) : std::nullopt;
}

Cause Recorder::store(Event event) {
    auto& events = trace_.events;
    if (events.size() >= options_.most_events) {
        trace_.capped = true;
        stop();
        return std::nullopt;
    }
    options_.byte_budget -= std::min(bytes_in(event), options_.byte_budget);
    if (!events.empty()) {
        // A thread may read the clock before another and reach the lock after it.
        event.time = std::max(event.time, events.back().time);
    }
    if (find_caller_ && is_call(event)) {
        event.caller = caller(event.host, Caller::Act::Call);
    }
    events.push_back(std::move(event));
    return id_at<EventId>(events.size() - 1);
}

void Recorder::refuse(Cause call, Errno error) {
    const std::scoped_lock lock(mutex_);
    if (call) {
        trace_.events.at(call->value).error = error;
    }
}

void Recorder::amend(EventId call, EventBody body) {
    const std::scoped_lock lock(mutex_);
    trace_.events.at(call.value).body = std::move(body);
}

Bytes Recorder::keep(ByteView bytes) {
    constexpr std::size_t enough_for_headers = 128;
    // An event is one line of a file.
    constexpr std::size_t most_at_once = std::size_t{16} << 20U;
    const std::scoped_lock lock(mutex_);
    const auto kept =
        std::min(bytes.size(), std::clamp(options_.byte_budget, enough_for_headers, most_at_once));
    return copy_of(bytes.first(kept));
}

void Recorder::reserve(std::size_t events) {
    const std::scoped_lock lock(mutex_);
    trace_.events.reserve(std::min(events, options_.most_events));
}

FindingId Recorder::report(Finding finding, std::uint64_t subject) {
    const std::scoped_lock lock(mutex_);
    const auto id = id_at<FindingId>(trace_.findings.size());
    if (subject != 0) {
        const auto [entry, is_new] = reported_.try_emplace({finding.id, finding.host, subject}, id);
        if (!is_new) {
            ++trace_.findings[entry->second.value].count;
            return entry->second;
        }
    }
    if (finding.event && finding.event->value >= trace_.events.size()) {
        finding.event.reset(); // Another machine may have named it.
    }
    if (!finding.caller) {
        finding.caller = caller(finding.host, Caller::Act::Call);
    }
    append({.time = finding.time,
            .host = finding.host,
            .cause = finding.event,
            .body = FindingReported{id}});
    trace_.findings.push_back(std::move(finding));
    return id;
}

void Recorder::count_flush(FindingId cause) {
    const std::scoped_lock lock(mutex_);
    ++trace_.findings.at(cause.value).flushed;
}

void Recorder::set_counter(std::string_view name, std::uint64_t value) {
    const std::scoped_lock lock(mutex_);
    trace_.counters[std::string(name)] = value;
}

Cause FilteredTrace::find(Cause event) const {
    // An event that brings its packet's PacketSent in comes after that.
    const bool was_kept = event && cursors[event->value + 1] > cursors[event->value];
    return was_kept ? Cause(EventId{cursors[event->value + 1] - 1}) : std::nullopt;
}

FilteredTrace filtered(const Trace& whole, const Filter& filter, std::size_t most_events) {
    Recorder recorder({.backend = whole.backend,
                       .seed = whole.seed,
                       .fabric = whole.fabric,
                       .samples = whole.samples,
                       .cpu_samples = whole.cpu_samples,
                       .findings = whole.findings,
                       .callers = whole.callers,
                       .counters = whole.counters,
                       .notes = whole.notes},
                      {.events = true, .most_events = most_events, .filter = filter});
    FilteredTrace part{.cursors = {0}};
    for (Event event : whole.events) {
        event.cause = part.find(event.cause);
        recorder.record(std::move(event));
        part.cursors.push_back(static_cast<std::uint32_t>(recorder.trace().events.size()));
    }
    // The whole trace's own cap matters unless the window had closed by then.
    const bool missed_its_end = whole.capped && recorder.listening();
    part.trace = std::move(recorder.trace());
    part.trace.capped = part.trace.capped || missed_its_end;
    for (Finding& finding : part.trace.findings) {
        finding.event = part.find(finding.event);
    }
    return part;
}

} // namespace rdmalab::trace
