#include "sim/adapter/transport/scoreboard.hpp"
#include "sim/engine/random.hpp"
#include "tests/sim/rig.hpp"
#include "tests/support/property.hpp"

#include <cstring>
#include <set>

namespace rdmalab::test {
namespace {

struct Selective : Rig {
    explicit Selective(const std::string& recovery = "selective")
        : Rig({.fabric = "pair:mtu=1024,recovery=" + recovery}) {
        join(a, b, {.timeout = 6});
        a.fill(1);
        b.fill(2);
    }

    Texts sent_by(std::string_view host) const {
        Texts own = packets();
        std::erase_if(own, [&](const std::string& packet) { return !packet.starts_with(host); });
        return own;
    }

    bool same(std::size_t length) const {
        return std::memcmp(a.memory.data(), b.memory.data(), length) == 0;
    }
};

} // namespace

TEST_CASE("a scoreboard finds the gaps that a plain set would") {
    check_property([](std::uint64_t seed) {
        sim::Random random(seed, 0);
        sim::Scoreboard board(0);
        std::set<sim::Sequence> arrived;
        for (int i = 0; i < 20; ++i) {
            const sim::Sequence begin = random.below(60);
            const sim::Sequence end = begin + 1 + random.below(4);
            board.mark({begin, end});
            for (sim::Sequence each = begin; each < end; ++each) {
                arrived.insert(each);
            }
        }
        board.raise_floor(random.below(30));
        std::set<sim::Sequence> lost;
        while (const auto gap = board.next_gap()) {
            for (sim::Sequence each = gap->begin; each < gap->end; ++each) {
                RC_ASSERT(lost.insert(each).second);
            }
            board.pass(gap->end);
        }
        for (sim::Sequence each = 0; each < 70; ++each) {
            RC_ASSERT(lost.contains(each) == (each >= board.floor() && each < *arrived.rbegin() &&
                                              !arrived.contains(each)));
        }
    });
}

TEST_CASE("selective repeat sends only the lost packets again") {
    Selective rig;
    rig.fault("drop:psn=101");
    rig.fault("drop:psn=103");
    CHECK(rig.a.finish(rig.a.request(Operation::Write, rig.b, 5120)) == Status::Success);
    CHECK(rig.sent_by("h0") == Texts{"h0 WRITE First 100", "h0 WRITE Middle 101",
                                     "h0 WRITE Middle 102", "h0 WRITE Middle 103",
                                     "h0 WRITE Last 104", "h0 WRITE Middle 101",
                                     "h0 WRITE Middle 103"});
    CHECK(rig.sent_by("h1") == Texts{"h1 NAK (PSN sequence) 101", "h1 NAK (PSN sequence) 101",
                                     "h1 ACK 102", "h1 ACK 104"});
    CHECK(rig.counter("ack_timeouts") == 0);
    CHECK(rig.same(5120));
}

TEST_CASE("a READ asks again only for its lost response") {
    Selective rig;
    rig.fault("drop:psn=102");
    CHECK(rig.a.finish(rig.a.request(Operation::Read, rig.b, 5000)) == Status::Success);
    CHECK(rig.sent_by("h0") == Texts{"h0 READ Request 100", "h0 READ Request 102"});
    CHECK(rig.sent_by("h1").size() == 6);
    CHECK(rig.sent_by("h1").back() == "h1 READ Response Only 102");
    CHECK(rig.same(5000));
}

TEST_CASE("a lost resend, or a lost last packet, waits for the ACK timeout") {
    for (const std::string fault : {"drop:from=h0,psn=101,count=2", "drop:from=h0,psn=104"}) {
        Selective rig;
        rig.fault(fault);
        CHECK(rig.a.finish(rig.a.request(Operation::Write, rig.b, 5120)) == Status::Success);
        CHECK(rig.counter("ack_timeouts") == 1);
        CHECK(rig.same(5120));
    }
}

TEST_CASE("both ends go back N unless both repeat selectively") {
    Selective rig("selective+go-back-n");
    rig.fault("drop:psn=101");
    CHECK(rig.a.finish(rig.a.request(Operation::Write, rig.b, 5120)) == Status::Success);
    CHECK(rig.counter("retransmitted_packets") == 4);
}

TEST_CASE("a request that was kept behind a gap is refused in its turn") {
    Selective rig;
    rig.fault("drop:psn=100");
    SendRequest bad = rig.a.request(Operation::Write, rig.b, 8);
    bad.remote.rkey.value ^= 1U;
    rig.a.post(rig.a.request(Operation::Write, rig.b, 8));
    rig.a.post(bad);
    rig.a.post(rig.a.request(Operation::Write, rig.b, 8));
    for (const Status status : {Status::Success, Status::RemoteAccess, Status::Flushed}) {
        CHECK(rig.a.cq.wait().status == status);
    }
    rig.settle();
    CHECK(rig.counter("packets_held") == 0);
}

} // namespace rdmalab::test
