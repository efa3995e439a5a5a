#pragma once

#include "sim/guest/verbs/command.hpp"
#include "sim/guest/verbs/fast_calls.hpp"
#include "sim/guest/verbs/pinned_pages.hpp"
#include "sim/host/open_device.hpp"
#include "verbs_api/resource.hpp"

namespace rdmalab::guest {

/// An open /dev/infiniband/uverbsN: an `ibv_context`. It checks what the program sends, passes
/// that on to an OpenDevice, and records each call as the handles of verbs_api do.
///
/// An object's handle is its number on the adapter. Whatever refuses a call throws CallFailed.
class DeviceFile final : public File {
public:
    DeviceFile(Process& process, sim::Adapter& adapter, dev_t number);
    ~DeviceFile() override;

    unsigned readiness() const override { return POLLIN | POLLOUT; }
    sim::Problem explain_wait() const override { return {.id = "stuck-on-event"}; }
    mode_t type() const override { return S_IFCHR; }
    dev_t device() const override { return number_; }
    std::optional<int> mapped_memory() const override { return ring_.get(); }
    Reply write(Thread& thread, ByteView bytes) override;

    /// data_path.cpp
    Reply answer(Thread& thread, fast::Call call, std::uint32_t handle, Address address,
                 std::size_t count);

private:
    class AsyncEvents;
    class CompletionEvents;

    struct Object {
        const Process* maker = nullptr;
        /// What the library knows it by in events.
        std::uint64_t user_handle = 0;
        /// The library waits for as many acknowledgements before it frees the object.
        std::uint32_t async_events_read = 0;
        std::uint32_t completion_events_read = 0;
        bool last_poll_was_empty = false;
        std::unique_ptr<PinnedPages> pages{};
        PdId pd{};
    };
    /// While a call holds one, other threads cannot destroy that object.
    using Held = std::shared_ptr<Object>;

    /// `mminfo` in rdma_user_rxe.h. The provider maps a ring for each queue, but the shim keeps it
    /// from using them. So all are one empty page.
    struct Ring {
        std::uint64_t offset = 0;
        std::uint32_t size = sim::AddressSpace::page_size;
        std::uint32_t pad = 0;
    };

    // device_file.cpp
    void dispatch(VerbsCommand& command);
    void get_context(VerbsCommand& command);
    Held hold(ObjectKind kind, std::uint32_t handle);
    Object& adopt(const Thread& thread, ObjectKind kind, std::uint32_t number,
                  std::uint64_t user_handle = 0);
    /// Gives what was known of it.
    Object destroy(ObjectKind kind, std::uint32_t handle);
    [[noreturn]] void refuse(Errno error, sim::Problem problem) const;
    [[noreturn]] void refuse_unsupported(std::string_view what) const;
    void report_unsupported(std::string_view what) const;
    /// Refuses a value that its type does not have.
    void expect(bool is_valid, std::string_view name, std::uint64_t value) const;
    /// Records a call, and throws if it has failed.
    void conclude(Errno error, trace::EventBody call);
    std::weak_ptr<DeviceFile> weak() {
        return std::static_pointer_cast<DeviceFile>(shared_from_this());
    }
    VerbsUser& user() const { return process_.machine().verbs_user(process_); }

    // query_commands.cpp
    ib_uverbs_query_device_resp describe_device() const;
    void query_device_extended(VerbsCommand& command) const;
    void query_port(VerbsCommand& command);
    void query_qp(VerbsCommand& command);
    void query_srq(VerbsCommand& command);

    // memory_commands.cpp
    void allocate_pd(VerbsCommand& command);
    void register_memory(VerbsCommand& command);
    void reregister_memory(VerbsCommand& command);
    void allocate_window(VerbsCommand& command);
    Flags<Access> access_of(std::uint32_t flags) const;
    driver::Outcome<std::unique_ptr<PinnedPages>>
    pin(Thread& thread, const PinnedPages::Range& range, Flags<Access> rights);
    /// Puts the start of a buffer in the trace, as the CPU sees it.
    void observe(const Sge& buffer);

    // queue_commands.cpp
    ib_uverbs_create_cq_resp create_cq(Thread& thread, const ib_uverbs_ex_create_cq& request);
    void create_cq(VerbsCommand& command);
    void create_cq_extended(VerbsCommand& command);
    void resize_cq(VerbsCommand& command);
    void arm_cq(VerbsCommand& command);
    /// The library will then wait until the events that it has read are acknowledged.
    Object destroy_with_events(Thread& thread, ObjectKind kind, std::uint32_t handle);
    void destroy_cq(VerbsCommand& command);
    template <class Request>
    ib_uverbs_create_qp_resp create_qp(Thread& thread, const Request& request);
    void create_qp(VerbsCommand& command);
    void create_qp_extended(VerbsCommand& command);
    void modify_qp(const ib_uverbs_modify_qp& request);
    void destroy_qp(VerbsCommand& command);
    template <class Request>
    void create_srq(VerbsCommand& command);
    void create_basic_srq(VerbsCommand& command);
    void create_typed_srq(VerbsCommand& command);
    void modify_srq(VerbsCommand& command);
    void destroy_srq(VerbsCommand& command);
    void create_ah(VerbsCommand& command);
    void change_membership(VerbsCommand& command, bool attaches);

    // event_files.cpp
    int open_async_events(Thread& thread);
    void create_channel(VerbsCommand& command);
    ChannelId channel_behind(Thread& thread, int descriptor) const;

    // data_path.cpp
    /// A queue's memory is its maker's own, and so of no use to a child.
    Held hold_own(const Thread& thread, ObjectKind kind, std::uint32_t handle);
    Reply poll(Thread& thread, CqId cq, Address into, std::size_t most);
    void await_completion(CqId cq);
    Reply post_sends(Qpn qp, ByteView list, bool is_batch);
    Reply post_receives(Qpn qp, std::optional<SrqId> srq, ByteView list);

    Process& process_;
    sim::Adapter& adapter_;
    dev_t number_;
    Descriptor ring_;
    /// They outlast the device, which may read their pages while it closes.
    std::map<std::pair<ObjectKind, std::uint32_t>, Held> objects_;
    detail::Census census_;
    detail::Context calls_;
    sim::OpenDevice& device_;
    bool has_context_ = false;
    bool has_shim_ = false;
};

/// How many interrupts its CQs may choose from. The choice has no effect.
inline constexpr std::uint32_t completion_vectors = 4;

} // namespace rdmalab::guest
