// Calls that no usual tool makes. The argument names the case, which prints what it saw.

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <rdma/ib_user_mad.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

/// Returns how long a chain of epolls gets, when each new one goes outside it, or inside.
static int nest(int outside) {
    int length = 1;
    for (int end = epoll_create1(0); length < 20; ++length) {
        const int next = epoll_create1(0);
        struct epoll_event event = {.events = EPOLLIN};
        if (epoll_ctl(outside ? next : end, EPOLL_CTL_ADD, outside ? end : next, &event) != 0) {
            return errno == ELOOP ? length : -1;
        }
        end = next;
    }
    return length;
}

/// Asks that QP of the port at `lid` for the ClassPortInfo of performance management.
static const char* ask(int lid, unsigned qpn) {
    const int file = open("/dev/infiniband/umad0", O_RDWR);
    struct ib_user_mad_reg_req2 agent = {.qpn = 1};
    ioctl(file, IB_USER_MAD_REGISTER_AGENT2, &agent);
    struct {
        struct ib_user_mad_hdr header;
        unsigned char mad[256];
    } packet = {{.id = agent.id, .timeout_ms = 10, .qpn = htobe32(qpn), .lid = htobe16((__u16)lid)},
                {1, 4, 1, 1, [17] = 1}};
    if (write(file, &packet, sizeof packet) < 0 || read(file, &packet, sizeof packet) < 0) {
        return "refused";
    }
    return packet.header.status == 0 ? "answered" : strerrorname_np((int)packet.header.status);
}

static const char* outcome(long result) {
    return result >= 0 ? "ok" : strerrorname_np(errno);
}

int main(int count, char** words) {
    if (count == 2 && strcmp(words[1], "epolls") == 0) {
        printf("%d %d\n", nest(1), nest(0));
    } else if (count == 3 && strcmp(words[1], "mad") == 0) {
        printf("%s ", ask(atoi(words[2]), 1));
        puts(ask(atoi(words[2]), 0));
    } else if (count == 2 && strcmp(words[1], "newer") == 0) {
        enum { fchmodat2_call = 452, futex_wait_call = 455 };
        int word = 0;
        printf("%s ", outcome(syscall(fchmodat2_call, AT_FDCWD, "/dev/infiniband/umad0", 0666, 0)));
        puts(outcome(syscall(futex_wait_call, &word, 1, 1, 2, NULL, 0)));
    } else {
        return 2;
    }
    return 0;
}
