#pragma once

#include "sim/simulation.hpp"
#include "tests/sim/findings.hpp"
#include "verbs_api/verbs.hpp"

#include <algorithm>
#include <deque>

namespace rdmalab::test {

/// One host's objects, with a region that allows everything.
struct End {
    End(Host& place, QpOptions options, std::size_t size, std::string_view device_name = {});

    SendRequest request(Operation operation, const End& peer, std::uint32_t length,
                        std::uint64_t offset = 0) const;
    void post(const SendRequest& work) { qp.post_send(work).value(); }
    void post_receive(std::uint32_t length, std::uint64_t offset = 0);
    /// Posts a request and waits for how it ends.
    Status finish(const SendRequest& work);
    void fill(std::uint64_t seed);

    Host& host;
    Bytes memory;
    Device device;
    ProtectionDomain pd;
    CompletionQueue cq;
    MemoryRegion region;
    QueuePair qp;
};

void join(End& a, End& b, const ConnectOptions& options = {}, Psn first = Psn{100});

struct RigOptions {
    std::string fabric = "pair:mtu=1024";
    QpOptions qp{};
    std::size_t size = 16384;
    sim::Options simulation{.recording = {.events = true}};
    /// Changes the fabric once it is loaded.
    std::function<void(fabric::Fabric&)> adjust{};
};

/// A simulation that the test drives from outside any program, with an end on h0 and on h1.
struct Rig {
    explicit Rig(const RigOptions& options = {});

    void fault(const std::string& text) const;
    void settle(Duration duration = 1s) { a.host.sleep_for(duration); }
    std::uint64_t counter(std::string_view name) const;

    /// The data packets so far, as "h0 WRITE First 100".
    Texts packets() const;
    /// The ids of the findings of at least this severity.
    Texts findings(trace::Severity least = trace::Severity::Warning) const;
    /// The last finding with this id, then its root causes.
    Texts chain(std::string_view id) const;
    std::string detail(std::string_view id, std::string_view name) const;

    template <class Body>
    std::vector<trace::Event> events() const {
        return events_of<Body>(simulation->trace(), start);
    }

    std::unique_ptr<sim::Simulation> simulation;
    End a;
    End b;
    /// When the subnet was up and the ends were made.
    Time start;
};

} // namespace rdmalab::test
