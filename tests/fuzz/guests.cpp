// What unmodified programs ask of the kernel. The targets differ only in their seeds.

#include "core/wire/sa.hpp"
#include "core/wire/smp.hpp"
#include "sim/guest/verbs/fast_calls.hpp"
#include "tests/fuzz/guest_script.hpp"
#include "tests/fuzz/targets.hpp"

#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <rdma/ib_user_mad.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_cm.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <cstring>

// The kernel's structures are mostly to be left zero.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

namespace rdmalab::fuzz {
namespace {

namespace fast = guest::fast;

constexpr std::uint32_t request_at = PretendProgram::memory_start;
constexpr std::uint32_t response_at = request_at + 0x2000;
constexpr std::uint32_t buffer_at = request_at + 0x4000;
constexpr std::uint16_t response_room = 1024;

class Program : public ScriptWriter {
public:
    using ScriptWriter::ScriptWriter;

    std::uint32_t open(std::string_view device) {
        const auto& all = PretendProgram::devices;
        return add(
            {SYS_open, {static_cast<std::uint32_t>(std::ranges::find(all, device) - all.begin())}});
    }
    /// For a call whose second and third arguments are some bytes and their number.
    void pass(long number, std::uint32_t file, const std::string& data) {
        add({number, {file, request_at, static_cast<std::uint32_t>(data.size())}, data});
    }
    void read(std::uint32_t file) { add({SYS_read, {file, response_at, 4 * response_room}}); }
    void sleep() { add({SYS_nanosleep, {request_at}, packed(timespec{0, 200'000})}); }
    template <class T = std::uint32_t>
    T response() {
        return program.memory().load<T>({response_at});
    }

    const sim::Interface& interface(std::uint32_t host) {
        return *program.simulation().network().interfaces().usual(HostId{host});
    }
    sockaddr_in address(std::uint32_t host, std::uint16_t port) {
        return {AF_INET, htons(port), {htonl(interface(host).address().value)}};
    }
};

class VerbsProgram : public Program {
public:
    using Program::Program;

    /// A request that has a response begins with the place for it.
    template <class Request>
    std::uint32_t command(std::uint32_t code, Request request) {
        std::uint16_t room = 0;
        if constexpr (requires { request.response; }) {
            request.response = response_at;
            room = response_room / 4;
        }
        constexpr std::uint16_t words = (sizeof(ib_uverbs_cmd_hdr) + sizeof request) / 4;
        pass(SYS_write, device_, packed(ib_uverbs_cmd_hdr{code, words, room}, request));
        return response();
    }
    void hurry(fast::Call call, std::uint32_t handle, const std::string& data = {}) {
        const bool polls = call == fast::Call::Poll;
        add({number_of(guest::shim::Request::Verbs),
             {number_of(call), device_, handle, polls ? response_at : request_at,
              polls ? 8 : static_cast<std::uint32_t>(data.size())},
             data});
    }

    /// To itself.
    void connect(std::uint32_t qp) {
        using enum QpAttribute;
        ib_uverbs_modify_qp change{.qp_handle = qp, .dest_qp_num = qp, .qp_access_flags = 15};
        change.dest = {.dlid = interface(0).port->lid().value, .port_num = 1};
        if (interface(0).is_ethernet()) {
            std::ranges::copy(Gid::from(interface(0).address()).bytes, change.dest.dgid);
            change.dest.sgid_index = 3;
            change.dest.is_global = change.dest.hop_limit = 1;
        }
        change.path_mtu = change.port_num = change.max_rd_atomic = change.max_dest_rd_atomic = 1;
        change.timeout = 10;
        for (const QpMask mask : {PKeyIndex | Port | AccessFlags,
                                  Path | PathMtu | DestQpn | RqPsn | MaxDestRdAtomic | MinRnrTimer,
                                  SqPsn | Timeout | RetryCount | RnrRetry | MaxRdAtomic}) {
            ++change.qp_state;
            change.attr_mask = (mask | State).bits;
            command(IB_USER_VERBS_CMD_MODIFY_QP, change);
        }
    }

    void post_each_operation(std::uint32_t qp, std::uint32_t key) {
        const fast::Entry buffer{buffer_at, 8, key};
        hurry(fast::Call::PostReceive, qp, packed(fast::Request{.id = 1, .entries = 1}, buffer));
        std::string requests;
        for (const Operation operation :
             {Operation::Send, Operation::Write, Operation::Read, Operation::FetchAdd}) {
            requests += packed(fast::Request{.opcode = number_of(operation),
                                             .flags = number_of(SendFlag::Signaled),
                                             .entries = 1,
                                             .rkey = key,
                                             .remote_address = buffer_at + 64},
                               buffer);
        }
        hurry(fast::Call::PostSend, qp, requests);
    }

private:
    std::uint32_t device_ = open("uverbs0");
};

struct Recording {
    std::string script;
    trace::Trace run;
};

Recording finish(Program& guest) {
    return {guest.script, guest.program.simulation().trace()};
}

Recording use_verbs(LinkLayer layer) {
    VerbsProgram guest(layer);
    guest.command(IB_USER_VERBS_CMD_GET_CONTEXT, ib_uverbs_get_context{});
    guest.hurry(fast::Call::Attach, 0);
    guest.command(IB_USER_VERBS_CMD_QUERY_PORT, ib_uverbs_query_port{.port_num = 1});
    const auto pd = guest.command(IB_USER_VERBS_CMD_ALLOC_PD, ib_uverbs_alloc_pd{});
    const auto key = guest.command(IB_USER_VERBS_CMD_REG_MR,
                                   ib_uverbs_reg_mr{0, buffer_at, 4096, buffer_at, pd, 31});
    guest.command(IB_USER_VERBS_CMD_ALLOC_MW, ib_uverbs_alloc_mw{.pd_handle = pd, .mw_type = 2});
    const auto channel =
        guest.command(IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL, ib_uverbs_create_comp_channel{});
    const auto cq = guest.command(
        IB_USER_VERBS_CMD_CREATE_CQ,
        ib_uverbs_create_cq{.cqe = 8, .comp_channel = static_cast<std::int32_t>(channel)});
    guest.command(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ, ib_uverbs_req_notify_cq{cq});
    const auto srq =
        guest.command(IB_USER_VERBS_CMD_CREATE_SRQ, ib_uverbs_create_srq{0, 0, pd, 4, 1});
    guest.hurry(fast::Call::PostSharedReceive, srq, packed(fast::Request{}));
    const auto qp = guest.command(
        IB_USER_VERBS_CMD_CREATE_QP,
        ib_uverbs_create_qp{0, 0, pd, cq, cq, srq, 8, 8, 2, 2, 16, 0, number_of(QpType::Rc)});
    guest.connect(qp);
    guest.post_each_operation(qp, key);
    guest.read(channel);
    guest.sleep();
    guest.hurry(fast::Call::Poll, cq);
    require(guest.response<ib_uverbs_wc>().status == 0);
    guest.command(IB_USER_VERBS_CMD_QUERY_QP, ib_uverbs_query_qp{.qp_handle = qp});
    guest.command(IB_USER_VERBS_CMD_RESIZE_CQ, ib_uverbs_resize_cq{0, cq, 16});
    guest.command(IB_USER_VERBS_CMD_REREG_MR,
                  ib_uverbs_rereg_mr{0, key, 1, buffer_at, 64, buffer_at, pd, 1});
    guest.add({SYS_munmap, {buffer_at, 4096}});
    guest.command(IB_USER_VERBS_CMD_DESTROY_QP, ib_uverbs_destroy_qp{.qp_handle = qp});
    guest.command(IB_USER_VERBS_CMD_DEREG_MR, ib_uverbs_dereg_mr{key});
    return finish(guest);
}

class CmProgram : public Program {
public:
    using Program::Program;

    template <class Request>
    std::uint32_t command(std::uint32_t code, Request request) {
        if constexpr (requires { request.response; }) {
            request.response = response_at;
        }
        pass(SYS_write, channel_,
             packed(rdma_ucm_cmd_hdr{code, sizeof request, response_room}, request));
        return response();
    }
    /// Returns its id.
    std::uint32_t event() {
        command(RDMA_USER_CM_CMD_GET_EVENT, rdma_ucm_get_event{});
        return response<rdma_ucm_event_resp>().id;
    }
    std::uint32_t resolved(std::uint16_t port_space, const sockaddr_in& peer) {
        const auto id = command(RDMA_USER_CM_CMD_CREATE_ID, rdma_ucm_create_id{.ps = port_space});
        command(RDMA_USER_CM_CMD_RESOLVE_ADDR,
                rdma_ucm_resolve_addr{.id = id, .dst_size = sizeof peer, .dst_addr = stored(peer)});
        sleep();
        event();
        return id;
    }
    static __kernel_sockaddr_storage stored(const sockaddr_in& address) {
        __kernel_sockaddr_storage storage{};
        std::memcpy(&storage, &address, sizeof address);
        return storage;
    }

private:
    std::uint32_t channel_ = open("rdma_cm");
};

Recording use_rdma_cm(LinkLayer layer) {
    CmProgram guest(layer);
    const sockaddr_in own = guest.address(0, 7471);
    const auto listener =
        guest.command(RDMA_USER_CM_CMD_CREATE_ID, rdma_ucm_create_id{.ps = RDMA_PS_TCP});
    guest.command(RDMA_USER_CM_CMD_BIND, rdma_ucm_bind{listener, 16, 0, CmProgram::stored(own)});
    guest.command(RDMA_USER_CM_CMD_LISTEN, rdma_ucm_listen{listener, 1});
    const auto client = guest.resolved(RDMA_PS_TCP, own);
    guest.command(RDMA_USER_CM_CMD_SET_OPTION, rdma_ucm_set_option{buffer_at, client, 0, 0, 1});
    guest.command(RDMA_USER_CM_CMD_RESOLVE_ROUTE, rdma_ucm_resolve_route{client});
    guest.event();
    guest.command(RDMA_USER_CM_CMD_QUERY, rdma_ucm_query{0, client, RDMA_USER_CM_QUERY_PATH});
    const rdma_ucm_conn_param offer{.qp_num = 0x11, .private_data_len = 4, .valid = 1};
    guest.command(RDMA_USER_CM_CMD_CONNECT, rdma_ucm_connect{offer, client});
    const auto request = guest.event();
    guest.command(RDMA_USER_CM_CMD_INIT_QP_ATTR, rdma_ucm_init_qp_attr{0, request, 2});
    guest.command(RDMA_USER_CM_CMD_ACCEPT, rdma_ucm_accept{0, offer, request});
    guest.event();
    guest.command(RDMA_USER_CM_CMD_ACCEPT, rdma_ucm_accept{.id = client});
    guest.event();
    guest.command(RDMA_USER_CM_CMD_DISCONNECT, rdma_ucm_disconnect{client});
    guest.event();
    guest.command(RDMA_USER_CM_CMD_DESTROY_ID, rdma_ucm_destroy_id{0, request});
    const auto member = guest.resolved(RDMA_PS_UDP, guest.address(1, 0));
    const sockaddr_in group{AF_INET, 0, {htonl(0xef00'0001)}};
    const auto membership =
        guest.command(RDMA_USER_CM_CMD_JOIN_MCAST,
                      rdma_ucm_join_mcast{0, 0, member, 16, 0, CmProgram::stored(group)});
    guest.sleep();
    guest.command(RDMA_USER_CM_CMD_LEAVE_MCAST, rdma_ucm_destroy_id{0, membership});
    return finish(guest);
}

Recording use_umad() {
    Program guest(LinkLayer::InfiniBand);
    const auto port = guest.open("umad0");
    const auto ask = [&](std::uint32_t agent, Lid to, const wire::MadBytes& mad) {
        const ib_user_mad_reg_req2 wanted{.qpn = agent, .rmpp_version = agent == 1};
        guest.add({SYS_ioctl, {port, IB_USER_MAD_REGISTER_AGENT2, request_at}, packed(wanted)});
        guest.pass(
            SYS_write, port,
            packed(ib_user_mad_hdr{.id = agent, .timeout_ms = 1, .lid = htons(to.value)}, mad));
        guest.read(port);
    };
    ask(0, permissive_lid,
        emit(wire::Smp{
            .hop_count = 1, .attribute = wire::SmpAttribute::NodeInfo, .initial_path = {0, 1}}));
    ask(1, guest.interface(0).port->lid(),
        emit(wire::SaMad{.method = wire::Method::GetTable, .record = wire::NodeRecord{}}));
    guest.add({SYS_ioctl, {port, IB_USER_MAD_UNREGISTER_AGENT, request_at}, packed(0)});
    guest.add({SYS_close, {port}});
    return finish(guest);
}

Recording use_netlink() {
    Program guest(LinkLayer::Ethernet);
    const auto socket = guest.add({SYS_socket, {AF_NETLINK, SOCK_RAW, NETLINK_ROUTE}});
    const auto ask = [&](std::uint16_t type, std::uint16_t flags, const std::string& body) {
        const auto size = static_cast<std::uint32_t>(sizeof(nlmsghdr) + body.size());
        guest.pass(SYS_write, socket, packed(nlmsghdr{size, type, flags}) + body);
        guest.read(socket);
    };
    ask(RTM_GETLINK, NLM_F_REQUEST, packed(ifinfomsg{}, rtattr{8, IFLA_IFNAME}, "lo\0"));
    ask(RTM_GETROUTE, NLM_F_REQUEST | NLM_F_ACK,
        packed(rtmsg{AF_INET}, rtattr{8, RTA_DST}, guest.address(1, 0).sin_addr));
    ask(RTM_GETADDR, NLM_F_REQUEST | NLM_F_DUMP, packed(ifaddrmsg{}));
    guest.add({SYS_ioctl, {socket, SIOCGIFHWADDR, request_at}, packed("eth1", ifreq{})});
    guest.add({SYS_ioctl,
               {socket, SIOCGIFCONF, request_at},
               packed(std::uint64_t{256}, std::uint64_t{response_at})});
    return finish(guest);
}

Recording use_sockets(LinkLayer layer) {
    Program guest(layer);
    const auto open = [&](std::uint32_t type, std::uint32_t protocol = 0) {
        return guest.add({SYS_socket, {AF_INET, type, protocol}});
    };
    const auto ping = open(SOCK_DGRAM, IPPROTO_ICMP);
    guest.pass(SYS_connect, ping, packed(guest.address(1, 0)));
    guest.pass(SYS_write, ping, packed(std::uint64_t{8}));
    guest.read(ping);
    const auto datagrams = open(SOCK_DGRAM);
    guest.add({SYS_sendto,
               {datagrams, buffer_at, 8, 0, request_at, sizeof(sockaddr_in)},
               packed(guest.address(1, 9))});
    const auto refused = open(SOCK_STREAM | SOCK_NONBLOCK);
    guest.program.make({SYS_connect,
                        {refused, request_at, sizeof(sockaddr_in)},
                        packed(guest.address(1, 9))}); // For its packets alone.
    const auto listener = open(SOCK_STREAM);
    guest.pass(SYS_bind, listener, packed(guest.address(0, 80)));
    guest.add({SYS_listen, {listener, 1}});
    const auto client = open(SOCK_STREAM);
    guest.add({SYS_setsockopt, {client, IPPROTO_TCP, TCP_NODELAY, request_at, 4}, packed(1)});
    guest.pass(SYS_connect, client, packed(guest.address(0, 80)));
    const auto accepted = guest.add({SYS_accept4, {listener}});
    // A msghdr, and then its one iovec.
    const auto message = packed(std::to_array<std::uint64_t>(
        {0, 0, request_at + sizeof(msghdr), 1, 0, 0, 0, buffer_at, 100}));
    guest.add({SYS_sendmsg, {client, request_at}, message});
    guest.add({SYS_recvmsg, {accepted, request_at}, message});
    guest.add(
        {SYS_getsockopt, {client, IPPROTO_TCP, TCP_INFO, response_at, request_at}, packed(128)});
    guest.add({SYS_shutdown, {client, SHUT_WR}});
    guest.add({SYS_close, {accepted}});
    guest.sleep();
    return finish(guest);
}

struct Recordings {
    Recording verbs_on_ib = use_verbs(LinkLayer::InfiniBand);
    Recording verbs_on_roce = use_verbs(LinkLayer::Ethernet);
    Recording cm_on_ib = use_rdma_cm(LinkLayer::InfiniBand);
    Recording cm_on_roce = use_rdma_cm(LinkLayer::Ethernet);
    Recording umad = use_umad();
    Recording netlink = use_netlink();
    Recording sockets_on_ib = use_sockets(LinkLayer::InfiniBand);
    Recording sockets_on_roce = use_sockets(LinkLayer::Ethernet);
};

const Recordings& recorded() {
    static const Recordings all;
    return all;
}

template <auto... Members>
Inputs scripts_of() {
    return {(recorded().*Members).script...};
}

} // namespace

const std::vector<trace::Trace>& sample_runs() {
    static const std::vector runs{recorded().verbs_on_ib.run, recorded().verbs_on_roce.run,
                                  recorded().sockets_on_ib.run, recorded().sockets_on_roce.run};
    return runs;
}

std::vector<Target> guest_targets() {
    using enum Target::Form;
    using All = Recordings;
    return {
        {"uverbs", Binary, play_script, scripts_of<&All::verbs_on_ib, &All::verbs_on_roce>},
        {"rdma-cm", Binary, play_script, scripts_of<&All::cm_on_ib, &All::cm_on_roce>},
        {"umad", Binary, play_script, scripts_of<&All::umad>},
        {"netlink", Binary, play_script, scripts_of<&All::netlink>},
        {"sockets", Binary, play_script, scripts_of<&All::sockets_on_ib, &All::sockets_on_roce>}};
}

} // namespace rdmalab::fuzz

#pragma GCC diagnostic pop
