#include "core/fabric/captures/scanner.hpp"

#include "core/fabric/builder.hpp"

#include <algorithm>
#include <charconv>

namespace rdmalab::fabric {

bool Scanner::at(std::string_view word) const {
    return equal_ignoring_case(rest_.substr(0, word.size()), word);
}

bool Scanner::take(std::string_view word) {
    const bool found = at(word);
    if (found) {
        skip(word.size());
    }
    return found;
}

void Scanner::expect(std::string_view word) {
    if (!take(word)) {
        fail(fmt::format("'{}'", word));
    }
}

std::string_view Scanner::word() {
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(" \t"));
    skip(taken.size());
    return taken;
}

std::string_view Scanner::until(std::string_view end) {
    return cut(rest_.find(end), end);
}

std::string_view Scanner::until_last(std::string_view end) {
    return cut(rest_.rfind(end), end);
}

std::uint64_t Scanner::number(std::string_view what, std::uint64_t least, std::uint64_t most) {
    return digits(what, 10, least, most);
}

std::uint64_t Scanner::hexadecimal(std::string_view what, std::uint64_t most) {
    take("0x");
    return digits(what, 16, 0, most);
}

PortNumber Scanner::port() {
    return static_cast<PortNumber>(number("a port number", 1, limits::node_ports));
}

Lid Scanner::lid() {
    const std::uint64_t value = number("a LID", 0, UINT16_MAX);
    if (value > limits::lids && value != permissive_lid.value) {
        capture_->fail(line_, fmt::format("LID {} is a multicast address; a port's is at most {}",
                                          value, limits::lids));
    }
    return value <= limits::lids ? id_at<Lid>(value) : Lid{};
}

void Scanner::fail(std::string_view expected) const {
    capture_->fail(line_, rest_.empty()
                              ? fmt::format("the line ends where {} should follow", expected)
                              : fmt::format("expected {} at '{:.40}'", expected, rest_));
}

void Scanner::skip(std::size_t count) {
    rest_ = trim(rest_.substr(std::min(count, rest_.size())));
}

std::string_view Scanner::cut(std::size_t at, std::string_view end) {
    const std::string_view before = trim(rest_.substr(0, at));
    if (at == std::string_view::npos) {
        rest_ = {};
        fail(end);
    }
    skip(at + end.size());
    return before;
}

std::uint64_t Scanner::digits(std::string_view what, int base, std::uint64_t least,
                              std::uint64_t most) {
    std::uint64_t value = 0;
    const auto [stop, error] =
        std::from_chars(rest_.data(), rest_.data() + rest_.size(), value, base);
    if (error != std::errc{} || value < least || value > most) {
        fail(base == 10 ? fmt::format("{} from {} to {}", what, least, most) : std::string(what));
    }
    skip(static_cast<std::size_t>(stop - rest_.data()));
    return value;
}

} // namespace rdmalab::fabric
