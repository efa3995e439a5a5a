#pragma once

// Two hosts on SoftRoCE, driven from the test's own thread.

#include "hw/hardware.hpp"
#include "hw/machine.hpp"
#include "tests/hw/guest.hpp"
#include "verbs_api/verbs.hpp"

namespace rdmalab::test {

inline constexpr auto any_access = Access::LocalWrite | Access::RemoteWrite | Access::RemoteRead |
                                   Access::RemoteAtomic | Access::WindowBind;
/// The guest is emulated, and may share its cores with a compiler.
inline constexpr Duration long_enough = 30s;

struct End {
    End(Host& on, const QpOptions& options) : host(on), qp(pd.create_qp(cq, cq, options).value()) {}

    Completion next() { return cq.poll_for(long_enough).value(); }
    Endpoint endpoint() const { return endpoint_of(device, qp, Psn(100)); }

    Host& host;
    Device device = host.open_device().value();
    ProtectionDomain pd = device.allocate_pd().value();
    CompletionQueue cq = device.create_cq(64).value();
    std::vector<std::uint64_t> words = std::vector<std::uint64_t>(1024);
    MemoryRegion region = pd.register_memory(words, any_access).value();
    QueuePair qp;
};

struct Pair {
    explicit Pair(const QpOptions& qp = {}, const hw::Options& options = {})
        : backend(hw::open(options)), a(backend->host("h0"), qp), b(backend->host("h1"), qp) {}

    void connect(const ConnectOptions& options = {}) {
        rdmalab::connect(a.device, a.qp, a.endpoint(), b.endpoint(), options).value();
        rdmalab::connect(b.device, b.qp, b.endpoint(), a.endpoint(), options).value();
    }

    SendRequest request(Operation operation, std::uint32_t length = 8) const {
        return {.id = 1,
                .operation = operation,
                .local = {a.region.slice(0, length)},
                .remote = b.region.remote()};
    }

    /// Posts at `a`, and waits for the end.
    Status perform(const SendRequest& send) {
        a.qp.post_send(send).value();
        return a.next().status;
    }

    std::unique_ptr<Backend> backend;
    End a;
    End b;
};

/// The ids of a run's findings, each after its host if it has one, and with "?" if only likely.
inline std::string findings_of(Backend& backend) {
    const trace::Trace& trace = backend.trace();
    std::vector<std::string> found;
    for (const trace::Finding& finding : trace.findings) {
        found.push_back((finding.host ? trace.fabric[*finding.host].name + " " : "") + finding.id +
                        (finding.likely ? "?" : ""));
    }
    return join(found, ", ");
}

/// A run's posted sends, packets and completions in order, each after its host.
inline std::string traffic_of(Backend& backend) {
    const trace::Trace& trace = backend.trace();
    std::vector<std::string> seen;
    for (const trace::Event& event : trace.events) {
        const auto add = [&](const std::string& what) {
            seen.push_back(trace.fabric[event.host.value()].name + " " + what);
        };
        if (const auto* packet = event.as<trace::PacketSent>()) {
            add(packet->label);
        } else if (event.as<trace::SendPosted>() != nullptr) {
            add("post");
        } else if (event.as<trace::CompletionPolled>() != nullptr) {
            add("completion");
        }
    }
    return join(seen, ", ");
}

} // namespace rdmalab::test
