#pragma once

// Between the structures of Linux's verbs interface and our values.

#include "core/verbs/calls.hpp"
#include "core/verbs/qp_attributes.hpp"
#include "core/verbs/work.hpp"

#include <rdma/ib_user_verbs.h>

namespace rdmalab::guest {

AddressVector path_of(const ib_uverbs_ah_attr& given);
ib_uverbs_ah_attr ah_attr_of(const AddressVector& path);

/// The members that its mask names. Their values are taken as they are.
QpAttributes attributes_of(const ib_uverbs_modify_qp& given);
/// With the mask of those that are set.
ib_uverbs_qp_attr qp_attr_of(const QpAttributes& attributes);
ib_uverbs_query_qp_resp query_response_of(const QpAttributes& attributes, const QpSetup& setup);

ib_uverbs_wc wc_of(const Completion& completion);

} // namespace rdmalab::guest
