#pragma once

#include <stdexcept>
#include <string_view>

namespace rdmalab {

/// Something that the user gave is wrong. `place` is a file and line, or an option.
class InputError : public std::runtime_error {
public:
    InputError(std::string_view place, std::string_view cause);
};

/// This machine lacks a device, a display or a library. The message says how to get it.
class MissingFacility : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

} // namespace rdmalab
