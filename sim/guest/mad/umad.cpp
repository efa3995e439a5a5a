#include "sim/guest/mad/umad.hpp"

#include "core/wire/bits.hpp"
#include "sim/adapter/addressing/gid_table.hpp"
#include "sim/agent/mad_layer.hpp"
#include "sim/guest/net/links.hpp"
#include "sim/guest/sysfs.hpp"

#include <endian.h>
#include <fcntl.h>
#include <poll.h>
#include <rdma/ib_user_mad.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <cstring>
#include <deque>

namespace rdmalab::guest {
namespace {

using sim::MadLayer;

constexpr unsigned mad_major = 231;
constexpr unsigned first_issm_minor = 64;
/// An estimate, for a system call and the posting of a request to QP0 or QP1.
constexpr Duration mad_call_time = 2us;

/// Where both kinds of file belong.
struct MadPort {
    Machine& machine;
    sim::Port& port;
    dev_t number;

    sim::Agent& agent() const { return machine.network().agent(port.node().id()); }
    sim::Problem on_ethernet() const {
        return {.id = "umad-on-ethernet", .details = {{"end", port.name()}}};
    }
    sim::Problem second_manager() const {
        return {.id = "umad-second-sm", .details = {{"end", port.name()}}};
    }
};

class UmadFile final : public File {
public:
    explicit UmadFile(const MadPort& place) : at_(place) {}
    ~UmadFile() override {
        for (const auto& [number, client] : clients_) {
            layer().remove(client);
        }
    }

    unsigned readiness() const override { return POLLOUT | (inbox_.empty() ? 0 : POLLIN); }
    std::uint64_t arrivals() const override { return arrivals_; }
    sim::Problem explain_wait() const override {
        return {.id = "stuck-on-mad", .details = {{"end", at_.port.name()}}};
    }
    mode_t type() const override { return S_IFCHR; }
    dev_t device() const override { return at_.number; }

    Reply read_into(Thread& thread, Address buffer, std::size_t size) override;
    Reply write(Thread& thread, ByteView bytes) override;
    Reply ioctl(Thread& thread, unsigned long request, Address argument) override;

private:
    static constexpr std::uint32_t most_clients = 32;
    static constexpr std::size_t most_waiting = 200'000;

    MadLayer& layer() const { return at_.agent().layer_at(at_.port); }
    Reply add_client(Thread& thread, const ib_user_mad_reg_req2& request, Address argument);
    void deliver(std::uint32_t client, int status, const MadLayer::Message& message);
    void report_silence(const MadLayer::Message& request) const;

    MadPort at_;
    std::map<std::uint32_t, MadLayer::ClientId> clients_;
    /// Those whose long messages are cut into segments for them.
    std::bitset<most_clients> wants_rmpp_;
    /// Each with its header.
    std::deque<Bytes> inbox_;
    std::uint64_t arrivals_ = 0;
    /// The older header has no P_Key index. The choice is final once a client has been added.
    std::size_t header_size_ = sizeof(ib_user_mad_hdr_old);
    bool is_used_ = false;
};

Reply UmadFile::read_into(Thread& thread, Address buffer, std::size_t size) {
    if (size < header_size_) {
        return Reply::error(EINVAL);
    }
    await(thread, POLLIN);
    const std::size_t first_segment =
        std::min(inbox_.front().size(), header_size_ + wire::mad_size);
    if (size < first_segment) {
        return Reply::error(EINVAL);
    }
    if (size < inbox_.front().size()) {
        // The header tells how much room the rest needs.
        thread.memory().store_bytes(buffer, ByteView(inbox_.front()).first(first_segment));
        return Reply::error(ENOSPC);
    }
    thread.memory().store_bytes(buffer, inbox_.front());
    const Reply reply = Reply::of(inbox_.front().size());
    inbox_.pop_front();
    thread.spend(trace::CpuWork::Control, mad_call_time);
    return reply;
}

Reply UmadFile::write(Thread& thread, ByteView bytes) {
    thread.spend(trace::CpuWork::Control, mad_call_time);
    const auto refuse = [&](int error, std::string_view field) {
        return thread.refuse(error, {.id = "umad-bad-send", .details = {{"field", field}}});
    };
    if (bytes.size() < header_size_ + wire::Rmpp::end) {
        return refuse(EINVAL, "length");
    }
    ib_user_mad_hdr header{};
    std::memcpy(&header, bytes.data(), header_size_);
    const auto client = clients_.find(header.id);
    if (client == clients_.end()) {
        return refuse(header.id < most_clients ? EIO : EINVAL, "agent_id");
    }
    const ByteView mad = bytes.subspan(header_size_);
    if (mad.size() < wire::data_offset(wire::class_of(mad)) ||
        (mad.size() > wire::mad_size && !(wants_rmpp_[header.id] && wire::rmpp_of(mad)))) {
        return refuse(EINVAL, "length");
    }
    if (header.pkey_index >= sim::pkey_table_length(at_.port)) {
        return refuse(EINVAL, "pkey_index");
    }
    const sim::MadPeer peer{.lid = {be16toh(header.lid)},
                            .pkey = at_.port.pkeys().at(header.pkey_index),
                            .service_level = static_cast<std::uint8_t>(header.sl & 0xfU),
                            .qp = {be32toh(header.qpn) & multicast_qpn.value}};
    // libibumad takes a negative timeout for none at all.
    const Duration timeout = static_cast<std::int32_t>(header.timeout_ms) < 0
                                 ? Duration(24h)
                                 : Duration(std::chrono::milliseconds(header.timeout_ms));
    return layer().send(client->second, {peer, copy_of(mad), timeout, header.retries})
               ? Reply::of(bytes.size())
               : refuse(EINVAL, "tid");
}

Reply UmadFile::ioctl(Thread& thread, unsigned long request, Address argument) {
    switch (request) {
    case IB_USER_MAD_ENABLE_PKEY:
        header_size_ = is_used_ ? header_size_ : sizeof(ib_user_mad_hdr);
        return Reply::error(is_used_ ? EINVAL : 0);
    case IB_USER_MAD_REGISTER_AGENT: {
        const auto old = thread.memory().load<ib_user_mad_reg_req>(argument);
        ib_user_mad_reg_req2 wanted{};
        wanted.qpn = old.qpn;
        wanted.mgmt_class = old.mgmt_class;
        wanted.mgmt_class_version = old.mgmt_class_version;
        wanted.oui =
            static_cast<std::uint32_t>(wire::get_bits(std::as_bytes(std::span(old.oui)), 0, 24));
        wanted.rmpp_version = old.rmpp_version;
        std::memcpy(&wanted.method_mask, &old.method_mask, sizeof wanted.method_mask);
        return add_client(thread, wanted, argument);
    }
    case IB_USER_MAD_REGISTER_AGENT2:
        header_size_ = is_used_ ? header_size_ : sizeof(ib_user_mad_hdr);
        return add_client(thread, thread.memory().load<ib_user_mad_reg_req2>(argument), argument);
    case IB_USER_MAD_UNREGISTER_AGENT: {
        const auto client = clients_.extract(thread.memory().load<std::uint32_t>(argument));
        if (client) {
            layer().remove(client.mapped());
        }
        return Reply::error(client ? 0 : EINVAL);
    }
    default: return Reply::error(ENOTTY);
    }
}

Reply UmadFile::add_client(Thread& thread, const ib_user_mad_reg_req2& request, Address argument) {
    if (at_.port.is_ethernet()) {
        return thread.refuse(EPROTONOSUPPORT, at_.on_ethernet());
    }
    std::uint32_t number = 0;
    while (clients_.contains(number)) {
        ++number;
    }
    using Methods = decltype(MadLayer::Claim::methods);
    const MadLayer::Claim claim{static_cast<wire::MadClass>(request.mgmt_class),
                                request.mgmt_class_version, request.oui,
                                request.mgmt_class == 0 ? Methods{}
                                                        : Methods(request.method_mask[1]) << 64U |
                                                              Methods(request.method_mask[0])};
    const bool is_for_qp0 = wire::is_smp(claim.mad_class);
    const auto refuse = [&](int error, std::string_view field) {
        return thread.refuse(error, {.id = "umad-bad-agent", .details = {{"field", field}}});
    };
    if (request.qpn > 1 || (request.mgmt_class != 0 && is_for_qp0 != (request.qpn == 0))) {
        return refuse(EINVAL, "qpn");
    }
    if ((request.flags & ~std::uint32_t{IB_USER_MAD_REG_FLAGS_CAP}) != 0 ||
        request.rmpp_version > 1) {
        return refuse(EINVAL, request.rmpp_version > 1 ? "rmpp_version" : "flags");
    }
    if (number == most_clients) {
        return refuse(ENOMEM, "agent_id");
    }
    if (is_for_qp0 && claim.methods.any() && at_.agent().manager_at(at_.port) != nullptr) {
        return thread.refuse(EINVAL, at_.second_manager());
    }
    thread.memory().store(argument, number);
    wants_rmpp_[number] = request.rmpp_version != 0 && request.flags == 0;
    const auto id = layer().add(
        {.claim = claim,
         .wants_rmpp = wants_rmpp_[number],
         .on_message = [this, number](const auto& message) { deliver(number, 0, message); },
         .on_timeout =
             [this, number](const auto& message) {
                 report_silence(message);
                 deliver(number, ETIMEDOUT, message);
             }});
    if (!id) {
        return thread.refuse(EINVAL,
                             {.id = "umad-methods-taken",
                              .details = {{"end", at_.port.name()},
                                          {"class", fmt::format("0x{:02x}", request.mgmt_class)}}});
    }
    clients_.emplace(number, *id);
    is_used_ = true;
    return Reply::of(0);
}

/// A request that has timed out comes back as its first header.
void UmadFile::deliver(std::uint32_t client, int status, const MadLayer::Message& message) {
    if (inbox_.size() >= most_waiting) {
        return;
    }
    const ByteView mad = ByteView(message.bytes).first(status == 0 ? message.bytes.size() : 24);
    ib_user_mad_hdr header{};
    header.id = client;
    header.status = status;
    header.length = static_cast<std::uint32_t>(header_size_ + mad.size());
    header.qpn = htobe32(wire::is_smp(wire::class_of(mad)) ? 0 : 1);
    header.lid = htobe16(message.peer.lid.value);
    header.sl = message.peer.service_level;
    header.pkey_index =
        static_cast<std::uint16_t>(at_.port.pkeys().match(message.peer.pkey).value_or(0));
    Bytes& entry =
        inbox_.emplace_back(copy_of(std::as_bytes(std::span(&header, 1)).first(header_size_)));
    entry.insert(entry.end(), mad.begin(), mad.end());
    ++arrivals_;
    at_.machine.notify();
}

void UmadFile::report_silence(const MadLayer::Message& request) const {
    const bool is_directed = request.peer.lid == permissive_lid;
    const bool lacks_manager = !is_directed && at_.port.state() != PortState::Active;
    at_.machine.site().report(
        {.id = is_directed     ? "umad-no-answer-directed"
               : lacks_manager ? "umad-port-not-active"
                               : "umad-no-answer",
         .details = {{"end", at_.port.name()},
                     {"lid", request.peer.lid},
                     {"class", fmt::format("0x{:02x}", number_of(wire::class_of(request.bytes)))},
                     {"state", at_.port.state()}},
         .severity = sim::Severity::Warning},
        {}, at_.machine.id().value + 1U);
}

/// Sets the port's IsSM bit for as long as it is open.
class IssmFile final : public File {
public:
    explicit IssmFile(const MadPort& place) : at_(place) { at_.agent().set_is_sm(at_.port, true); }
    ~IssmFile() override {
        at_.agent().set_is_sm(at_.port, false);
        at_.machine.notify();
    }

    unsigned readiness() const override { return POLLIN | POLLOUT; }
    sim::Problem explain_wait() const override { return {}; }
    mode_t type() const override { return S_IFCHR; }
    dev_t device() const override { return at_.number; }

private:
    MadPort at_;
};

std::shared_ptr<File> open_issm(const MadPort& at, Thread& thread, int flags) {
    const auto is_free = [&] {
        return (capabilities_of(at.machine, at.port) & wire::capability::is_sm) == 0;
    };
    if (at.port.is_ethernet()) {
        thread.fail(EPROTONOSUPPORT, at.on_ethernet());
    }
    if (!is_free() && (flags & O_NONBLOCK) != 0) {
        thread.fail(EAGAIN, at.second_manager());
    }
    thread.wait(is_free, forever, [&] { return at.second_manager(); });
    join_groups_under(at.port, at.machine.network());
    return std::make_shared<IssmFile>(at);
}

} // namespace

void add_mad_devices(Machine& machine) {
    Tree& tree = machine.tree();
    tree.add_text("/sys/class/infiniband_mad/abi_version",
                  fmt::format("{}\n", IB_USER_MAD_ABI_VERSION));
    // So opensm runs as any user, and neither reads nor spoils the files of this machine's own.
    for (const char* folder : {"/etc/opensm", "/var/cache/opensm", "/var/log"}) {
        tree.add_scratch_folder(folder);
    }
    unsigned index = 0;
    for (sim::Adapter* adapter : machine.adapters()) {
        for (unsigned port = 1; port <= adapter->port_count(); ++port, ++index) {
            const auto describe = [&](const std::string& name, unsigned minor) {
                const std::string folder =
                    device_folder(machine, *adapter) + "/infiniband_mad/" + name;
                add_to_class(tree, "infiniband_mad", folder);
                tree.add_text(folder + "/ibdev", adapter->description().device + "\n");
                tree.add_text(folder + "/port", fmt::format("{}\n", port));
                tree.add_text(folder + "/dev", fmt::format("{}:{}\n", mad_major, minor));
                return MadPort{machine, adapter->port(static_cast<PortNumber>(port)),
                               makedev(mad_major, minor)};
            };
            const MadPort umad = describe(fmt::format("umad{}", index), index);
            tree.add_device(fmt::format("/dev/infiniband/umad{}", index), umad.number,
                            [umad](Thread&, int) { return std::make_shared<UmadFile>(umad); });
            const MadPort issm = describe(fmt::format("issm{}", index), first_issm_minor + index);
            tree.add_device(
                fmt::format("/dev/infiniband/issm{}", index), issm.number,
                [issm](Thread& thread, int flags) { return open_issm(issm, thread, flags); });
        }
    }
}

} // namespace rdmalab::guest
