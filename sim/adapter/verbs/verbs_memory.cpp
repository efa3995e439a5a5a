// The verbs for regions and windows.

#include "sim/adapter/verbs/verbs.hpp"

namespace rdmalab::sim {
namespace {

std::uint64_t bytes_pinned_for(Address address, std::uint64_t length) {
    return Verbs::pages_in(address, length) * AddressSpace::page_size;
}

} // namespace

std::uint64_t Verbs::pages_in(Address address, std::uint64_t length) {
    constexpr std::uint64_t page = AddressSpace::page_size;
    return (address.value % page + length + page - 1) / page;
}

Errno Verbs::check_region(Address address, std::uint64_t length, Flags<Access> access,
                          AddressSpace* pages, std::uint64_t released) const {
    const Owner& owner = opening_.owner;
    AddressSpace& memory = pages != nullptr ? *pages : owner.memory;
    const std::uint64_t pinned = bytes_pinned_for(address, length);
    const std::uint64_t already = owner.locked_bytes - released;
    std::array<std::byte, 1> probe{};
    if (access.has_any(Access::RemoteWrite | Access::RemoteAtomic) &&
        !access.has(Access::LocalWrite)) {
        return adapter_.refuse(Errno::Invalid,
                               {.id = "needs-local-write", .details = {{"access", access}}});
    }
    if (length == 0) {
        return adapter_.refuse(Errno::Invalid, {.id = "empty-region"});
    }
    if (owner.locked_limit && already + pinned > *owner.locked_limit) {
        return adapter_.refuse(*owner.locked_limit == 0 ? Errno::NotPermitted : Errno::NoMemory,
                               {.id = "locked-memory",
                                .details = {{"length", length},
                                            {"pinned", pinned},
                                            {"already", already},
                                            {"limit", *owner.locked_limit}}});
    }
    if (!memory.read(address, probe) || !memory.read(address + (length - 1), probe)) {
        return adapter_.refuse(
            Errno::Fault,
            {.id = "memory-gone", .details = {{"address", address}, {"length", length}}});
    }
    return Errno::Ok;
}

Verbs::Outcome<Region> Verbs::register_memory(PdId pd, Address address, std::uint64_t length,
                                              Flags<Access> access, AddressSpace* pages) {
    if (const Errno error = check_region(address, length, access, pages, 0); error != Errno::Ok) {
        return tl::make_unexpected(error);
    }
    if (auto problem =
            check_count(ObjectKind::Mr, adapter_.keys().size(), adapter_.profile().max_mr)) {
        return refuse(Errno::NoMemory, std::move(*problem));
    }
    opening_.owner.locked_bytes += bytes_pinned_for(address, length);
    const MemoryKey key = adapter_.keys().add_region(pd, address, length, access, pages);
    adopt(ObjectKind::Mr, key.value, pd);
    return Region{.address = address, .length = length, .lkey = key, .rkey = key};
}

Errno Verbs::reregister_memory(MemoryKey key, PdId pd, Address address, std::uint64_t length,
                               Flags<Access> access, AddressSpace* pages) {
    KeyTable::Entry& entry = *adapter_.keys().find(key);
    const std::uint64_t released = bytes_pinned_for(entry.address, entry.length);
    if (auto problem = users_of(ObjectKind::Mr, key.value)) {
        return adapter_.refuse(Errno::Busy, std::move(*problem));
    }
    if (const Errno error = check_region(address, length, access, pages, released);
        error != Errno::Ok) {
        return error;
    }
    opening_.owner.locked_bytes += bytes_pinned_for(address, length) - released;
    --objects_.pds[entry.pd].users;
    adopt(ObjectKind::Mr, key.value, pd);
    entry = {.key = key,
             .pd = pd,
             .address = address,
             .length = length,
             .access = access,
             .pages = pages,
             .valid = true};
    return Errno::Ok;
}

Verbs::Outcome<driver::CreatedMw> Verbs::allocate_window(PdId pd, bool is_type_1) {
    if (auto problem =
            check_count(ObjectKind::Mw, adapter_.keys().size(), adapter_.profile().max_mr)) {
        return refuse(Errno::NoMemory, std::move(*problem));
    }
    const MemoryKey key = adapter_.keys().add_window(pd, is_type_1);
    adopt(ObjectKind::Mw, KeyTable::window_id(key).value, pd);
    return driver::CreatedMw{KeyTable::window_id(key), key};
}

void Verbs::remove_key(MemoryKey key) {
    KeyTable::Entry& entry = *adapter_.keys().find(key);
    adapter_.keys().free(entry);
    entry.pages = nullptr;
    if (entry.is_window) {
        return;
    }
    opening_.owner.locked_bytes -= bytes_pinned_for(entry.address, entry.length);
    // While a failure unwinds a program, unfinished requests are no further news.
    if (adapter_.world().find_hazards && std::uncaught_exceptions() == 0) {
        objects_.qps.for_each([&](const QueuePair& user) {
            if (const auto request = user.requester().request_using(key)) {
                adapter_.report(
                    {.id = "region-in-use",
                     .details = {{"key", key}, {"qp", user.number()}, {"request", *request}},
                     .severity = Severity::Warning});
            }
        });
    }
}

} // namespace rdmalab::sim
