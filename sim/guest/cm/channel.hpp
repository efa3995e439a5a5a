#pragma once

#include "sim/guest/cm/replies.hpp"
#include "sim/guest/machine.hpp"
#include "sim/guest/net/addresses.hpp"

#include <netinet/in.h>

namespace rdmalab::guest {

[[noreturn]] void refuse_cm_feature(Thread& thread, int error, std::string_view feature);

/// A command, after its header.
struct CmCommand {
    Thread& thread;
    ByteView body;
    std::size_t room = 0;

    /// A library may have a shorter response than ours, down to `least`.
    void respond(std::uint64_t at, ByteView response, std::size_t least = SIZE_MAX) const;
    SocketAddress address(const __kernel_sockaddr_storage& storage) const;
};

/// An opening of /dev/infiniband/rdma_cm: an event channel. Each write is a command for one of its
/// ids. librdmacm moves the QPs itself.
class CmFile final : public File {
public:
    explicit CmFile(Machine& machine)
        : machine_(machine), manager_(machine.network().connection_manager(machine.id())) {}
    CmFile(const CmFile&) = delete;
    CmFile& operator=(const CmFile&) = delete;
    ~CmFile() override {
        while (!ids_.empty()) {
            destroy(ids_.begin()->second);
        }
    }

    unsigned readiness() const override;
    std::uint64_t arrivals() const override { return arrivals_; }
    sim::Problem explain_wait() const override {
        const SocketAddress last = ids_.empty() ? SocketAddress{} : ids_.rbegin()->second.id->local;
        return {.id = "stuck-on-cm", .details = {{"address", last}}};
    }
    mode_t type() const override { return S_IFCHR; }
    dev_t device() const override;
    Reply write(Thread& thread, ByteView bytes) override;

private:
    struct Membership {
        IpAddress group{};
        std::uint64_t uid = 0;
        std::uint32_t events_reported = 0;
    };

    struct Context {
        CmEndpoint* id = nullptr;
        /// The library's name for it. A request has none until it is accepted.
        std::uint64_t uid = 0;
        int family = AF_INET;
        /// Of RDMA_PS_IB, which the library makes only to learn which commands there are.
        bool is_probe = false;
        bool is_ipv6_only = false;
        std::uint32_t events_reported = 0;
        std::map<std::uint32_t, Membership> groups{};
        /// The program has ended its connection, or has agreed to the end.
        bool has_disconnected = false;
        std::optional<Time> timewait_end{};
    };

    Context& find(std::uint32_t number);
    /// The same, for an id that a device has been chosen for.
    Context& find_bound(std::uint32_t number);
    void forward_events(CmEndpoint& id);
    std::size_t forget_events(const CmEndpoint& id) { return std::erase(pending_, id.number); }
    /// Records the call, charges it and makes it.
    void call(Thread& thread, const Context& context, trace::CmCalled event,
              const std::function<Errno(CmEndpoint&, sim::Cause)>& act);

    void create(const CmCommand& command);
    std::uint32_t destroy(Context& context);
    void get_event(const CmCommand& command);
    void migrate(const CmCommand& command);

    // id_commands.cpp
    void bind(const CmCommand& command);
    void listen(const CmCommand& command);
    void resolve_address(const CmCommand& command);
    void query(const CmCommand& command);
    void init_qp_attributes(const CmCommand& command);
    void set_option(const CmCommand& command);
    void agree(Thread& thread, Context& context, CmCall which, const rdma_ucm_conn_param& given);
    void accept(const CmCommand& command);
    void reject(const CmCommand& command);
    void disconnect(const CmCommand& command);
    void watch_timewait(Context& context);
    void end_timewaits();
    void join(const CmCommand& command);
    void leave(const CmCommand& command);

    Machine& machine_;
    sim::ConnectionManager& manager_;
    std::map<std::uint32_t, Context> ids_;
    /// For each unread event in turn, the id that has it.
    std::deque<CmIdNumber> pending_;
    /// The ids that are in TIMEWAIT, by its end.
    std::set<std::pair<Time, std::uint32_t>> timewaits_;
    std::uint64_t arrivals_ = 0;
};

} // namespace rdmalab::guest
