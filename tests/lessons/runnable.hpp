#pragma once

#include "core/base/errors.hpp"
#include "lessons/programs/programs.hpp"
#include "lessons/runner/commands.hpp"
#include "tests/support/support.hpp"

namespace rdmalab::test {

/// Whether this machine can run the lesson's commands. If not, this calls `skip`.
inline bool can_run(const lessons::Lesson& lesson, const lessons::RunSettings& settings = {}) {
    try {
        lessons::require_programs(lesson, settings);
        if (settings.backend == trace::BackendKind::Simulator &&
            !lessons::commands_of(lesson).empty()) {
            if (static const auto obstacle = programs::obstacle(); obstacle) {
                throw MissingFacility(*obstacle);
            }
        }
        return true;
    } catch (const MissingFacility& lack) {
        skip(lack.what());
        return false;
    }
}

} // namespace rdmalab::test
