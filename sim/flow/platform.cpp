#include "sim/flow/platform.hpp"

#include "core/wire/frame_codec.hpp"
#include "core/wire/packet.hpp"
#include "sim/adapter/addressing/gid_table.hpp"
#include "sim/adapter/addressing/next_hop.hpp"
#include "sim/flow/route.hpp"

#include <algorithm>
#include <cctype>
#include <ostream>
#include <set>

namespace rdmalab::sim::fluid {
namespace {

/// smpirun's own model has factors that were fitted to TCP on Gigabit Ethernet.
constexpr std::string_view platform_head = R"(<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
<config>
  <prop id="network/crosstraffic" value="0"/>
  <prop id="network/TCP-gamma" value="0"/>
  <prop id="network/weight-S" value="0"/>
  <prop id="smpi/bw-factor" value="0:1"/>
  <prop id="smpi/lat-factor" value="0:1"/>
  <prop id="smpi/host-speed" value="1Gf"/>
</config>
<zone id="fabric" routing="Full">
)";

/// Names that are distinct, and mean nothing to XML, a host file or smpirun's shell.
class PlainNames {
public:
    std::string make(std::string name) {
        std::ranges::replace_if(
            name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; },
            '_');
        while (!taken_.insert(name).second) {
            name += '_';
        }
        return name;
    }

private:
    std::set<std::string> taken_;
};

std::vector<std::string> plain_names(const fabric::Fabric& fabric,
                                     const std::vector<HostId>& hosts) {
    PlainNames maker;
    std::vector<std::string> names;
    names.reserve(hosts.size());
    for (const HostId host : hosts) {
        names.push_back(maker.make(fabric[host].name));
    }
    return names;
}

/// A middle packet of a WRITE. On Ethernet the pair's numbers stand in for its QPs' in the hash.
Packet packet_between(const PortPair& ports, std::uint32_t pair) {
    Packet packet;
    packet.headers.lrh.dlid = ports.to->lid();
    packet.headers.transport.bth.opcode =
        wire::opcode_for(QpType::Rc, wire::Message::Write, wire::Position::Middle);
    if (ports.from->is_ethernet()) {
        const IpAddress address = interface_of(*ports.to).address;
        packet.frame = {.destination = planned_next_hop(*ports.from, Gid::from(address)),
                        .ip = {.source = interface_of(*ports.from).address, .destination = address},
                        .body =
                            wire::Roce{.source_port = static_cast<std::uint16_t>(0xc000U | pair)}};
    }
    return packet;
}

/// The share of a link that full packets' payload takes.
double efficiency_of(const Packet& packet, const PortPair& ports) {
    const std::uint32_t mtu =
        bytes_in(std::min({ports.passage.mtu, active_mtu(*ports.from), active_mtu(*ports.to)}));
    const std::uint32_t whole =
        packet.frame
            ? wire::frame_size(*packet.frame, packet.headers.transport, mtu) + wire::frame_spacing
            : wire::wire_size(packet.headers, mtu) + Port::framing_bytes;
    return static_cast<double>(mtu) / whole;
}

class Platform {
public:
    Platform(Network& network, const std::vector<HostId>& hosts)
        : network_(network), finder_(network),
          names_(plain_names(network.world().fabric(), hosts)) {
        network.prime_ethernet();
        for (std::size_t from = 0; from < hosts.size(); ++from) {
            for (std::size_t to = 0; to < hosts.size(); ++to) {
                if (from != to) {
                    add_route(hosts[from], hosts[to], routes_.emplace_back(Way{from, to}));
                }
            }
        }
    }

    void write(std::ostream& out) const {
        out << platform_head;
        for (const std::string& name : names_) {
            out << fmt::format("<host id=\"{}\" speed=\"1Gf\"/>\n", name);
        }
        for (const Stretch& link : links_) {
            out << fmt::format("<link id=\"{}\" bandwidth=\"{:.0f}Bps\" latency=\"{}ps\"/>\n",
                               link.name, link.payload_rate, link.latency.count());
        }
        for (const Way& route : routes_) {
            std::string line = fmt::format(R"(<route src="{}" dst="{}" symmetrical="NO">)",
                                           names_[route.from], names_[route.to]);
            for (const std::uint32_t link : route.links) {
                line += "<link_ctn id=\"" + links_[link].name + "\"/>";
            }
            out << line << "</route>\n";
        }
        out << "</zone>\n</platform>\n";
    }

private:
    /// One direction of a cable, or of an adapter and its PCIe link.
    struct Stretch {
        std::string name;
        double payload_rate;
        Duration latency;
    };

    struct Way {
        std::size_t from = 0;
        std::size_t to = 0;
        std::vector<std::uint32_t> links{};
    };

    void add_route(HostId from, HostId to, Way& way) {
        const auto ports = finder_.find(from, to, finder_.share_rdma(from, to));
        const bool is_up = ports && ports->is_active();
        const Packet packet = is_up ? packet_between(*ports, from.value ^ to.value) : Packet{};
        const Route route = is_up ? route_of(packet, *ports, network_) : Route{};
        if (route.end == nullptr) {
            const fabric::Fabric& fabric = network_.world().fabric();
            throw InputError(fabric.name,
                             fmt::format("{0} has no route to {1}, and MPI needs one; see why with "
                                         "'fabric route', or choose others with --hosts",
                                         fabric[from].name, fabric[to].name));
        }
        way.links.push_back(through(static_cast<const Adapter&>(ports->from->node()), true));
        for (const Port* exit : route.exits) {
            way.links.push_back(number_of({exit, true}, [&]() -> Stretch {
                return {exit->name(),
                        bytes_a_second(exit->serializer().rate()) * efficiency_of(packet, *ports),
                        exit->node().cut_through_latency().value_or(Duration{}) +
                            exit->serializer().delay()};
            }));
        }
        way.links.push_back(through(static_cast<const Adapter&>(ports->to->node()), false));
    }

    /// With the latencies of a small message that travels inline.
    std::uint32_t through(const Adapter& adapter, bool outwards) {
        return number_of({&adapter, outwards}, [&]() -> Stretch {
            using fabric::PcieSlot;
            constexpr std::uint64_t piece = PcieSlot::max_payload;
            const Profile& profile = adapter.profile();
            const std::uint64_t bytes =
                outwards ? PcieSlot::read_completion_bytes(piece) : PcieSlot::write_bytes(piece);
            return {adapter.name() + (outwards ? "-out" : "-in"),
                    pcie_capacity(adapter) * piece / static_cast<double>(bytes),
                    outwards
                        ? profile.post + profile.ring + profile.doorbell + profile.transmit_pipeline
                        : profile.receive_pipeline + profile.dma_write};
        });
    }

    template <class Make>
    std::uint32_t number_of(std::pair<const void*, bool> key, Make make) {
        const auto [entry, is_new] =
            numbers_.try_emplace(key, static_cast<std::uint32_t>(links_.size()));
        if (is_new) {
            Stretch& link = links_.emplace_back(make());
            link.name = link_names_.make(link.name);
        }
        return entry->second;
    }

    Network& network_;
    RouteFinder finder_;
    std::vector<std::string> names_;
    PlainNames link_names_;
    std::map<std::pair<const void*, bool>, std::uint32_t> numbers_;
    std::vector<Stretch> links_;
    std::vector<Way> routes_;
};

} // namespace

void write_platform(std::ostream& out, Network& network, const std::vector<HostId>& hosts) {
    Platform(network, hosts).write(out);
}

std::string host_file(const fabric::Fabric& fabric, const std::vector<HostId>& hosts) {
    return join(plain_names(fabric, hosts), "\n") + "\n";
}

} // namespace rdmalab::sim::fluid
