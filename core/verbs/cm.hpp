#pragma once

// The values of connection management, with the numbers and spellings of librdmacm.

#include "core/base/bytes.hpp"
#include "core/verbs/errno.hpp"
#include "core/verbs/ip_address.hpp"
#include "core/verbs/qp_attributes.hpp"

namespace rdmalab {

using CmIdNumber = Id<struct CmIdTag, std::uint32_t>;

struct SocketAddress {
    IpAddress ip{};
    std::uint16_t port = 0;
    /// So that no stray bytes are sent out of band.
    std::uint16_t padding = 0;
    RDMALAB_FIELDS(ip, port)
    friend constexpr auto operator<=>(SocketAddress, SocketAddress) = default;
};

inline std::string to_text(const SocketAddress& address) {
    return to_text(address.ip).append(":").append(std::to_string(address.port));
}

struct NetworkInterface {
    std::string name{};
    IpAddress address{};
    /// The RDMA device behind it. A management port has none.
    std::string device{};
    RDMALAB_FIELDS(name, address, device)
};

/// `rdma_conn_param`.
struct ConnectionParameters {
    /// At most 56 bytes to connect, 196 to accept and 148 to reject. It arrives padded with
    /// zeros to that length.
    Bytes private_data{};
    /// How many READs and atomics this end serves, and issues, at once.
    std::uint8_t responder_resources = 1;
    std::uint8_t initiator_depth = 1;
    std::uint8_t retry_count = 7;
    /// For the peer's sends to this end.
    std::uint8_t rnr_retry_count = 7;
    RDMALAB_FIELDS(private_data, responder_resources, initiator_depth, retry_count, rnr_retry_count)
};

/// How to send to a multicast group that has been joined.
struct MulticastGroup {
    AddressVector path{};
    QKey qkey{};
    RDMALAB_FIELDS(path, qkey)
};

enum class CmEventType : std::uint8_t {
    AddressResolved,
    AddressError,
    RouteResolved,
    RouteError,
    ConnectRequest,
    ConnectResponse,
    ConnectError,
    Unreachable,
    Rejected,
    Established,
    Disconnected,
    DeviceRemoval,
    MulticastJoin,
    MulticastError,
    AddressChange,
    TimewaitExit
};
constexpr auto names(CmEventType /*tag*/) {
    using enum CmEventType;
    return std::to_array<Name<CmEventType>>({{AddressResolved, "ADDR_RESOLVED"},
                                             {AddressError, "ADDR_ERROR"},
                                             {RouteResolved, "ROUTE_RESOLVED"},
                                             {RouteError, "ROUTE_ERROR"},
                                             {ConnectRequest, "CONNECT_REQUEST"},
                                             {ConnectResponse, "CONNECT_RESPONSE"},
                                             {ConnectError, "CONNECT_ERROR"},
                                             {Unreachable, "UNREACHABLE"},
                                             {Rejected, "REJECTED"},
                                             {Established, "ESTABLISHED"},
                                             {Disconnected, "DISCONNECTED"},
                                             {DeviceRemoval, "DEVICE_REMOVAL"},
                                             {MulticastJoin, "MULTICAST_JOIN"},
                                             {MulticastError, "MULTICAST_ERROR"},
                                             {AddressChange, "ADDR_CHANGE"},
                                             {TimewaitExit, "TIMEWAIT_EXIT"}});
}

// Reasons in a REJ.
inline constexpr std::uint16_t reject_no_listener = 8;
inline constexpr std::uint16_t reject_by_peer = 28;

/// `rdma_cm_event`. Its `status` is split into `error` and `reject_reason`.
struct CmEvent {
    CmEventType type{};
    Errno error = Errno::Ok;
    std::uint16_t reject_reason = 0;
    /// What the peer asked for, as seen from this end.
    ConnectionParameters parameters{};
    /// Of a ConnectRequest: the new id that stands for it.
    std::optional<CmIdNumber> request{};
    std::optional<MulticastGroup> group{};
    RDMALAB_FIELDS(type, error, reject_reason, parameters, request, group)
};

} // namespace rdmalab
