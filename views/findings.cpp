#include "views/findings.hpp"

#include "views/catalogue.hpp"
#include "views/text/unicode.hpp"
#include "views/translation.hpp"

#include <ostream>

namespace rdmalab::views {
namespace {

using trace::Finding;
using trace::FindingId;
using trace::Trace;

Details details_of(const Trace& trace, const Finding& finding, Language language) {
    Details details = finding.details;
    for (auto& [name, value] : details) {
        // It may be the words of an error.
        if (name == "what" || name == "warning" || name == "error") {
            value = translated(value, language);
        }
    }
    if (finding.host) {
        details.emplace_back("host", trace.fabric[*finding.host].name);
    }
    return details;
}

std::string bare_message_of(const Trace& trace, const Finding& finding, Language language) {
    if (const std::string id = "finding." + finding.id; has_text(id)) {
        return text(id, language, details_of(trace, finding, language));
    }
    // A finding from a newer version still shows its values.
    std::string message = finding.id;
    for (const auto& [name, value] : finding.details) {
        message += fmt::format(" {}={}", name, value);
    }
    return message;
}

std::string message_of(const Trace& trace, const Finding& finding, Language language) {
    std::string message = bare_message_of(trace, finding, language);
    if (finding.caller) {
        message += language == Language::English ? " " : "";
        message += describe_caller(trace[*finding.caller], language);
    }
    return message;
}

std::string heading_of(const Trace& trace, const Finding& finding, Language language, bool timed) {
    std::string heading = text("severity." + to_text(finding.severity), language, {});
    if (finding.host) {
        heading = text("account.on-host", language,
                       {{"severity", heading}, {"host", trace.fabric[*finding.host].name}});
    }
    if (timed) {
        heading = text("account.heading", language, {{"title", heading}, {"time", finding.time}});
    }
    return finding.likely ? text("account.likely", language, {{"heading", heading}}) : heading;
}

} // namespace

std::string describe_caller(const trace::Caller& caller, Language language) {
    std::string place =
        text("caller.process", language, {{"process", caller.process}, {"pid", caller.pid}});
    if (!caller.function.empty()) {
        place =
            text("caller.function", language, {{"process", place}, {"function", caller.function}});
    }
    if (!caller.file.empty()) {
        place = text("caller.line", language,
                     {{"place", place},
                      {"file", caller.file.substr(caller.file.rfind('/') + 1)},
                      {"line", caller.line}});
    }
    return text("caller." + to_text(caller.act), language, {{"place", place}});
}

FindingAccount account_of(const Trace& trace, FindingId id, Language language) {
    const Finding& finding = trace[id];
    FindingAccount account{.severity = finding.severity,
                           .heading = heading_of(trace, finding, language, true),
                           .title = heading_of(trace, finding, language, false),
                           .message = message_of(trace, finding, language)};
    std::uint64_t flushed = 0;
    // A cause is always earlier, which also ends the walk in a damaged trace.
    for (FindingId link = id;;) {
        const Finding& step = trace[link];
        flushed += step.flushed;
        // An injected fault needs no mending, but the failure that came of it may.
        const bool is_injected_cause = link != id && step.id.starts_with("fault-");
        if (const std::string remedy = "remedy." + step.id;
            !is_injected_cause && has_text(remedy)) {
            account.remedy = text(remedy, language, details_of(trace, step, language));
        }
        if (!step.because || *step.because >= link) {
            break;
        }
        link = *step.because;
        const Finding& cause = trace[link];
        const std::string message = message_of(trace, cause, language);
        account.because.push_back(
            cause.count == 1
                ? message
                : text("account.times", language, {{"message", message}, {"count", cause.count}}));
    }
    if (finding.count > 1) {
        account.consequences.push_back(
            text("account.repeated", language, {{"count", finding.count}}));
    }
    if (flushed > 0) {
        account.consequences.push_back(text("account.flushed", language, {{"count", flushed}}));
    }
    return account;
}

std::vector<FindingId> leading_findings(const Trace& trace) {
    std::vector<bool> is_cause(trace.findings.size());
    for (std::size_t i = 0; i < trace.findings.size(); ++i) {
        if (const auto because = trace.findings[i].because; because && because->value < i) {
            is_cause[because->value] = true;
        }
    }
    std::vector<FindingId> leading;
    for (std::size_t i = 0; i < is_cause.size(); ++i) {
        if (!is_cause[i]) {
            leading.push_back(id_at<FindingId>(i));
        }
    }
    return leading;
}

void print_findings(std::ostream& out, const Trace& trace, Language language) {
    for (const FindingId id : leading_findings(trace)) {
        const FindingAccount account = account_of(trace, id, language);
        out << printable(account.heading) << " [" << printable(trace[id].id) << "]\n";
        out << "  " << printable(account.message) << '\n';
        for (const std::string& cause : account.because) {
            out << "  " << text("account.because", language) << printable(cause) << '\n';
        }
        for (const std::string& consequence : account.consequences) {
            out << "  " << consequence << '\n';
        }
        if (!account.remedy.empty()) {
            out << "  " << text("account.remedy", language) << printable(account.remedy) << '\n';
        }
    }
}

} // namespace rdmalab::views
