#pragma once

// Our values as libibverbs' structs, and back. The enums need no tables: they share its numbers.

#include "core/verbs/errno.hpp"
#include "core/verbs/qp_attributes.hpp"
#include "core/verbs/work.hpp"

#include <infiniband/verbs.h>

namespace rdmalab::hw::ibverbs {

/// After a call that returned null.
Errno last_error();
/// Verbs return an errno, but some providers return its negative, or -1 and set errno.
Errno error_from(int result);

ibv_gid to_ibv(const Gid& gid);
ibv_ah_attr to_ibv(const AddressVector& path);
ibv_qp_cap to_ibv(const QpCapacity& capacity);
ibv_qp_attr to_ibv(const QpAttributes& attributes);
ibv_sge to_ibv(const Sge& entry);
/// Without what points elsewhere: the list, the address handle and the window.
ibv_send_wr to_ibv(const SendRequest& request);

Gid from_ibv(const ibv_gid& gid);
QpCapacity from_ibv(const ibv_qp_cap& capacity);
AddressVector from_ibv(const ibv_ah_attr& given);
QpAttributes from_ibv(const ibv_qp_attr& raw, QpMask mask);
SrqAttributes from_ibv(const ibv_srq_attr& attributes);
PortAttributes from_ibv(const ibv_port_attr& port);
DeviceAttributes from_ibv(const ibv_device_attr& device);
Completion from_ibv(const ibv_wc& completion);

} // namespace rdmalab::hw::ibverbs
