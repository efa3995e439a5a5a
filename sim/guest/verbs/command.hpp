#pragma once

#include "sim/guest/kernel/thread.hpp"

#include <rdma/ib_user_verbs.h>

namespace rdmalab::guest {

/// One `write` to a uverbs device. Whatever is wrong with its framing throws CallFailed.
class VerbsCommand {
public:
    VerbsCommand(Thread& caller, ByteView bytes);

    Thread& thread() const { return thread_; }
    /// With the flag of an extended one.
    std::uint32_t code() const { return code_; }
    template <class T>
    T take() {
        return request_.take<T>();
    }

    template <class Core>
    void respond(const Core& core) const {
        store(std::as_bytes(std::span(&core, 1)), {});
    }
    template <class Core, class Provider>
    void respond(const Core& core, const Provider& provider) const {
        store(std::as_bytes(std::span(&core, 1)), std::as_bytes(std::span(&provider, 1)));
    }
    /// An extended command's caller may know less of the response than we do, or more.
    template <class Core>
    std::uint32_t response_length() const {
        return static_cast<std::uint32_t>(std::min(sizeof(Core), room_));
    }

private:
    bool is_extended() const { return (code_ & IB_USER_VERBS_CMD_FLAG_EXTENDED) != 0; }
    void store(ByteView core, ByteView provider) const;

    Thread& thread_;
    Unpacker request_;
    std::uint32_t code_ = 0;
    Address response_{};
    /// In bytes. Only an extended command tells the provider's apart.
    std::size_t room_ = 0;
    std::size_t provider_room_ = 0;
};

} // namespace rdmalab::guest
