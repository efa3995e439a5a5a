#pragma once

// Why a device may have refused a call. These are asked only once it has.

#include "hw/explain/records.hpp"

namespace rdmalab::hw::explain {

/// For when nothing below finds a reason.
trace::Finding call_failed(std::string_view verb, Errno error);

Reason no_such_port(const DeviceRecord& on, std::optional<PortNumber> port);
Reason why_not_registered(const Records& records, std::span<const std::byte> memory,
                          Flags<Access> access, Errno error,
                          std::optional<std::uint64_t> locked_limit);
Reason why_no_cq(const DeviceRecord& on, std::uint32_t entries);
Reason why_no_srq(const DeviceRecord& on, const SrqAttributes& attributes);
Reason why_no_qp(const DeviceRecord& on, const QpSetup& setup, Errno error);
Reason why_no_path(const DeviceRecord& on, const AddressVector& path, Errno error);
Reason why_in_use(const DeviceRecord& on, ObjectKind kind, std::uint32_t number);

Reason why_not_modified(End end, const QpAttributes& change, Errno error);
Reason why_not_posted(End end, const SendRequest& request, Errno error);
Reason why_not_posted(End end, const ReceiveRequest& request, Errno error);
Reason why_not_posted(const SrqAttributes& queue, const ReceiveRequest& request, Errno error);

/// What two QPs that have just come to know each other disagree on. No device checks this.
std::vector<trace::Finding> disagreements(Records& records, End end, const QpAttributes& change);

} // namespace rdmalab::hw::explain
