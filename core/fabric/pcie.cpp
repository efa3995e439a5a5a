#include "core/fabric/pcie.hpp"

#include "core/base/json_codec.hpp"
#include "core/base/typed_text.hpp"

#include <array>
#include <bit>

namespace rdmalab::fabric {
namespace {

struct PcieGeneration {
    /// Of one lane, after the line code.
    double gbps;
    /// Symbol times by which a receiver may be later with an acknowledgement than in generation 1.
    unsigned extra_ack_delay;
};

constexpr std::array<PcieGeneration, 5> pcie_generations{{{2.5 * 8 / 10, 0},
                                                          {5.0 * 8 / 10, 51},
                                                          {8.0 * 128 / 130, 96},
                                                          {16.0 * 128 / 130, 96},
                                                          {32.0 * 128 / 130, 96}}};

/// Symbol times between acknowledgements, and between credit updates, that the specification
/// recommends in generation 1 for payloads of 256 bytes, on 1, 2, 4, 8 and 16 lanes.
constexpr std::array<unsigned, 5> pcie_ack_intervals{416, 217, 118, 107, 72};

} // namespace

DataRate PcieSlot::transaction_rate() const {
    constexpr double ack_and_credit_bytes = 8 + 8;
    constexpr double clock_compensation = 4.0 / 1538;
    const auto [lane_gbps, extra_ack_delay] = pcie_generations.at(generation - 1U);
    const unsigned interval = pcie_ack_intervals.at(std::countr_zero(lanes)) + extra_ack_delay;
    return DataRate::from_gbps(lane_gbps * lanes *
                               (1 - ack_and_credit_bytes / interval - clock_compensation));
}

DataRate PcieSlot::write_rate() const {
    return DataRate::from_gbps(transaction_rate().gbps() * max_payload /
                               (max_payload + request_overhead));
}

std::string to_text(PcieSlot slot) {
    return fmt::format("gen{}x{}", slot.generation, slot.lanes);
}

std::optional<PcieSlot> parse_pcie_slot(std::string_view text) {
    std::string given = lower_case(as_typed(text));
    std::erase(given, ' ');
    for (std::size_t generation = 1; generation <= pcie_generations.size(); ++generation) {
        for (std::size_t width = 0; width < pcie_ack_intervals.size(); ++width) {
            const PcieSlot slot{static_cast<std::uint8_t>(generation),
                                static_cast<std::uint8_t>(1U << width)};
            if (to_text(slot) == given) {
                return slot;
            }
        }
    }
    return std::nullopt;
}

std::string not_a_pcie_slot(std::string_view text) {
    return fmt::format("'{}' is not a PCIe slot; write it as gen3x8, with a generation from 1 to 5 "
                       "and 1, 2, 4, 8 or 16 lanes",
                       text);
}

} // namespace rdmalab::fabric

namespace rdmalab::json {

Value encode(Codec /*codec*/, fabric::PcieSlot slot) {
    return to_text(slot);
}

void decode(const Value& json, fabric::PcieSlot& slot) {
    const auto parsed = fabric::parse_pcie_slot(json.text());
    if (!parsed) {
        json.fail(fabric::not_a_pcie_slot(json.text()));
    }
    slot = *parsed;
}

} // namespace rdmalab::json
