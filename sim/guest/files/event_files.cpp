#include "sim/guest/files/calls.hpp"
#include "sim/guest/kernel/calls.hpp"
#include "sim/guest/machine.hpp"

#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>

namespace rdmalab::guest {
namespace {

/// What has no inode of its own in Linux, and is read in records of a fixed size.
class EventFile : public File {
public:
    mode_t type() const override { return 0; }

protected:
    void await_record(Thread& thread, std::size_t room, std::size_t size) {
        if (room < size) {
            throw CallFailed{EINVAL};
        }
        await(thread, POLLIN);
    }
};

class EventCounter final : public EventFile {
public:
    EventCounter(std::uint64_t count, bool is_semaphore)
        : count_(count), is_semaphore_(is_semaphore) {}

    unsigned readiness() const override {
        return (count_ > 0 ? POLLIN : 0U) | (count_ < largest ? POLLOUT : 0U);
    }
    std::uint64_t arrivals() const override { return writes_; }
    sim::Problem explain_wait() const override { return {.id = "stuck-on-counter"}; }

    Bytes read(Thread& thread, std::size_t size) override {
        await_record(thread, size, sizeof count_);
        const std::uint64_t taken = is_semaphore_ ? 1 : count_;
        count_ -= taken;
        thread.machine().descriptors().notify();
        return packed(taken);
    }

    Reply write(Thread& thread, ByteView bytes) override {
        const auto added = unpacked<std::uint64_t>(bytes);
        if (added > largest) {
            return Reply::error(EINVAL);
        }
        Descriptors& descriptors = thread.machine().descriptors();
        if (!descriptors.wait(
                thread, [&] { return added <= largest - count_; },
                is_nonblocking ? Duration{} : forever, [&] { return explain_wait(); })) {
            return Reply::error(EAGAIN);
        }
        count_ += added;
        ++writes_;
        descriptors.notify();
        return Reply::of(sizeof added);
    }

private:
    static constexpr std::uint64_t largest = ~std::uint64_t{1};

    std::uint64_t count_;
    bool is_semaphore_;
    std::uint64_t writes_ = 0;
};

class TimerFile final : public EventFile {
public:
    TimerFile(Machine& machine, clockid_t its_clock) : clock(its_clock), machine_(machine) {}

    unsigned readiness() const override {
        if (now() >= next_) {
            return POLLIN;
        }
        Time& again = machine_.descriptors().look.again;
        again = std::min(again, next_);
        return 0;
    }
    std::uint64_t arrivals() const override { return changes_; }
    sim::Problem explain_wait() const override { return {.id = "stuck-on-timer"}; }

    Bytes read(Thread& thread, std::size_t size) override {
        await_record(thread, size, sizeof(std::uint64_t));
        const std::int64_t count = period_ > Duration{} ? (now() - next_) / period_ + 1 : 1;
        next_ = upcoming();
        ++changes_;
        return packed(count);
    }

    itimerspec setting() const {
        const Time next = upcoming();
        return {timespec_of(period_), timespec_of(next == forever ? Duration{} : next - now())};
    }

    void set(Duration delay, Duration period) {
        next_ = deadline_after(now(), delay);
        period_ = period;
        ++changes_;
        machine_.descriptors().notify();
    }

    const clockid_t clock;

private:
    Time now() const { return machine_.site().now(); }

    /// The first expiry that is still to come.
    Time upcoming() const {
        if (next_ > now()) {
            return next_;
        }
        return period_ > Duration{} ? deadline_after(now(), period_ - (now() - next_) % period_)
                                    : forever;
    }

    Machine& machine_;
    Time next_ = forever;
    Duration period_{};
    std::uint64_t changes_ = 0;
};

Reply install_event_file(Thread& thread, std::shared_ptr<File> file, int flags) {
    if ((flags & ~(O_CLOEXEC | O_NONBLOCK)) != 0) {
        return Reply::error(EINVAL);
    }
    return Reply::of(thread.machine().descriptors().install(thread, std::move(file), flags));
}

Reply make_counter(const SystemCall& call) {
    const int flags = call.number == SYS_eventfd2 ? call.argument<int>(1) : 0;
    const auto counter =
        std::make_shared<EventCounter>(call.argument<unsigned>(0), (flags & EFD_SEMAPHORE) != 0);
    return install_event_file(call.thread, counter, flags & ~EFD_SEMAPHORE);
}

Reply make_timer(const SystemCall& call) {
    const auto clock = call.argument<clockid_t>(0);
    if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC && clock != CLOCK_BOOTTIME) {
        return Reply::error(EINVAL);
    }
    return install_event_file(call.thread,
                              std::make_shared<TimerFile>(call.thread.machine(), clock),
                              call.argument<int>(1));
}

Reply use_timer(const SystemCall& call) {
    Thread& thread = call.thread;
    const auto timer =
        thread.machine().descriptors().find_as<TimerFile>(thread, call.argument<int>(0));
    if (!timer) {
        return Reply::pass();
    }
    const itimerspec before = timer->setting();
    if (call.number == SYS_timerfd_gettime) {
        thread.memory().store(call.argument<Address>(1), before);
        return Reply::of(0);
    }
    const auto asked = thread.memory().load<itimerspec>(call.argument<Address>(2));
    Duration delay = Thread::duration_of(asked.it_value);
    if (delay == Duration{}) {
        delay = forever;
    } else if ((call.argument<int>(1) & TFD_TIMER_ABSTIME) != 0) {
        delay = thread.until(timer->clock, asked.it_value);
    }
    timer->set(delay, Thread::duration_of(asked.it_interval));
    if (const auto old = call.argument<Address>(3); old != Address{}) {
        thread.memory().store(old, before);
    }
    return Reply::of(0);
}

} // namespace

void serve_event_files(SystemCalls& calls) {
    calls.serve({SYS_eventfd, SYS_eventfd2}, make_counter);
    calls.serve(SYS_timerfd_create, make_timer);
    calls.serve({SYS_timerfd_settime, SYS_timerfd_gettime}, use_timer);
}

} // namespace rdmalab::guest
