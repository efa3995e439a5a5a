// The descriptors through which a program gets a device's events. Either may outlast its device.

#include "sim/guest/verbs/device_file.hpp"

namespace rdmalab::guest {

/// Gives one event to each read.
template <class Event>
class VerbsEvents : public File {
public:
    explicit VerbsEvents(std::weak_ptr<DeviceFile> context) : context_(std::move(context)) {
        access = O_RDONLY;
    }

    std::shared_ptr<DeviceFile> context() const { return context_.lock(); }
    mode_t type() const override { return 0; }
    unsigned readiness() const override {
        const auto open = context();
        return open == nullptr ? POLLERR : has_event(*open) ? POLLIN : 0;
    }
    Bytes read(Thread& thread, std::size_t size) override {
        if (size < sizeof(Event)) {
            throw CallFailed{EINVAL};
        }
        for (;;) {
            await(thread, POLLIN | POLLERR);
            const auto open = context();
            if (open == nullptr) {
                throw CallFailed{EIO};
            }
            if (const std::optional<Event> event = take(*open)) {
                return packed(*event);
            }
        }
    }

private:
    virtual bool has_event(DeviceFile& open) const = 0;
    /// Nothing if another thread was quicker.
    virtual std::optional<Event> take(DeviceFile& open) = 0;

    std::weak_ptr<DeviceFile> context_;
};

class DeviceFile::AsyncEvents final : public VerbsEvents<ib_uverbs_async_event_desc> {
public:
    using VerbsEvents::VerbsEvents;

    sim::Problem explain_wait() const override { return {.id = "stuck-on-event"}; }

private:
    bool has_event(DeviceFile& open) const override {
        return !open.device_.verbs().events().empty();
    }

    std::optional<ib_uverbs_async_event_desc> take(DeviceFile& open) override {
        const auto event = open.device_.next_async_event(forever);
        if (!event) {
            return std::nullopt;
        }
        open.calls_.record(trace::AsyncEventTaken{*event});
        std::uint64_t element = event->subject;
        if (const ObjectKind kind = sim::subject_of(event->type); kind != ObjectKind::Device) {
            const Held subject = open.hold(kind, event->subject);
            ++subject->async_events_read;
            element = subject->user_handle;
        }
        return ib_uverbs_async_event_desc{element, number_of(event->type), 0};
    }
};

class DeviceFile::CompletionEvents final : public VerbsEvents<ib_uverbs_comp_event_desc> {
public:
    CompletionEvents(std::weak_ptr<DeviceFile> owner, ChannelId id)
        : VerbsEvents(std::move(owner)), id_(id) {}
    ~CompletionEvents() override {
        // One that a CQ uses, or is about to, goes with its device.
        const auto open = context();
        if (open != nullptr && open->device_.verbs().channel(id_).users == 0 &&
            open->objects_.at({ObjectKind::Channel, id_.value}).use_count() == 1) {
            open->destroy(ObjectKind::Channel, id_.value);
        }
    }

    ChannelId id() const { return id_; }
    sim::Problem explain_wait() const override {
        const auto open = context();
        return open != nullptr ? open->device_.explain_silent(id_)
                               : sim::Problem{.id = "stuck-on-event"};
    }

private:
    bool has_event(DeviceFile& open) const override {
        return !open.device_.verbs().channel(id_).fired.empty();
    }

    std::optional<ib_uverbs_comp_event_desc> take(DeviceFile& open) override {
        const auto cq = open.device_.next_cq_event(id_, forever);
        if (!cq) {
            return std::nullopt;
        }
        open.calls_.record(trace::CqEventTaken{id_, *cq});
        const Held fired = open.hold(ObjectKind::Cq, cq->value);
        ++fired->completion_events_read;
        return ib_uverbs_comp_event_desc{fired->user_handle};
    }

    ChannelId id_;
};

int DeviceFile::open_async_events(Thread& thread) {
    return thread.machine().descriptors().install(thread, std::make_shared<AsyncEvents>(weak()),
                                                  O_CLOEXEC);
}

void DeviceFile::create_channel(VerbsCommand& command) {
    Thread& thread = command.thread();
    const ChannelId id = device_.create_channel().value();
    calls_.record(trace::ChannelCreated{id});
    adopt(thread, ObjectKind::Channel, id.value);
    command.respond(thread.machine().descriptors().install(
        thread, std::make_shared<CompletionEvents>(weak(), id), O_CLOEXEC));
}

ChannelId DeviceFile::channel_behind(Thread& thread, int descriptor) const {
    const auto channel =
        thread.machine().descriptors().find_as<CompletionEvents>(thread, descriptor);
    if (channel == nullptr || channel->context().get() != this) {
        refuse(Errno::BadDescriptor,
               {.id = "bad-handle",
                .details = {{"kind", ObjectKind::Channel}, {"handle", descriptor}}});
    }
    return channel->id();
}

} // namespace rdmalab::guest
