#pragma once

// What `run`, `up` and `exec` have in common.

#include "cli/settings.hpp"
#include "lessons/programs/programs.hpp"

namespace rdmalab::cli {

/// `own`, and the options that `setting_of` reads.
std::vector<Option> with_setting(std::vector<Option> own);
/// Lets the programs that are started from now on find opensm and the diagnostics by name.
void put_tools_on_path();
/// Ctrl-C cancels its runs. Throws InputError.
programs::Setting setting_of(const Arguments& arguments);

/// Those from index `first` on that `concerns` accepts. Notes tell of what is normal, and are given
/// only for a failure that nothing else explains.
std::vector<trace::FindingId>
telling_findings(const trace::Trace& trace, bool has_failed, std::size_t first = 0,
                 const std::function<bool(const trace::Finding&)>& concerns = {});
/// For --pcap and --trace.
void save_recordings(const Arguments& arguments, const trace::Trace& trace, Language language);

} // namespace rdmalab::cli
