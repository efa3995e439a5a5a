#pragma once

// The checks that a request meets on its way, in that order, made again on the records.
// Each finding names the host whose check it would fail.

#include "hw/explain/records.hpp"

namespace rdmalab::hw::explain {

/// What no device would send. `status` is what this one said.
Reason malformed(End sender, const SendRequest& request, Status status);
Reason misaligned(const SendRequest& request);
/// A fault in the sender's own keys.
Reason bad_local_memory(End sender, const SendRequest& request);

/// Where a request is going. Nothing for a UD request without a good address handle.
struct Target {
    AddressVector path{};
    Qpn qp{};
};
std::optional<Target> target_of(End sender, const SendRequest& request);

/// Why the packets would be dropped in silence. Nothing if they go to another machine.
Reason undeliverable(Records& records, End sender, const PendingSend& send);
/// Why the receiver would refuse it. `receive` is the one that it would use up.
Reason refused(End receiver, const SendRequest& request, const ReceiveRequest* receive);
/// Why a receive cannot take a message of this length.
Reason unfit(End receiver, const ReceiveRequest& receive, std::uint64_t length);
trace::Finding no_receive(End receiver, const SendRequest& request);

/// "a, b, c, d, ..."
std::string first_few(std::vector<std::string> items);

} // namespace rdmalab::hw::explain
