#include "verbs_api/backend.hpp"

namespace rdmalab {

Backend::Backend(trace::Trace start, trace::RecordingOptions options)
    : recorder_(std::move(start), std::move(options)) {}

Backend::~Backend() = default;

Host& Backend::host(std::string_view name) {
    const HostId id = recorder_.trace().fabric.find_host(name);
    const std::scoped_lock lock(hosts_mutex_);
    auto& host = hosts_[id];
    if (!host) {
        // Its constructor is private.
        host.reset(new Host(id, start_process(id), recorder_)); // NOLINT(modernize-make-unique)
    }
    return *host;
}

const trace::Trace& Backend::finish() {
    for (const auto& [id, host] : hosts_) {
        host->report_leaks();
    }
    return trace();
}

} // namespace rdmalab
