#include "core/trace/pcap.hpp"
#include "core/trace/trace_file.hpp"
#include "verbs_api/backend.hpp"
#include "views/findings.hpp"

#include <rdmalab/testbed.hpp>

namespace rdmalab {
namespace {

Finding in_words(const trace::Trace& run, trace::FindingId id, Language language) {
    const trace::Finding& found = run[id];
    views::FindingAccount account = views::account_of(run, id, language);
    Finding finding{.id = found.id,
                    .severity = found.severity,
                    .host = found.host ? run.fabric[*found.host].name : "",
                    .time = found.time,
                    .message = std::move(account.message),
                    .remedy = std::move(account.remedy),
                    .likely = found.likely,
                    .count = found.count};
    for (const trace::Detail& detail : found.details) {
        finding.details.emplace(detail.name, detail.value);
    }
    if (found.because) {
        finding.because = found.because->value;
    }
    return finding;
}

} // namespace

Testbed::Testbed(std::unique_ptr<Backend> backend) : backend_(std::move(backend)) {}

Testbed::~Testbed() = default;

void Testbed::run(std::vector<Program> programs) {
    backend_->run(std::move(programs));
}

std::vector<std::string> Testbed::hosts() const {
    std::vector<std::string> all;
    for (const fabric::Host& each : backend_->recorder().trace().fabric.hosts) {
        all.push_back(each.name);
    }
    return all;
}

Host& Testbed::host(std::string_view name) {
    return backend_->host(name);
}

void Testbed::report_leaks() {
    backend_->finish();
}

std::vector<Finding> Testbed::findings(Language language) const {
    const trace::Trace& so_far = backend_->trace();
    std::vector<Finding> all;
    all.reserve(so_far.findings.size());
    for (std::size_t i = 0; i < so_far.findings.size(); ++i) {
        all.push_back(in_words(so_far, id_at<trace::FindingId>(i), language));
    }
    return all;
}

void Testbed::print_findings(std::ostream& out, Language language) const {
    views::print_findings(out, backend_->trace(), language);
}

std::map<std::string, std::uint64_t> Testbed::counters() const {
    const auto& all = backend_->trace().counters;
    return {all.begin(), all.end()};
}

void Testbed::save_trace(const std::filesystem::path& path) const {
    trace::write_trace_file(path, std::array{&backend_->trace()});
}

void Testbed::save_pcap(const std::filesystem::path& path) const {
    if (!backend_->recorder().wants_events()) {
        throw std::logic_error("save_pcap needs the option .recording = {.events = true}");
    }
    trace::write_pcap(path, std::array{&backend_->trace()});
}

} // namespace rdmalab
