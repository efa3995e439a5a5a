#pragma once

#include "sim/guest/machine.hpp"
#include "sim/guest/net/addresses.hpp"
#include "sim/guest/net/rights.hpp"

#include <sys/stat.h>

namespace rdmalab::guest {

/// What `recvmsg` gives.
struct Received {
    Bytes data{};
    /// What the call returns.
    std::size_t length = 0;
    Bytes from{};
    Bytes control{};
    std::vector<Right> rights{};
    int flags = 0;

    /// Of a datagram, as much as fits.
    static Received cut(ByteView whole, std::size_t room, int call_flags);
    void add_control(int level, int type, ByteView value);
};

/// An option's level and name.
using OptionName = std::pair<int, int>;

/// A socket of ours. Addresses are the bytes of a sockaddr, and calls fail by throwing CallFailed.
class Socket : public File {
public:
    struct Kind {
        int family = 0;
        int type = 0;
        int protocol = 0;
    };

    Socket(Machine& machine, Kind kind) : machine_(machine), kind_(kind) {}

    virtual void bind(Thread& thread, ByteView address) = 0;
    virtual void connect(Thread& thread, ByteView address) = 0;
    virtual void listen(Thread& /*thread*/, int /*backlog*/) { throw CallFailed{EOPNOTSUPP}; }
    /// Gives the peer's address too.
    virtual std::pair<std::shared_ptr<Socket>, Bytes> accept(Thread& /*thread*/) {
        throw CallFailed{EOPNOTSUPP};
    }
    virtual void shutdown(Thread& /*thread*/, Shutdown /*how*/) { throw CallFailed{EOPNOTSUPP}; }
    virtual Bytes own_name() const = 0;
    virtual Bytes peer_name() const = 0;
    /// `to` may be empty.
    virtual std::size_t send(Thread& thread, ByteView data, ByteView to, int flags) = 0;
    /// With the control messages of a `sendmsg`.
    virtual std::size_t send_with_control(Thread& thread, ByteView data, ByteView to, int flags,
                                          ByteView control);
    virtual Received receive(Thread& thread, std::size_t room, int flags) = 0;

    void set_option(Thread& thread, OptionName name, ByteView value);
    virtual Bytes option(Thread& thread, OptionName name);
    bool blocks(int flags) const;

    /// F_SETOWN's, for the urgent data that never comes.
    int owner = 0;

    mode_t type() const final { return S_IFSOCK; }
    Bytes read(Thread& thread, std::size_t size) final;
    Reply write(Thread& thread, ByteView bytes) final;
    Reply ioctl(Thread& thread, unsigned long request, Address argument) final;

protected:
    /// An option has been set to a number, which `setting` gives from now on.
    virtual void apply(OptionName /*name*/, int /*value*/) {}
    /// SO_ERROR, FIONREAD and SIOCOUTQ.
    virtual Errno take_error() { return Errno::Ok; }
    virtual std::size_t unread() const = 0;
    virtual std::size_t unsent() const { return 0; }

    Machine& machine() const { return machine_; }
    Kind kind() const { return kind_; }
    int setting(OptionName name) const;
    void inherit_options(const Socket& listener) { options_ = listener.options_; }
    /// How long a call may wait, by its flags and by SO_RCVTIMEO or SO_SNDTIMEO.
    Duration patience(int flags, bool reads) const;
    /// Lets those who wait for it look again.
    void announce();
    std::uint64_t arrivals() const override { return changes_; }

private:
    [[noreturn]] void refuse_option(Thread& thread, OptionName name) const;

    Machine& machine_;
    Kind kind_;
    std::map<OptionName, Bytes> options_;
    std::uint64_t changes_ = 0;
};

std::shared_ptr<Socket> open_stream_socket(Machine& machine, int family);
std::shared_ptr<Socket> open_datagram_socket(Machine& machine, int family);
std::shared_ptr<Socket> open_ping_socket(Machine& machine, int family);
std::shared_ptr<Socket> open_route_netlink(Process& process, int type);
/// Only programs of the same run reach these.
std::shared_ptr<Socket> open_unix_socket(Thread& maker, int type);
std::array<std::shared_ptr<File>, 2> open_unix_pair(Thread& maker, int type);

} // namespace rdmalab::guest
