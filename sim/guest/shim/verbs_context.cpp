// Takes over each context that a program opens.

#include "sim/guest/shim/verbs.hpp"

#include <rdma/ib_user_verbs.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <type_traits>

namespace rdmalab::guest::shim {
namespace {

/// `next` would miss a library that came with a module, as Python's do.
template <class Function>
Function* in_libibverbs(const char* name) {
    void* library = dlopen("libibverbs.so.1", RTLD_LAZY | RTLD_NOLOAD);
    auto* found = reinterpret_cast<Function*>(dlsym(library, name));
    dlclose(library);
    return found;
}

const ibv_context* context_of(const ibv_context* context) {
    return context;
}
const ibv_context* context_of(const auto* object) {
    return object->context;
}

void tell_unsupported(const ibv_context* context, const char* verb) {
    ask_device(context, fast::Call::Unsupported, 0, verb);
}

/// The provider refuses some verbs without a word to the kernel. This gives them their findings.
template <auto Member, class Result, class Subject, class... Arguments>
void watch_refusals(const char* name, Result (*&slot)(Subject*, Arguments...)) {
    static const char* verb = nullptr;
    static Result (*provider)(Subject*, Arguments...) = nullptr;
    verb = name;
    provider = slot;
    slot = [](Subject* subject, Arguments... arguments) {
        const Result result = provider(subject, arguments...);
        bool is_refused = false;
        if constexpr (std::is_pointer_v<Result>) {
            is_refused = result == nullptr && errno == EOPNOTSUPP;
        } else {
            is_refused = result == EOPNOTSUPP;
        }
        if (is_refused) {
            tell_unsupported(context_of(subject), verb);
        }
        return result;
    };
}

template <auto Member>
void watch(verbs_context& operations, const char* name) {
    if (operations.*Member != nullptr) {
        watch_refusals<Member>(name, operations.*Member);
    }
}

decltype(verbs_context::create_cq_ex) provider_create_cq = nullptr;
decltype(verbs_context::create_qp_ex) provider_create_qp = nullptr;

ibv_cq_ex* create_extended_cq(ibv_context* context, ibv_cq_init_attr_ex* attributes) {
    ibv_cq_ex* cq = provider_create_cq(context, attributes);
    if (cq != nullptr) {
        take_over(*cq);
    }
    return cq;
}

ibv_qp* create_extended_qp(ibv_context* context, ibv_qp_init_attr_ex* attributes) {
    const bool has_builders = (attributes->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) != 0;
    // The provider has operations that the model lacks.
    if (has_builders && attributes->send_ops_flags >= IBV_QP_EX_WITH_TSO) {
        errno = EOPNOTSUPP;
        return nullptr;
    }
    ibv_qp* qp = provider_create_qp(context, attributes);
    if (qp != nullptr && has_builders) {
        take_over(*reinterpret_cast<ibv_qp_ex*>(qp));
    }
    return qp;
}

int poll_completions(ibv_cq* cq, int most, ibv_wc* completions) {
    return most <= 0 ? 0
                     : with_errno(ask_device(cq->context, fast::Call::Poll, cq->handle, completions,
                                             static_cast<std::size_t>(most)));
}

void take_over_context(ibv_context* context) {
    if (context == nullptr || context->ops.poll_cq == poll_completions ||
        ask_device(context, fast::Call::Attach) != 0) {
        return;
    }
    context->ops.poll_cq = poll_completions;
    take_over_posts(context->ops);
    using Table = verbs_context;
    Table& table = *verbs_get_ctx(context);
    provider_create_cq = table.create_cq_ex;
    provider_create_qp = table.create_qp_ex;
    table.create_cq_ex = create_extended_cq;
    table.create_qp_ex = create_extended_qp;
    watch<&Table::create_cq_ex>(table, "ibv_create_cq_ex");
    watch<&Table::create_qp_ex>(table, "ibv_create_qp_ex");
    watch<&Table::advise_mr>(table, "ibv_advise_mr");
    watch<&Table::alloc_dm>(table, "ibv_alloc_dm");
    watch<&Table::alloc_null_mr>(table, "ibv_alloc_null_mr");
    watch<&Table::alloc_parent_domain>(table, "ibv_alloc_parent_domain");
    watch<&Table::alloc_td>(table, "ibv_alloc_td");
    watch<&Table::create_counters>(table, "ibv_create_counters");
    watch<&Table::create_wq>(table, "ibv_create_wq");
    watch<&Table::ibv_create_flow>(table, "ibv_create_flow");
    watch<&Table::modify_cq>(table, "ibv_modify_cq");
    watch<&Table::modify_qp_rate_limit>(table, "ibv_modify_qp_rate_limit");
    watch<&Table::open_xrcd>(table, "ibv_open_xrcd");
    watch<&Table::query_rt_values>(table, "ibv_query_rt_values_ex");
}

} // namespace
} // namespace rdmalab::guest::shim

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

RDMALAB_EXPORT ibv_context* ibv_open_device(ibv_device* device) {
    using namespace rdmalab::guest::shim;
    ibv_context* context = in_libibverbs<decltype(ibv_open_device)>("ibv_open_device")(device);
    take_over_context(context);
    return context;
}

/// A program that looks its verbs up with `dlsym` passes the function above by. The provider calls
/// this one for it, before there can be a QP.
RDMALAB_EXPORT int ibv_cmd_alloc_pd(ibv_context* context, ibv_pd* pd, void* command,
                                    std::size_t command_size, void* response,
                                    std::size_t response_size) {
    using namespace rdmalab::guest::shim;
    take_over_context(context);
    return in_libibverbs<decltype(ibv_cmd_alloc_pd)>("ibv_cmd_alloc_pd")(
        context, pd, command, command_size, response, response_size);
}

RDMALAB_EXPORT ibv_mr* ibv_reg_dmabuf_mr(ibv_pd* pd, std::uint64_t /*offset*/,
                                         std::size_t /*length*/, std::uint64_t /*iova*/,
                                         int /*descriptor*/, int /*access*/) {
    rdmalab::guest::shim::tell_unsupported(pd->context, "ibv_reg_dmabuf_mr");
    errno = EOPNOTSUPP;
    return nullptr;
}

/// The start of mlx5dv_context.
struct VendorCapabilities {
    std::uint8_t version;
    std::uint64_t flags;
    std::uint64_t comp_mask;
};

/// perftest 25.01 and 25.04 take a ConnectX's part number to mean that this works, or give up.
RDMALAB_EXPORT int mlx5dv_query_device(ibv_context* /*context*/, VendorCapabilities* answer) {
    constexpr std::uint64_t has_blueflame = 1U << 8U;
    *answer = {.version = 0, .flags = has_blueflame, .comp_mask = 0};
    return 0;
}

/// The provider lacks it, so this writes the command.
RDMALAB_EXPORT int ibv_rereg_mr(ibv_mr* region, int flags, ibv_pd* pd, void* address,
                                std::size_t length, int access) {
    const bool moves = (flags & IBV_REREG_MR_CHANGE_TRANSLATION) != 0;
    const bool has_new_pd = (flags & IBV_REREG_MR_CHANGE_PD) != 0;
    if ((flags & ~IBV_REREG_MR_FLAGS_SUPPORTED) != 0 ||
        (moves && (address == nullptr || length == 0)) ||
        (access != 0 && (flags & IBV_REREG_MR_CHANGE_ACCESS) == 0)) {
        errno = EINVAL;
        return IBV_REREG_MR_ERR_INPUT;
    }
    ib_uverbs_rereg_mr_resp keys{};
    ib_uverbs_rereg_mr request{};
    request.response = reinterpret_cast<std::uintptr_t>(&keys);
    request.mr_handle = region->handle;
    request.flags = static_cast<std::uint32_t>(flags);
    request.start = request.hca_va = reinterpret_cast<std::uintptr_t>(address);
    request.length = length;
    request.pd_handle = has_new_pd ? pd->handle : 0;
    request.access_flags = static_cast<std::uint32_t>(access);
    constexpr std::size_t size = sizeof(ib_uverbs_cmd_hdr) + sizeof request;
    const ib_uverbs_cmd_hdr header{IB_USER_VERBS_CMD_REREG_MR, size / 4, sizeof keys / 4};
    std::array<char, size> command{};
    std::memcpy(command.data(), &header, sizeof header);
    std::memcpy(&command[sizeof header], &request, sizeof request);
    if (write(region->context->cmd_fd, command.data(), size) < 0) {
        return IBV_REREG_MR_ERR_CMD;
    }
    region->lkey = keys.lkey;
    region->rkey = keys.rkey;
    region->pd = has_new_pd ? pd : region->pd;
    region->addr = moves ? address : region->addr;
    region->length = moves ? length : region->length;
    return 0;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
