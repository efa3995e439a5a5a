#pragma once

#include "core/wire/cm.hpp"
#include "core/wire/sa.hpp"
#include "sim/cm/mad_sender.hpp"
#include "verbs_api/driver.hpp"

#include <deque>

namespace rdmalab::sim {

/// A host's rdma_cm and the InfiniBand CM beneath it, as in the Linux kernel. Calls return at
/// once, and their outcomes are queued as events.
class ConnectionManager final : public MadListener {
public:
    enum class State : std::uint8_t {
        Idle,
        Bound,
        Listening,
        ResolvingAddress,
        AddressResolved,
        ResolvingRoute,
        RouteResolved,
        RequestSent,
        ReplyReceived,
        RequestReceived,
        ReplySent,
        Established,
        DisconnectSent,
        DisconnectReceived,
        Closed,
    };

    /// With what the kernel tells librdmacm besides.
    struct Event : CmEvent {
        /// The group that a multicast event is about.
        IpAddress address{};
    };

    /// What a program may choose for an id before it uses it.
    struct Options {
        bool reuses_address = false;
        std::uint8_t type_of_service = 0;
        std::optional<std::uint8_t> ack_timeout{};
        /// How many requests may wait unread.
        std::uint32_t backlog = 1024;
        bool has_srq = false;
        bool flow_control = false;
        /// RDMA_UDP_QKEY, unless it accepts with another.
        QKey qkey{0x0123'4567};
    };

    struct Id {
        CmIdNumber number;
        QpType type;
        /// The process that waits for its events.
        Owner* owner;
        std::function<void()> on_event{};
        Options options{};
        State state = State::Idle;
        SocketAddress local{};
        SocketAddress peer{};
        /// Null until an address ties it to a port.
        const Interface* interface = nullptr;
        /// A request's id shares its listener's port number.
        bool holds_port = false;
        /// From this end to the other.
        wire::PathRecord path{};
        /// On RoCE, the same with its MAC address.
        std::optional<Path> roce{};
        std::deque<Event> events{};
        /// Those that it has asked to join, and of them those that the subnet has it in.
        std::vector<IpAddress> groups{};
        std::vector<IpAddress> joined{};
        std::map<IpAddress, std::uint8_t> join_states{};

        // Of the connection:
        std::uint64_t transaction = 0;
        MadSender::Ticket unanswered = 0;
        wire::CommunicationId remote_id{};
        Qpn remote_qp{};
        Options remote_options{};
        Psn receive_psn{};
        Psn send_psn{};
        std::uint8_t ack_timeout = 0;
        /// As they apply to this end's QP.
        ConnectionParameters settled{};
        /// The RTU or REJ, for a peer that shows by repeating itself that it was lost.
        std::optional<wire::CmMessage> last_word{};

        MadRoute route() const { return {path.dlid, path.pkey, path.service_level, roce}; }
        AddressVector way_to_peer() const;
        bool has_peer_at(const MadRoute& place) const {
            return place.roce ? place.roce->vector.global.value().dgid == path.dgid
                              : place.lid == path.dlid;
        }
    };

    ConnectionManager(World& world, HostId host, const Interfaces& interfaces);

    /// What a system call to it takes. An estimate.
    static constexpr Duration call_time = 5us;

    Id& operator[](CmIdNumber number) const { return ids_[number]; }

    // Ids and their addresses: connection_manager.cpp.
    Id& create(QpType type, Owner& owner);
    void destroy(Id& id);
    Errno bind(Id& id, SocketAddress address);
    Errno listen(Id& id);
    driver::Outcome<QpAttributes> qp_attributes(const Id& id, QpState state) const;

    // addresses.cpp
    Errno resolve_address(Id& id, SocketAddress peer, IpAddress source);

    // Questions to subnet administration: queries.cpp.
    Errno resolve_route(Id& id);
    Errno join_multicast(Id& id, IpAddress group, bool only_sends = false);
    Errno leave_multicast(Id& id, IpAddress group);
    void on_port_event(const Port& port, AsyncEventType type) override;

    // REQ, REP, RTU and the rest: handshake.cpp.
    Errno connect(Id& id, Qpn qp, const ConnectionParameters& parameters, Cause call);
    Errno establish(Id& id);
    Errno accept(Id& id, Qpn qp, const ConnectionParameters& parameters, Cause call);
    /// Data has come before the RTU.
    Errno notify_established(Id& id);
    Errno reject(Id& id, ByteView private_data, Cause call, std::uint16_t reason = reject_by_peer);
    Errno disconnect(Id& id, Cause call);

    bool on_mad(Port& port, Packet& packet) override;

private:
    static constexpr IpAddress loopback{0x7f00'0001};

    /// A CM message that has come, and where from.
    struct Arrival {
        const Interface& interface;
        MadRoute from;
        std::uint64_t transaction;
        Cause cause;
    };

    struct Query {
        MadSender::Ticket ticket = 0;
        std::function<void(const wire::SaMad&)> then;
    };

    void raise(Id& id, CmEvent event, IpAddress group = {}) const;
    Errno expect(const Id& id, CmCall call, std::initializer_list<State> states,
                 Cause event = {}) const;
    Errno claim_port(Id& id, SocketAddress address);
    const Id* rival(const Id& id, SocketAddress address, bool may_share) const;
    Errno refuse_port(SocketAddress address, const Id& holder) const;
    Id* find_id(const std::function<bool(const Id&)>& matches) const;

    void find_neighbour(Id& id, unsigned tries);
    void find_on_infiniband(Id& id, const Interface& own, const Interface* other, unsigned tries);
    void find_on_ethernet(Id& id, const Interface& own);
    Id* resolving(std::uint64_t attempt) const;
    void finish_resolving(Id& id, const Interface& own) const;
    void fail_to_resolve(Id& id, Errno error, Problem problem) const;
    void fail_without_route(Id& id, const Interface& own) const;
    Problem explain_no_device(const Interface& interface) const;

    // roce.cpp
    static void mark_path(Id& id, std::uint32_t flow_label, std::uint8_t traffic_class);
    void make_up_route(Id& id) const;
    static AddressVector path_to_group(const Port& from, IpAddress group);
    static void find_way_back(const Interface& interface, const Packet& packet,
                              std::function<void(const MadRoute&)> then);

    void ask(const Id& id, wire::SaMad mad, CmEventType failure,
             std::function<void(Id&, const wire::SaMad&)> then, IpAddress group = {});
    void on_answer(const wire::SaMad& answer);

    Errno check_parameters(const Id& id, const ConnectionParameters& parameters,
                           std::size_t most_private_data, Cause call) const;
    void say(const Id& id, const wire::CmMessage& message, Cause cause) const;
    void answer(const Arrival& arrival, const wire::CmMessage& message,
                const Knowledge& known = {}) const;
    /// Null, with a finding, if there is none.
    Id* find_listener(QpType type, SocketAddress wanted, Cause request) const;
    /// Null, with a finding, if too many wait already. The peer will ask again.
    Id* admit(Id& listener, const Arrival& arrival, const wire::IpPrivateData& header);
    void insist(Id& id, State state, const wire::CmMessage& message, Cause cause);
    void refuse_peer(Id& id, std::uint16_t reason, ByteView private_data, Cause cause);
    void hang_up(Id& id);
    Id* addressed(wire::CommunicationId local) const {
        return ids_.find(CmIdNumber{local.value ^ id_mask_});
    }
    wire::CommunicationId local_id(const Id& id) const { return {id.number.value ^ id_mask_}; }
    void on(const Arrival& arrival, const wire::CmRequest& request);
    void on(const Arrival& arrival, const wire::CmReply& reply);
    void on(const Arrival& arrival, const wire::CmReadyToUse& ready);
    void on(const Arrival& arrival, const wire::CmReject& rejection);
    void on(const Arrival& arrival, const wire::CmDisconnectRequest& request);
    void on(const Arrival& arrival, const wire::CmDisconnectReply& reply);

    // SIDR, by which a UD id learns its peer's QP: datagrams.cpp.
    Errno ask_for_service(Id& id, ByteView private_data, Cause call);
    Errno answer_for_service(Id& id, wire::CmServiceReply reply, Cause call);
    void on(const Arrival& arrival, const wire::CmServiceRequest& request);
    void on(const Arrival& arrival, const wire::CmServiceReply& reply);

    HostId host_;
    Site site_;
    const Interfaces& interfaces_;
    Random random_;
    /// Makes this host's communication ids differ from others'.
    std::uint32_t id_mask_;
    /// What the senders of CM messages knew. A process learns it with its next event.
    Knowledge heard_{};
    Table<CmIdNumber, Id> ids_;
    MadSender sender_;
    std::uint64_t transactions_;
    std::map<std::uint64_t, Query> queries_;
};

} // namespace rdmalab::sim
