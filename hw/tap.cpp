#include "hw/tap.hpp"

#include "core/wire/roce.hpp"

#include <linux/filter.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <cstring>

namespace rdmalab::hw {
namespace {

/// More than the largest path MTU with all its headers.
constexpr std::uint32_t longest_frame = 8192;
constexpr int socket_buffer = 64 << 20;

/// "outbound and udp dst port 4791", for IP headers without options, which is how rdma_rxe sends.
/// These lines are all that libpcap would save. A jump skips so many if equal, and if not.
auto roce_filter() {
    const auto load = [](int width, int offset) {
        return sock_filter{static_cast<std::uint16_t>(BPF_LD | BPF_ABS | width), 0, 0,
                           static_cast<std::uint32_t>(offset)};
    };
    const auto jump = [](std::uint32_t value, std::uint8_t equal, std::uint8_t different) {
        return sock_filter{BPF_JMP | BPF_JEQ | BPF_K, equal, different, value};
    };
    const auto keep = [](std::uint32_t bytes) { return sock_filter{BPF_RET | BPF_K, 0, 0, bytes}; };
    return std::array{load(BPF_W, SKF_AD_OFF + SKF_AD_PKTTYPE),
                      jump(PACKET_OUTGOING, 0, 12),
                      load(BPF_H, 12),
                      jump(ETH_P_IP, 0, 4),
                      load(BPF_B, ETH_HLEN + 9),
                      jump(IPPROTO_UDP, 0, 8),
                      load(BPF_H, ETH_HLEN + 22),
                      jump(wire::roce_udp_port, 5, 6),
                      jump(ETH_P_IPV6, 0, 5),
                      load(BPF_B, ETH_HLEN + 6),
                      jump(IPPROTO_UDP, 0, 3),
                      load(BPF_H, ETH_HLEN + 42),
                      jump(wire::roce_udp_port, 0, 1),
                      keep(longest_frame),
                      keep(0)};
}

template <class T>
bool set_option(int socket, int name, const T& value) {
    return setsockopt(socket, SOL_SOCKET, name, &value, sizeof value) == 0;
}

Duration age_of(msghdr& message) {
    const cmsghdr* const header = CMSG_FIRSTHDR(&message);
    if (header == nullptr || header->cmsg_type != SCM_TIMESTAMPNS) {
        return {};
    }
    timespec stamp{};
    std::memcpy(&stamp, CMSG_DATA(header), sizeof stamp);
    const auto sent = std::chrono::seconds(stamp.tv_sec) + std::chrono::nanoseconds(stamp.tv_nsec);
    // The stamp is the wall clock's, which may have been set since.
    const std::chrono::nanoseconds age = std::chrono::system_clock::now().time_since_epoch() - sent;
    return age < 0s || age > 24h ? Duration() : age;
}

} // namespace

tl::expected<std::unique_ptr<Tap>, Errno> Tap::open() {
    // With no protocol it hears nothing until it is bound, and by then it has its filter.
    const int opened = socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (opened < 0) {
        return tl::make_unexpected(static_cast<Errno>(errno));
    }
    auto tap = std::make_unique<Tap>(Descriptor(opened));
    if (!set_option(opened, SO_RCVBUFFORCE, socket_buffer)) {
        set_option(opened, SO_RCVBUF, socket_buffer);
    }
    auto filter = roce_filter();
    sockaddr_ll everywhere{};
    everywhere.sll_family = AF_PACKET;
    everywhere.sll_protocol = htons(ETH_P_ALL);
    if (!set_option(opened, SO_ATTACH_FILTER, sock_fprog{filter.size(), filter.data()}) ||
        !set_option(opened, SO_TIMESTAMPNS, 1) ||
        bind(opened, reinterpret_cast<sockaddr*>(&everywhere), sizeof everywhere) != 0) {
        return tl::make_unexpected(static_cast<Errno>(errno));
    }
    return tap;
}

Tap::Tap(Descriptor socket) : socket_(std::move(socket)), buffer_(longest_frame) {}

std::optional<Tap::Frame> Tap::next() {
    sockaddr_ll source{};
    iovec into{.iov_base = buffer_.data(), .iov_len = buffer_.size()};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(timespec))> control{};
    msghdr message{.msg_name = &source,
                   .msg_namelen = sizeof source,
                   .msg_iov = &into,
                   .msg_iovlen = 1,
                   .msg_control = control.data(),
                   .msg_controllen = control.size(),
                   .msg_flags = 0};
    const ssize_t length = recvmsg(socket_.get(), &message, 0);
    if (length < 0) {
        return std::nullopt;
    }
    return Frame{.interface = static_cast<unsigned>(source.sll_ifindex),
                 .age = age_of(message),
                 .bytes = ByteView(buffer_).first(length)};
}

std::uint64_t Tap::take_losses() const {
    tpacket_stats statistics{};
    socklen_t size = sizeof statistics;
    getsockopt(socket_.get(), SOL_PACKET, PACKET_STATISTICS, &statistics, &size);
    return statistics.tp_drops;
}

} // namespace rdmalab::hw
