// How RC fails: keys, ranges, permissions and lengths, at either end.

#include "tests/conformance/fixture.hpp"

namespace rdmalab::conformance {
namespace {

constexpr Differs bad_lkey{.adapter = "1:LOC_PROT_ERR",
                           .softroce = "1:LOC_QP_OP_ERR",
                           .evidence = "rdma-unit-test SendInvalidLkey, SendMrOtherPdLocal"};
constexpr Differs bad_receive{.adapter = "101:LOC_PROT_ERR",
                              .softroce = "101:LOC_QP_OP_ERR",
                              .evidence =
                                  "rdma-unit-test BadRecvLkey, BadRecvAddr, MissingDstLocalWrite"};
constexpr Differs overlong_send{.adapter = "1:REM_INV_REQ_ERR",
                                .softroce = "1:REM_OP_ERR",
                                .evidence = "rdma-unit-test SendWithTooSmallRecv"};
constexpr Differs access_event{.adapter = "QP_ACCESS_ERR",
                               .softroce = "",
                               .evidence = "rdma-unit-test WriteRKeyViolation, ReadRKeyViolation"};

TEST_CASE_FIXTURE(Rc, "a SEND with a bad lkey fails at home, and the peer never knows") {
    b.receive();
    a.post(a.request(Send).with_lkey(no_such_key));
    a.completes(bad_lkey);
    b.completes("");
    a.is_in("ERR");
    b.is_in("RTS");
    finds("wrong-key");
}

TEST_CASE_FIXTURE(Rc, "a SEND from past its region's end") {
    b.receive();
    a.post(a.request(Send).from({a.region.slice(memory_size - 4, 8)}));
    a.completes("1:LOC_PROT_ERR");
    finds("out-of-range");
}

TEST_CASE_FIXTURE(Rc, "a SEND with the lkey of another PD") {
    const MemoryRegion foreign = a.region_in_other_pd();
    a.post(a.request(Send).from({foreign.slice(0, 8)}));
    a.completes(bad_lkey);
    finds("key-wrong-pd");
}

TEST_CASE_FIXTURE(Rc, "a WRITE with the lkey of a region that is gone") {
    const Sge stale = a.region_with({}).slice(0, 8);
    a.post(a.request(Write).from({stale}));
    a.completes(bad_lkey);
    finds("stale-key");
}

TEST_CASE_FIXTURE(Rc, "with both keys bad, a WRITE fails on the local one") {
    a.post(a.request(Write).with_lkey(no_such_key).with_rkey(no_such_key));
    a.completes(bad_lkey);
    b.is_in("RTS");
    finds("wrong-key");
}

TEST_CASE_FIXTURE(Rc, "with both keys bad, a READ fails on the remote one") {
    a.post(a.request(Read).with_lkey(no_such_key).with_rkey(no_such_key));
    a.completes("1:REM_ACCESS_ERR");
    finds("wrong-key remote-error");
}

TEST_CASE_FIXTURE(Rc, "a READ with a bad lkey fails when its data comes") {
    a.post(a.request(Read).with_lkey(no_such_key));
    a.completes("1:LOC_PROT_ERR");
    b.is_in("RTS");
    finds("wrong-key");
}

TEST_CASE_FIXTURE(Rc, "a READ into a region without LOCAL_WRITE") {
    const MemoryRegion read_only = a.region_with({});
    a.post(a.request(Read).from({read_only.slice(0, 8)}));
    a.completes("1:LOC_PROT_ERR");
    CHECK(a.got(0));
    finds("access-denied");
}

TEST_CASE_FIXTURE(Rc, "an atomic with a bad lkey fails, but has been executed") {
    b.words[0] = 1;
    a.post(a.request(FetchAdd).adding(1).with_lkey(no_such_key));
    a.completes("1:LOC_PROT_ERR");
    CHECK(b.words[0] == 2);
    finds("wrong-key");
}

TEST_CASE_FIXTURE(Rc,
                  "a receive with a bad lkey is accepted, and fails both ends when it is used") {
    gives(b.try_receive({{b.region.all().address, 64, no_such_key}}), "OK");
    a.post(Send);
    a.completes("1:REM_OP_ERR");
    b.completes(bad_receive);
    a.is_in("ERR");
    b.is_in("ERR");
    finds("wrong-key remote-error");
}

TEST_CASE_FIXTURE(Rc, "a receive past its region's end") {
    b.receive({b.region.slice(memory_size - 4, 64)});
    a.post(Send);
    a.completes("1:REM_OP_ERR");
    b.completes(bad_receive);
    finds("out-of-range remote-error");
}

TEST_CASE_FIXTURE(Rc, "a receive into a region without LOCAL_WRITE") {
    const MemoryRegion read_only = b.region_with({});
    b.receive({read_only.all()});
    a.post(Send);
    a.completes("1:REM_OP_ERR");
    b.completes(bad_receive);
    CHECK(b.got(0));
    finds("access-denied remote-error");
}

TEST_CASE_FIXTURE(Rc, "a region can be deregistered under a posted receive, which then fails") {
    b.receive();
    const Request send = a.request(Send);
    gives(b.region.destroy(), "OK");
    a.post(send);
    a.completes("1:REM_OP_ERR");
    b.completes(bad_receive);
    finds("stale-key remote-error");
}

TEST_CASE_FIXTURE(Rc, "a message never spills from a small receive into the next") {
    b.receive(16);
    b.receive();
    a.post(Send, 32);
    a.completes(overlong_send);
    b.completes(Differs{.adapter = "101:LOC_LEN_ERR 102:WR_FLUSH_ERR",
                        .softroce = "101:LOC_QP_OP_ERR 102:WR_FLUSH_ERR",
                        .evidence = overlong_send.evidence});
    b.is_in("ERR");
    CHECK(b.got(0));
    finds("receive-too-small remote-error");
}

TEST_CASE_FIXTURE(Rc, "a receive that is one byte short keeps the packets that did fit") {
    b.receive(2499);
    a.post(Send, 2500);
    a.completes(overlong_send);
    b.completes(Differs{.adapter = "101:LOC_LEN_ERR",
                        .softroce = "101:LOC_QP_OP_ERR",
                        .evidence = overlong_send.evidence});
    CHECK(b.holds({.length = 2 * path_mtu}));
    finds("receive-too-small remote-error");
}

TEST_CASE_FIXTURE(
    Rc, "a WRITE with a bad rkey fails both QPs, and the target hears of it by an event") {
    a.post(a.request(Write).with_rkey(no_such_key));
    a.completes("1:REM_ACCESS_ERR");
    b.raises(access_event);
    a.raises("");
    a.is_in("ERR");
    b.is_in("ERR");
    finds("wrong-key remote-error");
}

TEST_CASE_FIXTURE(Rc, "an rkey with its bytes in the wrong order") {
    a.post(a.request(Write).with_rkey({__builtin_bswap32(b.region.region().rkey.value)}));
    a.completes("1:REM_ACCESS_ERR");
    finds("swapped-key remote-error");
}

TEST_CASE_FIXTURE(Rc, "an rkey with the right index and the wrong tag") {
    a.post(a.request(Write).with_rkey({b.region.region().rkey.value ^ 1U}));
    a.completes("1:REM_ACCESS_ERR");
    finds("wrong-key remote-error");
}

TEST_CASE_FIXTURE(Rc, "a WRITE with immediate and a bad rkey fails the receive that it took") {
    b.receive();
    b.receive();
    a.post(a.request(WriteWithImm).with_rkey(no_such_key));
    a.completes("1:REM_ACCESS_ERR");
    b.completes(Differs{.adapter = "101:LOC_ACCESS_ERR 102:WR_FLUSH_ERR",
                        .softroce = "101:REM_ACCESS_ERR 102:WR_FLUSH_ERR",
                        .evidence = "rdma-unit-test WriteImmDataInvalidRKey"});
    finds("wrong-key remote-error");
}

TEST_CASE_FIXTURE(Rc, "a READ with a bad rkey") {
    a.post(a.request(Read).with_rkey(no_such_key));
    a.completes("1:REM_ACCESS_ERR");
    b.raises(access_event);
    b.is_in("ERR");
    finds("wrong-key remote-error");
}

TEST_CASE_FIXTURE(Rc, "an atomic with a bad rkey") {
    a.post(a.request(CompareSwap).with_rkey(no_such_key));
    a.completes("1:REM_ACCESS_ERR");
    finds("wrong-key remote-error");
}

TEST_CASE_FIXTURE(Rc, "a WRITE that would end one byte past the region writes nothing at all") {
    a.post(a.request(Write, 3000).at(b.region.remote(memory_size - 2999)));
    a.completes("1:REM_ACCESS_ERR");
    CHECK(b.got(0));
    finds("out-of-range remote-error");
}

TEST_CASE_FIXTURE(Rc, "a READ that starts one byte before the region") {
    a.post(a.request(Read).at(b.region.remote(~std::uint64_t{0})));
    a.completes("1:REM_ACCESS_ERR");
    finds("out-of-range remote-error");
}

TEST_CASE_FIXTURE(Rc, "a remote address is an address, not an offset") {
    a.post(a.request(Write).at({Address{0}, b.region.region().rkey}));
    a.completes("1:REM_ACCESS_ERR");
    finds("out-of-range remote-error");
}

TEST_CASE_FIXTURE(Rc, "a WRITE with the rkey of another PD") {
    const MemoryRegion foreign = b.region_in_other_pd();
    a.post(a.request(Write).at(foreign.remote()));
    a.completes("1:REM_ACCESS_ERR");
    finds("key-wrong-pd remote-error");
}

TEST_CASE_FIXTURE(Rc, "deregistering a region revokes its rkey") {
    const RemoteMemory stale = b.region_with(any_access).remote();
    a.post(a.request(Write).at(stale));
    a.completes("1:REM_ACCESS_ERR");
    finds("stale-key remote-error");
}

TEST_CASE_FIXTURE(Rc, "a WRITE needs REMOTE_WRITE on the region") {
    const MemoryRegion target = b.region_with(any_access.without(Access::RemoteWrite));
    a.post(a.request(Write).at(target.remote()));
    a.completes("1:REM_ACCESS_ERR");
    CHECK(b.got(0));
    finds("access-denied remote-error");
}

TEST_CASE_FIXTURE(Rc, "a READ needs REMOTE_READ on the region") {
    const MemoryRegion target = b.region_with(any_access.without(Access::RemoteRead));
    a.post(a.request(Read).at(target.remote()));
    a.completes("1:REM_ACCESS_ERR");
    CHECK(a.got(0));
    finds("access-denied remote-error");
}

TEST_CASE_FIXTURE(Rc, "an atomic needs REMOTE_ATOMIC on the region") {
    const MemoryRegion target = b.region_with(any_access.without(Access::RemoteAtomic));
    a.post(a.request(FetchAdd).adding(1).at(target.remote()));
    a.completes("1:REM_ACCESS_ERR");
    CHECK(b.got(0));
    finds("access-denied remote-error");
}

TEST_CASE_FIXTURE(Pair, "a WRITE that the QP does not allow is an invalid request") {
    b.settings.access = Access::RemoteRead | Access::RemoteAtomic;
    connect();
    a.post(Write);
    a.completes("1:REM_INV_REQ_ERR");
    b.raises(Differs{.adapter = "QP_REQ_ERR",
                     .softroce = "",
                     .evidence = "inferred from ibv_get_async_event(3)"});
    CHECK(b.got(0));
    finds("qp-access-denied remote-error");
}

TEST_CASE_FIXTURE(Pair, "a READ that the QP does not allow") {
    b.settings.access = Access::RemoteWrite | Access::RemoteAtomic;
    connect();
    a.post(Read);
    a.completes("1:REM_INV_REQ_ERR");
    finds("qp-access-denied remote-error");
}

TEST_CASE_FIXTURE(Pair, "an atomic that the QP does not allow") {
    b.settings.access = Access::RemoteWrite | Access::RemoteRead;
    connect();
    a.post(a.request(FetchAdd).adding(1));
    a.completes("1:REM_INV_REQ_ERR");
    b.is_in("ERR");
    CHECK(b.got(0));
    finds("qp-access-denied remote-error");
}

TEST_CASE_FIXTURE(Rc, "an atomic at an address that is no multiple of 8") {
    constexpr auto evidence = "rdma-unit-test FetchAddUnaligned, RemoteFatalError";
    gives(a.try_post({a.request(FetchAdd).at(b.region.remote(4))}),
          Differs{.adapter = "OK", .softroce = "EINVAL", .evidence = evidence});
    a.post(Write);
    a.completes(Differs{.adapter = "1:REM_INV_REQ_ERR 2:WR_FLUSH_ERR",
                        .softroce = "2:RDMA_WRITE",
                        .evidence = evidence});
    finds("atomic-misaligned remote-error");
}

TEST_CASE_FIXTURE(Rc, "an atomic with a buffer of 4 bytes") {
    constexpr auto evidence = "rdma-unit-test CompareSwapInvalidSize; mlx5 writes 8 bytes anyway";
    gives(a.try_post({a.request(CompareSwap, 4)}),
          Differs{.adapter = "OK", .softroce = "EINVAL", .evidence = evidence});
    a.completes(Differs{.adapter = "1:LOC_LEN_ERR", .softroce = "", .evidence = evidence});
    finds("atomic-length");
}

TEST_CASE_FIXTURE(Rc, "a READ cannot be inline") {
    a.post(a.request(Read).inlined(Bytes(8)));
    a.completes(Differs{.adapter = "1:LOC_QP_OP_ERR",
                        .softroce = "1:LOC_PROT_ERR",
                        .evidence = "rdma-unit-test SendInlineDataInvalidOp allows either"});
    finds("inline-read");
}

TEST_CASE_FIXTURE(Rc, "an unsignalled request that fails completes all the same") {
    a.post(a.request(Write).with_rkey(no_such_key).unsignaled());
    a.completes("1:REM_ACCESS_ERR");
    finds("wrong-key remote-error");
}

TEST_CASE_FIXTURE(Rc, "requests before a failure succeed, and those after it are flushed undone") {
    a.try_post({a.request(Write), a.request(Write).with_rkey(no_such_key),
                a.request(Write, 64).unsignaled(), a.request(Write, 64)})
        .value();
    a.completes("1:RDMA_WRITE 2:REM_ACCESS_ERR 3:WR_FLUSH_ERR 4:WR_FLUSH_ERR");
    CHECK(b.got(8));
    finds("wrong-key remote-error");
}

TEST_CASE_FIXTURE(Rc, "a local failure waits its turn behind the requests before it") {
    a.post(Write, 4000);
    if (on_softroce()) {
        a.host.sleep_for(quiet); // It can lose both completions if the first is still under way.
    }
    a.post(a.request(Write).from({a.region.slice(memory_size, 8)}));
    a.completes("1:RDMA_WRITE 2:LOC_PROT_ERR");
    finds("out-of-range");
}

TEST_CASE_FIXTURE(Rc, "a remote failure flushes the receives of both ends") {
    a.receive();
    b.receive();
    a.post(a.request(Read).with_rkey(no_such_key));
    b.completes("101:WR_FLUSH_ERR");
    a.completes("1:REM_ACCESS_ERR 101:WR_FLUSH_ERR");
    finds("wrong-key remote-error");
}

} // namespace
} // namespace rdmalab::conformance
