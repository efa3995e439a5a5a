#pragma once

#include "verbs_api/host.hpp"

#include <functional>

namespace rdmalab {

/// A plain blocking function for one host: a fiber in the simulator, a thread on hardware.
struct Program {
    std::string host;
    std::function<void(Host&)> main;
};

/// Thrown by `run` when its programs could never end. A finding says what each awaited.
class RunStuck : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

} // namespace rdmalab
