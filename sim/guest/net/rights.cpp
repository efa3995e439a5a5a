#include "sim/guest/net/rights.hpp"

#include "sim/guest/files/calls.hpp"
#include "sim/guest/machine.hpp"

#include <sys/socket.h>

namespace rdmalab::guest {
namespace {

/// Linux's SCM_MAX_FD.
constexpr std::size_t most_rights = 253;

/// A real file is opened anew, so the receiver has a position of its own in it.
Right take_right(Thread& thread, int number) {
    if (auto file = thread.machine().descriptors().find(thread, number)) {
        return {.file = std::move(file)};
    }
    const std::string about = fmt::format("/proc/{}/fdinfo/{}", thread.real_tid(), number);
    const auto flags = static_cast<int>(real_field(about, "flags:"));
    Descriptor real = reopen(thread, number, flags & O_ACCMODE);
    if (!real) {
        throw CallFailed{EBADF};
    }
    ::fcntl(real.get(), F_SETFL, flags);
    ::lseek(real.get(), static_cast<off_t>(real_field(about, "pos:")), SEEK_SET);
    return {.real = std::make_shared<Descriptor>(std::move(real))};
}

} // namespace

std::vector<Right> take_rights(Thread& thread, ByteView control) {
    std::vector<Right> rights;
    for (std::size_t at = 0; at + sizeof(cmsghdr) <= control.size();) {
        const auto item = unpacked<cmsghdr>(control.subspan(at));
        if (item.cmsg_len < sizeof item || item.cmsg_len > control.size() - at) {
            throw CallFailed{EINVAL};
        }
        const bool has_rights = item.cmsg_level == SOL_SOCKET && item.cmsg_type == SCM_RIGHTS;
        for (std::size_t next = sizeof item; has_rights && next + sizeof(int) <= item.cmsg_len;
             next += sizeof(int)) {
            succeed(rights.size() == most_rights ? Errno::Invalid : Errno::Ok);
            rights.push_back(take_right(thread, unpacked<int>(control.subspan(at + next))));
        }
        at += CMSG_ALIGN(item.cmsg_len);
    }
    return rights;
}

std::vector<int> give_rights(Thread& thread, std::span<const Right> rights, bool close_on_exec) {
    std::vector<int> numbers;
    for (const Right& right : rights) {
        numbers.push_back(right.file ? thread.machine().descriptors().install(
                                           thread, right.file, close_on_exec ? O_CLOEXEC : 0)
                                     : thread.give_descriptor(right.real->get(), close_on_exec));
    }
    return numbers;
}

} // namespace rdmalab::guest
