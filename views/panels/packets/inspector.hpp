#pragma once

#include "views/drawing/tone.hpp"
#include "views/story/layers.hpp"

namespace rdmalab::views {

struct InspectedField {
    /// Short lines: whole bytes in hexadecimal, or else bits, with dots for those of other fields.
    std::vector<std::string> bytes{};
    std::string name{};
    std::string value{};
    std::string explanation{};
    /// A CRC that does not match.
    bool wrong = false;
};

struct InspectedHeader {
    std::string name{};
    std::uint32_t offset = 0;
    std::uint32_t size = 0;
    std::string layer{};
    /// The same for all headers of one layer.
    Tone tone{};
    std::string explanation{};
    std::vector<InspectedField> fields{};
};

struct Inspection {
    std::vector<InspectedHeader> headers{};
    /// The header that says most about what this packet is for.
    std::size_t telling = 0;
    bool cut_short = false;
};

Tone tone_of(Layer layer);
/// Requests, acknowledgements, refusals and management each have their own.
Tone tone_of(const trace::PacketSent& packet);

/// If `prose` has a header's name in bold, that header is the telling one.
Inspection inspect(const trace::PacketSent& packet, Language language, std::string_view prose = {});

} // namespace rdmalab::views
