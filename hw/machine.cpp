#include "hw/machine.hpp"

#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

namespace rdmalab::hw {
namespace {

/// The kernel honours CAP_IPC_LOCK only in the first user namespace, so root in a rootless
/// container is not exempt.
bool may_lock_any_amount() {
    constexpr ino_t first_user_namespace = 0xeffffffd;
    struct stat space{};
    if (stat("/proc/self/ns/user", &space) == 0 && space.st_ino != first_user_namespace) {
        return false;
    }
    __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
    std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> held{};
    return syscall(SYS_capget, &header, held.data()) == 0 &&
           (held[0].effective & CAP_TO_MASK(CAP_IPC_LOCK)) != 0;
}

} // namespace

std::optional<std::uint64_t> locked_memory_limit() {
    rlimit limit{};
    if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY ||
        may_lock_any_amount()) {
        return std::nullopt;
    }
    return limit.rlim_cur;
}

} // namespace rdmalab::hw
