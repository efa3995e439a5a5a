// The old way to ask about interfaces. glibc asks on a Unix socket, so any descriptor will do.

#include "sim/guest/net/addresses.hpp"
#include "sim/guest/net/links.hpp"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <netinet/in.h>

namespace rdmalab::guest {
namespace {

sockaddr plain_sockaddr(IpAddress address) {
    return unpacked<sockaddr>(sockaddr_of({.ip = address}, AF_INET));
}

ifreq ifreq_for(const NetworkLink& link) {
    ifreq request{};
    link.name().copy(request.ifr_name, IFNAMSIZ - 1);
    request.ifr_addr = plain_sockaddr(link.device->address());
    return request;
}

Reply list_links(Thread& thread, Address argument) {
    auto list = thread.memory().load<ifconf>(argument);
    const auto buffer = reinterpret_cast<std::uintptr_t>(list.ifc_buf);
    int used = 0;
    for (const NetworkLink& link : links_of(thread.machine())) {
        if (buffer != 0 && used + int{sizeof(ifreq)} > list.ifc_len) {
            break;
        }
        if (buffer != 0) {
            thread.memory().store({buffer + static_cast<unsigned>(used)}, ifreq_for(link));
        }
        used += int{sizeof(ifreq)};
    }
    list.ifc_len = used;
    thread.memory().store(argument, list);
    return Reply::of(0);
}

Reply answer_ethtool(Memory& memory, const NetworkLink& link, Address argument) {
    if (memory.load<std::uint32_t>(argument) != ETHTOOL_GSET || link.interface == nullptr) {
        return Reply::error(EOPNOTSUPP);
    }
    ethtool_cmd settings{};
    settings.cmd = ETHTOOL_GSET;
    settings.duplex = DUPLEX_FULL;
    ethtool_cmd_speed_set(&settings, link.has_carrier ? link.megabits_per_second : UINT32_MAX);
    memory.store(argument, settings);
    return Reply::of(0);
}

Reply describe_link(Thread& thread, unsigned request, Address argument) {
    auto asked = thread.memory().load<ifreq>(argument);
    asked.ifr_name[IFNAMSIZ - 1] = '\0';
    const std::vector<NetworkLink> links = links_of(thread.machine());
    const auto link = std::ranges::find_if(links, [&](const NetworkLink& each) {
        return request == SIOCGIFNAME ? each.index == asked.ifr_ifindex
                                      : each.name() == asked.ifr_name;
    });
    if (link == links.end()) {
        return Reply::error(ENODEV);
    }
    if (request == SIOCETHTOOL) {
        return answer_ethtool(thread.memory(), *link, pointed_at(asked.ifr_data));
    }
    ifreq answer = ifreq_for(*link);
    switch (request) {
    case SIOCGIFNAME:
    case SIOCGIFINDEX: answer.ifr_ifindex = link->index; break;
    case SIOCGIFFLAGS: answer.ifr_flags = static_cast<short>(link->flags()); break;
    case SIOCGIFMTU: answer.ifr_mtu = static_cast<int>(link->device->mtu()); break;
    case SIOCGIFTXQLEN: answer.ifr_qlen = static_cast<int>(link->queue_length); break;
    case SIOCGIFNETMASK: answer.ifr_addr = plain_sockaddr({link->subnet.mask()}); break;
    case SIOCGIFBRDADDR:
        answer.ifr_addr =
            plain_sockaddr(link->interface != nullptr ? link->subnet.broadcast() : IpAddress{});
        break;
    case SIOCGIFHWADDR:
        answer.ifr_hwaddr.sa_family = link->type;
        std::memcpy(answer.ifr_hwaddr.sa_data, link->hardware_address.data(),
                    std::min(link->hardware_address.size(), sizeof answer.ifr_hwaddr.sa_data));
        break;
    case SIOCGIFMETRIC:
    case SIOCGIFMAP: answer.ifr_map = {}; break;
    default: break;
    }
    thread.memory().store(argument, answer);
    return Reply::of(0);
}

} // namespace

Reply answer_link_ioctl(const SystemCall& call) {
    const auto request = call.argument<unsigned>(1);
    switch (request) {
    case SIOCGIFCONF: return list_links(call.thread, call.argument<Address>(2));
    case SIOCGIFNAME:
    case SIOCGIFINDEX:
    case SIOCGIFFLAGS:
    case SIOCGIFMTU:
    case SIOCGIFTXQLEN:
    case SIOCGIFADDR:
    case SIOCGIFDSTADDR:
    case SIOCGIFNETMASK:
    case SIOCGIFBRDADDR:
    case SIOCGIFHWADDR:
    case SIOCGIFMETRIC:
    case SIOCGIFMAP:
    case SIOCETHTOOL: return describe_link(call.thread, request, call.argument<Address>(2));
    case SIOCOUTQNSD: return Reply::pass();
    default: break;
    }
    // The rest of this range would read or change the real machine's network.
    return request >= SIOCADDRT && request <= SIOCDEVPRIVATE + 15
               ? call.thread.refuse(EPERM, cannot_change_network())
               : Reply::pass();
}

} // namespace rdmalab::guest
