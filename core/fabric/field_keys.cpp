#include "core/fabric/field_keys.hpp"

#include <fmt/core.h>

#include <cmath>

namespace rdmalab::fabric {

void read_field(const json::Value& value, std::string_view key, bool& on) {
    const auto given = parse_truth(value.text());
    if (!given) {
        value.fail(fmt::format("{} must be on or off, not '{}'", key, value.text()));
    }
    on = *given;
}

void read_field(const json::Value& value, std::string_view key, Duration& time) {
    time = says(value, "off") ? Duration{} : read_duration(value, key, 1h);
}

void read_field(const json::Value& value, std::string_view key, double& number) {
    constexpr double most = 1e6;
    const std::string text = value.text();
    const auto [given, unit] = split_number(text);
    number = unit == "%" ? given / 100 : given;
    if (std::isnan(number) || number < 0 || number > most || (!unit.empty() && unit != "%")) {
        value.fail(fmt::format("{} must be a number from 0 to {}, not '{}'", key, most, text));
    }
}

void read_field(const json::Value& value, std::string_view key, Priorities& priorities) {
    priorities = {};
    if (says(value, "none")) {
        return;
    }
    for (const json::Value& entry : read_list(value)) {
        const auto priority =
            read_count(entry, fmt::format("a priority in {}", key), 0, priority_count - 1);
        priorities.mask |= static_cast<std::uint8_t>(1U << priority);
    }
}

void read_field(const json::Value& value, std::string_view /*key*/, PcieSlot& slot) {
    json::decode(value, slot);
}

std::uint64_t read_amount(const json::Value& value, std::string_view key, std::uint64_t least,
                          std::uint64_t most) {
    const auto size = parse_size(value.text());
    return size && *size >= least && *size <= most ? *size : read_count(value, key, least, most);
}

json::Value field_value(bool on) {
    return on ? "on" : "off";
}

json::Value field_value(Duration time) {
    return time == Duration{} ? "0" : exact_text(time);
}

json::Value field_value(Priorities priorities) {
    std::vector<std::string> members;
    for (unsigned priority = 0; priority < priority_count; ++priority) {
        if (priorities.has(priority)) {
            members.push_back(std::to_string(priority));
        }
    }
    return members.empty() ? "none" : join(members, "+");
}

} // namespace rdmalab::fabric
