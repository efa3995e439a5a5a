#pragma once

#include "sim/agent/attributes.hpp"
#include "sim/agent/performance.hpp"
#include "sim/agent/traps.hpp"

namespace rdmalab::sim {

class MadLayer;

/// The other end of a MAD. That of a directed-route SMP has the permissive LID.
struct MadPeer {
    Lid lid = permissive_lid;
    /// Names the partition. A port sends with the key that it holds for it.
    PKey pkey = default_pkey;
    std::uint8_t service_level = 0;
    /// Of what is no SMP.
    Qpn qp = wire::gsi_qpn;
};

/// A MAD that has arrived. Its bytes last only for the call that it is given to.
struct ReceivedMad {
    /// An adapter's port, or port 0 of a switch.
    Port& port;
    MadPeer from;
    wire::MadHeader header;
    ByteView bytes;
    Cause cause;
};

/// All the management that a node does by itself. It passes directed-route SMPs along their paths,
/// answers the SMPs and counter queries that end here, and sends traps. Software on one of
/// its end ports, which are an adapter's ports and port 0 of a switch, sends and receives through
/// it.
class Agent final : public Manageable {
public:
    /// A subnet manager. None of this is called from within `send_request`.
    class Client {
    public:
        virtual ~Client() = default;
        virtual void on_response(const wire::Smp& smp, Cause cause) = 0;
        /// The agent represses it.
        virtual void on_trap(const wire::Notice& notice, Cause cause) = 0;
        /// A Get or a Set of SMInfo. This fills in the data, and the agent answers.
        virtual wire::MadStatus on_sm_info(wire::Smp& smp, Cause cause) = 0;
        /// Its adapter's port has gone down or come up, or its switch's power has.
        virtual void on_own_link_changed() = 0;
    };

    /// Other software, as with libibumad. It is offered what the node does not answer by itself:
    /// responses, traps, SMInfo and other classes.
    class Listener {
    public:
        virtual ~Listener() = default;
        /// Returns whether the MAD was for it. It must not add or remove a listener.
        virtual bool on_mad(const ReceivedMad& mad) = 0;
    };

    /// `as_switch` is the node again if it is a switch, and null if not.
    Agent(Node& node, Switch* as_switch);
    Agent(const Agent&) = delete;
    Agent& operator=(const Agent&) = delete;
    ~Agent() override;

    Node& node() const { return node_; }
    const Attributes& attributes() const { return attributes_; }
    PerformanceAgent& performance() { return performance_; }
    /// The host's kernel, as programs that use libibumad see it.
    MadLayer& layer_at(Port& port);

    // These set and clear IsSM.
    void attach(Client& manager, Port& port);
    void detach(Port& port);
    Client* manager_at(const Port& port) const;
    /// A directed-route SMP, whose transaction must be below 2^32. With no hops it is for this
    /// node.
    void send_request(Port& from, const wire::Smp& smp, Cause cause);

    void listen(Listener& listener, Port& port);
    void stop_listening(Listener& listener);
    /// Sets or clears IsSM, and tells the port's subnet manager by trap 144.
    void set_is_sm(Port& port, bool is_sm);
    /// One that nothing else on this node uses.
    std::uint64_t new_transaction() { return ++last_transaction_; }
    /// Any MAD, once. Its class decides between QP0 and QP1.
    void send(Port& from, MadPeer to, const wire::MadBytes& mad, Cause cause = {});
    /// The same on QP1, after the time that an answer takes.
    void answer(const ReceivedMad& request, const wire::MadBytes& mad);

    void on_management_packet(Port& port, PacketPtr packet) override;
    bool on_general_packet(Port& port, Packet& packet) override;
    void on_link_changed(Port& port) override;
    void on_violation(Port& port, const Packet& packet, Violation kind) override;
    void on_power(bool on) override;

private:
    Port& end_port(Port& port) const { return switch_ != nullptr ? node_.port(0) : port; }
    PacketPtr make_packet(Port& from, MadPeer to, const wire::MadBytes& mad, Cause cause);
    void follow_route(Port& at, PacketPtr packet, bool starts_here);
    void take(Port& ingress, PacketPtr packet);
    void serve(Port& ingress, Packet& packet);
    bool offer(const ReceivedMad& mad);
    void tell_manager(Port& port, const Packet& packet);
    bool passes_m_key_check(Port& port, Packet& packet, const wire::Smp& smp);
    wire::MadBytes answer_counters(const ReceivedMad& request);

    Node& node_;
    Switch* switch_;
    Attributes attributes_;
    PerformanceAgent performance_;
    Traps traps_;
    std::vector<std::pair<const Port*, Client*>> managers_;
    std::vector<std::pair<const Port*, Listener*>> listeners_;
    std::map<PortNumber, std::unique_ptr<MadLayer>> layers_;
    /// When it will have answered all the SMPs that wait.
    Time busy_until_{};
    std::uint64_t last_transaction_ = UINT32_MAX;
};

} // namespace rdmalab::sim
