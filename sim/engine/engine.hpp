#pragma once

#include "core/base/errors.hpp"
#include "core/base/units.hpp"

#include <array>
#include <new>
#include <queue>

namespace rdmalab::sim {

/// The clock, and what is to happen. Events at one moment happen in the order they were set.
class Engine {
public:
    Time now() const { return now_; }
    bool idle() const { return events_.empty(); }

    /// The action is stored in the event itself, so that nothing is allocated. It cannot be
    /// cancelled: it names its subject by number, and does nothing if that is gone.
    template <class Action>
    void at(Time time, Action action) {
        static_assert(sizeof(Action) <= sizeof(Storage) && std::is_trivially_copyable_v<Action>);
        require(time >= now_);
        Event event{.time = time, .sequence = next_sequence_++, .run = [](Storage& stored) {
                        (*std::launder(reinterpret_cast<Action*>(stored.bytes.data())))();
                    }};
        new (event.action.bytes.data()) Action(action);
        events_.push(event);
    }

    template <class Action>
    void after(Duration delay, Action action) {
        at(now_ + delay, action);
    }

    /// Runs the next event, unless there is none by `limit`.
    bool step(Time limit = forever) {
        if (events_.empty() || events_.top().time > limit) {
            return false;
        }
        Event event = events_.top();
        events_.pop();
        now_ = event.time;
        event.run(event.action);
        return true;
    }

private:
    struct Storage {
        alignas(void*) std::array<std::byte, 24> bytes{};
    };

    struct Event {
        Time time;
        std::uint64_t sequence;
        void (*run)(Storage&);
        Storage action{};

        bool operator>(const Event& other) const {
            return time != other.time ? time > other.time : sequence > other.sequence;
        }
    };

    std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
    Time now_{};
    std::uint64_t next_sequence_ = 0;
};

} // namespace rdmalab::sim
