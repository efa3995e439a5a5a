#pragma once

#include "sim/adapter/verbs/verbs.hpp"
#include "sim/host/process.hpp"

namespace rdmalab::sim {

/// A device as a blocking program uses it: each call takes its CPU time, then goes to `Verbs`.
class OpenDevice final : public driver::Device {
public:
    template <class T>
    using Outcome = driver::Outcome<T>;

    OpenDevice(Process& process, Adapter& adapter)
        : process_(process), adapter_(adapter), verbs_(adapter, process.owner()) {}
    OpenDevice(const OpenDevice&) = delete;
    OpenDevice& operator=(const OpenDevice&) = delete;
    ~OpenDevice() override;

    NodeId node() const override { return adapter_.id(); }
    LocalPort default_port() override;
    DeviceAttributes query_device() override { return verbs_.query_device(); }
    Outcome<PortAttributes> query_port(PortNumber port) override {
        return kernel().query_port(port);
    }
    Outcome<Gid> query_gid(PortNumber port, std::uint8_t index) override {
        return verbs_.query_gid(port, index);
    }
    Outcome<GidEntry> query_gid_entry(PortNumber port, std::uint8_t index) override {
        return verbs_.query_gid_entry(port, index);
    }
    Outcome<PKey> query_pkey(PortNumber port, std::uint16_t index) override {
        return verbs_.query_pkey(port, index);
    }

    Outcome<PdId> allocate_pd() override { return kernel().allocate_pd(); }
    Outcome<Region> register_memory(PdId pd, std::span<std::byte> memory,
                                    Flags<Access> access) override;
    Outcome<driver::CreatedMw> allocate_window(PdId pd) override {
        return kernel().allocate_window(pd);
    }
    Outcome<ChannelId> create_channel() override { return kernel().create_channel(); }
    Outcome<driver::CreatedCq> create_cq(std::uint32_t entries,
                                         std::optional<ChannelId> channel) override {
        return kernel().create_cq(entries, channel);
    }
    Outcome<driver::CreatedSrq> create_srq(PdId pd, const SrqAttributes& attributes) override {
        return kernel().create_srq(pd, attributes);
    }
    Outcome<AhId> create_ah(PdId pd, const AddressVector& path) override;
    Outcome<driver::CreatedQp> create_qp(const QpSetup& setup) override {
        return kernel().create_qp(setup);
    }
    Errno destroy(ObjectKind kind, std::uint32_t number) override;
    void abandon_region(MemoryKey lkey) override;

    Errno modify_qp(Qpn qp, const QpAttributes& change, Cause call) override;
    Outcome<driver::QpStatus> query_qp(Qpn qp) override;
    Errno arm_srq(SrqId srq, std::uint32_t limit) override { return kernel().arm_srq(srq, limit); }
    Outcome<SrqAttributes> query_srq(SrqId srq) override { return kernel().srq(srq).attributes; }
    Errno attach_multicast(Qpn qp, const Gid& group, Lid lid) override {
        return kernel().attach_multicast(qp, group, lid);
    }
    Errno detach_multicast(Qpn qp, const Gid& group, Lid /*lid*/) override {
        return verbs_.detach_multicast(qp, group);
    }

    Posted post_send(Qpn qp, std::span<const SendRequest> requests,
                     std::span<const Cause> calls) override;
    Posted post_receive(Qpn qp, std::span<const ReceiveRequest> requests,
                        std::span<const Cause> calls) override;
    Posted post_receive(SrqId srq, std::span<const ReceiveRequest> requests,
                        std::span<const Cause> calls) override;

    std::optional<driver::Polled> poll(CqId cq, Duration timeout) override;
    std::optional<CqId> next_cq_event(ChannelId channel, Duration timeout) override;
    std::optional<AsyncEvent> next_async_event(Duration timeout) override;
    Errno arm_cq(CqId cq, bool solicited_only) override;

    // For programs that reach more of the device than verbs_api does.
    Verbs& verbs() { return verbs_; }
    /// Pays for a system call first.
    Verbs& kernel();
    /// Pays for a system call that pins this many bytes.
    void spend_on_pinning(std::uint64_t length);
    Problem explain_empty(CqId cq) const;
    Problem explain_silent(ChannelId channel) const;

private:
    /// Sleeps while ARP runs. Nothing on InfiniBand, or for a path that will be refused anyway.
    Outcome<std::optional<MacAddress>> await_next_hop(const AddressVector& path, Cause call);
    /// The CPU's time on the data path, which counts towards this adapter's load.
    void spend(trace::CpuWork work, Duration duration);
    /// `more` is CPU time beyond that of writing each request.
    template <class Request, class Post>
    Posted post_each(std::span<const Request> requests, std::span<const Cause> calls, Duration more,
                     Post post);

    Process& process_;
    Adapter& adapter_;
    Verbs verbs_;
    std::map<MemoryKey, Address> mapped_;
};

} // namespace rdmalab::sim
