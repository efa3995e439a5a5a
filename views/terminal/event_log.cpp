#include "views/terminal/event_log.hpp"

#include "views/calls.hpp"
#include "views/narration.hpp"
#include "views/terminal/ladder_text.hpp"

#include <algorithm>

namespace rdmalab::views {
namespace {

using namespace trace;

enum class Weight : std::uint8_t {
    /// Told elsewhere, or of no use to a reader.
    Silent,
    /// Told only if nothing else happened.
    Slight,
    /// How things work: told the first time.
    Machinery,
    /// Making and connecting objects: counted rather than told, where there is much of it.
    SetUp,
    /// What the program did or would see.
    Outcome,
};

template <class... Bodies>
bool is_any(const Event& event) {
    return (std::holds_alternative<Bodies>(event.body) || ...);
}

Weight weight_of(const TraceIndex& index, EventId id) {
    const Event& event = index.trace()[id];
    if (is_any<Labelled, FindingReported>(event)) {
        return Weight::Silent;
    }
    if (event.error != Errno::Ok || is_any<Sweep, QpFailed, AsyncEventRaised>(event)) {
        return Weight::Outcome;
    }
    if (is_any<MemorySeen, DmaWritten>(event)) {
        const bool matters = is_any<DmaWritten>(event) || index.memory_change(id);
        return matters ? Weight::Outcome : Weight::Slight;
    }
    if (const auto* end = event.as<RequestFinished>()) {
        return end->signaled ? Weight::Slight : Weight::Machinery;
    }
    if (is_any<PacketHop, PacketReceived, MessageReceived>(event) ||
        category_of(index, id) == Category::Management) {
        return Weight::Slight;
    }
    if (is_any<DeviceOpened, PdAllocated, MrRegistered, MwAllocated, ChannelCreated, CqCreated,
               SrqCreated, AhCreated, QpCreated, QpModified, Destroyed>(event)) {
        return Weight::SetUp;
    }
    return verb_of(event).empty() && !is_any<MessageSent>(event) ? Weight::Machinery
                                                                 : Weight::Outcome;
}

/// Events with the same kind make sentences that differ only in their numbers.
std::string kind_of(const TraceIndex& index, const Event& event) {
    const auto outcome = [](const Completion& completion) {
        return to_text(completion.status) + to_text(completion.kind);
    };
    const std::string variety = std::visit(
        Overloaded{[](const QpModified& call) {
                       return to_text(call.attributes.state.value_or(QpState{}));
                   },
                   [](const SendPosted& call) { return to_text(call.request.operation); },
                   [&](const CompletionPolled& call) { return outcome(call.completion); },
                   [](const CompletionWritten& entry) { return to_text(entry.completion.status); },
                   [](const RequestFinished& end) { return to_text(end.status); },
                   [](const CmCalled& call) { return to_text(call.call); },
                   [](const CmEventTaken& call) { return to_text(call.event.type); },
                   [](const AsyncEventRaised& raised) { return to_text(raised.event.type); },
                   [](const CpuBusy& busy) { return to_text(busy.work); },
                   [](const TimerExpired& expiry) { return to_text(expiry.timer); },
                   [](const Sweep& sweep) { return to_text(sweep.phase); },
                   [&](const PacketSent& packet) {
                       const PacketStory* story = index.packet(packet.packet);
                       return story != nullptr && story->resend ? "resend" : packet.label;
                   },
                   [](const auto& /*body*/) { return std::string(); }},
        event.body);
    return fmt::format("{} {} {}", event.body.index(), number_of(event.error), variety);
}

/// An event, and how many like it it stands for.
struct Entry {
    EventId event{};
    Weight weight{};
    std::string kind{};
    std::size_t more = 0;
};

std::vector<Entry> entries_of(const TraceIndex& index, EventRange range) {
    std::vector<Entry> entries;
    for (std::size_t i = range.begin; i < range.end; ++i) {
        const auto id = id_at<EventId>(i);
        if (const Weight weight = weight_of(index, id); weight != Weight::Silent) {
            entries.push_back({id, weight, kind_of(index, index.trace()[id])});
        }
    }
    return entries;
}

/// Keeps the first entry of each kind, on each host if `by_host`.
void fold(std::vector<Entry>& entries, const Trace& trace, bool by_host) {
    std::map<std::pair<std::string, std::optional<HostId>>, std::size_t> firsts;
    std::vector<Entry> folded;
    for (Entry& entry : entries) {
        const auto host = by_host ? trace[entry.event].host : std::nullopt;
        const auto [first, is_new] = firsts.try_emplace({entry.kind, host}, folded.size());
        if (is_new) {
            folded.push_back(std::move(entry));
        } else {
            folded[first->second].more += 1 + entry.more;
        }
    }
    entries = std::move(folded);
}

std::size_t count(const std::vector<Entry>& entries, Weight weight) {
    return static_cast<std::size_t>(std::ranges::count(entries, weight, &Entry::weight));
}

void remove(std::vector<Entry>& entries, Weight weight) {
    std::erase_if(entries, [&](const Entry& entry) { return entry.weight == weight; });
}

std::string summarise_set_up(const Screen& screen, const TraceIndex& index,
                             const std::vector<Entry>& entries) {
    std::vector<std::string> verbs;
    for (const Entry& entry : entries) {
        const std::string verb = verb_of(index.trace()[entry.event]);
        if (entry.weight == Weight::SetUp && std::ranges::count(verbs, verb) == 0) {
            verbs.push_back(verb);
        }
    }
    return screen.say("terminal.log.set-up",
                      {{"count", count(entries, Weight::SetUp)}, {"verbs", join(verbs, ", ")}});
}

} // namespace

void EventLog::tell(Screen& screen, const TraceIndex& index, EventRange range,
                    std::optional<Time> origin) {
    constexpr std::size_t most_set_up = 8;
    constexpr std::size_t most_unfolded = 6;
    constexpr std::size_t most_by_host = 14;
    const Piece bullet{"  - ", Ink::Faint};

    std::vector<Entry> entries = entries_of(index, range);
    screen.gap();
    const bool much_set_up = count(entries, Weight::SetUp) > most_set_up;
    if (much_set_up) {
        screen.paragraph({summarise_set_up(screen, index, entries)},
                         {origin ? Piece{repeat(" ", time_stamp({}, {}).text.size())} : bullet});
        remove(entries, Weight::SetUp);
    }
    if (much_set_up || count(entries, Weight::Slight) < entries.size()) {
        remove(entries, Weight::Slight);
    }
    if (much_set_up || count(entries, Weight::Machinery) < entries.size()) {
        std::erase_if(entries, [&](const Entry& entry) {
            return entry.weight == Weight::Machinery && explained_.contains(entry.kind);
        });
    }
    if (entries.size() > most_unfolded) {
        fold(entries, index.trace(), true);
    }
    if (entries.size() > most_by_host) {
        fold(entries, index.trace(), false);
    }
    for (const Entry& entry : entries) {
        auto [category, sentence, trouble] = narrate(index, entry.event, screen.language());
        if (entry.more > 0) {
            sentence =
                screen.say("terminal.log.more", {{"sentence", sentence}, {"count", entry.more}});
        }
        screen.paragraph({sentence, trouble ? Ink::Warning : Ink::Plain},
                         {origin ? time_stamp(index.trace()[entry.event].time, *origin) : bullet});
        explained_.insert(entry.kind);
    }
    screen.gap();
}

} // namespace rdmalab::views
