#pragma once

#include "sim/adapter/verbs/verbs.hpp"
#include "sim/traffic/route_finder.hpp"

namespace rdmalab::sim {

/// The traffic generator's process on one adapter. Its memory is not backed: it only tells each
/// buffer's watcher how much has been written.
class alignas(host_cache_line) RdmaEndpoint final : private AddressSpace {
public:
    RdmaEndpoint(Adapter& adapter, const Port& port);

    Verbs& verbs() { return verbs_; }
    /// Each of these records its call, as a program's handles would.
    driver::Outcome<Region> make_buffer(std::uint32_t length, Stream::Watcher* watcher);
    driver::Outcome<QueuePair*> make_qp(std::uint32_t depth);

private:
    bool read(Address /*address*/, std::span<std::byte> /*into*/) override { return true; }
    bool write(Address address, ByteView from) override;
    bool is_backed() const override { return false; }
    void prefetch_for_write() const override { prefetch(last_.watcher); }

    const Adapter& adapter_;
    /// The buffer that was last written, as most likely the next will be.
    struct {
        std::uint64_t number = UINT64_MAX;
        Stream::Watcher* watcher = nullptr;
    } last_;
    Owner owner_{.memory = *this};
    Verbs verbs_;
    PdId pd_;
    /// By buffer.
    std::vector<Stream::Watcher*> watchers_;
};

/// WRITEs on an RC QP, posted and polled by a core of its own.
class RdmaStream final : public Stream {
public:
    RdmaStream(Watcher& watcher, const traffic::Flow& flow, const traffic::QpSettings& settings);

    /// If a verb is refused, it has left a finding and this returns false.
    bool connect(RdmaEndpoint& sender, RdmaEndpoint& receiver, const PortPair& ports);

    /// The sender's, once it is connected.
    const QueuePair& qp() const { return *qp_; }
    SendRequest write_of(std::uint32_t length) const;
    bool is_connected() const override { return qp_ != nullptr; }
    void send(std::uint64_t bytes) override;
    Framing framing() const override { return framing_; }
    traffic::Effort effort() const override;

private:
    bool bring_up(QueuePair& qp, const Port& port, const QueuePair& peer, const Port& peer_port,
                  Mtu mtu) const;
    void spend(Duration duration);
    void post_later();
    void post();
    void poll();

    Watcher& watcher_;
    const traffic::Flow& flow_;
    const traffic::QpSettings& settings_;
    Verbs* verbs_ = nullptr;
    QueuePair* qp_ = nullptr;
    Region source_;
    Region target_;
    Framing framing_;
    Backlog unposted_;
    std::uint32_t in_flight_ = 0;
    bool is_posting_ = false;
    bool has_failed_ = false;
    Time core_free_{};
    Duration cpu_{};
};

} // namespace rdmalab::sim
