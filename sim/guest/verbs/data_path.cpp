// Posts and polls, as the shim passes them on.

#include "sim/guest/verbs/abi.hpp"
#include "sim/guest/verbs/device_file.hpp"

#include <endian.h>

#include <algorithm>

namespace rdmalab::guest {
namespace {

/// The deepest queue's worth of the largest requests is less.
constexpr std::size_t longest_post = std::size_t{64} << 20U;
constexpr Duration longest_dma_lull = 1us;

Sge sge_of(const fast::Entry& entry) {
    return {{entry.address}, entry.length, {entry.key}};
}

std::vector<Sge> take_entries(Unpacker& rest, std::uint32_t count) {
    std::vector<Sge> entries;
    while (entries.size() < count) {
        entries.push_back(sge_of(rest.take<fast::Entry>()));
    }
    return entries;
}

SendRequest take_send(Unpacker& rest, const fast::Request& given, const QpSetup& qp) {
    constexpr Flags<SendFlag> known = SendFlag::Fence | SendFlag::Signaled | SendFlag::Solicited;
    SendRequest made{.id = given.id,
                     .operation = static_cast<Operation>(given.opcode),
                     .local = take_entries(rest, given.entries),
                     .flags = Flags<SendFlag>::from_bits(given.flags) & known,
                     .inline_data = copy_of(rest.take_bytes(given.inline_bytes))};
    // The entries of an inline request are held to the QP's limit, and have no other use.
    if (!made.inline_data.empty() && made.local.size() <= qp.capacity.max_send_sge) {
        made.local.clear();
    }
    using enum Operation;
    const auto is_one_of = [&](std::initializer_list<Operation> some) {
        return std::ranges::count(some, made.operation) > 0;
    };
    if (is_one_of({Write, WriteWithImm, Read, CompareSwap, FetchAdd})) {
        made.remote = {{given.remote_address}, {given.rkey}};
        made.compare_or_add = given.compare_or_add;
        made.swap = given.swap;
    }
    if (is_one_of({WriteWithImm, SendWithImm})) {
        made.immediate = be32toh(given.immediate);
    } else if (is_one_of({LocalInvalidate, SendWithInvalidate})) {
        made.invalidate = {given.immediate};
    }
    if (made.operation == BindWindow) {
        made.binding = {{given.handle},
                        {given.rkey},
                        sge_of(given.window_range),
                        Flags<Access>::from_bits(given.window_access)};
    } else if (qp.type == QpType::Ud) {
        made.destination = {
            {given.handle}, {given.remote_qpn & multicast_qpn.value}, {given.remote_qkey}};
    }
    return made;
}

Reply reply_to_post(const Result<>& result, std::size_t count, Errno otherwise = Errno::Ok) {
    return Reply::of(result
                         ? fast::posted(count, number_of(otherwise))
                         : fast::posted(result.error().accepted, number_of(result.error().code)));
}

/// How long a poll that finds nothing yet again is kept, unless something happens. Each poll costs
/// real time, and each such wait may make a loop overshoot a deadline of its own.
Duration patience_after(Duration idle) {
    constexpr Duration brief = 16us;
    // A loop that never ends must reach the time limit in a few thousand polls.
    const Duration longest = std::max<Duration>(1ms, idle / 256);
    return std::clamp(idle / 8, std::min(3 * idle, brief), longest);
}

} // namespace

Reply DeviceFile::answer(Thread& thread, fast::Call call, std::uint32_t handle, Address address,
                         std::size_t count) {
    using enum fast::Call;
    const auto load_list = [&] {
        expect(count <= longest_post, "length", count);
        return thread.memory().load_bytes(address, count);
    };
    switch (call) {
    case Attach: has_shim_ = true; return Reply::of(0);
    case Unsupported: refuse_unsupported(thread.memory().load_text(address));
    case Poll: return poll(thread, {handle}, address, count);
    case PostSend:
    case PostBatch: {
        const Held held = hold_own(thread, ObjectKind::Qp, handle);
        return post_sends({handle}, load_list(), call == PostBatch);
    }
    case PostReceive: {
        const Held held = hold_own(thread, ObjectKind::Qp, handle);
        return post_receives({handle}, std::nullopt, load_list());
    }
    case PostSharedReceive: {
        const Held held = hold_own(thread, ObjectKind::Srq, handle);
        return post_receives({}, SrqId{handle}, load_list());
    }
    }
    return Reply::error(EINVAL);
}

DeviceFile::Held DeviceFile::hold_own(const Thread& thread, ObjectKind kind, std::uint32_t handle) {
    Held held = hold(kind, handle);
    if (held->maker != &thread.process()) {
        refuse(Errno::Invalid, {.id = "queue-of-parent", .details = {{"kind", kind}}});
    }
    return held;
}

Reply DeviceFile::poll(Thread& thread, CqId cq, Address into, std::size_t most) {
    const Held held = hold_own(thread, ObjectKind::Cq, cq.value);
    const sim::CompletionQueue& queue = device_.verbs().cq(cq);
    if (!queue.has_completion()) {
        await_completion(cq);
    }
    std::vector<ib_uverbs_wc> found;
    while (found.size() < most && queue.has_completion()) {
        if (const auto polled = device_.poll(cq, {})) {
            calls_.record(trace::CompletionPolled{cq, polled->completion}, Errno::Ok,
                          polled->cause);
            found.push_back(wc_of(polled->completion));
        }
    }
    const bool was_empty = std::exchange(held->last_poll_was_empty, found.empty());
    if (!found.empty()) {
        user().note_progress();
        thread.memory().store_bytes(into, std::as_bytes(std::span(found)));
    } else if (!was_empty) {
        calls_.record(trace::PollEmpty{cq});
    }
    return Reply::of(found.size());
}

void DeviceFile::await_completion(CqId cq) {
    sim::Process& model = process_.model();
    sim::Owner& owner = model.owner();
    VerbsUser& idler = user();
    const sim::CompletionQueue& queue = device_.verbs().cq(cq);
    const auto stuck = [&] { return device_.explain_empty(cq); };
    const auto has_completion = [&] { return queue.has_completion(); };
    const std::uint64_t changes = owner.changed.count();
    if (std::exchange(idler.changes_seen, changes) != changes) {
        idler.found_empty.clear();
        // A stream of DMA writes is no reason to begin again with short waits. Anything else is.
        if (owner.writes_visible + longest_dma_lull < model.now()) {
            idler.idle_since.reset();
        }
    }
    idler.idle_since = idler.idle_since.value_or(model.now());
    // Until it comes back to a CQ with nothing done in between, it may have other work at hand.
    if (std::ranges::count(idler.found_empty, &queue) == 0) {
        idler.found_empty.push_back(&queue);
        model.spin(has_completion, adapter_.profile().poll, stuck);
        return;
    }
    // Its loop may watch memory too.
    std::optional<sim::Watching> watching;
    if (idler.open_to_writes > 0) {
        watching.emplace(owner);
    }
    model.spin([&] { return owner.changed.count() != changes; },
               std::max(patience_after(model.now() - *idler.idle_since), adapter_.profile().poll),
               stuck);
    if (watching && !has_completion() && owner.writes_visible > model.now()) {
        model.spin(has_completion, owner.writes_visible - model.now(), stuck);
    }
}

Reply DeviceFile::post_sends(Qpn qp, ByteView list, bool is_batch) {
    const sim::QueuePair& sender = device_.verbs().qp(qp);
    std::vector<SendRequest> requests;
    std::optional<sim::Problem> bad_opcode;
    for (Unpacker rest(list); !rest.is_done() && !bad_opcode;) {
        const auto given = rest.take<fast::Request>();
        if (given.opcode > number_of(Operation::SendWithInvalidate)) {
            bad_opcode = {.id = "bad-value",
                          .details = {{"name", "opcode"}, {"given", given.opcode}}};
        } else {
            requests.push_back(take_send(rest, given, sender.setup()));
        }
    }
    user().note_progress();
    const auto describe = [&](const SendRequest& request) {
        if (request.operation != Operation::Read && !request.local.empty()) {
            observe(request.local.front());
        }
        return trace::SendPosted{qp, request};
    };
    const auto send = [&](const std::vector<trace::Cause>& calls) -> driver::Device::Posted {
        for (std::size_t index = 0; is_batch && index < requests.size(); ++index) {
            if (auto problem = sender.requester().check_post(requests[index], index)) {
                device_.post_send(qp, {}, {}); // The attempt takes time.
                return {.error = adapter_.refuse(sim::Requester::post_refused, std::move(*problem),
                                                 calls.empty() ? trace::Cause{} : calls[index])};
            }
        }
        return device_.post_send(qp, requests, calls);
    };
    const Result<> result =
        calls_.post("ibv_post_send", std::span<const SendRequest>(requests), describe, send);
    return reply_to_post(
        result, requests.size(),
        result && bad_opcode ? adapter_.refuse(Errno::Invalid, std::move(*bad_opcode)) : Errno::Ok);
}

Reply DeviceFile::post_receives(Qpn qp, std::optional<SrqId> srq, ByteView list) {
    std::vector<ReceiveRequest> requests;
    for (Unpacker rest(list); !rest.is_done();) {
        const auto given = rest.take<fast::Request>();
        requests.push_back({given.id, take_entries(rest, given.entries)});
    }
    user().note_progress();
    const Result<> result = calls_.post(
        "ibv_post_recv", std::span<const ReceiveRequest>(requests),
        [&](const ReceiveRequest& request) { return trace::ReceivePosted{qp, srq, request}; },
        [&](const std::vector<trace::Cause>& calls) {
            return srq ? device_.post_receive(*srq, requests, calls)
                       : device_.post_receive(qp, requests, calls);
        });
    return reply_to_post(result, requests.size());
}

} // namespace rdmalab::guest
