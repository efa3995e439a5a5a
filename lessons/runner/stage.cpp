#include "lessons/runner/stage.hpp"

#include "core/base/errors.hpp"
#include "core/base/limits.hpp"
#include "lessons/format/definition.hpp"
#include "lessons/format/spelling.hpp"
#include "lessons/traffic/traffic.hpp"
#include "sim/simulation.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace rdmalab::lessons {
namespace {

/// The adapter that plays "hN" in a fabric whose only host has several.
std::optional<fabric::Node> shared_adapter(const fabric::Fabric& fabric, std::string_view role) {
    if (fabric.hosts.size() != 1 || !role.starts_with('h')) {
        return std::nullopt;
    }
    const auto& adapters = fabric.hosts.front().adapters;
    const auto index = parse_unsigned(role.substr(1));
    return index && *index < adapters.size() ? std::optional(fabric[adapters[*index]])
                                             : std::nullopt;
}

} // namespace

void Buffer::show() {
    if (!std::ranges::equal(bytes, shown)) {
        shown = copy_of(bytes);
        region.observe();
    }
}

std::uint64_t Buffer::number() const {
    std::uint64_t number = 0;
    std::memcpy(&number, bytes.data(), std::min(sizeof number, bytes.size()));
    return number;
}

void Buffer::set_number(std::uint64_t number) {
    std::memcpy(bytes.data(), &number, std::min(sizeof number, bytes.size()));
    shown = copy_of(bytes);
    region.observe();
}

Actor::Actor(std::string role, Host& host, std::optional<fabric::Node> adapter, Stage& stage)
    : role_(std::move(role)), host_(host), adapter_(std::move(adapter)), stage_(stage) {}

bool Actor::made(const trace::Event& event, const fabric::Fabric& fabric) const {
    if (adapter_ && event.node) {
        return fabric[*event.node].name == adapter_->name;
    }
    return event.host && fabric[*event.host].name == host_.name();
}

void Actor::publish(const std::string& name, const json::Value& value) {
    stage_.results().set(role_ + "." + name, value);
}

Device& Actor::open_device() {
    Device& device = store("device", host_.open_device(adapter_ ? adapter_->device : "").value());
    const LocalPort port = device.port();
    publish("device", json::Object{{"port", port.number},
                                   {"link_layer", to_text(port.link_layer)},
                                   {"mtu", bytes_in(port.mtu)},
                                   {"lid", port.lid.value},
                                   {"gid", to_text(port.gid)}});
    return device;
}

std::optional<IpAddress> Actor::address(bool of_rdma_device) {
    for (const NetworkInterface& interface : host_.interfaces()) {
        const bool is_mine =
            adapter_ ? interface.device == adapter_->device : !interface.device.empty();
        if (of_rdma_device ? is_mine : interface.device.empty()) {
            return interface.address;
        }
    }
    return std::nullopt;
}

Buffer& Actor::register_buffer(const std::string& name, ProtectionDomain& pd, std::size_t size,
                               Flags<Access> access, std::string_view text) {
    stage_.reserve_memory(size);
    Bytes& bytes = memory_.emplace_back(size);
    std::ranges::copy(std::as_bytes(std::span(text.substr(0, size))), bytes.begin());
    return keep_region(name, pd.register_memory(bytes, access).value(), bytes);
}

Buffer& Actor::register_buffer(const std::string& name, ProtectionDomain& pd, GpuBuffer& memory,
                               Flags<Access> access) {
    return keep_region(name, memory.register_in(pd, access).value(), {});
}

Buffer& Actor::keep_region(const std::string& name, MemoryRegion registered,
                           std::span<std::byte> bytes) {
    registered.label(name);
    const Region& region = registered.region();
    publish(name, json::Object{{"address", to_text(region.address)},
                               {"length", region.length},
                               {"lkey", to_text(region.lkey)},
                               {"rkey", to_text(region.rkey)}});
    return store(name, Buffer{std::move(registered), bytes, copy_of(bytes)});
}

Actor::Object& Actor::put(const std::string& name, Object object) {
    return objects_.insert_or_assign(name_key(name), std::move(object)).first->second;
}

Actor::Object& Actor::find(const json::Value& name) {
    const auto object = objects_.find(name_key(name.string()));
    if (object == objects_.end()) {
        stage_.results().lack("object of " + role_, name.string(), keys_of(objects_), name);
    }
    return object->second;
}

void Actor::destroy(const json::Value& name) {
    std::visit(Overloaded{[](Device& /*closes when it is dropped*/) {}, [](CmId& /*likewise*/) {},
                          [](GpuBuffer& /*likewise*/) {}, [](Socket& /*likewise*/) {},
                          [](Buffer& buffer) { buffer.region.destroy().value(); },
                          [](Handle& handle) { handle.destroy().value(); }},
               find(name));
    objects_.erase(name_key(name.string()));
}

void Actor::show_memory() {
    for (auto& [name, object] : objects_) {
        if (auto* buffer = std::get_if<Buffer>(&object)) {
            buffer->show();
        }
    }
}

bool Stage::shows_packets() {
    return simulation() != nullptr || trace().counters.contains("capturing");
}

sim::Simulation* Stage::simulation() {
    return dynamic_cast<sim::Simulation*>(&backend_);
}

void Stage::reserve_memory(std::size_t bytes) {
    reserved_ += bytes;
    if (reserved_ > limits::scenario_memory_bytes) {
        step_->definition.fail(fmt::format("with this step, the scenario's buffers are over {} MiB",
                                           limits::scenario_memory_bytes >> 20U));
    }
}

Actor& Stage::actor(const json::Value& role) {
    const std::string name = name_key(role.string());
    if (const auto known = actors_.find(name); known != actors_.end()) {
        return known->second;
    }
    auto adapter = shared_adapter(fabric(), name);
    try {
        Host& host = backend_.host(adapter ? fabric().hosts.front().name : role.string());
        const std::string& spelled = same_name(host.name(), name) ? host.name() : name;
        return actors_.try_emplace(name, spelled, host, std::move(adapter), *this).first->second;
    } catch (const InputError& unknown) {
        role.fail(fmt::format("the fabric '{}' lacks a host that this lesson needs: {}",
                              fabric().name, unknown.what()));
    }
}

std::pair<Actor&, json::Value> Stage::owner_of(const json::Value& object) {
    const auto dot = object.string().find('.');
    if (dot == std::string::npos) {
        object.fail(fmt::format("say whose it is, as in 'h1.{}'", object.string()));
    }
    json::Value role = object;
    json::Value name = object;
    role.data() = object.string().substr(0, dot);
    name.data() = object.string().substr(dot + 1);
    return {actor(role), name};
}

void Stage::act(const std::function<void(Host&)>& program) {
    backend_.run({{fabric().hosts.at(0).name, program}});
}

void Stage::note_delivery(std::string row, const traffic::Report& report, Duration sample_period) {
    constexpr std::int64_t most_points = 100;
    const Duration period = sample_period * (report.finish / sample_period / most_points + 1);
    const auto place_of = [&](Duration time) {
        return static_cast<std::size_t>((std::min(time, report.finish) - Duration{1}) / period);
    };
    std::vector<std::uint64_t> bytes(place_of(report.finish) + 1);
    for (const traffic::FlowResult& flow : report.results) {
        std::uint64_t before = 0;
        for (const traffic::Progress& progress : flow.progress) {
            bytes[place_of(progress.time)] +=
                progress.delivered - std::exchange(before, progress.delivered);
        }
    }
    std::partial_sum(bytes.begin(), bytes.end(), bytes.begin());
    deliveries_.push_back({std::move(row), period, std::move(bytes)});
}

void Stage::stands_for(std::string_view place, std::string_view command) {
    std::string line = fmt::format("{}$ {}", place, command);
    if (std::ranges::count(commands_, line) == 0) {
        commands_.push_back(std::move(line));
    }
}

void Stage::show_memory() {
    if (simulation() == nullptr) {
        for (auto& [role, actor] : actors_) {
            actor.show_memory();
        }
    }
}

} // namespace rdmalab::lessons
