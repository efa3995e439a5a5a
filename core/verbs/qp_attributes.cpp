#include "core/verbs/qp_attributes.hpp"

#include "core/verbs/transitions.hpp"

namespace rdmalab {
namespace {

using enum QpAttribute;

/// Calls `visit(bit, member)` for each member of QpAttributes.
template <class Visitor>
void for_each_attribute(Visitor visit) {
    using A = QpAttributes;
    visit(State, &A::state);
    visit(CurrentState, &A::current_state);
    visit(PKeyIndex, &A::pkey_index);
    visit(Port, &A::port);
    visit(AccessFlags, &A::access);
    visit(QueueKey, &A::qkey);
    visit(Path, &A::path);
    visit(PathMtu, &A::path_mtu);
    visit(DestQpn, &A::dest_qpn);
    visit(RqPsn, &A::rq_psn);
    visit(MaxDestRdAtomic, &A::max_dest_rd_atomic);
    visit(MinRnrTimer, &A::min_rnr_timer);
    visit(SqPsn, &A::sq_psn);
    visit(Timeout, &A::timeout);
    visit(RetryCount, &A::retry_count);
    visit(RnrRetry, &A::rnr_retry);
    visit(MaxRdAtomic, &A::max_rd_atomic);
    visit(NotifyWhenDrained, &A::notify_when_drained);
    visit(AlternatePath, &A::alternate_path);
    visit(Migration, &A::migration);
}

/// The attributes that mean something to a type of QP.
constexpr QpMask attributes_of(QpType type) {
    constexpr QpMask common = State | CurrentState | NotifyWhenDrained | PKeyIndex | Port | SqPsn;
    constexpr QpMask connected =
        common | AccessFlags | Path | PathMtu | DestQpn | RqPsn | AlternatePath | Migration;
    switch (type) {
    case QpType::Ud: return common | QueueKey;
    case QpType::Uc: return connected;
    case QpType::Rc: break;
    }
    return connected | Timeout | RetryCount | RnrRetry | MinRnrTimer | MaxRdAtomic |
           MaxDestRdAtomic;
}

struct Rule {
    QpState from;
    QpState to;
    Transition transition;
};

// The rules that Linux applies for every driver (qp_state_table in
// drivers/infiniband/core/verbs.c), stated for all types at once.
constexpr QpMask placement = PKeyIndex | Port | AccessFlags | QueueKey;
constexpr QpMask reliability = Timeout | RetryCount | RnrRetry | MaxRdAtomic;
constexpr QpMask while_running =
    CurrentState | AccessFlags | QueueKey | MinRnrTimer | AlternatePath | Migration;
constexpr auto rules = std::to_array<Rule>({
    {QpState::Reset, QpState::Init, {.required = placement}},
    {QpState::Init, QpState::Init, {.optional = placement}},
    {QpState::Init,
     QpState::Rtr,
     {.required = Path | PathMtu | DestQpn | RqPsn | MaxDestRdAtomic | MinRnrTimer,
      .optional = PKeyIndex | AccessFlags | QueueKey | AlternatePath}},
    {QpState::Rtr, QpState::Rts, {.required = reliability | SqPsn, .optional = while_running}},
    {QpState::Rts, QpState::Rts, {.optional = while_running}},
    {QpState::Rts, QpState::Sqd, {.optional = NotifyWhenDrained}},
    {QpState::Sqd, QpState::Rts, {.optional = while_running}},
    {QpState::Sqd,
     QpState::Sqd,
     {.optional = placement | reliability | Path | MaxDestRdAtomic | MinRnrTimer | AlternatePath |
                  Migration}},
    {QpState::Sqe, QpState::Rts, {.optional = CurrentState | AccessFlags | QueueKey}},
});

} // namespace

QpMask QpAttributes::mask() const {
    QpMask mask;
    for_each_attribute([&](QpAttribute bit, auto member) {
        if (this->*member) {
            mask |= bit;
        }
    });
    return mask;
}

void QpAttributes::update(const QpAttributes& change) {
    for_each_attribute([&](QpAttribute /*bit*/, auto member) {
        if (change.*member) {
            this->*member = change.*member;
        }
    });
}

std::optional<Transition> find_transition(QpType type, QpState from, QpState to) {
    if (to == QpState::Reset || (to == QpState::Error && from != QpState::Reset)) {
        return Transition{};
    }
    QpMask known = attributes_of(type);
    if (from == QpState::Sqd && type != QpType::Rc) {
        known = known.without(Port); // Only a drained RC QP may move to another port.
    }
    for (const Rule& rule : rules) {
        if (rule.from == from && rule.to == to) {
            return Transition{.required = rule.transition.required & known,
                              .optional = rule.transition.optional & known};
        }
    }
    return std::nullopt;
}

} // namespace rdmalab
