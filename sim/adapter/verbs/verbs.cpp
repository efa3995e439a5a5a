#include "sim/adapter/verbs/verbs.hpp"

#include "sim/adapter/addressing/peers.hpp"
#include "sim/adapter/verbs/limits.hpp"

#include <algorithm>
#include <bit>

namespace rdmalab::sim {

ObjectKind subject_of(AsyncEventType type) {
    switch (type) {
    case AsyncEventType::CqError: return ObjectKind::Cq;
    case AsyncEventType::SrqLimitReached: return ObjectKind::Srq;
    case AsyncEventType::LidChanged:
    case AsyncEventType::PKeyChanged:
    case AsyncEventType::SmChanged:
    case AsyncEventType::GidChanged:
    case AsyncEventType::ClientReregister:
    case AsyncEventType::PortActive:
    case AsyncEventType::PortError: return ObjectKind::Device;
    default: return ObjectKind::Qp;
    }
}

Verbs::Verbs(Adapter& adapter, Owner& owner)
    : adapter_(adapter), objects_(adapter.objects()), opening_{.owner = owner, .site = adapter} {
    objects_.openings.push_back(&opening_);
}

Verbs::~Verbs() {
    // The kinds are listed so that each uses only those before it.
    while (!owned_.empty()) {
        const auto [kind, number] = owned_.rbegin()->first;
        remove(kind, number);
    }
    std::erase(objects_.openings, &opening_);
}

tl::unexpected<Errno> Verbs::refuse(Errno error, Problem problem) const {
    return tl::make_unexpected(adapter_.refuse(error, std::move(problem)));
}

std::optional<Problem> Verbs::check_count(ObjectKind kind, std::size_t existing,
                                          std::uint32_t most) const {
    if (existing < most) {
        return std::nullopt;
    }
    return Problem{.id = "too-many-objects",
                   .details = {{"kind", kind}, {"limit", most}, {"node", adapter_.name()}}};
}

void Verbs::adopt(ObjectKind kind, std::uint32_t number, std::optional<PdId> pd) {
    if (pd) {
        ++objects_.pds[*pd].users;
    }
    owned_[{kind, number}] = pd;
}

Verbs::Outcome<PdId> Verbs::allocate_pd() {
    if (auto problem =
            check_count(ObjectKind::Pd, objects_.pds.size(), adapter_.profile().max_pd)) {
        return refuse(Errno::NoMemory, std::move(*problem));
    }
    const PdId id = objects_.pds.add(objects_.pds.next_key()).id;
    adopt(ObjectKind::Pd, id.value);
    return id;
}

ChannelId Verbs::create_channel() {
    const ChannelId id = objects_.channels.add(objects_.channels.next_key()).id;
    adopt(ObjectKind::Channel, id.value);
    return id;
}

Verbs::Outcome<std::uint32_t> Verbs::cq_capacity_for(std::uint32_t entries) const {
    if (entries == 0) {
        return refuse(Errno::Invalid, {.id = "empty-cq"});
    }
    if (auto problem = first_over_limit({{"cqe", entries, adapter_.profile().max_cqe}})) {
        return refuse(Errno::Invalid, std::move(*problem));
    }
    // Rings are a power of two long, and a CQ keeps one entry spare.
    return std::bit_ceil(entries + 1) - 1;
}

Verbs::Outcome<std::uint32_t> Verbs::resize_cq(CqId id, std::uint32_t entries) {
    const auto capacity = cq_capacity_for(entries);
    if (capacity && *capacity < cq(id).unpolled()) {
        return refuse(
            Errno::Invalid,
            {.id = "cq-too-full-to-shrink",
             .details = {{"cq", id}, {"given", entries}, {"unpolled", cq(id).unpolled()}}});
    }
    if (capacity) {
        cq(id).resize(*capacity);
    }
    return capacity;
}

Verbs::Outcome<driver::CreatedCq> Verbs::create_cq(std::uint32_t entries,
                                                   std::optional<ChannelId> channel_id) {
    const auto capacity = cq_capacity_for(entries);
    if (!capacity) {
        return tl::make_unexpected(capacity.error());
    }
    if (auto problem =
            check_count(ObjectKind::Cq, objects_.cqs.size(), adapter_.profile().max_cq)) {
        return refuse(Errno::NoMemory, std::move(*problem));
    }
    Channel* through = channel_id ? &channel(*channel_id) : nullptr;
    if (through != nullptr) {
        ++through->users;
    }
    const auto& made = objects_.cqs.add(objects_.cqs.next_key(), opening_, *capacity, through);
    adopt(ObjectKind::Cq, made.id().value);
    return driver::CreatedCq{made.id(), made.capacity()};
}

Verbs::Outcome<driver::CreatedSrq> Verbs::create_srq(PdId pd, SrqAttributes attributes) {
    const Profile& profile = adapter_.profile();
    if (auto problem = first_over_limit({{"max_wr", attributes.max_wr, profile.max_srq_wr},
                                         {"max_sge", attributes.max_sge, profile.max_srq_sge}})) {
        return refuse(Errno::Invalid, std::move(*problem));
    }
    if (auto problem = check_count(ObjectKind::Srq, objects_.srqs.size(), profile.max_srq)) {
        return refuse(Errno::NoMemory, std::move(*problem));
    }
    const SrqId id = objects_.srqs.next_key();
    attributes.max_wr = std::bit_ceil(attributes.max_wr + 1) - 1;
    attributes.limit = 0; // ibv_create_srq(3) ignores it.
    objects_.srqs.add(opening_, pd, attributes, id);
    adopt(ObjectKind::Srq, id.value, pd);
    return driver::CreatedSrq{id, attributes};
}

Verbs::Outcome<AhId> Verbs::create_ah(PdId pd, const AddressVector& vector,
                                      std::optional<MacAddress> next_hop) {
    if (auto rejection = adapter_.check_path(vector)) {
        return tl::make_unexpected(adapter_.refuse_path(vector, std::move(*rejection)));
    }
    const AhId id = objects_.handles.next_key();
    const Port& port = adapter_.port(vector.port);
    Path path = Path::from(port, vector, next_hop);
    // The mlx5 provider draws a source port for each handle.
    Random random(adapter_.world().seed + id.value, std::uint64_t{5} << 32U | adapter_.id().value);
    path.spread_by(static_cast<std::uint32_t>(random.next()));
    if (auto problem = explain_blind_path(adapter_, port, path)) {
        adapter_.report(std::move(*problem));
    }
    objects_.handles.add(pd, path);
    adopt(ObjectKind::Ah, id.value, pd);
    return id;
}

Verbs::Outcome<driver::CreatedQp> Verbs::create_qp(QpSetup setup) {
    const Profile& profile = adapter_.profile();
    QpCapacity& capacity = setup.capacity;
    if (setup.srq) {
        capacity.max_recv_wr = capacity.max_recv_sge = 0;
    }
    if (auto problem = first_over_limit(
            {{"cap.max_send_wr", capacity.max_send_wr, profile.max_qp_wr},
             {"cap.max_recv_wr", capacity.max_recv_wr, profile.max_qp_wr},
             {"cap.max_send_sge", capacity.max_send_sge, profile.max_sge},
             {"cap.max_recv_sge", capacity.max_recv_sge, profile.max_sge},
             {"cap.max_inline_data", capacity.max_inline_data, profile.max_inline}})) {
        return refuse(Errno::Invalid, std::move(*problem));
    }
    if (auto problem = check_count(ObjectKind::Qp, objects_.qps.size(), profile.max_qp)) {
        return refuse(Errno::NoMemory, std::move(*problem));
    }
    // Adapters may grant more. Granting just what was asked fails every program that any would.
    ReceiveQueue* shared = setup.srq ? &srq(*setup.srq) : nullptr;
    if (shared != nullptr) {
        ++shared->users;
    }
    ++cq(setup.send_cq).users;
    ++cq(setup.recv_cq).users;
    const Qpn number =
        objects_.qps.add(adapter_, opening_, objects_.qps.next_key(), setup, shared).number();
    adopt(ObjectKind::Qp, number.value, setup.pd);
    return driver::CreatedQp{number, capacity};
}

std::optional<Problem> Verbs::users_of(ObjectKind kind, std::uint32_t number) const {
    std::size_t count = 0;
    std::string_view users;
    switch (kind) {
    case ObjectKind::Pd:
        std::tie(count, users) = std::pair{objects_.pds[{number}].users, "MR, MW, QP, SRQ, AH"};
        break;
    case ObjectKind::Mr:
        std::tie(count, users) = std::pair{adapter_.keys().find({number})->windows, "MW"};
        break;
    case ObjectKind::Channel:
        std::tie(count, users) = std::pair{channel({number}).users, "CQ"};
        break;
    case ObjectKind::Cq: std::tie(count, users) = std::pair{cq({number}).users, "QP"}; break;
    case ObjectKind::Srq: std::tie(count, users) = std::pair{srq({number}).users, "QP"}; break;
    case ObjectKind::Qp:
        for (const auto& [group, members] : objects_.groups) {
            if (std::ranges::count(members, Qpn{number}) > 0) {
                return Problem{.id = "qp-attached",
                               .details = {{"qp", Qpn{number}}, {"group", group}}};
            }
        }
        break;
    default: break;
    }
    if (count == 0) {
        return std::nullopt;
    }
    return Problem{.id = "in-use", .details = {{"kind", kind}, {"users", users}}};
}

Errno Verbs::destroy(ObjectKind kind, std::uint32_t number) {
    if (!owned_.contains({kind, number})) {
        return Errno::Invalid;
    }
    if (auto problem = users_of(kind, number)) {
        return adapter_.refuse(Errno::Busy, std::move(*problem));
    }
    remove(kind, number);
    return Errno::Ok;
}

void Verbs::remove(ObjectKind kind, std::uint32_t number) {
    if (const auto pd = owned_.extract({kind, number}).mapped()) {
        --objects_.pds[*pd].users;
    }
    opening_.events.erase_if([&](const AsyncEvent& event) {
        return subject_of(event.type) == kind && event.subject == number;
    });
    switch (kind) {
    case ObjectKind::Pd: objects_.pds.erase({number}); break;
    case ObjectKind::Mr: remove_key({number}); break;
    case ObjectKind::Mw: remove_key(KeyTable::key_of({number})); break;
    case ObjectKind::Channel: objects_.channels.erase({number}); break;
    case ObjectKind::Srq: objects_.srqs.erase({number}); break;
    case ObjectKind::Ah: objects_.handles.erase({number}); break;
    case ObjectKind::Qp: remove_qp(qp({number})); break;
    case ObjectKind::Cq:
        if (Channel* through = cq({number}).channel()) {
            --through->users;
            through->fired.erase_if([&](CqId id) { return id.value == number; });
        }
        objects_.cqs.erase({number});
        break;
    case ObjectKind::Device: break;
    }
}

void Verbs::remove_qp(QueuePair& doomed) {
    const QpSetup& setup = doomed.setup();
    doomed.reset();
    --cq(setup.send_cq).users;
    --cq(setup.recv_cq).users;
    if (setup.srq) {
        --srq(*setup.srq).users;
    }
    std::erase_if(objects_.groups,
                  [&](auto& group) { return group.second == std::vector{doomed.number()}; });
    for (auto& [group, members] : objects_.groups) {
        std::erase(members, doomed.number());
    }
    objects_.qps.erase(doomed.number());
}

Errno Verbs::arm_srq(SrqId id, std::uint32_t limit) {
    SrqAttributes& attributes = srq(id).attributes;
    if (auto problem = first_over_limit({{"srq_limit", limit, attributes.max_wr}})) {
        return adapter_.refuse(Errno::Invalid, std::move(*problem));
    }
    attributes.limit = limit;
    return Errno::Ok;
}

Errno Verbs::attach_multicast(Qpn number, const Gid& group, Lid lid) {
    const bool is_good_lid = is_multicast(lid) || qp(number).port().is_ethernet();
    if (qp(number).type() != QpType::Ud || !group.is_multicast() || !is_good_lid) {
        return adapter_.refuse(
            Errno::Invalid,
            {.id = "bad-attach",
             .details = {{"type", qp(number).type()}, {"group", group}, {"lid", lid}}});
    }
    if (auto& members = objects_.groups[group]; std::ranges::count(members, number) == 0) {
        members.push_back(number);
    }
    return Errno::Ok;
}

Errno Verbs::detach_multicast(Qpn number, const Gid& group) {
    const auto found = objects_.groups.find(group);
    if (found == objects_.groups.end() || std::erase(found->second, number) == 0) {
        return adapter_.refuse(Errno::Invalid,
                               {.id = "bad-detach", .details = {{"qp", number}, {"group", group}}});
    }
    if (found->second.empty()) {
        objects_.groups.erase(found);
    }
    return Errno::Ok;
}

Errno Verbs::post_send(QueuePair& sender, const SendRequest& request, Cause call) const {
    // The address is copied into the request, so the handle may be destroyed afterwards.
    const bool is_addressed = sender.type() == QpType::Ud && request.destination;
    const AddressHandle* handle =
        is_addressed ? objects_.handles.find(request.destination->handle) : nullptr;
    const bool is_usable = handle != nullptr && handle->pd == sender.setup().pd;
    return sender.requester().post(request, is_usable ? std::optional(handle->path) : std::nullopt,
                                   call);
}

std::optional<driver::Polled> Verbs::poll(CqId id) {
    const auto entry = cq(id).take();
    if (!entry) {
        return std::nullopt;
    }
    QueuePair& finished = qp(entry->completion.qp);
    if (!entry->request) {
        --finished.receives().slots_used;
    } else {
        finished.requester().free_slots_through(*entry->request);
        if (adapter_.world().find_hazards) {
            opening_.owner.known.learn(entry->known);
            opening_.owner.known.learn(finished.name(), *entry->request);
        }
    }
    return driver::Polled{entry->completion, entry->cause};
}

} // namespace rdmalab::sim
