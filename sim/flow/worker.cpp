// rdmalab-flow-worker: reads a job from standard input, has SimGrid share its resources among its
// transfers, and writes the answer to standard output. SIGTERM ends it with the answer so far.
// It is a program of its own because SimGrid allows one engine in a process, and aborts on errors.

#include "sim/flow/job.hpp"

#include <simgrid/kernel/Timer.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/NetZone.hpp>
#include <simgrid/version.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <fstream>
#include <iostream>
#include <span>
#include <sstream>
#include <unordered_map>

namespace rdmalab::sim::fluid {
namespace {

namespace s4u = simgrid::s4u;
using Seconds = std::chrono::duration<double>;

volatile std::sig_atomic_t is_asked_to_stop = 0;

std::span<const std::uint32_t> entries_of(const std::vector<std::uint32_t>& list, Slice slice) {
    return std::span(list).subspan(slice.first, slice.count);
}

// SimGrid 4 has a root zone from the start, and other names for making what is in it.
#if SIMGRID_VERSION >= 40000
s4u::NetZone* add_star(const std::string& name) {
    return s4u::Engine::get_instance()->get_netzone_root()->add_netzone_star(name);
}
s4u::Link* add_link(s4u::NetZone& star, const std::string& name, double capacity) {
    return star.add_link(name, capacity);
}
s4u::Host* add_host(s4u::NetZone& star, const std::string& name,
                    const std::vector<s4u::LinkInRoute>& to_centre) {
    s4u::Host* host = star.add_host(name, 1.0);
    star.add_route(host, nullptr, to_centre, true);
    return host;
}
#else
s4u::NetZone* add_star(const std::string& name) {
    return s4u::create_star_zone(name);
}
s4u::Link* add_link(s4u::NetZone& star, const std::string& name, double capacity) {
    return star.create_link(name, capacity);
}
s4u::Host* add_host(s4u::NetZone& star, const std::string& name,
                    const std::vector<s4u::LinkInRoute>& to_centre) {
    s4u::Host* host = star.create_host(name, 1.0);
    star.add_route(host->get_netpoint(), nullptr, nullptr, nullptr, to_centre, true);
    return host;
}
#endif

/// Plain max-min sharing. The defaults imitate TCP across the Internet.
void configure(const Job& job) {
    for (const char* setting :
         {"network/model:CM02", "network/crosstraffic:0", "network/TCP-gamma:0"}) {
        s4u::Engine::set_config(setting);
    }
    // A picosecond, or in a run of hours what a double can still tell apart.
    std::ostringstream precision;
    precision << (SIMGRID_VERSION >= 33400 ? "precision/timing:" : "surf/precision:")
              << std::max(1e-12, Seconds(job.terms.limit).count() * 1e-15);
    s4u::Engine::set_config(precision.str());
}

/// It needs no actors: transfers are started by timers, and by one another's ends.
class Run {
public:
    explicit Run(const Job& job)
        : job_(job), answer_{.ending = {.period = job.terms.period}}, queues_(job.channels.size()),
          gates_(job.transfers.size()) {
        answer_.fates.resize(job.transfers.size());
        build_platform();
        for (std::uint32_t i = 0; i < gates_.size(); ++i) {
            const Transfer& transfer = job.transfers[i];
            gates_[i].due = transfer.start;
            gates_[i].unmet = transfer.after.count;
            for (const std::uint32_t earlier : entries_of(job.waits, transfer.after)) {
                gates_[earlier].dependents.push_back(i);
            }
            awaited_ += transfer.is_awaited ? 1 : 0;
        }
    }

    void start() {
        s4u::Comm::on_completion_cb([this](const auto& comm) { on_sent(channel_of_.at(&comm)); });
        for (std::uint32_t i = 0; i < gates_.size(); ++i) {
            if (gates_[i].unmet == 0) {
                begin_when_due(i);
            }
        }
        if (answer_.ending.period > Duration{}) {
            mark_at(answer_.ending.period);
        }
        at(job_.terms.limit, [this] {
            answer_.ending.is_cut = ended_ < awaited_ || last_end_ > job_.terms.limit;
            finish(job_.terms.limit);
        });
    }

private:
    struct Gate {
        std::uint64_t unmet = 0;
        Time due{};
        std::vector<std::uint32_t> dependents{};
    };

    /// The transfers that have begun on a channel. That at `next` is being sent.
    struct Queue {
        s4u::Host* source = nullptr;
        std::vector<std::uint32_t> transfers{};
        std::size_t next = 0;
        s4u::CommPtr comm{};
        /// SimGrid still uses one when it tells of its end.
        s4u::CommPtr spent{};
    };

    /// A star, with a host for each channel, whose way to the centre is that channel's route.
    /// Links have no latency, since SimGrid would give a longer route a smaller share.
    void build_platform() {
        s4u::NetZone& star = *add_star("fabric");
        std::vector<s4u::LinkInRoute> links;
        for (const double capacity : job_.capacities) {
            links.emplace_back(add_link(star, std::to_string(links.size()), capacity)->seal());
        }
        sink_ = add_host(star, "sink", {});
        for (std::size_t i = 0; i < queues_.size(); ++i) {
            std::vector<s4u::LinkInRoute> route;
            for (const std::uint32_t link :
                 entries_of(job_.crossings, job_.channels[i].resources)) {
                route.push_back(links.at(link));
            }
            queues_[i].source = add_host(star, "channel" + std::to_string(i), route);
        }
        star.seal();
    }

    static Time now() { return std::chrono::round<Time>(Seconds(s4u::Engine::get_clock())); }

    template <class Action>
    static void at(Time time, Action action) {
        simgrid::kernel::timer::Timer::set(
            std::max(Seconds(time).count(), s4u::Engine::get_clock()), std::move(action));
    }

    void begin_when_due(std::uint32_t transfer) {
        at(gates_[transfer].due, [this, transfer] { begin(transfer); });
    }

    void begin(std::uint32_t transfer) {
        const std::uint64_t channel = job_.transfers[transfer].channel;
        answer_.fates[transfer].began = gates_[transfer].due;
        if (job_.channels[channel].resources.count == 0) {
            end(transfer, gates_[transfer].due);
            return;
        }
        queues_[channel].transfers.push_back(transfer);
        if (!queues_[channel].comm) {
            send_next(channel);
        }
    }

    void send_next(std::uint64_t channel) {
        Queue& queue = queues_[channel];
        if (queue.next < queue.transfers.size()) {
            queue.comm = s4u::Comm::sendto_async(queue.source, sink_,
                                                 job_.transfers[queue.transfers[queue.next]].bytes);
            channel_of_[queue.comm.get()] = channel;
        }
    }

    void on_sent(std::uint64_t channel) {
        Queue& queue = queues_[channel];
        const std::uint32_t transfer = queue.transfers[queue.next++];
        const Time sent = now();
        answer_.fates[transfer].sent = sent;
        answer_.fates[transfer].bytes = job_.transfers[transfer].bytes;
        channel_of_.erase(queue.comm.get());
        queue.spent = std::move(queue.comm);
        send_next(channel);
        for (const std::uint32_t dependent : gates_[transfer].dependents) {
            Gate& gate = gates_[dependent];
            gate.due = std::max(gate.due, sent + job_.channels[channel].arrival);
            if (--gate.unmet == 0) {
                begin_when_due(dependent);
            }
        }
        end(transfer, sent + job_.channels[channel].completion);
    }

    void end(std::uint32_t transfer, Time time) {
        if (is_asked_to_stop != 0) {
            finish(now());
        }
        if (job_.transfers[transfer].is_awaited) {
            last_end_ = std::max(last_end_, time);
            if (++ended_ == awaited_) {
                at(last_end_, [this] { finish(last_end_); });
            }
            tell_progress();
        }
    }

    void tell_progress() const {
        constexpr std::size_t reports = 500;
        if (ended_ % (awaited_ / reports + 1) == 0) {
            std::ofstream out(progress_file, std::ios::binary);
            write_part(
                out, Progress{now(), static_cast<double>(ended_) / static_cast<double>(awaited_)});
        }
    }

    /// Of the transfers that are under way.
    std::vector<Mark> marks_at(Time time) const {
        std::vector<Mark> marks;
        for (const Queue& queue : queues_) {
            if (queue.comm) {
                const std::uint32_t transfer = queue.transfers[queue.next];
                const std::uint64_t all = job_.transfers[transfer].bytes;
                const auto left =
                    static_cast<std::uint64_t>(std::ceil(queue.comm->get_remaining()));
                marks.push_back({transfer, time, all - std::min(left, all)});
            }
        }
        return marks;
    }

    void mark_at(Time time) {
        at(time, [this, time] {
            Duration& period = answer_.ending.period;
            std::ranges::copy(marks_at(time), std::back_inserter(answer_.marks));
            if (time / period >= job_.terms.most_periods) {
                period *= 2;
                std::erase_if(answer_.marks,
                              [&](const Mark& mark) { return mark.time % period != Duration{}; });
            }
            mark_at((time / period + 1) * period);
        });
    }

    /// Taking the engine apart would only cost time.
    [[noreturn]] void finish(Time time) {
        answer_.ending.time = time;
        for (const Mark& mark : marks_at(time)) {
            answer_.fates[mark.transfer].bytes = mark.bytes;
        }
        std::_Exit(write_message(std::cout, answer_) ? EXIT_SUCCESS : EXIT_FAILURE);
    }

    const Job& job_;
    Answer answer_;
    s4u::Host* sink_ = nullptr;
    std::vector<Queue> queues_;
    std::vector<Gate> gates_;
    std::unordered_map<const s4u::Activity*, std::uint64_t> channel_of_;
    std::size_t awaited_ = 0;
    std::size_t ended_ = 0;
    Time last_end_{};
};

} // namespace
} // namespace rdmalab::sim::fluid

int main(int argc, char** argv) {
    using namespace rdmalab::sim::fluid;
    static_cast<void>(std::signal(SIGTERM, [](int /*signal*/) { is_asked_to_stop = 1; }));
    Job job;
    if (!read_message(std::cin, job)) {
        std::cerr << "this is not a job of the rdmalab that this worker was built with\n";
        return EXIT_FAILURE;
    }
    const simgrid::s4u::Engine engine(&argc, argv);
    configure(job);
    Run run(job);
    run.start();
    engine.run();
    std::cerr << "SimGrid stopped before the run had ended\n";
    std::_Exit(EXIT_FAILURE);
}
