// RC's retries, sequence numbers and read depths. Verbs cannot lose a packet, so these cases get
// the same effects from a peer that is not ready, or from a requester that starts again.

#include "tests/conformance/fixture.hpp"

namespace rdmalab::conformance {
namespace {

/// Makes the end send its PSNs again, as it would after losing their answers.
void start_again(End& end) {
    end.move_to(QpState::Reset);
    end.move_to(QpState::Rts);
}

TEST_CASE_FIXTURE(Pair, "with rnr_retry 0, a SEND that finds no receive fails at once") {
    a.settings.rnr_retry = 0;
    connect();
    a.post(Send);
    a.completes("1:RNR_RETRY_EXC_ERR");
    a.is_in("ERR");
    b.is_in("RTS");
    finds("rnr-retry-exceeded");
}

TEST_CASE_FIXTURE(Pair, "each RNR retry waits for the time that the receiver names") {
    a.settings.rnr_retry = 3;
    b.settings.min_rnr_timer = 24; // 40.96 ms
    connect();
    const Time start = a.host.now();
    a.post(Send);
    a.completes("1:RNR_RETRY_EXC_ERR");
    CHECK(a.host.now() - start >= Duration(3 * 36ms)); // Less a tick of the kernel's clock.
    finds("rnr-retry-exceeded");
}

TEST_CASE_FIXTURE(Pair, "min_rnr_timer 0 is the longest wait, not the shortest") {
    a.settings.rnr_retry = 1;
    b.settings.min_rnr_timer = 0;
    a.settings.timeout = 20;
    connect();
    const Time start = a.host.now();
    a.post(Send);
    a.completes("1:RNR_RETRY_EXC_ERR");
    CHECK(a.host.now() - start >= Duration(650ms));
    finds("rnr-retry-exceeded");
}

TEST_CASE_FIXTURE(Rc, "with rnr_retry 7, a SEND waits for a late receive") {
    a.post(Send, 3000);
    a.completes("");
    b.receive();
    a.completes("1:SEND");
    b.completes("101:RECV/3000");
    CHECK(b.got(3000));
}

TEST_CASE_FIXTURE(Rc, "a SEND that waits for a receive holds back the WRITE behind it") {
    a.post(a.request(Send).from({}));
    a.post(Write);
    a.completes("");
    CHECK(b.got(0));
    b.receive();
    a.completes("1:SEND 2:RDMA_WRITE");
}

TEST_CASE_FIXTURE(Pair, "a WRITE with immediate needs a receive too") {
    hurry();
    connect();
    a.post(WriteWithImm);
    a.completes("1:RNR_RETRY_EXC_ERR");
    finds("rnr-retry-exceeded");
}

TEST_CASE_FIXTURE(Rc, "a long WRITE with immediate resumes when the receive comes") {
    a.post(WriteWithImm, 3000);
    a.completes("");
    b.receive();
    a.completes("1:RDMA_WRITE");
    b.completes("101:RECV_RDMA_WITH_IMM/3000+imm=0x1234");
    CHECK(b.got(3000));
}

TEST_CASE_FIXTURE(Pair, "a wrong QPN connects, and fails only after every timeout") {
    a.settings = {.dest_qpn = Qpn{0xabcde}, .timeout = 14, .retry_count = 2}; // 67 ms
    connect();
    const Time start = a.host.now();
    a.post(Write);
    a.post(Write);
    a.completes("1:RETRY_EXC_ERR 2:WR_FLUSH_ERR");
    CHECK(a.host.now() - start >= Duration(3 * 60ms));
    b.is_in("RTS");
    finds("unknown-qp retry-exceeded");
}

TEST_CASE_FIXTURE(Pair, "timeout 0 waits for ever") {
    a.settings = {.dest_qpn = Qpn{0xabcde}, .timeout = 0, .retry_count = 0};
    connect();
    a.post(a.request(Write).from({}));
    a.completes("");
    a.is_in("RTS");
    finds("unknown-qp");
}

TEST_CASE_FIXTURE(Pair, "a peer in INIT answers nothing") {
    hurry();
    a.move_to(QpState::Rts);
    b.move_to(QpState::Init);
    a.post(Write);
    a.completes("1:RETRY_EXC_ERR");
    finds("qp-not-ready retry-exceeded");
}

TEST_CASE_FIXTURE(Pair, "a peer in ERR answers nothing") {
    hurry();
    connect();
    b.move_to(QpState::Error);
    a.post(Read);
    a.completes("1:RETRY_EXC_ERR");
    finds("retry-exceeded");
}

TEST_CASE_FIXTURE(Pair, "a peer that was destroyed answers nothing") {
    hurry();
    connect();
    const Request write = a.request(Write);
    b.qp.destroy().value();
    a.post(write);
    a.completes("1:RETRY_EXC_ERR");
    finds("qp-destroyed retry-exceeded");
}

TEST_CASE_FIXTURE(Pair, "a peer of another transport answers nothing") {
    hurry();
    b.remake_qp({.type = QpType::Uc});
    connect();
    a.post(Write);
    a.completes("1:RETRY_EXC_ERR");
    CHECK(b.got(0));
    finds("wrong-transport retry-exceeded");
}

TEST_CASE_FIXTURE(Pair, "all that was lost is sent again, once and in order") {
    a.move_to(QpState::Rts);
    b.move_to(QpState::Init);
    b.receive();
    b.receive();
    a.try_post({a.request(Send, 2500), a.request(Write, 3000), a.request(Send, 10)}).value();
    a.completes("");
    b.move_to(QpState::Rts);
    a.completes("1:SEND 2:RDMA_WRITE 3:SEND");
    b.completes("101:RECV/2500 102:RECV/10");
    CHECK(b.got(3000));
    finds("qp-not-ready");
}

TEST_CASE_FIXTURE(Pair, "packets from behind the expected PSN are thrown away as duplicates") {
    hurry();
    a.settings.sq_psn = Psn(90);
    connect();
    a.post(Write);
    a.completes("1:RETRY_EXC_ERR");
    CHECK(b.got(0));
    finds("psn-mismatch psn-behind retry-exceeded");
}

TEST_CASE_FIXTURE(Pair, "packets from ahead of the expected PSN look like a gap") {
    hurry();
    a.settings.sq_psn = Psn(110);
    connect();
    a.post(Write);
    a.completes("1:RETRY_EXC_ERR");
    CHECK(b.got(0));
    finds("psn-mismatch psn-ahead retry-exceeded");
}

TEST_CASE_FIXTURE(Rc, "a duplicate SEND is acknowledged, and takes no second receive") {
    b.receive();
    b.receive();
    a.post(Send);
    a.completes("1:SEND");
    start_again(a);
    a.post(Send);
    a.completes("2:SEND");
    b.completes("101:RECV/8");
    finds("psn-behind");
}

TEST_CASE_FIXTURE(Rc, "a duplicate WRITE is acknowledged, and not written") {
    a.post(Write);
    a.completes("1:RDMA_WRITE");
    start_again(a);
    b.words[0] = 42;
    a.post(Write);
    a.completes("2:RDMA_WRITE");
    CHECK(b.words[0] == 42);
    finds("psn-behind");
}

TEST_CASE_FIXTURE(Rc, "a duplicate READ is served again, from memory as it is now") {
    a.post(Read);
    a.completes("1:RDMA_READ/8");
    start_again(a);
    b.words[0] = 42;
    a.post(Read);
    a.completes("2:RDMA_READ/8");
    CHECK(a.words[0] == 42);
    finds("psn-behind");
}

TEST_CASE_FIXTURE(Rc, "a duplicate atomic gets the first answer, and is not executed twice") {
    b.words[0] = 37;
    a.post(a.request(FetchAdd).adding(5));
    a.completes("1:FETCH_ADD");
    start_again(a);
    a.post(a.request(FetchAdd).adding(5).from({a.region.slice(8, 8)}));
    a.completes("2:FETCH_ADD");
    CHECK(a.words[1] == 37);
    CHECK(b.words[0] == 42);
    finds("psn-behind");
}

TEST_CASE_FIXTURE(Pair, "the PSN wraps in the middle of a WRITE") {
    a.settings.sq_psn = b.settings.rq_psn = Psn(0xfffffe);
    connect();
    a.post(Write, 5000);
    a.post(Write);
    a.completes("1:RDMA_WRITE 2:RDMA_WRITE");
    CHECK(b.got(5000));
}

TEST_CASE_FIXTURE(Pair, "the PSN wraps in the middle of a READ's responses") {
    a.settings.sq_psn = b.settings.rq_psn = Psn(0xfffffe);
    connect();
    a.post(Read, 5000);
    a.post(Read);
    a.completes("1:RDMA_READ/5000 2:RDMA_READ/8");
    CHECK(a.got(5000));
}

TEST_CASE_FIXTURE(Pair, "the smallest path MTU carries long messages") {
    a.settings.path_mtu = b.settings.path_mtu = Mtu::Bytes256;
    connect();
    a.post(Write, memory_size);
    a.completes("1:RDMA_WRITE");
    CHECK(b.got(memory_size));
}

TEST_CASE_FIXTURE(Pair, "path MTUs that disagree pass small WRITEs and fail large ones") {
    b.settings.path_mtu = Mtu::Bytes512;
    connect();
    a.post(Write, 512);
    a.post(Write, 3000);
    a.completes("1:RDMA_WRITE 2:REM_INV_REQ_ERR");
    finds("mtu-mismatch wrong-mtu remote-error");
}

TEST_CASE_FIXTURE(Pair, "a SEND in packets above the receiver's path MTU") {
    b.settings.path_mtu = Mtu::Bytes512;
    connect();
    b.receive();
    a.post(Send, 3000);
    a.completes(Differs{.adapter = "1:REM_INV_REQ_ERR",
                        .softroce = "1:SEND",
                        .evidence = "hfi1_rc_rcv checks each packet's length"});
    finds("mtu-mismatch wrong-mtu remote-error");
}

TEST_CASE_FIXTURE(Pair, "READs beyond max_rd_atomic wait their turn") {
    a.settings.max_rd_atomic = b.settings.max_dest_rd_atomic = 1;
    connect();
    a.try_post({a.request(Read, 3000), a.request(Read, 2000), a.request(Read, 1000)}).value();
    a.completes("1:RDMA_READ/3000 2:RDMA_READ/2000 3:RDMA_READ/1000");
}

TEST_CASE_FIXTURE(Pair, "atomics beyond max_rd_atomic wait their turn, and each counts once") {
    a.settings.max_rd_atomic = b.settings.max_dest_rd_atomic = 2;
    connect();
    b.words[0] = 0;
    a.try_post(std::vector<SendRequest>(5, a.request(FetchAdd).adding(1))).value();
    a.completes("1:FETCH_ADD 2:FETCH_ADD 3:FETCH_ADD 4:FETCH_ADD 5:FETCH_ADD");
    CHECK(b.words[0] == 5);
}

TEST_CASE_FIXTURE(Pair, "more READs at once than the responder serves") {
    b.settings.max_dest_rd_atomic = 1;
    connect();
    a.try_post({a.request(Read), a.request(Read)}).value();
    a.completes(Differs{.adapter = "1:RDMA_READ/8 2:REM_INV_REQ_ERR",
                        .softroce = "1:RDMA_READ/8 2:RDMA_READ/8",
                        .evidence = "hfi1_rc_rcv, when its queue of answers is full"});
    finds("read-depth-mismatch too-many-reads remote-error");
}

TEST_CASE_FIXTURE(Pair, "max_dest_rd_atomic 0 refuses every READ") {
    b.settings.max_dest_rd_atomic = 0;
    connect();
    a.post(Read);
    a.completes("1:REM_INV_REQ_ERR");
    finds("read-depth-mismatch too-many-reads remote-error");
}

TEST_CASE_FIXTURE(Pair, "max_rd_atomic 0 counts as 1") {
    a.settings.max_rd_atomic = 0;
    connect();
    a.post(a.request(Read).from({}));
    a.completes(Differs{.adapter = "1:RDMA_READ/0",
                        .softroce = "",
                        .evidence = "__mlx5_ib_modify_qp stores its logarithm"});
    finds("zero-read-depth");
}

TEST_CASE_FIXTURE(Pair, "read depths of 0 do not hinder a WRITE") {
    a.settings = b.settings = {.max_dest_rd_atomic = 0, .max_rd_atomic = 0};
    connect();
    a.post(Write);
    a.completes("1:RDMA_WRITE");
}

} // namespace
} // namespace rdmalab::conformance
