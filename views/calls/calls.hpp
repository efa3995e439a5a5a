#pragma once

#include "views/story/trace_index.hpp"

namespace rdmalab::views {

/// Narrow enough for a side panel. Only a long label or GID makes a line longer.
inline constexpr std::size_t code_columns = 52;

struct CodeLayout {
    std::size_t columns = code_columns;
    /// Several members of a struct to a line.
    bool packed = false;
};

/// The C code that a call's event stands for, with the run's values, and its result in a closing
/// `//` comment. Empty for an event that is no call of libibverbs, librdmacm or sockets.
std::vector<std::string> call_code(const TraceIndex& index, trace::EventId event,
                                   CodeLayout layout = {});

/// The function's name, as "ibv_post_send". Empty likewise.
std::string verb_of(const trace::Event& event);

} // namespace rdmalab::views
