#include "sim/guest/verbs/abi.hpp"

#include "core/verbs/layouts.hpp"

#include <endian.h>

namespace rdmalab::guest {

AddressVector path_of(const ib_uverbs_ah_attr& given) {
    return layouts::read_path(given, given.grh);
}

ib_uverbs_ah_attr ah_attr_of(const AddressVector& path) {
    ib_uverbs_ah_attr made{};
    layouts::write_path(path, made, made.grh);
    return made;
}

QpAttributes attributes_of(const ib_uverbs_modify_qp& given) {
    constexpr Flags<Access> of_a_qp =
        Access::LocalWrite | Access::RemoteWrite | Access::RemoteRead | Access::RemoteAtomic;
    QpAttributes attributes = layouts::read_attributes(
        given, QpMask::from_bits(given.attr_mask), layouts::read_path(given.dest, given.dest),
        layouts::read_path(given.alt_dest, given.alt_dest));
    if (attributes.access) {
        attributes.access = *attributes.access & of_a_qp;
    }
    return attributes;
}

ib_uverbs_qp_attr qp_attr_of(const QpAttributes& attributes) {
    ib_uverbs_qp_attr made{};
    layouts::write_attributes(attributes, made);
    made.qp_attr_mask = attributes.mask().bits;
    if (attributes.path) {
        made.ah_attr = ah_attr_of(*attributes.path);
    }
    if (attributes.alternate_path) {
        made.alt_ah_attr = ah_attr_of(*attributes.alternate_path);
    }
    return made;
}

ib_uverbs_query_qp_resp query_response_of(const QpAttributes& attributes, const QpSetup& setup) {
    ib_uverbs_query_qp_resp made{};
    layouts::write_attributes(attributes, made);
    if (attributes.path) {
        layouts::write_path(*attributes.path, made.dest, made.dest);
    }
    if (attributes.alternate_path) {
        layouts::write_path(*attributes.alternate_path, made.alt_dest, made.alt_dest);
    }
    made.max_send_wr = setup.capacity.max_send_wr;
    made.max_recv_wr = setup.capacity.max_recv_wr;
    made.max_send_sge = setup.capacity.max_send_sge;
    made.max_recv_sge = setup.capacity.max_recv_sge;
    made.max_inline_data = setup.capacity.max_inline_data;
    made.sq_sig_all = setup.signal_all ? 1 : 0;
    return made;
}

ib_uverbs_wc wc_of(const Completion& completion) {
    // Of ibv_wc_flags.
    constexpr std::uint32_t with_grh = 1;
    constexpr std::uint32_t with_immediate = 2;
    constexpr std::uint32_t with_invalidate = 8;
    ib_uverbs_wc made{};
    made.wr_id = completion.id;
    made.status = number_of(completion.status);
    made.opcode = number_of(completion.kind);
    made.byte_len = completion.length;
    made.qp_num = completion.qp.value;
    made.src_qp = completion.source_qp.value;
    made.slid = completion.source_lid.value;
    made.sl = completion.service_level;
    made.dlid_path_bits = completion.dlid_path_bits;
    made.wc_flags = completion.has_grh ? with_grh : 0;
    if (completion.immediate) {
        made.ex.imm_data = htobe32(*completion.immediate);
        made.wc_flags |= with_immediate;
    } else if (completion.invalidated) {
        made.ex.invalidate_rkey = completion.invalidated->value;
        made.wc_flags |= with_invalidate;
    }
    return made;
}

} // namespace rdmalab::guest
