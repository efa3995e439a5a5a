// How a request gets from its send queue into the adapter: with the doorbell, or fetched after it.

#include "sim/adapter/adapter.hpp"
#include "sim/adapter/transport/operations.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

/// As rdma-core's providers decide it.
bool fits_doorbell(const SendRequest& request, std::uint32_t size, const Profile& profile) {
    const bool gathers = request.inline_data.empty() && !request.local.empty() &&
                         request.operation != Operation::Read;
    return size <= profile.blueflame && (profile.blueflame_gathers || !gathers);
}

} // namespace

void Requester::ring_doorbell(std::size_t requests) {
    Datapath& datapath = qp_.adapter().datapath();
    std::uint32_t carried = 0;
    if (requests == 1 && !queue_.empty()) {
        Work& work = queue_.back();
        const std::uint32_t size = request_size(work.request, qp_.type());
        work.with_doorbell = fits_doorbell(work.request, size, datapath.profile());
        carried = work.with_doorbell ? size : 0;
    }
    qp_.at(datapath.ring(carried),
           [through = posted_](QueuePair& qp) { qp.requester().on_doorbell(through); });
}

void Requester::on_doorbell(std::uint64_t through) {
    if (rung_ >= through) {
        return;
    }
    Adapter& adapter = qp_.adapter();
    Datapath& datapath = adapter.datapath();
    const Cause rung = adapter.emit(numbered(rung_ + 1).cause, trace::DoorbellRung{qp_.number()});
    while (rung_ < through) {
        Work& work = numbered(++rung_);
        work.cause = rung;
        const Time arrival =
            work.with_doorbell
                ? adapter.now()
                : datapath.fetch(lines_in(request_size(work.request, qp_.type())) * cache_line);
        // One QP's requests go through one processing unit, in order.
        const Time turn = std::max(arrival, next_turn_);
        datapath.usage().for_own_qp.add(arrival, turn);
        next_turn_ = turn + datapath.profile().request_gap;
        if (turn == adapter.now()) {
            on_fetched(rung_);
        } else {
            qp_.at(turn, [number = rung_](QueuePair& qp) { qp.requester().on_fetched(number); });
        }
    }
}

void Requester::on_fetched(std::uint64_t through) {
    while (fetched_ < through) {
        Work& work = numbered(++fetched_);
        work.cause = qp_.adapter().emit(
            work.cause, trace::RequestFetched{qp_.number(), work.request.id, work.with_doorbell});
    }
    qp_.wake();
}

} // namespace rdmalab::sim
