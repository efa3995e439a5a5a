// What RC does for a correct program.

#include "tests/conformance/fixture.hpp"

namespace rdmalab::conformance {
namespace {

TEST_CASE_FIXTURE(Rc, "a SEND lands in the receive, and both ends complete") {
    b.receive();
    a.post(Send, 32);
    a.completes("1:SEND");
    b.completes("101:RECV/32");
    CHECK(b.got(32));
}

TEST_CASE_FIXTURE(Rc, "a SEND of several packets is one message") {
    b.receive();
    a.post(Send, 3500);
    a.completes("1:SEND");
    b.completes("101:RECV/3500");
    CHECK(b.got(3500));
}

TEST_CASE_FIXTURE(Rc, "a SEND may fill its receive exactly") {
    b.receive(2 * path_mtu);
    a.post(Send, 2 * path_mtu);
    b.completes("101:RECV/2048");
    a.completes("1:SEND");
}

TEST_CASE_FIXTURE(Rc, "each SEND takes the oldest receive, however much room the last one left") {
    b.receive({b.region.slice(0, 100)});
    b.receive({b.region.slice(500, 100)});
    a.post(Send, 10);
    a.post(Send, 20);
    b.completes("101:RECV/10 102:RECV/20");
    a.completes("1:SEND 2:SEND");
    CHECK(b.holds({.at = 500, .length = 20}));
}

TEST_CASE_FIXTURE(Rc, "a SEND's immediate comes in the completion, not in the buffer") {
    b.receive();
    a.post(SendWithImm, 32);
    a.completes("1:SEND");
    b.completes("101:RECV/32+imm=0x1234");
    CHECK(b.got(32));
}

TEST_CASE_FIXTURE(Rc, "the sender's completion does not return the immediate") {
    b.receive();
    a.post(SendWithImm);
    CHECK(a.next().immediate != 0x1234U);
}

TEST_CASE_FIXTURE(Rc, "a connected receive has no GRH") {
    b.receive();
    a.post(Send);
    a.completes("1:SEND");
    is(b.next().has_grh,
       Differs{.adapter = "no", .softroce = "yes", .evidence = "ibv_poll_cq(3): for UD only"});
}

TEST_CASE_FIXTURE(Rc, "a completion names its own QP and returns all 64 bits of the id") {
    b.qp.post_receive({.id = 0xfedcba9876543210, .local = {b.region.all()}}).value();
    a.post(Send);
    CHECK(a.next().qp == a.qp.qpn());
    const Completion received = b.next();
    CHECK(received.qp == b.qp.qpn());
    CHECK(received.id == 0xfedcba9876543210);
}

TEST_CASE_FIXTURE(Rc, "a WRITE takes no receive and tells its target nothing") {
    b.receive();
    a.post(Write, 3500);
    a.completes("1:RDMA_WRITE");
    b.completes("");
    CHECK(b.got(3500));
}

TEST_CASE_FIXTURE(Rc, "a WRITE lands at any alignment, up to the region's last byte") {
    a.post(
        a.request(Write).from({a.region.slice(3, 1027)}).at(b.region.remote(memory_size - 1027)));
    a.completes("1:RDMA_WRITE");
    CHECK(b.holds({.at = memory_size - 1027, .from = 3, .length = 1027}));
    CHECK(b.bytes_changed() == 1027);
}

TEST_CASE_FIXTURE(Rc, "a WRITE with immediate takes a receive, and leaves its buffer alone") {
    b.receive({b.region.slice(8000, 4)});
    a.post(WriteWithImm, 2500);
    a.completes("1:RDMA_WRITE");
    b.completes("101:RECV_RDMA_WITH_IMM/2500+imm=0x1234");
    CHECK(b.got(2500));
}

TEST_CASE_FIXTURE(Rc, "a SEND's completion shows that the WRITE before it has landed") {
    b.receive({});
    a.post(a.request(Write, 5000).unsignaled());
    a.post(a.request(Send).from({}));
    b.completes("101:RECV/0");
    CHECK(b.got(5000));
    a.completes("2:SEND");
}

TEST_CASE_FIXTURE(Rc, "a program can watch its memory for a WRITE") {
    a.post(Write);
    CHECK(b.host.wait_for_memory([&] { return b.words[0] == a.words[0]; }, patience));
    a.completes("1:RDMA_WRITE");
}

TEST_CASE_FIXTURE(Rc, "a READ fetches several packets, and tells its target nothing") {
    a.post(Read, 2500);
    a.completes("1:RDMA_READ/2500");
    b.completes("");
    CHECK(a.got(2500));
}

TEST_CASE_FIXTURE(Rc, "lengths on either side of a packet's end arrive whole") {
    for (const std::uint32_t length :
         {1U, 3U, path_mtu - 1, path_mtu, path_mtu + 1, 4 * path_mtu}) {
        a.post(Write, length);
        CHECK(a.next().status == Status::Success);
        CHECK(b.got(length));
    }
}

TEST_CASE_FIXTURE(Rc, "a READ sees the WRITE before it") {
    a.post(Write);
    a.post(a.request(Read).from({a.region.slice(8, 8)}));
    a.completes("1:RDMA_WRITE 2:RDMA_READ/8");
    CHECK(a.words[1] == a.words[0]);
}

TEST_CASE_FIXTURE(Rc, "requests of different kinds complete in the order of posting") {
    b.receive({b.region.slice(12000, 8)});
    a.post(a.request(Read).from({a.region.slice(4096, 8000)}).at(b.region.remote(2048)));
    a.post(Write);
    a.post(Send);
    a.completes("1:RDMA_READ/8000 2:RDMA_WRITE 3:SEND");
}

TEST_CASE_FIXTURE(Rc, "both ends send at once") {
    a.receive({a.region.slice(8192, 4096)});
    b.receive({b.region.slice(8192, 4096)});
    a.post(a.request(Send, 4096).unsignaled());
    b.post(b.request(Send, 4096).unsignaled());
    a.completes("101:RECV/4096");
    b.completes("101:RECV/4096");
    CHECK(a.holds({.at = 8192, .length = 4096}));
    CHECK(b.holds({.at = 8192, .length = 4096}));
    a.host.sleep_for(quiet);
}

TEST_CASE_FIXTURE(Rc, "fetch-and-add returns the old value") {
    b.words[0] = 37;
    a.post(a.request(FetchAdd).adding(5));
    a.completes("1:FETCH_ADD");
    CHECK(a.words[0] == 37);
    CHECK(b.words[0] == 42);
}

TEST_CASE_FIXTURE(Rc, "fetch-and-add wraps at 64 bits") {
    b.words[0] = 1;
    a.post(a.request(FetchAdd).adding(~std::uint64_t{1}));
    a.post(a.request(FetchAdd).adding(3));
    a.completes("1:FETCH_ADD 2:FETCH_ADD");
    CHECK(b.words[0] == 2);
}

TEST_CASE_FIXTURE(Rc, "compare-and-swap swaps on a match") {
    b.words[0] = 5;
    a.post(a.request(CompareSwap).swapping(5, 9));
    a.completes("1:COMP_SWAP");
    CHECK(a.words[0] == 5);
    CHECK(b.words[0] == 9);
}

TEST_CASE_FIXTURE(Rc,
                  "compare-and-swap succeeds on a mismatch too, and only reports what it found") {
    b.words[0] = 6;
    a.post(a.request(CompareSwap).swapping(5, 9));
    a.completes("1:COMP_SWAP");
    CHECK(a.words[0] == 6);
    CHECK(b.words[0] == 6);
}

TEST_CASE_FIXTURE(Rc, "a fence holds a WRITE back until the READ before it has filled its buffer") {
    a.try_post({a.request(Read, 4096),
                a.request(Write, 4096).at(b.region.remote(8192)).with(SendFlag::Fence)})
        .value();
    a.completes("1:RDMA_READ/4096 2:RDMA_WRITE");
    CHECK(b.words[1024] == b.words[0]);
    CHECK(b.words[1024 + 511] == b.words[511]);
}

TEST_CASE_FIXTURE(Rc, "a gather list is sent as one run of bytes") {
    b.receive();
    a.post(a.request(Send).from({a.region.slice(5000, 1000), a.region.slice(7, 100)}));
    b.completes("101:RECV/1100");
    a.completes("1:SEND");
    CHECK(b.holds({.from = 5000, .length = 1000}));
    CHECK(b.holds({.at = 1000, .from = 7, .length = 100}));
}

TEST_CASE_FIXTURE(Rc, "a scatter list is filled in order, as far as the message goes") {
    b.receive({b.region.slice(9000, 1500), b.region.slice(0, 1000), b.region.slice(4000, 8)});
    a.post(Send, 2000);
    b.completes("101:RECV/2000");
    a.completes("1:SEND");
    CHECK(b.holds({.at = 9000, .length = 1500}));
    CHECK(b.holds({.from = 1500, .length = 500}));
    CHECK(b.bytes_changed() == 2000);
}

TEST_CASE_FIXTURE(Rc, "a READ scatters over several regions") {
    const MemoryRegion second = a.region_with(Access::LocalWrite);
    a.post(a.request(Read).from({a.region.slice(6000, 10), second.slice(0, 2000)}));
    a.completes("1:RDMA_READ/2010");
    CHECK(a.holds({.at = 6000, .length = 10}));
    CHECK(a.holds({.from = 10, .length = 2000}));
}

TEST_CASE_FIXTURE(Rc, "an inline SEND needs no region") {
    b.receive();
    a.post(a.request(Send).inlined(Bytes(64, std::byte{0x77})));
    a.completes("1:SEND");
    b.completes("101:RECV/64");
    CHECK(b.words[7] == 0x7777777777777777);
}

TEST_CASE_FIXTURE(Rc, "an inline WRITE is copied when it is posted") {
    std::vector<SendRequest> list{a.request(Write).inlined(Bytes(8, std::byte{0x77}))};
    a.qp.post_sends(list).value();
    list[0].inline_data.assign(8, std::byte{0});
    a.completes("0:RDMA_WRITE");
    CHECK(b.words[0] == 0x7777777777777777);
}

TEST_CASE_FIXTURE(Rc, "a list of requests runs in order") {
    const std::vector<ReceiveRequest> receives{{7, {b.region.all()}}, {8, {b.region.all()}}};
    b.qp.post_receives(receives).value();
    gives(a.try_post({a.request(Send, 1), a.request(Write), a.request(Send, 3)}), "OK");
    a.completes("1:SEND 2:RDMA_WRITE 3:SEND");
    b.completes("7:RECV/1 8:RECV/3");
}

TEST_CASE_FIXTURE(Rc, "an empty SEND takes a receive") {
    b.receive();
    a.post(a.request(Send).from({}));
    a.completes("1:SEND");
    b.completes("101:RECV/0");
    CHECK(b.got(0));
}

TEST_CASE_FIXTURE(Rc, "an entry of length 0 is empty, and its lkey is not looked at") {
    b.receive();
    a.post(a.request(Send, 0).with_lkey(no_such_key));
    a.completes("1:SEND");
    b.completes("101:RECV/0");
}

TEST_CASE_FIXTURE(Rc, "an empty entry in the middle of a list is passed over") {
    a.post(
        a.request(Write).from({a.region.slice(0, 8), a.region.slice(99, 0), a.region.slice(8, 8)}));
    a.completes("1:RDMA_WRITE");
    CHECK(b.got(16));
}

TEST_CASE_FIXTURE(Rc, "an empty WRITE ignores its rkey") {
    a.post(a.request(Write).from({}).with_rkey(no_such_key));
    a.completes("1:RDMA_WRITE");
}

TEST_CASE_FIXTURE(Rc, "an empty READ ignores its rkey") {
    a.post(a.request(Read).from({}).with_rkey(no_such_key));
    a.completes("1:RDMA_READ/0");
}

TEST_CASE_FIXTURE(
    Rc, "an empty WRITE with immediate is a doorbell that needs no memory at either end") {
    b.receive({});
    a.post(a.request(WriteWithImm).from({}).at({}));
    a.completes("1:RDMA_WRITE");
    b.completes("101:RECV_RDMA_WITH_IMM/0+imm=0x1234");
}

TEST_CASE_FIXTURE(Rc, "an unsignalled request is carried out without a completion") {
    a.post(a.request(Write, 32).unsignaled());
    a.post(Write);
    a.completes("2:RDMA_WRITE");
    CHECK(b.got(32));
}

TEST_CASE_FIXTURE(Pair, "sq_sig_all signals every request") {
    a.remake_qp({.signal_all = true});
    connect();
    a.post(a.request(Write).unsignaled());
    a.completes("1:RDMA_WRITE");
}

TEST_CASE_FIXTURE(Rc, "signalling one request in a queue's worth keeps the queue moving") {
    for (int round = 0; round < 4; ++round) {
        std::vector<SendRequest> list(a.qp.capacity().max_send_wr, a.request(Write).unsignaled());
        list.back().flags = SendFlag::Signaled;
        gives(a.try_post(list), "OK");
        CHECK(a.next().status == Status::Success);
    }
}

TEST_CASE_FIXTURE(Rc, "the source of a SEND needs no access flag") {
    const MemoryRegion plain = a.region_with({});
    b.receive();
    a.post(a.request(Send).from({plain.slice(0, 8)}));
    a.completes("1:SEND");
}

TEST_CASE_FIXTURE(Pair, "a SEND needs no access flag on the QP") {
    b.settings.access = Flags<Access>{};
    connect();
    b.receive();
    a.post(Send);
    a.completes("1:SEND");
}

TEST_CASE_FIXTURE(Lab, "two QPs of one device reach each other") {
    struct Loop {
        End near;
        End far;
    } loop{{backend->host("h0"), loop.far, QpType::Rc},
           {backend->host("h0"), loop.near, QpType::Rc}};
    loop.near.move_to(QpState::Rts);
    loop.far.move_to(QpState::Rts);
    loop.near.words[0] = 42;
    loop.near.post(Write);
    loop.near.completes("1:RDMA_WRITE");
    CHECK(loop.far.words[0] == 42);
}

} // namespace
} // namespace rdmalab::conformance
