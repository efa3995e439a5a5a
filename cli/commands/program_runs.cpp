#include "cli/commands/program_runs.hpp"

#include "cli/interrupt.hpp"
#include "cli/output.hpp"
#include "cli/recording.hpp"
#include "core/base/installation.hpp"

namespace rdmalab::cli {

std::vector<Option> with_setting(std::vector<Option> own) {
    own.insert(own.end(),
               {{"--fabric", "FABRIC", "A file, or a shape such as star:hosts=4 (default pair)"},
                option::simulated,
                option::seed,
                {"--fault", "SPEC", "As drop:opcode=ack or link-down:node=h1,after=2ms",
                 Option::Kind::Repeatable},
                option::pcap,
                option::trace});
    return with_trace_filters(std::move(own));
}

void put_tools_on_path() {
    const char* path = std::getenv("PATH");
    setenv("PATH", with_tool_folders(path != nullptr ? path : "/usr/bin:/bin").c_str(), 1);
}

programs::Setting setting_of(const Arguments& arguments) {
    if (backend_of(arguments) == trace::BackendKind::Hardware) {
        throw InputError("--backend", "on a real device, a program needs no rdmalab to run it");
    }
    return {.fabric = load_fabric(arguments.value("--fabric").value_or("pair")).fabric,
            .faults = faults_of(arguments),
            .options = {.seed = seed_of(arguments),
                        .recording = recording_options(arguments),
                        .cancel = &interrupt_flag()}};
}

std::vector<trace::FindingId>
telling_findings(const trace::Trace& trace, bool has_failed, std::size_t first,
                 const std::function<bool(const trace::Finding&)>& concerns) {
    std::vector<trace::FindingId> notes;
    std::vector<trace::FindingId> others;
    for (std::size_t i = first; i < trace.findings.size(); ++i) {
        if (const trace::Finding& finding = trace.findings[i]; !concerns || concerns(finding)) {
            (finding.severity == trace::Severity::Note ? notes : others)
                .push_back(id_at<trace::FindingId>(i));
        }
    }
    return has_failed && others.empty() ? notes : others;
}

void save_recordings(const Arguments& arguments, const trace::Trace& trace, Language language) {
    if (const auto path = arguments.value("--pcap")) {
        save_packets(*path, {&trace});
    }
    if (const auto path = arguments.value("--trace")) {
        save_trace(*path, trace);
    }
    tell_extent(trace, language);
}

} // namespace rdmalab::cli
