// A QP's reach into its process's memory. Keys are checked at each access, as an adapter does,
// so a region that goes away stops a transfer in the middle.

#include "sim/adapter/adapter.hpp"

#include <algorithm>

namespace rdmalab::sim {
namespace {

/// Calls `visit(entry's piece, offset in the transfer)` until one gives a problem.
template <class Visitor>
std::optional<Problem> for_each_piece(std::span<const Sge> entries, std::uint64_t offset,
                                      std::size_t size, Visitor visit) {
    std::size_t done = 0;
    for (const Sge& entry : entries) {
        const std::uint64_t skipped = std::min<std::uint64_t>(offset, entry.length);
        const auto length = static_cast<std::uint32_t>(
            std::min<std::uint64_t>(entry.length - skipped, size - done));
        offset -= skipped;
        if (auto problem = visit(Sge{entry.address + skipped, length, entry.lkey}, done)) {
            return problem;
        }
        done += length;
    }
    return std::nullopt;
}

Problem unmapped(const KeyTable::Use& use) {
    return {.id = "memory-gone", .details = {{"address", use.address}, {"length", use.length}}};
}

AddressSpace& memory_behind(MemoryKey key, const QueuePair& qp) {
    const KeyTable::Entry* entry = qp.adapter().keys().find(key);
    return entry != nullptr && entry->pages != nullptr ? *entry->pages : qp.memory();
}

} // namespace

KeyTable::Use QueuePair::remote_use(const wire::Reth& range, Access access) const {
    return {.key = range.rkey,
            .remote = true,
            .pd = pd_,
            .qp = number_,
            .address = range.address,
            .length = range.length,
            .access = access};
}

std::optional<Problem> QueuePair::read(const KeyTable::Use& use, std::span<std::byte> into,
                                       Cause& cause) const {
    if (use.length == 0) {
        return std::nullopt;
    }
    if (auto problem = adapter_.keys().check(use)) {
        return problem;
    }
    if (!memory_behind(use.key, *this).read(use.address, into)) {
        return unmapped(use);
    }
    const Time arrival = adapter_.datapath().read_payload(use.length, memory_.link_to(use.address));
    cause = adapter_.emit(cause, trace::DmaRead{number_, use.address,
                                                static_cast<std::uint32_t>(use.length),
                                                arrival - adapter_.now()});
    return std::nullopt;
}

std::optional<Problem> QueuePair::write(const KeyTable::Use& use, ByteView from,
                                        Cause& cause) const {
    if (from.empty()) {
        return std::nullopt;
    }
    if (auto problem = adapter_.keys().check(use)) {
        return problem;
    }
    if (!memory_behind(use.key, *this).write(use.address, from)) {
        return unmapped(use);
    }
    Duration flight = adapter_.profile().dma_write;
    if (PeerLink* link = memory_.link_to(use.address)) {
        flight += adapter_.datapath().write_onwards(from.size(), *link) - adapter_.now();
    }
    owner().writes_visible = std::max(owner().writes_visible, adapter_.now() + flight);
    if (adapter_.listening()) {
        cause = adapter_.emit(
            cause, trace::DmaWritten{number_, use.address, static_cast<std::uint32_t>(from.size()),
                                     adapter_.world().recorder.keep(from),
                                     adapter_.datapath().time_to_write(from.size()), flight});
    }
    if (owner().watchers > 0) {
        owner().changed.notify();
    }
    return std::nullopt;
}

void QueuePair::prepare(Payload& payload, std::size_t size) const {
    if (memory_.is_backed()) {
        payload.resize(size);
    } else {
        payload.make_blank(size);
    }
}

std::optional<Problem> QueuePair::gather(std::span<const Sge> entries, std::uint64_t offset,
                                         Payload& into, Cause& cause) const {
    return for_each_piece(entries, offset, into.size(), [&](const Sge& piece, std::size_t done) {
        return read({.key = piece.lkey,
                     .pd = pd_,
                     .qp = number_,
                     .address = piece.address,
                     .length = piece.length},
                    into.is_blank() ? into.writable() : into.writable().subspan(done, piece.length),
                    cause);
    });
}

std::optional<Problem> QueuePair::scatter(std::span<const Sge> entries, PdId pd,
                                          std::uint64_t offset, ByteView from, Cause& cause) const {
    return for_each_piece(entries, offset, from.size(), [&](const Sge& piece, std::size_t done) {
        return write({.key = piece.lkey,
                      .pd = pd,
                      .qp = number_,
                      .address = piece.address,
                      .length = piece.length,
                      .access = Access::LocalWrite},
                     from.subspan(done, piece.length), cause);
    });
}

std::optional<std::size_t> QueuePair::fingerprint(std::span<const Sge> entries) const {
    if (!adapter_.world().find_hazards) {
        return std::nullopt;
    }
    std::size_t hash = 0;
    // Each read of another process's memory is a system call.
    std::array<char, 4 * AddressSpace::page_size> page; // NOLINT(*-member-init): filled before use.
    for (const Sge& entry : entries) {
        AddressSpace& memory = memory_behind(entry.lkey, *this);
        for (std::uint64_t done = 0; done < entry.length; done += page.size()) {
            const auto piece =
                std::span(page).first(std::min<std::uint64_t>(page.size(), entry.length - done));
            if (!memory.read(entry.address + done, std::as_writable_bytes(piece))) {
                return std::nullopt;
            }
            hash = hash * 31 + std::hash<std::string_view>{}({piece.data(), piece.size()});
        }
    }
    return hash;
}

} // namespace rdmalab::sim
