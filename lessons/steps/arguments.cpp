#include "lessons/steps/arguments.hpp"

#include "core/base/limits.hpp"

namespace rdmalab::lessons {

json::Value Arguments::as_written(json::Value value) const {
    json::Value placed = step_;
    placed.data() = std::move(value.data());
    return placed;
}

json::Value Arguments::value(std::string_view key, json::Value otherwise) const {
    const json::Value* given = find(key);
    return given != nullptr ? *given : as_written(std::move(otherwise));
}

std::uint32_t Arguments::number(std::string_view key, std::uint32_t otherwise, std::uint32_t least,
                                std::uint32_t most) const {
    const json::Value given = value(key, otherwise);
    const auto whole = static_cast<std::uint32_t>(given.whole(most));
    if (whole < least) {
        given.fail(fmt::format("{} is too small; the least is {}", whole, least));
    }
    return whole;
}

std::uint32_t Arguments::size(std::string_view key, std::uint32_t otherwise,
                              std::uint32_t least) const {
    // Every byte and packet of a lesson is kept in its trace.
    constexpr std::uint64_t most = 16U << 20U;
    const json::Value given = value(key, otherwise);
    const auto bytes = parse_unsigned(in_bytes(given).text());
    if (!bytes || *bytes < least || *bytes > most) {
        given.fail(fmt::format("'{}' is not a size from {} to 16MiB; write it as 4096 or 64KiB",
                               given.text(), least));
    }
    return static_cast<std::uint32_t>(*bytes);
}

Duration Arguments::time(std::string_view key, Duration otherwise, Duration most) const {
    const json::Value* given = find(key);
    if (given == nullptr) {
        return otherwise;
    }
    const auto duration = parse_duration(given->text());
    if (!duration || *duration > most) {
        given->fail(fmt::format("'{}' is not a time of at most {}; write it as 1.5us or 10ms",
                                given->text(), to_text(most)));
    }
    return *duration;
}

std::string Arguments::choice(std::string_view key, const std::vector<std::string>& choices) const {
    const json::Value& given = at(key);
    for (const std::string& choice : choices) {
        if (equal_ignoring_case(choice, given.text())) {
            return choice;
        }
    }
    given.fail(unknown_choice(key, given.text(), choices));
}

void Arguments::refuse_both(std::string_view key, std::string_view other) const {
    if (find(key) != nullptr && find(other) != nullptr) {
        at(other).fail(fmt::format("'{}' does nothing beside '{}'; keep one", other, key));
    }
}

void Arguments::limit_traffic(std::uint64_t bytes) const {
    if (bytes > limits::step_traffic_bytes) {
        step_.fail(fmt::format("this step would send {} MiB, and the most is {} MiB", bytes >> 20U,
                               limits::step_traffic_bytes >> 20U));
    }
}

json::Value Arguments::in_bytes(json::Value size) {
    if (const auto bytes = parse_size(size.text())) {
        size.data() = *bytes;
    }
    return size;
}

json::Array Arguments::flag_names(std::string_view key) const {
    const json::Value& given = at(key);
    if (given.is<json::Array>()) {
        return given.array();
    }
    json::Array flags;
    if (const std::string text = given.text(); text != "0") {
        for (const std::string_view flag : split(text, '|')) {
            flags.emplace_back(given).data() = std::string(flag);
        }
    }
    return flags;
}

} // namespace rdmalab::lessons
