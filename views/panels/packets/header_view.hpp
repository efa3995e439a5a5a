#pragma once

// One packet from each scenario of a lesson, with the same layers side by side.

#include "lessons/run.hpp"
#include "views/story/layers.hpp"

namespace rdmalab::views {

struct HeaderColumn {
    std::string title{};
    /// All that it takes of a link, and the data in that.
    std::uint32_t size = 0;
    std::uint32_t payload = 0;
};

struct HeaderView {
    std::vector<HeaderColumn> columns{};
    std::vector<AlignedLayer> layers{};
};

/// Of the scenarios up to this one: each one's first packet with the most data, if it has packets.
HeaderView view_headers(const lessons::LessonRun& run, std::size_t scenario, Language language);

/// "1098 B, 91.1% data"
std::string describe_total(const HeaderColumn& column, Language language);

} // namespace rdmalab::views
