#pragma once

#include "core/base/language.hpp"
#include "lessons/bench/bench.hpp"
#include "views/drawing/plot.hpp"

namespace rdmalab::views {

/// Bandwidth or latency against the size of a message.
Plot plot_of(const bench::Report& report, Language language);

} // namespace rdmalab::views
