#pragma once

// Ports, links, LIDs and subnet managers at a cursor. Each answer is a binary search among the
// events of one port, so stepping back costs no more than stepping on, however long the trace.

#include "core/fabric/address_plan.hpp"
#include "core/trace/trace.hpp"
#include "views/panels/fabric/cabling.hpp"

#include <set>
#include <unordered_map>

namespace rdmalab::views {

struct LinkStatus {
    PhysicalState physical = PhysicalState::Polling;
    /// That of the end which has come less far.
    PortState state = PortState::Down;
    /// Of a link that is not up, the rate that it is set to.
    fabric::LinkRate rate{};
    /// The rate at which it first came up, if it now runs slower than that.
    std::optional<fabric::LinkRate> degraded_from{};

    bool up() const { return physical == PhysicalState::LinkUp; }
    friend bool operator==(const LinkStatus&, const LinkStatus&) = default;
};

struct ManagerStatus {
    fabric::PortRef port{};
    ManagerState state{};
    std::uint8_t priority = 0;
};

/// Events in their order.
using Timeline = std::vector<trace::EventId>;

/// The events that changed a fabric, by what they changed. The trace must outlive it.
class FabricHistory {
public:
    explicit FabricHistory(const trace::Trace& trace);

    const trace::Trace& trace() const { return *trace_; }
    const Cabling& cabling() const { return cabling_; }

private:
    friend class FabricState;

    struct LinkEra {
        /// The cursor from which it holds.
        std::size_t begin = 0;
        LinkStatus status{};
    };

    void find_eras();

    const trace::Trace* trace_;
    Cabling cabling_;
    std::map<fabric::PortRef, Timeline> ports_;
    std::vector<Timeline> links_;
    /// By link. A map asks for every link's status in every frame.
    std::vector<std::vector<LinkEra>> eras_;
    std::map<fabric::PortRef, Timeline> managers_;
    std::map<NodeId, Timeline> tables_;
    std::map<NodeId, Timeline> learned_;
    Timeline sweeps_;
    /// Those that any port is in at some time.
    std::set<LinkLayer> layers_;
    /// Made only where there is Ethernet.
    std::optional<fabric::AddressPlan> addresses_;
    /// The ports that have each LID at some time.
    std::map<Lid, std::vector<fabric::PortRef>> holders_;
    std::unordered_map<Guid, NodeId> by_guid_;
};

/// The fabric once the events before `cursor` have happened. It is cheap to make and to copy.
class FabricState {
public:
    FabricState(const FabricHistory& history, std::size_t cursor);

    const trace::Trace& trace() const { return history_->trace(); }
    const Cabling& cabling() const { return history_->cabling(); }
    std::size_t cursor() const { return cursor_; }
    /// That of the latest event.
    Time time() const;

    /// Whether any port is in that layer, now or at another time.
    bool has(LinkLayer layer) const { return history_->layers_.contains(layer); }
    LinkLayer layer(fabric::PortRef port) const;
    /// Whether it is an Ethernet switch, or an adapter whose cables are all in Ethernet ports.
    bool is_ethernet(NodeId node) const;
    /// Null for a fabric without Ethernet.
    const fabric::AddressPlan* addresses() const;
    /// Null unless the port is a host's, and in Ethernet mode.
    const fabric::Interface* ethernet_interface(fabric::PortRef port) const;

    /// A switch has its LID on port 0.
    trace::PortChanged port(fabric::PortRef port) const;
    const LinkStatus& link(LinkId link) const;
    /// That of a switch, or of an adapter's first port that has one.
    std::optional<Lid> lid(NodeId node) const;
    std::optional<NodeId> node_with(Guid guid) const;
    /// The ports that answer to a LID: several, where subnets each have their own.
    std::vector<fabric::PortRef> holders(Lid lid) const;
    /// All that have been started, also those that have stopped since.
    std::vector<ManagerStatus> managers() const;

    /// The RoutesWritten of a switch so far.
    std::span<const trace::EventId> table_writes(NodeId node) const;
    /// The MacLearned of a switch so far.
    std::span<const trace::EventId> learned(NodeId node) const;
    /// The Sweep and NodeFound so far.
    std::span<const trace::EventId> sweep_events() const { return past(history_->sweeps_); }

private:
    friend class FabricHistory;

    std::span<const trace::EventId> past(const Timeline& timeline) const;
    LinkStatus work_out(LinkId link) const;

    const FabricHistory* history_;
    std::size_t cursor_;
};

} // namespace rdmalab::views
