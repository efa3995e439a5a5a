#pragma once

// Changes to the SoftRoCE guest, in which tests are root. Each lasts as long as its object.

#include "tests/support/support.hpp"

#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

namespace rdmalab::test {

/// Loses all that rxe0 sends.
struct Unplugged {
    Unplugged() {
        REQUIRE(
            run({"tc", "qdisc", "add", "dev", "veth0", "root", "netem", "loss", "100%"}).status ==
            0);
    }
    ~Unplugged() { run({"tc", "qdisc", "del", "dev", "veth0", "root"}); }
};

/// Takes a capability from this thread.
class Without {
public:
    explicit Without(unsigned capability) {
        REQUIRE(syscall(SYS_capget, &header_, before_.data()) == 0);
        auto fewer = before_;
        fewer[0].effective &= ~CAP_TO_MASK(capability);
        REQUIRE(syscall(SYS_capset, &header_, fewer.data()) == 0);
    }
    ~Without() { syscall(SYS_capset, &header_, before_.data()); }

private:
    __user_cap_header_struct header_{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
    std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> before_{};
};

class LockedMemoryLimit {
public:
    explicit LockedMemoryLimit(rlim_t bytes) {
        REQUIRE(getrlimit(RLIMIT_MEMLOCK, &before_) == 0);
        const rlimit lower{.rlim_cur = bytes, .rlim_max = before_.rlim_max};
        REQUIRE(setrlimit(RLIMIT_MEMLOCK, &lower) == 0);
    }
    ~LockedMemoryLimit() { setrlimit(RLIMIT_MEMLOCK, &before_); }

private:
    Without exemption_{CAP_IPC_LOCK};
    rlimit before_{};
};

} // namespace rdmalab::test
