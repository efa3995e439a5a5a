// The files in v1, v2, ... are what those versions of rdmalab wrote and read. Never change them.

#include "core/base/json_codec.hpp"
#include "core/fabric/congestion_settings.hpp"
#include "core/fabric/kernel_settings.hpp"
#include "core/fabric/link_keys.hpp"
#include "core/fabric/node_keys.hpp"
#include "core/fabric/profile.hpp"
#include "core/fabric/subnet_keys.hpp"
#include "core/fabric/switch_settings.hpp"
#include "core/trace/trace_file.hpp"
#include "lessons/grading/exercise.hpp"
#include "lessons/progress.hpp"
#include "lessons/run.hpp"
#include "tests/support/support.hpp"

#include <set>

namespace rdmalab::test {
namespace {

namespace fs = std::filesystem;

fs::path kept(std::uint64_t version, std::string_view name) {
    return source_path(fmt::format("tests/formats/v{}/{}", version, name));
}

/// The newest that has this file.
std::uint64_t newest_version_of(std::string_view name) {
    std::uint64_t version = 1;
    while (exists(kept(version + 1, name))) {
        ++version;
    }
    return version;
}

/// Opens the file of every version, and expects the next to be refused by name. So this also fails
/// if the format has a version without a file; see docs/reference/formats.md.
void check_versions(std::string_view format, std::string_view name,
                    const std::function<void(const fs::path&)>& open) {
    CAPTURE(std::string(name));
    const std::uint64_t current = newest_version_of(name);
    for (std::uint64_t version = 1; version <= current; ++version) {
        CHECK(error_of([&] { open(kept(version, name)); }) == "");
    }
    const TempFolder folder;
    copy(kept(current, ""), folder.path(), fs::copy_options::recursive);
    std::string text = read_file(folder / name);
    const std::size_t number = text.find_first_of("0123456789", text.find("\"version\""));
    REQUIRE(std::stoull(text.substr(number)) == current);
    text.replace(number, std::to_string(current).size(),
                 fmt::format(R"({}, "novelty": 1)", current + 1));
    CHECK(error_of<InputError>([&] { open(folder.write(name, text)); }) ==
          Containing{fmt::format("newer rdmalab: format {} version {}", format, current + 1)});
}

/// A trace's lines. A fabric ends its line, and has a version of its own.
std::vector<std::string> without_fabrics(const fs::path& trace) {
    const std::string text = read_file(trace);
    std::vector<std::string> lines;
    for (const std::string_view line : split(text, '\n')) {
        lines.emplace_back(line.substr(0, line.rfind(R"("fabric":{)")));
    }
    return lines;
}

/// Visits values, and notes for each member of each struct whether any has it.
struct MembersSeen {
    std::map<std::string, bool> seen;

    template <Reflected T>
    void visit(const T& record) {
        record.visit_fields([&](std::string_view name, const auto& member) {
            seen[fmt::format("{} of {}", name, T::field_list)] |=
                !json::to_json(member).template is<std::nullptr_t>();
            visit(member);
        });
    }
    template <class T>
    void visit(const std::optional<T>& maybe) {
        if (maybe) {
            visit(*maybe);
        }
    }
    template <Reflected T>
    void visit(const std::vector<T>& items) {
        for (const T& item : items) {
            visit(item);
        }
    }
    void visit(const auto& /*has no members*/) {}
};

TEST_CASE("each version of each format has a file that opens, and a newer one is refused by name") {
    check_versions("rdmalab-fabric", "fabric.json",
                   [](const fs::path& file) { require(fabric::load(file).warnings.empty()); });
    for (const char* name : {"trace.jsonl", "lesson-run.jsonl"}) {
        check_versions("rdmalab-trace", name, [](const fs::path& file) {
            require(lessons::open_run(file).warnings.empty());
        });
    }
    check_versions("rdmalab-profile", "profile.json", [](const fs::path& file) {
        require(fabric::find_profile(file.string()).max_qp == 1000);
    });
    check_versions("rdmalab-lesson", "lesson/lesson.json",
                   [](const fs::path& file) { lessons::load_lesson(file.parent_path()); });
    check_versions("rdmalab-exercise", "lesson/exercise.json", [](const fs::path& file) {
        grading::exercise_of(lessons::load_lesson(file.parent_path()));
    });
    check_versions("rdmalab-progress", "progress.json",
                   [](const fs::path& file) { require(!lessons::read_progress(file).empty()); });
}

TEST_CASE("a fabric of version 1 means what it meant") {
    const fabric::Fabric read = fabric::load(kept(1, "fabric.json")).fabric;
    const auto node = [&](std::string_view name) { return read[read.find_node(name)]; };
    CHECK(read.nodes.size() == 7);
    CHECK(node("storage").ports.at(1).lid == Lid{8});
    CHECK(node("storage").adapter->max_qp == 1000);
    CHECK(node("trainer").congestion->rpg_time_reset == 200us);
    CHECK(node("tor").switching->xoff == 65536U);
    CHECK(read[read.find_host("kernel")].kernel->costs.wake_up == 114ns);
    CHECK(to_text(read.links.at(1).rate) == "1xFDR");
    CHECK(read.links.at(2).loss == doctest::Approx(0.01));
    CHECK(read.managers.at(0).priority == 5);
    CHECK(read.managers.at(0).partitions.back().name == "blue");
}

TEST_CASE("the fabric of the current version has every key") {
    const std::string text = read_file(kept(newest_version_of("fabric.json"), "fabric.json"));
    using namespace fabric;
    for (const std::string& key : subnet_keys_and(all_node_keys_and(link_keys_and({})))) {
        CHECK_MESSAGE(text.find('"' + key + "\":") != std::string::npos, key);
    }
}

TEST_CASE("every event of version 1 keeps all of its keys and values") {
    const trace::TraceFile file = trace::read_trace_file(kept(1, "trace.jsonl"));
    const std::string text = read_file(kept(1, "trace.jsonl"));
    auto event = file.runs.at(0).events.begin();
    for (const std::string_view line : split(text, '\n')) {
        if (line.starts_with(R"({"event":)") && event != file.runs[0].events.end()) {
            const json::Value now = to_json(*event++);
            const json::Value then = json::parse(line, "kept");
            for (const auto& [key, value] : then.object()) {
                CHECK(dump(now.at(key)) == dump(value));
            }
        }
    }
    CHECK(event == file.runs[0].events.end());
}

TEST_CASE("the trace of the current version has every event and key, as they are written") {
    const fs::path path = kept(trace::trace_format.version, "trace.jsonl");
    const trace::TraceFile file = trace::read_trace_file(path);
    const trace::Trace& run = file.runs.at(0);
    std::set<std::size_t> kinds;
    MembersSeen members;
    for (const trace::Event& event : run.events) {
        kinds.insert(event.body.index());
        std::visit([&](const auto& body) { members.visit(body); }, event.body);
    }
    members.visit(run.findings);
    members.visit(run.callers);
    members.visit(run.samples);
    members.visit(run.cpu_samples);
    members.visit(file.runs.at(1).filter);
    CHECK(kinds.size() == std::variant_size_v<trace::EventBody>);
    for (const auto& member : members.seen) {
        CHECK_MESSAGE(member.second, member.first);
    }

    // A key that is written and is not in the file needs a new version.
    const TempFolder folder;
    write_trace_file(folder / "again", std::array{&run, &file.runs[1]});
    CHECK(without_fabrics(folder / "again") == without_fabrics(path));
}

TEST_CASE("a lesson's run of version 1 has its lesson, its settings and its results") {
    const lessons::LessonRun run = lessons::open_run(kept(1, "lesson-run.jsonl"));
    CHECK(run.passed());
    CHECK(run.settings.seed == 3);
    CHECK(run.scenarios.at(0).steps.size() == run.lesson.scenarios.at(0).steps.size());

    const std::string text = read_file(kept(1, "lesson-run.jsonl"));
    for (const std::string_view key : {"\"usual_values\"", "\"gid_index\"", "\"verdict\""}) {
        const std::string changed = std::string(text).insert(text.find(key), R"("novelty":1,)");
        CHECK(error_of([&] { lessons::open_run(TempFolder().write("t", changed)); }) ==
              Containing{"unknown key 'novelty'"});
    }
}

} // namespace
} // namespace rdmalab::test
