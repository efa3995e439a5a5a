#pragma once

// From options and the environment to what the other layers take. All throw InputError.

#include "cli/command.hpp"
#include "core/fabric/fault.hpp"
#include "gui/gui.hpp"
#include "hw/hardware.hpp"

namespace rdmalab::cli {

/// For standard output.
views::ScreenOptions screen_options(const Arguments& arguments);
/// For standard error.
views::ScreenOptions error_screen_options(const Arguments& arguments);
/// It refuses the options of the other one.
trace::BackendKind backend_of(const Arguments& arguments);
void require_simulator(const Arguments& arguments);
std::uint64_t seed_of(const Arguments& arguments);
std::vector<fabric::Fault> faults_of(const Arguments& arguments);
/// A fault that met no packet has tested nothing.
void warn_of_unused(const std::vector<fabric::Fault>& faults);
/// It prints the warnings too.
fabric::LoadedFabric load_fabric(const std::string& file_or_shape);
/// If the run is to span two machines, this waits for the other, which must have the same
/// `purpose`. Throws MissingFacility too.
hw::Options hardware_options(const Arguments& arguments, std::string_view purpose,
                             bool needs_device = true);
lessons::RunSettings run_settings(const Arguments& arguments);
/// How long a fault of a link, a switch or a manager waits. None for one of packets.
std::optional<Duration> delay_of(const fabric::Fault& fault);
gui::Options gui_options(const Arguments& arguments);

/// Whether standard output is for a reader, rather than for JSON or CSV.
bool prints_table(const Arguments& arguments);
/// Refuses files that could not be written, so that no run is wasted on them.
void check_outputs(const Arguments& arguments);

} // namespace rdmalab::cli
