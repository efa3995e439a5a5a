// A server on h0 and many peers, which all live on h1 and each have a QP of their own.

#include "lessons/workloads/connection.hpp"
#include "lessons/workloads/workloads.hpp"

#include <algorithm>

namespace rdmalab::lessons {
namespace {

/// How the server holds its receives: on an RC QP for each peer, in an SRQ that those QPs share,
/// or on a single UD QP.
enum class Design : std::uint8_t { Rc, Srq, Ud };
constexpr auto names(Design /*tag*/) {
    using enum Design;
    return std::to_array<Name<Design>>({{Rc, "rc"}, {Srq, "srq"}, {Ud, "ud"}});
}

constexpr std::uint32_t slot_size = 1024;
constexpr std::uint32_t slots_per_peer = 8;
constexpr std::uint32_t message_size = 16;
constexpr std::uint32_t most_peers = 512;

/// Every method is for use inside a program.
class Server {
public:
    Server(Stage& stage, const Arguments& arguments, Design design)
        : design_(design), peer_limit_(arguments.number("peers", 64, 1, most_peers)),
          pool_(arguments.number("pool", 32, 1, most_peers)),
          server_(start_afresh(stage.actor(arguments.as_written("h0")),
                               {.buffer_size = slot_size * slots(), .cq_entries = slots()})),
          clients_(start_afresh(stage.actor(arguments.as_written("h1")),
                                {.text = "Hello, server", .cq_entries = peer_limit_})) {
        if (design == Design::Srq) {
            srq_ = &server_.actor.keep("srq", server_.pd.create_srq({.max_wr = pool_}).value());
            add_receives(pool_);
        } else if (design == Design::Ud) {
            QueuePair& qp = add_qp({.type = QpType::Ud, .capacity = {.max_recv_wr = pool_}});
            const Endpoint own = endpoint_of(server_.device, qp);
            connect(server_.device, qp, own, own).value();
            const auto path = path_to(clients_.device.port(), own);
            destination_ = clients_.actor.keep("ah", clients_.pd.create_ah(path).value())
                               .to(qp.qpn(), ConnectOptions{}.qkey);
            add_receives(pool_);
        }
    }

    std::size_t peers() const { return peers_.size(); }
    bool is_full() const { return peers() == peer_limit_; }

    void add_peer() {
        const QpOptions options{.type = design_ == Design::Ud ? QpType::Ud : QpType::Rc};
        QueuePair& qp =
            clients_.actor.keep(fmt::format("peer{}", peers() + 1),
                                clients_.pd.create_qp(clients_.cq, clients_.cq, options).value());
        peers_.push_back(&qp);
        if (design_ == Design::Ud) {
            const Endpoint own = endpoint_of(clients_.device, qp);
            connect(clients_.device, qp, own, own).value();
            return;
        }
        // A long pause, 164 ms, so that a crowd of refused peers does not flood the trace.
        constexpr std::uint8_t rnr_timer = 28;
        connect_qps(clients_, qp, server_, add_qp({.srq = srq_}), {.min_rnr_timer = rnr_timer});
        if (design_ == Design::Rc) {
            add_receives(slots_per_peer);
        }
    }

    void send_from(std::size_t peer) {
        peers_.at(peer)
            ->post_send({.id = peer + 1,
                         .local = {clients_.buffer.region.slice(0, message_size)},
                         .destination = destination_})
            .value();
        ++sent_;
    }

    /// Takes the messages that come, posting each buffer again, and then the senders' completions.
    void serve() {
        // A datagram that has not come by now never will.
        const Duration wait = design_ == Design::Ud ? Duration(200ms) : patience;
        while (received_ < sent_) {
            const auto completion = server_.cq.poll_for(wait);
            if (!completion || completion->status != Status::Success) {
                break;
            }
            ++received_;
            post_receive(completion->id);
        }
        for (; succeeded_ < sent_; ++succeeded_) {
            next_success(clients_.cq);
        }
    }

    json::Value row() const {
        return json::Object{{"qps", qps_.size()},
                            {"memory", fmt::format("{} KiB", receives_ * slot_size / 1024)},
                            {"succeeded", succeeded_},
                            {"received", received_}};
    }

private:
    std::uint32_t slots() const {
        return design_ == Design::Rc ? peer_limit_ * slots_per_peer : pool_;
    }

    QueuePair& add_qp(const QpOptions& options) {
        return *qps_.emplace_back(
            &server_.actor.keep(fmt::format("qp{}", qps_.size() + 1),
                                server_.pd.create_qp(server_.cq, server_.cq, options).value()));
    }

    void add_receives(std::uint32_t count) {
        for (std::uint32_t i = 0; i < count; ++i) {
            post_receive(receives_++);
        }
    }

    void post_receive(std::uint64_t slot) {
        const ReceiveRequest request{
            .id = slot, .local = {server_.buffer.region.slice(slot * slot_size, slot_size)}};
        if (srq_ != nullptr) {
            srq_->post_receive(request).value();
        } else {
            qps_.at(design_ == Design::Rc ? slot / slots_per_peer : 0)
                ->post_receive(request)
                .value();
        }
    }

    Design design_;
    std::uint32_t peer_limit_;
    std::uint32_t pool_;
    Side server_;
    Side clients_;
    SharedReceiveQueue* srq_ = nullptr;
    std::optional<Destination> destination_;
    std::vector<QueuePair*> qps_;
    std::vector<QueuePair*> peers_;
    std::uint32_t receives_ = 0;
    std::uint32_t sent_ = 0;
    std::uint32_t succeeded_ = 0;
    std::uint32_t received_ = 0;
};

} // namespace

json::Value many_peers(Stage& stage, const Arguments& arguments) {
    const auto design = json::from_json<Design>(arguments.at("design"));
    json::Value rows = json::Object{};
    stage.act([&](Host& /*first*/) {
        Server server(stage, arguments, design);
        for (std::size_t next_row = 1; !server.is_full();) {
            server.add_peer();
            server.send_from(server.peers() - 1);
            server.serve();
            if (server.peers() == next_row || server.is_full()) {
                rows.add(std::to_string(server.peers()), server.row());
                next_row *= 4;
            }
        }
    });
    return rows;
}

json::Value burst(Stage& stage, const Arguments& arguments) {
    json::Value rows = json::Object{};
    stage.act([&](Host& host) {
        for (const Design design : {Design::Srq, Design::Ud}) {
            Server server(stage, arguments, design);
            while (!server.is_full()) {
                server.add_peer();
            }
            for (std::size_t peer = 0; peer < server.peers(); ++peer) {
                server.send_from(peer);
            }
            host.sleep_for(20ms);
            server.serve();
            rows.add(to_text(design), server.row());
        }
    });
    return rows;
}

} // namespace rdmalab::lessons
