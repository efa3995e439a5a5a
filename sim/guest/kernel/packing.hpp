#pragma once

// Structures, to and from the bytes that programs pass.

#include "core/base/bytes.hpp"
#include "core/verbs/ids.hpp"
#include "sim/guest/kernel/system_call.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace rdmalab::guest {

/// Of a pointer in one of a program's structures.
inline Address pointed_at(const void* pointer) {
    return {reinterpret_cast<std::uintptr_t>(pointer)};
}

template <class T>
Bytes packed(const T& value) {
    return copy_of(std::as_bytes(std::span(&value, 1)));
}

/// What is missing beyond `least` bytes is zero. With fewer, it throws EINVAL.
template <class T>
T unpacked(ByteView bytes, std::size_t least = sizeof(T)) {
    if (bytes.size() < least) {
        throw CallFailed{EINVAL};
    }
    T value{};
    if (!bytes.empty()) {
        std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof(T)));
    }
    return value;
}

/// Takes one structure after another. With too few bytes left, it throws EINVAL.
class Unpacker {
public:
    explicit Unpacker(ByteView bytes) : rest_(bytes) {}

    bool is_done() const { return rest_.empty(); }
    ByteView take_bytes(std::size_t size) {
        if (size > rest_.size()) {
            throw CallFailed{EINVAL};
        }
        return std::exchange(rest_, rest_.subspan(size)).first(size);
    }
    template <class T>
    T take() {
        return unpacked<T>(take_bytes(sizeof(T)));
    }

private:
    ByteView rest_;
};

} // namespace rdmalab::guest
