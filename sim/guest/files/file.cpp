#include "sim/guest/files/file.hpp"

#include "sim/guest/machine.hpp"

namespace rdmalab::guest {

Reply File::read_into(Thread& thread, Address address, std::size_t size) {
    const Bytes bytes = read(thread, size);
    thread.memory().store_bytes(address, bytes);
    return Reply::of(bytes.size());
}

void File::await(Thread& thread, unsigned events) {
    const std::function ready = [&] { return (readiness() & (events | POLLERR | POLLHUP)) != 0; };
    if (ready()) {
        return;
    }
    if (is_nonblocking) {
        throw CallFailed{EAGAIN};
    }
    thread.machine().descriptors().wait(thread, ready, forever, [&] { return explain_wait(); });
}

void File::note_lulls() {
    if (lulls) {
        const unsigned ready = readiness();
        lulls->input += (ready & POLLIN) == 0 ? 1 : 0;
        lulls->output += (ready & POLLOUT) == 0 ? 1 : 0;
    }
}

} // namespace rdmalab::guest
