#include "core/verbs/ip_address.hpp"
#include "core/verbs/qp_attributes.hpp"
#include "core/verbs/timers.hpp"
#include "tests/support/support.hpp"

namespace rdmalab::test {
namespace {

TEST_CASE("RNR timer codes stand for the times in Linux's enum ib_rnr_timeout") {
    constexpr std::array tens_of_us{65536, 1,    2,    3,     4,     6,     8,     12,
                                    16,    24,   32,   48,    64,    96,    128,   192,
                                    256,   384,  512,  768,   1024,  1536,  2048,  3072,
                                    4096,  6144, 8192, 12288, 16384, 24576, 32768, 49152};
    for (std::size_t code = 0; code < tens_of_us.size(); ++code) {
        CHECK(rnr_delay(static_cast<std::uint8_t>(code)) == Duration(10us) * tens_of_us.at(code));
    }
}

TEST_CASE("the ACK timeout doubles from 4.096 us, and 0 is for ever") {
    CHECK(ack_timeout(0) == forever);
    CHECK(ack_timeout(1) == Duration(8192ns));
    CHECK(ack_timeout(14) == Duration(67'108'864ns));
    CHECK(ack_timeout(31) == Duration(8'796'093'022'208ns));
}

TEST_CASE("PSNs wrap at 24 bits") {
    const Psn last(Psn::modulus - 1);
    CHECK(last + 3 == Psn(2));
    CHECK(Psn(2) - last == 3);
    CHECK(last - Psn(2) == -3);
    CHECK(Psn(Psn::modulus / 2) - Psn(0) < 0);
}

TEST_CASE("addresses are written as Linux writes them") {
    const Gid gid = Gid::from(Gid::default_prefix, Guid{0x0002'c903'007b'78b0});
    CHECK(to_text(gid) == "fe80::2:c903:7b:78b0");
    CHECK(parse_gid("fe80:0000:0000:0000:0002:c903:007b:78b0") == gid);
    CHECK(parse_ip_address("10.0.1.2") == IpAddress{0x0a00'0102});
    CHECK_FALSE(parse_ip_address("10.0.1"));
}

TEST_CASE("attributes make their own mask, and a change keeps the rest") {
    QpAttributes attributes{.state = QpState::Init, .port = 1};
    attributes.update({.state = QpState::Rtr, .rq_psn = Psn(5)});
    CHECK(to_text(attributes.mask()) == "STATE | PORT | RQ_PSN");
    CHECK(attributes.state == QpState::Rtr);
}

} // namespace
} // namespace rdmalab::test
