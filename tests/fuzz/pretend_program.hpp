#pragma once

#include "sim/guest/kernel/kernel.hpp"
#include "sim/guest/machine.hpp"

namespace rdmalab::fuzz {

/// A guest on h0 of two hosts, with no process behind it. Its system calls go straight to their
/// handlers, and one that they pass on is dropped. So nothing reaches a real file or socket.
class PretendProgram {
public:
    /// All of its memory.
    static constexpr std::uint32_t memory_start = 0x1000'0000;
    static constexpr std::uint32_t memory_size = 0x1'0000;

    struct Call {
        /// `open` takes an index into `devices` for its path.
        long number = 0;
        std::array<std::uint32_t, 6> arguments{};
        /// Put at the start of its memory first.
        std::string data{};
    };
    static constexpr std::array devices{"uverbs0", "rdma_cm", "umad0", "issm0"};

    explicit PretendProgram(LinkLayer layer);
    PretendProgram(const PretendProgram&) = delete;
    PretendProgram& operator=(const PretendProgram&) = delete;
    ~PretendProgram();

    /// Returns a result, or an errno below 0. A call that waits for long is interrupted.
    std::int64_t make(const Call& call);

    guest::Memory& memory() { return process_.memory(); }
    sim::Simulation& simulation() { return *simulation_; }

private:
    /// It is really mapped, since registering memory looks in /proc.
    class Pages final : public sim::AddressSpace {
    public:
        Pages();
        Pages(const Pages&) = delete;
        Pages& operator=(const Pages&) = delete;
        ~Pages() override;

        bool read(Address address, std::span<std::byte> into) override;
        bool write(Address address, ByteView from) override;

    private:
        std::byte* find(Address address, std::size_t size) const;

        std::byte* start_;
    };

    guest::Reply serve(const Call& call);
    int take_descriptor(int ours);
    void live();
    bool finishes_call();

    Pages pages_;
    std::unique_ptr<sim::Simulation> simulation_;
    guest::Descriptors descriptors_;
    guest::Machine machine_{simulation_->network(), HostId{0}, descriptors_};
    guest::Kernel kernel_{*simulation_, {}, descriptors_};
    guest::Launch launch_{machine_};
    guest::Process process_;
    guest::Thread thread_{process_, [this](int ours) { return take_descriptor(ours); }};
    std::map<int, Descriptor> open_;
    /// 0 while it has no fiber.
    std::size_t task_ = 0;
    sim::Signal called_;
    /// Null between calls.
    const Call* call_ = nullptr;
    guest::Reply reply_;
};

} // namespace rdmalab::fuzz
