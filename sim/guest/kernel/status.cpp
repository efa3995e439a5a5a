#include "sim/guest/kernel/status.hpp"

#include "core/base/descriptor.hpp"
#include "core/base/text.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

namespace rdmalab::guest {
namespace {

std::string text_of(const std::string& path) {
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    std::string text(8192, '\0');
    text.resize(std::max<ssize_t>(::read(file.get(), text.data(), text.size()), 0));
    return text;
}

/// Of a `stat` file, numbered as in proc(5). The second is a name, which may hold spaces.
std::uint64_t field_of(const std::string& path, std::size_t number) {
    const std::string text = text_of(path);
    const auto fields =
        split(trim(std::string_view(text).substr(std::min(text.rfind(')'), text.size()))), ' ');
    return number - 2 < fields.size() ? parse_unsigned(fields[number - 2]).value_or(0) : 0;
}

} // namespace

std::optional<TaskStatus> status_of(pid_t tid) {
    const std::string text = text_of(fmt::format("/proc/{0}/task/{0}/status", tid));
    const auto after = [&](std::string_view label) {
        const std::size_t at = text.find(label);
        return text.c_str() + (at == std::string::npos ? text.size() : at + label.size());
    };
    const auto number = [&]<class T>(std::string_view label, T value, int base) {
        std::from_chars(after(label), text.c_str() + text.size(), value, base);
        return value;
    };
    const char state = *after("\nState:\t");
    if (state == 0 || state == 'Z' || state == 'X') {
        return std::nullopt;
    }
    return TaskStatus{.state = state,
                      .process = number("\nTgid:\t", pid_t{}, 10),
                      .parent = number("\nPPid:\t", pid_t{}, 10),
                      .tracer = number("\nTracerPid:\t", pid_t{}, 10),
                      .own_pending = number("\nSigPnd:\t", std::uint64_t{}, 16),
                      .shared_pending = number("\nShdPnd:\t", std::uint64_t{}, 16),
                      .blocked = number("\nSigBlk:\t", std::uint64_t{}, 16),
                      .survived = number("\nSigCgt:\t", std::uint64_t{}, 16) |
                                  number("\nSigIgn:\t", std::uint64_t{}, 16)};
}

Duration user_time_of(pid_t tid) {
    constexpr std::size_t user_ticks = 14;
    return Duration(1s) / sysconf(_SC_CLK_TCK) *
           static_cast<std::int64_t>(
               field_of(fmt::format("/proc/{0}/task/{0}/stat", tid), user_ticks));
}

bool has_stop_to_tell(pid_t pid) {
    constexpr std::size_t exit_code = 52;
    return status_of(pid).value_or(TaskStatus{}).state == 'T' &&
           field_of(fmt::format("/proc/{}/stat", pid), exit_code) != 0;
}

} // namespace rdmalab::guest
