// The trace format; docs/reference/traces.md describes it.

#include "core/trace/trace_file.hpp"

#include "core/base/files.hpp"
#include "core/base/json_codec.hpp"
#include "core/base/parallel.hpp"
#include "core/fabric/reading.hpp"
#include "core/trace/event_json.hpp"
#include "core/trace/recorder.hpp"
#include "core/trace/sieve.hpp"
#include "core/trace/trace_check.hpp"
#include "core/trace/trace_lines.hpp"

namespace rdmalab::trace {
namespace {

/// How many lines of each kind follow a run's own, in this order.
struct LineCounts {
    std::size_t findings = 0;
    std::size_t events = 0;
    std::size_t samples = 0;
    std::size_t cpu_samples = 0;

    std::size_t total() const { return findings + events + samples + cpu_samples; }
};

LineCounts counts_of(const Trace& run) {
    return {run.findings.size(), run.events.size(), run.samples.size(), run.cpu_samples.size()};
}

void check_extent(std::size_t runs, std::size_t lines, std::string_view place) {
    if (runs > limits::trace_runs) {
        throw InputError(place, fmt::format("a trace holds at most {} runs", limits::trace_runs));
    }
    if (lines > limits::trace_events) {
        throw InputError(place, fmt::format("a trace holds at most {} events, findings and samples",
                                            limits::trace_events));
    }
}

json::Value run_line(const Trace& run) {
    const LineCounts counts = counts_of(run);
    json::Value line = json::Object{{"backend", json::to_json(run.backend)},
                                    {"seed", run.seed},
                                    {"findings", counts.findings},
                                    {"events", counts.events},
                                    {"samples", counts.samples},
                                    {"cpu_samples", counts.cpu_samples},
                                    {"capped", run.capped}};
    if (run.is_partial()) {
        line.add("filter", json::to_json(run.filter));
    }
    if (run.cut_short) {
        line.add("cut_short", true);
    }
    if (!run.callers.empty()) {
        line.add("callers", json::to_json(run.callers));
    }
    json::Value counters = json::Object{};
    for (const auto& [name, value] : run.counters) {
        counters.add(name, value);
    }
    line.add("counters", std::move(counters));
    line.add("notes", run.notes);
    line.add("fabric", fabric::to_json(run.fabric));
    return line;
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
    explicit Reader(const std::filesystem::path& path) : file_(path.string()), lines_(path) {}

    TraceFile read() {
        const std::uint64_t runs = read_first_line();
        TraceFile file;
        bool whole = true;
        while (whole && file.runs.size() < runs) {
            const auto line = next_value();
            whole = line && read_run(*line, file.runs.emplace_back());
        }
        if (!whole && file.runs.empty()) {
            fail_as_empty();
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
    std::string_view next_line() {
        const std::string_view text = lines_.next();
        line_ = lines_.number();
        return text;
    }

    /// Nothing at the end, or for a last line that breaks off.
    std::optional<json::Value> next_value() { return parse(next_line(), true); }

    std::optional<json::Value> parse(std::string_view line, bool is_latest_read) {
        try {
            return json::parse(line, file_, line_);
        } catch (const InputError&) {
            if (line.empty() || (is_latest_read && lines_.is_last())) {
                return std::nullopt;
            }
            throw;
        }
    }

    std::string place() const { return fmt::format("{}:{}", file_, line_); }
    [[noreturn]] void fail(std::string_view cause) const { throw InputError(place(), cause); }
    [[noreturn]] void fail_as_empty() const {
        throw InputError(file_, "the trace is cut short before its first event");
    }

    /// Returns how many runs follow.
    std::uint64_t read_first_line() {
        constexpr std::size_t start_size = 256;
        const std::string_view text = next_line();
        if (lower_case(text.substr(0, start_size)).find(trace_format.name) == std::string::npos) {
            throw InputError(file_, "this is not an rdmalab trace; --trace FILE writes one");
        }
        const auto line = parse(text, true);
        if (!line) {
            fail_as_empty();
        }
        trace_format.check(*line);
        line->allow_only({"format", "version", "runs"});
        const std::uint64_t runs = line->at("runs").whole();
        check_extent(runs, 0, place());
        return runs;
    }

    /// Returns whether all of its lines were there.
    bool read_run(const json::Value& line, Trace& run) {
        line.allow_only({"backend", "seed", "findings", "events", "samples", "cpu_samples",
                         "capped", "filter", "cut_short", "callers", "counters", "notes",
                         "fabric"});
        const LineCounts counts = read_counts(line);
        read_description(line, run);
        TraceCheck check(run, counts.events);
        if (read_each(counts.findings, finding_from_json, check, run.findings) &&
            read_events(counts.events, check, run) &&
            read_each(counts.samples, json::from_json<PortSample>, check, run.samples) &&
            read_each(counts.cpu_samples, json::from_json<CpuSample>, check, run.cpu_samples)) {
            return true;
        }
        run.cut_short = true;
        for (Finding& finding : run.findings) {
            if (finding.event && finding.event->value >= run.events.size()) {
                finding.event.reset();
            }
        }
        return false;
    }

    LineCounts read_counts(const json::Value& line) {
        const auto count = [&](std::string_view key) -> std::size_t {
            const json::Value* given = line.find(key);
            return given == nullptr ? 0 : given->whole(UINT32_MAX);
        };
        const LineCounts counts{count("findings"), count("events"), count("samples"),
                                count("cpu_samples")};
        check_extent(0, announced_ += counts.total(), place());
        return counts;
    }

    void read_description(const json::Value& line, Trace& run) const {
        const auto read_if_given = [&](std::string_view key, auto& member) {
            if (const json::Value* given = line.find(key)) {
                json::decode(*given, member);
            }
        };
        json::decode(line.at("backend"), run.backend);
        refuse(run.backend > BackendKind::Hardware ? "'backend' is not known" : "");
        // A trace holds all of its fabric, so it has no reason to name its reader's files.
        fabric::Reading reading{.find_file = [&](const std::string& name) -> const std::string* {
            fail(fmt::format("the trace is damaged: its fabric names the file '{}'", name));
        }};
        run.fabric = fabric::from_json(line.at("fabric"), reading);
        read_if_given("seed", run.seed);
        read_if_given("capped", run.capped);
        read_if_given("filter", run.filter);
        read_if_given("cut_short", run.cut_short);
        read_if_given("callers", run.callers);
        read_if_given("notes", run.notes);
        if (const json::Value* counters = line.find("counters")) {
            for (const auto& [name, value] : counters->object()) {
                run.counters[name] = value.whole();
            }
        }
        try {
            const Coverage checked(run);
        } catch (const InputError& error) {
            refuse(fmt::format("'filter': {}", error.what()));
        }
    }

    // Each of these three returns false if the file is cut short.
    template <class Item>
    bool read_each(std::size_t count, Item (*convert)(const json::Value&), const TraceCheck& check,
                   std::vector<Item>& items) {
        while (items.size() < count) {
            const auto line = next_value();
            if (!line) {
                return false;
            }
            Item item = convert(*line);
            refuse(check.flaw_of(item));
            items.push_back(std::move(item));
        }
        return true;
    }

    bool read_events(std::size_t count, TraceCheck& check, Trace& run) {
        while (run.events.size() < count) {
            // The count may be a lie, so the memory for it is taken as the lines bear it out.
            if (run.events.capacity() - run.events.size() < batch) {
                run.events.reserve(std::min(count, 16 * run.events.size() + batch));
            }
            if (!read_batch(std::min(count - run.events.size(), batch), check, run)) {
                return false;
            }
        }
        return true;
    }

    bool read_batch(std::size_t most, TraceCheck& check, Trace& run) {
        constexpr std::size_t most_text = std::size_t{16} << 20U;
        std::vector<EventLine> lines;
        for (std::size_t text = 0; lines.size() < most && text < most_text;) {
            const std::string_view line = next_line();
            if (line.empty()) {
                break;
            }
            text += line.size();
            lines.push_back({std::string(line), line_});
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

    void refuse(const std::string& flaw) const {
        if (!flaw.empty()) {
            fail("the trace is damaged: " + flaw);
        }
    }

    static constexpr std::size_t batch = 16384;

    std::string file_;
    TraceLines lines_;
    /// The one that is being looked at.
    std::size_t line_ = 0;
    /// The sum of the runs' counts so far.
    std::size_t announced_ = 0;
};

} // namespace

void write_trace_file(const std::filesystem::path& path, std::span<const Trace* const> runs) {
    std::size_t lines = 0;
    for (const Trace* run : runs) {
        lines += counts_of(*run).total();
    }
    check_extent(runs.size(), lines, path.string());
    OutputFile file(path);
    const auto write = [&](const json::Value& line) { file.stream() << json::dump(line) << '\n'; };
    json::Value first_line = trace_format.header();
    first_line.add("runs", runs.size());
    write(first_line);
    for (const Trace* run : runs) {
        write(run_line(*run));
        for (const Finding& finding : run->findings) {
            write(to_json(finding));
        }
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
