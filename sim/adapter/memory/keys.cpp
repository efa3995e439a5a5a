#include "sim/adapter/memory/keys.hpp"

#include <utility>

namespace rdmalab::sim {
namespace {

Problem about(const KeyTable::Use& use, std::string_view id,
              std::vector<trace::Detail> details = {}) {
    details.emplace_back("kind", use.remote ? "rkey" : "lkey");
    details.emplace_back("key", use.key);
    return {.id = id, .details = std::move(details)};
}

} // namespace

MemoryKey KeyTable::add(Entry entry) {
    const auto index = first_index_ + static_cast<std::uint32_t>(entries_.size());
    entry.key = {index << tag_bits | random_.below(1U << tag_bits)};
    ++live_;
    return entries_.emplace_back(entry).key;
}

MemoryKey KeyTable::add_region(PdId pd, Address address, std::uint64_t length, Flags<Access> access,
                               AddressSpace* pages) {
    return add({.pd = pd,
                .address = address,
                .length = length,
                .access = access,
                .pages = pages,
                .valid = true});
}

MemoryKey KeyTable::add_window(PdId pd, bool is_type_1) {
    return add({.pd = pd, .is_window = true, .is_type_1 = is_type_1});
}

const KeyTable::Entry* KeyTable::find(MemoryKey key) const {
    const std::uint32_t slot = (key.value >> tag_bits) - first_index_;
    return slot < entries_.size() ? &entries_[slot] : nullptr;
}

KeyTable::Entry* KeyTable::find(MemoryKey key) {
    const Entry* entry = std::as_const(*this).find(key);
    return entry == nullptr ? nullptr : &entries_[entry - entries_.data()];
}

void KeyTable::end(Entry& entry) {
    if (std::exchange(entry.valid, false)) {
        entry.ended = site_.now();
        if (entry.is_window) {
            --find(entry.region)->windows;
            entry.pages = nullptr;
        }
    }
}

void KeyTable::free(Entry& entry) {
    end(entry);
    entry.freed = true;
    --live_;
}

Problem KeyTable::explain_unknown(const Use& use) const {
    const MemoryKey swapped{__builtin_bswap32(use.key.value)};
    if (const Entry* entry = find(swapped);
        entry != nullptr && entry->valid && entry->key == swapped) {
        return about(use, "swapped-key", {{"right", swapped}});
    }
    for (const Entry& entry : entries_) {
        if (entry.valid && entry.pd == use.pd && use.address >= entry.address &&
            use.address < entry.address + entry.length) {
            return about(use, "wrong-key", {{"address", use.address}, {"right", entry.key}});
        }
    }
    return about(use, "unknown-key", {{"address", use.address}});
}

std::optional<Problem> KeyTable::check(const Use& use) const {
    const Entry* entry = find(use.key);
    if (entry == nullptr || entry->key != use.key) {
        return explain_unknown(use);
    }
    if (!entry->valid && entry->ended) {
        return about(use, entry->is_window ? "window-closed" : "stale-key",
                     {{"when", *entry->ended}});
    }
    if (entry->is_window && (!entry->valid || !use.remote)) {
        return about(use, "window-unusable");
    }
    if (entry->pd != use.pd) {
        return about(use, "key-wrong-pd",
                     {{"key_pd", entry->pd}, {"qp", use.qp}, {"qp_pd", use.pd}});
    }
    if (entry->is_window && !entry->is_type_1 && entry->qp != use.qp) {
        return about(use, "window-wrong-qp", {{"bound", entry->qp}, {"qp", use.qp}});
    }
    if (!entry->access.has(use.access)) {
        return about(use, "access-denied", {{"needed", use.access}, {"granted", entry->access}});
    }
    const std::uint64_t offset = use.address.value - entry->address.value;
    if (offset > entry->length || use.length > entry->length - offset) {
        return about(use, "out-of-range",
                     {{"address", use.address},
                      {"length", use.length},
                      {"start", entry->address},
                      {"size", entry->length}});
    }
    return std::nullopt;
}

std::optional<Problem> KeyTable::bind(const WindowBinding& binding, PdId pd, Qpn qp) {
    Entry* window = find(key_of(binding.window));
    if (window == nullptr || !window->is_window || window->freed || window->pd != pd ||
        window_id(binding.rkey) != binding.window) {
        return Problem{.id = "bind-bad-window", .details = {{"key", binding.rkey}, {"qp", qp}}};
    }
    if (window->is_type_1) {
        end(*window);
        if (binding.range.length == 0) {
            return std::nullopt;
        }
    }
    if (window->valid) {
        return Problem{.id = "bind-twice", .details = {{"key", window->key}}};
    }
    if (binding.range.length == 0) {
        return Problem{.id = "bind-empty", .details = {{"key", binding.rkey}, {"qp", qp}}};
    }
    Use use{.key = binding.range.lkey,
            .pd = pd,
            .qp = qp,
            .address = binding.range.address,
            .length = binding.range.length,
            .access = Access::WindowBind};
    if (binding.access.has_any(Access::RemoteWrite | Access::RemoteAtomic)) {
        use.access |= Access::LocalWrite;
    }
    if (auto problem = check(use)) {
        return problem;
    }
    *window = {.key = binding.rkey,
               .pd = pd,
               .address = use.address,
               .length = use.length,
               .access = binding.access,
               .pages = find(use.key)->pages,
               .is_window = true,
               .is_type_1 = window->is_type_1,
               .valid = true,
               .qp = qp,
               .region = use.key};
    ++find(use.key)->windows;
    return std::nullopt;
}

std::optional<Problem> KeyTable::invalidate(MemoryKey key, PdId pd, Qpn through) {
    Entry* entry = find(key);
    if (entry == nullptr || entry->key != key || !entry->is_window || entry->is_type_1 ||
        entry->freed || entry->pd != pd) {
        return Problem{.id = "cannot-invalidate", .details = {{"key", key}}};
    }
    if (entry->valid && entry->qp != through) {
        return about({.key = key, .remote = true}, "window-wrong-qp",
                     {{"bound", entry->qp}, {"qp", through}});
    }
    end(*entry);
    return std::nullopt;
}

} // namespace rdmalab::sim
