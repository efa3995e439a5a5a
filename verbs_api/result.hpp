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
class [[nodiscard]] Result : private tl::expected<T, VerbError> {
    using Base = tl::expected<T, VerbError>;

public:
    using Base::Base;

    using Base::operator bool;
    using Base::has_value;
    using Base::value_or;
    // Only of a success:
    using Base::operator*;
    using Base::operator->;
    // Only of a failure:
    using Base::error;

    /// The errno, or Ok.
    Errno code() const { return has_value() ? Errno::Ok : error().code; }

    T value() && {
        check();
        if constexpr (!std::is_void_v<T>) {
            return std::move(**this);
        }
    }
    std::add_lvalue_reference_t<T> value() & {
        check();
        if constexpr (!std::is_void_v<T>) {
            return **this;
        }
    }
    std::conditional_t<std::is_void_v<T>, void, std::add_lvalue_reference_t<const T>>
    value() const& {
        check();
        if constexpr (!std::is_void_v<T>) {
            return **this;
        }
    }

private:
    void check() const {
        if (!has_value()) {
            throw VerbFailed(error());
        }
    }
};

} // namespace rdmalab
