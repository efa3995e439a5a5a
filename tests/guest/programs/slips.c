// Makes the mistake that its argument names, on a QP that is connected to itself. The tests find
// each line by its comment.

#include <infiniband/verbs.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static char buffer[64];
static struct ibv_qp* qp;
static struct ibv_mr* region;
static struct ibv_comp_channel* channel;
static struct ibv_srq* srq;

static void connect_to_itself(int shares_receives) {
    struct ibv_context* device = ibv_open_device(ibv_get_device_list(NULL)[0]);
    struct ibv_pd* pd = ibv_alloc_pd(device);
    channel = ibv_create_comp_channel(device);
    struct ibv_cq* cq = ibv_create_cq(device, 8, NULL, channel, 0);
    if (shares_receives) {
        srq = ibv_create_srq(pd, &(struct ibv_srq_init_attr){.attr = {4, 1, 0}});
    }
    struct ibv_qp_init_attr setup = {
        .send_cq = cq, .recv_cq = cq, .srq = srq, .cap = {4, 4, 1, 1, 0}, .qp_type = IBV_QPT_RC};
    qp = ibv_create_qp(pd, &setup); // create
    region = ibv_reg_mr(pd, buffer, sizeof buffer, IBV_ACCESS_LOCAL_WRITE);
    struct ibv_port_attr port;
    ibv_query_port(device, 1, &port);
    struct ibv_qp_attr to = {.qp_state = IBV_QPS_INIT,
                             .port_num = 1,
                             .path_mtu = IBV_MTU_1024,
                             .dest_qp_num = qp->qp_num,
                             .ah_attr = {.dlid = port.lid, .port_num = 1},
                             .timeout = 14};
    ibv_modify_qp(qp, &to, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
    to.qp_state = IBV_QPS_RTR;
    ibv_modify_qp(qp, &to,
                  IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                      IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    to.qp_state = IBV_QPS_RTS;
    ibv_modify_qp(qp, &to,
                  IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                      IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC);
}

static void send_with(unsigned lkey) {
    struct ibv_sge source = {(uintptr_t)buffer, sizeof buffer, lkey};
    struct ibv_send_wr request = {.sg_list = &source, .num_sge = 1, .opcode = IBV_WR_SEND};
    struct ibv_send_wr* bad = NULL;
    ibv_post_send(qp, &request, &bad); // send
}

/// Optimised, so that the header's function is inlined in it.
__attribute__((optimize("O2"), flatten, noinline)) static int receive_little(void) {
    struct ibv_sge room = {(uintptr_t)buffer, 1, region->lkey};
    struct ibv_recv_wr request = {.sg_list = &room, .num_sge = 1};
    struct ibv_recv_wr* bad = NULL;
    return ibv_post_recv(qp, &request, &bad) != 0; // receive
}

static void* await_event(void* unused) {
    struct ibv_cq* cq = NULL;
    ibv_get_cq_event(channel, &cq, &unused); // event
    return NULL;
}

int main(int argc, char** argv) {
    const char* slip = argc > 1 ? argv[1] : "";
    connect_to_itself(strcmp(slip, "srq") == 0);
    if (strcmp(slip, "call") == 0) {
        ibv_reg_mr(qp->pd, buffer, sizeof buffer, IBV_ACCESS_REMOTE_WRITE); // register
        return 0;
    }
    if (strcmp(slip, "hang") == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, await_event, NULL);
        pthread_join(thread, NULL); // join
    }
    if (strcmp(slip, "crash") == 0) {
        qp = NULL;
        return (int)qp->qp_num; // crash
    }
    if (strcmp(slip, "abort") == 0) {
        abort(); // abort
    }
    if (strcmp(slip, "unarmed") == 0) {
        struct pollfd both[] = {{qp->context->async_fd, POLLIN, 0}, {channel->fd, POLLIN, 0}};
        poll(both, 2, -1);
    }
    if (strcmp(slip, "unacknowledged") == 0) {
        struct ibv_cq* cq = qp->send_cq;
        ibv_req_notify_cq(cq, 0);
        send_with(0);
        await_event(NULL);
        ibv_destroy_qp(qp);
        ibv_destroy_cq(cq);
    }
    if (srq != NULL) {
        struct ibv_sge room = {(uintptr_t)buffer, sizeof buffer, region->lkey};
        struct ibv_recv_wr *bad = NULL, request = {.sg_list = &room, .num_sge = 1};
        ibv_post_srq_recv(srq, &request, &bad);
        ibv_modify_srq(srq, &(struct ibv_srq_attr){.srq_limit = 1}, IBV_SRQ_LIMIT);
        send_with(region->lkey);
        ibv_get_async_event(qp->context, &(struct ibv_async_event){0});
        ibv_destroy_qp(qp);
        ibv_destroy_srq(srq);
    }
    if (strcmp(slip, "short") == 0) {
        receive_little();
    }
    send_with(region->lkey + (strcmp(slip, "lkey") == 0));
    struct ibv_wc completion;
    while (ibv_poll_cq(qp->send_cq, 1, &completion) == 0) {
    }
    return completion.status != IBV_WC_SUCCESS;
}
