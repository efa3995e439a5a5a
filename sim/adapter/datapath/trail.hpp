#pragma once

namespace rdmalab::sim {

/// Where the making of a transmitter's last packet led, and so where that of the next probably
/// will. It is only ever prefetched, so it does not matter if those places have gone.
struct Trail {
    const void* feed = nullptr;
    const void* round = nullptr;
    const void* slot = nullptr;
    const void* qp = nullptr;
    const void* work = nullptr;
    const void* entries = nullptr;
    const void* key = nullptr;
    const void* memory = nullptr;
};

} // namespace rdmalab::sim
