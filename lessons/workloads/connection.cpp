#include "lessons/workloads/connection.hpp"

#include "lessons/workloads/workloads.hpp"

namespace rdmalab::lessons {

QpOptions qp_options(const Arguments& arguments) {
    constexpr std::uint32_t usual_depth = 8;
    return {.type = arguments.get("type", QpType::Rc),
            .capacity = {.max_send_wr = arguments.get("max_send_wr", usual_depth),
                         .max_recv_wr = arguments.get("max_recv_wr", usual_depth)}};
}

Side prepare(Actor& actor, std::uint32_t buffer_size, std::uint32_t cq_entries,
             std::string_view text) {
    Device& device = actor.open_device();
    auto& pd = actor.keep("pd", device.allocate_pd().value());
    auto& cq = actor.keep("cq", device.create_cq(cq_entries).value());
    const auto access = Access::LocalWrite | ConnectOptions{}.access;
    return {actor, device, pd, cq, actor.register_buffer("buffer", pd, buffer_size, access, text)};
}

std::pair<QueuePair&, QueuePair&> connect_sides(const Side& first, const Side& second,
                                                const std::string& name,
                                                const QpOptions& qp_options,
                                                const ConnectOptions& options, const Slips& slips) {
    const auto create = [&](const Side& side) -> QueuePair& {
        return side.actor.keep(name, side.pd.create_qp(side.cq, side.cq, qp_options).value());
    };
    QueuePair& first_qp = create(first);
    QueuePair& second_qp = create(second);
    // Two numbers that are easy to tell apart in a ladder.
    const Endpoint first_end = endpoint_of(first.device, first_qp, Psn(100));
    const Endpoint second_end = endpoint_of(second.device, second_qp, Psn(500));
    Endpoint first_heard = first_end;
    Endpoint second_heard = second_end;
    first_heard.psn = slips.first_psn.value_or(first_end.psn);
    second_heard.qpn = slips.second_qpn.value_or(second_end.qpn);
    connect(first.device, first_qp, first_end, second_heard, options).value();
    connect(second.device, second_qp, second_end, first_heard, options).value();
    if (qp_options.type == QpType::Ud) {
        first.actor.keep("ah",
                         first.pd.create_ah(path_to(first.device.port(), second_end)).value());
    }
    return {first_qp, second_qp};
}

json::Value connected_pair(Stage& stage, const Arguments& arguments) {
    ConnectOptions options;
    options.mtu = arguments.get("mtu", options.mtu);
    options.timeout = arguments.get("timeout", options.timeout);
    options.retry_count = arguments.get("retry_count", options.retry_count);
    options.rnr_retry = arguments.get("rnr_retry", options.rnr_retry);
    options.min_rnr_timer = arguments.get("min_rnr_timer", options.min_rnr_timer);
    const Slips slips{arguments.get("dest_qpn", std::optional<Qpn>{}),
                      arguments.get("rq_psn", std::optional<Psn>{})};
    const std::uint32_t size = arguments.size("size", usual_buffer_size, 1);
    const std::uint32_t entries = arguments.get("cq_entries", usual_cq_entries);
    Actor& h0 = stage.actor(arguments.value("from", "h0"));
    Actor& h1 = stage.actor(arguments.value("to", "h1"));
    stage.act([&](Host& /*first*/) {
        const Side first = prepare(h0, size, entries, arguments.value("text", "").text());
        const Side second = prepare(h1, size, entries, arguments.value("peer_text", "").text());
        connect_sides(first, second, "qp", qp_options(arguments), options, slips);
    });
    return json::Object{};
}

} // namespace rdmalab::lessons
