#pragma once

#include "core/base/json.hpp"
#include "core/trace/events.hpp"
#include "core/trace/severity.hpp"

namespace rdmalab::trace {

using rdmalab::Severity;

/// One value that a finding's text mentions. It is written out already, and in no language:
/// a number, a name or a protocol term.
struct Detail {
    std::string name{};
    std::string value{};
    RDMALAB_FIELDS(name, value)

    Detail() = default;
    template <class T>
    Detail(std::string_view detail_name, const T& given) : name(detail_name) {
        if constexpr (std::is_arithmetic_v<T>) {
            value = std::to_string(given);
        } else if constexpr (std::is_constructible_v<std::string, T>) {
            value = given;
        } else {
            value = to_text(given);
        }
    }
};

/// A place in an unmodified program.
struct Caller {
    /// What it did there. A request that was posted, or a QP that was made, may fail later.
    enum class Act : std::uint8_t { Call, Post, Create };

    Act act = Act::Call;
    /// The program's name, and the id that its process sees.
    std::string process{};
    std::uint32_t pid = 0;
    /// Empty without symbols. The file is empty, and the line 0, without debugging information.
    std::string function{};
    std::string file{};
    std::uint32_t line = 0;
    RDMALAB_FIELDS(act, process, pid, function, file, line)
};
constexpr auto names(Caller::Act /*tag*/) {
    using enum Caller::Act;
    return std::to_array<Name<Caller::Act>>({{Call, "call"}, {Post, "post"}, {Create, "create"}});
}

/// Why something failed, recorded at the place that knew. Its text is "finding.ID" in the
/// message catalogue, where {host} and each detail's {name} stand for their values.
struct Finding {
    std::string id{};
    Severity severity = Severity::Error;
    std::vector<Detail> details{};
    Time time{};
    std::optional<HostId> host{};
    /// The event that it is about.
    Cause event{};
    /// An earlier finding that is the root of this one, as a drop is of a timeout.
    std::optional<FindingId> because{};
    /// Inferred from the program's own records, as on hardware, rather than seen.
    bool likely = false;
    /// How often it happened. The details are those of the first time.
    std::uint64_t count = 1;
    /// Requests that were flushed as a consequence.
    std::uint32_t flushed = 0;
    std::optional<CallerId> caller{};
    RDMALAB_FIELDS(id, severity, details, time, host, event, because, likely, count, flushed,
                   caller)
};

} // namespace rdmalab::trace
