#pragma once

// The slots and entries of a host's queues.

#include "views/panels/host/host_words.hpp"

namespace rdmalab::views {

void show_work_queue(const HostWords& words, Section& section, const trace::WorkQueue& queue,
                     std::size_t capacity);
void show_completion_queue(const HostWords& words, Section& section,
                           const trace::CompletionQueueState& cq);

} // namespace rdmalab::views
