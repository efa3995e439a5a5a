#include "lessons/grading/exercise.hpp"

#include "core/base/text.hpp"
#include "lessons/format/definition.hpp"
#include "lessons/format/fabrics.hpp"
#include "lessons/format/problems.hpp"
#include "lessons/format/spelling.hpp"
#include "lessons/programs/command_line.hpp"
#include "lessons/runner/commands.hpp"

#include <algorithm>

namespace rdmalab::grading {
namespace {

using json::Value;
using lessons::blaming;
using lessons::one_or_many;

std::string command_in(const Value& value) {
    const std::string& line = lessons::visible_text(value);
    blaming(value, [&] { programs::words_of(line); });
    return std::string(trim(line));
}

Duration time_in(const Value& value) {
    const auto time = parse_duration(value.text());
    if (!time || *time == Duration{} || *time > 1h) {
        value.fail("expected a time above 0 and within an hour, as \"500ms\" or \"30s\"");
    }
    return *time;
}

std::optional<std::uint64_t> memory_in(const Value& value) {
    const auto size = parse_size(value.text());
    if (!lessons::same_name(value.text(), "none") && size.value_or(0) < (1U << 20U)) {
        value.fail("expected a size of 1MiB or more, as \"512MiB\", or \"none\"");
    }
    return size;
}

std::uint32_t count_in(const Value& value) {
    constexpr std::uint32_t most = 10'000;
    return static_cast<std::uint32_t>(value.whole(most));
}

Value finding_in(Value id) {
    id.data() = lessons::name_key(id.string());
    return id;
}

/// Reads each key by itself, so that one mistake hides no other.
class ExerciseReader {
public:
    ExerciseReader(const lessons::Lesson& lesson, lessons::Problems& problems)
        : lesson_(lesson), problems_(problems) {}

    Exercise read(const Value& root) && {
        problems_.allow_only(root, {"format", "version", "submit", "given", "build",
                                    "build_timeout", "timeout", "memory", "cases"});
        require_items(root, "submit", "name the files that a student hands in");
        for_items(root, "submit", [&](const Value& name) { add_file(exercise_.starter, name); });
        for_items(root, "given", [&](const Value& name) {
            if (std::ranges::count(
                    exercise_.starter, lessons::name_key(name.string()),
                    [](const auto& file) { return lessons::name_key(file.first); }) != 0) {
                name.fail(fmt::format("'{}' is handed in, so it cannot be given", name.string()));
            }
            add_file(exercise_.given, name);
        });
        take(root, "build", exercise_.build, command_in);
        take(root, "build_timeout", exercise_.build_timeout, time_in);
        take(root, "memory", exercise_.memory, memory_in);
        take(root, "timeout", timeout_, time_in);
        require_items(root, "cases", "an exercise needs a case");
        lessons::limit_items(one_or_many(root.find("cases")).size(), "cases", root.place());
        for_items(root, "cases", [&](const Value& one) { read_case(one); });
        return std::move(exercise_);
    }

private:
    template <class T, class Convert>
    void take(const Value& object, std::string_view key, T& field, Convert convert) {
        if (const Value* value = object.find(key)) {
            problems_.attempt([&] { field = std::invoke(convert, *value); });
        }
    }

    bool for_items(const Value& object, std::string_view key,
                   const std::function<void(const Value&)>& take_item) {
        bool are_sound = true;
        for (const Value& item : one_or_many(object.find(key))) {
            are_sound = problems_.attempt([&] { take_item(item); }) && are_sound;
        }
        return are_sound;
    }

    void require_items(const Value& object, std::string_view key, std::string_view complaint) {
        problems_.attempt([&] {
            if (one_or_many(&object.at(key)).empty()) {
                object.at(key).fail(complaint);
            }
        });
    }

    void add_file(Files& files, const Value& name) const {
        // A saved run may hold files of any name.
        if (name.string().find('/') != std::string::npos) {
            name.fail("expected the name of a file in the lesson's folder, with no '/'");
        }
        const std::string& text = lessons::own_file(lesson_, name);
        files[name.string()] = text;
    }

    /// Its files are given too, so that a run can be repeated in the starter's folder.
    void read_fabric(Case& one, const Value& name) {
        one.fabric_name = name.string();
        one.fabric = lessons::make_fabric(name, lesson_, lesson_.name).fabric;
        for (const std::string& file : lessons::possible_file_names(one.fabric_name)) {
            if (const std::string* text = file_named(lesson_, file);
                text != nullptr && file.find('/') == std::string::npos) {
                exercise_.given[file] = *text;
            }
        }
    }

    /// `fabric` is null if it could not be read.
    Expected read_program(const Value& value, const fabric::Fabric* fabric) {
        problems_.allow_only(value, {"on", "command", "daemon", "exit", "prints"});
        Expected expected;
        problems_.attempt([&] {
            const std::string& host = value.at("on").string();
            expected.program.host = host;
            if (fabric != nullptr) {
                const std::string& spelled =
                    (*fabric)[blaming(value.at("on"), [&] { return fabric->find_host(host); })]
                        .name;
                expected.program.host = lessons::same_name(spelled, host) ? spelled : host;
            }
        });
        problems_.attempt([&] { expected.program.command = command_in(value.at("command")); });
        take(value, "daemon", expected.program.is_daemon, &Value::boolean);
        take(value, "exit", expected.status,
             [](const Value& status) { return static_cast<int>(status.whole(UINT8_MAX)); });
        for_items(value, "prints",
                  [&](const Value& line) { expected.lines.push_back(line.string()); });
        return expected;
    }

    void read_case(const Value& value) {
        problems_.allow_only(value, {"id", "points", "run", "fabric", "faults", "seeds", "timeout",
                                     "strict", "findings", "no_findings"});
        Case one{.timeout = timeout_};
        problems_.attempt([&] {
            one.id = lessons::name_key(value.at("id").string());
            if (one.id.empty() || std::ranges::count(exercise_.cases, one.id, &Case::id) > 0) {
                value.at("id").fail("each case needs an id of its own");
            }
        });
        take(value, "points", one.points, count_in);
        take(value, "seeds", one.seeds, count_in);
        take(value, "timeout", one.timeout, time_in);
        take(value, "strict", one.is_strict, &Value::boolean);
        for_items(value, "findings",
                  [&](const Value& id) { one.findings.push_back(finding_in(id)); });
        for_items(value, "no_findings",
                  [&](const Value& id) { one.no_findings.push_back(finding_in(id)); });
        for_items(value, "faults", [&](const Value& fault) {
            const std::string& spec = fault.string();
            one.faults.push_back(blaming(fault, [&] { return fabric::parse_fault(spec); }));
        });
        const Value* named = value.find("fabric");
        const bool has_fabric =
            problems_.attempt([&] { read_fabric(one, named != nullptr ? *named : Value("pair")); });
        const bool are_programs = for_items(value, "run", [&](const Value& program) {
            one.programs.push_back(read_program(program, has_fabric ? &one.fabric : nullptr));
        });
        exercise_.cases.push_back(std::move(one));
        if (are_programs &&
            std::ranges::all_of(exercise_.cases.back().programs,
                                [](const auto& it) { return it.program.is_daemon; })) {
            value.at("run").fail("a case needs a program that is no daemon");
        }
    }

    const lessons::Lesson& lesson_;
    lessons::Problems& problems_;
    Exercise exercise_{.name = lesson_.name, .build_timeout = 60s, .memory = 1U << 30U};
    /// Of a case that has none of its own.
    Duration timeout_ = 10s;
};

} // namespace

bool has_exercise(const lessons::Lesson& lesson) {
    return file_named(lesson, exercise_file) != nullptr;
}

Exercise exercise_of(const lessons::Lesson& lesson, lessons::Problems& problems) {
    Exercise exercise;
    problems.attempt([&] {
        const std::string* text = file_named(lesson, exercise_file);
        if (text == nullptr) {
            throw InputError(lesson.name, "this lesson has no exercise.json; to grade the answers "
                                          "to its questions, add --answers");
        }
        const Value root = lessons::tidied(json::parse(*text, lesson.folder + "/" + exercise_file));
        exercise_format.check(root);
        exercise = ExerciseReader(lesson, problems).read(root);
    });
    return exercise;
}

Exercise exercise_of(const lessons::Lesson& lesson) {
    lessons::Problems problems;
    Exercise exercise = exercise_of(lesson, problems);
    problems.refuse_mistakes();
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
