#pragma once

#include "core/fabric/fabric.hpp"

#include <memory>

namespace rdmalab::sim {

/// Names a QP in the whole fabric.
struct QpName {
    NodeId node{};
    Qpn qp{};

    std::uint64_t key() const { return std::uint64_t{node.value} << 32U | qp.value; }
    friend auto operator<=>(const QpName&, const QpName&) = default;
};

/// Which work requests a process can know to have been carried out: a vector clock, with an
/// entry for each send queue. Copies are cheap, since they share their contents.
class Knowledge {
public:
    bool includes(QpName queue, std::uint64_t request) const;
    /// That request, and all before it in its queue.
    void learn(QpName queue, std::uint64_t request);
    void learn(const Knowledge& other);

private:
    struct Entry {
        QpName queue;
        std::uint64_t request;
    };

    std::vector<Entry>& own_entries();

    std::shared_ptr<std::vector<Entry>> entries_; ///< Sorted by queue.
};

} // namespace rdmalab::sim
