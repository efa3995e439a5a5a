#pragma once

#include "core/verbs/ids.hpp"

namespace rdmalab::sim {

/// Whether a port with this base LID and LMC answers to `lid`. With LID 0 it answers to none.
constexpr bool answers_to(Lid base, std::uint8_t lmc, Lid lid) {
    return base != Lid{} && lid.value >> lmc == base.value >> lmc;
}

} // namespace rdmalab::sim
