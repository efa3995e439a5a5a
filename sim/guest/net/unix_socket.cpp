// AF_UNIX. It takes no simulated time, and joins programs of one run on any of its hosts.

#include "sim/guest/net/socket.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>
#include <deque>

namespace rdmalab::guest {
namespace {

/// About what Linux charges a sender for a message besides its bytes.
constexpr std::size_t message_overhead = 768;

ucred credentials_of(const Thread& thread) {
    return {thread.process().pid(), ::geteuid(), ::getegid()};
}

std::string real_socket_path(const Thread& thread, const std::string& name) {
    const std::string& folder = thread.process().tree_folder;
    return name.starts_with('/')
               ? name
               : (folder.empty() ? real_path_of(thread, AT_FDCWD) : folder) + "/" + name;
}

/// Hosts share this machine's files, and each has abstract names of its own.
std::string key_of_name(const Thread& thread, const std::string& name) {
    if (name.starts_with('\0')) {
        return thread.machine().name() + name;
    }
    struct stat status{};
    checked(::stat(real_socket_path(thread, name).c_str(), &status));
    return fmt::format("{}:{}", status.st_dev, status.st_ino);
}

/// As in `sun_path`: a path, a zero and then anything, or nothing.
std::string unix_name_in(ByteView address) {
    succeed(address.size() > sizeof(sockaddr_un) || family_of(address) != AF_UNIX ? Errno::Invalid
                                                                                  : Errno::Ok);
    const ByteView path = address.subspan(sizeof(sa_family_t));
    const std::string name(reinterpret_cast<const char*>(path.data()), path.size());
    return name.starts_with('\0') ? name : name.substr(0, name.find('\0'));
}

Bytes unix_address_of(const std::string& name) {
    const bool is_path = !name.empty() && !name.starts_with('\0');
    Bytes address = packed(sa_family_t{AF_UNIX});
    std::ranges::copy(std::as_bytes(std::span(name.c_str(), name.size() + (is_path ? 1 : 0))),
                      std::back_inserter(address));
    return address;
}

class UnixSocket final : public Socket {
public:
    UnixSocket(Thread& maker, int socket_type);
    UnixSocket(const UnixSocket&) = delete;
    UnixSocket& operator=(const UnixSocket&) = delete;
    ~UnixSocket() override;
    static void join(UnixSocket& a, UnixSocket& b);

    unsigned readiness() const override;
    std::uint64_t arrivals() const override { return arrivals_; }
    sim::Problem explain_wait() const override { return {.id = "stuck-on-unix-socket"}; }

    void bind(Thread& thread, ByteView address) override;
    void listen(Thread& thread, int backlog) override;
    void connect(Thread& thread, ByteView address) override;
    std::pair<std::shared_ptr<Socket>, Bytes> accept(Thread& thread) override;
    void shutdown(Thread& thread, Shutdown how) override;
    Bytes own_name() const override { return unix_address_of(name_); }
    Bytes peer_name() const override {
        return peer_name_ ? unix_address_of(*peer_name_) : throw CallFailed{ENOTCONN};
    }
    std::size_t send(Thread& thread, ByteView data, ByteView to, int flags) override {
        return send_with_control(thread, data, to, flags, {});
    }
    std::size_t send_with_control(Thread& thread, ByteView data, ByteView to, int flags,
                                  ByteView control) override;
    Received receive(Thread& thread, std::size_t room, int flags) override;
    Bytes option(Thread& thread, OptionName name) override;

private:
    struct Message {
        Bytes bytes{};
        /// The sender's name.
        std::string from{};
        std::vector<Right> rights{};
        ucred sender{};
    };

    Errno take_error() override { return std::exchange(error_, Errno::Ok); }
    std::size_t unread() const override {
        return is_datagram() && !inbox_.empty() ? inbox_.front().bytes.size()
                                                : held_ - inbox_.size() * message_overhead;
    }

    bool is_stream() const { return kind().type == SOCK_STREAM; }
    bool is_datagram() const { return kind().type == SOCK_DGRAM; }
    std::size_t send_buffer() const {
        return static_cast<std::size_t>(setting({SOL_SOCKET, SO_SNDBUF}));
    }
    std::shared_ptr<UnixSocket> reach(Thread& thread, ByteView address) const;
    void await_until(Thread& thread, Duration timeout, const std::function<bool()>& ready);
    bool has_room_at(const std::weak_ptr<UnixSocket>& to) const;
    std::size_t send_some(Thread& thread, ByteView bytes, int flags,
                          const std::weak_ptr<UnixSocket>& to, std::vector<Right>& rights);
    /// A stream gives at most `size` bytes, and the others a whole message.
    Message take(Thread& thread, std::size_t size, int flags);
    Message take_stream(std::size_t size, bool peeks);

    Descriptors& descriptors_;
    ucred owner_;
    std::string name_;
    std::weak_ptr<UnixSocket> peer_;
    /// Nothing until it is connected.
    std::optional<std::string> peer_name_;
    ucred peer_owner_{0, ~uid_t{}, ~gid_t{}};
    bool can_receive_ = true;
    bool can_send_ = true;
    Errno error_ = Errno::Ok;
    std::deque<Message> inbox_;
    /// What that takes up of its senders' buffers.
    std::size_t held_ = 0;
    std::uint64_t arrivals_ = 0;
    std::optional<std::size_t> backlog_;
    std::deque<std::shared_ptr<UnixSocket>> unaccepted_;
};

UnixSocket::UnixSocket(Thread& maker, int socket_type)
    : Socket(maker.machine(), {AF_UNIX, socket_type, 0}),
      descriptors_(maker.machine().descriptors()), owner_(credentials_of(maker)) {
    if (!is_stream() && !is_datagram() && socket_type != SOCK_SEQPACKET) {
        throw CallFailed{ESOCKTNOSUPPORT};
    }
}

UnixSocket::~UnixSocket() {
    if (const auto peer = peer_.lock(); peer && !is_datagram()) {
        peer->can_send_ = peer->can_receive_ = false;
        peer->error_ = inbox_.empty() ? Errno::Ok : Errno::ConnectionReset;
    }
    descriptors_.notify();
}

void UnixSocket::join(UnixSocket& a, UnixSocket& b) {
    for (const auto& [one, other] : {std::pair(&a, &b), std::pair(&b, &a)}) {
        one->peer_ = std::static_pointer_cast<UnixSocket>(other->shared_from_this());
        one->peer_name_ = other->name_;
        one->peer_owner_ = other->owner_;
    }
}

unsigned UnixSocket::readiness() const {
    if (backlog_) {
        return unaccepted_.empty() && can_receive_ ? 0 : POLLIN;
    }
    const bool is_down = (!can_receive_ && !can_send_) || (!is_datagram() && !peer_name_);
    return (inbox_.empty() ? 0U : POLLIN) | (can_receive_ ? 0U : POLLIN | POLLRDHUP) |
           (has_room_at(peer_) ? POLLOUT : 0U) | (is_down ? POLLHUP : 0U) |
           (error_ != Errno::Ok ? POLLERR : 0U);
}

void UnixSocket::bind(Thread& thread, ByteView address) {
    std::string name = unix_name_in(address);
    succeed(name_.empty() ? Errno::Ok : Errno::Invalid);
    std::erase_if(descriptors_.bound, [](const auto& entry) { return entry.second.expired(); });
    if (name.empty()) {
        name = '\0' + fmt::format("{:05x}", inode);
    }
    if (!name.starts_with('\0')) {
        if (::mknod(real_socket_path(thread, name).c_str(), S_IFSOCK | 0777, 0) != 0) {
            throw CallFailed{errno == EEXIST ? EADDRINUSE : errno};
        }
    } else if (descriptors_.bound.contains(key_of_name(thread, name))) {
        throw CallFailed{EADDRINUSE};
    }
    descriptors_.bound[key_of_name(thread, name)] = weak_from_this();
    name_ = std::move(name);
}

void UnixSocket::listen(Thread& /*thread*/, int backlog) {
    if (is_datagram() || name_.empty() || peer_name_) {
        throw CallFailed{is_datagram() ? EOPNOTSUPP : EINVAL};
    }
    backlog_ = std::min<unsigned>(static_cast<unsigned>(backlog), SOMAXCONN);
}

std::shared_ptr<UnixSocket> UnixSocket::reach(Thread& thread, ByteView address) const {
    const auto entry = descriptors_.bound.find(key_of_name(thread, unix_name_in(address)));
    if (entry == descriptors_.bound.end() || entry->second.expired()) {
        throw CallFailed{ECONNREFUSED};
    }
    auto found = std::static_pointer_cast<UnixSocket>(entry->second.lock());
    if (found->kind().type != kind().type) {
        throw CallFailed{EPROTOTYPE};
    }
    return found;
}

void UnixSocket::connect(Thread& thread, ByteView address) {
    const std::weak_ptr<UnixSocket> target = reach(thread, address);
    if (is_datagram()) {
        peer_ = target;
        peer_name_ = target.lock()->name_;
        return;
    }
    await_until(thread, patience(0, false), [&] {
        const auto listener = target.lock();
        return !listener || listener->unaccepted_.size() <= listener->backlog_.value_or(0);
    });
    const auto listener = target.lock();
    if (peer_name_ || backlog_) {
        throw CallFailed{peer_name_ ? EISCONN : EINVAL};
    }
    if (!listener || !listener->backlog_ || !listener->can_receive_) {
        throw CallFailed{ECONNREFUSED};
    }
    const auto accepted = std::make_shared<UnixSocket>(thread, kind().type);
    accepted->name_ = listener->name_;
    accepted->owner_ = listener->owner_;
    // It inherits no other option.
    accepted->set_option(thread, {SOL_SOCKET, SO_PASSCRED},
                         packed(listener->setting({SOL_SOCKET, SO_PASSCRED})));
    join(*this, *accepted);
    listener->unaccepted_.push_back(accepted);
    ++listener->arrivals_;
    descriptors_.notify();
}

std::pair<std::shared_ptr<Socket>, Bytes> UnixSocket::accept(Thread& thread) {
    await_until(thread, patience(0, true), [&] { return !backlog_ || readiness() != 0; });
    if (unaccepted_.empty()) {
        throw CallFailed{is_datagram() ? EOPNOTSUPP : EINVAL};
    }
    const auto accepted = std::move(unaccepted_.front());
    unaccepted_.pop_front();
    descriptors_.notify();
    return {accepted, accepted->peer_name()};
}

void UnixSocket::shutdown(Thread& /*thread*/, Shutdown how) {
    can_receive_ &= how == Shutdown::Write;
    can_send_ &= how == Shutdown::Read;
    if (const auto peer = peer_.lock(); peer && !is_datagram()) {
        peer->can_receive_ &= can_send_;
        peer->can_send_ &= can_receive_;
    }
    descriptors_.notify();
}

Bytes UnixSocket::option(Thread& thread, OptionName name) {
    switch (name.first == SOL_SOCKET ? name.second : 0) {
    case SO_ACCEPTCONN: return packed(backlog_ ? 1 : 0);
    case SO_PEERCRED: return packed(peer_owner_);
    default: return Socket::option(thread, name);
    }
}

void UnixSocket::await_until(Thread& thread, Duration timeout, const std::function<bool()>& ready) {
    if (!descriptors_.wait(thread, ready, timeout, [&] { return explain_wait(); })) {
        throw CallFailed{EAGAIN};
    }
}

bool UnixSocket::has_room_at(const std::weak_ptr<UnixSocket>& to) const {
    const auto receiver = to.lock();
    return !receiver || receiver->held_ < send_buffer();
}

std::size_t UnixSocket::send_with_control(Thread& thread, ByteView data, ByteView to, int flags,
                                          ByteView control) {
    std::vector<Right> rights = take_rights(thread, control);
    const bool is_addressed = !to.empty() && is_datagram();
    succeed(is_addressed || peer_name_ ? Errno::Ok : Errno::NotConnected);
    if (is_stream()) {
        return write_in_parts(data, [&](ByteView rest) {
            const ByteView part = rest.first(std::min(rest.size(), send_buffer() / 4));
            return send_some(thread, part, flags, peer_, rights);
        });
    }
    succeed(data.size() > send_buffer() ? Errno::MessageSize : Errno::Ok);
    const std::weak_ptr<UnixSocket> receiver = is_addressed ? reach(thread, to) : peer_;
    return send_some(thread, data, flags, receiver, rights);
}

std::size_t UnixSocket::send_some(Thread& thread, ByteView bytes, int flags,
                                  const std::weak_ptr<UnixSocket>& to, std::vector<Right>& rights) {
    await_until(thread, patience(flags, false), [&] { return !can_send_ || has_room_at(to); });
    const auto receiver = to.lock();
    if (!receiver && is_datagram()) {
        throw CallFailed{ECONNREFUSED};
    }
    if (!receiver || !can_send_ || !receiver->can_receive_) {
        if (is_stream() && (flags & MSG_NOSIGNAL) == 0) {
            thread.raise(SIGPIPE);
        }
        throw CallFailed{EPIPE};
    }
    receiver->inbox_.push_back(
        {copy_of(bytes), name_, std::exchange(rights, {}), credentials_of(thread)});
    receiver->held_ += bytes.size() + message_overhead;
    ++receiver->arrivals_;
    descriptors_.notify();
    return bytes.size();
}

/// It stops after descriptors, so that the receiver can tell with which bytes they came.
UnixSocket::Message UnixSocket::take_stream(std::size_t size, bool peeks) {
    Message taken{.from = inbox_.front().from, .sender = inbox_.front().sender};
    auto next = inbox_.begin();
    while (next != inbox_.end() && taken.bytes.size() < size && taken.rights.empty()) {
        const std::size_t count = std::min(size - taken.bytes.size(), next->bytes.size());
        const auto end = next->bytes.begin() + static_cast<std::ptrdiff_t>(count);
        taken.bytes.insert(taken.bytes.end(), next->bytes.begin(), end);
        taken.rights = next->rights;
        if (peeks) {
            ++next;
        } else if (end == next->bytes.end()) {
            held_ -= count + message_overhead;
            next = inbox_.erase(next);
        } else {
            held_ -= count;
            next->bytes.erase(next->bytes.begin(), end);
            next->rights.clear();
        }
    }
    return taken;
}

UnixSocket::Message UnixSocket::take(Thread& thread, std::size_t size, int flags) {
    if (!is_datagram() && !peer_name_) {
        throw CallFailed{is_stream() ? EINVAL : ENOTCONN};
    }
    await_until(thread, patience(flags, true), [&] { return !inbox_.empty() || !can_receive_; });
    if (inbox_.empty()) {
        succeed(take_error());
        return {};
    }
    const bool peeks = (flags & MSG_PEEK) != 0;
    descriptors_.notify();
    if (is_stream()) {
        return take_stream(size, peeks);
    }
    Message message = inbox_.front();
    if (!peeks) {
        held_ -= message.bytes.size() + message_overhead;
        inbox_.pop_front();
    }
    return message;
}

Received UnixSocket::receive(Thread& thread, std::size_t room, int flags) {
    Message message = take(thread, room, flags);
    const bool wants_all = is_stream() && (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL;
    keep_progress(message.bytes.size(), [&] {
        for (bool goes_on = wants_all && !message.bytes.empty();
             goes_on && message.bytes.size() < room && message.rights.empty();) {
            Message more = take(thread, room - message.bytes.size(), flags);
            message.bytes.insert(message.bytes.end(), more.bytes.begin(), more.bytes.end());
            message.rights = std::move(more.rights);
            goes_on = !more.bytes.empty();
        }
    });
    Received received = Received::cut(message.bytes, room, flags);
    received.from = message.from.empty() ? Bytes{} : unix_address_of(message.from);
    received.rights = std::move(message.rights);
    if (setting({SOL_SOCKET, SO_PASSCRED}) != 0) {
        received.add_control(SOL_SOCKET, SCM_CREDENTIALS, packed(message.sender));
    }
    return received;
}

} // namespace

std::shared_ptr<Socket> open_unix_socket(Thread& maker, int type) {
    return std::make_shared<UnixSocket>(maker, type);
}

std::array<std::shared_ptr<File>, 2> open_unix_pair(Thread& maker, int type) {
    const auto first = std::make_shared<UnixSocket>(maker, type);
    const auto second = std::make_shared<UnixSocket>(maker, type);
    UnixSocket::join(*first, *second);
    return {first, second};
}

} // namespace rdmalab::guest
