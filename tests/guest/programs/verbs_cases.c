// Each case uses or misuses libibverbs in one way, between two QPs of one adapter, and prints what
// it saw. The argument names the case.

#include <dlfcn.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { page = 4096, depth = 5, writable = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE };

static struct ibv_context* (*open_device)(struct ibv_device*) = ibv_open_device;
static struct ibv_context* context;
static struct ibv_pd* pd;
static struct ibv_cq* cq;
static struct ibv_qp *a, *b;
static char source[64] = "hello";
static char target[64];
static struct ibv_mr *source_mr, *target_mr;

static void* must(void* made) {
    if (made == NULL) {
        perror("set-up");
        exit(2);
    }
    return made;
}

static void say(const char* what, int error) {
    printf("%s: %s\n", what, error == 0 ? "ok" : strerrorname_np(error));
}

static void say_made(const char* what, const void* made) {
    say(what, made != NULL ? 0 : errno);
}

static struct ibv_qp* make_qp(void) {
    struct ibv_qp_init_attr_ex wanted = {.send_cq = cq,
                                         .recv_cq = cq,
                                         .cap = {depth, depth, 1, 1, 16},
                                         .qp_type = IBV_QPT_RC,
                                         .comp_mask =
                                             IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
                                         .pd = pd,
                                         .send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE};
    return must(ibv_create_qp_ex(context, &wanted));
}

static int connect_qp(struct ibv_qp* qp, uint32_t peer, int mtu) {
    struct ibv_port_attr port;
    ibv_query_port(context, 1, &port);
    struct ibv_qp_attr to = {.qp_state = IBV_QPS_INIT,
                             .port_num = 1,
                             .qp_access_flags = writable,
                             .path_mtu = (enum ibv_mtu)mtu,
                             .dest_qp_num = peer,
                             .ah_attr = {.dlid = port.lid, .port_num = 1},
                             .timeout = 8,
                             .retry_cnt = 2};
    ibv_modify_qp(qp, &to, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
    to.qp_state = IBV_QPS_RTR;
    const int error =
        ibv_modify_qp(qp, &to,
                      IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                          IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    to.qp_state = IBV_QPS_RTS;
    return error != 0
               ? error
               : ibv_modify_qp(qp, &to,
                               IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                                   IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC);
}

static void set_up(void) {
    context = must(open_device(*(struct ibv_device**)must(ibv_get_device_list(NULL))));
    pd = must(ibv_alloc_pd(context));
    cq = must(ibv_create_cq(context, 16, NULL, NULL, 0));
    source_mr = must(ibv_reg_mr(pd, source, sizeof source, 0));
    target_mr = must(ibv_reg_mr(pd, target, sizeof target, writable | IBV_ACCESS_MW_BIND));
    a = make_qp();
    b = make_qp();
    connect_qp(a, b->qp_num, IBV_MTU_1024);
    connect_qp(b, a->qp_num, IBV_MTU_1024);
}

static int post_write(struct ibv_qp* qp, const void* to, uint32_t rkey, unsigned flags, int entries,
                      uint32_t length) {
    struct ibv_sge from[2] = {{(uintptr_t)source, length, source_mr->lkey}};
    struct ibv_send_wr *bad = NULL, request = {.sg_list = from,
                                               .num_sge = entries,
                                               .opcode = IBV_WR_RDMA_WRITE,
                                               .send_flags = flags,
                                               .wr.rdma = {(uintptr_t)to, rkey}};
    const int error = ibv_post_send(qp, &request, &bad);
    return error != 0 && bad != &request ? EPROTO : error;
}

static int write_to_target(unsigned flags) {
    return post_write(a, target, target_mr->rkey, flags, 1, 6);
}

static const char* next_status(void) {
    struct ibv_wc done;
    while (ibv_poll_cq(cq, 1, &done) == 0) {
    }
    return ibv_wc_status_str(done.status);
}

static const char* write_to(struct ibv_qp* qp, const void* to, uint32_t rkey) {
    return post_write(qp, to, rkey, IBV_SEND_SIGNALED, 1, 6) == 0 ? next_status() : "refused";
}

static char* map_pages(void* at, size_t count, int rights) {
    return mmap(at, count * page, rights, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void plain(void) {
    printf("%s: ", write_to(a, target, target_mr->rkey));
    puts(target);
}

static void looked_up(void) {
    *(void**)&open_device = dlsym(dlopen("libibverbs.so.1", RTLD_NOW), "ibv_open_device");
    set_up();
    plain();
}

static void slots(void) {
    int posted = 0;
    while (write_to_target(posted == 2 ? IBV_SEND_SIGNALED : 0) == 0) {
        ++posted;
        usleep(100);
    }
    printf("%d, then ", posted);
    next_status();
    for (posted = 0; write_to_target(0) == 0; ++posted) {
    }
    printf("%d\n", posted);
    usleep(100);
}

static void refusals(void) {
    say("entries", post_write(a, target, target_mr->rkey, 0, 2, 6));
    say("inline", post_write(a, target, target_mr->rkey, IBV_SEND_INLINE, 1, 17));
    struct ibv_recv_wr list[depth + 2] = {{0}}, *bad = NULL;
    for (int index = 0; index <= depth; ++index) {
        list[index].next = &list[index + 1];
    }
    say("receives", ibv_post_recv(b, list, &bad));
    printf("accepted: %d\n", (int)(bad - list));
    say("mtu", connect_qp(make_qp(), 1, 1024));
    say("pd", ibv_dealloc_pd(pd));
}

static void inline_entries(void) {
    say("two", post_write(a, target, target_mr->rkey, IBV_SEND_INLINE, 2, 6));
    say("garbage", post_write(a, target, target_mr->rkey, IBV_SEND_INLINE, 0x7f3a1234, 6));
    say("one", post_write(a, target, target_mr->rkey, IBV_SEND_INLINE | IBV_SEND_SIGNALED, 1, 6));
    printf("%s: ", next_status());
    puts(target);
}

static void batch(void) {
    struct ibv_qp_ex* qp = ibv_qp_to_qp_ex(a);
    for (int count = depth + 1; count >= depth; --count) {
        ibv_wr_start(qp);
        for (int index = 0; index < count; ++index) {
            ibv_wr_rdma_write(qp, target_mr->rkey, (uintptr_t)&target[index]);
            ibv_wr_set_inline_data(qp, &source[index], 1);
        }
        say("batch", ibv_wr_complete(qp));
        usleep(100);
        printf("[%s]\n", target);
    }
}

static void bad_memory(void) {
    char* pages = map_pages(NULL, 3, PROT_READ);
    say_made("read-only, to be read", ibv_reg_mr(pd, pages, page, IBV_ACCESS_REMOTE_READ));
    say_made("read-only, to be written", ibv_reg_mr(pd, pages, page, IBV_ACCESS_LOCAL_WRITE));
    munmap(pages + page, page);
    say_made("with a hole", ibv_reg_mr(pd, pages, 3 * page, 0));
}

static void locked(void) {
    char* pages = map_pages(NULL, 8, PROT_READ);
    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){8 * page, 8 * page});
    say_made("within", ibv_reg_mr(pd, pages, 4 * page, 0));
    say_made("beyond", ibv_reg_mr(pd, pages, 4 * page, 0));
}

static void unmapped(void) {
    char* old = map_pages(NULL, 1, PROT_READ | PROT_WRITE);
    struct ibv_mr* stale = must(ibv_reg_mr(pd, old, page, writable));
    munmap(old, page);
    char* now = map_pages(old, 1, PROT_READ | PROT_WRITE);
    printf("%s: ", write_to(a, old, stale->rkey));
    printf("[%s]\n", now == old ? now : "moved");
    printf("%s: ",
           write_to(a, now, ((struct ibv_mr*)must(ibv_reg_mr(pd, now, page, writable)))->rkey));
    printf("[%s]\n", now);
}

static void moved_regions(void) {
    const uintptr_t iova = (uintptr_t)target % page;
    struct ibv_mr* region = must(ibv_reg_mr_iova(pd, target, sizeof target, iova, writable));
    printf("%s: ", write_to(a, (void*)iova, region->rkey));
    puts(target);
    say("rereg", ibv_rereg_mr(region, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, 0));
    puts(write_to(a, (void*)iova, region->rkey));
}

static void window(void) {
    struct ibv_mw* open = must(ibv_alloc_mw(pd, IBV_MW_TYPE_1));
    struct ibv_mw_bind binding = {
        .send_flags = IBV_SEND_SIGNALED,
        .bind_info = {target_mr, (uintptr_t)target, 8, IBV_ACCESS_REMOTE_WRITE}};
    for (int round = 0; round < 2; ++round) {
        // It is bound through one QP, and reached through the other.
        ibv_bind_mw(a, open, &binding);
        printf("%s, ", next_status());
        puts(write_to(a, target, open->rkey));
        binding.bind_info.length = 0;
    }
}

static void resized(void) {
    for (int index = 0; index < 3; ++index) {
        write_to_target(IBV_SEND_SIGNALED);
    }
    usleep(100);
    say("to 1", ibv_resize_cq(cq, 1));
    say("to 100", ibv_resize_cq(cq, 100));
    struct ibv_wc done[4];
    printf("%d of %d\n", ibv_poll_cq(cq, 4, done), cq->cqe);
}

static void unsupported(void) {
    say_made("on demand", ibv_reg_mr(pd, target, 8, IBV_ACCESS_ON_DEMAND));
    say_made("device memory", ibv_alloc_dm(context, &(struct ibv_alloc_dm_attr){.length = 8}));
}

/// As perftest asks, with every optional capability in its mask.
static void vendor_query(void) {
    int (*query)(struct ibv_context*, void*) = NULL;
    *(void**)&query = must(dlsym(RTLD_DEFAULT, "mlx5dv_query_device"));
    uint64_t answer[64] = {[2] = UINT64_MAX};
    say("query", query(context, answer));
    puts(answer[2] == 0 ? "nothing optional" : "more");
}

static void forked(void) {
    if (fork() == 0) {
        say("child", write_to_target(0));
        exit(0);
    }
    wait(NULL);
    plain();
}

static void killed(void) {
    int ends[2];
    uint32_t numbers[2];
    struct ibv_qp* near = make_qp();
    const uint32_t near_number = near->qp_num;
    const pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child == 0) {
        set_up();
        struct ibv_qp* far = make_qp();
        connect_qp(far, near_number, IBV_MTU_1024);
        if (write(ends[1], (uint32_t[]){far->qp_num, target_mr->rkey}, sizeof numbers) > 0) {
            pause();
        }
        exit(1);
    }
    if (child > 0 && read(ends[0], numbers, sizeof numbers) > 0) {
        connect_qp(near, numbers[0], IBV_MTU_1024);
        printf("%s: ", write_to(near, target, numbers[1]));
        printf("[%s]\n", target);
        kill(child, SIGKILL);
        wait(NULL);
        puts(write_to(near, target, numbers[1]));
    }
}

static void* poll_for_a_while(void* idle) {
    struct ibv_wc done;
    for (int round = 0; round < 50; ++round) {
        ibv_poll_cq(idle, 1, &done);
    }
    return NULL;
}

static void racing(void) {
    struct ibv_cq* idle = must(ibv_create_cq(context, 1, NULL, NULL, 0));
    pthread_t poller;
    pthread_create(&poller, NULL, poll_for_a_while, idle);
    usleep(20);
    say("while polled", ibv_destroy_cq(idle));
    pthread_join(poller, NULL);
    say("afterwards", ibv_destroy_cq(idle));
}

/// Random commands, well framed and with many good handles in them.
static void noise(void) {
    const uint32_t handles[] = {
        0, 1, 2, pd->handle, cq->handle, a->handle, target_mr->handle, UINT32_MAX};
    static uint64_t response[64];
    int accepted = 0;
    for (int round = 0; round < 6000; ++round) {
        uint32_t words[32] = {(uint32_t)rand() % 41, 32 | 128 << 16};
        for (int index = 2; index < 32; ++index) {
            words[index] = rand() % 8 == 0 ? (uint32_t)rand() : handles[rand() % 8];
        }
        if (rand() % 2 == 0) {
            memcpy(&words[2], &(void*){response}, sizeof(void*));
        }
        accepted += write(context->cmd_fd, words, sizeof words) > 0;
    }
    printf("%s\n", accepted > 100 ? "survived" : "nothing was accepted");
}

int main(int count, char** words) {
#define CASE(name) {#name, name}
    static const struct {
        const char* name;
        void (*run)(void);
    } cases[] = {CASE(plain),          CASE(looked_up),   CASE(slots),   CASE(refusals),
                 CASE(batch),          CASE(bad_memory),  CASE(locked),  CASE(unmapped),
                 CASE(moved_regions),  CASE(window),      CASE(resized), CASE(unsupported),
                 CASE(forked),         CASE(killed),      CASE(racing),  CASE(noise),
                 CASE(inline_entries), CASE(vendor_query)};
    for (size_t index = 0; count == 2 && index < sizeof cases / sizeof *cases; ++index) {
        if (strcmp(words[1], cases[index].name) == 0) {
            set_up();
            cases[index].run();
            return 0;
        }
    }
    return 2;
}
