// ibv_post_send, ibv_post_recv, ibv_post_srq_recv and ibv_bind_mw.

#include "sim/guest/shim/verbs.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

namespace rdmalab::guest::shim {
namespace {

/// A provider refuses too many entries before it reads one, so a garbage count must not crash here.
template <class Request>
std::span<const ibv_sge> entries_of(const Request& request) {
    static constexpr std::array<ibv_sge, 256> more_than_any_adapter_takes{};
    const std::size_t count = std::max(request.num_sge, 0);
    return count > more_than_any_adapter_takes.size()
               ? more_than_any_adapter_takes
               : std::span<const ibv_sge>(request.sg_list, count);
}

void add_send(RequestList& list, const ibv_qp* qp, const ibv_send_wr& given) {
    fast::Request& made = list.add(given.wr_id, given.opcode, given.send_flags);
    made.immediate = given.imm_data;
    if (given.opcode == IBV_WR_BIND_MW) {
        list.bind(given.bind_mw.mw, given.bind_mw.rkey, given.bind_mw.bind_info);
        return;
    }
    if (qp->qp_type == IBV_QPT_UD) {
        // For other operations, which fail later, the union holds no pointer.
        if (given.opcode == IBV_WR_SEND || given.opcode == IBV_WR_SEND_WITH_IMM) {
            made.handle = given.wr.ud.ah->handle;
            made.remote_qpn = given.wr.ud.remote_qpn;
            made.remote_qkey = given.wr.ud.remote_qkey;
        }
    } else if (given.opcode == IBV_WR_ATOMIC_CMP_AND_SWP ||
               given.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
        made.remote_address = given.wr.atomic.remote_addr;
        made.rkey = given.wr.atomic.rkey;
        made.compare_or_add = given.wr.atomic.compare_add;
        made.swap = given.wr.atomic.swap;
    } else {
        made.remote_address = given.wr.rdma.remote_addr;
        made.rkey = given.wr.rdma.rkey;
    }
    const auto entries = entries_of(given);
    list.add_entries(entries.data(), entries.size());
    if ((given.send_flags & IBV_SEND_INLINE) == 0) {
        return;
    }
    for (const ibv_sge& entry : entries) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): an entry has its pointer as a number.
        list.add_inline(reinterpret_cast<const void*>(entry.addr), entry.length);
    }
}

template <class WorkRequest>
int conclude_post(long result, WorkRequest* first, WorkRequest** bad) {
    if (fast::error_of(result) != 0) {
        for (long skipped = 0; skipped < fast::accepted_of(result); ++skipped) {
            first = first->next;
        }
        *bad = first;
    }
    return fast::error_of(result);
}

int post_send(ibv_qp* qp, ibv_send_wr* first, ibv_send_wr** bad) {
    RequestList list;
    for (const ibv_send_wr* each = first; each != nullptr; each = each->next) {
        add_send(list, qp, *each);
    }
    return conclude_post(list.post(qp->context, fast::Call::PostSend, qp->handle), first, bad);
}

template <class Queue, fast::Call Call>
int post_receive(Queue* queue, ibv_recv_wr* first, ibv_recv_wr** bad) {
    RequestList list;
    for (const ibv_recv_wr* each = first; each != nullptr; each = each->next) {
        list.add(each->wr_id);
        const auto entries = entries_of(*each);
        list.add_entries(entries.data(), entries.size());
    }
    return conclude_post(list.post(queue->context, Call, queue->handle), first, bad);
}

int bind_window(ibv_qp* qp, ibv_mw* window, ibv_mw_bind* binding) {
    const std::uint32_t next_key = ibv_inc_rkey(window->rkey);
    RequestList list;
    list.add(binding->wr_id, IBV_WR_BIND_MW, binding->send_flags);
    list.bind(window, next_key, binding->bind_info);
    const int error = fast::error_of(list.post(qp->context, fast::Call::PostSend, qp->handle));
    if (error == 0) {
        window->rkey = next_key;
    }
    return error;
}

} // namespace

void RequestList::append(const void* data, std::size_t length) {
    if (size_ + length > room_) {
        void* grown = std::realloc(bytes_, 2 * (size_ + length));
        if (grown == nullptr) {
            is_out_of_memory_ = true;
            return;
        }
        bytes_ = static_cast<char*>(grown);
        room_ = 2 * (size_ + length);
    }
    if (length > 0) {
        std::memcpy(bytes_ + size_, data, length);
        size_ += length;
    }
}

void RequestList::store_current() {
    if (size_ > 0 && !is_out_of_memory_) {
        std::memcpy(bytes_ + current_at_, &current, sizeof current);
    }
}

fast::Request& RequestList::add(std::uint64_t id, unsigned opcode, unsigned flags) {
    store_current();
    current = {};
    current.id = id;
    current.opcode = opcode;
    current.flags = flags;
    current_at_ = size_;
    append(&current, sizeof current);
    return current;
}

void RequestList::add_entries(const ibv_sge* entries, std::size_t count) {
    static_assert(sizeof(ibv_sge) == sizeof(fast::Entry));
    current.entries += static_cast<std::uint32_t>(count);
    append(entries, count * sizeof(ibv_sge));
}

void RequestList::add_inline(const void* data, std::size_t length) {
    current.inline_bytes += static_cast<std::uint32_t>(length);
    append(data, length);
}

void RequestList::bind(const ibv_mw* window, std::uint32_t next_key,
                       const ibv_mw_bind_info& binding) {
    current.handle = window->handle;
    current.rkey = next_key;
    current.window_access = binding.mw_access_flags;
    // A window of 4 GiB or more is too long for the model, so its bind is made to fail.
    const bool fits = binding.length <= UINT32_MAX;
    current.window_range = {binding.addr,
                            fits ? static_cast<std::uint32_t>(binding.length) : UINT32_MAX,
                            fits && binding.mr != nullptr ? binding.mr->lkey : 0};
}

long RequestList::post(const ibv_context* context, fast::Call call, std::uint32_t handle) {
    store_current();
    return is_out_of_memory_ ? -ENOMEM : ask_device(context, call, handle, bytes_, size_);
}

void take_over_posts(ibv_context_ops& operations) {
    operations.post_send = post_send;
    operations.post_recv = post_receive<ibv_qp, fast::Call::PostReceive>;
    operations.post_srq_recv = post_receive<ibv_srq, fast::Call::PostSharedReceive>;
    operations.bind_mw = bind_window;
}

} // namespace rdmalab::guest::shim
