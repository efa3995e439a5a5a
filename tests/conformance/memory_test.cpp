// Registration, and type 2 memory windows.

#include "sim/simulation.hpp"
#include "tests/conformance/fixture.hpp"

#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace rdmalab::conformance {
namespace {

constexpr auto read_write = Access::RemoteRead | Access::RemoteWrite;

/// `a` may lock 1 MiB. On real devices that means this process, which must also give up root's
/// exemption for the while.
struct LockLimit : Pair {
    static constexpr std::size_t limit = 1U << 20U;

    LockLimit() {
        if (auto* simulation = dynamic_cast<sim::Simulation*>(backend.get())) {
            simulation->limit_locked_memory(a.host.name(), limit);
            return;
        }
        REQUIRE(getrlimit(RLIMIT_MEMLOCK, &usual_limit) == 0);
        REQUIRE(syscall(SYS_capget, &header, usual_powers.data()) == 0);
        Powers powers = usual_powers;
        powers[0].effective &= ~(1U << CAP_IPC_LOCK);
        impose({limit, usual_limit.rlim_max}, powers);
    }

    ~LockLimit() {
        if (!on_simulator()) {
            impose(usual_limit, usual_powers);
        }
    }

    using Powers = std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3>;

    void impose(const rlimit& bytes, const Powers& powers) {
        CHECK(setrlimit(RLIMIT_MEMLOCK, &bytes) == 0);
        CHECK(syscall(SYS_capset, &header, powers.data()) == 0);
    }

    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
    Powers usual_powers{};
    rlimit usual_limit{};
};

/// `b` has a window, through which `a` can reach b's memory once it is bound.
struct Window : Rc {
    /// Posts the binding, and returns the way into the window.
    RemoteMemory bind(Sge range, Flags<Access> access = read_write) {
        const WindowBinding binding = window.next_binding(range, access);
        b.post({.operation = BindWindow, .binding = binding});
        return {range.address, binding.rkey};
    }

    /// Binds the first 64 bytes, and waits until that is done.
    RemoteMemory open(Flags<Access> access = read_write) {
        const RemoteMemory way = bind(b.region.slice(0, 64), access);
        const Completion bound = b.next();
        CHECK(bound.status == Status::Success);
        CHECK(bound.kind == CompletionKind::BindWindow);
        return way;
    }

    void invalidate(MemoryKey key) { b.post({.operation = LocalInvalidate, .invalidate = key}); }

    MemoryWindow window = b.pd.allocate_window().value();
};

constexpr Differs bad_invalidation{.adapter = "1:MW_BIND_ERR",
                                   .softroce = "1:LOC_QP_OP_ERR",
                                   .evidence = "rdma-unit-test CrossQpInvalidate"};

TEST_CASE_FIXTURE(Pair, "remote writes and atomics need LOCAL_WRITE, and remote reads do not") {
    gives(a.pd.register_memory(a.words, Access::RemoteWrite), "EINVAL");
    gives(a.pd.register_memory(a.words, Access::RemoteAtomic), "EINVAL");
    gives(a.pd.register_memory(a.words, Access::RemoteRead), "OK");
    finds("needs-local-write");
}

TEST_CASE_FIXTURE(Pair, "no bytes at the start of a page cannot be registered") {
    alignas(4096) std::array<std::byte, 1> page{};
    gives(a.pd.register_memory(std::span<std::byte>(page).first(0), {}), "EINVAL");
    finds("empty-region");
}

TEST_CASE_FIXTURE(Pair, "memory that is not mapped cannot be registered") {
    gives(a.pd.register_memory(std::span(static_cast<std::byte*>(nullptr), 4096), any_access),
          "EFAULT");
    finds("memory-gone");
}

TEST_CASE_FIXTURE(LockLimit, "every region counts against the locked-memory limit while it lives") {
    Bytes memory(limit * 2 / 3);
    MemoryRegion first = a.pd.register_memory(memory, any_access).value();
    gives(a.pd.register_memory(memory, any_access), "ENOMEM");
    first.destroy().value();
    gives(a.pd.register_memory(memory, any_access), "OK");
    finds("locked-memory");
}

TEST_CASE_FIXTURE(Rc, "a region without remote access has an rkey, which opens nothing") {
    const MemoryRegion local = b.region_with(Access::LocalWrite);
    is(local.region().rkey == local.region().lkey,
       Differs{.adapter = "yes", .softroce = "no", .evidence = "mlx5 driver, set_mr_fields"});
    a.post(a.request(Read).at(local.remote()));
    a.completes("1:REM_ACCESS_ERR");
    finds("access-denied remote-error");
}

TEST_CASE_FIXTURE(Rc, "two regions over the same memory have keys and lives of their own") {
    MemoryRegion second = b.region_with(any_access);
    CHECK(second.region().rkey != b.region.region().rkey);
    second.destroy().value();
    a.post(Write);
    a.completes("1:RDMA_WRITE");
}

TEST_CASE_FIXTURE(Rc, "a region ends at its last byte, not at its page's") {
    const MemoryRegion part =
        b.pd.register_memory(std::as_writable_bytes(std::span(b.words)).subspan(8, 10), any_access)
            .value();
    a.post(a.request(Write, 10).at(part.remote()));
    a.post(a.request(Write, 11).at(part.remote()));
    a.completes("1:RDMA_WRITE 2:REM_ACCESS_ERR");
    finds("out-of-range remote-error");
}

TEST_CASE_FIXTURE(Window, "a bound window lets a peer write and read") {
    const RemoteMemory way = open();
    a.post(a.request(Write, 64).at(way));
    a.post(a.request(Read, 64).at(way));
    a.completes("1:RDMA_WRITE 2:RDMA_READ/64");
    CHECK(b.got(64));
}

TEST_CASE_FIXTURE(Window, "a window grants remote access that its region lacks") {
    const MemoryRegion closed = b.region_with(Access::LocalWrite | Access::WindowBind);
    const RemoteMemory way = bind(closed.slice(0, 64));
    b.completes("1:BIND_MW");
    a.post(a.request(Write).at(way));
    a.completes("1:RDMA_WRITE");
    window.destroy().value();
}

TEST_CASE_FIXTURE(Window, "a window ends where it was bound to end") {
    a.post(a.request(Write, 65).at(open()));
    a.completes(Differs{.adapter = "1:REM_ACCESS_ERR",
                        .softroce = "1:RDMA_WRITE",
                        .evidence = "rdma-unit-test BufferMwTest WriteExceedRear"});
    finds("out-of-range remote-error");
}

TEST_CASE_FIXTURE(Window, "a window allows only its own access") {
    a.post(a.request(Write).at(open(Access::RemoteRead)));
    a.completes("1:REM_ACCESS_ERR");
    finds("access-denied remote-error");
}

TEST_CASE_FIXTURE(Window, "a window's key is no lkey") {
    b.post(b.request(Write).with_lkey(open().rkey));
    b.completes(Differs{.adapter = "2:LOC_PROT_ERR",
                        .softroce = "2:LOC_QP_OP_ERR",
                        .evidence = "rdma-unit-test WriteInvalidLkey"});
    finds("window-unusable");
}

TEST_CASE_FIXTURE(Window, "a window opens only through the QP that bound it") {
    const RemoteMemory way = open();
    const QueuePair binder = std::move(b.qp);
    a.remake_qp({});
    b.remake_qp({});
    connect();
    a.post(a.request(Read).at(way));
    a.completes("1:REM_ACCESS_ERR");
    finds("window-wrong-qp remote-error");
}

TEST_CASE_FIXTURE(Window, "binding needs MW_BIND on the region") {
    const MemoryRegion plain = b.region_with(any_access.without(Access::WindowBind));
    bind(plain.slice(0, 64));
    b.completes("1:MW_BIND_ERR");
    b.is_in("ERR");
    finds("access-denied");
}

TEST_CASE_FIXTURE(Window, "a window for writing needs LOCAL_WRITE on the region") {
    const MemoryRegion read_only = b.region_with(Access::WindowBind);
    bind(read_only.slice(0, 64), Access::RemoteWrite);
    b.completes("1:MW_BIND_ERR");
    finds("access-denied");
}

TEST_CASE_FIXTURE(Window, "a window cannot reach past its region") {
    bind(b.region.slice(memory_size - 8, 16));
    b.completes("1:MW_BIND_ERR");
    finds("out-of-range");
}

TEST_CASE_FIXTURE(Window, "a window cannot be empty") {
    bind(b.region.slice(0, 0));
    b.completes("1:MW_BIND_ERR");
    finds("bind-empty");
}

TEST_CASE_FIXTURE(Window, "a window of another PD cannot be bound") {
    window = b.device.allocate_pd().value().allocate_window().value();
    bind(b.region.slice(0, 64));
    b.completes("1:MW_BIND_ERR");
    finds("bind-bad-window");
}

TEST_CASE_FIXTURE(Window, "a bound window cannot be bound again") {
    open();
    bind(b.region.slice(64, 64));
    b.completes("2:MW_BIND_ERR");
    finds("bind-twice");
}

TEST_CASE_FIXTURE(Window, "a region is busy while a window is bound to it") {
    open();
    gives(b.region.destroy(), Differs{.adapter = "EBUSY",
                                      .softroce = "EINVAL",
                                      .evidence = "rdma-unit-test DeregMrWhenBound"});
    window.destroy().value();
    gives(b.region.destroy(), "OK");
    finds("in-use");
}

TEST_CASE_FIXTURE(Window, "a local invalidation closes the window") {
    const RemoteMemory way = open();
    invalidate(way.rkey);
    b.completes("2:LOCAL_INV");
    a.post(a.request(Write).at(way));
    a.completes("1:REM_ACCESS_ERR");
    finds("window-closed remote-error");
}

TEST_CASE_FIXTURE(Window, "a window that is bound anew answers only to its new key") {
    const RemoteMemory old_way = open();
    invalidate(old_way.rkey);
    b.completes("2:LOCAL_INV");
    a.post(a.request(Write).at(open()));
    a.post(a.request(Write).at(old_way));
    a.completes("1:RDMA_WRITE 2:REM_ACCESS_ERR");
    finds("wrong-key remote-error");
}

TEST_CASE_FIXTURE(Window, "a local invalidation of a key that does not exist") {
    invalidate(no_such_key);
    b.completes(bad_invalidation);
    b.is_in("ERR");
    finds("cannot-invalidate");
}

TEST_CASE_FIXTURE(Window, "an ordinary region cannot be invalidated") {
    invalidate(b.region.region().rkey);
    b.completes(bad_invalidation);
    finds("cannot-invalidate");
}

TEST_CASE_FIXTURE(Window, "only the QP that bound a window can invalidate it") {
    const RemoteMemory way = open();
    const QueuePair binder = std::move(b.qp);
    b.remake_qp({});
    connect();
    invalidate(way.rkey);
    b.completes(Differs{.adapter = "2:MW_BIND_ERR",
                        .softroce = "2:LOCAL_INV",
                        .evidence = bad_invalidation.evidence});
    finds("window-wrong-qp");
}

TEST_CASE_FIXTURE(Window, "a SEND with invalidate closes the window behind the WRITE before it") {
    const RemoteMemory way = open();
    b.receive({b.region.slice(100, 8)});
    a.post(a.request(Write).at(way));
    a.post(a.request(SendWithInvalidate).invalidating(way.rkey));
    a.completes("1:RDMA_WRITE 2:SEND");
    is(b.next().invalidated == way.rkey, Differs{.adapter = "yes",
                                                 .softroce = "no",
                                                 .evidence = "rdma-unit-test SendWithInvalidate"});
    a.post(a.request(Write).at(way));
    a.completes("3:REM_ACCESS_ERR");
    finds("window-closed remote-error");
}

TEST_CASE_FIXTURE(
    Pair, "a SEND that invalidates an ordinary region fails the receiver, which sends no NAK") {
    constexpr auto evidence = "rdma-unit-test SendWithInvalidateBadRkey";
    hurry();
    connect();
    b.receive();
    a.post(a.request(SendWithInvalidate).invalidating(b.region.region().rkey));
    b.completes(Differs{
        .adapter = "101:MW_BIND_ERR", .softroce = "101:REM_INV_REQ_ERR", .evidence = evidence});
    a.completes(Differs{.adapter = "1:RETRY_EXC_ERR", .softroce = "1:SEND", .evidence = evidence});
    b.is_in("ERR");
    finds("cannot-invalidate retry-exceeded");
}

TEST_CASE_FIXTURE(Window, "deallocating a window closes it") {
    const RemoteMemory way = open();
    gives(window.destroy(), "OK");
    a.post(a.request(Write).at(way));
    a.completes("1:REM_ACCESS_ERR");
    finds("window-closed remote-error");
}

} // namespace
} // namespace rdmalab::conformance
