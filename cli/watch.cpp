#include "cli/watch.hpp"

#include "cli/interrupt.hpp"
#include "core/base/text.hpp"
#include "views/terminal/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <utility>

namespace rdmalab::cli {
namespace {

constexpr auto redraw_period = 100ms;
/// Most runs are over sooner, and show nothing.
constexpr auto first_drawing = 500ms;
constexpr auto log_period = 10s;
constexpr std::string_view erase_line = "\r\x1b[K";

bool can_redraw() {
    const char* terminal = std::getenv("TERM");
    return isatty(STDERR_FILENO) == 1 && (terminal == nullptr || terminal != std::string("dumb"));
}

/// A job in the background must not draw over what is being typed.
bool is_in_background() {
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

std::size_t terminal_columns() {
    winsize size{};
    const bool is_known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    return is_known ? size.ws_col : views::ScreenOptions{}.width;
}

} // namespace

std::optional<std::size_t> jobs_asked(const Arguments& arguments) {
    return arguments.number<std::size_t>(option::jobs.name, 1, 1024);
}

Watch::Watch(const Arguments& arguments, Language language, std::size_t runs)
    : language_(language), gauges_(runs) {
    if (const auto given = arguments.value(option::progress.name); !given) {
        redraws_ = can_redraw();
        period_ = redraws_ ? redraw_period : log_period;
    } else if (!equal_ignoring_case(*given, "off")) {
        period_ = std::chrono::duration_cast<Clock::duration>(
            arguments.duration(option::progress.name, 1ms).value());
    }
    if (runs > 0) {
        catch_interrupt();
        thread_ = std::jthread([this](const std::stop_token& ending) { attend(ending); });
    }
}

void Watch::attend(const std::stop_token& ending) {
    const Clock::time_point began = Clock::now();
    const Clock::duration nap =
        std::min<Clock::duration>(period_.value_or(redraw_period), redraw_period);
    Clock::duration due = redraws_ ? first_drawing : period_.value_or(Clock::duration::max());
    std::unique_lock lock(mutex_);
    while (!alarm_.wait_for(lock, ending, nap, [&] { return ending.stop_requested(); })) {
        if (interrupt_flag()) {
            stop_.request_stop();
        }
        if (const Clock::duration elapsed = Clock::now() - began; elapsed >= due) {
            show(elapsed);
            due = elapsed + *period_;
        }
    }
    erase();
}

void Watch::show(Clock::duration elapsed) {
    const std::string line =
        interrupt_flag()
            ? std::string(views::text("progress.stopping", language_))
            : views::progress_text(gauges_, std::chrono::duration<double>(elapsed), language_);
    if (!redraws_) {
        std::clog << line + '\n' << std::flush;
    } else if (!is_in_background()) {
        // A line that wrapped could not be erased. The terminal's "^C" needs room too.
        const std::size_t room = std::max<std::size_t>(terminal_columns(), 4) - 3;
        std::clog << fmt::format("{}{}", erase_line, views::cut_to(line, room)) << std::flush;
        is_drawn_ = true;
    }
}

void Watch::erase() {
    if (std::exchange(is_drawn_, false)) {
        std::clog << erase_line << std::flush;
    }
}

void Watch::step_aside(const std::function<void()>& print) {
    const std::scoped_lock lock(mutex_);
    erase();
    print();
    std::cout.flush();
}

void Watch::end() {
    thread_ = {};
}

} // namespace rdmalab::cli
