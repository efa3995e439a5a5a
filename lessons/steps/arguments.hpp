#pragma once

#include "core/base/json_codec.hpp"
#include "core/verbs/memory.hpp"
#include "core/verbs/qp_attributes.hpp"

namespace rdmalab::lessons {

/// A step's keys, with their references resolved. Every complaint names the line of lesson.json,
/// or the parameter that the value came from.
class Arguments {
public:
    explicit Arguments(json::Value step) : step_(std::move(step)) {}

    const json::Value& all() const { return step_; }
    const json::Value* find(std::string_view key) const { return step_.find(key); }
    const json::Value& at(std::string_view key) const { return step_.at(key); }
    /// The value, with the step's place for any complaint about it.
    json::Value as_written(json::Value value) const;
    json::Value value(std::string_view key, json::Value otherwise) const;
    /// The name of an object. Unless the step says otherwise, the QP is called "qp", and so on.
    json::Value name(std::string_view key) const { return value(key, key); }

    template <class T>
    T get(std::string_view key, T otherwise) const {
        const json::Value* given = find(key);
        if (given == nullptr) {
            return otherwise;
        }
        constexpr bool is_mtu = std::same_as<T, Mtu> || std::same_as<T, std::optional<Mtu>>;
        return json::from_json<T>(is_mtu ? in_bytes(*given) : *given);
    }

    std::uint32_t number(std::string_view key, std::uint32_t otherwise, std::uint32_t least,
                         std::uint32_t most) const;
    /// A number of bytes, as 4096 or "64KiB".
    std::uint32_t size(std::string_view key, std::uint32_t otherwise,
                       std::uint32_t least = 0) const;
    /// A time with its unit. It has a bound because on hardware a lesson really waits.
    Duration time(std::string_view key, Duration otherwise, Duration most = 30s) const;
    std::string choice(std::string_view key, const std::vector<std::string>& choices) const;

    /// Written as in C: "LOCAL_WRITE | REMOTE_WRITE", or 0.
    template <class E>
    Flags<E> flags(std::string_view key, Flags<E> otherwise) const {
        if (find(key) == nullptr) {
            return otherwise;
        }
        Flags<E> set;
        for (const json::Value& flag : flag_names(key)) {
            set |= json::from_json<E>(flag);
        }
        return set;
    }

    /// Refuses a step that has both, since one of them would do nothing.
    void refuse_both(std::string_view key, std::string_view other) const;
    /// Refuses a step that would send more than `limits::step_traffic_bytes`.
    void limit_traffic(std::uint64_t bytes) const;

private:
    /// "4KiB" as 4096. Anything that is no size stays as it is.
    static json::Value in_bytes(json::Value size);
    json::Array flag_names(std::string_view key) const;

    json::Value step_;
};

} // namespace rdmalab::lessons
