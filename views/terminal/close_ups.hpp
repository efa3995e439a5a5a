#pragma once

// What the GUI keeps in panels of their own, the terminal shows when it changes or matters.

#include "core/trace/state.hpp"
#include "views/panels/packets/header_view.hpp"
#include "views/terminal/event_log.hpp"

namespace rdmalab::views {

/// The C code of a call, beside its host's name.
void show_call(Screen& screen, const TraceIndex& index, trace::EventId call, bool packed);

/// A line or two for each header, without the fields that are zero.
void show_headers(Screen& screen, const trace::PacketSent& packet);

/// A row for each layer, and a column for each packet.
void show_aligned_headers(Screen& screen, const HeaderView& view);

/// The queues that are fuller or emptier after the events than before them.
void show_queue_changes(Screen& screen, const trace::Trace& trace, trace::History& history,
                        EventRange range);

/// The gravest first. A cause or a remedy that several share is told once.
void show_findings(Screen& screen, const trace::Trace& trace,
                   std::vector<trace::FindingId> findings);

} // namespace rdmalab::views
