#pragma once

#include "views/calls/calls.hpp"

namespace rdmalab::views {

/// A member of a C struct, as ".name = value, // remark".
struct CField {
    std::string name{};
    std::string value{};
    std::string remark{};
};

using CFields = std::vector<CField>;

/// Lays out C statements in lines.
class CCode {
public:
    explicit CCode(CodeLayout layout) : layout_(layout) {}

    void statement(std::string_view text);
    /// "DECLARATION = CAST{ .name = value, ... };"
    void initialise(std::string_view declaration, const CFields& fields,
                    std::string_view cast = {});
    /// What the statements gave.
    void result(std::string_view text);

    std::vector<std::string> finish() { return std::move(lines_); }

private:
    /// Breaks after commas, bars and equals signs.
    void wrap(std::string_view first, std::string_view continuation, std::string_view text);

    CodeLayout layout_;
    std::vector<std::string> lines_;
};

/// A label as a C identifier.
std::string c_name(std::string_view label);

/// "IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ", or "0".
template <NamedEnum E>
std::string c_flags(std::string_view prefix, Flags<E> flags) {
    std::vector<std::string> set;
    for (const auto& [value, text] : names(E{})) {
        if (flags.has(value)) {
            set.push_back(std::string(prefix).append(text));
        }
    }
    return set.empty() ? "0" : join(set, " | ");
}

} // namespace rdmalab::views
