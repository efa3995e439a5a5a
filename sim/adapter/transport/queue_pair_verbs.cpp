// The QP's state machine, as programs drive it.

#include "core/fabric/congestion_settings.hpp"
#include "core/fabric/nic_settings.hpp"
#include "core/verbs/transitions.hpp"
#include "sim/adapter/adapter.hpp"
#include "sim/adapter/addressing/gid_table.hpp"
#include "sim/adapter/addressing/next_hop.hpp"
#include "sim/adapter/addressing/peers.hpp"
#include "sim/adapter/verbs/limits.hpp"

#include <utility>

namespace rdmalab::sim {
namespace {

constexpr std::uint8_t largest_timer_code = 31;
constexpr std::uint8_t largest_retry_count = 7;

/// What `sender` will do that `receiver` is not set up for.
std::vector<Problem> disagreements(const QueuePair& sender, const QueuePair& receiver) {
    const QpAttributes& from = sender.attributes();
    const QpAttributes& to = receiver.attributes();
    std::vector<Problem> found;
    if (from.sq_psn && to.rq_psn && from.sq_psn != to.rq_psn && sender.type() == QpType::Rc) {
        found.push_back(
            {.id = "psn-mismatch", .details = {{"sq_psn", *from.sq_psn}, {"rq_psn", *to.rq_psn}}});
    }
    if (sender.mtu() > receiver.mtu()) {
        found.push_back({.id = "mtu-mismatch",
                         .details = {{"mtu", sender.mtu()}, {"peer_mtu", receiver.mtu()}}});
    }
    // It does not matter to a QP that serves neither READs nor atomics.
    const bool serves = to.access && to.access->has_any(Access::RemoteRead | Access::RemoteAtomic);
    if (serves && from.max_rd_atomic && to.max_dest_rd_atomic &&
        *from.max_rd_atomic > *to.max_dest_rd_atomic) {
        found.push_back(
            {.id = "read-depth-mismatch",
             .details = {{"depth", *from.max_rd_atomic}, {"peer_depth", *to.max_dest_rd_atomic}}});
    }
    return found;
}

const QueuePair* peer_of(const QueuePair& qp) {
    const QpAttributes& attributes = qp.attributes();
    const Port* port = qp.path() != nullptr ? end_of(qp.adapter(), qp.port(), *qp.path()) : nullptr;
    return port != nullptr && attributes.dest_qpn
               ? dynamic_cast<const Adapter&>(port->node()).objects().qps.find(*attributes.dest_qpn)
               : nullptr;
}

/// Real ends agree on it as they connect. Where there is no peer to ask, nothing will arrive.
bool may_repeat_selectively(const QueuePair& qp) {
    const auto offers = [](const QueuePair& end) {
        return congestion_settings(end.adapter().description()).recovery ==
               fabric::Recovery::SelectiveRepeat;
    };
    const QueuePair* peer = qp.type() == QpType::Rc && offers(qp) ? peer_of(qp) : nullptr;
    return peer != nullptr && offers(*peer);
}

std::optional<Problem> check_fit_in_frame(const Port& port, Mtu mtu) {
    if (!port.is_ethernet()) {
        return std::nullopt;
    }
    const std::uint32_t frame_mtu = fabric::nic_settings(port.node().description()).frame_mtu;
    if (mtu <= fabric::roce_mtu_in(frame_mtu)) {
        return std::nullopt;
    }
    return Problem{.id = "roce-path-mtu",
                   .details = {{"given", bytes_in(mtu)},
                               {"active", bytes_in(active_mtu(port))},
                               {"interface", interface_of(port).name},
                               {"frame_mtu", frame_mtu},
                               {"needed", bytes_in(mtu) + fabric::roce_header_room}}};
}

} // namespace

Errno QueuePair::modify(const QpAttributes& change, Cause call,
                        std::optional<MacAddress> next_hop) {
    const QpState next = change.state.value_or(state_);
    auto problem = check_transition(change, next);
    if (!problem) {
        problem = check_values(change);
    }
    if (problem) {
        problem->details.emplace_back("qp", number_);
        return adapter_.refuse(Errno::Invalid, std::move(*problem), call);
    }
    if (auto rejection = change.path ? adapter_.check_path(*change.path) : std::nullopt) {
        rejection->problem.details.emplace_back("qp", number_);
        return adapter_.refuse_path(*change.path, std::move(*rejection), call);
    }
    // The firmware changes a context in the cache, and so leaves it there.
    adapter_.datapath().contexts().use(context);
    // It may get another port or lane, and must not go on waiting for room in the old one.
    const bool awaited_turn = adapter_.transmitter(port()).withdraw(*this);
    attributes_.update(change);
    attributes_.current_state.reset();
    copy_attributes();
    if (change.path) {
        take_path(*change.path, next_hop, call);
    }
    mtu_ = bytes_in(attributes_.path_mtu.value_or(active_mtu(port())));
    if (next != state_ || next == QpState::Reset) {
        enter(next, change, call);
    }
    if (awaited_turn) {
        wake();
    }
    if (change.rq_psn || change.sq_psn) {
        compare_with_peer(call);
    }
    return Errno::Ok;
}

void QueuePair::take_path(const AddressVector& vector, std::optional<MacAddress> next_hop,
                          Cause call) {
    Path& taken = path_.emplace(Path::from(port(), vector, next_hop));
    taken.spread_by(flow_label_for(number_, attributes_.dest_qpn.value_or(Qpn{})));
    // Linux gives a QP the hop limit of the route that it has looked up. An address handle keeps
    // the program's, since the mlx5 provider takes only the MAC address from the kernel.
    if (auto& route = taken.vector.global;
        route && port().is_ethernet() && needs_route(taken.type, route->dgid)) {
        route->hop_limit = wire::Ip{}.ttl;
    }
    if (auto problem = explain_blind_path(adapter_, port(), taken)) {
        adapter_.world().last_loss[name()] = adapter_.report(std::move(*problem), call);
    }
}

std::optional<Problem> QueuePair::check_transition(const QpAttributes& change, QpState next) const {
    const auto problem = [&](std::string_view id, QpMask attributes = {}) {
        return Problem{
            .id = id,
            .details = {
                {"from", state_}, {"to", next}, {"type", type()}, {"attributes", attributes}}};
    };
    const auto transition = find_transition(type(), state_, next);
    if (!transition) {
        return problem("bad-transition");
    }
    if (const QpMask missing = transition->required.without(change.mask()); !missing.empty()) {
        return problem("missing-attributes", missing);
    }
    const QpMask allowed = transition->required | transition->optional | QpAttribute::State;
    if (const QpMask extra = change.mask().without(allowed); !extra.empty()) {
        return problem("extra-attributes", extra);
    }
    if (change.current_state && change.current_state != state_) {
        return Problem{.id = "wrong-current-state",
                       .details = {{"given", *change.current_state}, {"state", state_}}};
    }
    if (state_ == QpState::Sqd && next == QpState::Sqd && !requester_.is_drained()) {
        return problem("still-draining");
    }
    return std::nullopt;
}

std::optional<Problem> QueuePair::check_values(const QpAttributes& change) const {
    const Profile& profile = adapter_.profile();
    const auto mtu = change.path_mtu ? std::optional(bytes_in(*change.path_mtu)) : std::nullopt;
    const auto dest_qpn = change.dest_qpn ? std::optional(change.dest_qpn->value) : std::nullopt;
    if (auto problem = change.port ? adapter_.check_port(*change.port) : std::nullopt) {
        return problem;
    }
    const Port& own = adapter_.port(change.port.value_or(port().number()));
    if (auto problem = change.path_mtu ? check_fit_in_frame(own, *change.path_mtu) : std::nullopt) {
        return problem;
    }
    if (auto problem = first_over_limit(
            {{"pkey_index", change.pkey_index, pkey_table_length(own) - 1U},
             {"path_mtu", mtu, bytes_in(own.mtu_capability())},
             {"dest_qp_num", dest_qpn, multicast_qpn.value},
             {"max_dest_rd_atomic", change.max_dest_rd_atomic, profile.max_rd_atomic},
             {"max_rd_atomic", change.max_rd_atomic, profile.max_rd_atomic},
             {"min_rnr_timer", change.min_rnr_timer, largest_timer_code},
             {"timeout", change.timeout, largest_timer_code},
             {"retry_cnt", change.retry_count, largest_retry_count},
             {"rnr_retry", change.rnr_retry, largest_retry_count}})) {
        return problem;
    }
    if (change.alternate_path && own.is_ethernet()) {
        return Problem{.id = "roce-alternate-path"};
    }
    if (auto rejection =
            change.alternate_path ? adapter_.check_path(*change.alternate_path) : std::nullopt) {
        return std::move(rejection->problem);
    }
    if (change.path && change.path->port != own.number()) {
        return Problem{.id = "path-wrong-port",
                       .details = {{"given", change.path->port}, {"port", own.number()}}};
    }
    return std::nullopt;
}

void QueuePair::enter(QpState next, const QpAttributes& change, Cause call) {
    state_ = next;
    failure_.reset();
    switch (next) {
    case QpState::Reset: reset(); break;
    case QpState::Rtr:
        repeats_selectively_ = may_repeat_selectively(*this);
        responder_.start(change.rq_psn.value_or(Psn{}));
        break;
    case QpState::Rts:
        if (change.sq_psn) {
            requester_.start(*change.sq_psn);
        }
        wake();
        break;
    case QpState::Sqd:
        adapter_.report(
            {.id = "sqd-not-portable", .details = {{"qp", number_}}, .severity = Severity::Note},
            call, name().key());
        tell_when_drained_ = change.notify_when_drained.value_or(false);
        on_drained(call);
        break;
    case QpState::Error: flush_both(call); break;
    default: break;
    }
}

void QueuePair::reset() {
    requester_.reset();
    responder_.reset();
    congestion_.reset();
    for (const CqId cq : {setup_.send_cq, setup_.recv_cq}) {
        receives_.slots_used -= adapter_.objects().cqs[cq].purge(number_);
    }
    attributes_ = {};
    copy_attributes();
    path_.reset();
    established_ = has_heard_ = false;
    own_receives_.waiting.clear();
    own_receives_.slots_used = 0;
}

/// Hardware cannot see the other end, and so lets these pass until the first packets fail.
void QueuePair::compare_with_peer(Cause call) const {
    const QueuePair* peer = adapter_.world().find_hazards ? peer_of(*this) : nullptr;
    if (peer == nullptr || peer_of(*peer) != this || peer->type() != type()) {
        return;
    }
    // A peer that has been in use is still on the connection before, and will compare in its turn.
    if (peer->state_ == QpState::Error || peer->has_heard_) {
        return;
    }
    // RTR settles what this end accepts, and RTS what it sends.
    const bool is_receiver = state_ == QpState::Rtr;
    for (const auto& [sender, receiver] : {std::pair{this, peer}, std::pair{peer, this}}) {
        for (Problem& problem : disagreements(*sender, *receiver)) {
            if (problem.id == "mtu-mismatch" ? is_receiver : (receiver == this) == is_receiver) {
                problem.severity = Severity::Warning;
                problem.details.insert(problem.details.end(), {{"node", sender->adapter_.name()},
                                                               {"qp", sender->number_},
                                                               {"peer", receiver->adapter_.name()},
                                                               {"peer_qp", receiver->number_}});
                adapter_.report(std::move(problem), call, sender->name().key());
            }
        }
    }
}

Errno QueuePair::post_receive(const ReceiveRequest& request, Cause call) {
    if (setup_.srq) {
        return adapter_.refuse(
            Errno::Invalid,
            {.id = "receive-on-srq-qp", .details = {{"qp", number_}, {"srq", *setup_.srq}}}, call);
    }
    if (state_ == QpState::Reset) {
        return adapter_.refuse(Errno::Invalid,
                               {.id = "receive-in-reset", .details = {{"qp", number_}}}, call);
    }
    const Errno error = receives_.post(request, call);
    if (state_ == QpState::Error) {
        responder_.flush();
    }
    return error;
}

} // namespace rdmalab::sim
