// What each of two machines hears from the other, as one message to a line. Both ends are in this
// process, and the device that is lent is a simulated one.

#include "hw/capture.hpp"
#include "hw/process.hpp"
#include "hw/remote/loan.hpp"
#include "sim/host/process.hpp"
#include "sim/simulation.hpp"
#include "tests/fuzz/targets.hpp"
#include "verbs_api/verbs.hpp"

namespace rdmalab::fuzz {
namespace {

class ScriptedPeer : public hw::Peer {
public:
    explicit ScriptedPeer(std::string_view lines = {}) : unread_(lines) {}

    const std::string& name() const override { return name_; }
    bool serving() const override { return false; }
    void send(ByteView message) override { heard += text_of(message) + '\n'; }
    Bytes receive() override {
        // A real device refuses a made-up number before it acts. The simulated one trusts its
        // handles, and is of no more use once it has been let down.
        if (unread_.empty() || heard.find("an invariant of rdmalab") != std::string::npos) {
            throw PeerLost("the other machine has no more to say");
        }
        const std::string_view line = unread_.substr(0, unread_.find('\n'));
        unread_.remove_prefix(std::min(line.size() + 1, unread_.size()));
        return copy_of(bytes_of(line));
    }

    std::string heard;

private:
    std::string name_ = "peer";
    std::string_view unread_;
};

class SimulatedLoan final : public hw::remote::Loan, hw::Provider {
public:
    hw::Presence presence() const override { return {.attachment = {.device = {.name = "sim0"}}}; }
    hw::Provider& provider(HostId /*host*/) override { return *this; }
    const std::vector<trace::Finding>& findings() override { return simulation_->trace().findings; }

private:
    driver::Outcome<std::unique_ptr<driver::Device>> open_device() override {
        return process_.open_device({});
    }
    driver::ConnectionManager& connection_manager() override {
        return process_.connection_manager();
    }

    std::unique_ptr<sim::Simulation> simulation_ =
        sim::open("direct", {.time_limit = 1ms, .locked_memory_limit = 1U << 20U});
    sim::Process& process_ = simulation_->processes()[HostId{0}];
};

std::string replies_to(std::string_view requests) {
    ScriptedPeer borrower(requests);
    hw::remote::serve(borrower,
                      [](const auto& /*hosts*/) { return std::make_unique<SimulatedLoan>(); });
    return borrower.heard;
}

/// Lends for real. The lender's loop cannot be paused, so it starts anew for each request.
class LendingPeer final : public ScriptedPeer {
public:
    Bytes receive() override {
        const std::size_t known = std::exchange(replies, replies_to(heard)).size();
        return copy_of(bytes_of(replies).subspan(known));
    }

    std::string replies;
};

/// The hardware backend, with one host whose device is on the other machine.
class BorrowingBackend final : public Backend {
public:
    explicit BorrowingBackend(std::shared_ptr<hw::Peer> lender)
        : Backend(
              {.backend = trace::BackendKind::Hardware, .fabric = fabric::load("direct").fabric},
              {.events = true}),
          borrower_(std::move(lender), {"h0"}) {}

    void run(std::vector<rdmalab::Program> programs) override { programs.at(0).main(host("h0")); }

private:
    driver::Host& start_process(HostId /*id*/) override { return process_; }

    hw::remote::Borrower borrower_;
    hw::Threads threads_{{}};
    hw::Capture capture_{{}, recorder()};
    hw::Commons commons_{recorder(), threads_, capture_};
    hw::explain::Records records_;
    hw::Station station_{HostId{0}, borrower_.lender(), false, commons_};
    std::unique_ptr<hw::Provider> provider_ = borrower_.provide(station_);
    hw::Process process_{station_, *provider_, &records_, nullptr};
};

void write_to_self(Host& host) {
    Bytes memory(16, std::byte{1});
    Device device = host.open_device().value();
    ProtectionDomain pd = device.allocate_pd().value();
    CompletionQueue cq = device.create_cq(2).value();
    const MemoryRegion region =
        pd.register_memory(memory, Access::LocalWrite | Access::RemoteWrite).value();
    QueuePair qp = pd.create_qp(cq, cq).value();
    const SendRequest write{
        .operation = Operation::Write, .local = {region.slice(0, 8)}, .remote = region.remote()};
    static_cast<void>(qp.post_send(write)); // Too early, for the sake of a finding.
    const Endpoint own = endpoint_of(device, qp, Psn(1));
    connect(device, qp, own, own).value();
    qp.post_send(write).value();
    static_cast<void>(cq.poll());
}

bool fuzz_lender(std::string_view requests) {
    return replies_to(requests).find("\"thrown\"") == std::string::npos;
}

bool fuzz_borrower(std::string_view replies) {
    std::optional<BorrowingBackend> backend;
    bool has_ended = false;
    try {
        backend.emplace(std::make_shared<ScriptedPeer>(replies));
        backend->run({{"h0", write_to_self}});
        has_ended = true;
    } catch (const std::runtime_error&) {
        has_ended = false; // The run ends with that message.
    }
    if (backend) {
        saved(backend->trace());
    }
    return has_ended;
}

const LendingPeer& conversation() {
    static const auto lender = [] {
        auto peer = std::make_shared<LendingPeer>();
        BorrowingBackend(peer).run({{"h0", write_to_self}});
        return peer;
    }();
    return *lender;
}

} // namespace

std::vector<Target> remote_targets() {
    using enum Target::Form;
    return {{"lender", Text, fuzz_lender, [] { return Inputs{conversation().heard}; }},
            {"borrower", Text, fuzz_borrower, [] { return Inputs{conversation().replies}; }}};
}

} // namespace rdmalab::fuzz
