#include "hw/remote/protocol.hpp"

#include <set>

namespace rdmalab::hw::remote {
namespace {

using driver::Outcome;
using trace::Cause;

/// One host's line to the lender.
class Line {
public:
    Line(Borrower& borrower, Station& station) : borrower_(borrower), station_(station) {}

    Station& station() const { return station_; }

    Reply ask(Request request) const {
        request.host = station_.host();
        auto reply = json::from_json<Reply>(borrower_.ask(json::to_json(request)));
        for (trace::Finding& told : reply.findings) {
            // Its numbers for hosts, findings and callers are those of the lender's own trace.
            station_.report({.id = std::move(told.id),
                             .severity = std::min(told.severity, trace::Severity::Error),
                             .details = std::move(told.details),
                             .likely = told.likely},
                            told.event);
        }
        if (reply.thrown) {
            throw std::runtime_error("on the server: " + *reply.thrown);
        }
        return reply;
    }

    /// The lender never blocks, since it serves every host. So waiting is done here.
    template <class Try>
    auto wait(Wait what, Duration timeout, Try attempt) const {
        decltype(attempt()) found;
        what.host = station_.host();
        station_.threads().wait(what, timeout, [&] { return (found = attempt()).has_value(); });
        return found;
    }

private:
    Borrower& borrower_;
    Station& station_;
};

/// For destructors. What a lost lender held is gone anyway.
template <class Action>
void unless_lost(Action action) noexcept {
    try {
        action();
    } catch (const std::exception&) {
        return;
    }
}

/// Callers take `accepted` for the index of the request that was refused.
Device::Posted believed(Device::Posted posted, std::size_t requests) {
    const bool is_refused = posted.error != Errno::Ok && requests > 0;
    posted.accepted = is_refused ? std::min(posted.accepted, requests - 1) : requests;
    return posted;
}

class BorrowedDevice final : public Device {
public:
    BorrowedDevice(const Line& line, DeviceNumber number, std::set<BorrowedDevice*>& open)
        : line_(line), number_(number), open_(open) {
        open_.insert(this);
    }
    BorrowedDevice(const BorrowedDevice&) = delete;
    BorrowedDevice& operator=(const BorrowedDevice&) = delete;
    ~BorrowedDevice() override {
        open_.erase(this);
        unless_lost([&] { line_.ask({.errand = Errand::Close, .device = number_}); });
    }

    void settle_memory() { ask({.errand = Errand::Settle}); }

    NodeId node() const override { return line_.station().node(); }
    LocalPort default_port() override { return call<&Device::default_port>(); }
    DeviceAttributes query_device() override { return call<&Device::query_device>(); }
    Outcome<PortAttributes> query_port(PortNumber port) override {
        return call<&Device::query_port>(port);
    }
    Outcome<Gid> query_gid(PortNumber port, std::uint8_t index) override {
        return call<&Device::query_gid>(port, index);
    }
    Outcome<GidEntry> query_gid_entry(PortNumber port, std::uint8_t index) override {
        return call<&Device::query_gid_entry>(port, index);
    }
    Outcome<PKey> query_pkey(PortNumber port, std::uint16_t index) override {
        return call<&Device::query_pkey>(port, index);
    }

    Outcome<Region> register_memory(PdId pd, std::span<std::byte> memory,
                                    Flags<Access> access) override {
        auto region = Carried<Outcome<Region>>::unpack(ask(
            {.errand = Errand::Register,
             .arguments = json::Array{json::to_json(pd), memory.size(), json::to_json(access)}}));
        if (region) {
            mirror_.add(region->lkey, memory);
            settle_memory();
        }
        return region;
    }
    void abandon_region(MemoryKey lkey) override { mirror_.remove(lkey); }

    Errno destroy(ObjectKind kind, std::uint32_t number) override {
        Errno error = Errno::Ok;
        unless_lost([&] { error = call<&Device::destroy>(kind, number); });
        if (kind == ObjectKind::Mr && error == Errno::Ok) {
            mirror_.remove({number});
        }
        return error;
    }

    Outcome<PdId> allocate_pd() override { return call<&Device::allocate_pd>(); }
    Outcome<driver::CreatedMw> allocate_window(PdId pd) override {
        return call<&Device::allocate_window>(pd);
    }
    Outcome<ChannelId> create_channel() override { return call<&Device::create_channel>(); }
    Outcome<driver::CreatedCq> create_cq(std::uint32_t entries,
                                         std::optional<ChannelId> channel) override {
        return call<&Device::create_cq>(entries, channel);
    }
    Outcome<driver::CreatedSrq> create_srq(PdId pd, const SrqAttributes& attributes) override {
        return call<&Device::create_srq>(pd, attributes);
    }
    Outcome<AhId> create_ah(PdId pd, const AddressVector& path) override {
        return call<&Device::create_ah>(pd, path);
    }
    Outcome<driver::CreatedQp> create_qp(const QpSetup& setup) override {
        return call<&Device::create_qp>(setup);
    }

    Errno modify_qp(Qpn qp, const QpAttributes& change, Cause cause) override {
        return call<&Device::modify_qp>(qp, change, cause);
    }
    Outcome<driver::QpStatus> query_qp(Qpn qp) override { return call<&Device::query_qp>(qp); }
    Errno arm_srq(SrqId srq, std::uint32_t limit) override {
        return call<&Device::arm_srq>(srq, limit);
    }
    Outcome<SrqAttributes> query_srq(SrqId srq) override { return call<&Device::query_srq>(srq); }
    Errno attach_multicast(Qpn qp, const Gid& group, Lid lid) override {
        return call<&Device::attach_multicast>(qp, group, lid);
    }
    Errno detach_multicast(Qpn qp, const Gid& group, Lid lid) override {
        return call<&Device::detach_multicast>(qp, group, lid);
    }
    Errno arm_cq(CqId cq, bool solicited_only) override {
        return call<&Device::arm_cq>(cq, solicited_only);
    }

    Posted post_send(Qpn qp, std::span<const SendRequest> requests,
                     std::span<const Cause> calls) override {
        return believed(call<&Device::post_send>(qp, requests, calls), requests.size());
    }
    Posted post_receive(Qpn qp, std::span<const ReceiveRequest> requests,
                        std::span<const Cause> calls) override {
        return believed(call<post_receive_to<Qpn>>(qp, requests, calls), requests.size());
    }
    Posted post_receive(SrqId srq, std::span<const ReceiveRequest> requests,
                        std::span<const Cause> calls) override {
        return believed(call<post_receive_to<SrqId>>(srq, requests, calls), requests.size());
    }

    std::optional<driver::Polled> poll(CqId cq, Duration timeout) override {
        const auto polled =
            line_.wait({.kind = Wait::Kind::Completion, .subject = cq.value}, timeout,
                       [&] { return call<&Device::poll>(cq, Duration{}); });
        // Any cause would be an event of the lender's trace.
        return polled ? std::optional(driver::Polled{polled->completion}) : std::nullopt;
    }
    std::optional<CqId> next_cq_event(ChannelId channel, Duration timeout) override {
        return line_.wait({.kind = Wait::Kind::Channel, .subject = channel.value}, timeout,
                          [&] { return call<&Device::next_cq_event>(channel, Duration{}); });
    }
    std::optional<AsyncEvent> next_async_event(Duration timeout) override {
        return line_.wait({.kind = Wait::Kind::AsyncEvent}, timeout,
                          [&] { return call<&Device::next_async_event>(Duration{}); });
    }

private:
    template <auto Method>
    auto call(const auto&... arguments) -> decltype(Remote<Method>::unpack({})) {
        return Remote<Method>::unpack(ask({.errand = Errand::DeviceCall,
                                           .call = DeviceCalls::number<Method>(),
                                           .arguments = Remote<Method>::pack(arguments...)}));
    }

    json::Value ask(Request request) {
        // An explanation may ask about this device from another host's thread.
        const std::scoped_lock lock(mutex_);
        request.device = number_;
        request.memory = mirror_.collect();
        Reply reply = line_.ask(std::move(request));
        mirror_.apply(reply.memory);
        return std::move(reply.result);
    }

    const Line& line_;
    DeviceNumber number_;
    std::set<BorrowedDevice*>& open_;
    std::mutex mutex_;
    Mirror mirror_;
};

class BorrowedCm final : public Cm {
    template <auto Method>
    auto call(const auto&... arguments) -> decltype(Remote<Method>::unpack({})) {
        return Remote<Method>::unpack(line_
                                          .ask({.errand = Errand::CmCall,
                                                .call = CmCalls::number<Method>(),
                                                .arguments = Remote<Method>::pack(arguments...)})
                                          .result);
    }

public:
    explicit BorrowedCm(const Line& line) : line_(line) {}

    Outcome<CmIdNumber> create_id(QpType type) override { return call<&Cm::create_id>(type); }
    void destroy_id(CmIdNumber id) override {
        unless_lost([&] { call<&Cm::destroy_id>(id); });
    }
    Errno bind(CmIdNumber id, SocketAddress address) override {
        return call<&Cm::bind>(id, address);
    }
    Errno listen(CmIdNumber id) override { return call<&Cm::listen>(id); }
    Errno resolve_address(CmIdNumber id, SocketAddress peer, IpAddress source) override {
        return call<&Cm::resolve_address>(id, peer, source);
    }
    Errno resolve_route(CmIdNumber id) override { return call<&Cm::resolve_route>(id); }
    SocketAddress local_address(CmIdNumber id) override { return call<&Cm::local_address>(id); }
    std::string device_name(CmIdNumber id) override { return call<&Cm::device_name>(id); }
    Outcome<QpAttributes> qp_attributes(CmIdNumber id, QpState state) override {
        return call<&Cm::qp_attributes>(id, state);
    }
    Errno connect(CmIdNumber id, Qpn qp, const ConnectionParameters& parameters,
                  Cause cause) override {
        return call<&Cm::connect>(id, qp, parameters, cause);
    }
    Errno establish(CmIdNumber id) override { return call<&Cm::establish>(id); }
    Errno accept(CmIdNumber id, Qpn qp, const ConnectionParameters& parameters,
                 Cause cause) override {
        return call<&Cm::accept>(id, qp, parameters, cause);
    }
    Errno reject(CmIdNumber id, ByteView private_data, Cause cause) override {
        return call<&Cm::reject>(id, private_data, cause);
    }
    Errno disconnect(CmIdNumber id, Cause cause) override {
        return call<&Cm::disconnect>(id, cause);
    }
    Errno join_multicast(CmIdNumber id, IpAddress group) override {
        return call<&Cm::join_multicast>(id, group);
    }
    Errno leave_multicast(CmIdNumber id, IpAddress group) override {
        return call<&Cm::leave_multicast>(id, group);
    }
    std::optional<CmEvent> next_event(CmIdNumber id, Duration timeout) override {
        return line_.wait({.kind = Wait::Kind::CmEvent, .address = local_address(id)}, timeout,
                          [&] { return call<&Cm::next_event>(id, Duration{}); });
    }

private:
    const Line& line_;
};

class BorrowedProvider final : public Provider {
public:
    BorrowedProvider(Borrower& borrower, Station& station) : line_(borrower, station), cm_(line_) {}

    Outcome<std::unique_ptr<Device>> open_device() override {
        return Carried<Outcome<DeviceNumber>>::unpack(line_.ask({.errand = Errand::Open}).result)
            .map([&](DeviceNumber number) -> std::unique_ptr<Device> {
                return std::make_unique<BorrowedDevice>(line_, number, open_);
            });
    }
    Cm& connection_manager() override { return cm_; }
    void settle_memory() override {
        for (BorrowedDevice* device : open_) {
            device->settle_memory();
        }
    }

private:
    Line line_;
    BorrowedCm cm_;
    std::set<BorrowedDevice*> open_;
};

} // namespace

Presence introduce(Peer& peer, const Presence& own) {
    tell(peer, own);
    return hear<Presence>(peer);
}

Borrower::Borrower(std::shared_ptr<Peer> peer, const std::vector<std::string>& hosts)
    : peer_(std::move(peer)) {
    tell(*peer_, Request{.errand = Errand::Begin, .arguments = json::to_json(hosts)});
    lender_ = hear<Presence>(*peer_);
}

std::unique_ptr<Provider> Borrower::provide(Station& station) {
    return std::make_unique<BorrowedProvider>(*this, station);
}

json::Value Borrower::ask(const json::Value& request) {
    const std::scoped_lock lock(mutex_);
    tell(*peer_, request);
    return hear<json::Value>(*peer_);
}

} // namespace rdmalab::hw::remote
