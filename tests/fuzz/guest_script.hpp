#pragma once

// An input for a guest is a byte that chooses InfiniBand or RoCE, and then system calls.

#include "tests/fuzz/pretend_program.hpp"

namespace rdmalab::fuzz {

/// Returns whether every call succeeded.
bool play_script(std::string_view script);

/// Makes a script by making its calls, since later ones name what earlier ones return.
class ScriptWriter {
public:
    explicit ScriptWriter(LinkLayer layer);

    /// The call must succeed.
    std::uint32_t add(const PretendProgram::Call& call);

    PretendProgram program;
    std::string script;
};

/// The bytes of the kernel's structures, one after another.
template <class... Parts>
std::string packed(const Parts&... parts) {
    return (std::string(reinterpret_cast<const char*>(&parts), sizeof parts) + ...);
}

} // namespace rdmalab::fuzz
