#include "sim/guest/kernel/memory.hpp"

#include <sys/uio.h>

#include <algorithm>
#include <cerrno>
#include <climits>

namespace rdmalab::guest {
namespace {

template <class Copy>
bool copy_with(Copy copy, pid_t pid, Address address, ByteView bytes) {
    const iovec ours{const_cast<std::byte*>(bytes.data()), bytes.size()};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const iovec theirs{reinterpret_cast<void*>(address.value), bytes.size()};
    return bytes.empty() || (pid != 0 && copy(pid, &ours, 1, &theirs, 1, 0) == std::ssize(bytes));
}

} // namespace

bool Memory::read(Address address, std::span<std::byte> into) {
    return stand_in_ != nullptr ? stand_in_->read(address, into)
                                : copy_with(process_vm_readv, pid_, address, into);
}

bool Memory::write(Address address, ByteView from) {
    return stand_in_ != nullptr ? stand_in_->write(address, from)
                                : copy_with(process_vm_writev, pid_, address, from);
}

Bytes Memory::load_bytes(Address address, std::size_t size) {
    // It grows as it is read, so that an absurd size costs no more than is really there.
    constexpr std::size_t part = std::size_t{16} << 20U;
    Bytes bytes;
    while (bytes.size() < size) {
        const std::size_t done = bytes.size();
        bytes.resize(done + std::min(size - done, part));
        if (!read(address + done, std::span(bytes).subspan(done))) {
            throw CallFailed{EFAULT};
        }
    }
    return bytes;
}

void Memory::store_bytes(Address address, ByteView bytes) {
    if (!write(address, bytes)) {
        throw CallFailed{EFAULT};
    }
}

std::string Memory::load_text(Address address) {
    constexpr std::size_t part = 256;
    std::string text;
    while (text.size() < PATH_MAX) {
        // No read crosses into a page that the text does not reach.
        const std::size_t done = text.size();
        text.resize(done + std::min(part, page_size - (address.value + done) % page_size));
        if (!read(address + done, std::as_writable_bytes(std::span(text).subspan(done)))) {
            throw CallFailed{EFAULT};
        }
        if (const std::size_t end = text.find('\0', done); end != std::string::npos) {
            return text.erase(end);
        }
    }
    throw CallFailed{ENAMETOOLONG};
}

} // namespace rdmalab::guest
