#pragma once

#include "verbs_api/result.hpp"

#include <memory>
#include <string_view>

namespace rdmalab {

namespace detail {
class Context;
class Resource;
} // namespace detail

/// Owns one object of a device. An object keeps alive those that it was made from, so handles
/// may go out of scope in any order.
class Handle {
public:
    explicit Handle(std::shared_ptr<detail::Resource> resource) : resource_(std::move(resource)) {}
    Handle(Handle&&) noexcept = default;
    Handle& operator=(Handle&&) noexcept = default;
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle() = default;

    /// Destroys the object now. Fails with EBUSY while another object uses it.
    Result<> destroy();

    /// Names the object in traces and views.
    void label(std::string_view text);

protected:
    friend class CmId;
    friend class Device;

    /// These throw std::logic_error once the object is destroyed or moved away.
    detail::Context& context() const;
    std::uint32_t number() const;
    static const std::shared_ptr<detail::Resource>& resource_of(const Handle& handle);

private:
    std::shared_ptr<detail::Resource> resource_;
};

} // namespace rdmalab
