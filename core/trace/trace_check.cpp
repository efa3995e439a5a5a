#include "core/trace/trace_check.hpp"

#include "core/wire/frame.hpp"

#include <algorithm>

namespace rdmalab::trace {
namespace {

/// About 13 days. A few such times can be added without overflow.
constexpr Duration longest{std::int64_t{1} << 60U};

/// Views take multiples of it.
constexpr Duration longest_period = 24h;

constexpr std::uint8_t last_lane = 15;

template <class E>
bool is_named(E value) {
    return std::ranges::any_of(names(value), [&](const auto& name) { return name.value == value; });
}

/// Visits values, and keeps the first that points outside the run.
class References {
public:
    explicit References(const Trace& run) : run_(&run) {}

    std::string flaw() const { return flaw_; }

    void expect(bool holds, std::string_view key, std::string_view flaw) {
        if (!holds && flaw_.empty()) {
            flaw_ = fmt::format("'{}' {}", key, flaw);
        }
    }

    void operator()(std::string_view key, HostId host) {
        expect(host.value < run_->fabric.hosts.size(), key, "is no host of the fabric");
    }
    void operator()(std::string_view key, NodeId node) {
        expect(node.value < run_->fabric.nodes.size(), key, "is no node of the fabric");
    }
    void operator()(std::string_view key, FindingId finding) {
        expect(finding.value < run_->findings.size(), key, "is no earlier finding");
    }
    void operator()(std::string_view key, CallerId caller) {
        expect(caller.value < run_->callers.size(), key, "is no caller of the run");
    }
    void operator()(std::string_view key, EventId event) {
        expect(event.value < run_->events.size(), key, "is no earlier event");
    }
    void operator()(std::string_view key, fabric::PortRef port) {
        const auto& nodes = run_->fabric.nodes;
        expect(port.node.value < nodes.size() && port.port <= nodes[port.node.value].port_count(),
               key, "is no port of the fabric");
    }
    void operator()(std::string_view key, Duration duration) {
        expect(duration <= longest, key, "is too long");
    }
    void operator()(std::string_view key, QpState state) {
        expect(state <= QpState::Error, key, "is no state of a QP");
    }
    template <class T>
    void operator()(std::string_view key, const std::optional<T>& maybe) {
        if (maybe) {
            (*this)(key, *maybe);
        }
    }
    template <class T>
    void operator()(std::string_view key, const std::vector<T>& values) {
        if constexpr (std::is_class_v<T>) {
            for (const T& value : values) {
                (*this)(key, value);
            }
        }
    }
    template <class T>
    void operator()(std::string_view /*key*/, const T& /*refers to nothing*/) {}

private:
    const Trace* run_;
    std::string flaw_;
};

template <class Body>
void check_body(References& check, const Event& event, const Body& body) {
    if constexpr (!std::is_same_v<Body, PollEmpty>) { // It alone may have waited for ever.
        body.visit_fields(check);
    }
    if constexpr (requires { PortNumber{body.port}; } && !std::is_same_v<Body, NodeFound> &&
                  !std::is_same_v<Body, Sweep>) {
        check.expect(event.node.has_value(), "node", "is missing");
        check("port", fabric::PortRef{event.node.value_or(NodeId{}), body.port});
    } else if constexpr (std::is_same_v<Body, RoutesWritten>) {
        check.expect(event.node.has_value(), "node", "is missing");
        check.expect(body.first.value + body.ports.size() <= first_multicast_lid.value, "ports",
                     "goes past the last unicast LID");
    } else if constexpr (std::is_same_v<Body, Deadlock>) {
        check.expect(body.lanes.size() == body.ports.size(), "lanes", "is not as long as 'ports'");
    } else if constexpr (std::is_same_v<Body, QpModified>) {
        if (event.error == Errno::Ok) {
            check("state", body.attributes.state);
        }
    } else if constexpr (std::is_same_v<Body, PacketSent>) {
        check.expect(body.bytes.size() <= body.size, "bytes", "is longer than 'size'");
    } else if constexpr (std::is_same_v<Body, DmaWritten>) {
        check.expect(body.bytes.size() <= body.length, "bytes", "is longer than 'length'");
    }
    if constexpr (std::is_same_v<Body, LinkChanged>) {
        check.expect(is_named(body.generation), "generation", "is not known");
        check.expect(is_named(body.width), "width", "is not known");
    }
    if constexpr (requires { body.priority; } && !std::is_same_v<Body, ManagerChanged>) {
        check.expect(body.priority < wire::priority_count, "priority", "is above 7");
    }
    if constexpr (requires { body.packet; }) {
        check.expect(event.error == Errno::Ok, "error", "belongs only to a call");
    }
    if constexpr (requires { body.lane; }) {
        check.expect(body.lane <= last_lane, "lane", "is above 15");
    }
}

} // namespace

std::string TraceCheck::flaw_of(const Finding& finding) const {
    References check(*run_);
    check("time", finding.time);
    check("host", finding.host);
    check("because", finding.because);
    check("caller", finding.caller);
    check.expect(!finding.event || finding.event->value < event_count_, "cause",
                 "is no event of the run");
    check.expect(finding.severity <= Severity::Error, "severity", "is not known");
    return check.flaw();
}

std::string TraceCheck::flaw_of(const Event& event) {
    References check(*run_);
    check("time", event.time);
    check.expect(run_->events.empty() || event.time >= run_->events.back().time, "time",
                 "is before that of the event above");
    check("host", event.host);
    check("node", event.node);
    check("cause", event.cause);
    check("caller", event.caller);
    std::visit([&](const auto& body) { check_body(check, event, body); }, event.body);
    return check.flaw().empty() ? flaw_of_packet(event) : check.flaw();
}

std::string TraceCheck::flaw_of(const PortSample& sample) const {
    References check(*run_);
    sample.visit_fields(check);
    check.expect(run_->samples.empty() || sample.time >= run_->samples.back().time, "time",
                 "is before that of the sample above");
    check.expect(sample.period > Duration{} && sample.period <= sample.time, "period",
                 "is 0, or begins before the run");
    check.expect(sample.period <= longest_period, "period", "is too long");
    check.expect(sample.stalled <= sample.period, "stalled", "is longer than 'period'");
    for (const LaneSample& lane : sample.lanes) {
        check.expect(lane.lane < last_lane, "lane", "is no data lane");
        check.expect(lane.capacity > 0 || lane.ethernet, "capacity", "is 0");
        check.expect(lane.credits <= lane.capacity, "credits", "is more than 'capacity'");
    }
    return check.flaw();
}

std::string TraceCheck::flaw_of(const CpuSample& sample) const {
    References check(*run_);
    sample.visit_fields(check);
    check.expect(run_->cpu_samples.empty() || sample.time >= run_->cpu_samples.back().time, "time",
                 "is before that of the sample above");
    check.expect(sample.period > Duration{}, "period", "is 0");
    return check.flaw();
}

std::string TraceCheck::flaw_of_packet(const Event& event) {
    const auto flaw = [&]<class Body>(const Body& body) -> std::string {
        if constexpr (std::is_same_v<Body, PacketSent>) {
            return packets_.insert(body.packet).second ? "" : "'packet' has been sent already";
        } else if constexpr (requires { body.packet; }) {
            return packets_.contains(body.packet) ? "" : "'packet' has not been sent";
        } else {
            return {};
        }
    };
    return std::visit(flaw, event.body);
}

} // namespace rdmalab::trace
