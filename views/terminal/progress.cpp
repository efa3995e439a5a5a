#include "views/terminal/progress.hpp"

#include "views/text/unicode.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace rdmalab::views {
namespace {

std::string minutes_and_seconds(std::chrono::duration<double> time) {
    const auto seconds = static_cast<std::uint64_t>(time.count());
    return fmt::format("{}:{:02}", seconds / 60, seconds % 60);
}

std::string doings_of(const Gauge& gauge, Language language) {
    const Duration time = gauge.time;
    const std::string phase(text("progress." + to_text(gauge.phase.load()), language));
    return time == Duration{}
               ? phase
               : text("progress.simulated", language, {{"phase", phase}, {"time", time}});
}

} // namespace

std::string progress_text(std::span<const Gauge> gauges, std::chrono::duration<double> elapsed,
                          Language language) {
    std::size_t ended = 0;
    double done = 0;
    const Gauge* oldest = nullptr;
    for (const Gauge& gauge : gauges) {
        const Gauge::Phase phase = gauge.phase;
        ended += phase == Gauge::Phase::Ended ? 1 : 0;
        done += phase == Gauge::Phase::Ended ? 1 : gauge.share.load();
        if (oldest == nullptr && phase != Gauge::Phase::Waiting && phase != Gauge::Phase::Ended) {
            oldest = &gauge;
        }
    }
    std::string line = fmt::format("[{}]", minutes_and_seconds(elapsed));
    if (done > 0) {
        line += fmt::format(" {:3}%",
                            static_cast<int>(100 * done / static_cast<double>(gauges.size())));
    }
    if (gauges.size() > 1) {
        line += "  " + text("progress.runs", language, {{"ended", ended}, {"runs", gauges.size()}});
    }
    return oldest == nullptr ? line : line + "  " + doings_of(*oldest, language);
}

std::string cut_to(std::string text, std::size_t columns) {
    while (shown_width(text) > columns) {
        erase_last_character(text);
    }
    return text;
}

} // namespace rdmalab::views
