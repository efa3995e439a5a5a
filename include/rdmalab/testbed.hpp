#pragma once

// Where programs run, and what is known of them afterwards.

#include "core/base/language.hpp"
#include "core/trace/severity.hpp"

#include <rdmalab/verbs.hpp>

#include <filesystem>
#include <iosfwd>
#include <map>

namespace rdmalab {

class Backend;

/// What is kept for `save_trace` and `save_pcap`. Findings and counters are always kept.
struct Recording {
    /// Every call, packet and hop.
    bool events = false;
    /// The run goes on past this many, and its trace says that it is partial.
    std::size_t most_events = 2'000'000;
};

/// Why something failed, or a mistake that hardware would let pass.
struct Finding {
    /// As "retry-exceeded". The same in every language and version.
    std::string id{};
    Severity severity = Severity::Error;
    /// Empty for one of the network.
    std::string host{};
    Time time{};
    /// For people. Their wording may change, and the remedy may be empty.
    std::string message{};
    std::string remedy{};
    /// The values that the message mentions, by name.
    std::map<std::string, std::string> details{};
    /// The index of the finding that led to this one, as a drop does to a timeout.
    std::optional<std::size_t> because{};
    /// Inferred from the program's own calls, as on hardware, rather than seen.
    bool likely = false;
    /// How often it happened. All else is of the first time.
    std::uint64_t count = 1;
};

/// Hosts and the network between them, from `open_simulator` or `open_hardware`.
/// Hosts and handles must not outlive it.
class Testbed {
public:
    explicit Testbed(std::unique_ptr<Backend> backend); ///< No part of the API.
    Testbed(const Testbed&) = delete;
    Testbed& operator=(const Testbed&) = delete;
    virtual ~Testbed();

    /// Runs the programs side by side until all have ended. If one throws, the others are unwound
    /// and this throws the same; if they never can end, it throws RunStuck. It may be called
    /// again: time goes on, and objects stay.
    void run(std::vector<Program> programs);

    [[nodiscard]] std::vector<std::string> hosts() const;
    /// For a test that drives several hosts itself, without `run`. Throws InputError.
    [[nodiscard]] Host& host(std::string_view name);

    // The rest tell of all that has happened so far. Not while programs run.

    /// Adds the finding "leaked" for each host whose objects are still alive.
    void report_leaks();
    /// In the order in which they were found.
    [[nodiscard]] std::vector<Finding> findings(Language language = Language::English) const;
    /// Each with the findings behind it and a remedy. Prints nothing if there are none.
    void print_findings(std::ostream& out, Language language = Language::English) const;
    [[nodiscard]] std::map<std::string, std::uint64_t> counters() const;

    /// For `rdmalab gui`. Throws InputError if the file cannot be written.
    void save_trace(const std::filesystem::path& path) const;
    /// For Wireshark. Throws the same, and std::logic_error without `Recording::events`.
    void save_pcap(const std::filesystem::path& path) const;

private:
    friend class Simulator;

    std::unique_ptr<Backend> backend_;
};

} // namespace rdmalab
