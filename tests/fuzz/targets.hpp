#pragma once

// A target is one function that takes any bytes. It returns whether they got past the parser's
// front door, or throws InputError if they did not. Any other exception is a bug.

#include "core/base/bytes.hpp"
#include "core/base/errors.hpp"
#include "core/trace/trace.hpp"

#include <filesystem>

namespace rdmalab::fuzz {

using Inputs = std::vector<std::string>;

struct Target {
    enum class Form : std::uint8_t { Text, Binary };

    std::string_view name;
    Form form;
    bool (*function)(std::string_view input);
    /// The seeds that are not kept as files, if there are any.
    Inputs (*make_seeds)() = nullptr;

    bool takes(std::string_view input) const;
    /// Those that are made, and those in seeds/NAME. It takes them all.
    Inputs seeds() const;
};

const std::vector<Target>& all_targets();
std::string in_repository(const std::string& path);
/// The files in a folder of the repository, in order. None if there is no such folder.
std::vector<std::filesystem::path> files_in(const std::string& folder);
std::string contents_of(const std::filesystem::path& file);

// ---- For the targets.

std::vector<Target> fabric_targets();
std::vector<Target> lesson_targets();
std::vector<Target> trace_targets();
std::vector<Target> wire_targets();
std::vector<Target> management_targets();
std::vector<Target> guest_targets();
std::vector<Target> remote_targets();

/// The runs of the guests' seeds, whose events and packets are seeds for others.
const std::vector<trace::Trace>& sample_runs();
/// The files of a lesson of one step.
std::map<std::string, std::string> shortest_lesson();
/// A MAD of every kind.
Inputs sample_mads();

/// For what rdmalab wrote itself, which it must never refuse.
template <class Action>
auto without_refusal(Action action) {
    try {
        return action();
    } catch (const InputError& error) {
        throw std::logic_error(std::string("our own output is refused: ") + error.what());
    }
}

/// One file, which the next call replaces.
std::filesystem::path scratch_file(std::string_view contents = {});
/// As a trace file, which this checks to be readable.
std::string saved(const trace::Trace& run);
/// Whether it names a file that may never end, or asks for a fabric that is allowed but is too
/// large to build thousands of times.
bool is_too_costly(std::string_view text);

inline ByteView bytes_of(std::string_view text) {
    return std::as_bytes(std::span(text));
}
inline std::string text_of(ByteView bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

} // namespace rdmalab::fuzz
