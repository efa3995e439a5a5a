#pragma once

#include "core/base/json.hpp"
#include "core/base/language.hpp"
#include "core/trace/trace.hpp"

#include <map>

namespace rdmalab::lessons {

/// The same text in each language that the lesson has. English is always there.
struct Localised {
    std::map<Language, std::string> texts{};

    /// Falls back to English.
    const std::string& in(Language language) const;
};

/// A value that the student may change, usually to get it wrong.
struct Parameter {
    /// In lower case, as are the ids of steps and scenarios and the names of labels.
    std::string name{};
    Localised label{};
    /// A value, or a reference to an earlier result such as "$h1.qp.qpn".
    json::Value usual{};
    /// If not empty, the only values allowed.
    std::vector<std::string> choices{};
};

struct Question {
    std::vector<Localised> choices{};
    std::size_t answer = 0;
    /// Markdown, shown once the student has answered.
    Localised explanation{};
};

enum class StepKind : std::uint8_t { Call, Workload, Change, Tool, Command, Ask, Check };
constexpr auto names(StepKind /*tag*/) {
    using enum StepKind;
    return std::to_array<Name<StepKind>>({{Call, "call"},
                                          {Workload, "workload"},
                                          {Change, "change"},
                                          {Tool, "tool"},
                                          {Command, "command"},
                                          {Ask, "ask"},
                                          {Check, "check"}});
}

enum class ViewKind : std::uint8_t { Fabric, Tables, Sweep, Credits, Load, Plot, Headers };
constexpr auto names(ViewKind /*tag*/) {
    using enum ViewKind;
    return std::to_array<Name<ViewKind>>({{Fabric, "fabric"},
                                          {Tables, "tables"},
                                          {Sweep, "sweep"},
                                          {Credits, "credits"},
                                          {Load, "load"},
                                          {Plot, "plot"},
                                          {Headers, "headers"}});
}

/// What a step wants the student to look at.
struct View {
    ViewKind kind = ViewKind::Fabric;
    /// The name of a switch, an adapter or a host. Empty for no particular one. Another fabric
    /// than the scenario's own may lack it.
    std::string node{};
    std::optional<PortNumber> port{};
    /// Of a Plot: the columns of the step's table that are drawn against its first.
    std::vector<std::string> columns{};
};

struct Step {
    /// Unique in the lesson. The prose stands under a heading with this id.
    std::string id{};
    StepKind kind = StepKind::Call;
    Localised title{};
    /// Markdown. An Ask step's prose is its question.
    Localised prose{};
    std::optional<Question> question{};
    std::optional<View> view{};
    /// The parameters that this step reads, for the student to change here.
    std::vector<std::string> parameters{};
    std::vector<trace::BackendKind> backends{};
    /// Why a backend that is not listed skips the step.
    Localised skip_reason{};
    /// The step as lesson.json has it. Only the runner looks inside.
    json::Value definition{};
};

/// One run from a fresh fabric.
struct Scenario {
    std::string name{};
    Localised title{};
    /// As lesson.json has it. Only the runner looks inside.
    json::Value fabric{};
    /// The fabric is the scenario's subject, so RunSettings does not replace it.
    bool keeps_fabric = false;
    /// The subnet manager's first sweep belongs to the first step.
    bool shows_bring_up = false;
    std::vector<Step> steps{};
};

struct Lesson {
    std::string name{};
    /// Its place in the course; 0 for a lesson from elsewhere.
    std::uint32_t number = 0;
    Localised title{};
    /// Markdown: a sentence or two for the list of lessons.
    Localised summary{};
    std::vector<trace::BackendKind> backends{};
    std::vector<Parameter> parameters{};
    std::vector<Scenario> scenarios{};
    /// The words for its parameters, and for the rows and columns of its tables, by their names.
    std::map<std::string, Localised> labels{};
    /// Where errors say that its files are.
    std::string folder{};
    /// The text of its files by their names. A saved run holds these, so it opens anywhere.
    std::map<std::string, std::string> files{};
    /// It was read from the course itself, so its commands need no agreement.
    bool is_built_in = false;
};

/// All that decides what a `command` step does to the machine.
struct ShellCommand {
    std::string host{};
    /// Printable ASCII, but for the marks around each ‹reference›.
    std::string line{};
    bool is_daemon = false;
    /// Those of the lesson that it is given, by their names.
    std::map<std::string, std::string> files{};

    bool operator==(const ShellCommand&) const = default;
};

/// Every step, in order.
std::vector<const Step*> steps_of(const Lesson& lesson);
/// The text of one of its files, however the name is spelled; or null.
const std::string* file_named(const Lesson& lesson, std::string_view name);
/// Throws InputError, at `place`, with the nearest name.
const Parameter& parameter_named(const Lesson& lesson, std::string_view name,
                                 std::string_view place);

/// The lessons that come with rdmalab, in order.
std::vector<Lesson> load_course();
/// By its name in the course, or from a folder. Throws InputError with the nearest name.
Lesson load_lesson(const std::string& name_or_folder);
/// From the text of its files. Errors name them as files of `folder`.
Lesson parse_lesson(std::string name, std::map<std::string, std::string> files,
                    const std::string& folder);

} // namespace rdmalab::lessons
