// Takes the place of all of sim/guest on other processors.

#include "core/base/errors.hpp"
#include "sim/guest/session.hpp"

namespace rdmalab::guest {
namespace {

[[noreturn]] void lack_processor() {
    throw MissingFacility("running unmodified programs needs an x86-64 processor");
}

} // namespace

struct Session::Parts {};

// NOLINTBEGIN(readability-convert-member-functions-to-static,performance-unnecessary-value-param)
Session::Session(sim::Simulation& /*simulation*/, const SessionOptions& /*options*/) {
    lack_processor();
}
Session::~Session() = default;
Session::Job Session::start(Command /*command*/) {
    lack_processor();
}
bool Session::wait() {
    lack_processor();
}
void Session::stop() {}
std::optional<Ending> Session::ending(Job /*job*/) const {
    return std::nullopt;
}
void Session::signal(Job /*job*/, int /*number*/) {}
void Session::idle(std::span<const int> /*ours*/) {}
// NOLINTEND(readability-convert-member-functions-to-static,performance-unnecessary-value-param)

} // namespace rdmalab::guest
