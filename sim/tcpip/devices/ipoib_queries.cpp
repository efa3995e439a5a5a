// What IPoIB asks of subnet administration: its place in the broadcast group, and paths.

#include "sim/tcpip/devices/ipoib_device.hpp"

#include <utility>

namespace rdmalab::sim {

PKey IpoibDevice::partition() const {
    return as_full_member(port_.pkeys().at(0));
}

Gid IpoibDevice::broadcast_group() const {
    constexpr std::uint64_t prefix = 0xff12'401b'0000'0000;
    return Gid::from(prefix | std::uint64_t{partition().value} << 16U, Guid{UINT32_MAX});
}

void IpoibDevice::join(Cause cause) {
    if (membership_ != Membership::None || join_failure_ || port_.is_ethernet() ||
        port_.state() != PortState::Active) {
        return;
    }
    if (!qp_) {
        qp_.emplace(adapter_, port_, static_cast<IpoibQp::Listener&>(*this));
    }
    membership_ = Membership::Joining;
    using Field = wire::MemberRecord::Component;
    ask({.method = wire::Method::Set,
         .components = wire::MemberRecord::membership | wire::mask_of(Field::PartitionKey),
         .record = wire::MemberRecord{.mgid = broadcast_group(),
                                      .port_gid = port_.gid(),
                                      .pkey = partition()}},
        cause, [this](const wire::SaMad* answer, Cause /*arrival*/) { on_join(answer); });
}

void IpoibDevice::on_join(const wire::SaMad* answer) {
    const auto* group = answer != nullptr && answer->status == wire::MadStatus::Ok
                            ? std::get_if<wire::MemberRecord>(&answer->record)
                            : nullptr;
    if (group != nullptr) {
        qp_->attach(group->mgid, group->mlid, group->qkey);
        take_mtu(static_cast<Mtu>(group->mtu.value));
        broadcast_path_ = {.dlid = group->mlid,
                           .service_level = group->service_level,
                           .port = port_.number(),
                           .global = GlobalRoute{.dgid = group->mgid,
                                                 .hop_limit = group->hop_limit,
                                                 .traffic_class = group->traffic_class,
                                                 .flow_label = group->flow_label}};
    } else {
        join_failure_ = explain_failure(answer, "ipoib-join-refused");
        join_failure_->details.emplace_back("group", broadcast_group());
        join_failure_->details.emplace_back("pkey", partition());
    }
    membership_ = group != nullptr ? Membership::Joined : Membership::None;
    kick();
    for (IpoibDevice* asker : std::exchange(askers_, {})) {
        if (join_failure_) {
            asker->own_loss_ = kernel().report(*join_failure_, {}, address().value);
        }
        asker->kick();
    }
    join_failure_.reset();
}

void IpoibDevice::find_path(const Gid& gid, Cause cause) {
    using Field = wire::PathRecord::Component;
    ask({.components = wire::mask_of(Field::Dgid, Field::Sgid, Field::Paths, Field::PartitionKey),
         .record =
             wire::PathRecord{.dgid = gid, .sgid = port_.gid(), .paths = 1, .pkey = partition()}},
        cause,
        [this, gid](const wire::SaMad* answer, Cause arrival) { on_path(gid, answer, arrival); });
}

void IpoibDevice::on_path(const Gid& gid, const wire::SaMad* answer, Cause cause) {
    const auto* path = answer != nullptr && answer->status == wire::MadStatus::Ok
                           ? std::get_if<wire::PathRecord>(&answer->record)
                           : nullptr;
    for (Skb& skb : std::exchange(peers_[gid].waiting, {})) {
        if (path != nullptr) {
            skb.packet->cause = cause;
            released_.push_back(std::move(skb));
        } else {
            Problem problem = explain_failure(answer, "ipoib-no-path");
            problem.details.emplace_back("address", skb.next_hop);
            lose(skb, std::move(problem));
        }
    }
    if (path == nullptr) {
        peers_.erase(gid);
        return;
    }
    peers_[gid].path = {
        .dlid = path->dlid, .service_level = path->service_level, .port = port_.number()};
    kick();
}

Problem IpoibDevice::explain_failure(const wire::SaMad* answer, std::string_view refusal) const {
    if (answer != nullptr) {
        return {.id = refusal, .details = {{"interface", name()}}, .severity = Severity::Warning};
    }
    // That no one listens at the manager's LID is what this finding says, with a better remedy.
    const World& world = adapter_.world();
    const auto loss = world.last_loss_of({adapter_.id(), wire::gsi_qpn});
    const bool says_more = loss && world.recorder.trace()[*loss].id != "no-mad-listener";
    return {.id = "ipoib-sa-silent",
            .details = {{"interface", name()}, {"lid", port_.address().sm_lid}},
            .severity = Severity::Warning,
            .because = says_more ? loss : std::nullopt};
}

/// As in Linux's MAD layer, the upper half of a transaction's id tells its clients apart.
std::uint64_t IpoibDevice::mad_client() const {
    return 0x8000'0000U | port_.number();
}

void IpoibDevice::ask(wire::SaMad mad, Cause cause, Answered answered) {
    mad.transaction = mad_client() << 32U | ++transactions_;
    queries_[mad.transaction] = std::move(answered);
    adapter_.world().last_loss.erase({adapter_.id(), wire::gsi_qpn});
    const Port::Address& own = port_.address();
    adapter_.send_mad(port_, {own.sm_lid, default_pkey, own.sm_service_level}, wire::emit(mad),
                      cause);
    adapter_.engine().after(query_timeout, [this, transaction = mad.transaction] {
        if (const auto query = queries_.extract(transaction)) {
            query.mapped()(nullptr, {});
        }
    });
}

bool IpoibDevice::on_mad(Port& /*at*/, Packet& packet) {
    const auto answer = wire::parse_sa(packet.payload);
    // If the manager ran on this port and has stopped, the request itself comes back.
    if (!answer || !wire::is_response(answer->method) ||
        answer->transaction >> 32U != mad_client()) {
        return false;
    }
    if (const auto query = queries_.extract(answer->transaction)) {
        query.mapped()(&*answer, packet.cause);
    }
    return true;
}

// After any of these the subnet may have other LIDs, and may have forgotten its groups.
void IpoibDevice::on_port_event(const Port& at, AsyncEventType type) {
    if (&at != &port_ || !qp_ || type == AsyncEventType::SmChanged) {
        return;
    }
    std::erase_if(peers_, [](const auto& entry) { return entry.second.path.has_value(); });
    if (type == AsyncEventType::PortError) {
        neighbours().flush();
    }
    if (membership_ == Membership::Joined) {
        membership_ = Membership::None;
    }
    // The port may be in the middle of its change.
    adapter_.engine().after({}, [this] {
        join({});
        kick();
    });
}

} // namespace rdmalab::sim
