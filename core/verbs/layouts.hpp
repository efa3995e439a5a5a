#pragma once

// Our values in the structures of libibverbs and of Linux, whose members have the same names.

#include "core/verbs/qp_attributes.hpp"

#include <cstring>

namespace rdmalab::layouts {

/// One layout has the global route in a member, and another has it beside the rest.
AddressVector read_path(const auto& local, const auto& global) {
    constexpr std::uint32_t flow_label_mask = 0xfffff;
    AddressVector path{.dlid = {local.dlid},
                       .service_level = local.sl,
                       .port = local.port_num,
                       .source_path_bits = local.src_path_bits};
    if (local.is_global != 0) {
        path.global = GlobalRoute{.sgid_index = global.sgid_index,
                                  .hop_limit = global.hop_limit,
                                  .traffic_class = global.traffic_class,
                                  .flow_label = global.flow_label & flow_label_mask};
        std::memcpy(path.global->dgid.bytes.data(), &global.dgid, sizeof global.dgid);
    }
    return path;
}

void write_path(const AddressVector& path, auto& local, auto& global) {
    local.dlid = path.dlid.value;
    local.sl = path.service_level;
    local.port_num = path.port;
    local.src_path_bits = path.source_path_bits;
    if (path.global) {
        local.is_global = 1;
        std::memcpy(&global.dgid, path.global->dgid.bytes.data(), sizeof global.dgid);
        global.sgid_index = path.global->sgid_index;
        global.hop_limit = path.global->hop_limit;
        global.traffic_class = path.global->traffic_class;
        global.flow_label = path.global->flow_label;
    }
}

/// Those that the mask names, with their values as they are.
QpAttributes read_attributes(const auto& from, QpMask mask, const AddressVector& path,
                             const AddressVector& alternate_path) {
    using enum QpAttribute;
    const auto named = [mask](QpAttribute bit, auto value) {
        return mask.has(bit) ? std::optional(value) : std::nullopt;
    };
    return {.state = named(State, static_cast<QpState>(from.qp_state)),
            .current_state = named(CurrentState, static_cast<QpState>(from.cur_qp_state)),
            .pkey_index = named(PKeyIndex, from.pkey_index),
            .port = named(Port, from.port_num),
            .access = named(AccessFlags, Flags<Access>::from_bits(from.qp_access_flags)),
            .qkey = named(QueueKey, QKey{from.qkey}),
            .path = named(Path, path),
            .path_mtu = named(PathMtu, static_cast<Mtu>(from.path_mtu)),
            .dest_qpn = named(DestQpn, Qpn{from.dest_qp_num}),
            .rq_psn = named(RqPsn, Psn(from.rq_psn)),
            .max_dest_rd_atomic = named(MaxDestRdAtomic, from.max_dest_rd_atomic),
            .min_rnr_timer = named(MinRnrTimer, from.min_rnr_timer),
            .sq_psn = named(SqPsn, Psn(from.sq_psn)),
            .timeout = named(Timeout, from.timeout),
            .retry_count = named(RetryCount, from.retry_cnt),
            .rnr_retry = named(RnrRetry, from.rnr_retry),
            .max_rd_atomic = named(MaxRdAtomic, from.max_rd_atomic),
            .notify_when_drained = named(NotifyWhenDrained, from.en_sqd_async_notify != 0),
            .alternate_path = named(AlternatePath, alternate_path),
            .migration = named(Migration, static_cast<MigrationState>(from.path_mig_state))};
}

/// All but the paths. What is not set becomes 0, but for the current state, which is the state.
template <class Layout>
void write_attributes(const QpAttributes& from, Layout& to) {
    const auto value = []<class T>(const std::optional<T>& given) { return given.value_or(T{}); };
    to.qp_state = static_cast<decltype(to.qp_state)>(value(from.state));
    to.cur_qp_state =
        static_cast<decltype(to.qp_state)>(from.current_state.value_or(value(from.state)));
    to.path_mtu = static_cast<decltype(to.path_mtu)>(value(from.path_mtu));
    to.path_mig_state = static_cast<decltype(to.path_mig_state)>(value(from.migration));
    to.qkey = value(from.qkey).value;
    to.rq_psn = value(from.rq_psn).value();
    to.sq_psn = value(from.sq_psn).value();
    to.dest_qp_num = value(from.dest_qpn).value;
    to.qp_access_flags = value(from.access).bits;
    to.pkey_index = value(from.pkey_index);
    to.max_rd_atomic = value(from.max_rd_atomic);
    to.max_dest_rd_atomic = value(from.max_dest_rd_atomic);
    to.min_rnr_timer = value(from.min_rnr_timer);
    to.port_num = value(from.port);
    to.timeout = value(from.timeout);
    to.retry_cnt = value(from.retry_count);
    to.rnr_retry = value(from.rnr_retry);
    to.alt_port_num = from.alternate_path ? from.alternate_path->port : 0;
}

} // namespace rdmalab::layouts
