// What a `call` step can do: one verb, or one of the few other things that a program does.

#include "lessons/format/spelling.hpp"
#include "lessons/runner/stage.hpp"
#include "lessons/steps/actions.hpp"
#include "lessons/steps/arguments.hpp"
#include "lessons/workloads/connection.hpp"

#include <algorithm>

namespace rdmalab::lessons {
namespace {

constexpr std::uint32_t most_repeats = 4096;

std::string new_name(const Arguments& arguments, std::string_view otherwise) {
    return name_key(arguments.value("as", otherwise).string());
}

Device& device_of(Actor& actor, const Arguments& arguments) {
    return actor.get<Device>(arguments.name("device"));
}

QueuePair& qp_of(Actor& actor, const Arguments& arguments) {
    return actor.get<QueuePair>(arguments.name("qp"));
}

void open_device(Stage& /*stage*/, Actor& actor, const Arguments& /*arguments*/) {
    actor.open_device();
}

void alloc_pd(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    actor.keep(new_name(arguments, "pd"), device_of(actor, arguments).allocate_pd().value());
}

void reg_mr(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    const std::string name = new_name(arguments, "buffer");
    auto& pd = actor.get<ProtectionDomain>(arguments.name("pd"));
    const auto access = arguments.flags<Access>("access", Access::LocalWrite);
    if (const json::Value* gpu = arguments.find("gpu")) {
        arguments.refuse_both("gpu", "size");
        arguments.refuse_both("gpu", "text");
        actor.register_buffer(name, pd, actor.get<GpuBuffer>(*gpu), access);
    } else {
        actor.register_buffer(name, pd, arguments.size("size", usual_buffer_size, 1), access,
                              arguments.value("text", "").text());
    }
}

void cuda_malloc(Stage& stage, Actor& actor, const Arguments& arguments) {
    const std::uint32_t size = arguments.size("size", usual_buffer_size, 1);
    stage.reserve_memory(size);
    actor.store(new_name(arguments, "gpu"), actor.host().allocate_gpu_memory(size).value());
}

void cuda_memcpy(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    auto& gpu = actor.get<GpuBuffer>(arguments.name("gpu"));
    auto& buffer = actor.get<Buffer>(arguments.name("buffer"));
    const auto bytes = buffer.bytes.first(std::min(buffer.bytes.size(), gpu.size()));
    if (arguments.choice("to", {"gpu", "host"}) == "gpu") {
        gpu.copy_from_host(bytes).value();
    } else {
        gpu.copy_to_host(bytes).value();
        buffer.show();
    }
}

void create_comp_channel(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    actor.keep(new_name(arguments, "channel"),
               device_of(actor, arguments).create_channel().value());
}

void create_cq(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    const json::Value* channel = arguments.find("channel");
    actor.keep(
        new_name(arguments, "cq"),
        device_of(actor, arguments)
            .create_cq(arguments.get("entries", usual_cq_entries),
                       channel != nullptr ? &actor.get<CompletionChannel>(*channel) : nullptr)
            .value());
}

void create_qp(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    const auto& cq = actor.get<CompletionQueue>(arguments.name("cq"));
    auto& pd = actor.get<ProtectionDomain>(arguments.name("pd"));
    actor.keep(new_name(arguments, "qp"), pd.create_qp(cq, cq, qp_options(arguments)).value());
}

void modify_qp(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    QpAttributes change;
    change.visit_fields([&]<class T>(std::string_view key, std::optional<T>& field) {
        if (arguments.find(key) == nullptr) {
            return;
        }
        if constexpr (std::same_as<T, Flags<Access>>) {
            field = arguments.flags<Access>(key, {});
        } else {
            field = arguments.get(key, T{});
        }
    });
    qp_of(actor, arguments).modify(change).value();
}

void query_qp(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    actor.publish(arguments.name("qp").string() + ".state",
                  to_text(qp_of(actor, arguments).state()));
}

void destroy(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    actor.destroy(arguments.at("object"));
}

Sge local_memory(Actor& actor, const Arguments& arguments) {
    const MemoryRegion& region = actor.get<Buffer>(arguments.name("buffer")).region;
    const std::uint32_t offset = arguments.size("offset", 0);
    const std::uint32_t rest = region.all().length - std::min(offset, region.all().length);
    Sge piece = region.slice(offset, arguments.size("length", rest));
    piece.lkey = arguments.get("lkey", piece.lkey);
    return piece;
}

/// From the results, which outlive the region, as a peer's knowledge of it does.
RemoteMemory remote_memory(Stage& stage, const Arguments& arguments) {
    const json::Value* name = arguments.find("remote");
    if (name == nullptr) {
        for (const char* key : {"rkey", "remote_offset"}) {
            if (const json::Value* idle = arguments.find(key)) {
                idle->fail("this needs \"remote\", to say whose memory is meant, as h1.buffer");
            }
        }
        return {};
    }
    const auto result = [&](const char* member) {
        return stage.results().look_up(name->string() + member, *name);
    };
    return {json::from_json<Address>(result(".address")) + arguments.size("remote_offset", 0),
            arguments.get("rkey", json::from_json<MemoryKey>(result(".rkey")))};
}

/// Posts "count" copies one by one, with rising ids and immediate values, until one is refused.
template <class Request, class Post>
void post_copies(Actor& actor, const Arguments& arguments, Request request, Post post) {
    const std::uint32_t count = arguments.number("count", 1, 1, most_repeats);
    if constexpr (std::same_as<Request, SendRequest>) {
        arguments.limit_traffic(std::uint64_t{count} * request.local.front().length);
    }
    actor.publish("posted", 0);
    for (std::uint32_t posted = 1; posted <= count; ++posted, ++request.id) {
        post(request).value();
        actor.publish("posted", posted);
    }
}

void post_send(Stage& stage, Actor& actor, const Arguments& arguments) {
    QueuePair& qp = qp_of(actor, arguments);
    SendRequest request{.id = arguments.get<std::uint64_t>("wr_id", 1),
                        .operation = arguments.get("operation", Operation::Send),
                        .local = {local_memory(actor, arguments)},
                        .remote = remote_memory(stage, arguments),
                        .flags = arguments.flags<SendFlag>("flags", SendFlag::Signaled),
                        .immediate = arguments.get<std::uint32_t>("immediate", 0),
                        .compare_or_add = arguments.get<std::uint64_t>("compare_or_add", 0),
                        .swap = arguments.get<std::uint64_t>("swap", 0)};
    if (qp.type() == QpType::Ud) {
        request.destination = actor.get<AddressHandle>(arguments.name("ah"))
                                  .to(json::from_json<Qpn>(arguments.at("remote_qpn")),
                                      arguments.get("remote_qkey", ConnectOptions{}.qkey));
    }
    post_copies(actor, arguments, request, [&](SendRequest& copy) {
        auto posted = qp.post_send(copy);
        ++copy.immediate;
        return posted;
    });
}

void post_recv(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    QueuePair& qp = qp_of(actor, arguments);
    const ReceiveRequest request{.id = arguments.get<std::uint64_t>("wr_id", 101),
                                 .local = {local_memory(actor, arguments)}};
    post_copies(actor, arguments, request, [&](const auto& copy) { return qp.post_receive(copy); });
}

/// Each result lists its field for all the completions, or is "none".
void poll_cq(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    auto& cq = actor.get<CompletionQueue>(arguments.name("cq"));
    const std::uint32_t count = arguments.number("count", 1, 1, most_repeats);
    std::vector<Completion> polled;
    while (polled.size() < count) {
        const auto completion = cq.poll_for(arguments.time("wait", patience));
        if (!completion) {
            break;
        }
        polled.push_back(*completion);
    }
    const auto publish = [&](const std::string& field, auto text_of) {
        std::vector<std::string> texts(polled.size());
        std::ranges::transform(polled, texts.begin(), text_of);
        actor.publish("wc." + field, texts.empty() ? "none" : join(texts, ", "));
    };
    actor.publish("wc.count", polled.size());
    publish("wr_id", [](const Completion& wc) { return std::to_string(wc.id); });
    publish("status", [](const Completion& wc) { return to_text(wc.status); });
    // The other fields of a failed completion mean nothing.
    std::erase_if(polled, [](const Completion& wc) { return wc.status != Status::Success; });
    publish("opcode", [](const Completion& wc) { return to_text(wc.kind); });
    publish("length", [](const Completion& wc) { return std::to_string(wc.length); });
    publish("immediate", [](const Completion& wc) {
        return wc.immediate ? std::to_string(*wc.immediate) : "none";
    });
}

void req_notify_cq(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    actor.get<CompletionQueue>(arguments.name("cq")).arm().value();
}

void get_cq_event(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    auto& channel = actor.get<CompletionChannel>(arguments.name("channel"));
    actor.publish("woken", channel.wait(arguments.time("wait", patience)).has_value());
}

void get_async_event(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    const auto event = device_of(actor, arguments).next_event(arguments.time("wait", patience));
    actor.publish("event", event ? to_text(event->type) : "none");
}

void exchange(Stage& stage, Actor& actor, const Arguments& arguments) {
    const auto tell = [&](Actor& from, Actor& to, Psn first_psn) {
        const Device& device = device_of(from, arguments);
        from.host().send(to.host().name(), endpoint_of(device, qp_of(from, arguments), first_psn));
        from.publish("psn", first_psn.value());

        const auto peer = to.host().receive<Endpoint>(from.host().name());
        const LocalPort port = device_of(to, arguments).port();
        to.publish("peer", json::Object{{"qpn", to_text(peer.qpn)},
                                        {"psn", peer.psn.value()},
                                        {"path", json::to_json(path_to(port, peer))},
                                        {"mtu", to_text(std::min(port.mtu, peer.mtu))}});
    };
    Actor& other = stage.actor(arguments.at("with"));
    tell(actor, other, arguments.get("psn", Psn{}));
    tell(other, actor, arguments.get("peer_psn", Psn{}));
}

void store(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    auto& buffer = actor.get<Buffer>(arguments.name("buffer"));
    const std::string text = arguments.at("text").text();
    const std::size_t offset = arguments.size("offset", 0);
    if (offset + text.size() > buffer.bytes.size()) {
        arguments.at("text").fail(fmt::format("{} bytes at offset {} do not fit in a buffer of {}",
                                              text.size(), offset, buffer.bytes.size()));
    }
    std::ranges::copy(std::as_bytes(std::span(text)), buffer.bytes.subspan(offset).begin());
    buffer.shown.clear();
    buffer.show();
}

void add(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    auto& buffer = actor.get<Buffer>(arguments.name("buffer"));
    buffer.set_number(buffer.number() + arguments.get<std::uint64_t>("amount", 1));
}

void sleep(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    actor.host().sleep_for(arguments.time("for", 1ms));
}

std::vector<std::string> modify_qp_keys() {
    const auto fields = split(QpAttributes::field_list, ',');
    std::vector<std::string> keys(fields.begin(), fields.end());
    keys.emplace_back("qp");
    return keys;
}

std::vector<Call> verb_calls() {
    return {
        {{"ibv_open_device", {}}, open_device},
        {{"ibv_alloc_pd", {"as"}}, alloc_pd},
        {{"ibv_reg_mr", {"as", "pd", "size", "access", "text", "gpu"}}, reg_mr},
        {{"cudaMalloc", {"as", "size"}}, cuda_malloc},
        {{"cudaMemcpy", {"gpu", "buffer", "to"}}, cuda_memcpy},
        {{"ibv_create_comp_channel", {"as"}}, create_comp_channel},
        {{"ibv_create_cq", {"as", "entries", "channel"}}, create_cq},
        {{"ibv_create_qp", {"as", "pd", "cq", "type", "max_send_wr", "max_recv_wr"}}, create_qp},
        {{"ibv_modify_qp", modify_qp_keys()}, modify_qp},
        {{"ibv_query_qp", {"qp"}}, query_qp},
        {{"ibv_post_send",
          {"qp", "wr_id", "count", "operation", "flags", "buffer", "offset", "length", "lkey",
           "remote", "remote_offset", "rkey", "immediate", "compare_or_add", "swap", "ah",
           "remote_qpn", "remote_qkey"}},
         post_send},
        {{"ibv_post_recv", {"qp", "wr_id", "count", "buffer", "offset", "length", "lkey"}},
         post_recv},
        {{"ibv_poll_cq", {"cq", "count", "wait"}}, poll_cq},
        {{"ibv_req_notify_cq", {"cq"}}, req_notify_cq},
        {{"ibv_get_cq_event", {"channel", "wait"}}, get_cq_event},
        {{"ibv_get_async_event", {"wait"}}, get_async_event},
        {{"destroy", {"object"}}, destroy},
        {{"exchange", {"with", "qp", "psn", "peer_psn"}}, exchange},
        {{"store", {"buffer", "offset", "text"}}, store},
        {{"add", {"buffer", "amount"}}, add},
        {{"sleep", {"for"}}, sleep},
    };
}

} // namespace

const std::vector<Call>& calls() {
    static const std::vector<Call> table = [] {
        std::vector<Call> all = verb_calls();
        std::ranges::move(cm_calls(), std::back_inserter(all));
        std::ranges::move(socket_calls(), std::back_inserter(all));
        return all;
    }();
    return table;
}

} // namespace rdmalab::lessons
