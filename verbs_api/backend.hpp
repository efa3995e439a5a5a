#pragma once

#include "core/trace/recorder.hpp"
#include "verbs_api/program.hpp"

namespace rdmalab {

/// Where programs run: a `sim::Simulation`, or what `hw::open` gives. Handles must not outlive it.
class Backend {
public:
    Backend(const Backend&) = delete;
    Backend& operator=(const Backend&) = delete;
    virtual ~Backend();

    /// Runs the programs side by side until all have ended. If one throws, the others are ended
    /// and this throws the same. It may be called again: time goes on, and objects stay.
    virtual void run(std::vector<Program> programs) = 0;

    /// The process on a host. A test or a lesson may drive several from one program.
    /// Throws InputError, with the nearest name, for an unknown host.
    Host& host(std::string_view name);

    /// The run so far, with its counters up to date. Not while programs run.
    virtual const trace::Trace& trace() { return recorder_.trace(); }
    /// The same, at the end: objects that are still alive now are reported as leaked.
    const trace::Trace& finish();
    trace::Recorder& recorder() { return recorder_; }

protected:
    Backend(trace::Trace start, trace::RecordingOptions options);

    virtual driver::Host& start_process(HostId host) = 0;

private:
    trace::Recorder recorder_;
    std::mutex hosts_mutex_;
    std::map<HostId, std::unique_ptr<Host>> hosts_;
};

} // namespace rdmalab
