#pragma once

#include "verbs_api/completion_queue.hpp"
#include "verbs_api/memory.hpp"
#include "verbs_api/queue_pair.hpp"

#include <ranges>

namespace rdmalab {

struct QpOptions {
    QpType type = QpType::Rc;
    QpCapacity capacity{};
    const SharedReceiveQueue* srq = nullptr;
    bool signal_all = false;
};

/// `ibv_pd`: a QP can use only the regions, windows and address handles of its own domain.
class ProtectionDomain : public Handle {
public:
    using Handle::Handle;

    PdId id() const { return {number()}; }

    /// ibv_reg_mr.
    Result<MemoryRegion> register_memory(std::span<std::byte> memory, Flags<Access> access);
    Result<MemoryRegion> register_memory(void* address, std::size_t length, Flags<Access> access) {
        return register_memory(std::span(static_cast<std::byte*>(address), length), access);
    }
    /// The same, for an array, a vector, a string or a span. A temporary's memory is refused.
    template <std::ranges::contiguous_range Range>
        requires std::ranges::borrowed_range<Range>
    Result<MemoryRegion> register_memory(Range&& memory, Flags<Access> access) {
        const std::span items(memory);
        return register_memory(items.data(), items.size_bytes(), access);
    }

    /// ibv_create_qp. The two queues may be the same.
    Result<QueuePair> create_qp(const CompletionQueue& send_cq, const CompletionQueue& recv_cq,
                                const QpOptions& options = {});
    /// ibv_create_srq.
    Result<SharedReceiveQueue> create_srq(const SrqAttributes& attributes = {});
    /// ibv_create_ah.
    Result<AddressHandle> create_ah(const AddressVector& path);
    /// ibv_alloc_mw, of type 2.
    Result<MemoryWindow> allocate_window();
};

/// `ibv_context`. It closes when its last object is gone.
class Device {
public:
    explicit Device(std::shared_ptr<detail::Context> context) : context_(std::move(context)) {}

    /// The port and GID to use: an active port, and on RoCE a GID that can reach a peer.
    LocalPort port() const;
    /// Makes `port`, and so `connect`, use this one instead, as perftest's -i does.
    Result<> use_port(PortNumber number);
    /// The same for an entry of that port's GID table, as perftest's -x does.
    Result<> use_gid(std::uint8_t index);

    /// ibv_query_device, ibv_query_port, ibv_query_gid and ibv_query_pkey.
    DeviceAttributes query() const;
    Result<PortAttributes> query_port(PortNumber number) const;
    Result<Gid> query_gid(PortNumber number, std::uint8_t index) const;
    Result<PKey> query_pkey(PortNumber number, std::uint16_t index) const;
    /// ibv_query_gid_ex: also the RoCE version and the network interface. ENODATA if it is empty.
    Result<GidEntry> query_gid_entry(PortNumber number, std::uint8_t index) const;

    /// ibv_alloc_pd.
    Result<ProtectionDomain> allocate_pd();
    /// ibv_create_comp_channel.
    Result<CompletionChannel> create_channel();
    /// ibv_create_cq.
    Result<CompletionQueue> create_cq(std::uint32_t entries,
                                      const CompletionChannel* channel = nullptr);

    /// ibv_get_async_event and ibv_ack_async_event. Returns nothing if none comes in time.
    [[nodiscard]] std::optional<AsyncEvent> next_event(Duration timeout = forever);

private:
    std::shared_ptr<detail::Context> context_;
    std::optional<PortNumber> chosen_port_;
    std::optional<std::uint8_t> chosen_gid_;
};

} // namespace rdmalab
