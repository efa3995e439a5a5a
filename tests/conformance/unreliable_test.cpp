// UC and UD: fewer operations, no answers, and a sender that never learns of a loss.

#include "tests/conformance/fixture.hpp"

#include <bit>

namespace rdmalab::conformance {
namespace {

constexpr Differs send_error_state{.adapter = "SQE",
                                   .softroce = "ERR",
                                   .evidence =
                                       "IPoIB's ipoib_qp_state_validate_work recovers from it"};

struct Group : Ud {
    Gid gid = parse_gid("ff0e::1234").value();
    Lid lid = first_multicast_lid;
};

TEST_CASE_FIXTURE(Uc, "UC carries a SEND of several packets, with its immediate") {
    b.receive();
    a.post(SendWithImm, 2500);
    a.completes("1:SEND");
    b.completes("101:RECV/2500+imm=0x1234");
    CHECK(b.got(2500));
}

TEST_CASE_FIXTURE(Uc, "UC carries a WRITE") {
    a.post(Write, 2500);
    a.completes("1:RDMA_WRITE");
    CHECK(b.host.wait_for_memory([&] { return b.got(2500); }, patience));
}

TEST_CASE_FIXTURE(Uc, "UC carries a WRITE with immediate") {
    b.receive({});
    a.post(WriteWithImm, 2500);
    a.completes("1:RDMA_WRITE");
    b.completes("101:RECV_RDMA_WITH_IMM/2500+imm=0x1234");
    CHECK(b.got(2500));
}

TEST_CASE_FIXTURE(Uc, "UC has no READ") {
    a.post(Read);
    a.completes("1:LOC_QP_OP_ERR");
    finds("operation-not-allowed");
}

TEST_CASE_FIXTURE(Uc, "UC has no atomics") {
    a.post(FetchAdd);
    a.completes("1:LOC_QP_OP_ERR");
    finds("operation-not-allowed");
}

TEST_CASE_FIXTURE(Uc, "UC drops a SEND that finds no receive, and goes on with the next") {
    a.post(Send, 2500);
    a.completes("1:SEND");
    b.completes("");
    b.receive();
    a.post(Send, 10);
    b.completes("101:RECV/10");
    a.completes("2:SEND");
    finds("no-receive-dropped");
}

TEST_CASE_FIXTURE(Uc, "UC drops a WRITE with a bad rkey, and neither QP fails") {
    a.post(a.request(Write).with_rkey(no_such_key));
    a.completes("1:RDMA_WRITE");
    b.raises("");
    b.is_in("RTS");
    CHECK(b.got(0));
    finds("wrong-key");
}

TEST_CASE_FIXTURE(Uc, "a UC sender succeeds though its peer has failed") {
    b.move_to(QpState::Error);
    a.post(Write);
    a.completes("1:RDMA_WRITE");
    b.completes("");
    CHECK(b.got(0));
}

TEST_CASE_FIXTURE(Uc, "UC takes any PSN at the start of a message") {
    a.move_to(QpState::Reset);
    a.settings.sq_psn = Psn(5000);
    connect();
    b.receive();
    a.post(Send, 2500);
    b.completes("101:RECV/2500");
    a.completes("1:SEND");
}

TEST_CASE_FIXTURE(Uc, "a UC receive that is too small") {
    b.receive(16);
    a.post(Send, 32);
    a.completes("1:SEND");
    b.completes(Differs{.adapter = "101:LOC_LEN_ERR",
                        .softroce = "101:LOC_QP_OP_ERR",
                        .evidence = "not confirmed: hfi1_uc_rcv drops it"});
    b.is_in("ERR");
    finds("receive-too-small");
}

TEST_CASE_FIXTURE(Uc, "a UC send error stops only the send queue") {
    a.receive();
    a.post(a.request(Send).from({a.region.slice(memory_size, 8)}));
    a.completes(Differs{.adapter = "1:LOC_PROT_ERR",
                        .softroce = "1:LOC_PROT_ERR 101:WR_FLUSH_ERR",
                        .evidence = send_error_state.evidence});
    a.is_in(send_error_state);
    b.post(Send);
    b.completes("1:SEND");
    a.completes(
        Differs{.adapter = "101:RECV/8", .softroce = "", .evidence = send_error_state.evidence});
    finds("out-of-range");
}

TEST_CASE_FIXTURE(Ud, "SQE flushes sends until the QP is moved back to RTS") {
    a.post(a.request(Send).with_lkey(no_such_key));
    a.completes(Differs{.adapter = "1:LOC_PROT_ERR",
                        .softroce = "1:LOC_QP_OP_ERR",
                        .evidence = "rdma-unit-test SendInvalidLkey"});
    a.is_in(send_error_state);
    a.post(Send);
    a.completes("2:WR_FLUSH_ERR");
    gives(a.qp.modify({.state = QpState::Rts}),
          Differs{.adapter = "OK", .softroce = "EINVAL", .evidence = send_error_state.evidence});
    b.receive();
    a.post(Send);
    b.completes(
        Differs{.adapter = "101:RECV/48", .softroce = "", .evidence = send_error_state.evidence});
    finds("wrong-key");
}

TEST_CASE_FIXTURE(Ud, "a datagram's data starts at offset 40, and its length counts those bytes") {
    b.receive(grh_size + 32);
    a.post(Send, 32);
    a.completes("1:SEND");
    b.completes("101:RECV/72");
    CHECK(b.holds({.at = grh_size, .length = 32}));
}

TEST_CASE_FIXTURE(Ud, "a datagram's completion names its sender") {
    b.receive();
    a.post(Send);
    const Completion received = b.next();
    CHECK(received.source_qp == a.qp.qpn());
    CHECK(received.source_lid == a.endpoint().lid);
    CHECK(received.has_grh == a.path().global.has_value());
}

TEST_CASE_FIXTURE(Ud, "the 40 bytes end with the destination's address") {
    AddressVector path = a.path();
    path.global = GlobalRoute{.dgid = b.endpoint().gid, .sgid_index = a.device.port().gid_index};
    const AddressHandle handle = a.pd.create_ah(path).value();
    b.receive();
    a.post(a.request(Send).to(handle.to(b.qp.qpn(), usual_qkey)));
    CHECK(b.next().has_grh);
    // A GRH and an IPv4 header both end so, and an IPv4 address is the end of its GID.
    CHECK((b.words[4] >> 32U) == std::bit_cast<std::array<std::uint32_t, 4>>(b.endpoint().gid)[3]);
}

TEST_CASE_FIXTURE(Ud, "the 40 bytes can be scattered apart from the data") {
    b.receive({b.region.slice(8000, grh_size), b.region.slice(0, 32)});
    a.post(Send, 32);
    b.completes("101:RECV/72");
    CHECK(b.holds({.length = 32}));
}

TEST_CASE_FIXTURE(Ud, "a datagram carries an immediate and inline data") {
    b.receive();
    a.post(a.request(SendWithImm).inlined(Bytes(8, std::byte{0x77})));
    b.completes("101:RECV/48+imm=0x1234");
    CHECK(b.words[5] == 0x7777777777777777);
}

TEST_CASE_FIXTURE(Ud, "an empty datagram is 40 bytes long") {
    b.receive();
    a.post(a.request(Send).from({}));
    b.completes("101:RECV/40");
}

TEST_CASE_FIXTURE(Ud, "a datagram may fill the port's MTU") {
    const std::uint32_t mtu = bytes_in(a.device.port().mtu);
    b.receive();
    a.post(Send, mtu);
    CHECK(b.next().length == grh_size + mtu);
}

TEST_CASE_FIXTURE(Ud, "a datagram is never cut into packets") {
    b.receive();
    a.post(Send, bytes_in(a.device.port().mtu) + 1);
    a.completes(Differs{.adapter = "1:LOC_LEN_ERR",
                        .softroce = "1:SEND",
                        .evidence = "rdma-unit-test SendLargerThanMtu"});
    b.completes("");
    finds("datagram-too-long");
}

TEST_CASE_FIXTURE(Ud, "a receive with no room for the GRH") {
    b.receive(64);
    a.post(Send, 64);
    a.completes("1:SEND");
    b.completes(Differs{.adapter = "101:LOC_LEN_ERR",
                        .softroce = "101:LOC_QP_OP_ERR",
                        .evidence = "not confirmed: rdma-unit-test expects a silent drop"});
    b.is_in("ERR");
    finds("no-room-for-grh");
}

TEST_CASE_FIXTURE(Ud, "a datagram that finds no receive is lost") {
    a.post(Send);
    a.completes("1:SEND");
    b.completes("");
    b.receive();
    b.completes("");
    finds("no-receive-dropped");
}

TEST_CASE_FIXTURE(Ud, "a datagram with the wrong Q_Key is lost, and takes no receive") {
    Request wrong = a.request(Send);
    wrong.destination.value().qkey = {0x22222222};
    b.receive();
    a.post(wrong);
    a.post(Send, 10);
    a.completes("1:SEND 2:SEND");
    b.completes("101:RECV/50");
    finds("wrong-qkey");
}

TEST_CASE_FIXTURE(Ud, "a Q_Key with its high bit set stands for the sender's own") {
    Request send = a.request(Send);
    send.destination.value().qkey = {0x80000000};
    b.receive();
    a.post(send);
    b.completes(
        Differs{.adapter = "101:RECV/48", .softroce = "", .evidence = "hfi1's UD send path"});
}

TEST_CASE_FIXTURE(Ud, "a Q_Key can be changed in RTS") {
    gives(b.qp.modify({.qkey = QKey{0x22222222}}), "OK");
    b.receive();
    a.post(Send);
    b.completes("");
    finds("wrong-qkey");
}

TEST_CASE_FIXTURE(Ud, "a datagram for a QP that does not exist is lost") {
    Request send = a.request(Send);
    send.destination.value().qpn = {0xabcde};
    b.receive();
    a.post(send);
    a.completes("1:SEND");
    b.completes("");
    finds("unknown-qp");
}

TEST_CASE_FIXTURE(Ud, "one UD QP reaches many") {
    End c(b.host, a, QpType::Ud);
    c.move_to(QpState::Rts);
    const AddressHandle handle = a.pd.create_ah(a.path()).value();
    b.receive();
    c.receive();
    a.post(a.request(Send, 1).to(handle.to(b.qp.qpn(), usual_qkey)));
    a.post(a.request(Send, 2).to(handle.to(c.qp.qpn(), usual_qkey)));
    b.completes("101:RECV/41");
    c.completes("101:RECV/42");
}

TEST_CASE_FIXTURE(Ud, "UD has no WRITE") {
    a.post(Write);
    a.completes("1:LOC_QP_OP_ERR");
    finds("operation-not-allowed");
}

TEST_CASE_FIXTURE(Ud, "UD has no READ") {
    a.post(Read);
    a.completes("1:LOC_QP_OP_ERR");
    finds("operation-not-allowed");
}

TEST_CASE_FIXTURE(Ud, "an address handle of another PD") {
    const AddressHandle foreign = a.device.allocate_pd().value().create_ah(a.path()).value();
    b.receive();
    a.post(a.request(Send).to(foreign.to(b.qp.qpn(), usual_qkey)));
    a.completes("1:LOC_QP_OP_ERR");
    b.completes("");
    finds("bad-address-handle");
}

TEST_CASE_FIXTURE(Ud, "an address handle for a port that the device lacks") {
    AddressVector path = a.path();
    path.port = 9;
    gives(a.pd.create_ah(path), "EINVAL");
    finds("no-such-port");
}

TEST_CASE_FIXTURE(Group, "a QP that is attached to a group cannot be destroyed") {
    gives(a.qp.attach(gid, lid), "OK");
    gives(a.qp.destroy(), "EBUSY");
    gives(a.qp.detach(gid, lid), "OK");
    gives(a.qp.destroy(), "OK");
    finds("qp-attached");
}

TEST_CASE_FIXTURE(Group, "only a multicast GID can be attached to") {
    gives(a.qp.attach(b.endpoint().gid, lid), "EINVAL");
    finds("bad-attach");
}

TEST_CASE_FIXTURE(Group, "only a UD QP can attach") {
    a.remake_qp({.type = QpType::Rc});
    gives(a.qp.attach(gid, lid), "EINVAL");
    finds("bad-attach");
}

TEST_CASE_FIXTURE(Group, "a QP cannot detach from a group that it is not in") {
    gives(a.qp.detach(gid, lid), "EINVAL");
    finds("bad-detach");
}

} // namespace
} // namespace rdmalab::conformance
