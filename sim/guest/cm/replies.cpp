#include "sim/guest/cm/replies.hpp"

#include "sim/guest/net/addresses.hpp"
#include "sim/guest/verbs/abi.hpp"

#include <netinet/in.h>

namespace rdmalab::guest {
namespace {

/// sockaddr_ib of Linux's <rdma/ib.h>, which is not among the headers for programs.
struct InfinibandSockaddr {
    std::uint16_t family = AF_IB;
    std::uint16_t pkey = 0;
    std::uint32_t flow = 0;
    Gid gid{};
    std::uint64_t service = 0;
    std::uint64_t service_mask = 0;
    std::uint64_t scope = 0;
};
static_assert(sizeof(InfinibandSockaddr) == 48);

template <class Parameters>
void put_private_data(Parameters& parameters, ByteView data) {
    std::ranges::copy(data, std::as_writable_bytes(std::span(parameters.private_data)).begin());
    parameters.private_data_len = static_cast<std::uint8_t>(data.size());
}

/// The GIDs of this end and of the other, as far as they are known.
std::pair<Gid, Gid> gids_of(const CmEndpoint& id) {
    if (id.interface == nullptr) {
        return {};
    }
    return id.interface->is_ethernet() ? std::pair(Gid::from(id.local.ip), Gid::from(id.peer.ip))
                                       : std::pair(id.interface->port->gid(), id.path.dgid);
}

} // namespace

rdma_ucm_event_resp ucma_event_of(const CmEndpoint& id,
                                  const sim::ConnectionManager::Event& event) {
    rdma_ucm_event_resp response{};
    response.event = number_of(event.type);
    response.status = event.reject_reason != 0
                          ? event.reject_reason
                          : static_cast<std::uint32_t>(-static_cast<int>(event.error));
    if (id.type == QpType::Ud) {
        rdma_ucm_ud_param& datagrams = response.param.ud;
        put_private_data(datagrams, event.parameters.private_data);
        if (event.group) {
            datagrams.ah_attr = ah_attr_of(event.group->path);
            datagrams.qp_num = multicast_qpn.value;
            datagrams.qkey = event.group->qkey.value;
        } else if (event.type == CmEventType::Established) {
            datagrams.ah_attr = ah_attr_of(id.way_to_peer());
            datagrams.qp_num = id.remote_qp.value;
            datagrams.qkey = id.remote_options.qkey.value;
        }
        return response;
    }
    rdma_ucm_conn_param& connection = response.param.conn;
    put_private_data(connection, event.parameters.private_data);
    if (event.type == CmEventType::ConnectRequest || event.type == CmEventType::ConnectResponse) {
        connection.qp_num = id.remote_qp.value;
        connection.srq = id.remote_options.has_srq ? 1 : 0;
        connection.flow_control = id.remote_options.flow_control ? 1 : 0;
        connection.responder_resources = event.parameters.responder_resources;
        connection.initiator_depth = event.parameters.initiator_depth;
        connection.retry_count = event.request ? event.parameters.retry_count : 0;
        connection.rnr_retry_count = event.parameters.rnr_retry_count;
    }
    return response;
}

rdma_ucm_query_addr_resp ucma_addresses_of(const CmEndpoint& id, int family) {
    rdma_ucm_query_addr_resp response{};
    if (id.interface != nullptr) {
        response.node_guid = htobe64(id.interface->adapter->description().guid.value);
        response.port_num = id.interface->port->number();
        response.pkey = htons(id.path.pkey.value);
        // Without NETLINK_RDMA, librdmacm knows devices only by their GUIDs.
        response.ibdev_index = UINT32_MAX;
    }
    const auto name = [&](SocketAddress address, const Gid& gid) {
        return family != AF_IB
                   ? sockaddr_of(address, family)
                   : packed(InfinibandSockaddr{
                         .pkey = response.pkey,
                         .gid = gid,
                         .service = htobe64(wire::service_of_port(address.port, id.type).value)});
    };
    const auto [own_gid, peer_gid] = gids_of(id);
    const Bytes own = name(id.local, own_gid);
    const Bytes peer =
        family == AF_IB || id.peer != SocketAddress{} ? name(id.peer, peer_gid) : Bytes{};
    response.src_size = static_cast<std::uint16_t>(own.size());
    response.dst_size = static_cast<std::uint16_t>(peer.size());
    response.src_addr = unpacked<decltype(response.src_addr)>(own, 0);
    response.dst_addr = unpacked<decltype(response.dst_addr)>(peer, 0);
    return response;
}

Bytes ucma_paths_of(const CmEndpoint& id) {
    using State = sim::ConnectionManager::State;
    // One who is asked for a UD service learns no path.
    const bool has_path = id.state >= State::RouteResolved && id.path.mtu.value != 0;
    Bytes response = packed(std::array<std::uint32_t, 2>{has_path ? 1U : 0U, 0});
    if (has_path) {
        const wire::MadBytes mad = wire::emit(wire::SaMad{.record = id.path});
        ib_path_rec_data path{};
        path.flags = IB_PATH_GMP | IB_PATH_PRIMARY | IB_PATH_BIDIRECTIONAL;
        std::memcpy(path.path_rec, ByteView(mad).last(wire::SaSegment::data_size).data(),
                    sizeof path.path_rec);
        std::ranges::copy(packed(path), std::back_inserter(response));
    }
    return response;
}

} // namespace rdmalab::guest
