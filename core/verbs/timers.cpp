#include "core/verbs/timers.hpp"

namespace rdmalab {

Duration ack_timeout(std::uint8_t code) {
    return code == 0 ? forever : Duration(4096ns) * (std::int64_t{1} << code);
}

Duration rnr_delay(std::uint8_t code) {
    // The specification's list runs 1, 2, 3, 4, 6, 8, 12, ... in units of 10 us.
    if (code == 1) {
        return 10us;
    }
    const unsigned rank = code == 0 ? 32U : code;
    return Duration(rank % 2 == 0 ? 20us : 30us) * (std::int64_t{1} << (rank / 2 - 1));
}

} // namespace rdmalab
