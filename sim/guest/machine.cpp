#include "sim/guest/machine.hpp"

#include "sim/guest/cm/ucma.hpp"
#include "sim/guest/files/calls.hpp"
#include "sim/guest/kernel/calls.hpp"
#include "sim/guest/mad/umad.hpp"
#include "sim/guest/net/net.hpp"
#include "sim/guest/sysfs.hpp"
#include "sim/guest/verbs/uverbs.hpp"

namespace rdmalab::guest {

Machine::Machine(sim::Network& network, HostId id, Descriptors& descriptors)
    : network_(network), id_(id), site_(network.world(), id, std::nullopt),
      descriptors_(descriptors) {
    for (const NodeId node : network.world().fabric()[id].adapters) {
        sim::Adapter& adapter = network.adapter(node);
        if (network.interfaces().usual(id, &adapter) != nullptr) {
            adapters_.push_back(&adapter);
        }
    }
    add_hardware(*this);
    add_sysfs(*this);
    add_verbs_devices(*this);
    add_mad_devices(*this);
    add_names(*this);
    add_network(*this);
    add_rdma_cm(*this);
}

Machine::~Machine() = default;

void Machine::notify() {
    for (Process* process : processes_) {
        process->model().owner().changed.notify();
    }
}

SystemCalls all_system_calls() {
    SystemCalls calls;
    serve_loading(calls);
    serve_lives(calls);
    serve_futexes(calls);
    serve_signals(calls);
    serve_signal_timers(calls);
    serve_clocks(calls);
    serve_hardware(calls);
    serve_verbs(calls);
    serve_names(calls);
    serve_network(calls);
    serve_files(calls);
    return calls;
}

} // namespace rdmalab::guest
