#pragma once

#include "sim/guest/files/descriptors.hpp"
#include "sim/guest/files/tree.hpp"
#include "sim/guest/verbs/user.hpp"
#include "sim/network.hpp"

namespace rdmalab::guest {

/// A simulated host, as Linux presents it to programs.
class Machine {
public:
    Machine(sim::Network& network, HostId id, Descriptors& descriptors);
    Machine(const Machine&) = delete;
    Machine& operator=(const Machine&) = delete;
    ~Machine();

    sim::Network& network() const { return network_; }
    HostId id() const { return id_; }
    const std::string& name() const { return network_.world().fabric()[id_].name; }
    const sim::Site& site() const { return site_; }
    /// Those with RDMA. The index of each is the N of its uverbsN.
    const std::vector<sim::Adapter*>& adapters() const { return adapters_; }

    Tree& tree() { return tree_; }
    /// All machines share them.
    Descriptors& descriptors() const { return descriptors_; }
    VerbsUser& verbs_user(const Process& process) { return verbs_users_[&process]; }

    /// Makes every waiting thread on it look again.
    void notify();
    /// Until the session ends.
    void add_process(Process& process) { processes_.push_back(&process); }

private:
    sim::Network& network_;
    HostId id_;
    sim::Site site_;
    Descriptors& descriptors_;
    std::vector<sim::Adapter*> adapters_;
    std::vector<Process*> processes_;
    std::map<const Process*, VerbsUser> verbs_users_;
    Tree tree_;
};

/// What all parts of sim/guest answer.
SystemCalls all_system_calls();

} // namespace rdmalab::guest
