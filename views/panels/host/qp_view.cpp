#include "views/panels/host/qp_view.hpp"

#include "views/catalogue.hpp"

namespace rdmalab::views {
namespace {

/// An attribute as `ibv_qp_attr` names it.
struct Attribute {
    std::string_view name;
    std::string value;
    QpAttribute bit;
};

std::vector<Attribute> attributes_of(const QpAttributes& given) {
    std::vector<Attribute> list;
    const auto add = [&](std::string_view name, const auto& value, QpAttribute bit) {
        if (value) {
            list.push_back({name, trace::Detail(name, *value).value, bit});
        }
    };
    using enum QpAttribute;
    add("port_num", given.port, Port);
    add("pkey_index", given.pkey_index, PKeyIndex);
    add("access", given.access, AccessFlags);
    add("qkey", given.qkey, QueueKey);
    add("dest_qp_num", given.dest_qpn, DestQpn);
    if (given.path && given.path->global) {
        add("dgid", std::optional(given.path->global->dgid), Path);
    } else if (given.path) {
        add("dlid", std::optional(given.path->dlid), Path);
    }
    add("rq_psn", given.rq_psn, RqPsn);
    add("sq_psn", given.sq_psn, SqPsn);
    add("path_mtu", given.path_mtu, PathMtu);
    add("min_rnr_timer", given.min_rnr_timer, MinRnrTimer);
    add("timeout", given.timeout, Timeout);
    add("retry_cnt", given.retry_count, RetryCount);
    add("rnr_retry", given.rnr_retry, RnrRetry);
    return list;
}

} // namespace

Tone tone_of(QpState state) {
    switch (state) {
    case QpState::Reset: return Tone::Muted;
    case QpState::Init:
    case QpState::Rtr: return Tone::Accent;
    case QpState::Rts: return Tone::Good;
    case QpState::Sqd: return Tone::Busy;
    default: return Tone::Bad;
    }
}

StateDiagram state_diagram(const Moment& moment, const trace::QueuePairState& qp) {
    StateDiagram diagram;
    for (const auto& [state, name] : names(QpState{})) {
        const bool usual = state != QpState::Sqd && state != QpState::Sqe;
        if (!usual && state != qp.state && state != qp.previous) {
            continue;
        }
        if (state == qp.state) {
            diagram.current = diagram.states.size();
        } else if (state == qp.previous && qp.moved.value >= moment.step_begin) {
            diagram.left = diagram.states.size();
        }
        diagram.states.push_back(
            {std::string(name), tone_of(state),
             std::string(text(fmt::format("gui.state.{}", name), moment.language))});
    }
    return diagram;
}

std::vector<Chip> attribute_chips(const Moment& moment, const trace::QueuePairState& qp,
                                  HostRoom room) {
    using enum QpAttribute;
    const auto* change = moment.trace[qp.moved].as<trace::QpModified>();
    const QpMask just_set =
        change != nullptr && qp.moved.value >= moment.step_begin && !room.compact
            ? change->attributes.mask()
            : QpMask{};
    const QpMask shown =
        room.narrow ? QpMask{} : just_set | DestQpn | Path | RqPsn | SqPsn | QueueKey;
    std::vector<Chip> chips;
    for (const auto& [name, value, bit] : attributes_of(qp.attributes)) {
        if (shown.has(bit)) {
            chips.push_back(
                {fmt::format("{} {}", name, value), just_set.has(bit) ? Tone::Accent : Tone::Plain,
                 std::string(text(fmt::format("gui.attribute.{}", name), moment.language))});
        }
    }
    return chips;
}

} // namespace rdmalab::views
