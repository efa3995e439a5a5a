#pragma once

// The librdmacm half of calls.hpp.

#include "core/trace/events.hpp"
#include "views/calls/c_code.hpp"

namespace rdmalab::views {

void write_cm_call(CCode& code, const trace::CmCalled& call, Errno error);
void write_cm_event(CCode& code, const CmEvent& event);

} // namespace rdmalab::views
