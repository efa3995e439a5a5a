#include "lessons/grading/exercise.hpp"

#include "core/base/json_codec.hpp"
#include "lessons/format/definition.hpp"
#include "lessons/format/fabrics.hpp"
#include "lessons/programs/command_line.hpp"
#include "lessons/runner/commands.hpp"

#include <algorithm>

namespace rdmalab::grading {
namespace {

using lessons::one_or_many;

/// Gives a complaint from elsewhere the place of `value`.
template <class Read>
auto placed(const json::Value& value, Read read) {
    const std::string& text = value.string();
    try {
        return read(text);
    } catch (const InputError& error) {
        value.fail(error.what());
    }
}

std::string command_in(const json::Value& value) {
    lessons::visible_text(value);
    placed(value, programs::words_of);
    return value.string();
}

Duration time_in(const json::Value* value, Duration otherwise) {
    if (value == nullptr) {
        return otherwise;
    }
    const auto time = parse_duration(value->text());
    if (!value->is<std::string>() || !time || *time == Duration{} || *time > 1h) {
        value->fail("expected a time above 0 and within an hour, as \"500ms\" or \"30s\"");
    }
    return *time;
}

std::optional<std::uint64_t> memory_in(const json::Value* value) {
    const std::string text = value != nullptr ? value->text() : "1GiB";
    const auto size = parse_size(text);
    if (value != nullptr && text != "none" && size.value_or(0) < (1U << 20U)) {
        value->fail("expected a size of 1MiB or more, as \"512MiB\", or \"none\"");
    }
    return size;
}

std::uint32_t count_in(const json::Value* value, std::uint32_t otherwise, std::uint32_t most) {
    return value != nullptr ? static_cast<std::uint32_t>(value->whole(most)) : otherwise;
}

Expected expected_in(const json::Value& value, const fabric::Fabric& fabric) {
    value.allow_only({"on", "command", "daemon", "exit", "prints"});
    placed(value.at("on"), [&](const std::string& host) { return fabric.find_host(host); });
    const json::Value* daemon = value.find("daemon");
    Expected expected{.program = {.host = value.at("on").string(),
                                  .command = command_in(value.at("command")),
                                  .is_daemon = daemon != nullptr && daemon->boolean()},
                      .status = static_cast<int>(count_in(value.find("exit"), 0, UINT8_MAX))};
    for (const json::Value& line : one_or_many(value.find("prints"))) {
        expected.lines.push_back(line.string());
    }
    return expected;
}

json::Array list_in(const json::Value* value) {
    const auto items = one_or_many(value);
    return {items.begin(), items.end()};
}

Case case_in(const json::Value& value, const lessons::Lesson& lesson, Duration timeout) {
    constexpr std::uint32_t most = 10'000;
    value.allow_only({"id", "points", "run", "fabric", "faults", "seeds", "timeout", "strict",
                      "findings", "no_findings"});
    const json::Value* named = value.find("fabric");
    const json::Value fabric = named != nullptr ? *named : json::Value("pair");
    const json::Value* strict = value.find("strict");
    Case one{.id = value.at("id").string(),
             .points = count_in(value.find("points"), 1, most),
             .fabric_name = fabric.string(),
             .fabric = lessons::make_fabric(fabric, lesson, lesson.name).fabric,
             .seeds = count_in(value.find("seeds"), 0, most),
             .timeout = time_in(value.find("timeout"), timeout),
             .is_strict = strict != nullptr && strict->boolean(),
             .findings = list_in(value.find("findings")),
             .no_findings = list_in(value.find("no_findings"))};
    for (const json::Value& fault : one_or_many(value.find("faults"))) {
        one.faults.push_back(placed(fault, fabric::parse_fault));
    }
    for (const json::Value& program : one_or_many(&value.at("run"))) {
        one.programs.push_back(expected_in(program, one.fabric));
    }
    if (std::ranges::all_of(one.programs, [](const auto& it) { return it.program.is_daemon; })) {
        value.at("run").fail("a case needs a program that is no daemon");
    }
    return one;
}

Files files_in(const json::Value* names, const lessons::Lesson& lesson) {
    Files files;
    for (const json::Value& name : one_or_many(names)) {
        const auto file = lesson.files.find(name.string());
        if (file == lesson.files.end()) {
            name.fail(fmt::format("the lesson's folder has no file '{}'", name.string()));
        }
        files.insert(*file);
    }
    return files;
}

} // namespace

std::vector<json::Value> files_named_in(const json::Value& exercise) {
    std::vector<json::Value> names;
    for (const char* key : {"submit", "given"}) {
        for (const json::Value& name : one_or_many(exercise.find(key))) {
            if (name.string().empty() || name.string().find('/') != std::string::npos) {
                name.fail("expected the name of a file in the lesson's folder, with no '/'");
            }
            names.push_back(name);
        }
    }
    return names;
}

Exercise exercise_of(const lessons::Lesson& lesson) {
    const auto text = lesson.files.find(exercise_file);
    if (text == lesson.files.end()) {
        throw InputError(lesson.name, "this lesson has no exercise.json; to grade the answers to "
                                      "its questions, add --answers");
    }
    const json::Value root = json::parse(text->second, lesson.name + "/" + exercise_file);
    root.allow_only(
        {"version", "submit", "given", "build", "build_timeout", "timeout", "memory", "cases"});
    if (root.at("version").whole() != 1) {
        root.at("version").fail("this rdmalab reads only version 1");
    }
    // A saved run's lesson has not been through the loader, which checks these names.
    files_named_in(root);
    const json::Value* build = root.find("build");
    Exercise exercise{.name = lesson.name,
                      .starter = files_in(&root.at("submit"), lesson),
                      .given = files_in(root.find("given"), lesson),
                      .build = build != nullptr ? command_in(*build) : "",
                      .build_timeout = time_in(root.find("build_timeout"), 60s),
                      .memory = memory_in(root.find("memory"))};
    if (exercise.starter.empty()) {
        root.at("submit").fail("name the files that a student hands in");
    }
    for (const auto& [name, contents] : exercise.starter) {
        if (exercise.given.contains(name)) {
            root.at("given").fail(fmt::format("'{}' is handed in, so it cannot be given", name));
        }
    }
    for (const json::Value& value : one_or_many(&root.at("cases"))) {
        Case one = case_in(value, lesson, time_in(root.find("timeout"), 10s));
        if (one.id.empty() || std::ranges::count(exercise.cases, one.id, &Case::id) > 0) {
            value.at("id").fail("each case needs an id of its own");
        }
        if (const auto file = lesson.files.find(one.fabric_name); file != lesson.files.end()) {
            exercise.given.insert(*file);
        }
        exercise.cases.push_back(std::move(one));
    }
    if (exercise.cases.empty()) {
        root.at("cases").fail("an exercise needs a case");
    }
    return exercise;
}

std::vector<lessons::ShellCommand> commands_run_by(const Exercise& exercise) {
    Files files = exercise.given;
    files.insert(exercise.starter.begin(), exercise.starter.end());
    std::vector<lessons::ShellCommand> commands;
    const auto add = [&](const programs::Program& program) {
        // The first is shown with the files, which all of them have.
        const auto is_same = [&](const lessons::ShellCommand& known) {
            return known.host == program.host && known.line == program.command;
        };
        if (!program.command.empty() && std::ranges::none_of(commands, is_same)) {
            commands.push_back({program.host, program.command, program.is_daemon,
                                commands.empty() ? files : Files{}});
        }
    };
    add({"h0", exercise.build});
    for (const Case& one : exercise.cases) {
        for (const Expected& expected : one.programs) {
            add(expected.program);
        }
    }
    return commands;
}

} // namespace rdmalab::grading
