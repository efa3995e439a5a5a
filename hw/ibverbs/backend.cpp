#include "core/fabric/builder.hpp"
#include "hw/capture.hpp"
#include "hw/explain/calls.hpp"
#include "hw/explain/completions.hpp"
#include "hw/explain/explained_device.hpp"
#include "hw/hardware.hpp"
#include "hw/ibverbs/connection_manager.hpp"
#include "hw/ibverbs/device.hpp"
#include "verbs_api/connect.hpp"

#include <algorithm>

namespace rdmalab::hw {
namespace {

class Process final : public driver::Host {
public:
    Process(HostId host, Attachment attachment, Commons& commons, explain::Records& records)
        : station_(host, std::move(attachment), commons), records_(records), cm_(station_) {}

    std::vector<std::string> device_names() override { return {station_.device_name()}; }
    std::vector<NetworkInterface> interfaces() override { return station_.interfaces(); }
    driver::ConnectionManager& connection_manager() override { return cm_; }

    driver::Outcome<std::unique_ptr<driver::Device>> open_device(std::string_view name) override {
        const std::string& own = station_.device_name();
        if (!name.empty() && name != own) {
            station_.report(
                {.id = "no-such-device", .details = {{"device", name}, {"devices", own}}});
            return tl::make_unexpected(Errno::NoDevice);
        }
        auto context = ibverbs::open_by_name(own);
        if (!context) {
            station_.report(explain::call_failed("ibv_open_device", context.error()));
            return tl::make_unexpected(context.error());
        }
        return explain::explained(std::make_unique<ibverbs::Device>(station_, std::move(*context)),
                                  station_, records_);
    }

    Time now() override { return station_.now(); }
    void sleep_for(Duration duration) override { threads().sleep_for(duration); }
    bool wait_for_memory(const std::function<bool()>& ready, Duration timeout) override {
        return threads().wait({station_.host(), Wait::Kind::Memory}, timeout, ready);
    }

    void send(HostId to, Bytes message) override {
        threads().send(station_.host(), to, std::move(message));
    }
    Bytes receive(HostId from) override { return threads().receive(from, station_.host()); }

private:
    Threads& threads() const { return station_.threads(); }

    Station station_;
    explain::Records& records_;
    ibverbs::ConnectionManager cm_;
};

trace::Trace start_of(const std::vector<std::string>& hosts,
                      const std::vector<Attachment>& attachments) {
    fabric::Fabric fabric{.name = "hw"};
    for (std::size_t i = 0; i < hosts.size(); ++i) {
        const auto& [device, port, gid] = attachments[i];
        fabric::add_adapter(fabric, fabric::add_host(fabric, hosts[i]), port.number, device.name);
        fabric::Node& node = fabric.nodes.back();
        fabric::set_guid(node, device.guid);
        node.description = device.softroce ? "SoftRoCE" : to_text(gid.type);
        node.ports.back().lid = port.lid;
        fabric.mtu = std::min(fabric.mtu, port.mtu);
    }
    return {.backend = trace::BackendKind::Hardware, .fabric = std::move(fabric)};
}

class Hardware final : public Backend {
public:
    Hardware(const Options& options, const std::vector<Attachment>& attachments,
             std::vector<NetworkInterface> interfaces = {})
        : Backend(start_of(options.hosts, attachments), options.recording),
          threads_({.patience = [this, extra = options.patience] { return patience(extra); },
                    .stuck = [this](const std::vector<Wait>& waits) { explain_stuck(waits); }}),
          capture_(attachments, recorder()),
          commons_{recorder(), threads_, capture_, std::move(interfaces)} {
        for (const Attachment& attachment : attachments) {
            processes_.emplace_back(id_at<HostId>(processes_.size()), attachment, commons_,
                                    records_);
        }
    }

    const trace::Trace& trace() override {
        capture_.catch_up(threads_.now());
        return Backend::trace();
    }

    void run(std::vector<Program> programs) override {
        std::vector<std::function<void()>> mains;
        mains.reserve(programs.size());
        for (const Program& program : programs) {
            mains.emplace_back([&program, &on = host(program.host)] { program.main(on); });
        }
        threads_.run(mains);
    }

private:
    driver::Host& start_process(HostId host) override { return processes_.at(host.value); }

    Duration patience(Duration extra) {
        const std::scoped_lock lock(records_.mutex);
        return deadline_after(explain::longest_silence(records_), extra);
    }

    void explain_stuck(std::vector<Wait> waits) {
        std::ranges::stable_sort(waits, {}, &Wait::host);
        capture_.catch_up(threads_.now());
        const std::scoped_lock lock(records_.mutex);
        for (const Wait& wait : waits) {
            explain::Inquest(records_, recorder(), threads_.now()).on_stuck(wait);
        }
    }

    Threads threads_;
    Capture capture_;
    Commons commons_;
    explain::Records records_;
    std::deque<Process> processes_;
};

/// Addresses can look right on ports that no cable joins, so this sends an empty RDMA write.
bool reaches(const Attachment& from, const Attachment& to) {
    Hardware trial({.hosts = {"from", "to"}}, {from, to});
    bool arrived = false;
    const auto program = [&](Host& host, std::string_view peer) {
        Device device = host.open_device().value();
        ProtectionDomain pd = device.allocate_pd().value();
        const CompletionQueue receives = device.create_cq(1).value();
        CompletionQueue sends = device.create_cq(1).value();
        QueuePair qp = pd.create_qp(sends, receives).value();
        connect(host, peer, device, qp).value();
        if (peer == "to") {
            qp.post_send({.operation = Operation::Write}).value();
            arrived = sends.wait().status == Status::Success;
        }
        host.barrier(peer);
    };
    try {
        trial.run({{"from", [&](Host& host) { program(host, "to"); }},
                   {"to", [&](Host& host) { program(host, "from"); }}});
    } catch (const std::runtime_error&) {
        return false;
    }
    return arrived;
}

} // namespace

std::unique_ptr<Backend> open(const Options& options) {
    const Machine machine = survey();
    return std::make_unique<Hardware>(options, place(machine, options, reaches),
                                      list_interfaces(machine));
}

} // namespace rdmalab::hw
