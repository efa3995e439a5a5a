// The commands that only read.

#include "sim/adapter/addressing/gid_table.hpp"
#include "sim/guest/sysfs.hpp"
#include "sim/guest/verbs/abi.hpp"
#include "sim/guest/verbs/device_file.hpp"

#include <endian.h>

#include <bit>
#include <limits>

namespace rdmalab::guest {
namespace {

/// Of ibv_device_cap_flags, which Linux's headers have only from 5.19.
constexpr std::uint32_t device_capabilities = 1U << 1U     // BAD_PKEY_CNTR
                                              | 1U << 2U   // BAD_QKEY_CNTR
                                              | 1U << 10U  // PORT_ACTIVE_EVENT
                                              | 1U << 11U  // SYS_IMAGE_GUID
                                              | 1U << 12U  // RC_RNR_NAK_GEN
                                              | 1U << 17U  // MEM_WINDOW
                                              | 1U << 21U  // MEM_MGT_EXTENSIONS
                                              | 1U << 24U; // MEM_WINDOW_TYPE_2B

std::uint8_t width_code(std::uint8_t lanes) {
    switch (lanes) {
    case 2: return 16;
    case 4: return 2;
    case 8: return 4;
    case 12: return 8;
    default: return 1;
    }
}

} // namespace

ib_uverbs_query_device_resp DeviceFile::describe_device() const {
    constexpr std::uint32_t unlimited = std::numeric_limits<std::int32_t>::max();
    const DeviceAttributes limits = device_.query_device();
    const Identity identity = identity_of(adapter_);
    ib_uverbs_query_device_resp made{};
    made.fw_ver = Identity::firmware;
    made.node_guid = htobe64(limits.node_guid.value);
    made.sys_image_guid = htobe64(identity.system_guid.value);
    made.vendor_id = identity.vendor;
    made.vendor_part_id = identity.device;
    made.hw_ver = Identity::revision;
    made.device_cap_flags = device_capabilities;
    made.max_mr_size = ~std::uint64_t{0};
    made.page_size_cap = ~(sim::AddressSpace::page_size - 1);
    made.max_qp = limits.max_qp;
    made.max_qp_wr = limits.max_qp_wr;
    made.max_sge = made.max_sge_rd = limits.max_sge;
    made.max_cq = limits.max_cq;
    made.max_cqe = limits.max_cqe;
    made.max_mr = made.max_mw = limits.max_mr;
    made.max_pd = limits.max_pd;
    made.max_qp_rd_atom = limits.max_qp_rd_atom;
    made.max_qp_init_rd_atom = limits.max_qp_init_rd_atom;
    made.max_res_rd_atom = limits.max_qp * limits.max_qp_rd_atom;
    made.atomic_cap = 1; // IBV_ATOMIC_HCA
    made.max_mcast_grp = made.max_total_mcast_qp_attach = made.max_ah = unlimited;
    made.max_mcast_qp_attach = limits.max_qp;
    made.max_srq = limits.max_srq;
    made.max_srq_wr = limits.max_srq_wr;
    made.max_srq_sge = limits.max_srq_sge;
    made.max_pkeys = sim::pkey_table_length(adapter_.port(1));
    made.local_ca_ack_delay = 16; // About 268 ms, as mlx5 adapters say.
    made.phys_port_cnt = limits.ports;
    return made;
}

void DeviceFile::query_device_extended(VerbsCommand& command) const {
    const auto request = command.take<ib_uverbs_ex_query_device>();
    expect(request.comp_mask == 0, "comp_mask", request.comp_mask);
    ib_uverbs_ex_query_device_resp response{};
    response.base = describe_device();
    response.device_cap_flags_ex = response.base.device_cap_flags;
    response.response_length = command.response_length<decltype(response)>();
    command.respond(response);
}

void DeviceFile::query_port(VerbsCommand& command) {
    constexpr std::uint8_t needs_grh = 1;
    const PortNumber number = command.take<ib_uverbs_query_port>().port_num;
    const auto found = device_.query_port(number);
    succeed(error_of(found));
    const sim::Port& port = adapter_.port(number);
    Machine& machine = process_.machine();
    ib_uverbs_query_port_resp response{};
    response.port_cap_flags = capabilities_of(machine, port);
    response.max_msg_sz = found->max_message;
    response.bad_pkey_cntr = found->pkey_violations;
    response.qkey_viol_cntr = found->qkey_violations;
    response.gid_tbl_len = found->gid_table_length;
    response.pkey_tbl_len = found->pkey_table_length;
    response.lid = found->lid.value;
    response.sm_lid = found->sm_lid.value;
    response.state = number_of(found->state);
    response.max_mtu = number_of(port.mtu_capability());
    response.active_mtu = number_of(found->active_mtu);
    response.lmc = found->lmc;
    response.sm_sl = found->sm_service_level;
    response.active_width = width_code(found->lanes);
    response.active_speed = number_of(found->speed);
    response.phys_state = number_of(found->physical_state);
    response.link_layer = number_of(found->link_layer);
    if (port.is_ethernet()) {
        response.flags = needs_grh;
    } else {
        // Both are coded as logarithms.
        const Duration timeout =
            machine.network().agent(adapter_.id()).attributes().subnet_timeout(port);
        response.subnet_timeout = static_cast<std::uint8_t>(
            std::countr_zero(static_cast<std::uint64_t>(timeout / Duration{4096ns})));
        response.max_vl_num = static_cast<std::uint8_t>(std::bit_width(sim::most_data_lanes));
    }
    command.respond(response);
}

void DeviceFile::query_qp(VerbsCommand& command) {
    const Qpn qp{command.take<ib_uverbs_query_qp>().qp_handle};
    const Held held = hold(ObjectKind::Qp, qp.value);
    driver::QpStatus status = device_.query_qp(qp).value();
    const sim::QueuePair& queried = device_.verbs().qp(qp);
    calls_.record(trace::QpQueried{qp, queried.state()});
    if (queried.type() == QpType::Ud) {
        status.attributes.path_mtu = sim::active_mtu(queried.port());
    }
    auto response = query_response_of(status.attributes, queried.setup());
    response.sq_draining = status.draining ? 1 : 0;
    command.respond(response);
}

void DeviceFile::query_srq(VerbsCommand& command) {
    const SrqId srq{command.take<ib_uverbs_query_srq>().srq_handle};
    const Held held = hold(ObjectKind::Srq, srq.value);
    const SrqAttributes found = device_.query_srq(srq).value();
    command.respond(ib_uverbs_query_srq_resp{found.max_wr, found.max_sge, found.limit, 0});
}

} // namespace rdmalab::guest
