#pragma once

// How `exec` and `down` reach the process that keeps a fabric. Both ends must be the same user's.

#include "core/base/descriptor.hpp"

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace rdmalab::cli {

/// The first word says what it is.
struct Message {
    std::vector<std::string> words{};
    std::vector<Descriptor> descriptors{};
};

/// One that has gone is found out by `receive_message`.
void send_message(const Descriptor& channel, const std::vector<std::string>& words,
                  std::span<const int> descriptors = {});
/// Waits for one. Nothing once the other end has gone.
std::optional<Message> receive_message(const Descriptor& channel);

/// The socket in this user's private runtime folder. It is removed, with the folder, in the end.
class Doorway {
public:
    /// Replaces what a server that was killed has left. Throws InputError if one is running.
    Doorway();
    Doorway(const Doorway&) = delete;
    Doorway& operator=(const Doorway&) = delete;
    ~Doorway();

    int descriptor() const { return listener_.get(); }
    /// Nothing if no one waits, or another user does.
    std::optional<Descriptor> admit() const;

private:
    std::filesystem::path path_;
    Descriptor folder_;
    Descriptor listener_;
};

struct Server {
    Descriptor channel;
    pid_t pid = 0;
};

/// Nothing if no fabric is up; what a killed server has left is then removed. Throws InputError.
std::optional<Server> find_server();

} // namespace rdmalab::cli
