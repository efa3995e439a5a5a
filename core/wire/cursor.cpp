#include "core/wire/cursor.hpp"

#include "core/base/errors.hpp"
#include "core/base/text.hpp"
#include "core/wire/bits.hpp"

#include <algorithm>

namespace rdmalab::wire {
namespace {

std::string preview(ByteView bytes, std::size_t size) {
    constexpr std::size_t most_shown = 8;
    const ByteView shown = bytes.first(std::min(bytes.size(), most_shown));
    return shown.size() == size ? to_hex(shown) : fmt::format("{}... ({} B)", to_hex(shown), size);
}

} // namespace

Cursor Cursor::writing(std::span<std::byte> bytes) {
    Cursor cursor = reading(bytes);
    cursor.output_ = bytes;
    return cursor;
}

Cursor Cursor::reading(ByteView bytes, Dissection* notes) {
    Cursor cursor;
    cursor.bytes_ = bytes;
    cursor.notes_ = notes;
    return cursor;
}

void Cursor::header(std::string_view id, std::string_view name) {
    header_.id = id;
    header_.name = name;
    header_.offset = static_cast<std::uint32_t>(offset());
}

void Cursor::reserve_rest(std::size_t size) {
    reserved(8 * (header_.offset + size) - bit_);
}

void Cursor::advance(std::size_t bits) {
    last_ = {bit_, bits};
    last_is_noted_ = false;
    bit_ += bits;
    require(output_.empty() || !cut_short());
    if (dissecting()) {
        notes_->cut_short = cut_short();
    }
}

void Cursor::note(std::string_view id, std::string_view name, std::size_t bits, std::string value) {
    auto& headers = notes_->headers;
    if (headers.empty() || headers.back().offset != header_.offset) {
        headers.push_back(header_);
    }
    headers.back().fields.push_back({.id = id,
                                     .name = std::string(name),
                                     .bit_offset = static_cast<std::uint32_t>(last_.first),
                                     .bit_width = static_cast<std::uint32_t>(bits),
                                     .value = std::move(value)});
    headers.back().size = static_cast<std::uint32_t>((last_.first + bits + 7) / 8 - header_.offset);
    last_is_noted_ = !cut_short();
}

DissectedField* Cursor::last_noted() {
    return last_is_noted_ ? &notes_->headers.back().fields.back() : nullptr;
}

std::uint64_t Cursor::number(std::string_view id, std::string_view name, unsigned bits,
                             std::uint64_t value) {
    advance(bits);
    if (!output_.empty()) {
        set_bits(output_, last_.first, bits, value);
    } else if (!cut_short()) {
        value = get_bits(bytes_, last_.first, bits);
        if (dissecting()) {
            note(id, name, bits, std::to_string(value));
        }
    }
    last_value_ = value;
    return value;
}

Cursor& Cursor::field(std::string_view id, std::string_view name, Psn& psn) {
    psn = Psn(static_cast<std::uint32_t>(number(id, name, 24, psn.value())));
    return *this;
}

Cursor& Cursor::field(std::string_view id, std::string_view name, Gid& gid) {
    return block(id, name, std::as_writable_bytes(std::span(gid.bytes))).shown_as([&] {
        return to_text(gid);
    });
}

Cursor& Cursor::constant(std::string_view id, std::string_view name, unsigned bits,
                         std::uint64_t value) {
    number(id, name, bits, value);
    return *this;
}

Cursor& Cursor::reserved(std::size_t bits) {
    if (bits > 0 && bits <= 64) {
        return constant("reserved", "Reserved", static_cast<unsigned>(bits), 0);
    }
    ByteView none;
    return view("reserved", "Reserved", bits / 8, none);
}

Cursor& Cursor::view(std::string_view id, std::string_view name, std::size_t size, ByteView& data) {
    require(bit_ % 8 == 0);
    const std::size_t start = std::min(offset(), bytes_.size());
    advance(8 * size);
    if (!output_.empty()) {
        require(data.size() <= size);
        std::ranges::copy(data, output_.subspan(start).begin());
        return *this;
    }
    data = bytes_.subspan(start, std::min(size, bytes_.size() - start));
    if (dissecting() && !data.empty()) {
        note(id, name, 8 * data.size(), preview(data, size));
    }
    return *this;
}

Cursor& Cursor::block(std::string_view id, std::string_view name, std::size_t size, Bytes& data) {
    ByteView seen = data;
    view(id, name, size, seen);
    if (output_.empty()) {
        data = copy_of(seen);
    }
    return *this;
}

Cursor& Cursor::block(std::string_view id, std::string_view name, std::span<std::byte> data) {
    ByteView seen = data;
    view(id, name, data.size(), seen);
    if (output_.empty()) {
        std::ranges::copy(seen, data.begin());
    }
    return *this;
}

Cursor& Cursor::hex() {
    return shown_as([&] { return fmt::format("0x{:0{}x}", last_value_, (last_.count + 3) / 4); });
}

Cursor& Cursor::means(Meaning meaning) {
    if (DissectedField* noted = last_noted()) {
        const std::string text = meaning(last_value_);
        noted->value += text.empty() ? "" : " (" + text + ")";
    }
    return *this;
}

Cursor& Cursor::numbered(std::size_t number) {
    if (DissectedField* noted = last_noted()) {
        noted->name += " " + std::to_string(number);
    }
    return *this;
}

Cursor& Cursor::varies() {
    varying_.at(varying_count_++) = last_;
    return *this;
}

Bytes Cursor::invariant_bytes() const {
    Bytes masked = copy_of(bytes_.first(offset()));
    for (const BitRange& range : std::span(varying_).first(varying_count_)) {
        set_bits(masked, range.first, range.count, UINT64_MAX);
    }
    return masked;
}

void Cursor::settle_checksum(std::size_t at, unsigned bits, std::uint64_t right) {
    if (!output_.empty()) {
        set_bits(output_, 8 * at, bits, right);
        return;
    }
    if (cut_short()) {
        return;
    }
    const bool is_right = get_bits(bytes_, 8 * at, bits) == right;
    checksums_right_ = checksums_right_ && is_right;
    if (dissecting()) {
        const auto after =
            std::ranges::upper_bound(notes_->headers, at, {}, &DissectedHeader::offset);
        auto& fields = std::prev(after)->fields;
        std::ranges::find(fields, 8 * at, &DissectedField::bit_offset)->valid = is_right;
    }
}

} // namespace rdmalab::wire
