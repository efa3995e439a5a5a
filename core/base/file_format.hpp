#pragma once

// Each of rdmalab's own files says what it is: {"format": "rdmalab-fabric", "version": 1, ...}.

#include "core/base/errors.hpp"
#include "core/base/json.hpp"

#include <filesystem>

namespace rdmalab {

/// The file is not damaged, so it must not be replaced or set aside.
class NewerFormat : public InputError {
public:
    using InputError::InputError;
};

struct FileFormat {
    std::string_view name;
    /// The one that is written, and the newest that is read.
    std::uint64_t version = 1;

    /// An object with the keys "format" and "version", to which a writer adds its own.
    json::Value header() const;

    /// Returns the file's version. People who write by hand may leave out either key, and such a
    /// file stays of version 1 for ever. Call it before looking at any other key, since a newer
    /// version may have unknown ones. Throws NewerFormat, or InputError for another format.
    std::uint64_t check(const json::Value& file) const;
};

/// Moves a damaged file out of the way, to a name that no other has, and returns that name.
std::string set_aside(const std::filesystem::path& file);

} // namespace rdmalab
