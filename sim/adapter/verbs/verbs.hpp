#pragma once

#include "sim/adapter/adapter.hpp"
#include "verbs_api/driver.hpp"

namespace rdmalab::sim {

/// Device for the events of a port.
ObjectKind subject_of(AsyncEventType type);

/// The verbs of one open device, as the kernel and the provider library carry them out. Every
/// call returns at once; the owner's signal says when to look again.
class Verbs {
public:
    template <class T>
    using Outcome = driver::Outcome<T>;

    Verbs(Adapter& adapter, Owner& owner);
    Verbs(const Verbs&) = delete;
    Verbs& operator=(const Verbs&) = delete;
    /// Destroys what the process has left, as the kernel does when a device is closed.
    ~Verbs();

    Adapter& adapter() const { return adapter_; }
    DeviceAttributes query_device() const;
    Outcome<PortAttributes> query_port(PortNumber number) const;
    Outcome<Gid> query_gid(PortNumber number, std::uint8_t index) const;
    Outcome<GidEntry> query_gid_entry(PortNumber number, std::uint8_t index) const;
    Outcome<PKey> query_pkey(PortNumber number, std::uint16_t index) const;

    Outcome<PdId> allocate_pd();
    /// For `pages`, see KeyTable::Entry. They must outlast the region.
    Outcome<Region> register_memory(PdId pd, Address address, std::uint64_t length,
                                    Flags<Access> access, AddressSpace* pages = nullptr);
    /// The region keeps its key. If that is refused, it stays as it was.
    Errno reregister_memory(MemoryKey key, PdId pd, Address address, std::uint64_t length,
                            Flags<Access> access, AddressSpace* pages);
    Outcome<driver::CreatedMw> allocate_window(PdId pd, bool is_type_1 = false);
    ChannelId create_channel();
    Outcome<driver::CreatedCq> create_cq(std::uint32_t entries, std::optional<ChannelId> channel);
    /// Gives the capacity that it then has.
    Outcome<std::uint32_t> resize_cq(CqId id, std::uint32_t entries);
    Outcome<driver::CreatedSrq> create_srq(PdId pd, SrqAttributes attributes);
    /// `next_hop` is for RoCE: see `Path::from`.
    Outcome<AhId> create_ah(PdId pd, const AddressVector& vector,
                            std::optional<MacAddress> next_hop = {});
    Outcome<driver::CreatedQp> create_qp(QpSetup setup);
    Errno destroy(ObjectKind kind, std::uint32_t number);

    QueuePair& qp(Qpn number) const { return objects_.qps[number]; }
    CompletionQueue& cq(CqId id) const { return objects_.cqs[id]; }
    ReceiveQueue& srq(SrqId id) const { return objects_.srqs[id]; }
    Channel& channel(ChannelId id) const { return objects_.channels[id]; }
    Fifo<AsyncEvent>& events() { return opening_.events; }

    Errno arm_srq(SrqId id, std::uint32_t limit);
    Errno attach_multicast(Qpn number, const Gid& group, Lid lid);
    Errno detach_multicast(Qpn number, const Gid& group);
    /// The doorbell is rung apart, once for a list.
    Errno post_send(QueuePair& sender, const SendRequest& request, Cause call) const;
    /// Takes the oldest completion, and frees the slots that it stands for.
    std::optional<driver::Polled> poll(CqId id);

    static std::uint64_t pages_in(Address address, std::uint64_t length);

private:
    tl::unexpected<Errno> refuse(Errno error, Problem problem) const;
    std::optional<Problem> check_gid_index(PortNumber number, std::uint8_t index) const;
    std::optional<Problem> check_count(ObjectKind kind, std::size_t existing,
                                       std::uint32_t most) const;
    /// `released` bytes are unpinned as these are pinned.
    Errno check_region(Address address, std::uint64_t length, Flags<Access> access,
                       AddressSpace* pages, std::uint64_t released) const;
    Outcome<std::uint32_t> cq_capacity_for(std::uint32_t entries) const;
    std::optional<Problem> users_of(ObjectKind kind, std::uint32_t number) const;
    void adopt(ObjectKind kind, std::uint32_t number, std::optional<PdId> pd = {});
    void remove(ObjectKind kind, std::uint32_t number);
    void remove_qp(QueuePair& doomed);
    void remove_key(MemoryKey key);

    Adapter& adapter_;
    Adapter::Objects& objects_;
    Opening opening_;
    /// Each object made here, with the domain that it counts against.
    std::map<std::pair<ObjectKind, std::uint32_t>, std::optional<PdId>> owned_;
};

} // namespace rdmalab::sim
