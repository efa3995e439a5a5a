#include "lessons/workloads/workloads.hpp"

namespace rdmalab::lessons {

const std::vector<Workload>& workloads() {
    static const std::vector<Workload> table{
        {{"connected-pair",
          {"size", "text", "peer_text", "cq_entries", "channel", "type", "max_send_wr",
           "max_recv_wr", "mtu", "timeout", "retry_count", "rnr_retry", "min_rnr_timer", "dest_qpn",
           "rq_psn", "pkey_index", "gid_index", "on", "peer"}},
         connected_pair},
        {{"cm-queue-pair", {"on", "cm", "text"}}, cm_queue_pair},
        {{"registration-cost", {}}, registration_cost},
        {{"bad-write", {"mistake"}}, bad_write},
        {{"shared-counter", {"start"}}, shared_counter},
        {{"counter-race", {"rounds"}}, counter_race, {"read-write", "fetch-add"}},
        {{"waiting-styles", {"idle"}}, waiting_styles, {"polling", "sleeping"}},
        {{"mtu-sweep", {"size"}}, mtu_sweep, {}, Traffic::Counted},
        {{"allowed-operations", {}}, allowed_operations, {"yes", "no"}},
        {{"connected-sockets", {}}, connected_sockets},
        {{"socket-message", {"text", "size"}}, socket_message},
        {{"tcp-and-write", {"size"}}, tcp_and_write, {"tcp", "write", "yes", "no"}},
        {{"many-peers", {"design", "peers", "pool"}}, many_peers},
        {{"burst", {"peers", "pool"}}, burst, {"srq", "ud"}},
        {{"bench", bench_keys_and({"sample_every"})}, benchmark, bench_words(), Traffic::Heavy},
        {{"compare", bench_keys_and({"fabric", "cases"})},
         compare_cases,
         bench_words(),
         Traffic::Simulated,
         "cases"},
        {{"flows", {"flows", "for"}}, concurrent_flows, {}, Traffic::Simulated, "flows"},
        {{"incast", {"cases", "from", "to", "size", "for", "ack_timeout", "bystander"}},
         incast_cases,
         {},
         Traffic::Simulated,
         "cases"},
        {{"streamed-ring", {"order", "size", "qps", "seed"}},
         streamed_ring,
         {"racks", "shuffled"},
         Traffic::Simulated},
        {{"ring-allreduce", {"cases", "order", "size", "seed"}},
         all_reduce_cases,
         {},
         Traffic::Simulated,
         "cases"},
        {{"grade", {"work"}}, graded_work, verdict_words(), Traffic::Simulated},
    };
    return table;
}

} // namespace rdmalab::lessons
