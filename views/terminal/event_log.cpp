#include "views/terminal/event_log.hpp"

#include "views/calls/calls.hpp"
#include "views/story/narration.hpp"
#include "views/story/network_sentences.hpp"
#include "views/terminal/ladder_text.hpp"

#include <algorithm>
#include <set>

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

/// What every sweep, or every link that comes up, goes through on its way.
bool is_passing_phase(const Event& event) {
    if (const auto* sweep = event.as<Sweep>()) {
        return sweep->phase != SweepPhase::Discover && sweep->phase != SweepPhase::Done;
    }
    const auto* link = event.as<LinkChanged>();
    return link != nullptr && link->state == PhysicalState::Training;
}

Weight weight_of(const TraceIndex& index, EventId id) {
    const Event& event = index.trace()[id];
    if (is_any<Labelled, FindingReported>(event)) {
        return Weight::Silent;
    }
    if (is_passing_phase(event)) {
        return Weight::Machinery;
    }
    if (event.error != Errno::Ok ||
        is_any<Sweep, ManagerChanged, LinkChanged, Deadlock, WatchdogFired, TcpRepaired, QpFailed,
               AsyncEventRaised>(event)) {
        return Weight::Outcome;
    }
    if (is_any<MemorySeen, DmaWritten>(event)) {
        const bool matters = is_any<DmaWritten>(event) || index.memory_change(id);
        return matters ? Weight::Outcome : Weight::Slight;
    }
    if (const auto* end = event.as<RequestFinished>()) {
        return end->signaled ? Weight::Slight : Weight::Machinery;
    }
    if (const auto* entry = event.as<NeighbourChanged>()) {
        const bool is_ageing = entry->state == "DELAY" || entry->state == "PROBE";
        return is_ageing ? Weight::Slight : Weight::Machinery;
    }
    if (is_any<PacketHop, PacketReceived, MessageReceived>(event) ||
        category_of(index, id) == Category::Management) {
        return Weight::Slight;
    }
    if (is_set_up(event)) {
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
                   [](const SocketCalled& call) { return word(call).message; },
                   [](const KernelStep& step) { return word(step).message; },
                   [](const NeighbourChanged& entry) { return entry.state; },
                   [](const TcpStateChanged& change) { return to_text(change.to); },
                   [](const TcpRepaired& repair) { return to_text(repair.why); },
                   [](const RateChanged& change) { return to_text(change.reason); },
                   [](const PauseRequested& request) { return word(request).message; },
                   [](const PauseChanged& change) { return word(change).message; },
                   [](const DataCopied& copy) { return word(copy).message; },
                   [](const TimerExpired& expiry) { return to_text(expiry.timer); },
                   [&](const PacketDropped& /*drop*/) { return index.place(event); },
                   [](const ManagerChanged& manager) { return to_text(manager.state); },
                   [](const PortChanged& port) { return to_text(port.state); },
                   [](const LinkChanged& link) { return to_text(link.state); },
                   [](const Sweep& sweep) {
                       return sweep.phase == SweepPhase::Done
                                  ? fmt::format("done {} {}", sweep.switches, sweep.adapters)
                                  : to_text(sweep.phase);
                   },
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

/// Of each kind that has at least `fewest` entries, on one host if `by_host`, keeps the first.
void fold(std::vector<Entry>& entries, const Trace& trace, bool by_host, std::size_t fewest) {
    using Key = std::pair<std::string, std::optional<HostId>>;
    const auto key_of = [&](const Entry& entry) {
        return Key{entry.kind, by_host ? trace[entry.event].host : std::nullopt};
    };
    std::map<Key, std::size_t> sizes;
    for (const Entry& entry : entries) {
        ++sizes[key_of(entry)];
    }
    std::map<Key, std::size_t> firsts;
    std::vector<Entry> folded;
    for (Entry& entry : entries) {
        const auto [first, is_new] = firsts.try_emplace(key_of(entry), folded.size());
        if (is_new || sizes[first->first] < fewest) {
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

Piece bullet() {
    return {"  - ", Ink::Faint};
}

void print(Screen& screen, const TraceIndex& index, const std::vector<Entry>& entries,
           std::optional<Time> origin) {
    std::string previous_host;
    std::string previous_deed;
    for (const Entry& entry : entries) {
        const Event& event = index.trace()[entry.event];
        auto [category, sentence, trouble] = narrate(index, entry.event, screen.language());
        if (entry.more > 0) {
            sentence =
                screen.say("terminal.log.more", {{"sentence", sentence}, {"count", entry.more}});
        }
        const std::string host = index.place(event);
        const std::string deed = sentence.starts_with(host) ? sentence.substr(host.size()) : "";
        if (!deed.empty() && deed == previous_deed && host != previous_host) {
            sentence = screen.say("terminal.log.same", {{"host", host}});
        }
        previous_host = host;
        previous_deed = deed;
        screen.paragraph({sentence, trouble ? Ink::Warning : Ink::Plain},
                         {origin ? time_stamp(event.time, *origin) : bullet()});
    }
}

} // namespace

bool is_set_up(const Event& event) {
    if (const auto* socket = event.as<SocketCalled>()) {
        using enum SocketCall;
        return event.error == Errno::Ok && (socket->call == Open || socket->call == Bind ||
                                            socket->call == Listen || socket->call == SetOption);
    }
    return event.error == Errno::Ok &&
           is_any<DeviceOpened, PdAllocated, MrRegistered, MwAllocated, ChannelCreated, CqCreated,
                  SrqCreated, AhCreated, QpCreated, QpModified, Destroyed>(event);
}

void tell_events(Screen& screen, const TraceIndex& index, EventRange range,
                 std::optional<Time> origin, Familiarity& reader) {
    constexpr std::size_t most_set_up = 8;
    constexpr std::size_t most_entries = 12;
    const auto is_cpu = [&](const Entry& entry) {
        return is_any<CpuBusy>(index.trace()[entry.event]);
    };

    std::vector<Entry> entries = entries_of(index, range);
    screen.gap();
    // The kernel's path is worth following for data, and not for a handshake or ARP.
    if (count(entries, Weight::SetUp) > 0) {
        std::erase_if(entries, [&](const Entry& entry) {
            return is_any<KernelStep>(index.trace()[entry.event]);
        });
    }
    const bool much_set_up = count(entries, Weight::SetUp) > most_set_up;
    if (much_set_up) {
        screen.paragraph({summarise_set_up(screen, index, entries)},
                         {origin ? time_stamp(Time::min(), *origin) : bullet()});
        std::erase_if(entries, [&](const Entry& entry) {
            return entry.weight == Weight::SetUp || is_cpu(entry);
        });
    }
    // What matters least goes first, as long as something is left to say.
    const auto leave_out = [&](auto is_dull) {
        if (much_set_up || !std::ranges::all_of(entries, is_dull)) {
            std::erase_if(entries, is_dull);
        }
    };
    leave_out([](const Entry& entry) { return entry.weight == Weight::Slight; });
    leave_out([&](const Entry& entry) {
        return entry.weight == Weight::Machinery && reader.knows(entry.kind);
    });
    std::set<std::string> cpu_work;
    std::erase_if(entries, [&](const Entry& entry) {
        return is_cpu(entry) && !cpu_work.insert(entry.kind).second;
    });
    fold(entries, index.trace(), true, 3);
    for (const bool by_host : {true, false}) {
        if (entries.size() > most_entries) {
            fold(entries, index.trace(), by_host, 2);
        }
    }
    print(screen, index, entries, origin);
    screen.gap();
    for (const Entry& entry : entries) {
        reader.meet(entry.kind);
    }
}

} // namespace rdmalab::views
