#include "lessons/workloads/workloads.hpp"

namespace rdmalab::lessons {

const std::vector<Workload>& workloads() {
    static const std::vector<Workload> table{
        {{"connected-pair",
          {"from", "to", "size", "text", "peer_text", "cq_entries", "type", "max_send_wr",
           "max_recv_wr", "mtu", "timeout", "retry_count", "rnr_retry", "min_rnr_timer", "dest_qpn",
           "rq_psn"}},
         connected_pair},
    };
    return table;
}

} // namespace rdmalab::lessons
