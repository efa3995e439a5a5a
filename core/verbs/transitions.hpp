#pragma once

#include "core/verbs/qp_attributes.hpp"

namespace rdmalab {

/// What `ibv_modify_qp` must and may be given for one change of state.
struct Transition {
    QpMask required{};
    QpMask optional{};
};

/// Nothing, if a QP cannot go from `from` to `to`.
std::optional<Transition> find_transition(QpType type, QpState from, QpState to);

} // namespace rdmalab
