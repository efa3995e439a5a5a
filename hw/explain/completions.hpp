#pragma once

#include "core/trace/recorder.hpp"
#include "hw/explain/records.hpp"
#include "hw/threads.hpp"

namespace rdmalab::hw::explain {

/// Reports what became of requests, at one moment of a run.
class Inquest {
public:
    Inquest(Records& records, trace::Recorder& recorder, Time now)
        : records_(records), recorder_(recorder), now_(now) {}

    /// Explains an error completion, takes its request off the records, and returns the call
    /// that posted it.
    trace::Cause on_error(End end, CqId cq, const Completion& completion);
    void on_stuck(const Wait& wait);

private:
    trace::FindingId report(trace::Finding finding, HostId host, trace::Cause event);
    std::optional<trace::FindingId> report(Reason reason, End end, trace::Cause event);

    trace::Cause on_flush(End end, CqId cq, const Completion& completion);
    void on_send_error(End sender, std::size_t position, const Completion& completion);
    trace::Cause on_receive_error(End receiver, const Completion& completion);
    std::optional<std::size_t> failed_send(End sender, const Completion& completion);
    Reason fault_in(End sender, std::size_t position, Status status);
    /// The first of the peer's requests that `receiver` must refuse, reported.
    std::optional<trace::FindingId> blame_peer(End receiver);
    trace::Finding explain_queues(const Wait& wait);
    trace::Finding explain_empty(DeviceRecord& device, CqId cq);

    Records& records_;
    trace::Recorder& recorder_;
    Time now_;
};

/// A UC or UD send succeeds whatever becomes of it, and may leave its receiver changed, so this
/// looks into one that is about to be posted.
Reason foresee(Records& records, End sender, const SendRequest& request);

/// How long the requests that are under way can take to end, well or badly.
Duration longest_silence(const Records& records);

} // namespace rdmalab::hw::explain
