#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace rdmalab {

using Bytes = std::vector<std::byte>;
using ByteView = std::span<const std::byte>;

inline Bytes copy_of(ByteView bytes) {
    return {bytes.begin(), bytes.end()};
}

} // namespace rdmalab
