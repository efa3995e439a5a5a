#pragma once

#include "core/base/bytes.hpp"
#include "core/base/descriptor.hpp"
#include "core/base/units.hpp"
#include "core/verbs/errno.hpp"

#include <tl/expected.hpp>

#include <memory>

namespace rdmalab::hw {

/// A copy of each RoCE v2 frame that the kernel sends, on any interface, in the order of sending.
class Tap {
public:
    struct Frame {
        unsigned interface = 0;
        /// How long ago it was sent.
        Duration age{};
        /// Valid until the next call.
        ByteView bytes{};
    };

    /// Needs CAP_NET_RAW.
    static tl::expected<std::unique_ptr<Tap>, Errno> open();

    explicit Tap(Descriptor socket);

    /// Never waits.
    std::optional<Frame> next();
    /// How many frames found the buffer full since the last call.
    std::uint64_t take_losses() const;

private:
    Descriptor socket_;
    Bytes buffer_;
};

} // namespace rdmalab::hw
