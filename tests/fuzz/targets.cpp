#include "tests/fuzz/targets.hpp"

#include "core/base/process.hpp"
#include "core/base/text.hpp"
#include "core/trace/trace_file.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

namespace rdmalab::fuzz {

bool Target::takes(std::string_view input) const {
    try {
        return function(input);
    } catch (const InputError&) {
        return false;
    }
}

Inputs Target::seeds() const {
    Inputs all = make_seeds != nullptr ? make_seeds() : Inputs{};
    for (const auto& file : files_in("tests/fuzz/seeds/" + std::string(name))) {
        all.push_back(contents_of(file));
    }
    return all;
}

const std::vector<Target>& all_targets() {
    static const auto targets = [] {
        std::vector<Target> all;
        for (const auto group : {fabric_targets, lesson_targets, trace_targets, wire_targets,
                                 management_targets, guest_targets, remote_targets}) {
            std::ranges::copy(group(), std::back_inserter(all));
        }
        return all;
    }();
    return targets;
}

std::string in_repository(const std::string& path) {
    return RDMALAB_SOURCE_DIR "/" + path;
}

std::vector<std::filesystem::path> files_in(const std::string& folder) {
    std::error_code absent;
    const std::filesystem::directory_iterator entries(in_repository(folder), absent);
    std::vector<std::filesystem::path> files(begin(entries), end(entries));
    std::ranges::sort(files);
    return files;
}

std::string contents_of(const std::filesystem::path& file) {
    std::ostringstream contents;
    contents << std::ifstream(file, std::ios::binary).rdbuf();
    return contents.str();
}

std::filesystem::path scratch_file(std::string_view contents) {
    static const ScratchFolder folder("rdmalab-fuzz");
    std::filesystem::path path = folder / "input";
    std::filesystem::remove(path); // ext4 would flush a file that is truncated.
    std::ofstream(path, std::ios::binary) << contents;
    return path;
}

std::string saved(const trace::Trace& run) {
    return without_refusal([&] {
        const std::filesystem::path path = scratch_file();
        trace::write_trace_file(path, std::array{&run});
        const trace::TraceFile file = trace::read_trace_file(path);
        require(file.warnings.empty() && file.runs.at(0).events.size() == run.events.size());
        return contents_of(path);
    });
}

bool is_too_costly(std::string_view text) {
    const std::string lower = lower_case(text);
    for (const char* folder : {"/dev", "/proc", "/sys"}) {
        if (lower.find(folder) != std::string::npos) {
            return true;
        }
    }
    for (const std::string_view key : {"hosts", "switches", "leaves", "spines", "k", "groups",
                                       "routers", "adapters", "subnets"}) {
        for (std::size_t at = lower.find(key); at != std::string::npos;
             at = lower.find(key, at + 1)) {
            const std::size_t value = lower.find_first_not_of("\"=: ", at + key.size());
            const auto count = std::strtoull(&lower[std::min(value, lower.size())], nullptr, 0);
            const bool is_whole_key = at == 0 || std::isalpha(lower[at - 1] & 0x7f) == 0;
            if (is_whole_key && count > (key == "k" ? 6 : 16) && count < 50'000) {
                return true;
            }
        }
    }
    return false;
}

} // namespace rdmalab::fuzz
