#pragma once

// What two machines say to each other, as JSON. A borrower sends a Request for each call of the
// driver's interface, and the lender answers each with a Reply.

#include "core/base/json_codec.hpp"
#include "core/trace/finding.hpp"
#include "hw/peer.hpp"
#include "hw/remote/loan.hpp"
#include "hw/remote/mirror.hpp"

namespace rdmalab::hw::remote {

enum class Errand : std::uint8_t { Begin, Open, Close, Register, Settle, DeviceCall, CmCall };
constexpr auto names(Errand /*tag*/) {
    using enum Errand;
    return std::to_array<Name<Errand>>({{Begin, "begin"},
                                        {Open, "open"},
                                        {Close, "close"},
                                        {Register, "register"},
                                        {Settle, "settle"},
                                        {DeviceCall, "device-call"},
                                        {CmCall, "cm-call"}});
}

using DeviceNumber = Id<struct DeviceNumberTag, std::uint32_t>;

struct Request {
    Errand errand{};
    HostId host{};
    std::optional<DeviceNumber> device{};
    /// Its place in DeviceCalls or CmCalls.
    std::uint32_t call = 0;
    json::Value arguments{};
    /// For that device's regions, before the call.
    std::vector<Patch> memory{};
    RDMALAB_FIELDS(errand, host, device, call, arguments, memory)
};

struct Reply {
    json::Value result{};
    /// For that device's regions, after the call.
    std::vector<Patch> memory{};
    std::vector<trace::Finding> findings{};
    /// What the call threw.
    std::optional<std::string> thrown{};
    RDMALAB_FIELDS(result, memory, findings, thrown)
};

template <class Message>
void tell(Peer& peer, const Message& message) {
    const std::string text = json::dump(json::to_json(message));
    peer.send(std::as_bytes(std::span(text)));
}

template <class Message>
Message hear(Peer& peer) {
    const Bytes bytes = peer.receive();
    return json::from_json<Message>(
        json::parse({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, peer.name()));
}

/// How a value of type T travels, and what holds it at the other end.
template <class T>
struct Carried {
    static json::Value pack(const T& value) { return json::to_json(value); }
    static T unpack(const json::Value& packed) { return json::from_json<T>(packed); }
};

template <class T>
struct Carried<const T&> : Carried<T> {};

template <class T>
struct Carried<std::span<const T>> : Carried<std::vector<T>> {
    static json::Value pack(std::span<const T> items) {
        return json::to_json(std::vector(items.begin(), items.end()));
    }
};

template <>
struct Carried<std::span<const SendRequest>> {
    static json::Value pack(std::span<const SendRequest> requests) {
        return json::to_json(std::vector(requests.begin(), requests.end()));
    }
    /// A flag without a name may be IBV_SEND_INLINE, with which a provider copies from any address
    /// of the lender's, registered or not.
    static std::vector<SendRequest> unpack(const json::Value& packed) {
        auto requests = json::from_json<std::vector<SendRequest>>(packed);
        for (const SendRequest& request : requests) {
            if (json::from_json<Flags<SendFlag>>(json::to_json(request.flags)) != request.flags) {
                packed.fail("a request has an unknown flag");
            }
        }
        return requests;
    }
};

template <class T>
struct Carried<driver::Outcome<T>> {
    static json::Value pack(const driver::Outcome<T>& outcome) {
        return outcome ? json::Object{{"value", json::to_json(*outcome)}}
                       : json::Object{{"error", json::to_json(outcome.error())}};
    }
    static driver::Outcome<T> unpack(const json::Value& packed) {
        if (const json::Value* error = packed.find("error")) {
            return tl::make_unexpected(json::from_json<Errno>(*error));
        }
        return json::from_json<T>(packed.at("value"));
    }
};

template <>
struct Carried<void> {
    static void unpack(const json::Value& /*nothing*/) {}
};

/// Both halves of calling a member function on another machine.
template <auto Method>
struct Remote;

template <class Result, class Target, class... Parameters, Result (Target::*Method)(Parameters...)>
struct Remote<Method> {
    static json::Value pack(Parameters... arguments) {
        return json::Array{Carried<Parameters>::pack(arguments)...};
    }

    static json::Value invoke(Target& target, const json::Value& arguments) {
        const auto call = [&]<std::size_t... Place>(std::index_sequence<Place...> /*places*/) {
            return (target.*Method)(Carried<Parameters>::unpack(arguments.array().at(Place))...);
        };
        if constexpr (std::is_void_v<Result>) {
            call(std::index_sequence_for<Parameters...>{});
            return {};
        } else {
            return Carried<Result>::pack(call(std::index_sequence_for<Parameters...>{}));
        }
    }

    static Result unpack(const json::Value& result) { return Carried<Result>::unpack(result); }
};

/// Numbers the calls that can be made on a Target.
template <class Target, auto... Methods>
struct Calls {
    template <auto Method>
    static constexpr std::uint32_t number() {
        constexpr std::array is_it{std::is_same_v<Remote<Method>, Remote<Methods>>...};
        static_assert(std::ranges::count(is_it, true) == 1);
        return static_cast<std::uint32_t>(std::ranges::find(is_it, true) - is_it.begin());
    }

    static json::Value invoke(Target& target, const Request& request) {
        constexpr std::array table{&Remote<Methods>::invoke...};
        return table.at(request.call)(target, request.arguments);
    }
};

using Device = driver::Device;
using Cm = driver::ConnectionManager;

template <class Queue>
constexpr Device::Posted (Device::*post_receive_to)(
    Queue, std::span<const ReceiveRequest>, std::span<const trace::Cause>) = &Device::post_receive;

using DeviceCalls =
    Calls<Device, &Device::default_port, &Device::query_device, &Device::query_port,
          &Device::query_gid, &Device::query_pkey, &Device::allocate_pd, &Device::allocate_window,
          &Device::create_channel, &Device::create_cq, &Device::create_srq, &Device::create_ah,
          &Device::create_qp, &Device::destroy, &Device::modify_qp, &Device::query_qp,
          &Device::arm_srq, &Device::query_srq, &Device::attach_multicast,
          &Device::detach_multicast, &Device::post_send, post_receive_to<Qpn>,
          post_receive_to<SrqId>, &Device::poll, &Device::next_cq_event, &Device::next_async_event,
          &Device::arm_cq, &Device::query_gid_entry>;

using CmCalls =
    Calls<Cm, &Cm::create_id, &Cm::destroy_id, &Cm::bind, &Cm::listen, &Cm::resolve_address,
          &Cm::resolve_route, &Cm::local_address, &Cm::device_name, &Cm::qp_attributes,
          &Cm::connect, &Cm::establish, &Cm::accept, &Cm::reject, &Cm::disconnect,
          &Cm::join_multicast, &Cm::leave_multicast, &Cm::next_event>;

} // namespace rdmalab::hw::remote
