// The trace format; docs/reference/traces.md describes it.

#include "core/trace/trace_file.hpp"

#include "core/base/files.hpp"
#include "core/base/json_codec.hpp"
#include "core/base/parallel.hpp"
#include "core/trace/event_json.hpp"
#include "core/trace/recorder.hpp"
#include "core/trace/sieve.hpp"
#include "core/trace/trace_check.hpp"

#include <fstream>
#include <sstream>

namespace rdmalab::trace {
namespace {

constexpr std::string_view format_name = "rdmalab-trace";
constexpr std::uint64_t format_version = 1;

/// Everything of a run but its events and samples, which follow it and which it counts.
json::Value run_line(const Trace& run) {
    json::Array findings;
    for (const Finding& finding : run.findings) {
        findings.push_back(to_json(finding));
    }
    json::Value counters = json::Object{};
    for (const auto& [name, value] : run.counters) {
        counters.add(name, value);
    }
    json::Value line = json::Object{{"backend", json::to_json(run.backend)},
                                    {"seed", run.seed},
                                    {"events", run.events.size()},
                                    {"capped", run.capped}};
    if (run.is_partial()) {
        line.add("filter", json::to_json(run.filter));
    }
    if (!run.samples.empty()) {
        line.add("samples", run.samples.size());
    }
    if (!run.cpu_samples.empty()) {
        line.add("cpu_samples", run.cpu_samples.size());
    }
    if (!run.callers.empty()) {
        line.add("callers", json::to_json(run.callers));
    }
    line.add("findings", std::move(findings));
    line.add("counters", std::move(counters));
    line.add("notes", run.notes);
    line.add("fabric", fabric::to_json(run.fabric));
    return line;
}

/// A file as rdmalab writes it is read a line at a time, since its text is larger than its events.
std::unique_ptr<std::istream> open_lines(const std::filesystem::path& path) {
    if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored)) {
        auto file = std::make_unique<std::ifstream>(path, std::ios::binary);
        if (file->get() == '{' && file->peek() == '"' && file->unget()) {
            return file;
        }
    }
    return std::make_unique<std::istringstream>(read_text_file(path, limits::trace_bytes));
}

struct EventLine {
    std::string text{};
    std::size_t number = 0;
    /// Nothing if the line has a flaw.
    std::optional<Event> event{};
};

/// On all cores, because this is most of what opening a large trace costs.
void decode_lines(std::span<EventLine> lines, const std::string& file) {
    constexpr std::size_t worth_a_thread = 512;
    const std::size_t share = std::max(lines.size() / usable_cores() + 1, worth_a_thread);
    const std::size_t shares = (lines.size() + share - 1) / share;
    in_parallel(shares, shares, [&](std::size_t number) {
        const std::span<EventLine> rest = lines.subspan(number * share);
        try {
            for (EventLine& line : rest.first(std::min(share, rest.size()))) {
                line.event = event_from_json(json::parse(line.text, file, line.number));
            }
        } catch (const InputError&) {
            return; // The reader meets it again, in its turn.
        }
    });
}

class Reader {
public:
    explicit Reader(const std::filesystem::path& path)
        : file_(path.string()), lines_(open_lines(path)) {}

    TraceFile read() {
        const std::uint64_t runs = read_first_line();
        TraceFile file;
        bool whole = true;
        while (whole && file.runs.size() < runs) {
            const auto line = next_value();
            whole = line && read_run(*line, file.runs.emplace_back());
        }
        if (!whole && file.runs.empty()) {
            throw InputError(file_, "the trace is cut short before its first event");
        }
        if (!whole) {
            file.warnings.push_back(fmt::format(
                "{}:{}: the trace is cut short; it opens as far as event {} of run {} of {}", file_,
                line_, file.runs.back().events.size(), file.runs.size(), runs));
        } else if (!next_line().empty()) {
            fail("the trace goes on after its last run has ended");
        }
        return file;
    }

private:
    /// The next that is not blank; empty at the end.
    std::string_view next_line() {
        while (std::getline(*lines_, text_)) {
            ++line_;
            if (!trim(text_).empty()) {
                return text_;
            }
        }
        return {};
    }

    /// Nothing at the end, or for a last line that breaks off.
    std::optional<json::Value> next_value() { return parse(next_line(), true); }

    std::optional<json::Value> parse(std::string_view line, bool is_latest_read) {
        try {
            return json::parse(line, file_, line_);
        } catch (const InputError&) {
            if (line.empty() || (is_latest_read && (*lines_ >> std::ws).eof())) {
                return std::nullopt;
            }
            throw;
        }
    }

    [[noreturn]] void fail(std::string_view cause) const {
        throw InputError(fmt::format("{}:{}", file_, line_), cause);
    }

    /// Returns how many runs follow.
    std::uint64_t read_first_line() {
        const std::string_view text = next_line();
        if (lower_case(text).find(format_name) == std::string::npos) {
            throw InputError(file_, "this is not an rdmalab trace; --trace FILE writes one");
        }
        const json::Value line = json::parse(text, file_, line_);
        if (const auto version = line.at("version").whole(); version > format_version) {
            fail(fmt::format("this is a trace of version {}, and this rdmalab reads up to version "
                             "{}; use a newer rdmalab",
                             version, format_version));
        }
        line.allow_only({"format", "version", "runs"});
        return line.at("runs").whole();
    }

    /// Returns whether all of its events and samples were there.
    bool read_run(const json::Value& line, Trace& run) {
        line.allow_only({"backend", "seed", "events", "capped", "filter", "samples", "cpu_samples",
                         "callers", "findings", "counters", "notes", "fabric"});
        const std::uint64_t events = line.at("events").whole(UINT32_MAX);
        run.backend = json::from_json<BackendKind>(line.at("backend"));
        refuse(run.backend > BackendKind::Hardware ? "'backend' is not known" : "");
        run.seed = line.at("seed").whole();
        run.capped = line.at("capped").boolean();
        run.notes = line.at("notes");
        run.fabric = fabric::from_json(line.at("fabric"));
        for (const auto& [name, value] : line.at("counters").object()) {
            run.counters[name] = value.whole();
        }
        read_filter(line.find("filter"), run);
        if (const json::Value* callers = line.find("callers")) {
            json::decode(*callers, run.callers);
        }
        TraceCheck check(run);
        for (const json::Value& entry : line.at("findings").array()) {
            Finding finding = finding_from_json(entry);
            refuse(check.flaw_of(finding, events));
            run.findings.push_back(std::move(finding));
        }
        // The count may be a lie, so it is believed only as far as a run keeps events by default.
        run.events.reserve(std::min<std::size_t>(events, RecordingOptions{}.most_events));
        while (run.events.size() < events) {
            if (!read_some_events(events - run.events.size(), check, run)) {
                forget_lost_events(run);
                return false;
            }
        }
        return read_samples(line.find("samples"), check, run.samples) &&
               read_samples(line.find("cpu_samples"), check, run.cpu_samples);
    }

    /// Returns false if the file is cut short.
    bool read_some_events(std::size_t most, TraceCheck& check, Trace& run) {
        constexpr std::size_t batch = 16384;
        std::vector<EventLine> lines;
        while (lines.size() < std::min(most, batch) && !next_line().empty()) {
            lines.push_back({text_, line_});
        }
        decode_lines(lines, file_);
        for (EventLine& line : lines) {
            line_ = line.number;
            if (!line.event) {
                auto entry = parse(line.text, &line == &lines.back());
                if (!entry) {
                    return false;
                }
                line.event = event_from_json(std::move(*entry));
            }
            refuse(check.flaw_of(*line.event));
            run.events.push_back(std::move(*line.event));
        }
        return !lines.empty();
    }

    void read_filter(const json::Value* filter, Trace& run) const {
        if (filter == nullptr) {
            return;
        }
        json::decode(*filter, run.filter);
        try {
            const Coverage checked(run);
        } catch (const InputError& error) {
            refuse(fmt::format("'filter': {}", error.what()));
        }
    }

    template <class Sample>
    bool read_samples(const json::Value* count, const TraceCheck& check,
                      std::vector<Sample>& samples) {
        while (count != nullptr && samples.size() < count->whole(UINT32_MAX)) {
            const auto entry = next_value();
            if (!entry) {
                return false;
            }
            const auto sample = json::from_json<Sample>(*entry);
            refuse(check.flaw_of(sample));
            samples.push_back(sample);
        }
        return true;
    }

    void refuse(const std::string& flaw) const {
        if (!flaw.empty()) {
            fail("the trace is damaged: " + flaw);
        }
    }

    static void forget_lost_events(Trace& run) {
        for (Finding& finding : run.findings) {
            if (finding.event && finding.event->value >= run.events.size()) {
                finding.event.reset();
            }
        }
    }

    std::string file_;
    std::unique_ptr<std::istream> lines_;
    std::string text_;
    std::size_t line_ = 0;
};

} // namespace

void write_trace_file(const std::filesystem::path& path, std::span<const Trace* const> runs) {
    OutputFile file(path);
    const auto write = [&](const json::Value& line) { file.stream() << json::dump(line) << '\n'; };
    write(
        json::Object{{"format", format_name}, {"version", format_version}, {"runs", runs.size()}});
    for (const Trace* run : runs) {
        write(run_line(*run));
        for (const Event& event : run->events) {
            write(to_json(event));
        }
        for (const PortSample& sample : run->samples) {
            write(json::to_json(sample));
        }
        for (const CpuSample& sample : run->cpu_samples) {
            write(json::to_json(sample));
        }
    }
    file.commit();
}

TraceFile read_trace_file(const std::filesystem::path& path) {
    return Reader(path).read();
}

} // namespace rdmalab::trace
