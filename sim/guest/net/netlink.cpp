// NETLINK_ROUTE: it tells of links, addresses, routes and neighbours, and changes none.

#include "sim/guest/net/links.hpp"
#include "sim/guest/net/socket.hpp"
#include "sim/tcpip/ip/ip.hpp"

#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netinet/in.h>
#include <poll.h>

namespace rdmalab::guest {
namespace {

// Of <linux/if.h>, which cannot be included beside <net/if.h>.
constexpr unsigned lower_layer_up = 1U << 16U;
constexpr std::uint8_t operation_unknown = 0;
constexpr std::uint8_t operation_down = 2;
constexpr std::uint8_t operation_up = 6;

/// A message without its header.
struct RouteMessage {
    std::uint16_t type = 0;
    Bytes body{};

    void add(std::uint16_t attribute, const Bytes& value) {
        const rtattr header{static_cast<std::uint16_t>(RTA_LENGTH(value.size())), attribute};
        std::ranges::copy(packed(header), std::back_inserter(body));
        body.insert(body.end(), value.begin(), value.end());
        body.resize(RTA_ALIGN(body.size()));
    }
    void add(std::uint16_t attribute, IpAddress address) {
        add(attribute, packed(htonl(address.value)));
    }
    void add(std::uint16_t attribute, const std::string& text) {
        add(attribute, copy_of(std::as_bytes(std::span(text.c_str(), text.size() + 1))));
    }
};

/// The value of an attribute that follows a request's fixed part. Empty if there is none.
ByteView route_attribute(ByteView body, std::size_t fixed, std::uint16_t wanted) {
    for (std::size_t at = fixed; at + sizeof(rtattr) <= body.size();) {
        const auto header = unpacked<rtattr>(body.subspan(at));
        if (header.rta_len < sizeof header || at + header.rta_len > body.size()) {
            break;
        }
        if (header.rta_type == wanted) {
            return body.subspan(at + sizeof header, header.rta_len - sizeof header);
        }
        at += RTA_ALIGN(header.rta_len);
    }
    return {};
}

RouteMessage link_message(const NetworkLink& link) {
    RouteMessage message{
        RTM_NEWLINK, packed(ifinfomsg{AF_UNSPEC, 0, link.type, link.index,
                                      link.flags() | (link.has_carrier ? lower_layer_up : 0), 0})};
    message.add(IFLA_IFNAME, link.name());
    message.add(IFLA_MTU, packed(link.device->mtu()));
    message.add(IFLA_TXQLEN, packed(link.queue_length));
    message.add(IFLA_OPERSTATE, packed(link.interface == nullptr ? operation_unknown
                                       : link.has_carrier        ? operation_up
                                                                 : operation_down));
    message.add(IFLA_ADDRESS, link.hardware_address);
    message.add(IFLA_BROADCAST, link.broadcast_address);
    rtnl_link_stats64 traffic{};
    traffic.rx_packets = link.device->received().packets;
    traffic.rx_bytes = link.device->received().bytes;
    traffic.tx_packets = link.device->sent().packets;
    traffic.tx_bytes = link.device->sent().bytes;
    message.add(IFLA_STATS64, packed(traffic));
    return message;
}

RouteMessage address_message(const NetworkLink& link) {
    const std::uint8_t scope = link.interface == nullptr ? RT_SCOPE_HOST : RT_SCOPE_UNIVERSE;
    RouteMessage message{RTM_NEWADDR, packed(ifaddrmsg{AF_INET, link.subnet.length, IFA_F_PERMANENT,
                                                       scope, static_cast<unsigned>(link.index)})};
    message.add(IFA_ADDRESS, link.device->address());
    message.add(IFA_LOCAL, link.device->address());
    if (link.interface != nullptr) {
        message.add(IFA_BROADCAST, link.subnet.broadcast());
    }
    message.add(IFA_LABEL, link.name());
    return message;
}

RouteMessage route_message(const NetworkLink& link, const fabric::IpRoute& route, rtmsg header) {
    header.rtm_family = AF_INET;
    header.rtm_dst_len = route.to.length;
    header.rtm_table = RT_TABLE_MAIN;
    header.rtm_type = link.interface == nullptr ? RTN_LOCAL : RTN_UNICAST;
    RouteMessage message{RTM_NEWROUTE, packed(header)};
    message.add(RTA_DST, route.to.network);
    message.add(RTA_OIF, packed(link.index));
    if (route.via) {
        message.add(RTA_GATEWAY, *route.via);
    }
    if (route.metric > 0) {
        message.add(RTA_PRIORITY, packed(route.metric));
    }
    message.add(RTA_PREFSRC, link.device->address());
    return message;
}

RouteMessage neighbour_message(const NetworkLink& link, const sim::Neighbour& neighbour) {
    // In the order of Neighbour::State.
    constexpr auto states = std::to_array<std::uint16_t>(
        {NUD_NONE, NUD_INCOMPLETE, NUD_REACHABLE, NUD_STALE, NUD_DELAY, NUD_PROBE, NUD_FAILED});
    RouteMessage message{RTM_NEWNEIGH,
                         packed(ndmsg{AF_INET, 0, 0, link.index,
                                      states.at(number_of(neighbour.state)), 0, RTN_UNICAST})};
    message.add(NDA_DST, neighbour.address);
    if (neighbour.has_address()) {
        message.add(NDA_LLADDR, link_address_bytes(neighbour.link_address));
    }
    return message;
}

/// Of what a host does not have, as rules and qdiscs, the list is empty.
std::vector<RouteMessage> dump_of(const NetworkLink& link, std::uint16_t request) {
    std::vector<RouteMessage> messages;
    if (request == RTM_GETLINK) {
        messages.push_back(link_message(link));
    } else if (request == RTM_GETADDR) {
        messages.push_back(address_message(link));
    } else if (request == RTM_GETROUTE) {
        for (const fabric::IpRoute& route : link.routes) {
            rtmsg header{};
            header.rtm_protocol = route.via ? RTPROT_STATIC : RTPROT_KERNEL;
            header.rtm_scope = route.via ? RT_SCOPE_UNIVERSE : RT_SCOPE_LINK;
            header.rtm_flags = link.has_carrier ? 0 : RTNH_F_LINKDOWN;
            messages.push_back(route_message(link, route, header));
        }
    } else if (request == RTM_GETNEIGH) {
        for (const auto& [address, neighbour] : link.device->neighbours().entries()) {
            if (neighbour.state != sim::Neighbour::State::Unknown) {
                messages.push_back(neighbour_message(link, neighbour));
            }
        }
    }
    return messages;
}

class RouteNetlink final : public Socket {
public:
    RouteNetlink(Process& process, int socket_type)
        : Socket(process.machine(), {AF_NETLINK, socket_type, NETLINK_ROUTE}),
          port_(static_cast<std::uint32_t>(process.pid())) {}

    unsigned readiness() const override { return POLLOUT | (answers_.empty() ? 0U : POLLIN); }
    sim::Problem explain_wait() const override { return {.id = "guest-stuck-on-netlink"}; }

    void bind(Thread& /*thread*/, ByteView address) override {
        const auto wanted = unpacked<sockaddr_nl>(address);
        port_ = wanted.nl_pid != 0 ? wanted.nl_pid : port_;
    }
    void connect(Thread& /*thread*/, ByteView address) override {
        succeed(unpacked<sockaddr_nl>(address).nl_pid != 0 ? Errno::NotPermitted : Errno::Ok);
    }
    Bytes own_name() const override { return packed(sockaddr_nl{AF_NETLINK, 0, port_, 0}); }
    Bytes peer_name() const override { return packed(sockaddr_nl{AF_NETLINK, 0, 0, 0}); }

    std::size_t send(Thread& thread, ByteView data, ByteView /*to*/, int /*flags*/) override {
        constexpr std::size_t most_unread = 4096;
        for (std::size_t at = 0; at + sizeof(nlmsghdr) <= data.size();) {
            const auto header = unpacked<nlmsghdr>(data.subspan(at));
            if (header.nlmsg_len < sizeof header || header.nlmsg_len > data.size() - at) {
                break;
            }
            succeed(answers_.size() > most_unread ? Errno::NoBuffers : Errno::Ok);
            answer(thread, header,
                   data.subspan(at + sizeof header, header.nlmsg_len - sizeof header));
            at += NLMSG_ALIGN(header.nlmsg_len);
        }
        announce();
        return data.size();
    }

    Received receive(Thread& thread, std::size_t room, int flags) override {
        const bool has_come = thread.wait([&] { return !answers_.empty(); }, patience(flags, true),
                                          [&] { return explain_wait(); });
        succeed(has_come ? Errno::Ok : Errno::Again);
        Received received = Received::cut(answers_.front(), room, flags);
        received.from = peer_name();
        if ((flags & MSG_PEEK) == 0) {
            answers_.pop_front();
        }
        return received;
    }

private:
    std::size_t unread() const override { return answers_.empty() ? 0 : answers_[0].size(); }

    void queue(const nlmsghdr& request, const RouteMessage& message, std::uint16_t flags = 0) {
        Bytes& bytes = answers_.emplace_back(
            packed(nlmsghdr{static_cast<std::uint32_t>(sizeof(nlmsghdr) + message.body.size()),
                            message.type, flags, request.nlmsg_seq, port_}));
        bytes.insert(bytes.end(), message.body.begin(), message.body.end());
    }

    void answer(Thread& thread, const nlmsghdr& request, ByteView body) {
        const bool only_asks = request.nlmsg_type % 4 == RTM_GETLINK % 4;
        int error = 0;
        if ((request.nlmsg_flags & NLM_F_REQUEST) == 0 || request.nlmsg_type < RTM_BASE) {
            return;
        }
        if (!only_asks) {
            error = EPERM;
            thread.report(cannot_change_network());
        } else if ((request.nlmsg_flags & NLM_F_DUMP) != 0) {
            dump(request, unpacked<std::uint8_t>(body, 0));
            return;
        } else {
            error = request.nlmsg_type == RTM_GETLINK    ? find_link(request, body)
                    : request.nlmsg_type == RTM_GETROUTE ? find_route(request, body)
                                                         : EOPNOTSUPP;
        }
        if (error != 0 || (request.nlmsg_flags & NLM_F_ACK) != 0) {
            queue(request, {NLMSG_ERROR, packed(nlmsgerr{-error, request})}, NLM_F_CAPPED);
        }
    }

    void dump(const nlmsghdr& request, int family) {
        if (family == AF_UNSPEC || family == AF_INET || request.nlmsg_type == RTM_GETLINK) {
            for (const NetworkLink& link : links_of(machine())) {
                for (const RouteMessage& message : dump_of(link, request.nlmsg_type)) {
                    queue(request, message, NLM_F_MULTI);
                }
            }
        }
        queue(request, {NLMSG_DONE, packed(0)}, NLM_F_MULTI);
    }

    int find_link(const nlmsghdr& request, ByteView body) {
        const int index = unpacked<ifinfomsg>(body, 0).ifi_index;
        auto name = unpacked<std::array<char, IFNAMSIZ>>(
            route_attribute(body, sizeof(ifinfomsg), IFLA_IFNAME), 0);
        name.back() = '\0';
        for (const NetworkLink& link : links_of(machine())) {
            if (index > 0 ? link.index == index : link.name() == name.data()) {
                queue(request, link_message(link));
                return 0;
            }
        }
        return ENODEV;
    }

    int find_route(const nlmsghdr& request, ByteView body) {
        const IpAddress to{
            ntohl(unpacked<std::uint32_t>(route_attribute(body, sizeof(rtmsg), RTA_DST), 0))};
        const auto route = unpacked<rtmsg>(body, 0).rtm_family == AF_INET
                               ? machine().network().kernels().of(machine().id()).route(to)
                               : std::nullopt;
        for (const NetworkLink& link : links_of(machine())) {
            if (route && route->device == link.device) {
                const auto via =
                    route->next_hop != to ? std::optional(route->next_hop) : std::nullopt;
                rtmsg header{};
                header.rtm_flags = RTM_F_CLONED;
                queue(request, route_message(link, {.to = {to, 32}, .via = via}, header));
                return 0;
            }
        }
        return ENETUNREACH;
    }

    std::uint32_t port_;
    std::deque<Bytes> answers_;
};

} // namespace

std::shared_ptr<Socket> open_route_netlink(Process& process, int type) {
    return std::make_shared<RouteNetlink>(process, type);
}

} // namespace rdmalab::guest
