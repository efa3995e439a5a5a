#pragma once

#include "core/verbs/errno.hpp"

#include <array>
#include <cerrno>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <vector>

namespace rdmalab::guest {

class Thread;

/// A system call that a program has made, and that waits for its reply.
struct SystemCall {
    Thread& thread;
    long number = 0;
    std::array<std::uint64_t, 6> arguments{};

    /// As an integer, or as an Address.
    template <class T>
    T argument(std::size_t index) const {
        if constexpr (std::is_integral_v<T>) {
            return static_cast<T>(arguments.at(index));
        } else {
            return T{static_cast<decltype(T::value)>(arguments.at(index))};
        }
    }
};

/// What a system call returns.
struct Reply {
    /// Nothing lets the real kernel carry the call out, which must then not block.
    std::optional<std::int64_t> value{};

    static Reply pass() { return {}; }
    static Reply of(std::integral auto result) { return {static_cast<std::int64_t>(result)}; }
    static Reply error(int number) { return {-number}; }
    /// Errno::Ok gives 0.
    static Reply error(Errno number) { return error(static_cast<int>(number)); }
};

/// Thrown to end a system call with an errno, as for an address that is not mapped.
struct CallFailed {
    int error = 0;
};

/// The result of a system call of our own. If that failed, it throws CallFailed with its errno.
template <class T>
T checked(T result) {
    if (result < 0) {
        throw CallFailed{errno};
    }
    return result;
}

/// Throws it as CallFailed, unless it is Ok.
inline void succeed(Errno error) {
    if (error != Errno::Ok) {
        throw CallFailed{static_cast<int>(error)};
    }
}

/// Of a value or an Errno.
Errno error_of(const auto& outcome) {
    return outcome ? Errno::Ok : outcome.error();
}

/// The system calls that we answer. The seccomp filter is made from it, and lets all others pass.
class SystemCalls {
public:
    /// It runs on its thread's fiber, and so may wait in simulated time.
    using Handler = std::function<Reply(const SystemCall&)>;

    /// A call may have several handlers. They are asked in turn until one does not pass.
    void serve(long number, const Handler& handler) { handlers_[number].push_back(handler); }
    void serve(std::initializer_list<long> numbers, const Handler& handler) {
        for (const long number : numbers) {
            serve(number, handler);
        }
    }
    const std::map<long, std::vector<Handler>>& handlers() const { return handlers_; }

private:
    std::map<long, std::vector<Handler>> handlers_;
};

} // namespace rdmalab::guest
