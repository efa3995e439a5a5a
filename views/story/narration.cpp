#include "views/story/narration.hpp"

#include "core/base/overloaded.hpp"
#include "views/calls/calls.hpp"
#include "views/story/packet_kinds.hpp"
#include "views/story/sentences.hpp"

namespace rdmalab::views {
namespace {

using namespace trace;

bool is_trouble(const Event& event) {
    const auto failed = [](const auto& body) { return body.completion.status != Status::Success; };
    return event.error != Errno::Ok ||
           std::visit(
               Overloaded{
                   [&](const CompletionPolled& body) { return failed(body); },
                   [&](const CompletionWritten& body) { return failed(body); },
                   [](const RequestFinished& body) { return body.status != Status::Success; },
                   [](const PacketSent& body) { return is_refusal(body); },
                   [](const TimerExpired& body) { return body.timer == Timer::Ack; },
                   [](const CmEventTaken& body) {
                       return body.event.error != Errno::Ok || body.event.reject_reason != 0;
                   },
                   [](const TcpRepaired& body) { return body.why != TcpRepair::Ecn; },
                   [](const NeighbourChanged& body) { return body.state == "FAILED"; },
                   [](const WatchdogFired& /*body*/) { return true; },
                   [](const PacketDropped& /*body*/) { return true; },
                   [](const QpFailed& /*body*/) { return true; },
                   [](const Deadlock& /*body*/) { return true; },
                   [](const FindingReported& /*body*/) { return true; },
                   [](const auto& /*body*/) { return false; }},
               event.body);
}

} // namespace

Category category_of(const TraceIndex& index, EventId id) {
    const Event& event = index.trace()[id];
    if (const auto packet = packet_of(event)) {
        const PacketStory* story = index.packet(*packet);
        return story != nullptr && index.trace()[story->sent].as<PacketSent>()->management
                   ? Category::Management
                   : Category::Packet;
    }
    if (is_any<CreditStall, Deadlock, PauseRequested, PauseChanged, WatchdogFired>(event)) {
        return Category::Packet;
    }
    if (is_any<PortChanged, LinkChanged, RoutesWritten, ManagerChanged, NodeFound, Sweep,
               MacLearned>(event)) {
        return Category::Management;
    }
    if (is_any<FindingReported>(event)) {
        return Category::Finding;
    }
    if (is_any<KernelStep, NeighbourChanged, TcpStateChanged, TcpRepaired>(event)) {
        return Category::Kernel;
    }
    if (is_any<CpuBusy, DataCopied, Labelled, MemorySeen, MessageSent, MessageReceived>(event)) {
        return Category::Cpu;
    }
    return verb_of(event).empty() ? Category::Adapter : Category::Call;
}

Narration narrate(const TraceIndex& index, EventId event, Language language) {
    return {.category = category_of(index, event),
            .sentence = sentence_for(index, event, language),
            .trouble = is_trouble(index.trace()[event])};
}

} // namespace rdmalab::views
