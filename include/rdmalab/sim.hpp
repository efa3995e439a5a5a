#pragma once

// Runs programs on the simulator.

#include <rdmalab/testbed.hpp>

namespace rdmalab {

struct SimulatorOptions {
    /// The same seed gives the same run.
    std::uint64_t seed = 1;
    Recording recording{};
    /// After this much simulated time, a call of `run` throws RunStuck.
    Duration time_limit = 120s;
    /// How many bytes each host may register: `ulimit -l`.
    std::optional<std::uint64_t> locked_memory_limit{};
    /// Looks for mistakes that hardware lets pass, such as a buffer changed while it is being sent.
    /// It changes no result, and costs a few passes over each message.
    bool find_hazards = true;
};

/// A testbed that can be broken on purpose. Its fabric is up by the time it is opened.
class Simulator final : public Testbed {
public:
    using Testbed::Testbed;

    [[nodiscard]] Time now() const;

    /// A fault as --fault takes it: "loss:rate=1%", "link-down:node=h1,after=4us". Between runs,
    /// or from inside a program. Throws InputError.
    void inject(std::string_view fault);
    /// The packet faults that no packet has met, and that have therefore tested nothing.
    [[nodiscard]] std::vector<std::string> unused_faults() const;
};

/// A fabric as --fabric takes it: a shape, as "star:hosts=4,rate=ndr", or a file, whose warnings
/// become findings. Throws InputError.
[[nodiscard]] std::unique_ptr<Simulator> open_simulator(const std::string& fabric,
                                                        const SimulatorOptions& options = {});

} // namespace rdmalab
