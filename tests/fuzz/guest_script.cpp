#include "tests/fuzz/guest_script.hpp"

#include "tests/fuzz/targets.hpp"

#include <sys/syscall.h>

#include <cstring>
#include <numeric>

namespace rdmalab::fuzz {
namespace {

constexpr long fast_verb = number_of(guest::shim::Request::Verbs);

/// Kept inputs name these by their places, so add only at the end, in place of a `read`.
constexpr auto playable = std::to_array<long>(
    {SYS_open,        SYS_close,       SYS_write,  SYS_read,     SYS_ioctl,      fast_verb,
     SYS_nanosleep,   SYS_munmap,      SYS_socket, SYS_bind,     SYS_listen,     SYS_connect,
     SYS_accept4,     SYS_shutdown,    SYS_sendto, SYS_recvfrom, SYS_sendmsg,    SYS_recvmsg,
     SYS_sendmmsg,    SYS_recvmmsg,    SYS_writev, SYS_readv,    SYS_setsockopt, SYS_getsockopt,
     SYS_getsockname, SYS_getpeername, SYS_read,   SYS_read,     SYS_read,       SYS_read,
     SYS_read,        SYS_read});

/// Its data follows.
struct CallHeader {
    std::uint16_t place = 0;
    std::uint16_t data_size = 0;
    std::array<std::uint32_t, 6> arguments{};
};

} // namespace

bool play_script(std::string_view script) {
    constexpr int most_calls = 64;
    if (script.size() <= sizeof(CallHeader)) {
        return false;
    }
    PretendProgram program(script[0] % 2 == 0 ? LinkLayer::InfiniBand : LinkLayer::Ethernet);
    // Whatever a program does, its trace can be opened. That is slow, so not all inputs try it.
    const bool checks_trace = std::accumulate(script.begin(), script.end(), 0U) % 4 == 0;
    script.remove_prefix(1);
    bool all_succeed = true;
    for (int count = 0; count < most_calls && script.size() >= sizeof(CallHeader); ++count) {
        CallHeader header;
        std::memcpy(&header, script.data(), sizeof header);
        const std::string data(script.substr(sizeof header, header.data_size));
        script.remove_prefix(sizeof header + data.size());
        const long number = playable.at(header.place % playable.size());
        all_succeed = program.make({number, header.arguments, data}) >= 0 && all_succeed;
    }
    if (checks_trace) {
        saved(program.simulation().trace());
    }
    return all_succeed;
}

ScriptWriter::ScriptWriter(LinkLayer layer)
    : program(layer), script(1, layer == LinkLayer::InfiniBand ? '\0' : '\1') {}

std::uint32_t ScriptWriter::add(const PretendProgram::Call& call) {
    const auto place = std::ranges::find(playable, call.number) - playable.begin();
    script += packed(CallHeader{static_cast<std::uint16_t>(place),
                                static_cast<std::uint16_t>(call.data.size()), call.arguments});
    script += call.data;
    const std::int64_t result = program.make(call);
    if (result < 0) {
        throw std::logic_error(fmt::format("call {} of a seed, with {}, gives errno {}",
                                           call.number, to_hex(bytes_of(call.data)), -result));
    }
    return static_cast<std::uint32_t>(result);
}

} // namespace rdmalab::fuzz
