#pragma once

#include "core/verbs/errno.hpp"

#include <tl/expected.hpp>

#include <stdexcept>

namespace rdmalab {

struct VerbError {
    /// The libibverbs function, as "ibv_reg_mr".
    std::string_view verb{};
    Errno code = Errno::Ok;
    /// For a list of requests: how many were accepted before the one that failed.
    std::size_t accepted = 0;
};

/// Thrown by `Result::value()`.
class VerbFailed : public std::runtime_error {
public:
    explicit VerbFailed(VerbError error);
    const VerbError& error() const { return error_; }

private:
    VerbError error_;
};

/// What a verb returns. Test it like a pointer, or call `value()` to have a failure thrown.
template <class T = void>
class [[nodiscard]] Result : public tl::expected<T, VerbError> {
public:
    using tl::expected<T, VerbError>::expected;

    T value() && {
        if (!*this) {
            throw VerbFailed(this->error());
        }
        if constexpr (!std::is_void_v<T>) {
            return std::move(**this);
        }
    }

    Errno code() const { return *this ? Errno::Ok : this->error().code; }
};

} // namespace rdmalab
