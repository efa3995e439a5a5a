#include "hw/ibverbs/convert.hpp"

#include "core/verbs/layouts.hpp"

#include <endian.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

namespace rdmalab::hw::ibverbs {
namespace {

template <class E>
constexpr bool same(E ours, unsigned theirs) {
    return number_of(ours) == theirs;
}

// The last of each run of numbers, so that a slip anywhere before it shows.
static_assert(same(Mtu::Bytes4096, IBV_MTU_4096) && same(PortState::Active, IBV_PORT_ACTIVE));
static_assert(same(QpType::Ud, IBV_QPT_UD) && same(QpState::Error, IBV_QPS_ERR));
static_assert(same(MigrationState::Armed, IBV_MIG_ARMED));
static_assert(same(QpAttribute::Migration, IBV_QP_PATH_MIG_STATE) &&
              same(QpAttribute::DestQpn, IBV_QP_DEST_QPN));
static_assert(same(Access::WindowBind, IBV_ACCESS_MW_BIND));
static_assert(same(Operation::SendWithInvalidate, IBV_WR_SEND_WITH_INV));
static_assert(same(SendFlag::Solicited, IBV_SEND_SOLICITED));
static_assert(same(Status::RnrRetryExceeded, IBV_WC_RNR_RETRY_EXC_ERR) &&
              same(Status::RemoteAborted, IBV_WC_REM_ABORT_ERR) &&
              same(Status::General, IBV_WC_GENERAL_ERR));
static_assert(same(CompletionKind::LocalInvalidate, IBV_WC_LOCAL_INV) &&
              same(CompletionKind::ReceiveWriteWithImm, IBV_WC_RECV_RDMA_WITH_IMM));
static_assert(same(AsyncEventType::GidChanged, IBV_EVENT_GID_CHANGE));

std::uint32_t count(int limit) {
    return static_cast<std::uint32_t>(limit);
}

/// Drivers such as mlx4 let the kernel's own ENOTSUPP out, whose low byte would read as ENOMEM.
Errno as_errno(int number) {
    constexpr int kernel_not_supported = 524;
    return number == kernel_not_supported ? Errno::Unsupported : static_cast<Errno>(number);
}

} // namespace

Errno last_error() {
    // A provider that fails without saying why must still not look like a success.
    return errno == 0 ? Errno::Io : as_errno(errno);
}

Errno error_from(int result) {
    return result == -1 ? last_error() : as_errno(std::abs(result));
}

ibv_gid to_ibv(const Gid& gid) {
    ibv_gid out{};
    std::ranges::copy(gid.bytes, std::begin(out.raw));
    return out;
}

ibv_ah_attr to_ibv(const AddressVector& path) {
    ibv_ah_attr out{};
    layouts::write_path(path, out, out.grh);
    return out;
}

ibv_qp_cap to_ibv(const QpCapacity& capacity) {
    return {capacity.max_send_wr, capacity.max_recv_wr, capacity.max_send_sge,
            capacity.max_recv_sge, capacity.max_inline_data};
}

ibv_qp_attr to_ibv(const QpAttributes& attributes) {
    ibv_qp_attr out{};
    layouts::write_attributes(attributes, out);
    out.en_sqd_async_notify = attributes.notify_when_drained.value_or(false) ? 1 : 0;
    out.ah_attr = to_ibv(attributes.path.value_or(AddressVector{}));
    out.alt_ah_attr = to_ibv(attributes.alternate_path.value_or(AddressVector{}));
    return out;
}

ibv_sge to_ibv(const Sge& entry) {
    return {.addr = entry.address.value, .length = entry.length, .lkey = entry.lkey.value};
}

ibv_send_wr to_ibv(const SendRequest& request) {
    ibv_send_wr out{};
    out.wr_id = request.id;
    out.opcode = static_cast<ibv_wr_opcode>(request.operation);
    out.send_flags = request.flags.bits;
    if (!request.inline_data.empty()) {
        out.send_flags |= IBV_SEND_INLINE;
    }
    using enum Operation;
    if (request.operation == LocalInvalidate || request.operation == SendWithInvalidate) {
        out.invalidate_rkey = request.invalidate.value;
    } else {
        out.imm_data = htobe32(request.immediate);
    }
    if (request.operation == CompareSwap || request.operation == FetchAdd) {
        out.wr.atomic = {.remote_addr = request.remote.address.value,
                         .compare_add = request.compare_or_add,
                         .swap = request.swap,
                         .rkey = request.remote.rkey.value};
    } else {
        out.wr.rdma = {.remote_addr = request.remote.address.value,
                       .rkey = request.remote.rkey.value};
    }
    return out;
}

Gid from_ibv(const ibv_gid& gid) {
    Gid out;
    std::ranges::copy(gid.raw, out.bytes.begin());
    return out;
}

AddressVector from_ibv(const ibv_ah_attr& given) {
    return layouts::read_path(given, given.grh);
}

QpCapacity from_ibv(const ibv_qp_cap& capacity) {
    return {capacity.max_send_wr, capacity.max_recv_wr, capacity.max_send_sge,
            capacity.max_recv_sge, capacity.max_inline_data};
}

QpAttributes from_ibv(const ibv_qp_attr& raw, QpMask mask) {
    using enum QpAttribute;
    // A device fills these in whether or not they were set.
    mask = mask.without(CurrentState | NotifyWhenDrained | AlternatePath | Migration);
    // Before RTR it is 0, which is no MTU.
    return layouts::read_attributes(raw, raw.path_mtu < IBV_MTU_256 ? mask.without(PathMtu) : mask,
                                    from_ibv(raw.ah_attr), {});
}

SrqAttributes from_ibv(const ibv_srq_attr& attributes) {
    return {attributes.max_wr, attributes.max_sge, attributes.srq_limit};
}

PortAttributes from_ibv(const ibv_port_attr& port) {
    // `active_width` has one bit set, and these are the lanes that each stands for.
    constexpr std::array<std::uint8_t, 5> lanes{1, 4, 8, 12, 2};
    const std::size_t width = std::countr_zero(port.active_width);
    return {.state = static_cast<PortState>(port.state),
            .link_layer = port.link_layer == IBV_LINK_LAYER_ETHERNET ? LinkLayer::Ethernet
                                                                     : LinkLayer::InfiniBand,
            .active_mtu = static_cast<Mtu>(port.active_mtu),
            .lid = {port.lid},
            .sm_lid = {port.sm_lid},
            .max_message = port.max_msg_sz,
            .physical_state = static_cast<PhysicalState>(port.phys_state),
            .lanes = width < lanes.size() ? lanes.at(width) : std::uint8_t{0},
            .speed = static_cast<LaneSpeed>(port.active_speed),
            .lmc = port.lmc,
            .sm_service_level = port.sm_sl,
            .pkey_table_length = port.pkey_tbl_len,
            .pkey_violations = port.bad_pkey_cntr,
            .qkey_violations = port.qkey_viol_cntr,
            .gid_table_length = static_cast<std::uint32_t>(port.gid_tbl_len)};
}

DeviceAttributes from_ibv(const ibv_device_attr& device) {
    return {.node_guid = {be64toh(device.node_guid)},
            .ports = device.phys_port_cnt,
            .max_qp = count(device.max_qp),
            .max_qp_wr = count(device.max_qp_wr),
            .max_sge = count(device.max_sge),
            .max_cq = count(device.max_cq),
            .max_cqe = count(device.max_cqe),
            .max_mr = count(device.max_mr),
            .max_pd = count(device.max_pd),
            .max_srq = count(device.max_srq),
            .max_srq_wr = count(device.max_srq_wr),
            .max_srq_sge = count(device.max_srq_sge),
            .max_qp_rd_atom = count(device.max_qp_rd_atom),
            .max_qp_init_rd_atom = count(device.max_qp_init_rd_atom)};
}

Completion from_ibv(const ibv_wc& completion) {
    Completion out{.id = completion.wr_id,
                   .status = static_cast<Status>(completion.status),
                   .qp = {completion.qp_num},
                   .kind = static_cast<CompletionKind>(completion.opcode),
                   .length = completion.byte_len,
                   .has_grh = (completion.wc_flags & IBV_WC_GRH) != 0,
                   .source_qp = {completion.src_qp},
                   .source_lid = {completion.slid},
                   .service_level = completion.sl,
                   .dlid_path_bits = completion.dlid_path_bits};
    if ((completion.wc_flags & IBV_WC_WITH_IMM) != 0) {
        out.immediate = be32toh(completion.imm_data);
    }
    if ((completion.wc_flags & IBV_WC_WITH_INV) != 0) {
        out.invalidated = MemoryKey{completion.invalidated_rkey};
    }
    return out;
}

} // namespace rdmalab::hw::ibverbs
