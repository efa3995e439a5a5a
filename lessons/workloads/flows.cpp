// A workload that keeps several flows of RDMA WRITEs going at once.

#include "lessons/workloads/connection.hpp"
#include "lessons/workloads/workloads.hpp"
#include "sim/simulation.hpp"

#include <algorithm>

namespace rdmalab::lessons {
namespace {

constexpr std::uint32_t piece_size = 16 * 1024;
/// Together they are more than the buffers of a few switches hold.
constexpr std::uint32_t pieces_in_flight = 16;

/// A connection on which one host writes the same buffer to another, again and again.
class Flow {
public:
    /// Inside a program.
    Flow(const std::string& name, const Side& from, const Side& to, std::uint8_t service_level)
        : host_(from.actor.host()),
          cq_(from.actor.keep(name + "-cq", from.device.create_cq(pieces_in_flight).value())),
          qp_(from.actor.keep(
              name, from.pd.create_qp(cq_, cq_, {.capacity = {.max_send_wr = pieces_in_flight}})
                        .value())),
          request_{.operation = Operation::Write,
                   .local = {from.buffer.region.all()},
                   .remote = to.actor
                                 .register_buffer(name + "-target", to.pd, piece_size,
                                                  Access::LocalWrite | Access::RemoteWrite)
                                 .region.remote()} {
        QueuePair& peer = to.actor.keep(name + "-peer", to.pd.create_qp(to.cq, to.cq).value());
        connect_qps(from, qp_, to, peer, {.service_level = service_level});
    }

    Host& host() { return host_; }

    /// Keeps the send queue full until `end`, and leaves it so. Returns the Gb/s from its first
    /// completion after `start`, so that no piece counts that was partly sent before.
    double pour(Time start, Time end) {
        std::optional<Time> first;
        double bits = 0;
        while (host_.now() < end) {
            while (in_flight_ < pieces_in_flight) {
                post();
            }
            const auto completion = cq_.poll_for(std::max(end - host_.now(), Duration::zero()));
            if (!completion || completion->status != Status::Success) {
                break;
            }
            --in_flight_;
            if (first) {
                bits += 8.0 * piece_size;
            } else if (host_.now() >= start) {
                first = host_.now();
            }
        }
        const std::chrono::duration<double, std::nano> time =
            std::max(end, host_.now()) - first.value_or(start);
        return bits > 0 ? bits / time.count() : 0;
    }

private:
    void post() {
        ++request_.id;
        qp_.post_send(request_).value();
        ++in_flight_;
    }

    Host& host_;
    CompletionQueue& cq_;
    QueuePair& qp_;
    SendRequest request_;
    std::uint32_t in_flight_ = 0;
};

std::uint8_t service_level_of(const json::Value& flow) {
    constexpr std::uint32_t highest = 15;
    return static_cast<std::uint8_t>(Arguments(flow).number("sl", 0, 0, highest));
}

/// Inside a program.
std::deque<Flow> connect_flows(Stage& stage, const json::Object& wanted) {
    std::map<std::string, Side> sides;
    const auto side = [&](const json::Value& role) -> const Side& {
        Actor& actor = stage.actor(role);
        if (!sides.contains(actor.role())) {
            sides.emplace(actor.role(), start_afresh(actor, {.buffer_size = piece_size}));
        }
        return sides.at(actor.role());
    };
    std::deque<Flow> flows;
    for (const auto& [name, flow] : wanted) {
        flow.allow_only({"from", "to", "sl"});
        const Side& from = side(flow.at("from"));
        flows.emplace_back(name, from, side(flow.at("to")), service_level_of(flow));
    }
    return flows;
}

} // namespace

json::Value concurrent_flows(Stage& stage, const Arguments& arguments) {
    const json::Object& wanted = arguments.at("flows").object();
    const Duration length = std::max<Duration>(arguments.time("for", 300us, 10ms), 1us);
    std::deque<Flow> flows;
    Time begin{};
    stage.act([&](Host& host) {
        // What an earlier step left in flight arrives while its QPs are still there.
        host.sleep_for(1ms);
        flows = connect_flows(stage, wanted);
        begin = host.now();
    });
    // The buffers take a while to fill, and what happens before that is not counted.
    const Duration warm_up = length / 4;
    std::vector<double> gbps(flows.size());
    std::vector<Program> programs;
    programs.reserve(flows.size());
    for (std::size_t i = 0; i < flows.size(); ++i) {
        programs.push_back({flows[i].host().name(), [&, i](Host& /*sender*/) {
                                gbps[i] = flows[i].pour(begin + warm_up, begin + length);
                            }});
    }
    constexpr int samples = 50;
    stage.simulation()->sample_every(length / samples);
    stage.backend().run(std::move(programs));
    stage.simulation()->sample_every(std::nullopt);
    json::Value rows = json::Object{};
    for (std::size_t i = 0; i < flows.size(); ++i) {
        const auto& [name, flow] = wanted[i];
        json::Value row = json::Object{{"gbps", fmt::format("{:.0f}", gbps[i])}};
        row.add("from", flow.at("from"));
        row.add("to", flow.at("to"));
        row.add("sl", service_level_of(flow));
        rows.add(name, std::move(row));
    }
    return rows;
}

} // namespace rdmalab::lessons
