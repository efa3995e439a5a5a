#pragma once

// Where a scenario's steps act: a backend, the hosts that the lesson names, and their objects.

#include "lessons/run.hpp"
#include "lessons/runner/results.hpp"
#include "verbs_api/verbs.hpp"

#include <atomic>
#include <deque>
#include <utility>

namespace rdmalab::sim {
class Simulation;
}

namespace rdmalab::traffic {
struct Report;
}

namespace rdmalab::lessons {

/// How long a step waits for something that may never come. It outlasts eight tries at the usual
/// ACK timeout, even on an adapter that takes four times as long as it was told.
inline constexpr Duration patience = 5s;

class Stage;

/// A registered region, and the memory behind it.
struct Buffer {
    MemoryRegion region;
    std::span<std::byte> bytes;
    /// What the trace last showed of it.
    Bytes shown;

    /// Puts its contents into the trace if they have changed.
    void show();
    /// The number in its first 8 bytes, as atomics see it.
    std::uint64_t number() const;
    void set_number(std::uint64_t number);
};

/// What a lesson calls "h0": a host, or one adapter of a host that has to play several parts.
class Actor {
public:
    Actor(std::string role, Host& host, std::optional<fabric::Node> adapter, Stage& stage);

    const std::string& role() const { return role_; }
    Host& host() { return host_; }
    bool shares_host() const { return adapter_.has_value(); }
    bool made(const trace::Event& event, const fabric::Fabric& fabric) const;

    /// Sets the result "ROLE.NAME".
    void publish(const std::string& name, const json::Value& value);

    /// Opens the device under the name "device".
    Device& open_device();
    /// The IP address of that device, or of the first interface that has no RDMA device.
    std::optional<IpAddress> address(bool of_rdma_device);
    /// Registers `size` bytes that begin with `text`.
    Buffer& register_buffer(const std::string& name, ProtectionDomain& pd, std::size_t size,
                            Flags<Access> access, std::string_view text = {});

    /// Registers GPU memory. The CPU sees none of its bytes.
    Buffer& register_buffer(const std::string& name, ProtectionDomain& pd, GpuBuffer& memory,
                            Flags<Access> access);

    /// Keeps an object, and its name in the trace, for later steps.
    template <std::derived_from<Handle> T>
    T& keep(const std::string& name, T object) {
        object.label(name);
        if constexpr (std::same_as<T, QueuePair>) {
            publish(name + ".qpn", to_text(object.qpn()));
        }
        return store(name, std::move(object));
    }

    /// Keeps what has no label.
    template <class T>
    T& store(const std::string& name, T object) {
        return std::get<T>(put(name, std::move(object)));
    }

    /// The object of this name. Throws as Results::lack does.
    template <class T>
    T& get(const json::Value& name) {
        T* object = std::get_if<T>(&find(name));
        if (object == nullptr) {
            name.fail(fmt::format("'{}' is an object of another kind", name.string()));
        }
        return *object;
    }

    void destroy(const json::Value& name);
    void destroy_all() { objects_.clear(); }
    void show_memory();

private:
    using Object =
        std::variant<Device, ProtectionDomain, Buffer, CompletionChannel, CompletionQueue,
                     SharedReceiveQueue, QueuePair, AddressHandle, CmId, GpuBuffer, Socket>;

    Object& put(const std::string& name, Object object);
    Object& find(const json::Value& name);
    Buffer& keep_region(const std::string& name, MemoryRegion registered,
                        std::span<std::byte> bytes);

    std::string role_;
    Host& host_;
    /// Only if it shares its host.
    std::optional<fabric::Node> adapter_;
    Stage& stage_;
    /// Stays to the end, since requests may still be under way when a region goes.
    std::deque<Bytes> memory_;
    std::map<std::string, Object> objects_;
};

class Stage {
public:
    Stage(const Lesson& lesson, Backend& backend, Results& results, const std::atomic<bool>* cancel)
        : lesson_(lesson), backend_(backend), results_(results), cancel_(cancel) {}

    const Lesson& lesson() const { return lesson_; }
    const fabric::Fabric& fabric() const { return backend_.recorder().trace().fabric; }
    Backend& backend() { return backend_; }
    const trace::Trace& trace() { return backend_.trace(); }
    Results& results() { return results_; }
    /// For the simulations that a step makes of its own. May be null.
    const std::atomic<bool>* cancel() const { return cancel_; }
    /// Hardware shows them only where they can be captured.
    bool shows_packets();
    /// Null on hardware.
    sim::Simulation* simulation();

    void begin(const Step& step) { step_ = &step; }
    /// Counts memory that the present step is about to take. Throws InputError past the limit.
    void reserve_memory(std::size_t bytes);

    /// Throws InputError, at the place of `role`, if the fabric has no such host.
    Actor& actor(const json::Value& role);
    /// The actor of "h1.buffer", and the name that is left.
    std::pair<Actor&, json::Value> owner_of(const json::Value& object);

    /// Runs `program`, which may drive every host, and leaves packets in flight when it returns.
    void act(const std::function<void(Host&)>& program);
    /// Makes the trace show what the adapters wrote, where it cannot see them do so.
    void show_memory();

    /// Notes the real command that the present step stands for, and the node on which it is typed.
    void stands_for(std::string_view place, std::string_view command);
    std::vector<std::string> take_commands() { return std::exchange(commands_, {}); }
    /// Notes how a case of the present step went. The report must have been sampled.
    void note_delivery(std::string row, const traffic::Report& report, Duration sample_period);
    std::vector<Delivery> take_deliveries() { return std::exchange(deliveries_, {}); }

private:
    const Lesson& lesson_;
    Backend& backend_;
    Results& results_;
    const std::atomic<bool>* cancel_;
    const Step* step_ = nullptr;
    std::size_t reserved_ = 0;
    std::vector<std::string> commands_;
    std::vector<Delivery> deliveries_;
    /// By the `name_key` of their roles.
    std::map<std::string, Actor> actors_;
};

} // namespace rdmalab::lessons
