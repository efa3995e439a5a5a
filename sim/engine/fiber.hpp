#pragma once

#include <functional>
#include <memory>

namespace rdmalab::sim {

/// A function with a stack of its own, which can pause. The function must not throw.
class Fiber {
public:
    explicit Fiber(std::function<void()> body);
    Fiber(const Fiber&) = delete;
    Fiber& operator=(const Fiber&) = delete;
    ~Fiber();

    /// From outside: runs the function until it pauses or ends.
    void resume();
    /// From inside.
    void pause();
    bool ended() const;

private:
    struct Stacks;
    std::unique_ptr<Stacks> stacks_;
};

} // namespace rdmalab::sim
