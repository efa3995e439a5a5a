#pragma once

#include "hw/ibverbs/table.hpp"
#include "hw/station.hpp"
#include "verbs_api/driver.hpp"

#include <rdma/rdma_cma.h>

#include <set>

namespace rdmalab::hw::ibverbs {

/// librdmacm, with ids that have no QP of their own and an event channel each.
class ConnectionManager final : public driver::ConnectionManager {
public:
    explicit ConnectionManager(Station& station);

    driver::Outcome<CmIdNumber> create_id(QpType type) override;
    void destroy_id(CmIdNumber id) override;

    Errno bind(CmIdNumber id, SocketAddress address) override;
    Errno listen(CmIdNumber id) override;
    Errno resolve_address(CmIdNumber id, SocketAddress peer, IpAddress source) override;
    Errno resolve_route(CmIdNumber id) override;
    SocketAddress local_address(CmIdNumber id) override;
    std::string device_name(CmIdNumber id) override;
    driver::Outcome<QpAttributes> qp_attributes(CmIdNumber id, QpState state) override;

    Errno connect(CmIdNumber id, Qpn qp, const ConnectionParameters& parameters,
                  trace::Cause call) override;
    Errno establish(CmIdNumber id) override;
    Errno accept(CmIdNumber id, Qpn qp, const ConnectionParameters& parameters,
                 trace::Cause call) override;
    Errno reject(CmIdNumber id, ByteView private_data, trace::Cause call) override;
    Errno disconnect(CmIdNumber id, trace::Cause call) override;
    Errno join_multicast(CmIdNumber id, IpAddress group) override;
    Errno leave_multicast(CmIdNumber id, IpAddress group) override;

    std::optional<CmEvent> next_event(CmIdNumber id, Duration timeout) override;

private:
    /// Passes `error` on, with a finding if it is one.
    Errno checked(std::string_view verb, Errno error, trace::Cause call = {}) const;
    /// The same, for a call whose outcome the kernel will report as an event.
    Errno begun(CmIdNumber id, std::string_view verb, Errno error, trace::Cause call = {});
    /// For the calls in which librdmacm would follow a null pointer. It reports the finding.
    bool lacks_device(CmIdNumber id, trace::Cause call = {}) const;
    /// Returns whether an event was owed before.
    bool set_owed(CmIdNumber id, bool owed);

    CmIdNumber adopt(rdma_cm_id* id);
    /// Moves the id of a connection request from its listener's channel to one of its own.
    driver::Outcome<CmIdNumber> adopt_request(rdma_cm_id* id);

    Station& station_;
    Table<rdma_cm_id> ids_;
    std::atomic<std::uint32_t> last_id_ = 0;
    std::mutex owed_mutex_;
    std::set<CmIdNumber> owed_;
};

} // namespace rdmalab::hw::ibverbs
