#include "cli/output.hpp"

#include "cli/language.hpp"
#include "core/base/errors.hpp"
#include "core/base/files.hpp"
#include "core/trace/pcap.hpp"
#include "core/trace/trace_file.hpp"
#include "views/text/unicode.hpp"

#include <algorithm>
#include <iostream>
#include <mutex>
#include <set>

namespace rdmalab::cli {

void print(const json::Value& report) {
    std::cout << json::dump(report, json::Layout::Indented) << '\n';
}

void remark(const std::string& message) {
    std::cerr << views::printable(translated(message)) << '\n';
}

void warn(const std::vector<std::string>& warnings) {
    static std::mutex mutex;
    static std::set<std::string> given;
    const std::scoped_lock lock(mutex);
    for (const std::string& warning : warnings) {
        if (given.insert(warning).second) {
            remark("warning: " + warning);
        }
    }
}

void save_text(const std::string& path, std::string_view text) {
    OutputFile file(path);
    file.stream() << text;
    file.commit();
    remark("Wrote " + path);
}

void save_trace(const std::string& path, const trace::Trace& trace) {
    trace::write_trace_file(path, std::array{&trace});
    remark(fmt::format("Wrote the run to {0}; open it with: rdmalab gui {0}", path));
}

void save_packets(const std::string& path, const std::vector<const trace::Trace*>& traces) {
    const auto has_packets = [](const trace::Trace* trace) {
        const auto capturing = trace->counters.find("capturing");
        return trace->backend == trace::BackendKind::Simulator ||
               (capturing != trace->counters.end() && capturing->second != 0);
    };
    if (std::ranges::none_of(traces, has_packets)) {
        throw MissingFacility("--pcap: this device's packets could not be captured; that takes "
                              "SoftRoCE and CAP_NET_RAW, as 'rdmalab --softroce' has");
    }
    const std::size_t count = trace::write_pcap(path, traces);
    remark(count == 1 ? "Wrote 1 packet to " + path
                      : fmt::format("Wrote {} packets to {}", count, path));
}

} // namespace rdmalab::cli
