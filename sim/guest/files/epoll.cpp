#include "sim/guest/files/epoll.hpp"

#include <algorithm>

namespace rdmalab::guest {
namespace {

/// Linux's EP_MAX_NESTS.
constexpr int most_nested_epolls = 4;

} // namespace

unsigned events_of(const File& file) {
    const unsigned ready = file.readiness();
    return ready | ((ready & POLLIN) != 0 ? POLLRDNORM : 0U) |
           ((ready & POLLOUT) != 0 ? POLLWRNORM : 0U);
}

/// A program that waits on several files mostly has pipes and the like only to wake itself.
sim::Problem explain_any(const std::vector<const File*>& files) {
    constexpr std::array local{"stuck-on-pipe",  "stuck-on-counter",  "stuck-on-unix-socket",
                               "stuck-on-timer", "stuck-on-signalfd", "stuck-on-no-file"};
    const auto interest = [&](const sim::Problem& problem) {
        if (problem.id == "stuck-unarmed" || problem.id == "stuck-missed-event") {
            return 2; // These name a mistake, and not just a wait.
        }
        return std::find(local.begin(), local.end(), problem.id) == local.end() ? 1 : 0;
    };
    std::optional<sim::Problem> best;
    for (const File* file : files) {
        if (sim::Problem problem = file->explain_wait();
            !best || interest(problem) > interest(*best)) {
            best = std::move(problem);
        }
    }
    return best.value_or(sim::Problem{.id = "stuck-on-no-file"});
}

unsigned Epoll::readiness() const {
    const bool is_any_due =
        std::ranges::any_of(interests_, [](const Interest& one) { return one.due() != 0; });
    return is_any_due ? POLLIN : 0;
}

std::uint64_t Epoll::arrivals() const {
    std::uint64_t sum = 0;
    for (const File* file : files()) {
        sum += file->arrivals();
    }
    return sum;
}

int Epoll::control(int operation, int number, const std::shared_ptr<File>& file,
                   epoll_event event) {
    interests_.remove_if([](const Interest& one) { return one.file.expired(); });
    const auto known = std::ranges::find_if(interests_, [&](const Interest& one) {
        return one.number == number && one.file.lock() == file;
    });
    const Interest fresh{.number = number,
                         .file = file,
                         .wanted = event.events | always_told,
                         .data = event.data.u64};
    if (operation == EPOLL_CTL_ADD) {
        if (known != interests_.end()) {
            return EEXIST;
        }
        if (auto* inner = dynamic_cast<Epoll*>(file.get())) {
            if (!inner->fits_in(*this, most_nested_epolls - 1 - levels_above())) {
                return ELOOP;
            }
            inner->outers_.insert(weak_from_this());
        }
        interests_.push_back(fresh);
    } else if (operation != EPOLL_CTL_MOD && operation != EPOLL_CTL_DEL) {
        return EINVAL;
    } else if (known == interests_.end()) {
        return ENOENT;
    } else if (operation == EPOLL_CTL_MOD) {
        *known = fresh;
    } else {
        interests_.erase(known);
    }
    if ((event.events & EPOLLET) != 0 && !file->lulls) {
        file->lulls = Lulls{};
    }
    return 0;
}

std::vector<epoll_event> Epoll::take(std::size_t most) {
    std::vector<epoll_event> events;
    std::list<Interest> told;
    for (auto next = interests_.begin(); next != interests_.end() && events.size() < most;) {
        const auto one = next++;
        if (const unsigned due = one->due(); due != 0) {
            events.push_back({.events = due, .data = {.u64 = one->data}});
            one->note_told(due);
            told.splice(told.end(), interests_, one);
        }
    }
    interests_.splice(interests_.end(), told);
    return events;
}

unsigned Epoll::Interest::due() const {
    const auto open = file.lock();
    if (!open) {
        return 0;
    }
    const unsigned ready = events_of(*open) & wanted;
    if ((wanted & EPOLLET) == 0) {
        return ready;
    }
    open->note_lulls();
    const Lulls now = open->lulls.value_or(Lulls{});
    const bool has_input = open->arrivals() != arrivals || now.input != lulls.input;
    const bool is_edge = (ready & ~told) != 0 || ((ready & POLLIN) != 0 && has_input) ||
                         ((ready & POLLOUT) != 0 && now.output != lulls.output);
    return is_edge ? ready : 0;
}

void Epoll::Interest::note_told(unsigned ready) {
    const auto open = file.lock();
    told = ready;
    arrivals = open->arrivals();
    lulls = open->lulls.value_or(Lulls{});
    wanted = (wanted & EPOLLONESHOT) != 0 ? 0 : wanted;
}

std::vector<const File*> Epoll::files() const {
    std::vector<const File*> open;
    for (const Interest& one : interests_) {
        if (const auto file = one.file.lock()) {
            open.push_back(file.get());
        }
    }
    return open;
}

int Epoll::levels_above() const {
    int levels = 0;
    for (const std::weak_ptr<File>& each : outers_) {
        const auto outer = std::static_pointer_cast<Epoll>(each.lock());
        if (outer && std::ranges::count(outer->files(), this) > 0) {
            levels = std::max(levels, outer->levels_above() + 1);
        }
    }
    return levels;
}

bool Epoll::fits_in(const Epoll& outer, int levels) const {
    return this != &outer && levels >= 0 && std::ranges::all_of(files(), [&](const File* file) {
               const auto* inner = dynamic_cast<const Epoll*>(file);
               return inner == nullptr || inner->fits_in(outer, levels - 1);
           });
}

} // namespace rdmalab::guest
