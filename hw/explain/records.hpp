#pragma once

// What the programs have told their devices. A device says only that something failed, but this
// process holds both ends of each connection, which is usually enough to say why.

#include "core/trace/finding.hpp"
#include "hw/placement.hpp"
#include "verbs_api/driver.hpp"

#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <set>

namespace rdmalab::hw::explain {

/// Nothing, if the records show no fault.
using Reason = std::optional<trace::Finding>;

/// A request that is not known to have ended.
template <class Request>
struct Pending {
    Request request{};
    trace::Cause call{};
    Time posted{};
};
using PendingSend = Pending<SendRequest>;
using PendingReceive = Pending<ReceiveRequest>;

struct RegionRecord {
    PdId pd{};
    Region region{};
    Flags<Access> access{};
    std::optional<Time> deregistered{};
};

struct WindowRecord {
    PdId pd{};
    /// The last that was posted, through which QP, and when it was invalidated.
    std::optional<WindowBinding> binding{};
    Qpn qp{};
    std::optional<Time> closed{};
};

struct CqRecord {
    std::optional<ChannelId> channel{};
    std::uint32_t capacity = 0;
    bool armed = false;
};

struct SrqRecord {
    PdId pd{};
    SrqAttributes attributes{};
    std::deque<PendingReceive> receives{};
};

struct AhRecord {
    PdId pd{};
    AddressVector path{};
};

struct QpRecord {
    Qpn number{};
    QpSetup setup{};
    /// All that was set since RESET. The device may have changed the state since.
    QpAttributes attributes{.state = QpState::Reset};
    /// When it reached RTR.
    Time ready{};
    /// The call that moved it to ERR, if a call did.
    trace::Cause stopped_by{};
    std::set<Gid> groups{};
    std::deque<PendingSend> sends{};
    std::deque<PendingReceive> receives{};
    /// Sends that ended well, and how many of them used up one of the peer's receives.
    std::uint64_t sends_done = 0;
    std::uint64_t messages_sent = 0;
    std::uint64_t messages_received = 0;
    /// The longest UC or UD message sent to it, since their senders never learn what happened.
    std::uint64_t longest_incoming = 0;
    /// Why it is in ERR. Whatever else goes wrong with it follows from this.
    std::optional<trace::FindingId> failure{};

    bool is_signaled(const SendRequest& request) const {
        return setup.signal_all || request.flags.has(SendFlag::Signaled);
    }
};

/// One open device.
struct DeviceRecord {
    HostId host{};
    /// As "h0/rxe0".
    std::string name{};
    Attachment attachment{};
    /// To ask for a QP's present state, a port's and the limits.
    driver::Device* device = nullptr;

    std::map<Qpn, QpRecord> qps{};
    /// By lkey.
    std::map<MemoryKey, RegionRecord> regions{};
    /// The last few that were deregistered.
    std::deque<RegionRecord> former_regions{};
    std::map<MwId, WindowRecord> windows{};
    std::map<SrqId, SrqRecord> srqs{};
    std::map<AhId, AhRecord> handles{};
    std::map<CqId, CqRecord> cqs{};

    QpState state_of(const QpRecord& qp) const;
    /// The QP's own, or its SRQ's.
    std::deque<PendingReceive>& receives_of(QpRecord& qp);
    /// Whether a packet sent along `path` is addressed to this device's port.
    bool answers_to(const AddressVector& path) const;

    void forget(ObjectKind kind, std::uint32_t number, Time now);
};

/// A QP and the device that it is on.
struct End {
    DeviceRecord& on;
    QpRecord& qp;
};

/// Of all the devices of a run. Whoever uses them holds the mutex.
struct Records {
    std::mutex mutex{};
    std::list<DeviceRecord> devices{};

    /// The QP of this process that a packet to this address and QPN reaches, if any.
    std::optional<End> find(const AddressVector& path, Qpn qp);
    std::optional<End> peer_of(const QpRecord& qp);
};

void note_change(QpRecord& qp, const QpAttributes& change, trace::Cause call, Time now);
void note_send(Records& records, End sender, PendingSend send);

/// Whether it uses up a receive.
bool is_message(const SendRequest& request);
/// What it does to the peer's memory by address and rkey, if anything.
Flags<Access> remote_access(const SendRequest& request);
/// A READ or an atomic, whose answer is written to local memory.
bool reads(const SendRequest& request);

/// Takes the request that a successful completion ends off its queue, with any unsignalled ones
/// before it, and returns the call that posted it.
trace::Cause retire(End end, const Completion& completion);
/// Notes that the first `count` sends ended well.
void retire_sends(QpRecord& qp, std::size_t count);
/// Removes the oldest request with this id, and returns it.
std::optional<PendingReceive> take_receive(End end, std::uint64_t id);

} // namespace rdmalab::hw::explain
