#include "views/workbench/forms.hpp"

namespace rdmalab::workbench {
namespace {

const Blank on_one{"on", "", "@host"};
const Blank on_several{"on", "", "@hosts"};
const Blank which_qp{"qp", "qp"};
const Blank which_buffer{"buffer", "buffer"};
const Blank qp_type{"type", "RC", "RC,UC,UD"};
const Blank send_flags{"flags", "SIGNALED", "|SIGNALED,FENCE,SOLICITED"};
const Blank remote_buffer{"remote", "", "@buffer"};
const Blank from_host{"from", "", "@host"};
const Blank to_peer{"to", "", "@peer"};
constexpr const char* all_access = "LOCAL_WRITE|REMOTE_WRITE|REMOTE_READ|REMOTE_ATOMIC";
constexpr const char* access_flags = "|LOCAL_WRITE,REMOTE_WRITE,REMOTE_READ,REMOTE_ATOMIC";

// clang-format off
std::vector<Form> object_forms() {
    using enum Group;
    return {
        {"pair", Objects, "workload", "connected-pair",
         {on_one, {"peer", "", "@peer"}, qp_type, {"size", "64"}, {"text", "Hello"}, {"mtu"},
          {"max_send_wr"}, {"cq_entries"}, {"timeout"}, {"retry_count"}, {"rnr_retry", "3"},
          {"dest_qpn"}, {"rq_psn"}}},
        {"device", Objects, "call", "ibv_open_device", {on_several}},
        {"pd", Objects, "call", "ibv_alloc_pd", {on_several, {"as", "pd"}}},
        {"mr", Objects, "call", "ibv_reg_mr",
         {on_several, {"as", "buffer"}, {"pd", "pd"}, {"size", "64"},
          {"access", all_access, access_flags}, {"text"}}},
        {"cq", Objects, "call", "ibv_create_cq", {on_several, {"as", "cq"}, {"entries", "32"}}},
        {"qp", Objects, "call", "ibv_create_qp",
         {on_several, {"as", "qp"}, qp_type, {"pd", "pd"}, {"cq", "cq"}, {"max_send_wr", "8"},
          {"max_recv_wr", "8"}}},
        {"init", Objects, "call", "ibv_modify_qp",
         {on_several, which_qp, {"state", "INIT", "INIT"}, {"port", "$my.device.port"},
          {"pkey_index", "0"}, {"access", "REMOTE_WRITE|REMOTE_READ|REMOTE_ATOMIC", access_flags},
          {"qkey"}}},
        {"exchange", Objects, "call", "exchange",
         {on_one, {"with", "", "@peer"}, which_qp, {"psn", "100"}, {"peer_psn", "500"}}},
        {"rtr", Objects, "call", "ibv_modify_qp",
         {on_several, which_qp, {"state", "RTR", "RTR"}, {"path", "$my.peer.path"},
          {"path_mtu", "$my.peer.mtu"}, {"dest_qpn", "$my.peer.qpn"}, {"rq_psn", "$my.peer.psn"},
          {"max_dest_rd_atomic", "1"}, {"min_rnr_timer", "12"}}},
        {"rts", Objects, "call", "ibv_modify_qp",
         {on_several, which_qp, {"state", "RTS", "RTS"}, {"sq_psn", "$my.psn"}, {"timeout", "14"},
          {"retry_count", "3"}, {"rnr_retry", "3"}, {"max_rd_atomic", "1"}}},
        {"state", Objects, "call", "ibv_modify_qp",
         {on_one, which_qp, {"state", "ERR", "ERR,RESET,SQD"}}},
        {"destroy", Objects, "call", "destroy", {on_one, {"object", "qp"}}},
    };
}

std::vector<Form> work_forms() {
    using enum Group;
    return {
        {"rdma", Requests, "call", "ibv_post_send",
         {on_one, {"operation", "RDMA_WRITE", "RDMA_WRITE,RDMA_WRITE_WITH_IMM,RDMA_READ"},
          remote_buffer, {"length"}, {"offset"}, {"remote_offset"}, {"rkey"}, {"lkey"},
          {"immediate"}, {"count"}, send_flags, which_qp, which_buffer}},
        {"recv", Requests, "call", "ibv_post_recv",
         {{"on", "", "@peer"}, {"length"}, {"offset"}, {"lkey"}, {"count"}, which_qp,
          which_buffer}},
        {"send", Requests, "call", "ibv_post_send",
         {on_one, {"operation", "SEND", "SEND,SEND_WITH_IMM"}, {"length"}, {"offset"}, {"lkey"},
          {"immediate"}, {"count"}, send_flags, which_qp, which_buffer}},
        {"atomic", Requests, "call", "ibv_post_send",
         {on_one, {"operation", "ATOMIC_FETCH_AND_ADD", "ATOMIC_FETCH_AND_ADD,ATOMIC_CMP_AND_SWP"},
          remote_buffer, {"compare_or_add", "1"}, {"swap"}, {"length", "8"}, {"remote_offset"},
          {"rkey"}, send_flags, which_qp, which_buffer}},
        {"datagram", Requests, "call", "ibv_post_send",
         {on_one, {"remote_qpn", "${peer}.qp.qpn"}, {"remote_qkey"}, {"length", "16"}, {"count"},
          send_flags, which_qp, which_buffer}},
        {"poll", Requests, "call", "ibv_poll_cq",
         {on_one, {"cq", "cq"}, {"count", "1"}, {"wait", "5s"}}},
        {"event", Requests, "call", "ibv_get_async_event", {on_one, {"wait", "1ms"}}},
        {"query", Requests, "call", "ibv_query_qp", {on_several, which_qp}},
        {"store", Requests, "call", "store",
         {on_one, which_buffer, {"text", "Hello again"}, {"offset"}}},
        {"sleep", Requests, "call", "sleep", {on_one, {"for", "1ms"}}},
        {"flows", Traffic, "workload", "flows",
         {{"from", "", "@senders"}, {"to", "", "@targets"}, {"for", "100us"}},
         "flow,from,to,gbps", "load"},
        {"bandwidth", Traffic, "workload", "bench",
         {{"test", "write_bw", "write_bw,read_bw,send_bw,atomic_bw"}, from_host, to_peer,
          {"size", "16KiB", "@list"}, {"iterations", "50"}, {"depth"}, {"qps"},
          {"sample_every", "5us"}},
         "bytes,gbps,mpps,bottleneck", "load"},
        {"latency", Traffic, "workload", "bench",
         {{"test", "write_lat", "write_lat,read_lat,send_lat,atomic_lat"}, from_host, to_peer,
          {"size", "8", "@list"}, {"iterations", "20"}},
         "bytes,usec"},
        {"tcp", Traffic, "workload", "bench",
         {{"test", "send_bw", "send_bw"}, {"transport", "tcp", "tcp"}, from_host, to_peer,
          {"size", "64KiB", "@list"}, {"iterations", "20"}, {"sample_every", "20us"}},
         "bytes,gbps,cpu", "load"},
    };
}

std::vector<Form> fabric_forms() {
    using enum Group;
    const Blank sender{"from", "", "@anyone"};
    const Blank at_link{"on", "", "@link"};
    const Blank at_port{"on", "", "@port"};
    return {
        {"drop", Faults, "fault", "drop", {sender, {"opcode"}, {"nth", "1"}, {"count", "1"}}},
        {"corrupt", Faults, "fault", "corrupt", {sender, {"opcode"}, {"nth", "1"}, {"count", "1"}}},
        {"delay", Faults, "fault", "delay", {sender, {"opcode"}, {"nth", "1"}, {"by", "10us"}}},
        {"loss", Faults, "fault", "loss", {sender, {"opcode"}, {"rate", "1%"}}},
        {"cable", Faults, "change", "link", {at_link, {"cable", "pull", "pull,plug,replug"}},
         "", "fabric"},
        {"cut-later", Faults, "fault", "link-down",
         {{"node", "", "@box"}, {"port", "1"}, {"after", "1.4ms"}}},
        {"degrade", Faults, "change", "link", {at_link, {"width", "1x", "1x,2x,4x"}, {"rate"}},
         "", "fabric"},
        {"bit-errors", Faults, "fault", "bit-errors",
         {{"node", "", "@box"}, {"port", "1"}, {"ber", "1e-6"}}},
        {"power", Faults, "change", "switch", {{"on", "", "@switch"}, {"power", "off", "off,on"}},
         "", "fabric"},
        {"port-mode", Faults, "change", "port-mode", {at_port, {"mode", "eth", "eth,ib"}},
         "", "fabric"},
        {"stop-sm", Faults, "change", "stop-sm", {{"on", "", "@manager"}}, "", "fabric"},
        {"start-sm", Faults, "change", "start-sm",
         {at_port, {"priority", "0"}, {"routing", "min-hop", "min-hop,up-down,fat-tree"}},
         "", "sweep"},
        {"ibstat", Tools, "tool", "ibstat", {on_several}, "port,state,physical,lid,rate"},
        {"iblinkinfo", Tools, "tool", "iblinkinfo", {on_one}, "port,peer,state,rate"},
        {"ibping", Tools, "tool", "ibping", {on_one, to_peer}, "port,lid,answer,time"},
        {"ibtracert", Tools, "tool", "ibtracert", {on_one, to_peer}, "hop,from,to,rate"},
        {"sminfo", Tools, "tool", "sminfo", {on_one}, "port,sm_lid,priority,role"},
        {"ip-addr", Tools, "tool", "ip-addr", {on_several}, "port,interface,state,ip"},
        {"ping", Tools, "tool", "ping", {on_one, {"to", "192.168.0.2"}, {"count", "3"}},
         "echo,errno,time"},
    };
}
// clang-format on

} // namespace

const std::vector<Form>& forms() {
    static const std::vector<Form> table = [] {
        std::vector<Form> all;
        for (const std::vector<Form>& some : {object_forms(), work_forms(), fabric_forms()}) {
            all.insert(all.end(), some.begin(), some.end());
        }
        return all;
    }();
    return table;
}

} // namespace rdmalab::workbench
