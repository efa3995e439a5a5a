#include "core/base/errors.hpp"
#include "core/base/limits.hpp"
#include "core/trace/recorder.hpp"
#include "core/trace/trace_file.hpp"
#include "tests/support/support.hpp"

namespace rdmalab::test {
namespace {

using namespace trace;

std::string sample() {
    return read_file(source_path("tests/core/data/small-trace.jsonl"));
}

TraceFile read_text(std::string_view text) {
    return read_trace_file(TempFolder().write("t", text));
}

/// Of the sample, with the first `from` changed.
std::string refusal_with(std::string_view from, std::string_view to) {
    std::string text = sample();
    text.replace(text.find(from), from.size(), to);
    return error_of<InputError>([&] { read_text(text); });
}

std::string written(const std::vector<const Trace*>& runs) {
    const TempFolder folder;
    write_trace_file(folder / "t", runs);
    return read_file(folder / "t");
}

template <class... Bodies>
std::vector<EventBody> one_of_each(const std::variant<Bodies...>& /*tag*/) {
    return {Bodies{}...};
}

TEST_CASE("a short trace file") {
    const auto [runs, warnings] = read_text(sample());
    REQUIRE(runs.size() == 1);
    const Trace& run = runs[0];
    CHECK(warnings.empty());
    CHECK(run.seed == 7);
    CHECK(run.counters.at("drops") == 1);
    CHECK(run.notes.at("title").string() == "example");
    CHECK(run.findings.at(0).event == EventId{3});
    CHECK(run.events.at(0).error == Errno::Invalid);
    CHECK(run.events.at(0).as<QpModified>()->attributes.sq_psn == Psn(100));
    CHECK(run.events.at(2).as<PacketHop>()->to.node == NodeId{1});
    CHECK(run.events.at(5).as<AsyncEventRaised>()->event.type == AsyncEventType::QpFatal);
    CHECK(sample() == Containing{dump(to_json(run.events.at(5)))});
}

TEST_CASE("every kind of event survives a file, in each of several runs") {
    Trace run{.backend = BackendKind::Hardware,
              .fabric = fabric::load("pair").fabric,
              .capped = true,
              .findings = {{.id = "x"}}};
    for (const EventBody& body : one_of_each(EventBody{})) {
        run.events.push_back({.host = HostId{1}, .node = NodeId{1}, .body = body});
    }
    const std::string text = written({&run, &run});
    const TraceFile file = read_text(text);
    REQUIRE(file.runs.size() == 2);
    CHECK(file.runs[1].events.size() == std::variant_size_v<EventBody>);
    CHECK(written({&file.runs.front(), &file.runs.back()}) == text);
}

TEST_CASE("samples of Ethernet ports and of CPUs survive a file") {
    Trace run{.fabric = fabric::load("pair:tech=roce").fabric};
    run.samples.push_back({.time = 2us,
                           .port = {NodeId{2}, 1},
                           .period = 1us,
                           .lanes = {{.lane = 3, .ethernet = PrioritySample{.held = 7}}},
                           .shared = SharedBuffer{5, 9}});
    run.cpu_samples.push_back({.time = 2us, .period = 1us, .host = HostId{1}, .busy = 3us});
    const Trace read = read_text(written({&run})).runs.at(0);
    CHECK(read.samples.at(0).lanes.at(0).ethernet.value().held == 7);
    CHECK(read.samples.at(0).shared.value().size == 9);
    CHECK(read.cpu_samples.at(0).busy == 3us);
    run.cpu_samples[0].host = HostId{2};
    CHECK(error_of([&] { read_text(written({&run})); }) == Containing{"'host' is no host"});
}

TEST_CASE("a trace that is cut anywhere opens as far as it goes") {
    const TempFolder folder;
    const std::string text = sample();
    const std::size_t end_of_run_line = text.find('\n', text.find('\n') + 1);
    for (std::size_t size = 0; size + 1 < text.size(); ++size) {
        CAPTURE(size);
        const auto path = folder.write(std::to_string(size), text.substr(0, size));
        if (size < end_of_run_line) {
            const bool is_named = size > text.find("trace") + 4;
            CHECK(error_of<InputError>([&] { read_trace_file(path); }) ==
                  Containing{is_named ? "before its first event" : "not an rdmalab trace"});
            continue;
        }
        const TraceFile file = read_trace_file(path);
        const Trace& run = file.runs.at(0);
        const auto whole_lines = std::ranges::count(text.substr(0, size + 1), '\n');
        CHECK(std::ssize(run.findings) + std::ssize(run.events) == whole_lines - 2);
        CHECK(run.is_partial());
        CHECK(file.warnings.at(0) == Containing{"cut short"});
        CHECK((run.findings.empty() || run.findings[0].event.has_value() == (whole_lines > 6)));
    }
}

TEST_CASE("a trace that was cut short still says so when it is saved again") {
    const Trace run = read_text(sample().substr(0, sample().size() - 9)).runs.at(0);
    CHECK(read_text(written({&run})).runs.at(0).cut_short);
}

TEST_CASE("a trace opens with a BOM, CRLF and blank lines, and with lines of any length") {
    std::string edited = "\xef\xbb\xbf";
    for (const char c : sample()) {
        edited += c == '\n' ? std::string("\r\n\r\n") : std::string(1, c);
    }
    for (const std::string& text : {edited, edited.substr(3)}) {
        CHECK(read_text(text).runs.at(0).events.size() == 6);
    }
    // The reader takes a line in parts of 4 KiB.
    const std::string text = sample();
    const std::size_t end = text.find('\n');
    for (std::size_t length = 4093; length <= 4098; ++length) {
        const std::string padded = std::string(text).insert(end - 1, length - end, ' ');
        CHECK(read_text(padded).runs.at(0).events.size() == 6);
    }
}

TEST_CASE("a trace past a limit is refused before it is read") {
    CHECK(refusal_with(R"("runs":1)", R"("runs":10001)") ==
          Containing{":1: a trace holds at most"});
    CHECK(refusal_with(R"("events":6)", R"("events":20000000)") ==
          Containing{":2: a trace holds at most 20000000 events"});
    const TempFolder folder;
    const auto path = folder.write("sparse", sample().substr(0, 60));
    std::filesystem::resize_file(path, limits::trace_bytes + 1);
    CHECK(error_of([&] { read_trace_file(path); }) == Containing{"the limit of 16 GiB"});
    std::filesystem::resize_file(path, 2 * limits::file_bytes);
    CHECK(error_of([&] { read_trace_file(path); }) == Containing{":2: the line is longer"});
}

TEST_CASE("a count of events that is a lie takes no memory") {
    std::string text = sample();
    text.replace(text.find(R"("events":6)"), 10, R"("events":19000000)");
    CHECK(read_text(text).runs.at(0).events.capacity() < 100'000);
}

TEST_CASE("what is recorded by default is within the limits") {
    const RecordingOptions usual;
    constexpr std::size_t most_samples = 2 * std::size_t{400'000};
    // An event's line has 128 bytes as hexadecimal digits even once the budget is spent.
    constexpr std::size_t long_line = 1024;
    CHECK(usual.most_events + most_samples < limits::trace_events / 4);
    CHECK((usual.most_events + most_samples) * long_line + 2 * usual.byte_budget <
          limits::trace_bytes / 4);
    Recorder recorder({}, usual);
    CHECK(2 * recorder.keep(Bytes(std::size_t{17} << 20U)).size() <= limits::file_bytes / 4);
}

TEST_CASE("no line of a trace has a key that is ignored") {
    for (const std::string_view key : {"\"runs\"", "\"seed\"", "\"severity\"", "\"value\"",
                                       "\"hosts\"", "\"duration\"", "\"sq_psn\"", "\"subject\""}) {
        CHECK(refusal_with(key, R"("novelty":1,)" + std::string(key)) ==
              Containing{"unknown key 'novelty'"});
    }
    CHECK(refusal_with(R"("RTS")", R"({"code":3,"novelty":1})") ==
          Containing{"unknown key 'novelty'"});
}

TEST_CASE("a trace's fabric cannot name a file of its reader's") {
    const std::string profile = source_path("profiles/cx5.json");
    CHECK(refusal_with(R"("hosts")", R"("adapter":")" + profile + R"(","hosts")") ==
          Containing{"its fabric names the file"});
}

TEST_CASE("a damaged trace is refused with its line") {
    CHECK(refusal_with(R"("version":1)", R"("version":2,"novelty":1)") ==
          Containing{"rdmalab-trace version 2"});
    CHECK(refusal_with("rdmalab-trace", "other") == Containing{"not an rdmalab trace"});
    CHECK(refusal_with("packet-hop", "packet-hip") ==
          Containing{":6: unknown event 'packet-hip'; did you mean 'packet-hop'?"});
    CHECK(refusal_with(R"("host":0)", R"("host":2)") ==
          Containing{":4: the trace is damaged: 'host'"});
    CHECK(refusal_with(R"("cause":1)", R"("cause":2)") ==
          Containing{":6: the trace is damaged: 'cause'"});
    CHECK(refusal_with(R"("node":1,"port":1)", R"("node":1,"port":2)") ==
          Containing{"'to' is no port"});
    CHECK(refusal_with(R"("packet":1)", R"("packet":2)") == Containing{"has not been sent"});
    CHECK(refusal_with(R"("finding":0)", R"("finding":1)") ==
          Containing{":7: the trace is damaged: 'finding'"});
    CHECK(refusal_with(R"("cause":3)", R"("because":0)") ==
          Containing{"'because' is no earlier finding"});
    CHECK(refusal_with(R"("time":4000)", R"("time":1)") ==
          Containing{":9: the trace is damaged: 'time'"});
    CHECK(refusal_with(R"("size":30)", R"("size":30,"error":"EINVAL")") ==
          Containing{"'error' belongs only to a call"});
    CHECK(refusal_with(R"("size":30)", R"("size":3)") == Containing{"longer than 'size'"});
    CHECK(refusal_with(R"("time":1000,)", "]") == Containing{":5: bad JSON"});
    CHECK(refusal_with(R"("events":6)", R"("events":5)") == Containing{":9: the trace goes on"});
}

TEST_CASE("the recorder keeps to its limits, and counts a repeated finding") {
    Recorder recorder({}, {.events = true, .most_events = 2, .byte_budget = 1000});
    CHECK(recorder.report({.id = "lost"}, 1) == recorder.report({.id = "lost"}, 1));
    CHECK(recorder.trace().findings.at(0).count == 2);
    CHECK(recorder.record({}) == EventId{1});
    CHECK_FALSE(recorder.record({}));
    CHECK(recorder.trace().capped);
    CHECK_FALSE(recorder.listening());

    Recorder frugal({}, {.events = true, .byte_budget = 1000});
    for (const std::size_t kept : {1000, 128}) {
        const Cause seen = frugal.record({.body = MemorySeen{{}, frugal.keep(Bytes(1000))}});
        CHECK(frugal.trace()[seen.value()].as<MemorySeen>()->bytes.size() == kept);
    }
}

} // namespace
} // namespace rdmalab::test
