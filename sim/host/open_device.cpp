#include "sim/host/open_device.hpp"

#include "sim/adapter/addressing/gid_table.hpp"
#include "sim/adapter/addressing/next_hop.hpp"
#include "sim/adapter/addressing/peers.hpp"
#include "sim/adapter/transport/operations.hpp"

namespace rdmalab::sim {
namespace {

using trace::CpuWork;

template <class T>
std::optional<T> pop(Fifo<T>& queue) {
    return queue.empty() ? std::nullopt : std::optional(queue.take_front());
}

} // namespace

OpenDevice::~OpenDevice() {
    for (const auto& [key, address] : mapped_) {
        process_.memory().unmap(address);
    }
}

Verbs& OpenDevice::kernel() {
    process_.spend(CpuWork::Control, adapter_.profile().control);
    return verbs_;
}

void OpenDevice::spend(CpuWork work, Duration duration) {
    adapter_.datapath().usage().cpu += duration;
    process_.spend(work, duration);
}

LocalPort OpenDevice::default_port() {
    return local_port_of(process_.usual_port(adapter_));
}

OpenDevice::Outcome<std::optional<MacAddress>> OpenDevice::await_next_hop(const AddressVector& path,
                                                                          Cause call) {
    if (adapter_.check_path(path) || !path.global || !adapter_.port(path.port).is_ethernet()) {
        return std::nullopt;
    }
    Port& port = adapter_.port(path.port);
    // The answer may come when this call has given up.
    const auto answer = std::make_shared<std::optional<MacAddress>>();
    find_next_hop(adapter_, port, *path.global, call,
                  [answer, &owner = process_.owner()](MacAddress mac) {
                      *answer = mac;
                      owner.changed.notify();
                  });
    const auto explain = [&] {
        return explain_no_next_hop(adapter_, port, path.global->dgid, next_hop_patience);
    };
    if (!process_.wait([&] { return answer->has_value(); }, next_hop_patience, explain)) {
        return tl::make_unexpected(adapter_.refuse(Errno::TimedOut, explain(), call));
    }
    return *answer;
}

OpenDevice::Outcome<AhId> OpenDevice::create_ah(PdId pd, const AddressVector& path) {
    // On InfiniBand the provider needs no help from the kernel.
    const bool is_roce = adapter_.has_port(path.port) && adapter_.port(path.port).is_ethernet();
    Verbs& maker = is_roce ? kernel() : verbs_;
    return await_next_hop(path, {}).and_then(
        [&](auto hop) { return maker.create_ah(pd, path, hop); });
}

Errno OpenDevice::modify_qp(Qpn qp, const QpAttributes& change, Cause call) {
    const bool has_new_path = kernel().qp(qp).type() != QpType::Ud && change.path;
    const auto hop = has_new_path ? await_next_hop(*change.path, call) : std::nullopt;
    return hop ? verbs_.qp(qp).modify(change, call, *hop) : hop.error();
}

void OpenDevice::spend_on_pinning(std::uint64_t length) {
    const Profile& profile = adapter_.profile();
    const auto pages = static_cast<std::int64_t>(Verbs::pages_in({}, length));
    process_.spend(CpuWork::Register, profile.control + profile.pin_page * pages);
}

OpenDevice::Outcome<Region> OpenDevice::register_memory(PdId pd, std::span<std::byte> memory,
                                                        Flags<Access> access) {
    spend_on_pinning(memory.size());
    const auto link = process_.gpu()->link_to(memory);
    if (!link) {
        return tl::make_unexpected(link.error());
    }
    const Address address = process_.memory().map(memory, *link);
    auto region = verbs_.register_memory(pd, address, memory.size(), access);
    if (region) {
        mapped_[region->lkey] = address;
    } else {
        process_.memory().unmap(address);
    }
    return region;
}

Errno OpenDevice::destroy(ObjectKind kind, std::uint32_t number) {
    const Errno error = verbs_.destroy(kind, number);
    if (error == Errno::Ok && kind == ObjectKind::Mr) {
        abandon_region(MemoryKey{number});
    }
    return error;
}

void OpenDevice::abandon_region(MemoryKey lkey) {
    process_.memory().unmap(mapped_.extract(lkey).mapped());
}

OpenDevice::Outcome<driver::QpStatus> OpenDevice::query_qp(Qpn qp) {
    const QueuePair& queried = kernel().qp(qp);
    driver::QpStatus status{.attributes = queried.attributes(),
                            .draining = queried.state() == QpState::Sqd &&
                                        !queried.requester().is_drained()};
    status.attributes.state = queried.state();
    return status;
}

template <class Request, class Post>
driver::Device::Posted OpenDevice::post_each(std::span<const Request> requests,
                                             std::span<const Cause> calls, Duration more,
                                             Post post) {
    spend(CpuWork::Post, adapter_.profile().post * std::ssize(requests) + more);
    for (std::size_t i = 0; i < requests.size(); ++i) {
        if (const Errno error = post(requests[i], i < calls.size() ? calls[i] : Cause{});
            error != Errno::Ok) {
            return {.accepted = i, .error = error};
        }
    }
    return {.accepted = requests.size()};
}

driver::Device::Posted OpenDevice::post_send(Qpn qp, std::span<const SendRequest> requests,
                                             std::span<const Cause> calls) {
    const Profile& profile = adapter_.profile();
    Duration more = profile.ring;
    for (const SendRequest& request : requests) {
        more += profile.copy_line * (lines_in(request_size(request, verbs_.qp(qp).type())) - 1);
    }
    const Posted posted =
        post_each(requests, calls, more, [&](const SendRequest& request, Cause call) {
            return verbs_.post_send(verbs_.qp(qp), request, call);
        });
    if (posted.accepted > 0) {
        verbs_.qp(qp).requester().ring_doorbell(posted.accepted);
    }
    return posted;
}

driver::Device::Posted OpenDevice::post_receive(Qpn qp, std::span<const ReceiveRequest> requests,
                                                std::span<const Cause> calls) {
    return post_each(requests, calls, {}, [&](const ReceiveRequest& request, Cause call) {
        return verbs_.qp(qp).post_receive(request, call);
    });
}

driver::Device::Posted OpenDevice::post_receive(SrqId srq, std::span<const ReceiveRequest> requests,
                                                std::span<const Cause> calls) {
    return post_each(requests, calls, {}, [&](const ReceiveRequest& request, Cause call) {
        return verbs_.srq(srq).post(request, call);
    });
}

std::optional<driver::Polled> OpenDevice::poll(CqId cq, Duration timeout) {
    const auto ready = [&] { return verbs_.cq(cq).has_completion(); };
    const auto stuck = [&] { return explain_empty(cq); };
    if (!ready() && timeout > Duration{}) {
        process_.spin(ready, timeout, stuck);
    } else if (!ready()) {
        process_.back_off(adapter_.profile().poll, stuck);
    }
    if (ready()) {
        spend(CpuWork::Poll, adapter_.profile().poll);
    }
    return verbs_.poll(cq);
}

Problem OpenDevice::explain_empty(CqId cq) const {
    Problem problem{.id = "stuck-on-nothing", .details = {{"cq", cq}}};
    adapter_.objects().qps.for_each([&](QueuePair& qp) {
        if (qp.setup().send_cq == cq && qp.requester().has_work()) {
            problem = {.id = "stuck-on-send",
                       .details = {{"cq", cq}, {"qp", qp.number()}, {"state", qp.state()}}};
            problem.because = adapter_.world().last_loss_of(qp.name());
        } else if (qp.setup().recv_cq == cq && !qp.receives().waiting.empty() &&
                   problem.id == "stuck-on-nothing") {
            problem = {.id = "stuck-on-receive",
                       .details = {{"cq", cq}, {"qp", qp.number()}, {"state", qp.state()}}};
        }
    });
    return problem;
}

Problem OpenDevice::explain_silent(ChannelId channel) const {
    Problem problem{.id = "stuck-unarmed", .details = {{"channel", channel}}};
    bool missed = false;
    adapter_.objects().cqs.for_each([&](const CompletionQueue& cq) {
        if (!missed && cq.channel() != nullptr && cq.channel()->id == channel && cq.is_armed()) {
            missed = cq.has_completion();
            problem = missed ? Problem{.id = "stuck-missed-event", .details = {{"cq", cq.id()}}}
                             : explain_empty(cq.id());
        }
    });
    return problem;
}

std::optional<CqId> OpenDevice::next_cq_event(ChannelId channel, Duration timeout) {
    const auto ready = [&] { return !verbs_.channel(channel).fired.empty(); };
    if (process_.await(ready, timeout, [&] { return explain_silent(channel); })) {
        spend(CpuWork::Interrupt, adapter_.profile().interrupt);
    }
    return pop(verbs_.channel(channel).fired);
}

std::optional<AsyncEvent> OpenDevice::next_async_event(Duration timeout) {
    process_.await([&] { return !verbs_.events().empty(); }, timeout,
                   [] { return Problem{.id = "stuck-on-event"}; });
    return pop(verbs_.events());
}

Errno OpenDevice::arm_cq(CqId cq, bool solicited_only) {
    spend(CpuWork::Post, adapter_.profile().ring);
    verbs_.cq(cq).arm(solicited_only);
    return Errno::Ok;
}

} // namespace rdmalab::sim
