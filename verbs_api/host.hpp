#pragma once

#include "verbs_api/cm.hpp"
#include "verbs_api/gpu.hpp"
#include "verbs_api/socket.hpp"

#include <functional>
#include <ranges>

namespace rdmalab {

namespace detail {
class Census;
}
namespace driver {
class Host;
}
namespace trace {
class Recorder;
}

/// What can be sent out of band as it lies in memory. A pointer, a span or a string_view cannot:
/// it would mean nothing on another machine.
template <class T>
concept PlainData =
    std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !std::ranges::borrowed_range<T>;

/// What a program has besides verbs: its host's devices, a clock, and a way to talk to its peers
/// before any QP is connected.
class Host {
public:
    Host(const Host&) = delete;
    Host& operator=(const Host&) = delete;

    const std::string& name() const;

    /// ibv_get_device_list.
    std::vector<std::string> devices();
    /// ibv_open_device. With no name, it opens the host's first device that has an active port.
    Result<Device> open_device(std::string_view device_name = {});

    /// The host's IPv4 interfaces. Those of its usual RDMA device come first.
    std::vector<NetworkInterface> interfaces();
    /// rdma_create_id: RC to connect, or UD for multicast.
    Result<CmId> create_cm_id(QpType type = QpType::Rc);

    /// socket(AF_INET, type, 0).
    Result<Socket> open_socket(SocketType type = SocketType::Stream);
    /// The round trip of an ICMP echo with `bytes` of data. No answer is ETIMEDOUT.
    Result<Duration> ping(IpAddress peer, std::uint32_t bytes = 56, Duration timeout = 1s);

    Time now();
    /// How long the program has kept a CPU busy, in the kernel too, as `getrusage` tells.
    /// What interrupts cost is not part of it.
    Duration cpu_time() const;
    void sleep_for(Duration duration);
    /// Waits while the host's one disk, at `rate`, reads what is to be sent: an adapter takes its
    /// data only from memory. On hardware it fails with EOPNOTSUPP.
    Result<> read_disk(std::uint64_t bytes, DataRate rate);
    /// cudaMalloc, on the host's simulated GPU. On hardware it fails with EOPNOTSUPP.
    Result<GpuBuffer> allocate_gpu_memory(std::size_t bytes);
    /// Waits until an RDMA write makes `ready` true, and returns whether one did in time.
    /// A bare loop would never see it in the simulator, where time passes only inside calls.
    bool wait_for_memory(const std::function<bool()>& ready, Duration timeout = forever);

    // Out of band, where real programs use a TCP socket. An unknown peer is an InputError.
    void send_bytes(std::string_view peer, ByteView message);
    Bytes receive_bytes(std::string_view peer);

    template <PlainData T>
    void send(std::string_view peer, const T& value) {
        send_bytes(peer, std::as_bytes(std::span(&value, 1)));
    }

    template <PlainData T>
    T receive(std::string_view peer) {
        T value{};
        receive_into(peer, std::as_writable_bytes(std::span(&value, 1)));
        return value;
    }

    /// Sends `mine`, and returns what the peer sent.
    template <PlainData T>
    T exchange(std::string_view peer, const T& mine) {
        send(peer, mine);
        return receive<T>(peer);
    }

    /// Returns once the peer has called it too.
    void barrier(std::string_view peer);

private:
    friend class Backend;
    friend class CmId;
    friend class Socket;

    Host(HostId id, driver::Host& driver, trace::Recorder& recorder);

    void report_leaks();
    void receive_into(std::string_view peer, std::span<std::byte> value);

    HostId id_;
    driver::Host& driver_;
    trace::Recorder& recorder_;
    std::shared_ptr<detail::Census> census_;
};

} // namespace rdmalab
