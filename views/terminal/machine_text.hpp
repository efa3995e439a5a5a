#pragma once

// What there is to run on: a described fabric, or this machine's devices.

#include "core/fabric/fabric.hpp"
#include "hw/doctor.hpp"
#include "views/terminal/screen.hpp"

#include <map>

namespace rdmalab::views {

/// How many links run at each rate, as "4xNDR".
std::map<std::string, std::size_t> count_link_rates(const fabric::Fabric& fabric);

/// Long tables are cut short, and say so, unless `everything` is asked for.
void show_fabric(Screen& screen, const fabric::Fabric& fabric, bool everything);

/// The checkup's findings in words, in its order.
std::vector<FindingAccount> advice_of(const hw::Checkup& checkup, Language language);

void show_checkup(Screen& screen, const hw::Checkup& checkup);

} // namespace rdmalab::views
