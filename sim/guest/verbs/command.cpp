#include "sim/guest/verbs/command.hpp"

namespace rdmalab::guest {

VerbsCommand::VerbsCommand(Thread& caller, ByteView bytes) : thread_(caller), request_(bytes) {
    const auto header = request_.take<ib_uverbs_cmd_hdr>();
    code_ = header.command;
    std::size_t stated = std::size_t{header.in_words} * 4;
    if (is_extended()) {
        const auto more = request_.take<ib_uverbs_ex_cmd_hdr>();
        stated = sizeof header + sizeof more +
                 (std::size_t{header.in_words} + more.provider_in_words) * 8;
        response_ = {more.response};
        room_ = std::size_t{header.out_words} * 8;
        provider_room_ = std::size_t{more.provider_out_words} * 8;
    } else if (header.out_words > 0) {
        // Every request that has a response begins with the place for it.
        response_ = {Unpacker(request_).take<std::uint64_t>()};
        room_ = std::size_t{header.out_words} * 4;
    }
    // Linux lets this one pass, because old libraries miscounted it.
    if (stated != bytes.size() && code_ != IB_USER_VERBS_CMD_DESTROY_CQ) {
        throw CallFailed{EINVAL};
    }
}

void VerbsCommand::store(ByteView core, ByteView provider) const {
    if (is_extended() ? provider.size() > provider_room_ : core.size() + provider.size() > room_) {
        throw CallFailed{ENOSPC};
    }
    Bytes response = copy_of(core);
    if (is_extended()) {
        response.resize(room_);
    }
    response.insert(response.end(), provider.begin(), provider.end());
    thread_.memory().store_bytes(response_, response);
}

} // namespace rdmalab::guest
