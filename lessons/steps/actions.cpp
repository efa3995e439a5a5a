#include "lessons/steps/actions.hpp"

#include "lessons/format/definition.hpp"
#include "lessons/runner/stage.hpp"
#include "lessons/steps/arguments.hpp"

#include <algorithm>

namespace rdmalab::lessons {
namespace {

template <class Row>
const Row& row_for(const Step& step, const std::vector<Row>& table) {
    const std::string kind = to_text(step.kind);
    const json::Value& name = step.definition.at(kind);
    std::vector<std::string> known;
    for (const Row& row : table) {
        if (equal_ignoring_case(row.name, name.string())) {
            return row;
        }
        known.push_back(row.name);
    }
    name.fail(unknown_choice(kind, name.string(), known));
}

const Workload& workload_of(const Step& step) {
    return row_for(step, step.kind == StepKind::Tool ? tools() : workloads());
}

/// Its checks are left out: they may name what the step has yet to make.
Arguments arguments_of(const Step& step, Stage& stage, std::string_view role = {}) {
    json::Value keys = step.definition;
    std::erase_if(std::get<json::Object>(keys.data()),
                  [](const auto& member) { return equal_ignoring_case(member.key, "check"); });
    return Arguments(stage.results().resolve(keys, role));
}

void perform_call(const Step& step, Stage& stage) {
    const Call& call = row_for(step, calls());
    const json::Value roles = stage.results().resolve(step.definition.at("on"));
    for (const json::Value& role : one_or_many(&roles)) {
        Actor& actor = stage.actor(role);
        const Arguments arguments = arguments_of(step, stage, actor.role());
        Errno outcome = Errno::Ok;
        try {
            stage.act([&](Host& /*first*/) { call.run(stage, actor, arguments); });
        } catch (const VerbFailed& refusal) {
            outcome = refusal.error().code;
            if (std::ranges::find(call.keys, "as") != call.keys.end()) {
                stage.results().expect_gaps();
            }
        }
        actor.publish("errno", to_text(outcome));
    }
}

/// The first column holds the rows' names.
Table tabulate(const json::Value& rows, const json::Value& columns) {
    Table table(1);
    for (const json::Value& column : one_or_many(&columns)) {
        table.front().push_back(column.string());
    }
    for (const auto& [name, values] : rows.object()) {
        if (!values.is<json::Object>()) {
            columns.fail("this workload measures no rows, so it has no table");
        }
        table.push_back({name});
        for (const json::Value& column : one_or_many(&columns).subspan(1)) {
            const json::Value* cell = values.find(column.string());
            if (cell == nullptr) {
                column.fail(unknown_choice("column", column.string(), keys_of(values.object())));
            }
            table.back().push_back(cell->text());
        }
    }
    return table;
}

Table perform_workload(const Step& step, Stage& stage) {
    const json::Value measured = workload_of(step).run(stage, arguments_of(step, stage));
    stage.results().set(step.id, measured);
    if (!measured.object().empty()) {
        stage.results().set(step.id + ".last", measured.object().back().value);
    }
    const json::Value* columns = step.definition.find("table");
    return one_or_many(columns).empty() ? Table{} : tabulate(measured, *columns);
}

} // namespace

bool measures(const Step& step) {
    return step.kind == StepKind::Workload || step.kind == StepKind::Tool;
}

bool has_traffic(const Step& step, Traffic traffic) {
    return measures(step) && workload_of(step).traffic == traffic;
}

std::vector<std::string> words_of(const Step& step) {
    const Workload& workload = workload_of(step);
    std::vector<std::string> words = workload.words;
    if (!workload.rows_from.empty()) {
        const json::Value& rows = step.definition.at(workload.rows_from);
        limit_items(rows.object().size(), "rows", rows.place());
        for (const json::Member& row : rows.object()) {
            if (row.key.empty() || row.key.find('.') != std::string::npos) {
                row.value.fail(fmt::format("'{}' cannot name a row; leave out any dot", row.key));
            }
            words.push_back(row.key);
        }
    }
    return words;
}

const Action& action_of(const Step& step) {
    switch (step.kind) {
    case StepKind::Call: return row_for(step, calls());
    case StepKind::Change: return row_for(step, changes());
    default: return workload_of(step);
    }
}

Table perform(const Step& step, Stage& stage) {
    switch (step.kind) {
    case StepKind::Call: perform_call(step, stage); return {};
    case StepKind::Change:
        row_for(step, changes()).run(stage, arguments_of(step, stage));
        return {};
    default: return perform_workload(step, stage);
    }
}

} // namespace rdmalab::lessons
