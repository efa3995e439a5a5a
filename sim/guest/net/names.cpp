// A host's name, and the files by which it finds its peers' addresses.

#include "sim/guest/net/net.hpp"
#include "sim/tcpip/ip/ip.hpp"
#include "sim/tcpip/kernel.hpp"

#include <sys/syscall.h>
#include <sys/utsname.h>

#include <cstring>
#include <set>

namespace rdmalab::guest {
namespace {

/// On InfiniBand, its partition must have a broadcast group that it can join. The fabric does not
/// describe a real opensm, whose default is ours.
bool carries_ip(const fabric::Fabric& fabric, const sim::Interface& interface) {
    if (!interface.is_up() || interface.is_ethernet()) {
        return interface.is_up();
    }
    const auto keeps_up = [&port = *interface.port](const fabric::GroupFlags& group) {
        return number_of(port.mtu_capability()) >= group.mtu &&
               wire::rate_of_code(wire::rate_code(port.rate())) >=
                   wire::rate_of_code(static_cast<std::uint8_t>(group.rate));
    };
    if (fabric.managers.empty() || fabric.managers.front().partitions.empty()) {
        return keeps_up({});
    }
    return std::ranges::any_of(
        fabric.managers.front().partitions, [&](const fabric::Partition& each) {
            return each.ipoib && keeps_up(each.flags) &&
                   (each.pkey.value | fabric::full_member_bit) == interface.partition().value;
        });
}

/// The first of a peer's fast ports that this host can reach now, or else its management port.
const sim::Interface& interface_named_after(Machine& machine, HostId peer) {
    const sim::Interfaces& addresses = machine.network().interfaces();
    const fabric::Fabric& fabric = machine.network().world().fabric();
    sim::Ip& ip = machine.network().kernels().of(machine.id()).ip();
    for (const sim::Interface& theirs : addresses.of(peer)) {
        const fabric::IpRoute* route = ip.best_route(theirs.address());
        const sim::Interface* own =
            route != nullptr ? addresses.find(route->interface->address) : nullptr;
        if (own != nullptr && carries_ip(fabric, *own) && carries_ip(fabric, theirs) &&
            (route->via || theirs.is_ethernet() ||
             (own->shares_ib_subnet(theirs) && own->partition() == theirs.partition()))) {
            return theirs;
        }
    }
    return addresses.of(peer).back();
}

std::string hosts_file(Machine& machine) {
    const fabric::Fabric& fabric = machine.network().world().fabric();
    std::string text = "127.0.0.1\tlocalhost\n";
    std::set<std::string_view> names;
    for (const fabric::Host& host : fabric.hosts) {
        names.insert(host.name);
    }
    for (std::size_t i = 0; i < fabric.hosts.size(); ++i) {
        const auto host = id_at<HostId>(i);
        const std::string& name = fabric[host].name;
        const sim::Interface& usual = interface_named_after(machine, host);
        // The command line takes this name too.
        const std::string by_place = fmt::format("h{}", i);
        const std::string usual_names =
            name + " " + (names.contains(by_place) ? "" : by_place + " ");
        for (const sim::Interface& interface : machine.network().interfaces().of(host)) {
            text += fmt::format("{}\t{}{}-{}\n", to_text(interface.address()),
                                &interface == &usual ? usual_names : "", name, interface.name());
        }
    }
    return text;
}

Reply tell_names(const SystemCall& call) {
    utsname names{};
    ::uname(&names);
    std::memset(names.nodename, 0, sizeof names.nodename);
    call.thread.machine().name().copy(names.nodename, sizeof names.nodename - 1);
    call.thread.memory().store(call.argument<Address>(0), names);
    return Reply::of(0);
}

} // namespace

void serve_names(SystemCalls& calls) {
    calls.serve(SYS_uname, tell_names);
    // As root, it would rename this machine.
    calls.serve({SYS_sethostname, SYS_setdomainname},
                [](const SystemCall&) { return Reply::error(EPERM); });
}

void add_names(Machine& machine) {
    Tree& tree = machine.tree();
    tree.add_text("/etc/hostname", machine.name() + "\n");
    tree.add_text("/proc/sys/kernel/hostname", machine.name() + "\n");
    // UCX takes processes with the same one to share a machine, and so its memory.
    tree.add_text("/proc/sys/kernel/random/boot_id",
                  fmt::format("{0:08x}-0000-4000-8000-{0:012x}\n", machine.id().value + 1));
    std::string sources;
    for (const char* database : {"passwd", "group", "shadow", "hosts", "networks", "protocols",
                                 "services", "ethers", "rpc"}) {
        sources += fmt::format("{}: files\n", database);
    }
    tree.add_text("/etc/nsswitch.conf", sources);

    tree.add_text("/etc/hosts", [&machine] { return hosts_file(machine); });
    tree.add_text("/etc/resolv.conf", "# There is no name server. All hosts are in /etc/hosts.\n");
    // These tell of this machine's network.
    for (const char* path :
         {"/etc/gai.conf", "/etc/host.conf", "/run/ibacm.port", "/var/run/ibacm.port"}) {
        if (::access(path, F_OK) == 0) {
            tree.add_text(path, "");
        }
    }
}

} // namespace rdmalab::guest
