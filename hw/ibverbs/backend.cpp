#include "core/base/errors.hpp"
#include "hw/hardware.hpp"
#include "hw/ibverbs/connection_manager.hpp"
#include "hw/ibverbs/device.hpp"
#include "verbs_api/connect.hpp"

#include <algorithm>

namespace rdmalab::hw {
namespace {

class Process final : public driver::Host {
public:
    Process(HostId host, Attachment attachment, std::vector<NetworkInterface> interfaces,
            Threads& threads)
        : station_(host, std::move(attachment), std::move(interfaces), threads), cm_(station_) {}

    std::vector<NetworkInterface> interfaces() override { return station_.interfaces(); }
    driver::ConnectionManager& connection_manager() override { return cm_; }

    std::vector<std::string> device_names() override { return {device_name()}; }

    driver::Outcome<std::unique_ptr<driver::Device>> open_device(std::string_view name) override {
        if (!name.empty() && name != device_name()) {
            return tl::make_unexpected(Errno::NoDevice);
        }
        auto context = ibverbs::open_by_name(device_name());
        if (!context) {
            return tl::make_unexpected(context.error());
        }
        return std::make_unique<ibverbs::Device>(station_, std::move(*context));
    }

    Time now() override { return threads().now(); }
    void sleep_for(Duration duration) override { threads().sleep_for(duration); }
    bool wait_for_memory(const std::function<bool()>& ready, Duration timeout) override {
        return threads().wait({station_.host(), Wait::Kind::Memory}, timeout, ready);
    }

    void send(HostId to, Bytes message) override {
        threads().send(station_.host(), to, std::move(message));
    }
    Bytes receive(HostId from) override { return threads().receive(from, station_.host()); }

private:
    const std::string& device_name() const { return station_.attachment().device.name; }
    Threads& threads() const { return station_.threads(); }

    Station station_;
    ibverbs::ConnectionManager cm_;
};

trace::Trace start_of(const std::vector<std::string>& hosts,
                      const std::vector<Attachment>& attachments) {
    fabric::Fabric fabric{.name = "hw"};
    for (std::size_t i = 0; i < hosts.size(); ++i) {
        const auto& [device, port, gid] = attachments[i];
        fabric::Node node{.name = hosts[i] + "/" + device.name,
                          .description = device.softroce ? "SoftRoCE" : to_text(gid.type),
                          .guid = device.guid,
                          .ports = std::vector<fabric::PortIdentity>(port.number + 1U),
                          .host = id_at<HostId>(i),
                          .device = device.name};
        node.ports.back().lid = port.lid;
        fabric.nodes.push_back(std::move(node));
        fabric.hosts.push_back({hosts[i], {id_at<NodeId>(i)}});
        fabric.mtu = std::min(fabric.mtu, port.mtu);
    }
    return {.backend = trace::BackendKind::Hardware, .fabric = std::move(fabric)};
}

class Hardware final : public Backend {
public:
    Hardware(const Options& options, const std::vector<Attachment>& attachments,
             const std::vector<NetworkInterface>& interfaces = {})
        : Backend(start_of(options.hosts, attachments), options.recording),
          threads_({.patience = [patience = options.patience] { return patience; },
                    .stuck = [](const std::vector<Wait>&) {}}) {
        for (const Attachment& attachment : attachments) {
            processes_.emplace_back(id_at<HostId>(processes_.size()), attachment, interfaces,
                                    threads_);
        }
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

    Threads threads_;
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
