#pragma once

#include "sim/adapter/verbs/verbs.hpp"

namespace rdmalab::sim {

/// The UD QP of an IPoIB interface, with its buffers. It is an ordinary client of the adapter.
class IpoibQp {
public:
    // The sizes of Linux's rings.
    static constexpr std::uint32_t send_slots = 128;
    static constexpr std::uint32_t receive_slots = 256;

    class Listener {
    public:
        virtual ~Listener() = default;
        /// `datagram` begins with IPoIB's header.
        virtual void on_datagram(ByteView datagram, Cause cause) = 0;
        virtual void on_slot_free(std::uint32_t slot, Cause cause) = 0;
    };

    IpoibQp(Adapter& adapter, Port& port, Listener& listener);
    IpoibQp(const IpoibQp&) = delete;
    IpoibQp& operator=(const IpoibQp&) = delete;

    Qpn number() const { return number_; }
    /// Takes the group's Q_Key, and listens to the group instead of any earlier one.
    void attach(const Gid& group, Lid lid, QKey qkey);

    bool has_slot() const { return !free_slots_.empty(); }
    /// Returns the slot that the datagram is in until the listener hears that it is free.
    std::uint32_t send(Bytes datagram, const AddressVector& path, Qpn to, Cause cause);

private:
    /// Each slot holds only what was last written to it.
    class Buffers final : public AddressSpace {
    public:
        static constexpr std::uint64_t stride = 2 * page_size;
        static constexpr std::uint32_t count = send_slots + receive_slots;
        static Address address_of(std::uint32_t slot) { return {base + slot * stride}; }

        bool read(Address address, std::span<std::byte> into) override;
        bool write(Address address, ByteView from) override;
        Bytes& operator[](std::uint32_t slot) { return slots_[slot]; }

    private:
        /// Where x86-64 Linux maps its memory.
        static constexpr std::uint64_t base = 0xffff'8880'0000'0000;

        std::span<std::byte> reach(Address address, std::size_t length);

        std::vector<Bytes> slots_{count};
    };

    void post_receive(std::uint32_t slot);
    void poll();

    Port& port_;
    Listener& listener_;
    Buffers buffers_;
    Owner owner_{.memory = buffers_};
    Verbs verbs_;
    MemoryKey lkey_{};
    CqId cq_{};
    Qpn number_{};
    QKey qkey_{};
    std::optional<Gid> group_;
    std::vector<std::uint32_t> free_slots_;
};

} // namespace rdmalab::sim
