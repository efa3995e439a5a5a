// The commands for protection domains, regions and windows.

#include "sim/guest/verbs/device_file.hpp"

#include <rdma/ib_user_ioctl_verbs.h>
#include <sys/resource.h>

namespace rdmalab::guest {
namespace {

/// While it lasts, a process has the RLIMIT_MEMLOCK that it was given inside the run. What it has
/// merely inherited is this machine's, which its user may be unable to raise.
class OwnLockedLimit {
public:
    OwnLockedLimit(const Process& process, sim::Owner& owner)
        : owner_(owner), usual_(owner.locked_limit) {
        rlimit ours{};
        rlimit theirs{};
        if (::getrlimit(RLIMIT_MEMLOCK, &ours) == 0 &&
            ::prlimit(process.real_pid(), RLIMIT_MEMLOCK, nullptr, &theirs) == 0 &&
            theirs.rlim_cur < ours.rlim_cur) {
            owner_.locked_limit = theirs.rlim_cur;
        }
    }
    OwnLockedLimit(const OwnLockedLimit&) = delete;
    OwnLockedLimit& operator=(const OwnLockedLimit&) = delete;
    ~OwnLockedLimit() { owner_.locked_limit = usual_; }

private:
    sim::Owner& owner_;
    std::optional<std::uint64_t> usual_;
};

} // namespace

void DeviceFile::allocate_pd(VerbsCommand& command) {
    const auto pd = device_.allocate_pd();
    conclude(error_of(pd), trace::PdAllocated{pd.value_or(PdId{})});
    adopt(command.thread(), ObjectKind::Pd, pd->value);
    command.respond(pd->value);
}

Flags<Access> DeviceFile::access_of(std::uint32_t flags) const {
    // A device may ignore these, as relaxed ordering.
    constexpr std::uint32_t hints =
        std::uint32_t{IB_UVERBS_ACCESS_OPTIONAL_RANGE} | IB_UVERBS_ACCESS_HUGETLB;
    if ((flags & IB_UVERBS_ACCESS_ON_DEMAND) != 0) {
        refuse_unsupported("IBV_ACCESS_ON_DEMAND");
    }
    if ((flags & IB_UVERBS_ACCESS_ZERO_BASED) != 0) {
        refuse_unsupported("IBV_ACCESS_ZERO_BASED");
    }
    expect((flags & ~hints) < IB_UVERBS_ACCESS_ZERO_BASED, "access", flags);
    return Flags<Access>::from_bits(flags & ~hints);
}

driver::Outcome<std::unique_ptr<PinnedPages>>
DeviceFile::pin(Thread& thread, const PinnedPages::Range& range, Flags<Access> rights) {
    expect(std::max(range.start, range.iova).value <= ~range.length, "length", range.length);
    expect((range.start.value - range.iova.value) % sim::AddressSpace::page_size == 0, "iova",
           range.iova.value);
    auto problem = PinnedPages::check(thread.process(), range, rights);
    device_.spend_on_pinning(problem ? 0 : range.length);
    if (problem) {
        return tl::make_unexpected(adapter_.refuse(Errno::Fault, std::move(*problem)));
    }
    return std::make_unique<PinnedPages>(thread.process(), range, rights);
}

void DeviceFile::register_memory(VerbsCommand& command) {
    const auto request = command.take<ib_uverbs_reg_mr>();
    const PdId pd{request.pd_handle};
    const Held held = hold(ObjectKind::Pd, pd.value);
    const Flags<Access> rights = access_of(request.access_flags);
    const Region wanted{.address = {request.hca_va}, .length = request.length};
    auto pages = pin(command.thread(), {{request.start}, wanted.length, wanted.address}, rights);
    const auto region = pages.and_then([&](const auto& pinned) {
        const OwnLockedLimit limit(command.thread().process(), process_.model().owner());
        return device_.verbs().register_memory(pd, wanted.address, wanted.length, rights,
                                               pinned.get());
    });
    conclude(error_of(region), trace::MrRegistered{pd, region.value_or(wanted), rights});
    Object& made = adopt(command.thread(), ObjectKind::Mr, region->lkey.value);
    made.pages = std::move(*pages);
    made.pd = pd;
    observe({region->address,
             static_cast<std::uint32_t>(std::min<std::uint64_t>(region->length, UINT32_MAX)),
             region->lkey});
    const std::uint32_t key = region->lkey.value;
    command.respond(std::array{key, key, region->rkey.value});
}

void DeviceFile::reregister_memory(VerbsCommand& command) {
    // Of ibv_rereg_mr_flags.
    constexpr std::uint32_t new_range = 1;
    constexpr std::uint32_t new_pd = 2;
    constexpr std::uint32_t new_access = 4;
    const auto request = command.take<ib_uverbs_rereg_mr>();
    const auto has = [flags = request.flags](std::uint32_t flag) { return (flags & flag) != 0; };
    expect(request.flags != 0 && request.flags < 2 * new_access, "flags", request.flags);
    const MemoryKey key{request.mr_handle};
    const Held region = hold(ObjectKind::Mr, key.value);
    const PdId pd = has(new_pd) ? PdId{request.pd_handle} : region->pd;
    const Held domain = hold(ObjectKind::Pd, pd.value);
    const auto rights = has(new_access) ? access_of(request.access_flags) : region->pages->access();
    const auto range = has(new_range)
                           ? PinnedPages::Range{{request.start}, request.length, {request.hca_va}}
                           : region->pages->range();
    auto pages = pin(command.thread(), range, rights);
    succeed(error_of(pages));
    const OwnLockedLimit limit(command.thread().process(), process_.model().owner());
    succeed(
        device_.verbs().reregister_memory(key, pd, range.iova, range.length, rights, pages->get()));
    region->pages = std::move(*pages);
    region->pd = pd;
    // As ibv_rereg_mr(3) explains it.
    calls_.record(trace::Destroyed{ObjectKind::Mr, key.value});
    calls_.record(trace::MrRegistered{pd, {range.iova, range.length, key, key}, rights});
    command.respond(std::array{key.value, key.value});
}

void DeviceFile::allocate_window(VerbsCommand& command) {
    const auto request = command.take<ib_uverbs_alloc_mw>();
    expect(request.mw_type == 1 || request.mw_type == 2, "type", request.mw_type);
    const PdId pd{request.pd_handle};
    const Held held = hold(ObjectKind::Pd, pd.value);
    const auto made = device_.kernel().allocate_window(pd, request.mw_type == 1);
    const auto window = made.value_or(driver::CreatedMw{});
    conclude(error_of(made), trace::MwAllocated{pd, window.id, window.rkey});
    adopt(command.thread(), ObjectKind::Mw, window.id.value);
    command.respond(std::array{window.id.value, window.rkey.value});
}

void DeviceFile::observe(const Sge& buffer) {
    constexpr std::uint32_t most_shown = 4096;
    if (!calls_.recorder().listening()) {
        return;
    }
    const auto region = objects_.find({ObjectKind::Mr, buffer.lkey.value});
    Bytes bytes(std::min(buffer.length, most_shown));
    if (region != objects_.end() && !bytes.empty() &&
        region->second->pages->read(buffer.address, bytes)) {
        calls_.record(trace::MemorySeen{buffer.address, calls_.recorder().keep(bytes)});
    }
}

} // namespace rdmalab::guest
