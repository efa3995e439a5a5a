#include "lessons/workloads/connection.hpp"

#include "lessons/workloads/workloads.hpp"

namespace rdmalab::lessons {

QpOptions qp_options(const Arguments& arguments) {
    constexpr std::uint32_t usual_depth = 8;
    return {.type = arguments.get("type", QpType::Rc),
            .capacity = {.max_send_wr = arguments.get("max_send_wr", usual_depth),
                         .max_recv_wr = arguments.get("max_recv_wr", usual_depth)}};
}

Side equip(Actor& actor, Device& device, const SideOptions& options) {
    auto& pd = actor.keep("pd", device.allocate_pd().value());
    const CompletionChannel* channel =
        options.channel ? &actor.keep("channel", device.create_channel().value()) : nullptr;
    auto& cq = actor.keep("cq", device.create_cq(options.cq_entries, channel).value());
    const auto access = Access::LocalWrite | ConnectOptions{}.access;
    return {actor, device, pd, cq,
            actor.register_buffer("buffer", pd, options.buffer_size, access, options.text)};
}

Side start_afresh(Actor& actor, const SideOptions& options) {
    actor.destroy_all();
    return equip(actor, actor.open_device(), options);
}

std::optional<Status> complete(const Side& side, QueuePair& qp, const SendRequest& request) {
    const auto completion = qp.post_send(request) ? side.cq.poll_for(patience) : std::nullopt;
    return completion ? std::optional(completion->status) : std::nullopt;
}

void succeed(const Side& side, QueuePair& qp, const SendRequest& request) {
    qp.post_send(request).value();
    next_success(side.cq);
}

Completion next_success(CompletionQueue& cq) {
    const auto completion = cq.poll_for(patience);
    if (!completion || completion->status != Status::Success) {
        throw Unavailable("ibv_poll_cq: " + (completion ? to_text(completion->status) : "none"));
    }
    return *completion;
}

void connect_qps(const Side& first, QueuePair& first_qp, const Side& second, QueuePair& second_qp,
                 const ConnectOptions& options, const Slips& slips) {
    // Two numbers that are easy to tell apart in a ladder.
    const Endpoint first_end = endpoint_of(first.device, first_qp, Psn(100));
    const Endpoint second_end = endpoint_of(second.device, second_qp, Psn(500));
    Endpoint first_heard = first_end;
    Endpoint second_heard = second_end;
    first_heard.psn = slips.first_psn.value_or(first_end.psn);
    second_heard.qpn = slips.second_qpn.value_or(second_end.qpn);
    connect(first.device, first_qp, first_end, second_heard, options).value();
    connect(second.device, second_qp, second_end, first_heard, options).value();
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
    connect_qps(first, first_qp, second, second_qp, options, slips);
    if (qp_options.type == QpType::Ud) {
        const auto path = path_to(first.device.port(), endpoint_of(second.device, second_qp));
        first.actor.keep("ah", first.pd.create_ah(path).value());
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
    options.pkey_index = arguments.get("pkey_index", options.pkey_index);
    const Slips slips{arguments.get("dest_qpn", std::optional<Qpn>{}),
                      arguments.get("rq_psn", std::optional<Psn>{})};
    const json::Value peer = arguments.value("peer", "h1");
    const json::Value own = arguments.value("on", "h0");
    if (&stage.actor(peer) == &stage.actor(own)) {
        peer.fail(own.string() + " needs another host as its peer");
    }
    const auto side = [&](const json::Value& role, std::string_view text_key) {
        return start_afresh(stage.actor(role),
                            {.buffer_size = arguments.size("size", usual_buffer_size, 1),
                             .text = arguments.value(text_key, "").text(),
                             .cq_entries = arguments.get("cq_entries", usual_cq_entries),
                             .channel = arguments.get("channel", false)});
    };
    stage.act([&](Host& /*first*/) {
        const Side first = side(own, "text");
        const Side second = side(peer, "peer_text");
        if (const auto gid = arguments.get("gid_index", std::optional<std::uint8_t>{})) {
            first.device.use_gid(*gid).value();
            second.device.use_gid(*gid).value();
        }
        connect_sides(first, second, "qp", qp_options(arguments), options, slips);
    });
    return json::Object{};
}

json::Value cm_queue_pair(Stage& stage, const Arguments& arguments) {
    Actor& actor = stage.actor(arguments.at("on"));
    stage.act([&](Host& /*first*/) {
        auto& id = actor.get<CmId>(arguments.name("cm"));
        const Side side = equip(actor, actor.store("device", id.open_device().value()),
                                {.text = arguments.value("text", "").text()});
        actor.keep("qp", id.create_qp(side.pd, side.cq, side.cq, qp_options(arguments)).value());
    });
    return json::Object{};
}

} // namespace rdmalab::lessons
